//! Limits the sockets and memory that all clients use together, by disconnecting clients that hold them
//! without making progress.

use crate::lock::lock;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use tokio::task::AbortHandle;

const MAX_CLIENTS: u64 = 10_000;
/// Up to this many clients fit under any limit on open files, so the limit is not read or raised for them.
const FEW_CLIENTS: usize = 64;
/// File descriptors kept for the rest of the program, whose logs matter more than one more client.
const RESERVED_FILES: u64 = 256;
const MAX_HELD: usize = 256 * 1024 * 1024;
/// A client that holds less than this is not counted.
const MIN_COUNTED_BYTES: usize = 128 * 1024;
/// How long a client may keep its memory while others wait for some.
const MEMORY_GRACE_PERIOD: Duration = Duration::from_secs(3);

/// Tracks the connected clients and enforces the limits on their number and total memory.
#[derive(Default)]
pub struct ClientLimits {
    clients: Mutex<Clients>,
    capacity: OnceLock<usize>,
}

#[derive(Default)]
struct Clients {
    admitted: u64,
    tasks: BTreeMap<u64, AbortHandle>,
    /// The clients that a new one may replace, because they have not authenticated or may have left.
    evictable: BTreeMap<u64, AbortHandle>,
    /// The clients that use much memory, keyed by a counter so that the oldest comes first.
    memory_uses: BTreeMap<u64, MemoryUse>,
    memory_uses_begun: u64,
}

struct MemoryUse {
    client: u64,
    bytes: usize,
    /// When the server last made this client wait for memory, or else when the client began to use it.
    unblocked_since: Instant,
}

impl Clients {
    /// Disconnects clients that have held memory too long, oldest first, until the rest fit. Returns whether
    /// they fit.
    fn enforce_memory_limit(&mut self) -> bool {
        let mut total: usize = self.memory_uses.values().map(|memory_use| memory_use.bytes).sum();
        self.memory_uses.retain(|_, memory_use| {
            // Pausing reads does not stop replies from growing, so above twice the limit there is no grace
            // period.
            let stays = total <= MAX_HELD
                || (total <= 2 * MAX_HELD && memory_use.unblocked_since.elapsed() < MEMORY_GRACE_PERIOD);
            if !stays {
                self.tasks.get(&memory_use.client).inspect(|task| task.abort());
                total -= memory_use.bytes;
            }
            stays
        });
        total <= MAX_HELD
    }
}

impl ClientLimits {
    /// Returns whether one more client can be accepted. At the limit, the oldest evictable client is
    /// disconnected to make room.
    pub fn make_room(&self) -> bool {
        let mut clients = lock(&self.clients);
        let count = clients.tasks.len();
        if count < FEW_CLIENTS || count < *self.capacity.get_or_init(raise_file_limit) {
            return true;
        }
        clients.evictable.pop_first().inspect(|(_, task)| task.abort()).is_some()
    }

    /// Registers a client and spawns its task. The task must not run before this returns, which a
    /// single-threaded runtime guarantees.
    pub fn admit(self: &Arc<Self>, spawn: impl FnOnce(ClientSlot) -> AbortHandle) {
        let id = {
            let mut clients = lock(&self.clients);
            clients.admitted += 1;
            clients.admitted
        };
        let task = spawn(ClientSlot { id, limits: self.clone(), memory_use: None });
        let mut clients = lock(&self.clients);
        clients.evictable.insert(id, task.clone());
        clients.tasks.insert(id, task);
    }
}

/// Raises the limit on open files, often only 1024, as far as is useful. Returns how many clients then fit.
fn raise_file_limit() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(u64::MAX);
    let wanted = current.max((MAX_CLIENTS + RESERVED_FILES).min(limit.maximum.unwrap_or(u64::MAX)));
    let files =
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).map_or(current, |()| wanted);
    files.saturating_sub(RESERVED_FILES).min(MAX_CLIENTS) as usize
}

/// One client's registration with [`ClientLimits`], which ends when this is dropped.
pub struct ClientSlot {
    pub id: u64,
    limits: Arc<ClientLimits>,
    memory_use: Option<u64>,
}

impl ClientSlot {
    /// Marks the client as authenticated, and returns the handle that disconnects it.
    pub fn mark_authenticated(&self) -> Option<AbortHandle> {
        let mut clients = lock(&self.limits.clients);
        clients.evictable.remove(&self.id);
        clients.tasks.get(&self.id).cloned()
    }

    /// Allows a new client to replace this one, because it has given up its token or has finished sending and
    /// may have left.
    pub fn mark_evictable(&self) {
        let mut clients = lock(&self.limits.clients);
        let task = clients.tasks.get(&self.id).cloned();
        clients.evictable.extend(task.map(|task| (self.id, task)));
    }

    /// Records how much memory the client uses, and returns whether it may take more now. The oldest user
    /// always may, so that large requests finish one by one instead of all stalling halfway.
    pub fn hold(&mut self, bytes: usize) -> bool {
        if bytes < MIN_COUNTED_BYTES {
            if let Some(number) = self.memory_use.take() {
                lock(&self.limits.clients).memory_uses.remove(&number);
            }
            return true;
        }
        let mut clients = lock(&self.limits.clients);
        clients.memory_uses_begun += 1;
        let number = *self.memory_use.get_or_insert(clients.memory_uses_begun);
        let fresh = MemoryUse { client: self.id, bytes, unblocked_since: Instant::now() };
        clients.memory_uses.entry(number).or_insert(fresh).bytes = bytes;
        if clients.enforce_memory_limit() || clients.memory_uses.keys().next() == Some(&number) {
            return true;
        }
        clients
            .memory_uses
            .entry(number)
            .and_modify(|memory_use| memory_use.unblocked_since = Instant::now());
        false
    }
}

impl Drop for ClientSlot {
    fn drop(&mut self) {
        self.hold(0);
        let mut clients = lock(&self.limits.clients);
        clients.evictable.remove(&self.id);
        clients.tasks.remove(&self.id);
    }
}
