//! The file that stands for a resource on this machine.
//!
//! Its lock says that a live run holds the resource, and its content says who. Content that owes a teardown
//! and has no lock on it is what makes a resource unsafe, so a crash needs no one to record it.

use crate::record::Owner;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Shared by all users, and kept over a restart, after which a bench is no safer than before.
const DEFAULT_FOLDER: &str = "/var/tmp/commander-resources";
const FOLDER_SETTING: &str = "COMMANDER_RESOURCES";

/// Why a resource could not be taken or released.
#[derive(Debug, thiserror::Error)]
pub enum ResourceError {
    #[error("{name} is in use by {holder}")]
    InUse { name: String, holder: String },
    #[error("{name} is held by {holder}, which waits for what this run holds; let both schedules use both")]
    Deadlock { name: String, holder: String },
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

/// Who holds a resource.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub owner: Owner,
    /// The owner in words.
    pub holder: String,
    pub run: String,
    /// Tells a run from another that was later given the same folder, and stays when the folder is moved.
    pub started: DateTime<Utc>,
    pub process: u32,
    pub owes_teardown: bool,
    /// Another resource that its run waits for while it holds this one.
    pub waits_for: Option<String>,
}

/// What `commander release` found.
pub enum Released {
    /// The resource was marked unsafe. The text says which run had left it so.
    WasUnsafe(String),
    WasSafe,
}

/// A piece of equipment that runs take turns at, through a lock file.
pub struct Resource {
    pub name: String,
    path: PathBuf,
    file: File,
}

/// Declares a resource safe.
pub fn release(name: &str) -> Result<Released, ResourceError> {
    if !folder().join(file_name(name)).exists() {
        return Ok(Released::WasSafe);
    }
    let resource = Resource::open(name)?;
    if !resource.try_lock()? {
        return Err(ResourceError::InUse { name: name.into(), holder: resource.holder() });
    }
    let owing = resource.claim().filter(|claim| claim.owes_teardown);
    resource.write(None)?;
    Ok(owing
        .map_or(Released::WasSafe, |claim| Released::WasUnsafe(format!("{} in {}", claim.holder, claim.run))))
}

impl Claim {
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.owner, self.started) == (&other.owner, other.started)
    }
}

impl Resource {
    pub fn open(name: &str) -> Result<Self, ResourceError> {
        let path = folder().join(file_name(name));
        match open_for_everyone(&path) {
            Ok(file) => Ok(Self { name: name.into(), path, file }),
            Err(cause) => Err(ResourceError::File { path, cause }),
        }
    }

    pub fn try_lock(&self) -> Result<bool, ResourceError> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(cause)) => Err(self.fault(cause)),
        }
    }

    pub fn claim(&self) -> Option<Claim> {
        let mut content = vec![0; 1 << 14];
        let length = self.file.read_at(&mut content, 0).ok()?;
        serde_json::Deserializer::from_slice(&content[..length]).into_iter().next()?.ok()
    }

    pub fn holder(&self) -> String {
        let named =
            |claim: Claim| format!("{} of the run {} (process {})", claim.holder, claim.run, claim.process);
        self.claim().map_or_else(|| "another run".into(), named)
    }

    /// The new claim is written over the old before the file is cut, so that a crash leaves one of them.
    pub fn write(&self, claim: Option<&Claim>) -> Result<(), ResourceError> {
        let write = || {
            let content = claim.map(serde_json::to_vec).transpose()?.unwrap_or_default();
            self.file.write_all_at(&content, 0)?;
            self.file.set_len(content.len() as u64)?;
            if claim.is_some_and(|claim| claim.owes_teardown) { self.file.sync_data() } else { Ok(()) }
        };
        write().map_err(|cause| self.fault(cause))
    }

    fn fault(&self, cause: io::Error) -> ResourceError {
        ResourceError::File { path: self.path.clone(), cause }
    }
}

fn folder() -> PathBuf {
    std::env::var_os(FOLDER_SETTING)
        .filter(|path| !path.is_empty())
        .map_or(DEFAULT_FOLDER.into(), PathBuf::from)
}

/// Any name gives a file of its own inside the folder.
fn file_name(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).chain([".resource".into()]).collect()
}

/// Anyone may write in the folder, so a link there is never followed to another file.
fn open_for_everyone(path: &Path) -> io::Result<File> {
    let folder = folder();
    if !folder.exists() {
        fs::create_dir_all(&folder)?;
        // Another user may have made it in the meantime, and has then done this.
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o777));
    }
    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let file = match options.clone().create_new(true).open(path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o666)).map(|()| file)?,
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => options.open(path)?,
        Err(cause) => return Err(cause),
    };
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.nlink() == 1 {
        Ok(file)
    } else {
        Err(io::Error::other("it is not a plain file"))
    }
}
