//! Makes one run folder from shards that ran apart, leaving them as they are.

use super::merger::Merger;
use super::shard_folder;
use super::validation::{self, ShardRun};
use crate::record::{CaseInfo, Entry, Event, Header, Invocation, Journal, Results, RunFolder, read_entries};
use foldhash::HashMap;
use indexmap::IndexSet;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Merges the shards into a new run folder, which is removed again if the merge fails. With `mixed`, shards
/// whose driver files differ are accepted.
pub fn merge(runs: &[PathBuf], out: Option<&Path>, mixed: bool) -> Result<(RunFolder, Results), String> {
    let shards = validation::read_all(runs)?;
    let mut initial_events = vec![Event::RunStarted(Box::new(header(&shards)?))];
    initial_events.extend(planned_case_events(&shards)?);
    refuse_nesting(&shards, out.unwrap_or(Path::new(".")))?;
    let (folder, journal) = RunFolder::create(out).map_err(|cause| cause.to_string())?;
    match write_merged_run(&folder, journal, initial_events, &shards, mixed) {
        Ok(results) => Ok((folder, results)),
        Err(cause) => {
            folder.discard();
            Err(cause)
        }
    }
}

fn write_merged_run(
    folder: &RunFolder,
    journal: Journal,
    initial_events: Vec<Event>,
    shards: &[ShardRun],
    mixed: bool,
) -> Result<Results, String> {
    let copy = |from: &Path, to: &str| {
        copy_tree(from, &folder.path().join(to))
            .map_err(|cause| format!("cannot copy {}: {cause}", from.display()))
    };
    copy(&shards[0].folder.path().join("inputs"), "inputs")?;
    let mut merger = Merger::begin(folder.clone(), journal, initial_events)?;
    for shard_run in shards {
        copy(shard_run.folder.path(), &shard_folder(shard_run.shard.number))?;
        merger.add(shard_run.shard.number, None).map_err(|cause| format!("{}: {cause}", shard_run.name()))?;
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
    merger.merge_traces()?;
    merger.finish()?;
    Ok(merger.results)
}

fn header(shards: &[ShardRun]) -> Result<Header, String> {
    let first = shards[0].header.clone();
    let hosts: IndexSet<&str> = shards.iter().map(|shard_run| shard_run.header.host.as_str()).collect();
    let merged = Some(shards[0].shard.count);
    Ok(Header {
        started: shards.iter().map(|shard_run| shard_run.header.started).fold(first.started, Ord::min),
        host: Vec::from_iter(hosts).join(", "),
        labels: validation::labels(shards)?,
        invocation: Invocation { shard: None, share: None, merged, ..first.invocation },
        ..first
    })
}

/// Builds the events that list the planned and left-out cases, in the order that an unsharded run would have.
/// The first shard's journal gives that order, because it also names the cases that it left out.
fn planned_case_events(shards: &[ShardRun]) -> Result<Vec<Event>, String> {
    let mut written: HashMap<Arc<str>, (usize, CaseInfo)> = HashMap::default();
    read_entries(&shards[0].folder.journal(), |entry| {
        if let Event::CasePlanned(case) | Event::CaseLeftOut(case) = entry.event
            && case.repeats.is_none()
        {
            written.insert(case.id.clone(), (written.len(), case));
        }
        Ok(())
    })
    .map_err(|cause| cause.to_string())?;
    let of_others = shards[1..].iter().flat_map(|shard_run| &shard_run.cases).filter(|case| !case.is_monitor);
    let mut planned: Vec<&CaseInfo> = shards[0].cases.iter().chain(of_others).collect();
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

/// Refuses an output folder inside a shard, because the shard would be copied into itself endlessly.
fn refuse_nesting(shards: &[ShardRun], out: &Path) -> Result<(), String> {
    let absolute = path::absolute(out).map_err(|cause| format!("cannot use {}: {cause}", out.display()))?;
    let existing = absolute.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    match shards.iter().find(|shard_run| existing.starts_with(shard_run.folder.path())) {
        Some(shard_run) => Err(format!(
            "the merged run cannot lie in the shard {}; name another folder with --out",
            shard_run.name()
        )),
        None => Ok(()),
    }
}

/// Copies a folder, keeping symbolic links as links. Sockets and pipes are skipped, since they hold no data.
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
