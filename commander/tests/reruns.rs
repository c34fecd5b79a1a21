//! Running cases again, by `--rerun-failed` and `resume --rerun-needed`, and what `coverage` makes of two runs.

use crate::parallel::MIXED;
use crate::support::{Finished, Workspace};

const CASES: &str = r#"<case id="A"><set variable="q" value="1"/></case>
    <case id="B"><step run="test -e mended"/><set variable="q" value="${late}"/></case>"#;

/// `B` fails at first, before it writes the value `late`.
fn mended_after_a_run(monitor: &str, late: &str) -> Workspace {
    let workspace =
        Workspace::with_schedule(&format!(r#"<variable name="late" value="{late}"/>{monitor}{CASES}"#));
    workspace.run(&[]).exits(1);
    workspace.file("mended", "").file("list.csv", "id\nR1\n")
}

fn again(workspace: &Workspace, options: &[&str]) -> Finished {
    workspace.commander(&[&["run", "schedule.xml", "--out", "again"], options].concat())
}

#[track_caller]
fn assert_coverage(workspace: &Workspace, status: &str) {
    for runs in [["out", "again"], ["again", "out"]] {
        let command = [&["coverage", "--requirements", "list.csv", "--format", "csv"][..], &runs].concat();
        workspace.commander(&command).prints(&format!("R1,{status}"));
    }
}

#[test]
fn a_monitor_that_passed_watches_the_steps_that_a_rerun_reaches_for_the_first_time() {
    let monitor =
        r#"<monitor id="M" verifies="R1" kind="forbidden"><on variable="q" equals="BAD"/></monitor>"#;
    let workspace = mended_after_a_run(monitor, "BAD");
    again(&workspace, &["--rerun-failed", "out"]).exits(1);
    assert_eq!(workspace.report_in("again").cases(), "M=failed B=passed");
    assert_coverage(&workspace, "failed");
}

const FIRES_IN_A: &str =
    r#"<on variable="q" equals="1"/><never variable="alarm" for="1ms"/></monitor><variable name="alarm"/>"#;

#[test]
fn a_monitor_that_never_fires_in_a_rerun_keeps_its_pass() {
    let workspace = mended_after_a_run(&format!(r#"<monitor id="M" verifies="R1">{FIRES_IN_A}"#), "2");
    again(&workspace, &["--rerun-failed", "out"]).exits(0);
    assert_coverage(&workspace, "verified");
}

#[test]
fn a_required_monitor_watches_a_rerun_but_need_not_fire_there() {
    for (late, verdicts, status) in
        [("2", "M=skipped B=passed", "verified"), ("0", "M=passed B=passed", "verified")]
    {
        let monitor = r#"<monitor id="M" verifies="R1" required="true">
            <on variable="q" max="1"/><never variable="q" equals="9" for="1ms"/></monitor>"#;
        let workspace = mended_after_a_run(monitor, late);
        again(&workspace, &["--rerun-failed", "out"]);
        assert_eq!(workspace.report_in("again").cases(), verdicts);
        assert_coverage(&workspace, status);
    }
}

#[test]
fn a_monitor_with_a_known_problem_watches_a_rerun_for_new_ones() {
    let monitor = r#"<monitor id="M" kind="forbidden" xfail="K" xfail-matches="q = 1"><on variable="q" min="1"/></monitor>"#;
    for (late, verdict, code) in [("2", "failed", 1), ("1", "xfail", 0), ("0", "skipped", 0)] {
        let workspace = mended_after_a_run(monitor, late);
        workspace.commander(&["list", "schedule.xml", "--rerun-failed", "out"]).exits(0).prints("B");
        again(&workspace, &["--rerun-failed", "out"]).exits(code);
        assert_eq!(workspace.report_in("again").cases(), format!("M={verdict} B=passed"));
    }
}

#[test]
fn a_monitor_is_not_cleared_by_a_run_without_the_case_that_broke_it() {
    let monitor = r#"<monitor id="M" verifies="R1" kind="forbidden"><on variable="q" equals="1"/></monitor>"#;
    let workspace = mended_after_a_run(monitor, "2");
    again(&workspace, &["--case", "B", "--case", "M"]).exits(0);
    assert_coverage(&workspace, "failed");
}

#[test]
fn a_failed_case_that_the_schedules_lack_is_named() {
    let failing = |id| format!(r#"<case id="{id}"><step run="test -e mended"/></case>"#);
    let workspace = Workspace::with_schedule(&(failing("Y") + &failing("Z")));
    workspace.run(&[]).exits(1);
    let workspace =
        workspace.file("mended", "").file("schedule.xml", format!("<schedule>{}</schedule>", failing("Y")));
    again(&workspace, &["--rerun-failed", "out"]).exits(0).says("not in the schedules given: Z");
}

#[test]
fn a_rerun_selects_the_failures_and_what_they_need() {
    let workspace = Workspace::with_schedule(MIXED);
    workspace.run(&[]).exits(1);
    workspace.write("fixed", "");
    again(&workspace, &["--rerun-failed", "out"]).exits(0);
    assert_eq!(workspace.report_in("again").cases(), "A=passed B=passed");
    workspace.commander(&["run", "schedule.xml", "--rerun-failed", "again"]).exits(0).says("no case failed");
    workspace.commander(&["list", "schedule.xml", "--rerun-failed", "again"]).exits(0);
    assert!(!workspace.path("runs").exists());
    workspace.write("other.xml", r#"<schedule><case id="other"><step run="false"/></case></schedule>"#);
    workspace.commander(&["run", "other.xml", "--rerun-failed", "again"]).exits(2).says("none of the cases");
}

#[test]
fn a_row_that_failed_is_run_again_wherever_it_has_moved() {
    let workspace = Workspace::with_schedule(r#"<case id="T" data="rows.csv"><check that="v != 0"/></case>"#);
    workspace.write("rows.csv", "v\n1\n2\n0\n");
    workspace.run(&[]).exits(1);
    workspace.write("rows.csv", "v\n1\n5\n2\n0\n");
    again(&workspace, &["--rerun-failed", "out"]).exits(1);
    assert_eq!(workspace.report_in("again").cases(), "T[2]=passed T[3]=passed T[4]=failed");
}

#[test]
fn a_rerun_keeps_the_settings_labels_and_expectations_that_are_not_given_again() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="a" value="0"/><variable name="b" value="0"/><variable name="c" value="0"/>
        <case id="A"><shell env="V=${a}${b}${c}">echo "$V" >>trail; false</shell></case>"#,
    )
    .file("one.xml", r#"<expectations name="one"><variable name="c" value="1"/></expectations>"#)
    .file("two.xml", r#"<expectations name="two"><variable name="c" value="2"/></expectations>"#);
    let words = |line: &'static str| line.split(' ').collect::<Vec<_>>();
    workspace.run(&words("--set a=1 --set b=1 --label x=1 --label y=1 --expectations one.xml")).exits(1);
    again(&workspace, &words("--rerun-failed out --set b=2 --label y=2"))
        .exits(1)
        .says("kept from out: --set a,");
    assert_eq!(Vec::from_iter(workspace.results("again").header.labels.into_values()), ["1", "2"]);
    workspace.commander(&words("run schedule.xml --rerun-failed again --expectations two.xml")).exits(1);
    assert_eq!(workspace.trail(), "111 121 122");
}

#[test]
fn a_rerun_asks_for_a_secret_again_and_drops_the_settings_of_a_schedule_that_is_left_out() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" secret="true" value="default"/><case id="A"><step run="false"/></case>"#,
    )
    .file("other.xml", r#"<schedule><variable name="v"/><case id="B"><step run="true"/></case></schedule>"#);
    workspace.run(&["other.xml", "--set", "key=hunter2", "--set", "v=1"]).exits(1);
    again(&workspace, &["--rerun-failed", "out"]).exits(2).says("give it again with --set key=VALUE");
    workspace.commander(&["list", "schedule.xml", "--rerun-failed", "out"]).exits(0).prints("A");
    again(&workspace, &["--rerun-failed", "out", "--set", "key=hunter2"]).exits(1).says("--set v is dropped");
}

#[test]
fn a_failed_teardown_that_a_rerun_does_not_reach_is_named_and_fails_it() {
    let untidy = r#"<teardown><step run="false"/></teardown><case id="A"><step run="true"/></case>"#;
    let workspace = Workspace::with_schedule(untidy);
    workspace.run(&[]).exits(1);
    again(&workspace, &["--rerun-failed", "out"]).exits(1).prints("error teardown");

    let workspace = Workspace::with_schedule(untidy)
        .file("other.xml", r#"<schedule><case id="B"><step run="test -e mended"/></case></schedule>"#);
    workspace.run(&["other.xml"]).exits(1);
    workspace.write("mended", "");
    again(&workspace, &["other.xml", "--rerun-failed", "out"])
        .exits(1)
        .says("the teardown of test went wrong");
    assert_eq!(workspace.report_in("again").cases(), "B=passed");
}

fn marking(word: &str) -> String {
    format!("<shell>echo {word} >>trail; test ! -e {word}-fails</shell>")
}

/// `C` needs `B`, which needs `A`. The run stops before `C`, where no operator answers.
fn stopped_before_c(fixture: &str) -> Workspace {
    let cases = [("A", ""), ("B", "needs='A'"), ("C", "needs='B'")]
        .map(|(id, needs)| format!("<case id='{id}' {needs}>{}</case>", marking(id)));
    let workspace = Workspace::with_schedule(&(fixture.to_owned() + &cases.concat()));
    workspace.run(&["--break", "C"]).exits(1);
    workspace.file("trail", "")
}

#[test]
fn resume_blocks_a_case_whose_need_a_set_up_or_teardown_may_have_undone() {
    for (element, part) in [("setup", "set-up"), ("teardown", "teardown")] {
        let workspace = stopped_before_c(&format!(r#"<{element}><step run="true"/></{element}>"#));
        workspace.commander(&["resume", "out"]).exits(1).prints("--rerun-needed");
        workspace.report().has("C=blocked").tells("C", &format!("{part} has run since"));
        workspace.commander(&["resume", "out", "--rerun-needed"]);
        workspace.report().has("A=passed B=passed C=passed");
        assert_eq!(workspace.trail(), "A B C");
    }
}

#[test]
fn a_needed_case_that_fails_when_it_is_run_again_lets_nothing_after_it_run() {
    let workspace = stopped_before_c(r#"<teardown><step run="true"/></teardown>"#).file("A-fails", "");
    workspace.commander(&["resume", "out", "--rerun-needed"]).exits(1).says("B is not run again");
    workspace.report().has("A=failed C=blocked");
    assert_eq!(workspace.trail(), "A");
}

#[test]
fn with_no_set_up_or_teardown_step_in_between_a_need_still_holds() {
    for options in [&[][..], &["--rerun-needed"]] {
        let workspace = stopped_before_c("");
        workspace.commander(&[&["resume", "out"], options].concat());
        assert_eq!(workspace.trail(), "C");
    }
}

#[test]
fn a_need_in_an_earlier_schedule_outlasts_the_one_set_up_that_any_run_has_in_between() {
    let fixture = r#"<setup><step run="true"/></setup><teardown><step run="true"/></teardown>"#;
    let case = |id, needs| format!("<case id='{id}' {needs}>{}</case>", marking(id));
    for (failing, at_first, in_all) in [("X", "passed", "A X Y B"), ("Y", "blocked", "A X Y A B")] {
        let later = format!("<schedule>{fixture}{}{}</schedule>", case("Y", ""), case("B", "needs='A'"));
        let workspace = Workspace::with_schedule(&format!("{fixture}{}{}", case("A", ""), case("X", "")))
            .file("later.xml", later)
            .file(&format!("{failing}-fails"), "");
        workspace.run(&["later.xml", "--fail-fast"]).exits(1);
        workspace.commander(&["resume", "out"]);
        workspace.report().has(&format!("B={at_first}"));
        workspace.commander(&["resume", "out", "--rerun-needed"]);
        assert_eq!(workspace.trail(), in_all);
    }
}
