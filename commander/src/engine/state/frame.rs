//! Where a step stands: its case, phase, parent and parameters, and so what its names mean.

mod filling;
mod secrecy;

pub use secrecy::conceal;

use super::attempt::Attempt;
use super::branch::Branch;
use super::halt::Halt;
use super::only_if;
use super::recorder::seconds;
use super::run::Run;
use super::scope::NameScope;
use super::stage::Stage;
use crate::expression::{EvaluationError, Expression, prefixes};
use crate::plan::Case;
use crate::record::{Measurement, Phase, Skip, StepInfo, StepKey, StepOutcome, Verdict};
use crate::schedule::{FromAttribute, Late, Lookup, Step, Template, Unresolved, Unset};
use bytes::Bytes;
use std::cell::OnceCell;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::rc::Rc;
use variable_service::{Scope, Value};

/// Longer values are cut short in the journal. `variables.jsonl` has them whole.
const LONGEST_SHOWN: usize = 4096;

/// The context in which a step runs, which gives its names their values.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub run: &'a Rc<Run>,
    pub stage: &'a Stage<'a>,
    pub attempt: &'a Rc<Attempt>,
    pub case: Option<&'a Case>,
    pub phase: Phase,
    pub halt: &'a Halt,
    pub parent: Option<StepKey>,
    /// The parent's full id.
    pub path: &'a str,
    pub round: Option<u32>,
    pub depth: usize,
    /// The name and the present value of the nearest `<for>` around the step.
    pub loop_value: Option<&'a str>,
    /// The local names and parameters. Outside a block, the case's row is among the parameters too.
    pub scope: &'a NameScope<'a>,
    /// The folder of the file in which the step is written.
    pub here: &'a Path,
    /// A step that goes wrong does not end the list, as in teardown.
    pub goes_on: bool,
    /// A failure here is not the last word: an outer step may retry it or know it as a problem.
    pub provisional: bool,
    /// Within `<parallel>`, the branch that the step is in.
    pub branch_stimulus: Option<&'a Branch<'a>>,
}

impl<'a> Frame<'a> {
    pub fn outermost(
        stage: &'a Stage<'a>,
        attempt: &'a Rc<Attempt>,
        case: Option<&'a Case>,
        phase: Phase,
        halt: &'a Halt,
    ) -> Self {
        Self {
            run: stage.run,
            stage,
            attempt,
            case,
            phase,
            halt,
            parent: None,
            path: attempt.owner.path(),
            round: None,
            depth: 0,
            loop_value: None,
            scope: &attempt.scope,
            here: case.map_or(Path::new(""), |case| &case.written.place.source.folder),
            goes_on: phase == Phase::Teardown,
            provisional: false,
            branch_stimulus: None,
        }
    }

    /// A parameter, a built-in name or a variable.
    pub fn value(&self, name: &str) -> Option<Bytes> {
        self.constant(name).or_else(|| Some(self.variable(name)?.bytes))
    }

    /// Its present value or, straight after a wait that judged it, the value that the wait saw.
    pub fn variable(&self, name: &str) -> Option<Value> {
        let present = self.attempt.variables.get(name);
        self.as_last_wait_saw(name, present)
    }

    /// What the operator has typed since the wait is meant to take the place of what it saw.
    pub fn as_last_wait_saw(&self, name: &str, present: Option<Value>) -> Option<Value> {
        let matched = self.branch().matched.borrow();
        let is_typed = present.as_ref().is_some_and(|value| &*value.writer == super::actions::WRITER);
        matched.iter().find(|(own, _)| own == name && !is_typed).map(|(_, seen)| seen.clone()).or(present)
    }

    pub fn branch(&self) -> &'a Branch<'a> {
        self.branch_stimulus.unwrap_or(&self.attempt.branch)
    }

    /// A parameter or a built-in name. It hides a variable of the same name.
    pub fn constant(&self, name: &str) -> Option<Bytes> {
        self.parameter(name).or_else(|| self.built_in(name))
    }

    pub fn built_in(&self, name: &str) -> Option<Bytes> {
        match name {
            "case.dir" => self.run.case_folders.make(&self.attempt.folder).ok().map(path_bytes),
            "case.verdict" => {
                let results = self.run.recorder.results.lock();
                let so_far = results.conclude(results.attempts(&self.attempt.owner).last()?).verdict;
                Some(Bytes::from_static(so_far.name().as_bytes()))
            }
            _ => built_in(self.run, self.case, self.here, name),
        }
    }

    /// A local name, a block's parameter or a column of the case's row.
    pub fn parameter(&self, name: &str) -> Option<Bytes> {
        let cell = || self.case.filter(|_| !self.scope.is_in_block())?.cell(name);
        self.scope.read(name, |local| local.value.clone()).or_else(cell)
    }

    /// What a condition's `variable` means if that is no variable. It never means a parameter.
    pub fn built_in_or_local(&self, name: &str) -> Option<Bytes> {
        let local = self.scope.read(name, |local| (!local.is_parameter).then(|| local.value.clone()));
        local.flatten().or_else(|| self.built_in(name))
    }

    /// For what is written on the case itself, whichever block the step is in.
    pub fn outside_blocks(&self) -> Self {
        Self { scope: &self.attempt.scope, ..*self }
    }

    pub fn fill(&self, template: &Template) -> Result<Vec<u8>, String> {
        template.fill(&|name| self.value_to_fill_in(name)).map_err(|Unset(name)| self.unset(&name))
    }

    pub fn text(&self, template: &Template) -> Result<String, String> {
        self.fill(template).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn word(&self, template: &Template) -> Result<OsString, String> {
        self.fill(template).map(OsString::from_vec)
    }

    pub fn resolve<T: FromAttribute + Clone>(&self, attribute: &Late<T>) -> Result<T, String> {
        self.resolving(|lookup| attribute.resolve(lookup))
    }

    pub fn optional<T: FromAttribute + Clone>(
        &self,
        attribute: &Option<Late<T>>,
    ) -> Result<Option<T>, String> {
        attribute.as_ref().map(|attribute| self.resolve(attribute)).transpose()
    }

    pub fn optional_text(&self, template: &Option<Template>) -> Result<Option<String>, String> {
        template.as_ref().map(|template| self.text(template)).transpose()
    }

    /// A complaint quotes only a part of a long value, and part of a secret would escape its mask.
    pub fn resolving<T>(&self, resolve: impl FnOnce(&Lookup) -> Result<T, Unresolved>) -> Result<T, String> {
        let secret = OnceCell::new();
        let lookup = |name: &str| {
            let is_secret = |value: &Bytes| self.run.variables.secrets().are_in(value);
            self.value_to_fill_in(name)
                .inspect(|value| drop(is_secret(value).then(|| secret.set(name.to_owned()))))
        };
        resolve(&lookup).map_err(|why| match (why, secret.get()) {
            (Unresolved::Unset(name), _) => self.unset(&name),
            (Unresolved::Invalid(_), Some(name)) => {
                format!("the value of {name}, which is secret, is not valid here")
            }
            (Unresolved::Invalid(sentence), None) => sentence,
        })
    }

    pub fn unset(&self, name: &str) -> String {
        let path = name.strip_suffix(Template::SPREAD).unwrap_or(name);
        if let Some(why) = prefixes(path).find_map(|name| self.ambiguity_of_local(name)) {
            return why;
        }
        match self.parameter(name) {
            Some(_) => {
                format!("the variable {name} is not set (`that` would read the parameter of that name)")
            }
            None => Unset::explain_unusable(name, &|name| self.value(name))
                .unwrap_or_else(|| explain_unset(&self.attempt.variables, name)),
        }
    }

    /// The step's outcome, if its `if` keeps it from running.
    pub fn objection_to(&self, step: &Step) -> Option<StepOutcome> {
        if let Some(why) = step.condition.as_ref().and_then(|condition| self.ambiguity_in(condition)) {
            return Some(StepOutcome::because(Verdict::Error, why));
        }
        let names = |name: &str| self.value(name);
        Some(
            match only_if::objection(&step.condition, &names, |condition, fault| {
                self.explain_in(condition, fault)
            })? {
                (Verdict::Skipped, why) => StepOutcome::skipped(Skip::NotApplicable, why),
                (verdict, why) => StepOutcome::because(verdict, why),
            },
        )
    }

    /// A parameter would silently be judged in place of a variable of its name that has just been written.
    pub fn ambiguity_in(&self, expression: &Expression) -> Option<String> {
        expression.candidates().find_map(|name| self.ambiguity_of(name))
    }

    pub fn ambiguity_of(&self, name: &str) -> Option<String> {
        let (parameter, variable) = (self.parameter(name)?, self.attempt.variables.get(name)?);
        let local = self.scope.read(name, |local| (local.since, local.is_parameter));
        let (since, is_parameter) = local.unwrap_or((self.attempt.began.sequence(), true));
        (variable.sequence > since && variable.bytes != parameter).then(|| {
            let (given, written) = (self.shown(&parameter), self.shown(&variable.bytes));
            let kind = if is_parameter { "parameter" } else { "local name" };
            format!(
                "{name} is both a {kind} ('{given}') and a variable written since ('{written}'); rename one"
            )
        })
    }

    /// In `${…}` a parameter always wins over a variable, but a local name does not.
    fn ambiguity_of_local(&self, name: &str) -> Option<String> {
        self.scope.read(name, |local| !local.is_parameter)?.then(|| self.ambiguity_of(name))?
    }

    /// The condition of an `<if>` or a `<while>`.
    pub fn truth_of(&self, condition: &Expression) -> Result<bool, String> {
        self.ambiguity_in(condition).map_or(Ok(()), Err)?;
        let truth = condition.holds(&|name: &str| self.value(name));
        truth
            .map_err(|fault| format!("its condition cannot be judged: {}", self.explain_in(condition, fault)))
    }

    /// For a fault of an expression that was evaluated on the present values.
    pub fn explain_in(&self, expression: &Expression, fault: EvaluationError) -> String {
        self.explain(conceal(self.run, expression, &|name: &str| self.value(name), fault))
    }

    pub fn explain(&self, fault: EvaluationError) -> String {
        explain_fault(fault, |name| self.unset(name))
    }

    /// A value as the journal quotes it. Secrets are masked first, since a cut could leave half of one.
    pub fn shown(&self, value: &[u8]) -> String {
        let secrets = self.run.variables.secrets();
        let masked = secrets.mask(value);
        match masked.split_at_checked(LONGEST_SHOWN) {
            Some((start, [_, ..])) => format!("{}… ({} bytes)", String::from_utf8_lossy(start), value.len()),
            _ => String::from_utf8_lossy(&masked).into_owned(),
        }
    }

    /// Masks the secrets in a step that is shown to the operator, since that does not go through the recorder.
    pub fn masked(&self, info: StepInfo) -> StepInfo {
        let secrets = self.run.variables.secrets();
        let mask = |text: &str| secrets.mask_text(text).into_owned();
        // The operator sees the step by itself, and so needs the value even of a loop that is further out.
        let loop_value = self.loop_value.map(mask);
        StepInfo { loop_value, action: mask(&info.action), name: info.name.as_deref().map(mask), ..info }
    }

    pub fn measure(&self, variable: String, value: &Value) -> Measurement {
        let age = seconds(self.run.recorder.clock.elapsed().saturating_sub(value.time));
        Measurement { variable, value: self.shown(&value.bytes), age, ..Measurement::default() }
    }
}

/// A case's `if`, which is judged before the case has variables of its own.
pub fn objection_to_case(stage: &Stage, case: &Case) -> Option<(Verdict, String)> {
    case.written.condition.as_ref()?;
    let (root, here) = (stage.run.variables.root(), &case.written.place.source.folder);
    let names = |name: &str| {
        case.cell(name)
            .or_else(|| built_in(stage.run, Some(case), here, name))
            .or_else(|| Some(root.get(name)?.bytes))
    };
    only_if::objection(&case.written.condition, &names, |condition, fault| {
        explain_fault(conceal(stage.run, condition, &names, fault), |name| explain_unset(&root, name))
    })
}

fn built_in(run: &Run, case: Option<&Case>, here: &Path, name: &str) -> Option<Bytes> {
    match name {
        "here" => Some(path_bytes(here)),
        "run.dir" => Some(path_bytes(run.folder.path())),
        "case.id" => case.map(|case| Bytes::copy_from_slice(case.id.as_bytes())),
        _ => Some(std::env::var_os(name.strip_prefix("env.")?)?.into_vec().into()),
    }
}

fn path_bytes(path: &Path) -> Bytes {
    Bytes::copy_from_slice(path.as_os_str().as_encoded_bytes())
}

fn explain_fault(fault: EvaluationError, unset: impl Fn(&str) -> String) -> String {
    match fault {
        EvaluationError::Unset(name) => unset(&name),
        other => other.to_string(),
    }
}

fn explain_unset(scope: &Scope, name: &str) -> String {
    let prefixes = name.match_indices('.').map(|(end, _)| &name[..end]);
    match [name].into_iter().chain(prefixes).find_map(|name| scope.why_unset(name)) {
        Some(why) => format!("{name} is not set: {why}"),
        None => format!("{name} is not set"),
    }
}
