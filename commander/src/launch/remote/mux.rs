//! Asks a master `ssh` for sessions and forwardings, as `ssh -S` would: see OpenSSH's `PROTOCOL.mux`.
//!
//! Asking directly saves starting a client for each step, and tells a refused session from a lost link.

use bytes::BufMut;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::LazyLock;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;

const HELLO: u32 = 1;
const VERSION: u32 = 4;
const NEW_SESSION: u32 = 0x1000_0002;
const OPEN_FORWARDING: u32 = 0x1000_0006;
const NEW_STDIO_FORWARDING: u32 = 0x1000_0008;
const EXIT_MESSAGE: u32 = 0x8000_0004;
const SESSION_OPENED: u32 = 0x8000_0006;
const REMOTE_PORT: u32 = 0x8000_0007;
const REMOTE_FORWARDING: u32 = 2;
const NO_ESCAPE_CHARACTER: u32 = u32::MAX;
/// The master takes messages of up to 256 KiB.
const ROOM_FOR_VARIABLES: usize = 250 * 1024;

/// Every login shell reads this alike.
pub const REMOTE_COMMAND: &str = "exec sh";

/// The environment, from which the master picks what `SendEnv` names. The longest are left out if need be.
static VARIABLES: LazyLock<Message> = LazyLock::new(|| {
    let mut variables: Vec<Vec<u8>> = std::env::vars_os()
        .map(|(name, value)| [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat())
        .collect();
    variables.sort_by_key(Vec::len);
    variables.into_iter().fold(Message::default(), |message, variable| {
        if message.0.len() + variable.len() <= ROOM_FOR_VARIABLES { message.text(variable) } else { message }
    })
});

/// A connection to a master's control socket, for one request. Dropping it closes the session that it opened.
pub struct Control(UnixStream);

impl Control {
    async fn connect(socket: &Path) -> io::Result<Self> {
        let mut control = Self(UnixStream::connect(socket).await?);
        control.send(Message::default().numbers(&[HELLO, VERSION]), &[]).await?;
        match control.receive().await?[..] {
            [HELLO, VERSION, ..] => Ok(control),
            _ => Err(io::Error::other("this ssh shares its connection in an unknown way")),
        }
    }

    /// Starts `sh` on the host with these three streams. `None` if the host allows no more sessions.
    pub async fn open_session(socket: &Path, streams: [BorrowedFd<'_>; 3]) -> io::Result<Option<Self>> {
        // The master forwards X11, the agent and variables only where the user's configuration says so.
        let [terminal, x11, agent, subsystem] = [0, 1, 1, 0];
        let mut request = Message::request(NEW_SESSION)
            .text("")
            .numbers(&[terminal, x11, agent, subsystem, NO_ESCAPE_CHARACTER])
            .text("")
            .text(REMOTE_COMMAND);
        request.0.extend_from_slice(&VARIABLES.0);
        Self::open(socket, request, &streams).await
    }

    /// Whether something on the host accepts connections on this port of its loopback.
    pub async fn probe(socket: &Path, port: u16) -> io::Result<bool> {
        let request =
            Message::request(NEW_STDIO_FORWARDING).text("").text("localhost").numbers(&[port.into()]);
        let (_near, far) = std::os::unix::net::UnixStream::pair()?;
        Ok(Self::open(socket, request, &[far.as_fd(), far.as_fd()]).await?.is_some())
    }

    /// A port of the host's loopback that leads to this address here. `None` if the host refuses.
    pub async fn tunnel(socket: &Path, target: SocketAddr) -> io::Result<Option<u32>> {
        let request = Message::request(OPEN_FORWARDING)
            .numbers(&[REMOTE_FORWARDING])
            .text("127.0.0.1")
            .numbers(&[0])
            .text(target.ip().to_string())
            .numbers(&[target.port().into()]);
        let mut control = Self::connect(socket).await?;
        control.send(request, &[]).await?;
        Ok(if let [REMOTE_PORT, _, port] = control.receive().await?[..] { Some(port) } else { None })
    }

    pub async fn exit_status(&mut self) -> io::Result<u32> {
        loop {
            if let [EXIT_MESSAGE, _, status] = self.receive().await?[..] {
                return Ok(status);
            }
        }
    }

    async fn open(socket: &Path, request: Message, streams: &[BorrowedFd<'_>]) -> io::Result<Option<Self>> {
        let mut control = Self::connect(socket).await?;
        control.send(request, streams).await?;
        Ok((control.receive().await?.first() == Some(&SESSION_OPENED)).then_some(control))
    }

    async fn send(&mut self, message: Message, streams: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.0.write_all(&Message::default().text(message.0).0).await?;
        for stream in streams.chunks(1) {
            let pass = || {
                let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
                let mut rights = SendAncillaryBuffer::new(&mut space);
                rights.push(SendAncillaryMessage::ScmRights(stream));
                Ok(rustix::net::sendmsg(&self.0, &[IoSlice::new(&[0])], &mut rights, SendFlags::NOSIGNAL)?)
            };
            self.0.async_io(Interest::WRITABLE, pass).await?;
        }
        Ok(())
    }

    /// Reads a reply as 32-bit numbers, since only its leading numbers are ever needed.
    async fn receive(&mut self) -> io::Result<Vec<u32>> {
        let mut body = vec![0; self.0.read_u32().await? as usize];
        self.0.read_exact(&mut body).await?;
        Ok(body.as_chunks().0.iter().map(|number| u32::from_be_bytes(*number)).collect())
    }
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    /// Each request has a control connection of its own, so all can have the same id.
    fn request(kind: u32) -> Self {
        Self::default().numbers(&[kind, 0])
    }

    fn numbers(mut self, numbers: &[u32]) -> Self {
        numbers.iter().for_each(|&number| self.0.put_u32(number));
        self
    }

    fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.0.put_u32(text.as_ref().len() as u32);
        self.0.put_slice(text.as_ref());
        self
    }
}
