//! Restores the values from an earlier store's trace, as far as they can be unmasked.

use super::state::State;
use super::table::{Case, RestoreFailure, Value};
use crate::trace::Record;
use bytes::Bytes;
use foldhash::HashSet;
use std::sync::Arc;

/// Replays an earlier trace into a new store, one record at a time.
pub struct Restorer<'a> {
    state: &'a mut State,
    cases: Vec<&'a Arc<Case>>,
    /// The writer name under which a store's initial values are recorded.
    initial_writer: &'a str,
    /// The numbers of the masks that stand for the same secret in this store as in the earlier one.
    known_masks: HashSet<usize>,
}

impl<'a> Restorer<'a> {
    pub fn new(state: &'a mut State, cases: Vec<&'a Arc<Case>>, initial_writer: &'a str) -> Self {
        Self { state, cases, initial_writer, known_masks: HashSet::default() }
    }

    pub fn take(&mut self, mut record: Record) {
        let is_starting_value = record.writer == self.initial_writer && !record.from_client;
        let is_made_secret =
            || record.value.is_some() && self.state.secret_store.is_secret_name(&record.name);
        self.state.secret_store.has_lost_secrets |= !is_starting_value && is_made_secret();
        let owner = match &record.case {
            None => None,
            Some((name, attempt)) => match self.cases.iter().find(|case| case.is(name, *attempt)) {
                None => return,
                reopened => reopened.copied(),
            },
        };
        if is_starting_value && self.state.secret_store.is_secret_name(&record.name) {
            // An old initial secret must not replace the one that this store was given, nor stand in for a
            // later value that was lost.
            return self.match_initial_secret(&record);
        }
        let is_lost = !self.unmask(&mut record);
        let value = record.value.as_deref().filter(|_| !is_lost).map(|bytes| Value {
            bytes: Bytes::copy_from_slice(bytes),
            time: record.time,
            sequence: 0,
            writer: (*record.writer).into(),
            from_client: record.from_client,
        });
        // An earlier `resume` may have written the initial values again, and those must not replace a case's
        // private values.
        self.shield_cases(is_starting_value);
        self.state.table.put(&record.name, value, owner);
        self.state.table.note_restored(&record.name, owner, is_lost.then_some(RestoreFailure::Secret));
    }

    pub fn shield_cases(&mut self, is_shielded: bool) {
        self.cases.iter().for_each(|case| self.state.table.shield(case, is_shielded));
    }

    fn match_initial_secret(&mut self, record: &Record) {
        if let Some(masks) = &record.masked
            && let [(_, number)] = masks.value[..]
            && let Some(held) = self.state.table.get(&record.name, None)
            && self.state.secret_store.hides(number, &held.bytes)
        {
            self.known_masks.insert(number);
        }
    }

    /// Unmasks the record, and returns whether all of its secrets are known.
    fn unmask(&self, record: &mut Record) -> bool {
        let mut masks = record.masked.iter().flat_map(|masks| masks.name.iter().chain(&masks.value));
        masks.all(|(_, number)| self.known_masks.contains(number))
            && self.state.secret_store.reveal(record).is_ok()
    }
}
