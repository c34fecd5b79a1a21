//! Finds the value of a path such as `reply.items[0]` among variables.

use super::json::{self, DamagedJson};
use super::value::Operand;
use super::{Number, Reading, TIME_SUFFIX, Value};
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

/// The value of a path, unless it is unset or lies in damaged JSON.
pub fn look_up(names: &dyn Names, path: &str) -> Option<Bytes> {
    read_path(names, path).ok()?
}

/// The longest prefix that is set is the variable, and the rest reaches into its value as JSON.
pub fn read_path(names: &dyn Names, path: &str) -> Result<Option<Bytes>, DamagedJson> {
    match prefixes(path).find_map(|prefix| Some((prefix, names.value(prefix)?))) {
        Some((prefix, value)) => reach_into(value, &path[prefix.len()..]),
        None => Ok(None),
    }
}

pub(super) fn read(names: &dyn Names, name: &str) -> Reading {
    Ok(read_path(names, name)?.map(Value::Stored))
}

/// Follows the rest of a path, which is any number of `.key`, `[0]` and `['key']`.
pub fn reach_into(mut value: Bytes, mut rest: &str) -> Result<Option<Bytes>, DamagedJson> {
    while !rest.is_empty() {
        let found = if let Some(dotted) = rest.strip_prefix('.') {
            let (keys, after) = dotted.split_at(dotted.find('[').unwrap_or(dotted.len()));
            rest = after;
            json::field(&value, keys)?
        } else {
            let Some((key, after)) = bracketed_key(rest) else { return Ok(None) };
            rest = after;
            Operand { value: Value::Stored(value), name: None }.pick(&key)?.map(|item| item.to_bytes())
        };
        let Some(found) = found else { return Ok(None) };
        value = found;
    }
    Ok(Some(value))
}

/// The key in the `[0]` or `['key']` with which the text begins, and what follows it.
fn bracketed_key(text: &str) -> Option<(Value, &str)> {
    let inside = text.strip_prefix('[')?;
    if let Some(quote @ ("'" | "\"")) = inside.get(..1) {
        let (key, after) = inside[1..].split_once(&format!("{quote}]"))?;
        return Some((Value::Stored(Bytes::copy_from_slice(key.as_bytes())), after));
    }
    let (index, after) = inside.split_once(']')?;
    Some((Value::Number(Number::parse(index)?), after))
}

/// The variables that a path could mean, longest first: `a.b[0]`, `a.b`, `a`.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let has_keys = !path.ends_with(TIME_SUFFIX);
    std::iter::successors(Some(path), move |path| {
        let last_key = if path.ends_with(']') { path.rfind('[') } else { path.rfind('.') };
        last_key.filter(|_| has_keys).map(|start| &path[..start])
    })
}
