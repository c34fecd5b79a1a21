//! The store: who sees which write, and the record of them all.

mod history;
mod listeners;
mod log;
mod mark;
mod scope;
mod state;
mod table;
mod tokens;
mod vault;

pub use history::{Write, Writes};
pub(crate) use listeners::{Inbox, Message, Topic};
pub use mark::Mark;
pub(crate) use scope::Access;
pub use scope::Scope;
pub use table::Value;

use crate::Secrets;
use crate::trace::{Line, Reader};
use history::Audience;
use state::Core;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Options {
    /// `variables.jsonl`, opened for appending. A torn last line in it is cut off.
    pub trace: Option<File>,
    /// A write's time is `offset + origin.elapsed()`, but never earlier than the line before it.
    pub origin: Instant,
    pub offset: Duration,
    /// Called once, if the trace cannot be written. The store goes on working.
    pub on_trace_error: Box<dyn Fn(&io::Error) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self { trace: None, origin: Instant::now(), offset: Duration::ZERO, on_trace_error: Box::new(|_| ()) }
    }
}

#[derive(Clone)]
pub struct Store {
    core: Arc<Core>,
    root: Scope,
}

impl Store {
    pub fn new(options: Options) -> Self {
        let core = Arc::new(Core::new(options.trace, options.origin, options.offset, options.on_trace_error));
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
        self.core.lock().vault.guard(glob);
    }

    pub fn is_secret(&self, name: &str) -> bool {
        self.core.lock().vault.guards(name)
    }

    /// The same `Arc` until a secret is added.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.core.lock().vault.secrets().clone()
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

    /// Takes up the values that an earlier trace left, and reopens these attempts with their private values.
    /// Restored values have sequence 0 and are not recorded again. A masked one is restored only
    /// if its secrets have been given to this store again, by the same writer and in the same order.
    pub fn restore(&self, trace: &Path, cases: &[(String, u32)]) -> io::Result<Vec<Scope>> {
        let scopes: Vec<Scope> = cases.iter().map(|(case, attempt)| self.open_case(case, *attempt)).collect();
        let mut reader = Reader::new(BufReader::new(File::open(trace)?));
        let (mut state, mut given_again) = (self.core.lock(), Vec::new());
        while let Some(line) = reader.next_line()? {
            let Line::Write(mut record) = line else { continue };
            state.reveal_given_again(&mut record, &mut given_again);
            let owner = match &record.case {
                None => None,
                Some((name, attempt)) => {
                    match scopes.iter().filter_map(Scope::case).find(|case| case.is(name, *attempt)) {
                        None => continue,
                        reopened => reopened,
                    }
                }
            };
            state.restore(&record, owner);
        }
        Ok(scopes)
    }

    /// Puts the line `{"time":…,"mark":…}` in the trace, and gives its place and time.
    pub fn note(&self, mark: &str) -> Mark {
        let place = self.core.lock().note(mark);
        self.flush();
        place
    }

    pub fn mark(&self) -> Mark {
        self.core.lock().mark()
    }

    /// Every write after the mark, whichever scope it was made in.
    pub fn writes_since(&self, mark: &Mark) -> Writes {
        Writes::new(self.core.clone(), Audience::Everyone, mark)
    }

    /// Hands the writes that clients have made, but not yet been answered for, to the operating system.
    pub fn flush(&self) {
        self.core.flush();
    }
}
