//! The store: who sees which write, and the record of them all.

mod history;
mod listeners;
mod log;
mod mark;
mod options;
mod restoration;
mod scope;
mod state;
mod table;
mod tokens;
mod vault;

pub use history::{Write, Writes};
pub(crate) use listeners::{Inbox, Message, Topic};
pub use mark::Mark;
pub use options::Options;
pub(crate) use scope::Access;
pub use scope::Scope;
pub use table::Value;

use crate::Secrets;
use crate::trace::{Line, Reader};
use history::Audience;
use restoration::Restoration;
use state::{Author, Core};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct Store {
    core: Arc<Core>,
    root: Scope,
}

impl Store {
    pub fn new(options: Options) -> Self {
        let core = Arc::new(Core::new(options));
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

    /// The value joins [`Store::secrets`] before it is written. One past the limit is refused when it is.
    pub fn expect_secret(&self, value: &[u8]) {
        let _ = self.core.lock().vault.learn(value);
    }

    pub fn is_secret(&self, name: &str) -> bool {
        self.core.lock().vault.guards(name)
    }

    /// The same `Arc` until a secret is added.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.core.lock().vault.secrets.clone()
    }

    /// Whether the trace that was restored had secrets which this store cannot know.
    pub fn has_lost_secrets(&self) -> bool {
        self.core.lock().vault.has_lost_secrets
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
    /// Run-wide writes do not replace those until [`Scope::take_up`].
    /// Restored values have sequence 0 and are not recorded again. A masked one is restored only
    /// if `giver` has written its secrets to this store again, in the same order. Otherwise it is unset.
    pub fn restore(&self, trace: &Path, cases: &[(String, u32)], giver: &str) -> io::Result<Vec<Scope>> {
        let scopes: Vec<Scope> = cases.iter().map(|(case, attempt)| self.open_case(case, *attempt)).collect();
        let mut reader = Reader::new(BufReader::new(File::open(trace)?));
        let mut state = self.core.lock();
        let mut restoration =
            Restoration::new(&mut state, scopes.iter().filter_map(Scope::case).collect(), giver);
        while let Some(line) = reader.next_line()? {
            if let Line::Write(record) = line {
                restoration.take(record);
            }
        }
        restoration.shield_cases(true);
        Ok(scopes)
    }

    /// Deletes the restored run-wide values that clients wrote at such a time, but for shared ones.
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
                    Author { case: None, writer: &writer.into(), is_client: false, is_in_a_move: false },
                );
                state.table.note_restored(&name, None, Some(table::Loss::Outdated));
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
        Writes::new(self.core.clone(), Audience::Everyone, mark)
    }

    /// Hands the writes that clients have made, but not yet been answered for, to the operating system.
    pub fn flush(&self) {
        self.core.flush();
    }
}
