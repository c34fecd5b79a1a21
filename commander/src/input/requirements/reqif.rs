//! Requirements from ReqIF, under the ids that their authors see, never the file's own identifiers.

use super::Requirements;
use super::headings::{ID_HEADINGS, TEXT_HEADINGS, no_ids, plain};
use crate::input::file::read_within_limit;
use crate::input::{Complaint, Input, Place, quoted, xml};
use foldhash::HashMap;
use roxmltree::Node;
use std::collections::BTreeSet;
use std::io::Cursor;
use zip::ZipArchive;

/// The key of an object's own `LONG-NAME` among its values.
const LONG_NAME: &str = "longname";
/// Ids only in a file that has nothing better, since headings have names too.
const NAMES: &[&str] = &["reqifname", "name", LONG_NAME];
/// An object with a chapter name and one of these is more than a heading.
const BODIES: &[&str] = &["reqiftext", "reqifdescription", "objecttext", "text", "description"];
const HEADING_TYPES: &[&str] = &["heading", "chapter", "section", "folder", "information"];
const INLINE_XHTML: &[&str] =
    &["a", "b", "code", "del", "em", "i", "ins", "span", "strong", "sub", "sup", "u"];

/// The file itself if it is XML, the ReqIF files in it if it is a `.reqifz`, and none if it is a table.
pub fn documents(input: &Input) -> Result<Vec<Input>, String> {
    let opening = xml::decode_leniently(&input.bytes[..input.bytes.len().min(256)]);
    if opening.trim_start().starts_with('<') {
        return Ok(vec![input.clone()]);
    }
    let Ok(mut archive) = ZipArchive::new(Cursor::new(&input.bytes)) else { return Ok(Vec::new()) };
    let (mut documents, mut unpacked) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(|cause| cause.to_string())?;
        if file.name_raw().to_ascii_lowercase().ends_with(b".reqif") {
            let start = unpacked.len();
            unpacked = read_within_limit(file, unpacked).map_err(|cause| cause.to_string())?;
            documents.push(start..unpacked.len());
        }
    }
    let unpacked = bytes::Bytes::from(unpacked);
    Ok(documents.into_iter().map(|range| Input { bytes: unpacked.slice(range), ..input.clone() }).collect())
}

pub fn read(
    input: &Input,
    number: usize,
    id_column: Option<&str>,
    found: &mut Requirements,
) -> Result<(), String> {
    let explain =
        |(place, complaint): (Place, Complaint)| format!("line {}: {}", place.line, complaint.message);
    let source = xml::decode(input).map_err(explain)?;
    let document = xml::parse(&source).map_err(explain)?;
    let root = document.root_element();
    if name(root) != "REQ-IF" {
        return Err(format!("it is XML, but no ReqIF: its root is {}, not `REQ-IF`", quoted(name(root))));
    }
    let export = Export::new(root);
    let objects: Vec<Object> =
        export.objects().into_iter().filter(|object| !object.is_heading_or_deleted()).collect();
    let asked = id_column.map(plain);
    let keys = match &asked {
        Some(asked) => id_keys(&objects, &[asked]),
        None => Some(id_keys(&objects, ID_HEADINGS))
            .filter(|keys| !keys.is_empty())
            .unwrap_or_else(|| id_keys(&objects, NAMES)),
    };
    if keys.is_empty() && !objects.is_empty() {
        let attributes = root.descendants().filter(|node| name(*node).starts_with("ATTRIBUTE-DEFINITION"));
        let names: BTreeSet<&str> = attributes.filter_map(|node| node.attribute("LONG-NAME")).collect();
        return Err(no_ids("attribute", id_column, names.into_iter()));
    }
    for object in &objects {
        let id = keys.get(object.kind).map(|key| object.id(key)).unwrap_or_default();
        let text = TEXT_HEADINGS.iter().filter_map(|key| object.value(key)).find(|text| *text != id);
        let start = object.node.range().start;
        found.add((number, source.place(start..start).line.into()), &id, text.unwrap_or_default())?;
    }
    Ok(())
}

/// For each type of object, the first of these keys for which an object of that type has a value.
fn id_keys<'a>(objects: &[Object<'a>], candidates: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let mut keys = HashMap::default();
    for &key in candidates {
        for object in objects.iter().filter(|object| object.value(key).is_some()) {
            keys.entry(object.kind).or_insert(key);
        }
    }
    keys
}

struct Export<'a> {
    root: Node<'a, 'a>,
    /// What authors call each attribute, type and enumeration value, by its identifier.
    names: HashMap<&'a str, &'a str>,
}

struct Object<'a> {
    node: Node<'a, 'a>,
    kind: &'a str,
    /// By the `plain` names of their attributes. None is empty.
    values: Vec<(String, String)>,
}

impl<'a> Export<'a> {
    fn new(root: Node<'a, 'a>) -> Self {
        let named = |node: Node<'a, 'a>| Some((node.attribute("IDENTIFIER")?, node.attribute("LONG-NAME")?));
        Self { root, names: root.descendants().filter_map(named).collect() }
    }

    /// In the order of the specifications that show them, then those that none shows.
    fn objects(&self) -> Vec<Object<'a>> {
        let mut shown = HashMap::default();
        for specification in all(self.root, "SPECIFICATION") {
            let prefix = self.object(specification).value("reqifprefix").map(str::to_owned);
            for reference in all(specification, "SPEC-OBJECT-REF") {
                let rank = shown.len();
                shown.entry(target(reference)).or_insert((rank, prefix.clone()));
            }
        }
        let nodes = all(self.root, "SPEC-OBJECT")
            .map(|node| (node, node.attribute("IDENTIFIER").unwrap_or_default()));
        let mut ranked: Vec<(usize, Object)> = nodes
            .map(|(node, identifier)| {
                let (rank, prefix) = shown.remove(identifier).unwrap_or((usize::MAX, None));
                let mut object = self.object(node);
                object.values.extend(prefix.map(|prefix| ("reqifprefix".into(), prefix)));
                (rank, object)
            })
            .collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, object)| object).collect()
    }

    fn object(&self, node: Node<'a, 'a>) -> Object<'a> {
        let values = child(node, "VALUES").into_iter().flat_map(|values| values.children());
        let values =
            values.filter_map(|value| Some((plain(self.named_in(value, "DEFINITION")?), self.text(value))));
        let own_name = node.attribute("LONG-NAME").map(|name| (LONG_NAME.into(), name.trim().into()));
        let values = values.chain(own_name).filter(|(_, text)| !text.is_empty()).collect();
        Object { node, kind: self.named_in(node, "TYPE").unwrap_or_default(), values }
    }

    /// The name of what this child of the node refers to.
    fn named_in(&self, node: Node<'a, 'a>, child_name: &str) -> Option<&'a str> {
        self.names.get(target(child(node, child_name)?.first_element_child()?)).copied()
    }

    fn text(&self, value: Node<'a, 'a>) -> String {
        let simple = value.attribute("THE-VALUE").or_else(|| self.named_in(value, "VALUES"));
        let rich = || child(value, "THE-VALUE").map(words).unwrap_or_default();
        simple.map_or_else(rich, str::to_owned).trim().to_owned()
    }
}

impl Object<'_> {
    fn value(&self, key: &str) -> Option<&str> {
        self.values.iter().find(|(name, _)| name == key).map(|(_, text)| text.as_str())
    }

    /// DOORS exports an object's number and its module's prefix apart, and shows them joined.
    fn id(&self, key: &str) -> String {
        let Some(id) = self.value(key) else { return String::new() };
        let is_bare_number = key == "reqifforeignid" && id.bytes().all(|byte| byte.is_ascii_digit());
        format!("{}{id}", self.value("reqifprefix").filter(|_| is_bare_number).unwrap_or_default())
    }

    fn is_heading_or_deleted(&self) -> bool {
        let kind = plain(self.kind);
        let only_a_title =
            self.value("reqifchaptername").is_some() && BODIES.iter().all(|key| self.value(key).is_none());
        HEADING_TYPES.contains(&kind.as_str())
            || (only_a_title && !kind.contains("requirement"))
            || matches!(self.value("reqifforeigndeleted"), Some("true" | "1"))
    }
}

/// XHTML as plain text, with a space wherever a line or a cell begins or ends.
fn words(xhtml: Node) -> String {
    let is_block = |node: Node| node.is_element() && !INLINE_XHTML.contains(&name(node));
    let mut text = String::new();
    for node in xhtml.descendants() {
        if is_block(node) || node.prev_sibling().is_some_and(is_block) {
            text.push(' ');
        }
        text.extend(node.text().filter(|_| node.is_text()));
    }
    text
}

fn name<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

fn target<'a>(reference: Node<'a, 'a>) -> &'a str {
    reference.text().unwrap_or_default().trim()
}

fn child<'a>(node: Node<'a, 'a>, wanted: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| name(*child) == wanted)
}

fn all<'a>(node: Node<'a, 'a>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |inner| name(*inner) == wanted)
}
