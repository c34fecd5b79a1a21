//! `report.html`, in a real browser.

use crate::support::Workspace;
use crate::support::browser::Browser;
use serde_json::json;

const SCHEDULE: &str = r#"
<block name="measure"><param name="volts"/>
  <shell env="V=${volts}">var_set bus.volts $V; var_set mode ON; echo "meter reads $V"</shell>
  <check variable="bus.volts" min="27.5" max="28.5" unit="V"/>
</block>
<setup><step run="true"/></setup>
<case id="TC-01" name="Nominal" verifies="R-1 R-2" tags="smoke">
  <call block="measure" volts="28"/><call block="measure" volts="0x1C"/>
  <shell>echo 1 >"$COMMANDER_CASE_DIR/dump #1.txt"</shell>
</case>
<case id="TC-02" name="Under load" verifies="R-2"><call block="measure" volts="26.1"/></case>
<case id="TC-03" verifies="R-3"><step run="false" xfail="SPR-7: drops the sign"/></case>
<case id="TC-04"><step run="false" xfail="SPR-7"/></case>
<case id="TC-05" verifies="R-1" tags="slow"><step run="true"/></case>"#;

fn open(workspace: &Workspace) -> Browser {
    Browser::open(&workspace.path("out/report.html"))
}

fn listed(browser: &mut Browser) -> String {
    browser.texts(".case > summary > b").join(" ")
}

/// The file that the first link of this kind leads to.
fn linked_file(browser: &mut Browser, selector: &str) -> String {
    let path =
        browser.evaluate(&format!("decodeURIComponent(document.querySelector({selector:?}).pathname)"));
    std::fs::read_to_string(path.as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_tells_the_verdict_first_and_opens_down_to_the_evidence() {
    let workspace = Workspace::with_schedule(SCHEDULE);
    workspace.run(&["--skip-tag", "slow", "--label", "release=4.2"]).exits(1);
    let mut browser = open(&workspace);
    browser.shows("header", "FAILED test");
    browser.shows("header", "release 4.2");
    browser.shows("main > :first-child", "TC-02 Under load");
    browser.shows("#attention .actual", "26.1");
    assert_eq!(
        browser.texts("#requirements tbody tr"),
        ["partial R-1 TC-05 not selected TC-01", "failed R-2 TC-02 failed TC-01", "failed R-3 TC-03 xfail",]
    );
    assert_eq!(browser.texts("#known-problems tbody b"), ["SPR-7"]);
    assert_eq!(browser.texts("#known-problems tbody a"), ["TC-03/1", "TC-04/1"]);

    browser.click("#attention .jump");
    browser.wait_until("document.querySelector('.case[open]')");
    browser.shows(".case[open] .step[open] .step[open]", "bus.volts = 26.1 V");

    browser.click("#requirements a[href$='TC-01']");
    browser.wait_until("document.querySelector('.case.passed[open]')");
    assert_eq!(linked_file(&mut browser, ".case.passed .links a"), "1\n");
    for _depth in 0..4 {
        browser.evaluate("document.querySelectorAll('.row').forEach((row) => row.expand())");
    }
    browser.shows(".case.passed pre", "meter reads 28");
    assert_eq!(linked_file(&mut browser, ".case.passed .log"), "meter reads 28\n");
    browser.shows("#fixtures", "setup/1");
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn measurements_variables_and_parallel_work_are_drawn() {
    let meeting =
        r#"<shell env="ID=${case.id}">touch $ID; until test -e P -a -e Q; do sleep 0.01; done</shell>"#;
    let workspace = Workspace::with_schedule(&format!(
        r#"{SCHEDULE}<case id="P">{meeting}</case><case id="Q">{meeting}</case>"#
    ));
    workspace.run(&["-j", "2"]).exits(1);
    let mut browser = open(&workspace);
    browser.shows("#measurements summary", "3 readings");
    let within_band = "[...document.querySelectorAll('#measurements .dot')].map((dot) => {
        const [band, spot] = [dot.parentNode.querySelector('.band').getBBox(), dot.cx.baseVal.value];
        return [dot.classList[1], band.x <= spot && spot <= band.x + band.width];
    })";
    assert_eq!(browser.evaluate(within_band), json!([["passed", true], ["failed", false]]));
    assert_eq!(browser.texts("#variables summary > b"), ["bus.volts", "mode"]);
    browser.wait_until("document.querySelector('#variables .trace').getBBox().height > 0");
    browser.wait_until("document.querySelector('#variables .state[title=ON]')");
    let lanes = "[...document.querySelectorAll('#timeline .strip')].length";
    assert_eq!(browser.evaluate(lanes), 2);
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn cases_are_searched_filtered_and_opened_by_keyboard() {
    let workspace = Workspace::with_schedule(SCHEDULE);
    workspace.run(&[]).exits(1);
    let mut browser = open(&workspace);
    browser.press("/METER");
    assert_eq!(listed(&mut browser), "TC-01 TC-02");
    browser.press("\t\r");
    assert_eq!(listed(&mut browser), "TC-01");
    browser.shows("#cases h2", "1 of 5");
    browser.press("\t\t\t\t\t\t\r");
    browser.wait_until("document.querySelector('.case[open] .step')");
    browser.press("j\r");
    browser.wait_until("document.querySelector('.case .step[open] .step')");

    browser.press("/nowhere");
    browser.shows("#cases", "No case matches");
    browser.click("#known-problems a");
    browser.wait_until("document.querySelector('.case.xfail[open]')");
    assert_eq!(listed(&mut browser), "TC-01 TC-02 TC-03 TC-04 TC-05");
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn text_from_the_run_stays_text() {
    let markup = "</script><!--<script><img src=x class=\"planted\">'";
    let workspace = Workspace::with_schedule(
        r#"<case id="A"><step run="cat markup" capture="text"/>
          <shell env="T=${text}">var_set "$T" "$T"; touch "$COMMANDER_CASE_DIR/${T//\//}"</shell>
          <check name="${text}" variable="text" equals="no" xfail="${text}"/>
          <shell>cat markup; printf '\0\377'; exit 1</shell></case>"#,
    );
    workspace.write("markup", markup);
    workspace.run(&["--label", &format!("a={markup}")]).exits(1);
    let mut browser = open(&workspace);
    for _depth in 0..3 {
        browser.evaluate("document.querySelectorAll('.row').forEach((row) => row.expand())");
    }
    for part in ["header", "#attention", "#cases", "#known-problems", "#variables"] {
        browser.shows(part, markup);
    }
    assert_eq!(browser.evaluate("document.querySelectorAll('.planted, img').length"), 0);
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_run_is_shown_a_page_at_a_time_and_printed_whole() {
    let workspace =
        Workspace::with_schedule(r#"<case id="C" data="rows.csv"><check that="n != 1234"/></case>"#);
    workspace.write("rows.csv", format!("n\n{}", (1..=2000).map(|n| format!("{n}\n")).collect::<String>()));
    workspace.run(&[]).exits(1);
    let mut browser = open(&workspace);
    assert!(browser.evaluate("document.querySelectorAll('*').length").as_u64().unwrap() < 2000);
    browser.click("#cases > .pager button:last-child");
    browser.shows("#cases > .pager", "101 to 200 of 2,000");
    browser.click("#timeline .failed");
    browser.wait_until("document.activeElement.textContent.includes('C[1234]')");

    browser.evaluate(
        "addEventListener('beforeprint', () => (printed = document.querySelectorAll('.case').length))",
    );
    browser.call("Page.printToPDF", json!({"pageRanges": "1"}));
    assert_eq!(browser.evaluate("printed"), 2000);
    browser.shows("#cases > .pager", "1201 to 1300");
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn the_operators_actions_and_a_damaged_trace_are_shown() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="false"/></case>"#);
    workspace.run(&[]).exits(1);
    let waiver = json!({"time": 0, "event": "operator", "operator": "night-shift", "action": "waive",
        "text": "the meter drifts", "case": "A", "at": "A/1"});
    let journal = workspace.read("out/journal.jsonl").replacen('\n', &format!("\n{waiver}\n"), 1);
    workspace.write("out/journal.jsonl", journal);
    workspace.write("out/variables.jsonl", "nonsense\n");
    workspace.commander(&["report", "out"]).exits(1).prints("A/1, by night-shift: the meter drifts");
    let mut browser = open(&workspace);
    browser.shows("#attention", "the meter drifts");
    browser.shows("#operator tr", "night-shift waive A/1 the meter drifts");
    browser.shows("#variables", "could not be read to its end: line 1");
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn a_duration_reads_the_same_on_the_page_as_on_the_terminal() {
    let workspace = Workspace::with_schedule(r#"<case id="A"><step run="false"/></case>"#);
    workspace.run(&[]).exits(1);
    let mut now = 0.0;
    let lines = workspace.journal().into_iter().map(|mut event| {
        now = if event["event"] == "step-finished" { 125.6 } else { now };
        event["time"] = now.into();
        format!("{event}\n")
    });
    workspace.write("out/journal.jsonl", lines.collect::<String>());
    workspace.commander(&["report", "out"]).exits(1);
    workspace.commander(&["profile", "out"]).prints("2m 06s");
    let mut browser = open(&workspace);
    assert_eq!(browser.texts(".case > summary > .figure"), ["2m 06s"]);
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn the_largest_and_smallest_numbers_are_drawn() {
    let reading = |value| {
        format!(r#"<set variable="x" value="{value}"/><check variable="x" min="-1.7e308" max="1.7e308"/>"#)
    };
    let readings = ["-1.7e308", "5e-324", "1.7e308"].map(reading).concat();
    let workspace = Workspace::with_schedule(&format!(r#"<case id="A">{readings}</case>"#));
    workspace.run(&[]).exits(0);
    let mut browser = open(&workspace);
    let spots =
        "[...document.querySelectorAll('#measurements .dot')].map((dot) => Math.round(dot.cx.baseVal.value))";
    assert_eq!(browser.evaluate(spots), json!([55, 160, 265]));
    browser.evaluate("document.querySelectorAll('.row').forEach((row) => row.expand())");
    browser.shows("#variables svg text", "1e+308");
    browser.assert_untroubled();
}

#[test]
#[ignore = "needs Chromium"]
fn every_page_fits_a_narrow_window() {
    let workspace = Workspace::with_schedule(
        r#"<case id="TC-01" name="The heater answers its command" verifies="R-1" tags="level-c negative">
        <check that="'NOMINAL' == 'HIGH'"/></case>"#,
    )
    .file("list.csv", "id,text\nR-1,A value beyond its limits raises an alarm.\n");
    workspace.commander(&["run", "schedule.xml", "--out", "before"]).exits(1);
    workspace.run(&[]).exits(1);
    let mut browser = open(&workspace);
    let window = json!({"width": 400, "height": 900, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", window);
    let fits = "document.documentElement.scrollWidth <= 400 
        && [...document.querySelectorAll('tr, summary')].every((row) => row.offsetHeight < 200)";
    assert_eq!(browser.evaluate(fits), true);
    for command in ["compare before out", "coverage out --requirements list.csv", "qualify out --level c"] {
        let arguments: Vec<&str> = command.split(' ').chain(["--format", "html"]).collect();
        browser.evaluate(&format!(
            "document.write({}); document.close()",
            json!(workspace.commander(&arguments).stdout)
        ));
        browser.shows("main", "TC-01");
        assert_eq!(browser.evaluate(fits), true, "{command}");
    }
}
