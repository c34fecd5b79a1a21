//! Runs a page's steps in one bash, in a copy of the repository's schedules and examples.

use crate::support::sshd::free_port;
use crate::support::{BINARY, Finished, Workspace, repository};
use regex::Regex;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

const OPENING: &str = r#"mkdir top && cd top && cp -R "$1/schedules" "$1/examples" . || exit
cp -R "$1/commander/tests/fixtures/manual" given || exit
set -o pipefail
"#;

pub struct Step {
    pub command: String,
    /// Lines that it must print.
    pub shown: String,
}

impl Step {
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), shown: String::new() }
    }

    fn fault(&self, printed: &str, code: &str) -> Option<String> {
        let expected = self.command.rsplit_once("# exit ").map_or("0", |(_, code)| code);
        let mut lines = printed.lines().map(steady);
        let missing = self.shown.lines().map(steady).filter(|line| !line.is_empty()).find(|shown| {
            let pattern = Regex::new(&format!("^{}$", regex::escape(shown).replace('…', ".*"))).unwrap();
            !lines.any(|line| pattern.is_match(&line))
        });
        let fault = match missing {
            _ if code != expected => format!("exited with {code:?}"),
            Some(line) => format!("did not print {line:?} in its place"),
            None => return None,
        };
        Some(format!("{}\n{fault}, and printed:\n{printed}", self.command))
    }
}

/// Without what differs from run to run: times, hosts, hashes, usage, and the widths that follow from them.
fn steady(line: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let attributes = r#"\b(started|duration|cpu|max-rss|host|sha256|version)="[^"]*""#;
        Regex::new(&format!(r#"\b([\d.]+ (µs|ms|s)|\d+m \d+s)\b|("time"):[\d.]+|{attributes}"#)).unwrap()
    });
    VARYING.replace_all(line, "~$3$4").split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn faults(steps: &[Step]) -> Vec<String> {
    let workspace = Workspace::new();
    let recorded = steps.iter().enumerate().map(|(number, Step { command, .. })| {
        format!("{{ {command}\n}} >~/{number}.printed 2>&1; printf $? >~/{number}.code\n")
    });
    workspace.write("page.sh", OPENING.to_owned() + &recorded.collect::<String>());
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("timeout");
    shell.args(["300", "bash", "page.sh"]).arg(repository()).current_dir(workspace.path(""));
    shell.envs(["HOME", "TMPDIR"].map(|name| (name, workspace.path("")))).env("PATH", path);
    shell.env("COMMANDER_RESOURCES", workspace.path("resources")).env("FREE_PORT", free_port().to_string());
    Finished::from(shell.env_remove("COMMANDER_VARS").stdin(Stdio::null()).output().unwrap()).exits(0);
    let read = |number, ending| {
        fs::read_to_string(workspace.path(&format!("{number}.{ending}"))).unwrap_or_default()
    };
    let judged = steps
        .iter()
        .enumerate()
        .map(|(number, step)| step.fault(&read(number, "printed"), &read(number, "code")));
    judged.flatten().collect()
}
