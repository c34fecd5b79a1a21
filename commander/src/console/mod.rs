//! What a person sees while a run goes on, and the two consoles through which an operator controls it.

mod details;
mod keyboard;
mod lines;
mod live_output;
mod long_running;
mod plain;
mod progress;
mod progress_reader;
mod result_lines;
mod run_handle;
mod run_state;
mod screen;
pub mod streams;
mod thread;

pub use progress::Progress;
pub use progress_reader::ProgressReader;
pub use run_handle::ConsoleOptions;

use crate::engine::{DebuggerState, Engine, FrontEnds, OperatorChannel};
use run_handle::RunHandle;
use std::io::{self, IsTerminal};
use std::sync::mpsc;
use thread::DisplayThread;

/// Starts the console that suits the terminal: the full screen, or plain lines.
pub fn attend(engine: &Engine, options: &ConsoleOptions) -> io::Result<(DisplayThread, OperatorChannel)> {
    let has_screen = io::stdin().is_terminal()
        && rustix::termios::tcgetwinsize(io::stderr()).is_ok_and(|size| size.ws_col > 0 && size.ws_row > 0)
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
    let is_plain = options.plain || !has_screen;
    let (sender, updates) = mpsc::channel();
    let front_ends = FrontEnds(vec![sender]);
    engine.subscribe(front_ends.clone());
    let run = RunHandle::new(engine, options.operator.clone(), is_plain && options.verbose);
    let mirror = run.state.clone();
    let display = if is_plain {
        let console = plain::Console::new(run);
        DisplayThread::spawn(|| console.serve())
    } else {
        let console = screen::Console::new(run)?;
        DisplayThread::spawn(|| console.serve())
    }?;
    // Updates are applied only now, so that the console counts each of them as new.
    mirror.follow(updates)?;
    let (breakpoints, pause_depth) = (options.breakpoints.clone(), options.step.then_some(0));
    let debugger = DebuggerState { breakpoints, pause_depth, scopes: Vec::new() };
    Ok((display, OperatorChannel { operator: options.operator.clone(), debugger, front_ends }))
}
