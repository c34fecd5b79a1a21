//! The times for which a case or a schedule waited for an operator or a resource.

use super::{Owner, Seconds};
use serde::{Deserialize, Serialize};

/// What a paused case or schedule waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PauseReason {
    /// The operator's answer. Time limits stand still meanwhile.
    Operator,
    /// The resource of this name, which another case or run holds.
    Resource(String),
}

/// One pause of a case or a schedule.
#[derive(Clone, Debug, PartialEq)]
pub struct Pause {
    /// `None` for a pause that was inferred from an old journal.
    pub owner: Option<Owner>,
    pub reason: PauseReason,
    pub started: Seconds,
    pub ended: Option<Seconds>,
}

/// The pauses of a run, in the order in which they began.
#[derive(Debug, Default)]
pub struct Pauses {
    all: Vec<Pause>,
    /// Positions in `all`.
    open: Vec<usize>,
}

impl Pauses {
    pub fn iter(&self) -> impl Iterator<Item = &Pause> + Clone {
        self.all.iter()
    }

    /// For how long the owner's time limits stood still between two times. Questions in parallel branches
    /// overlap, and such a time counts once.
    pub fn time_for_operator(&self, owner: &Owner, since: Seconds, now: Seconds) -> Seconds {
        let is_own =
            |pause: &&Pause| pause.reason == PauseReason::Operator && pause.owner.as_ref() == Some(owner);
        let (mut paused, mut counted_to) = (0.0, since);
        for pause in self.iter().filter(is_own) {
            let ended = pause.ended.unwrap_or(now);
            paused += (ended - pause.started.max(counted_to)).max(0.0);
            counted_to = counted_to.max(ended);
        }
        paused
    }

    pub(super) fn begin(&mut self, owner: Option<Owner>, reason: PauseReason, started: Seconds) {
        self.open.push(self.all.len());
        self.all.push(Pause { owner, reason, started, ended: None });
    }

    /// Ends the oldest open pause of this owner and reason.
    pub(super) fn end(&mut self, owner: Option<&Owner>, reason: &PauseReason, time: Seconds) {
        let matches = |&at: &usize| self.all[at].owner.as_ref() == owner && self.all[at].reason == *reason;
        if let Some(position) = self.open.iter().position(matches) {
            self.all[self.open.remove(position)].ended = Some(time);
        }
    }

    /// Ends the pauses that a killed run left open.
    pub(super) fn end_all(&mut self, time: Seconds) {
        self.open.drain(..).for_each(|at| self.all[at].ended = Some(time));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_count_once_and_only_for_their_own_attempt_and_from_a_steps_start() {
        let mut pauses = Pauses::default();
        for (schedule, started, ended) in [(0, 0.0, 1.0), (0, 2.0, 6.0), (0, 5.0, 8.0), (1, 7.0, 20.0)] {
            let owner = Owner::Schedule(schedule);
            pauses.begin(Some(owner.clone()), PauseReason::Operator, started);
            pauses.end(Some(&owner), &PauseReason::Operator, ended);
        }
        pauses.begin(Some(Owner::Schedule(0)), PauseReason::Resource("bench".into()), 25.0);
        pauses.begin(Some(Owner::Schedule(0)), PauseReason::Operator, 30.0);
        assert_eq!(pauses.time_for_operator(&Owner::Schedule(0), 3.0, 31.0), 6.0);
    }
}
