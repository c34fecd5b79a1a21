//! Reads past and future writes in order. They are read from the trace, so a reader that lags costs no
//! memory.

use super::mark::Mark;
use super::state::SharedState;
use super::table::Case;
use crate::trace::{self, Line, Record};
use bytes::Bytes;
use foldhash::HashSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// One write to a variable, with its secrets unmasked.
#[derive(Clone, Debug)]
pub struct Write {
    pub name: String,
    /// `None` for a deletion.
    pub value: Option<Bytes>,
    pub time: Duration,
    pub sequence: u64,
    pub writer: Arc<str>,
    pub from_client: bool,
}

impl Write {
    pub(super) fn of(core: &SharedState, mut record: Record, sequence: u64) -> io::Result<Self> {
        if record.masked.is_some() {
            core.lock().secret_store.reveal(&mut record)?;
        }
        Ok(Self {
            name: record.name.into_owned(),
            value: record.value.map(|value| value.into_owned().into()),
            time: record.time,
            sequence,
            writer: (*record.writer).into(),
            from_client: record.from_client,
        })
    }
}

/// Which writes a reader sees: all of them, or those visible in one scope.
pub(super) enum Visibility {
    Everyone,
    Scope(Option<Arc<Case>>),
}

impl Visibility {
    pub(super) fn sees(&self, record: &Record) -> bool {
        match (self, &record.case) {
            (Self::Everyone, _) | (_, None) => true,
            (Self::Scope(own), Some((case, attempt))) => {
                own.as_ref().is_some_and(|own| own.is(case, *attempt))
            }
        }
    }
}

/// A stream of the writes made after a [`Mark`].
pub struct Writes {
    core: Arc<SharedState>,
    visibility: Visibility,
    /// The position just after the last line that was taken from the buffer.
    scanned: Mark,
    returned: Mark,
    buffer: Vec<u8>,
    taken: usize,
}

impl Writes {
    pub(super) fn new(core: Arc<SharedState>, visibility: Visibility, mark: &Mark) -> Self {
        Self { core, visibility, scanned: mark.clone(), returned: mark.clone(), buffer: Vec::new(), taken: 0 }
    }

    /// Waits for the next write. Dropping the future loses none.
    pub async fn next(&mut self) -> io::Result<Write> {
        loop {
            // A flood of writes, seen or not, must not keep the caller's other tasks and timers from running.
            tokio::task::coop::consume_budget().await;
            match self.next_line()? {
                Some(line) => {
                    if let Some(write) = self.take(line)? {
                        return Ok(write);
                    }
                }
                None => self.more_lines().await?,
            }
        }
    }

    async fn more_lines(&mut self) -> io::Result<()> {
        let core = self.core.clone();
        // Check again after registering for the notification, so that a write in between is not missed.
        let written = core.written.notified();
        if self.next_line()?.is_none() {
            written.await;
        }
        Ok(())
    }

    /// The next write, if it has been made already.
    pub fn try_next(&mut self) -> io::Result<Option<Write>> {
        while let Some(line) = self.next_line()? {
            if let Some(write) = self.take(line)? {
                return Ok(Some(write));
            }
        }
        Ok(None)
    }

    /// Returns the rest of the atomic batch, such as an `MSET`, that began with `first`, the write just
    /// returned. It stops before a name that occurs a second time, so that the caller sees each value.
    pub fn rest_of_batch(&mut self, first: &Write) -> io::Result<Vec<Write>> {
        let (mut rest, mut names) = (Vec::new(), HashSet::default());
        while let Some(line) = self.next_line()?.filter(|line| trace::is_joined(&self.buffer[line.clone()])) {
            let before = (self.taken, self.scanned.clone(), self.returned.clone());
            let Some(write) = self.take(line)? else { continue };
            if write.name == first.name || !names.insert(write.name.clone()) {
                (self.taken, self.scanned, self.returned) = before;
                break;
            }
            rest.push(write);
        }
        Ok(rest)
    }

    /// Consumes the line, and returns its write if it has one that this reader may see.
    fn take(&mut self, range: Range<usize>) -> io::Result<Option<Write>> {
        let line = Line::parse(&self.buffer[range.clone()])?;
        self.taken = range.end;
        self.scanned.position += range.len() as u64;
        let Line::Write(record) = line else { return Ok(None) };
        self.scanned.sequence += 1;
        self.scanned.time = record.time;
        if !self.visibility.sees(&record) {
            return Ok(None);
        }
        self.returned = self.scanned.clone();
        Write::of(&self.core, record, self.scanned.sequence).map(Some)
    }

    /// Returns the position just after the last write that was returned.
    pub fn position(&self) -> Mark {
        self.returned.clone()
    }

    fn next_line(&mut self) -> io::Result<Option<Range<usize>>> {
        let mut searched = self.taken;
        loop {
            if let Some(index) = memchr::memchr(b'\n', &self.buffer[searched..]) {
                return Ok(Some(self.taken..searched + index + 1));
            }
            self.buffer.drain(..self.taken);
            (self.taken, searched) = (0, self.buffer.len());
            let position = self.scanned.position + searched as u64;
            if self.core.lock().log.read(position, &mut self.buffer)? == 0 {
                return Ok(None);
            }
        }
    }
}
