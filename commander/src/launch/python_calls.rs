//! Asks this machine's Python what is wrong with calls, judging by the source of their drivers alone.
//!
//! `drivers/python/testcommander_runner/source_check.py` is the other end. It runs none of a driver's code.

use super::{Kits, python};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::process::Command;

/// A call of a resident Python driver. A word that is not known until the run is `None`.
#[derive(Serialize)]
pub struct WrittenCall<'a> {
    pub file: &'a str,
    pub class: Option<&'a str>,
    /// `None` stands for the constructor.
    pub call: Option<&'a str>,
    pub args: Vec<Option<&'a str>>,
    pub named: BTreeMap<&'a str, Option<&'a str>>,
}

/// Returns the mistake in each call, if it has one. One Python reads them all, and equal calls only once.
pub fn call_mistakes<'a>(calls: impl Iterator<Item = WrittenCall<'a>>) -> io::Result<Vec<Option<String>>> {
    let mut lines = indexmap::IndexSet::new();
    let positions = calls.map(|call| Ok(lines.insert_full(serde_json::to_string(&call)? + "\n").0));
    let positions: Vec<usize> = positions.collect::<io::Result<_>>()?;
    if positions.is_empty() {
        return Ok(Vec::new());
    }
    let mut input = tempfile::tempfile()?;
    input.write_all(lines.iter().map(String::as_str).collect::<String>().as_bytes())?;
    input.rewind()?;
    let kits = Kits::unpack()?;
    // These options keep the user's modules and `.pth` files from being run.
    let mut command = Command::new(python::DEFAULT);
    let output = command.args(["-I", "-S"]).arg(kits.python_starter()).arg("check").stdin(input).output()?;
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let answers: Vec<Option<String>> = answers.collect::<Result<_, _>>()?;
    if answers.len() != lines.len() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(complaint.lines().last().unwrap_or("it gave no answer").to_owned()));
    }
    Ok(positions.into_iter().map(|position| answers[position].clone()).collect())
}
