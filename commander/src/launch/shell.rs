//! How a `<shell>` script is run, and which of its exit statuses are no results.

use crate::process::Ending;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, Stdio};

pub const SHELL: [&str; 3] = ["bash", "-euo", "pipefail"];
/// Put before a `<shell>` script on its first line, so that bash's line numbers are the script's.
pub const SHELL_PREFIX: &str = r#"exec 3<&-; source "$COMMANDER_SHELL_KIT"; "#;

pub fn ending(status: i64, script: &str) -> Ending {
    let cause = match status {
        126 => "a command could not be run".into(),
        127 => "a command was not found".into(),
        // Bash ends with 2 when it cannot parse the script, but so do many commands.
        _ if status == 2 || may_leave_a_here_document_open(script) => match syntax_error(script) {
            Ok(None) => return Ending::Code(status),
            Ok(Some(complaint)) => format!("bash cannot parse {complaint}"),
            Err(cause) => format!("bash could not be asked whether it has a syntax error: {cause}"),
        },
        _ => return Ending::Code(status),
    };
    Ending::Broken(format!("the script ended with {status}: {cause}"))
}

/// Bash would take the rest of the script for its text, and only warn. This spares most scripts the question.
fn may_leave_a_here_document_open(script: &str) -> bool {
    let after_each = script.match_indices("<<").map(|(at, sign)| &script[at + sign.len()..]);
    after_each.filter(|rest| !rest.starts_with('<')).any(|rest| {
        let from_word = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let word = from_word.split(|letter| " \t\n'\";|&<>)".contains(letter)).next().unwrap_or_default();
        // Inside `$(…)`, the bracket may follow on the same line.
        let ends_it =
            |line: &str| line.strip_prefix(word).is_some_and(|more| more.is_empty() || more.starts_with(')'));
        word.is_empty() || !rest.lines().skip(1).any(ends_it)
    })
}

/// Bash's first complaint, as "line 3: …", when it reads the script and runs none of it.
fn syntax_error(script: &str) -> io::Result<Option<String>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(script.as_bytes())?;
    input.rewind()?;
    // This option changes the grammar, and a `shopt` in the script is not run here.
    let extended_patterns = if script.contains("extglob") { "-O" } else { "+O" };
    let mut command = Command::new(SHELL[0]);
    command.args(["-n", extended_patterns, "extglob"]).env("LC_ALL", "C");
    let mut bash = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let mut complaints = Vec::new();
    let read = bash.stderr.take().map(|mut stderr| stderr.read_to_end(&mut complaints));
    // Its status says nothing: that is 0 after a mistake inside `[[ ]]`, and lost if SIGCHLD is ignored.
    let _ = bash.wait();
    read.transpose()?;
    let complaints = String::from_utf8_lossy(&complaints);
    let mut errors =
        complaints.lines().filter(|line| !line.contains(": warning: ") || line.contains("by end-of-file"));
    Ok(errors
        .find_map(|line| line.strip_prefix("bash: "))
        .map(|complaint| complaint.replacen("warning: ", "", 1)))
}
