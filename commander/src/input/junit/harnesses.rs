//! Corrections for harnesses whose JUnit output would give the wrong verdict if it were read literally.

use super::element::Element;
use crate::record::{ImportedTest, Verdict};
use foldhash::HashMap;

pub fn meaning_of_skip(case: &Element, mark: &Element) -> Verdict {
    let is_from_ctest =
        case.attribute("status") == Some("notrun") && case.attribute("name") == case.attribute("classname");
    match (mark.attribute("type"), mark.attribute("message")) {
        (Some("pytest.xfail"), _) => Verdict::Xfail,
        // A test that CTest could not start counts as failed there, but is written as skipped too.
        (None, Some(reason)) if is_from_ctest && !reason.starts_with("SKIP_") => Verdict::Error,
        _ => Verdict::Skipped,
    }
}

/// Catch2's `[!shouldfail]` and `[!mayfail]`, and node:test's `todo`, write a skip beside the failure.
/// Any other skip excuses nothing: in node:test, a test that skips and then throws has failed.
pub fn failed_as_expected(case: &Element) -> bool {
    let excuses = |skip: &Element| {
        skip.attribute("type") == Some("todo")
            || skip.attribute("message") == Some("TEST_CASE tagged with !mayfail")
    };
    let has = |names| case.children_named(names).next().is_some();
    case.name == "testcase"
        && case.children_named(&["skipped"]).any(excuses)
        && has(&["failure"])
        && !has(&["error"])
}

/// A test that never ran to its end, and is written with no mark at all, as if it had passed.
pub fn unfinished(case: &Element, has_clock: bool) -> Option<ImportedTest> {
    let names: Vec<&str> = case.attribute_names().filter(|name| !name.ends_with("_param")).collect();
    let (verdict, message) = match names[..] {
        // pytest writes this when it is interrupted.
        ["time"] => (Verdict::Error, "the harness stopped before this test had a result"),
        // GoogleTest writes the first when it lists its tests, and the second when its global set-up skips.
        ["name", "file", "line"] => (Verdict::Skipped, "it was listed, and not run"),
        _ if has_clock && case.attribute("result") == Some("completed") && bears_zero_time(case) => {
            (Verdict::Skipped, "the harness never started it")
        }
        _ => return None,
    };
    Some(ImportedTest { verdict, message: Some(message.into()), ..ImportedTest::default() })
}

/// Whether its timestamp is the start of 1970, which GoogleTest writes in local time.
pub fn bears_zero_time(element: &Element) -> bool {
    element.attribute("timestamp").is_some_and(|time| {
        (time.starts_with("1970-01-01T") || time.starts_with("1969-12-31T"))
            && (time.ends_with(":00") || time.ends_with(":00.000"))
    })
}

/// pytest and Jest list some things as passed tests that they do not count as tests. Other harnesses just
/// count wrongly, so these two are told by the attributes of their suites, whose names users may change.
pub fn correct_by_count(suite: &Element, tests: &mut Vec<ImportedTest>) {
    let Some(counted) = suite.attribute("tests").and_then(|count| count.parse::<usize>().ok()) else {
        return;
    };
    let has_attributes = |names: &str| suite.attribute_names().eq(names.split(' '));
    let is_pytest = suite.name == "testsuite"
        && (suite.attribute("name") == Some("pytest")
            || has_attributes("name errors failures skipped tests time timestamp hostname"));
    if is_pytest && counted == 0 {
        skip_passes(tests.iter_mut(), "pytest did not run it, as under --setup-only");
    } else if is_pytest && counted != tests.len() {
        join_tries(tests);
    } else if has_attributes("name errors failures skipped timestamp time tests") && counted < tests.len() {
        // Nothing else tells a `test.todo` from a test that took less than a millisecond.
        let instant = tests.iter_mut().filter(|test| test.duration == 0.0);
        skip_passes(instant, "it took no time in a suite with a test.todo, so it may never have run");
    }
}

fn skip_passes<'a>(tests: impl Iterator<Item = &'a mut ImportedTest>, message: &str) {
    for test in tests.filter(|test| test.verdict == Verdict::Passed) {
        (test.verdict, test.message) = (Verdict::Skipped, Some(message.into()));
    }
}

/// pytest-rerunfailures writes each failed try as a pass, before the last try. With several workers, other
/// tests stand between them.
fn join_tries(tests: &mut Vec<ImportedTest>) {
    let mut latest: HashMap<(String, String), usize> = HashMap::default();
    for mut test in std::mem::take(tests) {
        let position = latest.entry((test.class.clone(), test.name.clone())).or_insert(tests.len());
        match tests.get_mut(*position).filter(|earlier| earlier.verdict.is_pass()) {
            Some(earlier) => {
                if test.verdict == Verdict::Passed {
                    (test.verdict, test.message) = (Verdict::Flaky, Some("it passed on a later try".into()));
                }
                *earlier = ImportedTest { duration: earlier.duration + test.duration, ..test };
            }
            None => {
                *position = tests.len();
                tests.push(test);
            }
        }
    }
}
