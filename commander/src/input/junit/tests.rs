//! The shapes that harnesses give their JUnit files.

use super::*;
use Verdict::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn one(case: &str) -> ImportedTest {
    let mut tests = parse(&format!("<testsuite name='suite'>{case}</testsuite>")).unwrap();
    assert_eq!(tests.len(), 1);
    tests.remove(0)
}

fn verdicts(text: &str) -> Vec<Verdict> {
    parse(text).unwrap().iter().map(|test| test.verdict).collect()
}

#[test]
fn children_and_attributes_give_the_verdict_and_a_failure_outweighs_all() {
    for (case, verdict) in [
        ("<testcase/>", Passed),
        ("<testcase status='run' result='completed'><system-out>error</system-out></testcase>", Passed),
        ("<testcase><failure/></testcase>", Failed),
        ("<testcase><error/></testcase>", Error),
        ("<testcase><skipped/></testcase>", Skipped),
        ("<testcase><skipped type='pytest.xfail'/></testcase>", Xfail),
        ("<testcase status='notrun'><skipped message='Unable to find executable'/></testcase>", Error),
        ("<testcase><skipped/><error/></testcase>", Error),
        ("<testcase><skipped type='todo'/><failure/></testcase>", Xfail),
        ("<testcase><skipped type='todo'/></testcase>", Skipped),
        ("<testcase><skipped type='skipped'/><failure/></testcase>", Failed),
        ("<testcase><skipped message='TEST_CASE tagged with !mayfail'/><failure/></testcase>", Xfail),
        ("<testcase><skipped type='todo'/><failure/><error/></testcase>", Failed),
        ("<testcase result='completed' timestamp='1969-12-31T19:00:00.000'/>", Skipped),
        ("<testcase result='completed' timestamp='1970-01-01T00:03:07.250'/>", Passed),
        ("<testcase><flakyFailure/></testcase>", Flaky),
        ("<testcase><flakyError/><failure/></testcase>", Failed),
        ("<testcase><rerunFailure/></testcase>", Failed),
        ("<testcase status='notrun'/>", Skipped),
        ("<testcase status='run' result='skipped'/>", Skipped),
        ("<testcase status='FAILED'/>", Failed),
        ("<testcase status='fail'><skipped/></testcase>", Failed),
        ("<testcase status='passed'><failure/></testcase>", Failed),
        ("<testcase status='Not Run'/>", Skipped),
        ("<testcase status='hook_error'/>", Error),
        ("<testcase status='Inconclusive'><skipped/></testcase>", Skipped),
        ("<testcase status='notrun'><skipped message='Missing Configuration'/></testcase>", Error),
        ("<testcase name='a' classname='a' status='notrun'><skipped message='Not Run'/></testcase>", Error),
        ("<testcase status='notrun'><skipped message='SKIP_RETURN_CODE=77'/></testcase>", Skipped),
        ("<testcase name='a' classname='b' status='notrun'><skipped message='later'/></testcase>", Skipped),
        ("<testcase name='a' classname='a' status='disabled'/>", Skipped),
        ("<testcase name='a' status='notrun' result='suppressed'/>", Skipped),
        ("<testcase name='a/0' value_param='1' file='a.cc' line='3'/>", Skipped),
        ("<testcase name='a' file='a.py' line='3' time='0.1'/>", Passed),
        ("<testcase time='0.000'/>", Error),
        ("<testcase failures='1' errors='0'/>", Failed),
        ("<TestCase><Failure/></TestCase>", Failed),
        ("<testcases><testcase><failure/></testcase></testcases>", Failed),
        ("<j:testcase xmlns:j='urn:j'><j:failure/></j:testcase>", Failed),
    ] {
        assert_eq!(one(case).verdict, verdict, "{case}");
    }
}

#[test]
fn a_failure_is_explained_by_whatever_the_harness_gave() {
    let test =
        one("<testcase><failure>a &lt; b\nat 3</failure><failure><![CDATA[<c>]]></failure></testcase>");
    assert_eq!((test.message.unwrap(), test.details.unwrap()), ("a < b".into(), "a < b\nat 3\n\n<c>".into()));
    let test = one("<testcase><failure message='Failed'/><system-out>no volts</system-out></testcase>");
    assert_eq!((test.message.unwrap(), test.details.unwrap()), ("Failed".into(), "no volts".into()));
}

#[test]
fn a_message_has_the_same_line_ends_however_the_file_was_saved() {
    let test = one("<testcase><failure message='a\r\nb\rc\nd&#13;e'/></testcase>");
    assert_eq!(test.message.unwrap(), "a\nb\nc\nd\re");
}

#[test]
fn output_that_xml_forbids_is_read_all_the_same() {
    let test = one("<testcase><failure message='&#27;[31mred'>\x1b\0 a & b &nbsp;&#0;</failure></testcase>");
    assert_eq!(test.message.unwrap(), "\x1b[31mred");
    assert_eq!(test.details.unwrap(), "\x1b\0 a & b &nbsp;&#0;");
}

#[test]
fn times_are_read_in_any_locale() {
    for (text, time) in [
        ("1.5", 1.5),
        ("1,234.5", 1234.5),
        ("0,25", 0.25),
        ("2s", 2.0),
        ("NaN", 0.0),
        ("-1", 0.0),
        ("1e308", 0.0),
    ] {
        assert_eq!(one(&format!("<testcase time='{text}'/>")).duration, time, "{text}");
    }
}

#[test]
fn suites_may_nest_or_follow_each_other_and_lend_their_names() {
    let text = "<testsuites><testsuite name='a'><testsuite name='b'><testcase name='1'/></testsuite>\
        <testcase name='2' classname='c'/></testsuite></testsuites><testsuite name='d'><testcase name='3'/></testsuite>";
    let names: Vec<String> = parse(text).unwrap().into_iter().map(|test| test.class + &test.name).collect();
    assert_eq!(names, ["b1", "c2", "d3"]);
}

#[test]
fn a_failure_outside_any_test_is_not_lost() {
    assert_eq!(
        verdicts("<testsuite errors='1'><testcase/><error message='crash'/></testsuite>"),
        [Passed, Error]
    );
    assert_eq!(
        verdicts("<testsuite><testcase><testcase><failure/></testcase></testcase></testsuite>"),
        [Passed, Failed]
    );
    let counted = "<testsuites errors='1'><testsuite errors='1'><testcase/></testsuite></testsuites>";
    assert_eq!(verdicts(counted), [Passed, Error]);
    assert_eq!(verdicts("<testsuite failures='1'><testcase><flakyFailure/></testcase></testsuite>"), [Flaky]);
}

#[test]
fn an_expected_failure_explains_one_counted_failure_and_no_more() {
    let suite = |count| {
        format!(
            "<testsuite failures='{count}'><testcase><skipped type='todo'/><failure/></testcase></testsuite>"
        )
    };
    assert_eq!(verdicts(&suite(1)), [Xfail]);
    assert_eq!(verdicts(&suite(2)), [Xfail, Error]);
}

#[test]
fn a_board_without_a_clock_still_passes_tests() {
    let zero = "timestamp='1970-01-01T00:00:00.000'";
    assert_eq!(
        verdicts(&format!("<testsuites {zero}><testcase result='completed' {zero}/></testsuites>")),
        [Passed]
    );
}

#[test]
fn the_tries_of_a_pytest_test_are_one_test() {
    let (a, b) = ("<testcase name='a'/>", "<testcase name='b'/>");
    let [failed, error] = ["failure", "error"].map(|mark| format!("<testcase name='a'><{mark}/></testcase>"));
    for (name, count, cases, expected) in [
        ("pytest", 2, [a, b, a], &[Flaky, Passed][..]),
        ("pytest", 1, [a, a, a], &[Flaky]),
        ("pytest", 1, [a, a, &failed], &[Failed]),
        ("pytest", 2, [&failed, &error, b], &[Failed, Error, Passed]),
        ("pytest", 2, [&failed, a, b], &[Failed, Passed, Passed]),
        ("pytest", 3, [a, a, b], &[Passed, Passed, Passed]),
        ("pytest", 0, [a, b, &error], &[Skipped, Skipped, Error]),
        ("surefire", 0, [a, a, b], &[Passed, Passed, Passed]),
    ] {
        let text = format!("<testsuite name='{name}' tests='{count}'>{}</testsuite>", cases.concat());
        assert_eq!(verdicts(&text), expected, "{text}");
    }
}

#[test]
fn what_may_be_a_planned_jest_test_is_no_pass() {
    let suite = |count| {
        format!(
            "<testsuite name='s' errors='0' failures='0' skipped='0' timestamp='' time='1' tests='{count}'>\
             <testcase name='a' time='0.002'/><testcase name='b' time='0'/></testsuite>"
        )
    };
    assert_eq!(verdicts(&suite(1)), [Passed, Skipped]);
    assert_eq!(verdicts(&suite(2)), [Passed, Passed]);
}

#[test]
fn only_xml_with_no_trace_of_junit_is_foreign() {
    for (text, is_foreign) in [
        ("<?xml version='1.0'?>\n<testng-results><suite/></testng-results>", true),
        ("<coverage><package>", true),
        ("<report><testcase><failure/></testcase></report>", false),
        ("<testsuite><testcase/>", false),
        ("crashed in <module>", false),
        ("", false),
    ] {
        assert_eq!(matches!(parse(text).unwrap_err(), ReadError::Foreign { .. }), is_foreign, "{text}");
    }
}

#[test]
fn what_is_not_junit_is_refused_with_the_cause() {
    for (text, cause) in [
        ("<robot/>", "--xunit"),
        ("3 passed", "not XML"),
        ("<testsuite>\n<testcase></testsuite>", "line 2"),
        ("<testsuite><testcase/>", "breaks off inside <testsuite>"),
        (&"<testsuite>".repeat(100_000), "64 deep"),
    ] {
        let refusal = parse(text).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

const SAMPLE: &str = "<testsuites><testsuite><testcase name='a'/><testcase name='b'>\
    <failure message='&lt;'><![CDATA[x]]></failure></testcase></testsuite></testsuites>";

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    assert!((1..SAMPLE.len()).all(|end| parse(&SAMPLE[..end]).is_err()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_escaped_message_comes_back_as_it_was(message in "x(?s:.*)x") {
        let escaped = quick_xml::escape::escape(&message);
        let test = one(&format!("<testcase><failure message=\"{escaped}\"/></testcase>"));
        prop_assert_eq!(test.message, Some(message.clone()));
    }

    #[test]
    fn damage_gives_tests_or_a_reason(at in 0..SAMPLE.len(), damage in "[<>/&;'=!?a\\[\\]é]{1,4}") {
        let damaged = format!("{}{damage}{}", &SAMPLE[..at], &SAMPLE[at..]);
        prop_assert!(parse(&damaged).map_or_else(|reason| !reason.to_string().is_empty(), |tests| tests.len() <= 3));
    }
}
