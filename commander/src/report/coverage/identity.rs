//! Whether cases of one id in different runs are the same test.

use crate::record::{CaseInfo, Header};
use foldhash::quality::FixedState;
use path_clean::clean;
use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf};

/// Where a case comes from. A schedule may be renamed, moved or included elsewhere, so two origins are the
/// same if any one of their fields matches.
#[derive(Default)]
pub struct Origin {
    /// The schedule's name. It is `None` if the schedule is only named after its file, since many files are
    /// called `schedule.xml`.
    schedule_name: Option<String>,
    inputs: Option<u64>,
    schedule_file: Option<PathBuf>,
    /// The file in which the case is written. It is unknown for a case that was not selected.
    case_file: Option<PathBuf>,
}

impl Origin {
    /// `inputs` is from [`inputs_of`].
    pub fn of(header: &Header, inputs: u64, case: &CaseInfo) -> Self {
        let Some(schedule) = header.schedules.get(case.schedule) else { return Self::default() };
        let typed = Path::new(&schedule.file);
        let absolute = header.invocation.schedules.get(case.schedule).map_or(typed, PathBuf::as_path);
        // The journal holds relative paths, which mean nothing without the folder in which the run was
        // started.
        let depth = typed.components().filter(|part| *part != Component::CurDir).count();
        let typed_in = absolute.ancestors().nth(depth).unwrap_or(absolute);
        let is_named = typed.file_stem().is_none_or(|stem| *stem != *schedule.name);
        Self {
            schedule_name: is_named.then(|| schedule.name.clone()),
            inputs: Some(inputs),
            schedule_file: Some(clean(absolute)),
            case_file: case.place.rsplitn(3, ':').nth(2).map(|file| clean(typed_in.join(file))),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        fn same<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_some() && one == other
        }
        same(&self.schedule_name, &other.schedule_name)
            || same(&self.inputs, &other.inputs)
            || same(&self.schedule_file, &other.schedule_file)
            || same(&self.case_file, &other.case_file)
    }
}

/// A hash of all the files that a run read, since a top file may be the same in two projects.
pub fn inputs_of(header: &Header) -> u64 {
    FixedState::default().hash_one(Vec::from_iter(header.inputs.iter().map(|input| &input.sha256)))
}

/// A hash of the case's row of a table, if the journal has one.
pub fn row_of(case: &CaseInfo) -> Option<u64> {
    (!case.parameters.is_empty()).then(|| FixedState::default().hash_one(&case.parameters))
}
