//! Takes up the values that an earlier store's trace left, as far as they can be unmasked.

use super::state::State;
use super::table::{Case, Loss, Value};
use crate::trace::Record;
use bytes::Bytes;
use foldhash::HashSet;
use std::sync::Arc;

pub struct Restoration<'a> {
    state: &'a mut State,
    cases: Vec<&'a Arc<Case>>,
    /// The writer of the values that each store is given at its start.
    giver: &'a str,
    /// The numbers of the masks that stand for the same secret in this store as in the earlier one.
    given_again: HashSet<usize>,
}

impl<'a> Restoration<'a> {
    pub fn new(state: &'a mut State, cases: Vec<&'a Arc<Case>>, giver: &'a str) -> Self {
        Self { state, cases, giver, given_again: HashSet::default() }
    }

    pub fn take(&mut self, mut record: Record) {
        let is_starting_value = record.writer == self.giver && !record.from_client;
        let is_made_secret = || record.value.is_some() && self.state.vault.guards(&record.name);
        self.state.vault.has_lost_secrets |= !is_starting_value && is_made_secret();
        let owner = match &record.case {
            None => None,
            Some((name, attempt)) => match self.cases.iter().find(|case| case.is(name, *attempt)) {
                None => return,
                reopened => reopened.copied(),
            },
        };
        if is_starting_value && self.state.vault.guards(&record.name) {
            // It must not replace what this store was given, nor make good a later value that was lost.
            return self.note_given(&record);
        }
        let is_lost = !self.unmask(&mut record);
        let value = record.value.as_deref().filter(|_| !is_lost).map(|bytes| Value {
            bytes: Bytes::copy_from_slice(bytes),
            time: record.time,
            sequence: 0,
            writer: (*record.writer).into(),
            from_client: record.from_client,
        });
        // An earlier `resume` may have given starting values again.
        self.shield_cases(is_starting_value);
        self.state.table.put(&record.name, value, owner);
        self.state.table.note_restored(&record.name, owner, is_lost.then_some(Loss::Secret));
    }

    pub fn shield_cases(&mut self, is_shielded: bool) {
        self.cases.iter().for_each(|case| self.state.table.shield(case, is_shielded));
    }

    fn note_given(&mut self, record: &Record) {
        if let Some(masks) = &record.masked
            && let [(_, number)] = masks.value[..]
            && let Some(held) = self.state.table.get(&record.name, None)
            && self.state.vault.hides(number, &held.bytes)
        {
            self.given_again.insert(number);
        }
    }

    /// Tells whether the record is whole now.
    fn unmask(&self, record: &mut Record) -> bool {
        let mut masks = record.masked.iter().flat_map(|masks| masks.name.iter().chain(&masks.value));
        masks.all(|(_, number)| self.given_again.contains(number)) && self.state.vault.reveal(record).is_ok()
    }
}
