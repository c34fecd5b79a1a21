//! Checks that the given run folders are all the shards of one run, and that they ran the same test.

use crate::input::quoted;
use crate::record::{CaseInfo, Header, Journal, Results, RunFolder, Shard, Share};
use crate::report::text::some_of;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MOST_NAMED: usize = 10;

/// The run folder of a shard that is no longer running, with what `merge` needs from its journal.
pub struct ShardRun {
    pub folder: RunFolder,
    pub header: Header,
    pub shard: Shard,
    pub cases: Vec<CaseInfo>,
    share: Share,
}

/// Reads and checks the shards. The result is sorted by shard number and is never empty.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<ShardRun>, String> {
    let mut shards = paths.iter().map(|path| ShardRun::read(path)).collect::<Result<Vec<_>, _>>()?;
    shards.sort_by_key(|shard_run| shard_run.shard.number);
    let first = shards.first().ok_or("there is no shard to merge")?;
    for (before, shard_run) in shards.iter().zip(&shards[1..]) {
        if let Some(difference) = first.difference(shard_run) {
            return Err(format!(
                "{} and {} are not shards of one run: {difference}",
                first.name(),
                shard_run.name()
            ));
        }
        if before.shard == shard_run.shard {
            let (number, one, other) = (shard_run.shard.number, before.name(), shard_run.name());
            return Err(format!("shard {number} is given twice: as {one} and as {other}"));
        }
    }
    let count = first.shard.count;
    let absent = (1..=count)
        .filter(|number| shards.binary_search_by_key(number, |shard_run| shard_run.shard.number).is_err());
    match &absent.map(|number| number.to_string()).collect::<Vec<_>>()[..] {
        [] => Ok(shards),
        [one] => Err(format!("shard {one} of {count} is missing")),
        several => Err(format!(
            "of {count} shards, these are missing: {}",
            some_of(several.iter().map(String::as_str), MOST_NAMED)
        )),
    }
}

/// Combines the labels of all shards or reruns. A label with two values is an error, because it means that they
/// did not test the same thing.
pub fn labels<'a>(
    parts: impl Iterator<Item = (&'a RunFolder, &'a Header)>,
) -> Result<BTreeMap<String, String>, String> {
    let mut first_given = BTreeMap::new();
    for (folder, header) in parts {
        for (name, value) in &header.labels {
            let (earlier, by) = *first_given.entry(name).or_insert((value, folder));
            if earlier != value {
                let (name, earlier, value) = (quoted(name), quoted(earlier), quoted(value));
                return Err(format!(
                    "the label {name} is {earlier} in {} and {value} in {}",
                    by.shown().display(),
                    folder.shown().display()
                ));
            }
        }
    }
    Ok(first_given.into_iter().map(|(name, (value, _))| (name.clone(), value.clone())).collect())
}

impl ShardRun {
    fn read(path: &Path) -> Result<Self, String> {
        let ((folder, results), name) = (read_ended(path)?, path.display());
        let invocation = &results.header.invocation;
        let is_possible =
            |shard: &Shard| (1..=shard.count).contains(&shard.number) && shard.count <= Shard::MOST;
        let Some((shard, share)) = invocation.shard.filter(is_possible).zip(invocation.share.clone()) else {
            return Err(format!(
                "{name} is not a shard: it was not run with --shard; to fold in a rerun, name a whole run and then the rerun"
            ));
        };
        let cases = results.cases.into_iter().map(|case| case.info).collect();
        Ok(Self { folder, header: results.header, shard, cases, share })
    }

    pub fn name(&self) -> std::path::Display<'_> {
        self.folder.shown().display()
    }

    /// Describes the first difference that shows the two shards to belong to different runs.
    fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (&self.header, &other.header);
        Some(if let Some(difference) = different_test(ours, theirs) {
            difference
        } else if ours.invocation.retries != theirs.invocation.retries {
            "they had different --retries".into()
        } else if self.shard.count != other.shard.count {
            format!("one is of {} shards and the other of {}", self.shard.count, other.shard.count)
        } else if self.share.selection != other.share.selection {
            "they had a different selection of cases, or a different --repeat".into()
        } else if self.share.assignment != other.share.assignment {
            "they had a different --balance, so some case is in no shard or in two".into()
        } else {
            return None;
        })
    }
}

/// Opens a run that is no longer running, and checks that its folder is complete.
pub fn read_ended(path: &Path) -> Result<(RunFolder, Results), String> {
    let (folder, name) = (RunFolder::open(path).map_err(|cause| cause.to_string())?, path.display());
    if Journal::is_being_written(&folder.journal()) {
        return Err(format!("{name} is still running; merge it once it has ended"));
    }
    let results = folder.results().map_err(|cause| cause.to_string())?;
    if !results.plan_is_complete {
        let what =
            results.header.invocation.shard.map_or("it".into(), |shard| format!("shard {}", shard.number));
        return Err(format!("{name} was killed before it began; run {what} again"));
    }
    if let Some(log) = missing_log(&folder, &results) {
        return Err(format!("{name} lacks {}; copy each shard's or run's folder whole", quoted(&log)));
    }
    Ok((folder, results))
}

/// Describes the first difference in what two runs tested. Paths are not compared, since each machine may have the
/// files in another place.
pub fn different_test(ours: &Header, theirs: &Header) -> Option<String> {
    let hashes = |header: &Header| header.schedules.iter().map(|one| one.sha256.clone()).collect::<Vec<_>>();
    let changed = ours.inputs.iter().zip(&theirs.inputs).find(|(ours, theirs)| ours.sha256 != theirs.sha256);
    Some(if hashes(ours) != hashes(theirs) {
        "they ran different schedules".into()
    } else if ours.expectations != theirs.expectations {
        "they had different --expectations".into()
    } else if let Some((input, _)) = changed {
        format!(
            "the file {} differs between them",
            quoted(&input.path.file_name().unwrap_or_default().to_string_lossy())
        )
    } else if ours.inputs.len() != theirs.inputs.len() {
        "their schedules read different files".into()
    } else if let Some(name) = differing_setting(ours, theirs) {
        format!("they had a different --set for {}", quoted(name))
    } else if ours.version != theirs.version {
        format!(
            "they were run by different commanders, {} and {}",
            quoted(&ours.version),
            quoted(&theirs.version)
        )
    } else {
        return None;
    })
}

/// Finds a log that the journal mentions but the folder lacks. A shard with an internal error is not checked,
/// because it may have failed to write its logs and has reported that itself.
fn missing_log(folder: &RunFolder, results: &Results) -> Option<String> {
    let reader = results.steps.reader();
    let mut logs = reader.written_logs().map(|(log, _)| log).filter(|_| results.internal_errors.is_empty());
    logs.find(|log| folder.open_file(log).is_none())
}

fn differing_setting<'a>(ours: &'a Header, theirs: &'a Header) -> Option<&'a str> {
    let value = |header: &'a Header, name: &str| {
        header.invocation.settings.iter().rfind(|setting| setting.name == name).map(|setting| &setting.value)
    };
    let settings = ours.invocation.settings.iter().chain(&theirs.invocation.settings);
    settings.map(|setting| setting.name.as_str()).find(|name| value(ours, name) != value(theirs, name))
}
