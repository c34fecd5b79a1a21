//! The commander's keepers: starting them, reaching them and reusing them.

use super::messages::{self, Order, Reply};
use super::{keeper, system, tree};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use rustix::process::{Pid, WaitOptions};
use std::cell::RefCell;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use tokio::io::unix::AsyncFd;
use variable_service::Secrets;

/// Descriptors held back, so that teardown can run after a step has found none left.
const RESERVE: usize = 8;

type StartKeeper = fn(UnixStream) -> io::Result<Pid>;

#[derive(Clone)]
pub struct Pool(Rc<RefCell<Keepers>>);

#[derive(Default)]
struct Keepers {
    /// The one used last is used next, as its caches and fork servers are warm.
    idle: Vec<Link>,
    /// Told to end, and not yet seen to have ended.
    leaving: Vec<Pid>,
    detached: Vec<Pid>,
    reserve: Vec<OwnedFd>,
}

impl Pool {
    /// Forks the first keeper, so it must be called before any thread is started or much is loaded.
    pub fn new() -> io::Result<Self> {
        tree::require_lists_of_children()?;
        let mut keepers = Keepers::default();
        let first = keepers.start_one(keeper::fork)?;
        keepers.idle.push(first);
        Ok(Self(Rc::new(RefCell::new(keepers))))
    }

    /// Finds a keeper that takes the secrets, and then all of these bytes.
    pub(super) fn send_to_keeper(&self, secrets: &Secrets, parts: &[&[u8]]) -> io::Result<Link> {
        loop {
            let idle = self.0.borrow_mut().idle.pop();
            let is_new = idle.is_none();
            let mut link = idle.map_or_else(|| self.0.borrow_mut().start_one(keeper::spawn), Ok)?;
            let told = link.tell_new_secrets(secrets);
            match told.and_then(|()| parts.iter().try_for_each(|part| link.socket.as_ref().write_all(part))) {
                Ok(()) => return Ok(link),
                Err(cause) => {
                    self.dismiss(link);
                    if is_new {
                        return Err(cause);
                    }
                }
            }
        }
    }

    pub(super) fn take_back(&self, link: Link) {
        self.0.borrow_mut().idle.push(link);
    }

    /// The keeper ends its tree, if it has one, and then itself.
    pub(super) fn dismiss(&self, link: Link) {
        // Closing is not enough while a process that we are starting still has a copy of the socket.
        let _ = link.socket.shutdown(Shutdown::Both);
        self.0.borrow_mut().leaving.push(link.process);
    }

    pub(super) fn let_live(&self, link: Link) {
        link.order(&Order::Detach);
        self.0.borrow_mut().detached.push(link.process);
    }

    /// Waits until every tree that was dropped is gone, and tells the keepers without a job to end.
    pub fn shut_down(&self) {
        self.wait_for_dismissed();
        let idle = std::mem::take(&mut self.0.borrow_mut().idle);
        idle.into_iter().for_each(|link| self.dismiss(link));
    }

    pub fn wait_for_dismissed(&self) {
        for process in self.0.borrow_mut().leaving.drain(..) {
            system::reap(process, WaitOptions::empty());
        }
    }
}

impl Keepers {
    fn start_one(&mut self, start_keeper: StartKeeper) -> io::Result<Link> {
        for processes in [&mut self.leaving, &mut self.detached] {
            processes.retain(|&process| !system::reap(process, WaitOptions::NOHANG));
        }
        let link = Link::start(start_keeper).inspect_err(|_| self.reserve.clear())?;
        if self.reserve.is_empty() {
            // Only if as many again are free, or the reserve would itself be the shortage.
            let copies = (0..2 * RESERVE).map(|_| rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stdin(), 0));
            self.reserve = copies.collect::<Result<_, _>>().unwrap_or_default();
            self.reserve.truncate(RESERVE);
        }
        Ok(link)
    }
}

/// One keeper, as the commander sees it.
pub(super) struct Link {
    /// For reading only: a keeper takes an order at once, and a wake-up each time would be wasted.
    readiness: Option<AsyncFd<Rc<UnixStream>>>,
    socket: Rc<UnixStream>,
    process: Pid,
    received: Vec<u8>,
    secrets_told: usize,
}

impl Link {
    fn start(start_keeper: StartKeeper) -> io::Result<Self> {
        let (socket, far_end) = UnixStream::pair()?;
        let process = start_keeper(far_end)?;
        Ok(Self { readiness: None, socket: Rc::new(socket), process, received: Vec::new(), secrets_told: 0 })
    }

    /// Telling all of them for each job would take quadratic time in a run that keeps making new ones.
    fn tell_new_secrets(&mut self, secrets: &Secrets) -> io::Result<()> {
        let new: Vec<_> = secrets.values().skip(self.secrets_told).map(|value| value.to_vec()).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.secrets_told += new.len();
        self.socket.as_ref().write_all(&messages::frame(&Order::AddSecrets(new))?)
    }

    pub fn order(&self, order: &Order) {
        // A keeper that has died is noticed by whoever awaits its reply.
        let _ = messages::frame(order).and_then(|frame| self.socket.as_ref().write_all(&frame));
    }

    /// Cancel-safe.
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
