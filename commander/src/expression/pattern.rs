//! Compiles regular expressions, and matches them against values.

use super::content::without_line_end;
use crate::input::quoted;
use foldhash::HashMap;
use regex::bytes::{Regex, RegexBuilder};
use std::cell::RefCell;
use std::rc::Rc;

/// Each compiled pattern takes many kilobytes, so the cache is emptied at this size.
const MOST_CACHED: usize = 500;

/// With `by_line`, `^` and `$` match at each line. The error is a sentence that names the text.
pub fn compile_pattern(text: &str, by_line: bool) -> Result<Regex, String> {
    if text.is_empty() {
        return Err("an empty regular expression matches everything".into());
    }
    RegexBuilder::new(text).multi_line(by_line).crlf(by_line).build().map_err(|error| {
        // The library's message draws the pattern over several lines, and ends with the cause.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("{} is not a regular expression: {cause}", quoted(text))
    })
}

/// The pattern of a `matches(…)`, which a wait or a monitor applies to every write.
pub(super) fn cached(text: &str) -> Result<Rc<Regex>, String> {
    thread_local!(static CACHE: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if let Some(pattern) = cache.get(text) {
            return Ok(pattern.clone());
        }
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        let pattern = Rc::new(compile_pattern(text, false)?);
        cache.insert(text.to_owned(), pattern.clone());
        Ok(pattern)
    })
}

/// Whether it matches the value with or without the line end at its end.
pub(super) fn matches_value(pattern: &Regex, value: &[u8]) -> bool {
    let line = without_line_end(value);
    pattern.is_match(line) || (line.len() < value.len() && pattern.is_match(value))
}
