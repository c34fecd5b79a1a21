//! What is known of where values came from, and of which ones have been used.

use super::write_set::Use;
use crate::record::{ActionKind, Results};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// A value that came from the system, as opposed to one that the schedule states.
#[derive(Clone)]
pub struct Reading {
    /// The sequence number under which it is spent.
    pub identity: u64,
    /// The sequence number of the write that measured it. For a computed value, of its newest input.
    pub measured: u64,
    pub writer: Arc<str>,
}

/// What a value that the schedule has worked out was made from.
#[derive(Clone, Default)]
pub struct Origin {
    /// The newest reading among its inputs.
    pub reading: Option<Reading>,
    /// An input that the operator typed over.
    pub typed_variable: Option<String>,
}

impl Origin {
    pub fn add(&mut self, other: Self) {
        self.reading =
            [self.reading.take(), other.reading].into_iter().flatten().max_by_key(|it| it.measured);
        self.typed_variable = self.typed_variable.take().or(other.typed_variable);
    }
}

/// The latest value that a `<set>` gave to a variable, or a `<let>` to a local name.
#[derive(Clone)]
pub struct Assignment {
    pub sequence: u64,
    pub value: Bytes,
    pub origin: Origin,
}

impl Assignment {
    /// Working the same value out again from the same reading measures nothing anew, so it keeps its identity.
    pub fn new(sequence: u64, value: Bytes, mut origin: Origin, before: Option<&Self>) -> Self {
        if let Some(reading) = &mut origin.reading {
            let before = before
                .filter(|before| before.value == value)
                .and_then(|before| before.origin.reading.as_ref());
            reading.identity =
                before.filter(|it| it.measured == reading.measured).map_or(sequence, |it| it.identity);
        }
        Self { sequence, value, origin }
    }
}

/// The account of one attempt's variables.
#[derive(Default)]
pub struct Readings {
    /// The writes up to this sequence number were made during cases that had ended before this one began.
    pub earlier_cases_ended: u64,
    /// The latest of each local name, in whichever block it was made, and how many there have been.
    pub locals: HashMap<String, Assignment>,
    pub locals_made: u64,
    pub assignments: HashMap<String, Assignment>,
}

/// The account that outlasts a case.
#[derive(Default)]
pub struct SharedReadings {
    /// For each shared variable, the newest reading that has been used, and how.
    pub used: HashMap<String, (u64, Use)>,
    pub assignments: HashMap<String, Assignment>,
    /// The sequence number of the last write before an attempt last ended.
    pub last_attempt_ended: u64,
    /// The variables whose last write by the operator was a `set`, and not the answer to a manual step.
    pub typed_over: HashSet<String>,
}

impl SharedReadings {
    /// A value that the operator typed before `resume` is restored with the others, and is still no measurement.
    pub fn after(earlier: &Results) -> Self {
        let sets = earlier.actions.iter().filter(|action| action.what.action == ActionKind::Set);
        let names = sets.filter_map(|action| Some(action.what.text.as_ref()?.split_once(' ')?.0.to_owned()));
        Self { typed_over: names.collect(), ..Self::default() }
    }
}
