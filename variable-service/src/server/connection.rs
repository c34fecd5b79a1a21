//! Runs one client's socket. Requests go to its session, and replies are sent once the trace holds the
//! writes.

use super::busy_poll::BusyPoller;
use super::client_limits::ClientSlot;
use super::session::Session;
use crate::Store;
use crate::protocol::{Parser, Reply};
use bytes::Buf;
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const READ_SIZE: usize = 16 * 1024;
const MAX_INPUT: usize = 64 * 1024 * 1024;
const MAX_INPUT_WITHOUT_TOKEN: usize = 16 * 1024;
const MEMORY_RETRY_INTERVAL: Duration = Duration::from_millis(10);
const LINGER: Duration = Duration::from_secs(5);

pub async fn serve(socket: TcpStream, store: Store, slot: ClientSlot, busy_poll: Arc<BusyPoller>) {
    let session = Session::new(store.clone(), slot);
    let mut connection =
        Connection { socket, store, session, parser: Parser::default(), input: Vec::new(), taken: 0 };
    // A socket error means that the client has left, which is not worth reporting.
    let _ = connection.run(&busy_poll).await;
}

struct Connection {
    socket: TcpStream,
    store: Store,
    session: Session,
    parser: Parser,
    input: Vec<u8>,
    taken: usize,
}

impl Connection {
    async fn run(&mut self, busy_poll: &BusyPoller) -> io::Result<()> {
        let mut is_sending = true;
        loop {
            if self.answer_requests() {
                busy_poll.note_requests();
                yield_to_ready_tasks().await;
            }
            self.compact_input();
            let is_paused = self.session.is_paused();
            // `nc` may finish sending at once, and still be there for the answer to its AWAIT.
            let has_pending_replies = is_paused || self.session.subscriptions.is_waiting();
            if self.session.is_closing || !(is_sending || has_pending_replies) {
                return self.close().await;
            }
            if !is_sending {
                self.session.slot.mark_evictable();
            }
            self.store.flush();
            let may_read = self.session.report_memory(self.input.len() + self.parser.held_bytes());
            let (mut reader, mut writer) = self.socket.split();
            let Session { output, subscriptions, .. } = &mut self.session;
            tokio::select! {
                biased;
                sent = writer.write_buf(output), if output.has_remaining() => drop(sent?),
                () = subscriptions.arrival(), if !is_paused => (),
                // Reading goes on during a pause: many clients send a whole pipeline before they read.
                received = reader.read_buf(&mut self.input), if is_sending && may_read => is_sending = received? > 0,
                () = async { tokio::time::sleep(MEMORY_RETRY_INTERVAL).await }, if !may_read => (),
            }
        }
    }

    /// Executes the complete requests in the input buffer, and returns whether there were any.
    fn answer_requests(&mut self) -> bool {
        let start = self.taken;
        while self.session.deliver_pending() {
            let buffer = &mut self.input[self.taken..];
            match self.parser.parse(buffer) {
                Ok(Some(length)) => {
                    self.session.execute(&self.parser.arguments(buffer));
                    self.taken += length;
                }
                Ok(None) => {
                    self.request_quick_ack();
                    break;
                }
                Err(fault) => self.session.end_with(&Reply::error(fault)),
            }
        }
        if !self.session.is_closing {
            self.enforce_input_limit();
        }
        self.taken > start
    }

    /// Acknowledges a partial request at once. A client that writes a request in pieces holds each back until
    /// the previous one is acknowledged, which the kernel would delay by 40 ms.
    fn request_quick_ack(&self) {
        if self.taken < self.input.len() {
            // A failure is ignored, because it only makes the client slower.
            let _ = self.socket.set_quickack(true);
        }
    }

    fn enforce_input_limit(&mut self) {
        let unanswered = self.input.len() - self.taken;
        if unanswered > MAX_INPUT {
            self.session.end_with(&Reply::error("unanswered requests may come to 64 MiB at most"));
        } else if unanswered > MAX_INPUT_WITHOUT_TOKEN && !self.session.has_token() {
            self.session.end_with(&Session::token_required());
        }
    }

    fn compact_input(&mut self) {
        if self.taken > self.input.len() / 2 {
            self.input.drain(..self.taken);
            self.input.shrink_to(2 * self.input.len() + 4 * READ_SIZE);
            self.taken = 0;
        }
        self.input.reserve(READ_SIZE);
    }

    /// Sends what is left. Input is read and discarded meanwhile, because closing a socket with unread
    /// input resets it, and the client would lose the error that explains why.
    async fn close(&mut self) -> io::Result<()> {
        self.store.flush();
        (self.input, self.parser) = Default::default();
        self.session.report_memory(0);
        let (mut reader, mut writer) = self.socket.split();
        let mut nowhere = tokio::io::sink();
        let discard = tokio::io::copy(&mut reader, &mut nowhere);
        let send = async {
            while self.session.output.has_remaining() {
                tokio::time::timeout(LINGER, writer.write_buf(&mut self.session.output)).await??;
            }
            writer.shutdown().await
        };
        tokio::join!(send, tokio::time::timeout(LINGER, discard)).0
    }
}

/// Goes to the back of the queue of ready tasks, so that one write to the trace serves all of them.
/// Tokio's own `yield_now` would also ask the system for new events.
async fn yield_to_ready_tasks() {
    let mut has_waited = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
