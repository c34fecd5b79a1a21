//! The pane of a step's output. It reads only the end of the logs, however much a driver prints.

use super::pane::{self, Scroll};
use crate::console::run_handle::RunHandle;
use crate::record::{StepInfo, Stream};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

/// Of each stream, how far back one can scroll.
const HISTORY_BYTES: usize = 256 << 10;
const ERROR_MARK: &str = "err│";

/// The pane that shows the end of a step's output.
#[derive(Default)]
pub struct OutputPane {
    /// While the operator scrolls, the output stands still.
    held: Option<Held>,
    /// Asked for since the last frame.
    shift: isize,
}

struct Held {
    step: StepInfo,
    width: u16,
    lines: Vec<Line<'static>>,
    scroll: Scroll,
}

impl OutputPane {
    pub fn shift(&mut self, lines: isize) {
        self.shift = self.shift.saturating_add(lines);
    }

    pub fn follow(&mut self) {
        self.held = None;
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        run: &RunHandle,
        step: Option<&StepInfo>,
        has_focus: bool,
    ) {
        let (height, shift) = (pane::room(area), std::mem::take(&mut self.shift));
        let title = |step: &StepInfo| run.shown_in_line(format!("Output of {}", step.id));
        self.held.take_if(|held| held.width != area.width);
        if let Some(step) = step.filter(|_| shift < 0 && self.held.is_none()) {
            let lines = history(run, step, area.width);
            let scroll = Scroll { top: lines.len().saturating_sub(height.into()) };
            self.held = Some(Held { step: step.clone(), width: area.width, lines, scroll });
        }
        if let Some(held) = &mut self.held {
            held.scroll.shift(shift);
            let window = held.scroll.window(held.lines.len(), height);
            if window.end < held.lines.len() {
                let remark = format!("held at {}; End follows", pane::extent(&window, held.lines.len()));
                return pane::draw(
                    frame,
                    area,
                    [&title(&held.step), &remark],
                    has_focus,
                    held.lines[window].to_vec(),
                );
            }
        }
        self.follow();
        let mut lines = step.map(|step| latest(run, step, area)).unwrap_or_default();
        if lines.is_empty() {
            lines.push("(nothing printed)".dim().into());
        }
        pane::draw(frame, area, [&step.map_or("Output".into(), title), ""], has_focus, lines);
    }
}

/// Each stream gets at least half of the pane, so that a flood on one does not hide the other.
fn latest(run: &RunHandle, step: &StepInfo, area: Rect) -> Vec<Line<'static>> {
    let (height, limit) = (usize::from(pane::room(area)), area.area() as usize * size_of::<char>());
    let [mut output, mut errors] = Stream::BOTH.map(|stream| read(run, step, stream, limit, area.width).0);
    let for_errors = errors.len().min((height / 2).max(height.saturating_sub(output.len())));
    output.drain(..output.len().saturating_sub(height - for_errors));
    output.extend(errors.drain(errors.len() - for_errors..));
    output
}

fn history(run: &RunHandle, step: &StepInfo, width: u16) -> Vec<Line<'static>> {
    let mut all = Vec::new();
    for stream in Stream::BOTH {
        let (lines, is_whole) = read(run, step, stream, HISTORY_BYTES, width);
        if let Some(file) = step.log_file(stream).filter(|_| !is_whole) {
            let file = run.folder.shown().join(file);
            let pointer = run.shown(&format!("(the earlier part is in {})", file.display()));
            all.extend(pane::wrapped(&pointer, width.into()).map(|line| Line::from(line).dim()));
        }
        all.extend(lines);
    }
    all
}

fn read(
    run: &RunHandle,
    step: &StepInfo,
    stream: Stream,
    limit: usize,
    width: u16,
) -> (Vec<Line<'static>>, bool) {
    let (text, is_whole) = run.log_end(step, stream, limit).unwrap_or((String::new(), true));
    let mark = if stream == Stream::Stderr { ERROR_MARK } else { "" };
    let lines = pane::wrapped(&text, usize::from(width).saturating_sub(mark.chars().count()));
    (lines.map(|line| Line::from(vec![mark.dim(), line.into()])).collect(), is_whole)
}
