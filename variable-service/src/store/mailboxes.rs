//! Holds what the clients of a running step report to the store's owner. The service does not read it.

use bytes::Bytes;
use foldhash::HashMap;
use std::time::Duration;

const MOST_REPORTS: usize = 10_000;
const MOST_BYTES: usize = 64 << 20;

/// All that was reported for one step.
#[derive(Debug, Default)]
pub struct Mailbox {
    /// Each with the time of its arrival, on the clock of the variables' writes.
    pub reports: Vec<(Duration, Bytes)>,
    /// A report was refused for want of room.
    pub has_overflowed: bool,
    bytes: usize,
}

/// Why a report was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReportError {
    #[error("its step has ended, or is a service; only a running step can measure")]
    NoMailbox,
    #[error("a step may report 10,000 measurements and attachments at most, of 64 MiB in all")]
    Full,
}

/// The mailboxes of the running steps, by their ids.
#[derive(Default)]
pub struct Mailboxes(HashMap<String, Mailbox>);

impl Mailboxes {
    pub fn open(&mut self, step: &str) {
        self.0.insert(step.into(), Mailbox::default());
    }

    pub fn close(&mut self, step: &str) -> Mailbox {
        self.0.remove(step).unwrap_or_default()
    }

    pub fn post(&mut self, step: &str, time: Duration, report: &[u8]) -> Result<(), ReportError> {
        let mailbox = self.0.get_mut(step).ok_or(ReportError::NoMailbox)?;
        if mailbox.reports.len() >= MOST_REPORTS || mailbox.bytes + report.len() > MOST_BYTES {
            mailbox.has_overflowed = true;
            return Err(ReportError::Full);
        }
        mailbox.bytes += report.len();
        mailbox.reports.push((time, Bytes::copy_from_slice(report)));
        Ok(())
    }
}
