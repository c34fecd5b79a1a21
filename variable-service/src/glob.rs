//! Patterns as Redis reads them: `*`, `?`, `[a-z]`, `[^a-z]`, and `\` before a character meant as itself.
//! Redis takes each byte for a character, but names here are UTF-8, so `?` takes the whole of an `ü`.

pub fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let (mut pattern, mut name) = (pattern, name);
    // Only the latest star ever needs to backtrack, so the work is at most the product of the lengths.
    let mut after_star = None;
    while let Some((letter, rest_of_name)) = split_character(name) {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            after_star = Some((rest, rest_of_name));
        } else if let Some(rest) = accept(pattern, letter) {
            (pattern, name) = (rest, rest_of_name);
        } else if let Some(retry) = after_star {
            (pattern, name) = retry;
            after_star = split_character(name).map(|(_, shorter)| (pattern, shorter));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// Splits off the bytes of the first character. UTF-8 bytes sort in the same order as their characters.
fn split_character(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
    let more =
        if *text.first()? < 0xC0 { 0 } else { text[1..].iter().take(3).take_while(is_continuation).count() };
    Some(text.split_at(1 + more))
}

/// The rest of the pattern, if its first element accepts this character.
fn accept<'a>(pattern: &'a [u8], letter: &[u8]) -> Option<&'a [u8]> {
    let (accepted, rest) = match pattern {
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (found, rest) = search_class(class, letter);
            (!found, rest)
        }
        [b'[', class @ ..] => search_class(class, letter),
        _ => {
            let (literal, rest) = split_character(after_escape(pattern).unwrap_or(pattern))?;
            (literal.iter().eq(letter), rest)
        }
    };
    accepted.then_some(rest)
}

/// A backslash at the very end stands for itself.
fn after_escape(pattern: &[u8]) -> Option<&[u8]> {
    pattern.strip_prefix(b"\\").filter(|rest| !rest.is_empty())
}

fn search_class<'a>(mut class: &'a [u8], letter: &[u8]) -> (bool, &'a [u8]) {
    let mut found = false;
    loop {
        if let [b']', rest @ ..] = class {
            return (found, rest);
        }
        let escaped = after_escape(class);
        let Some((from, rest)) = split_character(escaped.unwrap_or(class)) else { return (found, class) };
        let end_of_range = rest.strip_prefix(b"-").filter(|_| escaped.is_none()).and_then(split_character);
        let (to, rest) = end_of_range.unwrap_or((from, rest));
        found |= from.min(to) <= letter && letter <= from.max(to);
        class = rest;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wildcard_or_a_class_takes_a_whole_character() {
        for (pattern, is_match) in [
            ("t?r", true),
            ("t??r", false),
            ("t[äü]r", true),
            ("t[^ü]r", false),
            ("t[à-ÿ]r", true),
            ("*???r", false),
        ] {
            assert_eq!(super::matches(pattern.as_bytes(), "tür".as_bytes()), is_match, "{pattern}");
        }
    }
}
