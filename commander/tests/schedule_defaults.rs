//! What `<schedule>` says for all its cases, and the pause before a retry.

use crate::support::{Workspace, eventually};
use rustix::process::Signal;

#[test]
fn wait_timeout_limits_only_the_waits_that_set_none_and_the_outer_file_decides() {
    let schedule = r#"<schedule wait-timeout="20ms"><include file="library.xml"/><variable name="x"/>
        <case id="A"><wait variable="x" equals="1"/></case>
        <case id="B"><parallel>
          <wait variable="x" equals="1" timeout="1m"/><sequence><sleep for="200ms"/><set variable="x" value="1"/></sequence>
        </parallel></case></schedule>"#;
    let workspace = Workspace::new()
        .file("schedule.xml", schedule)
        .file("library.xml", r#"<schedule wait-timeout="1h"/>"#);
    workspace.run(&[]).exits(1).prints("20ms");
    workspace.report().has("B=passed");
    workspace.commander(&["list", "schedule.xml", "--steps"]).exits(0).prints("a wait has 20ms");
    workspace.write("library.xml", r#"<schedule wait-timeout="0"/>"#);
    workspace.commander(&["check", "schedule.xml"]).exits(2).says("nothing can finish in no time");
}

#[test]
fn tags_reach_the_cases_of_included_files_but_not_those_of_including_ones() {
    let case = |id| format!(r#"<case id="{id}" tags="own"><check that="true"/></case>"#);
    let outer = format!(
        r#"<schedule tags="outer own">{}<include file="inner.xml"/>{}</schedule>"#,
        case("A"),
        case("C")
    );
    let inner = format!(r#"<schedule tags="inner">{}</schedule>"#, case("B"));
    let workspace = Workspace::new().file("schedule.xml", outer).file("inner.xml", inner);
    let listed = workspace.commander(&["list", "schedule.xml"]).exits(0).stdout;
    assert_eq!(listed, "A  (tags own outer)\nB  (tags own inner outer)\nC  (tags own outer)\n");
}

#[test]
fn the_cases_of_a_serial_schedule_neither_overlap_nor_part() {
    let schedule = r#"<schedule serial="true"><case id="T"><data><row n="1"/><row n="2"/><row n="3"/></data>
        <shell>echo in >> trail; sleep 0.05; echo out >> trail</shell></case></schedule>"#;
    let workspace = Workspace::new().file("schedule.xml", schedule);
    workspace.run(&["-j", "3"]).exits(0);
    assert_eq!(workspace.trail(), "in out in out in out");
    assert_eq!(workspace.commander(&["list", "schedule.xml", "--shard", "1/2"]).stdout, "T[1]\nT[2]\nT[3]\n");
}

#[test]
fn a_retry_begins_no_sooner_than_its_delay() {
    for (on_case, on_step) in
        [(r#"retries="1" retry-delay="300ms""#, ""), ("", r#"retries="1" retry-delay="${delay}""#)]
    {
        let workspace = Workspace::with_schedule(&format!(
            r#"<variable name="delay" value="300ms"/>
               <case id="A" {on_case}><shell {on_step}>date +%s%3N >> trail; test $(wc -l &lt; trail) = 2</shell></case>"#
        ));
        workspace.run(&[]).exits(0);
        workspace.report().has("A=flaky");
        let times: Vec<u64> = workspace.trail().split(' ').map(|time| time.parse().unwrap()).collect();
        assert!(times[1] - times[0] >= 300, "{times:?}");
        workspace.commander(&["list", "schedule.xml", "--steps"]).exits(0).prints("retry-delay");
    }
}

#[test]
fn a_stop_during_the_delay_ends_it_and_the_failure_stands() {
    for (on_case, on_step) in
        [(r#"retries="1" retry-delay="1h""#, ""), ("", r#"retries="1" retry-delay="1h""#)]
    {
        let workspace = Workspace::with_schedule(&format!(
            r#"<case id="A" {on_case}><shell {on_step}>echo tried >> trail; exit 1</shell></case>"#
        ));
        let live = workspace.start(&[]);
        workspace.await_trail("tried");
        eventually("the try ended", || workspace.read("out/journal.jsonl").contains("step-finished"));
        live.end_by(Signal::TERM).exits(143);
        workspace.report().has("A=failed");
        assert_eq!(workspace.trail(), "tried");
    }
}

#[test]
fn a_delay_on_a_step_without_retries_is_a_mistake() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="true" retry-delay="1s"/></case>"#);
    workspace.commander(&["check", "schedule.xml"]).exits(2).says("retries");
}
