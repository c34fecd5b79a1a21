//! A keeper's fork servers: long-lived children that keep a copy of themselves (a spare) waiting for the next job.
//!
//! A server has a packet socket as descriptor 3. On it, it sends `spare PID` with a stream socket to
//! that child, and `ended PID STATUS MICROSECONDS KIBIBYTES` from `wait4`. A spare is sent the job's
//! descriptors and NUL-ended words: the folder, the environment's additions that the server was
//! not started with, an empty word, and the arguments.

use super::messages::{Ending, Exit, ForkServer};
use super::output::Pipe;
use super::socket::{self, OrderSocket};
use super::spawn::{CheckedCommand, Spawner};
use super::system;
use super::tree::{self, Process};
use rustix::io::Errno;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::process::{self, Pid, Signal};
use std::collections::VecDeque;
use std::ffi::CString;
use std::io::{self, BufReader, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// At this limit, the least recently used server is ended to make room for a new one.
const SERVER_LIMIT: usize = 16;

/// The process that a job started, as opposed to that process's descendants.
#[derive(Clone, Copy)]
pub struct MainProcess {
    pub pid: Pid,
    /// Its parent, if that is a fork server and not the keeper.
    pub fork_server: Option<Pid>,
}

/// What it takes to start a server, and to notice an order while waiting for one.
pub struct ServerContext<'a> {
    pub spawner: &'a mut Spawner,
    pub empty_input: BorrowedFd<'a>,
    pub commander: &'a BufReader<OrderSocket>,
}

/// The fork servers that one keeper has started.
#[derive(Default)]
pub struct ForkServers {
    /// The most recently used is last. None has been reaped, so their ids are safe to signal.
    running: Vec<RunningServer>,
    /// Servers that printed something or ended as they started.
    unusable: Vec<ForkServer>,
}

impl ForkServers {
    /// `None` means that the command has to be started in the ordinary way.
    pub fn start(
        &mut self,
        server: &ForkServer,
        command: &CheckedCommand,
        descriptors: &[BorrowedFd],
        context: &mut ServerContext,
    ) -> Result<Option<MainProcess>, Ending> {
        if self.unusable.iter().any(|unusable| unusable.serves_as(server)) {
            return Ok(None);
        }
        if let Some(index) = self.running.iter().position(|running| running.server.serves_as(server)) {
            let used_before = self.running.remove(index);
            if let Some(main) = self.hand_over(used_before, command, descriptors, context)? {
                return Ok(Some(main));
            }
        }
        if self.running.len() >= SERVER_LIMIT {
            self.running.remove(0);
            tree::sweep(&self.pids());
        }
        let main = match RunningServer::start(server, context) {
            Some(new) => self.hand_over(new, command, descriptors, context)?,
            None => None,
        };
        if main.is_none() {
            self.unusable.push(server.clone());
        }
        Ok(main)
    }

    /// Keeps the server if it takes the job, and otherwise ends it.
    fn hand_over(
        &mut self,
        mut running: RunningServer,
        command: &CheckedCommand,
        descriptors: &[BorrowedFd],
        context: &ServerContext,
    ) -> Result<Option<MainProcess>, Ending> {
        let taken = running.next_spare(context.commander).map(|spare| {
            let (pid, socket) = spare?;
            // Behind a wrapper that does not `exec`, a job could not be told from the server.
            if !running.has_served {
                Process::child_of(running.pid, pid)?;
            }
            running.has_served = true;
            send_job(socket, command, &running.env, descriptors).ok()?;
            Some(MainProcess { pid, fork_server: Some(running.pid) })
        });
        match taken {
            Ok(Some(_)) => self.running.push(running),
            _ => tree::sweep(&self.pids()),
        }
        taken
    }

    pub fn pids(&self) -> Vec<Pid> {
        self.running.iter().map(|running| running.pid).collect()
    }

    /// The socket of this server, unless the server has closed it.
    pub fn socket(&self, pid: Pid) -> Option<BorrowedFd<'_>> {
        self.running
            .iter()
            .find(|running| running.pid == pid && !running.has_hung_up)
            .map(|running| running.socket.as_fd())
    }

    pub fn exit_of(&mut self, server: Pid, child: Pid) -> Option<Exit> {
        let running = self.running.iter_mut().find(|running| running.pid == server)?;
        running.read_messages();
        running.ended.take_if(|(pid, _)| *pid == child).map(|(_, exit)| exit)
    }

    pub fn resume(&self, stopped: Pid) {
        if self.pids().contains(&stopped) {
            let _ = process::kill_process(stopped, Signal::CONT);
        }
    }

    pub fn forget(&mut self, reaped: Pid) {
        self.running.retain(|running| running.pid != reaped);
    }

    /// Closes their sockets, at which the spares and then the servers end.
    pub fn dismiss_all(&mut self) {
        self.running.clear();
    }
}

impl ForkServer {
    fn serves_as(&self, wanted: &ForkServer) -> bool {
        let (own, other) = (&self.command, &wanted.command);
        own.arguments == other.arguments
            && own.env == other.env
            && (!self.tied_to_dir || own.dir == other.dir)
    }
}

/// A fork server that has been started, with the spares that it has announced.
struct RunningServer {
    server: ForkServer,
    /// Not sent again with a job, which would undo what a wrapper around the server made of it.
    env: Vec<CString>,
    pid: Pid,
    socket: OwnedFd,
    /// Its standard output and error. A job started in the ordinary way would show what appears here.
    output: Pipe,
    spares: VecDeque<(Pid, OwnedFd)>,
    ended: Option<(Pid, Exit)>,
    has_served: bool,
    has_hung_up: bool,
}

impl RunningServer {
    fn start(server: &ForkServer, context: &mut ServerContext) -> Option<Self> {
        let (socket, far_end) = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            net::SocketFlags::CLOEXEC,
            None,
        )
        .ok()?;
        let output = Pipe::new().ok()?;
        let descriptors =
            [context.empty_input, output.writer.as_fd(), output.writer.as_fd(), far_end.as_fd()];
        let command = CheckedCommand::new(&server.command).ok()?;
        let pid = context.spawner.spawn(&command, &descriptors).ok()?;
        let spares = VecDeque::new();
        Some(Self {
            server: server.clone(),
            env: command.env,
            pid,
            socket,
            output,
            spares,
            ended: None,
            has_served: false,
            has_hung_up: false,
        })
    }

    /// `None` if the server is of no use. An order that comes meanwhile ends the job unstarted.
    fn next_spare(&mut self, commander: &BufReader<OrderSocket>) -> Result<Option<(Pid, OwnedFd)>, Ending> {
        loop {
            self.read_messages();
            if self.has_hung_up || self.output.waiting_bytes() > 0 {
                return Ok(None);
            }
            if let Some(spare) = self.spares.pop_front() {
                return Ok(Some(spare));
            }
            let watched = [commander.get_ref().as_fd(), self.socket.as_fd(), self.output.reader.as_fd()];
            if !commander.buffer().is_empty() || system::readable(watched.map(Some), None)[0] {
                return Err(Ending::Signal(libc::SIGTERM));
            }
        }
    }

    /// Reads every message that the server has sent so far.
    fn read_messages(&mut self) {
        while !self.has_hung_up {
            let mut text = [0; 128];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut attached = RecvAncillaryBuffer::new(&mut space);
            let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
            let length =
                match net::recvmsg(&self.socket, &mut [IoSliceMut::new(&mut text)], &mut attached, flags) {
                    Err(Errno::AGAIN) => return,
                    received => received.map_or(0, |message| message.bytes),
                };
            let socket = attached.drain().find_map(|attachment| match attachment {
                RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                _ => None,
            });
            self.has_hung_up = self.parse_message(&text[..length], socket).is_none();
        }
    }

    fn parse_message(&mut self, text: &[u8], socket: Option<OwnedFd>) -> Option<()> {
        match str::from_utf8(text).ok()?.split(' ').collect::<Vec<_>>()[..] {
            ["spare", pid] => self.spares.push_back((tree::parse_pid(pid)?, socket?)),
            ["ended", pid, status, cpu, memory] => {
                let exit =
                    system::exit_from_wait(status.parse().ok()?, cpu.parse().ok()?, memory.parse().ok()?);
                self.ended = Some((tree::parse_pid(pid)?, exit));
            }
            _ => return None,
        }
        Some(())
    }
}

fn send_job(
    socket: OwnedFd,
    command: &CheckedCommand,
    known: &[CString],
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let divider = CString::default();
    let env = command.env.iter().filter(|assignment| !known.contains(assignment));
    let words = [&command.dir].into_iter().chain(env).chain([&divider]).chain(&command.arguments);
    let text = words.map(|word| word.as_bytes_with_nul()).collect::<Vec<_>>().concat();
    socket::send(&socket.into(), &text, descriptors)
}
