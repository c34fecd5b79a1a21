//! The plain kinds of value that attributes and options hold. Each error is a sentence naming the value.

use super::quoted;
use lean_string::LeanString;
use std::time::Duration;

/// The longest duration accepted. It is longer than any test, and adding it to a clock cannot overflow.
const LONGEST_DURATION: Duration = Duration::from_secs(10 * 366 * 24 * 3600);

/// `500ms`, `1.5s`, `2m 30s`, `1h`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // The library reads `5M` as five months, which nobody timing a test means.
        Err(_) if text.contains('M') => None,
        Err(_) => sum_of_terms(text),
    };
    match parsed {
        Some(duration) if duration <= LONGEST_DURATION => Ok(duration),
        Some(_) => Err(format!("{} is longer than the limit of 10 years", quoted(text))),
        None => Err(format!("{} is not a duration such as 500ms, 1.5s, 2m 30s or 1h", quoted(text))),
    }
}

/// Parses each term alone, because the library panics if its own sum is just past the longest `Duration`.
fn sum_of_terms(text: &str) -> Option<Duration> {
    let terms =
        text.as_bytes().chunk_by(|one, next| !one.is_ascii_alphabetic() || next.is_ascii_alphabetic());
    let parse = |term| {
        // Alone, the library would take a bare `0`.
        let term = str::from_utf8(term).ok().filter(|term| term.ends_with(char::is_alphabetic))?;
        let zero = if term.starts_with('.') { "0" } else { "" };
        humantime::parse_duration(&format!("{zero}{term}")).ok()
    };
    terms.map(parse).reduce(|sum, term| Some(sum?.saturating_add(term?)))?
}

pub fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(format!("{} is neither `true` nor `false`", quoted(text))),
    }
}

pub fn count(text: &str) -> Result<u32, String> {
    text.trim().parse().map_err(|_| format!("{} is not a whole number from 0 to {}", quoted(text), u32::MAX))
}

/// A number of bytes, such as `200MiB` or `1.5 GB`.
pub fn memory_size(text: &str) -> Result<u64, String> {
    let size = text.trim().parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| format!("{} is not a size such as 200MiB", quoted(text)))
}

/// The items of a list, which spaces or commas separate.
pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || character == ',')
        .filter(|item| !item.is_empty())
}

/// The items of a list, without repeats.
pub fn distinct_items(text: &str) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let mut items: Vec<String> = list(text).filter(|item| seen.insert(*item)).map(str::to_owned).collect();
    items.shrink_to_fit();
    items
}

/// A list of distinct names, such as a case's tags. They are kept in one string, so a short list allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct NameList(LeanString);

impl NameList {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator(' ')
    }

    pub fn to_vec(&self) -> Vec<String> {
        self.iter().map(str::to_owned).collect()
    }
}

/// Leaves out repeats. No name may hold a space, and those from [`list`] never do.
impl<'a> FromIterator<&'a str> for NameList {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let (mut seen, mut joined) = (foldhash::HashSet::default(), LeanString::new());
        for name in names.into_iter().filter(|name| seen.insert(*name)) {
            if !joined.is_empty() {
                joined.push(' ');
            }
            joined.push_str(name);
        }
        Self(joined)
    }
}

/// An id from elsewhere as one item of such a list, with `_` where it would be split or filled in.
pub fn as_word(text: &str) -> String {
    list(text).collect::<Vec<_>>().join("_").replace("${", "$_{")
}
