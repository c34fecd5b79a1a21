//! The requirements found so far, each id once.

use crate::input::quoted;
use foldhash::HashMap;

/// One requirement from a table or a ReqIF export.
#[derive(Debug)]
pub struct Requirement {
    pub id: String,
    pub text: String,
}

/// The requirements of one file, each id once.
#[derive(Debug, Default)]
pub struct Requirements {
    /// In the order of the file.
    pub list: Vec<Requirement>,
    /// Headings and other entries without an id.
    pub passed_over: usize,
    places: HashMap<String, Place>,
}

/// The sheet, or the file within an archive, and the line.
type Place = (usize, u64);

impl Requirements {
    pub(super) fn add(&mut self, place: Place, id: &str, text: &str) -> Result<(), String> {
        let (id, text) = (id.trim(), text.split_whitespace().collect::<Vec<_>>().join(" "));
        let line = place.1;
        if id.is_empty() {
            // Passing over a heading loses nothing, but a requirement would vanish from the matrix.
            let mut words = text.split(|letter: char| !letter.is_alphabetic());
            if words.any(|word| word.eq_ignore_ascii_case("shall") || word.eq_ignore_ascii_case("must")) {
                return Err(format!(
                    "line {line}: {} reads like a requirement, but has no id",
                    quoted(&text)
                ));
            }
            self.passed_over += 1;
        } else if let Some((file, first)) = self.places.insert(id.into(), place) {
            let other = if file == place.0 { "" } else { " of an earlier sheet or file" };
            return Err(format!(
                "line {line}: the id {} comes twice, first in line {first}{other}",
                quoted(id)
            ));
        } else {
            self.list.push(Requirement { id: id.into(), text });
        }
        Ok(())
    }
}
