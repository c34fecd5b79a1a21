//! The lines of `variables.jsonl`: how they are written and read.
//!
//! ```text
//! {"time":0.001200,"name":"station","value":"KIR","writer":"schedule"}
//! {"time":0.250031,"name":"tc.id","value":"42","writer":"TC-01/1","case":"TC-01","attempt":1,"client":true}
//! {"time":0.250412,"name":"frame","value":"/wA=","encoding":"base64","writer":"setup/1","client":true}
//! {"time":0.300000,"name":"frame","value":null,"writer":"setup/1","client":true}
//! {"time":0.400000,"mark":"monitoring ended"}
//! ```

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{self, BufRead};
use std::time::Duration;

/// The `joined` field. It is always last in its line, so that `is_joined` need not parse the line.
const JOINED: &str = ",\"joined\":true";

/// One line of the trace: a write, or a named point in time.
#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Write(Record<'a>),
    Mark { time: Duration, mark: Cow<'a, str> },
}

/// One write as recorded, with its secrets masked.
#[derive(Debug, PartialEq)]
pub struct Record<'a> {
    pub time: Duration,
    pub name: Cow<'a, str>,
    /// `None` for a deletion.
    pub value: Option<Cow<'a, [u8]>>,
    pub writer: Cow<'a, str>,
    /// The case and attempt that alone saw the write, if it was private.
    pub case: Option<(Cow<'a, str>, u32)>,
    /// Whether it came over the network, rather than from the owner of the store.
    pub from_client: bool,
    pub masked: Option<Masks>,
    /// Whether the write was made atomically with the one before it, as by `MSET`.
    pub joined: bool,
}

/// The masks in a record's name and value. Each has its byte position, and a number by which the store that
/// wrote it can look up what it hides.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Masks {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) name: Vec<(usize, usize)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) value: Vec<(usize, usize)>,
}

/// Serde borrows a `Cow` only when it is a field of its own, not inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Base64,
}

#[derive(Deserialize)]
struct Fields<'a> {
    time: f64,
    #[serde(borrow)]
    name: Option<Text<'a>>,
    value: Option<Text<'a>>,
    encoding: Option<Encoding>,
    writer: Option<Text<'a>>,
    case: Option<Text<'a>>,
    #[serde(default)]
    attempt: u32,
    #[serde(default)]
    client: bool,
    masked: Option<Masks>,
    #[serde(default)]
    joined: bool,
    mark: Option<Text<'a>>,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a [u8]) -> io::Result<Self> {
        let line = str::from_utf8(line).map_err(invalid)?;
        Record::parse_plain(line).map_or_else(|| Self::parse_any(line), |record| Ok(Self::Write(record)))
    }

    fn parse_any(line: &'a str) -> io::Result<Self> {
        let fields: Fields = serde_json::from_str(line)?;
        // Times are whole microseconds, so that what is read back is exactly what was written.
        let time = Duration::from_micros((fields.time * 1e6).round() as u64);
        if let Some(Text(mark)) = fields.mark {
            return Ok(Self::Mark { time, mark });
        }
        let value = match (fields.value, fields.encoding) {
            (None, _) => None,
            (Some(Text(text)), Some(Encoding::Base64)) => Some(decode_base64(&text)?.into()),
            (Some(Text(Cow::Borrowed(text))), None) => Some(text.as_bytes().into()),
            (Some(Text(Cow::Owned(text))), None) => Some(text.into_bytes().into()),
        };
        Ok(Self::Write(Record {
            time,
            name: fields.name.ok_or_else(|| invalid("the line has neither a name nor a mark"))?.0,
            value,
            writer: fields.writer.map(|writer| writer.0).unwrap_or_default(),
            case: fields.case.map(|case| (case.0, fields.attempt)),
            from_client: fields.client,
            masked: fields.masked,
            joined: fields.joined,
        }))
    }

    pub fn time(&self) -> Duration {
        match self {
            Self::Write(Record { time, .. }) | Self::Mark { time, .. } => *time,
        }
    }

    /// Appends the line, with its line end. It is put together by hand because every write pays for it.
    pub fn encode(&self, output: &mut Vec<u8>) {
        let time = self.time();
        let mut digits = itoa::Buffer::new();
        output.extend_from_slice(b"{\"time\":");
        output.extend_from_slice(digits.format(time.as_secs()).as_bytes());
        output.push(b'.');
        output.extend_from_slice(&digits.format(1_000_000 + time.subsec_micros()).as_bytes()[1..]);
        match self {
            Self::Write(record) => record.encode_fields(output),
            Self::Mark { mark, .. } => field(output, ",\"mark\":", mark),
        }
        output.extend_from_slice(b"}\n");
    }
}

impl<'a> Record<'a> {
    /// Nearly every line is a write of text without escapes, just as `encode` spells it.
    /// Reading those by their shape is several times faster, and a trace may have many millions.
    fn parse_plain(line: &'a str) -> Option<Self> {
        let mut rest = line.strip_suffix("}\n")?;
        if rest.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'\\')) {
            return None;
        }
        let seconds = take_digits(&mut rest, "{\"time\":")?.parse::<u32>().ok()?;
        let microseconds = take_digits(&mut rest, ".").filter(|digits| digits.len() == 6)?.parse().ok()?;
        let name = take_text(&mut rest, ",\"name\":\"")?;
        let value = take_text(&mut rest, ",\"value\":\"")?;
        let writer = take_text(&mut rest, ",\"writer\":\"")?;
        let case = match take_text(&mut rest, ",\"case\":\"") {
            Some(case) => Some((case.into(), take_digits(&mut rest, ",\"attempt\":")?.parse().ok()?)),
            None => None,
        };
        let (rest, joined) = rest.strip_suffix(JOINED).map_or((rest, false), |rest| (rest, true));
        matches!(rest, "" | ",\"client\":true").then(|| Self {
            time: Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds),
            name: name.into(),
            value: Some(value.as_bytes().into()),
            writer: writer.into(),
            case,
            from_client: !rest.is_empty(),
            masked: None,
            joined,
        })
    }

    fn encode_fields(&self, output: &mut Vec<u8>) {
        field(output, ",\"name\":", &self.name);
        match self.value.as_deref().map(|bytes| (bytes, str::from_utf8(bytes))) {
            None => output.extend_from_slice(b",\"value\":null"),
            Some((_, Ok(text))) if !text.contains('\0') => field(output, ",\"value\":", text),
            Some((bytes, _)) => {
                field(output, ",\"value\":", &BASE64_STANDARD.encode(bytes));
                output.extend_from_slice(b",\"encoding\":\"base64\"");
            }
        }
        field(output, ",\"writer\":", &self.writer);
        if let Some((case, attempt)) = &self.case {
            field(output, ",\"case\":", case);
            field(output, ",\"attempt\":", attempt);
        }
        if self.from_client {
            output.extend_from_slice(b",\"client\":true");
        }
        if let Some(masks) = &self.masked {
            field(output, ",\"masked\":", masks);
        }
        if self.joined {
            output.extend_from_slice(JOINED.as_bytes());
        }
    }
}

/// Returns [`Record::joined`] without parsing the line.
pub(crate) fn is_joined(line: &[u8]) -> bool {
    line.strip_suffix(b"}\n").is_some_and(|fields| fields.ends_with(JOINED.as_bytes()))
}

#[inline(always)]
fn take_text<'a>(rest: &mut &'a str, opening: &str) -> Option<&'a str> {
    let after = rest.strip_prefix(opening)?;
    let length = after.bytes().position(|byte| byte == b'"')?;
    *rest = &after[length + 1..];
    Some(&after[..length])
}

#[inline(always)]
fn take_digits<'a>(rest: &mut &'a str, opening: &str) -> Option<&'a str> {
    let after = rest.strip_prefix(opening)?;
    let digits;
    (digits, *rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
    Some(digits)
}

fn field(output: &mut Vec<u8>, key: &str, value: &(impl Serialize + ?Sized)) {
    output.extend_from_slice(key.as_bytes());
    serde_json::to_writer(output, value).expect("text and numbers can always be written to memory");
}

/// The bytes of a value whose line says `"encoding":"base64"`.
pub fn decode_base64(value: &str) -> io::Result<Vec<u8>> {
    BASE64_STANDARD.decode(value).map_err(invalid)
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// Reads a trace line by line. A last line without its line end was torn by a crash, and is ignored.
pub struct Reader<R> {
    source: R,
    line: Vec<u8>,
    line_number: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R) -> Self {
        Self { source, line: Vec::new(), line_number: 0 }
    }

    /// Reads the next line. An error includes the line number.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        self.source.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        self.line_number += 1;
        Line::parse(&self.line)
            .map(Some)
            .map_err(|cause| invalid(format!("line {}: {cause}", self.line_number)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_line_is_read_back_and_only_one_with_escapes_takes_the_slow_way(
            microseconds in 0..1_u64 << 48,
            [name, value, writer] in ["[a-z,:}é\"\\\\\n]{0,2}"; 3],
            attempt in any::<Option<u32>>(),
            (from_client, joined) in any::<(bool, bool)>(),
        ) {
            let written = Line::Write(Record {
                time: Duration::from_micros(microseconds),
                name: name.into(),
                value: Some(value.as_bytes().into()),
                writer: writer.into(),
                case: attempt.map(|attempt| ("A".into(), attempt)),
                from_client,
                masked: None,
                joined,
            });
            let mut line = Vec::new();
            written.encode(&mut line);
            let text = str::from_utf8(&line)?;
            prop_assert_eq!(&Line::parse(&line)?, &written);
            prop_assert_eq!(&Line::parse_any(text)?, &written);
            prop_assert_eq!(is_joined(&line), joined);
            prop_assert_eq!(Record::parse_plain(text).is_none(), text.contains('\\'));
        }
    }
}
