//! `<wait>` and `<hold>`: which writes count, and that none is missed.

use crate::support::Workspace;

#[test]
fn a_wait_is_woken_by_a_write_and_fails_without_one() {
    let workspace = Workspace::with_schedule(
        r#"<case id="woken"><shell>(sleep 0.1; var_set state OFF; var_set state ON; var_set state OFF) &amp;</shell>
          <wait variable="state" equals="ON" fresh="true"/></case>
        <case id="already"><set variable="state" value="ON"/><wait variable="state" equals="ON" timeout="0"/></case>
        <case id="never"><set variable="state" value="OFF"/><wait variable="state" equals="ON" timeout="50ms"/></case>
        <case id="unset"><wait that="nothing gt 1" timeout="50ms"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let report = workspace.report().tells("never/2", "state is 'OFF'");
    assert_eq!(report.cases(), "woken=passed already=passed never=failed unset=failed");
}

#[test]
fn a_fresh_wait_counts_overwritten_writes_and_no_older_ones() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="limit" value="5"/>
        <case id="several"><shell>var_set stage accepted; var_set stage started; var_set stage done</shell>
          <wait variable="stage" equals="done" fresh="true" timeout="0"/>
          <wait variable="stage" equals="accepted" fresh="true" timeout="0"/></case>
        <case id="stale"><shell>var_set state ON</shell><step run="true"/>
          <wait variable="state" equals="ON" fresh="true" timeout="50ms"/></case>
        <case id="stale-set"><set variable="state" value="ON"/><step run="true"/>
          <wait variable="state" equals="ON" fresh="true" timeout="50ms"/></case>
        <case id="half-stale"><shell>var_set a 1</shell><shell>var_set b 1</shell>
          <wait that="a == 1 and b == 1" fresh="true" timeout="50ms"/></case>
        <case id="limit"><shell>var_set a 6</shell><wait that="a gt limit" fresh="true" timeout="0"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let report = workspace.report().tells("stale/3", "not written again");
    assert_eq!(report.cases(), "several=passed stale=failed stale-set=failed half-stale=failed limit=passed");
}

#[test]
fn since_counts_from_a_step_or_from_the_write_that_satisfied_a_wait() {
    let workspace = Workspace::with_schedule(
        r#"<case id="order" data="orders.csv">
          <shell id="send" env="ORDER=${order}">for stage in $ORDER; do var_set stage "$stage"; done</shell>
          <step run="true"/>
          <wait id="first" variable="stage" equals="accepted" since="send" timeout="0"/>
          <wait variable="stage" equals="done" since="first" timeout="50ms"/>
        </case>"#,
    )
    .file("orders.csv", "id,order\nright,accepted done idle\nwrong,done accepted idle\n");
    workspace.run(&[]).exits(1);
    workspace.report().has("order[right]=passed order[wrong]/first=passed order[wrong]/4=failed");
}

#[test]
fn a_hold_judges_every_write_and_stops_its_steps_at_a_violation() {
    let workspace = Workspace::with_schedule(
        r#"<case id="holds"><hold variable="volts" min="27"><shell>var_set volts 28; var_set volts 27</shell></hold></case>
        <case id="glitch"><hold variable="volts" min="27">
          <shell>var_set volts 28; var_set volts 3; var_set volts 28; sleep 60</shell><step run="true"/></hold></case>
        <case id="last-moment"><hold variable="volts" min="27"><set variable="volts" value="3"/></hold></case>
        <case id="silent"><set variable="volts" value="28"/><hold variable="volts" min="27"><step run="true"/></hold></case>
        <case id="broken-before"><set variable="volts" value="3"/><hold variable="volts" min="27"><shell>echo ran >>trail</shell></hold></case>
        <case id="known"><hold variable="volts" min="27" xfail="SPR-1"><shell>var_set volts 3; sleep 60</shell></hold><step run="true"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let report = workspace
        .report()
        .has("glitch/1=failed glitch/1/2=not-run known/2=passed")
        .tells("glitch/1", "volts is '3'");
    assert_eq!(
        report.cases(),
        "holds=passed glitch=failed last-moment=failed silent=error broken-before=failed known=xfail"
    );
    assert_eq!(workspace.trail(), "");
}

#[test]
fn a_hold_judges_a_write_while_another_of_its_variables_is_still_unset() {
    let workspace = Workspace::with_schedule(
        r#"<case id="broken"><hold that="u lt 5 and t lt 5"><shell>var_set t 9; var_set t 1; var_set u 1</shell></hold></case>
        <case id="sound"><hold that="u lt 5 and t lt 5"><shell>var_set t 1; var_set u 1</shell></hold></case>
        <case id="no-field"><hold that="r.t lt 5"><shell>var_set r garbage; var_set r '{"t":1}'</shell></hold></case>
        <case id="first-cause"><hold variable="t" max="5"><step run="./missing" on-failure="continue"/><shell>var_set t 9; sleep 60</shell></hold></case>
        <case id="one-more"><hold variable="t" max="5" xfail="SPR-1" xfail-matches="did not hold">
          <step run="false" on-failure="continue"/><shell>var_set t 9; sleep 60</shell></hold></case>
        <case id="teardown"><step run="true"/>
          <teardown><hold variable="t" max="5"><shell>var_set t 9; sleep 0.2</shell><shell>echo off >>trail</shell></hold></teardown></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(
        workspace.report().cases(),
        "broken=failed sound=passed no-field=failed first-cause=error one-more=failed teardown=error"
    );
    assert_eq!(workspace.trail(), "off");
}

#[test]
fn what_is_not_fresh_cannot_satisfy_a_wait_by_being_left_out() {
    let workspace = Workspace::with_schedule(
        r#"<case id="stale"><shell>var_set fault 1</shell><shell>var_set tick 1</shell>
          <wait that="not defined(fault) and tick gt 0" fresh="true" timeout="50ms"/></case>
        <case id="or"><shell>var_set a 1; var_set fault 1</shell><shell>var_set tick 1</shell>
          <wait that="a == 1 or (tick == 1 and not defined(fault))" fresh="true" timeout="0"/></case>
        <case id="round"><repeat times="2"><shell id="send" if="not defined(ack)">var_set ack 1</shell>
          <wait variable="ack" since="send" timeout="50ms"/></repeat></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "stale=failed or=failed round=error");
}

#[test]
fn a_starting_value_cannot_satisfy_a_fresh_wait_by_itself() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="state" value="ON"/>
        <block name="reply"><param name="wanted"/><wait that="wanted == 'ANY' or n == wanted" fresh="true" timeout="0"/></block>
        <case id="or"><shell>var_set n 1</shell><wait that="state == 'ON' or n gt 5" fresh="true" timeout="0"/></case>
        <case id="not"><shell>var_set n 1</shell><wait that="not (state == 'OFF' and n lt 5)" fresh="true" timeout="0"/></case>
        <case id="other"><shell>var_set n 6</shell><wait that="state == 'ON' or n gt 5" fresh="true" timeout="0"/></case>
        <case id="again"><shell>var_set state ON</shell><wait that="state == 'ON' or n gt 5" fresh="true" timeout="0"/></case>
        <case id="parameter"><shell>var_set n 1</shell><call block="reply" wanted="ANY"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let report = workspace.report().tells("or", "no fresh value made it true");
    assert_eq!(report.cases(), "or=failed not=failed other=passed again=passed parameter=passed");
}

#[test]
fn either_side_of_an_or_is_enough_while_the_other_is_unset_or_stale() {
    let workspace = Workspace::with_schedule(
        r#"<case id="unset"><set variable="b" value="1"/><wait that="a == 1 or b == 1" timeout="0"/></case>
        <case id="not"><set variable="b" value="1"/><wait that="not (a == 1 and b == 2)" timeout="0"/></case>
        <case id="stale"><shell>var_set a 1</shell><shell>var_set b 1</shell><wait that="a == 1 or b == 1" fresh="true" timeout="0"/></case>
        <case id="hold"><hold that="a == 1 or b == 1"><set variable="b" value="1"/></hold></case>
        <case id="neither"><set variable="b" value="2"/><wait that="a == 1 or b == 1" timeout="0"/></case>
        <case id="and"><set variable="b" value="1"/><wait that="not (a == 1) and b == 1" timeout="0"/></case>
        <case id="check"><set variable="b" value="1"/><check that="a == 1 or b == 1"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let expected = "unset=passed not=passed stale=passed hold=passed neither=failed and=failed check=error";
    assert_eq!(workspace.report().cases(), expected);
}

#[test]
fn waits_after_one_command_find_their_writes_in_any_order() {
    let wait = |name, value| {
        format!(
            r#"<wait id="{name}{value}" variable="{name}" equals="{value}" fresh="true" timeout="0" on-failure="continue"/>"#
        )
    };
    let waits = [("b", 1), ("a", 2), ("a", 1), ("c", 0), ("d", 1), ("b", 2), ("c", 1)]
        .map(|(name, value)| wait(name, value));
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="A"><shell>var_set c 0</shell>
          <shell>var_set a 1; var_set b 1; var_set a 2; var_set c 1; var_set b 2</shell>{}
          <wait id="order" variable="a" equals="1" since="b1" timeout="0"/></case>"#,
        waits.concat()
    ));
    workspace.run(&[]).exits(1);
    workspace.report().has(
        "A/b1=passed A/a2=passed A/a1=passed A/c0=failed A/d1=failed A/b2=passed A/c1=passed A/order=failed",
    );
}

#[test]
fn a_hold_that_could_never_be_judged_names_what_was_unset() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><hold that="a == 1 and b == 1"><shell>var_set a 1</shell></hold></case>"#,
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("A=error").tells("A/1", "could never be judged: a is '1' and b is not set");
}

#[test]
fn a_wait_beside_its_command_counts_from_that_command_in_either_order() {
    let workspace = Workspace::with_schedule(
        r#"<setup each="case"><shell>var_set state ON</shell></setup>
        <block name="on"><wait variable="state" equals="ON" fresh="true" timeout="50ms"/></block>
        <block name="command"><step run="true"/></block>
        <case id="after"><parallel><step run="true"/><call block="on"/></parallel></case>
        <case id="before"><parallel><call block="on"/><call block="command"/></parallel></case>
        <case id="no-command"><parallel><call block="on"/><sequence><call block="on"/><step run="true"/></sequence></parallel></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "after=failed before=failed no-command=passed");
}

#[test]
#[ignore = "needs redis-cli"]
fn writes_made_in_one_move_are_judged_together() {
    let redis =
        |commands: &str| format!(r#"<shell>printf '{commands}' | redis-cli -u "$COMMANDER_VARS"</shell>"#);
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="never">{}<wait that="state == 'ON' and volts gt 27" fresh="true" timeout="100ms"/></case>
        <case id="always">{}<hold that="a == b">{}</hold></case>
        <case id="each">{}<wait variable="b" equals="1" fresh="true"/><wait variable="a" equals="1" fresh="true"/></case>"#,
        redis(r"MSET state OFF volts 28\nMSET state ON volts 0"),
        redis("MSET a 0 b 0"),
        redis(r"MSET a 1 b 1\nMULTI\nINCR a\nINCR b\nEXEC"),
        redis(r"MULTI\nMSET a 1 b 1\nMSET a 2 b 2\nEXEC"),
    ));
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "never=failed always=passed each=passed");
}
