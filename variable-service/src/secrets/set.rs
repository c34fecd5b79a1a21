//! The secret values of a run, and where they stand in some bytes.

use super::escapes::Unescaped;
use super::group::SecretGroup;
use bytes::Bytes;
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The text that replaces a secret.
pub const MASK: &str = "***";

/// A shorter secret, such as `1` or `true`, is likely to stand in other text by chance.
const SHORTEST_DISTINCT: usize = 6;

/// A set of secret values to find and mask, which is cheap to clone. Secrets that overlap in a text are
/// hidden by one mask.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The groups, oldest first, each more than twice the length of the next. A searcher cannot be extended,
    /// so this keeps the searchers few while rarely rebuilding a large one.
    groups: Vec<Arc<SecretGroup>>,
}

impl Secrets {
    pub fn new(values: Vec<Vec<u8>>) -> Self {
        let mut secrets = Self::default();
        secrets.extend(values);
        secrets
    }

    /// Adds a secret. An empty value is ignored, as there is nothing in it to hide.
    pub fn add(&mut self, value: Bytes) {
        if value.is_empty() {
            return;
        }
        let mut newest = SecretGroup::new(vec![value]);
        while let Some(older) = self.groups.pop_if(|older| older.length <= 2 * newest.length) {
            newest = SecretGroup::new([&older.values[..], &newest.values].concat());
        }
        self.groups.push(Arc::new(newest));
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Returns the secrets in the order in which they were added.
    pub fn values(&self) -> impl Iterator<Item = &Bytes> {
        self.groups.iter().flat_map(|group| &group.values)
    }

    /// Splits the secrets into those that are too long to occur by chance, and the rest.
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

    /// Returns the ranges that secrets cover, sorted and without overlap.
    pub fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if self.is_empty() { Vec::new() } else { self.regions(bytes, &Unescaped::of(bytes, false)) }
    }

    /// Masks the secrets, and calls `note` with each mask's position in the result and the bytes that it
    /// hides.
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

    /// Returns the ranges that secrets cover, escaped or not, sorted and without overlap.
    pub(super) fn regions(&self, written: &[u8], plain: &Unescaped) -> Vec<Range<usize>> {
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

    /// Returns the first position from which the rest of the bytes could be the start of a secret, or the
    /// length if there is none.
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
