//! The secret values of a run, and where they stand in some bytes.

use super::escapes::Plain;
use super::group::Group;
use bytes::Bytes;
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub const MASK: &str = "***";

/// A shorter secret, such as `1` or `true`, is likely to stand in other text by chance.
const SHORTEST_DISTINCT: usize = 6;

/// Secrets that overlap in a text are hidden by one mask. A copy is cheap.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Oldest first, each over twice the length of the next. A searcher cannot be added to, and this way
    /// there are few of them, yet a new secret seldom has a large one built again.
    groups: Vec<Arc<Group>>,
}

impl Secrets {
    pub fn new(values: Vec<Vec<u8>>) -> Self {
        let mut secrets = Self::default();
        secrets.extend(values);
        secrets
    }

    /// An empty value is left out, as there is nothing in it to hide.
    pub fn add(&mut self, value: Bytes) {
        if value.is_empty() {
            return;
        }
        let mut newest = Group::new(vec![value]);
        while let Some(older) = self.groups.pop_if(|older| older.length <= 2 * newest.length) {
            newest = Group::new([&older.values[..], &newest.values].concat());
        }
        self.groups.push(Arc::new(newest));
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// In the order in which they were added.
    pub fn values(&self) -> impl Iterator<Item = &Bytes> {
        self.groups.iter().flat_map(|group| &group.values)
    }

    /// Those that are long enough to be meant wherever they are found, and the others.
    pub fn distinct_and_short(&self) -> (Self, Self) {
        let values = self.values().map(|value| value.to_vec());
        values.partition(|value| value.trim_ascii().len() >= SHORTEST_DISTINCT)
    }

    pub fn are_in(&self, bytes: &[u8]) -> bool {
        !self.find(bytes).is_empty()
    }

    pub fn mask<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.mask_noting(bytes, |_, _| ())
    }

    pub fn mask_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.mask(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
        }
    }

    /// Where the secrets stand: in order, and without overlap.
    pub fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if self.is_empty() { Vec::new() } else { self.regions(bytes, &Plain::of(bytes, false)) }
    }

    /// Masks, and tells `note` where each mask stands in the result and what it hides.
    pub(crate) fn mask_noting<'a>(
        &self,
        bytes: &'a [u8],
        mut note: impl FnMut(usize, &[u8]),
    ) -> Cow<'a, [u8]> {
        let regions = self.find(bytes);
        if regions.is_empty() {
            return Cow::Borrowed(bytes);
        }
        let mut masked = Vec::with_capacity(bytes.len());
        let mut done = 0;
        for region in regions {
            masked.extend_from_slice(&bytes[done..region.start]);
            done = region.end;
            note(masked.len(), &bytes[region]);
            masked.extend_from_slice(MASK.as_bytes());
        }
        masked.extend_from_slice(&bytes[done..]);
        Cow::Owned(masked)
    }

    /// What secrets cover, as they are or escaped: in order, and without overlap.
    pub(super) fn regions(&self, written: &[u8], plain: &Plain) -> Vec<Range<usize>> {
        let mut regions = Vec::new();
        for group in &self.groups {
            regions.extend(group.find(written));
            if plain.has_escapes() {
                let as_written = |found: Range<usize>| {
                    plain.as_written(found.start).start..plain.as_written(found.end - 1).end
                };
                regions.extend(group.find(&plain.bytes).map(as_written));
            }
        }
        regions.sort_unstable_by_key(|region| region.start);
        regions.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        regions
    }

    /// Where a secret may have begun that only later bytes can complete; the length, if nowhere.
    pub(super) fn unfinished_from(&self, bytes: &[u8]) -> usize {
        self.groups.iter().filter_map(|group| group.unfinished_from(bytes)).min().unwrap_or(bytes.len())
    }
}

impl Extend<Vec<u8>> for Secrets {
    fn extend<T: IntoIterator<Item = Vec<u8>>>(&mut self, values: T) {
        values.into_iter().for_each(|value| self.add(value.into()));
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} secrets", self.values().count())
    }
}
