//! The ends of a step's logs, as the reports quote them.

use super::text::plain_output;
use crate::record::{Excerpt, Results, RunFolder, StepResult, Stream};
use foldhash::HashSet;
use foldhash::fast::FixedState;
use std::hash::BuildHasher;

/// Each stream that holds anything, with at most its last `limit` bytes as harmless text.
pub fn ends(folder: &RunFolder, step: &StepResult, limit: usize) -> Vec<(Stream, Excerpt)> {
    let end = |stream| {
        let excerpt = folder.excerpt(&step.info, stream, limit)?;
        Some((stream, Excerpt { text: plain_output(&excerpt.text), ..excerpt }))
    };
    Stream::BOTH.into_iter().filter_map(end).collect()
}

/// Knows which steps have logs. Most print nothing, and looking for the files of each would cost more than
/// all the rest of a report. The journal's byte counts will not do: a step's children may write after it ends.
pub struct Logs<'a> {
    pub folder: &'a RunFolder,
    /// The hashes of the logs' names, less their endings. `None` if there are too many to remember.
    /// Two names with one hash only cost a look for a file that is not there.
    stems: Option<HashSet<u64>>,
}

impl<'a> Logs<'a> {
    pub fn list(folder: &'a RunFolder, results: &Results) -> Self {
        const MOST_LISTED: usize = 100_000;
        let shards = results.shards.iter().map(|shard| &shard.what.folder);
        let parts = shards.chain(results.parts.iter().map(|run| &run.what.folder));
        let stems = ["logs".to_owned()].into_iter().chain(parts.map(|part| format!("{part}/logs"))).flat_map(
            |parent| {
                let entries = folder.path().join(&parent).read_dir().into_iter().flatten().flatten();
                entries.filter_map(move |entry| {
                    Some(format!("{parent}/{}", entry.file_name().to_string_lossy().rsplitn(3, '.').nth(2)?))
                })
            },
        );
        let mut stems = stems.peekable();
        let listed = stems.by_ref().take(MOST_LISTED).map(|stem| hash_of(&stem)).collect();
        Self { folder, stems: stems.peek().is_none().then_some(listed) }
    }

    pub fn has(&self, step: &StepResult) -> bool {
        step.info
            .log
            .as_ref()
            .is_some_and(|stem| self.stems.as_ref().is_none_or(|stems| stems.contains(&hash_of(stem))))
    }

    pub fn ends(&self, step: &StepResult, limit: usize) -> Vec<(Stream, Excerpt)> {
        if self.has(step) { ends(self.folder, step, limit) } else { Vec::new() }
    }
}

fn hash_of(stem: &str) -> u64 {
    FixedState::default().hash_one(stem)
}
