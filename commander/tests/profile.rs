//! `commander profile`.

use crate::support::runs::ids;
use crate::support::{Live, Workspace};
use rustix::process::Signal;
use serde_json::Value;
use std::io::Write;
use std::process::Stdio;

fn profile(workspace: &Workspace, options: &[&str]) -> Value {
    let finished = workspace.commander(&[&["profile", "out", "--format", "json"], options].concat());
    serde_json::from_str(&finished.exits(0).stdout).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn time_cpu_and_memory_are_put_down_to_their_cases_steps_and_drivers() {
    let workspace = Workspace::with_schedule(
        r#"<driver name="hog" command="dd if=/dev/zero of=/dev/null bs=64M count=8"/>
           <case id="light"><repeat times="3"><step run="true"/></repeat><step run="false"/></case>
           <case id="heavy"><step id="fill" driver="hog"/></case>
           <case id="idle"><sleep id="nap" for="300ms"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    for cost in ["cpu", "memory"] {
        let heaviest = profile(&workspace, &["--by", cost]);
        let first = ["cases", "steps", "drivers"].map(|list| ids(&heaviest[list])[0]);
        assert_eq!(first, ["heavy", "heavy/fill", "hog"], "{cost}");
    }
    let profile = profile(&workspace, &[]);
    assert!(number(&profile["max_rss"]) > 64e6);
    assert!(profile["cases"].as_array().unwrap().is_sorted_by_key(|case| -number(&case["duration"])));
    assert!(
        profile["drivers"].as_array().unwrap().iter().any(|row| row["id"] == "true" && row["count"] == 3)
    );
    assert_eq!(ids(&profile["waits"]), ["idle/nap"]);
    assert!(number(&profile["time"]["waiting"]) >= 0.3 && number(&profile["time"]["overhead"]) > 0.0);
    let shares: f64 = profile["time"].as_object().unwrap().values().map(number).sum();
    assert!((shares - number(&profile["duration"])).abs() < 1e-4);
    workspace.commander(&["profile", "out"]).exits(0).prints("heavy/fill").prints("hog").prints("idle/nap");
    assert_eq!(ids(&self::profile(&workspace, &["--top", "1", "--by", "memory"])["cases"]), ["heavy"]);
}

#[test]
fn the_trace_has_every_case_and_step_and_its_slices_nest_on_each_track() {
    let work = r#"<parallel><sleep for="50ms"/><sequence><sleep for="20ms"/><sleep for="60ms"/></sequence></parallel>
        <set variable="volts" value="28"/><check variable="volts" min="27"/>"#;
    let workspace =
        Workspace::with_schedule(&format!(r#"<case id="A">{work}</case><case id="B">{work}</case>"#));
    workspace.run(&["-j", "2"]).exits(0);
    workspace.commander(&["profile", "out", "--trace", "trace.json"]).exits(0);
    let trace: Value = serde_json::from_str(&workspace.read("trace.json")).unwrap();
    let events =
        |phase| trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase);
    let mut names: Vec<&str> = events("X").map(|slice| slice["name"].as_str().unwrap()).collect();
    names.retain(|name| name.starts_with('B'));
    names.sort_unstable();
    assert_eq!(names, ["B", "B/1", "B/1/1", "B/1/2", "B/1/2/1", "B/1/2/2", "B/2", "B/3"]);
    let span = |slice: &Value| (number(&slice["ts"]), number(&slice["ts"]) + number(&slice["dur"]));
    for (position, outer) in events("X").enumerate() {
        for inner in events("X").skip(position + 1).filter(|inner| inner["tid"] == outer["tid"]) {
            let overlap = span(inner).0 < span(outer).1 && span(outer).0 < span(inner).1;
            let within = span(outer).0 <= span(inner).0 && span(inner).1 <= span(outer).1;
            let related = inner["name"].as_str().unwrap().starts_with(outer["name"].as_str().unwrap());
            assert!(!overlap || (within && related), "{outer} {inner}");
        }
    }
    assert_eq!(
        events("C").map(|counter| number(&counter["args"]["value"])).collect::<Vec<_>>(),
        [28.0, 28.0]
    );
}

#[test]
fn a_trace_is_written_over_nothing_but_an_earlier_one() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="true"/></case>"#);
    workspace.run(&[]).exits(0);
    for name in ["out/variables.jsonl", "out/journal.jsonl", "out/report.xml", "schedule.xml"] {
        let before = workspace.read(name);
        workspace.commander(&["profile", "out", "--trace", name]).exits(2).says("is no timeline");
        assert_eq!(workspace.read(name), before);
    }
    workspace
        .commander(&["profile", "out", "--trace", "absent/trace.json"])
        .exits(2)
        .says("absent/trace.json");
    for _ in 0..2 {
        workspace.commander(&["profile", "out", "--trace", "out/trace.json"]).exits(0);
    }
}

#[test]
fn an_operators_pause_is_not_the_commanders_overhead() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="true"/></case>"#);
    let mut command = workspace.command(&["run", "schedule.xml", "--out", "out", "--step"]);
    let mut run = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    crate::support::eventually("the case began", || {
        std::fs::read_to_string(workspace.path("out/journal.jsonl"))
            .is_ok_and(|text| text.contains(r#""case":"A""#))
    });
    std::thread::sleep(std::time::Duration::from_millis(300));
    run.stdin.take().unwrap().write_all(b"next\n").unwrap();
    assert!(run.wait().unwrap().success());
    assert!(number(&profile(&workspace, &[])["time"]["operator"]) >= 0.3);
}

#[test]
fn the_time_before_a_resume_is_told_from_waiting_for_a_resource() {
    let case = r#"<case id="A" uses="bench"><shell>echo waiting >>trail; until [ -e go ]; do sleep 0.02; done</shell></case>"#;
    let workspace = Workspace::with_schedule(case);
    let holder = workspace.start(&[]);
    workspace.await_trail("waiting");
    let waiter = Live::start(workspace.command(&["run", "schedule.xml", "--out", "waiter"]));
    waiter.await_saying("is waiting for bench");
    std::thread::sleep(std::time::Duration::from_millis(300));
    holder.end_by(Signal::KILL);
    workspace.write("go", "");
    waiter.finish().exits(0);
    workspace.commander(&["resume", "out"]).exits(1);
    let shares = |run| {
        let printed = workspace.commander(&["profile", run, "--format", "json"]).stdout;
        let time = &serde_json::from_str::<Value>(&printed).unwrap()["time"];
        ["stopped", "held_up"].map(|share| number(&time[share]) >= 0.3)
    };
    assert_eq!([shares("out"), shares("waiter")], [[true, false], [false, true]]);
}
