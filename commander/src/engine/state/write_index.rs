//! Where a fresh wait can begin to read the write history, so that many waits for the replies to one command do
//! not each read all of them.

use foldhash::HashMap;
use std::hash::BuildHasher;
use variable_service::{Mark, Value, Write};

/// These keep the index small in a long soak. Past them a wait only has more to read.
const MOST_VALUES: usize = 400_000;
const MOST_CONDITIONS: usize = 1000;

/// What earlier waits have learnt of the writes after one mark.
pub struct WriteIndex {
    since: u64,
    /// The place just before each variable's first write.
    first_of_name: HashMap<String, Mark>,
    names_read_up_to: Mark,
    /// The place just before each value was first written, by a hash of the name and the value.
    first_of_value: HashMap<u64, Mark>,
    values_read_up_to: Mark,
    /// Where the last wait for each condition was satisfied. No earlier write can satisfy the next.
    matches: HashMap<String, Match>,
}

/// A place in the history, with the values that a condition's variables had there.
#[derive(Clone)]
pub struct Match {
    pub place: Mark,
    pub values: Vec<Option<Value>>,
}

impl WriteIndex {
    pub fn after(mark: &Mark) -> Self {
        Self {
            since: mark.sequence(),
            first_of_name: HashMap::default(),
            names_read_up_to: mark.clone(),
            first_of_value: HashMap::default(),
            values_read_up_to: mark.clone(),
            matches: HashMap::default(),
        }
    }

    pub fn counts_from(&self, mark: &Mark) -> bool {
        self.since == mark.sequence()
    }

    /// A reader that begins there misses no write to these variables.
    pub fn start_for_names(&self, names: &[String]) -> Mark {
        let firsts = names.iter().filter_map(|name| self.first_of_name.get(name));
        firsts.min_by_key(|mark| mark.sequence()).unwrap_or(&self.names_read_up_to).clone()
    }

    /// Whether a write to this variable is among those read so far.
    pub fn has_write_to(&self, name: &str) -> bool {
        self.first_of_name.contains_key(name)
    }

    /// A reader that begins there misses no write of this value.
    pub fn start_for_value(&self, name: &str, value: &[u8]) -> Mark {
        self.first_of_value.get(&self.key(name, value)).unwrap_or(&self.values_read_up_to).clone()
    }

    /// Readers report every group of writes that they come to, with the place just after it.
    pub fn note(&mut self, writes: &[Write], after: Mark) {
        if after.sequence() <= self.names_read_up_to.sequence() {
            return;
        }
        let has_room = self.first_of_value.len() < MOST_VALUES;
        if has_room {
            self.values_read_up_to = after.clone();
        }
        let before = std::mem::replace(&mut self.names_read_up_to, after);
        for write in writes {
            if !self.first_of_name.contains_key(&write.name) {
                self.first_of_name.insert(write.name.clone(), before.clone());
            }
            if let Some(value) = write.value.as_ref().filter(|_| has_room) {
                self.first_of_value.entry(self.key(&write.name, value)).or_insert_with(|| before.clone());
            }
        }
    }

    pub fn last_match(&self, condition: &str) -> Option<Match> {
        self.matches.get(condition).cloned()
    }

    pub fn note_match(&mut self, condition: String, found: Match) {
        if self.matches.len() >= MOST_CONDITIONS {
            self.matches.clear();
        }
        self.matches.insert(condition, found);
    }

    /// Values that differ only in the space around them share a key, since `equals` overlooks a line end.
    fn key(&self, name: &str, value: &[u8]) -> u64 {
        self.first_of_value.hasher().hash_one((name, value.trim_ascii()))
    }
}
