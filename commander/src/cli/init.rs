//! `commander init`: writes a starter schedule and its drivers.

use super::outcome::{Finding, Outcome, print};
use crate::schedule::quote;
use clap::Args;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// The files to write, each with its name, its mode before the umask, and its content.
const FILES: [(&str, u32, &str); 3] = [
    ("schedule.xml", 0o666, include_str!("../../../schedules/starter/schedule.xml")),
    ("drivers/supply.py", 0o666, include_str!("../../../schedules/starter/drivers/supply.py")),
    ("drivers/meter.sh", 0o777, include_str!("../../../schedules/starter/drivers/meter.sh")),
];

#[derive(Args)]
#[command(after_help = "\
Example:
  commander init bench")]
pub struct Arguments {
    /// Where to write them; by default the current folder
    folder: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let folder = arguments.folder.unwrap_or_default();
    let paths = FILES.map(|(name, ..)| folder.join(name));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        let advice = "to start in another folder, run `commander init FOLDER`";
        return Err(format!("{} already exists, so nothing was written; {advice}", taken.display()).into());
    }
    // The schedule comes last, so that a failed write never leaves it without its drivers.
    for (path, (_, mode, content)) in paths.iter().zip(FILES).rev() {
        create(path, mode, content).map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    print(|output| {
        paths.iter().try_for_each(|path| writeln!(output, "Wrote {}", path.display()))?;
        writeln!(output, "\nRun it with: commander run {}", quote(&paths[0].to_string_lossy()))
    })?;
    Ok(Finding::AsExpected)
}

fn create(path: &Path, mode: u32, content: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(content.as_bytes())
}
