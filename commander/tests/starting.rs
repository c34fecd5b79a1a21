//! `init` and `completions`: what a newcomer meets first.

use crate::support::Workspace;
use std::process::Command;

#[test]
fn init_writes_a_schedule_that_passes_and_can_fail() {
    let workspace = Workspace::new();
    workspace.commander(&["init", "my tests"]).exits(0).prints("commander run 'my tests/schedule.xml'");
    workspace.commander(&["run", "my tests/schedule.xml"]).exits(0).prints("3 passed");
    let too_low = workspace.commander(&["run", "my tests/schedule.xml", "--set", "volts=26"]);
    too_low.exits(1).prints("meter.volts between 27.5 and 28.5").prints("2 passed");
}

#[test]
fn init_writes_nothing_if_one_of_its_files_is_there() {
    let workspace = Workspace::new().file("drivers/supply.py", "mine");
    workspace.commander(&["init"]).exits(2).says("drivers/supply.py already exists");
    assert_eq!(workspace.read("drivers/supply.py"), "mine");
    assert!(!workspace.path("schedule.xml").exists() && !workspace.path("drivers/meter.sh").exists());
}

#[test]
fn each_commands_help_opens_with_what_the_list_of_commands_says_of_it() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let workspace = Workspace::new();
    let overview = workspace.commander(&["--help"]).exits(0).stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<&str> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.contains(&"run") && names.contains(&"qualify"), "{overview}");
    for name in names {
        let help = workspace.commander(&[name, "-h"]).exits(0).stdout;
        let opening = words(help.split("\n\n").next().unwrap());
        assert!(words(&overview).contains(&format!("{name} {opening}")), "{name}: {opening}");
    }
}

#[test]
fn bash_completes_an_option() {
    let script = Workspace::new().commander(&["completions", "bash"]).exits(0).stdout;
    let typing =
        "COMP_WORDS=(commander list --sk); COMP_CWORD=2; _commander commander --sk list; echo $COMPREPLY";
    let workspace = Workspace::new().file("complete.bash", script + typing);
    let completed = Command::new("bash").arg(workspace.path("complete.bash")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "--skip-tag\n");
}
