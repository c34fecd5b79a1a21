//! Stock Redis clients, and plain `nc`, work unchanged.

use crate::support::{Service, get};
use std::io::Write;
use std::process::{Command, Stdio};

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/venv/bin/python3");

fn output(program: &str, arguments: &[&str], input: &str) -> String {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|cause| panic!("{program}: {cause}; run scripts/install-test-tools"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs redis-cli"]
fn redis_cli_works_in_both_protocols() {
    let service = Service::start();
    let url = service.server.url(&service.store.root());
    let cli = |arguments: &[&str], input| {
        output("redis-cli", &[&["--no-auth-warning", "-u", &url], arguments].concat(), input)
    };
    assert_eq!(cli(&["SET", "tm.a", "two words"], ""), "OK\n");
    assert_eq!(cli(&["-3"], "INCR tm.b\nAWAIT tm.a 1\nGET none\n"), "1\ntwo words\n\n");
    assert_eq!(cli(&["--scan", "--pattern", "tm.*"], ""), "tm.a\ntm.b\n");
    assert!(cli(&["--pipe"], "SET c 1\r\nSET d 2\r\n").contains("errors: 0, replies: 2"));
}

#[test]
#[ignore = "needs redis-benchmark"]
fn redis_benchmark_runs_and_every_write_is_recorded() {
    let service = Service::start();
    let url = service.server.url(&service.store.root());
    output("redis-benchmark", &["-u", &url, "-t", "set", "-n", "1600", "-c", "10", "-P", "16", "-q"], "");
    assert_eq!(service.trace().len(), 1600);
}

#[test]
#[ignore = "needs redis-py"]
fn redis_py_works_in_both_protocols() {
    for protocol in ["2", "3"] {
        let service = Service::start();
        let script = include_str!("with_redis_py.py");
        assert_eq!(
            output(PYTHON, &["-", &service.server.url(&service.store.root()), protocol], script),
            "done\n"
        );
    }
}

#[test]
#[ignore = "needs nc"]
fn lines_typed_into_nc_work() {
    let service = Service::start();
    let typed =
        format!("auth {}\nset greeting \"good day\"\n\nget greeting\nquit\n", service.store.root().token());
    let replies = output("nc", &["127.0.0.1", &service.address().port().to_string()], &typed);
    assert_eq!(replies, "+OK\r\n+OK\r\n$8\r\ngood day\r\n+OK\r\n");
    assert_eq!(get(&service.store.root(), "greeting").unwrap(), "good day");
}
