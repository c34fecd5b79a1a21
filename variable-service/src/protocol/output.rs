//! Encoded replies that wait to be sent. Long values are shared with the store, not copied.

use super::Reply;
use bytes::{Buf, Bytes, BytesMut};
use std::collections::VecDeque;
use std::io::IoSlice;
use std::mem;

const LONGEST_COPIED: usize = 512;
const KEPT_CAPACITY: usize = 64 * 1024;

/// A buffer of encoded replies that have yet to be sent to one client.
#[derive(Default)]
pub struct OutputBuffer {
    pub is_resp3: bool,
    chunks: VecDeque<Bytes>,
    in_chunks: usize,
    tail: BytesMut,
    copied: usize,
}

impl OutputBuffer {
    pub fn push(&mut self, reply: &Reply) {
        match reply {
            Reply::Status(text) => self.line(b"+", text),
            Reply::Error(text) => self.line(b"-", &text.replace(['\r', '\n'], " ")),
            Reply::Integer(number) => self.line(b":", itoa::Buffer::new().format(*number)),
            Reply::Bulk(bytes) => self.bulk(bytes),
            Reply::Null if self.is_resp3 => self.copy(b"_\r\n"),
            Reply::Null => self.copy(b"$-1\r\n"),
            Reply::Map(items) if self.is_resp3 => self.aggregate(b"%", items.len() / 2, items),
            Reply::Push(items) if self.is_resp3 => self.aggregate(b">", items.len(), items),
            Reply::Array(items) | Reply::Map(items) | Reply::Push(items) => {
                self.aggregate(b"*", items.len(), items)
            }
        }
    }

    /// Estimates the memory that this buffer uses, not counting values shared with the store.
    pub fn held_bytes(&self) -> usize {
        self.copied + self.chunks.capacity() * size_of::<Bytes>()
    }

    fn aggregate(&mut self, marker: &[u8], count: usize, items: &[Reply]) {
        self.line(marker, itoa::Buffer::new().format(count));
        items.iter().for_each(|item| self.push(item));
    }

    fn bulk(&mut self, bytes: &Bytes) {
        self.line(b"$", itoa::Buffer::new().format(bytes.len()));
        if bytes.len() <= LONGEST_COPIED {
            self.copy(bytes);
        } else {
            self.in_chunks += self.tail.len() + bytes.len();
            self.chunks.extend([self.tail.split().freeze(), bytes.clone()]);
        }
        self.copy(b"\r\n");
    }

    fn line(&mut self, marker: &[u8], text: &str) {
        self.copy(marker);
        self.copy(text.as_bytes());
        self.copy(b"\r\n");
    }

    fn copy(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        self.copied += bytes.len();
    }
}

impl Buf for OutputBuffer {
    fn remaining(&self) -> usize {
        self.in_chunks + self.tail.len()
    }

    fn chunk(&self) -> &[u8] {
        self.chunks.front().map_or(&self.tail, |chunk| chunk)
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        let chunks = self.chunks.iter().map(|chunk| &**chunk).chain([&*self.tail]);
        slices.iter_mut().zip(chunks).map(|(slice, chunk)| *slice = IoSlice::new(chunk)).count()
    }

    fn advance(&mut self, mut count: usize) {
        while let Some(chunk) = self.chunks.front_mut() {
            let taken = count.min(chunk.len());
            chunk.advance(taken);
            (count, self.in_chunks) = (count - taken, self.in_chunks - taken);
            if !chunk.is_empty() {
                return;
            }
            self.chunks.pop_front();
        }
        self.tail.advance(count);
        if self.tail.is_empty() && mem::take(&mut self.copied) > KEPT_CAPACITY {
            (self.chunks, self.tail) = Default::default();
        }
    }
}
