//! The part of `commander check` that holds the calls of resident Python drivers against their source.

use super::outcome::note;
use crate::input::{Diagnostic, Diagnostics, Place};
use crate::launch::{WrittenCall, call_mistakes};
use crate::plan::{Plan, Schedule};
use crate::schedule::{Action, Argument, Driver, DriverProgram, Step, all_steps};
use bytes::Bytes;
use std::os::unix::ffi::OsStrExt;

/// A resident Python driver whose file and class are known before the run.
struct PythonDriver<'a> {
    driver: &'a Driver,
    file: String,
    class: Option<&'a str>,
}

/// Without a Python here the calls go unchecked, which is no mistake: the drivers may run on a host.
pub fn check(plan: &Plan, diagnostics: &Diagnostics) {
    let drivers: Vec<Vec<_>> = plan.schedules.iter().map(python_drivers).collect();
    let mut calls: Vec<(&Place, WrittenCall)> = Vec::new();
    for known in drivers.iter().flatten() {
        let arguments = known.driver.resident.as_ref().map_or(&[][..], |resident| &resident.arguments);
        calls.extend(known.call(None, arguments).map(|call| (&known.driver.place, call)));
    }
    let constructors = calls.len();
    // The rows of a table share their steps.
    let mut seen = foldhash::HashSet::default();
    let parts = parts_of(plan).filter(|&(schedule, steps)| {
        !drivers[schedule].is_empty() && seen.insert((schedule, steps.as_ptr(), steps.len()))
    });
    for (schedule, step) in
        parts.flat_map(|(schedule, steps)| all_steps(steps).map(move |step| (schedule, step)))
    {
        if let Action::DriverCall(call) = &step.action
            && let (Some(name), Some(function)) = (call.target.driver.plain(), call.function.plain())
            && let Some(known) = drivers[schedule].iter().find(|known| known.driver.name == name)
        {
            calls.extend(known.call(Some(function), &call.arguments).map(|call| (&step.place, call)));
        }
    }
    let (places, calls): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    let found = match call_mistakes(calls.into_iter()) {
        Ok(found) => found,
        Err(cause) => {
            return note(&format!("the calls of Python drivers were not checked: python3: {cause}"));
        }
    };
    for (index, (place, message)) in places.into_iter().zip(found).enumerate() {
        let Some(message) = message else { continue };
        let (place, help) = match index < constructors {
            true => (place.clone(), "make `class` and `args` fit the driver's source"),
            false => (place.attribute("call"), "make the call fit the driver's source"),
        };
        diagnostics.add(&place, Diagnostic::new(message, help));
    }
}

/// Every list of steps that is not inside a step, with the position of its schedule.
pub fn parts_of(plan: &Plan) -> impl Iterator<Item = (usize, &[Step])> {
    let of_schedules = plan.schedules.iter().enumerate().flat_map(|(position, schedule)| {
        let fixtures = [schedule.fixture.parts(), schedule.each_case.parts()].into_iter().flatten();
        let blocks = schedule.blocks.values().map(|block| &block.steps[..]);
        fixtures.chain(blocks).map(move |steps| (position, steps))
    });
    let of_cases = plan
        .cases
        .iter()
        .flat_map(|case| case.written.parts().into_iter().map(|steps| (case.schedule, steps)));
    of_schedules.chain(of_cases)
}

fn python_drivers(schedule: &Schedule) -> Vec<PythonDriver<'_>> {
    schedule.drivers.values().filter_map(PythonDriver::of).collect()
}

impl<'a> PythonDriver<'a> {
    fn of(driver: &'a Driver) -> Option<Self> {
        let DriverProgram::Module { file, class, .. } = &driver.program else { return None };
        let here = &driver.place.source.folder;
        let only_here =
            |name: &str| (name == "here").then(|| Bytes::copy_from_slice(here.as_os_str().as_bytes()));
        let file = here.join(String::from_utf8(file.fill(&only_here).ok()?).ok()?);
        let class = match class {
            Some(class) => Some(class.plain()?),
            None => None,
        };
        Some(Self { driver, file: file.to_str()?.into(), class })
    }

    /// `None` if the number of words is not known before the run.
    fn call<'b>(&'b self, function: Option<&'b str>, arguments: &'b [Argument]) -> Option<WrittenCall<'b>> {
        let args =
            arguments.iter().filter(|word| word.name.is_none()).map(|word| word.value.plain()).collect();
        let named =
            arguments.iter().filter_map(|word| Some((word.name.as_deref()?, word.value.plain()))).collect();
        let is_counted = arguments.iter().all(|word| word.value.spread_name().is_none());
        is_counted.then_some(WrittenCall { file: &self.file, class: self.class, call: function, args, named })
    }
}
