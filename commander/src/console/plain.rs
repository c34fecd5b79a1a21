//! The plain face: questions and answers as lines. Input is read only while a question is open.

use super::card::{self, Card};
use super::keyboard::{Input, await_input, discard_typed};
use super::lines::{self, HELP, Line};
use super::live_output::LiveOutput;
use super::news::{News, receipt, say};
use super::station::Station;
use crate::engine::{Action, Prompt, Question};
use crate::record::{Results, StepInfo, StepKey, StepResult, Stream};
use crate::report::terminal::{self, FAINT, STRONG, painted};
use crate::report::text;
use anstyle::AnsiColor;
use std::fmt::Write as _;
use std::io::{self, IsTerminal};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(50);
const LONGEST_LINE: usize = 1 << 20;
const OUTPUT_BYTES: usize = 1000;
const HAZARD_RULE: usize = 72;

pub struct Console {
    station: Station,
    news: News,
    actions_told: usize,
    output: Option<LiveOutput>,
    /// A person types, and the terminal echoes it.
    is_typed: bool,
    /// So that CR LF ends one line: a second, empty one would run a step.
    last_byte: [u8; 1],
    /// The step that the operator has let run, and where among the steps to look for its outcome.
    awaited: Option<(String, StepKey)>,
}

enum Heard {
    Line(Vec<u8>),
    Withdrawn,
    EndOfInput,
}

impl Console {
    pub fn new(station: Station, verbose: bool) -> Self {
        let results = station.results.lock();
        let (news, actions_told) = (News::from_now(&results), results.actions.len());
        let output = verbose.then(|| LiveOutput::from_now(station.folder.clone(), &results));
        drop(results);
        Self {
            station,
            news,
            actions_told,
            output,
            is_typed: io::stdin().is_terminal(),
            last_byte: [0],
            awaited: None,
        }
    }

    pub fn serve(mut self, over: &Receiver<()>) {
        while over.try_recv() == Err(TryRecvError::Empty) {
            let prompt = self.station.prompts.recv_timeout(TICK);
            self.tell_news(false);
            if let Ok(prompt) = prompt {
                self.ask(prompt);
            }
        }
        self.tell_news(true);
    }

    fn tell_news(&mut self, run_is_over: bool) {
        let results = self.station.results.lock();
        let receipts = results.actions[self.actions_told..].iter().filter_map(receipt);
        let mut lines: String = receipts.map(|receipt| self.station.shown_in_line(receipt) + "\n").collect();
        self.actions_told = results.actions.len();
        lines.extend(self.awaited_outcome(&results).inspect(|_| self.awaited = None));
        lines += &self.news.lines(&results);
        self.output.iter_mut().for_each(|output| output.take_note(&results));
        drop(results);
        self.output.iter_mut().for_each(|output| output.show(run_is_over, &say));
        say(&lines);
    }

    fn awaited_outcome(&self, results: &Results) -> Option<String> {
        let (id, from) = self.awaited.as_ref()?;
        let step = results.steps.since(*from).find(|step| step.info.id == *id)?;
        step.ended.map(|_| self.outcome_line(step))
    }

    fn outcome_line(&self, step: &StepResult) -> String {
        let (verdict, took) = (step.verdict(), text::duration(step.duration()));
        let seen = step.outcome.measurement.as_deref().map(card::reading).unwrap_or_default();
        let told = self.station.shown_in_line(format!("{}  {seen}", step.info.id));
        format!("{} {took:>8}  {told}\n", painted(terminal::style(verdict), format!("{verdict:>7}")))
    }

    fn ask(&mut self, prompt: Prompt) {
        let preview = prompt.preview();
        if self.is_typed && matches!(prompt.question, Question::Confirm { .. } | Question::Manual { .. }) {
            discard_all_typed(&prompt);
        }
        if prompt.is_withdrawn() {
            return;
        }
        say(&self.wording(
            &prompt.question,
            Card::asking(&self.station, &prompt.question, &preview),
            &preview.step,
        ));
        let Some(action) = self.hear_action(&prompt) else { return };
        let goes_ahead = match prompt.question {
            Question::WentWrong { .. } => action == Action::Retry,
            _ => !action.is_aside(),
        };
        if goes_ahead {
            let begun = self.station.results.lock().steps.next_key();
            let is_manual = matches!(prompt.question, Question::Manual { .. });
            self.awaited = Some((preview.step.id, if is_manual { preview.step.key } else { begun }));
        }
        prompt.answer(action);
    }

    fn wording(&self, question: &Question, card: Card, step: &StepInfo) -> String {
        let mut words = format!("{}\n", painted(STRONG, card.heading));
        for (label, text) in &card.facts {
            write_fact(&mut words, label, text);
        }
        for stream in Stream::BOTH.into_iter().filter(|_| matches!(question, Question::WentWrong { .. })) {
            let (end, _) = self.station.log_end(step, stream, OUTPUT_BYTES).unwrap_or_default();
            write_fact(&mut words, stream.name(), &end);
        }
        for choice in card::choices(question) {
            let _ = writeln!(words, "    {STRONG}{:14}{STRONG:#} {}", choice.line, choice.effect);
        }
        if let Question::Confirm { .. } = question {
            let rule = painted(AnsiColor::Red.on_default().bold(), "!".repeat(HAZARD_RULE));
            words = format!("{rule}\n{words}{rule}\n");
        }
        format!("\n{words}")
    }

    /// Reads lines until one is for the engine. `None` leaves the question unanswered.
    fn hear_action(&mut self, prompt: &Prompt) -> Option<Action> {
        loop {
            say("> ");
            let line = match self.read_line(prompt) {
                Heard::Line(line) => {
                    str::from_utf8(&line).map_err(|_| "that line is not UTF-8".into()).and_then(lines::parse)
                }
                Heard::Withdrawn => return say_and_leave("(the run has moved on)"),
                Heard::EndOfInput => return say_and_leave("(end of input)"),
            };
            let line = match line {
                Ok(Line::Empty) if matches!(prompt.question, Question::Before { .. }) => {
                    Ok(Line::Act(Action::Next))
                }
                other => other,
            };
            self.echo(&line);
            match line {
                Ok(Line::Act(action)) if action.is_aside() || prompt.question.is_settled_by(&action) => {
                    return Some(action);
                }
                Ok(Line::Act(_) | Line::Empty) => {
                    let lines: Vec<_> = card::choices(&prompt.question).iter().map(|one| one.line).collect();
                    say(&format!("Nothing was done. The answers here are: {}.\n", lines.join(", ")));
                }
                Ok(Line::Comment) => {}
                Ok(Line::Variables) => say(&self.variables(prompt)),
                Ok(Line::Help) => {
                    HELP.iter().for_each(|(usage, does)| say(&format!("  {usage:15} {does}\n")))
                }
                Err(why) => say(&format!("Nothing was done: {why}\n")),
            }
        }
    }

    /// Keeps the transcript of a script readable. The rest of a line is left out, as it may be a secret.
    fn echo(&self, line: &Result<Line, String>) {
        let word = match line {
            Ok(Line::Act(action)) => action.word(),
            Ok(Line::Variables) => "vars",
            Ok(Line::Help) => "help",
            _ => "",
        };
        if !self.is_typed {
            say(&format!("{word}\n"));
        }
    }

    /// Byte by byte, so that nothing beyond this line is taken from the input.
    fn read_line(&mut self, prompt: &Prompt) -> Heard {
        let (mut line, mut byte) = (Vec::new(), [0]);
        while line.len() <= LONGEST_LINE {
            let input = await_input(TICK);
            if prompt.is_withdrawn() {
                return Heard::Withdrawn;
            }
            match input {
                Input::Silent => continue,
                Input::Closed if self.is_typed => {
                    self.station.hang_up();
                    return Heard::EndOfInput;
                }
                _ => {}
            }
            match rustix::io::read(rustix::stdio::stdin(), &mut byte) {
                Ok(1) if std::mem::replace(&mut self.last_byte, byte) == *b"\r" && byte == *b"\n" => {}
                Ok(1) if !matches!(byte, [b'\r' | b'\n']) => line.extend(byte),
                Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => {}
                Ok(0) if line.is_empty() || self.is_typed => return Heard::EndOfInput,
                Ok(_) => return Heard::Line(line),
                Err(_) => return Heard::EndOfInput,
            }
        }
        say("a line is longer than the limit of 1 MiB, so no more input is read ");
        Heard::EndOfInput
    }

    fn variables(&self, prompt: &Prompt) -> String {
        let (all, now) = (prompt.variables.visible(), self.station.clock.elapsed());
        let line = |(name, value): &(String, variable_service::Value)| {
            let age = text::duration(now.saturating_sub(value.time).as_secs_f64());
            let [name, value] = [name.as_bytes(), &value.bytes].map(|text| self.station.shown_in_line(text));
            format!("  {name} = {value}  {FAINT}({age} ago){FAINT:#}\n")
        };
        if all.is_empty() { "  no variable is set\n".into() } else { all.iter().map(line).collect() }
    }
}

/// A long paste goes on arriving after the terminal's own buffer has been emptied.
fn discard_all_typed(prompt: &Prompt) {
    discard_typed();
    while await_input(2 * TICK) == Input::Waiting && !prompt.is_withdrawn() {
        discard_typed();
    }
    discard_typed();
}

fn write_fact(words: &mut String, mut label: &str, text: &str) {
    for line in text.lines() {
        let _ = writeln!(words, "  {FAINT}{label:9}{FAINT:#} {line}");
        label = "";
    }
}

fn say_and_leave(why: &str) -> Option<Action> {
    say(&format!("{why}\n"));
    None
}
