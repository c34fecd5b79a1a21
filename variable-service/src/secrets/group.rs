//! Some secret values, and one searcher for all their spellings.

use super::escapes::Unescaped;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bytes::Bytes;
use std::ops::Range;
use std::sync::OnceLock;

/// The shortest line of a multi-line secret that is masked on its own. A shorter one, such as `{`, is too
/// likely to occur in other text.
const SHORTEST_SECRET_LINE: usize = 16;

/// A batch of secret values that share one lazily built searcher.
pub struct SecretGroup {
    pub values: Vec<Bytes>,
    /// The total length of the values, in bytes.
    pub length: usize,
    searcher: OnceLock<Searcher>,
}

struct Searcher {
    /// Every spelling of every value, sorted for binary search.
    spellings: Vec<Bytes>,
    longest: usize,
    automaton: AhoCorasick,
}

impl SecretGroup {
    pub fn new(values: Vec<Bytes>) -> Self {
        Self { length: values.iter().map(Bytes::len).sum(), values, searcher: OnceLock::new() }
    }

    /// Finds every spelling of the group's secrets. Matches may overlap.
    pub fn find(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.searcher().automaton.find_overlapping_iter(bytes).map(|found| found.range())
    }

    /// Returns the first position from which the rest of the bytes could be the start of a secret.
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

/// Returns the forms in which a secret may be printed: as it is, trimmed, line by line, and with `+` for a
/// space as in a web form. Unescaped forms are included, because the searched text is unescaped too.
fn spellings(value: &Bytes) -> impl Iterator<Item = Bytes> {
    let lines = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let parts = lines.filter(|line| line.len() >= SHORTEST_SECRET_LINE).chain([value, value.trim_ascii()]);
    let both = |part| [value.slice_ref(part), Unescaped::of(part, false).bytes.into_owned().into()];
    let as_in_a_form = value.iter().map(|&byte| if byte == b' ' { b'+' } else { byte }).collect::<Bytes>();
    let in_a_form = value.trim_ascii().contains(&b' ').then_some(as_in_a_form);
    parts.flat_map(both).chain(in_a_form).filter(|spelling| !spelling.is_empty())
}
