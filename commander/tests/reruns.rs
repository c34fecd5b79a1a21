//! `--rerun-failed` beside tables and a schedule's monitors, and what `coverage` makes of the two runs.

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

const FIRES_IN_A: &str = r#"<on variable="q" equals="1"/><never variable="alarm" for="1ms"/></monitor>"#;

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
    workspace.commander(&["run", "schedule.xml", "--rerun-failed", "again"]).exits(2).says("none failed");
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
