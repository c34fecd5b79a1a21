//! The table of commands: their names, how many arguments they take, and what runs them.

use super::errors::{CommandResult, not_an_integer, unknown, wrong_count};
use super::hello::PROTOCOL_LEVEL;
use super::subscriptions::TopicKind;
use super::variables;
use crate::glob;
use crate::protocol::{Reply, integer};
use crate::store::StoreGuard;

const ANY: usize = usize::MAX;

/// A command's implementation, which takes the locked store and the arguments.
pub type Operation = fn(&mut StoreGuard, &[&[u8]]) -> CommandResult;

/// A command that the server knows.
#[derive(Clone, Copy)]
pub enum Command {
    /// A command that needs only the store, and so can be part of a transaction.
    Plain(Operation),
    Auth,
    Hello,
    Quit,
    Reset,
    Ping,
    Client,
    Await,
    Subscribe(TopicKind),
    Unsubscribe(TopicKind),
    Multi,
    Exec,
    Discard,
}

impl Command {
    pub fn find(name: &[u8], argument_count: usize) -> Result<Self, Reply> {
        let mut lower = [0; 16];
        let lower = lower.get_mut(..name.len()).ok_or_else(|| unknown("command", name))?;
        lower.copy_from_slice(name);
        lower.make_ascii_lowercase();
        let (command, counts) = match &*lower {
            b"set" => (Self::Plain(variables::set), 2..=ANY),
            b"get" => (Self::Plain(variables::get), 1..=1),
            b"setnx" => (Self::Plain(variables::set_if_unset), 2..=2),
            b"mget" => (Self::Plain(variables::get_many), 1..=ANY),
            b"mset" => (Self::Plain(variables::set_many), 2..=ANY),
            b"del" | b"unlink" => (Self::Plain(variables::delete), 1..=ANY),
            b"exists" => (Self::Plain(variables::exists), 1..=ANY),
            b"incr" => (Self::Plain(variables::increase), 1..=1),
            b"incrby" => (Self::Plain(variables::increase), 2..=2),
            b"decr" => (Self::Plain(variables::decrease), 1..=1),
            b"decrby" => (Self::Plain(variables::decrease), 2..=2),
            b"keys" => (Self::Plain(variables::keys), 1..=1),
            b"scan" => (Self::Plain(variables::scan), 1..=ANY),
            b"dbsize" => (Self::Plain(variables::count), 0..=0),
            b"type" => (Self::Plain(variables::kind), 1..=1),
            b"explain" => (Self::Plain(variables::explain), 1..=1),
            b"report" => (Self::Plain(report), 2..=2),
            b"echo" => (Self::Plain(ping), 1..=1),
            b"select" => (Self::Plain(select), 1..=1),
            b"info" => (Self::Plain(info), 0..=ANY),
            b"config" => (Self::Plain(config), 1..=ANY),
            b"command" => (Self::Plain(describe_commands), 0..=ANY),
            // Connection pools send this before they reuse a connection.
            b"unwatch" => (Self::Plain(|_, _| Ok(Reply::OK)), 0..=0),
            b"auth" => (Self::Auth, 1..=2),
            b"hello" => (Self::Hello, 0..=ANY),
            b"quit" => (Self::Quit, 0..=ANY),
            b"reset" => (Self::Reset, 0..=0),
            b"ping" => (Self::Ping, 0..=1),
            b"client" => (Self::Client, 1..=ANY),
            b"await" => (Self::Await, 2..=3),
            b"subscribe" => (Self::Subscribe(TopicKind::Name), 1..=ANY),
            b"psubscribe" => (Self::Subscribe(TopicKind::Pattern), 1..=ANY),
            b"unsubscribe" => (Self::Unsubscribe(TopicKind::Name), 0..=ANY),
            b"punsubscribe" => (Self::Unsubscribe(TopicKind::Pattern), 0..=ANY),
            b"multi" => (Self::Multi, 0..=0),
            b"exec" => (Self::Exec, 0..=0),
            b"discard" => (Self::Discard, 0..=0),
            b"publish" => {
                return Err(Reply::error("use SET: every write reaches the subscribers of its name"));
            }
            _ => return Err(unknown("command", name)),
        };
        if counts.contains(&argument_count) { Ok(command) } else { Err(wrong_count(lower)) }
    }
}

pub fn ping(_: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    Ok(arguments.first().map_or(Reply::Status("PONG".into()), Reply::text))
}

fn report(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    access.report(&String::from_utf8_lossy(arguments[0]), arguments[1]).map_err(Reply::error)?;
    Ok(Reply::OK)
}

fn select(_: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    match integer(arguments[0]).ok_or_else(not_an_integer)? {
        0 => Ok(Reply::OK),
        _ => Err(Reply::error("DB index is out of range")),
    }
}

/// Answers `COMMAND` with an empty result, in the shape that each subcommand has in Redis.
fn describe_commands(_: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    Ok(match arguments.first().map(|subcommand| subcommand.to_ascii_uppercase()).as_deref() {
        Some(b"COUNT") => Reply::Integer(0),
        Some(b"DOCS") => Reply::Map(Vec::new()),
        Some(b"INFO") => Reply::Array(arguments[1..].iter().map(|_| Reply::Null).collect()),
        _ => Reply::Array(Vec::new()),
    })
}

fn info(_: &mut StoreGuard, _: &[&[u8]]) -> CommandResult {
    Ok(Reply::text(format!(
        "# Server\r\nredis_version:{PROTOCOL_LEVEL}\r\nredis_mode:standalone\r\nloading:0\r\nrole:master\r\n"
    )))
}

/// Answers what `redis-benchmark` and StackExchange.Redis ask.
fn config(_: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    if !arguments[0].eq_ignore_ascii_case(b"get") {
        return Err(Reply::error("the variable service has no settings"));
    }
    let settings = [["save", ""], ["appendonly", "yes"], ["databases", "1"]].into_iter();
    let patterns: Vec<_> = arguments[1..].iter().map(|pattern| pattern.to_ascii_lowercase()).collect();
    let asked =
        settings.filter(|[name, _]| patterns.iter().any(|pattern| glob::matches(pattern, name.as_bytes())));
    Ok(Reply::Map(asked.flatten().map(Reply::text).collect()))
}
