//! Text with `${name}`s in it, which are filled in when a step starts.

use crate::input::{Complaint, quoted};
use bytes::Bytes;
use lean_string::LeanString;
use std::fmt;

/// Gives the value of a name, if it has one.
pub type Lookup<'a> = dyn Fn(&str) -> Option<Bytes> + 'a;

/// A name that had no value.
#[derive(Clone, Debug, PartialEq)]
pub struct Unset(pub String);

/// Text that may hold `${name}`s, checked to be well formed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template(LeanString);

enum Piece<'a> {
    Text(&'a str),
    Name(&'a str),
    Unclosed(&'a str),
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, Complaint> {
        const ESCAPE: &str = "write `${name}` for a value, or `$${` for a literal `${`";
        for piece in pieces(text) {
            match piece {
                Piece::Unclosed(rest) => {
                    return Err(Complaint::new("`${` is never closed", ESCAPE).at(text.len() - rest.len()));
                }
                Piece::Name(name) if !is_name(name) => {
                    let message = format!("{} is not the name of a value", quoted(&format!("${{{name}}}")));
                    return Err(Complaint::new(message, ESCAPE));
                }
                _ => {}
            }
        }
        Ok(Self(text.into()))
    }

    /// Makes a template that fills in to exactly this text.
    pub fn verbatim(text: &str) -> Self {
        Self(text.replace("${", "$${").as_str().into())
    }

    pub fn as_written(&self) -> &str {
        &self.0
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        pieces(&self.0).filter_map(|piece| if let Piece::Name(name) = piece { Some(name) } else { None })
    }

    /// The text, if there is no `${` in it to fill or to unescape.
    pub fn plain(&self) -> Option<&str> {
        (!self.0.contains("${")).then_some(self.0.as_str())
    }

    /// Fills in every name. A `${` inside an inserted value is not expanded.
    pub fn fill(&self, lookup: &Lookup) -> Result<Vec<u8>, Unset> {
        let mut filled = Vec::with_capacity(self.0.len());
        for piece in pieces(&self.0) {
            match piece {
                Piece::Text(text) | Piece::Unclosed(text) => filled.extend_from_slice(text.as_bytes()),
                Piece::Name(name) => {
                    filled.extend_from_slice(&lookup(name).ok_or_else(|| Unset(name.into()))?)
                }
            }
        }
        Ok(filled)
    }

    /// Fills in the names that have values and leaves the others as written, for display.
    pub fn fill_known(&self, lookup: &Lookup) -> String {
        let filled = self.fill(&|name| lookup(name).or_else(|| Some(format!("${{{name}}}").into())));
        String::from_utf8_lossy(&filled.unwrap_or_default()).into_owned()
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A column's heading may be any text, so only what is plainly a slip or shell syntax is refused.
fn is_name(name: &str) -> bool {
    let is_shell_syntax = [":-", ":=", ":?", ":+", "${"].iter().any(|syntax| name.contains(syntax));
    !name.is_empty() && name.trim() == name && !is_shell_syntax
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest.find("${") {
            _ if rest.is_empty() => return None,
            None => (Piece::Text(rest), rest.len()),
            Some(0) => match rest.find('}') {
                Some(close) => (Piece::Name(&rest[2..close]), close + 1),
                None => (Piece::Unclosed(rest), rest.len()),
            },
            Some(1) if rest.starts_with('$') => (Piece::Text("${"), 3),
            Some(open) => {
                let text = rest[..open].strip_suffix('$').unwrap_or(&rest[..open]);
                (Piece::Text(text), text.len())
            }
        };
        rest = &rest[length..];
        Some(piece)
    })
}
