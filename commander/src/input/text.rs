//! Users' text as it is shown: harmless on a terminal and in XML, short, and matched to what was meant.

use std::borrow::Cow;
use std::str::Utf8Chunk;

const LONGEST_QUOTED: usize = 100;

/// The text on one line, with all that could steer a terminal written as an escape such as `\x1b`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_but(text, |_| false)
}

/// Like [`printable`], but keeps tabs and line ends.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escape_but(text, |character| matches!(character, '\n' | '\t'))
}

/// Like [`printable`], with an escape too for each byte that is not UTF-8.
pub fn printable_bytes(bytes: &[u8]) -> String {
    let show = |chunk: Utf8Chunk| format!("{}{}", printable(chunk.valid()), chunk.invalid().escape_ascii());
    bytes.utf8_chunks().map(show).collect()
}

/// Control characters, those that reorder or break the text around them, and the two that XML forbids.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

fn escape_but(text: &str, is_kept: impl Fn(char) -> bool) -> Cow<'_, str> {
    // Without an early exit, many bytes are tested at once.
    if text.bytes().fold(true, |plain, byte| plain & (matches!(byte, b' '..=b'~') | is_kept(byte.into()))) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character {
            _ if is_kept(character) || !is_unprintable(character) => escaped.push(character),
            '\0'..='\x7f' => escaped.extend((character as u8).escape_ascii().map(char::from)),
            _ => escaped.extend(character.escape_unicode()),
        }
    }
    escaped.into()
}

/// The text between backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTED) {
        Some((cut, _)) => format!("`{}…`", &text[..cut]),
        None => format!("`{text}`"),
    }
}

/// `1 case`, `2 cases`.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first few, and how many more there are: `a, b and 7 more`.
pub fn some_of<'a>(items: impl ExactSizeIterator<Item = &'a str>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let named = items.take(most).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}

/// The known name that was probably meant, if one is near enough.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if written.len() > LONGEST_QUOTED {
        return None;
    }
    let written = written.to_lowercase();
    let length = written.chars().count();
    let tolerance = if length < 2 { 0 } else { (length / 3).max(1) };
    // `not-contains` is no slip for `contains`, and taking that hint would turn the test round.
    let negated = ["not", "no", "un"]
        .map(|negation| written.strip_prefix(negation).map(|rest| rest.trim_start_matches(['-', '_'])));
    known
        .into_iter()
        .filter(|name| !negated.contains(&Some(name)))
        .filter(|name| name.len().abs_diff(written.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        let text = "a\x1b]0;\0\u{9b}\u{ffff}\té\r\n";
        assert_eq!(printable(text), r"a\x1b]0;\x00\u{9b}\u{ffff}\té\r\n");
        assert_eq!(printable_lines(text), "a\\x1b]0;\\x00\\u{9b}\\u{ffff}\té\\r\n");
        assert_eq!(printable_bytes(b"\xc3\xa9\xff\n"), r"é\xff\n");
    }
}
