//! The tar archives in which files travel to and from a host.

use crate::launch::kits;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use tar::{Archive, Builder, Header, HeaderMode};

/// Identifies the state of a local file. It differs after any change to the file.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Folder,
    File { inode: u64, size: u64, changed: (i64, i64) },
}

impl Version {
    pub fn of(found: &Metadata) -> Self {
        match found.is_dir() {
            true => Self::Folder,
            false => Self::File {
                inode: found.ino(),
                size: found.len(),
                changed: (found.ctime(), found.ctime_nsec()),
            },
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::of)
    }
}

/// Turns an absolute path into a name in an archive.
pub fn relative(path: &Path) -> PathBuf {
    path_clean::clean(path).components().filter(|part| *part != Component::RootDir).collect()
}

pub fn pack_kits(sink: impl Write) -> io::Result<()> {
    pack(sink, kits::FILES, |archive, (name, content)| {
        let mut header = Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, *content)
    })
}

pub fn pack_drivers(sink: impl Write, files: &[PathBuf]) -> io::Result<()> {
    pack(sink, files, |archive, file| append(archive, file, &file.metadata()?, &relative(file)))
}

/// Packs these files of the folder. A file that has vanished meanwhile is left out.
pub fn pack_from(sink: impl Write, folder: &Path, names: &[PathBuf]) -> io::Result<()> {
    pack(sink, names, |archive, name| {
        let path = folder.join(name);
        match path.symlink_metadata().and_then(|found| append(archive, &path, &found, name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            appended => appended,
        }
    })
}

fn pack<Sink: Write, Item>(
    sink: Sink,
    items: &[Item],
    add: impl Fn(&mut Builder<BufWriter<Sink>>, &Item) -> io::Result<()>,
) -> io::Result<()> {
    let mut archive = Builder::new(BufWriter::new(sink));
    items.iter().try_for_each(|item| add(&mut archive, item))?;
    archive.into_inner()?.flush()
}

fn append(archive: &mut Builder<impl Write>, path: &Path, found: &Metadata, name: &Path) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_metadata_in_mode(found, HeaderMode::Deterministic);
    if found.is_symlink() {
        archive.append_link(&mut header, name, fs::read_link(path)?)
    } else if found.is_dir() {
        archive.append_data(&mut header, name, io::empty())
    } else {
        header.set_mode(found.mode() & 0o777);
        // It may grow or shrink while it is read, and must still have the length in its header.
        archive.append_data(&mut header, name, File::open(path)?.chain(io::repeat(0)).take(found.len()))
    }
}

/// Unpacks into the folder. No entry can write outside it.
pub fn unpack(source: impl Read, folder: &Path) -> io::Result<()> {
    let mut archive = Archive::new(source);
    // A file bears the time at which it came, since the host's clock may be anywhere.
    archive.set_preserve_mtime(false);
    archive.unpack(folder)
}
