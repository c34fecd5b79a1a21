//! What the reports show of a monitor's instances.

use crate::support::browser::Browser;
use crate::support::{Workspace, validate};

const MONITORS: &str = r#"
<monitor id="REPLY"><on variable="ask" as="q"/><expect variable="reply" that="value == q" within="2s"/>
  <never variable="alarm" for="1s"/><expect variable="done" within="9s"/></monitor>
<monitor id="QUIET"><on variable="done"/><never variable="alarm" for="5s"/></monitor>"#;

const TRACE: &str = "time,name,value
10,ask,1\n10.5,reply,1\n12,done,\n13,alarm,<img src=x>\n20,ask,2\n21,ask,3\n30,end,";

fn observed() -> Workspace {
    let workspace = Workspace::with_schedule(MONITORS).file("trace.csv", TRACE);
    workspace.commander(&["observe", "schedule.xml", "--trace", "trace.csv", "--out", "out"]).exits(1);
    workspace
}

#[test]
#[ignore = "needs xmllint"]
fn the_record_of_monitors_is_valid_against_its_schema() {
    let workspace = observed();
    workspace.write("report.xsd", workspace.commander(&["schema", "report"]).exits(0).stdout);
    validate(&workspace.path("report.xsd"), &workspace.path("out/report.xml"));
    workspace.report().tells("REPLY", "never-seen");
    assert!(workspace.read("out/report.xml").contains("/trace.csv\""));
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_draws_a_failed_instance_and_one_that_passed() {
    let workspace = observed();
    let mut browser = Browser::open(&workspace.path("out/report.html"));
    assert_eq!(browser.texts("figcaption"), ["Instance 2 failed", "Instance 1 passed", "Instance 1 failed"]);
    let first = ".monitor:first-child .witness:nth-of-type(1)";
    assert_eq!(browser.texts(&format!("{first} .actor")), ["ask", "reply", "done", "monitor"]);
    assert_eq!(
        browser.texts(&format!("{first} .meaning .badge")),
        ["seen", "never seen", "violation", "never seen"]
    );
    assert_eq!(browser.texts(&format!("{first} .when")), ["+0 s 20 s", "", "+2 s 22 s", ""]);
    browser.shows(".violation > .deadline", "deadline missed");
    browser.shows(".seen > .deadline", "no such alarm came");
    browser.shows(".violation > .arrow", "<img src=x>");

    for (sight, strongest) in [("violation", 0), ("seen", 1), ("never-seen", 2)] {
        let colour =
            format!("getComputedStyle(document.querySelector('.{sight} > .arrow')).borderBottomColor");
        let channel =
            format!(r"((rgb) => rgb.indexOf(Math.max(...rgb)))({colour}.match(/\d+/g).map(Number))");
        assert_eq!(browser.evaluate(&channel), strongest, "{sight}");
    }

    browser.click(".monitor .aspect > summary");
    browser.wait_until("document.querySelector('.aspect .witness')");
    browser.shows(".aspect figcaption", "Instance 3 failed");
    browser.click("#attention .jump");
    browser.wait_until("document.querySelector('.case[open] .witness')");
    browser.assert_untroubled();
}
