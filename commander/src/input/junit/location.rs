//! Finds the files that `results` names: one file, the XML files below a folder, or what a glob matches.

use foldhash::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use variable_service::glob;

const ANY_FOLDERS: &str = "**";

/// A path in which `*`, `?` and `**` are wildcards. Brackets stand for themselves, because the id of a
/// table's row has them and is often part of a file's name.
pub struct Location {
    pub path: PathBuf,
    /// The folder in which the search starts.
    pub base: PathBuf,
    /// The rest of the path.
    pub parts: Vec<OsString>,
}

/// One version of a file. Two versions can be compared even if the file system's clock differs from ours. The
/// name is left out, because an old report that a step only moves is still an old report.
#[derive(PartialEq, Eq, Hash)]
pub struct FileVersion {
    /// The device and the inode, which all names of one file share.
    pub identity: (u64, u64),
    size: u64,
    pub modified: Option<SystemTime>,
}

/// What a search found.
#[derive(Default)]
pub struct Listing {
    /// Sorted by path.
    pub files: Vec<(PathBuf, FileVersion)>,
    /// The first file or folder that could not be looked at, and so may hide a failure.
    pub unreadable: Option<(PathBuf, io::Error)>,
}

impl Location {
    pub fn new(path: PathBuf) -> Self {
        let components: Vec<Component> = path.components().collect();
        let name_position = || components.len() - usize::from(path.file_name().is_some());
        let first =
            components.iter().position(|part| is_wild(part.as_os_str())).unwrap_or_else(name_position);
        let base = components[..first].iter().collect();
        let parts = components[first..].iter().map(|part| part.as_os_str().into()).collect();
        Self { path, base, parts }
    }

    /// `is_left_out` is asked about each file and folder that the path does not name outright.
    pub fn list(&self, is_left_out: &dyn Fn(&Path, &Metadata) -> bool) -> Listing {
        let mut search = Search { is_left_out, listing: Listing::default(), searched: HashSet::default() };
        search.follow(&self.base, &self.parts);
        search.listing.files.sort_by(|(one, _), (other, _)| one.cmp(other));
        search.listing
    }

    /// What tells a file that was found from the others: its path below the named folder, or else below `base`.
    pub fn name_of(&self, file: &Path) -> PathBuf {
        let in_folder = file.strip_prefix(&self.path).ok().filter(|name| *name != Path::new(""));
        let name = in_folder.or(file.strip_prefix(&self.base).ok()).unwrap_or(file);
        name.components().filter(|part| matches!(part, Component::Normal(_))).collect()
    }

    /// For a search on a host, which may find more than `list` but never less: a shell's pattern for the files
    /// and folders to start from, and `find`'s for the names below those that are wanted beside XML files.
    pub fn shell_patterns(&self) -> [OsString; 2] {
        let depth = self.parts.iter().position(|part| part == ANY_FOLDERS);
        let tops = &self.parts[..depth.unwrap_or(self.parts.len())];
        let tops: PathBuf = [OsStr::new(".")].into_iter().chain(tops.iter().map(|part| &**part)).collect();
        let name = self.parts.last().filter(|last| depth.is_some() && *last != ANY_FOLDERS);
        // The host's `?` may take a byte and not a character, and shells differ over a backslash.
        let widened = |text: &OsStr| {
            OsString::from_vec(replace_bytes(text, |byte| match byte {
                b'?' | b'\\' => Some("*"),
                b'[' => Some("[[]"),
                _ => None,
            }))
        };
        [widened(tops.as_os_str()), name.map(|name| widened(name)).unwrap_or_default()]
    }
}

struct Search<'a> {
    is_left_out: &'a dyn Fn(&Path, &Metadata) -> bool,
    listing: Listing,
    /// Each folder by its identity, with the number of parts still to match in it. Links may form a circle.
    searched: HashSet<((u64, u64), usize)>,
}

impl Search<'_> {
    fn follow(&mut self, path: &Path, parts: &[OsString]) {
        match parts {
            [] => self.take(path),
            [last] if last == ANY_FOLDERS => self.take(path),
            [part, rest @ ..] if part == ANY_FOLDERS => {
                if self.is_new_folder(path, parts.len()) {
                    self.follow(path, rest);
                    for folder in self.entries(path).into_iter().filter(|entry| entry.is_dir()) {
                        self.follow(&folder, parts);
                    }
                }
            }
            [part, rest @ ..] if is_wild(part) => {
                for entry in self.entries(path) {
                    if matches(part, entry.file_name().unwrap_or_default()) {
                        self.follow(&entry, rest);
                    }
                }
            }
            [part, rest @ ..] => self.follow(&path.join(part), rest),
        }
    }

    /// Takes a file, or the XML files below a folder.
    fn take(&mut self, path: &Path) {
        match fs::metadata(path) {
            Ok(file) if file.is_file() => {
                let version = FileVersion {
                    identity: identity(&file),
                    size: file.len(),
                    modified: file.modified().ok(),
                };
                self.listing.files.push((path.into(), version));
            }
            Ok(_) if self.is_new_folder(path, 0) => {
                for entry in self.entries(path) {
                    if entry.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xml"))
                        || entry.is_dir()
                    {
                        self.take(&entry);
                    }
                }
            }
            Ok(_) => {}
            // A link that leads nowhere stands for a report that was never written.
            Err(cause) if is_absence(&cause) && !path.is_symlink() => {}
            Err(cause) => self.note(path, cause),
        }
    }

    fn is_new_folder(&mut self, path: &Path, parts_left: usize) -> bool {
        fs::metadata(path)
            .is_ok_and(|found| found.is_dir() && self.searched.insert((identity(&found), parts_left)))
    }

    /// Sorted, so that a folder with two names always goes by the same one.
    fn entries(&mut self, folder: &Path) -> Vec<PathBuf> {
        let read = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = read.unwrap_or_else(|cause| {
            if !is_absence(&cause) {
                self.note(folder, cause);
            }
            Vec::new()
        });
        entries.retain(|entry| !fs::metadata(entry).is_ok_and(|found| (self.is_left_out)(entry, &found)));
        entries.sort();
        entries
    }

    fn note(&mut self, path: &Path, cause: io::Error) {
        self.listing.unreadable.get_or_insert((path.into(), cause));
    }
}

fn identity(found: &Metadata) -> (u64, u64) {
    (found.dev(), found.ino())
}

fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn is_wild(part: &OsStr) -> bool {
    part.as_bytes().iter().any(|byte| b"*?".contains(byte))
}

/// As in a shell, only a dot matches the dot that begins a name.
fn matches(part: &OsStr, name: &OsStr) -> bool {
    let pattern = replace_bytes(part, |byte| match byte {
        b'[' => Some(r"\["),
        b'\\' => Some(r"\\"),
        _ => None,
    });
    let name = name.as_bytes();
    (pattern.starts_with(b".") || !name.starts_with(b".")) && glob::matches(&pattern, name)
}

fn replace_bytes(text: &OsStr, replacement: impl Fn(u8) -> Option<&'static str>) -> Vec<u8> {
    let pieces =
        text.as_bytes().chunks(1).map(|byte| replacement(byte[0]).map_or(byte, |text| text.as_bytes()));
    pieces.flatten().copied().collect()
}
