//! Turns written cases into the cases of a run, one for each combination of their tables' rows, within the limits.

use super::calls::Calls;
use super::combinations::combinations;
use super::data::Data;
use super::includes::{Draft, Files};
use super::{Case, Expected, Parameters};
use crate::input::{Diagnostic, Diagnostics, Place, limits, list, quoted};
use crate::schedule::{self, DataSource, DataTable, Template, Unset};
use foldhash::{HashMap, HashMapExt};
use lean_string::LeanString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

/// `None` if there would be too many steps or cells.
pub fn expand(drafts: &[Draft], files: &mut Files, diagnostics: &Diagnostics) -> Option<Vec<Case>> {
    let mut tables = Tables { files, diagnostics, read: HashMap::new() };
    let count = count_cases(drafts, &mut tables, diagnostics)?;
    let mut cases = Vec::with_capacity(count);
    for (schedule, draft) in drafts.iter().enumerate() {
        for (position, written) in draft.cases.iter().enumerate() {
            let inherited_tags: Vec<&str> = draft.inherited_tags(position).collect();
            let case = |id, row| case(id, schedule, written, row, &inherited_tags);
            let Some(data) = tables.of(written) else {
                cases.push(case(written.id.clone(), Parameters::default()));
                continue;
            };
            refuse_misplaced_headers(written, &data, diagnostics);
            let rows = combinations(written, &data, diagnostics);
            cases.extend(
                rows.map(|(label, row)| case([written.id.as_str(), "[", &label, "]"].concat().into(), row)),
            );
        }
    }
    for rows in cases.chunk_by(Case::shares_written_case) {
        refuse_unknown_columns(rows, diagnostics);
    }
    refuse_repeated_ids(&cases, diagnostics);
    Some(cases)
}

fn count_cases(drafts: &[Draft], tables: &mut Tables, diagnostics: &Diagnostics) -> Option<usize> {
    let (mut cases, mut cells, mut total) = (0, 0_u64, 0_u64);
    let mut add = |steps: u64, place: &Place| {
        total = total.saturating_add(steps);
        if total > limits::STEPS {
            let message = "with blocks and tables expanded, this passes the limit of 5 million steps";
            diagnostics.add(place, Diagnostic::new(message, "split the work over several runs"));
        }
        (total <= limits::STEPS).then_some(())
    };
    for draft in drafts {
        let calls = Calls::new(&draft.schedule, diagnostics);
        add(calls.count(&draft.schedule.fixture.parts()), &draft.place)?;
        let around_each = calls.count(&draft.schedule.each_case.parts());
        for written in &draft.cases {
            let data = tables.of(written).unwrap_or_default();
            let rows = data.iter().map(|table| table.row_count()).fold(1, usize::saturating_mul);
            let steps = calls.count(&written.parts()).saturating_add(around_each);
            add(steps.max(1).saturating_mul(rows as u64), &written.place)?;
            cases += rows;
            // One table is bounded by the size of its file, but a few small ones can multiply beyond any memory.
            if data.len() > 1 {
                cells += rows as u64 * data.iter().map(|table| table.column_count() as u64).sum::<u64>();
            }
            if cells > limits::COMBINED_CELLS {
                let message = "with their rows combined, these tables pass the limit of 25 million cells";
                diagnostics.add(
                    &written.place,
                    Diagnostic::new(message, "remove the columns that the case does not use"),
                );
                return None;
            }
        }
    }
    Some(cases)
}

struct Tables<'a, 'b> {
    files: &'a mut Files<'b>,
    diagnostics: &'a Diagnostics,
    read: HashMap<PathBuf, Option<Rc<Data>>>,
}

impl Tables<'_, '_> {
    /// `None` for a case without a table, or with a faulty one.
    fn of(&mut self, case: &schedule::Case) -> Option<Vec<Rc<Data>>> {
        // Every table is read before any is found missing, so that all their mistakes are shown at once.
        let tables: Vec<_> = case.tables.iter().map(|table| self.data(table)).collect();
        tables.into_iter().collect::<Option<Vec<_>>>().filter(|tables| !tables.is_empty())
    }

    fn data(&mut self, table: &DataTable) -> Option<Rc<Data>> {
        match &table.source {
            DataSource::File(path) => {
                if !self.read.contains_key(path) {
                    let data = self.load(path, &table.place);
                    self.read.insert(path.clone(), data);
                }
                self.read[path].clone()
            }
            DataSource::Rows { columns, rows } => Some(Rc::new(Data::of_rows(columns, rows))),
            DataSource::Faulty => None,
        }
    }

    fn load(&mut self, path: &Path, place: &Place) -> Option<Rc<Data>> {
        let (_, input) = self.files.read(path, Some(place))?;
        let note_all = |errors: Vec<_>| {
            errors.iter().for_each(|error| self.diagnostics.add(place, format!("{}: {error}", input.shown)));
        };
        Data::read(&input.bytes).map_err(note_all).ok().map(Rc::new)
    }
}

fn case(
    id: LeanString,
    schedule: usize,
    written: &Arc<schedule::Case>,
    parameters: Parameters,
    inherited_tags: &[&str],
) -> Case {
    static NOTHING_EXPECTED: LazyLock<Arc<Expected>> = LazyLock::new(Arc::default);
    let ((name, verifies, tags, needs), expected) = (Default::default(), NOTHING_EXPECTED.clone());
    let case =
        Case { id, schedule, written: written.clone(), name, verifies, tags, parameters, needs, expected };
    let filled = |text: &Option<Template>| text.as_ref().map(|text| text.fill_known(&|name| case.cell(name)));
    let [verifies, tags] = [&written.verifies, &written.tags].map(|text| filled(text).unwrap_or_default());
    let of_monitors = written.monitors().flat_map(|(_, monitor)| &monitor.verifies).map(String::as_str);
    Case {
        name: filled(&written.name).map(|name| name.as_str().into()),
        verifies: list(&verifies).chain(of_monitors).collect(),
        tags: list(&tags).chain(inherited_tags.iter().copied()).collect(),
        ..case
    }
}

fn refuse_misplaced_headers(case: &schedule::Case, data: &[Rc<Data>], diagnostics: &Diagnostics) {
    for (table, data) in case.tables.iter().zip(data) {
        if let DataSource::File(path) = &table.source
            && let Some(error) = data.misplaced_header(case)
        {
            diagnostics
                .add(&table.place, format!("{}: {error}", path.file_name().unwrap_or_default().display()));
        }
    }
}

fn refuse_unknown_columns(rows: &[Case], diagnostics: &Diagnostics) {
    let (case, written) = (&rows[0], &rows[0].written);
    let has_faulty_table = written.has_table() && case.parameters.is_empty();
    let columns = || case.parameters.iter().map(|(column, _)| &**column);
    for (attribute, text) in [("verifies", &written.verifies), ("tags", &written.tags)] {
        let Some(text) = text.as_ref().filter(|text| !has_faulty_table && text.plain().is_none()) else {
            continue;
        };
        // A path or a computed name may lead nowhere in just one row.
        if let Some(Unset(name)) = &rows.iter().find_map(|row| text.fill(&|name| row.cell(name)).err()) {
            let message = format!("{} is not a column of this case's table", quoted(name));
            let advice = format!("only columns of `data` are filled in in `{attribute}`");
            diagnostics.add(
                &written.place.attribute(attribute),
                diagnostics.unknown(message, name, columns(), &advice),
            );
        }
    }
}

fn refuse_repeated_ids(cases: &[Case], diagnostics: &Diagnostics) {
    let mut owners: HashMap<&str, &Arc<schedule::Case>> = HashMap::with_capacity(cases.len());
    for Case { id, written, .. } in cases.iter().filter(|case| !case.written.id.is_empty()) {
        let owner_if_another = |id| {
            Some((id, *owners.entry(id).or_insert(written))).filter(|(_, owner)| !Arc::ptr_eq(owner, written))
        };
        if let Some((id, first)) = [&*written.id, &**id].into_iter().find_map(owner_if_another) {
            let help = format!("rename this one or the one at {}", first.place);
            let diagnostic = Diagnostic::new(format!("two cases have the id {}", quoted(id)), help);
            diagnostics.add(&written.place.attribute("id"), diagnostic);
        }
    }
}
