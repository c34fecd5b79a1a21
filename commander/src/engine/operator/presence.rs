//! An operator at a run: the line to their console, and where they want the run to pause.

use super::breakpoint;
use super::prompt::{Action, Attendance, Preview, Prompt, Question, SharedBearings};
use crate::plan::Case;
use crate::record::{Owner, Seconds};
use std::cell::Cell;
use std::ops::Range;
use std::sync::mpsc::Sender;
use std::time::Duration;
use tokio::sync::{Mutex, MutexGuard, oneshot, watch};
use tokio_util::sync::CancellationToken;
use variable_service::Scope;

const ANY_DEPTH: Option<usize> = Some(usize::MAX);
const PREVIEW_REFRESH: Duration = Duration::from_millis(200);

pub struct Operator {
    pub name: String,
    prompts: Sender<Prompt>,
    bearings: SharedBearings,
    turn: Mutex<()>,
    steers: Cell<bool>,
    gone: CancellationToken,
}

impl Operator {
    pub fn new(Attendance { operator, bearings, prompts }: Attendance) -> Self {
        let start = bearings.lock().clone();
        let steers = Cell::new(start.pause_depth.is_some() || !start.breakpoints.is_empty());
        Self {
            name: operator,
            prompts,
            bearings,
            turn: Mutex::new(()),
            steers,
            gone: CancellationToken::new(),
        }
    }

    /// They step through the run, rather than only answering it, and so are shown what goes wrong.
    pub fn steers(&self) -> bool {
        self.steers.get()
    }

    /// No answer can come any more, whatever state the console is in.
    pub fn hang_up(&self) {
        self.gone.cancel();
    }

    pub fn is_gone(&self) -> bool {
        self.gone.is_cancelled()
    }

    pub fn show_variables_of(&self, attempts: &[(Owner, Scope)]) {
        self.bearings.lock().scopes = attempts.to_vec();
    }

    pub fn show_pause(&self, owner: Owner, span: Range<Seconds>) {
        self.bearings.lock().pauses.push((owner, span));
    }

    /// With a breakpoint on this case or step, the run pauses at the next step that would start.
    pub fn reach(&self, id: &str, path: &str, case: Option<&Case>) {
        let mut bearings = self.bearings.lock();
        if bearings.breakpoints.iter().any(|breakpoint| breakpoint::is_on(breakpoint, id, path, case)) {
            bearings.pause_depth = ANY_DEPTH;
        }
    }

    /// Whether to pause before a step that is nested this deep. If so, stepping goes on at its depth.
    pub fn pauses_at(&self, depth: usize) -> bool {
        let pause_depth = &mut self.bearings.lock().pause_depth;
        let pauses = pause_depth.is_some_and(|deepest| depth <= deepest);
        if pauses {
            *pause_depth = Some(depth);
        }
        pauses
    }

    /// Sets the next pause by the action that ended one at this depth.
    pub fn go_on(&self, depth: usize, action: &Action) {
        self.bearings.lock().pause_depth = match action {
            Action::Continue => None,
            Action::Into => Some(depth + 1),
            _ => Some(depth),
        };
    }

    pub fn pause_at_next_step(&self) {
        self.bearings.lock().pause_depth = ANY_DEPTH;
        self.steers.set(true);
    }

    pub fn add_breakpoint(&self, id: &str) {
        self.bearings.lock().breakpoints.push(id.into());
        self.steers.set(true);
    }

    pub fn remove_breakpoint(&self, id: &str) -> Result<(), String> {
        let breakpoints = &mut self.bearings.lock().breakpoints;
        let removed = breakpoints.extract_if(.., |breakpoint| breakpoint == id).count();
        if removed == 0 { Err(format!("there is no breakpoint on {id}")) } else { Ok(()) }
    }

    /// Cases side by side ask one at a time.
    pub async fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().await
    }

    /// Puts the question once. `None` is the end of input.
    pub async fn hear(
        &self,
        question: Question,
        variables: Scope,
        look: impl Fn() -> Preview,
    ) -> Option<Action> {
        let ((latest, preview), (reply, answer)) = (watch::channel(look()), oneshot::channel());
        self.prompts.send(Prompt { question, variables, preview, reply }).ok()?;
        let refresh = async {
            loop {
                tokio::time::sleep(PREVIEW_REFRESH).await;
                latest.send_replace(look());
            }
        };
        tokio::select! {
            biased;
            () = self.gone.cancelled() => None,
            action = answer => action.ok(),
            never = refresh => never,
        }
    }
}
