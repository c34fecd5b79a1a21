//! `--retries`, `--max-failures`, `--time-limit`, `--shuffle` and `--format markdown`.

use crate::support::runs::case_with;
use crate::support::{Finished, Workspace, repository, validate};
use pulldown_cmark::{Event, Options, Parser, Tag};

/// Cases that write their ids into the trail and then run this line.
fn cases(ids: &str, line: &str) -> String {
    let case = |id| format!(r#"<case id="{id}"><shell>echo {id} >> trail; {line}</shell></case>"#);
    ids.split(' ').map(case).collect()
}

fn take_trail(workspace: &Workspace) -> String {
    let trail = workspace.trail();
    workspace.write("trail", "");
    trail
}

#[test]
fn retries_are_for_the_cases_that_set_none_and_last_through_resume() {
    let second_time = |id, attributes| {
        format!(
            r#"<case id="{id}" {attributes}><shell>test -e {id} || {{ touch {id}; exit 1; }}</shell></case>"#
        )
    };
    let workspace = Workspace::with_schedule(
        &[second_time("A", r#"retries="0""#), second_time("B", ""), cases("C", "false")].concat(),
    );
    workspace.run(&["--retries", "2", "--max-failures", "1"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=failed B=not-run C=not-run");
    workspace.commander(&["resume", "out"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=failed B=flaky C=failed");
    assert_eq!(workspace.trail(), "C C C");
}

#[test]
fn max_failures_begins_no_case_after_that_many_and_still_tears_down() {
    let declarations = [
        cases("A", "false"),
        case_with("KNOWN", "", "xfail"),
        cases("B", "true"),
        cases("C D", "false"),
        "<teardown><shell>echo down >> trail</shell></teardown>".into(),
    ];
    let workspace = Workspace::with_schedule(&declarations.concat());
    workspace.run(&["--max-failures", "2"]).exits(1).prints("--max-failures 2 ended the run at C");
    assert_eq!(workspace.trail(), "A B C down");
    workspace.report().has("D=not-run");
    for options in
        [&["--max-failures", "0"][..], &["--max-failures", "2", "--fail-fast"], &["--time-limit", "0"]]
    {
        workspace.commander(&[&["run", "schedule.xml"], options].concat()).exits(2);
    }
}

#[test]
fn max_failures_lets_the_running_cases_finish() {
    let waits = "until grep -q 'case-finishe[d]' out/journal.jsonl; do sleep 0.01; done";
    let workspace = Workspace::with_schedule(&[cases("A", waits), cases("B C", "false")].concat());
    workspace.run(&["--max-failures", "1", "-j", "2"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=passed B=failed C=not-run");
}

#[test]
fn the_time_limit_aborts_the_run_and_resume_may_give_another() {
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="A"><sleep for="1h"/></case><case id="B"><sleep for="1h"/></case>{}
           <teardown><shell>echo down >> trail</shell></teardown>"#,
        cases("C", "sleep 0.6")
    ));
    workspace
        .run(&["--time-limit", "500ms"])
        .exits(1)
        .prints("stopped by --time-limit 500ms")
        .prints("resume out");
    assert_eq!((workspace.report().verdict(), workspace.trail()), ("aborted".into(), "down".into()));
    workspace.report().has("A=aborted B=not-run C=not-run");
    workspace.commander(&["resume", "out"]).exits(1).prints("stopped by --time-limit 500ms");
    workspace.commander(&["resume", "out", "--time-limit", "1h"]).exits(1);
    assert_eq!(workspace.report().cases(), "A=aborted B=aborted C=passed");
}

#[test]
fn a_seed_gives_one_order_in_a_selection_in_shards_and_after_resume() {
    let workspace = Workspace::with_schedule(&cases("A B C D E F G H", "test ! -e broken"));
    let run = |options: &[&str]| workspace.commander(&[&["run", "schedule.xml"], options].concat());
    let said = run(&["--shuffle", "--out", "random"]).exits(0);
    let seed = format!("--shuffle={}", workspace.results("random").header.invocation.shuffle.unwrap());
    said.says(&seed).prints(&seed);
    let order = take_trail(&workspace);
    run(&[&seed]).exits(0);
    assert_eq!(take_trail(&workspace), order);

    run(&["--shuffle", "7"]).exits(2).says("write --shuffle=7");

    // A recorded seed must give the same order in every later version.
    const ORDER: &str = "A H D E F B C G";
    run(&["--shuffle=7", "--out", "seven"]).exits(0);
    assert_eq!(take_trail(&workspace), ORDER);
    assert!(workspace.report_in("seven").cases().starts_with("A=passed B=passed C=passed"));
    for options in [["--case", "[A-D]"], ["--shard", "2/2"]] {
        run(&[&["--shuffle=7"], &options[..]].concat()).exits(0);
        let part = take_trail(&workspace);
        assert_eq!(part, ORDER.split(' ').filter(|id| part.contains(id)).collect::<Vec<_>>().join(" "));
    }
    workspace.write("broken", "");
    run(&["--shuffle=7", "--max-failures", "5", "--out", "out"]).exits(1);
    workspace.commander(&["resume", "out"]).exits(1).says("--shuffle=7");
    assert_eq!(workspace.trail(), ORDER);
}

#[test]
fn shuffling_keeps_needs_and_rounds() {
    let chain = r#"<case id="X" needs="Y"><shell>echo X >> trail</shell></case>
                   <case id="Y" needs="A"><shell>echo Y >> trail</shell></case>"#;
    let workspace = Workspace::with_schedule(&(cases("A B", "true") + chain));
    for seed in 0..5 {
        workspace.commander(&["run", "schedule.xml", &format!("--shuffle={seed}"), "--repeat", "2"]).exits(0);
        assert_eq!(take_trail(&workspace).replace([' ', 'B'], ""), "AYXAYX");
    }
}

#[test]
fn merged_shards_keep_a_common_seed_and_refuse_different_retries() {
    let workspace = Workspace::with_schedule(&cases("A B", "true"));
    let shards = workspace.shards(2, &["--shuffle=7"]);
    workspace.merge(&shards).exits(0).prints("--shuffle=7");
    let second = |out, option| {
        workspace.commander(&["run", "schedule.xml", "--shard", "2/2", "--out", out, option]).exits(0)
    };
    second("reseeded", "--shuffle=8");
    assert!(!workspace.commander(&["merge", "shard-1", "reseeded"]).exits(0).stdout.contains("--shuffle"));
    second("retrying", "--retries=1");
    workspace.commander(&["merge", "shard-1", "retrying"]).exits(2).says("different --retries");
}

#[test]
#[ignore = "needs Slurm"]
fn on_slurm_failures_and_time_count_for_the_whole_job() {
    let workspace = Workspace::with_schedule(&cases("A B C D", "false"));
    let options = ["--slurm", "2", "--slurm-at-once", "1", "--max-failures", "3", "--out", "out"];
    Finished::from(workspace.on_slurm(&options).output().unwrap()).exits(1).prints("3 failed, 1 not-run");

    let options = ["--slurm", "2", "--sbatch-arg=--begin=now+1hour", "--time-limit", "1s", "--out", "queued"];
    Finished::from(workspace.on_slurm(&options).output().unwrap())
        .exits(1)
        .prints("stopped by --time-limit 1s");
    assert_eq!(workspace.report_in("queued").verdict(), "aborted");
}

#[test]
#[ignore = "needs xmllint"]
fn the_report_of_a_project_with_these_options_and_a_rerun_is_valid() {
    let project = "schedules = ['schedule.xml']\n[presets.ci]\nretries = 1\nmax-failures = 2\ntime-limit = '1h'\nshuffle = 7";
    let workspace = Workspace::with_schedule(&cases("A", "false")).file("commander.toml", project);
    workspace.commander(&["run", "--preset", "ci", "--out", "first"]).exits(1);
    workspace.commander(&["run", "--rerun-failed", "first", "--out", "second"]).exits(1);
    workspace.merge(&["first".into(), "second".into()]).exits(1);
    assert!(
        workspace
            .read("out/report.xml")
            .contains(r#"retries="1" max-failures="2" shuffle="7" time-limit="3600"#)
    );
    validate(&repository().join("schedules/report.xsd"), &workspace.path("out/report.xml"));
}

#[test]
fn markdown_has_users_text_only_as_code() {
    const MARKUP: &str = "EVIL` **bold** [x](y) &lt;img src=x> | @team";
    let schedule = format!(
        r#"<schedule name="{MARKUP}"><case id="EVIL*A*" name="{MARKUP}">
           <shell>printf '%s\n' '```' '# EVIL' '{MARKUP}' $'\e[2J'; exit 1</shell></case>{}</schedule>"#,
        case_with("EVIL_B_", "", "flaky")
    );
    let workspace = Workspace::new().file("schedule.xml", schedule);
    let page = workspace
        .run(&["--format", "markdown"])
        .exits(1)
        .prints("## FAILED: 1 flaky, 1 failed")
        .prints("# EVIL")
        .stdout;
    assert!(!page.contains('\x1b'));
    let mut is_in_block = false;
    for event in Parser::new_ext(&page, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(_) => is_in_block = false,
            Event::Text(text) => assert!(is_in_block || !text.contains("EVIL"), "{page}"),
            Event::Start(Tag::Heading { .. } | Tag::List(_) | Tag::Item) | Event::Code(_) => {}
            other => panic!("{other:?} in:\n{page}"),
        }
    }
    workspace.commander(&["report", "out", "--format", "markdown"]).exits(1).prints("### failed `EVIL*A*`");
}
