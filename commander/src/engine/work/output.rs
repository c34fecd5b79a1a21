//! Searches what a step printed, at constant memory.

use crate::engine::state::logs::Logs;
use crate::engine::state::run::Run;
use crate::launch::Completion;
use crate::record::{StepInfo, Stream};
use regex::bytes::Regex;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// A log is searched in windows that overlap by this much, so a longer match may be missed.
const OVERLAP: usize = 1 << 20;
const WINDOW: usize = 4 * OVERLAP;
/// Enough for `^`, `$` and `\b` to see the character beside a window's edge.
const MARGIN: usize = 4;

/// A step's standard output: as it was printed if that fits in memory, otherwise as it was logged.
pub struct CapturedOutput<'a> {
    kept: Option<Vec<u8>>,
    length: u64,
    logs: &'a Logs,
}

impl<'a> CapturedOutput<'a> {
    pub fn new(logs: &'a Logs, completion: &mut Completion) -> Self {
        let kept = completion.kept_stdout.take().or_else(|| (completion.stdout_bytes == 0).then(Vec::new));
        Self { kept, length: completion.stdout_bytes, logs }
    }

    pub fn into_kept(self) -> Option<Vec<u8>> {
        self.kept
    }

    pub fn contains(&self, text: &[u8]) -> io::Result<bool> {
        match &self.kept {
            Some(output) => Ok(memchr::memmem::find(output, text).is_some()),
            None => {
                let logged = self.logs.secrets.mask(text);
                search(File::open(&self.logs.stdout)?, |window, _, _| {
                    memchr::memmem::find(window, &logged).is_some()
                })
            }
        }
    }

    pub fn matches(&self, regex: &Regex) -> io::Result<bool> {
        match &self.kept {
            Some(output) => Ok(regex.is_match(output)),
            None => search_for(File::open(&self.logs.stdout)?, regex),
        }
    }

    /// Quotes short output, and gives only the length of longer output, since reports quote its end anyway.
    pub fn summary(&self) -> String {
        match self.kept.as_deref().map(<[u8]>::trim_ascii) {
            Some([]) => "no output".into(),
            Some(line) if line.len() <= 200 && !line.contains(&b'\n') => {
                format!("'{}'", String::from_utf8_lossy(line))
            }
            _ => format!("{} bytes of other output", self.length),
        }
    }
}

pub fn log_matches(run: &Run, step: &StepInfo, stream: Stream, regex: &Regex) -> bool {
    let log = step.log_file(stream).and_then(|name| run.folder.open_file(&name));
    log.is_some_and(|log| search_for(log, regex).unwrap_or(false))
}

/// Searches a log that is still growing, without reading all of it each time.
pub struct GrowingLog<'a> {
    path: &'a Path,
    searched: u64,
}

impl<'a> GrowingLog<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, searched: 0 }
    }

    pub fn matches(&mut self, regex: &Regex) -> io::Result<bool> {
        let length = self.path.metadata().map_or(0, |metadata| metadata.len());
        if length == self.searched {
            return Ok(false);
        }
        let mut log = BufReader::new(File::open(self.path)?);
        if let Some(start) = self.searched.checked_sub(OVERLAP as u64) {
            log.seek(SeekFrom::Start(start))?;
            log.skip_until(b'\n')?;
        }
        self.searched = length;
        search_for(log, regex)
    }
}

fn search_for(log: impl Read, regex: &Regex) -> io::Result<bool> {
    search(log, |window, is_first, is_last| {
        // A match that touches a cut edge may owe itself to the cut, and is left to the neighbouring window.
        let found = regex.find_at(window, if is_first { 0 } else { MARGIN.min(window.len()) });
        found.is_some_and(|found| {
            is_last || found.end() + MARGIN <= window.len() || found.len() >= OVERLAP / 2
        })
    })
}

/// `found` is given each window, and whether it is the first and the last.
fn search(mut log: impl Read, found: impl Fn(&[u8], bool, bool) -> bool) -> io::Result<bool> {
    let (mut window, mut is_first) = (Vec::new(), true);
    loop {
        log.by_ref().take((WINDOW - window.len()) as u64).read_to_end(&mut window)?;
        let is_last = window.len() < WINDOW;
        if found(&window, is_first, is_last) {
            return Ok(true);
        }
        if is_last {
            return Ok(false);
        }
        window.drain(..WINDOW - OVERLAP);
        is_first = false;
    }
}
