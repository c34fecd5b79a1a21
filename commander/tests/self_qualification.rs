//! The suite with which a user qualifies the commander itself. The test of the manual runs it whole.

use crate::support::{BINARY, Workspace, repository};

fn in_schedules(name: &str) -> String {
    repository().join("schedules").join(name).to_str().unwrap().to_owned()
}

#[test]
fn a_commander_that_hides_failures_is_refused_by_the_examiner() {
    let workspace =
        Workspace::new().executable("lenient", &format!("#!/bin/sh\n'{BINARY}' \"$@\"\nexit 0\n"));
    let examined = std::process::Command::new("python3")
        .args([&in_schedules("self-qualification/examine.py"), "wrong-result", "failed", "1", "none", ""])
        .env("COMMANDER", workspace.path("lenient"))
        .env("COMMANDER_CASE_DIR", workspace.path(""))
        .output();
    crate::support::Finished::from(examined.unwrap()).exits(1).says("the exit code is 0, not 1");
}
