//! Writes a suite as a schedule that people can read.

use super::calls::{self, Call};
use super::case::Case;
use super::suite::Suite;
use crate::input::{as_word, printable};
use crate::model::Model;
use crate::schedule;
use indexmap::IndexSet;
use std::fmt::{self, Write};
use std::time::Duration;

/// The blocks that a binding must have, and the parameters of each.
pub const BLOCKS: [(&str, &[&str]); 4] = [
    ("reset", &["state"]),
    ("send", &["input", "data", "rule"]),
    ("expect", &["output", "value", "within"]),
    ("quiet", &["for"]),
];

/// The text near the top of every generated schedule, by which one is recognised.
pub const SIGNATURE: &str = "Written by `commander generate`";

/// A suite as a schedule file, which `Display` writes as XML.
pub struct Schedule<'a> {
    pub model: &'a Model,
    pub suite: &'a Suite,
    /// The binding's path, as the schedule's `<include>` names it.
    pub binding: &'a str,
}

impl fmt::Display for Schedule<'_> {
    fn fmt(&self, file: &mut fmt::Formatter) -> fmt::Result {
        writeln!(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
        writeln!(file, "<!-- {SIGNATURE}. Change the model or the binding, and generate it again. -->")?;
        writeln!(file, "<schedule name={}>", Literal(&format!("{}: {}", self.model.name, self.suite.label)))?;
        writeln!(file, "  <include file={}/>\n", Literal(self.binding))?;
        writeln!(file, "  <model name={}>", Literal(&self.model.name))?;
        for rule in &self.model.rules {
            write!(file, "    <rule id={}", Literal(&as_word(&rule.id)))?;
            write_list(file, "verifies", rule.verifies.iter().cloned())?;
            rule.reference
                .iter()
                .try_for_each(|reference| write!(file, " reference={}", Literal(reference)))?;
            writeln!(file, "/>")?;
        }
        writeln!(file, "  </model>")?;
        self.suite
            .cases
            .iter()
            .zip(1..)
            .try_for_each(|(case, number)| self.write_case(file, case, number))?;
        writeln!(file, "</schedule>")
    }
}

impl Schedule<'_> {
    fn write_case(&self, file: &mut fmt::Formatter, case: &Case, number: usize) -> fmt::Result {
        let Self { model, suite, .. } = self;
        let reactions = || model.follow(&suite.start, &case.stimuli);
        let fired: IndexSet<usize> = reactions().filter_map(|reaction| reaction.rule).collect();
        let stem =
            model.name.replace(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter), "-");
        let digits = suite.cases.len().to_string().len().max(2);
        write!(
            file,
            "\n  <case id=\"{stem}-{}-{number:0digits$}\" name={}",
            suite.label,
            Template(&case.name)
        )?;
        let rules = case.subject.iter().chain(&fired).map(|rule| &model.rules[*rule]);
        write_list(file, "verifies", rules.flat_map(|rule| rule.verifies.iter().cloned()))?;
        write_list(file, "exercises", fired.iter().map(|rule| as_word(&model.rules[*rule].id)))?;
        writeln!(file, ">")?;
        if let Some(rule) = case.subject.filter(|_| !case.shows.is_empty()) {
            let text =
                format!("For {}, the outputs show that: {}.", model.rules[rule].id, case.shows.join("; "));
            writeln!(
                file,
                "    <description>{}</description>",
                quick_xml::escape::partial_escape(printable(&text))
            )?;
        }
        write_call(file, BLOCKS[0], &[&model.state_as_json(&suite.start)])?;
        for call in calls::of_case(model, case, reactions()) {
            match call {
                Call::Send { stimulus, rule } => {
                    let rule = rule.map_or("", |rule| &model.rules[rule].id);
                    write_call(
                        file,
                        BLOCKS[1],
                        &[&model.inputs[stimulus.input].name, &model.data_as_json(stimulus), rule],
                    )
                }
                Call::Expect { output, value, within } => {
                    write_call(file, BLOCKS[2], &[output, &value.to_string(), &seconds(within)])
                }
                Call::Quiet(time) => write_call(file, BLOCKS[3], &[&seconds(time)]),
            }?;
        }
        writeln!(file, "  </case>")
    }
}

fn write_call(
    file: &mut fmt::Formatter,
    (block, parameters): (&str, &[&str]),
    values: &[&str],
) -> fmt::Result {
    write!(file, "    <call block=\"{block}\"")?;
    parameters
        .iter()
        .zip(values)
        .try_for_each(|(name, value)| write!(file, " {name}={}", Template(value)))?;
    writeln!(file, "/>")
}

fn write_list(
    file: &mut fmt::Formatter,
    attribute: &str,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    let items = Vec::from_iter(items.collect::<IndexSet<_>>());
    if items.is_empty() { Ok(()) } else { write!(file, " {attribute}={}", Literal(&items.join(" "))) }
}

/// Formats a duration. It is always in seconds, so that a binding only has to drop the `s`.
fn seconds(time: Duration) -> String {
    format!("{}s", time.as_nanos() as f64 / 1e9)
}

/// Writes an attribute's value in quotes. JSON gets single quotes, because `&quot;` would make it unreadable.
struct Literal<'a>(&'a str);

/// Like [`Literal`], but also escapes `${name}` so that the commander does not fill it in.
struct Template<'a>(&'a str);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, file: &mut fmt::Formatter) -> fmt::Result {
        let quote = if self.0.starts_with('{') || self.0.contains('"') { '\'' } else { '"' };
        file.write_char(quote)?;
        for letter in self.0.chars() {
            match letter {
                '&' => file.write_str("&amp;"),
                '<' => file.write_str("&lt;"),
                _ if letter == quote || matches!(letter, '\t' | '\n' | '\r') => {
                    write!(file, "&#{};", u32::from(letter))
                }
                '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => file.write_char(char::REPLACEMENT_CHARACTER),
                _ => file.write_char(letter),
            }?;
        }
        file.write_char(quote)
    }
}

impl fmt::Display for Template<'_> {
    fn fmt(&self, file: &mut fmt::Formatter) -> fmt::Result {
        Literal(schedule::Template::verbatim(self.0).as_written()).fmt(file)
    }
}
