//! Lists of the results that a process may end with, such as `0,3,10-12`, `nonzero` or `SIGABRT`.

use super::FromAttribute;
use crate::input::{list, quoted};
use std::fmt;
use std::sync::Arc;

/// A list of exit codes and signals, as in `expect` or `xfail-code`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expect(Arc<[Item]>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Codes(i64, i64),
    Nonzero,
    Signal(i32),
}

impl Expect {
    pub fn accepts_code(&self, code: i64) -> bool {
        self.lists_code(code) || (code != 0 && self.has_nonzero() && breakage(code).is_none())
    }

    pub fn has_nonzero(&self) -> bool {
        self.0.contains(&Item::Nonzero)
    }

    pub fn accepts_signal(&self, signal: i32) -> bool {
        self.0.contains(&Item::Signal(signal))
    }

    /// Whether the list names this code itself or in a range. `nonzero` does not count.
    pub fn lists_code(&self, code: i64) -> bool {
        self.0.iter().any(|item| matches!(*item, Item::Codes(first, last) if (first..=last).contains(&code)))
    }
}

impl Default for Expect {
    fn default() -> Self {
        Self(Arc::new([Item::Codes(0, 0)]))
    }
}

impl FromAttribute for Expect {
    fn from_attribute(text: &str) -> Result<Self, String> {
        let refusal = |item| format!("{} is not a result such as 0, 10-12, nonzero or SIGABRT", quoted(item));
        let items = list(text).map(|item| parse_item(item).ok_or_else(|| refusal(item)));
        let items = items.collect::<Result<Arc<[Item]>, _>>()?;
        if items.is_empty() { Err(refusal(text)) } else { Ok(Self(items)) }
    }
}

fn parse_item(text: &str) -> Option<Item> {
    if text.eq_ignore_ascii_case("nonzero") {
        return Some(Item::Nonzero);
    }
    if let Some(&(signal, _)) = SIGNALS.iter().find(|(_, name)| name.eq_ignore_ascii_case(text)) {
        return Some(Item::Signal(signal));
    }
    // A dash at the very start is a sign: a Python driver's result may be negative.
    let dash = text.match_indices('-').map(|(at, _)| at).find(|&at| at > 0);
    let (first, last) = dash.map_or((text, text), |dash| (&text[..dash], &text[dash + 1..]));
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last).then_some(Item::Codes(first, last))
}

impl fmt::Display for Expect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (position, item) in self.0.iter().enumerate() {
            formatter.write_str(if position == 0 { "" } else { "," })?;
            match *item {
                Item::Codes(first, last) if first == last => write!(formatter, "{first}"),
                Item::Codes(first, last) => write!(formatter, "{first}-{last}"),
                Item::Nonzero => formatter.write_str("nonzero"),
                Item::Signal(signal) => formatter.write_str(&signal_name(signal)),
            }?;
        }
        Ok(())
    }
}

pub fn is_crash(signal: i32) -> bool {
    [libc::SIGSEGV, libc::SIGABRT, libc::SIGBUS, libc::SIGILL, libc::SIGFPE].contains(&signal)
}

/// Describes an exit code by which a shell reports a command that could not run or crashed. Any program may
/// be a script that passes such a code on, so `nonzero` never accepts one.
pub fn breakage(code: i64) -> Option<String> {
    match code {
        126 => Some("a command that could not be run".into()),
        127 => Some("a command that was not found".into()),
        129..=192 if is_crash(code as i32 - 128) => {
            Some(format!("a command that was killed by {}", signal_name(code as i32 - 128)))
        }
        _ => None,
    }
}

pub fn signal_name(signal: i32) -> String {
    let known = SIGNALS.iter().find(|(number, _)| *number == signal);
    known.map_or_else(|| format!("signal {signal}"), |(_, name)| (*name).to_owned())
}

macro_rules! named {
    ($($signal:ident)*) => { &[$((libc::$signal, stringify!($signal))),*] };
}

/// The signals that can end a process.
const SIGNALS: &[(i32, &str)] = named!(
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE
    SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGIO SIGSYS
);
