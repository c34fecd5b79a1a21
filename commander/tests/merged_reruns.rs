//! `merge RUN RERUN`: a rerun is folded into its run.

use crate::support::{Finished, Workspace};
use rustix::process::Signal;

/// A case that fails while a file with its id as the name exists.
fn case(id: &str, attributes: &str) -> String {
    format!(r#"<case id="{id}" {attributes}><shell>echo said by {id}; test ! -e {id}</shell></case>"#)
}

fn run(workspace: &Workspace, out: &str, options: &[&str]) -> Finished {
    workspace.commander(&[&["run", "schedule.xml", "--out", out], options].concat())
}

fn merge(workspace: &Workspace, runs: &[&str]) -> Finished {
    let _ = std::fs::remove_dir_all(workspace.path("out"));
    workspace.commander(&[&["merge", "--out", "out"], runs].concat())
}

fn mend(workspace: &Workspace, id: &str) {
    std::fs::remove_file(workspace.path(id)).unwrap();
}

#[test]
fn a_case_that_needed_a_rerun_is_flaky_and_keeps_every_attempt() {
    let cases =
        [case("A", ""), case("B", r#"needs="A""#), case("C", r#"needs="B""#), case("D", ""), case("E", "")];
    let workspace = Workspace::with_schedule(&cases.concat()).file("B", "").file("D", "");
    run(&workspace, "first", &["--label", "release=4"]).exits(1);
    mend(&workspace, "B");
    run(&workspace, "second", &["--rerun-failed", "first"]).exits(1);
    merge(&workspace, &["first", "second"]).exits(1).prints("out/parts/2/logs/").prints("said by D");
    assert_eq!(workspace.report().cases(), "A=passed B=flaky C=passed D=failed E=passed");
    workspace.report().tells("B", "parts/1/logs/").tells("B", "parts/2/logs/");
    workspace.commander(&["resume", "out"]).exits(2).says("cannot be resumed");

    mend(&workspace, "D");
    std::fs::rename(workspace.path("out"), workspace.path("both")).unwrap();
    run(&workspace, "third", &["--rerun-failed", "both"]).exits(0);
    for runs in [&["first", "second", "third"][..], &["both", "third"]] {
        merge(&workspace, runs).exits(0);
        workspace.commander(&["report", "out"]).exits(0);
        assert_eq!(workspace.report().cases(), "A=passed B=flaky C=passed D=flaky E=passed");
    }
    workspace.commander(&["compare", "first", "out"]).exits(0);
    let profile = workspace.commander(&["profile", "out", "--format", "json"]).exits(0).stdout;
    assert!(profile.contains(r#""stopped": "#) && !profile.contains(r#""stopped": 0.0,"#), "{profile}");
}

#[test]
fn only_a_pass_takes_the_place_of_a_failure_and_a_new_failure_counts() {
    let skipping = r#"<driver name="d" command="sh -c"><code value="77" verdict="skipped"/></driver>
        <case id="S"><step driver="d" args="'test -e S || exit 77; false'"/></case>"#;
    let cases = [case("A", ""), case("B", r#"needs="A""#), case("C", ""), skipping.into()];
    let workspace = Workspace::with_schedule(&cases.concat()).file("B", "").file("C", "").file("S", "");
    run(&workspace, "first", &[]).exits(1);
    ["B", "C", "S"].iter().for_each(|id| mend(&workspace, id));
    workspace.write("A", "");
    run(&workspace, "second", &["--case", "B", "--case", "S"]).exits(1);
    merge(&workspace, &["first", "second"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=failed B=failed C=failed S=failed");
}

#[test]
fn a_killed_run_passes_only_once_every_case_has_been_run() {
    let hangs = r#"<case id="A"><shell>test -e trail || { echo began > trail; sleep 600; }</shell></case>"#;
    let workspace = Workspace::with_schedule(&[hangs, &case("B", "")].concat());
    let live = crate::support::Live::start(workspace.command(&["run", "schedule.xml", "--out", "first"]));
    workspace.await_trail("began");
    live.end_by(Signal::KILL);
    run(&workspace, "part", &["--case", "A"]).exits(0);
    merge(&workspace, &["first", "part"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=passed B=not-run");
    run(&workspace, "rest", &["--rerun-failed", "first"]).exits(0);
    merge(&workspace, &["first", "rest"]).exits(0);
}

#[test]
fn a_run_that_was_merged_from_shards_takes_a_rerun() {
    let workspace = Workspace::with_schedule(&[case("A", ""), case("B", "")].concat()).file("B", "");
    workspace.shards(2, &[]);
    workspace.commander(&["merge", "shard-1", "shard-2", "--out", "first"]).exits(1);
    mend(&workspace, "B");
    run(&workspace, "second", &["--rerun-failed", "first"]).exits(0);
    merge(&workspace, &["shard-2", "second"]).exits(2).says("second is not a shard");
    merge(&workspace, &["first", "second"]).exits(0);
    workspace.report().has("A=passed B=flaky").tells("B", "parts/1/shards/2/logs/");
}

#[test]
fn a_monitor_is_mended_only_by_a_rerun_of_every_case() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="alarm"/>
           <monitor id="M" kind="forbidden"><on variable="alarm" equals="1"/></monitor>
           <case id="A"><shell capture="alarm">test -e A &amp;&amp; echo 1 || echo 0</shell></case>
           <case id="B"><set variable="alarm" value="0"/></case>"#,
    );
    let workspace = workspace.file("A", "");
    run(&workspace, "first", &[]).exits(1);
    mend(&workspace, "A");
    run(&workspace, "unwatched", &["--case", "A"]).exits(0);
    merge(&workspace, &["first", "unwatched"]).exits(2).says("the monitor `M` did not watch it");
    run(&workspace, "part", &["--case", "M", "--case", "B"]).exits(0);
    merge(&workspace, &["first", "part"]).exits(1);
    workspace.report().has("M=failed");
    run(&workspace, "whole", &["--rerun-failed", "first"]).exits(0);
    merge(&workspace, &["first", "whole"]).exits(0);
    workspace.report().has("M=flaky");
}

#[test]
fn a_run_of_another_test_is_no_rerun() {
    let declarations = r#"<variable name="x" value="1"/><case id="A"><step run="./driver"/></case>"#;
    let workspace = Workspace::with_schedule(declarations).executable("driver", "#!/bin/sh\nfalse");
    run(&workspace, "first", &["--label", "release=4"]).exits(1);
    run(&workspace, "set", &["--set", "x=2"]).exits(1);
    run(&workspace, "label", &["--label", "release=5"]).exits(1);
    workspace.write("driver", "#!/bin/sh\ntrue");
    run(&workspace, "driven", &[]).exits(0);
    workspace.record("edited", &format!("{declarations} "), &[]);
    for (runs, message) in [
        (["first", "set"], "different --set for `x`"),
        (["first", "label"], "the label `release`"),
        (["first", "driven"], "differs between runs 1 and 2"),
        (["first", "edited"], "different schedules"),
        (["first", "first"], "did not begin later"),
        (["driven", "first"], "did not begin later"),
    ] {
        merge(&workspace, &runs).exits(2).says(message);
        assert!(!workspace.path("out").exists());
    }
    merge(&workspace, &["first", "driven", "--mixed"]).exits(0);
}
