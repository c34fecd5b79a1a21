//! Keeps a folder here and one on a host in sync, by copying only what has changed on either side.

use super::archive::{self, Version};
use super::helper_command::HelperCommand;
use super::run_dir::RemoteRunDir;
use crate::input::sha256;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

/// So many names fit on the command line of any `tar`.
const NAMES_AT_ONCE: usize = 400;
/// A file that was listed and did not come may have been removed meanwhile, which the next listing shows.
const TRIES: usize = 3;
/// GNU tar's status for a file that grew while it was read, as a log does.
const FILE_CHANGED: u32 = 1;

/// A local folder and its copy on a host, with what is known to be the same in both.
pub struct Mirror {
    here: PathBuf,
    there: PathBuf,
    /// Only the files that `list_results` finds with these patterns are brought back, and links are followed.
    results: Option<[OsString; 2]>,
    synced: BTreeMap<PathBuf, Pair>,
}

/// The versions that the two copies of a file had when they were last in sync.
struct Pair {
    /// `None` once both sides have changed it: from then on each keeps its own.
    here: Option<Version>,
    there: Listed,
}

/// An entry in the host's listing of a folder.
#[derive(Clone, Debug, PartialEq)]
enum Listed {
    Folder,
    /// With its version: mode, size, inode, time of writing and time of any change.
    File(Vec<u8>),
}

impl Listed {
    /// Whether its time of change has no fraction, as with an older BusyBox or some file systems.
    fn has_whole_seconds(&self) -> bool {
        let Self::File(version) = self else { return false };
        let changed = version.rsplit(|&byte| byte == b',').next().unwrap_or_default();
        memchr::memmem::find(changed, b".000000000").is_some()
    }
}

impl Mirror {
    pub fn new(here: PathBuf, there: PathBuf, results: Option<[OsString; 2]>) -> Self {
        Self { here, there, results, synced: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.synced.is_empty()
    }

    pub async fn push(&mut self, run_dir: &RemoteRunDir) -> Result<(), String> {
        let mut changed = walk(&self.here).map_err(|cause| cause.to_string())?;
        let is_gone = |name: &PathBuf, pair: &Pair| {
            let is_folder = |version: &Version| *version == Version::Folder;
            pair.here.is_some_and(|was| changed.get(name).map(is_folder) != Some(is_folder(&was)))
        };
        let gone = self.synced.iter().rev().filter(|(name, pair)| is_gone(name, pair));
        let gone: Vec<PathBuf> = gone.map(|(name, _)| name.clone()).collect();
        changed.retain(|name, now| {
            self.synced.get(name).is_none_or(|pair| pair.here.is_some_and(|was| was != *now))
        });
        if changed.is_empty() && gone.is_empty() {
            return Ok(());
        }
        let (here, names) = (self.here.clone(), changed.keys().cloned().collect::<Vec<_>>());
        let helper = HelperCommand::new(
            "receive",
            [self.there.clone()].into_iter().chain(gone.iter().map(|name| dotted(name))),
        );
        helper.run(&run_dir.connection, move |stdin, _| archive::pack_from(stdin, &here, &names)).await?;
        gone.iter().for_each(|name| drop(self.synced.remove(name)));
        let mut listing = self.list(run_dir).await?;
        for (name, version) in changed {
            if let Some(there) = listing.remove(&name) {
                self.synced.insert(name, Pair { here: Some(version), there });
            }
        }
        Ok(())
    }

    pub async fn pull(&mut self, run_dir: &RemoteRunDir) -> Result<(), String> {
        let (mut outcome, mut missed) = (Ok(()), Vec::new());
        for _ in 0..TRIES {
            let mut listing = self.list(run_dir).await?;
            self.forget_all_but(&listing);
            listing.retain(|name, now| self.lacks(name, now));
            (outcome, missed) = (Ok(()), listing.into_iter().collect());
            for batch in missed.chunks(NAMES_AT_ONCE) {
                outcome = outcome.and(self.fetch_batch(run_dir, batch).await);
            }
            if outcome.is_ok() {
                return outcome;
            }
            missed.retain(|(name, listed)| self.lacks(name, listed));
        }
        if self.results.is_some() || missed.is_empty() {
            return outcome;
        }
        // Files that come and go belong to a process that still runs, and the folder is pulled again after it.
        let listing = self.list(run_dir).await?;
        if missed.iter().any(|(name, listed)| listing.get(name) == Some(listed)) { outcome } else { Ok(()) }
    }

    fn lacks(&self, name: &Path, listed: &Listed) -> bool {
        self.synced.get(name).is_none_or(|pair| pair.there != *listed)
    }

    async fn list(&self, run_dir: &RemoteRunDir) -> Result<BTreeMap<PathBuf, Listed>, String> {
        let helper = match &self.results {
            Some([tops, name]) => HelperCommand::new("list_results", [self.there.as_os_str(), tops, name]),
            None => HelperCommand::new("list_all", [&run_dir.root, &self.there]),
        };
        let read = |_, stdout: &mut dyn io::Read| {
            let mut listing = Vec::new();
            stdout.read_to_end(&mut listing).map(|_| listing)
        };
        let listing = helper.run(&run_dir.connection, read).await?;
        let listing = parse_listing(&listing).ok_or("its list of files cannot be read")?;
        // A further change within the same second would never show, so that second must pass first.
        if listing.iter().any(|(name, listed)| listed.has_whole_seconds() && self.lacks(name, listed)) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(listing)
    }

    /// Deletes the local copy of each file that was removed on the host, unless it has been changed here.
    fn forget_all_but(&mut self, listing: &BTreeMap<PathBuf, Listed>) {
        let is_folder = |listed: &Listed| *listed == Listed::Folder;
        let gone = self
            .synced
            .iter()
            .filter(|(name, pair)| listing.get(*name).map(is_folder) != Some(is_folder(&pair.there)));
        for name in gone.map(|(name, _)| name.clone()).rev().collect::<Vec<_>>() {
            let path = self.here.join(&name);
            if self
                .synced
                .remove(&name)
                .is_some_and(|pair| pair.here.is_some() && pair.here == Version::at(&path))
            {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
            }
        }
    }

    /// Files are unpacked aside first, so that half of one never takes the place of a whole one.
    async fn fetch_batch(
        &mut self,
        run_dir: &RemoteRunDir,
        batch: &[(PathBuf, Listed)],
    ) -> Result<(), String> {
        let aside = fs::create_dir_all(&self.here)
            .and_then(|()| tempfile::tempdir_in(self.here.parent().unwrap_or(&self.here)))
            .map_err(|cause| cause.to_string())?;
        let files =
            batch.iter().filter(|(_, listed)| *listed != Listed::Folder).map(|(name, _)| dotted(name));
        let flags = if self.results.is_some() { "-chf" } else { "-cf" };
        let (mut error_text, mut outcome) = (String::new(), Ok(()));
        if files.clone().next().is_some() {
            let helper =
                HelperCommand::new("send", [self.there.clone(), flags.into()].into_iter().chain(files));
            let folder = aside.path().to_owned();
            let done = helper
                .attempt(&run_dir.connection, move |_, stdout| archive::unpack(stdout, &folder))
                .await?;
            error_text = done.error_text;
            outcome = if done.status <= FILE_CHANGED { Ok(()) } else { Err(error_text.clone()) };
        }
        for (name, listed) in batch {
            let arrived = aside.path().join(name);
            outcome = outcome.and(match *listed != Listed::Folder && Version::at(&arrived).is_none() {
                true => Err(format!("{} did not come: {error_text}", name.display())),
                false => self
                    .place(&arrived, name, listed, run_dir.connection.host())
                    .map_err(|cause| format!("cannot keep {}: {cause}", name.display())),
            });
        }
        outcome
    }

    fn place(&mut self, arrived: &Path, name: &Path, listed: &Listed, host: &str) -> io::Result<()> {
        let mut path = self.here.join(name);
        let (now, was) = (Version::at(&path), self.synced.get(name).map(|pair| pair.here));
        let folder = if *listed == Listed::Folder { name } else { name.parent().unwrap_or(name) };
        if folder.ancestors().any(|part| part != Path::new("") && self.here.join(part).is_symlink()) {
            return Err(io::Error::other("a link stands in the place of its folder"));
        }
        fs::create_dir_all(self.here.join(folder))?;
        let mut is_conflict = false;
        if *listed != Listed::Folder {
            self.keep_link_whole(arrived, folder)?;
            is_conflict = now.is_some() && was != Some(now) && !are_equal(arrived, &path);
            if is_conflict {
                path.as_mut_os_string().push(format!(".from-{}", host.replace('/', "_")));
            }
            fs::rename(arrived, &path)?;
        }
        let here = Version::at(&path).filter(|_| !is_conflict);
        self.synced.insert(name.into(), Pair { here, there: listed.clone() });
        Ok(())
    }

    /// Makes a symbolic link relative if it points into the folder, whose path on the host means nothing
    /// here.
    fn keep_link_whole(&self, arrived: &Path, folder: &Path) -> io::Result<()> {
        let target = fs::read_link(arrived).unwrap_or_default();
        let Ok(inside) = target.strip_prefix(&self.there) else { return Ok(()) };
        let Some(relative) = pathdiff::diff_paths(inside, folder) else { return Ok(()) };
        fs::remove_file(arrived)?;
        symlink(dotted(&relative), arrived)
    }
}

/// Whether they are two files with the same bytes, or two symbolic links with the same target.
fn are_equal(one: &Path, other: &Path) -> bool {
    let content = |path: &Path| match fs::read_link(path) {
        Ok(target) => Some(Err(target)),
        Err(_) if path.is_file() => {
            fs::File::open(path).map(io::BufReader::new).and_then(sha256).ok().map(Ok)
        }
        Err(_) => None,
    };
    content(one).is_some_and(|one| Some(one) == content(other))
}

/// Puts `./` before a name, so that no program takes it for an option.
fn dotted(name: &Path) -> PathBuf {
    Path::new(".").join(name)
}

/// The folders, files and links below a folder. Sockets and pipes cannot be copied.
fn walk(top: &Path) -> io::Result<BTreeMap<PathBuf, Version>> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![PathBuf::new()]);
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(top.join(&folder)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let (name, Ok(metadata)) = (folder.join(entry.file_name()), entry.metadata()) else { continue };
            if metadata.is_dir() {
                pending.push(name.clone());
            }
            if metadata.is_dir() || metadata.is_file() || metadata.is_symlink() {
                found.insert(name, Version::of(&metadata));
            }
        }
    }
    Ok(found)
}

/// Entries are as `files.sh` prints them: `MODE VERSION|./NAME//`.
fn parse_listing(mut rest: &[u8]) -> Option<BTreeMap<PathBuf, Listed>> {
    let mut listing = BTreeMap::new();
    while let Some(end) = memchr::memmem::find(rest, b"//\n") {
        let (version, name) = rest[..end].split_at(memchr::memchr(b'|', &rest[..end])?);
        let name = Path::new(OsStr::from_bytes(name.strip_prefix(b"|./")?));
        name.components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        let mode = u32::from_str_radix(str::from_utf8(version).ok()?.split(' ').next()?, 16).ok()?;
        match mode & libc::S_IFMT {
            libc::S_IFDIR => listing.insert(name.into(), Listed::Folder),
            libc::S_IFREG | libc::S_IFLNK => listing.insert(name.into(), Listed::File(version.into())),
            _ => None,
        };
        rest = &rest[end + 3..];
    }
    rest.trim_ascii().is_empty().then_some(listing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_holds_any_name_and_leaves_out_what_cannot_be_copied() {
        let listing = parse_listing(b"41ed 1|./a//\n81a4 2|./a/b|\nc\n//\n11a4 3|./pipe//\n").unwrap();
        let expected = [("a".into(), Listed::Folder), ("a/b|\nc\n".into(), Listed::File(b"81a4 2".into()))];
        assert_eq!(listing, expected.into());
    }

    #[test]
    fn a_listing_that_is_cut_short_or_leads_out_of_the_folder_is_refused() {
        for listing in ["81a4 2|./a//\n81a4 2|./b", "81a4 2|./../a//\n", "81a4 2|/etc/a//\n", "x|./a//\n"] {
            assert_eq!(parse_listing(listing.as_bytes()), None, "{listing}");
        }
    }
}
