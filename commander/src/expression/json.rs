//! Reaches into a JSON text without building its tree, so numbers keep the digits that were written.

use crate::input::json::{Member, pick, text};
use bytes::Bytes;

/// A value begins as an object or a list but is not valid JSON, so nobody can say which fields it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DamagedJson;

/// The text at a dotted path, in which a number picks from an array. A string loses its quotes.
pub fn field(document: &Bytes, path: &str) -> Result<Option<Bytes>, DamagedJson> {
    let mut found = &document[..];
    for segment in path.as_bytes().split(|&byte| byte == b'.') {
        let Some(child) = child(found, segment)? else { return Ok(None) };
        found = child;
    }
    let mut unescaped = Vec::new();
    let length = text(found, &mut unescaped).ok_or(DamagedJson)?.len();
    let quote = usize::from(length < found.len());
    let is_verbatim = unescaped.is_empty();
    Ok(Some(if is_verbatim { document.slice_ref(&found[quote..][..length]) } else { unescaped.into() }))
}

fn child<'a>(container: &'a [u8], segment: &[u8]) -> Result<Option<&'a [u8]>, DamagedJson> {
    let wanted = match container.trim_ascii_start().first() {
        Some(b'{') => Some(Member::Key(segment)),
        Some(b'[') => str::from_utf8(segment).ok().and_then(|index| index.parse().ok()).map(Member::Index),
        _ => None,
    };
    let Some(wanted) = wanted else { return Ok(None) };
    let [found] = pick(container, |member| (member == wanted).then_some(0)).ok_or(DamagedJson)?;
    Ok(found)
}
