//! Monitors in a live run.

use crate::support::Workspace;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;

const ACKNOWLEDGED: &str = r#"<monitor id="M" verifies="R1">
      <on variable="tc" as="sent"/><expect variable="ack" that="value == sent" within="${limit}"/>
    </monitor>"#;

const DECLARED: &str = r#"<variable name="tc"/><variable name="ack"/>"#;

fn with_limit(limit: &str, rest: &str) -> Workspace {
    Workspace::with_schedule(&format!(r#"<variable name="limit" value="{limit}"/>{rest}"#))
}

#[test]
fn a_schedules_monitor_sees_private_writes_and_its_deadlines_are_awaited_before_teardown() {
    let workspace = with_limit(
        "30s",
        &format!(
            r#"{ACKNOWLEDGED}
            <setup><shell>(until [ -e done ]; do sleep 0.02; done; sleep 0.3; echo ack >>trail; var_set tc late; var_set ack 7) &amp;</shell></setup>
            <teardown><shell>echo down >>trail</shell></teardown>
            <case id="A"><set variable="tc" value="7"/><step run="touch done"/></case>"#
        ),
    );
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.trail(), "ack down");
    assert_eq!(workspace.report().tells("M", "1 instance: 1 passed").cases(), "M=passed A=passed");
}

#[test]
fn a_failure_names_the_instance_its_writes_and_the_deadline() {
    let case = r#"<case id="A"><set variable="tc" value="1"/><set variable="ack" value="1"/><set variable="tc" value="2"/></case>"#;
    let workspace = with_limit("1s", &format!("{ACKNOWLEDGED}{case}"));
    workspace
        .run(&[])
        .exits(1)
        .prints("instance 2 saw tc = 2 at ")
        .prints("the deadline of `expect ack with value == sent within 1s` passed at ");
    assert_eq!(workspace.report().cases(), "M=failed A=passed");
    workspace.commander(&["run", "schedule.xml", "--case", "M", "--set", "limit=10ms"]).exits(1);
    assert_eq!(workspace.report_in("runs/latest").cases(), "M=failed A=passed");
}

#[test]
fn a_monitor_that_never_fired_verifies_nothing() {
    let workspace = with_limit(
        "1s",
        &format!(r#"{DECLARED}{ACKNOWLEDGED}<case id="A" verifies="R2"><step run="true"/></case>"#),
    )
    .file("requirements.csv", "id,text\nR1,one\nR2,two\n");
    workspace.run(&[]).exits(0);
    workspace.report().has("M=skipped").tells("M", "never fired");
    let coverage = workspace
        .commander(&["coverage", "out", "--requirements", "requirements.csv", "--format", "json"])
        .exits(1);
    let coverage: serde_json::Value = serde_json::from_str(&coverage.stdout).unwrap();
    assert_eq!(coverage["requirements"][0]["status"], "not-run");
}

#[test]
fn a_case_that_passes_does_not_speak_for_a_monitor_that_was_left_out() {
    let left_out = ACKNOWLEDGED.replace("verifies", r#"if="false" verifies"#);
    let workspace =
        with_limit("1s", &format!(r#"<case id="A" verifies="R2">{left_out}<step run="true"/></case>"#))
            .file("requirements.csv", "id,text\nR1,one\nR2,two\n");
    workspace.run(&[]).exits(0);
    workspace.report().has("A=passed A/M=skipped");
    let coverage = workspace.commander(&["coverage", "out", "--requirements", "requirements.csv"]);
    coverage.exits(1).prints("1 of 2 requirements verified").prints("skipped: A");
    assert!(workspace.read("out/report.html").contains("<b>1 <small>of 2</small></b>"));
}

#[test]
fn the_wait_for_deadlines_is_told_of_and_is_nobodys_work() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="alarm"/><setup each="case"><set variable="tc" value="1"/></setup><case id="A"><step run="true"/></case>
        <monitor id="M"><on variable="tc"/><never variable="alarm" for="1h"/><unless variable="done"/></monitor>"#,
    );
    let listed =
        workspace.commander(&["list", "schedule.xml", "--steps"]).exits(0).prints("(monitor mandatory)");
    assert!(listed.stdout.contains("A/each-setup/1") && !listed.stdout.contains("M/each-setup"));

    let live = workspace.start(&[]);
    live.await_saying("waiting for the open instances of M; the next is due within 59m");
    workspace.commander(&["var", "set", "done", "yes", "--run", "out"]).exits(0);
    workspace.await_end_of_run();
    let profile = workspace.commander(&["profile", "out", "--format", "json"]).exits(0);
    let profile: serde_json::Value = serde_json::from_str(&profile.stdout).unwrap();
    assert!(profile["time"]["waiting"].as_f64().unwrap() >= 2.0, "{profile}");
    assert_eq!(profile["time"]["held_up"], 0.0);
    assert!(!profile.to_string().contains(r#""id":"M"#), "{profile}");
}

#[test]
#[ignore = "needs tmux"]
fn the_console_shows_open_instances() {
    let case = r#"<case id="A"><set variable="tc" value="1"/><manual>Look.</manual><set variable="ack" value="1"/></case>"#;
    let workspace = with_limit("1h", &format!("{ACKNOWLEDGED}{case}"));
    let terminal = workspace.run_on_terminal("--attended");
    terminal.shows("M: 1 open, 0 completed").shows("#1 until 360");
    terminal.shows("[p]ass").press(&["pass", "Enter"]).shows("exit 0");
}

#[test]
fn a_cases_monitor_sees_what_the_case_sees_wherever_it_stands() {
    let sends = r#"<setup><set variable="tc" value="1"/></setup>"#;
    let workspace = with_limit(
        "500ms",
        &format!(
            r#"<case id="answered">{sends}<set variable="ack" value="1"/>{ACKNOWLEDGED}</case>
            <case id="unanswered">{sends}{ACKNOWLEDGED}<set variable="ack" value="2"/>
              <teardown><set variable="ack" value="1"/></teardown></case>
            <case id="quiet">{ACKNOWLEDGED}<step run="true"/></case>
            <case id="known" xfail="SPR-1">{sends}{ACKNOWLEDGED}</case>"#
        ),
    );
    workspace.run(&["-j", "4"]).exits(1);
    let report = workspace.report().has("answered/M=passed unanswered/M=failed unanswered/2=passed");
    assert_eq!(report.cases(), "answered=passed unanswered=failed quiet=skipped known=xfail");
}

#[test]
fn a_stopped_monitor_is_aborted_and_resume_judges_the_whole_run() {
    let cases = r#"<case id="A"><set variable="tc" value="1"/><set variable="ack" value="1"/><set variable="tc" value="2"/>
          <shell>echo waiting >>trail; sleep 60</shell></case>
        <case id="B"><set variable="tc" value="3"/><set variable="ack" value="3"/></case>"#;
    for signal in [Signal::INT, Signal::KILL] {
        let workspace = with_limit("1h", &format!("{ACKNOWLEDGED}{cases}"));
        let live = workspace.start(&[]);
        workspace.await_trail("waiting");
        live.end_by(signal);
        workspace.commander(&["report", "out"]).exits(1);
        workspace.report().has("M=aborted");
        workspace.commander(&["resume", "out"]).exits(1);
        workspace.report().has("M=aborted").tells("M", "3 instances: 2 passed, 1 open");
    }
}

#[test]
fn a_failure_is_told_as_it_happens_and_survives_a_kill() {
    let case = r#"<case id="A"><set variable="tc" value="1"/><sleep for="60s"/></case>"#;
    let workspace = with_limit("10ms", &format!("{ACKNOWLEDGED}{case}"));
    let live = workspace.start(&[]);
    live.await_saying("has failed: instance 1");
    live.end_by(Signal::KILL);
    workspace.commander(&["report", "out"]).exits(1);
    workspace.report().has("M=failed A=aborted");
    workspace
        .commander(&["observe", "schedule.xml", "--trace", "out/variables.jsonl", "--out", "replay"])
        .exits(1);
    workspace.commander(&["resume", "out"]).exits(1);
    workspace.report().has("M=failed");
}

#[test]
fn a_failure_that_the_masked_trace_cannot_show_survives_a_resume() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" secret="true" value="sesame"/>
        <monitor id="M" kind="forbidden"><on variable="sent" matches="key=[a-z]"/></monitor>
        <case id="A"><set variable="sent" value="key=${key}"/><sleep for="60s"/></case>"#,
    );
    let live = workspace.start(&[]);
    live.await_saying("has failed");
    live.end_by(Signal::KILL);
    workspace.commander(&["resume", "out"]).exits(1);
    workspace.report().has("M=failed");
}

#[test]
fn an_instance_that_was_open_at_an_interruption_is_excused_only_if_its_case_is_run_again() {
    let answered = r#"<set variable="tc" value="1"/><set variable="ack" value="1"/>"#;
    let asks = r#"<set variable="tc" value="2"/>"#;
    let waits = "<shell>[ -e trail ] || { echo waiting >>trail; sleep 60; }</shell>";
    for (cases, verdict) in [
        (format!(r#"<case id="A">{answered}{asks}</case><case id="B">{waits}</case>"#), "M=aborted"),
        (
            format!(
                r#"<case id="A">{answered}</case><case id="B">{asks}{waits}<set variable="ack" value="2"/></case>"#
            ),
            "M=passed",
        ),
    ] {
        let workspace = with_limit("1h", &format!("{ACKNOWLEDGED}{cases}"));
        let live = workspace.start(&[]);
        workspace.await_trail("waiting");
        live.end_by(Signal::KILL);
        workspace.commander(&["resume", "out", "--retry-aborted"]);
        workspace.report().has("B=passed").has(verdict);
    }
}

#[test]
#[ignore = "needs faketime"]
fn the_time_that_a_killed_run_lay_still_passes_no_deadline() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" secret="true" value="sesame"/>
        <monitor id="M"><on variable="tc"/><never variable="alarm" for="1h"/></monitor>
        <case id="A"><set variable="tc" value="1"/><shell>echo waiting >>trail; sleep 60</shell></case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("waiting");
    live.end_by(Signal::KILL);
    let mut resume = std::process::Command::new("faketime");
    resume
        .args(["+2 hours", env!("CARGO_BIN_EXE_commander"), "resume", "out"])
        .current_dir(workspace.path(""));
    resume.env("DONT_FAKE_MONOTONIC", "1").output().expect("faketime is installed");
    workspace.report().has("M=error").tells("M", "1 open").tells("M", "the commander was not running");
}

#[test]
fn a_monitor_whose_tap_has_died_or_that_saw_no_step_does_not_pass() {
    let workspace = Workspace::with_schedule(
        r#"<setup><service id="tap" run="sh -c 'echo up; until test -e go; do sleep 0.02; done'"><ready output="up"/></service></setup>
        <monitor id="M" kind="forbidden"><on variable="q" equals="BAD"/></monitor>
        <case id="A"><set variable="q" value="1"/><shell>touch go; sleep 60</shell></case>"#,
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("M=error").tells("M", "writes may be missing");

    let workspace = Workspace::with_schedule(
        r#"<variable name="q" value="OK"/><monitor id="M" kind="forbidden"><on variable="q" equals="BAD"/></monitor>
        <case id="A" if="false"><step run="true"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "M=skipped A=skipped");
}

#[test]
fn a_cases_monitor_cannot_read_what_a_step_above_it_sets() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="limit" value="1s"/><variable name="tc"/><variable name="ack"/>
        <case id="if"><set variable="z" value="1"/><monitor id="M" if="defined(z)"><on variable="z"/></monitor></case>
        <case id="above"><step run="echo 2s" capture="limit"/>MONITOR</case>
        <case id="below">MONITOR<set variable="limit" value="2s"/></case>"#
            .replace("MONITOR", ACKNOWLEDGED)
            .as_str(),
    );
    workspace.run(&[]).exits(1).prints("it reads limit before the step above it has set that");
    assert_eq!(workspace.report().cases(), "if=error above=error below=skipped");
}

#[test]
fn a_known_problem_must_fit_each_failed_instance() {
    let monitor = |id, pattern| {
        format!(
            r#"<monitor id="{id}" xfail="K" xfail-matches="{pattern}"><on variable="q"/><expect variable="a" within="10ms"/></monitor>"#
        )
    };
    let case = r#"<case id="A"><set variable="q" value="1"/><set variable="q" value="2"/></case>"#;
    let workspace = Workspace::with_schedule(&format!(
        "{}{}{case}",
        monitor("one", "q = 1"),
        monitor("both", "q = [12]")
    ));
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "one=failed both=xfail A=passed");
}

#[test]
fn a_known_problem_hides_no_other_failure_however_late_that_comes() {
    let known = r#"xfail="K" xfail-matches="(q|ACK) = old""#;
    let stages = r#"<on variable="q"/><expect variable="a" within="10ms"/>"#;
    let writes =
        |value| format!(r#"<set variable="q" value="{value}"/><set variable="ACK" value="{value}"/>"#);
    for (last, verdict) in [("old", "xfail"), ("new", "failed")] {
        let steps = format!(r#"<repeat times="30">{}</repeat>{}"#, writes("old"), writes(last));
        let workspace = Workspace::with_model(crate::generate::HEATER).file(
            "schedule.xml",
            format!(
                r#"<schedule><monitor id="stages" {known}>{stages}</monitor>
                <monitor id="model" model="model.xml" {known}/>
                <monitor id="never" kind="forbidden" xfail="K" xfail-matches="happened: .* q = old"><on variable="q"/></monitor>
                <case id="step"><monitor {known}>{stages}</monitor>{steps}</case>
                <case id="case" {known}><monitor>{stages}</monitor>{steps}</case></schedule>"#
            ),
        );
        workspace.run(&[]).exits((last == "new").into());
        let expected = ["stages", "model", "never", "step", "case"].map(|id| format!("{id}={verdict}"));
        assert_eq!(workspace.report().cases(), expected.join(" "));
    }
}

#[test]
fn a_cases_known_problem_that_is_filled_in_too_late_covers_no_monitor() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A" xfail="K" xfail-matches="q = ${k}"><monitor kind="forbidden"><on variable="q"/></monitor>
        <set variable="k" value="old"/><repeat times="30"><set variable="q" value="old"/></repeat><set variable="q" value="new"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "A=failed");
}

#[test]
fn the_summary_tells_of_a_pass_that_left_instances_open_or_writes_unjudged() {
    let workspace = Workspace::with_schedule(
        r#"<monitor id="M"><on variable="p"/><expect variable="a" min="1" within="1s"/></monitor>
        <monitor id="N"><on variable="p*"/></monitor>"#,
    )
    .file("trace.csv", "time,name,value\n0,p,1\n0.1,a,NaN\n0.2,a,1\n5,p,1\n");
    let observed = workspace.commander(&["observe", "schedule.xml", "--trace", "trace.csv", "--out", "out"]);
    observed.exits(0).prints("M: 2 instances: 1 passed, 1 open; a condition could not be judged");
    workspace.report().tells("N", "exact names");
}

/// Judges the run's own trace again, and demands the same verdicts of the monitors.
#[track_caller]
fn has_live_and_replayed(workspace: &Workspace, verdicts: &str) {
    workspace.report().has(verdicts);
    workspace.commander(&["observe", "schedule.xml", "--trace", "out/variables.jsonl", "--out", "replay"]);
    workspace.report_in("replay").has(verdicts);
}

#[test]
fn an_unreadable_write_is_an_error_only_where_it_may_have_been_prohibited() {
    let never = |id, tests| {
        format!(
            r#"<monitor id="{id}"><on variable="go" as="go"/><never variable="t" {tests} for="1s"/></monitor>"#
        )
    };
    let workspace = Workspace::with_schedule(&format!(
        r#"{}{}{}{}<monitor id="forbidden" kind="forbidden"><on variable="t" min="100"/></monitor>
        <monitor id="expect"><on variable="go"/><expect variable="t" min="21" within="1s"/></monitor>
        <case id="A"><set variable="go" value="1"/><set variable="t" value="20"/><set variable="t" value="n/a"/><set variable="t" value="21"/></case>"#,
        never("never", r#"min="100""#),
        never("key", r#"that="value == go""#),
        never("guarded", r#"min="100" that="value != 'n/a'""#),
        never("broken", r#"min="21""#),
    ));
    workspace.run(&[]).exits(1);
    has_live_and_replayed(
        &workspace,
        "never=error key=error guarded=passed broken=failed forbidden=error expect=passed",
    );
    workspace.report().tells("never", "value is 'n/a', which is not a number").tells("key", "types differ");
}

const SILENT: &str = r#"<variable name="slips"/><variable name="tm.*"/>
    <monitor id="never"><on variable="go"/><never variable="tm.tmep" for="1ms"/></monitor>
    <monitor id="trigger"><on variable="og"/><expect variable="go" within="1s"/></monitor>
    <monitor id="declared" kind="forbidden"><on variable="slips"/></monitor>
    <monitor id="unarmed" kind="forbidden" armed-by="trigger"><on variable="slips"/></monitor>
    <monitor id="elsewhere" kind="forbidden"><on variable="go"/><expect variable="other" equals="2" within="1ms"/></monitor>
    <case id="A"><set variable="go" value="1"/></case><case id="B"><set variable="other" value="1"/></case>"#;

#[test]
fn a_name_that_is_neither_written_nor_declared_is_misspelt_once_all_cases_have_run() {
    let of_all = "never=error trigger=error declared=passed unarmed=skipped elsewhere=passed";
    let workspace = Workspace::with_schedule(SILENT);
    workspace.run(&[]).exits(1);
    has_live_and_replayed(&workspace, of_all);
    workspace.report().tells("never", r#"<variable name="tm.tmep"/>"#);

    let workspace = Workspace::with_schedule(SILENT);
    workspace.run(&["--case", "{A,never,trigger,declared}"]).exits(0);
    workspace.report().has("never=skipped trigger=skipped declared=passed");

    let workspace = Workspace::with_schedule(SILENT);
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        workspace.commander(&["run", "schedule.xml", "--shard", shard, "--out", out]).exits(0);
    }
    workspace.commander(&["merge", "one", "two", "--out", "out"]).exits(1);
    has_live_and_replayed(&workspace, of_all);
}

#[test]
fn a_cases_monitor_knows_the_names_that_other_cases_write() {
    let case = |name| {
        format!(
            r#"<case id="{name}"><monitor><on variable="go"/><never variable="{name}" for="1ms"/></monitor><set variable="go" value="1"/></case>"#
        )
    };
    let cases = ["earlier", "later", "misspelt"].map(case).concat();
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="A"><shell>var_set earlier 1</shell></case>{cases}<case id="Z"><set variable="later" value="1"/></case>"#
    ));
    workspace.run(&[]).exits(1);
    workspace.report().has("earlier=passed later=passed misspelt=error");
}

#[test]
fn a_starting_value_can_begin_a_forbidden_sequence_but_is_no_violation() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="mode" value="SAFE"/><variable name="slips" value="0"/>
        <monitor id="alone" kind="forbidden"><on variable="slips"/></monitor>
        <monitor id="never"><on variable="mode"/><never variable="slips" for="100ms"/></monitor>
        <monitor id="begun" kind="forbidden"><on variable="mode" equals="SAFE"/><expect variable="fire" within="1m"/></monitor>
        <case id="A"><set variable="fire" value="1"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    has_live_and_replayed(&workspace, "alone=passed never=passed begun=failed");
}

#[test]
fn a_prohibition_does_not_pass_across_a_time_when_the_commander_was_not_running() {
    let schedule = r#"<variable name="alarm"/>
        <monitor id="across"><on variable="go"/><never variable="alarm" for="3s"/></monitor>
        <monitor id="before"><on variable="go"/><never variable="alarm" for="1ms"/></monitor>
        <monitor id="forbidden" kind="forbidden"><on variable="alarm"/></monitor>
        <case id="A"><set variable="go" value="1"/><sleep for="700ms"/>
          <shell>echo waiting >>trail; until [ -e done ]; do sleep 0.02; done</shell></case>"#;
    let workspace = Workspace::with_schedule(schedule);
    let mut live = workspace.start(&[]);
    workspace.await_trail("waiting");
    live.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_millis(1200));
    workspace.write("done", "");
    live.end_by(Signal::CONT).exits(1);
    has_live_and_replayed(&workspace, "across=error before=passed forbidden=error");

    let workspace = Workspace::with_schedule(schedule);
    let live = workspace.start(&[]);
    workspace.await_trail("waiting");
    live.end_by(Signal::KILL);
    workspace.commander(&["resume", "out"]).exits(1);
    has_live_and_replayed(&workspace, "before=passed forbidden=error");
}

#[test]
fn mistakes_in_monitors_are_pointed_at() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" secret="true"/>
        <monitor id="A"><expect variable="x" within="1s"/></monitor>
        <monitor id="B" armed-by="B"><on variable="key"/><expect variable="y" that="value == limit"/></monitor>
        <monitor id="C" armed-by="Z"><on variable="x" as="value"/><expect variable="y" after="2s" within="1s"/></monitor>
        <case id="D" needs="A"><sequence><monitor><on variable="x"/></monitor></sequence></case>"#,
    );
    let refused = workspace.run(&[]).exits(2);
    for complaint in [
        "does not begin with an <on>",
        "would have to arm itself",
        "is secret, and cannot be monitored",
        "needs `within`",
        "`limit` is neither `value` nor",
        "no monitor beside this one has the id `Z`",
        "already names another write",
        "both after and within",
        "is a monitor, which is decided only after",
        "unknown element `monitor` inside <sequence>",
    ] {
        assert!(refused.stderr.contains(complaint), "no {complaint:?} in:\n{}", refused.stderr);
    }
}

/// Deadlines of a few milliseconds fall among the writes, so each verdict hangs on the recorded times.
#[test]
fn a_live_run_and_its_replay_agree() {
    let mut verdicts = String::new();
    for seed in 0..4 {
        let random = &mut StdRng::seed_from_u64(seed);
        let variable = |random: &mut StdRng| *["a", "b", "c"].choose(random).unwrap();
        let monitors = (0..25).map(|number| {
            let kind = ["mandatory", "possible", "forbidden"].choose(random).unwrap();
            let armed = if number > 0 && random.random_bool(0.2) { r#"armed-by="M0""# } else { "" };
            let stages = (0..random.random_range(1..3)).map(|_| {
                let (element, limit) = [("expect", "within"), ("never", "for"), ("on", "within")].choose(random).unwrap();
                let time = random.random_range(1..30);
                format!(r#"<{element} variable="{}" that="value == first" {limit}="{time}ms"/>"#, variable(random))
            });
            let (stages, kind): (String, _) = (stages.collect(), if number == 0 { "possible" } else { kind });
            let unless = if random.random_bool(0.3) { r#"<unless variable="c" equals="0"/>"# } else { "" };
            format!(r#"<monitor id="M{number}" kind="{kind}" {armed}><on variable="{}" as="first"/>{stages}{unless}</monitor>"#, variable(random))
        });
        let monitors: String = monitors.collect();
        let steps = (0..60).map(|_| {
            format!(
                r#"<set variable="{}" value="{}"/><sleep for="{}ms"/>"#,
                variable(random),
                random.random_range(0..3),
                random.random_range(0..3)
            )
        });
        let workspace = Workspace::with_schedule(&format!(
            r#"{monitors}<case id="steps">{}</case><teardown><set variable="a" value="1"/></teardown>
            <setup><shell>(while :; do var_set b $((RANDOM % 3)); sleep 0.003; done) &amp;</shell></setup>"#,
            steps.collect::<String>()
        ));
        let findings = |folder: &str| {
            let events = workspace.read(&format!("{folder}/journal.jsonl"));
            let events = events.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
            let ends =
                events.filter(|event| event["event"] == "step-finished" && event["observed"].is_object());
            ends.map(|end| [&end["verdict"], &end["message"], &end["observed"]].map(ToString::to_string))
                .collect::<Vec<_>>()
        };
        let live = workspace.run(&[]).code.unwrap();
        workspace
            .commander(&["observe", "schedule.xml", "--trace", "out/variables.jsonl", "--out", "replay"])
            .exits(live);
        assert_eq!((findings("out").len(), findings("out")), (25, findings("replay")), "seed {seed}");
        verdicts += &workspace.report_in("replay").cases();
    }
    assert!(verdicts.contains("=passed") && verdicts.contains("=failed"), "{verdicts}");
}
