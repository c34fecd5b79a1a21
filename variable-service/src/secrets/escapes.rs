//! Reads bytes without the escapes and colour codes by which a secret could slip past a search.
//!
//! The escapes of JSON, C, Python, shells, XML, CSV and URLs are all undone at once, since output does not
//! say which format it is in. Unescaping libraries handle one format each, reject anything else, and report
//! no positions.

use std::borrow::Cow;
use std::ops::Range;

const ESCAPE_CHARACTER: u8 = 0x1b;
/// The most bytes in a colour code's parameters or in the name of an XML reference.
const LONGEST_RUN: usize = 64;

/// Bytes with their escapes undone, and a map back to the original positions.
pub struct Unescaped<'a> {
    pub bytes: Cow<'a, [u8]>,
    escapes: Vec<Escape>,
}

struct Escape {
    plain: Range<usize>,
    written: Range<usize>,
}

impl<'a> Unescaped<'a> {
    /// Unescapes the bytes. With `may_continue`, the result stops before an incomplete escape at the end.
    pub fn of(written: &'a [u8], may_continue: bool) -> Self {
        let (mut plain, mut escapes) = (Vec::new(), Vec::new());
        let (mut copied, mut searched, mut end) = (0, 0, written.len());
        while let Some(skipped) = written[searched..].iter().position(|&byte| may_open_an_escape(byte)) {
            let start = searched + skipped;
            let mut cursor = Cursor { rest: &written[start..], has_run_out: false };
            let meaning = cursor.escape();
            if cursor.has_run_out && may_continue {
                end = start;
                break;
            }
            searched = start + 1;
            if let Some(meaning) = meaning {
                plain.extend_from_slice(&written[copied..start]);
                searched = written.len() - cursor.rest.len();
                copied = searched;
                escapes.push(Escape { plain: meaning.append_to(&mut plain), written: start..searched });
            }
        }
        if escapes.is_empty() {
            return Self { bytes: written[..end].into(), escapes };
        }
        plain.extend_from_slice(&written[copied..end]);
        Self { bytes: plain.into(), escapes }
    }

    pub fn has_escapes(&self) -> bool {
        !self.escapes.is_empty()
    }

    /// Returns the range of original bytes that the unescaped byte at this position came from.
    pub fn as_written(&self, position: usize) -> Range<usize> {
        let begun = self.escapes.partition_point(|escape| escape.plain.start <= position);
        let start = match self.escapes[..begun].last() {
            Some(escape) if position < escape.plain.end => return escape.written.clone(),
            Some(escape) => escape.written.end + position - escape.plain.end,
            None => position,
        };
        start..start + 1
    }

    /// Returns the last position, up to this one, at which the original bytes can be cut without splitting an
    /// escape.
    pub fn cut_before(&self, position: usize) -> usize {
        let ended = self.escapes.partition_point(|escape| escape.written.end <= position);
        self.escapes.get(ended).map_or(position, |escape| escape.written.start.min(position))
    }
}

fn may_open_an_escape(byte: u8) -> bool {
    // This is a lookup table because it is consulted for every byte of a log.
    const OPENERS: [bool; 256] = {
        let (mut table, mut openers): (_, &[u8]) = ([false; 256], b"\x1b\r\"%&'\\");
        while let [opener, rest @ ..] = openers {
            (table[*opener as usize], openers) = (true, rest);
        }
        table
    };
    OPENERS[usize::from(byte)]
}

enum Meaning {
    Nothing,
    Byte(u8),
    Character(char),
}

impl Meaning {
    fn append_to(self, bytes: &mut Vec<u8>) -> Range<usize> {
        let start = bytes.len();
        match self {
            Self::Nothing => (),
            Self::Byte(byte) => bytes.push(byte),
            Self::Character(character) => {
                bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes())
            }
        }
        start..bytes.len()
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    /// Whether the cursor has looked past the end, in which case later bytes could change the result.
    has_run_out: bool,
}

impl<'a> Cursor<'a> {
    fn escape(&mut self) -> Option<Meaning> {
        match self.next()? {
            ESCAPE_CHARACTER => self.colour_code().then_some(Meaning::Nothing),
            b'\\' => self.after_backslash(),
            b'&' => self.reference().map(Meaning::Character),
            b'%' => self.byte(2, 16),
            // These are the ways in which shells and CSV write a quote inside quotes.
            b'\'' => (self.skip(br"\''") || self.skip(br#""'"'"#)).then_some(Meaning::Byte(b'\'')),
            b'"' => self.skip(b"\"").then_some(Meaning::Byte(b'"')),
            b'\r' => self.skip(b"\n").then_some(Meaning::Byte(b'\n')),
            _ => None,
        }
    }

    fn colour_code(&mut self) -> bool {
        // `tput sgr0` prints a code that begins with a round bracket.
        self.next().is_some_and(|opening| b"[(".contains(&opening)) && {
            self.run_of(|byte| matches!(byte, b'0'..=b'?'));
            self.next().is_some_and(|last| last.is_ascii_alphabetic())
        }
    }

    fn after_backslash(&mut self) -> Option<Meaning> {
        match self.peek()? {
            // Drop only the backslash, because the next character may begin another escape, as in `\\"` or
            // `\&quot;`.
            next if next == b' ' || next.is_ascii_punctuation() => return Some(Meaning::Nothing),
            b'0'..=b'3' => return self.byte(3, 8),
            _ => (),
        }
        match self.next()? {
            b'n' => Some(Meaning::Byte(b'\n')),
            b'r' => Some(Meaning::Byte(b'\r')),
            b't' => Some(Meaning::Byte(b'\t')),
            b'x' => self.byte(2, 16),
            b'u' => self.utf16_character().map(Meaning::Character),
            _ => None,
        }
    }

    fn utf16_character(&mut self) -> Option<char> {
        let first = self.number(4, 16)?;
        char::from_u32(first).or_else(|| {
            let second = self.skip(br"\u").then(|| self.number(4, 16))??;
            char::decode_utf16([first as u16, second as u16]).next()?.ok()
        })
    }

    fn reference(&mut self) -> Option<char> {
        let name = self.run_of(|byte| byte == b'#' || byte.is_ascii_alphanumeric());
        let coded =
            |digits, radix| char::from_u32(u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?);
        match self.skip(b";").then_some(name)? {
            b"amp" => Some('&'),
            b"lt" => Some('<'),
            b"gt" => Some('>'),
            b"quot" => Some('"'),
            b"apos" => Some('\''),
            [b'#', b'x', digits @ ..] => coded(digits, 16),
            [b'#', digits @ ..] => coded(digits, 10),
            _ => None,
        }
    }

    fn byte(&mut self, digits: usize, radix: u32) -> Option<Meaning> {
        self.number(digits, radix)?.try_into().ok().map(Meaning::Byte)
    }

    fn number(&mut self, digits: usize, radix: u32) -> Option<u32> {
        (0..digits).try_fold(0, |number, _| Some(number * radix + char::from(self.next()?).to_digit(radix)?))
    }

    fn run_of(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take(LONGEST_RUN).take_while(|&&byte| belongs(byte)).count();
        let run;
        (run, self.rest) = self.rest.split_at(length);
        run
    }

    /// Moves on only if these bytes come next.
    fn skip(&mut self, expected: &[u8]) -> bool {
        self.has_run_out |= self.rest.len() < expected.len() && expected.starts_with(self.rest);
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.rest = &self.rest[1..])
    }

    fn peek(&mut self) -> Option<u8> {
        self.has_run_out |= self.rest.is_empty();
        self.rest.first().copied()
    }
}
