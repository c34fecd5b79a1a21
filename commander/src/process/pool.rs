//! The commander's keepers: starting them, reaching them and reusing them.

use super::messages::{self, Order, Reply};
use super::{keeper, socket, system, tree};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use rustix::process::{Pid, WaitOptions};
use std::cell::RefCell;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use tokio::io::unix::AsyncFd;
use variable_service::Secrets;

/// Descriptors held back, so that teardown can run after a step has found none left.
const RESERVE: usize = 8;

type StartKeeper = fn(UnixStream) -> io::Result<Pid>;

/// The keepers of this commander. It starts one when none is idle.
#[derive(Clone)]
pub struct Pool(Rc<RefCell<PoolState>>);

#[derive(Default)]
struct PoolState {
    /// The most recently used is taken first, as its caches and fork servers are warm.
    idle: Vec<KeeperHandle>,
    /// Keepers that were told to end, and have not been reaped yet.
    leaving: Vec<Pid>,
    detached: Vec<Pid>,
    reserve: Vec<OwnedFd>,
}

impl Pool {
    /// Forks the first keeper, so it must be called before any thread is started or much is loaded.
    pub fn new() -> io::Result<Self> {
        tree::require_lists_of_children()?;
        let mut keepers = PoolState::default();
        let first = keepers.start_one(keeper::fork)?;
        keepers.idle.push(first);
        Ok(Self(Rc::new(RefCell::new(keepers))))
    }

    /// Finds a keeper that takes the secrets, the order with its descriptors, and then the inputs.
    pub(super) fn send_to_keeper(
        &self,
        secrets: &Secrets,
        order: &[u8],
        descriptors: &[BorrowedFd],
        inputs: [&[u8]; 2],
    ) -> io::Result<KeeperHandle> {
        loop {
            let idle = self.0.borrow_mut().idle.pop();
            let is_new = idle.is_none();
            let mut handle = idle.map_or_else(|| self.0.borrow_mut().start_one(keeper::spawn), Ok)?;
            let sent = handle
                .send_new_secrets(secrets)
                .and_then(|()| socket::send(&handle.socket, order, descriptors));
            match sent
                .and_then(|()| inputs.iter().try_for_each(|part| handle.socket.as_ref().write_all(part)))
            {
                Ok(()) => return Ok(handle),
                Err(cause) => {
                    self.dismiss(handle);
                    if is_new {
                        return Err(cause);
                    }
                }
            }
        }
    }

    pub(super) fn take_back(&self, handle: KeeperHandle) {
        self.0.borrow_mut().idle.push(handle);
    }

    /// Tells the keeper to end its tree, if it has one, and then itself.
    pub(super) fn dismiss(&self, handle: KeeperHandle) {
        // Closing is not enough while a process that we are starting still has a copy of the socket.
        let _ = handle.socket.shutdown(Shutdown::Both);
        self.0.borrow_mut().leaving.push(handle.process);
    }

    pub(super) fn detach(&self, handle: KeeperHandle) {
        handle.order(&Order::Detach);
        self.0.borrow_mut().detached.push(handle.process);
    }

    /// Waits until every tree that was dropped is gone, and tells the keepers without a job to end.
    pub fn shut_down(&self) {
        self.wait_for_dismissed();
        let idle = std::mem::take(&mut self.0.borrow_mut().idle);
        idle.into_iter().for_each(|handle| self.dismiss(handle));
    }

    pub fn wait_for_dismissed(&self) {
        for process in self.0.borrow_mut().leaving.drain(..) {
            system::reap(process, WaitOptions::empty());
        }
    }
}

impl PoolState {
    fn start_one(&mut self, start_keeper: StartKeeper) -> io::Result<KeeperHandle> {
        for processes in [&mut self.leaving, &mut self.detached] {
            processes.retain(|&process| !system::reap(process, WaitOptions::NOHANG));
        }
        let handle = KeeperHandle::start(start_keeper).inspect_err(|_| self.reserve.clear())?;
        if self.reserve.is_empty() {
            // Only if as many again are free, or the reserve would itself be the shortage.
            let copies = (0..2 * RESERVE).map(|_| rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stdin(), 0));
            self.reserve = copies.collect::<Result<_, _>>().unwrap_or_default();
            self.reserve.truncate(RESERVE);
        }
        Ok(handle)
    }
}

/// The commander's connection to one keeper.
pub(super) struct KeeperHandle {
    /// Registered for reading only. A keeper takes an order at once, so waiting to write would be wasted.
    readiness: Option<AsyncFd<Rc<UnixStream>>>,
    socket: Rc<UnixStream>,
    process: Pid,
    received: Vec<u8>,
    secrets_sent: usize,
}

impl KeeperHandle {
    fn start(start_keeper: StartKeeper) -> io::Result<Self> {
        let (socket, far_end) = UnixStream::pair()?;
        let process = start_keeper(far_end)?;
        Ok(Self { readiness: None, socket: Rc::new(socket), process, received: Vec::new(), secrets_sent: 0 })
    }

    /// Sends only the new ones, since sending all with each job would take quadratic time.
    fn send_new_secrets(&mut self, secrets: &Secrets) -> io::Result<()> {
        let new: Vec<_> = secrets.values().skip(self.secrets_sent).map(|value| value.to_vec()).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.secrets_sent += new.len();
        self.socket.as_ref().write_all(&messages::frame(&Order::AddSecrets(new))?)
    }

    pub fn order(&self, order: &Order) {
        // A keeper that has died is noticed by whoever awaits its reply.
        let _ = messages::frame(order).and_then(|frame| self.socket.as_ref().write_all(&frame));
    }

    /// Waits for the keeper's next reply. Cancel-safe.
    pub async fn reply(&mut self) -> io::Result<Reply> {
        let readiness = match &mut self.readiness {
            Some(readiness) => readiness,
            none => none.insert(system::register_for_reading(self.socket.clone())?),
        };
        while !messages::starts_with_whole_frame(&self.received) {
            let mut ready = readiness.readable().await?;
            self.received.reserve(4096);
            let room = self.received.capacity() - self.received.len();
            let space = rustix::buffer::spare_capacity(&mut self.received);
            match rustix::net::recv(&self.socket, space, RecvFlags::DONTWAIT) {
                Ok((0, _)) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok((count, _)) if count == room => {}
                Ok(_) | Err(Errno::AGAIN) => ready.clear_ready(),
                Err(cause) => return Err(cause.into()),
            }
        }
        let mut rest = &self.received[..];
        let reply = messages::read(&mut rest);
        self.received = rest.to_vec();
        reply
    }
}
