//! `commander observe`: the rules of monitors at exact times, and traces as people have them.

use crate::support::{Finished, Workspace};

const REPLY: &str = r#"<on variable="ask" as="question"/><expect variable="reply" that="value == question" after="0.1" within="0.2"/>"#;

fn observe(monitors: &str, trace: impl AsRef<[u8]>) -> (Workspace, Finished) {
    let never_run =
        r#"<setup><shell>echo ran >>trail</shell></setup><case id="C"><step run="false"/></case>"#;
    let workspace = Workspace::with_schedule(&format!("{monitors}{never_run}")).file("trace", trace);
    let finished = workspace.commander(&["observe", "schedule.xml", "--trace", "trace", "--out", "out"]);
    assert_eq!(workspace.trail(), "");
    (workspace, finished)
}

/// The writes are `time name value`, with commas between them.
#[track_caller]
fn verdicts(monitors: &str, writes: &str) -> String {
    let rows: Vec<String> = writes.split(", ").map(|write| write.replace(' ', ",")).collect();
    let (workspace, finished) = observe(monitors, format!("time,name,value\n{}\n", rows.join("\n")));
    assert_ne!(finished.code, Some(2), "{}", finished.stderr);
    workspace.report().cases()
}

fn monitor(attributes: &str, stages: &str) -> String {
    format!(r#"<monitor id="M" {attributes}>{stages}</monitor>"#)
}

#[test]
fn both_ends_of_a_window_are_included_and_a_deadline_past_the_end_decides_nothing() {
    for (writes, verdict) in [
        ("0.1 ask 1, 0.2 reply 1", "passed"),
        ("0.1 ask 1, 0.3 reply 1", "passed"),
        ("0.1 ask 1, 0.199999 reply 1", "failed"),
        ("0.1 ask 1, 0.300001 reply 1", "failed"),
        ("0.1 ask 1, 0.3 reply 2", "failed"),
        ("0.1 ask 1, 0.299999 reply 2", "skipped"),
        ("0.1 ask 1, 0.15 ask 1, 0.3 reply 1, 9 ask 2", "passed"),
    ] {
        assert_eq!(verdicts(&monitor("", REPLY), writes), format!("M={verdict}"), "{writes}");
    }
}

#[test]
fn unless_cancels_what_it_matches_and_wins_a_tie() {
    let stages = r#"<on variable="ask" as="question"/><never variable="link" for="5"/><unless variable="link" equals="down"/>
        <unless variable="cancel" that="value == question"/>"#;
    for (writes, verdict) in [
        ("0 ask 1, 1 link down, 9 x x", "skipped"),
        ("0 ask 1, 1 link up, 1 cancel 1", "skipped"),
        ("0 ask 1, 1 link up, 2 cancel 1", "failed"),
        ("0 ask 1, 5 cancel 1, 9 x x", "skipped"),
        ("0 ask 1, 0 ask 2, 1 cancel 1, 9 x x", "passed"),
    ] {
        assert_eq!(verdicts(&monitor("", stages), writes), format!("M={verdict}"), "{writes}");
    }
}

#[test]
fn each_kind_makes_its_own_verdict_of_the_same_instances() {
    let kinds = [
        r#"id="must""#,
        r#"id="required" required="true""#,
        r#"id="may" kind="possible""#,
        r#"id="not" kind="forbidden""#,
    ];
    let monitors = kinds.map(|attributes| format!("<monitor {attributes}>{REPLY}</monitor>")).concat();
    assert_eq!(verdicts(&monitors, "0 x x"), "must=skipped required=failed may=failed not=skipped");
    assert_eq!(verdicts(&monitors, "0 ask 1, 1 x x"), "must=failed required=failed may=failed not=passed");
    assert_eq!(
        verdicts(&monitors, "0 ask 1, 1 ask 2, 1.1 reply 2"),
        "must=failed required=failed may=passed not=failed"
    );
}

#[test]
fn an_armed_monitor_starts_after_the_write_or_the_silence_that_passes_the_other() {
    let monitors = |arming: &str| {
        format!(
            r#"<monitor id="M" armed-by="UP">{REPLY}</monitor><monitor id="UP"><on variable="boot"/>{arming}</monitor>"#
        )
    };
    let by_write = monitors(r#"<expect variable="ask" within="5"/>"#);
    assert_eq!(verdicts(&by_write, "0 boot 1, 1 ask 1, 9 x x"), "M=skipped UP=passed");
    assert_eq!(verdicts(&by_write, "0 boot 1, 1 ask 1, 2 ask 2, 9 x x"), "M=failed UP=passed");
    let by_silence = monitors(r#"<never variable="alarm" for="5"/>"#);
    assert_eq!(verdicts(&by_silence, "0 boot 1, 4 ask 1, 6 ask 2, 6.1 reply 2"), "M=passed UP=passed");
}

#[test]
fn a_condition_that_could_never_be_judged_passes_nothing() {
    let trace = "time;name;value\n0;ask;{\"n\":1}\n0.5;reply;{\"n\":1}\n2;x;x\n";
    for (kind, stage, fault) in [
        ("mandatory", r#"never for="1" that="value.n gt 0 and value.m == q.n""#, "value.m is not set"),
        ("mandatory", r#"never for="1" that="value.n == q.m""#, "q.m is not set"),
        ("possible", r#"never for="1" that="value.n ge q.m""#, "q.m is not set"),
        ("mandatory", r#"never for="1" min="30""#, "is not a number"),
        ("forbidden", r#"expect within="1" that="value.m == 1""#, "value.m is not set"),
    ] {
        let stages = format!(r#"<on variable="ask" as="q"/><{stage} variable="reply"/>"#);
        let (workspace, finished) = observe(&monitor(&format!(r#"kind="{kind}""#), &stages), trace);
        finished.exits(1);
        workspace.report().has("M=error").tells("M", "could never be judged").tells("M", fault);
    }
}

#[test]
fn a_stray_write_that_cannot_be_judged_and_a_silent_variable_are_told_of() {
    let stages =
        r#"<on variable="ask"/><expect variable="t" max="30" within="1"/><never variable="Alarm" for="1"/>"#;
    let trace = "time,name,value\n0,ask,1\n0.5,t,n/a\n0.6,t,20\n3,alarm,x\n";
    let report = observe(&monitor("", stages), trace).0.report().has("M=passed");
    report
        .tells("M", "could not be judged 1 time, first for t: value is 'n/a'")
        .tells("M", "nothing was written to Alarm");
}

#[test]
fn a_long_trace_shows_progress_in_a_few_lines() {
    let line = format!("{{\"time\":1,\"name\":\"x\",\"value\":\"{}\"}}\n", "x".repeat(1 << 20));
    let (_, long) = observe(&monitor("", REPLY), line.repeat(17));
    assert_eq!(long.says(" MiB of 17.0 MiB").stderr.matches("read ").count(), 1);
    assert!(!observe(&monitor("", REPLY), line).1.stderr.contains("read "));
}

#[test]
fn a_trace_may_be_json_lines_or_a_table_with_seconds_or_dates() {
    let stages = r#"<on variable="ask" as="q" that="value.n == 1"/><expect variable="reply" equals="1.10" within="2"/>"#;
    for trace in [
        "{\"time\":1,\"name\":\"ask\",\"value\":{\"n\": 1}}\n{\"time\":3,\"name\":\"reply\",\"value\":1.10}",
        "\u{feff}{\"value\":\"{\\\"n\\\":1}\",\"time\":\"1.0\",\"name\":\"ask\"}\r\n\r\n{\"time\":2e0,\"name\":\"reply\",\"value\":\"1.10\"}\r\n",
        "Flight 17\nTime;Name;Value\n2027-01-01T10:00:00+0100;ask;\"{\"\"n\"\":1}\"\n\n2027-01-01 09:00:02Z;reply;1.10\n",
    ] {
        let wide = format!("\u{feff}{}", trace.trim_start_matches('\u{feff}'));
        let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
        observe(&monitor("", stages), wide).1.exits(0);
        let (workspace, finished) = observe(&monitor("", stages), trace);
        finished.exits(0);
        assert_eq!(workspace.report().cases(), "M=passed", "{trace}");
        assert_eq!(std::fs::read_dir(workspace.path("out/inputs")).unwrap().count(), 1);
    }
}

#[test]
fn a_bad_trace_is_refused_by_its_line_and_leaves_no_run_folder() {
    let good = "{\"time\":5,\"name\":\"ask\",\"value\":1}\n";
    for (trace, complaint) in [
        (format!("{good}\n{{\"time\":6,\"name\":"), "line 3: it is not valid JSON: EOF"),
        (format!("{good}{{\"time\":6,\"name\":\"ask\"}}\n"), "line 2: missing field `value`"),
        (format!("{good}{{\"time\":4.9,\"name\":\"other\",\"value\":1}}\n"), "line 2: time runs backwards"),
        (
            format!("{good}{{\"time\":\"noon\",\"name\":\"ask\",\"value\":1}}\n"),
            "line 2: the time `noon` is neither",
        ),
        ("time,variable,value\n1,ask,1\n".into(), "line 1: there is no column `name`"),
        ("time;name;value\n0,5;ask;1\n".into(), "line 2: the time `0,5` has a comma"),
        ("time,name,value\n2027-01-01 09:00:00,ask,1\n".into(), "has no time zone"),
        (format!("// exported today\n{good}"), "line 1: the JSON begins only in line 2"),
        (format!("{good}7\n"), "line 2: it is not a JSON object"),
        ("time,name,value\n1,ask,1\nNaN,ask,1\n".into(), "line 3: the time `NaN`"),
    ] {
        let (workspace, finished) = observe(&monitor("", REPLY), trace);
        finished.exits(2).says(complaint);
        assert!(!workspace.path("out").exists());
    }
}
