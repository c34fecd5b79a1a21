//! Shows how far a long file has been read: as a bar on a terminal, and elsewhere in a few lines.

use super::result_lines::say;
use crate::report::text::size;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{self, Read};

/// A shorter file is read too quickly for progress to matter.
const LONG: u64 = 16 << 20;
const MOST_LINES: u64 = 10;

/// A file that shows its progress as it is read.
pub struct ProgressReader {
    file: File,
    /// A pipe has none.
    length: Option<u64>,
    position: u64,
    next_line: u64,
    bar: ProgressBar,
}

impl ProgressReader {
    pub fn of(file: File) -> io::Result<Self> {
        let length = Some(file.metadata()?.len()).filter(|&length| length > 0);
        let (bar, template) = match length {
            Some(length) => (ProgressBar::new(length), "[{bar:24}] {bytes} of {total_bytes}, {eta} left"),
            None => (ProgressBar::no_length(), "read {bytes}"),
        };
        let look = ProgressStyle::with_template(template).expect("the template is fixed");
        let bar = bar.with_style(look.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        let mut reader = Self { file, length, position: 0, next_line: 0, bar };
        reader.put_off_next_line();
        Ok(reader)
    }

    /// With no end in sight, each line waits twice as long as the one before.
    fn put_off_next_line(&mut self) {
        self.next_line += self.length.map_or(self.position, |length| length / MOST_LINES).max(LONG);
    }
}

impl Read for ProgressReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.position += count as u64;
        if self.position >= LONG {
            self.bar.set_position(self.position);
        }
        if self.position >= self.next_line && self.bar.is_hidden() {
            self.put_off_next_line();
            let whole = self.length.map(|length| format!(" of {}", size(length))).unwrap_or_default();
            say(&format!("read {}{whole}\n", size(self.position)));
        }
        Ok(count)
    }
}
