//! Reads the steps that name a service: `<wait service>` and `<restart service>`.

use super::attributes::{EVERY_STEP, Patterns, reference};
use super::processes::pattern_with_groups;
use crate::input::{Diagnostic, Element};
use crate::schedule::{Action, Late, ServiceSign, ServiceWait};

/// The attributes that make a `<wait>` one for a service.
pub const SERVICE_ATTRIBUTES: &[&str] = &["service", "exits", "output"];

/// The caller has checked the names of the attributes. `others` are those that only a wait for a variable takes.
pub fn wait(element: Element, others: &[&[&str]], patterns: &mut Patterns) -> Option<Action> {
    for name in others.concat().into_iter().filter(|name| *name != "since" && element.has(name)) {
        let help = "give it `output` with a regular expression, or `exits` with results";
        element.error_at(name, Diagnostic::new(format!("a <wait> for a service cannot have `{name}`"), help));
    }
    let (service, since) = (element.required("service", reference), element.filled("since", reference));
    let (timeout, fresh) = (element.optional("timeout", Late::parse), element.optional("fresh", Late::parse));
    if matches!(fresh, Some(Late::Known(false))) {
        element.refuse_together("since", "fresh");
    }
    let sign = match element.one_of(&["output", "exits"])? {
        "exits" => ServiceSign::Exits(element.optional("exits", Late::parse)?),
        _ => ServiceSign::Output(element.optional("output", |text| pattern_with_groups(text, patterns))?),
    };
    Some(Action::ServiceWait(Box::new(ServiceWait { service: service?, sign, timeout, fresh, since })))
}

/// Reads either kind of `<restart>`.
pub fn restart(element: Element) -> Option<Action> {
    element.allow(&[&["service", "driver", "host"], EVERY_STEP]);
    element.expect_empty();
    if element.one_of(&["service", "driver"])? == "driver" {
        return super::calls::target(element).map(Action::Restart);
    }
    if element.has("host") {
        element.error_at(
            "host",
            Diagnostic::new("a service is restarted where it was started", "remove `host`"),
        );
    }
    element.required("service", reference).map(Action::RestartService)
}
