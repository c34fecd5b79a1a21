//! What a console reads of a run, and how it sends actions to the engine.

use super::live_output::LogChanges;
use super::run_state::{RunMirror, RunState};
use crate::engine::{Action, Clock, Engine, Message, OpenQuestion, Postbox, Submission};
use crate::input::printable_lines;
use crate::plan::Plan;
use crate::record::{QuestionId, Results, RunFolder, StepInfo, Stream, read_entries};
use crate::report::text;
use std::sync::Arc;
use std::time::Duration;
use variable_service::Store;

/// No more of a value is looked at than a very wide line could show.
const LONGEST_LINE: usize = 400;

/// The options of an attended run.
pub struct ConsoleOptions {
    pub operator: String,
    pub step: bool,
    pub breakpoints: Vec<String>,
    pub plain: bool,
    pub verbose: bool,
}

/// A console's handle on a live run.
pub struct RunHandle {
    pub operator: String,
    pub plan: Arc<Plan>,
    pub folder: RunFolder,
    pub state: RunMirror,
    pub clock: Clock,
    pub variables: Store,
    postbox: Postbox,
    /// The id and `actions_handled` of the question at which this console last acted.
    acted_at: Option<(QuestionId, u32)>,
}

impl RunHandle {
    /// Starts from the events that are in the journal so far.
    pub fn new(engine: &Engine, operator: String, follows_logs: bool) -> Self {
        let mut results = Results::default();
        // If the journal could not be written, the engine reports that and stops the run.
        let _ = read_entries(&engine.folder().journal(), |entry| {
            results.apply(entry).map_err(|cause| cause.to_string())
        });
        let logs = follows_logs.then(LogChanges::default);
        Self {
            operator,
            plan: engine.plan().clone(),
            folder: engine.folder().clone(),
            state: RunMirror::new(RunState { results, logs, ..RunState::default() }),
            clock: engine.clock(),
            variables: engine.variables(),
            postbox: engine.postbox(),
            acted_at: None,
        }
    }

    /// The open question, unless the engine has yet to handle this console's last action at it.
    /// Waits for one at most this long.
    pub fn question(&self, limit: Duration) -> Option<OpenQuestion> {
        let is_due = |open: &OpenQuestion| self.acted_at != Some((open.id, open.actions_handled));
        self.state.wait_until(limit, |state| state.question.as_ref().is_some_and(is_due));
        self.state.lock().question.clone().filter(is_due)
    }

    /// Whether the run has gone on without this console's answer, as it does when it is stopped.
    pub fn is_closed(&self, question: &OpenQuestion) -> bool {
        self.state.lock().question.as_ref().is_none_or(|open| open.id != question.id)
    }

    /// Sends an action that was made while this question, or none, was shown.
    pub fn submit(&mut self, shown: Option<&OpenQuestion>, action: Action) {
        self.acted_at = shown.map(|open| (open.id, open.actions_handled)).or(self.acted_at);
        let (author, question) = (self.operator.clone(), shown.map(|open| open.id));
        self.postbox.send(Message::Operator(Submission { author, question, action }));
    }

    /// Says that neither this question nor any later one can be answered.
    pub fn end_input(&mut self, shown: &OpenQuestion) {
        self.acted_at = Some((shown.id, shown.actions_handled));
        self.postbox.send(Message::EndOfInput);
    }

    /// The terminal has gone. The signal that says so may come late, or to a shell that does not pass it on.
    pub fn hang_up(&self) {
        self.postbox.send(Message::Signal(libc::SIGHUP));
    }

    /// Users' text with its secrets masked, and harmless on a terminal.
    pub fn shown(&self, text: &str) -> String {
        printable_lines(&self.variables.secrets().mask_text(text)).replace('\t', "    ")
    }

    /// The same for bytes, on one line. Secrets are masked first, since a cut could leave half of one.
    pub fn shown_in_line(&self, bytes: impl AsRef<[u8]>) -> String {
        let secrets = self.variables.secrets();
        let masked = secrets.mask(bytes.as_ref());
        let start = &masked[..masked.len().min(LONGEST_LINE * size_of::<char>() + 1)];
        text::one_line(&String::from_utf8_lossy(start), LONGEST_LINE)
    }

    /// At most the last `limit` bytes of a step's log, and whether that is all of it.
    pub fn log_end(&self, step: &StepInfo, stream: Stream, limit: usize) -> Option<(String, bool)> {
        let excerpt = self.folder.excerpt(step, stream, limit)?;
        // A secret that the step itself has set is masked in its log only once the step has ended.
        let plain = text::plain_output(&self.variables.secrets().mask_text(&excerpt.text));
        Some((self.shown(&plain), excerpt.is_whole))
    }
}

impl Drop for RunHandle {
    /// Nobody can see the run any more, so it must not go on.
    fn drop(&mut self) {
        if std::thread::panicking() || !self.state.lock().is_over {
            self.postbox.send(Message::InternalError("the operator's console has failed".into()));
            self.postbox.send(Message::EndOfInput);
        }
    }
}
