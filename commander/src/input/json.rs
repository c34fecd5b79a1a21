//! Picks values out of a JSON object or array as the texts that were written, without building a tree.
//!
//! Every line of a trace and every field that a monitor reads comes through here. It stands on `jiter`, because
//! `serde_json` is slower at this and refuses the `NaN` and `Infinity` that Python writes.

use jiter::{Jiter, JiterResult, Peek};

/// The place of a value in an object or an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Member<'a> {
    Key(&'a [u8]),
    Index(usize),
}

pub fn reader(document: &[u8]) -> Jiter<'_> {
    Jiter::new(document).with_allow_inf_nan()
}

/// The members to which `slot_of` gives a slot. Of a repeated key the last counts, as in Python and JavaScript.
///
/// `None` unless the container is one whole, valid object or array.
#[inline]
pub fn pick<const SLOTS: usize>(
    container: &[u8],
    slot_of: impl Fn(Member) -> Option<usize>,
) -> Option<[Option<&[u8]>; SLOTS]> {
    let (mut reader, mut picked) = (reader(container), [None; SLOTS]);
    if reader.peek().ok()? == Peek::Array {
        let (mut next, mut index) = (reader.known_array().ok()?, 0);
        while next.is_some() {
            let value = take_value(&mut reader).ok()?;
            slot_of(Member::Index(index)).inspect(|&slot| picked[slot] = Some(value));
            (next, index) = (reader.array_step().ok()?, index + 1);
        }
    } else {
        let slot_of = |key: &str| slot_of(Member::Key(key.as_bytes()));
        let mut next = reader.next_object().ok()?.map(slot_of);
        while let Some(slot) = next {
            let value = take_value(&mut reader).ok()?;
            slot.inspect(|&slot| picked[slot] = Some(value));
            next = reader.next_key().ok()?.map(slot_of);
        }
    }
    reader.finish().ok().map(|()| picked)
}

/// Moves past the next value, and gives its text.
#[inline]
pub fn take_value<'a>(reader: &mut Jiter<'a>) -> JiterResult<&'a [u8]> {
    let kind = reader.peek()?;
    let start = reader.current_index();
    reader.known_skip(kind)?;
    Ok(reader.slice_to_current(start))
}

/// A string without its quotes and escapes, which are undone in `spare`. Any other value is as it was.
#[inline]
pub fn text<'a>(value: &'a [u8], spare: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let [b'"', inner @ .., b'"'] = value else { return Some(value) };
    if !inner.contains(&b'\\') {
        return Some(inner);
    }
    // The reader undoes escapes on its tape, so handing it the spare buffer saves a copy.
    let mut reader = Jiter::with_tape(value, std::mem::take(spare));
    let is_text = reader.next_str().is_ok();
    *spare = reader.into_tape();
    is_text.then_some(spare.as_slice())
}
