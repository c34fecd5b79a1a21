//! `commander coverage`: the status of each requirement, and the forms of the matrix.

use crate::support::Workspace;
use crate::support::browser::Browser;
use crate::support::runs::{case_with, ids};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

const ONE: &str = r#"verifies="R1""#;

fn listing(ids: &str) -> Workspace {
    Workspace::new().file("list.csv", format!("id\n{}\n", ids.replace(' ', "\n")))
}

fn coverage(workspace: &Workspace, arguments: &[&str], code: i32) -> Value {
    let command = [&["coverage", "--requirements", "list.csv", "--format", "json"], arguments].concat();
    serde_json::from_str(&workspace.commander(&command).exits(code).stdout).unwrap()
}

fn statuses(matrix: &Value) -> Vec<&str> {
    matrix["requirements"].as_array().unwrap().iter().map(|line| line["status"].as_str().unwrap()).collect()
}

fn remarks(matrix: &Value) -> Vec<String> {
    let remarks = matrix["requirements"][0]["remarks"].as_array().unwrap().iter();
    remarks.map(|remark| ["kind", "run", "at"].map(|key| remark[key].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn each_requirement_gets_the_status_that_its_cases_earn() {
    let workspace = listing("verified partial failed known idle unselected uncovered");
    let cases = [
        ("A", "verified partial failed known unselected typo", "passed"),
        ("B", "verified", "flaky"),
        ("C", "verified", "xpass"),
        ("D", "partial idle", "skipped"),
        ("E", "idle", "blocked"),
        ("F", "failed", "error"),
        ("G", "known", "xfail"),
        ("left-out", "unselected", "passed"),
    ];
    let cases =
        cases.map(|(id, verifies, verdict)| case_with(id, &format!("verifies='{verifies}'"), verdict));
    workspace.record("run", &cases.concat(), &["--case", "?"]);
    let matrix = coverage(&workspace, &["run"], 1);
    assert_eq!(
        statuses(&matrix),
        ["verified", "partial", "failed", "failed", "not-run", "partial", "uncovered"]
    );
    assert_eq!(matrix["requirements"][0]["cases"], json!(["A", "B", "C"]));
    assert_eq!(matrix["requirements"][5]["cases"], json!(["left-out", "A"]));
    assert_eq!(ids(&matrix["unknown"]), ["typo"]);
    let shown = workspace.commander(&["coverage", "run", "--requirements", "list.csv"]).exits(1);
    shown.prints("1 of 7 requirements verified; 2 partial, 2 failed, 1 not-run, 1 uncovered").prints("typo");
}

#[test]
fn the_latest_verdict_counts_in_any_order_and_the_earlier_failure_is_shown() {
    let workspace = listing("R1");
    workspace.record("1", &case_with("A", ONE, "failed"), &[]);
    workspace.record("2", &case_with("A", ONE, "passed"), &[]);
    workspace.record("3", &case_with("A", ONE, "failed"), &[]);
    for runs in [&["1", "2"][..], &["2", "1"], &["1", "2", "./1"]] {
        assert_eq!(remarks(&coverage(&workspace, runs, 0)), ["earlier-failure 1 A"]);
    }
    assert_eq!(statuses(&coverage(&workspace, &["3", "2"], 1)), ["failed"]);
}

#[test]
fn a_failure_after_resume_is_later_than_a_pass_while_the_run_stood_still() {
    let cases = r#"<case id="first"><step run="true"/></case>
        <case id="A" verifies="R1"><step run="test ! -e broken"/></case>"#;
    let workspace = listing("R1");
    workspace.record("1", cases, &[]);
    let journal = workspace.read("1/journal.jsonl");
    workspace.write("1/journal.jsonl", &journal[..journal.rfind("attempt-started").unwrap()]);
    workspace.record("2", cases, &[]);
    workspace.write("broken", "");
    workspace.commander(&["resume", "1"]).exits(1);
    assert_eq!(statuses(&coverage(&workspace, &["1", "2"], 1)), ["failed"]);
}

#[test]
fn runs_of_different_selections_add_up() {
    let workspace = listing("R1");
    let cases = case_with("A", ONE, "passed") + &case_with("B", ONE, "passed");
    workspace.record("1", &cases, &["--case", "A"]);
    workspace.record("2", &cases, &["--case", "B"]);
    assert_eq!(statuses(&coverage(&workspace, &["1"], 1)), ["partial"]);
    assert_eq!(statuses(&coverage(&workspace, &["1", "2"], 0)), ["verified"]);
}

#[test]
fn an_old_pass_does_not_verify_what_the_case_has_only_since_come_to_name() {
    let workspace = listing("R1 R2");
    workspace.record("1", &case_with("A", ONE, "passed"), &[]);
    let cases = case_with("A", "verifies='R1 R2'", "passed") + &case_with("B", "", "passed");
    workspace.record("2", &cases, &["--case", "B"]);
    assert_eq!(statuses(&coverage(&workspace, &["1", "2"], 1)), ["verified", "not-run"]);
}

#[test]
fn a_namesake_in_another_schedule_hides_no_failure() {
    let other = format!("<schedule name='other'>{}</schedule>", case_with("A", ONE, "passed"));
    let workspace = listing("R1").file("other.xml", other);
    workspace.record("1", &case_with("A", ONE, "failed"), &[]);
    workspace.commander(&["run", "other.xml", "--out", "2"]).exits(0);
    assert_eq!(statuses(&coverage(&workspace, &["1", "2"], 1)), ["failed"]);
}

#[test]
fn schedules_that_are_only_named_after_their_files_are_not_taken_for_one() {
    let workspace = listing("R1");
    for (folder, verdict) in [("power", "failed"), ("thermal", "passed")] {
        let file = format!("{folder}/schedule.xml");
        workspace.write(&file, format!("<schedule>{}</schedule>", case_with("A", ONE, verdict)));
        workspace.commander(&["run", &file, "--out", &format!("{folder}/run")]);
    }
    assert_eq!(statuses(&coverage(&workspace, &["power/run", "thermal/run"], 1)), ["failed"]);
    workspace.write("power/schedule.xml", workspace.read("thermal/schedule.xml"));
    let mut mended = workspace.command(&["run", "schedule.xml", "--out", "again"]);
    assert!(mended.current_dir(workspace.path("power")).output().unwrap().status.success());
    coverage(&workspace, &["power/run", "thermal/run", "power/again"], 0);
}

#[test]
fn files_are_one_by_where_they_are_and_not_by_how_they_were_typed() {
    let workspace = listing("R1");
    let run = |folder: &str, file: &str, out: &str| {
        let mut command = workspace.command(&["run", file, "--out", &format!("../{out}")]);
        command.current_dir(workspace.path(folder)).output().unwrap();
    };
    for (folder, verdict) in [("power", "failed"), ("thermal", "passed")] {
        let (cases, top) = (case_with("A", ONE, verdict), r#"<include file="cases.xml"/></schedule>"#);
        workspace.write(&format!("{folder}/cases.xml"), format!("<schedule>{cases}</schedule>"));
        workspace.write(&format!("{folder}/all.xml"), format!("<schedule>{top}"));
        run(folder, "all.xml", &format!("of-{folder}"));
    }
    assert_eq!(statuses(&coverage(&workspace, &["of-power", "of-thermal"], 1)), ["failed"]);
    workspace.write("power/cases.xml", workspace.read("thermal/cases.xml"));
    run("thermal", "../power/cases.xml", "mended");
    coverage(&workspace, &["of-power", "of-thermal", "mended"], 0);

    let case = format!(r#"<schedule><case id="B" {ONE}><step run="test -e mended"/></case></schedule>"#);
    for folder in ["here", "there"] {
        workspace.write(&format!("{folder}/moved.xml"), &case);
        workspace.write("there/mended", "");
        run(folder, "moved.xml", &format!("of-{folder}"));
    }
    coverage(&workspace, &["of-here", "of-there"], 0);
}

#[test]
fn sorting_a_table_does_not_verify_the_row_that_failed() {
    let cases = r#"<case id="T" data="rows.csv" verifies="R1"><check that="v == 1"/></case>"#;
    let workspace = listing("R1").file("rows.csv", "v\n1\n2\n");
    workspace.record("1", cases, &[]);
    workspace.write("rows.csv", "v\n2\n1\n");
    workspace.record("2", cases, &["--case", "T[2]"]);
    assert_eq!(statuses(&coverage(&workspace, &["1", "2"], 1)), ["partial"]);
    workspace.record("3", cases, &["--rerun-failed", "1"]);
    assert_eq!(workspace.report_in("3").cases(), "T[1]=failed T[2]=passed");
}

#[test]
fn the_table_of_runs_shows_their_settings_but_no_secret() {
    let workspace = listing("R1");
    let declared = r#"<variable name="station"/><variable name="key" secret="true"/>"#.to_owned();
    workspace.record(
        "run",
        &(declared + &case_with("A", ONE, "passed")),
        &["--set", "station=NNO", "--set", "key=hunter2"],
    );
    let shown =
        workspace.commander(&["coverage", "run", "--requirements", "list.csv"]).prints("--set station=NNO");
    assert!(!shown.stdout.contains("hunter2"));
}

#[test]
fn a_passing_round_hides_no_failing_one() {
    let workspace = listing("R1");
    let second_fails =
        r#"<case id="A" verifies="R1"><shell>echo >>rounds; [[ $(wc -l rounds) != 2* ]]</shell></case>"#;
    workspace.record("1", second_fails, &["--repeat", "3"]);
    assert_eq!(statuses(&coverage(&workspace, &["1"], 1)), ["failed"]);
    workspace.record("2", second_fails, &[]);
    assert_eq!(remarks(&coverage(&workspace, &["1", "2"], 0)), ["earlier-failure 1 A#2"]);
}

#[test]
fn runs_whose_labels_conflict_are_refused_unless_mixed() {
    let workspace = listing("R1");
    for (run, label) in [("1", "release=4.1"), ("2", "site=KIR"), ("3", "release=4.2")] {
        workspace.record(run, &case_with("A", ONE, "passed"), &["--label", label]);
    }
    coverage(&workspace, &["1", "2"], 0);
    let refused = workspace.commander(&["coverage", "1", "2", "3", "--requirements", "list.csv"]).exits(2);
    refused.says("release").says("4.1").says("4.2").says("--mixed");
    coverage(&workspace, &["1", "2", "3", "--mixed"], 0);
}

#[test]
fn retries_and_skipped_steps_stand_beside_a_verified_requirement() {
    let workspace = listing("R1");
    let skips = r#"<case id="B" verifies="R1"><step run="true"/><step id="extra" run="true" if="false"/></case>
        <case id="C" verifies="R1"><poll every="1ms"><shell>mkdir polled || exit 0; exit 1</shell></poll></case>"#;
    workspace.record("run", &(case_with("A", ONE, "flaky") + skips), &[]);
    assert_eq!(remarks(&coverage(&workspace, &["run"], 0)), ["retry run A/1", "skipped run B/extra"]);
}

#[test]
fn text_is_no_formula_in_the_csv_and_no_markup_on_the_page() {
    let list = "id,text\n=R1,\"=HYPERLINK(\"\"x\"\")\"\nR2,@SUM(A1) <script>alert(1)</script>\n";
    let workspace = Workspace::new().file("list.csv", list);
    workspace.record("run", &case_with("A", "verifies='=R1 +R3'", "passed"), &[]);
    let matrix =
        |format| workspace.commander(&["coverage", "run", "--requirements", "list.csv", "--format", format]);
    let expected = "id,status,cases,verdicts,runs,remarks,text\n\
        '=R1,verified,A,passed,run,,\"'=HYPERLINK(\"\"x\"\")\"\n\
        R2,uncovered,,,,,'@SUM(A1) <script>alert(1)</script>\n\
        '+R3,unknown,A,passed,run,,\n";
    assert_eq!(matrix("csv").exits(1).stdout, expected);
    assert!(!matrix("html").exits(1).prints("alert(1)").stdout.contains("<script>alert"));
}

#[test]
fn a_waiver_is_shown_and_verifies_nothing() {
    let workspace = Workspace::with_schedule(&case_with("A", ONE, "failed")).file("list.csv", "id\nR1\n");
    let mut command =
        workspace.command(&["run", "schedule.xml", "--out", "run", "--step", "--operator", "night"]);
    let mut run = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    run.stdin.take().unwrap().write_all(b"next\nwaive agreed in NCR-7\n").unwrap();
    run.wait().unwrap();
    assert_eq!(remarks(&coverage(&workspace, &["run"], 1)), ["waiver run A/1"]);
    workspace.commander(&["coverage", "run", "--requirements", "list.csv"]).prints("NCR-7");
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_shows_the_matrix_in_a_browser_and_filters_it_by_status() {
    let workspace = listing("R1 R2");
    workspace.record("run", &case_with("A", ONE, "passed"), &[]);
    let page = workspace.commander(&["coverage", "run", "--requirements", "list.csv", "--format", "html"]);
    workspace.write("matrix.html", page.stdout);
    let mut browser = Browser::open(&workspace.path("matrix.html"));
    assert_eq!(browser.texts(".matrix tbody tr"), ["R1 verified A passed", "R2 uncovered"]);
    browser.click("#show-verified");
    assert_eq!(browser.texts(".matrix tbody tr"), ["R2 uncovered"]);
    browser.assert_untroubled();
}

#[test]
fn a_known_problem_among_imported_tests_verifies_nothing() {
    let tests = r#"<testsuite><testcase name="a"/><testcase name="b"><skipped type="pytest.xfail"/></testcase></testsuite>"#;
    let workspace = listing("R1").file("tests.xml", tests);
    let step = r#"<step run="cp tests.xml ${case.dir}" results="${case.dir}/tests.xml"/>"#;
    workspace.record("1", &format!(r#"<case id="A" {ONE}>{step}</case>"#), &[]);
    let matrix = coverage(&workspace, &["1"], 1);
    assert_eq!(statuses(&matrix), ["failed"]);
    assert_eq!(
        matrix["requirements"][0]["evidence"][0]["message"],
        "A/1: the imported test b is a known problem"
    );
}

#[test]
fn an_id_in_other_letter_case_counts_against_a_requirement_but_never_for_it() {
    let workspace = listing("R1 R2 R3 R4 Ra RA");
    let cases = [
        ("A", "R1 R2 R4 Ra", "passed"),
        ("B", "r1 RA", "failed"),
        ("C", "r2", "skipped"),
        ("D", "r3 r4", "passed"),
    ];
    let cases =
        cases.map(|(id, verifies, verdict)| case_with(id, &format!("verifies='{verifies}'"), verdict));
    workspace.record("1", &cases.concat(), &[]);
    let matrix = coverage(&workspace, &["1"], 1);
    assert_eq!(statuses(&matrix), ["failed", "partial", "uncovered", "verified", "verified", "failed"]);
    assert_eq!(remarks(&matrix), ["misspelling 1 B"]);
    assert_eq!(ids(&matrix["unknown"]), ["r1", "r2", "r3", "r4"]);
}
