//! What a person sees while a run goes on, and the two faces through which an operator steers it.

mod card;
mod keyboard;
mod lines;
mod live_output;
mod long_running;
mod news;
mod plain;
mod progress;
mod reading;
mod screen;
mod station;
pub mod streams;

pub use progress::Progress;
pub use reading::Reading;
pub use station::Seat;

use crate::engine::{Attendance, Engine};
use station::Station;
use std::io::{self, IsTerminal};

/// Starts the face that suits the terminal, on a thread of its own.
pub fn attend(engine: &Engine, seat: Seat) -> io::Result<(Progress, Attendance)> {
    let (station, attendance) = Station::at(engine, &seat);
    let has_screen = io::stdin().is_terminal()
        && rustix::termios::tcgetwinsize(io::stderr()).is_ok_and(|size| size.ws_col > 0 && size.ws_row > 0)
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
    let shown = if has_screen && !seat.plain {
        let console = screen::Console::new(station)?;
        Progress::shown_by(|over| console.serve(&over))
    } else {
        let console = plain::Console::new(station, seat.verbose);
        Progress::shown_by(|over| console.serve(&over))
    };
    Ok((shown?, attendance))
}
