//! Reads JUnit XML as test harnesses really write it, which is seldom as any schema has it.

mod element;
#[cfg(test)]
mod tests;

use super::quoted;
use crate::record::{ImportedTest, Seconds, Verdict};
use element::Element;

/// About 30 years.
const LONGEST_TIME: Seconds = 1e9;

/// The tests of a JUnit file, or why it is none.
pub fn read(bytes: &[u8]) -> Result<Vec<ImportedTest>, String> {
    parse(&super::xml::decode_leniently(bytes))
}

fn parse(text: &str) -> Result<Vec<ImportedTest>, String> {
    let mut tests = Vec::new();
    for root in element::parse(text)? {
        if !matches!(root.name.as_str(), "testsuites" | "testsuite") {
            let hint = if root.name == "robot" { "; Robot Framework writes JUnit with --xunit" } else { "" };
            return Err(format!("it begins with <{}>, not <testsuites> or <testsuite>{hint}", root.name));
        }
        read_suite(&root, "", &mut tests);
    }
    Ok(tests)
}

fn read_suite(suite: &Element, outer_name: &str, tests: &mut Vec<ImportedTest>) {
    let name = suite.attribute("name").unwrap_or(outer_name);
    let first = tests.len();
    read_within(suite, name, tests);
    let whole_suite = |test| ImportedTest { name: "(suite)".into(), class: name.into(), ..test };
    if let Some(marked) = read_marks(suite).filter(|marked| marked.verdict.is_fault()) {
        tests.push(whole_suite(marked));
    }
    // Some harnesses only count a crash outside any test. Others count the failed tries of a flaky test.
    let explained =
        tests[first..].iter().any(|test| test.verdict.is_fault() || test.verdict == Verdict::Flaky);
    if let (count @ 1.., false) = (counted_faults(suite), explained) {
        let message = Some(format!("it counts {count} as gone wrong, but does not say which"));
        tests.push(whole_suite(ImportedTest { verdict: Verdict::Error, message, ..ImportedTest::default() }));
    }
}

/// Tests may stand in any wrapper, and within other tests.
fn read_within(parent: &Element, suite_name: &str, tests: &mut Vec<ImportedTest>) {
    for child in &parent.children {
        match child.name.as_str() {
            "testsuite" | "testsuites" => read_suite(child, suite_name, tests),
            "system-out" | "system-err" => {}
            name => {
                tests.extend((name == "testcase").then(|| read_case(child, suite_name)));
                read_within(child, suite_name, tests);
            }
        }
    }
}

fn counted_faults(element: &Element) -> u64 {
    let counts = ["failures", "errors"].into_iter().filter_map(|name| element.attribute(name)?.parse().ok());
    counts.fold(0, u64::saturating_add)
}

fn read_case(case: &Element, suite_name: &str) -> ImportedTest {
    let mut test = match (read_marks(case).or_else(|| read_unfinished(case)), stated_verdict(case)) {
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
        verdict: if verdict == Verdict::Skipped { meaning_of_skip(element, first) } else { verdict },
        message: message.map(Into::into),
        details: joined(texts.map(Element::text)),
        ..ImportedTest::default()
    })
}

fn meaning_of_skip(case: &Element, mark: &Element) -> Verdict {
    let is_from_ctest =
        case.attribute("status") == Some("notrun") && case.attribute("name") == case.attribute("classname");
    match (mark.attribute("type"), mark.attribute("message")) {
        (Some("pytest.xfail"), _) => Verdict::Xfail,
        // A test that CTest could not start counts as failed there, but is written as skipped too.
        (None, Some(reason)) if is_from_ctest && !reason.starts_with("SKIP_") => Verdict::Error,
        _ => Verdict::Skipped,
    }
}

/// Two harnesses write a test that never ran to its end with no mark at all, as if it had passed.
fn read_unfinished(case: &Element) -> Option<ImportedTest> {
    let names: Vec<&str> = case.attribute_names().filter(|name| !name.ends_with("_param")).collect();
    let (verdict, message) = match names[..] {
        ["time"] => (Verdict::Error, "the harness stopped before this test had a result"), // pytest
        ["name", "file", "line"] => (Verdict::Skipped, "it was listed, and not run"),      // GoogleTest
        _ => return None,
    };
    Some(ImportedTest { verdict, message: Some(message.into()), ..ImportedTest::default() })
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
