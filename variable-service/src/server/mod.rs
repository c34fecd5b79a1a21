//! Serves a store over TCP, on a thread of its own.

mod busy_poll;
mod client_limits;
mod commands;
mod connection;
mod errors;
mod hello;
mod preferences;
mod session;
mod subscriptions;
mod transaction;
mod variables;

use crate::{Scope, Store};
use busy_poll::BusyPoller;
use client_limits::ClientLimits;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

/// The listen backlog. With the usual 128, some of a thousand clients that connect at once would wait a
/// second to try again.
const BACKLOG: i32 = 4096;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(20);

/// A running variable service. Dropping it stops the service and disconnects its clients.
pub struct Server {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(store: Store, listener: std::net::TcpListener) -> io::Result<Self> {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        rustix::net::listen(&listener, BACKLOG)?;
        // Accepted sockets inherit this, which saves a system call on each.
        rustix::net::sockopt::set_tcp_nodelay(&listener, true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("variables".into()).spawn(move || {
            runtime.spawn(accept(listener, store.clone()));
            let _ = runtime.block_on(stopped);
            store.flush();
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the URL with which a client sees the store as this scope does.
    pub fn url(&self, scope: &Scope) -> String {
        format!("redis://default:{}@{}", scope.token(), self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic on that thread has been printed already.
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, store: Store) {
    let (client_limits, busy_poll) = (Arc::new(ClientLimits::default()), Arc::new(BusyPoller::default()));
    tokio::spawn(busy_poll.clone().stay_awake_in_bursts());
    loop {
        match listener.accept().await {
            Ok((socket, _)) if client_limits.make_room() => {
                client_limits.admit(|slot| {
                    tokio::spawn(connection::serve(socket, store.clone(), slot, busy_poll.clone()))
                        .abort_handle()
                });
            }
            Ok((socket, _)) => reject_client(socket),
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await,
        }
    }
}

fn reject_client(socket: TcpStream) {
    // The socket is closed whether or not it takes the reason.
    let _ = socket.into_std().and_then(|mut socket| socket.write(b"-ERR max number of clients reached\r\n"));
}
