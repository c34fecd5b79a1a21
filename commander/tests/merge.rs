//! `commander merge`: what it keeps, what it refuses, and that every reading command serves the result.

use crate::support::browser::Browser;
use crate::support::runs::case_with;
use crate::support::{Live, Workspace};
use commander::record::{Results, Verdict};
use rustix::process::Signal;
use serde_json::Value;
use std::fs;

const MIXED: &str = r#"
<variable name="station" value="KIR"/>
<setup><shell>echo set up; echo 1 >"$COMMANDER_CASE_DIR/made.txt"</shell></setup>
<block name="leave"><param name="word"/>
  <shell env="WORD=${word}">echo $WORD; echo $WORD >"$COMMANDER_CASE_DIR/left.txt"; var_set interpretation $WORD</shell>
</block>
<case id="A" verifies="R1" tags="level-c affirmative"><call block="leave" word="ay"/></case>
<case id="B" verifies="R2" tags="level-c indeterminate"><call block="leave" word="bee"/></case>
<case id="C" verifies="R2" tags="level-c affirmative"><shell retries="1">mkdir "$COMMANDER_CASE_DIR/tried" || exit 0; exit 1</shell></case>
<case id="D" verifies="R3" tags="level-c negative"><shell>echo broken >&amp;2; test -e mended</shell></case>
<case id="E" verifies="R4" tags="slow level-b negative"><step run="true"/></case>"#;

/// Every case and step with its verdict, in the order of the reports.
fn outline(results: &Results) -> Vec<String> {
    let lines = results.cases.iter().flat_map(|case| {
        let steps = case.attempts.iter().flat_map(|attempt| results.descend(&attempt.steps));
        let steps = steps.map(|step| format!("{} {} {}", step.info.id, step.verdict(), step.retried));
        [format!("{} {}", case.info.id, case.verdict)].into_iter().chain(steps)
    });
    lines.chain(results.left_out.iter().map(|case| format!("without {}", case.id))).collect()
}

/// The cases `A` to `D`, of which those named wait in their step for the file `go`.
fn pausing(ids: &str) -> Workspace {
    let case = |id| {
        let pause = if ids.contains(id) { "until [ -e go ]; do sleep 0.02; done" } else { "" };
        format!(r#"<case id="{id}"><shell>echo {id} >>trail; {pause}</shell></case>"#)
    };
    Workspace::with_schedule(&format!(
        r#"<setup><step run="true"/></setup>{}"#,
        ["A", "B", "C", "D"].map(case).concat()
    ))
}

fn start_shard(workspace: &Workspace, number: u32, until: &str) -> Live {
    let arguments =
        ["run", "schedule.xml", "--shard", &format!("{number}/2"), "--out", &format!("shard-{number}")];
    let live = Live::start(workspace.command(&arguments));
    workspace.await_trail(until);
    live
}

#[test]
fn a_merged_run_has_the_results_of_a_local_one() {
    let workspace = Workspace::with_schedule(MIXED);
    let options = ["--skip-tag", "slow", "--repeat", "2"];
    workspace.commander(&[&["run", "schedule.xml", "--out", "local"], &options[..]].concat()).exits(1);
    let mut shards = workspace.shards(3, &options);
    shards.reverse();
    workspace.merge(&shards).exits(1).prints("FAILED").prints("broken").prints("1, on ");
    let merged = workspace.results("out");
    assert_eq!(outline(&merged), outline(&workspace.results("local")));
    for shard in &shards {
        let own = workspace.results(shard);
        let (alone, joined) = (&own.cases[0], merged.case(&own.cases[0].info.id).unwrap());
        let apart = own.clock(alone.attempts[0].started) - merged.clock(joined.attempts[0].started);
        assert!(apart.num_milliseconds() == 0 && (alone.duration() - joined.duration()).abs() < 1e-5);
    }
}

#[test]
fn it_holds_all_the_evidence_when_the_shards_are_gone() {
    let workspace = Workspace::with_schedule(MIXED);
    let shards = workspace.shards(2, &[]);
    workspace.merge(&shards).exits(1);
    shards.iter().for_each(|shard| fs::remove_dir_all(workspace.path(shard)).unwrap());
    let steps = workspace.steps();
    assert_eq!([steps.stdout("A/1/1"), steps.stdout("B/1/1")], ["ay\n", "bee\n"]);
    let left = |attempt: &commander::record::Attempt| workspace.read(&format!("out/{}", attempt.files[0]));
    assert_eq!(["A", "B"].map(|id| left(&steps.results.case(id).unwrap().attempts[0])), ["ay\n", "bee\n"]);
    assert_eq!(steps.results.schedules[0].attempts.iter().map(left).collect::<Vec<_>>(), ["1\n", "1\n"]);
    assert_eq!(workspace.read("out/inputs/schedule.xml"), workspace.read("schedule.xml"));
    let trace: Vec<Value> =
        workspace.read("out/variables.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert!(trace.iter().map(|line| line["time"].as_f64().unwrap()).is_sorted());
    let written = trace.iter().find(|line| line["value"] == "bee").unwrap()["time"].as_f64().unwrap();
    let writer = steps.get("B/1/1");
    assert!((writer.started..=writer.ended.unwrap()).contains(&written));
}

#[test]
#[ignore = "needs Chromium and xmllint"]
fn every_reading_command_serves_it() {
    let workspace = Workspace::with_schedule(MIXED).file("list.csv", "id\nR1\nR2\nR3\nR4\n");
    workspace.merge(&workspace.shards(2, &["--skip-tag", "slow"])).exits(1);
    let json = |line: &str| -> Value {
        let arguments: Vec<&str> = line.split(' ').chain(["--format", "json"]).collect();
        workspace.commander(&arguments).stdout.parse().unwrap()
    };
    let first_report = workspace.read("out/report.xml");
    workspace.commander(&["report", "out"]).exits(1);
    assert_eq!(workspace.read("out/report.xml"), first_report);
    crate::report_files::checked_tests(&workspace);
    assert_eq!(workspace.report().attribute("B", "shard").unwrap(), "2");
    workspace.commander(&["profile", "out", "--trace", "timeline.json"]).exits(0).prints("B");
    let matrix = json("coverage out --requirements list.csv");
    let statuses: Vec<&Value> =
        matrix["requirements"].as_array().unwrap().iter().map(|line| &line["status"]).collect();
    assert_eq!(statuses, ["verified", "verified", "failed", "not-run"]);
    assert!(json("qualify out --level c").to_string().contains("bee"));
    workspace.write("mended", "");
    workspace.commander(&["run", "schedule.xml", "--rerun-failed", "out", "--out", "again"]).exits(0);
    assert_eq!(workspace.report_in("again").cases(), "D=passed");
    workspace.commander(&["compare", "again", "out"]).exits(1).prints("D");
    workspace.commander(&["resume", "out"]).exits(2).says("merged from shards");
    let mut browser = Browser::open(&workspace.path("out/report.html"));
    browser.shows("#record", "Shard 2");
    browser.assert_untroubled();
}

#[test]
fn shards_that_are_not_the_whole_of_one_run_are_refused_and_nothing_is_written() {
    let workspace = Workspace::with_schedule(MIXED)
        .file("release.xml", r#"<expectations name="4.2"/>"#)
        .file("changed.xml", format!(r#"<schedule name="test">{MIXED}<!-- --></schedule>"#));
    let run = |out: &str, line: &str| {
        workspace.commander(&["run", "--out", out].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
    };
    let refused = |runs: &[&str], complaint: &str| {
        workspace.commander(&[&["merge", "--out", "out"], runs].concat()).exits(2).says(complaint);
        assert!(!workspace.path("out").exists(), "{complaint}");
    };
    run("one", "schedule.xml --shard 1/2 --label release=4.2");
    refused(&["one"], "shard 2 of 2 is missing");
    refused(&["one", "./one"], "shard 1 is given twice");
    workspace.record(
        "slow",
        r#"<case id="E"><sleep for="50ms"/></case><case id="A"><set variable="x" value="1"/></case>"#,
        &[],
    );
    workspace.write("schedule.xml", workspace.read("one/inputs/schedule.xml"));
    for (position, (line, complaint)) in [
        ("schedule.xml", "is not a shard"),
        ("changed.xml --shard 2/2", "different schedules"),
        ("schedule.xml --shard 2/3", "of 2 shards and the other of 3"),
        ("schedule.xml --shard 2/2 --skip-tag slow", "different selection"),
        ("schedule.xml --shard 2/2 --repeat 2", "different --repeat"),
        ("schedule.xml --shard 2/2 --set station=NNO", "different --set"),
        ("schedule.xml --shard 2/2 --expectations release.xml", "different --expectations"),
        ("schedule.xml --shard 2/2 --balance slow", "different --balance"),
        ("schedule.xml --shard 2/2 --label release=4.3", "the label"),
    ]
    .into_iter()
    .enumerate()
    {
        run(&position.to_string(), line);
        refused(&["one", &position.to_string()], complaint);
    }
    run("two", "schedule.xml --shard 2/2");
    workspace.commander(&["merge", "one", "two", "--out", "two/whole"]).exits(2).says("cannot lie in two");
    workspace.commander(&["merge", "one", "two", "--out", "slow"]).exits(2).says("never written over");
    workspace.write("two/variables.jsonl", "rubbish\n");
    refused(&["one", "two"], "that of shard 2: line 1");
}

#[test]
fn a_killed_shard_stays_aborted_whatever_the_next_one_does() {
    let workspace = pausing("A B");
    let first = start_shard(&workspace, 1, "A");
    start_shard(&workspace, 2, "B").end_by(Signal::KILL);
    let shards = ["shard-1", "shard-2"].map(String::from);
    workspace.merge(&shards).exits(2).says("shard-1 is still running");
    first.end_by(Signal::KILL);
    workspace.write("go", "");
    workspace.commander(&["resume", "shard-2", "--retry-aborted"]).exits(0);
    workspace.merge(&shards).exits(1).prints("shard 1: the run was killed").prints("--rerun-failed");
    let report = workspace.report();
    assert_eq!(
        (report.verdict().as_str(), report.cases().as_str()),
        ("aborted", "A=aborted B=passed C=not-run D=passed")
    );
    let fixtures: Vec<_> = workspace.results("out").schedules[0]
        .attempts
        .iter()
        .map(|one| (one.verdict, one.replaced))
        .collect();
    assert_eq!(fixtures, [(Verdict::Aborted, false), (Verdict::Aborted, true), (Verdict::Passed, false)]);

    workspace.commander(&["resume", "out/shards/1", "--retry-aborted"]).exits(0);
    workspace.commander(&["merge", "out/shards/1", "out/shards/2", "--out", "whole"]).exits(0);
}

#[test]
fn a_teardown_that_fails_in_one_shard_fails_the_run() {
    let cases = case_with("A", "", "passed") + &case_with("B", "", "passed");
    let workspace =
        Workspace::with_schedule(&format!("<teardown><shell>! mkdir once</shell></teardown>{cases}"));
    workspace.merge(&workspace.shards(2, &[])).exits(1).prints("teardown").prints("1, on ");
    assert_eq!(workspace.report().cases(), "A=passed B=passed");
}

#[test]
fn skipped_cases_fail_the_merged_run_only_if_no_shard_tested_anything() {
    for (other, code) in [("passed", 0), ("skipped", 1)] {
        let workspace =
            Workspace::with_schedule(&(case_with("A", "", "skipped") + &case_with("B", "", other)));
        workspace.merge(&workspace.shards(3, &[])).exits(code);
    }
}

#[test]
fn each_monitor_has_the_verdict_that_its_kind_gives_over_all_shards_live_and_replayed() {
    let monitor = |id: &str, attributes: &str, on: &str, then: &str| {
        format!(
            r#"<monitor id="{id}" {attributes}><on variable="{on}"/><expect variable="{then}" within="2s"/></monitor>"#
        )
    };
    let monitors = [
        monitor("kept", r#"required="true""#, "ask", "answer"),
        monitor("broken", "", "both", "answer"),
        monitor("known", r#"xfail="SPR-1""#, "both", "answer"),
        monitor("mended", r#"xfail="SPR-2""#, "ask", "answer"),
        monitor("seen", r#"kind="possible""#, "both", "answer"),
        monitor("unseen", r#"kind="possible""#, "ask", "absent"),
        monitor("happened", r#"kind="forbidden""#, "both", "answer"),
        monitor("apart", r#"kind="forbidden""#, "ask", "other"),
        monitor("silent", "", "absent", "answer"),
        monitor("off", r#"if="false""#, "ask", "answer"),
    ];
    let workspace = Workspace::with_schedule(&format!(
        r#"{}<case id="A"><shell>var_set both 1; var_set ask 1; var_set answer 1; touch asked</shell></case>
        <case id="B"><shell>echo B >>trail; until [ -e asked ]; do sleep 0.02; done; var_set both 1; var_set other 1</shell></case>"#,
        monitors.concat()
    ));
    // The shards run at once, so that one's write comes in the time that the other's instance waits.
    let second = start_shard(&workspace, 2, "B");
    workspace.commander(&["run", "schedule.xml", "--shard", "1/2", "--out", "shard-1"]).exits(1);
    second.finish().exits(1);
    workspace.report_in("shard-1").has("kept=skipped broken=skipped unseen=skipped happened=failed");
    workspace.merge(&["shard-1", "shard-2"].map(String::from)).exits(1);
    let verdicts = "kept=passed broken=failed known=xfail mended=xpass seen=passed unseen=failed happened=failed \
        apart=passed silent=error off=skipped";
    assert_eq!(
        workspace.report().tells("broken", "shard 2: ").cases(),
        format!("{verdicts} A=passed B=passed")
    );
    let seen = workspace.steps().get("broken/1").outcome.observed.clone().unwrap();
    assert_eq!((seen.completed, seen.broken), (1, 1));
    workspace
        .commander(&["observe", "schedule.xml", "--trace", "out/variables.jsonl", "--out", "replay"])
        .exits(1);
    assert_eq!(workspace.report_in("replay").cases(), verdicts);
}

#[test]
fn a_monitor_does_not_pass_if_a_shard_died_under_it() {
    let workspace = Workspace::with_schedule(
        r#"<monitor id="M"><on variable="ask"/><expect variable="answer" within="30s"/></monitor>
        <case id="A"><shell>var_set ask 1; var_set answer 1</shell></case>
        <case id="B"><shell>echo B >>trail; sleep 60</shell></case>"#,
    );
    workspace.commander(&["run", "schedule.xml", "--shard", "1/2", "--out", "shard-1"]).exits(0);
    start_shard(&workspace, 2, "B").end_by(Signal::KILL);
    workspace.merge(&["shard-1", "shard-2"].map(String::from)).exits(1);
    assert_eq!(workspace.report().cases(), "M=aborted A=passed B=aborted");
}

#[test]
fn a_shard_that_was_copied_without_its_logs_is_refused() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="token" secret="true"/>
        <case id="A"><shell capture="token">echo "unlogged-$$"</shell><step run="echo evidence"/></case>"#,
    );
    workspace.commander(&["run", "schedule.xml", "--shard", "1/1", "--out", "one"]).exits(0);
    workspace.commander(&["merge", "one", "--out", "whole"]).exits(0);
    fs::remove_dir_all(workspace.path("one/logs")).unwrap();
    workspace
        .commander(&["merge", "one", "--out", "out"])
        .exits(2)
        .says("one lacks `logs/00001-A.2.stdout.txt`");
}

#[test]
fn shards_whose_driver_files_differ_are_refused_wherever_their_checkouts_lie() {
    let workspace = Workspace::new();
    let run = |checkout: &str, driver: &str, number: u32| {
        let cases =
            ["A", "B"].map(|id| format!(r#"<case id="{id}"><step run="sh ../drivers/probe.sh"/></case>"#));
        let schedule = format!("{checkout}/tests/all.xml");
        workspace.write(&schedule, format!(r#"<schedule name="test">{}</schedule>"#, cases.concat()));
        workspace.write(&format!("{checkout}/drivers/probe.sh"), format!("echo {driver}"));
        let out = format!("{checkout}/{driver}-{number}");
        workspace.commander(&["run", &schedule, "--shard", &format!("{number}/2"), "--out", &out]).exits(0);
        out
    };
    let first = run("here", "old", 1);
    workspace.commander(&["merge", &first, &run("else/where", "old", 2), "--out", "alike"]).exits(0);
    for checkout in ["here", "else/where"] {
        let shards = [first.clone(), run(checkout, "new", 2)];
        workspace.merge(&shards).exits(2).says("probe.sh` differs between shards 1 and 2").says("--mixed");
        assert!(!workspace.path("out").exists());
    }
    workspace.commander(&["merge", "here/old-1", "here/new-2", "--mixed", "--out", "out"]).exits(0);
    assert!(workspace.read("out/report.xml").contains("merged with --mixed: the driver file"));
}

#[test]
fn a_driver_that_a_shard_edits_is_no_difference_while_one_version_is_common_to_all() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><step run="sh tool.sh"/><shell>echo true >>tool.sh</shell><step run="sh tool.sh"/></case>
        <case id="B"><step run="sh tool.sh"/></case>"#,
    );
    workspace.write("tool.sh", "true\n");
    workspace.merge(&workspace.shards(2, &[])).exits(0);
}

#[test]
fn a_monitor_does_not_pass_if_it_was_never_armed_in_a_shard_that_wrote_its_variables() {
    let monitor = |(id, attributes, on): (&str, &str, &str)| {
        format!(
            r#"<monitor id="{id}" armed-by="UP" {attributes}><on variable="{on}"/><expect variable="answer" within="30s"/></monitor>"#
        )
    };
    let monitors = [
        ("slept", "", "ask"),
        ("needed", r#"required="true""#, "ask"),
        ("seen", r#"kind="possible""#, "ask"),
        ("undisturbed", "", "other"),
    ];
    let workspace = Workspace::with_schedule(&format!(
        r#"<monitor id="UP"><on variable="link"/><expect variable="ack" within="30s"/></monitor>{}
        <case id="A"><shell>for name in link ack ask other answer; do var_set $name 1; done</shell></case>
        <case id="B"><shell>var_set ask 2</shell></case>"#,
        monitors.map(monitor).concat()
    ));
    workspace.merge(&workspace.shards(2, &[])).exits(1);
    let verdicts = "slept=skipped needed=failed seen=passed undisturbed=passed";
    workspace.report().has(verdicts).tells("slept", "shard 2: it was never armed");
    workspace
        .commander(&["observe", "schedule.xml", "--trace", "out/variables.jsonl", "--out", "replay"])
        .exits(1);
    workspace.report_in("replay").has(verdicts);
}
