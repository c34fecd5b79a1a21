//! `commander qualify`, on runs of small suites.

use crate::support::{Finished, Workspace};
use serde_json::{Value, json};

const PASSES: &str = r#"<step run="true"/>"#;
const FAILS: &str = r#"<step run="false"/>"#;
const KNOWN: &str = r#"<step run="false" xfail="LIM-7"/>"#;
const BREAKS: &str = r#"<step run="./no-such-tool"/>"#;

fn case(id: &str, tags: &str, steps: &str) -> String {
    format!("<case id=\"{id}\" tags=\"{tags}\">{steps}</case>\n")
}

/// The least that qualifies at one level.
fn sound(level: char) -> String {
    ["affirmative", "negative"]
        .map(|kind| case(&format!("{level}-{kind}"), &format!("level-{level} {kind}"), PASSES))
        .concat()
}

fn after_running(declarations: &[String], options: &[&str]) -> Workspace {
    let workspace = Workspace::with_schedule(&declarations.concat());
    let finished = workspace.run(options);
    assert!(matches!(finished.code, Some(0 | 1)), "{finished:?}");
    workspace
}

fn qualify(workspace: &Workspace, level: &str) -> Finished {
    workspace.commander(&["qualify", "out", "--level", level])
}

fn as_json(workspace: &Workspace, level: &str) -> Value {
    serde_json::from_str(
        &workspace.commander(&["qualify", "out", "--level", level, "--format", "json"]).stdout,
    )
    .unwrap()
}

#[test]
fn a_failure_is_named_for_its_kind() {
    let suite = [
        sound('c'),
        case("alarm", "level-c affirmative", FAILS),
        case("missed", "level-c negative", FAILS),
        case("missed-too", "level-c negative", KNOWN),
        case("odd", "level-c discriminating", FAILS),
        case("limited", "level-c negative advanced", KNOWN),
        case("broken", "level-c negative advanced", BREAKS),
        case("unclear", "level-c indeterminate", FAILS),
    ];
    let workspace = after_running(&suite, &[]);
    qualify(&workspace, "c")
        .exits(1)
        .prints("Not qualified at level C")
        .prints("level C has 2 missed defects")
        .prints("xfail, but not tagged advanced: LIM-7");
    let answer = as_json(&workspace, "c");
    assert_eq!(answer["qualified"], false);
    assert_eq!(
        answer["levels"][0]["counts"],
        json!({"pass": 2, "false-alarm": 1, "missed-defect": 2, "unaccepted-reading": 1, "limitation": 1, "no-data": 1})
    );
}

#[test]
fn limitations_and_unclear_cases_do_not_stand_in_the_way() {
    let suite = [
        sound('c'),
        case("limited", "level-c negative advanced", KNOWN),
        case("mended", "level-c negative", r#"<step run="true" xfail="LIM-1"/>"#),
        case("unclear", "level-c indeterminate", BREAKS),
    ];
    qualify(&after_running(&suite, &[]), "C")
        .exits(0)
        .prints("Qualified at level C, with 1 documented limitation")
        .prints("LIM-7")
        .prints("unclear");
}

#[test]
fn a_level_includes_those_before_it_and_none_after() {
    let workspace =
        after_running(&[sound('c'), sound('b'), sound('a'), case("x", "level-b negative", FAILS)], &[]);
    qualify(&workspace, "c").exits(0);
    qualify(&workspace, "b").exits(1);
    qualify(&workspace, "a").exits(1).prints("level B has 1 missed defect");
}

#[test]
fn each_level_needs_both_kinds_of_pass_of_its_own() {
    let suite =
        [sound('c'), case("x", "level-b affirmative", PASSES), case("y", "level-b negative advanced", KNOWN)];
    assert_eq!(
        as_json(&after_running(&suite, &[]), "a")["obstacles"],
        json!([
            "level B has no passing negative case",
            "level A has no passing affirmative case",
            "level A has no passing negative case"
        ])
    );
}

#[test]
fn leaving_out_a_hard_case_gains_nothing() {
    let suite = [sound('c'), case("hard", "level-c negative hard", FAILS), case("unrelated", "hard", FAILS)];
    qualify(&after_running(&suite, &["--skip-tag", "hard"]), "c")
        .exits(1)
        .prints("not selected")
        .prints("level C has 1 case with no data");
}

#[test]
fn a_teardown_of_the_schedule_that_went_wrong_refuses_the_tool() {
    let workspace = after_running(&[sound('c'), format!("<teardown>{FAILS}</teardown>")], &[]);
    qualify(&workspace, "c").exits(1).prints("went wrong");
}

#[test]
fn every_mistagged_case_is_named_whatever_its_level() {
    let suite = [sound('c'), case("bare", "smoke", PASSES), case("torn", "level-b level-a negative", PASSES)];
    qualify(&after_running(&suite, &[]), "c")
        .exits(2)
        .says("bare (schedule.xml:4:1) has no level and no kind")
        .says("torn (schedule.xml:5:1) has more than one level (level-b, level-a)");
}

#[test]
fn a_reading_is_the_last_one_of_the_attempt_that_decided() {
    let retried = r#"<case id="retried" tags="level-c discriminating" retries="1"><shell>
        [[ -e tried ]] || { touch tried; var_set interpretation stale; exit 1; }
    </shell></case>"#;
    let twice = r#"<set variable="interpretation" value="first"/><shell>var_set interpretation last</shell>"#;
    let suite = [sound('c'), retried.into(), case("twice", "level-c discriminating", twice)];
    let cases = &as_json(&after_running(&suite, &[]), "c")["levels"][0]["cases"];
    assert_eq!([&cases[2]["verdict"], &cases[2]["reading"]], [&json!("flaky"), &Value::Null]);
    assert_eq!(cases[3]["reading"], "last");
}

#[test]
fn a_shared_reading_belongs_to_the_case_that_wrote_it() {
    let storing = |id| {
        case(id, "level-c discriminating", &format!(r#"<set variable="interpretation" value="of {id}"/>"#))
    };
    let shared = r#"<variable name="interpretation" shared="true"/>"#.into();
    let workspace = after_running(&[shared, sound('c'), storing("one"), storing("two")], &[]);
    qualify(&workspace, "c").exits(0).prints("of one").prints("of two");
}

#[test]
fn a_reading_stays_text_on_the_page_and_the_terminal() {
    let steps = r"<shell><![CDATA[var_set interpretation $'<script>\e]0;x\a']]></shell>";
    let workspace = after_running(&[sound('c'), case("x", "level-c discriminating", steps)], &[]);
    let mut coloured = workspace.command(&["qualify", "out", "--level", "c"]);
    let terminal = Finished::from(coloured.env("CLICOLOR_FORCE", "1").output().unwrap()).prints("<script>");
    assert!(!terminal.stdout.contains("\x1b]"));
    let page = workspace.commander(&["qualify", "out", "--level", "c", "--format", "html"]).exits(0);
    assert!(
        !page.prints("<h1>Qualified at level C</h1>").prints("&#60;script&#62;").stdout.contains("<script>")
    );
}

#[test]
fn a_discriminating_case_without_a_reading_is_no_data() {
    let stale = r#"<variable name="interpretation" shared="true"/>
        <case id="x" tags="level-c discriminating" retries="1">
        <shell>mkdir tried || exit 0; var_set interpretation stale; exit 1</shell></case>"#;
    let blank = case("x", "level-c discriminating", r#"<set variable="interpretation" value=" "/>"#);
    for silent in [case("x", "level-c discriminating", PASSES), blank, stale.into()] {
        let workspace = after_running(&[sound('c'), silent], &[]);
        qualify(&workspace, "c").exits(1).prints("1 case with no data").prints("must store its reading");
    }
}

#[test]
fn a_defect_that_was_missed_once_is_missed_but_a_crash_is_no_miss() {
    for (of_case, of_step, first_try, result) in [
        ("retries='1'", "", "exit 1", "missed-defect"),
        ("", "retries='1'", "exit 1", "missed-defect"),
        ("retries='1'", "", "./no-such-tool", "pass"),
    ] {
        let script = format!("<shell {of_step}>mkdir tried || exit 0; {first_try}</shell>");
        let retried = format!(r#"<case id="x" tags="level-c negative" {of_case}>{script}</case>"#);
        let answer = as_json(&after_running(&[sound('c'), retried], &[]), "c");
        let trial = &answer["levels"][0]["cases"][2];
        assert_eq!([&trial["verdict"], &trial["result"]], ["flaky", result]);
        assert_eq!(answer["qualified"], result == "pass");
    }
}
