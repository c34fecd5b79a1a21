//! Looks up the steps of the run in a workspace's `out` folder, and their processes.

use super::Workspace;
use commander::record::{ProcessOutcome, Results, RunFolder, StepResult, Stream, Verdict};
use std::fs;
use std::path::PathBuf;

pub struct Steps {
    folder: RunFolder,
    pub results: Results,
}

impl Workspace {
    #[track_caller]
    pub fn steps(&self) -> Steps {
        let folder = RunFolder::open(&self.path("out")).unwrap();
        Steps { results: folder.results().unwrap(), folder }
    }

    /// Those of the process ids that steps wrote into this file which are still running.
    #[track_caller]
    pub fn still_running(&self, name: &str) -> Vec<String> {
        let is_running = |pid: &&str| {
            fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
        };
        self.read(name).split_whitespace().filter(is_running).map(String::from).collect()
    }
}

impl Steps {
    #[track_caller]
    pub fn get(&self, id: &str) -> &StepResult {
        self.results.steps.held().rfind(|step| step.info.id == id).expect(id)
    }

    #[track_caller]
    pub fn process(&self, id: &str) -> &ProcessOutcome {
        self.get(id).outcome.process.as_ref().expect(id)
    }

    /// Asserts the verdict, and that the message holds this text.
    #[track_caller]
    pub fn is(&self, id: &str, verdict: Verdict, text: &str) -> &Self {
        let outcome = &self.get(id).outcome;
        let says_so = outcome.message.as_deref().unwrap_or_default().contains(text);
        assert!(outcome.verdict == verdict && says_so, "{id}: {outcome:?}\n{}", self.stderr(id));
        self
    }

    #[track_caller]
    pub fn log(&self, id: &str, stream: Stream) -> PathBuf {
        self.folder.path().join(self.get(id).info.log_file(stream).unwrap_or_default())
    }

    #[track_caller]
    pub fn stdout(&self, id: &str) -> String {
        fs::read_to_string(self.log(id, Stream::Stdout)).unwrap_or_default()
    }

    #[track_caller]
    pub fn stderr(&self, id: &str) -> String {
        fs::read_to_string(self.log(id, Stream::Stderr)).unwrap_or_default()
    }
}
