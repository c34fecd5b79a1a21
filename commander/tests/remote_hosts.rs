//! What a host must have, and the shells and tools that it may have instead of the usual ones.

use crate::support::Workspace;
use crate::support::sshd::Sshd;
use commander::record::Verdict;
use std::fs;
use std::os::unix::fs::symlink;

/// As the manual lists them.
const NEEDED: &str = "sh awk cat chmod find grep mkdir mkfifo rm rmdir sleep stat tar tr";

/// Nothing is on its `PATH` but BusyBox under the needed names. Its login prints without ending a line.
fn with_busybox_rig(declarations: &str) -> (Workspace, Sshd) {
    let login =
        r#"ForceCommand printf welcome; echo noise >&2; PATH=${PATH%%:*}; eval "$SSH_ORIGINAL_COMMAND""#;
    let (workspace, sshd) = Workspace::with_rig_set_to(&[login], declarations);
    for tool in NEEDED.split(' ') {
        symlink("/bin/busybox", workspace.path(&format!("rig/bin/{tool}"))).unwrap();
    }
    (workspace, sshd)
}

#[test]
#[ignore = "needs sshd and BusyBox"]
fn a_host_with_nothing_but_busybox_runs_steps_ends_their_trees_and_gives_back_their_files() {
    let (workspace, _sshd) = with_busybox_rig(
        r#"<driver name="family" command="sh family.sh"/>
        <case id="A">
          <shell>cd "$COMMANDER_CASE_DIR"; mkdir in; echo given >in/file</shell>
          <service host="rig" run="sh -c 'echo up; sleep 100'"><ready output="up"/></service>
          <step host="rig" run="sh -c 'cat in/file - >made; rm -r in'" stdin="typed"/>
          <step host="rig" run="cat" stdin="&lt;testsuite>&lt;testcase name='fine'/>&lt;/testsuite>" capture="junit"/>
          <step host="rig" run="sh -c 'cat >junit.xml'" stdin="${junit}" results="junit.xml"/>
          <step host="rig" run="sh -c 'sleep 100 &amp;'"/>
          <step host="rig" driver="family" args="${here}/pids" timeout="2s"/>
        </case>
        <case id="B" host="rig"><shell>true</shell></case>"#,
    );
    let family = "(/bin/busybox setsid sleep 100 & echo $! >>$1); sleep 100 & echo $! >>$1; wait";
    let workspace = workspace.file("family.sh", family);
    workspace.run(&[]).exits(1);
    workspace.report().has("A/2=passed A/5=passed A/7=timeout").tells("A", "sleep 100 (on rig)");
    workspace.steps().is("B/1", Verdict::Error, "on rig, the program bash was not found");
    assert_eq!(workspace.read("out/cases/0001-A/made"), "given\ntyped");
    assert!(!workspace.path("out/cases/0001-A/in").exists());
    assert_eq!((workspace.read("pids").lines().count(), workspace.still_running("pids")), (2, vec![]));
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd and BusyBox"]
fn a_host_is_told_all_that_it_lacks_before_any_step_runs_there() {
    let refusal = |workspace: &Workspace| {
        workspace.run(&[]).exits(1);
        assert_eq!((workspace.trail().as_str(), workspace.left_on_rig()), ("", 0));
        workspace.steps().get("A/1").outcome.message.clone().unwrap()
    };
    let case = r#"<case id="A" host="rig"><step run="sh -c 'echo ran >$0/trail' ${here}"/></case>"#;
    let (workspace, _sshd) = with_busybox_rig(case);
    for tool in ["mkfifo", "tar"] {
        fs::remove_file(workspace.path(&format!("rig/bin/{tool}"))).unwrap();
    }
    assert_eq!(refusal(&workspace), "cannot connect to rig: it lacks mkfifo, tar");

    let (workspace, _sshd) = Workspace::with_rig(case);
    let workspace = workspace.executable("rig/bin/stat", "#!/bin/sh\necho illegal option >&2; exit 1\n");
    assert_eq!(refusal(&workspace), "cannot connect to rig: its stat lacks the option -c");
}

#[test]
#[ignore = "needs sshd"]
fn a_change_is_brought_back_from_a_host_that_tells_times_in_whole_seconds() {
    let step = |digit| {
        format!(
            r#"<step host="rig" run="sh -c 'echo {digit} >reading'"/><step run="grep {digit} ${{case.dir}}/reading"/>"#
        )
    };
    let (workspace, _sshd) =
        Workspace::with_rig(&format!(r#"<case id="A">{}</case>"#, [1, 2, 3].map(step).concat()));
    let stat = "#!/bin/sh\n/usr/bin/stat \"$@\" | sed -E 's/\\.[0-9]{9}/.000000000/g'\n";
    workspace.executable("rig/bin/stat", stat).run(&[]).exits(0);
}

#[test]
#[ignore = "needs sshd"]
fn a_limit_for_idle_logins_ends_no_step() {
    let (workspace, _sshd) = Workspace::with_rig_set_to(
        &[r#"ForceCommand export TMOUT=0.2; eval "$SSH_ORIGINAL_COMMAND""#],
        r#"<case id="A" host="rig"><step run="sleep 1"/></case>"#,
    );
    symlink("/bin/bash", workspace.path("rig/bin/sh")).unwrap();
    workspace.run(&[]).exits(0);
}
