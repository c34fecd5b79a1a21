//! Random schedules, run by the engine and judged by a plain statement of the verdict and teardown rules.

use crate::support::Workspace;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::collections::HashMap;

const SEEDS: u64 = 6;
const CASES: usize = 250;

#[derive(Clone, Copy, PartialEq)]
enum Does {
    Pass,
    Fail,
    Break,
    FailOnceThenPass,
    SkipCode,
}

struct Step {
    kind: Kind,
    applies: bool,
    on_failure: Option<&'static str>,
}

enum Kind {
    Leaf { does: Does, xfail: bool, retries: bool },
    Group(Vec<Step>),
}

struct Case {
    setup: Vec<Step>,
    body: Vec<Step>,
    teardown: Vec<Step>,
    xfail: bool,
    needs: Option<usize>,
}

fn random_steps(random: &mut StdRng, least: usize, depth: u32) -> Vec<Step> {
    use Does::{Break, Fail, FailOnceThenPass, Pass, SkipCode};
    let step = |random: &mut StdRng| {
        let applies = random.random_bool(0.85);
        if depth < 2 && random.random_bool(0.2) {
            return Step { kind: Kind::Group(random_steps(random, 1, depth + 1)), applies, on_failure: None };
        }
        let unusual =
            *[Fail, Fail, Fail, Break, FailOnceThenPass, FailOnceThenPass, SkipCode].choose(random).unwrap();
        let does = if random.random_bool(0.7) { Pass } else { unusual };
        let xfail = random.random_bool(if does == Pass { 0.04 } else { 0.3 });
        let on_failure = *[None, None, Some("continue"), Some("stop")].choose(random).unwrap();
        Step { kind: Kind::Leaf { does, xfail, retries: random.random_bool(0.4) }, applies, on_failure }
    };
    (0..random.random_range(least..=least + 2)).map(|_| step(random)).collect()
}

fn random_case(random: &mut StdRng, position: usize) -> Case {
    let mut teardown = random_steps(random, 0, 0);
    without_on_failure(&mut teardown);
    Case {
        setup: if random.random_bool(0.4) { random_steps(random, 0, 0) } else { Vec::new() },
        body: random_steps(random, 1, 0),
        teardown,
        xfail: random.random_bool(0.15),
        needs: (position > 0 && random.random_bool(0.15)).then(|| random.random_range(0..position)),
    }
}

fn without_on_failure(steps: &mut [Step]) {
    for step in steps {
        step.on_failure = None;
        if let Kind::Group(inner) = &mut step.kind {
            without_on_failure(inner);
        }
    }
}

fn write_steps(steps: &[Step], path: &str) -> String {
    let write = |(position, step): (usize, &Step)| {
        let id = format!("{path}/{}", position + 1);
        let mut attributes = String::from(if step.applies { "" } else { r#" if="false""# });
        attributes.extend(step.on_failure.map(|what| format!(r#" on-failure="{what}""#)));
        let (does, xfail, retries) = match &step.kind {
            Kind::Group(inner) => {
                return format!("<sequence{attributes}>{}</sequence>", write_steps(inner, &id));
            }
            Kind::Leaf { does, xfail, retries } => (does, xfail, retries),
        };
        attributes.extend(xfail.then_some(r#" xfail="SPR-1""#));
        attributes.extend(retries.then_some(r#" retries="1""#));
        match does {
            Does::Pass => format!(r#"<check that="true"{attributes}/>"#),
            Does::Fail => format!(r#"<check that="false"{attributes}/>"#),
            Does::Break => format!(r#"<check that="unset == 1"{attributes}/>"#),
            Does::FailOnceThenPass => {
                format!(r#"<step run="mkdir tried/{}" expect="1"{attributes}/>"#, id.replace('/', "."))
            }
            Does::SkipCode => format!(r#"<step driver="skip"{attributes}/>"#),
        }
    };
    steps.iter().enumerate().map(write).collect()
}

fn write_case(position: usize, case: &Case) -> String {
    let fixture = |name: &str, steps: &[Step]| match steps {
        [] => String::new(),
        _ => format!("<{name}>{}</{name}>", write_steps(steps, &format!("C{position}/{name}"))),
    };
    format!(
        "<case id=\"C{position}\"{}{}>{}{}{}</case>\n",
        if case.xfail { r#" xfail="SPR-2""# } else { "" },
        case.needs.map(|needed| format!(r#" needs="C{needed}""#)).unwrap_or_default(),
        fixture("setup", &case.setup),
        write_steps(&case.body, &format!("C{position}")),
        fixture("teardown", &case.teardown),
    )
}

/// The rules, on a case seen as one flat list of steps.
#[derive(Default)]
struct Rules {
    /// Each step that was started, once for each try.
    started: Vec<String>,
    /// What each step that ran counts as for its case.
    counted: Vec<&'static str>,
    body_ran: bool,
    ended: bool,
}

impl Rules {
    fn walk(&mut self, case: &Case, phase: &str, steps: &[Step], path: &str) {
        for (position, step) in steps.iter().enumerate() {
            let id = format!("{path}/{}", position + 1);
            if !step.applies || (self.ended && phase != "teardown") {
                continue;
            }
            match step.kind {
                Kind::Group(ref inner) => self.walk(case, phase, inner, &id),
                Kind::Leaf { does, xfail, retries } => {
                    let verdict = self.try_leaf(&id, does, xfail, retries);
                    self.count(case, phase, step, verdict);
                }
            }
        }
    }

    fn try_leaf(&mut self, id: &str, does: Does, xfail: bool, retries: bool) -> &'static str {
        let (tries, verdict) = match does {
            Does::Pass => (1, if xfail { "xpass" } else { "passed" }),
            Does::SkipCode => (1, "skipped"),
            Does::Break => (1 + usize::from(retries), "error"),
            Does::Fail | Does::FailOnceThenPass if xfail => (1, "xfail"),
            Does::FailOnceThenPass if retries => (2, "flaky"),
            Does::Fail | Does::FailOnceThenPass => (1 + usize::from(retries), "failed"),
        };
        self.started.extend(vec![id.to_owned(); tries]);
        verdict
    }

    fn count(&mut self, case: &Case, phase: &str, step: &Step, verdict: &'static str) {
        self.body_ran |= phase == "body";
        let known_to_case = verdict == "failed" && phase == "body" && case.xfail;
        self.ended |= match verdict {
            _ if known_to_case => true,
            "failed" | "error" => step.on_failure != Some("continue"),
            "xfail" => step.on_failure == Some("stop"),
            other => other == "skipped",
        };
        self.counted.push(match verdict {
            _ if known_to_case => "xfail",
            "failed" if phase != "body" => "error",
            other => other,
        });
    }

    fn verdict(&self, case: &Case) -> &'static str {
        let first_wrong = self.counted.iter().copied().find(|verdict| ["failed", "error"].contains(verdict));
        let notable =
            ["xpass", "xfail", "skipped"].into_iter().find(|verdict| self.counted.contains(verdict));
        first_wrong.or(notable).unwrap_or(match () {
            () if !self.body_ran => "skipped",
            () if case.xfail => "xpass",
            () if self.counted.contains(&"flaky") => "flaky",
            () => "passed",
        })
    }
}

fn judge(id: &str, case: &Case, earlier: &[&str]) -> (&'static str, Vec<String>) {
    if case.needs.is_some_and(|needed| !["passed", "flaky", "xfail", "xpass"].contains(&earlier[needed])) {
        return ("blocked", Vec::new());
    }
    let mut rules = Rules::default();
    rules.walk(case, "setup", &case.setup, &format!("{id}/setup"));
    rules.walk(case, "body", &case.body, id);
    rules.walk(case, "teardown", &case.teardown, &format!("{id}/teardown"));
    (rules.verdict(case), rules.started)
}

#[test]
fn the_engine_starts_the_steps_and_gives_the_verdicts_that_the_rules_say() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..SEEDS {
        let random = &mut StdRng::seed_from_u64(seed);
        let cases: Vec<Case> = (0..CASES).map(|position| random_case(random, position)).collect();
        let written: Vec<String> =
            cases.iter().enumerate().map(|(position, case)| write_case(position, case)).collect();
        let declarations = r#"<variable name="unset"/><driver name="skip" command="false"><code value="1" verdict="skipped"/></driver>"#;
        let workspace =
            Workspace::with_schedule(&format!("{declarations}{}", written.concat())).file("tried/keep", "");
        workspace.run(&["-j", &(1 + seed % 3).to_string()]).exits(1);

        let mut started: HashMap<String, Vec<String>> = HashMap::new();
        for event in workspace
            .journal()
            .iter()
            .filter(|event| event["event"] == "step-started" && event["kind"] != "sequence")
        {
            started
                .entry(event["case"].as_str().unwrap().into())
                .or_default()
                .push(event["id"].as_str().unwrap().into());
        }
        let (reported, mut verdicts) = (workspace.report().cases(), Vec::new());
        for ((case, written), reported) in cases.iter().zip(&written).zip(reported.split(' ')) {
            let id = format!("C{}", verdicts.len());
            let (verdict, steps) = judge(&id, case, &verdicts);
            assert_eq!(started.remove(&id).unwrap_or_default(), steps, "seed {seed}: {written}");
            assert_eq!(reported, format!("{id}={verdict}"), "seed {seed}: {written}");
            verdicts.push(verdict);
        }
        assert_eq!(verdicts.len(), CASES);
        seen.extend(verdicts);
    }
    assert_eq!(
        Vec::from_iter(seen),
        ["blocked", "error", "failed", "flaky", "passed", "skipped", "xfail", "xpass"]
    );
}

#[test]
fn a_skip_code_does_not_end_a_poll_that_has_seen_a_failure() {
    let workspace = Workspace::with_schedule(
        r#"<driver name="d" command="sh -c '[ -e tried ] &amp;&amp; exit 77; touch tried; exit 1'"><code value="77" verdict="skipped"/></driver>
        <case id="lost"><poll every="10ms" timeout="2s"><step driver="d"/></poll></case>
        <case id="absent"><poll><step driver="d"/></poll></case>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "lost=failed absent=skipped");
}

#[test]
fn every_output_that_is_missing_is_named() {
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><step run="echo b"><output contains="a"/><output contains="b"/><output contains="c"/></step></case>"#,
    );
    workspace.run(&[]).exits(1).prints("expected output that contains 'a' and contains 'c'");
}

#[test]
fn an_imported_test_that_broke_is_a_known_problem_only_if_the_mark_names_it() {
    let step = r#"<step run="cp written.xml ${case.dir}/r.xml" results="${case.dir}/r.xml" xfail="K""#;
    let workspace = Workspace::with_schedule(&format!(
        r#"<case id="bare">{step}/></case><case id="named">{step} xfail-matches="boom"/></case>"#
    ));
    workspace.write(
        "written.xml",
        r#"<testsuite><testcase name="t"><error message="boom"/></testcase></testsuite>"#,
    );
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "bare=failed named=xfail");
}

#[test]
fn a_parameter_is_never_judged_in_place_of_a_variable_that_was_measured() {
    let measure = "<shell>var_set volts 99</shell>";
    let cases = [
        ("variable", format!("{measure}<check variable='volts' max='10'/>"), "failed"),
        ("both", format!("{measure}<check variable='volts' equals='${{volts}}'/>"), "failed"),
        ("unwritten", "<check variable='volts' max='10'/>".into(), "error"),
        ("that", format!("{measure}<check that='volts lt 10'/>"), "error"),
        ("if", format!("{measure}<step run='false' if='volts gt 10'/>"), "error"),
        ("to", format!("{measure}<set variable='twice' to='2 * volts'/>"), "error"),
        (
            "hold",
            "<hold that='volts lt 10 and x == 1'><shell>var_set x 1; var_set volts 99</shell></hold>".into(),
            "error",
        ),
        ("alone", "<check that='volts == 5'/>".into(), "passed"),
        ("handed-on", "<set variable='volts' value='${volts}'/><check that='volts == 5'/>".into(), "passed"),
        ("older", format!("{measure}<call block='is-7' volts='7'/>"), "passed"),
    ];
    let written =
        cases.iter().map(|(id, steps, _)| format!("<case id='{id}' data='rows.csv'>{steps}</case>"));
    let block = "<block name='is-7'><param name='volts'/><check that='volts == 7'/></block>";
    let workspace = Workspace::with_schedule(&format!("{block}{}", written.collect::<String>()));
    workspace.write("rows.csv", "volts\n5\n");
    workspace.run(&[]).exits(1).prints("volts is both a parameter ('5') and a variable written since ('99')");
    assert_eq!(
        workspace.report().cases(),
        cases.map(|(id, _, verdict)| format!("{id}[1]={verdict}")).join(" ")
    );
}
