//! All that the store's one lock guards, and the one path that every write takes.

use super::listeners::Listeners;
use super::log::Log;
use super::mark::Mark;
use super::table::{Case, Table, Value};
use super::tokens::Tokens;
use super::vault::Vault;
use crate::lock::lock;
use crate::trace::{Line, Record};
use bytes::Bytes;
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::Notify;

pub struct Core {
    state: Mutex<State>,
    pub written: Notify,
    on_trace_error: Box<dyn Fn(&io::Error) + Send + Sync>,
}

impl Core {
    pub fn new(
        trace: Option<File>,
        origin: Instant,
        offset: Duration,
        on_trace_error: Box<dyn Fn(&io::Error) + Send + Sync>,
    ) -> Self {
        let (log, latest) = Log::open(trace);
        let state = State {
            table: Table::default(),
            tokens: Tokens::default(),
            vault: Vault::default(),
            listeners: Listeners::default(),
            log,
            origin,
            offset,
            latest,
            sequence: 0,
            announced: 0,
        };
        Self { state: Mutex::new(state), written: Notify::new(), on_trace_error }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn flush(&self) {
        let mut state = self.lock();
        let outcome = state.log.flush();
        let is_news = state.announced != state.sequence;
        state.announced = state.sequence;
        drop(state);
        if let Err(cause) = outcome {
            (self.on_trace_error)(&cause);
        }
        if is_news {
            self.written.notify_waiters();
        }
    }
}

pub struct State {
    pub table: Table,
    pub tokens: Tokens,
    pub vault: Vault,
    pub listeners: Listeners,
    pub log: Log,
    origin: Instant,
    offset: Duration,
    latest: Duration,
    sequence: u64,
    announced: u64,
}

/// Who makes a write.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub case: Option<&'a Arc<Case>>,
    pub writer: &'a str,
    pub is_client: bool,
}

impl State {
    fn now(&mut self) -> Duration {
        let exact = self.offset + self.origin.elapsed();
        self.latest = self.latest.max(Duration::new(exact.as_secs(), exact.subsec_micros() * 1000));
        self.latest
    }

    pub fn mark(&mut self) -> Mark {
        Mark { sequence: self.sequence, position: self.log.bookmark(), time: self.now() }
    }

    pub fn note(&mut self, mark: &str) -> Mark {
        let place = self.mark();
        self.log.append(&Line::Mark { time: place.time, mark: mark.into() });
        place
    }

    /// Sets or deletes. The caller has checked the limits.
    pub fn write(&mut self, name: &str, bytes: Option<Bytes>, author: Author) {
        self.sequence += 1;
        let time = self.now();
        let owner = author.case.filter(|_| !self.table.is_shared(name));
        let mut record = Record {
            time,
            name: name.into(),
            value: bytes.as_deref().map(Into::into),
            writer: author.writer.into(),
            case: owner.map(|case| ((*case.name).into(), case.attempt)),
            from_client: author.is_client,
            masked: None,
        };
        self.vault.conceal(&mut record);
        self.log.append(&Line::Write(record));
        self.listeners.tell(name, bytes.as_ref(), owner.map(|case| case.id));
        let value =
            bytes.map(|bytes| Value { bytes, time, sequence: self.sequence, from_client: author.is_client });
        self.table.put(name, value, owner);
    }

    /// Unmasks a record of an earlier store. `given_again` gathers the numbers of the masks that stand for
    /// the same secret here, as shown by an old write of one to a name that holds it now.
    pub fn reveal_given_again(&self, record: &mut Record, given_again: &mut Vec<usize>) {
        let Some(masks) = record.masked.as_ref().filter(|masks| masks.name.is_empty()) else { return };
        let held =
            self.table.get(&record.name, None).filter(|value| value.sequence > 0 && !record.from_client);
        if let ([(_, number)], Some(held)) = (&masks.value[..], held)
            && record.case.is_none()
            && self.vault.hides(*number, &held.bytes)
            && !given_again.contains(number)
        {
            given_again.push(*number);
        }
        if masks.value.iter().all(|(_, number)| given_again.contains(number))
            && self.vault.reveal(record).is_err()
        {
            record.value = None;
        }
    }

    pub fn restore(&mut self, record: &Record, owner: Option<&Arc<Case>>) {
        if record.masked.is_some() {
            // What it replaced is stale, but a value given to this run anew stays.
            if self.table.get(&record.name, owner).is_some_and(|value| value.sequence == 0) {
                self.table.put(&record.name, None, owner);
            }
            return;
        }
        let value = record.value.as_deref().map(|bytes| Value {
            bytes: Bytes::copy_from_slice(bytes),
            time: record.time,
            sequence: 0,
            from_client: record.from_client,
        });
        self.table.put(&record.name, value, owner);
    }
}
