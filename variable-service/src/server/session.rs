//! One client's state, and what each of its requests does in that state.

use super::answer::{Answer, syntax_error, valid_name};
use super::commands::{self, Command, PROTOCOL_LEVEL};
use super::crowd::Seat;
use super::subscriptions::Events;
use super::transaction::Transaction;
use crate::protocol::{Output, Reply};
use crate::{Scope, Secrets, Store};
use bytes::Buf;
use std::borrow::Cow;
use tokio::task::AbortHandle;

const OUTPUT_PAUSE: usize = 96 * 1024;
const OUTPUT_PAUSE_WITHOUT_TOKEN: usize = 4 * 1024;

pub struct Session {
    pub output: Output,
    pub events: Events,
    pub is_closing: bool,
    pub seat: Seat,
    store: Store,
    /// What the client's token gives, and the means to drop the client.
    admission: Option<(Scope, AbortHandle)>,
    transaction: Option<Transaction>,
    name: Option<String>,
    masks_secrets: bool,
}

impl Session {
    pub fn new(store: Store, seat: Seat) -> Self {
        Self {
            output: Output::default(),
            events: Events::new(seat.id),
            is_closing: false,
            store,
            seat,
            admission: None,
            transaction: None,
            name: None,
            masks_secrets: false,
        }
    }

    pub fn has_token(&self) -> bool {
        self.admission.is_some()
    }

    pub fn token_required() -> Reply {
        Reply::Error("NOAUTH Authentication required: send AUTH and the token in COMMANDER_VARS".into())
    }

    /// States the memory in use, and tells whether more input may be read now.
    pub fn account_for(&mut self, input_bytes: usize) -> bool {
        let queued = self.transaction.as_ref().map_or(0, |transaction| transaction.held_bytes);
        self.seat.hold(input_bytes + queued + self.output.held_bytes())
    }

    pub fn end_with(&mut self, reply: &Reply) {
        self.output.push(reply);
        self.is_closing = true;
    }

    /// Whether so much is unsent that nothing more is added until the client reads.
    pub fn is_paused(&self) -> bool {
        self.output.remaining() >= if self.has_token() { OUTPUT_PAUSE } else { OUTPUT_PAUSE_WITHOUT_TOKEN }
    }

    /// Passes on what has arrived. Tells whether a request can be answered now.
    pub fn catch_up(&mut self) -> bool {
        if let (Some(outcome), Some((scope, _))) = (self.events.take_outcome(), &self.admission) {
            self.events.stop_waiting(&mut scope.access());
            self.send(outcome);
        }
        while !self.is_paused() {
            let Some(message) = self.events.take_message() else {
                return !self.is_closing && !self.events.is_waiting();
            };
            self.send(message);
        }
        false
    }

    fn send(&mut self, mut reply: Reply) {
        if self.masks_secrets {
            mask(&mut reply, &self.store.secrets());
        }
        self.output.push(&reply);
    }

    pub fn execute(&mut self, request: &[&[u8]]) {
        let Some((name, arguments)) = request.split_first() else { return };
        let outcome = Command::find(name, arguments.len()).and_then(|command| self.run(command, arguments));
        if let Err(error) = outcome {
            if let Some(transaction) = &mut self.transaction {
                transaction.is_spoiled = true;
            }
            self.output.push(&error);
        }
    }

    fn run(&mut self, command: Command, arguments: &[&[u8]]) -> Result<(), Reply> {
        // In RESP2 a client could not tell a reply from a message.
        let only_listens = self.events.is_subscribed() && !self.output.is_resp3;
        let Some((scope, task)) = &self.admission else { return self.run_on_session(command, arguments) };
        let reply = match (command, &mut self.transaction) {
            (Command::Subscribe(by), None) => {
                let confirmations = self.events.subscribe(&mut scope.access(), by, arguments, task)?;
                return self.send_all(confirmations);
            }
            (Command::Unsubscribe(by), None) => {
                let confirmations = self.events.unsubscribe(&mut scope.access(), by, arguments);
                return self.send_all(confirmations);
            }
            (Command::Quit, _) => return self.run_on_session(command, arguments),
            (Command::Ping, _) if only_listens => Reply::Array(vec![
                Reply::text("pong"),
                Reply::text(arguments.first().copied().unwrap_or_default()),
            ]),
            _ if only_listens => {
                return Err(Reply::error("a subscriber may only (un)subscribe, PING or QUIT"));
            }
            (Command::Plain(operation), None) => operation(&mut scope.access(), arguments)?,
            (Command::Plain(operation), Some(transaction)) => transaction.queue(operation, arguments)?,
            (Command::Ping, _) => return self.run(Command::Plain(commands::ping), arguments),
            (Command::Await, None) => {
                let at_once = self.events.start_waiting(&mut scope.access(), arguments)?;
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
            Command::Client if self.has_token() => self.client(arguments)?,
            Command::Quit => {
                self.is_closing = true;
                Reply::OK
            }
            _ => return Err(Self::token_required()),
        };
        self.send_all([reply])
    }

    fn authenticate(&mut self, arguments: &[&[u8]]) -> Answer {
        if self.events.is_subscribed() {
            return Err(Reply::error("a subscriber cannot change its token"));
        }
        let scope = match arguments {
            [token] | [b"default", token] => self.store.admit(token),
            _ => None,
        };
        let (scope, task) =
            scope.and_then(|scope| Some((scope, self.seat.recognise()?))).ok_or_else(|| {
                Reply::Error(
                    "WRONGPASS the token is wrong, or the case that it was given to has ended".into(),
                )
            })?;
        self.leave();
        scope.access().attach(self.seat.id, task.clone());
        self.admission = Some((scope, task));
        Ok(Reply::OK)
    }

    fn leave(&mut self) {
        if let Some((scope, _)) = self.admission.take() {
            let mut access = scope.access();
            self.events.stop_waiting(&mut access);
            access.detach(self.seat.id);
        }
    }

    fn hello(&mut self, arguments: &[&[u8]]) -> Answer {
        let (is_resp3, mut options) = match arguments {
            [] => (self.output.is_resp3, arguments),
            [b"2", options @ ..] => (false, options),
            [b"3", options @ ..] => (true, options),
            _ => return Err(Reply::Error("NOPROTO unsupported protocol version".into())),
        };
        while let [option, rest @ ..] = options {
            options = match (option.to_ascii_uppercase().as_slice(), rest) {
                (b"AUTH", [user, token, rest @ ..]) => self.authenticate(&[user, token]).map(|_| rest)?,
                (b"SETNAME", [name, rest @ ..]) => self.client(&[option, name]).map(|_| rest)?,
                _ => return Err(syntax_error()),
            };
        }
        self.output.is_resp3 = is_resp3;
        let facts = [
            ("server", Reply::text("commander")),
            ("version", Reply::text(PROTOCOL_LEVEL)),
            ("proto", Reply::Integer(if is_resp3 { 3 } else { 2 })),
            ("id", Reply::Integer(self.seat.id as i64)),
            ("mode", Reply::text("standalone")),
            ("role", Reply::text("master")),
            ("modules", Reply::Array(Vec::new())),
        ];
        Ok(Reply::Map(facts.into_iter().flat_map(|(name, fact)| [Reply::text(name), fact]).collect()))
    }

    fn client(&mut self, arguments: &[&[u8]]) -> Answer {
        match (arguments[0].to_ascii_uppercase().as_slice(), &arguments[1..]) {
            (b"ID", []) => return Ok(Reply::Integer(self.seat.id as i64)),
            (b"GETNAME", []) => return Ok(self.name.as_ref().map_or(Reply::Null, Reply::text)),
            (b"SETNAME", [name]) => self.name = Some(valid_name(name)?.to_owned()),
            (b"SETINFO", [_, _]) => (),
            (b"MASK-SECRETS", []) => self.masks_secrets = true,
            _ => {
                return Err(Reply::error(
                    "unknown subcommand or wrong number of arguments for 'client' command",
                ));
            }
        }
        Ok(Reply::OK)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.leave();
        self.store.flush();
    }
}

fn mask(reply: &mut Reply, secrets: &Secrets) {
    match reply {
        Reply::Bulk(bytes) => {
            if let Cow::Owned(masked) = secrets.mask(bytes) {
                *bytes = masked.into();
            }
        }
        Reply::Array(items) => items.iter_mut().for_each(|item| mask(item, secrets)),
        // The first item says what kind of message it is.
        Reply::Push(items) => items.iter_mut().skip(1).for_each(|item| mask(item, secrets)),
        _ => (),
    }
}
