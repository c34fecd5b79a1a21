//! Signals, `kill -9`, and taking a run up again.

use crate::support::{Live, Workspace, eventually};
use rustix::process::Signal;
use std::process::Command;

/// The step that writes `pause_at` then waits for the file `go`.
fn pausing_at(pause_at: &str) -> Workspace {
    let step = |word: &str| {
        let pause = if word == pause_at { "until [ -e go ]; do sleep 0.02; done" } else { "" };
        format!("<shell>echo {word} >>trail; {pause}</shell>")
    };
    let [up, down, outer, own_up, first, body, inner, last, next] =
        ["up", "down", "outer", "own-up", "first", "body", "inner", "last", "next"].map(step);
    Workspace::with_schedule(&format!(
        r#"<variable name="count" shared="true" value="0"/>
        <setup>{up}</setup><teardown>{down}</teardown><teardown each="case">{outer}</teardown>
        <block name="safe">{inner}{last}</block>
        <case id="A"><set variable="count" to="count + 1"/>{first}</case>
        <case id="B"><setup><set variable="own" value="B's"/>{own_up}</setup>{body}
          <teardown><call block="safe"/><check variable="own" equals="B's"/></teardown></case>
        <case id="C"><check variable="count" equals="1"/>{next}</case>"#
    ))
}

fn paused(word: &str) -> (Workspace, Live) {
    let workspace = pausing_at(word);
    let live = workspace.start(&[]);
    workspace.await_trail(word);
    (workspace, live)
}

/// Kills the run, forgets its trail, and lets the paused step pass from now on.
fn killed_at(word: &str) -> Workspace {
    let (workspace, live) = paused(word);
    live.end_by(Signal::KILL);
    workspace.write("trail", "");
    workspace.write("go", "");
    workspace
}

#[test]
fn a_signal_ends_the_step_runs_every_teardown_and_writes_the_reports() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let (workspace, live) = paused("body");
        live.end_by(signal).exits(code).prints("commander resume");
        assert_eq!(workspace.trail(), "up first outer own-up body inner last outer down");
        let report = workspace.report();
        assert_eq!(
            (report.cases().as_str(), report.verdict().as_str()),
            ("A=passed B=aborted C=not-run", "aborted")
        );
    }
}

#[test]
fn a_stop_during_a_set_up_still_tears_it_down() {
    let (workspace, live) = paused("own-up");
    live.end_by(Signal::INT).exits(130);
    assert_eq!(workspace.trail(), "up first outer own-up inner last outer down");

    let (workspace, live) = paused("up");
    live.end_by(Signal::INT).exits(130);
    assert_eq!(workspace.trail(), "up down");
    assert_eq!(workspace.report().cases(), "A=not-run B=not-run C=not-run");
}

#[test]
fn stops_during_an_inner_teardown_cut_neither_it_nor_the_outer_ones_short() {
    let (workspace, mut live) = paused("inner");
    live.signal(Signal::INT);
    live.await_saying("stopped by SIGINT");
    live.signal(Signal::TERM);
    live.await_saying("SIGQUIT");
    workspace.write("go", "");
    live.finish().exits(130);
    assert_eq!(workspace.trail(), "up first outer own-up body inner last outer down");
    assert_eq!(workspace.report().cases(), "A=passed B=passed C=not-run");
}

#[test]
fn sigquit_cuts_teardown_short_and_resume_completes_it() {
    let (workspace, live) = paused("last");
    live.end_by(Signal::QUIT).exits(131);
    assert_eq!(workspace.trail(), "up first outer own-up body inner last");
    workspace.report().has("B=aborted B/teardown/2=not-run teardown/1=not-run");
    workspace.write("trail", "");
    workspace.write("go", "");
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(workspace.trail(), "up inner last outer next outer down");
}

#[test]
fn under_nohup_a_hang_up_goes_unnoticed() {
    let workspace = pausing_at("body");
    let mut command = Command::new("nohup");
    command.args([crate::support::BINARY, "run", "schedule.xml"]).current_dir(workspace.path(""));
    let mut live = Live::start(command);
    workspace.await_trail("body");
    live.signal(Signal::HUP);
    workspace.write("go", "");
    live.finish().exits(0);
}

#[test]
fn a_killed_run_has_a_report_with_every_finished_step() {
    let workspace = killed_at("body");
    workspace.commander(&["report", "out"]).exits(1);
    let report = workspace.report().has("B/setup/2=passed B/1=aborted");
    assert_eq!(
        (report.cases().as_str(), report.verdict().as_str()),
        ("A=passed B=aborted C=not-run", "aborted")
    );
}

#[test]
fn resume_sets_up_again_runs_the_missed_teardown_and_goes_on() {
    let workspace = killed_at("body");
    let torn = workspace.read("out/journal.jsonl") + r#"{"time":9,"event":"step-fin"#;
    workspace.write("out/journal.jsonl", torn);
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(workspace.trail(), "up inner last outer next outer down");
    let report = workspace.report().has("B/teardown/2=passed");
    assert_eq!(
        (report.cases().as_str(), report.verdict().as_str()),
        ("A=passed B=aborted C=passed", "failed")
    );

    workspace.write("trail", "");
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(workspace.trail(), "");
}

#[test]
fn retry_aborted_runs_the_interrupted_case_again_and_the_run_can_pass() {
    let workspace = killed_at("body");
    workspace.commander(&["resume", "out", "--retry-aborted"]).exits(0);
    assert_eq!(workspace.trail(), "up inner last outer own-up body inner last outer next outer down");
    assert_eq!(workspace.report().tells("B", "the run was killed").cases(), "A=passed B=passed C=passed");
}

#[test]
fn a_failure_before_the_kill_makes_the_case_flaky_when_it_is_run_again() {
    let script = "[ -e go ] && exit; [ -e tried ] || { touch tried; exit 3; }; echo again >>trail; sleep 60";
    for (step, verdict) in [
        ("<shell retries='1'>S</shell>", "A=flaky"),
        ("<poll every='1ms'><shell>S</shell></poll>", "A=passed"),
    ] {
        let step = step.replace('S', &script.replace('&', "&amp;"));
        let workspace = Workspace::with_schedule(&format!(r#"<case id="A">{step}</case>"#));
        let live = workspace.start(&[]);
        workspace.await_trail("again");
        live.end_by(Signal::KILL);
        workspace.write("go", "");
        workspace.commander(&["resume", "out", "--retry-aborted"]).exits(0);
        assert_eq!(workspace.report().cases(), verdict);
    }
}

#[test]
fn a_case_whose_monitor_failed_before_the_stop_is_failed_and_is_not_run_again() {
    for signal in [Signal::TERM, Signal::KILL] {
        let workspace = Workspace::with_schedule(
            r#"<case id="A"><monitor id="M" kind="forbidden"><on variable="alarm"/></monitor>
              <shell>[ -e go ] || { var_set alarm 1; sleep 60; }</shell></case>"#,
        );
        let live = workspace.start(&[]);
        live.await_saying("A/M has failed");
        live.end_by(signal);
        workspace.write("go", "");
        workspace.commander(&["resume", "out", "--retry-aborted"]).exits(1);
        workspace.report().has("A=failed A/M=failed A/2=aborted");
    }
}

#[test]
fn a_teardown_killed_while_it_waits_for_a_reply_sends_its_command_again() {
    let workspace = Workspace::with_schedule(
        r#"<block name="off"><shell>echo first >>trail</shell><shell>echo off >>trail; [ ! -e go ] || var_set power OFF</shell></block>
        <case id="A" uses="bench"><step run="true"/>
          <teardown><call block="off"/><wait id="reply" variable="power" equals="OFF" fresh="true"/></teardown></case>
        <case id="B" uses="bench"><step run="true"/></case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("off");
    eventually("the wait began", || workspace.read("out/journal.jsonl").contains(r#""kind":"wait""#));
    live.end_by(Signal::KILL);
    workspace.write("go", "");
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(
        (workspace.trail().as_str(), workspace.report().cases().as_str()),
        ("first off off", "A=aborted B=passed")
    );
}

#[test]
fn a_teardown_that_failed_before_the_case_was_run_again_makes_it_flaky() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><shell>[ -e go ] || { echo on >>trail; sleep 60; }</shell><teardown><step run="test -e go"/></teardown></case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("on");
    live.end_by(Signal::TERM);
    workspace.write("go", "");
    workspace.commander(&["resume", "out", "--retry-aborted"]).exits(0);
    workspace.report().has("A=flaky");
}

#[test]
fn a_set_up_that_runs_again_cannot_pass_on_what_it_wrote_the_first_time() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="kept" shared="true"/>
        <setup><shell>[ -e go ] || { var_set power ON; var_set kept 1; }</shell>
          <check variable="kept" equals="1"/><check variable="earlier" equals="1"/><check id="power" variable="power"/></setup>
        <case id="A"><shell>echo on >>trail; [ -e go ] || sleep 60</shell></case><case id="B"><step run="true"/></case>"#,
    )
    .file("first.xml", r#"<schedule><setup><shell>var_set earlier 1</shell></setup><case id="F"><step run="true"/></case></schedule>"#);
    let live = Live::start(workspace.command(&["run", "first.xml", "schedule.xml", "--out", "out"]));
    workspace.await_trail("on");
    live.end_by(Signal::KILL);
    workspace.write("go", "");
    workspace
        .commander(&["resume", "out"])
        .exits(1)
        .prints("set-up went wrong at setup/power")
        .prints("to keep such a value");
    assert_eq!(workspace.report().cases(), "F=passed A=aborted B=blocked");
}

#[test]
fn a_run_killed_in_its_last_teardown_is_not_passed_until_that_has_run() {
    let workspace = killed_at("down");
    workspace.commander(&["report", "out"]).exits(1);
    workspace.commander(&["resume", "out"]).exits(0);
    assert_eq!(workspace.trail(), "up down");
}

#[test]
fn resume_refuses_a_live_run_a_changed_schedule_and_other_settings() {
    let (workspace, live) = paused("body");
    workspace.commander(&["resume", "out"]).exits(2).says("still alive");
    live.end_by(Signal::KILL);
    let (journal, schedule) = (workspace.read("out/journal.jsonl"), workspace.read("schedule.xml"));
    workspace.commander(&["resume", "out", "--set", "count=5"]).exits(2).says("would change the run");
    workspace.write("schedule.xml", schedule.replace("echo next", "echo other"));
    workspace.commander(&["resume", "out"]).exits(2).says("schedule.xml has changed");
    assert_eq!(workspace.read("out/journal.jsonl"), journal);
}

#[test]
fn resume_lets_the_steps_of_a_killed_run_end_before_it_tears_down() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A">
          <shell>trap 'sleep 0.5; echo last-command >>trail' TERM; echo on >>trail; sleep 60 &amp; wait</shell>
          <teardown><shell>echo off >>trail</shell></teardown>
        </case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("on");
    live.end_by(Signal::KILL);
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(workspace.trail(), "on last-command off");
}

#[test]
fn a_run_killed_while_it_ends_its_services_can_still_be_brought_to_a_pass() {
    let workspace = Workspace::with_schedule(
        r#"<setup><service run="./slow"><ready output="up"/></service></setup><case id="A"><step run="true"/></case>"#,
    )
    .executable("slow", "#!/bin/bash\ntrap 'echo ending >>trail; until [ -e go ]; do sleep 0.02; done' TERM\necho up\nsleep 60 & wait\n");
    let live = workspace.start(&[]);
    workspace.await_trail("ending");
    live.end_by(Signal::KILL);
    workspace.write("go", "");
    workspace.commander(&["resume", "out"]).exits(0);
}
