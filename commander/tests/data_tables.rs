//! A case's data as spreadsheets hold it: among totals, units and further headings, merged, padded and calculated.

use crate::support::archives::{workbook, workbook_with};
use crate::support::{Finished, Workspace};

fn listing(table: impl AsRef<[u8]>, step: &str) -> Finished {
    let case = format!(r#"<variable name="site" value="north"/><case id="T" data="t.csv">{step}</case>"#);
    Workspace::with_schedule(&case).file("t.csv", table).commander(&["list", "schedule.xml"])
}

const ECHO: &str = r#"<step run="echo ${volts}"/>"#;

#[track_caller]
fn cases(table: &str) -> usize {
    listing(table, ECHO).exits(0).stdout.matches("T[").count()
}

#[test]
fn a_row_that_may_be_no_case_is_refused_with_its_line_and_the_cause() {
    for (table, cause) in [
        ("id,volts\nlow,21\nhigh,28\nTotal,49\n", "line 4: this looks like a row of totals"),
        ("id,volts,state\nlow,21,UNDER\nhigh,28,OK\nTotal,2,\n", "line 4: this looks like a row of totals"),
        (
            "state;volts;note\nUNDER;0,1;a\nOK;0,2;b\n\nGRAND TOTAL:;0,3;\n",
            "line 5: this looks like a row of totals",
        ),
        ("id,name,volts\n1,a,1\n2,b,2\n,Sum,3\n", "line 4: this looks like a row of totals"),
        ("volts,amps\nV,mA\n21,1\n28,2\n", "line 2: this looks like a row of units"),
        ("id,volts,state\n,[V],-\nlow,21,UNDER\nhigh,28,OK\n", "line 2: this looks like a row of units"),
        ("volts,amps\n21,1\nvolts,amps\n28,2\n", "line 3: this row repeats the header"),
        ("id,Supply,\n,volts,amps\nlow,21,1\n", "line 2: this row has no id; if it holds more headings"),
    ] {
        listing(table, ECHO).exits(2).says("1 mistake").says(cause);
    }
}

#[test]
fn a_second_row_of_headings_is_found_however_the_case_uses_them() {
    for (table, step) in [
        ("name,Supply,\n,volts,amps\nlow,21,1\n", r#"<step run="echo ${name} ${volts}"/>"#),
        ("Supply,Load\nvolts,amps\n21,1\n", r#"<check that="volts gt 20"/>"#),
    ] {
        listing(table, step).exits(2).says("line 2: this looks like the header");
    }
}

#[test]
fn odd_but_sound_rows_are_cases() {
    for table in [
        "id,volts\nlow,21\nhigh,28\ntotal,7\n",
        "id,volts,state\nlow,21,UNDER\nhigh,28,OK\ntotal,49,OVER\n",
        "id,volts\ntotal,49\nlow,21\nhigh,28\n",
        "id,volts\nidle,0\noff,0\ntotal,0\n",
        "volts,state\n-,REFUSED\n21,UNDER\n28,OK\n",
        "volts,amps\nabc,def\n21,1\n28,2\n",
        "volts,amps\nN/A,N/A\n21,1\n28,2\n",
        "id,terms,volts\nmin,1 2,1\nmax,1 2,2\nsum,,0\n",
        "volts\nV\n21\n28\n",
    ] {
        assert_eq!(cases(table), 3, "{table}");
    }
    listing("name,volts,problem\nsite,1,\nmast,2,SPR-1\n", r#"<step run="echo ${name} ${site}"/>"#).exits(0);
}

#[test]
fn a_cover_sheet_is_not_taken_for_the_table() {
    let (cover, data) = ("Title,Limits;Issue,2", "id,volts;low,21");
    listing(workbook(&[cover, data]), ECHO)
        .exits(2)
        .says("the columns that the case uses are in the sheet `S2`");
    listing(workbook(&[data, cover]), ECHO).exits(0).prints("T[low]");
}

fn titles(table: impl AsRef<[u8]>, title: &str) -> Finished {
    let case = format!(r#"<case id="T" data="t.xlsx" name="{title}"><step run="true"/></case>"#);
    Workspace::with_schedule(&case).file("t.xlsx", table).commander(&["list", "schedule.xml"])
}

#[test]
fn a_merged_cell_is_in_each_row_and_column_that_it_covers() {
    let sheet = "Limits;id,req,,low,high;a,R1,,5,;b,,,1,2;c,R2,,3,4|A1:E1|B2:C2|B3:C4|D3:E3";
    let listed = titles(workbook(&[sheet]), "${id}:${req}:${low}:${high}").exits(0);
    listed.prints("a:R1:5:5").prints("b:R1:1:2").prints("c:R2:3:4");
}

#[test]
fn a_number_keeps_the_zeros_of_its_format() {
    titles(workbook(&["id,serial;#7,#417"]), "SN${serial}").exits(0).prints("T[000007]").prints("SN000417");
}

#[test]
fn a_zero_that_stands_in_for_a_result_is_refused() {
    let flag = "<calcPr fullCalcOnLoad='1'/>";
    titles(workbook_with(&["id,low;a,=ZERO"], flag), "${low}")
        .exits(2)
        .says("line 2: a formula was never calculated");
    titles(workbook_with(&["id,low;a,=TWO"], flag), "${low} V").exits(0).prints("2 V");
    titles(workbook(&["id,low;a,=ZERO"]), "${low} V").exits(0).prints("0 V");
}

#[test]
fn a_title_cannot_name_a_column_that_the_table_lacks() {
    titles("id,volts\na,28\n", "${volt} V").exits(2).says("`volt` is not a column").says("`volts`");
}

#[test]
fn rows_of_one_column_are_not_taken_for_titles() {
    let step = r#"<step run="true"/>"#;
    listing("cmd\nPING\nSET a,b\nSET c,d\n", step).exits(2).says("line 1: this looks like the header");
    listing("Limits\nid,volts\nlow,21\n", step).exits(0);
    assert_eq!(cases("Limits\nvolts,amps\n21,1\n"), 1);
}
