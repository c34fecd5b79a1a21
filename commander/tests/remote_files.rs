//! The case folder and `results=` of steps on a host.

use crate::support::Workspace;
use commander::record::Verdict;
use rustix::process::Signal;
use std::fs;

const CASE: &str = "out/cases/0001-A";

/// The files of the run folder that name a folder on a host.
fn receipts(workspace: &Workspace) -> Vec<String> {
    let names = fs::read_dir(workspace.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| format!("out/{}", name.display()));
    names.filter(|name| name.starts_with("out/on-host.")).collect()
}

#[test]
#[ignore = "needs sshd"]
fn steps_here_and_there_see_one_case_folder_and_it_is_kept() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A">
          <shell>cd "$COMMANDER_CASE_DIR"; mkdir in; echo 1 >in/given; touch unwanted; echo a >same-size</shell>
          <shell host="rig">
            cat in/given >copy; rm unwanted; echo b >same-size
            mkdir -p deep/er empty; ln -s ../../copy deep/er/link; ln copy hard; mkfifo pipe
            touch -- '-x y' $'line\nend' 'back\nslash' .hidden $'\xff'
            head -c 3000000 /dev/urandom >large; cksum large
            for number in {1..900}; do : >"deep/$number"; done
          </shell>
          <shell>cd "$COMMANDER_CASE_DIR"; cksum large; echo 2 >>in/given; rm -r deep/{1..900}</shell>
          <shell host="rig">cat in/given; ls deep; mv in out; touch in</shell>
        </case>
        <case id="B" host="rig"><shell>[[ -z $(ls -A) &amp;&amp; ! -e ../0001-A ]]</shell></case>"#,
    );
    workspace.run(&[]).exits(0);
    let (steps, file) = (workspace.steps(), |name| workspace.read(&format!("{CASE}/{name}")));
    assert_eq!((steps.stdout("A/2"), steps.stdout("A/4")), (steps.stdout("A/3"), "1\n2\ner\n".into()));
    assert_eq!(
        ["deep/er/link", "hard", "same-size", "out/given", "in"].map(file),
        ["1\n", "1\n", "b\n", "1\n2\n", ""]
    );
    let names = fs::read_dir(workspace.path(CASE)).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = names.map(|name| name.to_string_lossy().into()).collect();
    names.sort();
    let expected = "-x y|.hidden|back\\nslash|copy|deep|empty|hard|in|large|line\nend|out|same-size|\u{fffd}";
    assert_eq!(names.join("|"), expected);
    workspace.report().tells("A", "cases/0001-A/copy");
    assert_eq!((fs::read_dir(workspace.path("out/cases")).unwrap().count(), workspace.left_on_rig()), (1, 0));
}

#[test]
#[ignore = "needs sshd"]
fn files_come_back_after_a_timeout_and_from_processes_that_write_as_they_are_ended() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell>(trap 'echo last >words; exit' TERM; var_set up 1; sleep 100 &amp; wait) &amp; var_wait up</shell>
          <shell timeout="2s">trap 'echo half >done; exit' TERM; sleep 100 &amp; wait</shell>
        </case>"#,
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("A=timeout");
    assert_eq!(["words", "done"].map(|name| workspace.read(&format!("{CASE}/{name}"))), ["last\n", "half\n"]);
}

#[test]
#[ignore = "needs sshd"]
fn a_file_that_both_sides_change_is_kept_twice() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A">
          <parallel>
            <shell host="rig">echo there >log; var_set there 1; var_wait here</shell>
            <shell>var_wait there; echo here >"$COMMANDER_CASE_DIR/log"; var_set here 1</shell>
          </parallel>
          <shell host="rig">echo again >>log</shell>
        </case>"#,
    );
    workspace.run(&[]).exits(0);
    let logs = ["log", "log.from-rig"].map(|name| workspace.read(&format!("{CASE}/{name}")));
    assert_eq!(logs, ["here\n", "there\nagain\n"]);
}

#[test]
#[ignore = "needs sshd"]
fn evidence_that_cannot_be_brought_back_is_an_error_that_xfail_does_not_excuse() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig"><shell>touch evidence</shell></case>
        <case id="B" host="rig" xfail="known"><shell>touch evidence; exit 1</shell></case>
        <case id="C" host="rig"><service run="sh -c 'touch evidence; echo up; sleep 100'"><ready output="up"/></service></case>
        <case id="D" host="rig"><step run="true"/></case>"#,
    );
    let tar =
        "#!/bin/sh\n[ $1 != -cf ] || { echo 'tar: Input/output error' >&2; exit 2; }\nexec /bin/tar \"$@\"\n";
    let workspace = workspace.executable("rig/bin/tar", tar);
    workspace.run(&[]).exits(1);
    let report = workspace.report().has("A=error B=error C=error D=passed");
    report
        .tells("A", "could not be brought back from rig")
        .tells("C", "Input/output error")
        .tells("A", "are left in rig:/");
    let site = fs::read_dir(workspace.path("rig/tmp")).unwrap().next().unwrap().unwrap().path();
    assert!(site.join("cases/0001-A/evidence").exists() && !site.join("kits").exists());
    assert!(workspace.read(&receipts(&workspace)[0]).contains(site.to_str().unwrap()));
}

#[test]
#[ignore = "needs sshd"]
fn results_are_fetched_from_anywhere_on_the_host_and_stale_ones_refused() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<variable name="good" value="&lt;testsuite>&lt;testcase name='fine'/>&lt;/testsuite>"/>
        <variable name="bad" value="&lt;testsuite>&lt;testcase name='broken'>&lt;failure/>&lt;/testcase>&lt;/testsuite>"/>
        <case id="A" host="rig">
          <step run="tee junit.xml" stdin="${good}" results="junit.xml"/>
          <step run="tee junit.xml" stdin="${good}" results="${case.dir}/junit.xml"/>
          <step run="true" results="junit.xml"/>
        </case>
        <case id="B" host="rig"><step run="tee ${here}/rig/home/one.xml" stdin="${bad}" results="${here}/rig/home"/></case>
        <case id="C" host="rig"><step run="true" results="absent/junit.xml"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    steps
        .is("A/2", Verdict::Passed, "")
        .is("A/3", Verdict::Error, "its results rig:junit.xml are stale")
        .is("B/1", Verdict::Failed, "1 of 1 tests failed: broken")
        .is("C/1", Verdict::Error, "its results rig:absent/junit.xml are missing");
    assert_eq!(steps.get("A/1").outcome.tests[0].name, "fine");
}

#[test]
#[ignore = "needs sshd"]
fn results_on_a_host_may_be_a_glob_or_lie_in_subfolders() {
    let write = r#"mkdir -p 'a b/ü/deep'; cd 'a b'; ln -s . ü/round
        echo "&lt;testsuite>&lt;testcase/>&lt;/testsuite>" | tee 'x[1].xml' ü/b.xml ü/deep/c.junit
        echo '&lt;coverage/>' >ü/deep/other.xml; ln -s b.xml ü/same.xml"#;
    let expected =
        [("a b", 2), (".", 2), ("a b/x[1].xml", 1), ("a*/?/b.xml", 1), ("**/*.junit", 1), ("*/**", 2)];
    let case = |id: &str, results: &str| {
        format!(r#"<case id="{id}" host="rig"><shell results="{results}">{write}</shell></case>"#)
    };
    let cases =
        expected.iter().enumerate().map(|(number, (results, _))| case(&format!("C{number}"), results));
    let (workspace, _sshd) = Workspace::with_rig(&(String::from_iter(cases) + &case("F", "**/other.xml")));
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    for (number, (results, count)) in expected.into_iter().enumerate() {
        let outcome = &steps.get(&format!("C{number}/1")).outcome;
        assert_eq!(
            (outcome.verdict, outcome.tests.len()),
            (Verdict::Passed, count),
            "{results}: {outcome:?}"
        );
    }
    steps.is("F/1", Verdict::Error, "cannot take in its results rig:/");
}

#[test]
#[ignore = "needs sshd"]
fn a_step_may_follow_a_service_that_has_not_yet_made_the_case_folder() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A"><service host="rig" run="sleep 100"/><step run="touch go"/></case>"#,
    );
    let slow = format!(
        "#!/bin/sh\ncase $2 in */cases/*) until [ -e {} ]; do sleep 0.05; done ;; esac\nexec /bin/mkdir \"$@\"\n",
        workspace.path("go").display()
    );
    workspace.executable("rig/bin/mkdir", &slow).run(&[]).exits(0);
}

#[test]
#[ignore = "needs sshd"]
fn the_passing_files_of_a_service_are_no_lost_evidence() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<driver name="spooler" python="spooler.py"/>
        <case id="A" host="rig">
          <service driver="spooler"><ready output="begun"/></service>
          <repeat times="3"><step run="true"/></repeat>
        </case>"#,
    );
    let spooler = "import itertools, os, time
for number in itertools.count():
    with open(f'{number + 1}.part', 'w') as part:
        part.write('whole')
    if number:
        os.replace(f'{number}.part', 'state')
    if number == 1:
        print('begun', flush=True)
    time.sleep(0.001)
";
    let workspace = workspace.file("spooler.py", spooler);
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.read("out/cases/0001-A/state"), "whole");
}

#[test]
#[ignore = "needs sshd"]
fn a_link_that_names_the_case_folder_there_leads_to_its_file_here() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell>mkdir logs; echo kept >logs/1; ln -s "$PWD/logs/1" logs/last; ln -s "$PWD/logs" all</shell>
        </case>"#,
    );
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.read("out/cases/0001-A/all/last"), "kept\n");
}

#[test]
#[ignore = "needs sshd"]
fn a_flood_of_output_is_kept_whole() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig"><shell>head -c 20000000 /dev/zero | tr '\0' '\036' | tee /dev/stderr</shell></case>"#,
    );
    workspace.run(&[]).exits(0);
    let steps = workspace.steps();
    assert_eq!([steps.process("A/1").stdout_bytes, steps.process("A/1").stderr_bytes], [20_000_000; 2]);
}

#[test]
#[ignore = "needs sshd"]
fn the_files_of_a_step_that_lost_its_connection_are_fetched_on_the_next_one() {
    let case = |id, teardown| {
        format!(
            r#"<case id="{id}" host="rig">
              <shell>echo 1 >early; ln -s "$PWD/early" link; echo 1 >log</shell>
              <shell env="HERE=${{here}}">echo 2 >during; echo 2 >>log; kill -KILL $(cat "$HERE/proxy.pid"); sleep 100</shell>
              {teardown}
            </case>"#
        )
    };
    let cases = case("A", r#"<teardown><step run="cat during"/></teardown>"#) + &case("B", "");
    let (workspace, _sshd) = Workspace::with_rig(&cases);
    workspace.connect_through_proxy();
    workspace.run(&[]).exits(1);
    let report = workspace.report().has("A=error A/teardown/1=passed B=error");
    report.tells("B", "cases/0002-B/during");
    for folder in [CASE, "out/cases/0002-B"] {
        let files = ["early", "link", "during", "log", "log.from-rig"];
        assert_eq!(fs::read_dir(workspace.path(folder)).unwrap().count(), files.len());
        assert_eq!(
            files.map(|name| workspace.read(&format!("{folder}/{name}"))).concat(),
            "1\n1\n2\n1\n1\n2\n"
        );
    }
    assert_eq!(receipts(&workspace), [""; 0]);
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn the_files_of_a_killed_run_stay_on_the_host_until_resume_fetches_them() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell env="HERE=${here}">echo dumped >dump; echo begun >"$HERE/trail"; sleep 100</shell>
          <teardown><step run="cat dump"/></teardown>
        </case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("begun");
    live.end_by(Signal::KILL);
    assert!(workspace.read(&receipts(&workspace)[0]).contains("/rig/tmp/commander-"));
    // A receipt that names anything but a site of ours is not followed.
    let edited = format!(
        r#"{{"host": "rig", "address": "rig", "folder": "{}"}}"#,
        workspace.path("rig/home").display()
    );
    workspace.write("out/on-host.commander-edited.json", edited);
    workspace.commander(&["resume", "out"]).exits(1);
    workspace.report().has("A=aborted A/teardown/1=passed").tells("A", "cases/0001-A/dump");
    assert_eq!(workspace.read(&format!("{CASE}/dump")), "dumped\n");
    assert_eq!(receipts(&workspace), ["out/on-host.commander-edited.json"]);
    assert!(workspace.path("rig/home").exists());
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn a_resumed_run_that_needs_the_host_no_more_says_where_the_files_are() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig"><shell env="HERE=${here}">touch dump; echo begun >"$HERE/trail"; sleep 100</shell></case>"#,
    );
    let live = workspace.start(&[]);
    workspace.await_trail("begun");
    live.end_by(Signal::KILL);
    workspace.commander(&["resume", "out"]).exits(1);
    let site = fs::read_dir(workspace.path("rig/tmp")).unwrap().next().unwrap().unwrap().path();
    assert!(site.join("cases/0001-A/dump").exists());
    assert!(workspace.read("out/report.xml").contains(&format!("left files in rig:{}", site.display())));
}
