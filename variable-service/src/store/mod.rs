//! The store: who sees which write, and the record of them all.

mod earlier_writes;
mod history;
mod listeners;
mod log;
mod mailboxes;
mod mark;
mod options;
mod restorer;
mod scope;
mod secret_store;
mod state;
mod table;
mod tokens;

pub use history::{Write, Writes};
pub(crate) use listeners::{Inbox, Message, Topic};
pub use mailboxes::{Mailbox, ReportError};
pub use mark::Mark;
pub use options::Options;
pub use scope::Scope;
pub(crate) use scope::StoreGuard;
pub use table::Value;

use crate::Secrets;
use crate::trace::{Line, Reader};
use history::Visibility;
use restorer::Restorer;
use state::{Author, SharedState};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A cloneable handle to a run's variables and the history of their writes.
#[derive(Clone)]
pub struct Store {
    core: Arc<SharedState>,
    root: Scope,
}

impl Store {
    pub fn new(options: Options) -> Self {
        let core = Arc::new(SharedState::new(options));
        core.flush();
        Self { root: Scope::open(&core, None, "client"), core }
    }

    /// From now on, a case's write to a matching name is seen by all.
    pub fn share(&self, glob: &str) {
        self.core.lock().table.share(glob);
    }

    /// Undoes every [`Store::share`].
    pub fn share_nothing(&self) {
        self.core.lock().table.share_nothing();
    }

    /// From now on, every value written to a matching name joins [`Store::secrets`].
    pub fn make_secret(&self, glob: &str) {
        self.core.lock().secret_store.declare_secret(glob);
    }

    /// Adds a value to [`Store::secrets`] before it is written. A value that exceeds the limit is ignored
    /// here, and refused when it is written.
    pub fn expect_secret(&self, value: &[u8]) {
        let _ = self.core.lock().secret_store.learn(value);
    }

    /// From now on, clients may `REPORT` for this step.
    pub fn open_mailbox(&self, step: &str) {
        self.core.lock().mailboxes.open(step);
    }

    /// Returns what was reported for the step, and refuses any more.
    pub fn close_mailbox(&self, step: &str) -> Mailbox {
        self.core.lock().mailboxes.close(step)
    }

    pub fn is_secret(&self, name: &str) -> bool {
        self.core.lock().secret_store.is_secret_name(name)
    }

    /// Returns the current secrets. The result is the same `Arc` until a secret is added.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.core.lock().secret_store.secrets.clone()
    }

    /// Whether the trace that was restored had secrets which this store cannot know.
    pub fn has_lost_secrets(&self) -> bool {
        self.core.lock().secret_store.has_lost_secrets
    }

    /// The scope outside any case.
    pub fn root(&self) -> Scope {
        self.root.clone()
    }

    pub fn open_case(&self, case: &str, attempt: u32) -> Scope {
        let case = self.core.lock().table.open_case(case, attempt);
        Scope::open(&self.core, Some(case.clone()), &case.name)
    }

    pub(crate) fn admit(&self, token: &[u8]) -> Option<Scope> {
        let state = self.core.lock();
        let grant = state.tokens.find(token).filter(|grant| !state.table.has_ended(grant.case.as_ref()))?;
        Some(Scope::with_grant(&self.core, grant))
    }

    /// Restores the values from an earlier trace, and reopens these attempts with their private values.
    /// Run-wide writes do not replace those until [`Scope::resume`].
    ///
    /// Restored values have sequence 0 and are not recorded again. A masked value is restored only if `initial_writer`
    /// has written its secrets to this store again, in the same order. Otherwise it is unset.
    pub fn restore(
        &self,
        trace: &Path,
        cases: &[(String, u32)],
        initial_writer: &str,
    ) -> io::Result<Vec<Scope>> {
        let scopes: Vec<Scope> = cases.iter().map(|(case, attempt)| self.open_case(case, *attempt)).collect();
        let mut reader = Reader::new(BufReader::new(File::open(trace)?));
        let mut state = self.core.lock();
        let mut restorer =
            Restorer::new(&mut state, scopes.iter().filter_map(Scope::case).collect(), initial_writer);
        while let Some(line) = reader.next_line()? {
            if let Line::Write(record) = line {
                restorer.take(record);
            }
        }
        restorer.shield_cases(true);
        Ok(scopes)
    }

    /// Deletes the restored run-wide values that clients wrote at a time that `is_outdated` accepts. Shared
    /// variables are kept.
    pub fn forget_restored(&self, is_outdated: impl Fn(Duration) -> bool, writer: &str) {
        let restored = self
            .root
            .visible()
            .into_iter()
            .filter(|(_, value)| value.sequence == 0 && value.from_client && is_outdated(value.time));
        let mut state = self.core.lock();
        for (name, _) in restored {
            if !state.table.is_shared(&name) {
                state.write(
                    &name,
                    None,
                    Author { case: None, writer: &writer.into(), is_client: false, continues_batch: false },
                );
                state.table.note_restored(&name, None, Some(table::RestoreFailure::Outdated));
            }
        }
        drop(state);
        self.flush();
    }

    /// Puts the line `{"time":…,"mark":…}` in the trace, and gives its place and time.
    pub fn note(&self, mark: &str) -> Mark {
        let place = self.core.lock().note(mark);
        self.flush();
        place
    }

    /// How many bytes of the trace its file has been given.
    pub fn trace_length(&self) -> u64 {
        self.core.lock().log.written()
    }

    pub fn mark(&self) -> Mark {
        self.core.lock().mark()
    }

    /// Every write after the mark, whichever scope it was made in.
    pub fn writes_since(&self, mark: &Mark) -> Writes {
        Writes::new(self.core.clone(), Visibility::Everyone, mark)
    }

    /// Writes buffered trace lines to the operating system. Clients get their replies only after this.
    pub fn flush(&self) {
        self.core.flush();
    }
}
