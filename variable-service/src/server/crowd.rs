//! Bounds what all clients together take, in sockets and memory, by dropping those that only sit on them.

use crate::lock::lock;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use tokio::task::AbortHandle;

const MAX_CLIENTS: u64 = 10_000;
/// So many clients fit under any limit of open files, which is then neither read nor raised.
const FEW_CLIENTS: usize = 64;
/// Left for the rest of the program, whose logs matter more than one more client.
const RESERVED_FILES: u64 = 256;
const MAX_HELD: usize = 256 * 1024 * 1024;
/// A client that holds less than this is not counted.
const SMALL_HOLDING: usize = 128 * 1024;
/// How long a client may sit on its memory while others wait for some.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Crowd {
    members: Mutex<Members>,
    capacity: OnceLock<usize>,
}

#[derive(Default)]
struct Members {
    admitted: u64,
    tasks: BTreeMap<u64, AbortHandle>,
    /// The clients that have shown no token, or may have left.
    strangers: BTreeMap<u64, AbortHandle>,
    /// Under numbers that grow with the time at which each began.
    holdings: BTreeMap<u64, Holding>,
    holdings_begun: u64,
}

struct Holding {
    client: u64,
    bytes: usize,
    /// Since when nothing on our side has kept the client from finishing.
    free_since: Instant,
}

impl Members {
    /// Drops clients that sit on memory, oldest first, until the rest fit. Tells whether they do.
    fn make_holdings_fit(&mut self) -> bool {
        let mut total: usize = self.holdings.values().map(|holding| holding.bytes).sum();
        self.holdings.retain(|_, holding| {
            // Replies grow without any reading, so making clients wait cannot hold every limit.
            let stays =
                total <= MAX_HELD || (total <= 2 * MAX_HELD && holding.free_since.elapsed() < PATIENCE);
            if !stays {
                self.tasks.get(&holding.client).inspect(|task| task.abort());
                total -= holding.bytes;
            }
            stays
        });
        total <= MAX_HELD
    }
}

impl Crowd {
    /// Whether one more client can be taken, if need be in place of the oldest without a token.
    pub fn make_room(&self) -> bool {
        let mut members = lock(&self.members);
        let count = members.tasks.len();
        if count < FEW_CLIENTS || count < *self.capacity.get_or_init(widen_file_limit) {
            return true;
        }
        members.strangers.pop_first().inspect(|(_, task)| task.abort()).is_some()
    }

    /// The task must not run before this returns, as it cannot on a runtime of one thread.
    pub fn admit(self: &Arc<Self>, spawn: impl FnOnce(Seat) -> AbortHandle) {
        let id = {
            let mut members = lock(&self.members);
            members.admitted += 1;
            members.admitted
        };
        let task = spawn(Seat { id, crowd: self.clone(), holding: None });
        let mut members = lock(&self.members);
        members.strangers.insert(id, task.clone());
        members.tasks.insert(id, task);
    }
}

/// Raises the limit of open files, often only 1024, as far as is useful. Tells how many clients then fit.
fn widen_file_limit() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(u64::MAX);
    let wanted = current.max((MAX_CLIENTS + RESERVED_FILES).min(limit.maximum.unwrap_or(u64::MAX)));
    let files =
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).map_or(current, |()| wanted);
    files.saturating_sub(RESERVED_FILES).min(MAX_CLIENTS) as usize
}

/// One client's place in the crowd.
pub struct Seat {
    pub id: u64,
    crowd: Arc<Crowd>,
    holding: Option<u64>,
}

impl Seat {
    /// Marks the client as one that has shown a token, and gives the means to drop it.
    pub fn recognise(&self) -> Option<AbortHandle> {
        let mut members = lock(&self.crowd.members);
        members.strangers.remove(&self.id);
        members.tasks.get(&self.id).cloned()
    }

    /// Lets a new client replace this one: it has given up its token, or has finished sending and so may have left.
    pub fn make_expendable(&self) {
        let mut members = lock(&self.crowd.members);
        let task = members.tasks.get(&self.id).cloned();
        members.strangers.extend(task.map(|task| (self.id, task)));
    }

    /// States the client's memory, and tells whether it may take more now.
    /// The oldest holder always may, so that large requests finish one by one instead of all halfway.
    pub fn hold(&mut self, bytes: usize) -> bool {
        if bytes < SMALL_HOLDING {
            if let Some(number) = self.holding.take() {
                lock(&self.crowd.members).holdings.remove(&number);
            }
            return true;
        }
        let mut members = lock(&self.crowd.members);
        members.holdings_begun += 1;
        let number = *self.holding.get_or_insert(members.holdings_begun);
        let fresh = Holding { client: self.id, bytes, free_since: Instant::now() };
        members.holdings.entry(number).or_insert(fresh).bytes = bytes;
        if members.make_holdings_fit() || members.holdings.keys().next() == Some(&number) {
            return true;
        }
        members.holdings.entry(number).and_modify(|holding| holding.free_since = Instant::now());
        false
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.hold(0);
        let mut members = lock(&self.crowd.members);
        members.strangers.remove(&self.id);
        members.tasks.remove(&self.id);
    }
}
