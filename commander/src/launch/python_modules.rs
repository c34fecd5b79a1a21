//! Finds the modules beside a Python or Robot driver that it imports, so that they can travel with it.

use indexmap::IndexSet;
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

/// An import in a Robot resource file, and its first cell without a leading `${CURDIR}`.
static ROBOT_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im-u)^(?:Library|Resource|Variables)[ \t]+(?:\$\{CURDIR\}(?:/|\$\{/\}))?(\S+(?: \S+)*)")
        .expect("a valid pattern")
});

/// Returns the driver's file, and then the files that it imports, directly or not.
pub fn modules_beside(driver: &Path) -> Vec<PathBuf> {
    let mut files = IndexSet::new();
    add_with_imports(driver, &mut files);
    files.into_iter().collect()
}

fn add_with_imports(file: &Path, files: &mut IndexSet<PathBuf>) {
    if !file.extension().is_some_and(|ending| ending == "resource" || ending == "robot") {
        files.extend(python_sources(file));
    } else if files.insert(file.into()) {
        for found in ROBOT_IMPORT.captures_iter(&fs::read(file).unwrap_or_default()) {
            let written = Path::new(OsStr::from_bytes(&found[1]));
            // An absolute path is the host's own, and a name that is no file is an installed library.
            let here = file.parent().unwrap_or(file).join(written).canonicalize();
            if let Some(imported) = here.ok().filter(|path| written.is_relative() && path.is_file()) {
                add_with_imports(&imported, files);
            }
        }
    }
}

/// Returns the script, and then the modules and whole packages beside it that it imports, directly or not.
fn python_sources(script: &Path) -> Vec<PathBuf> {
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
