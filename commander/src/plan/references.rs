//! Checks that every driver, host, block, parameter, service, step and rule that is named exists.

use super::Schedule;
use super::includes::Draft;
use crate::input::{Diagnostic, Diagnostics, Place, quoted};
use crate::record::StepKind;
use crate::schedule::{
    Action, Block, CAPTURE, Host, Parts, Program, Step, Target, Template, Xfail, all_steps, check_words,
};
use std::collections::{HashMap, HashSet};

pub fn check(draft: &Draft, diagnostics: &Diagnostics) {
    let schedule = &draft.schedule;
    let checker = Checker { schedule, diagnostics };
    let fixtures = [schedule.fixture.parts(), schedule.each_case.parts()].concat();
    let in_blocks: Vec<&[Step]> = schedule.blocks.values().map(|block| &block.steps[..]).collect();
    let in_cases = || draft.cases.iter().flat_map(|case| case.parts());
    let everywhere = || fixtures.iter().chain(&in_blocks).copied().chain(in_cases());

    everywhere().flat_map(all_steps).for_each(|step| checker.step(step));
    let outside_blocks = fixtures.iter().copied().chain(in_cases()).flat_map(all_steps);
    for step in outside_blocks.filter(|step| step.action.kind() == StepKind::Return) {
        let help = "to leave out the rest of a case, put it in an <if>";
        diagnostics.add(&step.place, Diagnostic::new("<return> ends a block, and this is in none", help));
    }
    schedule.drivers.values().for_each(|driver| checker.host(&driver.host, &driver.place));
    for case in &draft.cases {
        checker.host(&case.host, &case.place);
        checker
            .targets(&case.parts(), || checker.reachable(case.parts().into_iter().chain(fixtures.clone())));
    }
    // Fixtures and blocks may run in any case, so they may name a step anywhere in the schedule.
    checker
        .targets(&[&fixtures[..], &in_blocks].concat(), || Some(everywhere().flat_map(all_steps).collect()));
    check_rules(draft, diagnostics);
}

/// A case names a rule by its id alone, so one schedule cannot have two of one id.
fn check_rules(draft: &Draft, diagnostics: &Diagnostics) {
    let mut rules = HashMap::new();
    for rule in &draft.schedule.rules {
        if rules.insert(rule.id.as_str(), rule).is_some_and(|first| first.model != rule.model) {
            let message = format!("two models in this schedule have a rule {}", quoted(&rule.id));
            diagnostics.add(
                &rule.place,
                Diagnostic::new(message, "name both schedules on the command line instead"),
            );
        }
    }
    for case in &draft.cases {
        for id in case.exercises.iter().filter(|id| !rules.contains_key(id.as_str())) {
            let message = format!("unknown rule {}", quoted(id));
            let diagnostic =
                diagnostics.unknown(message, id, rules.keys().copied(), "declare it in a <model>");
            diagnostics.add(&case.place.attribute("exercises"), diagnostic);
        }
    }
}

struct Checker<'a> {
    schedule: &'a Schedule,
    diagnostics: &'a Diagnostics,
}

impl<'a> Checker<'a> {
    fn step(&self, step: &Step) {
        let Parts { process, resident, block, arguments, .. } = step.action.parts();
        if let Some(process) = process {
            self.host(&process.host, &step.place);
            if let Program::Driver { name, .. } = &process.program {
                self.driver(name, false, &step.place);
            }
        }
        if let Some(target) = resident {
            self.host(&target.host, &step.place);
            self.driver(&target.driver, true, &step.place);
        }
        if let Some(block) =
            block.and_then(|name| self.find(&self.schedule.blocks, "block", name, &step.place))
        {
            self.arguments(block, arguments, &step.place);
        }
    }

    /// Checks that the driver exists, and is resident exactly if the step needs one that is.
    fn driver(&self, name: &Template, needs_resident: bool, place: &Place) {
        let Some(driver) = self.find(&self.schedule.drivers, "driver", name, place) else { return };
        let (what, help) = match (driver.resident.is_some(), needs_resident) {
            (true, false) => {
                ("is resident, so it takes calls", "write <step driver=\"…\" call=\"function …\"/>")
            }
            (false, true) => ("is not resident", "give it resident=\"schedule\", or run it with `args`"),
            (true, true) | (false, false) => return,
        };
        let diagnostic = Diagnostic::new(format!("the driver {} {what}", quoted(&driver.name)), help);
        self.diagnostics.add(&place.attribute("driver"), diagnostic);
    }

    fn host(&self, host: &Option<Template>, place: &Place) {
        if let Some(host) = host.as_ref().filter(|host| host.plain() != Some(Host::LOCAL)) {
            self.find(&self.schedule.hosts, "host", host, place);
        }
    }

    /// A name with a `${…}` in it is looked up when its step starts.
    fn find<T>(
        &self,
        known: &'a HashMap<String, T>,
        kind: &str,
        name: &Template,
        place: &Place,
    ) -> Option<&'a T> {
        let name = name.plain()?;
        let found = known.get(name);
        if found.is_none() {
            let message = format!("unknown {kind} {}", quoted(name));
            let advice = format!("declare it with <{kind} name=\"…\">, or include the file that does");
            let diagnostic =
                self.diagnostics.unknown(message, name, known.keys().map(String::as_str), &advice);
            self.diagnostics.add(&place.attribute(kind), diagnostic);
        }
        found
    }

    fn arguments(&self, block: &Block, arguments: &[(String, Template)], place: &Place) {
        let is_given = |name: &str| arguments.iter().any(|(given, _)| given == name);
        let names = || block.parameters.iter().map(|parameter| parameter.name.as_str());
        let unknown: Vec<&str> = arguments
            .iter()
            .map(|(name, _)| name.as_str())
            .filter(|name| !names().any(|it| it == *name) && *name != CAPTURE)
            .collect();
        let returns_value = |step: &Step| matches!(step.action, Action::Return(Some(_)));
        if is_given(CAPTURE)
            && !names().any(|name| name == CAPTURE)
            && !all_steps(&block.steps).any(returns_value)
        {
            let message = format!("block {} returns no value to capture", quoted(&block.name));
            self.diagnostics
                .add(&place.attribute(CAPTURE), Diagnostic::new(message, "end it with <return to=\"…\"/>"));
        }
        for name in &unknown {
            let message = format!("block {} has no parameter {}", quoted(&block.name), quoted(name));
            let diagnostic =
                self.diagnostics.unknown(message, name, names(), "declare it with <param name=\"…\"/>");
            self.diagnostics.add(&place.attribute(name), diagnostic);
        }
        for parameter in &block.parameters {
            let name = &parameter.name;
            let spread = arguments.iter().find(|(given, _)| given == name && parameter.words_name.is_some());
            if let Some(Err(diagnostic)) = spread.map(|(_, written)| check_words(written)) {
                self.diagnostics.add(&place.attribute(name), diagnostic);
            }
            let is_misspelt = || crate::input::closest(name, unknown.iter().copied()).is_some();
            if parameter.default.is_none() && !is_given(name) && !is_misspelt() {
                let message = format!("block {} needs the parameter {}", quoted(&block.name), quoted(name));
                let help = format!("add {name}=\"…\", or give the <param> a `default`");
                self.diagnostics.add(&place.attribute("block"), Diagnostic::new(message, help));
            }
        }
    }

    /// Checks each `since` and `service` in these parts. `in_reach` gives the steps that they could mean.
    fn targets(&self, parts: &[&'a [Step]], in_reach: impl FnOnce() -> Option<Vec<&'a Step>>) {
        let mut referring = parts.iter().copied().flat_map(all_steps).flat_map(targets).peekable();
        let Some(in_reach) = referring.peek().and_then(|_| in_reach()) else { return };
        let mut step_counts: HashMap<&str, usize> = HashMap::new();
        in_reach.iter().for_each(|step| *step_counts.entry(step.own_id()).or_default() += 1);
        let services = in_reach.iter().filter(|step| step.action.kind() == StepKind::Service);
        let services: HashSet<&str> = services.map(|step| step.own_id()).collect();
        for (step, target, path) in referring {
            let id = path.rsplit('/').next().unwrap_or(path);
            let other_steps = step_counts.get(id).map_or(0, |count| count - usize::from(step.own_id() == id));
            let (attribute, diagnostic) = match target {
                Target::Service if !services.contains(id) => {
                    let message = format!("no <service> here has the id {}", quoted(path));
                    (
                        "service",
                        self.diagnostics.unknown(
                            message,
                            id,
                            services.iter().copied(),
                            "give the <service> that id",
                        ),
                    )
                }
                Target::Since if other_steps == 0 => {
                    let message = format!("no other step of the case has the id {}", quoted(path));
                    let known = step_counts.keys().copied().filter(|id| *id != step.own_id());
                    ("since", self.diagnostics.unknown(message, id, known, "give an earlier step that id"))
                }
                Target::Service | Target::Since => continue,
            };
            self.diagnostics.add(&step.place.attribute(attribute), diagnostic);
        }
    }

    /// These steps and those of the blocks that they call. `None` if a block is only chosen at run time.
    fn reachable(&self, parts: impl Iterator<Item = &'a [Step]>) -> Option<Vec<&'a Step>> {
        let mut steps: Vec<&Step> = parts.flat_map(all_steps).collect();
        let mut opened = HashSet::new();
        let mut next = 0;
        while let Some(step) = steps.get(next) {
            if let Some(block) = step.action.parts().block
                && opened.insert(block.plain()?)
            {
                steps.extend(all_steps(&self.schedule.block(block)?.steps));
            }
            next += 1;
        }
        Some(steps)
    }
}

/// For each step that this one names, returns this step, the way in which it does so, and the other's id.
fn targets(step: &Step) -> impl Iterator<Item = (&Step, Target, &str)> {
    let Parts { service, since, .. } = step.action.parts();
    let named = [(Target::Service, service), (Target::Since, since)];
    named.into_iter().filter_map(move |(target, id)| Some((step, target, id?.plain()?)))
}

/// Refuses each row of a table whose cell would switch an `xfail` off with a word such as "no".
pub fn check_known_problems(cases: &[super::Case], diagnostics: &Diagnostics) {
    for rows in cases.chunk_by(super::Case::shares_written_case).filter(|rows| rows[0].written.has_table()) {
        let written = &rows[0].written;
        let steps = written.parts().into_iter().flat_map(all_steps).map(|step| (&step.xfail, &step.place));
        for (mark, place) in steps.chain([(&written.xfail, &written.place)]) {
            let Some(mark) = mark else { continue };
            let refusal = |row: &super::Case| {
                let why = Xfail::check_reason(&mark.reason.fill_known(&|name| row.cell(name))).err()?;
                Some(format!("in the row {}, {why}", row.id))
            };
            if let Some(message) = rows.iter().find_map(refusal) {
                diagnostics.add(&place.attribute("xfail"), message);
            }
        }
    }
}
