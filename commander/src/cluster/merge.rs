//! Makes one run folder from shards that ran apart, leaving them as they are.

use super::merger::Merger;
use super::shard_folder;
use super::validation::{self, ShardRun};
use crate::record::{CaseInfo, Event, Header, Invocation, Results, RunFolder, read_entries};
use foldhash::HashMap;
use indexmap::IndexSet;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Merges the shards into a new run folder. With `mixed`, shards whose driver files differ are accepted.
pub fn merge_shards(
    runs: &[PathBuf],
    out: Option<&Path>,
    mixed: bool,
) -> Result<(RunFolder, Results), String> {
    let shards = validation::read_all(runs)?;
    let mut initial_events = vec![Event::RunStarted(Box::new(header(&shards)?))];
    initial_events.extend(planned_case_events(&shards)?);
    let folders: Vec<&RunFolder> = shards.iter().map(|shard_run| &shard_run.folder).collect();
    create_merged_run(&folders, out, initial_events, |merger| {
        for shard_run in &shards {
            let number = shard_run.shard.number;
            copy_into(&merger.folder, shard_run.folder.path(), &shard_folder(number))?;
            merger.add(number, None).map_err(|cause| format!("{}: {cause}", shard_run.name()))?;
        }
        merger.check_drivers("shards", mixed)?;
        merger.merge_traces()?;
        merger.finish()
    })
}

/// Creates a run folder with the inputs of the first part, and has `add_parts` write the rest. The folder is removed
/// again if that fails.
pub(super) fn create_merged_run(
    parts: &[&RunFolder],
    out: Option<&Path>,
    initial_events: Vec<Event>,
    add_parts: impl FnOnce(&mut Merger) -> Result<(), String>,
) -> Result<(RunFolder, Results), String> {
    refuse_nesting(parts, out.unwrap_or(Path::new(".")))?;
    let (folder, journal) = RunFolder::create(out).map_err(|cause| cause.to_string())?;
    let written = copy_into(&folder, &parts[0].path().join("inputs"), "inputs").and_then(|()| {
        let mut merger = Merger::begin(folder.clone(), journal, initial_events)?;
        add_parts(&mut merger).map(|()| merger.results)
    });
    match written {
        Ok(results) => Ok((folder, results)),
        Err(cause) => {
            folder.discard();
            Err(cause)
        }
    }
}

pub(super) fn copy_into(merged: &RunFolder, from: &Path, subfolder: &str) -> Result<(), String> {
    copy_tree(from, &merged.path().join(subfolder))
        .map_err(|cause| format!("cannot copy {}: {cause}", from.display()))
}

fn header(shards: &[ShardRun]) -> Result<Header, String> {
    let first = shards[0].header.clone();
    let hosts: IndexSet<&str> = shards.iter().map(|shard_run| shard_run.header.host.as_str()).collect();
    let merged = Some(shards[0].shard.count);
    // Shards that chose their own seeds have no seed in common. The notices of the merged run give each one's.
    let shuffle = first.invocation.shuffle;
    let shuffle =
        shuffle.filter(|_| shards.iter().all(|shard_run| shard_run.header.invocation.shuffle == shuffle));
    Ok(Header {
        started: shards.iter().map(|shard_run| shard_run.header.started).fold(first.started, Ord::min),
        host: Vec::from_iter(hosts).join(", "),
        labels: validation::labels(shards.iter().map(|shard_run| (&shard_run.folder, &shard_run.header)))?,
        invocation: Invocation { shard: None, share: None, merged, shuffle, ..first.invocation },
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

/// Refuses an output folder inside a shard or rerun, because that would be copied into itself endlessly.
fn refuse_nesting(parts: &[&RunFolder], out: &Path) -> Result<(), String> {
    let absolute = path::absolute(out).map_err(|cause| format!("cannot use {}: {cause}", out.display()))?;
    let existing = absolute.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    match parts.iter().find(|part| existing.starts_with(part.path())) {
        Some(part) => Err(format!(
            "the merged run cannot lie in {}, which is part of it; name another folder with --out",
            part.shown().display()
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
