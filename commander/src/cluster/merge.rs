//! Makes one run folder from shards that ran apart, leaving them as they are.

use super::agreement::{self, Part};
use super::merger::Merger;
use super::shard_folder;
use crate::record::{CaseInfo, Entry, Event, Header, Invocation, Journal, Results, RunFolder, read_entries};
use foldhash::HashMap;
use indexmap::IndexSet;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// If it is refused or fails, nothing is left of it. `mixed` takes shards whose driver files differ.
pub fn merge(runs: &[PathBuf], out: Option<&Path>, mixed: bool) -> Result<(RunFolder, Results), String> {
    let parts = agreement::read_all(runs)?;
    let mut opening = vec![Event::RunStarted(Box::new(header(&parts)?))];
    opening.extend(announcements(&parts)?);
    refuse_nesting(&parts, out.unwrap_or(Path::new(".")))?;
    let (folder, journal) = RunFolder::create(out).map_err(|cause| cause.to_string())?;
    match fill(&folder, journal, opening, &parts, mixed) {
        Ok(results) => Ok((folder, results)),
        Err(cause) => {
            folder.discard();
            Err(cause)
        }
    }
}

fn fill(
    folder: &RunFolder,
    journal: Journal,
    opening: Vec<Event>,
    parts: &[Part],
    mixed: bool,
) -> Result<Results, String> {
    let copy = |from: &Path, to: &str| {
        copy_tree(from, &folder.path().join(to))
            .map_err(|cause| format!("cannot copy {}: {cause}", from.display()))
    };
    copy(&parts[0].folder.path().join("inputs"), "inputs")?;
    let mut merger = Merger::begin(folder.clone(), journal, opening)?;
    for part in parts {
        copy(part.folder.path(), &shard_folder(part.shard.number))?;
        merger.add(part.shard.number, None).map_err(|cause| format!("{}: {cause}", part.name()))?;
    }
    for conflict in merger.drivers.conflicts() {
        if !mixed {
            return Err(format!(
                "{conflict}, so they did not run the same test; --mixed takes them together"
            ));
        }
        let event = Event::Notice { message: format!("merged with --mixed: {conflict}") };
        merger.record(Entry { time: merger.results.duration, event })?;
    }
    merger.weave_traces()?;
    merger.finish()?;
    Ok(merger.results)
}

fn header(parts: &[Part]) -> Result<Header, String> {
    let first = parts[0].header.clone();
    let hosts: IndexSet<&str> = parts.iter().map(|part| part.header.host.as_str()).collect();
    let merged = Some(parts[0].shard.count);
    Ok(Header {
        started: parts.iter().map(|part| part.header.started).fold(first.started, Ord::min),
        host: Vec::from_iter(hosts).join(", "),
        labels: agreement::labels(parts)?,
        invocation: Invocation { shard: None, share: None, merged, ..first.invocation },
        ..first
    })
}

/// In the order that one run would have had, which any shard knows: it names the cases that it left out too.
fn announcements(parts: &[Part]) -> Result<Vec<Event>, String> {
    let mut written: HashMap<Arc<str>, (usize, CaseInfo)> = HashMap::default();
    read_entries(&parts[0].folder.journal(), |entry| {
        if let Event::CasePlanned(case) | Event::CaseLeftOut(case) = entry.event
            && case.repeats.is_none()
        {
            written.insert(case.id.clone(), (written.len(), case));
        }
        Ok(())
    })
    .map_err(|cause| cause.to_string())?;
    let of_others = parts[1..].iter().flat_map(|part| &part.cases).filter(|case| !case.is_monitor);
    let mut planned: Vec<&CaseInfo> = parts[0].cases.iter().chain(of_others).collect();
    planned.sort_by_cached_key(|case| {
        let round = case.repeats.as_ref().and_then(|_| case.id.rsplit('#').next()?.parse::<u32>().ok());
        (case.schedule, round, written.get(case.id_in_schedule()).map(|(position, _)| *position))
    });
    for case in &planned {
        written.remove(&case.id);
    }
    let mut left_out: Vec<_> = written.into_values().collect();
    left_out.sort_by_key(|(position, _)| *position);
    let left_out = left_out.into_iter().map(|(_, case)| Event::CaseLeftOut(case));
    Ok(planned.into_iter().cloned().map(Event::CasePlanned).chain(left_out).collect())
}

/// A shard would be copied into itself without end.
fn refuse_nesting(parts: &[Part], out: &Path) -> Result<(), String> {
    let absolute = path::absolute(out).map_err(|cause| format!("cannot use {}: {cause}", out.display()))?;
    let existing = absolute.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    match parts.iter().find(|part| existing.starts_with(part.folder.path())) {
        Some(part) => Err(format!(
            "the merged run cannot lie in the shard {}; name another folder with --out",
            part.name()
        )),
        None => Ok(()),
    }
}

/// Links stay links. Sockets and pipes that a driver left hold nothing to keep.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, source, target) = (entry.file_type()?, entry.path(), to.join(entry.file_name()));
        if kind.is_dir() {
            copy_tree(&source, &target)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(source)?, target)?;
        } else if kind.is_file() {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}
