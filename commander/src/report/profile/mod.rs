//! Where a run's time, CPU and memory went, by case, step and driver.

mod activity;
pub mod terminal;
pub mod trace;

use super::text::{counted, duration};
use crate::record::{ImportCost, Owner, Results, Seconds, StepKind, StepResult};
pub use activity::{Shares, Stretch};
use activity::{Sweep, rounded};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use std::cmp::Ordering;

/// What a run cost, in all and for each case, step, driver and wait.
#[derive(Serialize)]
pub struct Profile {
    pub duration: Seconds,
    pub cpu: Seconds,
    pub max_rss: u64,
    pub time: Shares,
    pub cases: Vec<Usage>,
    /// The steps that hold no others, with the tries and rounds of each added up.
    pub steps: Vec<Usage>,
    /// A step without a driver counts for its program.
    pub drivers: Vec<Usage>,
    pub waits: Vec<Usage>,
    /// The Python drivers with steps that spent most of their time on imports.
    pub imports: Vec<ImportCost>,
}

/// Tells what a driver's imports cost, and how to save that.
pub fn import_hint(cost: &ImportCost) -> String {
    format!(
        "{} spent {} of {} importing, in {}; give it preload=\"{}\", or make it resident",
        cost.driver,
        duration(cost.importing),
        duration(cost.duration),
        counted(cost.steps, "step"),
        cost.modules.iter().join(" "),
    )
}

/// What one case, step or driver cost, over all the times that it ran.
#[derive(Default, Serialize)]
pub struct Usage {
    pub id: String,
    /// A case's name, or what a step does.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub what: String,
    /// How many times it ran.
    pub count: usize,
    pub duration: Seconds,
    pub waiting: Seconds,
    pub cpu: Seconds,
    /// The peak memory of its largest process.
    pub max_rss: u64,
}

/// What the lists of a profile are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Cost {
    Time,
    Cpu,
    Memory,
}

impl Cost {
    fn compare(self, a: &Usage, b: &Usage) -> Ordering {
        match self {
            Self::Time => a.duration.total_cmp(&b.duration),
            Self::Cpu => a.cpu.total_cmp(&b.cpu),
            Self::Memory => a.max_rss.cmp(&b.max_rss),
        }
    }
}

impl Profile {
    /// Builds the profile, with the costliest entries first in each list.
    pub fn of(results: &Results, cost: Cost) -> Self {
        let mut totals = Totals::default();
        let mut pauses =
            activity::pauses(results).into_iter().sorted_by(|a, b| a.start.total_cmp(&b.start)).peekable();
        for step in results.steps.in_order_of_time() {
            pauses
                .peeking_take_while(|pause| pause.start <= step.started)
                .for_each(|pause| totals.time.add(pause));
            totals.add(&step);
        }
        pauses.for_each(|pause| totals.time.add(pause));
        let mut profile = Self {
            duration: results.duration,
            cpu: totals.whole.cpu,
            max_rss: totals.whole.max_rss,
            time: totals.time.shares(results.duration),
            cases: totals.take_cases(results),
            waits: totals.take_waits(),
            imports: results.import_costs.ranked().cloned().collect(),
            steps: totals.steps.into_values().collect(),
            drivers: totals.drivers.into_values().collect(),
        };
        for list in [&mut profile.cases, &mut profile.steps, &mut profile.drivers] {
            list.sort_by(|a, b| cost.compare(b, a));
        }
        profile.waits.sort_by(|a, b| b.waiting.total_cmp(&a.waiting));
        profile
    }

    pub fn truncate(&mut self, top: usize) {
        for list in [&mut self.cases, &mut self.steps, &mut self.drivers, &mut self.waits] {
            list.truncate(top);
        }
        self.imports.truncate(top);
    }
}

impl Usage {
    /// For a step that holds no others.
    fn add_waiting(&mut self, step: &StepResult) {
        if Stretch::of(step).is_some_and(|stretch| stretch.is_waiting()) {
            self.waiting = rounded(self.waiting + step.duration());
        }
    }

    fn add_process(&mut self, step: &StepResult) {
        if let Some(process) = &step.outcome.process {
            self.cpu = rounded(self.cpu + process.cpu);
            self.max_rss = self.max_rss.max(process.max_rss);
        }
    }
}

/// The sums so far, as the steps go by in the order of their starts.
#[derive(Default)]
struct Totals {
    whole: Usage,
    time: Sweep,
    owners: foldhash::HashMap<Owner, (Usage, Sweep)>,
    steps: IndexMap<String, Usage>,
    drivers: IndexMap<String, Usage>,
    waits: IndexMap<String, Usage>,
    /// The waits that have not ended yet. A `<poll>` does not wait while a process inside it runs.
    open_waits: Vec<OpenWait>,
}

struct OpenWait {
    id: String,
    end: Seconds,
    time: Sweep,
}

impl Totals {
    fn add(&mut self, step: &StepResult) {
        let (info, stretch) = (&step.info, Stretch::of(step));
        self.whole.add_process(step);
        let (usage, time) = self.owners.entry(info.owner.clone()).or_default();
        usage.add_process(step);
        if let Some(stretch) = stretch {
            time.add(stretch);
            self.time.add(stretch);
            self.add_to_waits(step, stretch);
        }
        if !info.kind.holds_steps() && info.kind != StepKind::Monitor {
            count(&mut self.steps, &info.id, what(step), step).add_waiting(step);
        }
        if let Some(program) = program(step) {
            count(&mut self.drivers, &program, "", step).add_waiting(step);
        }
    }

    fn add_to_waits(&mut self, step: &StepResult, stretch: Stretch) {
        let id = &step.info.id;
        self.close_waits(stretch.start);
        if stretch.is_waiting() {
            count(&mut self.waits, id, what(step), step);
            self.open_waits.push(OpenWait { id: id.clone(), end: stretch.end, time: Sweep::default() });
        }
        let holds_it = |wait: &&mut OpenWait| {
            id.strip_prefix(&wait.id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.open_waits.iter_mut().filter(holds_it).for_each(|wait| wait.time.add(stretch));
    }

    fn close_waits(&mut self, now: Seconds) {
        for wait in self.open_waits.extract_if(.., |wait| wait.end <= now) {
            let usage = &mut self.waits[&wait.id];
            usage.waiting = rounded(usage.waiting + wait.time.shares(0.0).waiting);
        }
    }

    fn take_waits(&mut self) -> Vec<Usage> {
        self.close_waits(Seconds::INFINITY);
        std::mem::take(&mut self.waits).into_values().collect()
    }

    fn take_cases(&mut self, results: &Results) -> Vec<Usage> {
        let begun = results.cases.iter().filter(|case| !case.attempts.is_empty() && !case.info.is_monitor);
        let usages = begun.map(|case| {
            let (usage, time) = self.owners.remove(&Owner::Case(case.info.id.clone())).unwrap_or_default();
            Usage {
                id: case.info.id.to_string(),
                what: case.info.name.as_deref().unwrap_or_default().into(),
                count: case.attempts.len(),
                duration: rounded(case.duration()),
                waiting: time.shares(0.0).waiting,
                ..usage
            }
        });
        usages.collect()
    }
}

/// Adds the step to the usage of that name. The usages keep the order in which their names first came.
fn count<'a>(
    usages: &'a mut IndexMap<String, Usage>,
    id: &str,
    what: &str,
    step: &StepResult,
) -> &'a mut Usage {
    let position = usages.get_index_of(id).unwrap_or_else(|| {
        usages.insert_full(id.into(), Usage { id: id.into(), what: what.into(), ..Usage::default() }).0
    });
    let usage = &mut usages[position];
    usage.count += 1;
    usage.duration = rounded(usage.duration + step.duration());
    usage.add_process(step);
    usage
}

fn what(step: &StepResult) -> &str {
    let action =
        if step.info.kind == StepKind::Service { "a service to be ready" } else { &step.info.action };
    step.info.name.as_deref().unwrap_or(action)
}

fn program(step: &StepResult) -> Option<String> {
    if step.info.kind == StepKind::Shell {
        return Some("<shell>".into());
    }
    if let (Some(driver), Some(function)) = (&step.info.driver, &step.info.call) {
        return Some(format!("{driver} {function}"));
    }
    let name = || step.info.driver.clone().or_else(|| shlex::Shlex::new(&step.info.action).next());
    step.info.kind.runs_program().then(name)?
}
