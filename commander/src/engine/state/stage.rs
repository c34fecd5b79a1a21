//! What the cases of a schedule share while it runs.

use super::attempt::Attempt;
use super::halt::Halt;
use super::resources::Held;
use super::run::Run;
use crate::plan::{Case, Schedule};
use crate::schedule::{Action, Fixture, Step};
use foldhash::HashSet;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct Stage<'a> {
    pub run: &'a Rc<Run>,
    pub schedule: &'a Schedule,
    /// The schedule's own attempt, which holds its services.
    pub attempt: &'a Rc<Attempt>,
    /// The schedule's own resources, and the first case to leave them unsafe.
    pub held: &'a Held,
    pub left_unsafe_by: OnceCell<Arc<str>>,
    confirming_blocks: HashSet<&'a str>,
}

impl<'a> Stage<'a> {
    pub fn new(run: &'a Rc<Run>, schedule: &'a Schedule, attempt: &'a Rc<Attempt>, held: &'a Held) -> Self {
        let mut stage = Self {
            run,
            schedule,
            attempt,
            held,
            left_unsafe_by: OnceCell::new(),
            confirming_blocks: HashSet::default(),
        };
        // Blocks call blocks, so repeat until no more are found.
        loop {
            let blocks = schedule.blocks.iter().filter(|(_, block)| stage.asks_confirmation(&block.steps));
            let found: HashSet<&str> = blocks.map(|(name, _)| name.as_str()).collect();
            if found.len() == stage.confirming_blocks.len() {
                return stage;
            }
            stage.confirming_blocks = found;
        }
    }

    /// Ends the cases that are running: the run is stopping, or a service of the schedule has died.
    pub fn halt(&self) -> &Halt {
        &self.attempt.halt
    }

    /// Outer before inner.
    pub fn fixtures(&self, case: &'a Case) -> [&'a Fixture; 2] {
        [&self.schedule.each_case, &case.written.fixture]
    }

    /// Whether the case acts on equipment, so that even a power cut must not hide which of its steps began.
    pub fn is_hazardous(&self, case: &'a Case) -> bool {
        let around = self.fixtures(case).into_iter().flat_map(|fixture| [&fixture.setup, &fixture.teardown]);
        self.schedule.holds_resources_in(case)
            || around.chain([&case.written.steps]).any(|steps| self.asks_confirmation(steps))
    }

    /// Whether the first thing that the step does is sure to be a process or a manual step.
    pub fn begins_with_stimulus(&self, step: &Step) -> bool {
        let first_does = |steps: &[Step]| steps.first().is_some_and(|first| self.begins_with_stimulus(first));
        step.condition.is_none()
            && match &step.action {
                Action::Process(_) | Action::Service { .. } | Action::Manual { .. } => true,
                Action::Parallel(branches) => branches.iter().any(|branch| self.begins_with_stimulus(branch)),
                Action::Call { block, .. } => block
                    .plain()
                    .and_then(|name| self.schedule.blocks.get(name))
                    .is_some_and(|block| first_does(&block.steps)),
                _ => first_does(step.inner()),
            }
    }

    fn asks_confirmation(&self, steps: &[Step]) -> bool {
        steps.iter().any(|step| {
            step.confirm.is_some()
                || match &step.action {
                    Action::Call { block, .. } => match block.plain() {
                        Some(name) => self.confirming_blocks.contains(name),
                        None => !self.confirming_blocks.is_empty(),
                    },
                    _ => self.asks_confirmation(step.inner()),
                }
        })
    }
}
