//! `<data>` elements: tables written in the schedule, and the combinations of several.

use crate::support::Workspace;

const NOTE: &str = r#"<step run="sh -c 'echo $0 >> trail' ${id}:${a}:${b}" dir="."/>"#;

fn case(tables: &str) -> Workspace {
    Workspace::with_schedule(&format!(r#"<case id="T" tags="a${{a}}">{tables}{NOTE}</case>"#))
}

#[test]
fn several_tables_make_every_combination_with_the_last_varying_fastest() {
    let workspace =
        case(r#"<data file="a.csv"/><data><row b="x"/><row b=""/></data><data><row id="z"/></data>"#)
            .file("a.csv", "ID,A\nlow,1\nhigh,2\n");
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.trail(), "low-z:1:x low-z:1: high-z:2:x high-z:2:");
    workspace.report().has("T[low][1][z]=passed T[high][2][z]=passed");
    for selector in [["--tag", "a2"], ["--case", "T[high]*"]] {
        let listed =
            workspace.commander(&[&["list", "schedule.xml"], &selector[..]].concat()).exits(0).stdout;
        assert_eq!(listed, "T[high][1][z]  (tags a2)\nT[high][2][z]  (tags a2)\n");
    }
}

#[test]
fn the_attribute_is_the_first_table_and_one_combination_can_be_needed() {
    let workspace = Workspace::with_schedule(
        r#"<case id="T" data="a.csv"><data><row b="1"/><row b="2"/></data><check that="a + b lt 3"/></case>
           <case id="GOOD" needs="T[1][1]"><check that="true"/></case>
           <case id="BAD" needs="T[1][2]"><check that="true"/></case>"#,
    );
    let workspace = workspace.file("a.csv", "a\n1\n");
    workspace.run(&[]).exits(1);
    assert_eq!(workspace.report().cases(), "T[1][1]=passed T[1][2]=failed GOOD=passed BAD=blocked");
}

#[test]
fn a_faulty_table_is_one_mistake_that_names_its_cause() {
    for (tables, message) in [
        ("<data/>", "<data> has no rows"),
        (r#"<data file="a.csv"><row a="1"/></data>"#, "both a `file` and <row>"),
        (r#"<data file="absent.csv"/>"#, "cannot read absent.csv"),
        ("<data><row/></data>", "this row has no columns"),
        (r#"<data><row a="1" volts="2"/><row a="1" volt="2"/></data>"#, "did you mean `volts`?"),
        (r#"<data><row a="1" b="2"/><row a="1"/></data>"#, "lacks the column `b`"),
        (r#"<data><row id="x" a="1"/><row id="x" a="2"/></data>"#, "two rows have the id `x`"),
        (r#"<data><row id=" " a="1"/></data>"#, "this row has no id"),
        (r#"<data><row a="${b}"/></data>"#, "is not filled in here"),
        (r#"<data><row a="1" here="2"/></data>"#, "name of a built-in value"),
        (
            r#"<data><row a="1"/></data><data><row A="2"/></data>"#,
            "two tables of this case have a column `a`",
        ),
        (r#"<data><row a="1" id="x][y"/></data><data><row b="2"/></data>"#, "holds `][`"),
    ] {
        case(tables).commander(&["check", "schedule.xml"]).exits(2).says("1 mistake,").says(message);
    }
}

#[test]
fn combinations_beyond_the_limits_are_refused_before_they_are_made() {
    let tables = |count: usize, rows: usize, columns: usize| {
        let table = |table| {
            let cells: String = (0..columns).map(|column| format!(" c{table}_{column}='1'")).collect();
            format!("<data>{}</data>", format!("<row{cells}/>").repeat(rows))
        };
        (0..count).map(table).collect::<String>()
    };
    case(&tables(70, 2, 1)).commander(&["check", "schedule.xml"]).exits(2).says("limit of 5 million steps");
    case(&tables(3, 100, 9)).commander(&["check", "schedule.xml"]).exits(2).says("limit of 25 million cells");
}
