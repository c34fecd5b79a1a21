//! Finds the imports that open a Python script, which can be done ahead without changing their outcome.
//!
//! Reading stops at the first statement that is not an import or a docstring, since that might change
//! `sys.path` or the environment. What is missed is only imported later, by the script itself.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const OPENING_BYTES: u64 = 32 * 1024;
const LOCAL_MODULE_LIMIT: usize = 50;
/// Modules, each with the call that makes an `argparse` parser.
const PARSER_MAKERS: [(&str, &str); 2] = [("argparse", "ArgumentParser("), ("unittest", "main(")];
/// These are imported only when a parser is made, which would then be most of a short step's time.
const IMPORTED_BY_A_PARSER: [&str; 3] = ["locale", "shutil", "_colorize"];
/// A module that mentions one of these may change what the imports after it do.
const CHANGES_TO_IMPORTS: [&str; 2] = ["sys.path", "environ"];

/// The modules that the script imports first, in order. A module that lies beside the script is replaced by
/// its own first imports.
pub fn opening(script: &Path) -> Vec<String> {
    let mut search = Search {
        folder: script.parent().unwrap_or(script),
        seen: HashSet::new(),
        found: Vec::new(),
        has_ended: false,
    };
    search.read(script);
    search.found
}

struct Search<'a> {
    folder: &'a Path,
    seen: HashSet<PathBuf>,
    found: Vec<String>,
    has_ended: bool,
}

impl Search<'_> {
    fn read(&mut self, file: &Path) {
        if !file.is_file() || self.seen.len() > LOCAL_MODULE_LIMIT || !self.seen.insert(file.into()) {
            return;
        }
        let mut source = Vec::with_capacity(OPENING_BYTES as usize);
        let _ = File::open(file).and_then(|file| file.take(OPENING_BYTES).read_to_end(&mut source));
        let source = String::from_utf8_lossy(&source);
        let mut names = imported_names(&source);
        if PARSER_MAKERS
            .iter()
            .any(|(module, call)| names.iter().any(|name| name == module) && source.contains(call))
        {
            names.extend(IMPORTED_BY_A_PARSER.map(String::from));
        }
        for name in names {
            if self.has_ended {
                return;
            }
            let top = name.split('.').next().unwrap_or_default();
            if self.local_file(top).is_none() {
                if !self.found.contains(&name) {
                    self.found.push(name);
                }
                continue;
            }
            for module in [top, &name] {
                self.local_file(module).inspect(|file| self.read(file));
            }
        }
        self.has_ended |= CHANGES_TO_IMPORTS.iter().any(|change| source.contains(change));
    }

    fn local_file(&self, name: &str) -> Option<PathBuf> {
        let stem = self.folder.join(name.replace('.', "/"));
        [stem.join("__init__.py"), stem.with_extension("py")].into_iter().find(|file| file.is_file())
    }
}

fn imported_names(source: &str) -> Vec<String> {
    let mut rest = source.trim_start_matches('\u{feff}');
    let mut names = Vec::new();
    while let Some((statement, after)) = next_statement(rest) {
        rest = after;
        match statement.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["import", ..] => names.extend(listed(&statement, "import").map(String::from)),
            ["from", package, "import", ..] if package.starts_with('.') => {}
            ["from", package, "import", ..] => {
                // A member may be a module. Classes and constants are left out, so more scripts share a server.
                let members =
                    listed(&statement, " import ").filter(|name| name.starts_with(char::is_lowercase));
                names.push(package.into());
                names.extend(members.map(|member| format!("{package}.{member}")));
            }
            _ => break,
        }
    }
    names.retain(|name| name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter)));
    names
}

/// The names after the keyword, without their `as` parts.
fn listed<'a>(statement: &'a str, keyword: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = statement.split_once(keyword).map_or("", |(_, list)| list);
    list.split(',').filter_map(|item| item.split_whitespace().next())
}

/// One statement without its comments and brackets (or nothing, for a docstring), and the text after it.
fn next_statement(source: &str) -> Option<(String, &str)> {
    let source = Some(source.trim_start()).filter(|source| !source.is_empty())?;
    let unprefixed = source.strip_prefix(['r', 'R']).unwrap_or(source);
    if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| unprefixed.starts_with(quote))
    {
        return Some((String::new(), unprefixed[quote.len()..].split_once(quote)?.1));
    }
    let mut statement = String::new();
    let mut letters = source.chars();
    let (mut in_brackets, mut in_comment, mut is_continued) = (false, false, false);
    for letter in letters.by_ref() {
        match letter {
            '\n' if !in_brackets && !is_continued => break,
            '\n' => (in_comment, is_continued) = (false, false),
            _ if in_comment => {}
            ';' => break,
            '#' => in_comment = true,
            '\\' => is_continued = true,
            '(' | ')' => in_brackets = letter == '(',
            _ => {
                statement.push(letter);
                continue;
            }
        }
        statement.push(' ');
    }
    Some((statement, letters.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn every_way_of_writing_an_import_is_read() {
        let source = "\u{feff}#!/usr/bin/env python3\r\nr'''A docstring.\r\nimport no\r\n'''\r\n\
            import json, os.path as p  # a comment; import (no\r\n\
            from concurrent import (futures,  # one\r\n Executor)\r\n\
            from . import no\r\nfrom importlib import util\nimport re; import \\\r\n  csv";
        let expected = [
            "json",
            "os.path",
            "concurrent",
            "concurrent.futures",
            "importlib",
            "importlib.util",
            "re",
            "csv",
        ];
        assert_eq!(imported_names(source), expected);
    }

    #[test]
    fn reading_stops_at_a_statement_that_could_change_later_imports() {
        assert_eq!(imported_names("import sys\nsys.path.insert(0, 'lib')\nimport queue\n"), ["sys"]);
    }

    #[test]
    fn a_module_beside_the_script_is_replaced_by_its_own_imports() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.py"), "import json\nfrom queue import put\nimport re")
            .unwrap();
        std::fs::write(folder.path().join("queue.py"), "import csv, json, main, queue").unwrap();
        assert_eq!(opening(&folder.path().join("main.py")), ["json", "csv", "re"]);
    }

    #[test]
    fn unittest_main_brings_what_its_parser_will_import() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.py"), "import unittest\nunittest.main()").unwrap();
        assert_eq!(opening(&folder.path().join("main.py"))[..3], ["unittest", "locale", "shutil"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_text_gives_only_names_that_cannot_pass_for_a_request(
            source in "(import |from |[a-c+é.,;#()'\"\\\\ \n\0]){0,40}"
        ) {
            for name in imported_names(&source) {
                prop_assert!(!name.is_empty() && !name.contains(['+', '\0', ' ']), "{name:?}");
            }
        }
    }
}
