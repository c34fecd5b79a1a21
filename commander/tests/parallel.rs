//! Several cases or steps at once, and the options that choose what runs.

use crate::support::Workspace;

#[test]
fn jobs_run_cases_at_once_each_with_its_own_variables() {
    let meet = |own: &str, other: &str| {
        format!(
            r#"<case id="{own}"><shell>var_set mine {own}; var_set at.{own} here</shell>
            <wait variable="at.{other}"/><check variable="mine" equals="{own}"/></case>"#
        )
    };
    let workspace = Workspace::with_schedule(&format!(
        r#"<variable name="at.*" shared="true"/>{}{}"#,
        meet("A", "B"),
        meet("B", "A")
    ));
    workspace.run(&["-j", "2"]).exits(0);
}

#[test]
fn cases_that_share_a_resource_take_turns_without_keeping_others_waiting() {
    let user = |id: &str| {
        format!(
            r#"<case id="{id}" uses="bench"><shell>echo {id}-in >>trail</shell><wait fresh="false" variable="free"/>
            <teardown><shell>echo {id}-out >>trail</shell></teardown></case>"#
        )
    };
    let workspace = Workspace::with_schedule(&format!(
        r#"<variable name="free" shared="true"/>{}{}{}<case id="D"><set variable="free" value="ran"/></case>"#,
        user("A"),
        user("B"),
        user("C")
    ));
    workspace.run(&["-j", "2"]).exits(0);
    assert_eq!(workspace.trail(), "A-in A-out B-in B-out C-in C-out");
}

#[test]
fn parallel_runs_each_child_to_its_end_and_the_earliest_trouble_is_the_cause() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A">
          <parallel>
            <sequence><wait variable="go"/><step run="./missing"/></sequence>
            <sequence><step run="false" on-failure="continue"/><set variable="go" value="1"/><sleep for="200ms"/></sequence>
            <shell>var_wait go 1 30; echo finished >>trail</shell>
          </parallel>
          <step run="true"/>
        </case>"#,
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("A=failed A/1/1=error A/1/3=passed A/2=not-run");
    assert_eq!(workspace.trail(), "finished");
}

#[test]
fn a_step_in_another_branch_does_not_make_a_write_stale() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><parallel>
          <sequence><shell>var_set ack 1</shell><wait variable="other"/><wait variable="ack" fresh="true" timeout="0"/></sequence>
          <sequence><wait variable="ack"/><shell>var_set other 1</shell></sequence>
        </parallel></case>"#,
    );
    workspace.run(&[]).exits(0);
}

pub const MIXED: &str = r#"<case id="A" tags="smoke" verifies="R1"><step run="true"/></case>
    <case id="B" needs="A"><step run="test -e fixed"/></case>
    <case id="C" tags="slow"><step run="true"/></case>
    <teardown><shell>echo down >>trail</shell></teardown>"#;

#[test]
fn fail_fast_begins_no_further_case_and_still_tears_down() {
    let workspace = Workspace::with_schedule(MIXED);
    workspace.run(&["--fail-fast"]).exits(1);
    let report = workspace.report();
    assert_eq!(
        (report.cases().as_str(), report.verdict().as_str()),
        ("A=passed B=failed C=not-run", "failed")
    );
    assert_eq!(workspace.trail(), "down");
}

#[test]
fn cases_left_out_are_absent_from_the_report_but_known_to_the_journal() {
    let workspace = Workspace::with_schedule(MIXED);
    workspace.run(&["--tag", "slow"]).exits(0);
    assert_eq!(workspace.report().cases(), "C=passed");
    assert!(workspace.read("out/journal.jsonl").contains(r#""verifies":["R1"]"#));
}

#[test]
fn repeat_keeps_every_round_and_one_failure_fails_the_run() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><shell>echo round >>trail; [ "$(wc -l &lt;trail)" != 2 ]</shell></case>
        <case id="B" needs="A"><step run="true"/></case>"#,
    );
    workspace.run(&["--repeat", "3"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=passed B=passed A#2=failed B#2=blocked A#3=passed B#3=passed");
}

#[test]
fn several_schedules_run_in_turn_each_inside_its_own_set_up() {
    let schedule = |name: &str| {
        format!(
            r#"<schedule name="{name}"><variable name="who" value="{name}"/>
            <setup><shell>echo {name}-up >>trail</shell></setup><teardown><shell>echo {name}-down >>trail</shell></teardown>
            <case id="{name}"><check variable="who" equals="{name}"/></case></schedule>"#
        )
    };
    let workspace = Workspace::new().file("a.xml", schedule("a")).file("b.xml", schedule("b"));
    workspace.commander(&["run", "a.xml", "b.xml", "-j", "2"]).exits(0);
    assert_eq!(workspace.trail(), "a-up a-down b-up b-down");
    assert_eq!(workspace.report_in("runs/latest").cases(), "a=passed b=passed");
}

#[test]
fn a_name_is_shared_only_in_the_schedule_that_says_so() {
    let workspace = Workspace::new()
        .file("a.xml", r#"<schedule><variable name="x" shared="true"/><case id="A"><step run="true"/></case></schedule>"#)
        .file("b.xml", r#"<schedule><case id="B"><set variable="x" value="1"/></case><case id="C"><check variable="x"/></case></schedule>"#);
    workspace.commander(&["run", "a.xml", "b.xml", "--out", "out"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=passed B=passed C=failed");
}

#[test]
fn every_attempt_keeps_its_own_evidence_however_cases_interleave() {
    let case = |number: u32| {
        let (pause, keeps, retries) = (number * 7 % 4, !number.is_multiple_of(3), number % 2);
        let steps = format!(
            r#"<sleep for="{pause}ms"/><shell>[ -z "$(ls "$COMMANDER_CASE_DIR")" ]
            ! {keeps} || touch "$COMMANDER_CASE_DIR/of-$COMMANDER_CASE"</shell><step run="mkdir C{number}" expect="1" if="{retries} == 1"/>"#
        );
        format!(r#"<case id="C{number}" retries="{retries}">{steps}</case>"#)
    };
    let workspace = Workspace::with_schedule(&(0..60).map(case).collect::<String>());
    workspace.run(&["-j", "4"]).exits(0);
    let folders: Vec<_> =
        std::fs::read_dir(workspace.path("out/cases")).unwrap().map(|folder| folder.unwrap()).collect();
    assert_eq!(folders.len(), 60);
    for folder in folders {
        let name = folder.file_name().into_string().unwrap();
        assert!(folder.path().join(format!("of-{}", name.split_once('-').unwrap().1)).exists(), "{name}");
    }
}
