//! Finds the modules beside a Python driver that it imports, so that they can travel with it.

use regex::bytes::Regex;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// An import at any depth, and the names in it that could be modules.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)(?:^|[;:]|\xEF\xBB\xBF)[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))")
        .expect("a valid pattern")
});

/// Returns the script, and then the modules and whole packages beside it that it imports, directly or not.
pub fn modules_beside(script: &Path) -> Vec<PathBuf> {
    let folder = script.parent().unwrap_or(script);
    let (mut files, mut next) = (vec![script.to_owned()], 0);
    while let Some(file) = files.get(next) {
        next += 1;
        let source = fs::read(file).unwrap_or_default();
        let lists = IMPORT.captures_iter(&source).filter_map(|found| found.get(1).or(found.get(2)));
        for name in lists.flat_map(|list| list.as_bytes().split(|&byte| byte == b',')) {
            let top = name.trim_ascii().split(|byte| b". \t".contains(byte)).next().unwrap_or_default();
            if !top.is_empty() {
                let module = folder.join(OsStr::from_bytes(top));
                add_sources(&module.with_extension("py"), &mut files);
                add_sources(&module, &mut files);
            }
        }
    }
    files
}

fn add_sources(path: &Path, files: &mut Vec<PathBuf>) {
    if path.extension().is_some_and(|ending| ending == "py") && path.is_file() {
        if !files.iter().any(|known| known == path) {
            files.push(path.into());
        }
        return;
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        // A link to a folder could lead in a circle.
        if !(entry.path().is_symlink() && entry.path().is_dir()) {
            add_sources(&entry.path(), files);
        }
    }
}
