//! Lists the files that a case has left in its folder.

use std::path::Path;
use std::{fs, io};

/// More files than this are all kept, but listed by their folder alone.
const MOST_LISTED: usize = 1000;

/// The folder and the files are relative to the run folder.
pub fn attachments(run: &Path, folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    match list(run, folder, &mut files) {
        Ok(()) if files.len() <= MOST_LISTED => files.sort(),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        _ => files = vec![format!("{folder}/")],
    }
    files
}

fn list(run: &Path, top: &str, files: &mut Vec<String>) -> io::Result<()> {
    let mut pending = vec![run.join(top)];
    while let Some(folder) = pending.pop().filter(|_| files.len() <= MOST_LISTED) {
        for entry in fs::read_dir(folder)?.take(MOST_LISTED + 1) {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            } else if let Ok(relative) = entry.path().strip_prefix(run) {
                files.push(relative.to_string_lossy().into_owned());
            }
        }
    }
    Ok(())
}
