//! Writes the journal of a merged run: its plan, then each shard's events whole, then the monitors.
//!
//! Shards are written one after another, not interleaved. An event belongs to the latest attempt of its
//! schedule, and the event that ends a dead shard must close only that shard's open steps.

use super::driver_versions::DriverVersions;
use super::monitors::ShardMonitors;
use super::shard_folder;
use super::traces::{self, ShardTrace};
use super::translator::EventTranslator;
use crate::record::{Entry, Event, Journal, Results, RunFolder, read_entries};

const EVENTS_PER_WRITE: usize = 512;

/// Builds the journal and the results of a merged run, one shard at a time.
pub struct Merger {
    pub folder: RunFolder,
    pub results: Results,
    pub drivers: DriverVersions,
    journal: Journal,
    unflushed: usize,
    monitors: ShardMonitors,
    pub traces: Vec<ShardTrace>,
}

impl Merger {
    /// Starts the journal with `initial_events`, which holds the run's start and its planned cases.
    pub fn begin(folder: RunFolder, journal: Journal, initial_events: Vec<Event>) -> Result<Self, String> {
        let results = Results::backed_by(&folder.journal())
            .map_err(|cause| format!("cannot open the journal: {cause}"))?;
        let (drivers, monitors, traces) = Default::default();
        let mut merger = Self { folder, results, drivers, journal, unflushed: 0, monitors, traces };
        for event in initial_events.into_iter().chain([Event::PlanComplete]) {
            merger.record(Entry { time: 0.0, event })?;
        }
        merger.sync()?;
        Ok(merger)
    }

    /// Adds a shard that has ended and is already inside the merged run's folder, and returns the shard's own
    /// results. `cause_of_death` says what ended it, if it did not finish. If this fails, the events that could be
    /// read have still been added.
    pub fn add(&mut self, number: u32, cause_of_death: Option<String>) -> Result<Results, String> {
        let folder = RunFolder::open(&self.folder.shown().join(shard_folder(number)))
            .map_err(|cause| cause.to_string())?;
        let (mut own, mut translator) = (Results::default(), EventTranslator::of_shard(number));
        let read = read_entries(&folder.journal(), |entry| self.copy_entry(entry, &mut own, &mut translator));
        if !own.finished && !own.schedules.is_empty() {
            let event = cause_of_death.map_or_else(Event::killed, |reason| Event::Interrupted { reason });
            self.copy_entry(Entry { time: own.duration, event }, &mut own, &mut translator)?;
        }
        self.drivers.add_shard(number, &own);
        self.monitors.add_shard(number, &own, &translator);
        self.traces.push(ShardTrace { number, folder, offset: translator.offset() });
        read.map_err(|cause| cause.to_string())?;
        self.sync().map(|()| own)
    }

    /// Refuses `parts` that ran different versions of a driver, or with `mixed` records that they did.
    pub fn check_drivers(&mut self, parts: &str, mixed: bool) -> Result<(), String> {
        for conflict in self.drivers.conflicts(parts) {
            if !mixed {
                return Err(format!(
                    "{conflict}, so they did not run the same test; --mixed takes them together"
                ));
            }
            let event = Event::Notice { message: format!("merged with --mixed: {conflict}") };
            self.record(Entry { time: self.results.duration, event })?;
        }
        Ok(())
    }

    pub fn merge_traces(&self) -> Result<(), String> {
        traces::interleave(&self.traces, &self.folder)
            .map_err(|cause| format!("cannot merge variables.jsonl: {cause}"))
    }

    /// Records each monitor's combined result for all the shards, and ends the journal.
    pub fn finish(&mut self) -> Result<(), String> {
        let monitor_cases = self.results.cases.iter().filter(|case| case.info.is_monitor);
        for id in monitor_cases.map(|case| case.info.id.clone()).collect::<Vec<_>>() {
            let entries = self.monitors.take(&id).entries(id, &self.results);
            entries.into_iter().try_for_each(|entry| self.record(entry))?;
        }
        self.close()
    }

    pub fn close(&mut self) -> Result<(), String> {
        self.record(Entry { time: self.results.duration, event: Event::RunFinished })?;
        self.sync()
    }

    /// Applies an entry to the results and appends it to the journal. The next `sync` reports a failed write.
    pub fn record(&mut self, entry: Entry) -> Result<(), String> {
        self.results
            .apply_line(entry.clone(), self.journal.next_line())
            .map_err(|cause| cause.to_string())?;
        self.journal.append(&entry);
        self.unflushed = (self.unflushed + 1) % EVENTS_PER_WRITE;
        if self.unflushed == 0 {
            let _ = self.journal.flush();
        }
        Ok(())
    }

    pub fn sync(&mut self) -> Result<(), String> {
        self.journal.sync().map_err(|cause| format!("cannot write the journal: {cause}"))
    }

    fn copy_entry(
        &mut self,
        entry: Entry,
        own: &mut Results,
        translator: &mut EventTranslator,
    ) -> Result<(), String> {
        own.apply(entry.clone()).map_err(|cause| cause.to_string())?;
        translator.translate(entry, &self.results).map_or(Ok(()), |entry| self.record(entry))
    }
}
