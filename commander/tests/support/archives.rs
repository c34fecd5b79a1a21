//! Makes zip archives and workbooks.

use std::io::{Cursor, Write};

pub fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each sheet is given as rows of cells, with semicolons and commas between them, and then each merged range
/// after a `|`. A cell such as `#417` is a number with the format `000000`.
pub fn workbook(sheets: &[&str]) -> Vec<u8> {
    workbook_with(sheets, "")
}

/// `settings` is XML that follows the list of sheets.
pub fn workbook_with(sheets: &[&str], settings: &str) -> Vec<u8> {
    let cell = |text: String| match text.as_str() {
        "=UNCALCULATED" => "<c><f>1+1</f><v/></c>".into(),
        "=EMPTY" => "<c t='str'><f>T(1)</f><v></v></c>".into(),
        "=ZERO" => "<c><f>B1</f><v>0</v></c>".into(),
        "=TWO" => "<c><f>1+1</f><v>2</v></c>".into(),
        _ if text.starts_with('#') => format!("<c s='1'><v>{}</v></c>", &text[1..]),
        _ => format!("<c t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let row = |cells: &str| {
        format!("<row>{}</row>", cells.split(',').map(|text| cell(text.to_owned())).collect::<String>())
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link =
        |to, target: &str| format!("<Relationship Id='{target}' Type='{kind}/{to}' Target='{target}'/>");
    let (mut files, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for (number, sheet) in (1..).zip(sheets) {
        let mut parts = sheet.split('|');
        let rows = parts.next().unwrap();
        let merged = String::from_iter(parts.map(|range| format!("<mergeCell ref='{range}'/>")));
        let (path, rows) = (format!("worksheets/{number}.xml"), String::from_iter(rows.split(';').map(row)));
        listed += &format!("<sheet name='S{number}' sheetId='{number}' r:id='{path}'/>");
        links += &link("worksheet", &path);
        files.push((
            format!("xl/{path}"),
            format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merged}</mergeCells></worksheet>"),
        ));
    }
    let related = |links| format!("<Relationships>{links}</Relationships>");
    files.push(("_rels/.rels".into(), related(link("officeDocument", "xl/workbook.xml"))));
    files.push(("xl/_rels/workbook.xml.rels".into(), related(links)));
    files.push((
        "xl/workbook.xml".into(),
        format!("<workbook><sheets>{listed}</sheets>{settings}</workbook>"),
    ));
    let styles = "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='000000'/></numFmts>\
        <cellXfs><xf numFmtId='0'/><xf numFmtId='164'/></cellXfs></styleSheet>";
    files.push(("xl/styles.xml".into(), styles.into()));
    zipped(&files.iter().map(|(name, content)| (&**name, &**content)).collect::<Vec<_>>())
}
