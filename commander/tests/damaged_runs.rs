//! What the commands that read runs do with a journal that is damaged, cut short or too new.

use crate::support::Workspace;
use crate::support::runs::case_with;

const READERS: [&[&str]; 5] = [
    &["report", "bad"],
    &["profile", "bad"],
    &["compare", "good", "bad"],
    &["compare", "bad", "good"],
    &["coverage", "good", "bad", "--requirements", "list.csv"],
];

fn with_good_run() -> (Workspace, String) {
    let workspace = Workspace::new().file("list.csv", "id\nR1\n");
    workspace.record("good", &case_with("A", "verifies='R1'", "passed"), &[]);
    workspace.run(&[]).exits(0);
    let journal = workspace.read("out/journal.jsonl");
    (workspace, journal)
}

#[test]
fn a_journal_that_cannot_be_trusted_is_refused_with_the_cause() {
    let (workspace, journal) = with_good_run();
    let without = |event| journal.split_inclusive('\n').filter(|line| !line.contains(event)).collect();
    for (damaged, cause) in [
        (journal.replacen("\n", "\n\0\0\0\n", 1), "damaged at line 2"),
        (journal.replace("\"passed\"", "\"splendid\""), "splendid"),
        (without("step-started"), "never started"),
        (without("run-started"), "format version"),
        (journal.repeat(2), "a run starts once"),
        (journal.replacen("\"format\":2", "\"format\":3", 1), "has format 3"),
        ("{\"format\":7,\"shape\":\"unheard of\"}\n".into(), "use a newer one"),
        (String::new(), "is empty"),
    ] {
        workspace.write("bad/journal.jsonl", damaged);
        for command in READERS {
            let refused = workspace.commander(command).exits(2).says("bad/journal.jsonl").says(cause);
            assert_eq!(refused.stdout, "");
        }
    }
}

#[test]
fn a_folder_that_is_no_run_is_refused() {
    let workspace = with_good_run().0.file("bad/notes.txt", "");
    for command in READERS {
        workspace.commander(command).exits(2).says("bad is not a run folder");
    }
}

#[test]
fn a_run_cut_short_is_read_and_passes_nothing() {
    let (workspace, journal) = with_good_run();
    workspace.write("bad/journal.jsonl", &journal[..journal.find("step-finished").unwrap()]);
    workspace.commander(&["profile", "bad"]).exits(0).prints("A/1");
    workspace.commander(&["compare", "good", "bad"]).exits(1).prints("aborted");
    workspace.commander(&["coverage", "bad", "--requirements", "list.csv"]).exits(1).prints("1 not-run");
}
