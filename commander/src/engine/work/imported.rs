//! `results=`: takes the tests in the JUnit files that a step wrote into its outcome.

use crate::engine::state::frame::Frame;
use crate::input::{Input, counted, junit, masked_file};
use crate::record::{ImportedTest, StepInfo, StepOutcome, Verdict};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};
use variable_service::Secrets;

/// Two writes within one tick of the file system's clock bear the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// In bytes. The copy of the file has the rest.
const LONGEST_MESSAGE: usize = 1000;
const LONGEST_DETAILS: usize = 8000;
const MOST_NAMED: usize = 3;

/// The file, or the folder of files, that a step is to write.
pub struct Awaited {
    path: PathBuf,
    before: Vec<Version>,
}

/// A file as it stands. Comparing two of these needs no agreement between our clock and the file system's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    path: PathBuf,
    inode: u64,
    size: u64,
    modified: Option<SystemTime>,
}

impl Awaited {
    /// Notes what is there before the step starts.
    pub async fn at(path: PathBuf) -> Self {
        let before = versions(&path).unwrap_or_default();
        let ages = before.iter().filter_map(|file| file.modified?.elapsed().ok());
        if ages.min().is_some_and(|age| age < CLOCK_TICK) {
            tokio::time::sleep(CLOCK_TICK).await;
        }
        Self { path, before }
    }

    pub async fn judge(self, frame: &Frame<'_>, step: &StepInfo, outcome: StepOutcome) -> StepOutcome {
        let copies = frame.run.folder.path().join(frame.attempt.folder.relative()).join("results");
        let (number, secrets) = (step.key.0, frame.run.variables.secrets());
        // A large file must not keep other cases, timeouts and signals waiting.
        let import = tokio::task::spawn_blocking(move || self.import(&copies, number, &secrets)).await;
        let (tests, trouble) = import.unwrap_or_else(|cause| (Vec::new(), Some(cause.to_string())));
        weigh(outcome, tests, trouble)
    }

    /// All the tests that can be read, and the first reason why there are not more.
    fn import(&self, copies: &Path, number: u32, secrets: &Secrets) -> (Vec<ImportedTest>, Option<String>) {
        let files = match self.written() {
            Ok(files) => files,
            Err(why) => return (Vec::new(), Some(format!("its results {} {why}", self.path.display()))),
        };
        let (mut tests, mut trouble) = (Vec::new(), None);
        for file in files {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            match read(&file, &copies.join(format!("{number:05}-{}", secrets.mask_text(&name))), secrets) {
                Ok(found) => tests.extend(found),
                Err(why) => {
                    trouble =
                        trouble.or(Some(format!("cannot take in its results {}: {why}", file.display())))
                }
            }
        }
        let empty = || format!("its results {} are empty: they hold no tests", self.path.display());
        let trouble = trouble.or_else(|| tests.is_empty().then(empty));
        (tests, trouble)
    }

    fn written(&self) -> Result<Vec<PathBuf>, String> {
        let now = versions(&self.path).map_err(|cause| format!("are missing: {cause}"))?;
        if now.is_empty() {
            return Err("are missing: there is no XML file there".into());
        }
        let fresh = now.into_iter().filter(|file| self.before.binary_search(file).is_err());
        let fresh: Vec<PathBuf> = fresh.map(|file| file.path).collect();
        if fresh.is_empty() { Err("are stale: this step did not write them".into()) } else { Ok(fresh) }
    }
}

/// Of the file, or of the XML files in the folder; sorted.
fn versions(path: &Path) -> io::Result<Vec<Version>> {
    let mut paths = vec![path.to_owned()];
    if fs::metadata(path)?.is_dir() {
        paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xml")));
        paths.sort();
    }
    let mut versions = Vec::new();
    for path in paths {
        let file = fs::metadata(&path)?;
        if file.is_file() {
            versions.push(Version {
                path,
                inode: file.ino(),
                size: file.len(),
                modified: file.modified().ok(),
            });
        }
    }
    Ok(versions)
}

/// The copy comes first, because a file that cannot be understood is evidence too.
fn read(file: &Path, copy: &Path, secrets: &Secrets) -> Result<Vec<ImportedTest>, String> {
    let input = Input::read(file).map_err(|cause| cause.to_string())?;
    let kept = copy.parent().map_or(Ok(()), fs::create_dir_all);
    kept.and_then(|()| fs::write(copy, masked_file(&input.bytes, secrets)))
        .map_err(|cause| format!("cannot keep a copy: {cause}"))?;
    let mut tests = junit::read(&input.bytes)?;
    for test in &mut tests {
        shorten(&mut test.message, LONGEST_MESSAGE, secrets);
        shorten(&mut test.details, LONGEST_DETAILS, secrets);
    }
    Ok(tests)
}

/// Keeps both ends, since the cause may be at either. Half a secret could not be masked later.
fn shorten(text: &mut Option<String>, limit: usize, secrets: &Secrets) {
    let Some(long) = text.as_deref().map(|text| secrets.mask_text(text)).filter(|text| text.len() > limit)
    else {
        return;
    };
    let cut = |from: usize| (from..).find(|&at| long.is_char_boundary(at)).unwrap_or(long.len());
    *text = Some(format!("{} […] {}", &long[..cut(limit / 2)], &long[cut(long.len() - limit / 2)..]));
}

/// The tests can only make an outcome worse. One that did not come to a result of its own stays as it is.
fn weigh(mut outcome: StepOutcome, tests: Vec<ImportedTest>, trouble: Option<String>) -> StepOutcome {
    let failed: Vec<&ImportedTest> = tests.iter().filter(|test| test.verdict.is_fault()).collect();
    let finding = match (outcome.verdict, trouble) {
        (Verdict::Passed | Verdict::Failed, Some(trouble)) => Some((Verdict::Error, trouble)),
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
        outcome.message = Some(outcome.message.map_or(finding.clone(), |own| format!("{finding}; {own}")));
        (outcome.verdict, outcome.skip) = (verdict, None);
    }
    StepOutcome { tests, ..outcome }
}

fn describe(failed: &[&ImportedTest], all: usize) -> String {
    let names: Vec<&str> = failed.iter().take(MOST_NAMED).map(|test| test.name.as_str()).collect();
    let more = if failed.len() > MOST_NAMED { ", …" } else { "" };
    format!("{} of {all} tests failed: {}{more}", failed.len(), names.join(", "))
}
