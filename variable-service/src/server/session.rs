//! One client's state, and what each of its requests does in that state.

use super::client_limits::ClientSlot;
use super::commands::{self, Command};
use super::errors::CommandResult;
use super::hello::{Hello, greeting};
use super::preferences::Preferences;
use super::subscriptions::Subscriptions;
use super::transaction::{self, Transaction};
use crate::protocol::{OutputBuffer, Reply};
use crate::{Scope, Store};
use bytes::Buf;
use tokio::task::AbortHandle;

const OUTPUT_PAUSE: usize = 96 * 1024;
const OUTPUT_PAUSE_WITHOUT_TOKEN: usize = 4 * 1024;

/// The protocol state of one client: its token, transaction, subscriptions and unsent replies.
pub struct Session {
    pub output: OutputBuffer,
    pub subscriptions: Subscriptions,
    pub is_closing: bool,
    pub slot: ClientSlot,
    store: Store,
    /// The scope that the client's token opens, and the handle that disconnects the client.
    authentication: Option<(Scope, AbortHandle)>,
    transaction: Option<Transaction>,
    preferences: Preferences,
}

impl Session {
    pub fn new(store: Store, slot: ClientSlot) -> Self {
        Self {
            output: OutputBuffer::default(),
            subscriptions: Subscriptions::new(slot.id),
            is_closing: false,
            store,
            slot,
            authentication: None,
            transaction: None,
            preferences: Preferences::default(),
        }
    }

    pub fn has_token(&self) -> bool {
        self.authentication.is_some()
    }

    pub fn token_required() -> Reply {
        Reply::Error("NOAUTH Authentication required: send AUTH and the token in COMMANDER_VARS".into())
    }

    /// Reports the session's memory to the client limits, and returns whether more input may be read now.
    pub fn report_memory(&mut self, input_bytes: usize) -> bool {
        let queued = self.transaction.as_ref().map_or(0, |transaction| transaction.held_bytes);
        self.slot.hold(input_bytes + queued + self.output.held_bytes())
    }

    pub fn end_with(&mut self, reply: &Reply) {
        self.output.push(reply);
        self.is_closing = true;
    }

    /// Whether so much is unsent that nothing more is added until the client reads.
    pub fn is_paused(&self) -> bool {
        self.output.remaining() >= if self.has_token() { OUTPUT_PAUSE } else { OUTPUT_PAUSE_WITHOUT_TOKEN }
    }

    /// Queues the result of a finished `AWAIT` and any subscribed messages. Returns whether the next request
    /// can be executed now.
    pub fn deliver_pending(&mut self) -> bool {
        if let (Some(outcome), Some((scope, _))) = (self.subscriptions.take_outcome(), &self.authentication) {
            self.subscriptions.stop_waiting(&mut scope.access());
            self.send(outcome);
        }
        while !self.is_paused() {
            let Some(message) = self.subscriptions.take_message() else {
                return !self.is_closing && !self.subscriptions.is_waiting();
            };
            self.send(message);
        }
        false
    }

    fn send(&mut self, mut reply: Reply) {
        self.preferences.adapt(&mut reply, &self.store);
        self.output.push(&reply);
    }

    pub fn execute(&mut self, request: &[&[u8]]) {
        let Some((name, arguments)) = request.split_first() else { return };
        let outcome = Command::find(name, arguments.len()).and_then(|command| self.run(command, arguments));
        let Err(mut error) = outcome else { return };
        if let Some(transaction) = &mut self.transaction {
            transaction.is_aborted = true;
        }
        // Clients consider a transaction ended after any `EXEC`, even one that is refused.
        if name.eq_ignore_ascii_case(b"exec") && self.transaction.take().is_some() {
            error = transaction::discarded();
        }
        self.output.push(&error);
    }

    fn run(&mut self, command: Command, arguments: &[&[u8]]) -> Result<(), Reply> {
        // In RESP2 a client could not tell a reply from a message.
        let only_listens = self.subscriptions.is_subscribed() && !self.output.is_resp3;
        let Some((scope, task)) = &self.authentication else {
            return self.run_on_session(command, arguments);
        };
        let reply = match (command, &mut self.transaction) {
            (Command::Subscribe(by), None) => {
                let confirmations = self.subscriptions.subscribe(&mut scope.access(), by, arguments, task)?;
                return self.send_all(confirmations);
            }
            (Command::Unsubscribe(by), None) => {
                let confirmations = self.subscriptions.unsubscribe(&mut scope.access(), by, arguments);
                return self.send_all(confirmations);
            }
            (Command::Quit | Command::Reset, _) => return self.run_on_session(command, arguments),
            (Command::Ping, _) if only_listens => Reply::Array(vec![
                Reply::text("pong"),
                Reply::text(arguments.first().copied().unwrap_or_default()),
            ]),
            _ if only_listens => {
                return Err(Reply::error("a subscriber may only (un)subscribe, PING, RESET or QUIT"));
            }
            (Command::Plain(operation), None) => operation(&mut scope.access(), arguments)?,
            (Command::Plain(operation), Some(transaction)) => transaction.queue(operation, arguments)?,
            (Command::Ping, _) => return self.run(Command::Plain(commands::ping), arguments),
            (Command::Await, None) => {
                let at_once = self.subscriptions.start_waiting(&mut scope.access(), arguments)?;
                return self.send_all(at_once);
            }
            (Command::Multi, Some(_)) => Reply::error("MULTI calls can not be nested"),
            (Command::Multi, transaction) => {
                *transaction = Some(Transaction::default());
                Reply::OK
            }
            (Command::Exec, transaction) => transaction
                .take()
                .ok_or_else(|| Reply::error("EXEC without MULTI"))?
                .run(&mut scope.access())?,
            (Command::Discard, transaction) => {
                transaction.take().map_or_else(|| Reply::error("DISCARD without MULTI"), |_| Reply::OK)
            }
            (_, Some(_)) => return Err(Reply::error("this command cannot be part of a transaction")),
            (_, None) => return self.run_on_session(command, arguments),
        };
        self.send_all([reply])
    }

    fn send_all(&mut self, replies: impl IntoIterator<Item = Reply>) -> Result<(), Reply> {
        replies.into_iter().for_each(|reply| self.send(reply));
        Ok(())
    }

    fn run_on_session(&mut self, command: Command, arguments: &[&[u8]]) -> Result<(), Reply> {
        let reply = match command {
            Command::Auth => self.authenticate(arguments)?,
            Command::Hello => self.hello(arguments)?,
            Command::Client if self.has_token() => {
                self.preferences.client_command(self.slot.id, arguments[0], &arguments[1..])?
            }
            Command::Reset if self.has_token() => self.reset(),
            Command::Quit => {
                self.is_closing = true;
                Reply::OK
            }
            _ => return Err(Self::token_required()),
        };
        self.send_all([reply])
    }

    fn authenticate(&mut self, arguments: &[&[u8]]) -> CommandResult {
        if self.subscriptions.is_subscribed() {
            return Err(Reply::error("a subscriber cannot change its token"));
        }
        let scope = match arguments {
            [token] | [b"default", token] => self.store.admit(token),
            _ => None,
        };
        let (scope, task) =
            scope.and_then(|scope| Some((scope, self.slot.mark_authenticated()?))).ok_or_else(|| {
                Reply::Error(
                    "WRONGPASS the token is wrong, or the case that it was given to has ended".into(),
                )
            })?;
        self.log_out();
        scope.access().attach(self.slot.id, task.clone());
        self.authentication = Some((scope, task));
        Ok(Reply::OK)
    }

    fn log_out(&mut self) {
        if let Some((scope, _)) = self.authentication.take() {
            let mut access = scope.access();
            self.subscriptions.stop_waiting(&mut access);
            access.detach(self.slot.id);
        }
    }

    fn hello(&mut self, arguments: &[&[u8]]) -> CommandResult {
        let Hello { is_resp3, credentials, name } = Hello::parse(arguments)?;
        credentials.map(|credentials| self.authenticate(&credentials)).transpose()?;
        name.map(|name| self.preferences.set_name(name)).transpose()?;
        self.output.is_resp3 = is_resp3.unwrap_or(self.output.is_resp3);
        Ok(greeting(self.slot.id, self.output.is_resp3))
    }

    /// Returns the connection to its initial, unauthenticated state.
    fn reset(&mut self) -> Reply {
        self.log_out();
        self.slot.mark_evictable();
        (self.subscriptions, self.transaction) = (Subscriptions::new(self.slot.id), None);
        (self.preferences, self.output.is_resp3) = (Preferences::default(), false);
        Reply::Status("RESET".into())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.log_out();
        self.store.flush();
    }
}
