//! `--verbose`: follows the logs of steps as they grow.

use crate::input::printable;
use crate::record::{Event, RunFolder, StepKey, StepKind, Stream};
use foldhash::HashSet;
use indexmap::IndexMap;
use std::os::unix::fs::FileExt;

const PIECE: usize = 1 << 16;

/// Collects from events which logs have been opened and completed. It touches no file.
#[derive(Default)]
pub struct LogChanges {
    open: HashSet<StepKey>,
    changes: Vec<LogChange>,
}

/// A step has begun to write its logs, or will write no more.
pub enum LogChange {
    Opened(StepKey, Vec<Log>),
    Completed(StepKey),
    /// The lines of a `<log>` step, ready to print.
    Text(String),
}

/// Prints the lines of logs as they are written.
pub struct LiveOutput {
    folder: RunFolder,
    logs: IndexMap<StepKey, Vec<Log>>,
}

/// One stream of a step, and how much of it has been printed.
pub struct Log {
    id: String,
    file: String,
    shown: u64,
    is_complete: bool,
}

impl LogChanges {
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::StepStarted(step) if step.log.is_some() => {
                let files = Stream::BOTH.into_iter().filter_map(|stream| step.log_file(stream));
                let logs = files.map(|file| Log { id: step.id.clone(), file, shown: 0, is_complete: false });
                self.open.insert(step.key);
                self.changes.push(LogChange::Opened(step.key, logs.collect()));
            }
            Event::StepStarted(step) if step.kind == StepKind::Log => {
                self.changes.push(LogChange::Text(labelled(&step.id, &step.action)));
            }
            // A service finishes once when it is ready, and again when its process has ended.
            Event::StepFinished { step, outcome }
                if outcome.process.is_some() || outcome.verdict.went_wrong() =>
            {
                self.changes.extend(self.open.take(step).map(LogChange::Completed));
            }
            _ => {}
        }
    }

    pub fn take(&mut self) -> Vec<LogChange> {
        std::mem::take(&mut self.changes)
    }
}

impl LiveOutput {
    pub fn new(folder: RunFolder) -> Self {
        Self { folder, logs: IndexMap::new() }
    }

    pub fn show(&mut self, changes: Vec<LogChange>, run_is_over: bool, print: &dyn Fn(&str)) {
        for change in changes {
            match change {
                LogChange::Opened(step, logs) => _ = self.logs.insert(step, logs),
                LogChange::Text(text) => print(&text),
                LogChange::Completed(step) => {
                    self.logs.get_mut(&step).into_iter().flatten().for_each(|log| log.is_complete = true)
                }
            }
        }
        for log in self.logs.values_mut().flatten() {
            log.is_complete |= run_is_over;
            log.show(&self.folder, print);
        }
        self.logs.retain(|_, logs| logs.iter().any(|log| !log.is_complete));
    }
}

impl Log {
    /// Prints it up to its present length only, so that one flood cannot keep the others from being shown.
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
            print(&labelled(&self.id, &String::from_utf8_lossy(&piece[..end])));
            self.shown += end as u64;
        }
    }
}

fn labelled(id: &str, text: &str) -> String {
    text.lines().map(|line| format!("{} | {}\n", printable(id), printable(line))).collect()
}
