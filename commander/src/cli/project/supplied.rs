//! The options that a project file has supplied to a command, checked against the schedules.

use super::file::{Options, SCHEDULES};
use crate::cli::outcome::CliError;
use crate::input::{Diagnostic, Diagnostics, Input, SourceText, list, quoted};
use crate::plan::{self, Plan, Request, Selection};
use crate::record::ProjectInfo;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A project file in use, with the options that were taken from it.
pub struct Project {
    pub(super) input: Input,
    /// The folder to which its paths are relative.
    pub(super) folder: PathBuf,
    pub(super) presets: Vec<String>,
    pub(super) options: Options,
    /// The schedules that the file names, even if the command line has named others.
    pub(super) own_schedules: Vec<PathBuf>,
    /// Kept so that a later mistake can show its line.
    pub(super) _texts: Vec<Arc<SourceText>>,
}

impl Project {
    /// For the record of a run.
    pub fn info(&self) -> ProjectInfo {
        let shown = self.options.iter().flat_map(|(key, values)| {
            values.iter().map(move |value| match &key.name {
                Some(name) if key.option == "set" => Self::shown_setting(name),
                _ => value.word.to_string_lossy().into_owned(),
            })
        });
        let (file, sha256) = (self.input.path.clone(), self.input.sha256.clone());
        ProjectInfo { file, sha256, presets: self.presets.clone(), options: shown.collect() }
    }

    /// The value is left out, because it may be a secret. The record has the others among its settings.
    pub(super) fn shown_setting(name: &str) -> String {
        format!("--set {name}")
    }

    pub(super) fn check_files(&self) -> Result<(), Diagnostics> {
        let diagnostics = Diagnostics::default();
        let files =
            self.options.iter().filter(|(key, _)| [SCHEDULES, "expectations"].contains(&&*key.option));
        for value in files.flat_map(|(_, values)| values) {
            if let Err(cause) = self.folder.join(&value.text).metadata() {
                let message = format!("cannot read {}: {cause}", quoted(&value.text));
                diagnostics
                    .add(&value.place, Diagnostic::new(message, "a path is relative to the project file"));
            }
        }
        diagnostics.or(())
    }

    /// Call this when `request` has failed to load. A setting for another of the project's schedules is removed from
    /// it, and one that no schedule declares is a mistake. Returns whether any was removed.
    pub fn drop_foreign_settings(&mut self, request: &mut Request) -> Result<bool, CliError> {
        if !self.options.keys().any(|key| key.option == "set") {
            return Ok(false);
        }
        let Some(plan) = load(&request.schedules) else { return Ok(false) };
        let (whole, diagnostics) = (LazyCell::new(|| load(&self.own_schedules)), Diagnostics::default());
        let before = request.settings.len();
        self.options.retain(|key, values| {
            let Some(name) = key.name.as_ref().filter(|_| key.option == "set") else { return true };
            if plan.is_secret(name) {
                diagnostics.hide(&values[0].text);
            }
            if plan.declares(name) {
                return true;
            }
            if whole.as_ref().is_some_and(|whole| whole.declares(name)) {
                request.settings.retain(|(given, _)| given != name);
            } else {
                let known =
                    plan.schedules.iter().flat_map(|schedule| &schedule.variables).map(|it| &*it.name);
                let message = format!("no schedule declares a variable {}", quoted(name));
                let advice =
                    "declare it with <variable name=\"…\"/>, or run without this file by --no-project";
                diagnostics.add(&values[0].place, diagnostics.unknown(message, name, known, advice));
            }
            false
        });
        Ok(diagnostics.or(request.settings.len() < before)?)
    }

    /// Whether the schedules are only some of the project's, and the expectations are sound for all of those together.
    pub fn expectations_fit_the_whole(&self, schedules: &[PathBuf], expectations: &Path) -> bool {
        let located =
            |paths: &[PathBuf]| paths.iter().map(|path| Input::locate(path)).collect::<HashSet<_>>();
        let (named, own) = (located(schedules), located(&self.own_schedules));
        let whole = Request {
            schedules: self.own_schedules.clone(),
            expectations: Some(expectations.into()),
            ..Request::default()
        };
        named != own && named.is_subset(&own) && plan::load(&whole).is_ok()
    }

    /// Points at each of the file's selectors that matches no case. A skipped tag that only another of the project's
    /// schedules has is no mistake, and is removed from `selection`.
    pub fn check_selectors(&self, plan: &Plan, selection: &mut Selection) -> Result<(), Diagnostics> {
        let (whole, diagnostics) = (LazyCell::new(|| load(&self.own_schedules)), Diagnostics::default());
        for (key, value) in
            self.options.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)))
        {
            let none = Selection::default;
            let patterns = || list(&value.text).map(str::to_owned);
            let selections: Vec<Selection> = match &*key.option {
                "case" => vec![Selection { cases: vec![value.text.clone()], ..none() }],
                "tag" => vec![Selection { tags: patterns().collect(), ..none() }],
                "requirement" => vec![Selection { requirements: patterns().collect(), ..none() }],
                "skip-tag" => patterns().map(|tag| Selection { skip_tags: vec![tag], ..none() }).collect(),
                _ => continue,
            };
            for alone in selections {
                let Err(error) = plan.check_selectors(&alone) else { continue };
                let is_foreign = || whole.as_ref().is_some_and(|whole| whole.check_selectors(&alone).is_ok());
                if !alone.skip_tags.is_empty() && is_foreign() {
                    selection.skip_tags.retain(|tag| !alone.skip_tags.contains(tag));
                } else {
                    diagnostics.add(&value.place, error.to_string());
                }
            }
        }
        diagnostics.or(())
    }
}

fn load(schedules: &[PathBuf]) -> Option<Plan> {
    plan::load(&Request { schedules: schedules.to_vec(), ..Request::default() }).ok()
}
