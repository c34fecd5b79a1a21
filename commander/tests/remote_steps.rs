//! Steps on a host: what they get there, and how their results are judged.

use crate::support::Workspace;
use crate::support::sshd::free_port;
use commander::record::{Stream, Verdict};
use std::fs;

#[test]
#[ignore = "needs sshd"]
fn the_host_comes_from_the_step_its_driver_or_its_case_over_one_connection() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<host name="nowhere" address="-"/>
        <driver name="there" command="printenv SSH_CONNECTION" host="rig"/>
        <driver name="lost" command="printenv SSH_CONNECTION" host="nowhere"/>
        <block name="inner"><step run="printenv SSH_CONNECTION"/></block>
        <case id="A" host="rig"><step run="printenv SSH_CONNECTION"/><call block="inner"/></case>
        <case id="B" host="nowhere"><step driver="there"/><step driver="lost" host="rig"/></case>
        <case id="C"><step run="printenv COMMANDER"/><step run="printenv COMMANDER" host="rig" expect="1"/></case>"#,
    );
    workspace.run(&[]).exits(0);
    let (report, steps) = (workspace.report(), workspace.steps());
    for id in ["A/1", "A/2/1", "B/1", "B/2"] {
        assert!(steps.stdout(id).starts_with("127.0.0.1 "), "{id}");
        assert_eq!(report.attribute(id, "host").as_deref(), Some("rig"));
        assert_eq!(report.attribute(id, "max-rss"), None);
    }
    assert_eq!((workspace.logins(), workspace.left_on_rig()), (1, 0));
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn a_step_gets_its_input_environment_folder_and_variables() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<variable name="given" value="from here"/>
        <case id="A" host="rig">
          <shell env="folder='two words' PYTHONPATH=/own">
            [[ $PWD == "$COMMANDER_CASE_DIR" &amp;&amp; $PWD == "$TMPDIR"/* &amp;&amp; $PYTHONPATH == /own:* ]]
            echo "$COMMANDER_CASE $COMMANDER_STEP $folder $(var_get given) [$(cat)]"
            var_set made there
            mkdir sub
            printf 'no line end' >&amp;2
          </shell>
          <check variable="made" equals="there"/>
          <step run="cat" stdin="${given}" capture="echoed"/>
          <check variable="echoed" equals="from here"/>
          <step run="pwd" dir="sub"><output matches="/rig/tmp/.*/sub$"/></step>
          <step run="pwd" dir="/usr"><output matches="^/usr$"/></step>
          <step run="sh -c 'test $0 = $PWD/x' ${case.dir}/x"/>
          <step run="grep -E 'Sig(Ign|Blk)' /proc/self/status"/>
          <step run="ls /proc/self/fd"/>
        </case>"#,
    );
    workspace.run(&[]).exits(0);
    let steps = workspace.steps();
    assert_eq!([steps.stdout("A/1"), steps.stderr("A/1")], ["A A/1 two words from here []\n", "no line end"]);
    assert_eq!(steps.stdout("A/8").matches("0000000\n").count(), 2, "{}", steps.stdout("A/8"));
    assert_eq!(steps.stdout("A/9"), "0\n1\n2\n3\n");
}

#[test]
#[ignore = "needs sshd, BusyBox and tcsh"]
fn bytes_arrive_unchanged_whatever_the_login_shell_and_its_sh() {
    let odd: Vec<u8> = (1..=255).chain(*b" $(touch x) '\"\\ !! end").collect();
    for (login, sh) in [("tcsh", "dash"), ("dash", "bash"), ("bash", "busybox")] {
        let (workspace, _sshd) = Workspace::with_rig_set_to(
            &[&format!(
                r#"ForceCommand echo welcome; echo noise >&2; exec {login} -c "$SSH_ORIGINAL_COMMAND""#
            )],
            r#"<case id="A">
              <step run="cat odd" capture="odd"/>
              <step run="cat binary" capture="binary"/>
              <step host="rig" run="printf '%s|' ${odd} '' -n"/>
              <step host="rig" run="printenv ODD" env="ODD=${odd}"/>
              <step host="rig" run="tee kept" stdin="${binary}"/>
              <shell>cmp binary "$COMMANDER_CASE_DIR/kept"; rm "$COMMANDER_CASE_DIR/kept"</shell>
              <step host="rig" run="test ! -e kept"/>
            </case>
            <case id="B"><step run="cat binary" capture="x"/><step host="rig" run="printf ${x}"/></case>
            <case id="C"><shell host="rig" timeout="1s">setsid sleep 100 &amp; sleep 100</shell></case>"#,
        );
        let binary = [b"\0\0", &odd[..], b"\0"].concat();
        let workspace = workspace.file("odd", &odd).file("binary", &binary);
        let tools = if sh == "busybox" { "sh awk cat find grep rm sleep stat tar tr" } else { "sh" };
        for tool in tools.split(' ') {
            std::os::unix::fs::symlink(format!("/bin/{sh}"), workspace.path(&format!("rig/bin/{tool}")))
                .unwrap();
        }
        workspace.run(&[]).exits(1);
        workspace.report().has("A=passed B=error C=timeout").tells("B", "NUL byte");
        let steps = workspace.steps();
        let printed = |id| fs::read(steps.log(id, Stream::Stdout)).unwrap();
        assert_eq!(printed("A/3"), [&odd[..], b"||-n|"].concat(), "{login} {sh}");
        assert_eq!(printed("A/4"), [&odd[..], b"\n"].concat(), "{login} {sh}");
        assert_eq!((printed("A/5"), steps.stderr("A/5")), (binary, String::new()), "{login} {sh}");
        workspace.await_rig_at_rest();
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_status_is_a_result_a_signal_or_a_failed_start() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<driver name="orphan" command="./orphan"/><driver name="by-env" command="./by-env"/>
        <case id="own-255" host="rig"><shell expect="255">exit 255</shell></case>
        <case id="own-127" host="rig"><step run="sh -c 'exit 127'" expect="127"/></case>
        <case id="listed" host="rig"><shell expect="130">exit 130</shell></case>
        <case id="above" host="rig"><shell>exit 193</shell></case>
        <case id="crash" host="rig"><shell expect="nonzero">kill -KILL $$</shell></case>
        <case id="wanted" host="rig"><shell expect="SIGTERM">kill -TERM 0</shell></case>
        <case id="missing" host="rig"><step run="no-such-program" expect="nonzero"/></case>
        <case id="plain" host="rig"><step run="/etc/passwd" expect="nonzero"/></case>
        <case id="empty" host="rig"><shell>touch x; chmod +x x</shell><step run="./x"/></case>
        <case id="folder" host="rig"><step run="true" dir="absent"/></case>
        <case id="orphan" host="rig"><step driver="orphan" expect="nonzero"/></case>
        <case id="by-env" host="rig"><step driver="by-env" expect="nonzero"/></case>
        <case id="typo" host="rig"><shell expect="nonzero">no-such-command</shell></case>
        <case id="parricide" host="rig"><shell>kill -KILL $PPID; sleep 100</shell></case>"#,
    );
    let workspace =
        workspace.executable("orphan", "#!/absent\n").executable("by-env", "#!/usr/bin/env absent\n");
    workspace.run(&[]).exits(1);
    workspace.report().has("own-255=passed own-127=passed listed=passed above=failed wanted=passed");
    let steps = workspace.steps();
    steps
        .is("crash/1", Verdict::Error, "killed by SIGKILL")
        .is("missing/1", Verdict::Error, "on rig, the program no-such-program was not found")
        .is("plain/1", Verdict::Error, "not an executable file")
        .is("empty/2", Verdict::Error, "cannot start ./x: it is empty")
        .is("folder/1", Verdict::Error, "cannot run in the folder")
        .is("orphan/1", Verdict::Error, "its interpreter /absent was not found")
        .is("by-env/1", Verdict::Error, "its interpreter absent was not found")
        .is("typo/1", Verdict::Error, "no-such-command: command not found")
        .is("parricide/1", Verdict::Error, "its result is unknown");
    assert_eq!(steps.stderr("crash/1"), "");
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn python_drivers_get_the_same_verdicts_as_locally() {
    let endings = [
        "sys.exit(0)",
        "sys.exit(256)",
        "sys.exit(-3)",
        "sys.exit(137)",
        "sys.exit(255)",
        "assert 0",
        "1/0",
        "os.abort()",
    ];
    let cases = |host: &str, attribute: &str| -> String {
        let case = |(number, code)| {
            format!(r#"<case id="{host}{number}" {attribute}><step driver="run" args="'{code}'"/></case>"#)
        };
        endings.iter().enumerate().map(case).collect()
    };
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<driver name="run" python="tools/run.py" interpreter="/usr/bin/python3"/>{}{}"#,
        cases("here", ""),
        cases("there", r#"host="rig""#)
    ));
    let script = "import os, sys\nfrom testcommander import variables\nimport helper\n\
        variables['x'] = helper.VALUE\nprint(variables['x'], flush=True)\nexec(sys.argv[1])\n";
    let workspace =
        workspace.file("tools/run.py", script).file("tools/helper.py", "from package.part import VALUE\n");
    let workspace = workspace.file("tools/package/part.py", "VALUE = 42\n");
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    for (number, ending) in endings.iter().enumerate() {
        let [here, there] = ["here", "there"].map(|host| {
            let id = format!("{host}{number}/1");
            let outcome = &steps.get(&id).outcome;
            (outcome.verdict, outcome.message.clone(), steps.process(&id).code, steps.stdout(&id))
        });
        assert_eq!((&here, here.3.as_str()), (&there, "42\n"), "{ending}");
    }
    assert_eq!(steps.process("there1/1").code, Some(256));
}

#[test]
#[ignore = "needs sshd"]
fn a_drivers_files_are_copied_and_copied_again_after_an_edit() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<driver name="direct" command="./tool.sh" host="rig"/>
        <driver name="through" command="/bin/sh tool.sh" host="rig"/>
        <case id="A">
          <step driver="direct"><output matches="^first .*/rig/tmp/"/></step>
          <step run="sed -i s/first/second/ tool.sh"/>
          <step driver="through"><output matches="^second .*/rig/tmp/"/></step>
          <step host="rig" run="./tool.sh"/>
        </case>"#,
    );
    let workspace = workspace.executable("tool.sh", "#!/bin/sh\necho first $0\n");
    workspace.run(&[]).exits(1);
    workspace.report().has("A/3=passed").tells("A/4", "the program ./tool.sh was not found");
}

#[test]
#[ignore = "needs sshd"]
fn services_become_ready_by_variable_port_and_output_and_their_death_is_noticed() {
    let port = free_port();
    let (workspace, _sshd) = Workspace::with_rig(&format!(
        r#"<driver name="server" python="server.py" host="rig"/>
        <case id="A">
          <service id="one" driver="server" args="{port}">
            <ready port="{port}"/><ready variable="up"/><ready output="listening"/>
          </service>
          <shell>[[ $(cat "$COMMANDER_CASE_DIR/state") == up ]]</shell>
          <stop service="one"/>
          <service driver="server" args="{port}"><ready port="{port}"/></service>
          <service driver="server" args="{port}"><ready port="{port}"/></service>
        </case>
        <case id="B" host="rig">
          <service run="bash -c 'source $COMMANDER_SHELL_KIT; var_wait die; exit 3'"/>
          <set variable="die" value="now"/><sleep for="1m"/>
        </case>"#
    ));
    let server = "import socket, sys, time\nfrom testcommander import variables\nopen('state', 'w').write('up')\n\
        time.sleep(0.2)\nserver = socket.create_server(('127.0.0.1', int(sys.argv[1])))\n\
        variables['up'] = 1\nprint('listening', flush=True)\ntime.sleep(100)\n";
    let workspace = workspace.file("server.py", server);
    workspace.run(&[]).exits(1);
    let report = workspace.report().has("A/one=passed A/2=passed A/4=passed B=error");
    report.tells("A/5", "is open before the service has started").tells("B", "ended early, with 3");
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn more_steps_run_at_once_than_a_connection_has_sessions() {
    for (setting, count, logins) in [("MaxSessions 10", 24, 3..=4), ("MaxSessions 2", 3, 3..=5)] {
        let step =
            format!("<shell>touch $$; var_incr arrived; var_wait arrived {count} 60</shell>").repeat(count);
        let (workspace, _sshd) = Workspace::with_rig_set_to(
            &[setting],
            &format!(
                r#"<case id="A" host="rig"><parallel>{step}</parallel><shell>(($(ls | wc -l) == {count}))</shell></case>"#
            ),
        );
        workspace.run(&[]).exits(0);
        assert!(logins.contains(&workspace.logins()), "{setting}: {}", workspace.logins());
        workspace.await_rig_at_rest();
    }
}

#[test]
#[ignore = "needs sshd"]
fn the_token_and_secrets_are_on_no_command_line_in_no_open_file_and_in_no_log() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<variable name="key" secret="true"/>
        <case id="A">
          <step run="cat key" capture="key"/>
          <shell host="rig" env="KEY=${key}" stdin="${key}">
            token=${COMMANDER_VARS%@*}
            lines=$(cat /proc/[0-9]*/cmdline | tr '\0' ' ' || true)
            [[ $lines == *ControlMaster* &amp;&amp; $lines != *"${token##*:}"* &amp;&amp; $lines != *"$KEY"* ]]
            stat -c %a "$TMPDIR"/*
            cat
          </shell>
        </case>"#,
    );
    let workspace = workspace.file("key", "a-secret-for-the-rig");
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.steps().stdout("A/2"), "700\n***");
}

#[test]
#[ignore = "needs sshd"]
fn the_example_runs_through_a_jump_host_of_the_users_configuration() {
    let (workspace, _sshd) = Workspace::with_rig("");
    workspace.write("rig/ssh_config", workspace.read("rig/ssh_config") + "Host inner\nProxyJump gateway\n");
    let ssh =
        format!("#!/bin/sh\nexec /usr/bin/ssh -F {} \"$@\"\n", workspace.path("rig/ssh_config").display());
    let workspace = workspace.executable("bin/ssh", &ssh);
    let schedule = crate::support::repository().join("examples/remote-host/schedule.xml");
    let mut command =
        workspace.command(&["run", schedule.to_str().unwrap(), "--set", "rig=inner", "--out", "out"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", workspace.path("bin").display()));
    crate::support::Finished::from(command.output().unwrap()).exits(0);
    workspace.report().has("RH-01=passed RH-02=passed").tells("RH-01", "system.txt");
    assert_eq!(workspace.logins(), 2);
}

#[test]
#[ignore = "needs sshd"]
fn a_memory_budget_is_not_met_by_a_step_that_was_not_measured() {
    let (workspace, _sshd) = Workspace::with_rig(r#"<case id="A" host="rig"><step run="true"/></case>"#);
    workspace
        .write("release.xml", r#"<expectations name="r"><budget case="A" memory="1GiB"/></expectations>"#);
    workspace.run(&["--expectations", "release.xml"]).exits(1);
    workspace.report().has("A=error").tells("A", "cannot be checked, as A/1 ran on rig");
}

#[test]
#[ignore = "needs sshd"]
fn the_cpu_time_of_a_step_and_its_children_is_recorded() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<case id="A" host="rig">
          <shell>/usr/bin/python3 -c $'import time\nwhile time.process_time() &lt; 0.3: pass'; true</shell>
          <step run="sleep 0.5"/>
        </case>"#,
    );
    workspace.run(&[]).exits(0);
    let busy: f64 = workspace.report().attribute("A/1", "cpu").unwrap().parse().unwrap();
    assert!((0.25..3.0).contains(&busy), "{busy}");
    assert!(workspace.steps().process("A/2").cpu < 0.25);
    workspace.commander(&["profile", "out"]).exits(0).prints("most CPU");
}

#[test]
#[ignore = "needs sshd"]
fn a_service_that_ends_by_itself_while_the_order_to_stop_is_on_its_way_has_ended_early() {
    let service = |id| {
        format!(
            r#"<case id="{id}" host="rig"><service run="sh ${{here}}/service ${{here}}/{id}"><ready output="up"/></service></case>"#
        )
    };
    let (workspace, _sshd) = Workspace::with_rig(&["stopped", "early"].map(service).concat());
    let service = "trap 'exit 0' TERM; echo $$ >$1.pid; echo up; until [ -e $1.leave ]; do sleep 0.02; done";
    // The host runs awk after it has the order, and before it sends any signal.
    let awk = format!(
        "#!/bin/sh\ncd {}\nif [ -e early.pid ]; then\ntouch early.leave\n\
         while [ -e /proc/$(cat early.pid) ]; do sleep 0.02; done\nfi\nexec /usr/bin/awk \"$@\"\n",
        workspace.path("").display()
    );
    let workspace = workspace.file("service", service).executable("rig/bin/awk", &awk);
    workspace.run(&[]).exits(1);
    workspace.report().has("stopped=passed early=error").tells("early", "ended early, with 0");
}

#[test]
#[ignore = "needs sshd"]
fn local_names_this_machine_within_a_case_on_a_host_unless_a_host_has_that_name() {
    let (workspace, _sshd) = Workspace::with_rig(
        r#"<variable name="where" value="local"/>
        <driver name="here" command="printenv COMMANDER" host="local"/>
        <case id="A" host="rig">
          <shell>echo there >frames</shell>
          <step host="local" run="cmp expected ${case.dir}/frames"/>
          <step driver="here"/>
          <step host="${where}" run="printenv COMMANDER"/>
        </case>"#,
    );
    workspace.write("expected", "there\n");
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.report().attribute("A/2", "host"), None);
    let declared = r#"<host name="local" options="-F rig/ssh_config"/>
        <case id="A" host="local"><step run="printenv COMMANDER_TREE"/></case>"#;
    workspace.record("declared", declared, &[]);
    workspace.report_in("declared").has("A=passed");
}
