//! Steps that hold other steps.

use super::flow::{Flow, Performed};
use super::order::{RunStep, run_in_order};
use crate::engine::state::branch::Branch;
use crate::engine::state::frame::Frame;
use crate::record::StepKey;
use crate::schedule::{Action, Step};
use futures_util::future::join_all;

/// A running step that holds other steps.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// That of the steps inside it.
    pub frame: Frame<'a>,
    pub key: StepKey,
    pub run_step: RunStep,
}

impl Group<'_> {
    pub async fn sequence(&self, steps: &[Step]) -> Performed {
        self.sum_up(run_in_order(&self.frame, steps, self.run_step).await)
    }

    pub async fn repeat(&self, times: u32, steps: &[Step]) -> Performed {
        let branch = self.frame.branch();
        let (commands_before, fresh_before) = (branch.commands.get(), branch.fresh_since.borrow().clone());
        let mut flow = Flow::Next;
        for round in 1..=times {
            let (commands, sleeps) = (branch.commands.get(), branch.sleeps.borrow().0);
            flow = run_in_order(&Frame { round: Some(round), ..self.frame }, steps, self.run_step).await;
            if flow != Flow::Next || round == times {
                break;
            }
            branch.spend_passed();
            branch.matched.take();
            // A loop that only sleeps and looks must not live off writes that piled up in its earlier rounds.
            let (sleeps_now, last_sleep) = branch.sleeps.borrow().clone();
            if branch.commands.get() == commands && sleeps_now > sleeps {
                branch.fresh_since.replace(last_sleep);
            }
        }
        if branch.commands.get() == commands_before {
            branch.fresh_since.replace(fresh_before);
        }
        self.sum_up(flow)
    }

    pub async fn parallel(&self, steps: &[Step]) -> Performed {
        // The branches begin one by one, and a wait that is written before its command must not count from earlier.
        if steps.iter().any(|step| begins_with_command(&self.frame, step)) {
            self.frame.note_stimulus();
        }
        let branches: Vec<Branch> = steps.iter().map(|_| Branch::within(self.frame.branch())).collect();
        let running = steps.iter().zip(&branches).map(|(step, branch)| async move {
            (self.run_step)(&Frame { branch_stimulus: Some(branch), ..self.frame }, step).await
        });
        let flows = join_all(running).await;
        self.frame.branch().join(&branches);
        self.sum_up(flows.into_iter().max().unwrap_or(Flow::Next))
    }

    fn sum_up(&self, flow: Flow) -> Performed {
        let outcome = self.frame.run.recorder.results.lock().sum_of_children(self.key);
        let outcome = match self.frame.halt.cause() {
            // Halted between two steps, none of which went wrong.
            Some(cause) if flow == Flow::Halted && !outcome.verdict.went_wrong() => cause.into(),
            _ => outcome,
        };
        Performed { outcome, flow: Some(flow) }
    }
}

/// Whether the first thing that the step does is sure to be a command.
fn begins_with_command(frame: &Frame, step: &Step) -> bool {
    let first_does = |steps: &[Step]| steps.first().is_some_and(|first| begins_with_command(frame, first));
    step.condition.is_none()
        && match &step.action {
            Action::DriverCall(_) | Action::Restart(_) => true,
            Action::Process(_) | Action::Service { .. } | Action::Manual { .. } | Action::Stop { .. } => true,
            Action::Set { variable, .. } => {
                variable.plain().is_some_and(|name| frame.is_command_variable(name))
            }
            Action::Parallel(branches) => branches.iter().any(|branch| begins_with_command(frame, branch)),
            Action::Call { block, .. } => block
                .plain()
                .and_then(|name| frame.stage.schedule.blocks.get(name))
                .is_some_and(|block| first_does(&block.steps)),
            Action::Hold { steps, .. }
            | Action::Sequence(steps)
            | Action::Repeat { steps, .. }
            | Action::Poll { steps, .. } => first_does(steps),
            Action::Check { .. } | Action::Wait { .. } | Action::Sleep(_) | Action::Monitor(_) => false,
        }
}
