//! The full-screen face: passes questions, keys and frames around until the run is over.

mod bars;
mod card_pane;
mod controls;
mod field;
mod output_pane;
mod pane;
mod scene;
mod side_pane;
mod terminal;
mod tree;
mod tree_pane;
mod typing;
mod view;

use super::keyboard::{Input, await_input};
use super::news::{News, receipt, say};
use super::station::Station;
use crate::engine::{Action, Message, Prompt};
use controls::Controls;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use scene::Scene;
use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use terminal::Screen;
use tree::Tree;
use typing::{Guard, Typed};
use view::View;

const TICK: Duration = Duration::from_millis(20);
const FRAME: Duration = Duration::from_millis(100);
/// So that a flood of keys cannot keep the screen from being drawn.
const MOST_KEYS_PER_FRAME: usize = 256;

pub struct Console {
    station: Station,
    screen: Screen,
    typed: Receiver<Typed>,
    view: View,
    guard: Guard,
    prompt: Option<Prompt>,
    /// The last question was left open by an action beside it, and will come again.
    will_ask_again: bool,
    /// How many actions, notices and troubles have been told.
    told: [usize; 3],
    /// For the lines that stay on the terminal afterwards.
    news: News,
    next_frame: Instant,
}

impl Console {
    pub fn new(station: Station) -> io::Result<Self> {
        let results = station.results.lock();
        let (view, news) = (View::new(Tree::new(&station, &results)), News::from_now(&results));
        let told = [results.actions.len(), results.notices.len(), results.troubles.len()];
        drop(results);
        let (screen, typed, guard, next_frame) =
            (Screen::new()?, typing::listen()?, Guard::default(), Instant::now());
        Ok(Self {
            station,
            screen,
            typed,
            view,
            guard,
            prompt: None,
            will_ask_again: false,
            told,
            news,
            next_frame,
        })
    }

    pub fn serve(mut self, over: &Receiver<()>) {
        while over.try_recv() == Err(TryRecvError::Empty) {
            if self.turn().is_err() {
                self.station.hang_up();
                break;
            }
        }
        drop(self.screen);
        let _ = over.recv();
        let lines = self.news.lines(&self.station.results.lock());
        say(&lines);
    }

    /// An error means that the terminal has gone.
    fn turn(&mut self) -> io::Result<()> {
        if !self.screen.heed_signals() {
            self.close_guard();
        }
        self.take_prompt();
        if self.next_frame <= Instant::now() {
            self.draw()?;
        }
        if await_input(Duration::ZERO) == Input::Closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let first = match self.typed.recv_timeout(TICK) {
            Err(RecvTimeoutError::Timeout) => return Ok(()),
            typed => typed.map_err(io::Error::other)?,
        };
        let more: Vec<_> = self.typed.try_iter().take(MOST_KEYS_PER_FRAME).collect();
        self.next_frame = Instant::now();
        [first].into_iter().chain(more).for_each(|typed| self.handle(typed));
        Ok(())
    }

    fn take_prompt(&mut self) {
        let withdrawn = self.prompt.take_if(|prompt| prompt.is_withdrawn());
        let new = self.station.prompts.try_iter().last();
        if withdrawn.is_none() && new.is_none() {
            return;
        }
        if !std::mem::take(&mut self.will_ask_again) {
            self.view.follow();
        }
        self.view.shows_keys = false;
        self.prompt = new;
        self.close_guard();
    }

    /// Nothing that was typed so far can answer what is on the screen next.
    fn close_guard(&mut self) {
        self.view.field.take_if(|field| field.is_an_answer());
        self.guard.close(self.prompt.as_ref().map(|prompt| &prompt.question));
        self.next_frame = Instant::now();
    }

    fn handle(&mut self, typed: Typed) {
        if typed.event == Event::Key(KeyEvent::new(KeyCode::Char('l'), KeyModifiers::CONTROL)) {
            return self.screen.start_afresh();
        }
        let question = self.prompt.as_ref().map(|prompt| &prompt.question);
        let mut controls =
            Controls { view: &mut self.view, guard: &mut self.guard, station: &self.station, question };
        if let Some(action) = controls.handle(typed) {
            self.act(action);
        }
    }

    fn act(&mut self, action: Action) {
        match self.prompt.take() {
            Some(prompt) if !prompt.is_withdrawn() => {
                self.will_ask_again = action.is_aside();
                prompt.answer(action);
                if !self.will_ask_again {
                    self.view.follow();
                }
            }
            _ => self.station.postbox.send(Message::Operator(action)),
        }
        self.close_guard();
        // The next question often comes at once, and the screen need not flicker in between.
        self.next_frame += TICK;
    }

    fn draw(&mut self) -> io::Result<()> {
        self.tell_news();
        let Self { station, view, prompt, .. } = self;
        let scene = Scene::of(station, &mut view.tree.tree, prompt.as_ref(), view.tree.chosen);
        let demands_rest = self.guard.demands_rest(Instant::now());
        self.screen.draw(|frame| view.draw(frame, station, &scene, demands_rest))?;
        self.guard.note_drawn(Instant::now());
        self.next_frame = Instant::now() + FRAME;
        Ok(())
    }

    fn tell_news(&mut self) {
        let results = self.station.results.lock();
        let [actions, notices, troubles] = self.told;
        let recorded = results.actions[actions..].iter().filter_map(receipt);
        let told = results.notices[notices..].iter().chain(&results.troubles[troubles..]);
        if let Some(message) = recorded.chain(told.map(|told| told.what.clone())).next_back() {
            self.view.tell(message);
        }
        self.told = [results.actions.len(), results.notices.len(), results.troubles.len()];
    }
}
