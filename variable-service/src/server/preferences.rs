//! The `CLIENT` command, and how its settings change a client's replies.

use super::errors::{CommandResult, unknown, valid_name, wrong_count};
use crate::protocol::Reply;
use crate::secrets::Secrets;
use crate::store::Store;
use std::borrow::Cow;

/// The settings that one client has made with `CLIENT`.
#[derive(Default)]
pub struct Preferences {
    name: String,
    masks_secrets: bool,
    /// Whether deletions are sent as null. A client must ask for that, because Redis never sends a null
    /// message and many libraries crash on one.
    takes_null_messages: bool,
}

impl Preferences {
    pub fn client_command(&mut self, id: u64, subcommand: &[u8], arguments: &[&[u8]]) -> CommandResult {
        match (subcommand.to_ascii_lowercase().as_slice(), arguments) {
            (b"id", []) => return Ok(Reply::Integer(id as i64)),
            (b"getname", []) if self.name.is_empty() => return Ok(Reply::Null),
            (b"getname", []) => return Ok(Reply::text(&self.name)),
            (b"setname", [name]) => self.set_name(name)?,
            (b"setinfo", [_, _]) => (),
            (b"mask-secrets", []) => self.masks_secrets = true,
            (b"null-deletions", []) => self.takes_null_messages = true,
            (
                known @ (b"id" | b"getname" | b"setname" | b"setinfo" | b"mask-secrets" | b"null-deletions"),
                _,
            ) => {
                return Err(wrong_count(&[b"client|", known].concat()));
            }
            _ => return Err(unknown("subcommand", subcommand)),
        }
        Ok(Reply::OK)
    }

    pub fn set_name(&mut self, name: &[u8]) -> Result<(), Reply> {
        valid_name(name).map(|name| name.clone_into(&mut self.name))
    }

    pub fn adapt(&self, reply: &mut Reply, store: &Store) {
        if self.masks_secrets {
            mask(reply, &store.secrets());
        }
        if !self.takes_null_messages
            && let Reply::Push(items) = reply
            && let Some(deletion @ Reply::Null) = items.last_mut()
        {
            *deletion = Reply::text("");
        }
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
