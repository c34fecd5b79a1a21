//! The piece of a line that a mistake points at: trimmed, harmless on a terminal, and free of secrets.

use super::source::boundary;
use super::{Place, SourceText, printable};
use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};
use regex::Regex;
use std::ops::Range;
use variable_service::{MASK, Secrets};

const BYTES_EACH_SIDE: usize = 50;
const BYTES_MARKED: usize = 70;

/// The stretches of a file that are never quoted, in order.
pub struct Hidden(Vec<Range<usize>>);

impl Hidden {
    /// Works on the bare text, and takes every `<variable>` for a secret: in a file that has mistakes,
    /// the one that says so may be misspelt, malformed or in a file that could not be read.
    pub fn find(text: &str, secrets: &Secrets) -> Self {
        let pattern = |text| Regex::new(text).expect("a valid pattern");
        let tag = pattern(r#"<[^\s<>!?/](?:"[^"]*"|'[^']*'|["'][^\n]*|[^<>"'])*(?:>[^<]*)?"#);
        let declares = pattern(r"(?i)^<variable\b|\ssecret\s*=");
        let harmless = pattern(r#"^<[^\s>]+|\s+(?:name|shared|secret)\s*=\s*(?:"[^"]*"|'[^']*')|\s*/?>\s*$"#);
        let label = pattern(r#"^(?:\s+[\w-]+\s*=\s*["']?|>)"#);
        let mut ranges = Vec::new();
        for tag in tag.find_iter(text).filter(|tag| declares.is_match(tag.as_str())) {
            let kept = harmless.find_iter(tag.as_str()).map(|kept| kept.range());
            let mut at = tag.start();
            for kept in kept.chain(std::iter::once(tag.len()..tag.len())) {
                let gap = &text[at..tag.start() + kept.start];
                let start = at + label.find(gap).map_or(0, |label| label.end());
                ranges.push(start..at + gap.strip_suffix(['"', '\'']).unwrap_or(gap).len());
                at = tag.start() + kept.end;
            }
        }
        ranges.extend(secrets.find(text.as_bytes()));
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        Self(ranges)
    }

    pub fn covers(&self, offset: usize) -> bool {
        self.0.iter().any(|range| range.contains(&offset))
    }

    fn show(&self, text: &str, range: Range<usize>) -> String {
        let mut shown = String::new();
        let mut at = range.start;
        for hidden in self.0.iter().filter(|hidden| hidden.start < range.end && range.start < hidden.end) {
            shown += &text[at..hidden.start.max(at)];
            shown += MASK;
            at = hidden.end.clamp(at, range.end);
        }
        shown += &text[at..range.end];
        printable(&shown.replace('\t', " ")).into_owned()
    }
}

/// The part of a line that is shown with a mistake.
pub struct Excerpt {
    place: Place,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    pub fn new(place: &Place, file: &SourceText, hidden: &Hidden) -> Self {
        let source = file.text();
        let line = file.line_range(place.line);
        let cut = |offset: usize| boundary(source, offset.clamp(line.start, line.end));
        let start = cut(place.range().start);
        let end = cut(place.range().end.min(start + BYTES_MARKED));
        let (first, last) = (cut(start.saturating_sub(BYTES_EACH_SIDE)), cut(end + BYTES_EACH_SIDE));

        let mut text = String::from(if first > line.start { "…" } else { "" });
        text += hidden.show(source, first..start).trim_start();
        let marked_start = text.len();
        text += &hidden.show(source, start..end);
        let marked = marked_start..text.len();
        text += &hidden.show(source, end..last);
        text += if last < line.end { "…" } else { " " };
        Self { place: place.clone(), text, marked }
    }

    pub fn marked(&self) -> Range<usize> {
        self.marked.clone()
    }
}

/// Gives the renderer the excerpt as if it were the whole file, under its true line and column.
impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _span: &SourceSpan,
        _lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Place { source, line, column, .. } = &self.place;
        let name = printable(&source.shown).into_owned();
        let (text, whole) = (self.text.as_bytes(), (0..self.text.len()).into());
        let (line, column) = (*line as usize - 1, *column as usize - 1);
        Ok(Box::new(MietteSpanContents::new_named(name, text, whole, line, column, 1)))
    }
}
