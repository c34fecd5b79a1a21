//! Which file of a crate uses which, with each re-exported name followed to the file that defines it.

use regex::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Its path from the crate's root.
type Module = Vec<String>;

pub fn imports(root: &Path) -> Vec<(Module, Module)> {
    let sources = sources(root, &[]);
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let mention = Regex::new(r"(?m)^(pub(?:\(\w+\))? )?use ([^;]+);|\w+(?:::\w+)+").unwrap();
    let (mut exports, mut uses) = (BTreeMap::new(), Vec::new());
    for (module, text) in &sources {
        let code = comment.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "");
        for found in mention.captures_iter(&code) {
            let written = found.get(2).map_or(&found[0], |tree| tree.as_str());
            for path in leaves(written).iter().filter_map(|path| absolute(module, path, &sources)) {
                match found.get(1) {
                    Some(_) => drop(exports.insert([module, &path[path.len() - 1..]].concat(), path)),
                    None => uses.push((module.clone(), path)),
                }
            }
        }
    }
    let defined = uses.into_iter().map(|(from, path)| (from, definer(&path, &exports, &sources)));
    defined.filter(|(from, to)| from != to).collect()
}

fn sources(folder: &Path, parent: &[String]) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = [parent, &[name.to_owned()]].concat();
        if path.is_dir() {
            found.extend(sources(&path, &module));
        } else if path.extension().is_some_and(|ending| ending == "rs") && !["main", "tests"].contains(&name)
        {
            let module = if ["mod", "lib"].contains(&name) { parent.to_vec() } else { module };
            found.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
    found
}

/// `a::{b, c::{d}}` gives `a::b` and `a::c::d`.
fn leaves(tree: &str) -> Vec<String> {
    let (mut prefixes, mut leaves) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', ',', '}']).map(str::trim) {
        if let Some(prefix) = piece.strip_suffix('{') {
            prefixes.push(prefix);
            continue;
        }
        let name = piece.trim_end_matches([',', '}']).split_whitespace().next();
        leaves.extend(name.map(|name| prefixes.concat() + name));
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    leaves
}

/// `None` for a path into another crate, or through a name that a `use` has brought in.
fn absolute(module: &Module, path: &str, sources: &BTreeMap<Module, String>) -> Option<Module> {
    let mut whole = module.clone();
    for (position, part) in path.split("::").enumerate() {
        match part {
            "crate" => whole.clear(),
            "super" => drop(whole.pop()),
            "self" => {}
            name => whole.push(name.into()),
        }
        if position == 0 && !sources.contains_key(&whole) {
            return None;
        }
    }
    Some(whole)
}

fn definer(
    path: &[String],
    exports: &BTreeMap<Module, Module>,
    sources: &BTreeMap<Module, String>,
) -> Module {
    let depth = (0..=path.len()).rfind(|&depth| sources.contains_key(&path[..depth])).unwrap();
    match path.get(..=depth).and_then(|name| exports.get(name)) {
        Some(original) => definer(original, exports, sources),
        None => path[..depth].to_vec(),
    }
}
