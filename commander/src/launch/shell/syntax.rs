//! Asks this machine's bash whether it can parse scripts, without running any of them.
//!
//! These functions wait for bash, so the engine must call them from another thread.

use foldhash::HashMap;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

/// The name with which bash is to begin its messages, and with which no line of a script begins.
const PARSER_NAME: &str = "commander-syntax-check";
/// Bash stops at some mistakes with no message and status 0. It has then not echoed this line.
const LAST_LINE: &str = "# commander-syntax-check got to the end";
/// These enclose each script of a batch, so that no script can close what an earlier one left open.
/// The comment is a syntax error if it is reached within any kind of quotes.
const OPENING: &str = "if :; then while :; do { :\n";
const CLOSING: &str = "\n\n#' ;;; \" ;;; ` ;;; } ;;; ] ;;; )) ;;;\n}; done; fi\n";

/// Whether bash could have stopped early in this script, or skipped a part, and still have ended with 0.
pub fn may_hide_an_error(script: &str) -> bool {
    let has_counting_loop =
        script.match_indices("((").any(|(at, _)| script[..at].trim_end().ends_with("for"));
    has_counting_loop || may_hide_an_error_in_brackets(script) || may_leave_a_here_document_open(script)
}

/// Bash says nothing when it finds `]]` in place of an operand. Other mistakes between the brackets have
/// a message, unless `exec` has sent it elsewhere.
fn may_hide_an_error_in_brackets(script: &str) -> bool {
    let lacks_operand = |(at, _)| {
        let before: &str = &script[..at];
        before.trim_end_matches([' ', '\t']).ends_with(['[', '(', '!', '&', '|', '\n'])
    };
    script.contains("[[") && (script.contains("exec") || script.match_indices("]]").any(lacks_operand))
}

/// Bash would take the rest of the script for its text, and only warn.
/// This cheap test saves asking bash about most scripts.
fn may_leave_a_here_document_open(script: &str) -> bool {
    let is_shift = |at: usize| {
        let line = script[..at].rsplit('\n').next().unwrap_or_default();
        line.rsplit_once("$((").is_some_and(|(_, sum)| !sum.contains([')', '\'', '"']))
    };
    let signs = script.match_indices("<<").filter(|&(at, _)| !is_shift(at));
    let after_each = signs.map(|(at, sign)| &script[at + sign.len()..]);
    after_each.filter(|rest| !rest.starts_with('<')).any(|rest| {
        let from_word = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let word = from_word.split(|letter| " \t\n'\";|&<>)".contains(letter)).next().unwrap_or_default();
        // Inside `$(…)`, the bracket may follow on the same line.
        let ends_it =
            |line: &str| line.strip_prefix(word).is_some_and(|more| more.is_empty() || more.starts_with(')'));
        let margin: &[char] = if rest.starts_with('-') { &['\t'] } else { &[] };
        word.is_empty() || !rest.lines().skip(1).any(|line| ends_it(line.trim_start_matches(margin)))
    })
}

/// The first error of each script that has one, as its index and "line 3: …".
///
/// One bash reads many scripts at once. A batch in which it finds fault is halved until the script is found.
pub fn syntax_errors(scripts: &[&str]) -> io::Result<Vec<(usize, String)>> {
    let (mut plain, mut extended, mut batches) = (Vec::new(), Vec::new(), Vec::new());
    for (index, script) in scripts.iter().enumerate() {
        match (may_leave_a_here_document_open(script), has_extended_patterns(script)) {
            // A later script could end it.
            (true, _) => batches.push(vec![index]),
            (false, true) => extended.push(index),
            (false, false) => plain.push(index),
        }
    }
    batches.extend([plain, extended]);
    let mut errors = Vec::new();
    while let Some(mut batch) = batches.pop() {
        match batch[..] {
            [] => {}
            [index] => errors.extend(syntax_error(scripts[index])?.map(|error| (index, error))),
            _ => {
                let joined: String =
                    batch.iter().flat_map(|&index| [OPENING, scripts[index], CLOSING]).collect();
                if syntax_error(&joined)?.is_some() {
                    let second_half = batch.split_off(batch.len() / 2);
                    batches.extend([batch, second_half]);
                }
            }
        }
    }
    errors.sort_unstable();
    Ok(errors)
}

/// Asks bash only once about a script that runs many times, as in a loop or a table.
pub fn syntax_error_remembered(script: &str) -> io::Result<Option<String>> {
    static ANSWERS: LazyLock<Mutex<HashMap<String, Option<String>>>> = LazyLock::new(Mutex::default);
    let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(answer) = answers().get(script) {
        return Ok(answer.clone());
    }
    let answer = syntax_error(script)?;
    answers().insert(script.into(), answer.clone());
    Ok(answer)
}

/// The option `extglob` changes the grammar, and a `shopt` in the script is not run here.
fn has_extended_patterns(script: &str) -> bool {
    script.contains("extglob")
}

fn syntax_error(script: &str) -> io::Result<Option<String>> {
    let output = echo_and_parse(script)?;
    let (mut lines_read, mut has_reached_end) = (0, false);
    let script_lines = script.lines().count().max(1);
    for line in output.lines() {
        match line.strip_prefix(PARSER_NAME).and_then(|message| message.strip_prefix(": ")) {
            Some(message) if message.contains(": warning: ") && !message.contains("by end-of-file") => {}
            Some(message) if message.starts_with("warning: ") => {}
            Some(message) => return Ok(Some(within(script_lines, &message.replacen("warning: ", "", 1)))),
            None => (lines_read, has_reached_end) = (lines_read + 1, has_reached_end || line == LAST_LINE),
        }
    }
    match lines_read {
        0 => Err(io::Error::other("it read none of the script")),
        _ if has_reached_end => Ok(None),
        _ => {
            Ok(Some(within(script_lines, &format!("line {lines_read}: syntax error in `[[ ]]` or `(( ))`"))))
        }
    }
}

/// A message about the end of the input names a line that was added here, so it is given the script's last.
fn within(script_lines: usize, message: &str) -> String {
    let parts = message.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
    match parts.and_then(|(number, text)| Some((number.parse::<usize>().ok()?, text))) {
        Some((number, text)) => format!("line {}: {text}", number.min(script_lines)),
        None => message.into(),
    }
}

/// Gives each line that bash has read, and its messages among them.
fn echo_and_parse(script: &str) -> io::Result<String> {
    let mut input = tempfile::tempfile()?;
    input.write_all(format!("{script}\n\n{LAST_LINE}\n").as_bytes())?;
    input.rewind()?;
    let mut command = Command::new("bash");
    command.arg0(PARSER_NAME).args([
        "-nv",
        if has_extended_patterns(script) { "-O" } else { "+O" },
        "extglob",
    ]);
    // Nothing that is inherited may change the grammar or the language, and Ctrl-C must not cut it short.
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).process_group(0);
    let mut bash = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let mut output = Vec::new();
    let read = bash.stderr.take().map(|mut stderr| stderr.read_to_end(&mut output));
    // Its status says nothing: that is 0 after a mistake inside `[[ ]]`, and lost if SIGCHLD is ignored.
    let _ = bash.wait();
    read.transpose()?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_batch_finds_what_each_script_shows_alone() {
        let pieces: Vec<&str> = "true¦echo 'a¦echo \"a¦echo `a¦echo $(a¦echo ${a¦echo $((1¦{ a¦}¦(a¦)¦if a; then b¦fi¦\
            while a; do b¦done¦case a in a) b¦;; esac¦a &&¦a \\¦[[ a && ]]¦[[ a¦cat <<E¦E¦# note¦x=(a¦echo $'a"
            .split('¦')
            .collect();
        let mut random = StdRng::seed_from_u64(14);
        for _ in 0..150 {
            let scripts = [(); 2].map(|()| {
                let lines = (0..random.random_range(1..=2)).map(|_| *pieces.choose(&mut random).unwrap());
                lines.collect::<Vec<_>>().join("\n")
            });
            let alone = scripts.iter().enumerate();
            let alone = alone.filter_map(|(index, script)| Some((index, syntax_error(script).unwrap()?)));
            let together = syntax_errors(&[&scripts[0], &scripts[1]]).unwrap();
            assert_eq!(together, alone.collect::<Vec<_>>(), "{scripts:?}");
        }
    }

    #[test]
    fn no_mistake_at_which_bash_is_silent_is_spared_the_question() {
        let words = ["a", "a", "==", "=~", "-n", "<", "&&", "||", "!", "(", ")", "\n", "# c\n", "\\\n"];
        let mut random = StdRng::seed_from_u64(14);
        for _ in 0..400 {
            let inside = (0..random.random_range(0..5)).map(|_| *words.choose(&mut random).unwrap());
            let script = format!("[[ {} ]]", inside.collect::<Vec<_>>().join(" "));
            // Both a message and the last line hold this name.
            let is_silent = !echo_and_parse(&script).unwrap().contains(PARSER_NAME);
            assert!(!is_silent || may_hide_an_error(&script), "{script}");
        }
        assert!(!may_hide_an_error("[[ $a == b && ( -n $c ) ]]"));
    }

    #[test]
    fn a_quote_that_is_left_open_is_not_closed_by_the_next_script() {
        for script in ["echo 'a", "echo \"a", "echo `a", "echo $'a"] {
            assert_eq!(syntax_errors(&[script, script]).unwrap().len(), 2, "{script}");
        }
    }
}
