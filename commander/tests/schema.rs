//! `schema`: the XSDs agree with the loader on every element and attribute.

use crate::support::{Workspace, repository};
use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

/// Each element, with those around it.
const SCHEDULE_PATHS: &str = "schedule/monitor schedule/case/monitor schedule/monitor/expect \
    schedule/monitor/never schedule/monitor/unless \
    schedule schedule/include schedule/variable schedule/driver schedule/driver/code \
    schedule/block schedule/block/param schedule/host schedule/setup schedule/teardown schedule/case \
    schedule/case/setup schedule/case/teardown schedule/case/description schedule/case/data schedule/case/step \
    schedule/case/step/output schedule/case/shell schedule/case/set schedule/case/check schedule/case/wait \
    schedule/case/hold schedule/case/sleep schedule/case/manual schedule/case/service \
    schedule/case/service/ready schedule/case/stop schedule/case/restart schedule/case/parallel schedule/case/sequence \
    schedule/case/repeat schedule/case/poll schedule/case/for schedule/case/while schedule/case/if \
    schedule/case/if/else schedule/case/let schedule/case/return schedule/case/log schedule/case/fail \
    schedule/case/never";
const EXPECTATIONS_PATHS: &str =
    "expectations expectations/variable expectations/xfail expectations/skip expectations/budget";

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// What `xmllint` finds wrong with these files.
pub fn faults_by_schema(workspace: &Workspace, kind: &str, files: &[String]) -> String {
    workspace.write("schema.xsd", workspace.commander(&["schema", kind]).exits(0).stdout);
    let mut xmllint = Command::new("xmllint");
    xmllint.args(["--noout", "--schema", "schema.xsd"]).args(files).current_dir(workspace.path(""));
    let said = String::from_utf8(xmllint.output().expect("xmllint is installed").stderr).unwrap();
    said.lines().filter(|line| !line.ends_with(" validates")).collect::<Vec<_>>().join("\n")
}

fn document(path: &str, attributes: &str, content: &str) -> String {
    let (outer, name) = path.rsplit_once('/').unwrap_or(("", path));
    let element = format!("<{name} {attributes}>{content}</{name}>");
    if outer.is_empty() { element } else { document(outer, "", &element) }
}

/// Tries each name that the schema or the reader's source holds, as an attribute and a child of each element.
fn assert_agreement(kind: &str, paths: &str, check: &[&str]) {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="a"/></case>"#);
    let schema = workspace.commander(&["schema", kind]).stdout;
    let readers = fs::read_dir(repository().join("commander/src/schedule/read")).unwrap();
    let readers = readers
        .map(|entry| entry.unwrap().path())
        .chain([repository().join("commander/src/plan/expectations.rs")]);
    let sources: String = readers.map(|path| fs::read_to_string(path).unwrap_or_default()).collect();
    let names = Vec::from_iter(captured(r#""([a-z][a-z-]*)""#, &(schema + &sources)));

    for path in paths.split_whitespace() {
        let name = path.rsplit('/').next().unwrap();
        let attributes =
            |names: &[String]| String::from_iter(names.iter().map(|name| format!(" {name}='1'")));
        let mut by_loader = String::new();
        // The loader shows no more than a hundred mistakes.
        for names in names.chunks(25) {
            let children: String = names.iter().map(|name| format!("<{name}/>")).collect();
            workspace.write("probe.xml", document(path, &attributes(names), &children));
            by_loader += &workspace.commander(check).exits(2).stderr;
        }
        workspace.write("probe.xml", document(path, &attributes(&names), ""));

        // The validator stops at an element's first bad child, so each gets a file of its own.
        let mut files: Vec<String> = names.iter().map(|child| format!("{child}.child")).collect();
        for (file, child) in files.iter().zip(&names) {
            workspace.write(file, document(path, "", &format!("<{child}/>")));
        }
        files.push("probe.xml".into());
        let by_schema = faults_by_schema(&workspace, kind, &files);

        let unknown = captured(&format!("unknown attribute `(.+?)` on <{name}>"), &by_loader);
        let invalid = captured(
            &format!("Element '{name}', attribute '(.+?)': The attribute .* is not allowed"),
            &by_schema,
        );
        assert!(!unknown.is_empty());
        assert_eq!(unknown.symmetric_difference(&invalid).next(), None, "an attribute of {path}");

        let unknown = captured(&format!("unknown element `(.+?)` inside <{name}>"), &by_loader);
        let invalid = captured(
            r"(?m)^(.+)\.child:.*(?:This element is not expected|Element content is not allowed)",
            &by_schema,
        );
        assert!(!unknown.is_empty());
        assert_eq!(unknown.symmetric_difference(&invalid).next(), None, "a child of {path}");
    }
}

#[test]
#[ignore = "needs xmllint"]
fn the_schedule_schema_agrees_with_the_loader() {
    assert_agreement("schedule", SCHEDULE_PATHS, &["check", "probe.xml"]);
}

#[test]
#[ignore = "needs xmllint"]
fn the_expectations_schema_agrees_with_the_loader() {
    assert_agreement(
        "expectations",
        EXPECTATIONS_PATHS,
        &["check", "schedule.xml", "--expectations", "probe.xml"],
    );
}

#[test]
#[ignore = "needs xmllint"]
fn the_schema_and_the_loader_take_the_same_kinds_of_value() {
    let good =
        r#"for="500ms"|for="1.5s"|for="2m 30s"|for="2"|for="${t}s"|for="1" retries="${n}" on-failure="stop""#;
    let bad = r#"for="soon"|for="-1"|for="1" retries="-1"|for="1" on-failure="go"|for="1" id="a/b"|id="a""#;
    for (choices, is_valid) in [(good, true), (bad, false)] {
        for attributes in choices.split('|') {
            let workspace =
                Workspace::with_schedule(&format!("<case id=\"A\"><sleep {attributes}>\n</sleep></case>"));
            workspace.commander(&["check", "schedule.xml"]).exits(if is_valid { 0 } else { 2 });
            let faults = faults_by_schema(&workspace, "schedule", &["schedule.xml".into()]);
            assert_eq!(faults.is_empty(), is_valid, "{attributes}: {faults}");
        }
    }
}
