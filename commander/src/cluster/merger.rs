//! Writes the journal of a merged run: its plan, then each shard's events whole, then the monitors.
//!
//! Shards follow one another, because an event belongs to the latest attempt of its schedule, and because
//! the end of a dead shard must close its own open work and no other's.

use super::drivers::Drivers;
use super::shard_folder;
use super::traces::{self, Source};
use super::translation::Translation;
use super::watches::Watches;
use crate::record::{Entry, Event, Journal, Results, RunFolder, read_entries};
use std::time::Duration;

const EVENTS_PER_WRITE: usize = 512;

pub struct Merger {
    pub folder: RunFolder,
    pub results: Results,
    pub drivers: Drivers,
    journal: Journal,
    unwritten: usize,
    watches: Watches,
    traces: Vec<Source>,
}

impl Merger {
    /// `opening` is the start of the run and the announcement of its cases.
    pub fn begin(folder: RunFolder, journal: Journal, opening: Vec<Event>) -> Result<Self, String> {
        let (results, drivers, watches, traces) = Default::default();
        let mut merger = Self { folder, results, drivers, journal, unwritten: 0, watches, traces };
        for event in opening.into_iter().chain([Event::PlanComplete]) {
            merger.record(Entry { time: 0.0, event })?;
        }
        merger.sync()?;
        Ok(merger)
    }

    /// Takes in a shard that lies in the folder and has ended. `death` is what ended it, if it did not finish.
    /// Returns its own results. After an error, all of it that could be read has been taken in.
    pub fn add(&mut self, number: u32, death: Option<String>) -> Result<Results, String> {
        let folder = RunFolder::open(&self.folder.shown().join(shard_folder(number)))
            .map_err(|cause| cause.to_string())?;
        let (mut own, mut translation) = (Results::default(), Translation::of_shard(number));
        let read = read_entries(&folder.journal(), |entry| self.retell(entry, &mut own, &mut translation));
        if !own.finished && !own.schedules.is_empty() {
            let event = death.map_or_else(Event::killed, |reason| Event::Interrupted { reason });
            self.retell(Entry { time: own.duration, event }, &mut own, &mut translation)?;
        }
        self.drivers.note(number, &own);
        self.watches.note(number, &own, &translation);
        let offset = Duration::from_micros((translation.offset() * 1e6).round() as u64);
        self.traces.push(Source { number, folder, offset });
        read.map_err(|cause| cause.to_string())?;
        self.sync().map(|()| own)
    }

    pub fn weave_traces(&self) -> Result<(), String> {
        traces::weave(&self.traces, &self.folder)
            .map_err(|cause| format!("cannot merge variables.jsonl: {cause}"))
    }

    pub fn finish(&mut self) -> Result<(), String> {
        let monitors = self.results.cases.iter().filter(|case| case.info.is_monitor);
        for id in monitors.map(|case| case.info.id.clone()).collect::<Vec<_>>() {
            let entries = self.watches.take(&id).entries(id, &self.results);
            entries.into_iter().try_for_each(|entry| self.record(entry))?;
        }
        self.record(Entry { time: self.results.duration, event: Event::RunFinished })?;
        self.sync()
    }

    /// A failed write is told by the next `sync`.
    pub fn record(&mut self, entry: Entry) -> Result<(), String> {
        self.results.apply(entry.clone()).map_err(|cause| cause.to_string())?;
        self.journal.append(&entry);
        self.unwritten = (self.unwritten + 1) % EVENTS_PER_WRITE;
        if self.unwritten == 0 {
            let _ = self.journal.flush();
        }
        Ok(())
    }

    pub fn sync(&mut self) -> Result<(), String> {
        self.journal.sync().map_err(|cause| format!("cannot write the journal: {cause}"))
    }

    fn retell(
        &mut self,
        entry: Entry,
        own: &mut Results,
        translation: &mut Translation,
    ) -> Result<(), String> {
        own.apply(entry.clone()).map_err(|cause| cause.to_string())?;
        translation.translate(entry, &self.results).map_or(Ok(()), |entry| self.record(entry))
    }
}
