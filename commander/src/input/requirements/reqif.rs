//! Requirements from ReqIF, under the ids that their authors see, never the file's own identifiers.

use super::Requirements;
use super::export::{Export, LONG_NAME, Object, name};
use super::headings::{ID_HEADINGS, no_ids, plain};
use crate::input::{Diagnostic, Input, Place, quoted, xml};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;

/// These attributes are used as ids only if the file has nothing better, since headings have names too.
const NAMES: &[&str] = &["reqifname", "name", LONG_NAME];

/// An object's origin, id and text. A requirement that several documents show has the same in each.
type Fingerprint = [String; 3];

pub fn read(documents: &[Input], id_column: Option<&str>, found: &mut Requirements) -> Result<(), String> {
    let mut seen = HashSet::default();
    let mut numbered = documents.iter().enumerate();
    numbered.try_for_each(|(number, document)| read_document(document, number, id_column, &mut seen, found))
}

fn read_document(
    input: &Input,
    number: usize,
    id_column: Option<&str>,
    seen: &mut HashSet<Fingerprint>,
    found: &mut Requirements,
) -> Result<(), String> {
    let explain =
        |(place, diagnostic): (Place, Diagnostic)| format!("line {}: {}", place.line, diagnostic.message);
    let source = xml::decode(input).map_err(|(_, fault)| explain(fault))?;
    let document = xml::parse(&source).map_err(explain)?;
    let root = document.root_element();
    if name(root) != "REQ-IF" {
        return Err(format!("it is XML, but no ReqIF: its root is {}, not `REQ-IF`", quoted(name(root))));
    }
    let export = Export::new(root);
    let objects: Vec<Object> =
        export.objects().into_iter().filter(|object| !object.is_structure_or_deleted()).collect();
    let asked = id_column.map(plain);
    let keys = match &asked {
        Some(asked) => id_keys(&objects, &[asked]),
        None => Some(id_keys(&objects, ID_HEADINGS))
            .filter(|keys| !keys.is_empty())
            .unwrap_or_else(|| id_keys(&objects, NAMES)),
    };
    if keys.is_empty() && !objects.is_empty() {
        let attributes = root.descendants().filter(|node| name(*node).starts_with("ATTRIBUTE-DEFINITION"));
        // A partial export may refer to attributes that it does not define.
        let identifiers = attributes.filter_map(|node| node.attribute("IDENTIFIER").or(node.text()));
        let names: BTreeSet<&str> = identifiers.map(|identifier| export.name_of(identifier.trim())).collect();
        return Err(no_ids("attribute", id_column, names.into_iter()));
    }
    for object in &objects {
        let id = keys.get(object.kind).map(|key| object.id(key)).unwrap_or_default();
        let text = object.texts().find(|text| *text != id).unwrap_or_default();
        if seen.insert([export.origin(object.node), &id, text].map(str::to_owned)) {
            let start = object.node.range().start;
            found.add((number, source.place(start..start).line.into()), &id, text)?;
        }
    }
    Ok(())
}

/// For each type of object, the first of these keys for which an object of that type has a value.
fn id_keys<'a>(objects: &[Object<'a>], candidates: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let mut keys = HashMap::default();
    for &key in candidates {
        for object in objects.iter().filter(|object| object.own_value(key).is_some()) {
            keys.entry(object.kind).or_insert(key);
        }
    }
    keys
}
