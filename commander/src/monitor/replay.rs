//! Gives a recording to a panel. The file is parsed on a thread of its own, a batch ahead.

use super::marker::Marker;
use super::panel::{Origin, Panel};
use super::shards;
use crate::input::{Micros, TableError, TraceLine, read_trace};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::mpsc;

const BATCH: usize = 2048;
const BATCH_BYTES: usize = 1 << 18;
const BATCHES_AHEAD: usize = 4;

#[derive(Default)]
struct Batch {
    values: Vec<u8>,
    events: Vec<(Micros, TraceEvent)>,
}

enum TraceEvent {
    Write {
        route: usize,
        value: Range<usize>,
        origin: Origin,
    },
    Mark(Marker),
    /// The writes that follow belong to this shard.
    Shard(Option<u32>),
}

/// Monitoring ends with the recording, unless a mark in it has ended it before.
/// Each shard of a merged run is given to a `fresh` panel of its own, and those are returned.
pub fn replay(
    trace: impl Read + Send,
    starting_writer: &str,
    panel: &mut Panel,
    fresh: impl Fn() -> Panel,
) -> Result<BTreeMap<u32, Panel>, TableError> {
    let routes = panel.routes().clone();
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    let parse = move || {
        let (mut batch, mut end) = (Batch::default(), None);
        let (mut shard, mut ends) = (None, BTreeMap::new());
        read_trace(trace, &mut |time, line| {
            let time_before = end.replace(time);
            let event = match line {
                TraceLine::Write { name, value, writer } => routes.get(name).map(|&route| {
                    let start = batch.values.len();
                    batch.values.extend_from_slice(value);
                    let origin = if writer == starting_writer.as_bytes() {
                        Origin::StartingValue
                    } else {
                        Origin::Written
                    };
                    TraceEvent::Write { route, value: start..batch.values.len(), origin }
                }),
                TraceLine::Mark(text) if shards::marked_by(text).is_some() => {
                    ends.insert(std::mem::replace(&mut shard, shards::marked_by(text)), time_before);
                    Some(TraceEvent::Shard(shard))
                }
                TraceLine::Mark(text) => Marker::parse(text).map(TraceEvent::Mark),
                TraceLine::Deletion => None,
            };
            batch.events.extend(event.map(|event| (time, event)));
            if batch.events.len() >= BATCH || batch.values.len() >= BATCH_BYTES {
                // The receiver lives until this thread has ended.
                let _ = sender.send(std::mem::take(&mut batch));
            }
        })?;
        ends.insert(shard, end);
        for (shard, end) in ends.into_iter().filter_map(|(shard, end)| Some((shard, end?))) {
            batch
                .events
                .extend([(end, TraceEvent::Shard(shard)), (end, TraceEvent::Mark(Marker::MonitoringEnded))]);
        }
        let _ = sender.send(batch);
        Ok(())
    };
    std::thread::scope(|scope| {
        let parsing = scope.spawn(parse);
        let mut of_shards = BTreeMap::new();
        let mut current = &mut *panel;
        for Batch { values, events } in batches {
            let values = Bytes::from(values);
            for (time, event) in events {
                match event {
                    TraceEvent::Write { route, value, origin } => {
                        current.write(route, time, &values.slice(value), origin)
                    }
                    TraceEvent::Mark(marker) => current.mark(marker, time),
                    TraceEvent::Shard(Some(number)) => {
                        current = of_shards.entry(number).or_insert_with(&fresh)
                    }
                    TraceEvent::Shard(None) => current = &mut *panel,
                }
            }
        }
        parsing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| of_shards)
    })
}
