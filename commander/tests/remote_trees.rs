//! How the processes of a step on a host are ended. The host is this machine, so tests can see them.

use crate::support::{Workspace, eventually};
use commander::record::Verdict;
use rustix::process::Signal;

/// A child, an orphan in a new session, and one without our environment that ignores SIGTERM if told to.
const FAMILY: &str = r#"
    echo $$ >>"$HERE/pids"
    sleep 100 &amp; echo $! >>"$HERE/pids"
    (setsid sleep 100 &amp; echo $! >>"$HERE/pids")
    (env -i sleep 100 &amp; echo $! >>"$HERE/pids")
    [[ -z ${STUBBORN-} ]] || trap '' TERM
    env -i setsid sleep 100 &amp; echo $! >>"$HERE/pids"
    trap - TERM
    echo begun >>"$HERE/trail"
    wait"#;

#[test]
#[ignore = "needs sshd"]
fn a_timeout_ends_the_whole_tree_and_nothing_else() {
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<setup><service host="rig" run="sleep 100"/></setup>
        <case id="A" host="rig">
          <shell env="HERE=${{here}}">sleep 100 &amp; echo $! >"$HERE/bystander"</shell>
          <shell env="HERE=${{here}} STUBBORN=1" timeout="2s">{FAMILY}</shell>
          <teardown>
            <shell env="HERE=${{here}}">
              ! ps -o stat= -p "$(paste -sd, "$HERE/pids")" | grep -v Z || exit
              ps -o stat= -p "$(cat "$HERE/bystander")" | grep -v Z
            </shell>
          </teardown>
        </case>"#
    ));
    workspace.run(&[]).exits(1);
    workspace.report().has("A=timeout A/teardown/1=passed setup/1=passed").tells("A", "sleep 100 (on rig)");
    assert_eq!((workspace.read("pids").lines().count(), workspace.still_running("pids")), (5, vec![]));
    assert!(workspace.still_running("bystander").is_empty());
}

#[test]
#[ignore = "needs sshd"]
fn a_stop_ends_the_tree_and_teardown_still_runs_there() {
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<case id="A" host="rig">
          <shell env="HERE=${{here}}">{FAMILY}</shell><teardown><step run="touch safe"/></teardown>
        </case>"#
    ));
    let live = workspace.start(&[]);
    workspace.await_trail("begun");
    live.end_by(Signal::INT).exits(130);
    workspace.report().has("A=aborted A/teardown/1=passed").tells("A", "safe");
    assert_eq!((workspace.still_running("pids"), workspace.left_on_rig()), (vec![], 0));
}

#[test]
#[ignore = "needs sshd"]
fn a_killed_commander_leaves_no_process_and_no_file_on_either_side() {
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<case id="A" host="rig"><shell env="HERE=${{here}}">{FAMILY}</shell></case>"#
    ));
    let temporary = tempfile::tempdir().unwrap();
    let mut command = workspace.command(&["run", "schedule.xml", "--out", "out"]);
    command.env("TMPDIR", temporary.path());
    let sockets = || {
        let entries = std::fs::read_dir(temporary.path()).unwrap().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("commander-ssh")).count()
    };
    let live = crate::support::Live::start(command);
    workspace.await_trail("begun");
    assert_eq!(sockets(), 1);
    live.end_by(Signal::KILL);
    workspace.await_rig_at_rest();
    assert!(workspace.still_running("pids").is_empty());
    eventually("the master's folder was removed", || sockets() == 0);
}

#[test]
#[ignore = "needs sshd"]
fn a_driver_that_kills_or_stops_its_own_group_holds_up_nothing_and_leaves_nothing() {
    let daemon = r#"setsid sh -c 'echo $$ >>"$HERE/pids"; touch up; exec sleep 600'"#;
    let then = "&amp; until [[ -e up ]]; do sleep 0.05; done; sleep 0.5";
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<setup><service host="rig" run="sleep 600"/></setup>
        <case id="loud" host="rig"><shell env="HERE=${{here}}" timeout="1m">{daemon} {then}; kill -KILL 0</shell></case>
        <case id="mute" host="rig"><shell env="HERE=${{here}}">{daemon} &amp;>log {then}; kill -KILL 0</shell></case>
        <case id="stopped" host="rig"><shell timeout="2s">sleep 0.5; kill -STOP 0</shell></case>"#
    ));
    workspace.run(&["-j", "3"]).exits(1);
    workspace.report().has("loud=error mute=error stopped=timeout setup/1=passed");
    assert_eq!((workspace.read("pids").lines().count(), workspace.still_running("pids")), (2, vec![]));
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn a_step_ends_with_its_own_process_and_its_leftovers_with_the_case() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell env="HERE=${here}">
            (var_wait go >/dev/null; echo late; var_set said 1; exec sleep 100) &amp;
            echo $! >"$HERE/pids"; echo early
          </shell>
          <set variable="go" value="1"/><wait variable="said"/>
        </case>"#,
    );
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.steps().stdout("A/1"), "early\nlate\n");
    workspace.report().tells("A", &format!("{} ", workspace.read("pids").trim())).tells("A", "(on rig)");
    assert!(workspace.still_running("pids").is_empty());
}

#[test]
#[ignore = "needs sshd"]
fn a_detached_process_outlives_the_run_and_may_go_on_printing() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell detach="true" env="HERE=${here}">
            {
              until [[ -e $HERE/next ]]; do sleep 0.05; done
              touch late; touch "$HERE/written"
              until [[ -e $HERE/over || ! -e $HERE ]]; do echo tick; sleep 0.05; done
              for _ in {1..10}; do echo tock; sleep 0.05; done
              echo survived >"$HERE/trail"
            } &amp;
          </shell>
        </case>
        <case id="B"><shell>touch next; until [[ -e written ]]; do sleep 0.05; done</shell></case>"#,
    );
    workspace.run(&[]).exits(0);
    assert!(workspace.path("out/cases/0001-A/late").exists());
    workspace.write("over", "");
    workspace.await_trail("survived");
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn a_driver_whose_first_act_is_to_stop_its_own_group_is_ended_like_any_other() {
    let steps = r#"<step run="sh -c 'kill -STOP 0'" timeout="1s"/>"#.repeat(7);
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<case id="A" host="rig">
          <parallel>{steps}<step run="sh -c 'kill -STOP 0'" timeout="1s" detach="true"/></parallel>
        </case>"#
    ));
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    for id in (1..=8).map(|number| format!("A/1/{number}")) {
        steps.is(&id, Verdict::Timeout, "still running");
        assert_eq!(steps.process(&id).signal.as_deref(), Some("SIGTERM"), "{id}");
    }
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn resume_begins_no_teardown_while_a_step_of_the_killed_run_lives_on_its_host() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A">
          <shell host="rig" env="HERE=${here}">
            trap '' TERM; echo $$ >"$HERE/pids"; echo begun >"$HERE/trail"; sleep 100
          </shell>
          <teardown><shell>! ps -o stat= -p "$(cat pids)" | grep -v Z</shell></teardown>
        </case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("begun");
    live.end_by(Signal::KILL);
    workspace.commander(&["resume", "out"]).exits(1);
    workspace.report().has("A=aborted A/teardown/1=passed");
    workspace.await_rig_at_rest();
}
