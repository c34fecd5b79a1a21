//! What each key does. No single key answers a failure, a manual step or a confirmation.

use super::field::Field;
use super::tree::Position;
use super::typing::{KeyGuard, Typed};
use super::view::View;
use crate::console::details;
use crate::console::run_handle::RunHandle;
use crate::engine::Action;
use crate::record::Question;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use std::time::Instant;

const PAGE: isize = 10;

/// Turns keys into changes of the view and into actions.
pub struct Controls<'a> {
    pub view: &'a mut View,
    pub guard: &'a mut KeyGuard,
    pub run: &'a RunHandle,
    pub question: Option<&'a Question>,
}

impl Controls<'_> {
    pub fn handle(&mut self, Typed { event, time, is_held }: Typed) -> Option<Action> {
        match event {
            Event::Key(KeyEvent { code, modifiers, .. }) if (modifiers - KeyModifiers::SHIFT).is_empty() => {
                self.view.forget_message();
                return self.press(code, time, is_held);
            }
            Event::Paste(text) => self.view.field.as_mut()?.paste(&text),
            _ => {}
        }
        self.search(0);
        None
    }

    fn press(&mut self, key: KeyCode, time: Instant, is_held: bool) -> Option<Action> {
        if self.view.field.is_some() || self.view.shows_keys {
            self.guard.note_key(time);
            self.view.shows_keys = false;
            return self.edit(key);
        }
        if self.navigate(key) {
            return None;
        }
        if !self.guard.admits(key, time) || is_held {
            self.view.tell("A key came too soon and was ignored.");
            return None;
        }
        match key {
            KeyCode::Char(letter) => self.command(letter.to_ascii_lowercase()),
            KeyCode::Enter => matches!(self.question, Some(Question::Before { .. })).then_some(Action::Next),
            _ => None,
        }
    }

    /// Keys that only change the view. Says whether this was one.
    fn navigate(&mut self, key: KeyCode) -> bool {
        let view = &mut *self.view;
        match key {
            KeyCode::Up => view.scroll(-1),
            KeyCode::Down => view.scroll(1),
            KeyCode::PageUp => view.scroll(-PAGE),
            KeyCode::PageDown => view.scroll(PAGE),
            KeyCode::Home => view.scroll(isize::MIN),
            KeyCode::End => view.scroll(isize::MAX),
            KeyCode::Right => view.tree.open(self.run),
            KeyCode::Left => view.tree.close(),
            KeyCode::Tab => view.focus = view.focus.next(),
            KeyCode::Esc => {
                view.is_zoomed = false;
                view.follow();
            }
            _ => return false,
        }
        true
    }

    fn command(&mut self, letter: char) -> Option<Action> {
        match letter {
            't' => self.view.field = Some(Field::text("note", "Note:")),
            'v' => self.view.field = Some(Field::text("set", "Set NAME VALUE:")),
            '/' => self.view.field = Some(Field::text("search", "Search cases:")),
            'q' => self.view.field = Some(Field::quit()),
            '?' => self.view.shows_keys = true,
            'z' => self.view.is_zoomed ^= true,
            'b' => return self.toggle_breakpoint(self.view.tree.cursor()),
            _ => return self.answer(letter),
        }
        None
    }

    fn toggle_breakpoint(&self, position: Position) -> Option<Action> {
        let id = self.view.tree.tree.id(position)?.to_owned();
        let is_set = self.run.state.lock().debugger.breakpoints.contains(&id);
        Some(if is_set { Action::Unbreak(id) } else { Action::Break(id) })
    }

    fn answer(&mut self, letter: char) -> Option<Action> {
        let Some(question) = self.question else { return (letter == 'p').then_some(Action::Pause) };
        self.view.field = match (question, letter) {
            (Question::Before { .. }, 'n') => return Some(Action::Next),
            (Question::Before { holds_steps: true }, 'i') => return Some(Action::Into),
            (Question::Before { .. }, 'c') => return Some(Action::Continue),
            (Question::WentWrong { .. }, 'c') => Some(Field::answering("continue", question)),
            (Question::Manual { variable: Some(_), .. }, '0'..='9' | '-' | '+' | '.') => {
                let mut field = Field::answering("pass", question);
                field.type_in(letter);
                Some(field)
            }
            _ => {
                let mut words = details::choices(question).into_iter().map(|choice| choice.word());
                words.find(|word| word.starts_with(letter)).map(|word| Field::answering(word, question))
            }
        };
        None
    }

    fn edit(&mut self, key: KeyCode) -> Option<Action> {
        let field = self.view.field.as_mut()?;
        let mut step = 0;
        match key {
            KeyCode::Char(character) => field.type_in(character),
            KeyCode::Backspace => _ = field.text.pop(),
            KeyCode::Down => step = 1,
            KeyCode::Up => step = -1,
            KeyCode::Esc => self.view.field = None,
            KeyCode::Enter if field.word == "search" => self.view.field = None,
            KeyCode::Enter => match field.action() {
                Ok(action) => return self.view.field.take().map(|_| action),
                Err(why) => self.view.tell(why),
            },
            _ => {}
        }
        self.search(step);
        None
    }

    fn search(&mut self, step: isize) {
        if let Some(field) = self.view.field.as_ref().filter(|field| field.word == "search") {
            let found = self.view.tree.search(&field.text, step);
            self.view.tell(found);
        }
    }
}
