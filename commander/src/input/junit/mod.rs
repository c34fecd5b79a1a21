//! Reads JUnit XML as test harnesses really write it, which is seldom as any schema has it.

mod element;
mod harnesses;
mod location;
#[cfg(test)]
mod tests;

use super::quoted;
use crate::record::{ImportedTest, Seconds, Verdict};
use element::Element;

pub use location::{FileVersion, Listing, Location};

/// About 30 years.
const LONGEST_TIME: Seconds = 1e9;

/// Why a file gives no tests.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It is XML of another kind, which may lie beside JUnit files without harm.
    #[error("it begins with <{root}>, not <testsuites> or <testsuite>{}", hint(root))]
    Foreign { root: String },
    /// It may have been meant as JUnit, so it may hide a failure.
    #[error("{0}")]
    Broken(String),
}

fn hint(root: &str) -> &'static str {
    if root == "robot" { "; Robot Framework writes JUnit with --xunit" } else { "" }
}

/// The tests of a JUnit file.
pub fn read(bytes: &[u8]) -> Result<Vec<ImportedTest>, ReadError> {
    parse(&super::xml::decode_leniently(bytes))
}

fn parse(text: &str) -> Result<Vec<ImportedTest>, ReadError> {
    if let Some(root) = element::foreign_root(text) {
        return Err(ReadError::Foreign { root });
    }
    let roots = element::parse(text).map_err(ReadError::Broken)?;
    if roots.is_empty() {
        return Err(ReadError::Broken("it is empty".into()));
    }
    let mut reader = Reader::default();
    for root in roots {
        if !element::is_suite(&root.name) {
            return Err(ReadError::Broken(ReadError::Foreign { root: root.name }.to_string()));
        }
        reader.has_clock = !harnesses::bears_zero_time(&root);
        reader.read_suite(&root, "");
    }
    Ok(reader.tests)
}

#[derive(Default)]
struct Reader {
    tests: Vec<ImportedTest>,
    /// How many of the tests failed as their harness expected. node:test counts those among its failures.
    expected_failures: u64,
    /// On a board without a clock, even the tests that ran bear the time zero.
    has_clock: bool,
}

impl Reader {
    fn read_suite(&mut self, suite: &Element, outer_name: &str) {
        let name = suite.attribute("name").unwrap_or(outer_name);
        let (first, expected_before) = (self.tests.len(), self.expected_failures);
        self.read_within(suite, name);
        let mut own = self.tests.split_off(first);
        harnesses::correct_by_count(suite, &mut own);
        let whole_suite = |test| ImportedTest { name: "(suite)".into(), class: name.into(), ..test };
        own.extend(read_marks(suite).filter(|marked| marked.verdict.is_fault()).map(whole_suite));
        // Some harnesses only count a crash outside any test. Others count the failed tries of a flaky test.
        let explained = own.iter().any(|test| test.verdict.is_fault() || test.verdict == Verdict::Flaky);
        let count = counted_faults(suite).saturating_sub(self.expected_failures - expected_before);
        if count > 0 && !explained {
            let message = Some(format!("it counts {count} as gone wrong, but does not say which"));
            own.push(whole_suite(ImportedTest {
                verdict: Verdict::Error,
                message,
                ..ImportedTest::default()
            }));
        }
        self.tests.append(&mut own);
    }

    /// Tests may stand in any wrapper, and within other tests.
    fn read_within(&mut self, parent: &Element, suite_name: &str) {
        for child in &parent.children {
            match child.name.as_str() {
                name if element::is_suite(name) => self.read_suite(child, suite_name),
                "system-out" | "system-err" => {}
                name => {
                    if name == "testcase" {
                        self.expected_failures += u64::from(harnesses::failed_as_expected(child));
                        self.tests.push(read_case(child, suite_name, self.has_clock));
                    }
                    self.read_within(child, suite_name);
                }
            }
        }
    }
}

fn counted_faults(element: &Element) -> u64 {
    let counts = ["failures", "errors"].into_iter().filter_map(|name| element.attribute(name)?.parse().ok());
    counts.fold(0, u64::saturating_add)
}

fn read_case(case: &Element, suite_name: &str, has_clock: bool) -> ImportedTest {
    let marked = read_marks(case).or_else(|| harnesses::unfinished(case, has_clock));
    let mut test = match (marked, stated_verdict(case)) {
        (Some(marked), _) if marked.verdict.is_fault() => marked,
        (marked, Ok(verdict)) if verdict.is_fault() => ImportedTest { verdict, ..marked.unwrap_or_default() },
        (Some(marked), _) => marked,
        (None, Ok(_)) if counted_faults(case) > 0 => {
            ImportedTest { verdict: Verdict::Failed, ..ImportedTest::default() }
        }
        (None, Ok(verdict)) => ImportedTest { verdict, ..ImportedTest::default() },
        (None, Err(word)) => {
            let message = Some(format!("its status {} is not known to mean a pass", quoted(word)));
            ImportedTest { verdict: Verdict::Error, message, ..ImportedTest::default() }
        }
    };
    test.name = case.attribute("name").unwrap_or("(unnamed)").into();
    test.class = case.attribute("classname").unwrap_or(suite_name).into();
    test.duration = case.attribute("time").and_then(seconds).unwrap_or_default();
    if test.verdict.is_fault() && test.details.is_none() {
        test.details = joined(case.children_named(&["system-out", "system-err"]).map(Element::text));
    }
    test
}

/// The children that give a verdict, the weightiest first.
const MARKS: [(&[&str], Verdict); 5] = [
    (&["failure"], Verdict::Failed),
    (&["error"], Verdict::Error),
    (&["rerunfailure", "rerunerror"], Verdict::Failed),
    (&["skipped"], Verdict::Skipped),
    (&["flakyfailure", "flakyerror"], Verdict::Flaky),
];

fn read_marks(element: &Element) -> Option<ImportedTest> {
    let (first, verdict) =
        MARKS.iter().find_map(|&(names, verdict)| Some((element.children_named(names).next()?, verdict)))?;
    let marks = || MARKS.iter().flat_map(|(names, _)| element.children_named(names));
    let message =
        first.attribute("message").or_else(|| first.text().lines().next()).or(first.attribute("type"));
    // Surefire puts the trace of a retried test one level further down.
    let texts = marks().flat_map(|mark| [mark].into_iter().chain(mark.children_named(&["stacktrace"])));
    Some(ImportedTest {
        verdict: match verdict {
            Verdict::Skipped => harnesses::meaning_of_skip(element, first),
            Verdict::Failed if harnesses::failed_as_expected(element) => Verdict::Xfail,
            verdict => verdict,
        },
        message: message.map(Into::into),
        details: joined(texts.map(Element::text)),
        ..ImportedTest::default()
    })
}

const STATUS_WORDS: [(&str, Verdict); 5] = [
    ("run pass passed ok success successful succeeded completed executed", Verdict::Passed),
    ("flaky", Verdict::Flaky),
    ("skip skipped notrun notexecuted disabled suppressed ignored pending untested", Verdict::Skipped),
    ("error errored timeout timedout interrupted aborted", Verdict::Error),
    ("fail failed failure", Verdict::Failed),
];

/// GoogleTest, CTest, behave and others may give the verdict in an attribute alone. `Err` is an unknown word.
fn stated_verdict<'a>(case: &'a Element) -> Result<Verdict, &'a str> {
    let mut gravest = 0;
    for stated in ["result", "status"].into_iter().filter_map(|name| case.attribute(name)) {
        let word = stated.to_ascii_lowercase().replace([' ', '_', '-'], "");
        let rank = STATUS_WORDS.iter().position(|(words, _)| words.split(' ').any(|known| known == word));
        gravest = gravest.max(rank.ok_or(stated)?);
    }
    Ok(STATUS_WORDS[gravest].1)
}

/// Java writes `1,234.5` or `0,012`, as its locale has it. A time that makes no sense decides nothing.
fn seconds(text: &str) -> Option<Seconds> {
    let number = text.trim_end_matches('s').replace(',', if text.contains('.') { "" } else { "." });
    number.parse().ok().filter(|time| (0.0..LONGEST_TIME).contains(time))
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> Option<String> {
    let texts: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
