//! What the text of a variable means: a number, a truth value, a list, an object, or just text.

use super::Number;
use crate::input::json::{reader, take_value};
use bytes::Bytes;
use jiter::{Jiter, JiterResult, Peek};
use std::collections::BTreeMap;

/// A value apart from its spelling. Values that `==` finds equal have equal contents, and so equal hashes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Number(Number),
    NaN,
    Truth(bool),
    Text(Bytes),
    List(Vec<Content>),
    Object(BTreeMap<String, Content>),
    /// Inside a list or an object: `null`, an infinity, or a number too long to be read.
    Other(Bytes),
}

impl Content {
    pub fn of(text: &Bytes) -> Self {
        if let Some(number) = short_whole(text) {
            return Self::Number(number);
        }
        scalar(text)
            .or_else(|| container(text))
            .unwrap_or_else(|| Self::Text(text.slice_ref(without_line_end(text))))
    }

    /// Reads each text in a list as what it spells, since `==` can find `'1'` in one list equal to `1` in another.
    #[inline]
    pub(super) fn with_items_read(self) -> Self {
        let Self::List(items) = self else { return self };
        let read = |item| if let Self::Text(text) = &item { Self::of(text) } else { item };
        Self::List(items.into_iter().map(read).map(Self::with_items_read).collect())
    }

    /// Whether it is NaN, or has one anywhere inside it.
    pub fn has_nan(&self) -> bool {
        match self {
            Self::NaN => true,
            Self::List(items) => items.iter().any(Self::has_nan),
            Self::Object(members) => members.values().any(Self::has_nan),
            Self::Number(_) | Self::Truth(_) | Self::Text(_) | Self::Other(_) => false,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Number(_) | Self::NaN => "a number",
            Self::Truth(_) => "a truth value",
            Self::Text(_) | Self::Other(_) => "text",
            Self::List(_) => "a list",
            Self::Object(_) => "an object",
        }
    }
}

/// Instruments and shells end their answers with a line end, which is no part of the answer.
pub fn without_line_end(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}

/// The number that a reading spells, unless that is an instrument's way of saying NaN.
pub fn number(text: &[u8]) -> Option<Number> {
    short_whole(text)
        .or_else(|| Number::parse(str::from_utf8(text).ok()?).filter(|number| !number.is_scpi_nan()))
}

/// The usual form of a count or an identifier. Monitors read millions of them, so it skips the check for UTF-8.
#[inline]
fn short_whole(text: &[u8]) -> Option<Number> {
    let append = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    (1..19).contains(&text.len()).then(|| text.iter().try_fold(0, append))?.map(Number::from)
}

pub fn truth(text: &[u8]) -> Option<bool> {
    match text.trim_ascii() {
        b"true" | b"True" | b"TRUE" => Some(true),
        b"false" | b"False" | b"FALSE" => Some(false),
        _ => None,
    }
}

fn scalar(text: &[u8]) -> Option<Content> {
    match Number::parse(str::from_utf8(text).ok()?) {
        Some(number) => Some(if number.is_scpi_nan() { Content::NaN } else { Content::Number(number) }),
        None => truth(text).map(Content::Truth).or_else(|| spells_nan(text).then_some(Content::NaN)),
    }
}

/// NaN as Python, C, Java and JavaScript print it.
fn spells_nan(text: &[u8]) -> bool {
    let ([b'-' | b'+', word @ ..] | word) = text.trim_ascii();
    word.split_at_checked(3)
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(b"nan") && matches!(rest, [] | [b'(', ..]))
}

/// The list or the object that the text spells in JSON.
pub fn container(text: &[u8]) -> Option<Content> {
    let [b'[' | b'{', ..] = text.trim_ascii_start() else { return None };
    // Skipping it first applies the reader's limit on nesting, which bounds the recursion below.
    let mut whole = reader(text);
    whole.next_skip().and_then(|()| whole.finish()).ok()?;
    read(&mut reader(text)).ok()
}

fn read(reader: &mut Jiter) -> JiterResult<Content> {
    Ok(match reader.peek()? {
        Peek::String => {
            Content::Text(Bytes::copy_from_slice(without_line_end(reader.known_str()?.as_bytes())))
        }
        Peek::Array => {
            let (mut items, mut next) = (Vec::new(), reader.known_array()?);
            while next.is_some() {
                items.push(read(reader)?);
                next = reader.array_step()?;
            }
            Content::List(items)
        }
        Peek::Object => {
            let (mut members, mut next) = (BTreeMap::new(), reader.known_object()?.map(str::to_owned));
            while let Some(key) = next {
                members.insert(key, read(reader)?);
                next = reader.next_key()?.map(str::to_owned);
            }
            Content::Object(members)
        }
        _ => {
            let text = take_value(reader)?;
            scalar(text).unwrap_or_else(|| Content::Other(Bytes::copy_from_slice(text)))
        }
    })
}
