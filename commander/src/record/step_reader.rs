//! Goes through all the steps of a run, reading those back from the journal that are not held in memory.

use super::step_index::{ENTRY_SIZE, IndexEntry, StepIndex, position_of};
use super::step_table::StepTable;
use super::{StepKey, StepResult};
use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::iter::{from_fn, successors};
use std::os::unix::fs::FileExt;

const BLOCK: u64 = 32 << 10;

/// Reads steps at constant memory. A step that cannot be read is left out, and
/// [`StepTable::read_back_failure`] then says why.
pub struct StepReader<'a> {
    table: &'a StepTable,
    index: RefCell<Window>,
    /// A loop's first and last lines lie far apart, so each kind of line has its own window.
    infos: RefCell<Window>,
    outcomes: RefCell<Window>,
}

/// Whether a walk includes the steps that were tried again, and those within them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tries {
    All,
    Standing,
}

impl StepTable {
    pub fn reader(&self) -> StepReader<'_> {
        let (index, infos, outcomes) = Default::default();
        StepReader { table: self, index, infos, outcomes }
    }

    /// Every step that was started, in the order of their starts, across the shards of a merged run too.
    pub fn in_order_of_time(&self) -> impl Iterator<Item = Cow<'_, StepResult>> {
        let starts = [0].into_iter().chain(self.restarts.iter().map(|key| key.0));
        let ends = self.restarts.iter().map(|key| key.0).chain([self.next_key().0]);
        let stretches = starts.zip(ends).map(|(start, end)| {
            let reader = self.reader();
            (start..end).filter_map(move |key| {
                reader.step(&reader.entry(StepKey(key)).filter(|it| !it.is_omitted())?)
            })
        });
        itertools::kmerge_by(stretches, |one: &Cow<StepResult>, other: &Cow<StepResult>| {
            one.started < other.started
        })
    }
}

impl<'a> StepReader<'a> {
    pub fn entry(&self, key: StepKey) -> Option<IndexEntry> {
        self.table.get(key).map(IndexEntry::of).or_else(|| {
            self.read_back(|index| match (index.unwritten.get(&key), &index.file) {
                (Some(entry), _) => Ok(*entry),
                (None, None) => Err(io::ErrorKind::NotFound.into()),
                (None, Some(file)) => {
                    let mut window = self.index.borrow_mut();
                    let bytes = window.read(file, position_of(key), |rest| {
                        (rest.len() >= ENTRY_SIZE).then_some(ENTRY_SIZE)
                    })?;
                    postcard::from_bytes(bytes).map_err(io::Error::other)
                }
            })
        })
    }

    /// Of every step of the run.
    pub fn entries(&self) -> impl Iterator<Item = IndexEntry> {
        (0..self.table.next_key().0).filter_map(|key| self.entry(StepKey(key)))
    }

    /// A step that is read back has no `children`; its `first_child` leads to them.
    pub fn step(&self, entry: &IndexEntry) -> Option<Cow<'a, StepResult>> {
        self.table.get(entry.key).map(Cow::Borrowed).or_else(|| {
            self.read_back(|index| {
                let info = self.infos.borrow_mut().parse_line(&index.journal, entry.info_line)?;
                Ok(Cow::Owned(StepResult {
                    outcome: self.outcomes.borrow_mut().parse_line(&index.journal, entry.outcome_line)?,
                    ended: Some(entry.ended),
                    first_child: entry.first_child,
                    retried: entry.is_retried(),
                    ..StepResult::new(info, entry.started, entry.is_omitted(), entry.info_line)
                }))
            })
        })
    }

    /// This step and those that follow it side by side.
    pub fn siblings(&self, first: Option<StepKey>) -> impl Iterator<Item = IndexEntry> + Clone {
        successors(first.and_then(|key| self.entry(key)), |entry| self.entry(entry.next_sibling?))
    }

    /// The same and all within them, each before its children.
    pub fn descend_entries(&self, first: Option<StepKey>, tries: Tries) -> impl Iterator<Item = IndexEntry> {
        let mut pending = Vec::from_iter(first);
        from_fn(move || {
            loop {
                let entry = self.entry(pending.pop()?)?;
                pending.extend(entry.next_sibling);
                if tries == Tries::All || !entry.is_retried() {
                    pending.extend(entry.first_child);
                    return Some(entry);
                }
            }
        })
    }

    pub fn descend(&self, first: Option<StepKey>, tries: Tries) -> impl Iterator<Item = Cow<'a, StepResult>> {
        self.descend_entries(first, tries).filter_map(|entry| self.step(&entry))
    }

    /// Each log that a step of the run is known to have written, with its length then.
    pub fn written_logs(&self) -> impl Iterator<Item = (String, u64)> {
        self.entries().filter(IndexEntry::has_output).filter_map(|entry| self.step(&entry)).flat_map(|step| {
            let lengths = step.outcome.process.iter().flat_map(|it| [it.stdout_bytes, it.stderr_bytes]);
            let written = super::Stream::BOTH.into_iter().zip(lengths).filter(|&(_, bytes)| bytes > 0);
            written
                .filter_map(|(stream, bytes)| Some((step.info.log_file(stream)?, bytes)))
                .collect::<Vec<_>>()
        })
    }

    fn read_back<T>(&self, read: impl FnOnce(&StepIndex) -> io::Result<T>) -> Option<T> {
        let index = self.table.index.as_ref()?;
        read(index).map_err(|cause| index.failure.set(cause)).ok()
    }
}

/// A part of a file. Steps are read nearly in order, so most reads find their bytes here.
#[derive(Default)]
struct Window {
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    fn parse_line<T: serde::de::DeserializeOwned>(&mut self, file: &File, position: u64) -> io::Result<T> {
        Ok(serde_json::from_slice(self.read(file, position, |rest| memchr::memchr(b'\n', rest))?)?)
    }

    /// `length_of` is given the bytes from `position` on, and says how many are wanted once they are all there.
    fn read(
        &mut self,
        file: &File,
        position: u64,
        length_of: impl Fn(&[u8]) -> Option<usize>,
    ) -> io::Result<&[u8]> {
        if !(self.start..self.start + self.bytes.len() as u64).contains(&position)
            || self.bytes.len() as u64 > 2 * BLOCK
        {
            self.start = position - position % BLOCK;
            self.bytes.clear();
        }
        let offset = (position - self.start) as usize;
        loop {
            if let Some(length) = self.bytes.get(offset..).and_then(&length_of) {
                return Ok(&self.bytes[offset..offset + length]);
            }
            let held = self.bytes.len();
            self.bytes.resize(held + held.max(BLOCK as usize), 0);
            let added = file.read_at(&mut self.bytes[held..], self.start + held as u64);
            self.bytes.truncate(held + *added.as_ref().unwrap_or(&0));
            if added? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}
