//! Follows the variables of one condition write by write, so that no value goes unjudged.

use crate::engine::state::first_writes::FirstWrites;
use crate::engine::state::frame::Frame;
use crate::expression::{Age, Condition, EvaluationError, rests_on_old_values};
use crate::record::{Measurement, StepOutcome, Verdict};
use bytes::Bytes;
use std::cell::RefCell;
use std::io;
use std::iter::once;
use std::rc::Rc;
use variable_service::{Mark, Value, Write, Writes};

pub struct Watch {
    pub condition: Condition,
    pub unit: Option<String>,
}

pub struct Watcher<'a> {
    frame: &'a Frame<'a>,
    watch: &'a Watch,
    /// Parameters and built-in names, which no write changes.
    constants: Vec<(String, Bytes)>,
    names: Vec<String>,
    /// One for each of `names`.
    values: Vec<Option<Value>>,
    /// Values that are too old to count, but that a `defined(…)` must not miss.
    stale: Vec<(String, Bytes)>,
    writes: Writes,
    /// If only writes after some mark can satisfy it.
    freshness: Option<Freshness>,
    writes_seen: u64,
    writes_judged: u64,
}

struct Freshness {
    since: u64,
    first_writes: Rc<RefCell<FirstWrites>>,
}

impl<'a> Watcher<'a> {
    pub fn from_now(frame: &'a Frame<'a>, watch: &'a Watch) -> Self {
        let (mut constants, mut names) = (Vec::new(), Vec::new());
        for name in watch.condition.candidate_names() {
            let constant = match watch.condition {
                Condition::Variable { .. } => frame.built_in(&name),
                Condition::That(_) => frame.constant(&name),
            };
            match constant {
                Some(value) => constants.push((name, value)),
                None => names.push(name),
            }
        }
        let (values, mark) = frame.attempt.variables.snapshot(&names);
        let writes = frame.attempt.variables.writes_since(&mark);
        Self {
            frame,
            watch,
            constants,
            names,
            values,
            stale: Vec::new(),
            writes,
            freshness: None,
            writes_seen: 0,
            writes_judged: 0,
        }
    }

    /// Older values are left out, but for those that the schedule set itself, such as a limit to compare with.
    pub fn since(frame: &'a Frame<'a>, watch: &'a Watch, mark: &Mark) -> Self {
        let mut watcher = Self::from_now(frame, watch);
        for (name, value) in watcher.names.iter().zip(&mut watcher.values) {
            let left_out = value.take_if(|value| value.from_client || value.sequence > mark.sequence());
            let is_asked_for = || matches!(&watch.condition, Condition::That(it) if it.asks_if_defined(name));
            let stale = left_out.filter(|value| value.sequence <= mark.sequence() && is_asked_for());
            watcher.stale.extend(stale.map(|value| (name.clone(), value.bytes)));
        }
        let first_writes = frame.attempt.first_writes_after(mark);
        let writes = frame.attempt.variables.writes_since(&first_writes.borrow().start_for(&watcher.names));
        Self { writes, freshness: Some(Freshness { since: mark.sequence(), first_writes }), ..watcher }
    }

    pub async fn until_it_holds(&mut self) -> io::Result<()> {
        while !self.is_satisfied() {
            while !self.take_next().await? {}
        }
        Ok(())
    }

    pub fn held_so_far(&mut self) -> io::Result<bool> {
        self.catch_up(Self::is_satisfied)
    }

    pub fn violation_at_start(&self) -> Option<StepOutcome> {
        let all_unset = !self.names.is_empty() && self.values.iter().all(Option::is_none);
        let broken = !all_unset && !self.is_undecided() && !self.holds_already();
        broken.then(|| self.violation("before its steps began"))
    }

    pub async fn next_violation(&mut self) -> StepOutcome {
        loop {
            match self.take_next().await {
                Ok(true) if self.judge_write() => return self.violation("while its steps ran"),
                Ok(_) => {}
                Err(cause) => return unreadable(&cause),
            }
        }
    }

    /// Among the writes that have been made but not yet judged.
    pub fn violation_so_far(&mut self) -> Option<StepOutcome> {
        match self.catch_up(|watcher| watcher.writes_judged < watcher.writes_seen && watcher.judge_write()) {
            Ok(violated) => violated.then(|| self.violation("while its steps ran")),
            Err(cause) => Some(unreadable(&cause)),
        }
    }

    pub fn has_judged(&self) -> bool {
        self.writes_judged > 0
    }

    pub fn nothing_to_judge(&self) -> StepOutcome {
        let message = match self.writes_seen {
            0 => format!("no write came by which to judge `{}`", self.watch.condition),
            _ => format!("the condition `{}` could never be judged: {}", self.watch.condition, self.seen()),
        };
        self.describe(StepOutcome::because(Verdict::Error, message))
    }

    /// Adds what was expected and what was seen. No verdict stands on a name that has two meanings.
    pub fn describe(&self, mut outcome: StepOutcome) -> StepOutcome {
        if let Condition::That(expression) = &self.watch.condition
            && let Some(why) =
                self.frame.ambiguity_in(expression).filter(|_| outcome.verdict != Verdict::Aborted)
        {
            outcome = StepOutcome::because(Verdict::Error, why);
        }
        let set: Vec<_> = self.set_values().collect();
        let measurement = match set[..] {
            [(name, value)] => Some(Box::new(self.measurement(name, value))),
            _ => None,
        };
        let actual = match (&measurement, &self.watch.condition) {
            (Some(measurement), Condition::Variable { .. }) => measurement.value.clone(),
            _ => self.seen(),
        };
        StepOutcome {
            expected: Some(self.watch.condition.to_string()),
            actual: Some(actual),
            measurement,
            ..outcome
        }
    }

    /// The present state in words, such as `tm.volts is 26.9`.
    pub fn seen(&self) -> String {
        let constants = self.constants.iter().map(|(name, value)| (name.as_str(), value));
        let values = self.set_values().map(|(name, value)| (name, &value.bytes)).chain(constants);
        let mut facts: Vec<String> =
            values.map(|(name, value)| format!("{name} is '{}'", self.frame.shown(value))).collect();
        let missing = match (self.holds(), &self.watch.condition) {
            (Err(EvaluationError::Unset(name)), _) => Some(name),
            (_, Condition::Variable { name, .. }) if facts.is_empty() => Some(name.clone()),
            _ => None,
        };
        if let Some(name) = missing {
            facts.push(match self.frame.attempt.variables.get(&name).filter(|_| self.freshness.is_some()) {
                Some(old) => format!(
                    "{name} was not written again (its older value is '{}')",
                    self.frame.shown(&old.bytes)
                ),
                None => self.frame.unset(&name),
            });
        } else if self.freshness.is_some() && self.writes_seen == 0 {
            facts.push("no fresh write came".into());
        } else if self.rests_on_old_values() {
            facts.push("no fresh value made it true".into());
        }
        if facts.is_empty() { "it is false".into() } else { facts.join(" and ") }
    }

    pub fn holds(&self) -> Result<bool, EvaluationError> {
        self.watch.condition.holds(&|name: &str| self.value(name))
    }

    fn holds_already(&self) -> bool {
        self.watch.condition.holds_already(&|name: &str| self.value(name))
    }

    fn value(&self, wanted: &str) -> Option<Bytes> {
        let constant = self.constants.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
        let variable = || self.set_values().find(|(name, _)| *name == wanted).map(|(_, value)| &value.bytes);
        constant.or_else(variable).cloned()
    }

    fn is_satisfied(&mut self) -> bool {
        // Leaving a stale value out must not be what makes it true, as it would `not defined(fault)`.
        let stale =
            |wanted: &str| self.stale.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
        let holds_with_stale =
            || self.watch.condition.holds_already(&|name: &str| self.value(name).or_else(|| stale(name)));
        (self.writes_seen > 0 || self.freshness.is_none())
            && self.holds_already()
            && (self.stale.is_empty() || holds_with_stale())
            && !self.rests_on_old_values()
    }

    /// As `state == 'ON' or count gt 5` does when `state` has its starting value and `count` is written as 1.
    fn rests_on_old_values(&self) -> bool {
        let (Condition::That(expression), Some(fresh)) = (&self.watch.condition, &self.freshness) else {
            return false;
        };
        let age_of = |wanted: &str| match self.set_values().find(|(name, _)| *name == wanted) {
            Some((_, value)) => Some(if value.sequence > fresh.since { Age::Fresh } else { Age::Old }),
            None => self.value(wanted).map(|_| Age::Timeless),
        };
        rests_on_old_values(expression, &|name: &str| self.value(name), &age_of)
    }

    /// Whether the latest write breaks the condition.
    fn judge_write(&mut self) -> bool {
        if !self.has_judged() && self.is_undecided() {
            return false;
        }
        self.writes_judged = self.writes_seen;
        !self.holds_already()
    }

    /// It reads a variable that is yet to be set, and those that are set do not make it false by themselves.
    fn is_undecided(&self) -> bool {
        let Err(EvaluationError::Unset(_)) = self.holds() else { return false };
        let Condition::That(expression) = &self.watch.condition else { return true };
        !self.holds_already() && expression.could_hold(&|name: &str| self.value(name))
    }

    /// Whether the next move wrote to one of its variables.
    async fn take_next(&mut self) -> io::Result<bool> {
        let write = self.writes.next().await?;
        self.take_move(write)
    }

    /// Takes the writes made up to now, until `enough` says so.
    fn catch_up(&mut self, mut enough: impl FnMut(&mut Self) -> bool) -> io::Result<bool> {
        let now = self.frame.attempt.variables.mark().sequence();
        if enough(self) {
            return Ok(true);
        }
        while let Some(write) = self.writes.try_next()?.filter(|write| write.sequence <= now) {
            if self.take_move(write)? && enough(self) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes that were made together, as by `MSET`, are judged together: no state between them ever held.
    fn take_move(&mut self, first: Write) -> io::Result<bool> {
        let rest = self.writes.rest_of_move(&first)?;
        if let Some(fresh) = &self.freshness {
            let names = once(&first).chain(&rest).map(|write| write.name.as_str());
            fresh.first_writes.borrow_mut().note(names, self.writes.position());
        }
        Ok(once(first).chain(rest).fold(false, |is_relevant, write| self.take(write) | is_relevant))
    }

    fn take(&mut self, write: Write) -> bool {
        let Some(position) = self.names.iter().position(|name| **name == *write.name) else { return false };
        let Write { value, time, sequence, writer, from_client, .. } = write;
        self.values[position] = value.map(|bytes| Value { bytes, time, sequence, writer, from_client });
        self.writes_seen += 1;
        true
    }

    /// Just after the write that satisfied it.
    pub fn position(&self) -> Mark {
        self.writes.position()
    }

    fn violation(&self, when: &str) -> StepOutcome {
        let message =
            format!("the condition `{}` did not hold {when}: {}", self.watch.condition, self.seen());
        self.describe(StepOutcome::because(Verdict::Failed, message))
    }

    fn set_values(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names.iter().zip(&self.values).filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?)))
    }

    fn measurement(&self, name: &str, value: &Value) -> Measurement {
        let (min, max) = match &self.watch.condition {
            Condition::Variable { min, max, .. } => {
                (min.as_ref().map(ToString::to_string), max.as_ref().map(ToString::to_string))
            }
            Condition::That(_) => (None, None),
        };
        Measurement { min, max, unit: self.watch.unit.clone(), ..self.frame.measure(name.to_owned(), value) }
    }
}

pub fn unreadable(cause: &io::Error) -> StepOutcome {
    StepOutcome::because(Verdict::Error, format!("cannot read the variables' history: {cause}"))
}
