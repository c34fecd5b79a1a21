//! The current values: the run's, and over them each open case's own.

use crate::glob;
use crate::limits::{LimitError, MAX_ALL_VALUES, MAX_NAME, MAX_VALUE, MAX_VARIABLES};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

/// Why a value of an earlier store was not restored.
#[derive(Clone, Copy)]
pub enum RestoreFailure {
    Secret,
    Outdated,
}

/// At least this many of the names that ended cases wrote are remembered, to explain why they are unset.
const REMEMBERED_NAMES: usize = 50_000;

/// A variable's current value, with when and by whom it was written.
#[derive(Clone, Debug)]
pub struct Value {
    pub bytes: Bytes,
    pub time: Duration,
    pub sequence: u64,
    /// The writer's name, as the trace records it.
    pub writer: Arc<str>,
    /// Whether it came over the network, rather than from the owner of the store.
    pub from_client: bool,
}

/// One attempt at a case.
pub struct Case {
    pub id: u64,
    pub name: Arc<str>,
    pub attempt: u32,
}

impl Case {
    pub fn is(&self, name: &str, attempt: u32) -> bool {
        *self.name == *name && self.attempt == attempt
    }
}

/// A set of declared names. Each matches itself, and also whatever it matches as a glob.
#[derive(Default)]
pub struct NamePatterns {
    names: HashSet<Box<str>>,
    globs: Vec<Box<str>>,
}

impl NamePatterns {
    pub fn add(&mut self, glob: &str) {
        if self.names.insert(glob.into()) && glob.contains(['*', '?', '[', '\\']) {
            self.globs.push(glob.into());
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
            || self.globs.iter().any(|glob| glob::matches(glob.as_bytes(), name.as_bytes()))
    }
}

/// A case's private writes. A run-wide write removes the name from here, so a value here is always the newer
/// one.
struct Layer {
    case: Arc<Case>,
    /// `None` for a name that the case has deleted.
    values: HashMap<Box<str>, Option<Value>>,
    /// Whether run-wide writes leave these values in place, as they do while a restored case waits to
    /// continue.
    is_shielded: bool,
}

#[derive(Default)]
struct Usage {
    variables: usize,
    bytes: usize,
}

impl Usage {
    fn add(&mut self, value: Option<&Value>) {
        self.variables += 1;
        self.bytes += value.map_or(0, |value| value.bytes.len());
    }

    fn remove(&mut self, value: Option<&Value>) {
        self.variables -= 1;
        self.bytes -= value.map_or(0, |value| value.bytes.len());
    }
}

/// The current value of every variable, run-wide and in each open case.
#[derive(Default)]
pub struct Table {
    run_wide: HashMap<Box<str>, Value>,
    layers: HashMap<u64, Layer>,
    shared: NamePatterns,
    /// For each name that an ended case wrote, the name of that case. The newer generation of entries comes
    /// first.
    ended_case_writers: [HashMap<Box<str>, Arc<str>>; 2],
    /// The names that could not be restored, each with the id of its case if it was private.
    lost: HashMap<(Box<str>, Option<u64>), RestoreFailure>,
    usage: Usage,
    cases_opened: u64,
}

impl Table {
    pub fn share(&mut self, glob: &str) {
        self.shared.add(glob);
    }

    pub fn share_nothing(&mut self) {
        self.shared = NamePatterns::default();
    }

    pub fn is_shared(&self, name: &str) -> bool {
        self.shared.contains(name)
    }

    pub fn open_case(&mut self, name: &str, attempt: u32) -> Arc<Case> {
        self.cases_opened += 1;
        let case = Arc::new(Case { id: self.cases_opened, name: name.into(), attempt });
        self.layers
            .insert(case.id, Layer { case: case.clone(), values: HashMap::default(), is_shielded: false });
        case
    }

    pub fn close_case(&mut self, case: &Case) {
        let Some(layer) = self.layers.remove(&case.id) else { return };
        for (name, value) in layer.values {
            self.usage.remove(value.as_ref());
            if self.ended_case_writers[0].len() >= REMEMBERED_NAMES {
                self.ended_case_writers[1] = mem::take(&mut self.ended_case_writers[0]);
            }
            if value.is_some() {
                self.ended_case_writers[0].insert(name, case.name.clone());
            }
        }
    }

    pub fn shield(&mut self, case: &Case, is_shielded: bool) {
        self.layers.entry(case.id).and_modify(|layer| layer.is_shielded = is_shielded);
    }

    pub fn has_ended(&self, case: Option<&Arc<Case>>) -> bool {
        case.is_some() && self.layer(case).is_none()
    }

    fn layer(&self, case: Option<&Arc<Case>>) -> Option<&Layer> {
        self.layers.get(&case?.id)
    }

    pub fn get(&self, name: &str, reader: Option<&Arc<Case>>) -> Option<&Value> {
        match self.layer(reader).and_then(|layer| layer.values.get(name)) {
            Some(own) => own.as_ref(),
            None => self.run_wide.get(name),
        }
    }

    pub fn visible(&self, reader: Option<&Arc<Case>>) -> impl Iterator<Item = (&str, &Value)> {
        let own = self.layer(reader).map(|layer| &layer.values);
        let inherited =
            self.run_wide.iter().filter(move |(name, _)| !own.is_some_and(|own| own.contains_key(*name)));
        let written = own.into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        inherited.chain(written).map(|(name, value)| (&**name, value))
    }

    /// Remembers whether the latest value in an earlier trace could be restored.
    pub fn note_restored(&mut self, name: &str, owner: Option<&Arc<Case>>, loss: Option<RestoreFailure>) {
        let key = || (name.into(), owner.map(|case| case.id));
        if let Some(loss) = loss {
            self.lost.insert(key(), loss);
        } else if !self.lost.is_empty() {
            self.lost.remove(&key());
        }
    }

    pub fn restore_failure_of(&self, name: &str, reader: Option<&Arc<Case>>) -> Option<RestoreFailure> {
        let owners = [reader.map(|case| case.id), None];
        owners.into_iter().find_map(|owner| self.lost.get(&(name.into(), owner)).copied())
    }

    /// Returns the case that wrote this name privately, unless the reader has written it too.
    pub fn private_writer(&self, name: &str, reader: Option<&Arc<Case>>) -> Option<&str> {
        if self.layer(reader).is_some_and(|layer| layer.values.contains_key(name)) {
            return None;
        }
        self.other_writer(name, reader.map(|case| case.id))
    }

    fn other_writer(&self, name: &str, own: Option<u64>) -> Option<&str> {
        let others = self.layers.values().filter(|layer| Some(layer.case.id) != own);
        let writers = others.filter(|layer| matches!(layer.values.get(name), Some(Some(_))));
        let open = writers.max_by_key(|layer| layer.case.id).map(|layer| &layer.case.name);
        open.or_else(|| self.ended_case_writers.iter().find_map(|names| names.get(name))).map(|case| &**case)
    }

    /// Whether all of these values, given by name and length, may be written.
    pub fn has_room<'a>(
        &self,
        writes: impl Iterator<Item = (&'a str, usize)>,
        writer: Option<&Arc<Case>>,
    ) -> Result<(), LimitError> {
        let Usage { mut variables, mut bytes } = self.usage;
        for (name, length) in writes {
            if name.len() > MAX_NAME {
                return Err(LimitError::NameTooLong);
            }
            if length > MAX_VALUE {
                return Err(LimitError::ValueTooLong);
            }
            // What a write replaces is looked up only when it matters.
            let is_tight = variables >= MAX_VARIABLES || bytes + length > MAX_ALL_VALUES;
            match is_tight.then(|| self.replaced_length(name, writer)).flatten() {
                Some(replaced) => bytes += length.saturating_sub(replaced),
                None => (variables, bytes) = (variables + 1, bytes + length),
            }
            if bytes > MAX_ALL_VALUES {
                return Err(LimitError::TooManyBytes);
            }
            if variables > MAX_VARIABLES.max(self.usage.variables) {
                return Err(LimitError::TooManyVariables);
            }
        }
        Ok(())
    }

    fn replaced_length(&self, name: &str, writer: Option<&Arc<Case>>) -> Option<usize> {
        let replaced = match self.layer(writer).filter(|_| !self.is_shared(name)) {
            Some(layer) => layer.values.get(name)?.as_ref(),
            None => self.run_wide.get(name),
        };
        replaced.map(|value| value.bytes.len())
    }

    /// Sets or deletes a value: privately if there is an owner, and otherwise run-wide.
    pub fn put(&mut self, name: &str, value: Option<Value>, owner: Option<&Arc<Case>>) {
        match owner {
            Some(case) => self.put_private(name, value, case),
            None => self.put_run_wide(name, value),
        }
    }

    fn put_run_wide(&mut self, name: &str, value: Option<Value>) {
        for layer in self.layers.values_mut().filter(|layer| !layer.is_shielded) {
            if let Some(older) = layer.values.remove(name) {
                self.usage.remove(older.as_ref());
            }
        }
        let replaced = match value {
            Some(value) => {
                self.usage.add(Some(&value));
                replace(&mut self.run_wide, name, value)
            }
            None => self.run_wide.remove(name),
        };
        if let Some(replaced) = replaced {
            self.usage.remove(Some(&replaced));
        }
    }

    fn put_private(&mut self, name: &str, value: Option<Value>, case: &Case) {
        // A deletion is stored if it hides a run-wide value, or if `private_writer` would otherwise name
        // another case as the reason why the name is unset.
        let is_kept = value.is_some()
            || self.run_wide.contains_key(name)
            || self.other_writer(name, Some(case.id)).is_some();
        let Some(layer) = self.layers.get_mut(&case.id) else { return };
        let replaced = if is_kept {
            self.usage.add(value.as_ref());
            replace(&mut layer.values, name, value)
        } else {
            layer.values.remove(name)
        };
        if let Some(replaced) = replaced {
            self.usage.remove(replaced.as_ref());
        }
    }
}

/// Inserts, and copies the name only if it is new.
fn replace<T>(map: &mut HashMap<Box<str>, T>, name: &str, value: T) -> Option<T> {
    match map.get_mut(name) {
        Some(slot) => Some(mem::replace(slot, value)),
        None => map.insert(name.into(), value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(bytes: &Bytes) -> Option<Value> {
        Some(Value {
            bytes: bytes.clone(),
            time: Duration::ZERO,
            sequence: 1,
            writer: "test".into(),
            from_client: false,
        })
    }

    #[test]
    fn a_full_table_takes_replacements_and_has_room_again_when_a_case_ends() {
        let mut table = Table::default();
        let (case, longest) = (table.open_case("A", 1), Bytes::from(vec![0; MAX_VALUE]));
        let room = |table: &Table, name, length| table.has_room([(name, length)].into_iter(), Some(&case));
        for number in 0..64 {
            assert_eq!(room(&table, "more", MAX_VALUE), Ok(()));
            table.put(&number.to_string(), value(&longest), Some(&case));
        }
        assert_eq!(room(&table, "more", 1), Err(LimitError::TooManyBytes));
        assert_eq!(room(&table, "7", MAX_VALUE), Ok(()));
        table.put("7", value(&Bytes::new()), None);
        assert_eq!(room(&table, "more", MAX_VALUE), Ok(()));
        table.close_case(&case);
        assert_eq!((table.usage.variables, table.usage.bytes), (1, 0));
    }
}
