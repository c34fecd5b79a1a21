//! Parses multibulk and inline requests from a buffer that fills gradually. Arguments are not copied.
//!
//! The redis-protocol crate is not used: it measures three times as slow, is quadratic on a long request, and
//! does not accept inline commands.

use super::integer;
use crate::MAX_VALUE;
use std::ops::Range;

const MAX_ARGUMENTS: i64 = 1024 * 1024;
/// Room for a marker, any 64-bit number and the line end.
const MAX_HEADER: usize = 24;
/// The white space between the words of an inline command. As in Redis, the last two bytes do not end an
/// unquoted word.
const BETWEEN_WORDS: &[u8] = b" \t\r\n\x0b\x0c";

/// A malformed request, after which the start of the next request cannot be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    #[error("Protocol error: invalid multibulk length")]
    Count,
    #[error("Protocol error: invalid bulk length")]
    Length,
    #[error("Protocol error: an argument does not end where its length says")]
    Ending,
    #[error("Protocol error: unbalanced quotes in request")]
    Quotes,
    #[error("{}", crate::LimitError::ValueTooLong)]
    ValueTooLong,
}

/// An incremental request parser. It keeps its position, so a request that arrives in pieces is scanned only
/// once.
#[derive(Default)]
pub struct Parser {
    arguments: Vec<Range<usize>>,
    expected: usize,
    position: usize,
}

impl Parser {
    /// Returns the length of the request at the start of the buffer, once it is complete. An inline command
    /// is unquoted in place.
    pub fn parse(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, ProtocolError> {
        if self.position == 0 {
            self.arguments.clear();
            self.arguments.shrink_to(64);
        }
        let is_whole = match buffer.first() {
            None => false,
            Some(b'*') => self.parse_multibulk(buffer)?,
            Some(_) => self.parse_inline(buffer)?,
        };
        Ok(is_whole.then(|| std::mem::take(&mut self.position)))
    }

    /// The arguments of the request that [`Parser::parse`] has just found in this buffer.
    pub fn arguments<'a>(&self, buffer: &'a [u8]) -> Vec<&'a [u8]> {
        self.arguments.iter().map(|range| &buffer[range.clone()]).collect()
    }

    pub fn held_bytes(&self) -> usize {
        self.arguments.capacity() * size_of::<Range<usize>>()
    }

    fn parse_multibulk(&mut self, buffer: &[u8]) -> Result<bool, ProtocolError> {
        if self.position == 0 {
            let Some((count, length)) = header(buffer, b'*', ProtocolError::Count)? else { return Ok(false) };
            if count > MAX_ARGUMENTS {
                return Err(ProtocolError::Count);
            }
            (self.expected, self.position) = (count.max(0) as usize, length);
        }
        while self.arguments.len() < self.expected {
            let Some((size, length)) = header(&buffer[self.position..], b'$', ProtocolError::Length)? else {
                return Ok(false);
            };
            let size = usize::try_from(size).map_err(|_| ProtocolError::Length)?;
            if size > MAX_VALUE {
                return Err(ProtocolError::ValueTooLong);
            }
            let start = self.position + length;
            match buffer.get(start + size..start + size + 2) {
                None => return Ok(false),
                Some(b"\r\n") => self.arguments.push(start..start + size),
                Some(_) => return Err(ProtocolError::Ending),
            }
            self.position = start + size + 2;
        }
        Ok(true)
    }

    fn parse_inline(&mut self, buffer: &mut [u8]) -> Result<bool, ProtocolError> {
        let Some(index) = memchr::memchr(b'\n', &buffer[self.position..]) else {
            self.position = buffer.len();
            return Ok(false);
        };
        self.position += index + 1;
        let line = &mut buffer[..self.position];
        let mut start = 0;
        while let Some(spaces) = line[start..].iter().position(|byte| !BETWEEN_WORDS.contains(byte)) {
            if self.arguments.len() as i64 == MAX_ARGUMENTS {
                return Err(ProtocolError::Count);
            }
            start += spaces;
            let (kept, read) = unquote_word(&mut line[start..])?;
            self.arguments.push(start..start + kept);
            start += read;
        }
        Ok(true)
    }
}

/// The number in a line such as `$12`, and the line's length.
fn header(buffer: &[u8], marker: u8, fault: ProtocolError) -> Result<Option<(i64, usize)>, ProtocolError> {
    let Some(end) = buffer.iter().take(MAX_HEADER).position(|&byte| byte == b'\n') else {
        return if buffer.len() < MAX_HEADER { Ok(None) } else { Err(fault) };
    };
    match &buffer[..end] {
        [first, digits @ .., b'\r'] if *first == marker => Ok(Some((integer(digits).ok_or(fault)?, end + 1))),
        _ => Err(fault),
    }
}

/// Unquotes the first word in place, by the rules of `redis-cli`. Returns its new length and its original
/// length.
fn unquote_word(line: &mut [u8]) -> Result<(usize, usize), ProtocolError> {
    let mut kept = line.iter().take_while(|byte| !b" \t\r\n\"'".contains(byte)).count();
    let Some(&quote @ (b'"' | b'\'')) = line.get(kept) else { return Ok((kept, kept)) };
    let mut read = kept + 1;
    loop {
        let (byte, length) = match (quote, &line[read..]) {
            (b'"', [b'\\', first, rest @ ..]) => unescape(*first, rest),
            (b'\'', [b'\\', b'\'', ..]) => (b'\'', 2),
            (_, [byte, ..]) if *byte != quote => (*byte, 1),
            (_, [_, next, ..]) if BETWEEN_WORDS.contains(next) => return Ok((kept, read + 1)),
            _ => return Err(ProtocolError::Quotes),
        };
        line[kept] = byte;
        kept += 1;
        read += length;
    }
}

/// The byte that an escape stands for, and the escape's length.
fn unescape(first: u8, rest: &[u8]) -> (u8, usize) {
    let digit = |index: usize| char::from(*rest.get(index)?).to_digit(16);
    match (first, digit(0), digit(1)) {
        (b'x', Some(high), Some(low)) => ((high * 16 + low) as u8, 4),
        (b'n', ..) => (b'\n', 2),
        (b'r', ..) => (b'\r', 2),
        (b't', ..) => (b'\t', 2),
        (b'b', ..) => (0x08, 2),
        (b'a', ..) => (0x07, 2),
        _ => (first, 2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    type Request = Vec<Vec<u8>>;

    fn read_in_pieces(input: &[u8], piece: usize) -> (Vec<Request>, Option<ProtocolError>) {
        let (mut parser, mut buffer, mut requests) = (Parser::default(), Vec::new(), Vec::new());
        for bytes in input.chunks(piece) {
            buffer.extend_from_slice(bytes);
            loop {
                match parser.parse(&mut buffer) {
                    Err(fault) => return (requests, Some(fault)),
                    Ok(None) => break,
                    Ok(Some(length)) => {
                        requests.push(parser.arguments(&buffer).iter().map(|word| word.to_vec()).collect());
                        buffer.drain(..length);
                    }
                }
            }
        }
        (requests, None)
    }

    fn multibulk(request: &Request) -> Vec<u8> {
        let frame = |word: &Vec<u8>| [format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat();
        [format!("*{}\r\n", request.len()).into_bytes(), request.iter().flat_map(frame).collect()].concat()
    }

    fn inline(request: &Request) -> Vec<u8> {
        let words: Vec<_> = request.iter().map(|word| format!("\"{}\"", word.escape_ascii())).collect();
        format!("{}\n", words.join(" ")).into_bytes()
    }

    fn near_requests() -> impl Strategy<Value = Vec<u8>> {
        let pieces =
            ["*", "$", "\r\n", "\n", "0", "1", "2", "-", "99999999999", "\"", "'", "\\", "x", " ", "*1\r\n"];
        let piece = prop_oneof![
            9 => proptest::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
            1 => vec(any::<u8>(), 1..4),
        ];
        vec(piece, 0..30).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn requests_come_out_as_they_went_in(
            requests in vec((vec(vec(any::<u8>(), 0..12), 0..4), any::<bool>()), 0..4),
            piece in 1..40usize,
        ) {
            let encode = |(request, is_inline): &(Request, bool)| if *is_inline { inline(request) } else { multibulk(request) };
            let input: Vec<u8> = requests.iter().flat_map(encode).collect();
            let expected = requests.into_iter().map(|(request, _)| request).collect();
            prop_assert_eq!(read_in_pieces(&input, piece), (expected, None));
        }

        #[test]
        fn rubbish_is_read_the_same_wherever_it_is_cut(input in near_requests(), piece in 1..8usize) {
            prop_assert_eq!(read_in_pieces(&input, piece), read_in_pieces(&input, usize::MAX));
        }
    }
}
