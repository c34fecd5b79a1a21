//! Reads the `<field>` of an input.

use super::{Domain, Field, literal};
use crate::expression::{Number, Value};
use crate::input::{self, Diagnostic, Element, quoted};
use rand_distr::Normal;

const DEFAULT_DECIMALS: i32 = 6;
const MOST_DECIMALS: i32 = 24;
/// Without a `deviation`, the range is taken to be this many standard deviations wide.
const DEVIATIONS_IN_RANGE: f64 = 6.0;
const FOR_NUMBERS: &[&str] = &["min", "max", "mean", "deviation"];

/// Reads a field. An invalid one becomes a boolean, so that the rules that use it can still be checked.
pub(super) fn read(name: String, element: Element) -> Field {
    element.expect_empty();
    let allow = |more: &[&str]| element.allow(&[&["name", "type"], more]);
    let domain = match element.get("type").map(str::trim) {
        _ if element.has("values") => {
            element.allow(&[&["name", "values"]]);
            element.filled("values", choice)
        }
        Some("boolean") => {
            allow(&[]);
            None
        }
        Some("real") => {
            allow(&[FOR_NUMBERS, &["decimals"]].concat());
            real(element)
        }
        None | Some("integer") => {
            allow(FOR_NUMBERS);
            range(element, whole).map(|(low, high)| Domain::Whole { low, high })
        }
        Some(other) => {
            let (message, known) =
                (format!("unknown type {}", quoted(other)), ["integer", "real", "boolean"]);
            element.error_at("type", element.diagnostics().unknown(message, other, known, "choose another"));
            None
        }
    };
    let distribution = domain.as_ref().and_then(|domain| distribution(element, domain));
    Field { name, domain: domain.unwrap_or_else(Domain::truth_values), distribution }
}

/// Gives a real field one more decimal than any constant has, so that the field has values on both sides of
/// each constant.
pub(super) fn refine(domain: &mut Domain, constants: &[Number]) {
    let wanted =
        constants.iter().map(|constant| decimals_of(*constant) + 1).max().unwrap_or(0).min(MOST_DECIMALS);
    while let Domain::Real { low, high, decimals } = *domain
        && let Some((low, high)) = low.checked_mul(10).zip(high.checked_mul(10)).filter(|_| decimals < wanted)
    {
        *domain = Domain::Real { low, high, decimals: decimals + 1 };
    }
}

fn decimals_of(number: Number) -> i32 {
    number.as_f64().to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32)
}

fn choice(text: &str) -> Result<Domain, Diagnostic> {
    let words: indexmap::IndexSet<&str> = input::list(text).collect();
    // A value is sent exactly as it was written, so `01` and `1.10` are kept as text.
    let typed = |word: &&str| {
        Some(literal(word)).filter(|value| value.to_string() == *word || word.starts_with('\''))
    };
    let as_text = || words.iter().map(|word| Value::Text(word.to_string().into())).collect();
    let values: Vec<Value> = words.iter().map(typed).collect::<Option<_>>().unwrap_or_else(as_text);
    if values.is_empty() {
        Err(Diagnostic::new("`values` lists no value", "add some"))
    } else {
        Ok(Domain::Choice(values))
    }
}

fn real(element: Element) -> Option<Domain> {
    let stated = element.optional("decimals", |text| match input::count(text) {
        Ok(count) if count <= MOST_DECIMALS as u32 => Ok(count as i32),
        _ => Err(format!("{} is not a whole number from 0 to {MOST_DECIMALS}", quoted(text))),
    });
    let (min, max) = range(element, number)?;
    let needed = (decimals_of(min).max(decimals_of(max)) + 1).clamp(DEFAULT_DECIMALS, MOST_DECIMALS);
    let decimals = stated.unwrap_or(needed);
    let domain = Domain::real(min.as_f64(), max.as_f64(), decimals);
    if domain.is_none() {
        let message =
            format!("with {decimals} decimals, this range holds no value, or values of more than 37 digits");
        element.error_at("max", Diagnostic::new(message, "change the range or `decimals`"));
    }
    domain
}

fn range<T: Ord>(element: Element, parse: fn(&str) -> Result<T, Diagnostic>) -> Option<(T, T)> {
    let [min, max] = ["min", "max"].map(|name| element.required(name, parse));
    let (min, max) = min.zip(max)?;
    if min > max {
        element.error_at("max", Diagnostic::new("`max` is less than `min`", "swap the two"));
        return None;
    }
    Some((min, max))
}

fn distribution(element: Element, domain: &Domain) -> Option<Normal<f64>> {
    let (first, last) = domain.ends();
    let (min, max) = domain.value(first).as_number().zip(domain.value(last).as_number())?;
    element.only_with("mean", &["deviation"]);
    let deviation = element.optional("deviation", |text| match number(text)? {
        deviation if deviation < 0.into() => {
            Err(Diagnostic::new("a deviation cannot be negative", "drop the sign"))
        }
        deviation => Ok(deviation.as_f64()),
    });
    let mean = element.optional("mean", |text| match number(text)? {
        mean if (min..=max).contains(&mean) => Ok(mean.as_f64()),
        _ => Err(Diagnostic::new("the mean lies outside the range", format!("give one from {min} to {max}"))),
    })?;
    Normal::new(mean, deviation.unwrap_or((max.as_f64() - min.as_f64()) / DEVIATIONS_IN_RANGE)).ok()
}

fn number(text: &str) -> Result<Number, Diagnostic> {
    Number::parse(text).ok_or_else(|| format!("{} is not a number", quoted(text)).into())
}

fn whole(text: &str) -> Result<i128, Diagnostic> {
    let not_whole =
        || Diagnostic::new(format!("{} is not a whole number", quoted(text)), "add type=\"real\"");
    number(text)?.as_whole().ok_or_else(not_whole)
}
