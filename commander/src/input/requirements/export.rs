//! The objects of a ReqIF document, with their attributes resolved to names and plain text.

use super::headings::{TEXT_HEADINGS, plain};
use foldhash::HashMap;
use roxmltree::Node;
use std::rc::Rc;

/// The key of an object's own `LONG-NAME` among its values.
pub const LONG_NAME: &str = "longname";
/// An object with a chapter name and one of these is more than a heading.
const BODIES: &[&str] = &["reqiftext", "reqifdescription", "objecttext", "text", "description"];
const HEADING_TYPES: &[&str] = &["heading", "chapter", "section", "folder", "information"];
const INLINE_XHTML: &str =
    "a abbr acronym b big cite code del dfn em i ins kbd q samp small span strong sub sup tt u var";

/// A ReqIF document, indexed by the identifiers of its attributes and types.
pub struct Export<'a> {
    root: Node<'a, 'a>,
    /// What authors call each attribute, type and enumeration value, by its identifier.
    names: HashMap<&'a str, &'a str>,
    /// For each type, the values that stand in for those that an object lacks.
    defaults: HashMap<&'a str, Rc<[NamedValue]>>,
    /// DOORS Next makes an object for each module that shows a requirement, and names what they share.
    origins: HashMap<&'a str, &'a str>,
}

/// The `plain` name of an attribute, and its text.
type NamedValue = (String, String);

/// One `SPEC-OBJECT` of a ReqIF document, which may be a requirement, a heading or part of a table.
pub struct Object<'a> {
    pub node: Node<'a, 'a>,
    pub kind: &'a str,
    values: Vec<NamedValue>,
    defaults: Rc<[NamedValue]>,
    /// It is a table or a row, which holds cells.
    is_table_frame: bool,
}

impl<'a> Export<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let named = |node: Node<'a, 'a>| {
            Some((
                node.attribute("IDENTIFIER")?,
                node.attribute("LONG-NAME").filter(|name| !name.trim().is_empty())?,
            ))
        };
        let origin =
            |core: Node<'a, 'a>| Some((target(child(core.parent()?, "SPEC-OBJECT-REF")?), target(core)));
        let mut export = Self {
            root,
            names: root.descendants().filter_map(named).collect(),
            defaults: HashMap::default(),
            origins: all(root, "CORE-SPEC-OBJECT-REF").filter_map(origin).collect(),
        };
        for attributes in all(root, "SPEC-ATTRIBUTES") {
            let defaults = attributes.children().filter_map(|attribute| {
                let value = child(attribute, "DEFAULT-VALUE")?.first_element_child()?;
                Some((plain(export.name_of(identifier(attribute))), export.text(value)))
            });
            let defaults = defaults.collect();
            export.defaults.insert(attributes.parent().map_or("", identifier), defaults);
        }
        export
    }

    /// In the order of the specifications that show them, then those that none shows.
    pub fn objects(&self) -> Vec<Object<'a>> {
        let mut shown = HashMap::default();
        for specification in all(self.root, "SPECIFICATION") {
            let prefix = self.object(specification).value("reqifprefix").map(str::to_owned);
            // An entry's children may be written before its own object.
            for entry in all(specification, "SPEC-HIERARCHY") {
                let rank = shown.len();
                shown.entry(reference(entry, "OBJECT")).or_insert((
                    rank,
                    prefix.clone(),
                    is_table_frame(entry),
                ));
            }
        }
        let mut ranked: Vec<(usize, Object)> = all(self.root, "SPEC-OBJECT")
            .map(|node| {
                let (rank, prefix, is_table_frame) =
                    shown.remove(&Some(identifier(node))).unwrap_or((usize::MAX, None, false));
                let mut object = Object { is_table_frame, ..self.object(node) };
                if object.value("reqifprefix").is_none() {
                    object.values.extend(prefix.map(|prefix| ("reqifprefix".into(), prefix)));
                }
                (rank, object)
            })
            .collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, object)| object).collect()
    }

    fn object(&self, node: Node<'a, 'a>) -> Object<'a> {
        let values = child(node, "VALUES").into_iter().flat_map(|values| values.children());
        let named = |value| Some((plain(self.name_of(reference(value, "DEFINITION")?)), self.text(value)));
        let own_name = node.attribute("LONG-NAME").map(|name| (LONG_NAME.into(), name.trim().into()));
        let kind = reference(node, "TYPE").unwrap_or_default();
        Object {
            node,
            kind: self.name_of(kind),
            values: values.filter_map(named).chain(own_name).collect(),
            defaults: self.defaults.get(kind).cloned().unwrap_or_default(),
            is_table_frame: false,
        }
    }

    /// A name is optional, and the identifier stands in for it.
    pub fn name_of(&self, identifier: &'a str) -> &'a str {
        self.names.get(identifier).unwrap_or(&identifier)
    }

    pub fn origin(&self, object: Node<'a, 'a>) -> &'a str {
        self.origins.get(identifier(object)).unwrap_or(&identifier(object))
    }

    fn text(&self, value: Node<'a, 'a>) -> String {
        let simple = value.attribute("THE-VALUE").or_else(|| Some(self.name_of(reference(value, "VALUES")?)));
        let rich = || child(value, "THE-VALUE").map(words).unwrap_or_default();
        simple.map_or_else(rich, str::to_owned).trim().to_owned()
    }
}

impl Object<'_> {
    /// `None` if it is empty. A value that is given as empty is not replaced by the default.
    fn value(&self, key: &str) -> Option<&str> {
        let is_given = self.values.iter().any(|(name, _)| name == key);
        filled_value(if is_given { &self.values } else { &self.defaults }, key)
    }

    /// Returns the object's own value and ignores defaults, since a default is shared by many objects and
    /// cannot identify one.
    pub fn own_value(&self, key: &str) -> Option<&str> {
        filled_value(&self.values, key)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        TEXT_HEADINGS.iter().filter_map(|key| self.value(key))
    }

    /// DOORS exports an object's number and its module's prefix apart, and shows them joined.
    pub fn id(&self, key: &str) -> String {
        let Some(id) = self.own_value(key) else { return String::new() };
        let is_bare_number = key == "reqifforeignid" && id.bytes().all(|byte| byte.is_ascii_digit());
        format!("{}{id}", self.value("reqifprefix").filter(|_| is_bare_number).unwrap_or_default())
    }

    pub fn is_structure_or_deleted(&self) -> bool {
        let kind = plain(self.kind);
        let has_body = BODIES.iter().any(|key| self.own_value(key).is_some());
        let is_title = self.own_value("reqifchaptername").is_some() && !kind.contains("requirement");
        HEADING_TYPES.contains(&kind.as_str())
            || (!has_body && (is_title || self.is_table_frame))
            || matches!(self.value("reqifforeigndeleted"), Some("true" | "1"))
    }
}

fn filled_value<'v>(values: &'v [NamedValue], key: &str) -> Option<&'v str> {
    values.iter().find(|(name, text)| name == key && !text.is_empty()).map(|(_, text)| text.as_str())
}

fn is_table_frame(entry: Node) -> bool {
    matches!(entry.attribute("IS-TABLE-INTERNAL").map(str::trim), Some("true" | "1"))
        && child(entry, "CHILDREN").is_some_and(|children| children.first_element_child().is_some())
}

/// XHTML as plain text, with a space wherever a line or a cell begins or ends.
fn words(xhtml: Node) -> String {
    let is_block =
        |node: Node| node.is_element() && !INLINE_XHTML.split(' ').any(|inline| inline == name(node));
    let mut text = String::new();
    for node in xhtml.descendants() {
        if is_block(node) || node.prev_sibling().is_some_and(is_block) {
            text.push(' ');
        }
        text.extend(node.text().filter(|_| node.is_text()));
    }
    text
}

pub fn name<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

fn identifier<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("IDENTIFIER").unwrap_or_default()
}

/// The identifier of what this child of the node refers to.
fn reference<'a>(node: Node<'a, 'a>, child_name: &str) -> Option<&'a str> {
    Some(target(child(node, child_name)?.first_element_child()?))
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
