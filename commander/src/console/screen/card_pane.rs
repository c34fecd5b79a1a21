//! The box that says what is asked, or what is running.

use super::pane::{self, Scroll};
use super::scene::Scene;
use super::side_pane::brief;
use crate::console::card::Card;
use crate::console::station::Station;
use crate::engine::Question;
use crate::record::{Seconds, StepInfo, StepKind};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::symbols::border;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Padding};
use std::time::Duration;

const LABEL_WIDTH: usize = 10;
/// The border and its padding, on both sides.
const EDGES: usize = 4;
const HAZARD: border::Set = border::Set {
    top_left: "!",
    top_right: "!",
    bottom_left: "!",
    bottom_right: "!",
    vertical_left: "!",
    vertical_right: "!",
    horizontal_top: "!",
    horizontal_bottom: "!",
};

pub struct CardPane {
    heading: String,
    lines: Vec<Line<'static>>,
    block: Block<'static>,
}

impl CardPane {
    pub fn of(station: &Station, scene: &Scene, width: u16) -> Self {
        let card = match (&scene.asked, &scene.running) {
            (Some((question, preview)), _) => {
                let mut card = Card::asking(station, question, preview);
                card.facts.splice(1..1, present_values(station, scene, &preview.step));
                card
            }
            (None, Some((step, started))) => {
                let now = present_values(station, scene, step);
                Card::running(
                    station,
                    step,
                    now.into_iter().chain([timing(station, scene, step, *started)]).collect(),
                )
            }
            (None, None) => {
                let facts = scene.notice.iter().map(|notice| ("note", station.shown(notice))).collect();
                Card { heading: "BETWEEN STEPS".into(), facts }
            }
        };
        let room = usize::from(width).saturating_sub(LABEL_WIDTH + EDGES);
        let mut lines: Vec<_> = card.facts.iter().flat_map(|(label, text)| fact(label, text, room)).collect();
        let block = Block::bordered().padding(Padding::horizontal(1));
        let block = match scene.question() {
            None => block.border_style(Style::new().dim()),
            Some(Question::Before { .. }) => block,
            Some(Question::Manual { .. }) => {
                block.border_set(border::DOUBLE).border_style(Style::new().yellow())
            }
            Some(Question::WentWrong { .. }) => {
                block.border_set(border::THICK).border_style(Style::new().red())
            }
            Some(Question::Confirm { .. }) => {
                lines = [vec![Line::default()], lines, vec![Line::default()]].concat();
                block.border_set(HAZARD).border_style(Style::new().red().bold().reversed())
            }
        };
        Self { heading: pane::fitted(card.heading, room + LABEL_WIDTH - 2), lines, block }
    }

    pub fn height(&self) -> u16 {
        u16::try_from(self.lines.len() + 2).unwrap_or(u16::MAX)
    }

    pub fn draw(self, frame: &mut Frame, area: Rect, scroll: &mut Scroll, has_focus: bool) {
        let inside = self.block.inner(area);
        let window = scroll.window(self.lines.len(), inside.height);
        let heading = if has_focus { format!("[{}]", self.heading) } else { format!(" {} ", self.heading) };
        let mut block = self.block.title(heading.bold().not_dim());
        if window.len() < self.lines.len() {
            let extent = pane::extent(&window, self.lines.len());
            block = block
                .title_bottom(Line::from(format!(" lines {extent}; Tab here to scroll ")).right_aligned());
        }
        frame.render_widget(block, area);
        frame.render_widget(Text::from(self.lines[window].to_vec()), inside);
    }
}

fn fact(mut label: &str, text: &str, width: usize) -> Vec<Line<'static>> {
    let look = match label {
        "at" => Style::new().dim(),
        "WARNING" | "do" | "reason" | "problem" => Style::new().bold(),
        _ => Style::new(),
    };
    let line = |text| {
        let label = format!("{:LABEL_WIDTH$}", std::mem::take(&mut label));
        Line::from(vec![label.dim(), Span::styled(text, look)])
    };
    pane::wrapped(text, width).map(line).collect()
}

/// Of the variables that a condition reads.
fn present_values(station: &Station, scene: &Scene, step: &StepInfo) -> Option<(&'static str, String)> {
    let told = step.reads.iter().filter_map(|name| {
        let value = scene.variables.get(name)?;
        let age = brief(station.clock.elapsed().saturating_sub(value.time));
        Some(format!("{} = {} ({age} old)", station.shown_in_line(name), station.shown_in_line(&value.bytes)))
    });
    let told = told.collect::<Vec<_>>().join(", ");
    (!step.reads.is_empty()).then(|| ("now", if told.is_empty() { "not set".into() } else { told }))
}

fn timing(station: &Station, scene: &Scene, step: &StepInfo, started: Seconds) -> (&'static str, String) {
    let spent = station.clock.now() - started;
    // A question stops the time limits, but not a sleep.
    let paused =
        if step.kind == StepKind::Sleep { 0.0 } else { scene.bearings.time_paused(&step.owner, started) };
    let whole = |seconds: Seconds| humantime::format_duration(Duration::from_secs(seconds as u64));
    let left = step
        .limit
        .map(|limit| format!(", {} left", whole((limit + paused - spent).ceil())))
        .unwrap_or_default();
    ("time", format!("{} so far{left}", whole(spent)))
}
