//! A step is judged by how long it ran, however late the commander hears of its end.

use crate::support::{Workspace, eventually};
use commander::record::Verdict;
use rustix::process::Signal;

/// The scripts go on only once the commander is suspended. The last one outlasts every limit.
fn cases(host: &str) -> String {
    let script = |id: &str, limit: &str, then: &str| {
        format!(
            "<shell {limit} env='HERE=${{here}}'>cd \"$HERE\"; touch {id}.begun
             until [ -e go ]; do sleep 0.02; done; {then}</shell>"
        )
    };
    let limit = "timeout='5s'";
    let early = script("early", limit, "sleep 100 &amp; echo $! >helper");
    format!(
        "<case id='early' {host}>{early}<shell env='HERE=${{here}}'>kill -0 $(cat \"$HERE/helper\")</shell></case>
         <case id='early-case' {host} {limit}>{}</case>
         <case id='late-case' {host} {limit}>{}</case>
         <case id='late' {host}>{}</case>",
        script("early-case", "", "true"),
        script("late-case", "", "sleep 5.2"),
        script("late", limit, "sleep 5.5; (sleep 0.5; touch over) &amp;"),
    )
}

fn suspend_until_all_have_ended(workspace: &Workspace) {
    let mut run = workspace.start(&["-j", "4"]);
    for id in ["early", "early-case", "late-case", "late"] {
        eventually("a step began", || workspace.path(&format!("{id}.begun")).exists());
    }
    run.signal(Signal::STOP);
    workspace.write("go", "");
    eventually("the last step ended", || workspace.path("over").exists());
    run.signal(Signal::CONT);
    run.finish().exits(1);
    workspace.report().has("early=passed early-case=passed late-case=timeout late=timeout");
    workspace.steps().is("late-case/1", Verdict::Timeout, "the case ran out");
    workspace.steps().is("late/1", Verdict::Timeout, "after 5s");
}

#[test]
fn a_suspended_commander_changes_no_verdict() {
    suspend_until_all_have_ended(&Workspace::with_schedule(&cases("")));
}

#[test]
#[ignore = "needs sshd"]
fn a_suspended_commander_changes_no_verdict_on_a_host() {
    let (workspace, _sshd) = Workspace::with_rig(&cases("host='rig'"));
    suspend_until_all_have_ended(&workspace);
}
