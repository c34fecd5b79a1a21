//! Some secret values, and one searcher for all their spellings.

use super::escapes::Plain;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bytes::Bytes;
use std::ops::Range;
use std::sync::OnceLock;

/// A shorter line of a secret, such as `{`, is too likely to stand in other text.
const SHORTEST_SECRET_LINE: usize = 16;

pub struct Group {
    pub values: Vec<Bytes>,
    /// Of all its values together.
    pub length: usize,
    searcher: OnceLock<Searcher>,
}

struct Searcher {
    /// Sorted.
    spellings: Vec<Bytes>,
    longest: usize,
    automaton: AhoCorasick,
}

impl Group {
    pub fn new(values: Vec<Bytes>) -> Self {
        Self { length: values.iter().map(Bytes::len).sum(), values, searcher: OnceLock::new() }
    }

    /// Matches may overlap.
    pub fn find(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.searcher().automaton.find_overlapping_iter(bytes).map(|found| found.range())
    }

    /// The first place at which a secret may have begun that only later bytes can complete.
    pub fn unfinished_from(&self, bytes: &[u8]) -> Option<usize> {
        let Searcher { spellings, longest, .. } = self.searcher();
        (bytes.len().saturating_sub(*longest)..bytes.len()).find(|&start| {
            let ending = &bytes[start..];
            let next = spellings.get(spellings.partition_point(|spelling| **spelling <= *ending));
            next.is_some_and(|spelling| spelling.starts_with(ending))
        })
    }

    fn searcher(&self) -> &Searcher {
        self.searcher.get_or_init(|| {
            let mut spellings: Vec<Bytes> = self.values.iter().flat_map(spellings).collect();
            spellings.sort_unstable();
            spellings.dedup();
            let automaton = AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .build(&spellings)
                .expect("the store keeps secrets far below the searcher's 2 GiB");
            Searcher { longest: spellings.iter().map(Bytes::len).max().unwrap_or(0), spellings, automaton }
        })
    }
}

/// A secret is often printed without the line end that it was read with, and a key line by line.
/// What looks like an escape in it is undone, as it will be in the text that is searched.
/// A web form writes a space as `+`.
fn spellings(value: &Bytes) -> impl Iterator<Item = Bytes> {
    let lines = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let parts = lines.filter(|line| line.len() >= SHORTEST_SECRET_LINE).chain([value, value.trim_ascii()]);
    let both = |part| [value.slice_ref(part), Plain::of(part, false).bytes.into_owned().into()];
    let as_in_a_form = value.iter().map(|&byte| if byte == b' ' { b'+' } else { byte }).collect::<Bytes>();
    let in_a_form = value.trim_ascii().contains(&b' ').then_some(as_in_a_form);
    parts.flat_map(both).chain(in_a_form).filter(|spelling| !spelling.is_empty())
}
