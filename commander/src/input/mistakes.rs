//! Gathers every mistake in the input, and shows them all at once.

use super::excerpt::{Excerpt, Hidden};
use super::{Place, closest, counted, printable, quoted};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use variable_service::Secrets;

/// Later mistakes take one line each and get no search for a near name, so that any number is quick.
const SHOWN_IN_FULL: usize = 100;
const MOST_NAMES_LISTED: usize = 24;

/// What is wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    pub message: String,
    pub help: Option<String>,
    /// Where in an attribute's value the trouble starts.
    pub offset: Option<usize>,
}

impl Complaint {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: Some(help.into()), offset: None }
    }

    pub fn at(self, offset: usize) -> Self {
        Self { offset: Some(offset), ..self }
    }
}

impl From<String> for Complaint {
    fn from(message: String) -> Self {
        Self { message, help: None, offset: None }
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

/// Readers share one of these, note what is wrong in it, and carry on.
#[derive(Debug, Default)]
pub struct Mistakes {
    found: RefCell<Vec<(Option<Place>, Complaint)>>,
    secrets: RefCell<Secrets>,
}

impl Mistakes {
    pub fn add(&self, place: &Place, complaint: impl Into<Complaint>) {
        self.found.borrow_mut().push((Some(place.clone()), complaint.into()));
    }

    /// For a mistake that is in no file, such as one on the command line.
    pub fn add_unplaced(&self, complaint: impl Into<Complaint>) {
        self.found.borrow_mut().push((None, complaint.into()));
    }

    /// Keeps a value out of all that is shown.
    pub fn hide(&self, secret: &str) {
        self.secrets.borrow_mut().add(secret.to_owned().into());
    }

    pub fn count(&self) -> usize {
        self.found.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// Whether one of the last few mistakes lies in this stretch.
    pub(super) fn has_one_within(&self, stretch: &Place) -> bool {
        let found = self.found.borrow();
        let mut recent = found.iter().rev().take(16).filter_map(|(place, _)| place.as_ref());
        recent.any(|place| {
            place.source.path == stretch.source.path && stretch.range().contains(&place.range().start)
        })
    }

    /// What was read, if nothing was wrong with it.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    /// A complaint about a name that is none of the known ones. It suggests the nearest, or else lists
    /// them, or else gives the advice.
    pub fn unknown<'a>(
        &self,
        message: String,
        written: &str,
        known: impl IntoIterator<Item = &'a str>,
        advice: &str,
    ) -> Complaint {
        if self.count() >= SHOWN_IN_FULL {
            return message.into();
        }
        let mut known: Vec<&str> = known.into_iter().collect();
        if let Some(name) = closest(written, known.iter().copied()) {
            return Complaint::new(message, format!("did you mean {}?", quoted(name)));
        }
        known.sort_unstable();
        known.dedup();
        if known.is_empty() || known.len() > MOST_NAMES_LISTED {
            return Complaint::new(message, advice);
        }
        Complaint::new(message, format!("{advice}; known here: {}", known.join(", ")))
    }

    fn harmless(&self, text: &str) -> String {
        printable(&self.secrets.borrow().mask_text(text)).into_owned()
    }

    fn write_in_full(
        &self,
        formatter: &mut fmt::Formatter,
        complaint: &Complaint,
        excerpt: Option<Excerpt>,
    ) -> fmt::Result {
        let theme = match anstream::AutoStream::choice(&std::io::stderr()) {
            anstream::ColorChoice::Never => GraphicalTheme::unicode_nocolor(),
            _ => GraphicalTheme::unicode(),
        };
        let mut diagnostic = MietteDiagnostic::new(self.harmless(&complaint.message));
        diagnostic.help = complaint.help.as_deref().map(|help| self.harmless(help));
        diagnostic.labels = excerpt.as_ref().map(|excerpt| vec![LabeledSpan::underline(excerpt.marked())]);
        let mut report = miette::Report::new(diagnostic);
        if let Some(excerpt) = excerpt {
            report = report.with_source_code(excerpt);
        }
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
        writeln!(formatter)?;
        handler.render_report(formatter, report.as_ref())
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let found = self.found.borrow();
        // A file that two schedules include is read twice, and its mistakes are found twice.
        let mut seen = HashSet::new();
        let position = |place: &Place| (place.source.shown.clone(), place.line, place.column);
        let mut mistakes: Vec<_> = found
            .iter()
            .filter(|(place, complaint)| seen.insert((place.as_ref().map(position), &complaint.message)))
            .collect();
        mistakes.sort_by_cached_key(|(place, _)| place.as_ref().map(position));

        writeln!(formatter, "{}, so nothing was run", counted(mistakes.len(), "mistake"))?;
        let (first, rest) = mistakes.split_at(mistakes.len().min(SHOWN_IN_FULL));
        let mut hidden_by_file = BTreeMap::new();
        for (place, complaint) in first {
            let excerpt = place.as_ref().map(|place| {
                let find = || Hidden::find(place.source.text(), &self.secrets.borrow());
                Excerpt::new(place, hidden_by_file.entry(&place.source.path).or_insert_with(find))
            });
            self.write_in_full(formatter, complaint, excerpt)?;
        }
        for (place, complaint) in rest {
            let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
            write!(formatter, "\n{}{}", printable(&place), self.harmless(&complaint.to_string()))?;
        }
        Ok(())
    }
}
