//! Parses the reports that `step.sh` sends about a step.

use crate::process::Ending;
use std::time::Duration;
use variable_service::Secrets;

const NAME_LIMIT: usize = 200;

/// What a host has reported about one step so far.
#[derive(Default)]
pub struct StepStatus {
    status: Option<i64>,
    /// Why its program could not be started.
    start_error: Option<String>,
    /// What the starter of a Python driver has to add to the status.
    pub note: Vec<u8>,
    pub lasted: Option<Duration>,
    pub cpu: Duration,
    /// The step's own process was still alive when the host was about to signal it.
    pub was_signalled: bool,
    /// Whether the step has left no process running. `None` until the host has looked.
    pub is_alone: Option<bool>,
    /// The case folder is not empty.
    pub has_files: bool,
    /// The processes that it left running, and any errors in ending them.
    pub left: Vec<String>,
}

impl StepStatus {
    pub fn apply(&mut self, report: &[u8], host: &str, secrets: &Secrets) {
        let (kind, rest) = first_word(report);
        let text = || String::from_utf8_lossy(&secrets.mask(rest)).into_owned();
        match kind {
            b"alone" | b"company" => self.is_alone = Some(kind == b"alone"),
            b"files" => self.has_files = true,
            b"prompted" => self.was_signalled = true,
            b"times" => self.cpu = total_time(&String::from_utf8_lossy(rest)).unwrap_or_default(),
            b"lasted" => {
                let hundredths = str::from_utf8(rest).ok().and_then(|number| number.parse::<u32>().ok());
                self.lasted = hundredths.map(|hundredths| Duration::from_millis(10) * hundredths);
            }
            b"left" => self.left.push(format!("{:.NAME_LIMIT$} (on {host})", text())),
            b"unstarted" => self.start_error = Some(format!("on {host}, {}", text())),
            b"ended" => {
                let (status, note) = first_word(rest);
                self.status = str::from_utf8(status).ok().and_then(|status| status.parse().ok());
                self.note = note.into();
            }
            _ => {}
        }
    }

    pub fn ending(&self, host: &str) -> Ending {
        match (&self.start_error, self.status) {
            (Some(why), _) => Ending::Broken(why.clone()),
            (None, Some(status)) => Ending::Code(status),
            (None, None) => Ending::Broken(format!("{host} gave no result")),
        }
    }
}

/// Splits the text into its first word and the rest.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let mut words = text.splitn(2, |&byte| byte == b' ');
    (words.next().unwrap_or_default(), words.next().unwrap_or_default())
}

/// Adds up a line of `times`, such as `0m1.50s 0m0.02s`. Bash writes the decimal comma of its locale.
fn total_time(line: &str) -> Option<Duration> {
    let mut seconds = 0.0;
    for time in line.replace(',', ".").split_whitespace() {
        let (minutes, rest) = time.strip_suffix('s')?.split_once('m')?;
        seconds += minutes.parse::<f64>().ok()? * 60.0 + rest.parse::<f64>().ok()?;
    }
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn user_and_system_time_are_added_as_each_shell_writes_them() {
        for line in ["1m1.500000s 0m0.250000s", "1m1,500s 0m0,250s", "1m01.50s 0m00.25s"] {
            assert_eq!(total_time(line), Some(Duration::from_millis(61_750)), "{line}");
        }
        for line in ["sys 0m1.0s", "0m-1s", "0mNaNs", "1e300m0s"] {
            assert_eq!(total_time(line), None, "{line}");
        }
    }
}
