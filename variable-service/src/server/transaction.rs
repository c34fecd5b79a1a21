//! The commands between `MULTI` and `EXEC`, which then run with no other write among them.

use super::commands::Operation;
use super::errors::CommandResult;
use crate::protocol::Reply;
use crate::store::StoreGuard;

const MAX_QUEUED: usize = 64 * 1024 * 1024;
const MAX_REPLY_ITEMS: usize = 2_000_000;

/// The commands that a client has queued since `MULTI`.
#[derive(Default)]
pub struct Transaction {
    queue: Vec<(Operation, Vec<Vec<u8>>)>,
    pub held_bytes: usize,
    /// A command could not be queued, so none of them will run.
    pub is_aborted: bool,
}

impl Transaction {
    pub fn queue(&mut self, operation: Operation, arguments: &[&[u8]]) -> CommandResult {
        let size = |bytes: &&[u8]| bytes.len() + size_of::<Vec<u8>>();
        let needed =
            self.held_bytes + size_of::<(Operation, Vec<u8>)>() + arguments.iter().map(size).sum::<usize>();
        if needed > MAX_QUEUED {
            return Err(Reply::error("a transaction may hold 64 MiB at most"));
        }
        self.held_bytes = needed;
        self.queue.push((operation, arguments.iter().map(|bytes| bytes.to_vec()).collect()));
        Ok(Reply::Status("QUEUED".into()))
    }

    pub fn run(self, access: &mut StoreGuard) -> CommandResult {
        if self.is_aborted {
            return Err(discarded());
        }
        // The reply's size is limited, because short requests can have long replies and the client cannot
        // read any until all have run.
        let mut items = 0;
        let run = |(operation, arguments): &(Operation, Vec<Vec<u8>>)| {
            if items > MAX_REPLY_ITEMS {
                return Reply::error("not run: the transaction's reply is too long");
            }
            let arguments: Vec<_> = arguments.iter().map(Vec::as_slice).collect();
            let reply = operation(access, &arguments).unwrap_or_else(|error| error);
            items += count_items(&reply);
            reply
        };
        Ok(Reply::Array(self.queue.iter().map(run).collect()))
    }
}

pub fn discarded() -> Reply {
    Reply::Error("EXECABORT Transaction discarded because of previous errors.".into())
}

fn count_items(reply: &Reply) -> usize {
    match reply {
        Reply::Array(items) => items.iter().map(count_items).sum(),
        _ => 1,
    }
}
