//! Whether cases of one id in different runs are the same test.

use crate::record::{CaseInfo, Header};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;
use std::path::Path;

/// Where a case comes from. A schedule may be renamed, moved or included elsewhere, so one likeness is enough.
pub struct Origin {
    /// A schedule that is only named after its file has its absolute path here, since many are `schedule.xml`.
    schedule_name: String,
    schedule_file: String,
    /// Unknown for a case that was not selected.
    case_file: Option<String>,
}

impl Origin {
    pub fn of(header: &Header, case: &CaseInfo) -> Self {
        let (name, file) =
            header.schedules.get(case.schedule).map_or(("", ""), |info| (&info.name, &info.file));
        let is_unnamed = Path::new(file).file_stem().is_some_and(|stem| stem == name);
        let path = header.invocation.schedules.get(case.schedule).filter(|_| is_unnamed);
        Self {
            schedule_name: path.map_or(name.into(), |path| path.to_string_lossy().into()),
            schedule_file: file.into(),
            case_file: case.place.rsplitn(3, ':').nth(2).map(String::from),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.schedule_name == other.schedule_name
            || self.schedule_file == other.schedule_file
            || (self.case_file.is_some() && self.case_file == other.case_file)
    }
}

/// A hash of the case's row of a table, if the journal has one.
pub fn row_of(case: &CaseInfo) -> Option<u64> {
    (!case.parameters.is_empty()).then(|| FixedState::default().hash_one(&case.parameters))
}
