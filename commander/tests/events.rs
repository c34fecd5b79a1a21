//! Writes as events: naming, counting and forbidding them, and what a failed wait shows.

use crate::support::{Workspace, repository, validate};

#[test]
fn a_latency_is_the_time_between_two_named_writes() {
    let case = |id: &str, limit: &str| {
        format!(
            r#"<case id="{id}"><shell>var_set e '{{"is": "sent"}}'; sleep 0.3; var_set e '{{"is": "done"}}'</shell>
            <wait that="e.is == 'sent'" fresh="true" as="sent"/><wait that="e.is == 'done'" fresh="true" as="done"/>
            <sleep for="0"/><check that="sent.is == 'sent' and time(done) - time(sent) {limit}"/></case>"#
        )
    };
    let unnamed = r#"<case id="unnamed"><wait variable="x" timeout="0" as="x1" xfail="SPR-1"/><check that="time(x1) gt 0"/></case>"#;
    let workspace =
        Workspace::with_schedule(&[case("slow", "ge 0.3"), case("fast", "lt 0.1"), unnamed.into()].concat());
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "slow=passed fast=failed unnamed=error");
}

#[test]
fn a_wait_counts_matching_writes_and_none_twice() {
    let wait =
        |count: u32| format!(r#"<wait variable="packet" equals="HK" count="{count}" timeout="50ms"/>"#);
    let (three, four, one) = (wait(3), wait(4), wait(1));
    let workspace = Workspace::with_schedule(&format!(
        r#"<setup each="case"><shell>for kind in HK EV HK HK; do var_set packet $kind; done</shell></setup>
        <case id="three">{three}{three}</case><case id="four">{four}</case>
        <case id="rounds"><repeat times="2">{three}</repeat></case><case id="singly"><repeat times="3">{one}</repeat></case>
        <case id="old"><step run="true"/>{one}</case>"#
    ));
    workspace.run(&[]).exits(1).prints("4 times, but only 3 came");
    assert_eq!(workspace.report().cases(), "three=passed four=failed rounds=failed singly=passed old=failed");
}

#[test]
fn a_counter_is_compared_with_its_value_before_the_command() {
    let case = |id: &str, before: &str, command: &str| {
        format!(
            r#"<case id="{id}"><shell>{before}</shell><shell>{command}</shell>
            <wait variable="n" increases-by="1" modulo="256" timeout="50ms"/></case>"#
        )
    };
    let cases = [
        case("once", "var_set n 3; var_set n 5", "var_set n 5; var_set n 6"),
        case("wraps", "var_set n 255", "var_set n 0"),
        case("unchanged", "var_set n 5", "var_set n 5"),
        case("too-far", "var_set n 5", "var_set n 7"),
        case("dead", "var_set n 5; var_set n 6", "true"),
        case("no-start", "true", "var_set n 1"),
        case("text", "var_set n none", "var_set n 1"),
    ];
    let workspace = Workspace::with_schedule(&cases.concat());
    workspace.run(&[]).exits(1).prints("n to go from 5 to 6");
    assert_eq!(
        workspace.report().cases(),
        "once=passed wraps=passed unchanged=failed too-far=failed dead=failed no-start=error text=error"
    );
}

#[test]
#[ignore = "needs xmllint"]
fn a_never_judges_only_new_writes_and_knows_silence_from_a_misspelling() {
    let over = |id: &str, tests: &str, script: &str| {
        format!(r#"<case id="{id}"><never {tests}><shell>{script}</shell></never></case>"#)
    };
    let fatal = r#"variable="event" that="value.level == 'FATAL'""#;
    let cases = [
        r#"<variable name="alarm"/>"#.into(),
        r#"<case id="declared"><never variable="alarm" for="20ms"/></case>"#.into(),
        r#"<case id="old"><shell>var_set t 500</shell><never variable="t" min="100" for="20ms"/></case>"#.into(),
        r#"<case id="misspelt"><never variable="alram" for="20ms"/></case>"#.into(),
        r#"<case id="timed"><shell>(sleep 0.1; var_set alarm false) &amp;</shell><never variable="alarm" for="60s"/></case>"#.into(),
        over("harmless", fatal, r#"var_set event '{"level": "INFO"}'"#),
        over("fatal", fatal, r#"var_set event '{"level": "FATAL"}'; var_set event '{"level": "INFO"}'; sleep 60"#),
        over("no-field", fatal, "var_set event '{}'"),
        over("unreadable", r#"variable="t" min="100""#, "var_set t 20; var_set t 500,5"),
        over("inner", r#"variable="alarm""#, "false"),
    ];
    let workspace = Workspace::with_schedule(&cases.concat());
    workspace.run(&[]).exits(1);
    assert_eq!(
        workspace.report().tells("misspelt/1", "alram was never written").cases(),
        "declared=passed old=passed misspelt=error timed=failed harmless=passed fatal=failed no-field=error \
         unreadable=error inner=failed"
    );
    validate(&repository().join("schedules/schedule.xsd"), &workspace.path("schedule.xml"));
}

#[test]
#[ignore = "needs xmllint"]
fn a_failed_wait_shows_its_writes_its_command_and_this_cases_part_of_the_logs() {
    let workspace = Workspace::with_schedule(
        r#"<setup><service id="fsw" run="bash fsw.sh"><ready output="booted"/></service></setup>
        <case id="A"><shell id="send">for n in 1 2 3 4 5 6; do var_set stage "S$n"; done; touch sent
          until grep -qs refused "$COMMANDER_RUN_DIR"/logs/*fsw*; do sleep 0.01; done</shell>
          <wait variable="stage" equals="DONE" fresh="true" timeout="0"/></case>"#,
    )
    .file("fsw.sh", "echo booted; until [ -e sent ]; do sleep 0.01; done; echo command refused; sleep 60");
    let told =
        workspace.run(&[]).exits(1).prints("A/send").prints("stage = S2").prints("command refused").stdout;
    assert!(!told.contains("S1") && !told.contains("booted"), "{told}");
    workspace.report().tells("A/2", "S2").tells("A/2", "command refused").tells("A/2", "A/send");
    validate(&repository().join("schedules/report.xsd"), &workspace.path("out/report.xml"));
}

#[test]
fn a_count_is_not_filled_by_writes_that_only_leave_its_condition_true() {
    let case = |id: &str, that: &str, count: u32| {
        format!(r#"<case id="{id}"><wait that="{that}" count="{count}" timeout="50ms"/></case>"#)
    };
    let (both, either) = ("kind == 'HK' and size gt 0", "once == 1 or size == 0");
    let workspace = Workspace::with_schedule(&format!(
        r#"<setup each="case"><shell>var_set once 1; for n in 1 2 3; do var_set kind HK; var_set size 4; done</shell></setup>{}"#,
        [case("three", both, 3), case("four", both, 4), case("either", either, 2)].concat()
    ));
    workspace.run(&[]).exits(1).prints("every comparison needs a write of its own");
    assert_eq!(workspace.report().cases(), "three=passed four=failed either=failed");
}

#[test]
fn a_never_reads_other_variables_as_they_stood_at_the_write() {
    let case = |id: &str, during: &str, after: &str| {
        format!(
            r#"<case id="{id}"><never variable="e" that="mode == 'ARMED'"><set variable="mode" value="{during}"/>
            <set variable="e" value="1"/><set variable="mode" value="{after}"/></never></case>"#
        )
    };
    let local = r#"<case id="local"><let name="e" value="1"/><never variable="e" for="1ms"/></case>"#;
    let workspace = Workspace::with_schedule(
        &[case("armed", "ARMED", "SAFE"), case("safe", "SAFE", "ARMED"), local.into()].concat(),
    );
    workspace.run(&[]).exits(1).prints("no write can come");
    assert_eq!(workspace.report().cases(), "armed=failed safe=passed local=error");
}

#[test]
fn a_stuck_counter_passes_one_round_and_a_misspelt_field_is_not_silent() {
    let rounds = r#"<repeat times="2"><wait variable="n" increases-by="1" timeout="50ms"/></repeat>"#;
    let workspace = Workspace::with_schedule(&format!(
        r#"<setup each="case"><shell>var_set n 1; var_set tm '{{"volts": 1}}'</shell></setup>
        <case id="moving"><shell>var_set n 2; var_set n 3</shell>{rounds}</case>
        <case id="stuck"><shell>var_set n 2; var_set n 2</shell>{rounds}</case>
        <case id="field"><never variable="tm.volts" min="5" for="1ms"/></case>
        <case id="typo"><never variable="tm.vlots" min="5" for="1ms"/></case>"#
    ));
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "moving=passed stuck=failed field=passed typo=error");
}
