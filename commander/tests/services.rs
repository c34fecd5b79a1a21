//! Background processes: readiness, lifetime, and early death.

use crate::support::Workspace;
use std::net::TcpListener;

const SERVER: &str = r#"#!/bin/bash
source "$COMMANDER_SHELL_KIT"
trap 'echo stopped >>trail; exit 0' TERM
echo started >>trail
echo "listening" >&2
var_set server.up yes
until [ -e die ]; do sleep 0.02; done
exit 7
"#;

fn with_server(declarations: &str) -> Workspace {
    Workspace::with_schedule(declarations).executable("server", SERVER)
}

#[test]
fn a_service_lives_until_after_the_teardown_of_whoever_started_it() {
    let workspace = with_server(
        r#"<case id="A">
          <service run="./server"><ready output="^listening$"/><ready variable="server.up"/></service>
          <shell>echo body >>trail</shell>
          <teardown><shell>echo down >>trail</shell></teardown>
        </case>
        <case id="B"><shell>echo next >>trail</shell></case>"#,
    );
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.trail(), "started body down stopped next");
    assert!(workspace.report().attribute("A/1", "max-rss").is_some());
}

#[test]
fn a_service_can_be_stopped_and_started_again_and_is_then_awaited_afresh() {
    let workspace = with_server(
        r#"<block name="start"><service id="server" run="./server"><ready variable="server.up"/></service></block>
        <case id="A"><call block="start"/><stop service="server"/><call block="start"/><shell>echo body >>trail</shell>
          <teardown><stop service="server"/><stop service="server"/></teardown></case>
        <case id="B"><call block="start" if="false"/><stop service="server"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.trail(), "started stopped started body stopped");
    assert_eq!(workspace.report().cases(), "A=passed B=error");
}

#[test]
fn the_death_of_a_schedules_service_is_an_error_for_running_cases_and_blocks_later_ones() {
    let workspace = with_server(
        r#"<setup><service id="server" run="./server"><ready variable="server.up"/></service></setup>
        <case id="before"><check variable="server.up"/></case>
        <case id="during"><step run="touch die"/><sleep for="60s"/><teardown><shell>echo down >>trail</shell></teardown></case>
        <case id="after"><step run="true"/></case>"#,
    );
    workspace.run(&[]).exits(1).prints("ended early, with 7");
    assert_eq!(
        workspace.report().has("setup/server=error").cases(),
        "before=passed during=error after=blocked"
    );
    assert_eq!(workspace.trail(), "started down");
}

#[test]
fn a_service_may_end_as_it_expects() {
    let workspace = Workspace::with_schedule(
        r#"<case id="expected"><service run="bash -c 'exit 7'" expect="7"/><sleep for="500ms"/></case>
        <case id="otherwise"><service run="bash -c 'exit 8'" expect="7"/><sleep for="60s"/></case>
        <case id="unasked"><service run="true"/><sleep for="60s"/></case>
        <case id="missing"><service run="./missing"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "expected=passed otherwise=error unasked=error missing=error");
}

#[test]
fn a_service_that_is_never_ready_is_ended_and_its_case_does_not_go_on() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="slow"><service run="sleep 60"><ready variable="up" timeout="50ms"/></service><step run="true"/></case>
        <case id="dies"><service run="false"><ready variable="up"/></service></case>
        <case id="impostor"><service run="sleep 60"><ready port="{}"/></service></case>"#,
        taken.local_addr().unwrap().port()
    ));
    workspace.run(&[]).exits(1);
    let report = workspace.report().has("slow/2=not-run").tells("impostor", "another program");
    assert_eq!(report.cases(), "slow=timeout dies=error impostor=error");
}

#[test]
fn a_service_is_ready_when_its_port_opens() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="A"><service run="bash -c 'sleep 0.1; exec python3 -m http.server -b 127.0.0.1 {port}'"><ready port="{port}"/></service>
        <shell>: >/dev/tcp/127.0.0.1/{port}</shell></case>"#
    ));
    workspace.run(&[]).exits(0);
}

#[test]
fn a_service_that_ends_or_crashes_as_its_case_ends_never_passes() {
    let workspace = Workspace::with_schedule(
        r#"<case id="ends"><service run="./brief"><ready variable="pid"/></service>
          <shell>pid=$(var_get pid); kill -USR1 "$pid"
            while read -r _ _ state _ &lt;"/proc/$pid/stat" &amp;&amp; [ "$state" != Z ]; do :; done</shell></case>
        <case id="crashes"><service run="bash -c 'trap &quot;kill -SEGV \$\$&quot; TERM; echo up; sleep 60 &amp; wait'"><ready output="up"/></service></case>"#,
    )
    .executable("brief", "#!/bin/bash\nsource $COMMANDER_SHELL_KIT\ntrap 'exit 1' USR1\nvar_set pid $$\nsleep 60 & wait\n");
    workspace.run(&["--repeat", "20"]).exits(1);
    assert_eq!(workspace.report().cases().matches("=error").count(), 40);
    workspace.report().tells("crashes", "crashed, with SIGSEGV");
}

#[test]
fn a_memory_budget_counts_the_services_of_a_case() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><service run="python3 large.py"><ready output="up"/></service></case>"#,
    )
    .file("large.py", "import time\nheld = b'x' * 80_000_000\nprint('up', flush=True)\ntime.sleep(60)\n")
    .file("budget.xml", r#"<expectations><budget case="A" memory="50MiB"/></expectations>"#);
    workspace.run(&["--expectations", "budget.xml"]).exits(1);
    workspace.report().has("A=failed").tells("A", "over the budget");
}

#[test]
fn a_service_that_cannot_start_is_noticed_even_if_its_case_is_over_at_once() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><service run="false"/></case><case id="B"><service run="sleep 60"/></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().tells("A", "ended early, with 1").cases(), "A=error B=passed");
}

#[test]
fn a_new_try_first_ends_the_services_of_the_try_before() {
    for (open, close) in [("<sequence retries='1'>", "</sequence>"), ("<poll every='1ms'>", "</poll>")] {
        let workspace = Workspace::with_schedule(&format!(
            r#"<case id="A"><service id="outer" run="./serve outer"><ready output="up"/></service>
              {open}<service id="s" run="./serve s"><ready output="up"/></service>
                <shell>[ -e tried ] || {{ touch tried; false; }}</shell>{close}
              <stop service="s"/><shell>echo last >>trail</shell></case>"#
        ))
        .executable(
            "serve",
            "#!/bin/bash\ntrap 'echo -$1 >>trail' TERM\necho +$1 >>trail\nsleep 60 & echo up; wait\n",
        );
        workspace.run(&[]).exits(0);
        assert_eq!(workspace.trail(), "+outer +s -s +s -s last -outer");
    }
}
