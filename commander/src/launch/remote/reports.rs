//! Picks the reports of `step.sh` out of a step's output, wherever the stream is cut into pieces.

use crate::process::Log;
use memchr::memmem;
use std::io::{self, PipeReader};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

const PIECE: usize = 64 * 1024;

/// One output stream of a remote step, with the reports that have come on it so far.
pub struct Stream {
    pipe: pipe::Receiver,
    buffer: Vec<u8>,
    splitter: ReportSplitter,
    pub log: Log,
    /// For a resident driver, output is gathered here in place of the log.
    pub gathered: Option<Vec<u8>>,
    /// The last of what came before the step began, from a login script or a shell that could not start.
    pub preamble: Vec<u8>,
    pub has_begun: bool,
    pub has_ended: bool,
    pub is_gone: bool,
    pub is_closed: bool,
}

impl Stream {
    pub fn new(pipe: PipeReader, mark: &str, log: Log) -> io::Result<Self> {
        Ok(Self {
            pipe: pipe::Receiver::from_owned_fd(pipe.into())?,
            buffer: Vec::with_capacity(PIECE),
            splitter: ReportSplitter::new(mark),
            log,
            gathered: None,
            preamble: Vec::new(),
            has_begun: false,
            has_ended: false,
            is_gone: false,
            is_closed: false,
        })
    }

    /// Logs the next output, and gives the reports among it. Cancel-safe.
    pub async fn next(&mut self) -> Vec<Vec<u8>> {
        self.buffer.clear();
        self.is_closed = !self.pipe.read_buf(&mut self.buffer).await.is_ok_and(|count| count > 0);
        let mut reports = Vec::new();
        for piece in self.splitter.split(&self.buffer) {
            match piece {
                Piece::Output(output) if self.has_begun => match &mut self.gathered {
                    Some(gathered) => gathered.extend(output),
                    None => self.log.take(&output),
                },
                Piece::Output(output) => self.preamble = output,
                Piece::Report(report) => {
                    self.has_begun |= report == b"begun";
                    self.has_ended |= report.starts_with(b"ended ");
                    self.is_gone |= report == b"gone";
                    reports.push(report);
                }
            }
        }
        reports
    }
}

enum Piece {
    Output(Vec<u8>),
    Report(Vec<u8>),
}

/// Separates reports from ordinary output.
struct ReportSplitter {
    /// The text that starts a report. It begins with a control character, so ordinary output is never held
    /// back.
    opening: Vec<u8>,
    held: Vec<u8>,
}

impl ReportSplitter {
    fn new(mark: &str) -> Self {
        Self { opening: format!("\x1e{mark} ").into(), held: Vec::new() }
    }

    fn split(&mut self, bytes: &[u8]) -> Vec<Piece> {
        self.held.extend_from_slice(bytes);
        let (mut pieces, mut rest) = (Vec::new(), &self.held[..]);
        loop {
            let start = memmem::find(rest, &self.opening).unwrap_or_else(|| {
                let last = memchr::memrchr(self.opening[0], rest);
                last.filter(|&last| self.opening.starts_with(&rest[last..])).unwrap_or(rest.len())
            });
            pieces.extend((start > 0).then(|| Piece::Output(rest[..start].into())));
            rest = &rest[start..];
            let Some(end) = memchr::memchr(b'\n', rest) else { break };
            pieces.push(Piece::Report(rest[self.opening.len()..end].into()));
            rest = &rest[end + 1..];
        }
        self.held = rest.into();
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_and_reports_are_the_same_wherever_the_stream_is_cut() {
        let stream =
            b"a\x1e\x1ema\n\x1e\x1emark begun\nno line end\x1emar\x1emark ended 0 \n\x1emark gone\nlate";
        for size in 1..=stream.len() {
            let (mut splitter, mut seen) = (ReportSplitter::new("mark"), Vec::new());
            for piece in stream.chunks(size).flat_map(|chunk| splitter.split(chunk)) {
                match piece {
                    Piece::Output(bytes) => seen.extend(bytes),
                    Piece::Report(words) => seen.extend([b"<", &words[..], b">"].concat()),
                }
            }
            assert_eq!(seen, b"a\x1e\x1ema\n\x1e<begun>no line end\x1emar<ended 0 ><gone>late", "{size}");
        }
    }
}
