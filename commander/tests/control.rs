//! Loops, branches, local names and blocks that return a value.

use crate::support::{Workspace, repository, validate};
use rustix::process::Signal;

/// Appends this text to the file `trail`.
fn note(text: &str) -> String {
    format!(r#"<shell env="TEXT={text}">echo "$TEXT" >>trail</shell>"#)
}

#[test]
#[ignore = "needs xmllint"]
fn a_for_goes_through_a_list_or_a_range_with_both_ends() {
    let (v, uri) = (note("${v}"), note("${uri}"));
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="list"><set variable="reply" value='{{"uris": ["/a", "/b"]}}'/><for each="uri" in="reply.uris">{uri}</for></case>
        <case id="up"><for each="v" from="20" to="30" by="2.5">{v}</for></case>
        <case id="tenths"><for each="v" from="0.1" to="0.3" by="0.1">{v}</for></case>
        <case id="down"><set variable="top" value="3"/><for each="v" from="${{top}}" to="0" by="-2">{v}</for></case>"#
    ));
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.trail(), "/a /b 20 22.5 25 27.5 30 0.1 0.2 0.3 3 1");
    validate(&repository().join("schedules/schedule.xsd"), &workspace.path("schedule.xml"));
    validate(&repository().join("schedules/report.xsd"), &workspace.path("out/report.xml"));
}

#[test]
fn a_round_that_fails_is_told_with_its_value() {
    let workspace = Workspace::with_schedule(
        r#"<block name="low"><param name="n"/><check that="n lt 25"/></block>
        <case id="A"><for each="volts" from="20" to="30" by="2.5"><call block="low" n="${volts}"/></for></case>"#,
    );
    workspace.run(&[]).exits(1).prints("round 3, volts = 25");
    assert!(workspace.read("out/report.xml").contains(r#"round="3" loop-value="volts = 25""#));
    assert!(workspace.read("out/report.html").contains("volts = 22.5"));
}

#[test]
fn an_empty_list_has_judged_nothing() {
    let fetch = r#"<step run="echo []" capture="items"/>"#;
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="checks">{fetch}<for each="x" in="items"><check that="x gt 0"/></for></case>
        <case id="commands">{fetch}<for each="x" in="items"><step run="false"/></for></case>
        <case id="other-check">{fetch}<check variable="items"/><for each="x" in="items"><step run="false"/></for></case>
        <case id="no-faults">{fetch}<for each="x" in="items"><fail>${{x}}</fail></for></case>
        <case id="no-list"><set variable="items" value="a b"/><for each="x" in="items"><step run="true"/></for></case>
        <case id="misspelt">{fetch}<for each="x" in="itmes"><step run="true"/></for></case>"#
    ));
    workspace.run(&[]).exits(1);
    assert_eq!(
        workspace.report().cases(),
        "checks=skipped commands=skipped other-check=passed no-faults=passed no-list=error misspelt=error"
    );
}

#[test]
fn a_for_can_take_one_reading_apart_but_not_pass_on_it_again() {
    let workspace = Workspace::with_schedule(
        r#"<setup each="case"><shell>var_set v 28; var_set ack 1</shell></setup>
        <case id="pieces"><for each="low" from="1" to="3"><check that="v gt low"/></for></case>
        <case id="same"><for each="i" from="1" to="3"><log>${i}</log><check that="v gt 1"/></for></case>
        <case id="sweep"><for each="low" from="1" to="3"><step run="true"/><check that="v gt low"/></for></case>
        <case id="waits"><for each="i" from="1" to="3"><wait variable="ack" timeout="${i}ms"/></for></case>
        <case id="let"><repeat times="2"><step run="true"/><let name="x" to="v * 2"/><check that="x gt 1"/></repeat></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "pieces=passed same=error sweep=error waits=failed let=error");
}

#[test]
fn a_while_fails_when_its_rounds_have_not_ended_it() {
    let count = |id: &str, attributes: &str| {
        format!(
            r#"<case id="{id}"><let name="n" value="0"/><while {attributes}><let name="n" to="n + 1"/></while></case>"#
        )
    };
    let cases = [
        count("just", r#"that="n lt 3" max="3""#),
        count("one-short", r#"that="n lt 4" max="3""#),
        count("endless", r#"that="true""#),
        count("misspelt", r#"that="m lt 3""#),
        count("known", r#"that="true" max="2" xfail="SPR-1""#),
    ];
    let workspace = Workspace::with_schedule(&cases.concat());
    workspace.run(&[]).exits(1);
    let report = workspace.report().tells("endless/2", "still true after 1000 rounds");
    assert_eq!(report.cases(), "just=passed one-short=failed endless=failed misspelt=error known=xfail");
}

#[test]
fn an_if_takes_one_branch_and_a_fail_that_is_not_reached_has_judged() {
    let (then, otherwise) = (note("then"), note("else"));
    let workspace = Workspace::with_schedule(&format!(
        r#"<variable name="n" value="1"/>
        <case id="then"><if that="n == 1">{then}<else>{otherwise}</else></if></case>
        <case id="else"><if that="n == 2">{then}<else>{otherwise}</else></if></case>
        <case id="neither"><if that="n == 2">{then}</if></case>
        <case id="guard"><if that="n == 2"><log>odd</log><fail>n is ${{n}}</fail></if></case>
        <case id="else-guard"><if that="n == 1"><log>fine</log><else><fail>no</fail></else></if></case>
        <case id="fails"><fail if="n == 1">n is ${{n}}</fail></case>
        <case id="unset"><if that="m == 1">{then}<else>{otherwise}</else></if></case>"#
    ));
    workspace.run(&[]).exits(1).prints("n is 1");
    assert_eq!(workspace.trail(), "then else");
    assert_eq!(
        workspace.report().has("then/1/else=skipped else/1/1=skipped else/1/else/1=passed").cases(),
        "then=passed else=passed neither=skipped guard=passed else-guard=passed fails=failed unset=error"
    );
}

#[test]
fn local_names_stay_in_their_block_and_a_block_returns_a_value() {
    let workspace = Workspace::with_schedule(
        r#"<block name="first-over"><param name="low"/><let name="tries" value="0"/>
          <for each="n" from="1" to="5"><let name="tries" to="tries + 1"/><if that="n * n gt low"><return to="n"/></if></for>
          <fail>none is over ${low}</fail></block>
        <block name="maybe"><param name="give"/><return if="give" value="x"/></block>
        <block name="old"><param name="capture"/><check that="capture == 'word'"/></block>
        <block name="peek"><check that="not defined(tries)"/></block>
        <case id="A"><let name="tries" value="mine"/><call block="first-over" low="5" capture="found"/>
          <check variable="found" equals="3"/><check that="tries == 'mine' and not defined(n)"/><call block="peek"/>
          <shell>! var_get tries</shell>
          <teardown><call block="first-over" low="0" capture="found"/><check that="found == 1 and tries == 'mine'"/></teardown></case>
        <case id="none"><call block="first-over" low="99" capture="found"/></case>
        <case id="no-value"><set variable="got" value="old"/><call block="maybe" give="false" capture="got"/></case>
        <case id="parameter"><call block="old" capture="word"/></case>
        <case id="two-meanings"><let name="v" value="1"/><shell>var_set v 2</shell><check variable="v" max="1"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(
        workspace.report().cases(),
        "A=passed none=failed no-value=error parameter=passed two-meanings=error"
    );
}

#[test]
fn mistakes_in_loops_and_branches_are_refused_before_anything_runs() {
    for (steps, complaint) in [
        (r#"<for each="v" from="3" to="1"><log>x</log></for>"#, "would never run"),
        (r#"<for each="v" from="1" to="3" by="0"><log>x</log></for>"#, "never reach its end"),
        (r#"<for each="v" from="1" to="1e18"><log>x</log></for>"#, "limit of 100 million"),
        (r#"<for each="a b" in="x"><log>x</log></for>"#, "cannot be used as a name"),
        (r#"<if that="true"><else><log>x</log></else><log>y</log></if>"#, "must be the last child"),
        (r#"<if that="true"><log>y</log></if><else><log>x</log></else>"#, "move it inside the <if>"),
        ("<return/>", "ends a block"),
        ("<parallel><return/><log>x</log></parallel>", "from within a <parallel>"),
        (r#"<for each="v" in="1,2,3"><log>x</log></for>"#, "write a list as"),
        (r#"<for each="v" in="'a b'"><log>x</log></for>"#, "is not a list"),
        (r#"<wait variable="x" increases-by="1" modulo="0"/>"#, "must be above 0"),
        (r#"<call block="plain" capture="x"/>"#, "returns no value"),
        ("<fail/>", "holds no reason"),
        (r#"<never variable="x"/>"#, "how long it lasts"),
        (r#"<wait variable="x" increases-by="1" equals="2"/>"#, "increases-by"),
    ] {
        let schedule = format!(r#"<block name="plain"><log>x</log></block><case id="A">{steps}</case>"#);
        Workspace::with_schedule(&schedule).run(&[]).exits(2).says(complaint);
    }
}

#[test]
fn a_resumed_teardown_has_its_local_names_and_starts_its_call_over() {
    let (port, step) = (note("${port}"), note("${i}"));
    let workspace = Workspace::with_schedule(&format!(
        r#"<block name="stow"><let name="i" value="first"/>{step}<shell>[ -e killed ] || {{ echo hung >>trail; sleep 60; }}</shell>
          <for each="i" from="1" to="2">{step}</for></block>
        <case id="A"><let name="port" value="COM3"/><step run="true"/><teardown><call block="stow"/>{port}</teardown></case>"#
    ));
    let live = workspace.start(&[]);
    workspace.await_trail("hung");
    live.end_by(Signal::KILL);
    workspace.write("killed", "");
    workspace.commander(&["resume", "out"]);
    assert_eq!(workspace.trail(), "first hung first 1 2 COM3");
}

#[test]
fn an_operator_can_break_and_step_inside_a_loop_and_a_branch() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><for each="v" from="5" to="6"><if that="v == 5"><check that="v lt 6"/><else><log id="six">got ${v}</log><check that="v == 6"/></else></if></for></case>"#,
    )
    .file("answers", "next\ncontinue\n");
    let mut command =
        workspace.command(&["run", "schedule.xml", "--out", "out", "--break", "A/1/1/else/six"]);
    let output = command.stdin(std::fs::File::open(workspace.path("answers")).unwrap()).output().unwrap();
    crate::support::Finished::from(output).exits(0).says("got 6").says("v = 6");
    workspace.commander(&["list", "--steps", "schedule.xml"]).exits(0).prints("each v from 5 to 6");
}

/// Runs each of these steps as a case after `shared`, and expects the verdict beside it.
#[track_caller]
fn expect_verdicts(shared: &str, cases: &[(&str, String)]) -> Workspace {
    let written =
        cases.iter().enumerate().map(|(n, (_, steps))| format!(r#"<case id="c{n}">{steps}</case>"#));
    let workspace = Workspace::with_schedule(&format!("{shared}{}", written.collect::<String>()));
    workspace.run(&[]).exits(1);
    let expected: Vec<_> =
        cases.iter().enumerate().map(|(n, (verdict, _))| format!("c{n}={verdict}")).collect();
    assert_eq!(workspace.report().cases(), expected.join(" "));
    workspace
}

#[test]
fn no_way_of_judging_passes_on_a_reading_that_another_has_used() {
    let measure = "<shell>var_set v 2; var_set list '[1, 2]'</shell>";
    let of_v = [
        r#"<check variable="v" max="3"/>"#,
        r#"<fail if="v gt 3">high</fail>"#,
        r#"<if that="v gt 3"><fail>high</fail></if>"#,
        r#"<if that="v le 3"><log>fine</log><else><fail>high</fail></else></if>"#,
        r#"<let name="a" to="v + 1"/><check variable="a" max="3"/>"#,
        r#"<let name="b" value="${v}"/><wait variable="b" max="3" timeout="0"/>"#,
        r#"<set variable="c" to="v - 1"/><check variable="c" max="3"/>"#,
        r#"<call block="read" capture="d"/><check variable="d" max="3"/>"#,
        r#"<for each="x" in="[v, v]"><check variable="x" max="3"/></for>"#,
    ];
    let mut cases = Vec::new();
    for (first, second) in of_v.iter().flat_map(|first| of_v.map(|second| (first, second))) {
        cases.push(("error", format!(r#"{measure}{first}<step run="true"/>{second}"#)));
    }
    cases.extend(of_v.map(|steps| ("passed", format!("{measure}{steps}{measure}{steps}"))));
    let others = [
        ("passed", r#"<for each="x" in="list"><step run="true"/><check that="x gt 0"/></for>"#),
        ("error", r#"<for each="x" in="list"><step run="true"/><check that="v ge x"/></for>"#),
        (
            "error",
            r#"<for each="x" in="list"><step run="true"/><let name="e" to="v - x"/><check that="e lt 5"/></for>"#,
        ),
        ("error", r#"<step run="true"/><for each="x" in="list"><check that="x gt 0" fresh="true"/></for>"#),
        (
            "error",
            r#"<wait variable="v" as="seen"/><step run="true"/><check that="seen == 2" fresh="true"/>"#,
        ),
        (
            "passed",
            r#"<step run="echo 5" capture="after"/><check that="after gt 0"/><step run="true"/>
            <set variable="rise" to="after - v"/><check that="rise == 3"/>"#,
        ),
    ];
    cases.extend(others.map(|(verdict, steps)| (verdict, format!("{measure}{steps}"))));
    expect_verdicts(r#"<block name="read"><return to="v"/></block>"#, &cases);
}

#[test]
fn a_return_ends_its_block_in_a_teardown_and_gives_nothing_from_a_failed_try() {
    let blocks = r#"<block name="early"><sequence on-failure="stop"><return/></sequence><fail>went on</fail></block>
        <block name="retried"><let name="n" value="0"/><sequence retries="1"><let name="n" to="n + 1"/>
          <if that="n == 1"><check that="n == 2" on-failure="continue"/><return to="n"/></if></sequence></block>"#;
    let cases = [
        ("passed", r#"<step run="true"/><teardown><call block="early"/></teardown>"#.into()),
        ("error", r#"<call block="retried" capture="n"/>"#.into()),
    ];
    expect_verdicts(blocks, &cases);
}

#[test]
fn a_local_name_with_two_meanings_is_not_filled_in() {
    let steps = r#"<let name="v" value="1"/><shell>var_set v 2</shell><step run="test ${v} = 1"/>"#;
    expect_verdicts("", &[("error", steps.into())]).report().tells("c0/3", "both a local name");
}

#[test]
fn what_is_worked_out_from_a_secret_stays_out_of_the_record() {
    let shared = r#"<variable name="key" secret="true" value="alpha-bravo:charlie-delta"/>
        <block name="shout"><return to="[upper(key)]"/></block>"#;
    let cases = [
        ("failed", r#"<check that="upper(key) + 1 == 2"/>"#),
        ("error", r#"<set variable="x" to="split(key, ':')[0] + 1"/>"#),
        ("error", r#"<set variable="map" value="{}"/><log if="map[upper(key)] == 1">x</log>"#),
        ("error", r#"<while that="split(key, ':')[1] gt 1"><log>x</log></while>"#),
        ("error", r#"<never variable="e" that="upper(value) gt 1"><set variable="e" to="key"/></never>"#),
        ("failed", r#"<for each="part" in="split(key, ':')"><fail>${part}</fail></for>"#),
        ("failed", r#"<call block="shout" capture="loud"/><check that="loud[0] == 'x'"/>"#),
        (
            "failed",
            r#"<set variable="reply" value='{"key": "${key}", "state": "harmless"}'/>
            <let name="state" to="reply.state"/><fail>it is ${state}</fail>"#,
        ),
    ];
    let workspace = expect_verdicts(shared, &cases.map(|(verdict, steps)| (verdict, steps.into())));
    for file in ["out/journal.jsonl", "out/variables.jsonl", "out/report.xml"] {
        let text = workspace.read(file).to_lowercase();
        assert!(!text.contains("bravo") && !text.contains("charlie"), "{file}: {text}");
    }
    assert!(workspace.read("out/report.xml").contains("it is harmless"));
}

#[test]
fn a_call_that_fails_leaves_no_older_value_in_its_capture() {
    let workspace = Workspace::with_schedule(
        r#"<block name="read"><param name="program"/><step run="${program}"/><return value="5"/></block>
        <case id="A"><call block="read" program="true" capture="v"/>
          <call block="read" program="false" capture="v" on-failure="continue"/><check id="old" variable="v" equals="5"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("A/old=failed");
}
