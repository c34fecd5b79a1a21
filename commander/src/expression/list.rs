//! Lists: making one, reading its items, and looking for a value in it.

use super::json::{self, DamagedJson};
use super::value::Operand;
use super::{EvaluationError, Incomparable, Relation, Value};
use crate::input::limits::{LIST_BYTES, LIST_ITEMS};
use bytes::Bytes;
use std::sync::Arc;

impl Value {
    /// Makes a list, unless an item is an error or the list outgrows its limits.
    pub(super) fn list(
        items: impl Iterator<Item = Result<Self, EvaluationError>>,
    ) -> Result<Self, EvaluationError> {
        let (mut list, mut bytes) = (Vec::new(), 0);
        for item in items {
            let item = item?;
            bytes += item.text_bytes();
            if list.len() == LIST_ITEMS || bytes > LIST_BYTES {
                return Err(EvaluationError::ListTooLong);
            }
            list.push(item);
        }
        Ok(Self::List(list.into()))
    }

    fn text_bytes(&self) -> usize {
        match self {
            Self::Number(_) | Self::Truth(_) => 0,
            Self::Text(bytes) | Self::Stored(bytes) => bytes.len(),
            Self::List(items) => items.iter().map(Self::text_bytes).sum(),
        }
    }

    /// Whether it is a list, or a variable's text that spells one in valid JSON.
    pub fn is_list(&self) -> bool {
        match self {
            Self::List(_) => true,
            Self::Stored(bytes) => json::begins_list(bytes) && json::length(bytes).is_ok(),
            Self::Number(_) | Self::Truth(_) | Self::Text(_) => false,
        }
    }

    /// The items of a list, each as a variable would store it. `name` is what an error calls the value.
    pub fn to_list(&self, name: Option<&str>) -> Result<Vec<Bytes>, EvaluationError> {
        Ok(Operand { value: self.clone(), name }.items()?.iter().map(Self::to_bytes).collect())
    }
}

impl Operand<'_> {
    pub(super) fn items(&self) -> Result<Arc<[Value]>, EvaluationError> {
        let items = self.value.items().ok_or_else(|| EvaluationError::NotAList(self.subject()))?;
        if items.len() > LIST_ITEMS { Err(EvaluationError::ListTooLong) } else { Ok(items) }
    }

    /// Whether `==` finds an item equal to `wanted`. Items of another type are passed over, but it is an error
    /// if all are, so that `not in` cannot pass on a value that makes no sense.
    pub(super) fn has_item(&self, wanted: &Operand) -> Result<bool, EvaluationError> {
        let (mut has_compared, mut other_type, mut nan) = (false, None, None);
        let items = self.items()?;
        for item in items.iter() {
            match wanted.value.compare(Relation::Equal, item) {
                Ok(true) => return Ok(true),
                Ok(false) => has_compared = true,
                Err(why @ Incomparable::MixedTypes) => other_type = other_type.or(Some((why, item))),
                Err(why) => nan = nan.or(Some((why, item))),
            }
        }
        let Some((why, item)) = nan.or(other_type.filter(|_| !has_compared)) else { return Ok(false) };
        let name = self.name.map(|name| format!("an item of {name}"));
        Err(why.explain((wanted.name, &wanted.value), (name.as_deref(), item)))
    }

    /// The item of a list or the member of an object that `key` picks, if it has one. A negative index counts
    /// from the end.
    pub(super) fn pick(&self, key: &Value) -> Result<Option<Value>, DamagedJson> {
        let index = key.as_number().and_then(|number| number.as_whole());
        let from_start = |index: i128, length: usize| {
            usize::try_from(if index < 0 { index + length as i128 } else { index }).ok()
        };
        let document = match &self.value {
            Value::List(items) => {
                return Ok(index.and_then(|index| items.get(from_start(index, items.len())?)).cloned());
            }
            Value::Stored(document) => document,
            Value::Number(_) | Value::Truth(_) | Value::Text(_) => return Ok(None),
        };
        let found = if json::begins_list(document) {
            let length = if index.is_some_and(|index| index >= 0) { 0 } else { json::length(document)? };
            let Some(index) = index.and_then(|index| from_start(index, length)) else { return Ok(None) };
            json::member(document, index.to_string().as_bytes())?
        } else {
            json::member(document, super::content::without_line_end(&key.to_bytes()))?
        };
        Ok(found.map(Value::Stored))
    }
}
