//! `<wait>`: passes at the first write that counts and that satisfies its condition.

use super::watcher::{Watch, Watcher, passed_unless_typed, unreadable};
use crate::engine::state::frame::Frame;
use crate::engine::state::freshness::describe_use;
use crate::engine::state::write_index::{Match, WriteIndex};
use crate::expression::{Age, Condition, json, prefixes};
use crate::record::{StepInfo, StepOutcome, Verdict, join_id};
use bytes::Bytes;
use humantime::format_duration;
use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Duration;
use variable_service::{Mark, Value, Write};

/// Which writes count for a `<wait>`.
pub enum Since {
    /// `fresh="false"`: the standing values, and all later ones.
    Anytime,
    /// The standing values unless they are spent, and all later ones.
    Unspent,
    LastCommand,
    Step(String),
}

pub async fn wait(
    frame: &Frame<'_>,
    step: &StepInfo,
    watch: &Watch,
    limit: Duration,
    since: Since,
) -> StepOutcome {
    let mut search = match since {
        Since::Anytime => Search::from_now(frame, watch, Counting::All),
        Since::Unspent => Search::from_now(frame, watch, Counting::Unspent),
        Since::LastCommand => Search::since(frame, watch, &frame.fresh_since()),
        Since::Step(id) => match mark_of_step(frame, &id) {
            Some(mark) => Search::since(frame, watch, &mark),
            None => {
                return StepOutcome::because(
                    Verdict::Error,
                    format!("since=\"{id}\": that step has not run"),
                );
            }
        },
    };
    let (clock, stopwatch) = (&frame.run.recorder.clock, &frame.attempt.stopwatch);
    let (began, time_is_up) = (clock.elapsed(), stopwatch.elapsed().saturating_add(limit));
    let waiting = async {
        tokio::select! {
            biased;
            () = stopwatch.after(limit) => {}
            found = search.until_satisfied() => return found.map(|()| true),
        }
        // A write that came in time counts, however late the commander got to look.
        search.is_satisfied_so_far()
    };
    let found = frame.halt.unless_triggered(waiting).await;
    let overshoot = stopwatch.elapsed().saturating_sub(time_is_up);
    let deadline = clock.elapsed().saturating_sub(overshoot).max(began);
    let outcome = match found {
        Ok(Ok(true)) if search.watcher.position().time() <= deadline || !search.has_read_a_write => {
            search.pass(step)
        }
        Ok(Ok(came_late)) => match frame.run.suspensions.between(began, deadline) {
            Some(gap) => StepOutcome::because(
                Verdict::Error,
                format!(
                    "the commander was not running for {:.1?} of it, so a write may have been held up",
                    gap.end - gap.start
                ),
            ),
            None => search.watcher.unjudgeable().unwrap_or_else(|| {
                let seen =
                    if came_late { "that came only after the time was up".into() } else { search.seen() };
                let (limit, wanted) = (format_duration(limit), watch.condition.as_wanted());
                StepOutcome::because(Verdict::Failed, format!("waited {limit} for {wanted}, but {seen}"))
            }),
        },
        Ok(Err(cause)) => unreadable(&cause),
        Err(cause) => cause.into(),
    };
    search.watcher.describe(outcome, || search.seen())
}

/// The nearest step of that id: beside the wait, then further out, then the latest anywhere in the case.
fn mark_of_step(frame: &Frame, id: &str) -> Option<Mark> {
    let marks = frame.attempt.marks.borrow();
    let outer_paths = frame.path.rmatch_indices('/').map(|(end, _)| &frame.path[..end]);
    let mut paths = [frame.path].into_iter().chain(outer_paths).chain([""]);
    let ending = format!("/{id}");
    let anywhere = || marks.iter().filter(|(full, _)| full.ends_with(&ending)).map(|(_, mark)| mark);
    let nearest = paths.find_map(|path| marks.get(&join_id(path, id)));
    nearest.or_else(|| anywhere().max_by_key(|mark| mark.sequence())).cloned()
}

/// Reads the write history until a condition is satisfied by writes that count.
pub struct Search<'a> {
    watcher: Watcher<'a>,
    counting: Counting,
    /// Values that are too old to count, but that a `defined(…)` must not miss.
    hidden: Vec<(String, Bytes)>,
    has_read_a_write: bool,
}

enum Counting {
    All,
    Unspent,
    /// Unspent writes whose sequence number is above this.
    After(u64, Rc<RefCell<WriteIndex>>),
}

impl<'a> Search<'a> {
    fn from_now(frame: &'a Frame<'a>, watch: &'a Watch, counting: Counting) -> Self {
        Self {
            watcher: Watcher::from_now(frame, watch),
            counting,
            hidden: Vec::new(),
            has_read_a_write: false,
        }
    }

    /// Older values are left out, but for those that the schedule set itself, such as a limit to compare with.
    pub fn since(frame: &'a Frame<'a>, watch: &'a Watch, mark: &Mark) -> Self {
        let shared_index = frame.attempt.write_index_after(mark);
        let mut search = Self::from_now(frame, watch, Counting::After(mark.sequence(), shared_index.clone()));
        let Self { watcher, hidden, .. } = &mut search;
        for (name, value) in watcher.names.iter().zip(&mut watcher.values) {
            let left_out = value.take_if(|value| value.from_client || value.sequence > mark.sequence());
            let is_asked_for = || matches!(&watch.condition, Condition::That(it) if it.asks_if_defined(name));
            let old = left_out.filter(|value| value.sequence <= mark.sequence() && is_asked_for());
            hidden.extend(old.map(|value| (name.clone(), value.bytes)));
        }
        let index = shared_index.borrow();
        let start = match (index.last_match(&search.key()), &watch.condition) {
            (Some(Match { place, values }), _) => {
                (search.watcher.values, search.has_read_a_write) = (values, true);
                place
            }
            // Lists and objects can be equal without being spelt alike, and the index knows no fields of JSON.
            (None, Condition::Variable { name, equals: Some(wanted), .. })
                if !json::begins_container(wanted)
                    && !prefixes(name).skip(1).any(|it| index.has_write_to(it)) =>
            {
                index.start_for_value(name, wanted)
            }
            (None, _) => index.start_for_names(&search.watcher.names),
        };
        search.watcher.rewind_to(&start);
        search
    }

    pub async fn until_satisfied(&mut self) -> io::Result<()> {
        let mut has_changed = true;
        while !(has_changed && self.is_satisfied()) {
            let writes = self.watcher.next_writes().await?;
            has_changed = self.take(writes);
        }
        Ok(())
    }

    fn is_satisfied_so_far(&mut self) -> io::Result<bool> {
        let (now, mut has_changed) = (self.watcher.frame.attempt.variables.mark(), true);
        while !(has_changed && self.is_satisfied()) {
            let Some(writes) = self.watcher.writes_up_to(&now)? else { return Ok(false) };
            has_changed = self.take(writes);
        }
        Ok(true)
    }

    fn take(&mut self, writes: Vec<Write>) -> bool {
        if let Counting::After(_, index) = &self.counting {
            index.borrow_mut().note(&writes, self.watcher.position());
        }
        let is_relevant = self.watcher.apply(writes);
        self.has_read_a_write |= is_relevant;
        is_relevant
    }

    fn is_satisfied(&self) -> bool {
        // Leaving an old value out must not be what makes it true, as it would `not defined(fault)`.
        let hidden =
            |wanted: &str| self.hidden.iter().find(|(name, _)| name == wanted).map(|(_, it)| it.clone());
        let with_hidden = |name: &str| self.watcher.value(name).or_else(|| hidden(name));
        (self.has_read_a_write || !matches!(self.counting, Counting::After(..)))
            && self.watcher.holds_already()
            && (self.hidden.is_empty() || self.watcher.watch.condition.holds_already(&with_hidden))
            && !self.rests_on_old_values()
    }

    fn rests_on_old_values(&self) -> bool {
        self.watcher.rests_on_old_values(|name, value| self.age_of(name, value))
    }

    fn age_of(&self, name: &str, value: &Value) -> Age {
        let frame = self.watcher.frame;
        match self.counting {
            Counting::All => Age::Fresh,
            Counting::Unspent => frame.age_for_plain_wait(name, value),
            Counting::After(since, _) if value.sequence <= since => Age::Old,
            Counting::After(..) if frame.spent_by(name, value.sequence).is_none() => Age::Fresh,
            Counting::After(..) if frame.reading(name, value).is_some() => Age::Spent,
            Counting::After(..) => Age::Old,
        }
    }

    fn pass(&self, step: &StepInfo) -> StepOutcome {
        let (watcher, frame) = (&self.watcher, self.watcher.frame);
        frame.attempt.marks.borrow_mut().insert(step.id.clone(), watcher.position());
        frame.note_pass(step, watcher.set_values());
        let seen = watcher.set_values().map(|(name, value)| (name.to_owned(), value.clone()));
        frame.branch().matched.replace(seen.collect());
        if let Counting::After(_, index) = &self.counting {
            let found = Match { place: watcher.position(), values: watcher.values.clone() };
            index.borrow_mut().note_match(self.key(), found);
        }
        passed_unless_typed(watcher.typed_variable())
    }

    /// Two searches with the same key are satisfied by the same values.
    fn key(&self) -> String {
        format!("{} {:?}", self.watcher.watch.condition, self.watcher.constants)
    }

    /// The state in which the wait gave up, in words.
    fn seen(&self) -> String {
        let (watcher, frame) = (&self.watcher, self.watcher.frame);
        let since = if let Counting::After(since, _) = self.counting { Some(since) } else { None };
        let remark = match watcher.missing_name() {
            Some(name) => Some(match since.zip(watcher.present_value(&name)) {
                // The index has shown that none of its writes has the wanted value, so they were not read.
                Some((since, now)) if now.sequence > since => {
                    format!("{name} is '{}'", frame.shown(&now.bytes))
                }
                Some((_, old)) => {
                    format!("{name} was not written again (its older value is '{}')", frame.shown(&old.bytes))
                }
                None => frame.unset(&name),
            }),
            None if since.is_some() && !self.has_read_a_write => Some("no fresh write came".into()),
            None if watcher.holds_already() && self.rests_on_old_values() => {
                Some(self.why_it_does_not_count())
            }
            None => None,
        };
        watcher.seen_with(remark)
    }

    fn why_it_does_not_count(&self) -> String {
        let (frame, is_plain) = (self.watcher.frame, matches!(self.counting, Counting::Unspent));
        let is_passed_over = |(name, value): &(&str, &Value)| match self.age_of(name, value) {
            Age::Spent => true,
            Age::Old => is_plain,
            Age::Fresh | Age::Timeless => false,
        };
        let Some((name, value)) = self.watcher.set_values().find(is_passed_over) else {
            return "no fresh value made it true".into();
        };
        let identity = frame.reading(name, value).map_or(value.sequence, |reading| reading.identity);
        let why = match frame.spent_by(name, identity) {
            Some(used) => describe_use(&value.writer, &used),
            None => "was written during an earlier case".into(),
        };
        format!("a reading counts once: {name} {why}; write fresh=\"false\" to accept the standing value")
    }
}
