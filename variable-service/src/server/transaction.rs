//! The commands between `MULTI` and `EXEC`, which then run with no other write among them.

use super::answer::Answer;
use super::commands::Operation;
use crate::protocol::Reply;
use crate::store::Access;

const MAX_QUEUED: usize = 64 * 1024 * 1024;
const MAX_REPLY_ITEMS: usize = 2_000_000;

#[derive(Default)]
pub struct Transaction {
    queue: Vec<(Operation, Vec<Vec<u8>>)>,
    pub held_bytes: usize,
    /// A command could not be queued, so none of them will run.
    pub is_spoiled: bool,
}

impl Transaction {
    pub fn queue(&mut self, operation: Operation, arguments: &[&[u8]]) -> Answer {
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

    pub fn run(self, access: &mut Access) -> Answer {
        if self.is_spoiled {
            return Err(discarded());
        }
        // A short request can ask for a long reply, and here the client has no chance to read between them.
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
