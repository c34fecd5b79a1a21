//! Masks output that arrives in pieces, with the same result wherever it is cut.

use super::escapes::Unescaped;
use super::set::{MASK, Secrets};
use std::sync::Arc;

/// Limits how much output is held back when colour codes interrupt a possible secret: this many bytes for
/// each byte of the secret seen so far.
const MOST_HELD_PER_BYTE: usize = 256;

/// Masks secrets in a stream. It holds back only the bytes that may turn out to begin a secret or an escape.
#[derive(Debug)]
pub struct Masker {
    secrets: Arc<Secrets>,
    held: Vec<u8>,
    /// How many of the held bytes are hidden by a mask that was already given out.
    hidden: usize,
    ready: Vec<u8>,
    has_masked: bool,
}

impl Masker {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        Self { secrets, held: Vec::new(), hidden: 0, ready: Vec::new(), has_masked: false }
    }

    /// Takes the next piece, and gives what can be shown so far.
    pub fn push<'a>(&'a mut self, piece: &'a [u8]) -> &'a [u8] {
        if self.secrets.is_empty() {
            return piece;
        }
        self.held.extend_from_slice(piece);
        self.release(true)
    }

    /// Gives what was held back, at the end of the output.
    pub fn finish(&mut self) -> &[u8] {
        self.release(false)
    }

    pub fn has_masked(&self) -> bool {
        self.has_masked
    }

    fn release(&mut self, may_continue: bool) -> &[u8] {
        let plain = Unescaped::of(&self.held, may_continue);
        let count = if may_continue { self.decided(&plain) } else { self.held.len() };
        self.ready.clear();
        let mut done = self.hidden;
        for region in
            self.secrets.regions(&self.held, &plain).iter().take_while(|region| region.start < count)
        {
            if region.start >= done {
                self.ready.extend_from_slice(&self.held[done..region.start]);
                self.ready.extend_from_slice(MASK.as_bytes());
                self.has_masked = true;
            }
            done = done.max(region.end);
        }
        self.ready.extend_from_slice(&self.held[done.min(count)..count]);
        self.hidden = done.saturating_sub(count);
        self.held.drain(..count);
        &self.ready
    }

    /// How many of the held bytes begin no secret that later bytes could complete.
    fn decided(&self, plain: &Unescaped) -> usize {
        let (unfinished, end) = (self.secrets.unfinished_from(&plain.bytes), plain.bytes.len());
        let [start, written_end] = [unfinished, end].map(|position| plain.as_written(position).start);
        let is_too_long = written_end - start > (end - unfinished) * MOST_HELD_PER_BYTE;
        let escaped = if is_too_long { written_end } else { start };
        plain.cut_before(escaped.min(self.secrets.unfinished_from(&self.held)))
    }
}
