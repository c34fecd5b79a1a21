//! Faults that a generated suite once let through, and models that are too large for one.

use crate::support::Workspace;

#[test]
fn an_assignment_is_not_shown_by_a_case_in_which_losing_it_twice_leaves_no_trace() {
    // The flag can be read only after two turns, when it is back where it began.
    let workspace = Workspace::with_model(
        r#"<state name="flag" initial="false"/><state name="turns" initial="0"/>
           <input name="TURN"/><input name="READ"/>
           <rule id="turn" on="TURN" if="turns lt 2">
             <assign state="flag" to="not flag"/><assign state="turns" to="turns + 1"/>
           </rule>
           <rule id="read" on="READ" if="turns == 2"><output name="FLAG" value="flag"/></rule>"#,
    );
    workspace.generate(&[]).exits(1).prints("no output was found to show it: in turn, flag becomes not flag");

    let model = workspace.read("model.xml").replace("turns lt 2", "turns lt 3").replace("==", "ge");
    workspace.write("model.xml", model);
    workspace.generate(&[]).exits(0);
    assert!(workspace.sends().iter().any(|send| send.outputs == ["FLAG=true"]));
}

#[test]
fn a_boundary_is_tried_nearer_once_the_state_allows_it() {
    let workspace = Workspace::with_model(
        r#"<state name="top" initial="0"/><input name="RAISE"/><input name="I"><field name="x" min="0" max="99"/></input>
           <rule id="raise" on="RAISE"><assign state="top" to="4"/></rule>
           <rule id="R" on="I" if="x ge 5 and x le top"><output name="O"/></rule>"#,
    );
    workspace.generate(&[]).exits(1);
    assert!(workspace.generated().iter().any(|case| case.name == "R does not fire when x is just below 5"));
}

#[test]
fn data_is_stored_that_lets_a_later_condition_decide_alone_at_its_boundary() {
    let workspace = Workspace::with_model(
        r#"<state name="key" initial="0"/><state name="top" initial="5"/>
           <input name="STORE"><field name="x" min="0" max="99"/></input>
           <input name="TRY"><field name="x" min="0" max="99"/></input>
           <rule id="store" on="STORE"><assign state="top" to="17"/><assign state="key" to="x"/></rule>
           <rule id="try" on="TRY" if="x == key and x le top"><output name="OPEN"/></rule>"#,
    );
    workspace.generate(&[]).exits(0);
    assert!(workspace.sends().iter().any(|send| send.rule == "try" && send.data["x"] == 17));
}

#[test]
fn an_expression_of_too_many_conditions_is_refused_at_once() {
    let guard = vec!["x != 1"; 20_000].join(" and ");
    let workspace = Workspace::with_model(&format!(
        r#"<input name="I"><field name="x" min="0" max="99"/></input><rule id="R" on="I" if="{guard}"/>"#
    ));
    workspace.generate(&[]).exits(2).says("rule R has 20000 conditions, which is more than the limit of 500");
}
