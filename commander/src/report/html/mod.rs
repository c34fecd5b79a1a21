//! `report.html`. The verdict and what needs attention are plain HTML, so they show where scripts are
//! forbidden. The rest is drawn on demand from JSON in the page, so a large run opens at once.

mod data;
mod requirements;
mod selection;
mod step_texts;
mod thinned_series;
mod variables;

use super::account::Account;
use super::commands::Commands;
use super::coverage::Status;
use super::findings::{self, Failure};
use super::known_problems::Sighting;
use super::output::Logs;
use super::text::{counted, duration, one_line, printable_lines};
use crate::record::{Results, RunFolder, Verdict};
use askama::Template;
use std::io::{self, Write};

/// In the order in which they run. Each file after `charts.js` adds its own sections to the page.
const SCRIPT: &str = concat!(
    include_str!("script/basics.js"),
    include_str!("script/charts.js"),
    include_str!("script/steps.js"),
    include_str!("script/witness.js"),
    include_str!("script/cases.js"),
    include_str!("script/tables.js"),
    include_str!("script/measurements.js"),
    include_str!("script/series.js"),
    include_str!("script/variables.js"),
    include_str!("script/timeline.js"),
    include_str!("script/start.js"),
);

/// The data is streamed in after this tag. No user's text can look like it, since `<` is escaped there.
const DATA_TAG: &str = r#"<script type="application/json" id="data">"#;

const WIDEST_TITLE: usize = 200;

#[derive(Template)]
#[template(path = "html/report.html")]
struct Page<'a> {
    results: &'a Results,
    title: String,
    counts: Vec<(Verdict, usize)>,
    requirements: usize,
    verified: usize,
    rules: usize,
    exercised: usize,
    /// The number of known problems that still show.
    known_problems: usize,
    of_run: Account,
    told: Vec<ReportedFailure<'a>>,
    untold: usize,
    remarks: Account,
}

struct ReportedFailure<'a> {
    failure: &'a Failure<'a>,
    account: Account,
}

pub fn write(mut output: impl Write, logs: &Logs, results: &Results) -> io::Result<()> {
    let data = data::Data::new(logs, results);
    let (told, untold) = findings::failures(logs.folder, results);
    let names: Vec<&str> = results.header.schedules.iter().map(|schedule| &*schedule.name).collect();
    let is_seen = |sighting: &Sighting| sighting.verdict == Verdict::Xfail;
    let page = Page {
        results,
        title: one_line(&names.join(", "), WIDEST_TITLE),
        counts: findings::counts(results),
        requirements: data.requirements.iter().count(),
        verified: data.requirements.iter().filter(|line| line.status == Status::Verified).count(),
        rules: data.rules.len(),
        exercised: data.rules.iter().filter(|rule| !rule.cases.is_empty()).count(),
        known_problems: data
            .known_problems
            .values()
            .filter(|sightings| sightings.iter().any(is_seen))
            .count(),
        of_run: Account::of_run(results),
        told: told.iter().map(|failure| ReportedFailure::new(logs.folder, results, failure)).collect(),
        untold,
        remarks: Account::of_remarks(results),
    };
    let page = page.render().map_err(io::Error::other)?;
    let tag = memchr::memmem::find(page.as_bytes(), DATA_TAG.as_bytes()).expect("the template has the tag");
    let (before, after) = page.as_bytes().split_at(tag + DATA_TAG.len());
    output.write_all(before)?;
    data.write(&mut output)?;
    output.write_all(after)
}

impl<'a> ReportedFailure<'a> {
    fn new(folder: &RunFolder, results: &Results, failure: &'a Failure<'a>) -> Self {
        let mut account = Account::of_failure(folder, results, failure);
        account.code("again", &Commands::installed(results).run_again(failure).unwrap_or_default());
        Self { failure, account }
    }
}
