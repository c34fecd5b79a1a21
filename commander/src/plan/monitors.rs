//! Checks monitors against the rest of the plan, and links each to the one that arms it.

use super::{Case, Plan};
use crate::input::{Diagnostic, Diagnostics, Input, Place, quoted};
use crate::schedule::{Monitor, MonitorKind, Template};

/// Monitors that can arm one another: those of one case, or all that stand in schedules.
type Group<'a> = [(&'a str, &'a Place, &'a Monitor)];

pub fn link(plan: &mut Plan, diagnostics: &Diagnostics) {
    let written = plan.cases.chunk_by(Case::shares_written_case).map(|rows| &rows[0]);
    let mut of_schedules = Vec::new();
    for case in written {
        let monitors = case.written.monitors();
        if case.written.is_monitor {
            of_schedules.extend(monitors.map(|(step, monitor)| (case.id.as_str(), &step.place, monitor)));
        } else {
            let group: Vec<_> =
                monitors.map(|(step, monitor)| (step.own_id(), &step.place, monitor)).collect();
            check(plan, &group, diagnostics);
        }
        for needed in case.needs.iter().map(|&needed| &plan.cases[needed]).filter(|it| it.written.is_monitor)
        {
            let message =
                format!("{} is a monitor, which is decided only after the last case", quoted(&needed.id));
            diagnostics.add(
                &case.written.place.attribute("needs"),
                Diagnostic::new(message, "remove it from `needs`"),
            );
        }
    }
    check(plan, &of_schedules, diagnostics);
    // Selecting a monitor selects the one that arms it.
    let monitors: Vec<usize> =
        (0..plan.cases.len()).filter(|&at| plan.cases[at].written.is_monitor).collect();
    for &at in &monitors {
        let armer = plan.cases[at].written.monitors().find_map(|(_, monitor)| monitor.armed_by.clone());
        let position = armer.and_then(|id| monitors.iter().find(|&&other| plan.cases[other].id == id));
        plan.cases[at].needs.extend(position);
    }
}

fn check(plan: &Plan, group: &Group, diagnostics: &Diagnostics) {
    for &(id, place, monitor) in group {
        if let Some(diagnostic) = check_arming(id, monitor, group, diagnostics) {
            diagnostics.add(&place.attribute("armed-by"), diagnostic);
        }
        let messages = monitor.model.iter().flat_map(|(_, model)| model.message_names());
        let named = monitor.filters().filter_map(|filter| {
            Some((filter.variable().and_then(Template::plain)?, &filter.place, "variable"))
        });
        for (name, place, attribute) in named.chain(messages.map(|name| (name, place, "model"))) {
            if plan.is_secret(name) {
                let message = format!("{} is secret, and cannot be monitored", quoted(name));
                let help = "its values are masked in the trace, so a replay could not judge them";
                diagnostics.add(&place.attribute(attribute), Diagnostic::new(message, help));
            }
        }
    }
}

fn check_arming(id: &str, monitor: &Monitor, group: &Group, diagnostics: &Diagnostics) -> Option<Diagnostic> {
    let find = |id: &str| group.iter().find(|(other, ..)| *other == id).map(|(.., monitor)| *monitor);
    let armer_id = monitor.armed_by.as_deref()?;
    let Some(armer) = find(armer_id) else {
        let message = format!("no monitor beside this one has the id {}", quoted(armer_id));
        let advice = "a monitor is armed by one of its own case or, in a schedule, by another there";
        return Some(diagnostics.unknown(message, armer_id, group.iter().map(|(id, ..)| *id), advice));
    };
    let chain = std::iter::successors(Some(armer_id), |id| find(id)?.armed_by.as_deref());
    if chain.take(group.len()).any(|armer| armer == id) {
        return Some(Diagnostic::new(
            "this monitor would have to arm itself",
            "let one in the circle start unarmed",
        ));
    }
    (armer.kind == MonitorKind::Forbidden).then(|| {
        let message = format!("{} is forbidden, so no instance of it can pass", quoted(armer_id));
        Diagnostic::new(message, "arm this one by a mandatory or possible monitor")
    })
}

/// Adds the models that monitors follow to the files that a run keeps copies of.
pub fn add_models(cases: &[Case], inputs: &mut Vec<Input>) {
    let monitors = cases.iter().flat_map(|case| case.written.monitors());
    for (file, _) in monitors.filter_map(|(_, monitor)| monitor.model.as_ref()) {
        if inputs.iter().all(|known| known.path != file.path) {
            inputs.push(file.clone());
        }
    }
}
