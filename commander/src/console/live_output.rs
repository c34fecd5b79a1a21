//! `--verbose`: follows the logs of steps as they grow.

use crate::input::printable;
use crate::record::{Results, RunFolder, StepKey, Stream};
use std::fmt::Write;
use std::os::unix::fs::FileExt;

const PIECE: usize = 1 << 16;

pub struct LiveOutput {
    folder: RunFolder,
    steps_seen: StepKey,
    logs: Vec<Log>,
}

struct Log {
    step: StepKey,
    id: String,
    file: String,
    shown: u64,
    is_complete: bool,
}

impl LiveOutput {
    pub fn from_now(folder: RunFolder, results: &Results) -> Self {
        Self { folder, steps_seen: results.steps.next_key(), logs: Vec::new() }
    }

    /// Learns which steps have begun and ended. It touches no file, as the results are locked meanwhile.
    pub fn take_note(&mut self, results: &Results) {
        for step in results.steps.since(self.steps_seen) {
            let files = Stream::BOTH.into_iter().filter_map(|stream| step.info.log_file(stream));
            let log = |file| Log {
                step: step.info.key,
                id: step.info.id.clone(),
                file,
                shown: 0,
                is_complete: false,
            };
            self.logs.extend(files.map(log));
        }
        self.steps_seen = results.steps.next_key();
        for log in &mut self.logs {
            let outcome = results.steps.get(log.step).map(|step| &step.outcome);
            log.is_complete =
                outcome.is_none_or(|outcome| outcome.process.is_some() || outcome.verdict.went_wrong());
        }
    }

    pub fn show(&mut self, run_is_over: bool, print: &dyn Fn(&str)) {
        for log in &mut self.logs {
            log.is_complete |= run_is_over;
            log.show(&self.folder, print);
        }
        self.logs.retain(|log| !log.is_complete);
    }
}

impl Log {
    /// Up to its present length, so that one flood cannot keep the others from being shown.
    fn show(&mut self, folder: &RunFolder, print: &dyn Fn(&str)) {
        let Some(file) = folder.open_file(&self.file) else { return };
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        let mut piece = vec![0; PIECE];
        while self.shown < length {
            let read = file.read_at(&mut piece, self.shown).unwrap_or(0);
            let whole_lines = memchr::memrchr(b'\n', &piece[..read]).map(|last| last + 1);
            // Half a line waits for its end, unless none will come soon.
            let Some(end) =
                whole_lines.or((read == PIECE || self.is_complete).then_some(read)).filter(|&end| end > 0)
            else {
                return;
            };
            let mut text = String::new();
            for line in String::from_utf8_lossy(&piece[..end]).lines() {
                let _ = writeln!(text, "{} | {}", printable(&self.id), printable(line));
            }
            print(&text);
            self.shown += end as u64;
        }
    }
}
