//! The result type of commands, and the error replies that several of them share.

use crate::limits::{LimitError, MAX_NAME};
use crate::protocol::Reply;

/// The result of a command. The error is a reply too, which lets a command use `?`.
pub type CommandResult = Result<Reply, Reply>;

impl From<LimitError> for Reply {
    fn from(cause: LimitError) -> Self {
        Self::error(cause)
    }
}

pub fn wrong_count(command: &[u8]) -> Reply {
    Reply::error(format_args!("wrong number of arguments for '{}' command", command.escape_ascii()))
}

/// The error for an unknown name, where `kind` is `command` or `subcommand`.
pub fn unknown(kind: &str, name: &[u8]) -> Reply {
    Reply::error(format_args!("unknown {kind} {}", quoted(name)))
}

/// Quotes a client's argument for an error message, shortened and escaped to fit on one line.
pub fn quoted(word: &[u8]) -> String {
    format!("'{}'", word[..word.len().min(64)].escape_ascii())
}

pub fn syntax_error() -> Reply {
    Reply::error("syntax error")
}

pub fn not_an_integer() -> Reply {
    Reply::error("value is not an integer or out of range")
}

/// Checks that the bytes are a valid variable name.
pub fn valid_name(bytes: &[u8]) -> Result<&str, Reply> {
    if bytes.len() > MAX_NAME {
        return Err(LimitError::NameTooLong.into());
    }
    str::from_utf8(bytes).map_err(|_| Reply::error("a variable's name must be UTF-8 text"))
}

pub fn valid_pattern(bytes: &[u8]) -> Result<&[u8], Reply> {
    if bytes.len() > MAX_NAME { Err(Reply::error("a pattern may be 1024 bytes at most")) } else { Ok(bytes) }
}
