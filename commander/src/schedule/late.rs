//! Attributes that are checked at load where they can be, and otherwise when their step starts.

use super::{Lookup, Template, Unset};
use crate::expression::Number;
use crate::input::{self, Diagnostic, quoted};
use std::time::Duration;

/// A type that can be parsed from the text of an attribute.
pub trait FromAttribute: Sized {
    /// The error is a sentence that names the text.
    fn from_attribute(text: &str) -> Result<Self, String>;
}

/// An attribute that is parsed at load or, if it holds a `${name}`, when its step starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Late<T> {
    Known(T),
    Filled(Box<Template>),
}

/// Why an attribute could not be given its value when its step started.
#[derive(Clone, Debug, PartialEq)]
pub enum Unresolved {
    Unset(String),
    /// A whole sentence that names the value.
    Invalid(String),
}

impl From<Unset> for Unresolved {
    fn from(Unset(name): Unset) -> Self {
        Self::Unset(name)
    }
}

impl<T: FromAttribute + Clone> Late<T> {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        if text.contains("${") {
            return Ok(Self::Filled(Box::new(Template::parse(text)?)));
        }
        Ok(Self::Known(T::from_attribute(text)?))
    }

    pub fn resolve(&self, lookup: &Lookup) -> Result<T, Unresolved> {
        match self {
            Self::Known(value) => Ok(value.clone()),
            Self::Filled(template) => fill_and_parse(template, lookup),
        }
    }
}

pub(super) fn fill_and_parse<T: FromAttribute>(
    template: &Template,
    lookup: &Lookup,
) -> Result<T, Unresolved> {
    T::from_attribute(&fill_text(template, lookup)?)
        .map_err(|cause| Unresolved::Invalid(format!("{cause} (from {template})")))
}

pub(super) fn fill_text(template: &Template, lookup: &Lookup) -> Result<String, Unresolved> {
    String::from_utf8(template.fill(lookup)?)
        .map_err(|_| Unresolved::Invalid(format!("the value of {template} is not UTF-8 text")))
}

impl FromAttribute for Duration {
    fn from_attribute(text: &str) -> Result<Self, String> {
        input::duration(text)
    }
}

impl FromAttribute for bool {
    fn from_attribute(text: &str) -> Result<Self, String> {
        input::flag(text)
    }
}

impl FromAttribute for u32 {
    fn from_attribute(text: &str) -> Result<Self, String> {
        input::count(text)
    }
}

impl FromAttribute for u16 {
    fn from_attribute(text: &str) -> Result<Self, String> {
        let port = text.trim().parse().ok().filter(|&port| port != 0);
        port.ok_or_else(|| format!("{} is not a port from 1 to 65535", quoted(text)))
    }
}

impl FromAttribute for Number {
    fn from_attribute(text: &str) -> Result<Self, String> {
        Number::parse(text.trim())
            .ok_or_else(|| format!("{} is not a number such as 5, 27.5 or 0x1F", quoted(text)))
    }
}
