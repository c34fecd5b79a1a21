//! The procedure as it will run, with its blocks opened and its parameters filled in.

use super::{Case, Plan, Schedule};
use crate::input::limits;
use crate::schedule::{Action, Lookup, Step, Template};
use bytes::Bytes;
use std::io;

/// A longer argument is shown by its name. Blocks that double one would otherwise fill the memory.
const LONGEST_ARGUMENT: usize = 4096;

/// A step as a listing shows it, with its full id and the parameters in effect.
pub struct OutlinedStep<'a> {
    pub id: &'a str,
    /// 0 directly inside a case, set-up or teardown.
    pub depth: usize,
    pub step: &'a Step,
    /// The parameters. Variables may change before the step starts, so they are not among them.
    pub known: &'a Lookup<'a>,
}

/// A function that is called with each step of an outline.
pub type StepVisitor<'a> = dyn FnMut(OutlinedStep) -> io::Result<()> + 'a;

impl Plan {
    /// Visits the steps of a case in order, those that the schedule puts around every case included.
    pub fn outline_case(&self, case: &Case, visit: &mut StepVisitor) -> io::Result<()> {
        let schedule = &self.schedules[case.schedule];
        let [before, after] = if case.written.is_monitor { [&[][..]; 2] } else { schedule.each_case.parts() };
        let row: Vec<(&str, Bytes)> = case
            .parameters
            .iter()
            .map(|(name, value)| (&**name, Bytes::copy_from_slice(value.as_bytes())))
            .collect();
        let mut outline = Outline { schedule, case_id: Some(&case.id), visit };
        let mut parts = [before].into_iter().chain(case.written.parts()).chain([after]);
        parts.try_for_each(|steps| outline.walk(steps, &format!("{}/", case.id), 0, &row))
    }
}

impl Schedule {
    /// Visits the steps of its own set-up or teardown.
    pub fn outline(&self, steps: &[Step], visit: &mut StepVisitor) -> io::Result<()> {
        Outline { schedule: self, case_id: None, visit }.walk(steps, "", 0, &[])
    }
}

struct Outline<'a, 'v> {
    schedule: &'a Schedule,
    case_id: Option<&'a str>,
    visit: &'a mut StepVisitor<'v>,
}

impl Outline<'_, '_> {
    fn walk(
        &mut self,
        steps: &[Step],
        prefix: &str,
        depth: usize,
        parameters: &[(&str, Bytes)],
    ) -> io::Result<()> {
        let (schedule, case_id) = (self.schedule, self.case_id);
        let known = |name: &str| value(name, parameters, case_id);
        for step in steps {
            let id = format!("{prefix}{}", step.segment);
            (self.visit)(OutlinedStep { id: &id, depth, step, known: &known })?;
            let prefix = id + "/";
            // A block whose name is filled in stays closed: the limits were checked without it.
            if let Action::Call { block, arguments } = &step.action
                && let Some(block) = schedule.block(block).filter(|_| depth < limits::NESTING)
            {
                let mut inside: Vec<_> =
                    arguments.iter().map(|(name, text)| bind(name, text, &known)).collect();
                for parameter in &block.parameters {
                    let is_given = inside.iter().any(|(name, _)| *name == parameter.name);
                    if let Some(default) = parameter.default.as_ref().filter(|_| !is_given) {
                        let bound = bind(&parameter.name, default, &|name| value(name, &inside, case_id));
                        inside.push(bound);
                    }
                }
                self.walk(&block.steps, &prefix, depth + 1, &inside)?;
            }
            // A loop's name hides a parameter of that name.
            let is_hidden = |name: &str| matches!(&step.action, Action::For(each) if each.each == name);
            let inside: Vec<_> = parameters
                .iter()
                .filter(|(name, _)| !step.inner().is_empty() && !is_hidden(name))
                .cloned()
                .collect();
            self.walk(step.inner(), &prefix, depth + 1, &inside)?;
        }
        Ok(())
    }
}

fn value(name: &str, parameters: &[(&str, Bytes)], case_id: Option<&str>) -> Option<Bytes> {
    match parameters.iter().find(|(parameter, _)| *parameter == name) {
        Some((_, value)) => Some(value.clone()),
        None => case_id.filter(|_| name == "case.id").map(|id| id.to_owned().into()),
    }
}

fn bind<'a>(name: &'a str, text: &Template, known: &Lookup) -> (&'a str, Bytes) {
    let filled = text.fill_known(known);
    (name, if filled.len() > LONGEST_ARGUMENT { format!("${{{name}}}") } else { filled }.into())
}
