//! The connections to one host, which stand and fall together, and the sessions on them.

use super::connection::{Destination, Disconnection, Keepers, Master};
use super::mux::Control;
use super::script;
use std::cell::RefCell;
use std::io::{self, PipeReader, PipeWriter};
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;

/// `sshd` allows ten unless told otherwise, and one holds the connection. A lower limit shows as a refusal.
const SESSIONS: usize = 9;
/// From a broken session to the news that its `ssh` has ended.
const NEWS_DELAY: Duration = Duration::from_secs(2);

pub struct Link {
    pub destination: Destination,
    /// Of the run's folder on the host.
    folder_name: String,
    keepers: Keepers,
    disconnection: Rc<Disconnection>,
    /// Never empty. Each session holds a count of its connection's socket.
    sockets: RefCell<Vec<Rc<PathBuf>>>,
    watchers: RefCell<Vec<JoinHandle<()>>>,
    connecting: Mutex<()>,
}

/// An `sh` on the host that awaits its script.
pub struct Session {
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub handle: SessionHandle,
}

/// Dropping it closes the session.
pub struct SessionHandle {
    pub control: Control,
    _socket: Rc<PathBuf>,
}

impl Link {
    /// Also gives the path of the folder that the host has made for this link.
    pub async fn connect(keepers: &Keepers, destination: &Destination) -> Result<(Self, PathBuf), String> {
        let folder_name = format!("commander-{}", script::unique());
        let (master, root) = Master::connect(keepers, destination, &folder_name, true).await?;
        let link = Self {
            destination: destination.clone(),
            folder_name,
            keepers: keepers.clone(),
            disconnection: Rc::default(),
            sockets: RefCell::default(),
            watchers: RefCell::default(),
            connecting: Mutex::default(),
        };
        link.adopt(Rc::new(master.socket()), master);
        Ok((link, root))
    }

    pub fn host(&self) -> &str {
        &self.destination.name
    }

    pub fn is_lost(&self) -> bool {
        self.disconnection.why().is_some()
    }

    /// Gives a port of the host's loopback that leads to this address here.
    pub async fn tunnel(&self, target: SocketAddr) -> Result<u32, String> {
        let port = self.explained(Control::tunnel(&self.first_socket(), target).await).await?;
        port.ok_or_else(|| "its sshd refuses to forward a port; see AllowTcpForwarding".into())
    }

    /// A lost link is for the service itself to report.
    pub async fn accepts_connections(&self, port: u16) -> io::Result<bool> {
        let socket = self.first_socket();
        // A closed port and a forbidden one get the same reply, and differ only in what `ssh` logs.
        let Ok(mut log) = Master::log_from_now_on(&socket) else { return Ok(false) };
        let is_open = Control::probe(&socket, port).await.unwrap_or(false);
        if !is_open
            && io::read_to_string(&mut log).is_ok_and(|said| said.contains("administratively prohibited"))
        {
            let why = format!(
                "{} forbids connecting to port {port}; see AllowTcpForwarding and PermitOpen",
                self.host()
            );
            return Err(io::Error::other(why));
        }
        Ok(is_open)
    }

    /// On a connection that has room, or else on a new one.
    pub async fn open_session(&self, stderr: BorrowedFd<'_>) -> Result<Session, String> {
        if let Some(session) = self.find_room(stderr).await? {
            return Ok(session);
        }
        let _turn = self.connecting.lock().await;
        if let Some(session) = self.find_room(stderr).await? {
            return Ok(session);
        }
        let (master, _) = Master::connect(&self.keepers, &self.destination, &self.folder_name, false).await?;
        let socket = Rc::new(master.socket());
        // Others see the connection only afterwards, so a refusal is not for want of room.
        let session = session_on(&socket, stderr).await;
        self.adopt(socket, master);
        let refusal =
            || format!("{} allows one session a connection; MaxSessions must be 2 or more", self.host());
        self.explained(session).await?.ok_or_else(refusal)
    }

    /// Blames an error on the loss of the connection, if that was its cause.
    pub async fn explained<T>(&self, result: io::Result<T>) -> Result<T, String> {
        match result {
            Ok(value) => Ok(value),
            Err(cause) => Err(self.loss().await.unwrap_or_else(|| cause.to_string())),
        }
    }

    /// After a session broke: whether that was because the connection was lost.
    pub async fn loss(&self) -> Option<String> {
        timeout(NEWS_DELAY, self.disconnection.wait()).await.ok()
    }

    pub async fn close(&self) {
        self.disconnection.announce("the run has ended".into());
        futures_util::future::join_all(self.watchers.take()).await;
    }

    async fn find_room(&self, stderr: BorrowedFd<'_>) -> Result<Option<Session>, String> {
        if let Some(why) = self.disconnection.why() {
            return Err(why.clone());
        }
        let count = self.sockets.borrow().len();
        for position in 0..count {
            let socket = self.sockets.borrow()[position].clone();
            // The list and this loop hold a count too.
            if Rc::strong_count(&socket) - 2 < SESSIONS
                && let Some(session) = self.explained(session_on(&socket, stderr).await).await?
            {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    fn adopt(&self, socket: Rc<PathBuf>, master: Master) {
        self.sockets.borrow_mut().push(socket);
        self.watchers.borrow_mut().push(master.watch(self.host().into(), self.disconnection.clone()));
    }

    fn first_socket(&self) -> PathBuf {
        self.sockets.borrow()[0].to_path_buf()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.disconnection.announce("it is no longer needed".into());
    }
}

async fn session_on(socket: &Rc<PathBuf>, stderr: BorrowedFd<'_>) -> io::Result<Option<Session>> {
    let ((far_stdin, stdin), (stdout, far_stdout)) = (io::pipe()?, io::pipe()?);
    let control = Control::open_session(socket, [far_stdin.as_fd(), far_stdout.as_fd(), stderr]).await?;
    let handle = control.map(|control| SessionHandle { control, _socket: socket.clone() });
    Ok(handle.map(|handle| Session { stdin, stdout, handle }))
}
