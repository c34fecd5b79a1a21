//! Splits a JSON object or array into the texts of its values, without building a tree.
//!
//! Every line of a trace and every field that a monitor reads comes through here. With `serde_json`'s borrowed
//! `RawValue` this takes about three times as long, and `observe` half as long again. So the plainest strings
//! and numbers are measured directly, and all else is left to `serde_json`.

use serde::de::IgnoredAny;

/// Gives each value to `visit`, with its quoted key in an object. `None` unless all is whole, valid JSON.
pub fn members<'a>(container: &'a [u8], visit: impl FnMut(Option<&'a [u8]>, &'a [u8])) -> Option<()> {
    let container = container.trim_ascii();
    (container_length(container, value_length, visit)? == container.len()).then_some(())
}

/// A string without its quotes and escapes, which are undone in `spare`. Any other value is as it was.
#[inline]
pub fn text<'a>(value: &'a [u8], spare: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let [b'"', inner @ .., b'"'] = value else { return Some(value) };
    if inner.iter().all(|&byte| byte != b'\\') { Some(inner) } else { unescape(value, inner, spare) }
}

fn unescape<'a>(string: &[u8], inner: &[u8], spare: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    spare.resize(inner.len(), 0);
    let (room, mut length, mut is_escaped, mut is_plain) = (&mut spare[..], 0, false, true);
    for byte in inner {
        is_plain &= !is_escaped | is_its_own_escape(byte);
        is_escaped = !is_escaped & (*byte == b'\\');
        room[length] = *byte;
        length += usize::from(!is_escaped);
    }
    spare.truncate(length);
    if !is_plain {
        *spare = serde_json::from_slice::<String>(string).ok()?.into();
    }
    Some(spare)
}

fn is_its_own_escape(byte: &u8) -> bool {
    matches!(byte, b'"' | b'\\')
}

/// Like the other lengths, that of the value with which `text` begins.
#[inline]
fn container_length<'a>(
    text: &'a [u8],
    length: impl Fn(&[u8]) -> Option<usize>,
    mut visit: impl FnMut(Option<&'a [u8]>, &'a [u8]),
) -> Option<usize> {
    let (closer, mut rest) = match text {
        [b'{', rest @ ..] => (b'}', rest.trim_ascii_start()),
        [b'[', rest @ ..] => (b']', rest.trim_ascii_start()),
        _ => return None,
    };
    let mut is_closed = rest.first() == Some(&closer);
    rest = &rest[usize::from(is_closed)..];
    while !is_closed {
        let mut key = None;
        if closer == b'}' {
            let (quoted, b':') = take(&mut rest, &length).filter(|(key, _)| key.starts_with(b"\""))? else {
                return None;
            };
            key = Some(quoted);
        }
        let (value, sign) = take(&mut rest, &length).filter(|&(_, sign)| sign == b',' || sign == closer)?;
        visit(key, value);
        is_closed = sign == closer;
    }
    Some(text.len() - rest.len())
}

/// Takes a value and the sign after it off the front.
#[inline(always)]
fn take<'a>(rest: &mut &'a [u8], length: impl Fn(&[u8]) -> Option<usize>) -> Option<(&'a [u8], u8)> {
    let text = rest.trim_ascii_start();
    let (value, after) = text.split_at_checked(length(text)?)?;
    let (&sign, after) = after.trim_ascii_start().split_first()?;
    *rest = after;
    Some((value, sign))
}

#[inline(always)]
fn value_length(text: &[u8]) -> Option<usize> {
    plain_length(text).or_else(|| other_length(text))
}

fn other_length(text: &[u8]) -> Option<usize> {
    container_length(text, plain_length, |_, _| {}).or_else(|| {
        let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        Some(values.byte_offset())
    })
}

/// Of a string that escapes only quotes and backslashes, or of a number without a sign or an exponent.
#[inline(always)]
fn plain_length(text: &[u8]) -> Option<usize> {
    let digits_from =
        |start: usize| start + text[start..].iter().take_while(|it| it.is_ascii_digit()).count();
    let whole = match text.first()? {
        b'"' => return plain_string_length(text),
        b'0' => 1,
        b'1'..=b'9' => digits_from(1),
        _ => return None,
    };
    let end = if let [b'.', b'0'..=b'9', ..] = text[whole..] { digits_from(whole + 1) } else { whole };
    (!matches!(text.get(end), Some(b'e' | b'E'))).then_some(end)
}

#[inline(always)]
fn plain_string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        while let Some(&eight) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let ordinary = ordinary_bytes(eight);
            at += ordinary;
            if ordinary < eight.len() {
                break;
            }
        }
        at += match *text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' if text.get(at + 1).is_some_and(is_its_own_escape) => 2,
            b'\\' | ..b' ' => return None,
            _ => 1,
        };
    }
}

/// How many come before the first quote, backslash or control character. All eight are tested at once.
#[inline(always)]
fn ordinary_bytes(eight: [u8; 8]) -> usize {
    let (word, each) = (u64::from_le_bytes(eight), |byte: u8| u64::from_le_bytes([byte; 8]));
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    let special = below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) | below(word, b' ');
    special.trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::{members, text};
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use serde_json::Value;

    #[test]
    fn documents_and_their_damaged_copies_are_read_as_serde_json_reads_them() {
        const WHOLE: [&str; 3] = [
            r#"{"a":10.25,"b\"":"x\\\"y, more than eight", "c" : {"d":0,"e":"\u00fc\n"},"f":[1,[]],"g":-1e3,"h":null}"#,
            r#"[0,"",{},{"k":1.5,"l":"m"},true,2E2]"#,
            r#"{"k":[1,"2"]}"#,
        ];
        let (random, mut valid) = (&mut StdRng::seed_from_u64(0), 0);
        for _ in 0..5000 {
            let mut document = WHOLE.choose(random).unwrap().as_bytes().to_vec();
            for _ in 0..random.random_range(0..3) {
                let at = random.random_range(0..document.len());
                let added = b"{}[]\",:\\ \t0.e-".choose(random).copied().filter(|_| random.random_bool(0.7));
                document.splice(at..at + random.random_range(0..2), added);
            }
            let (mut object, mut array) = (serde_json::Map::new(), Vec::new());
            let unquoted = |raw| Some(String::from_utf8(text(raw, &mut Vec::new())?.to_vec()).unwrap());
            let split = members(&document, |key, raw| {
                let value = match raw[0] {
                    b'"' => unquoted(raw).into(),
                    _ => serde_json::from_slice(raw).unwrap_or_default(),
                };
                match key.and_then(unquoted) {
                    Some(key) => _ = object.insert(key, value),
                    None => array.push(value),
                }
            });
            let found = split.map(|()| if array.is_empty() { Value::Object(object) } else { array.into() });
            assert_eq!(found, serde_json::from_slice(&document).ok(), "{}", document.escape_ascii());
            valid += usize::from(found.is_some());
        }
        assert!((1000..4000).contains(&valid), "{valid}");
    }
}
