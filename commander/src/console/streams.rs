//! Standard output and error, which wait for a slow reader even where they were opened not to block.

use anstream::AutoStream;
use rustix::event::{PollFd, PollFlags, poll};
use std::io::{self, Write};
use std::os::fd::AsFd;

/// A stream whose writes wait for room. Its flags are left alone, since other processes share them.
pub struct Blocking<W>(pub W);

/// For text. Colour is taken out where it is not wanted.
pub fn stdout() -> impl Write {
    let stream: Box<dyn Write> = Box::new(Blocking(io::stdout().lock()));
    AutoStream::new(stream, AutoStream::choice(&io::stdout()))
}

/// For text. Colour is taken out where it is not wanted.
pub fn stderr() -> impl Write {
    let stream: Box<dyn Write> = Box::new(Blocking(io::stderr().lock()));
    AutoStream::new(stream, AutoStream::choice(&io::stderr()))
}

impl<W: Write + AsFd> Blocking<W> {
    fn retrying<T>(&mut self, mut attempt: impl FnMut(&mut W) -> io::Result<T>) -> io::Result<T> {
        loop {
            match attempt(&mut self.0) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None))?;
                }
                outcome => return outcome,
            }
        }
    }
}

impl<W: Write + AsFd> Write for Blocking<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retrying(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retrying(Write::flush)
    }
}
