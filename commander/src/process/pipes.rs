//! Pipes that run straight between the commander and a job, so that talking to the job costs no hop through its keeper.

use std::io;
use std::os::fd::OwnedFd;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;

/// The usual size of a pipe, so one read empties it.
const PIPE_BYTES: usize = 64 * 1024;

/// The commander's ends of a job's standard streams.
pub struct JobPipes {
    pub stdin: InputPipe,
    pub stdout: OutputPipe,
    pub stderr: OutputPipe,
}

impl JobPipes {
    /// Also returns the job's ends.
    pub(super) fn new() -> io::Result<(Self, [OwnedFd; 3])> {
        let ((far_stdin, stdin), (stdout, far_stdout), (stderr, far_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let pipes = Self {
            stdin: InputPipe(pipe::Sender::from_owned_fd(stdin.into())?),
            stdout: OutputPipe(pipe::Receiver::from_owned_fd(stdout.into())?),
            stderr: OutputPipe(pipe::Receiver::from_owned_fd(stderr.into())?),
        };
        Ok((pipes, [far_stdin.into(), far_stdout.into(), far_stderr.into()]))
    }
}

/// The writing end of a job's standard input. Dropping it ends that input.
pub struct InputPipe(pipe::Sender);

impl InputPipe {
    /// Writes what fits without waiting, and returns how much that was.
    pub fn write_now(&self, bytes: &[u8]) -> usize {
        rustix::io::write(&self.0, bytes).unwrap_or(0)
    }

    /// Waits for room, and returns how much was written. If the job has closed its input, all counts as written.
    pub async fn write(&mut self, bytes: &[u8]) -> usize {
        self.0.write(bytes).await.unwrap_or(bytes.len())
    }
}

/// The reading end of a job's standard output or error.
pub struct OutputPipe(pipe::Receiver);

impl OutputPipe {
    /// Replaces the buffer's content with what is in the pipe now, which may be nothing.
    pub fn read_now(&self, buffer: &mut Vec<u8>) {
        buffer.clear();
        buffer.reserve(PIPE_BYTES);
        // Tokio would not read until its reactor had run, so the system is asked directly.
        let _ = rustix::io::read(&self.0, rustix::buffer::spare_capacity(buffer));
    }

    /// Waits for output, and replaces the buffer's content with it. It never returns once the pipe is closed.
    pub async fn read(&self, buffer: &mut Vec<u8>) {
        buffer.clear();
        buffer.reserve(PIPE_BYTES);
        // A job that never stops printing must not keep other tasks from running.
        tokio::task::coop::consume_budget().await;
        while self.0.readable().await.is_ok() {
            match self.0.try_read_buf(buffer) {
                Ok(1..) => return,
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => break,
            }
        }
        std::future::pending().await
    }
}
