//! Sorts what a resident driver writes: its answers, the log of the current step, and its own log.

use super::answer::{Answer, BadLine};
use crate::process::Log;
use std::cell::{RefCell, RefMut};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::Notify;
use variable_service::{MAX_VALUE, Secrets};

/// The largest value fits even if each of its bytes takes six in JSON.
const LONGEST_LINE: usize = 7 * MAX_VALUE;
const LONGEST_QUOTE: usize = 200;

/// The output of one resident driver, shared by the task that reads it and the call that waits for it.
pub struct DriverOutput {
    state: RefCell<OutputState>,
    /// Notified when there is news for the call.
    pub changed: Notify,
}

/// What a resident driver has written so far, and where the rest is to go.
pub struct OutputState {
    pub own_log: Log,
    pub step_log: Option<Log>,
    pub secrets: Arc<Secrets>,
    /// The id of the request that has not been answered yet.
    pub awaited: Option<u64>,
    pub is_value_secret: bool,
    /// The error is a message that quotes a malformed answer.
    pub answer: Option<Result<Answer, String>>,
    /// When the first stray line since the last call came, and a message that quotes it.
    pub stray_line: Option<(Instant, String)>,
    unfinished_line: Vec<u8>,
}

impl DriverOutput {
    pub fn new(own_log: PathBuf, secrets: &Arc<Secrets>) -> Self {
        let state = OutputState {
            own_log: Log::new(own_log, secrets, 0),
            step_log: None,
            secrets: secrets.clone(),
            awaited: None,
            is_value_secret: false,
            answer: None,
            stray_line: None,
            unfinished_line: Vec::new(),
        };
        Self { state: RefCell::new(state), changed: Notify::new() }
    }

    pub fn state(&self) -> RefMut<'_, OutputState> {
        self.state.borrow_mut()
    }

    pub fn take_stderr(&self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.state().log().take(bytes);
        }
    }

    pub fn take_stdout(&self, bytes: &[u8]) {
        let mut state = self.state();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            state.unfinished_line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || state.unfinished_line.len() > LONGEST_LINE {
                state.end_line();
                self.changed.notify_one();
            }
        }
    }
}

impl OutputState {
    fn log(&mut self) -> &mut Log {
        self.step_log.as_mut().unwrap_or(&mut self.own_log)
    }

    /// Takes what has come since the last line end as a line.
    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.unfinished_line);
        if line.trim_ascii().is_empty() {
            return;
        }
        match self.awaited.map_or(Err(BadLine::Stray), |id| Answer::parse(&line, id)) {
            Ok(answer) => (self.awaited, self.answer) = (None, Some(Ok(answer))),
            Err(BadLine::Malformed) => {
                let message = format!(
                    "its answer needs a whole number as `result` or a text as `error`: {}",
                    self.quote(&line)
                );
                (self.awaited, self.answer) = (None, Some(Err(message)));
                self.log_line(&line);
            }
            Err(BadLine::Stray) => {
                if self.stray_line.is_none() {
                    let message = format!(
                        "the driver printed a line that is no answer to this call: {}; its log belongs on standard error",
                        self.quote(&line)
                    );
                    self.stray_line = Some((Instant::now(), message));
                }
                self.log_line(&line);
            }
        }
    }

    fn log_line(&mut self, line: &[u8]) {
        if !self.is_value_secret {
            self.log().take(line);
        }
    }

    fn quote(&self, line: &[u8]) -> String {
        match self.is_value_secret {
            true => "it is not shown, as it may hold a secret".into(),
            false => format!(
                "'{:.LONGEST_QUOTE$}'",
                String::from_utf8_lossy(&self.secrets.mask(line.trim_ascii()))
            ),
        }
    }
}
