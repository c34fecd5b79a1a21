//! The schedule that `commander generate` writes, and what a run of it reports.

use crate::generate::HEATER;
use crate::support::browser::Browser;
use crate::support::{Workspace, repository, validate};
use serde_json::Value;

fn go_and_stop(outputs: &str) -> Workspace {
    Workspace::with_model(&format!(
        r#"<input name="GO"/><input name="STOP"/>
           <rule id="go" on="GO">{outputs}</rule><rule id="stop" on="STOP"><output name="STOPPED"/></rule>"#
    ))
}

fn calls_of(outputs: &str, case: usize) -> Vec<String> {
    let workspace = go_and_stop(outputs);
    workspace.generate(&[]).exits(0);
    workspace.generated().swap_remove(case).calls.split_off(2)
}

fn statuses(workspace: &Workspace, runs: &[&str]) -> Vec<String> {
    let arguments = [&["coverage", "--requirements", "list.csv", "--format", "json"], runs].concat();
    let matrix: Value = serde_json::from_str(&workspace.commander(&arguments).stdout).unwrap();
    matrix["requirements"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line["status"].as_str().unwrap().into())
        .collect()
}

#[test]
#[ignore = "needs xmllint"]
fn a_case_is_named_for_what_it_shows_and_verifies_the_rule_that_it_tries() {
    let workspace = Workspace::with_model(HEATER);
    workspace.generate(&[]).exits(0);
    let named = |name| workspace.generated().into_iter().find(|case| case.name == name).unwrap();
    let refused = named("R1 does not fire when degrees is just above 30");
    assert_eq!(refused.calls, [r#"reset {"on":false,"limit":20}"#, r#"send SET {"degrees":31}"#, "quiet 0s"]);
    assert_eq!(refused.verifies, "REQ-1");
    let accepted = named("R1 fires when degrees equals 30");
    assert_eq!(accepted.calls[1..], [r#"send SET {"degrees":30} R1"#, "expect ACK 30 1s", "quiet 0s"]);
    validate(&repository().join("schedules/schedule.xsd"), &workspace.path("schedule.xml"));
}

#[test]
fn a_delayed_output_must_not_come_early_and_a_cancelled_one_not_at_all() {
    let outputs = r#"<output name="LATE" value="2" after="300ms" within="2s" unless="STOP"/><output name="NOW" value="1"/>"#;
    assert_eq!(calls_of(outputs, 2), ["expect NOW 1 1s", "quiet 0.3s", "expect LATE 2 1.7s", "quiet 0s"]);
    let cancelled = ["expect NOW 1 1s", "quiet 0s", "send STOP {} stop", "expect STOPPED  1s", "quiet 2s"];
    assert_eq!(calls_of(outputs, 3), cancelled);
}

const SLOW_BESIDE_DELAYED: &str =
    r#"<output name="LATE" after="300ms" within="2s" unless="STOP"/><output name="NOW"/>"#;

#[test]
fn only_a_case_that_says_so_takes_a_slow_output_to_come_at_once() {
    let workspace = go_and_stop(SLOW_BESIDE_DELAYED);
    workspace.generate(&[]).exits(0).prints(
        "timing: in go, a case can fail a correct system that is slow with NOW; give NOW a `within` below 300ms",
    );
    let cases = workspace.generated();
    assert_eq!(cases[0].calls[2..], ["expect NOW  1s", "expect LATE  2s", "quiet 0s"]);
    assert_eq!(cases[2].name, "go delays LATE, provided that NOW comes at once");
    assert_eq!(cases[3].name, "go: STOP cancels LATE, provided that NOW comes at once");
}

#[test]
fn random_cases_assume_nothing_of_a_slow_output_and_the_untested_delay_is_named() {
    let workspace = go_and_stop(SLOW_BESIDE_DELAYED);
    workspace.generate(&["--strategy", "random"]).exits(0).prints("in go, no case would see LATE come early");
    for case in workspace.generated() {
        let mut after_now = case.calls.windows(2).filter(|pair| pair[0].starts_with("expect NOW"));
        assert!(after_now.all(|pair| pair[1] == "expect LATE  2s"), "{case:?}");
    }
}

#[test]
fn an_output_that_is_due_before_the_delay_ends_needs_no_assumption() {
    let workspace = go_and_stop(&SLOW_BESIDE_DELAYED.replace(r#""NOW""#, r#""NOW" within="100ms""#));
    let summary: Value =
        serde_json::from_str(&workspace.generate(&["--format", "json"]).exits(0).stdout).unwrap();
    assert_eq!(summary["caveats"][0]["rule"], "go");
    assert!(!summary["caveats"].to_string().contains("NOW"), "{summary}");
    let cases = workspace.generated();
    assert_eq!(cases[0].calls[2..], ["expect NOW  0.1s", "quiet 0.2s", "expect LATE  1.8s", "quiet 0s"]);
    assert!(cases.iter().all(|case| !case.name.contains("provided")));
}

#[test]
fn no_silence_is_demanded_while_an_output_may_come() {
    let outputs =
        r#"<output name="ANY" value="1" within="5s"/><output name="LATE" value="2" after="1s" within="2s"/>"#;
    assert_eq!(calls_of(outputs, 0), ["expect LATE 2 2s", "expect ANY 1 5s", "quiet 0s"]);
    go_and_stop(outputs)
        .generate(&[])
        .prints("no case would see LATE come early; give ANY a `within` below 1s");
}

#[test]
fn a_silence_ends_in_time_however_late_the_outputs_before_it_come() {
    let late = r#"<output name="LATE" value="2" after="3s" within="4s"/>"#;
    let after = |first: &str| calls_of(&format!(r#"<output name="FIRST" value="1" {first}/>{late}"#), 0);
    assert_eq!(after(""), ["expect FIRST 1 1s", "quiet 2s", "expect LATE 2 2s", "quiet 0s"]);
    assert_eq!(after(r#"within="2s""#), ["expect FIRST 1 2s", "quiet 1s", "expect LATE 2 3s", "quiet 0s"]);
    assert_eq!(after(r#"within="3.5s""#), ["expect FIRST 1 3.5s", "expect LATE 2 4s", "quiet 0s"]);
    assert_eq!(
        after(r#"after="1s" within="2s""#),
        ["quiet 1s", "expect FIRST 1 1s", "quiet 1s", "expect LATE 2 2s", "quiet 0s"]
    );
}

#[test]
fn an_output_without_a_delay_is_expected_before_the_cancelling_input_is_sent() {
    let outputs = r#"<output name="ANY" value="1" within="5s"/><output name="LATE" after="1s" within="2s" unless="STOP"/>"#;
    assert_eq!(calls_of(outputs, 2)[..3], ["expect ANY 1 5s", "quiet 0s", "send STOP {} stop"]);
}

#[test]
fn a_rule_that_must_not_fire_is_given_the_time_of_its_delayed_output() {
    let workspace = Workspace::with_model(HEATER);
    workspace.generate(&[]).exits(0);
    for name in ["R2 does not fire when degrees equals limit", "R2 does not fire when `on` is true"] {
        let case = workspace.generated().into_iter().find(|case| case.name == name).unwrap();
        assert_eq!(case.calls.last().unwrap(), "quiet 2s", "{name}");
    }
}

#[test]
fn a_stray_delayed_output_is_waited_for_where_it_tells_and_not_at_every_stimulus() {
    let workspace = Workspace::with_model(
        r#"<state name="n" initial="0"/><input name="I"/>
           <rule id="count" on="I" if="n lt 20"><assign state="n" to="n + 1"/></rule>
           <rule id="ring" on="I" if="n ge 20"><output name="BELL" after="1s" within="3s"/></rule>"#,
    );
    workspace.generate(&[]).exits(0);
    let calls = workspace.generated().swap_remove(0).calls;
    let before_the_bell = calls.iter().position(|call| call == "send I {} ring").unwrap() - 1;
    assert_eq!(calls[before_the_bell], "quiet 3s");
    assert!(calls.iter().filter(|call| *call == "quiet 3s").count() < 5, "{calls:?}");
}

#[test]
fn a_cancellation_that_would_be_a_race_is_named_and_not_tested() {
    let workspace =
        Workspace::with_model(r#"<input name="I"/><rule id="R" on="I"><output name="O" unless="I"/></rule>"#);
    workspace.generate(&[]).exits(1).prints("untestable, since the output has no `after`: in R, I cancels O");
}

#[test]
fn values_reach_the_binding_as_they_are_whatever_they_hold() {
    let workspace = Workspace::with_model(
        r#"<input name="I"><field name="v" values="01 1.10"/></input>
           <rule id="R" on="I" if="v == '1.10'">
             <output name="O"><field name="text" value="'it''s &lt;&amp;&quot; ${here}'"/><field name="v" value="v"/></output>
           </rule>"#,
    );
    let binding = workspace.read("binding.xml").replace(
        r#"<param name="within"/><sleep for="0s"/>"#,
        r#"<param name="within"/><shell env="VALUE=${value}">printf %s "$VALUE" >seen</shell>"#,
    );
    workspace.write("binding.xml", binding);
    workspace.generate(&[]).exits(0);
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.read("seen"), r#"{"text":"it's <&\" ${here}","v":"1.10"}"#);
}

#[test]
fn the_schedule_finds_its_binding_from_another_folder_and_overwrites_no_input() {
    let workspace = Workspace::with_model(HEATER);
    let generate =
        |out| workspace.commander(&["generate", "model.xml", "--binding", "binding.xml", "--out", out]);
    generate("new/deep/tests.xml").exits(0);
    assert!(workspace.read("new/deep/tests.xml").contains(r#"<include file="../../binding.xml"/>"#));
    workspace.commander(&["check", "new/deep/tests.xml"]).exits(0);
    generate("./model.xml").exits(2).says("would be written over");
    generate("absent/../binding.xml").exits(2).says("would be written over");
    assert!(workspace.read("model.xml").starts_with("<model"));
}

#[test]
fn only_an_empty_or_a_generated_file_is_written_over() {
    let workspace = Workspace::with_model(HEATER).file("schedule.xml", "<schedule/>").file("rules.dot", "");
    workspace
        .generate(&[])
        .exits(2)
        .says("cannot write schedule.xml: it holds something that was not generated");
    workspace.commander(&["generate", "model.xml", "--graph", "schedule.xml"]).exits(2).says("not generated");
    assert_eq!(workspace.read("schedule.xml"), "<schedule/>");
    workspace.write("schedule.xml", "");
    for _ in 0..2 {
        workspace.generate(&["--graph", "rules.dot"]).exits(0);
    }
}

#[test]
fn rules_whose_deadlines_add_up_are_named() {
    let workspace = Workspace::with_model(
        r#"<input name="I"/><input name="J"/><input name="K"/><rule id="one" on="I"><output name="A"/></rule>
           <rule id="two" on="J"><output name="A"/><output name="B"/></rule>
           <rule id="more" on="K"><output name="A"/><output name="B"/><output name="C"/></rule>"#,
    );
    workspace.generate(&[]).exits(0).prints("timing: in two, more, a late output can pass");
}

#[test]
#[ignore = "needs Chromium and xmllint"]
fn a_requirement_is_partial_while_one_of_its_rules_has_fired_in_no_passing_case() {
    let workspace =
        Workspace::with_model(&HEATER.replace("REQ-2", "REQ-1 REQ-2")).file("list.csv", "id\nREQ-1\nREQ-2\n");
    workspace.generate(&["--through", "R1"]).exits(0);
    workspace.run(&[]).exits(0).prints("passing cases exercise 1 of 2 rules; not R2");
    assert_eq!(statuses(&workspace, &["out"]), ["partial", "uncovered"]);
    workspace.commander(&["coverage", "out", "--requirements", "list.csv"]).exits(1).prints("rule R2");
    assert!(workspace.read("out/report.xml").contains(r#"<rule model="m" id="R2" passing-cases="0""#));
    validate(&repository().join("schedules/report.xsd"), &workspace.path("out/report.xml"));

    let mut page = Browser::open(&workspace.path("out/report.html"));
    page.shows("#rules", "not exercised");
    page.shows("#requirements", "partial");
    page.assert_untroubled();

    workspace.generate(&["--through", "R2"]).exits(0);
    workspace.commander(&["run", "schedule.xml", "--out", "later"]).exits(0);
    assert_eq!(statuses(&workspace, &["out", "later"]), ["verified", "verified"]);
}

#[test]
fn a_pass_with_another_seed_does_not_take_the_place_of_a_failure() {
    let workspace = Workspace::with_model(HEATER).file("list.csv", "id\nREQ-1\n");
    let sound = workspace.read("binding.xml");
    let failing = sound.replace(r#"<sleep for="0s"/>"#, r#"<check that="false"/>"#);
    for (seed, binding) in [("1", failing), ("2", sound)] {
        workspace.write("binding.xml", binding);
        workspace.generate(&["--strategy", "random", "--count", "1", "--seed", seed]).exits(0);
        workspace.commander(&["run", "schedule.xml", "--out", seed]);
    }
    assert_eq!(statuses(&workspace, &["2"]), ["verified"]);
    assert_eq!(statuses(&workspace, &["1", "2"]), ["failed"]);
}

#[test]
#[ignore = "needs xmllint"]
fn the_examples_verify_their_requirements_against_real_processes() {
    let (workspace, folder) = (Workspace::new(), repository().join("examples/generated"));
    let file = |name: &str| folder.join(name).display().to_string();
    for name in ["counter", "heater"] {
        let [model, binding] = [".xml", "-binding.xml"].map(|ending| file(&format!("{name}{ending}")));
        workspace.commander(&["generate", &model, "--binding", &binding, "--out", name]).exits(0);
        validate(&repository().join("schedules/model.xsd"), model.as_ref());
    }
    workspace.commander(&["run", "counter", "heater", "--out", "out", "-j", "2"]).exits(0);
    workspace.commander(&["coverage", "out", "--requirements", &file("requirements.csv")]).exits(0);

    for name in ["counter-binding.xml", "outputs.xml", "request.py", "controller.py"] {
        workspace.write(name, std::fs::read_to_string(file(name)).unwrap().replace(">= preset", "> preset"));
    }
    let schedule = workspace.read("counter");
    let (head, rest) = schedule.split_once("<include").unwrap();
    workspace.write(
        "schedule.xml",
        format!("{head}<include file=\"counter-binding.xml\"/>{}", rest.split_once("/>").unwrap().1),
    );
    workspace
        .commander(&["run", "schedule.xml", "--out", "faulty", "--fail-fast"])
        .exits(1)
        .prints("out.STATUS");
}
