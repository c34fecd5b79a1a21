//! The machine lets the commander down. It must say so, fail, and still tear down.

use crate::support::{BINARY, Finished, Workspace, eventually};
use std::io::Write;
use std::process::{Command, Stdio};

fn with_teardowns(steps: &str) -> Workspace {
    Workspace::with_schedule(&format!(
        r#"<teardown><shell>echo outer >>trail</shell></teardown>
        <case id="A">{steps}<teardown><shell>echo inner >>trail</shell></teardown></case>
        <case id="B"><shell>echo next >>trail</shell></case>"#
    ))
}

/// Runs a bash script, in which `$0` is the commander, behind a prefix command such as `env`.
fn script(workspace: &Workspace, prefix: &[&str], script: &str) -> Finished {
    let mut command = Command::new(prefix[0]);
    command.args(&prefix[1..]).args(["bash", "-o", "pipefail", "-c", script, BINARY]);
    command.current_dir(workspace.path("")).stdin(Stdio::null()).output().unwrap().into()
}

/// With `disk` a file system of its own, which only this run sees.
fn run_on_disk(workspace: &Workspace, options: &str) -> Finished {
    let run = format!(
        r#"mkdir disk && mount -t tmpfs -o {options} none disk && "$0" run schedule.xml --out disk/out"#
    );
    script(workspace, &["unshare", "--map-root-user", "--mount"], &run)
}

#[test]
#[ignore = "needs user namespaces"]
fn a_step_whose_output_fills_the_disk_is_an_error_and_stops_the_run() {
    let workspace = with_teardowns(r#"<step run="head -c 2000000 /dev/zero"/>"#);
    run_on_disk(&workspace, "size=256k").exits(1).says("No space left on device").prints("A/1");
    assert_eq!(workspace.trail(), "inner outer");
}

#[test]
#[ignore = "needs user namespaces"]
fn no_step_but_teardown_starts_once_the_journal_cannot_be_written() {
    let workspace = with_teardowns(
        r#"<shell>head -c 2000000 /dev/zero >disk/filler 2>/dev/null || true</shell>
        <repeat times="200"><check that="true"/></repeat><shell>echo unrecorded >>trail</shell>"#,
    );
    run_on_disk(&workspace, "size=256k").exits(1).says("cannot write the journal: No space left on device");
    assert_eq!(workspace.trail(), "inner outer");
}

#[test]
fn a_file_size_limit_is_a_clear_error_and_not_a_crash() {
    let workspace = with_teardowns(r#"<repeat times="2000"><check that="true"/></repeat>"#);
    script(&workspace, &["env"], r#"ulimit -f 100; "$0" run schedule.xml"#).exits(1).says("File too large");
    assert_eq!(workspace.trail(), "inner outer");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_run_folder_that_cannot_be_written_is_refused_before_anything_runs() {
    let workspace = with_teardowns(r#"<step run="true"/>"#);
    run_on_disk(&workspace, "ro").exits(2).says("cannot make the run folder disk/out: Read-only file system");
    assert_eq!(workspace.trail(), "");
}

#[test]
fn a_run_folder_that_holds_anything_is_never_written_over() {
    let workspace = with_teardowns(r#"<step run="true"/>"#).file("out/.notes", "mine");
    workspace.run(&[]).exits(2).says("out is not empty");
    assert_eq!(std::fs::read_dir(workspace.path("out")).unwrap().count(), 1);
    assert_eq!(workspace.trail(), "");
}

#[test]
fn a_run_whose_folder_is_removed_under_it_fails_and_tears_down() {
    let workspace = with_teardowns(r#"<shell>rm "$COMMANDER_RUN_DIR/journal.jsonl"</shell>"#);
    workspace.run(&[]).exits(1).says("cannot write the journal: it has been deleted");
    assert_eq!(workspace.trail(), "inner outer");
    assert_eq!(workspace.report().verdict(), "aborted");
    assert!(workspace.read("out/junit.xml").contains("it has been deleted"));

    let workspace = with_teardowns(r#"<shell>rm -r "$COMMANDER_RUN_DIR"</shell>"#);
    workspace.run(&[]).exits(1).says("cannot write the journal: it has been deleted");
    assert_eq!(workspace.trail(), "inner outer");
}

#[test]
fn evidence_that_goes_missing_during_a_run_fails_it() {
    let run = |damage: &str| {
        let workspace = Workspace::with_schedule(&format!(
            r#"<case id="A"><shell>echo printed; var_set a 1; echo kept >"$COMMANDER_CASE_DIR/dump"</shell></case>
            <case id="B"><shell>echo own; cd "$COMMANDER_RUN_DIR"; {damage}</shell><shell>var_set a 2</shell></case>"#
        ));
        workspace.run(&[])
    };
    run(r#"cp -r cases/*-A logs inputs *.jsonl "$COMMANDER_CASE_DIR"; rm "$COMMANDER_CASE_DIR/journal.jsonl""#).exits(0);
    for (damage, told) in [
        (": >journal.jsonl", "journal: another program has changed it"),
        ("echo >>journal.jsonl", "journal: another program has changed it"),
        ("mv journal.jsonl old; cp old journal.jsonl", "journal: it has been moved or replaced"),
        ("rm variables.jsonl", "variables.jsonl was removed"),
        (": >variables.jsonl", "variables.jsonl was removed"),
        ("mv variables.jsonl old; seq 1000 >variables.jsonl", "variables.jsonl was removed"),
        ("rm -r inputs", "during the run: inputs/schedule.xml"),
        (": >inputs/schedule.xml", "during the run: inputs/schedule.xml"),
        ("rm logs/*-A.*", "-A.1.stdout.txt"),
        ("truncate -s 1 logs/*-A.*", "-A.1.stdout.txt"),
        ("until rm logs/*-B.* 2>/dev/null; do sleep 0.01; done", "-B.1.stdout.txt"),
        ("rm -r cases/*-A", "-A/dump"),
        ("truncate -s 1 cases/*-A/dump", "-A/dump"),
    ] {
        run(damage).exits(1).says(told);
    }
}

#[test]
fn a_run_stops_once_its_trace_is_lost() {
    let workspace = with_teardowns(r#"<shell>rm "$COMMANDER_RUN_DIR/variables.jsonl"; sleep 600</shell>"#);
    workspace.run(&[]).exits(1).says("variables.jsonl was removed");
    assert_eq!(workspace.trail(), "inner outer");
}

#[test]
fn a_folder_whose_name_is_not_utf8_is_run_in_and_resumed() {
    let workspace = Workspace::with_schedule(
        r#"<driver name="d" python="d.py"/><case id="A"><step driver="d" args="${here}/d.py"/></case>"#,
    )
    .file("d.py", "import sys\nopen(sys.argv[1]).close()");
    let run = r#"set -e; folder=Pr$'\xfc'fstand; mkdir "$folder"; mv schedule.xml d.py "$folder"; cd "$folder"
        "$0" run schedule.xml --out out --format json; "$0" resume out; "$0" report out
        "$0" run schedule.xml --shard 1/1 --out "$PWD/shard"; "$0" merge "$PWD/shard" --out ../out"#;
    script(&workspace, &["env"], run).exits(0);
    assert_eq!(workspace.report().cases(), "A=passed");
}

#[test]
fn output_waits_for_a_slow_reader_of_a_pipe_that_does_not_block() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="seq 30000"/></case>"#);
    for (index, (format, end)) in [("text", "PASSED"), ("json", r#""passed""#)].into_iter().enumerate() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        rustix::io::ioctl_fionbio(&writer, true).unwrap();
        while writer.write(&[b'\n'; 4096]).is_ok() {}
        let out = format!("out{index}");
        let mut command =
            workspace.command(&["run", "schedule.xml", "-v", "--out", &out, "--format", format]);
        let mut child = command.stderr(writer.try_clone().unwrap()).stdout(writer).spawn().unwrap();
        drop(command);
        eventually("the run has ended", || workspace.path(&format!("{out}/report.xml")).exists());
        let shown = std::io::read_to_string(reader).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!((shown.matches("A/1 | ").count(), shown.contains(end)), (30000, true));
    }
}

#[test]
fn a_closed_standard_output_fails_the_command_but_costs_no_step_and_no_report() {
    let workspace = with_teardowns("<shell>until [ -e closed ]; do sleep 0.02; done</shell>");
    script(&workspace, &["env"], r#""$0" run schedule.xml --out out | { exec <&-; touch closed; }"#)
        .exits(1)
        .says("cannot write to standard output");
    assert_eq!(workspace.trail(), "inner next outer");
    assert_eq!(workspace.report().cases(), "A=passed B=passed");

    script(&workspace, &["env"], r#"rm closed; "$0" run schedule.xml -v 2>&1 | { exec <&-; touch closed; }"#)
        .exits(1);
    assert_eq!(workspace.report_in("runs/latest").cases(), "A=passed B=passed");
}

#[test]
fn with_no_file_descriptors_left_a_step_is_an_error_and_teardown_still_runs() {
    let workspace = with_teardowns(r#"<repeat times="100"><service run="sleep 600"/></repeat>"#);
    script(&workspace, &["env"], r#"ulimit -n 48; "$0" run schedule.xml --out out"#)
        .exits(1)
        .prints("Too many open files");
    assert_eq!(workspace.trail(), "inner next outer");
    assert_eq!(workspace.report().cases(), "A=error B=passed");
}

#[test]
#[ignore = "needs faketime"]
fn a_clock_that_is_set_back_or_forward_changes_no_duration_and_no_timeout() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A" timeout="5m">
          <shell id="back" timeout="1m">echo -1d >offset; date +%s >>trail; sleep 0.2</shell>
          <shell id="forward" timeout="1m">echo +1d >offset; date +%s >>trail; sleep 0.2</shell>
        </case>"#,
    )
    .file("offset", "+0");
    // libfaketime moves the time of day for this run alone, by what the file says at each call.
    let run = r#"unset FAKETIME; FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 "$0" run schedule.xml --out out"#;
    script(&workspace, &["faketime", "-m", "--exclude-monotonic", "now"], run).exits(0);
    let days: Vec<i64> = workspace.trail().split(' ').map(|seconds| seconds.parse().unwrap()).collect();
    assert!(days[1] - days[0] >= 2 * 86_400, "the clock was not moved: {days:?}");
    for id in ["A", "A/back", "A/forward"] {
        let duration: f64 = workspace.report().attribute(id, "duration").unwrap().parse().unwrap();
        assert!((0.2..60.0).contains(&duration), "{id} took {duration}");
    }
}
