//! The lists of requirements that `commander coverage` reads: tables and ReqIF.

use crate::support::archives::{workbook, zipped};
use crate::support::runs::case_with;
use crate::support::{Finished, Workspace, outside_data};
use serde_json::Value;

struct Reader(Workspace);

impl Reader {
    fn new() -> Self {
        let workspace = Workspace::new();
        workspace.record("run", &case_with("A", "", "passed"), &[]);
        Self(workspace)
    }

    fn given(&self, list: impl AsRef<[u8]>, options: &[&str]) -> Finished {
        self.0.write("list", list);
        self.0.commander(
            &[&["coverage", "run", "--requirements", "list", "--format", "json"], options].concat(),
        )
    }

    /// Each requirement as `id: text`.
    #[track_caller]
    fn reads(&self, list: impl AsRef<[u8]>, options: &[&str]) -> Vec<String> {
        let matrix: Value = serde_json::from_str(&self.given(list, options).exits(1).stdout).unwrap();
        let lines = matrix["requirements"].as_array().unwrap().iter();
        lines.map(|line| ["id", "text"].map(|key| line[key].as_str().unwrap()).join(": ")).collect()
    }
}

/// Its children stand before its object, as the schema allows.
fn entry(object: &str, attributes: &str, children: &str) -> String {
    format!(
        "<SPEC-HIERARCHY {attributes}><CHILDREN>{children}</CHILDREN>\
         <OBJECT><SPEC-OBJECT-REF>{object}</SPEC-OBJECT-REF></OBJECT></SPEC-HIERARCHY>"
    )
}

/// A module with the prefix `SYS-`, in the manner of DOORS. Each object is a list of attributes and values.
fn reqif(objects: &[&[(&str, &str)]]) -> String {
    let value = |(name, text): &(&str, &str)| {
        format!(
            "<ATTRIBUTE-VALUE-XHTML><DEFINITION><ATTRIBUTE-DEFINITION-XHTML-REF>_{name}\
             </ATTRIBUTE-DEFINITION-XHTML-REF></DEFINITION><THE-VALUE>{text}</THE-VALUE></ATTRIBUTE-VALUE-XHTML>"
        )
    };
    let names = ["ForeignID", "Prefix", "Text", "ChapterName", "ForeignDeleted", "Tag", "Description"];
    let mut text = String::from("<REQ-IF>");
    text.extend(
        names.map(|name| {
            format!("<ATTRIBUTE-DEFINITION-XHTML IDENTIFIER='_{name}' LONG-NAME='ReqIF.{name}'/>")
        }),
    );
    let mut shown = String::new();
    for (number, values) in objects.iter().enumerate() {
        let values: String = values.iter().map(value).collect();
        text += &format!("\n<SPEC-OBJECT IDENTIFIER='_{number}'><VALUES>{values}</VALUES></SPEC-OBJECT>");
        shown.insert_str(0, &entry(&format!("_{number}"), "", ""));
    }
    format!(
        "{text}<SPECIFICATION><VALUES>{}</VALUES>{shown}</SPECIFICATION></REQ-IF>",
        value(&("Prefix", "SYS-"))
    )
}

#[test]
fn tables_are_read_as_people_save_them() {
    let reader = Reader::new();
    for list in [
        "id,text\nR1,Heats\nR2,Cools\n",
        "\u{feff}Thermal requirements;\r\n\r\nDescription;Req. ID\r\nHeats; R1 \r\n;\r\nCools;R2\r\n",
        "ID\tRequirement\nR1\tHeats\nR2\tCools",
        "No.,Requirement,Title\n1,R1,Heats\n2,R2,Cools\n",
        "ID,Requirement ID,Text\n7,R1,Heats\n8,R2,Cools\n",
        "Identifier,Text\n3.1 Heating,\nR1,Heats\n,Cooling\nR2,Cools\nTotal,2\n",
        "Details,Values\nID,Text\nR1,Heats\nR2,Cools\n",
        "Requirement,,Verification\nID,Text,Method\nR1,Heats,Test\nR2,Cools,Test\n",
        "Summary,Issue key,Custom field (Requirement ID)\nHeats,PRJ-7,R1\nCools,PRJ-8,R2\n",
        "ID,Text\nR1,Heats\nID,Text\nR2,Cools\n",
    ] {
        assert_eq!(reader.reads(list, &[]), ["R1: Heats", "R2: Cools"], "{list}");
    }
    assert_eq!(reader.reads("id,Kennung\n1,R1\n", &["--id-column", "kennung"]), ["R1: "]);
}

#[test]
fn every_sheet_with_an_id_column_is_read() {
    let (reader, cover, heating) = (Reader::new(), "Thermal control;Issue,2", "ID,Text;R1,Heats");
    assert_eq!(reader.reads(workbook(&[heating]), &[]), ["R1: Heats"]);
    assert_eq!(
        reader.reads(workbook(&[cover, heating, "Text,Req ID;Cools,R2"]), &[]),
        ["R1: Heats", "R2: Cools"]
    );
    reader
        .given(workbook(&[heating, heating]), &[])
        .exits(2)
        .says("sheet `S2`: line 2: the id `R1` comes twice");
    reader.given(workbook(&[cover]), &[]).exits(2).says("sheet `S1`: no column is recognisable as the id");
}

#[test]
fn an_id_that_is_merged_over_rows_is_one_requirement() {
    let sheet = "ID,Text,Method;3.1 Heating;R1,It shall heat.,Test;,It shall stop.,Test;R2,Cools,Test;,,Review\
        |A2:C2|A3:A4|A5:A6|B5:B6";
    assert_eq!(
        Reader::new().reads(workbook(&[sheet]), &[]),
        ["R1: It shall heat. It shall stop.", "R2: Cools"]
    );
}

#[test]
fn a_formula_that_was_never_calculated_is_refused_and_one_that_gave_nothing_is_empty() {
    let reader = Reader::new();
    reader
        .given(workbook(&["ID,Text;R1,Heats;=UNCALCULATED"]), &[])
        .exits(2)
        .says("line 3: a formula was never calculated");
    assert_eq!(reader.reads(workbook(&["ID,Text;R1,=EMPTY"]), &[]), ["R1: "]);
}

#[test]
fn an_object_with_a_title_and_a_description_is_no_heading() {
    let export = reqif(&[&[("ForeignID", "1"), ("ChapterName", "Heater"), ("Description", "Heats")]]);
    assert_eq!(Reader::new().reads(export, &[]), ["SYS-1: Heats"]);
}

#[test]
fn a_list_that_cannot_be_trusted_is_refused_with_the_cause() {
    let reader = Reader::new();
    let twice = reqif(&[&[("ForeignID", "X-1")], &[("ForeignID", "X-1")]]);
    for (list, cause) in [
        ("Kennung,Text\nR1,Heats\n", "--id-column: `Kennung`, `Text`"),
        ("No.,Requirement\n1,It shall heat\n", "no column is recognisable as the id"),
        ("id,text\nR1,a\nR2,b\nR1,c\n", "line 4: the id `R1` comes twice, first in line 2"),
        ("id,ID\nR1,R2\n", "two columns are called `id`"),
        (
            "id,text\nR1,a\n,It shall cool\n",
            "line 3: `It shall cool` reads like a requirement, but has no id",
        ),
        ("id,text\n", "it lists no requirements"),
        ("", "empty"),
        ("<html/>", "no ReqIF"),
        ("<REQ-IF>\n<SPEC-OBJECTS>", "line 2: not well-formed"),
        (&reqif(&[&[("Tag", "a")]]), "no attribute is recognisable as the id"),
        ("<REQ-IF><SPEC-OBJECT IDENTIFIER='_1'/></REQ-IF>", "it has no attributes, and so no ids"),
        (&reqif(&[&[("Tag", "a")]]).replace("LONG-NAME='ReqIF.", "LONG-NAME='' DESC='"), "`_Tag`"),
        (&twice, "the id `X-1` comes twice"),
    ] {
        reader.given(list, &[]).exits(2).says("list: ").says(cause);
    }
    reader.given("id\nR1\n", &["--id-column", "key"]).exits(2).says("no column is called `key`");
    reader.0.commander(&["coverage", "run", "--requirements", "absent.csv"]).exits(2).says("absent.csv");
}

#[test]
fn reqif_gives_what_its_authors_see_in_their_order_zipped_or_not() {
    let export = reqif(&[
        &[("ForeignID", "4"), ("Tag", "cold"), ("Text", "<p>C<b>oo</b>ls</p><p>well<br/>enough</p>")],
        &[("ForeignID", "3"), ("Text", "Withdrawn"), ("ForeignDeleted", "true")],
        &[("ForeignID", "2"), ("Tag", "hot"), ("Text", "Heats")],
        &[("ForeignID", "1"), ("ChapterName", "Thermal")],
    ]);
    let (reader, expected) = (Reader::new(), ["SYS-2: Heats", "SYS-4: Cools well enough"]);
    assert_eq!(reader.reads(&export, &[]), expected);
    assert_eq!(reader.reads(zipped(&[("logo.png", ""), ("module.reqif", &export)]), &[]), expected);
    assert_eq!(reader.reads(&export, &["--id-column", "ReqIF.Tag"])[0], "hot: Heats");
}

fn numbered(texts: &[&str]) -> String {
    let numbers: Vec<String> = (1..=texts.len()).map(|number| number.to_string()).collect();
    let objects: Vec<_> =
        numbers.iter().zip(texts).map(|(number, text)| [("ForeignID", &**number), ("Text", *text)]).collect();
    reqif(&objects.iter().map(|values| &values[..]).collect::<Vec<_>>())
}

/// Puts these entries in the place of those that `reqif` gave the specification.
fn arranged(export: &str, entries: &str) -> String {
    format!("{}{entries}</SPECIFICATION></REQ-IF>", export.split_once("<SPEC-HIERARCHY").unwrap().0)
}

#[test]
fn a_requirement_comes_before_those_below_it_and_a_table_gives_only_its_cells() {
    let inside = "IS-TABLE-INTERNAL='true'";
    let table = entry("_1", inside, &entry("_2", inside, &entry("_3", inside, "")));
    let export =
        arranged(&numbered(&["Holds CO<small>2</small>", "", "", "Below 5 %"]), &entry("_0", "", &table));
    assert_eq!(Reader::new().reads(export, &[]), ["SYS-1: Holds CO2", "SYS-4: Below 5 %"]);
}

#[test]
fn a_default_stands_in_for_a_missing_value_and_an_identifier_for_a_missing_name() {
    let value = |attribute: &str, text: &str| {
        format!(
            "<ATTRIBUTE-VALUE-STRING THE-VALUE='{text}'><DEFINITION><ATTRIBUTE-DEFINITION-STRING-REF>{attribute}\
             </ATTRIBUTE-DEFINITION-STRING-REF></DEFINITION></ATTRIBUTE-VALUE-STRING>"
        )
    };
    let defined = [("ReqIF.ForeignID", "0"), ("ReqIF.Prefix", "SW-"), ("ReqIF.Text", "To be written")].map(
        |(name, default)| {
            let default = format!("<DEFAULT-VALUE>{}</DEFAULT-VALUE>", value(name, default));
            format!(
                "<ATTRIBUTE-DEFINITION-STRING IDENTIFIER='{name}'>{default}</ATTRIBUTE-DEFINITION-STRING>"
            )
        },
    );
    let objects = [value("ReqIF.ForeignID", "1") + &value("ReqIF.Text", "Heats"), value("ReqIF.ForeignID", "2"), String::new()].map(|values| {
        format!("<SPEC-OBJECT><TYPE><SPEC-OBJECT-TYPE-REF>t</SPEC-OBJECT-TYPE-REF></TYPE><VALUES>{values}</VALUES></SPEC-OBJECT>")
    });
    let export = format!(
        "<REQ-IF><SPEC-OBJECT-TYPE IDENTIFIER='t'><SPEC-ATTRIBUTES>{}</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE>{}</REQ-IF>",
        defined.concat(),
        objects.concat()
    );
    assert_eq!(Reader::new().reads(export, &[]), ["SW-1: Heats", "SW-2: To be written"]);
}

#[test]
fn a_requirement_that_several_documents_or_modules_show_counts_once() {
    let (reader, export) = (Reader::new(), numbered(&["Heats"]));
    let archive = zipped(&[("a.reqif", &export), ("b.reqif", &export), ("__MACOSX/._a.reqif", "\0\u{5}")]);
    assert_eq!(reader.reads(archive, &[]), ["SYS-1: Heats"]);
    let changed = zipped(&[("a.reqif", &export), ("b.reqif", &numbered(&["Cools"]))]);
    reader.given(changed, &[]).exits(2).says("the id `SYS-1` comes twice");

    let shared = ["_0", "_1"].map(|object| {
        format!(
            "<rm:SPEC-OBJECT-EXTENSION xmlns:rm='http://www.ibm.com/rm'><SPEC-OBJECT-REF>{object}</SPEC-OBJECT-REF>\
             <rm:CORE-SPEC-OBJECT-REF>core</rm:CORE-SPEC-OBJECT-REF></rm:SPEC-OBJECT-EXTENSION>"
        )
    });
    let reused = reqif(&[&[("ForeignID", "7"), ("Text", "Heats")][..]; 2]);
    assert_eq!(
        reader.reads(reused.replace("</REQ-IF>", &(shared.concat() + "</REQ-IF>")), &[]),
        ["SYS-7: Heats"]
    );
}

#[test]
fn an_archive_within_an_archive_is_not_passed_over() {
    let archive = zipped(&[("a.reqif", &numbered(&["Heats"])), ("more.reqifz", "")]);
    Reader::new().given(archive, &[]).exits(2).says("another archive, `more.reqifz`");
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_exports_from_outside_data_give_the_ids_that_their_authors_see() {
    let reader = Reader::new();
    for (name, expected) in [
        ("doors-small", &["PUID-1: Requirement-1"][..]),
        ("polarion", &["LOREM-818: The Lorem Ipsum shall do something."]),
        ("eclipse-rmf", &["Obj-01: ", "Obj-03: ", "Obj-06: ", "Obj-07: ", "Obj-08: ", "Obj-09: "]),
    ] {
        let path = outside_data(&format!("reqif/{name}.reqif"));
        assert_eq!(reader.reads(std::fs::read(path).unwrap(), &[]), expected);
    }
}
