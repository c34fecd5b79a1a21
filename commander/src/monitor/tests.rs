//! Compares the matcher with a plain, slow reading of the rules, on random monitors and traces.

use super::{Marker, Panel, judge_for};
use crate::expression::{Expression, Value};
use crate::input::{Input, Mistakes};
use crate::record::Verdict;
use crate::schedule::{Declaration, read};
use bytes::Bytes;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const SECOND: i64 = 1_000_000;
const VARIABLES: [&str; 3] = ["a", "b", "c"];

struct Write {
    time: i64,
    name: &'static str,
    value: Bytes,
}

struct Part {
    element: &'static str,
    variable: &'static str,
    that: Option<Expression>,
    after: i64,
    span: i64,
}

struct Monitor {
    kind: &'static str,
    stages: Vec<Part>,
    unless: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Completed,
    Broken,
    Cancelled,
    Dropped,
    Open,
}

/// `named` are the stages whose writes it may refer to.
fn random_part(random: &mut StdRng, element: &'static str, named: &[usize]) -> Part {
    let mut forms = vec![String::new(), "value.n lt 2".into(), "not value.k == 1".into()];
    if let (Some(one), Some(other)) = (named.choose(random), named.choose(random)) {
        forms.extend([
            format!("value.k == s{one}.k"),
            format!("s{one}.k == value.k and value.n gt 0"),
            format!("value.k == s{one}.k and value.n + 1 == s{other}.n"),
            format!("value.k == s{one}.k or value.n == 0"),
            format!("value.k != s{one}.k and defined(s{other}.n)"),
        ]);
    }
    let that =
        forms.choose(random).filter(|form| !form.is_empty()).map(|form| Expression::parse(form).unwrap());
    let span = random.random_range(0..6);
    let after =
        if element == "expect" && random.random_bool(0.3) { random.random_range(0..=span) } else { 0 };
    Part { element, variable: VARIABLES.choose(random).unwrap(), that, after, span }
}

fn random_monitor(random: &mut StdRng) -> Monitor {
    let (mut stages, mut named) = (vec![random_part(random, "on", &[])], vec![0]);
    for position in 1..=random.random_range(0..4) {
        let element = *["on", "expect", "expect", "never"].choose(random).unwrap();
        stages.push(random_part(random, element, &named));
        named.extend((element != "never").then_some(position));
    }
    let unless = (0..random.random_range(0..4) / 2).map(|_| random_part(random, "unless", &named)).collect();
    Monitor {
        kind: ["mandatory", "mandatory", "possible", "forbidden"].choose(random).unwrap(),
        stages,
        unless,
    }
}

fn random_trace(random: &mut StdRng) -> Vec<Write> {
    let mut time = 0;
    let write = |_| {
        time += [0, 0, 1, 1, 2].choose(random).unwrap();
        let (key, number) =
            (["1", "1.0", "\"0x1\"", "2", "\"x\""].choose(random).unwrap(), random.random_range(0..3));
        let value = if random.random_bool(0.05) {
            "no JSON".into()
        } else {
            format!(r#"{{"k":{key},"n":{number}}}"#)
        };
        Write { time, name: VARIABLES.choose(random).unwrap(), value: value.into() }
    };
    (0..40).map(write).collect()
}

fn as_xml(monitor: &Monitor) -> String {
    let part = |(position, part): (usize, &Part)| {
        let Part { element, variable, after, span, .. } = part;
        let that = part.that.as_ref().map(|that| format!(r#" that="{that}""#)).unwrap_or_default();
        let rest = match *element {
            "on" if position == 0 => r#"as="s0""#.into(),
            "on" => format!(r#"as="s{position}" within="{span}""#),
            "expect" => format!(r#"as="s{position}" within="{span}" after="{after}""#),
            "never" => format!(r#"for="{span}""#),
            _ => String::new(),
        };
        format!(r#"<{element} variable="{variable}"{that} {rest}/>"#)
    };
    let parts: String = monitor.stages.iter().chain(&monitor.unless).enumerate().map(part).collect();
    format!(r#"<schedule><monitor id="M" kind="{}">{parts}</monitor></schedule>"#, monitor.kind)
}

fn panel_of(xml: &str) -> Panel {
    let input = Input {
        path: "/m.xml".into(),
        shown: "m.xml".into(),
        bytes: xml.to_owned().into(),
        sha256: String::new(),
    };
    let mistakes = Mistakes::default();
    let file = read::file(&input, &mut Default::default(), &mistakes).unwrap();
    assert!(mistakes.is_empty(), "{mistakes}");
    let [Declaration::Case(case)] = &file.declarations[..] else { panic!("not one monitor") };
    let mut panel = Panel::default();
    panel.add("M", judge_for(case.monitors().next().unwrap().1, &|_| None, Vec::new()).unwrap(), None);
    panel
}

fn matches(part: &Part, write: &Write, seen: &[Option<Bytes>]) -> bool {
    let names = |name: &str| match name {
        "value" => Some(write.value.clone()),
        label => seen.get(label.strip_prefix('s')?.parse::<usize>().ok()?)?.clone(),
    };
    let holds = |that: &Expression| matches!(that.evaluate(&names), Ok(Value::Truth(true)));
    part.variable == write.name && part.that.as_ref().is_none_or(holds)
}

/// Follows one instance alone through the writes after its trigger.
fn follow(monitor: &Monitor, trigger: &Write, later: &[Write], end_of_trace: i64) -> End {
    let (mut seen, mut entered) = (vec![Some(trigger.value.clone())], trigger.time);
    let mut decided = (monitor.stages.len() == 1).then_some((End::Completed, entered));
    for write in later.iter().map(Some).chain([None]) {
        let now = write.map_or(end_of_trace + 1, |write| write.time);
        while let Some(stage) =
            monitor.stages.get(seen.len()).filter(|stage| decided.is_none() && entered + stage.span < now)
        {
            entered += stage.span;
            match stage.element {
                "on" => return End::Dropped,
                "expect" => return End::Broken,
                _ => seen.push(None),
            }
            decided = (seen.len() == monitor.stages.len()).then_some((End::Completed, entered));
        }
        let Some(write) = write.filter(|_| decided.is_none_or(|(_, time)| time == now)) else { break };
        if monitor.unless.iter().any(|unless| matches(unless, write, &seen)) {
            return End::Cancelled;
        }
        let Some(stage) =
            monitor.stages.get(seen.len()).filter(|stage| decided.is_none() && matches(stage, write, &seen))
        else {
            continue;
        };
        if stage.element == "never" || now - entered < stage.after {
            decided = Some((End::Broken, now));
        } else {
            seen.push(Some(write.value.clone()));
            entered = now;
            decided = (seen.len() == monitor.stages.len()).then_some((End::Completed, now));
        }
    }
    decided.map_or(End::Open, |(end, _)| end)
}

fn plain_verdict(monitor: &Monitor, trace: &[Write], ends: &[End]) -> Verdict {
    let was_written =
        trace.iter().any(|write| monitor.stages.iter().any(|stage| stage.variable == write.name));
    match (monitor.kind, ends.contains(&End::Completed)) {
        ("mandatory", _) if ends.contains(&End::Broken) => Verdict::Failed,
        ("mandatory" | "possible", true) => Verdict::Passed,
        ("possible", false) | ("forbidden", true) => Verdict::Failed,
        ("forbidden", false) if was_written => Verdict::Passed,
        _ => Verdict::Skipped,
    }
}

#[test]
fn every_instance_ends_as_it_would_if_followed_alone() {
    const ENDS: [End; 5] = [End::Completed, End::Broken, End::Cancelled, End::Dropped, End::Open];
    let (mut totals, mut withheld) = ([0; 5], 0);
    for seed in 0..1500 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (monitor, trace) = (random_monitor(random), random_trace(random));
        let (xml, end_of_trace) = (as_xml(&monitor), trace.last().unwrap().time);
        let mut panel = panel_of(&xml);
        for Write { time, name, value } in &trace {
            // A live run lets time pass between writes, which must change nothing.
            if random.random_bool(0.2) {
                panel.advance(time * SECOND);
            }
            panel.routes().get(*name).copied().inspect(|&route| panel.write(route, time * SECOND, value));
        }
        panel.mark(Marker::MonitoringEnded, end_of_trace * SECOND);

        let triggers = trace.iter().enumerate().filter(|(_, write)| matches(&monitor.stages[0], write, &[]));
        let ends: Vec<End> =
            triggers.map(|(at, write)| follow(&monitor, write, &trace[at + 1..], end_of_trace)).collect();
        let counts = ENDS.map(|wanted| ends.iter().filter(|&&end| end == wanted).count() as u64);
        let outcome = panel.outcome(0);
        let seen = outcome.observed.unwrap();
        assert_eq!(
            [seen.completed, seen.broken, seen.cancelled, seen.dropped, seen.open],
            counts,
            "seed {seed}: {xml}"
        );
        // A pass is withheld if a stage met nothing but writes that are no JSON.
        let is_withheld =
            outcome.verdict == Verdict::Error && trace.iter().any(|write| write.value[0] != b'{');
        let verdict = if is_withheld { Verdict::Passed } else { outcome.verdict };
        assert_eq!(verdict, plain_verdict(&monitor, &trace, &ends), "seed {seed}: {xml}");
        withheld += u32::from(is_withheld);
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    assert!(withheld < 15, "{withheld} passes were withheld");
    assert!(totals.iter().all(|&total| total > 500), "some way of ending was hardly tried: {totals:?}");
}
