//! Finds the cases that an id or a glob stands for.

use super::Case;
use crate::input::quoted;
use foldhash::{HashMap, HashMapExt};
use globset::{Glob, GlobBuilder};
use regex::{Captures, Regex, RegexSet};
use std::ops::Range;
use std::sync::LazyLock;

/// An index of a plan's cases by id.
pub struct CaseIndex<'a> {
    cases: &'a [Case],
    by_id: HashMap<&'a str, Range<usize>>,
}

impl<'a> CaseIndex<'a> {
    pub fn new(cases: &'a [Case]) -> Self {
        let mut by_id = HashMap::with_capacity(cases.len());
        for (index, case) in cases.iter().enumerate() {
            by_id.entry(&*case.written.id).or_insert(index..index).end = index + 1;
            if case.id != case.written.id.as_str() {
                by_id.insert(&*case.id, index..index + 1);
            }
        }
        Self { cases, by_id }
    }

    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.by_id.keys().copied()
    }

    /// The case with this id, or all the rows of the table with it.
    pub fn named(&self, id: &str) -> Option<Range<usize>> {
        self.by_id.get(id).cloned()
    }

    /// An id is taken literally before it is taken as a glob, so that `TC-1[2]` never means `TC-12`.
    pub fn matching(&self, pattern: &str) -> Result<Vec<usize>, String> {
        if let Some(range) = self.named(pattern) {
            return Ok(range.collect());
        }
        let table = pattern.split_once('[').and_then(|(id, _)| self.named(id));
        let names_a_row = table.is_some_and(|rows| self.cases[rows.start].written.has_table());
        let Some(globs) = globs(pattern, names_a_row)? else { return Ok(Vec::new()) };
        let is_match = |case: &Case| globs.is_match(&case.id) || globs.is_match(&case.written.id);
        Ok((0..self.cases.len()).filter(|&index| is_match(&self.cases[index])).collect())
    }
}

/// Matches with square brackets taken as themselves, and also as a class unless `brackets_are_literal`.
/// `None` if the text is no glob.
pub fn globs(pattern: &str, brackets_are_literal: bool) -> Result<Option<RegexSet>, String> {
    if !pattern.contains(['*', '?', '[', '{']) {
        return Ok(None);
    }
    let glob = |text: &str| GlobBuilder::new(text).backslash_escape(true).build();
    let literal = glob(&pattern.replace('[', r"\[").replace(']', r"\]"));
    let as_class = glob(pattern).ok().filter(|_| !brackets_are_literal);
    let refuse = |cause: String| format!("{} is not a glob: {cause}", quoted(pattern));
    let literal = literal.map_err(|cause| refuse(cause.kind().to_string()))?;
    let set = RegexSet::new(as_class.iter().chain([&literal]).map(over_characters));
    set.map(Some).map_err(|cause| refuse(cause.to_string()))
}

/// The library's expression is over bytes, so that its `?` and its classes would take half of an `ü`.
fn over_characters(glob: &Glob) -> String {
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\\\|((?:\\x[89a-f][0-9a-f])+)").expect("a valid pattern"));
    let decoded = ESCAPES.replace_all(glob.regex().trim_start_matches("(?-u)"), |found: &Captures| {
        let Some(escapes) = found.get(1) else { return found[0].to_owned() };
        let bytes = escapes.as_str().split(r"\x").filter_map(|digits| u8::from_str_radix(digits, 16).ok());
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    });
    format!("(?s){decoded}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wildcard_or_a_class_takes_a_whole_character() {
        for (pattern, text, is_match) in [
            ("Pr?fung", "Prüfung", true),
            ("Pr??fung", "Prüfung", false),
            ("Pr[äöü]fung", "Prüfung", true),
            ("Pr[!ü]fung", "Prüfung", false),
            ("Pr[!ä]fung", "Prüfung", true),
            ("[α-ω]{温度,b}*", "λ温度-1", true),
            (r"\\xc3*", r"\xc3", true),
        ] {
            assert_eq!(super::globs(pattern, false).unwrap().unwrap().is_match(text), is_match, "{pattern}");
        }
    }
}
