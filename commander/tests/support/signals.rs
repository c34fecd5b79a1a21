//! The processes that tests start get default signal actions, however the tests themselves were started.

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
use std::fs;
use std::sync::{Arc, Once};

/// `nohup` ignores SIGHUP, and a script's `&` ignores SIGINT and SIGQUIT. A child inherits an ignored signal
/// but not a handler, so a handler that does nothing keeps the protection for this process alone.
pub fn keep_children_from_ignoring() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
        let ignored = u128::from_str_radix(mask.trim(), 16).unwrap();
        for signal in [SIGHUP, SIGINT, SIGQUIT] {
            if ignored & (1 << (signal - 1)) != 0 {
                signal_hook::flag::register(signal, Arc::default()).unwrap();
            }
        }
    });
}
