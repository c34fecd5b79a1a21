//! The thread that shows a run. Without an operator it prints the news, under a bar where there is a terminal.

use super::live_output::LiveOutput;
use super::long_running::{LongRunning, describe};
use super::news::{News, Tally, say};
use crate::engine::SharedResults;
use crate::record::{Results, RunFolder};
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Write as _;
use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const REFRESH: Duration = Duration::from_millis(80);
const BAR: &str = "{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}";

/// Reads the results from a thread of its own, so that a slow or stopped terminal never delays a step.
pub struct Progress {
    /// Dropped to say that the run is over.
    alive: Sender<()>,
    thread: JoinHandle<()>,
}

impl Progress {
    pub fn start(results: SharedResults, folder: RunFolder, verbose: bool) -> io::Result<Self> {
        let (news, output) = {
            let so_far = results.lock();
            (News::from_now(&so_far), verbose.then(|| LiveOutput::from_now(folder, &so_far)))
        };
        Self::shown_by(move |over| {
            show(&results, news, output, || over.recv_timeout(REFRESH) != Err(RecvTimeoutError::Timeout))
        })
    }

    /// `show` gets a channel that is closed once the run is over.
    pub(super) fn shown_by(show: impl FnOnce(Receiver<()>) + Send + 'static) -> io::Result<Self> {
        let (alive, over) = mpsc::channel();
        Ok(Self { alive, thread: thread::Builder::new().name("console".into()).spawn(|| show(over))? })
    }

    /// Shows the last lines while `meanwhile` runs, which a blocked terminal therefore cannot hold up.
    pub fn finish<T>(self, meanwhile: impl FnOnce() -> T) -> T {
        drop(self.alive);
        let done = meanwhile();
        let _ = self.thread.join();
        done
    }
}

fn show(results: &SharedResults, mut news: News, mut output: Option<LiveOutput>, is_over: impl Fn() -> bool) {
    let look = ProgressStyle::with_template(BAR).expect("the template is fixed").progress_chars("=> ");
    let bar = ProgressBar::no_length().with_style(look);
    let print = |text: &str| {
        if !text.is_empty() {
            bar.suspend(|| say(text));
        }
    };
    let mut long_running = LongRunning::default();
    loop {
        let over = is_over();
        let so_far = results.lock();
        let mut lines = news.lines(&so_far);
        if bar.is_hidden() && !over {
            lines += &long_running.lines(&so_far, Instant::now());
        }
        output.iter_mut().for_each(|output| output.take_note(&so_far));
        let status = (!bar.is_hidden() && !over).then(|| status(&so_far));
        drop(so_far);
        output.iter_mut().for_each(|output| output.show(over, &print));
        print(&lines);
        if over {
            return bar.finish_and_clear();
        }
        if let Some((decided, all, message)) = status {
            bar.set_length(all);
            bar.set_position(decided);
            bar.set_message(message);
        }
    }
}

fn status(results: &Results) -> (u64, u64, String) {
    let Tally { cases, decided, failing } = Tally::of(results);
    let mut message = if failing > 0 { format!("{failing} failing  ") } else { String::new() };
    if let Some(step) = results.foremost_step() {
        step.outcome.observed.iter().for_each(|seen| _ = write!(message, "{} open  ", seen.open));
        message += &describe(step);
    }
    (decided as u64, cases as u64, message)
}
