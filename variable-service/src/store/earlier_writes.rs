//! Reads the trace backwards, for the few writes just before some place in it.

use super::history::{Visibility, Write};
use super::mark::Mark;
use super::state::SharedState;
use crate::trace::Line;
use std::io;

const BLOCK: u64 = 64 << 10;

/// At most `most` writes to these names, the newest first, from `end` back to the byte position `start`.
pub(super) fn read(
    core: &SharedState,
    visibility: &Visibility,
    names: &[String],
    (start, end): (u64, &Mark),
    most: usize,
) -> io::Result<Vec<Write>> {
    let (mut found, mut sequence) = (Vec::new(), end.sequence);
    // `unread` holds the bytes from `position` up to the last line that was looked at.
    let (mut position, mut unread) = (end.position, Vec::new());
    while found.len() < most && (position > start || !unread.is_empty()) {
        let line_start = memchr::memrchr(b'\n', &unread[..unread.len().saturating_sub(1)]).map(|at| at + 1);
        let Some(line_start) = line_start.or((position <= start).then_some(0)) else {
            let length = BLOCK.max(unread.len() as u64).min(position - start);
            position -= length;
            unread = [read_exactly(core, position, length as usize)?, unread].concat();
            continue;
        };
        if let Line::Write(record) = Line::parse(&unread[line_start..])? {
            if visibility.sees(&record) && names.iter().any(|name| *name == record.name) {
                found.push(Write::of(core, record, sequence)?);
            }
            // The writes from before a `resume` have no sequence numbers.
            sequence = sequence.saturating_sub(1);
        }
        unread.truncate(line_start);
    }
    Ok(found)
}

fn read_exactly(core: &SharedState, position: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        if core.lock().log.read(position + bytes.len() as u64, &mut bytes)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    bytes.truncate(length);
    Ok(bytes)
}
