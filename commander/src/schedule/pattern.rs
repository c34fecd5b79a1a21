//! Regular expressions, for output and for the values of variables.

use super::FromAttribute;
use crate::expression::compile_pattern;
use regex::bytes::Regex;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A compiled regular expression. `BY_LINE` says whether `^` and `$` match at each line, or only at the ends
/// of the text.
#[derive(Clone, Debug)]
pub struct Compiled<const BY_LINE: bool>(Arc<Regex>);

/// A regular expression for output and messages, which matches line by line.
pub type Pattern = Compiled<true>;
/// A regular expression for the whole value of a variable.
pub type ValuePattern = Compiled<false>;

impl<const BY_LINE: bool> Compiled<BY_LINE> {
    pub fn regex(&self) -> &Regex {
        &self.0
    }
}

impl<const BY_LINE: bool> PartialEq for Compiled<BY_LINE> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl<const BY_LINE: bool> Eq for Compiled<BY_LINE> {}

impl<const BY_LINE: bool> Hash for Compiled<BY_LINE> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_str().hash(hasher);
    }
}

impl<const BY_LINE: bool> FromAttribute for Compiled<BY_LINE> {
    fn from_attribute(text: &str) -> Result<Self, String> {
        Ok(Self(Arc::new(compile_pattern(text, BY_LINE)?)))
    }
}

impl<const BY_LINE: bool> fmt::Display for Compiled<BY_LINE> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.as_str())
    }
}
