//! All that the store's one lock guards, and the one path that every write takes.

use super::listeners::Listeners;
use super::log::TraceLog;
use super::mailboxes::Mailboxes;
use super::mark::Mark;
use super::options::Options;
use super::secret_store::SecretStore;
use super::table::{Case, Table, Value};
use super::tokens::Tokens;
use crate::lock::lock;
use crate::trace::{Line, Record};
use bytes::Bytes;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// The part of a store that all its handles and scopes share.
pub struct SharedState {
    state: Mutex<State>,
    pub written: Notify,
    on_trace_error: Box<dyn Fn(&io::Error) + Send + Sync>,
}

impl SharedState {
    pub fn new(Options { trace, origin, offset, on_trace_error }: Options) -> Self {
        let (log, latest) = TraceLog::open(trace);
        let state = State {
            table: Table::default(),
            tokens: Tokens::default(),
            secret_store: SecretStore::default(),
            listeners: Listeners::default(),
            mailboxes: Mailboxes::default(),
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

/// Everything that the store's lock guards.
pub struct State {
    pub table: Table,
    pub tokens: Tokens,
    pub secret_store: SecretStore,
    pub listeners: Listeners,
    pub mailboxes: Mailboxes,
    pub log: TraceLog,
    origin: Instant,
    offset: Duration,
    latest: Duration,
    sequence: u64,
    announced: u64,
}

/// The origin of a write, as the trace records it.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub case: Option<&'a Arc<Case>>,
    pub writer: &'a Arc<str>,
    pub is_client: bool,
    /// Whether the author has already written while holding the lock, so that this write is part of the same
    /// atomic batch.
    pub continues_batch: bool,
}

impl State {
    pub fn now(&mut self) -> Duration {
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
            writer: (**author.writer).into(),
            case: owner.map(|case| ((*case.name).into(), case.attempt)),
            from_client: author.is_client,
            masked: None,
            joined: author.continues_batch,
        };
        self.secret_store.conceal(&mut record);
        self.log.append(&Line::Write(record));
        self.listeners.notify(name, bytes.as_ref(), owner.map(|case| case.id));
        let value = bytes.map(|bytes| Value {
            bytes,
            time,
            sequence: self.sequence,
            writer: author.writer.clone(),
            from_client: author.is_client,
        });
        self.table.put(name, value, owner);
    }
}
