//! Finds the value of a dotted name among variables.

use super::{Reading, TIME_SUFFIX, Value, json};
use bytes::Bytes;

/// Variables, by their exact names.
pub trait Names {
    fn value(&self, name: &str) -> Option<Bytes>;
}

impl<F: Fn(&str) -> Option<Bytes>> Names for F {
    fn value(&self, name: &str) -> Option<Bytes> {
        self(name)
    }
}

/// The value of a dotted name, unless it is unset or lies in damaged JSON.
pub fn look_up(names: &dyn Names, name: &str) -> Option<Value> {
    read(names, name).ok()?
}

/// The longest prefix that is set is the variable, and the rest reaches into its value as JSON.
pub(super) fn read(names: &dyn Names, name: &str) -> Reading {
    let Some((prefix, bytes)) = prefixes(name).find_map(|prefix| Some((prefix, names.value(prefix)?))) else {
        return Ok(None);
    };
    let found = match name.get(prefix.len() + 1..) {
        Some(path) => json::field(&bytes, path)?,
        None => Some(bytes),
    };
    Ok(found.map(Value::Stored))
}

/// The variables that a dotted name could mean, longest first: `a.b.c`, `a.b`, `a`.
pub fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    let has_path = !name.ends_with(TIME_SUFFIX);
    std::iter::successors(Some(name), move |name| Some(name.rsplit_once('.').filter(|_| has_path)?.0))
}
