//! A recording of writes: JSON lines or a table, with a time, a name and a value in each line.

use super::json::{self, Member};
use super::{Table, TableError, limits, quoted};
use chrono::{DateTime, FixedOffset};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;
use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

/// Whole microseconds, so that a deadline and a write at the same moment compare as equal.
pub type Micros = i64;

/// About 3,000 years either way, which keeps every difference of two times in range.
const FURTHEST_SECONDS: f64 = 1e11;
/// Enough to reach the first sign that is no white space, which tells the format.
const OPENING_BYTES: u64 = 4096;

/// One line of a trace of variable writes.
pub enum TraceLine<'a> {
    /// `writer` is empty unless the trace names one, as a run's does.
    Write {
        name: &'a str,
        value: &'a [u8],
        writer: &'a [u8],
    },
    Deletion,
    Mark(&'a str),
}

pub fn micros(duration: Duration) -> Micros {
    duration.as_micros().try_into().unwrap_or(Micros::MAX)
}

/// Reads a trace of any length as a stream. The format is detected from the content.
pub fn read_trace(stream: impl Read, take: &mut dyn FnMut(Micros, TraceLine)) -> Result<(), TableError> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
    let mut opening = Vec::new();
    text.by_ref().take(OPENING_BYTES).read_to_end(&mut opening)?;
    let stream = BufReader::with_capacity(1 << 16, opening.as_slice().chain(text));
    let mut before: Option<(u64, Micros)> = None;
    let mut in_order = |line: u64, time: &[u8], what: TraceLine| {
        let written = || String::from_utf8_lossy(time);
        let parsed = plain_seconds(time)
            .map_or_else(|| parse_time(written().trim()), Ok)
            .map_err(|message| TableError::at(line, message))?;
        if let Some((earlier, _)) = before.filter(|&(_, before)| parsed < before) {
            return Err(TableError::at(
                line,
                format!("time runs backwards: {} is before the time in line {earlier}", quoted(&written())),
            ));
        }
        before = Some((line, parsed));
        take(parsed, what);
        Ok(())
    };
    match opening.trim_ascii_start() {
        [] if (opening.len() as u64) < OPENING_BYTES => Ok(()),
        [b'{', ..] => json_lines(stream, &mut in_order),
        [b'[', ..] => Err(TableError::at(
            1,
            "this is one JSON array; give one object a line, as `jq -c '.[]'` writes them",
        )),
        _ => table(stream, &mut in_order),
    }
}

/// The usual form, which needs no rounding: up to ten digits, and up to six after a point.
fn plain_seconds(text: &[u8]) -> Option<Micros> {
    let (whole, rest) = text.split_at(text.iter().position(|&byte| byte == b'.').unwrap_or(text.len()));
    let fraction = rest.get(1..).unwrap_or_default();
    let append =
        |sum: Micros, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + Micros::from(digit - b'0'));
    let missing = 6_usize.checked_sub(fraction.len()).filter(|_| (1..=10).contains(&whole.len()))?;
    Some(whole.iter().chain(fraction).try_fold(0, append)? * 10_i64.pow(missing as u32))
}

fn parse_time(text: &str) -> Result<Micros, String> {
    let refusal = |why: &str| format!("the time {} {why}", quoted(text));
    match text.parse::<f64>() {
        Ok(seconds) if seconds.abs() < FURTHEST_SECONDS => Ok((seconds * 1e6).round() as Micros),
        Ok(_) => Err(refusal("is not a plausible number of seconds")),
        Err(_) => match text.parse::<DateTime<FixedOffset>>() {
            Ok(time) => Ok(time.timestamp_micros()),
            // A local time without an offset is refused, because it would jump when daylight saving time
            // changes.
            Err(_) if format!("{text}Z").parse::<DateTime<FixedOffset>>().is_ok() => {
                Err(refusal("has no time zone; end it with Z, or with an offset such as +01:00"))
            }
            Err(_) if text.replace(',', "").parse::<f64>().is_ok() => {
                Err(refusal("has a comma; write numbers with a decimal point and no grouping, as in 1200.5"))
            }
            Err(_) => {
                Err(refusal("is neither seconds, such as 12.5, nor RFC 3339, such as 2027-01-01T09:00:00.5Z"))
            }
        },
    }
}

fn json_lines(
    mut stream: impl BufRead,
    take: &mut impl FnMut(u64, &[u8], TraceLine) -> Result<(), TableError>,
) -> Result<(), TableError> {
    let (mut copy, mut spares, mut is_of_a_run) = (Vec::new(), [Vec::new(), Vec::new()], false);
    for line in 1.. {
        // Only a line that reaches past the buffer is copied.
        let buffered = memchr::memchr(b'\n', stream.fill_buf()?).map_or(0, |end| end + 1);
        let text = if buffered > 0 {
            &stream.fill_buf()?[..buffered]
        } else {
            copy.clear();
            stream.by_ref().take(limits::FILE_BYTES).read_until(b'\n', &mut copy)?;
            &copy
        };
        if text.len() as u64 == limits::FILE_BYTES {
            return Err(TableError::at(
                line,
                format!("it is longer than the limit of {}", limits::FILE_SIZE_NAME),
            ));
        }
        is_of_a_run |= line <= 2 && memchr::memmem::find(text, br#","writer":""#).is_some();
        // A killed run may leave half a line at the end of its own trace.
        if text.is_empty() || (is_of_a_run && !text.ends_with(b"\n") && !text.ends_with(b"}")) {
            break;
        }
        if !text.trim_ascii_start().is_empty() {
            json_line(text, &mut spares, |time, what| take(line, time, what))
                .map_err(|message| TableError::at(line, message))??;
        }
        stream.consume(buffered);
    }
    Ok(())
}

/// Parses one JSON line. `spares` are buffers for a name and a value that contain escapes.
fn json_line<T>(
    line: &[u8],
    [spare_name, spare_value]: &mut [Vec<u8>; 2],
    take: impl FnOnce(&[u8], TraceLine) -> T,
) -> Result<T, String> {
    const NOT_TEXT: &str = "it is not UTF-8 text";
    // Folding has no early exit, so it goes many bytes at a time.
    if !line.iter().fold(0, |all, byte| all | byte).is_ascii() {
        str::from_utf8(line).map_err(|_| NOT_TEXT)?;
    }
    let slot_of = |member: Member| match member {
        Member::Key(b"time" | b"Time") => Some(0),
        Member::Key(b"name" | b"Name") => Some(1),
        Member::Key(b"value" | b"Value") => Some(2),
        Member::Key(b"writer") => Some(3),
        Member::Key(b"encoding") => Some(4),
        Member::Key(b"mark") => Some(5),
        _ => None,
    };
    let [time, name, value, writer, encoding, mark] =
        json::pick(line, slot_of).ok_or_else(|| explain(line))?;
    let ([b'"', writer @ .., b'"'] | writer) = writer.unwrap_or_default();
    let time = time.ok_or("missing field `time`")?;
    let ([b'"', time @ .., b'"'] | time) = time;
    let is_mark = name.is_none() && value.is_none();
    let name =
        if is_mark { mark } else { name }.filter(|name| name != b"null").ok_or("missing field `name`")?;
    let name = json::text(name, spare_name).and_then(|name| str::from_utf8(name).ok()).ok_or(NOT_TEXT)?;
    let value = match value {
        None if is_mark => return Ok(take(time, TraceLine::Mark(name))),
        None => return Err("missing field `value`".into()),
        Some(b"null") => return Ok(take(time, TraceLine::Deletion)),
        Some(value) => json::text(value, spare_value).ok_or(NOT_TEXT)?,
    };
    if let Some(br#""base64""#) = encoding {
        let value = variable_service::trace::decode_base64(&String::from_utf8_lossy(value))
            .map_err(|cause| format!("its value is not base64: {cause}"))?;
        return Ok(take(time, TraceLine::Write { name, value: &value, writer }));
    }
    Ok(take(time, TraceLine::Write { name, value, writer }))
}

fn explain(line: &[u8]) -> String {
    match serde_json::from_slice::<IgnoredAny>(line.trim_ascii_end()) {
        Ok(_) if line.trim_ascii_start().starts_with(b"{") => "it is nested too deeply".into(),
        Ok(_) => "it is not a JSON object".into(),
        Err(cause) => format!("it is not valid JSON: {cause}").replace(" at line 1 column", " at column"),
    }
}

fn table(
    stream: impl Read,
    take: &mut impl FnMut(u64, &[u8], TraceLine) -> Result<(), TableError>,
) -> Result<(), TableError> {
    let table = Table::read(stream)?;
    if table.columns.first().is_some_and(|first| first.starts_with('{')) {
        let message =
            format!("the JSON begins only in line {}; remove what stands above it", table.header_line);
        return Err(TableError::at(1, message));
    }
    let column = |name: &str| {
        let message = || {
            format!(
                "there is no column `{name}`; a trace needs time, name and value, and this has {}",
                quoted(&table.columns.join(", "))
            )
        };
        table.column(&[name]).ok_or_else(|| TableError::at(table.header_line, message()))
    };
    let (time, name, value) = (column("time")?, column("name")?, column("value")?);
    for row in table {
        let row = row?;
        let (cells, name) = (&row.cells, row.cells[name].trim());
        if row.missing_cells > 0 || name.is_empty() {
            return Err(TableError::at(
                row.line,
                "this row lacks a cell; each needs a time, a name and a value",
            ));
        }
        take(
            row.line,
            cells[time].as_bytes(),
            TraceLine::Write { name, value: cells[value].as_bytes(), writer: b"" },
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{parse_time, plain_seconds};

    #[test]
    fn plain_seconds_are_read_as_any_others() {
        for text in ["0", "7.", "0.000001", "12.5", "1798761600.123456"] {
            assert_eq!(plain_seconds(text.as_bytes()), Some(parse_time(text).unwrap()), "{text}");
        }
        for text in ["", ".", "-1", "1e3", "1.2.3", "0.0000001", "99999999999999999999"] {
            assert_eq!(plain_seconds(text.as_bytes()), None, "{text}");
        }
    }
}
