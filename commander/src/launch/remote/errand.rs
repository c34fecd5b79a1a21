//! Calls one function of `common.sh`, `files.sh` or `tree.sh` on a host, in a session of its own.

use super::link::{Link, Session};
use super::script::{self, Script};
use rustix::fs::MemfdFlags;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Duration;

const LONGEST_COMPLAINT: usize = 500;

pub struct Errand {
    function: &'static str,
    words: Vec<OsString>,
}

pub struct Done<T> {
    pub value: T,
    pub status: u32,
    pub complaint: String,
}

impl Errand {
    pub fn new(function: &'static str, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self { function, words: words.into_iter().map(|word| word.as_ref().into()).collect() }
    }

    /// `converse` has the function's input and output, on a thread of its own.
    pub async fn run<T: Send + 'static>(
        self,
        link: &Link,
        converse: impl FnOnce(PipeWriter, &mut dyn Read) -> io::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let done = self.attempt(link, converse).await?;
        if done.status == 0 { Ok(done.value) } else { Err(done.complaint) }
    }

    /// For a function without input or output. Says whether it succeeded in that time.
    pub async fn finish_within(self, limit: Duration, link: &Link) -> bool {
        matches!(tokio::time::timeout(limit, self.run(link, |_, _| Ok(()))).await, Ok(Ok(())))
    }

    /// As `run`, but leaves the exit status to the caller.
    pub async fn attempt<T: Send + 'static>(
        self,
        link: &Link,
        converse: impl FnOnce(PipeWriter, &mut dyn Read) -> io::Result<T> + Send + 'static,
    ) -> Result<Done<T>, String> {
        let mark = script::unique();
        let script =
            Script::of(script::FILES).call("echo", [&mark])?.call(self.function, self.words)?.finish();
        let stderr = rustix::fs::memfd_create(c"errand", MemfdFlags::CLOEXEC);
        let stderr = File::from(stderr.map_err(|cause| cause.to_string())?);
        let Session { mut stdin, stdout, mut handle } = link.open_session(stderr.as_fd()).await?;
        let talk = tokio::task::spawn_blocking(move || {
            let mut stdout = BufReader::new(stdout);
            stdin.write_all(&script)?;
            skip_to(&mark, &mut stdout)?;
            let value = converse(stdin, &mut stdout)?;
            io::copy(&mut stdout, &mut io::sink()).map(|_| value)
        });
        let value = talk.await.unwrap_or_else(|cause| Err(cause.into()));
        let status = link.explained(handle.control.exit_status().await).await?;
        let complaint = complaint(&stderr);
        match value {
            Ok(value) => {
                Ok(Done { value, status, complaint: complaint.unwrap_or(format!("it ended with {status}")) })
            }
            Err(cause) => {
                Err(complaint.map_or(cause.to_string(), |complaint| format!("{cause}; {complaint}")))
            }
        }
    }
}

/// A login script may print first. And until the shell has answered, it could read more than its script.
fn skip_to(mark: &str, stdout: &mut impl BufRead) -> io::Result<()> {
    for line in stdout.split(b'\n') {
        if line?.ends_with(mark.as_bytes()) {
            return Ok(());
        }
    }
    Err(io::Error::other("its shell did not answer"))
}

fn complaint(stderr: &File) -> Option<String> {
    let mut said = [0; LONGEST_COMPLAINT];
    let start = stderr.metadata().ok()?.len().saturating_sub(LONGEST_COMPLAINT as u64);
    let length = stderr.read_at(&mut said, start).ok().filter(|&length| length > 0)?;
    Some(String::from_utf8_lossy(&said[..length]).trim().replace('\n', "; "))
}
