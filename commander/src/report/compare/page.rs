//! The comparison as a page.

use super::{Comparison, Drift};
use crate::report::text;
use askama::Template;
use std::io::{self, Write};

#[derive(Template)]
#[template(path = "compare/page.html")]
struct Page<'a> {
    comparison: &'a Comparison,
}

pub fn write(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    Page { comparison }.write_into(out)
}

/// A measurement across the runs, in a box 100 wide and 100 high.
struct Plot {
    points: String,
    limits: Vec<f64>,
}

fn plot(drift: &Drift) -> Plot {
    let limits = || drift.min.into_iter().chain(drift.max);
    let all = || drift.values.iter().copied().flatten().chain(limits());
    let (low, high) = (all().fold(f64::INFINITY, f64::min), all().fold(f64::NEG_INFINITY, f64::max));
    // Halved, so that no difference overflows.
    let height = |value: f64| ((high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0) * 100.0).round();
    let across = |run: usize| 100 * run / drift.values.len().saturating_sub(1).max(1);
    let points = drift.values.iter().enumerate();
    let points = points.filter_map(|(run, value)| Some(format!("{},{} ", across(run), height((*value)?))));
    Plot { points: points.collect(), limits: limits().map(height).collect() }
}
