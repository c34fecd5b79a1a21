//! Merges the shards' `variables.jsonl` files into one, ordered by time.

use crate::monitor::shards;
use crate::record::RunFolder;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::time::Duration;
use variable_service::trace::{Line, Reader, Record};

/// The location and time offset of the trace of one shard or rerun.
pub struct ShardTrace {
    pub number: u32,
    pub folder: RunFolder,
    /// When the shard began, on the merged run's clock.
    pub offset: Duration,
}

struct TraceCursor<'a> {
    source: &'a ShardTrace,
    reader: Reader<BufReader<File>>,
    next_line: Vec<u8>,
}

/// Writes the merged trace. A mark is written wherever the shard changes, so that a replay can keep the
/// writes of different shards apart.
pub fn interleave(sources: &[ShardTrace], merged: &RunFolder) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, File::create(merged.trace())?);
    let mut cursors = sources.iter().map(TraceCursor::open).collect::<io::Result<Vec<_>>>()?;
    let mut due = BinaryHeap::new();
    for (position, cursor) in cursors.iter_mut().enumerate() {
        due.extend(cursor.advance()?.map(|time| Reverse((time, position))));
    }
    let (mut current, mut mark) = (None, Vec::new());
    while let Some(Reverse((time, position))) = due.pop() {
        let cursor = &mut cursors[position];
        if current.replace(position) != Some(position) {
            mark.clear();
            Line::Mark { time, mark: shards::mark(cursor.source.number).into() }.encode(&mut mark);
            output.write_all(&mark)?;
        }
        output.write_all(&cursor.next_line)?;
        due.extend(cursor.advance()?.map(|time| Reverse((time, position))));
    }
    output.into_inner()?.sync_data()
}

impl<'a> TraceCursor<'a> {
    fn open(source: &'a ShardTrace) -> io::Result<Self> {
        let file = File::open(source.folder.trace()).map_err(|cause| source.add_context(cause))?;
        Ok(Self { source, reader: Reader::new(BufReader::new(file)), next_line: Vec::new() })
    }

    /// Reads a line, and returns its time.
    fn advance(&mut self) -> io::Result<Option<Duration>> {
        let Some(mut line) = self.reader.next_line().map_err(|cause| self.source.add_context(cause))? else {
            return Ok(None);
        };
        // A run that was merged from shards has marks of its own, which must not clash with those of its reruns.
        if let Line::Mark { mark, .. } = &mut line
            && let Some(shard) = shards::marked_by(mark)
        {
            *mark = shards::mark(self.source.number + shard).into();
        }
        let (Line::Write(Record { time, .. }) | Line::Mark { time, .. }) = &mut line;
        *time = time.saturating_add(self.source.offset);
        self.next_line.clear();
        line.encode(&mut self.next_line);
        Ok(Some(line.time()))
    }
}

impl ShardTrace {
    fn add_context(&self, cause: io::Error) -> io::Error {
        io::Error::new(cause.kind(), format!("that of shard {}: {cause}", self.number))
    }
}
