//! `results=`: takes the tests in the JUnit files that a step wrote into its outcome.

use super::placement::with_loss;
use crate::engine::state::frame::Frame;
use crate::input::junit::{self, FileVersion, Listing, Location, ReadError};
use crate::input::{Input, counted, masked_file};
use crate::launch::{Fault, FetchError, ResultFiles};
use crate::record::{ImportedTest, StepInfo, StepOutcome, Verdict};
use foldhash::HashSet;
use std::cmp::Reverse;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use variable_service::Secrets;

/// The folder, within that of the case, that holds a copy of each file that was read.
const COPIES: &str = "results";
/// Two writes within one tick of the file system's clock bear the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// How long a report is waited for after its step has ended. bats leaves its own to a process that outlives it.
const LATE_REPORT: Duration = Duration::from_secs(2);
/// The most bytes of a test's message that the journal keeps. The copy of the file has the rest.
const LONGEST_MESSAGE: usize = 1000;
const LONGEST_DETAILS: usize = 8000;
const MOST_NAMED: usize = 3;

/// The JUnit files that a step is to write.
pub struct ExpectedResults {
    files: ResultFiles,
    search: Arc<Search>,
}

struct Search {
    location: Location,
    before: HashSet<FileVersion>,
}

/// The places that hold the commander's own files, which are no results even if they are JUnit.
#[derive(Clone)]
struct OwnFiles {
    run_folder: PathBuf,
    /// Where the copies are among the files that are searched. For a host, that is in the fetched tree.
    copies: PathBuf,
}

/// All the tests that could be read, and the first reason why there are not more.
struct Import {
    tests: Vec<ImportedTest>,
    error: Option<String>,
}

impl ExpectedResults {
    /// Notes what is there before the step starts.
    pub async fn before_step(files: ResultFiles) -> Self {
        let path = files.path().to_owned();
        let search = tokio::task::spawn_blocking(|| {
            let location = Location::new(path);
            let before = location.list(&|_, _| false).files.into_iter().map(|(_, version)| version).collect();
            Search { location, before }
        });
        let search: Search = search.await.expect("listing files does not panic");
        let ages = search.before.iter().filter_map(|file| file.modified?.elapsed().ok());
        if ages.min().is_some_and(|age| age < CLOCK_TICK) {
            tokio::time::sleep(CLOCK_TICK).await;
        }
        Self { files, search: Arc::new(search) }
    }

    /// Adds the tests in the files to the outcome of the step, which has ended with this `fault`, if any.
    pub async fn judge(
        mut self,
        frame: &Frame<'_>,
        step: &StepInfo,
        outcome: StepOutcome,
        fault: Option<Fault>,
        has_orphans: bool,
    ) -> StepOutcome {
        let may_be_late = (has_orphans || self.files.may_lag()) && has_result(&outcome);
        match self.import(frame, step, may_be_late).await {
            Ok(import) => {
                let outcome = import.apply_to(outcome);
                StepOutcome {
                    message: outcome.message.map(|text| self.files.with_original_paths(text)),
                    ..outcome
                }
            }
            Err(loss) => with_loss(outcome, fault, &loss),
        }
    }

    /// Reads the files. If they `may_be_late` and are not whole, it reads them again for a while.
    async fn import(
        &mut self,
        frame: &Frame<'_>,
        step: &StepInfo,
        may_be_late: bool,
    ) -> Result<Import, FetchError> {
        let case_folder = frame.attempt.folder.path();
        let own = OwnFiles {
            run_folder: frame.run.folder.path().into(),
            copies: self.files.case_folder().join(COPIES),
        };
        let (began, mut pause) = (Instant::now(), CLOCK_TICK);
        loop {
            self.files.refresh().await?;
            let (search, own, copies) = (self.search.clone(), own.clone(), case_folder.join(COPIES));
            let (number, secrets) = (step.key.0, frame.run.variables.secrets());
            // A large file must not keep other cases, timeouts and signals waiting.
            let import =
                tokio::task::spawn_blocking(move || search.import(&own, &copies, number, &secrets)).await;
            let import = import.unwrap_or_else(|cause| Import::failed(cause.to_string()));
            let may_improve = may_be_late && import.error.is_some();
            let left = LATE_REPORT.saturating_sub(began.elapsed());
            if !may_improve
                || left.is_zero()
                || frame.halt.unless_triggered(tokio::time::sleep(pause.min(left))).await.is_err()
            {
                return Ok(import);
            }
            pause *= 2;
        }
    }
}

/// Whether the step ran to a result. Only then do missing files change its verdict, and so are worth waiting
/// for.
fn has_result(outcome: &StepOutcome) -> bool {
    matches!(outcome.verdict, Verdict::Passed | Verdict::Failed)
}

impl Search {
    fn import(&self, own: &OwnFiles, copies: &Path, number: u32, secrets: &Secrets) -> Import {
        let Listing { mut files, unreadable } = own.list_others(&self.location);
        let cannot =
            |path: &Path, why: String| format!("cannot take in its results {}: {why}", path.display());
        let mut error = unreadable.map(|(path, cause)| cannot(&path, cause.to_string()));
        let (is_missing, mut seen) = (files.is_empty(), HashSet::default());
        files.retain(|(_, file)| !self.before.contains(file) && seen.insert(file.identity));
        let (mut reports, mut foreign) = (Vec::new(), None);
        for (path, _) in &files {
            let name = self.location.name_of(path);
            let copy = copies.join(format!("{number:05}-{}", secrets.mask_text(&name.to_string_lossy())));
            match read(path, &copy, secrets) {
                Ok(tests) => reports.push(tests),
                Err(why @ ReadError::Foreign { .. }) => {
                    foreign = foreign.or(Some(cannot(path, why.to_string())))
                }
                Err(ReadError::Broken(why)) => error = error.or(Some(cannot(path, why))),
            }
        }
        let foreign = foreign.filter(|_| reports.is_empty());
        let tests = without_repeats(reports);
        let lack = match (is_missing, files.is_empty()) {
            (true, _) => "missing: there is no XML file there",
            (false, true) => "stale: this step did not write them",
            (false, false) => "empty: they hold no tests",
        };
        let lack =
            tests.is_empty().then(|| format!("its results {} are {lack}", self.location.path.display()));
        Import { tests, error: error.or(foreign).or(lack) }
    }
}

impl OwnFiles {
    fn list_others(&self, location: &Location) -> Listing {
        let run_folder = fs::metadata(&self.run_folder).map(|found| (found.dev(), found.ino())).ok();
        location.list(&|path, found| Some((found.dev(), found.ino())) == run_folder || self.is_copy(path))
    }

    /// A harness may write to the folder of the copies too, but not under a name that begins with a step's number.
    fn is_copy(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_number = |text: &str| text.len() >= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
        path.parent() == Some(&*self.copies)
            && name.split_once('-').is_some_and(|(number, _)| is_number(number))
    }
}

/// Ant and TestNG write each test twice: in a file for its class, and in one for all. A file is left out if
/// others hold all its tests with the same times, since only the times tell a repeat from a second run.
fn without_repeats(reports: Vec<Vec<ImportedTest>>) -> Vec<ImportedTest> {
    fn key(test: &ImportedTest) -> (&str, &str, &str, u64) {
        (&test.class, &test.name, test.verdict.name(), test.duration.to_bits())
    }
    let mut is_repeat = vec![false; reports.len()];
    if reports.len() > 1 {
        let mut largest_first: Vec<_> = reports.iter().enumerate().collect();
        largest_first.sort_by_key(|(_, tests)| Reverse(tests.len()));
        let mut seen = HashSet::default();
        for (position, tests) in largest_first {
            is_repeat[position] = tests.iter().any(|test| test.duration > 0.0)
                && tests.iter().all(|test| seen.contains(&key(test)));
            seen.extend(tests.iter().map(key));
        }
    }
    reports
        .into_iter()
        .zip(is_repeat)
        .filter(|(_, is_repeat)| !is_repeat)
        .flat_map(|(tests, _)| tests)
        .collect()
}

/// Copies the file and then parses it. The copy comes first, because a file that cannot be parsed is evidence
/// too.
fn read(file: &Path, copy: &Path, secrets: &Secrets) -> Result<Vec<ImportedTest>, ReadError> {
    let input = Input::read(file).map_err(|cause| ReadError::Broken(cause.to_string()))?;
    let kept = copy.parent().map_or(Ok(()), fs::create_dir_all);
    kept.and_then(|()| fs::write(copy, masked_file(&input.bytes, secrets)))
        .map_err(|cause| ReadError::Broken(format!("cannot keep a copy: {cause}")))?;
    let mut tests = junit::read(&input.bytes)?;
    for test in &mut tests {
        shorten(&mut test.message, LONGEST_MESSAGE, secrets);
        shorten(&mut test.details, LONGEST_DETAILS, secrets);
    }
    Ok(tests)
}

/// Cuts the middle out of a long text, since the cause may be at either end. It masks first, because half a
/// secret could not be masked later.
fn shorten(text: &mut Option<String>, limit: usize, secrets: &Secrets) {
    let Some(long) = text.as_deref().map(|text| secrets.mask_text(text)).filter(|text| text.len() > limit)
    else {
        return;
    };
    let cut = |from: usize| (from..).find(|&at| long.is_char_boundary(at)).unwrap_or(long.len());
    *text = Some(format!("{} […] {}", &long[..cut(limit / 2)], &long[cut(long.len() - limit / 2)..]));
}

impl Import {
    fn failed(why: String) -> Self {
        Self { tests: Vec::new(), error: Some(why) }
    }

    /// Adds the tests to the outcome, which they can only make worse. A step that did not run to a result
    /// keeps its verdict.
    fn apply_to(self, mut outcome: StepOutcome) -> StepOutcome {
        let Self { tests, error } = self;
        let failed: Vec<&ImportedTest> = tests.iter().filter(|test| test.verdict.is_fault()).collect();
        let finding = match (outcome.verdict, error) {
            (Verdict::Passed | Verdict::Failed, Some(error)) => Some((Verdict::Error, error)),
            (Verdict::Passed | Verdict::Failed | Verdict::Skipped, _) if !failed.is_empty() => {
                Some((Verdict::Failed, describe(&failed, tests.len())))
            }
            (Verdict::Passed, _) if !tests.iter().any(|test| test.verdict.is_pass()) => Some((
                Verdict::Skipped,
                format!("its results hold {}, all skipped or expected to fail", counted(tests.len(), "test")),
            )),
            _ => None,
        };
        if let Some((verdict, finding)) = finding {
            outcome.message =
                Some(outcome.message.map_or(finding.clone(), |own| format!("{finding}; {own}")));
            (outcome.verdict, outcome.skip) = (verdict, None);
        }
        StepOutcome { tests, ..outcome }
    }
}

fn describe(failed: &[&ImportedTest], all: usize) -> String {
    let names: Vec<&str> = failed.iter().take(MOST_NAMED).map(|test| test.name.as_str()).collect();
    let more = if failed.len() > MOST_NAMED { ", …" } else { "" };
    format!("{} of {all} tests failed: {}{more}", failed.len(), names.join(", "))
}
