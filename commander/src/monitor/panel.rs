//! Several monitors on one stream of writes. A write reaches only those that name its variable.

use crate::input::Micros;
use crate::record::{StepOutcome, Verdict};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use std::ops::RangeInclusive;

/// One monitor at work. Times never run backwards.
pub trait Judge {
    /// What it demands, in words.
    fn wording(&self) -> String;
    fn variables(&self) -> &[String];
    /// `variable` is a position in `variables`. It has been advanced to `time`.
    fn write(&mut self, variable: usize, time: Micros, value: &Bytes, may_start: bool);
    /// Every write before `now` has been given, so deadlines before it have passed.
    fn advance(&mut self, now: Micros);
    /// `None` when nothing is open.
    fn next_deadline(&self) -> Option<Micros>;
    /// The writes have ended, and what is still open decides nothing. Tells when the oldest of that began.
    fn abandon_open(&mut self) -> Option<Micros>;
    fn has_passed_once(&self) -> bool;
    /// No later write could change its verdict from `failed`.
    fn is_failed_for_good(&self) -> bool;
    /// One instance that passes is all that it asks for.
    fn is_content_with_one_pass(&self) -> bool;
    /// By what has been decided so far.
    fn outcome(&self) -> StepOutcome;
}

/// What a run notes in its trace, so that a replay judges just the writes that the run did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Again after `resume`.
    MonitoringBegan,
    /// Shows how long a run that was then killed had watched, and so which deadlines had passed.
    StillMonitoring,
    TriggeringEnded,
    MonitoringEnded,
}

impl Marker {
    pub const ALL: [Self; 4] =
        [Self::MonitoringBegan, Self::StillMonitoring, Self::TriggeringEnded, Self::MonitoringEnded];

    pub fn text(self) -> &'static str {
        match self {
            Self::MonitoringBegan => "monitoring began",
            Self::StillMonitoring => "still monitoring",
            Self::TriggeringEnded => "triggering ended",
            Self::MonitoringEnded => "monitoring ended",
        }
    }
}

pub struct Panel {
    members: Vec<Member>,
    names: HashMap<String, usize>,
    /// For each name, the members that watch it, each with its own number for the variable.
    routes: Vec<Vec<(usize, usize)>>,
    /// The members that were written to before they were armed.
    unarmed_at_a_write: HashSet<usize>,
    latest_marker: Marker,
    latest_time: Micros,
}

struct Member {
    id: String,
    judge: Box<dyn Judge>,
    /// The id of the monitor that has yet to arm it.
    awaits: Option<String>,
    armer: Option<usize>,
    /// For each end of monitoring that left instances open, from when the oldest began until that end.
    undecided: Vec<RangeInclusive<Micros>>,
}

impl Default for Panel {
    fn default() -> Self {
        let (members, names, routes, unarmed_at_a_write) = Default::default();
        Self {
            members,
            names,
            routes,
            unarmed_at_a_write,
            latest_marker: Marker::MonitoringBegan,
            latest_time: Micros::MIN,
        }
    }
}

impl Panel {
    /// Returns its position. All are added before the first write.
    pub fn add(&mut self, id: &str, judge: Box<dyn Judge>, armed_by: Option<&str>) -> usize {
        let position = self.members.len();
        for (own_number, name) in judge.variables().iter().enumerate() {
            let route = *self.names.entry(name.clone()).or_insert(self.routes.len());
            self.routes.resize_with(self.names.len(), Vec::new);
            self.routes[route].push((position, own_number));
        }
        let armer = armed_by.and_then(|armer| self.members.iter().position(|member| member.id == armer));
        for member in self.members.iter_mut().filter(|member| member.awaits.as_deref() == Some(id)) {
            member.armer = Some(position);
        }
        self.members.push(Member {
            id: id.into(),
            judge,
            awaits: armed_by.map(String::from),
            armer,
            undecided: Vec::new(),
        });
        position
    }

    pub fn judge(&self, position: usize) -> &dyn Judge {
        &*self.members[position].judge
    }

    /// The times in which the instances began that an end of monitoring left open.
    pub fn undecided(&self, position: usize) -> &[RangeInclusive<Micros>] {
        &self.members[position].undecided
    }

    /// The watched variables, each with the route that `write` takes.
    pub fn routes(&self) -> &HashMap<String, usize> {
        &self.names
    }

    pub fn write(&mut self, route: usize, time: Micros, value: &Bytes) {
        if self.latest_marker == Marker::MonitoringEnded {
            return;
        }
        self.latest_time = time;
        // Arming is looked at first, so that the write which arms a monitor does not also fire it.
        for &(position, _) in &self.routes[route] {
            if let Member { awaits: Some(_), armer: Some(armer), .. } = self.members[position] {
                self.members[armer].judge.advance(time);
                let is_armed = self.members[armer].judge.has_passed_once();
                self.members[position].awaits.take_if(|_| is_armed);
            }
        }
        for &(position, variable) in &self.routes[route] {
            let Member { judge, awaits, .. } = &mut self.members[position];
            if awaits.is_some() && self.latest_marker == Marker::MonitoringBegan {
                self.unarmed_at_a_write.insert(position);
            }
            judge.advance(time);
            judge.write(
                variable,
                time,
                value,
                awaits.is_none() && self.latest_marker == Marker::MonitoringBegan,
            );
        }
    }

    /// Every write before `now` has been given.
    pub fn advance(&mut self, now: Micros) {
        self.latest_time = now;
        self.members.iter_mut().for_each(|member| member.judge.advance(now));
    }

    pub fn mark(&mut self, marker: Marker, time: Micros) {
        match marker {
            // A killed run left no mark at its end, and nobody watched from then until now.
            Marker::MonitoringBegan => self.end(self.latest_time),
            Marker::MonitoringEnded => self.end(time),
            Marker::StillMonitoring => return self.advance(time),
            Marker::TriggeringEnded => self.advance(time),
        }
        self.latest_marker = marker;
    }

    /// A deadline at the very end has passed. A later one decides nothing.
    fn end(&mut self, time: Micros) {
        for Member { judge, undecided, .. } in &mut self.members {
            judge.advance(time.saturating_add(1));
            undecided.extend(judge.abandon_open().map(|began| began..=time));
        }
    }

    pub fn next_deadline(&self) -> Option<Micros> {
        self.members.iter().filter_map(|member| member.judge.next_deadline()).min()
    }

    pub fn outcome(&self, position: usize) -> StepOutcome {
        let Member { judge, awaits, armer, .. } = &self.members[position];
        let mut outcome = judge.outcome();
        outcome
            .observed
            .iter_mut()
            .for_each(|observed| observed.failed_for_good = judge.is_failed_for_good());
        let was_armed = armer.is_some_and(|armer| self.members[armer].judge.has_passed_once());
        if let Some(armer) = awaits.as_ref().filter(|_| !was_armed && outcome.verdict != Verdict::Passed) {
            outcome.message = Some(format!("it was never armed: no instance of {armer} passed"));
            let slept = self.unarmed_at_a_write.contains(&position) && !judge.is_content_with_one_pass();
            outcome.observed.iter_mut().for_each(|observed| observed.slept = slept);
        }
        outcome
    }
}
