//! `results=`: the tests in a JUnit file that a step wrote.

use crate::support::{Workspace, outside_data, repository};
use commander::record::{StepOutcome, Verdict};
use std::process::Command;

const PASSING: &str = r#"<testsuite name="suite"><testcase name="heats"/></testsuite>"#;
const FAILING: &str = r#"<testsuite name="suite"><testcase name="heats"/>
    <testcase name="cools"><failure message="too warm"/></testcase></testsuite>"#;

fn with_steps(steps: &str) -> Workspace {
    let workspace = Workspace::with_schedule(&format!(r#"<case id="A">{steps}</case>"#));
    workspace.file("passing.xml", PASSING).file("failing.xml", FAILING)
}

#[track_caller]
fn outcomes(workspace: &Workspace, code: i32) -> Vec<StepOutcome> {
    workspace.run(&[]).exits(code);
    workspace.results("out").steps.held().map(|step| step.outcome.clone()).collect()
}

fn importing(content: impl AsRef<[u8]>, code: i32) -> StepOutcome {
    let workspace =
        with_steps(r#"<step run="cp given.xml new.xml" results="new.xml"/>"#).file("given.xml", content);
    outcomes(&workspace, code).remove(0)
}

fn verdicts(outcome: &StepOutcome) -> String {
    outcome.tests.iter().map(|test| test.verdict.name()).collect::<Vec<_>>().join(" ")
}

fn copies(workspace: &Workspace) -> Vec<String> {
    let results = workspace.results("out");
    results.cases[0].attempts[0].files.iter().map(|file| workspace.read(&format!("out/{file}"))).collect()
}

#[test]
fn a_failing_test_fails_a_step_that_exits_0_and_is_in_every_report() {
    let workspace = with_steps(r#"<step run="cp failing.xml new.xml" results="new.xml"/>"#);
    let outcome = outcomes(&workspace, 1).remove(0);
    assert_eq!(
        (outcome.verdict, outcome.message.unwrap()),
        (Verdict::Failed, "1 of 2 tests failed: cools".into())
    );
    for report in ["out/report.xml", "out/junit.xml", "out/report.html"].map(|name| workspace.read(name)) {
        assert!(report.contains("heats") && report.contains("too warm"), "{report}");
    }
}

#[test]
fn passing_tests_do_not_redeem_a_wrong_result_or_a_crash() {
    for (ending, verdict) in
        [("exit 0", Verdict::Passed), ("exit 3", Verdict::Failed), ("kill -9 $$", Verdict::Error)]
    {
        let workspace =
            with_steps(&format!(r#"<shell results="new.xml">cp passing.xml new.xml; {ending}</shell>"#));
        let outcome = outcomes(&workspace, i32::from(verdict != Verdict::Passed)).remove(0);
        assert_eq!((outcome.verdict, outcome.tests.len()), (verdict, 1));
    }
}

#[test]
fn missing_stale_empty_and_broken_results_are_errors() {
    for (script, results, cause) in [
        ("true", "new.xml", "missing"),
        ("exit 1", "new.xml", "missing"),
        ("mkdir new", "new", "missing"),
        ("mkfifo new.xml", "new.xml", "missing"),
        ("true", "passing.xml", "stale"),
        ("touch new.xml", "new.xml", "empty"),
        ("echo '&lt;testsuites/>' >new.xml", "new.xml", "empty"),
        ("head -c 48 failing.xml >new.xml", "new.xml", "breaks off"),
    ] {
        let outcome =
            outcomes(&with_steps(&format!("<shell results='{results}'>{script}</shell>")), 1).remove(0);
        let message = outcome.message.unwrap();
        assert!(outcome.verdict == Verdict::Error && message.contains(cause), "{script}: {message}");
    }
}

#[test]
fn a_file_written_again_at_once_is_fresh_and_one_left_by_the_step_before_is_stale() {
    let again = r#"<repeat times="5"><step run="cp passing.xml new.xml" results="new.xml"/></repeat>"#;
    let outcomes = outcomes(&with_steps(&format!(r#"{again}<step run="true" results="new.xml"/>"#)), 1);
    assert_eq!((outcomes[0].verdict, outcomes[6].verdict), (Verdict::Passed, Verdict::Error));
}

#[test]
fn a_suite_in_which_nothing_ran_is_no_pass() {
    assert_eq!(
        importing("<testsuite><testcase><skipped/></testcase></testsuite>", 1).verdict,
        Verdict::Skipped
    );
}

#[test]
fn a_folder_gives_the_files_that_the_step_wrote_in_it() {
    let workspace = with_steps(
        r#"<shell results="reports">cp passing.xml reports/a.xml; cp passing.xml reports/b.xml
        touch reports/a.txt</shell>"#,
    );
    assert_eq!(verdicts(&outcomes(&workspace.file("reports/old.xml", FAILING), 0)[0]), "passed passed");
}

/// The outcome of a script that has `a.xml`, `x[1].xml`, `ü/b.xml`, `ü/deep/c.XML` and `ü/deep/d.junit` to show.
fn tree_with(script: &str, results: &str) -> (Workspace, StepOutcome) {
    let workspace = with_steps(&format!(
        r#"<shell results="{results}">mkdir -p new/ü/deep; cd new
        for name in a.xml 'x[1].xml' ü/b.xml ü/deep/c.XML ü/deep/d.junit; do
          sed "s|heats|$name|" ../passing.xml >"$name"
        done; {script}</shell>"#
    ));
    workspace.run(&[]);
    let outcome = workspace.results("out").steps.held().next().unwrap().outcome.clone();
    (workspace, outcome)
}

#[test]
fn a_folder_is_read_to_any_depth_and_a_glob_as_in_a_shell_and_each_file_once() {
    for (results, expected) in [
        ("new", "a.xml x[1].xml ü/b.xml ü/deep/c.XML"),
        (".", "a.xml x[1].xml ü/b.xml ü/deep/c.XML"),
        ("new/*.xml", "a.xml x[1].xml"),
        ("new/x[1].xml", "x[1].xml"),
        ("new/x[1]*", "x[1].xml"),
        ("new/?/b.xml", "ü/b.xml"),
        ("**/*.junit", "ü/deep/d.junit"),
        ("new/**/deep", "ü/deep/c.XML"),
    ] {
        let (_, outcome) = tree_with("ln -s a.xml same.xml; ln -s . ü/deep/round", results);
        let names: Vec<&str> = outcome.tests.iter().map(|test| &*test.name).collect();
        assert_eq!((outcome.verdict, names.join(" ")), (Verdict::Passed, expected.into()), "{results}");
    }
}

#[test]
fn beside_good_files_only_xml_of_another_kind_is_passed_over() {
    for (script, results, verdict) in [
        ("echo '&lt;coverage/>' >ü/e.xml", "new", Verdict::Passed),
        ("echo '&lt;coverage/>' >e.xml", "new/e*", Verdict::Error),
        ("cp ../failing.xml ü/deep/a.xml", "new", Verdict::Failed),
        ("touch ü/e.xml", "new", Verdict::Error),
        ("head -c 48 ../failing.xml >ü/e.xml", "new", Verdict::Error),
        ("ln -s absent ü/e.xml", "new", Verdict::Error),
        ("true", "new/TETS-*.xml", Verdict::Error),
    ] {
        assert_eq!(tree_with(script, results).1.verdict, verdict, "{script}");
    }
}

#[test]
fn files_of_one_name_each_have_their_copy() {
    let (workspace, _) = tree_with("cp ../failing.xml ü/a.xml", "new/**/a.xml");
    assert_eq!(copies(&workspace), [&PASSING.replace("heats", "a.xml"), FAILING]);
}

#[test]
fn an_old_report_that_a_step_only_moves_is_stale() {
    let workspace = with_steps(r#"<shell results="reports">cd reports; mkdir old; mv a.xml old</shell>"#);
    assert!(
        outcomes(&workspace.file("reports/a.xml", PASSING), 1)[0].message.as_ref().unwrap().contains("stale")
    );
}

#[test]
fn tests_that_a_file_of_totals_repeats_count_once() {
    let suite = |cases: &[(&str, f32)]| {
        let cases = cases.iter().map(|(name, time)| format!("<testcase name='{name}' time='{time}'/>"));
        format!("<testsuite>{}</testsuite>", String::from_iter(cases))
    };
    let workspace = with_steps(r#"<step run="cp -R given new" results="new"/>"#)
        .file("given/a.xml", suite(&[("a", 0.25)]))
        .file("given/again.xml", suite(&[("a", 0.5)]))
        .file("given/totals.xml", suite(&[("a", 0.25), ("b", 1.0)]));
    assert_eq!(outcomes(&workspace, 0)[0].tests.len(), 3);
}

#[test]
fn a_report_that_is_finished_just_after_the_step_is_read_whole_and_once() {
    let workspace = with_steps(
        r#"<shell results="${case.dir}">report=$COMMANDER_CASE_DIR/report.xml; head -c 48 failing.xml >"$report"
        { until [ -d "$COMMANDER_CASE_DIR/results" ]; do sleep 0.01; done; cat failing.xml >"$report"; } &amp;</shell>"#,
    );
    assert_eq!(verdicts(&outcomes(&workspace, 1)[0]), "passed failed");
}

#[test]
#[ignore = "needs Node.js"]
fn a_todo_of_node_that_fails_is_expected() {
    let workspace = with_steps(
        r#"<step run="node --test --test-reporter=junit --test-reporter-destination=new.xml t.mjs" results="new.xml"/>"#,
    );
    workspace.write(
        "t.mjs",
        "import {describe, test} from 'node:test';
         describe('heater', () => { test('heats', () => {}); test('trips', {todo: true}, () => { throw 1 }) })",
    );
    assert_eq!(verdicts(&outcomes(&workspace, 0)[0]), "passed xfail");
}

#[test]
fn the_file_of_every_try_is_kept() {
    let workspace = with_steps(
        r#"<shell results="new.xml" retries="1">cp failing.xml new.xml; cp passing.xml failing.xml</shell>"#,
    );
    assert_eq!(outcomes(&workspace, 0)[1].verdict, Verdict::Flaky);
    assert_eq!(copies(&workspace), [FAILING, PASSING]);
}

#[test]
fn a_secret_is_masked_in_the_copy_and_in_a_shortened_message() {
    let message = "hunter&amp;2".repeat(500);
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" value="hunter&amp;2" secret="true"/>
           <case id="A"><step run="cp given.xml new.xml" results="new.xml"/></case>"#,
    );
    workspace.write("given.xml", FAILING.replace("too warm", &message));
    let message = outcomes(&workspace, 1).remove(0).tests.remove(1).message.unwrap();
    assert!(message.len() < 1100 && message.chars().all(|letter| "* […]".contains(letter)), "{message}");
    assert!(!copies(&workspace)[0].contains("hunter"));
}

#[test]
fn a_secret_is_masked_in_copies_that_escape_it_or_are_utf16() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" value="hunter&amp;2" secret="true"/>
           <case id="A" name="hunter&amp;2" data="rows.csv"><step run="cp given.xml new.xml" results="new.xml"/></case>"#,
    );
    workspace.write("given.xml", wide(&format!("\u{feff}{}", FAILING.replace("too warm", "hunter&#38;2"))));
    workspace.write("rows.csv", wide("\u{feff}word\nhunter&2\n"));
    workspace.run(&[]).exits(1);
    assert!(copies(&workspace)[0].contains(r#"message="***""#));
    assert!(workspace.read("out/inputs/schedule.xml").contains(r#"name="***""#));
    assert_eq!(workspace.read("out/inputs/rows.csv"), "\u{feff}word\n***\n");
}

#[test]
fn one_known_failure_among_the_tests_hides_no_other() {
    let step = r#"<shell results="new.xml" xfail="SPR-1" xfail-matches="cools">cat failing.xml | tee new.xml</shell>"#;
    assert_eq!(outcomes(&with_steps(step), 0)[0].verdict, Verdict::Xfail);
    let both = FAILING.replace(r#""heats"/>"#, r#""heats"><error/></testcase>"#);
    assert_eq!(outcomes(&with_steps(step).file("failing.xml", both), 1)[0].verdict, Verdict::Failed);
}

#[test]
fn other_encodings_and_bad_bytes_are_read() {
    let wide: Vec<u8> = format!("\u{feff}{PASSING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(importing(wide, 0).tests[0].name, "heats");
    let suite = b"<testsuite><testcase name='20 \xB0C'/></testsuite>";
    assert_eq!(
        importing([&b"<?xml version='1.0' encoding='ISO-8859-1'?>"[..], suite].concat(), 0).tests[0].name,
        "20 °C"
    );
    assert_eq!(importing(suite, 0).tests[0].name, "20 \u{fffd}C");
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_files_of_other_harnesses_from_outside_data_are_read() {
    for (name, expected) in [
        ("googletest", "passed failed failed skipped"),
        ("pytest", "passed skipped passed failed passed"),
        ("surefire", "passed failed passed failed skipped"),
    ] {
        let path = outside_data(&format!("junit/{name}.xml"));
        assert_eq!(verdicts(&importing(std::fs::read(path).unwrap(), 1)), expected, "{name}");
    }
}

/// Runs one case of a copy of the example, with the real harness, before and after breaking what it tests.
fn run_example(tag: &str, (file, right, wrong): (&str, &str, &str)) -> [String; 2] {
    let workspace = Workspace::new();
    let example = repository().join("examples/harnesses/.");
    assert!(Command::new("cp").arg("-R").arg(example).arg(workspace.path("")).status().unwrap().success());
    [("whole", Verdict::Passed), ("broken", Verdict::Failed)].map(|(folder, verdict)| {
        workspace.commander(&["run", "schedule.xml", "--tag", tag, "--out", folder]);
        let outcome = workspace.results(folder).steps.held().next().unwrap().outcome.clone();
        assert_eq!(outcome.verdict, verdict, "{tag}, from scripts/install-test-tools: {:?}", outcome.message);
        workspace.write(file, workspace.read(file).replace(right, wrong));
        let mut verdicts: Vec<&str> = outcome.tests.iter().map(|test| test.verdict.name()).collect();
        verdicts.sort_unstable();
        verdicts.join(" ")
    })
}

#[test]
#[ignore = "needs pytest"]
fn the_example_runs_a_pytest_suite() {
    let found = run_example("pytest", ("pytest/packet.py", "11 bits", "the header"));
    assert_eq!(found, ["passed passed passed passed passed", "failed passed passed passed passed"]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn the_example_runs_a_nextest_suite() {
    assert_eq!(
        run_example("nextest", ("checksum/src/lib.rs", "0xFFFF", "0")),
        ["passed passed", "failed passed"]
    );
}

#[test]
#[ignore = "needs Robot Framework"]
fn the_example_runs_a_robot_framework_procedure() {
    assert_eq!(
        run_example("robot", ("robot/archive.robot", "pass-18", "pass-17")),
        ["passed passed", "failed passed"]
    );
}
