//! The readings of the standard that cases stored, found in the run's record of writes.

use crate::record::Results;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use variable_service::trace::{Line, Reader, Record};

const VARIABLE: &str = "interpretation";

/// Returns, for each case id, the last reading that the case's deciding attempt stored.
pub fn read(trace: &Path, results: &Results) -> io::Result<HashMap<String, String>> {
    let mut readings = HashMap::new();
    let mut reader = Reader::new(BufReader::new(File::open(trace)?));
    while let Some(line) = reader.next_line()? {
        if let Line::Write(write) = line
            && write.name == VARIABLE
            && let Some(case) = author(&write, results)
        {
            match &write.value {
                Some(value) => readings.insert(case.to_owned(), String::from_utf8_lossy(value).into_owned()),
                None => readings.remove(case),
            };
        }
    }
    Ok(readings)
}

fn author<'a>(write: &'a Record, results: &Results) -> Option<&'a str> {
    match &write.case {
        Some((id, attempt)) => (results.case(id)?.attempts.len() == *attempt as usize).then_some(id),
        // A shared write names only its step, whose id starts with its case's.
        None => {
            let (id, _) = write.writer.split_once('/')?;
            (write.time.as_secs_f64() >= results.case(id)?.attempts.last()?.started).then_some(id)
        }
    }
}
