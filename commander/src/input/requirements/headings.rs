//! The names that tools and people give to the id and the text of a requirement.

use crate::input::quoted;

/// Headings of ids and of texts, as `plain` spells them, the surest first.
pub const ID_HEADINGS: &[&str] = &[
    "requirementid",
    "requirementidentifier",
    "reqid",
    "iepuid",
    "puid",
    "id",
    "identifier",
    "objectidentifier",
    "objectid",
    "reqifforeignid",
    "uid",
    "requirementnumber",
    "requirementno",
    "reqno",
    "issuekey",
    "key",
];
pub const TEXT_HEADINGS: &[&str] = &[
    "reqiftext",
    "requirementtext",
    "objecttext",
    "text",
    "primarytext",
    "statement",
    "requirement",
    "description",
    "reqifdescription",
    "summary",
    "title",
    "reqifchaptername",
    "name",
    "reqifname",
];

/// `Req. ID`, `req_id` and `ReqID` are one heading, and so is Jira's `Custom field (Req ID)`.
pub fn plain(heading: &str) -> String {
    let letters = heading.chars().filter(|letter| letter.is_alphanumeric());
    let plain: String = letters.flat_map(char::to_lowercase).collect();
    plain.strip_prefix("customfield").filter(|name| !name.is_empty()).unwrap_or(&plain).into()
}

/// `kind` is what the format calls a field: a column or an attribute.
pub fn no_ids<'a>(kind: &str, asked: Option<&str>, names: impl Iterator<Item = &'a str>) -> String {
    let names = names.filter(|name| !name.is_empty()).take(40).map(quoted).collect::<Vec<_>>().join(", ");
    match asked {
        _ if names.is_empty() => {
            format!("it has no {kind}s, and so no ids; export it again with the {kind} that holds them")
        }
        Some(asked) => format!("no {kind} is called {}; there are: {names}", quoted(asked)),
        None => format!("no {kind} is recognisable as the id; name one with --id-column: {names}"),
    }
}
