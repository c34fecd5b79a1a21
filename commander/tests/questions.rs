//! Questions, answers and pauses in the journal.

use crate::support::{Live, Workspace};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs::File;

const MANUAL: &str =
    r#"<case id="A"><manual>Look</manual></case><case id="B"><manual>Listen</manual></case>"#;

fn answer(workspace: &Workspace, arguments: &[&str], lines: &str) {
    workspace.write("lines", lines);
    let mut command = workspace.command(&[arguments, &["--attended", "--operator", "kim"]].concat());
    command.stdin(File::open(workspace.path("lines")).unwrap()).output().unwrap();
}

/// The events that concern the operator, each in a few words.
fn dialogue(workspace: &Workspace) -> String {
    let words = |event: &Value| {
        Some(match event["event"].as_str()? {
            "paused" => "(".into(),
            "pause-ended" => ")".into(),
            "question-asked" => format!("{}?{}", event["asks"]["kind"].as_str()?, event["question"]),
            "question-withdrawn" => format!("withdrawn:{}", event["question"]),
            "operator" => {
                format!("{}:{}:{}", event["operator"].as_str()?, event["action"].as_str()?, event["answers"])
            }
            _ => return None,
        })
    };
    workspace.journal().iter().filter_map(words).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_question_is_recorded_when_asked_and_when_answered_and_a_note_leaves_it_open() {
    let workspace = Workspace::with_schedule(MANUAL);
    answer(&workspace, &["run", "schedule.xml", "--out", "out"], "note dim\npass\n");
    assert_eq!(dialogue(&workspace), "( manual?1 kim:note:null kim:pass:1 ) ( manual?2 kim:quit:2 )");
}

#[test]
fn a_set_closes_a_confirmation_and_the_next_one_has_the_new_command() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="volts" value="5"/><case id="A"><step run="echo ${volts}" confirm="Live"/></case>"#,
    );
    answer(&workspace, &["run", "schedule.xml", "--out", "out"], "set volts 400\nyes\n");
    assert_eq!(dialogue(&workspace), "( confirm?1 kim:set:1 ) ( confirm?2 kim:yes:2 )");
    let asked = workspace.journal().into_iter().filter(|event| event["event"] == "question-asked");
    assert_eq!(asked.map(|event| event["action"].clone()).collect::<Vec<_>>(), ["echo 5", "echo 400"]);
}

#[test]
fn a_stop_withdraws_the_question_and_a_resumed_run_counts_on() {
    let workspace = Workspace::with_schedule(MANUAL);
    let (reader, _writer) = std::io::pipe().unwrap();
    let mut command = workspace.command(&["run", "schedule.xml", "--out", "out", "--attended"]);
    command.stdin(reader);
    let run = Live::start(command);
    run.await_saying("MANUAL STEP");
    run.end_by(Signal::TERM);
    answer(&workspace, &["resume", "out"], "pass\n");
    assert_eq!(dialogue(&workspace), "( manual?1 withdrawn:1 ) ( manual?2 kim:pass:2 )");
}

#[test]
fn a_merged_run_keeps_questions_apart() {
    let workspace = Workspace::with_schedule(MANUAL);
    for (shard, folder) in [("1/2", "one"), ("2/2", "two")] {
        answer(&workspace, &["run", "schedule.xml", "--shard", shard, "--out", folder], "pass\n");
    }
    workspace.commander(&["merge", "one", "two", "--out", "out"]).exits(0);
    assert_eq!(dialogue(&workspace), "( manual?1 kim:pass:1 ) ( manual?2 kim:pass:2 )");
}

#[test]
fn pauses_are_inferred_from_notices_and_actions_only_in_a_journal_that_has_no_events_for_them() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="true"/></case>"#);
    workspace.run(&[]).exits(0);
    let recorded = workspace.journal();
    let shares = |records_pauses: bool| {
        let (mut lines, mut now) = (String::new(), 0);
        for mut event in recorded.clone() {
            if event["event"] == "run-started" && !records_pauses {
                event["format"] = 1.into();
            } else if event["event"] == "attempt-started" && event["case"] == "A" {
                let message = "the case A is waiting for bench, which is held by another run";
                lines += &format!("{}\n", json!({"time": 1, "event": "notice", "message": message}));
                now = 5;
            } else if event["event"] == "step-started" {
                lines += &format!(
                    "{}\n",
                    json!({"time": 8, "event": "operator", "operator": "kim", "action": "next"})
                );
                now = 8;
            }
            event["time"] = now.into();
            lines += &format!("{event}\n");
        }
        workspace.write("out/journal.jsonl", lines);
        let printed = workspace.commander(&["profile", "out", "--format", "json"]).stdout;
        let time = &serde_json::from_str::<Value>(&printed).unwrap()["time"];
        ["held_up", "operator"].map(|share| time[share].as_f64().unwrap())
    };
    assert_eq!([shares(false), shares(true)], [[5.0, 3.0], [0.0, 0.0]]);
}
