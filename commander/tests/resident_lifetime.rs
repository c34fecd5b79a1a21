//! When resident drivers start and end: turns, interrupts, deaths, restarts, and a commander that is killed.

use crate::resident_calls::{DRIVER, declaration, with_driver};
use crate::support::{Workspace, eventually};
use rustix::process::Signal;

const SCHEDULE: &str = r#"resident="schedule""#;

/// A step that has the driver evaluate this Python, in which backquotes stand for quotes.
fn eval(code: &str, attributes: &str) -> String {
    format!(r#"<step driver="d" call="eval '{}'" {attributes}/>"#, code.replace('`', "&quot;"))
}

fn note(word: &str) -> String {
    eval(&format!("note(`{word}`)"), "")
}

fn crash() -> String {
    eval("os.kill(os.getpid(), signal.SIGKILL)", r#"expect="SIGKILL" on-failure="continue""#)
}

#[test]
fn a_driver_opens_at_its_first_call_and_closes_after_the_teardown_of_its_owner() {
    let [up, a, down, b, end] = ["up", "a", "down", "b", "end"].map(note);
    let steps = format!(
        "<setup>{up}</setup><teardown>{end}</teardown><case id='A'>{a}<teardown>{down}</teardown></case>
         <case id='NONE'><step run='true'/></case><case id='B'>{b}<restart driver='d'/>{}</case>",
        eval("count", "equals='1'")
    );
    for (lifetime, trail) in [
        (SCHEDULE, "open up a down b close open end close"),
        (r#"resident="case""#, "open up close open a down close open b close open close open end close"),
    ] {
        let workspace = with_driver(lifetime, &steps);
        workspace.run(&[]).exits(0);
        assert_eq!(workspace.trail(), trail);
    }
}

#[test]
fn cases_take_turns_and_waiting_is_not_part_of_any_timeout() {
    let slow = eval("(note(`in`), time.sleep(5), note(`out`))", "");
    let quick = eval("note(`quick`)", "timeout='3s'");
    let workspace =
        with_driver(SCHEDULE, &format!("<case id='A'>{slow}</case><case id='B' timeout='4s'>{quick}</case>"));
    workspace.run(&["-j", "2"]).exits(0);
    assert_eq!(workspace.trail(), "open in out quick close");
}

#[test]
fn a_branch_that_waits_for_its_turn_does_not_stop_the_timeout_of_the_branch_that_has_it() {
    let (first, hang) = (note("first"), eval("time.sleep(600)", "timeout='300ms'"));
    let workspace = with_driver(
        SCHEDULE,
        &format!("<case id='A'>{first}<parallel>{hang}{}</parallel></case>", note("next")),
    );
    workspace.run(&[]).exits(1);
    workspace.report().has("A/2/1=timeout A/2/2=passed");
}

fn timeouts() -> String {
    let (first, hang) = (note("first"), eval("time.sleep(600)", "timeout='1s'"));
    let deaf = eval("(ignore_interrupts(), time.sleep(600))", "timeout='1s'");
    let [third, fresh] = ["equals='3'", "equals='1'"].map(|test| eval("count", test));
    format!("<case id='A'>{first}{hang}</case><case id='B'>{third}{deaf}</case><case id='C'>{fresh}</case>")
}

fn assert_timeouts(workspace: &Workspace) {
    workspace.run(&[]).exits(1);
    workspace
        .report()
        .has("A=timeout B/1=passed B=timeout C=passed")
        .tells("B/2", "did not answer the interrupt");
    assert_eq!(workspace.trail(), "open first interrupted open close");
}

#[test]
fn a_driver_lives_on_after_a_timeout_only_if_it_answers_the_interrupt() {
    assert_timeouts(&with_driver(SCHEDULE, &timeouts()));
}

fn deaths() -> String {
    let [again, down, b] = ["again", "down", "b"].map(note);
    format!("<case id='A'>{}{again}<teardown>{down}</teardown></case><case id='B'>{b}</case>", crash())
}

fn assert_deaths(workspace: &Workspace) {
    workspace.run(&[]).exits(1);
    let report = workspace.report().has("A/1=error A/2=error A/teardown/1=passed B=passed");
    report.tells("A/1", "killed by SIGKILL").tells("A/2", "has died since this case first called it");
    assert!(workspace.read("out/journal.jsonl").contains("is started again for A/teardown/1"));
    assert_eq!(workspace.trail(), "open open down b close");
}

#[test]
fn a_driver_that_dies_is_started_again_for_the_teardown_and_for_later_cases() {
    assert_deaths(&with_driver(SCHEDULE, &deaths()));
}

#[test]
fn a_restart_lets_a_case_go_on_after_a_death() {
    let workspace =
        with_driver(SCHEDULE, &format!("<case id='A'>{}<restart driver='d'/>{}</case>", crash(), note("on")));
    workspace.run(&[]).exits(1);
    workspace.report().has("A=error A/2=passed A/3=passed");
}

#[test]
fn later_cases_are_blocked_if_the_set_up_had_called_the_driver_that_died() {
    let [up, b, end] = ["up", "b", "end"].map(note);
    let steps = format!(
        "<setup>{up}</setup><teardown>{end}</teardown><case id='A'>{}</case><case id='B'>{b}</case>",
        crash()
    );
    let workspace = with_driver(SCHEDULE, &steps);
    workspace.run(&[]).exits(1);
    workspace.report().has("A=error B=blocked").tells("B", "what the schedule's set-up did to it is gone");
    assert_eq!(workspace.trail(), "open up open end close");
}

#[test]
fn a_death_between_calls_is_never_overlooked() {
    let dies = eval("(note(os.getpid()), die_later())", "")
        + "<shell>while [ -e /proc/$(sed -n 2p trail) ]; do sleep 0.05; done; sleep 0.5</shell>";
    for rest in [String::new(), note("next"), format!("<teardown>{}</teardown>", note("down"))] {
        let workspace = with_driver(r#"resident="case""#, &format!("<case id='A'>{dies}{rest}</case>"));
        workspace.run(&[]).exits(1);
        workspace.report().has("A=error").tells("A", "died between calls");
        assert_eq!(workspace.trail().contains("down"), rest.contains("down"));
    }
}

#[test]
fn a_driver_that_cannot_start_open_or_close_is_an_error() {
    let class = "class Closed:\n def __init__(self): assert False, 'no port'\n def f(self): pass\n\
                 class Stuck:\n def f(self): pass\n def close(self): raise OSError('still on')\n";
    for (driver, message) in [
        (r#"command="./absent""#, "the program was not found"),
        (r#"command="true""#, "ended without answering"),
        (r#"python="absent.py""#, "cannot open the driver d"),
        (r#"python="d.py" class="Closed""#, "no port"),
        (r#"python="d.py" class="Stuck""#, "still on"),
        (r#"python="d.py" class="Stuck" args="${unset}""#, "unset is not set"),
    ] {
        let schedule = format!(
            r#"<driver name="d" {driver} resident="case"/><case id="A"><step driver="d" call="f" expect="0,nonzero"/></case>"#
        );
        let workspace = Workspace::with_schedule(&schedule).file("d.py", class);
        workspace.run(&[]).exits(1);
        workspace.report().has("A=error").tells("A", message);
    }
}

fn hanging_case() -> String {
    let child = eval("note(subprocess.Popen([`sleep`, `600`], start_new_session=True).pid)", "");
    let hang = eval("(note(os.getpid()), note(`hanging`), time.sleep(600))", "");
    format!(
        "<case id='A'>{child}{hang}<teardown>{}</teardown></case><case id='B'>{}</case>",
        note("down"),
        note("b")
    )
}

fn await_end_of_noted_processes(workspace: &Workspace) {
    for pid in workspace.trail().split(' ').filter(|word| word.parse::<u32>().is_ok()) {
        eventually("the process ended", || {
            !std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty())
        });
    }
}

#[test]
fn a_stop_interrupts_the_call_and_the_same_driver_does_the_teardown() {
    let workspace = with_driver(SCHEDULE, &hanging_case());
    let live = workspace.start(&[]);
    workspace.await_trail("hanging");
    live.end_by(Signal::TERM);
    workspace.report().has("A=aborted A/teardown/1=passed B=not-run");
    assert!(workspace.trail().ends_with("hanging interrupted down close"), "{}", workspace.trail());
    await_end_of_noted_processes(&workspace);
}

fn assert_kill_and_resume(workspace: &Workspace) {
    let live = workspace.start(&[]);
    workspace.await_trail("hanging");
    live.end_by(Signal::KILL);
    await_end_of_noted_processes(workspace);
    workspace.commander(&["resume", "out"]).exits(1);
    workspace.report().has("A=aborted B=passed");
    assert!(workspace.trail().ends_with("hanging open down b close"), "{}", workspace.trail());
}

#[test]
fn no_process_outlives_a_killed_commander_and_resume_opens_the_driver_for_the_teardown() {
    assert_kill_and_resume(&with_driver(SCHEDULE, &hanging_case()));
}

#[test]
fn each_shard_has_a_driver_of_its_own() {
    let workspace = with_driver(
        SCHEDULE,
        &format!("<case id='A'>{0}</case><case id='B'>{0}</case>", eval("count", "equals='1'")),
    );
    for shard in ["1", "2"] {
        workspace
            .commander(&["run", "schedule.xml", "--shard", &format!("{shard}/2"), "--out", shard])
            .exits(0);
    }
    workspace.commander(&["merge", "1", "2", "--out", "out"]).exits(0);
}

fn on_rig(cases: &str, assert: fn(&Workspace)) {
    let (workspace, _sshd) = Workspace::with_rig(&(declaration(r#"resident="schedule" host="rig""#) + cases));
    let workspace = workspace.executable("driver", DRIVER);
    assert(&workspace);
    workspace.await_rig_at_rest();
}

#[test]
#[ignore = "needs sshd"]
fn calls_on_a_host_are_interrupted() {
    on_rig(&timeouts(), assert_timeouts);
}

#[test]
#[ignore = "needs sshd"]
fn a_driver_on_a_host_is_started_again() {
    on_rig(&deaths(), assert_deaths);
}

#[test]
#[ignore = "needs sshd"]
fn no_driver_on_a_host_outlives_a_killed_commander() {
    on_rig(&hanging_case(), assert_kill_and_resume);
}

#[test]
#[ignore = "needs sshd and nc"]
fn a_lost_connection_is_a_death_and_the_teardown_gets_a_new_driver() {
    let cut = eval("(os.kill(int(open(`${here}/proxy.pid`).read()), signal.SIGKILL), time.sleep(600))", "");
    let case = format!("<case id='A'>{cut}<teardown>{}</teardown></case>", note("down"));
    let (workspace, _sshd) = Workspace::with_rig(&(declaration(r#"resident="schedule" host="rig""#) + &case));
    let workspace = workspace.executable("driver", DRIVER);
    workspace.connect_through_proxy();
    workspace.run(&[]).exits(1);
    workspace.report().has("A/1=error A/teardown/1=passed").tells("A/1", "the connection to rig was lost");
    workspace.await_rig_at_rest();
}

#[test]
fn a_call_that_answers_before_slurms_signal_reaches_its_keeper_has_not_passed() {
    // The commander is the parent of the keeper's guard.
    let script = r#"source "$COMMANDER_SHELL_KIT"
        parent() { cut -d ' ' -f 4 "/proc/$1/stat"; }
        resumed() { kill -CONT "$(parent "$(parent $PPID)")"; }
        cancelled() { resumed; kill -CONT $PPID; { sleep 0.2; kill -TERM $PPID; } & }
        serve"#;
    let workspace = Workspace::with_schedule(
        r#"<driver name="d" command="bash d.sh" resident="schedule"/>
           <case id="A"><step driver="d" call="resumed"/></case><case id="B"><step driver="d" call="cancelled"/></case>"#,
    );
    let workspace = workspace.file("d.sh", script);
    workspace.run(&[]).exits(1).prints("a signal from outside");
    assert_eq!(workspace.report().cases(), "A=passed B=error");
}

#[test]
fn an_interrupt_spares_the_children_of_a_python_driver_and_reaches_the_command_of_a_script() {
    let python = "import subprocess, time\nchild = subprocess.Popen(['sleep', '600'])\n\
                  def hang(): time.sleep(600)\ndef is_well(): return child.poll() is None\n";
    let script = "source \"$COMMANDER_SHELL_KIT\"\nhang() { has_hung=yes; sleep 600; }\n\
                  is_well() { [ \"${has_hung-}\" ]; }\nserve\n";
    for driver in [r#"python="d.py""#, r#"command="bash d.sh""#] {
        let workspace = Workspace::with_schedule(&format!(
            r#"<driver name="d" {driver} resident="case"/><case id="A">
                 <step driver="d" call="is_well" expect="0,1"/>
                 <step driver="d" call="hang" timeout="1s" on-failure="continue"/><step driver="d" call="is_well"/></case>"#
        ));
        let workspace = workspace.file("d.py", python).file("d.sh", script);
        workspace.run(&[]).exits(1);
        workspace.report().has("A=timeout A/3=passed");
    }
}

#[test]
fn a_driver_that_stops_reading_is_ended_even_with_a_long_request_unsent() {
    let workspace = Workspace::with_schedule(&format!(
        r#"<driver name="d" command="sleep 600" resident="case"/>
           <case id="A"><step driver="d" call="f {}" timeout="100ms"/></case>"#,
        "x".repeat(200_000)
    ));
    workspace.run(&[]).exits(1);
    workspace.report().has("A=timeout");
}
