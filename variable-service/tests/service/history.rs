//! The trace, reading past writes from it, and taking it up again.

use crate::support::{Service, frame, get, seeded, set, store_tracing_to};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;
use std::fs::{self, File};
use std::io::BufReader;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{iter, thread};
use variable_service::trace::{Line, Reader};
use variable_service::{Options, Store, Writes};

fn drain(writes: &mut Writes) -> Vec<String> {
    let show = |write: variable_service::Write| match write.value {
        Some(value) => format!("{}={}", write.name, value.escape_ascii()),
        None => format!("{} deleted", write.name),
    };
    iter::from_fn(|| writes.try_next().unwrap()).map(show).collect()
}

fn give(store: &Store, secret: &str, value: &'static str) {
    store.root().set(secret, value.into(), "giver").unwrap();
}

#[test]
fn a_write_is_in_the_trace_with_its_writer_before_the_reply() {
    let service = Service::start();
    let case = service.store.open_case("TC-01", 2);
    case.attribute_to("TC-01/1");
    let mut client = service.client_of(&case);
    for count in 1..=100 {
        client.ask("INCR n");
        assert_eq!(service.trace().len(), count);
    }
    service.client_of(&case.with_writer("TC-01/simulator")).ask(r#"SET frame "\xff\x00""#);
    set(&service.store.root(), "station", "KIR");
    client.ask("DEL n");
    let mut lines = service.trace().split_off(99);
    assert!(
        lines
            .iter_mut()
            .map(|line| line.as_object_mut().unwrap().remove("time").unwrap().as_f64())
            .is_sorted()
    );
    assert_eq!(
        lines,
        [
            json!({"name": "n", "value": "100", "writer": "TC-01/1", "case": "TC-01", "attempt": 2, "client": true}),
            json!({"name": "frame", "value": "/wA=", "encoding": "base64", "writer": "TC-01/simulator",
                   "case": "TC-01", "attempt": 2, "client": true}),
            json!({"name": "station", "value": "KIR", "writer": "test"}),
            json!({"name": "n", "value": null, "writer": "TC-01/1", "case": "TC-01", "attempt": 2, "client": true}),
        ]
    );
}

#[test]
fn a_reader_gets_overwritten_writes_and_only_those_of_its_scope() {
    let service = Service::start();
    let store = &service.store;
    let (case, other) = (store.open_case("A", 1), store.open_case("A", 2));
    set(&case, "x", "early");
    let mark = case.mark();
    set(&case, "x", "1");
    store.note("between");
    set(&other, "x", "2");
    set(&store.root(), "x", "3");
    service.client_of(&case).ask("DEL x");
    assert_eq!(drain(&mut case.writes_since(&mark)), ["x=1", "x=3", "x deleted"]);
    assert_eq!(drain(&mut store.root().writes_since(&mark)), ["x=3"]);
    assert_eq!(drain(&mut store.writes_since(&mark)).len(), 4);

    let mut writes = case.writes_since(&mark);
    writes.try_next().unwrap();
    let (third, stored) = (writes.try_next().unwrap().unwrap(), store.root().get("x").unwrap());
    assert_eq!((third.sequence, third.time), (stored.sequence, stored.time));
    assert_eq!(drain(&mut case.writes_since(&writes.position())), ["x deleted"]);
}

#[tokio::test]
async fn a_reader_misses_none_of_a_flood_that_comes_while_it_reads() {
    let service = Service::start();
    let mut writes = service.store.writes_since(&service.store.mark());
    let mut client = service.client();
    let writer = thread::spawn(move || {
        client.send(frame(&["INCR", "n"]).repeat(20_000));
        client.ask("QUIT");
        client.rest()
    });
    for count in 1..=20_000 {
        assert_eq!(writes.next().await.unwrap().value.unwrap(), count.to_string());
    }
    assert!(writer.join().unwrap().ends_with(b":20000\r\n+OK\r\n"));
}

#[test]
fn a_full_disk_is_reported_once_and_the_store_goes_on() {
    let reports = Arc::new(AtomicUsize::new(0));
    let counter = reports.clone();
    let store = Store::new(Options {
        trace: Some(File::options().append(true).open("/dev/full").unwrap()),
        on_trace_error: Box::new(move |_| _ = counter.fetch_add(1, Ordering::Relaxed)),
        ..Options::default()
    });
    let mark = store.mark();
    set(&store.root(), "x", "1");
    set(&store.root(), "x", "2");
    assert_eq!(reports.load(Ordering::Relaxed), 1);
    assert_eq!(drain(&mut store.writes_since(&mark)), ["x=1", "x=2"]);
}

#[test]
fn a_resumed_store_takes_up_its_values_after_a_torn_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("variables.jsonl");
    let trace = Some(File::create(&path).unwrap());
    let killed = Store::new(Options { trace, offset: Duration::from_secs(900), ..Options::default() });
    killed.share("bench");
    killed.make_secret("key");
    let (done, interrupted) = (killed.open_case("A", 1), killed.open_case("B", 2));
    set(&killed.root(), "url", "none");
    give(&killed, "key", "hunter2");
    set(&killed.root(), "url", "https://hunter2@host");
    set(&done, "bench", "on");
    set(&done, "x", "of A");
    set(&interrupted, "y", "of B");
    fs::write(&path, fs::read_to_string(&path).unwrap() + r#"{"time":901.0,"name":"be"#).unwrap();

    let store = store_tracing_to(&path);
    store.make_secret("key");
    give(&store, "key", "hunter2");
    let scopes = store.restore(&path, &[("B".into(), 2)], "giver").unwrap();
    let names: Vec<_> = scopes[0].visible().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["bench", "key", "url", "y"]);
    assert_eq!(get(&store.root(), "url").unwrap(), "https://hunter2@host");
    assert_eq!((get(&store.root(), "key").unwrap(), get(&store.root(), "y")), ("hunter2".into(), None));

    let mark = store.mark();
    set(&scopes[0], "z", "hunter2");
    assert_eq!(drain(&mut store.writes_since(&mark)), ["z=hunter2"]);
    let mut reader = Reader::new(BufReader::new(File::open(&path).unwrap()));
    let times: Vec<_> = iter::from_fn(|| reader.next_line().unwrap().map(|line| line.time())).collect();
    assert!(times.len() == 8 && times.is_sorted(), "{times:?}");
}

#[test]
fn a_secret_that_was_made_during_a_run_is_lost_by_name_and_not_replaced_by_its_starting_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("variables.jsonl");
    let start = || {
        let store = store_tracing_to(&path);
        store.make_secret("key.*");
        for (name, value) in [("key.kept", "first"), ("key.shared", "second"), ("key.own", "third")] {
            give(&store, name, value);
        }
        store
    };
    let killed = start();
    set(&killed.root(), "key.shared", "issued-1");
    set(&killed.open_case("A", 1), "key.own", "issued-2");
    for _ in 0..2 {
        let store = start();
        let case = store.restore(&path, &[("A".into(), 1)], "giver").unwrap().remove(0);
        for name in ["key.shared", "key.own"] {
            assert_eq!(get(&case, name), None);
            assert!(case.why_unset(name).unwrap().contains("held a secret"));
        }
        assert_eq!(get(&case, "key.kept").unwrap(), "first");
        assert_eq!(get(&store.root(), "key.own").unwrap(), "third");
    }
}

#[test]
fn writes_made_in_one_move_are_read_together_until_a_name_comes_again() {
    let service = Service::start();
    service.store.share("shared.*");
    let case = service.store.open_case("A", 1);
    let (mut client, start) = (service.client_of(&case), case.mark());
    client.send(
        "MSET shared.a 1 b 1 shared.c 1\nSET d 1\nMULTI\nMSET e 1 f 1\nMSET e 2 f 2\nEXEC\nDEL e f\nQUIT\n",
    );
    client.rest();
    let moves = |mut writes: Writes| {
        let next_move = || {
            let first = writes.try_next().unwrap()?;
            let rest = writes.rest_of_batch(&first).unwrap();
            Some(iter::once(first).chain(rest).map(|write| write.name).collect::<Vec<_>>().join("+"))
        };
        iter::from_fn(next_move).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(moves(case.writes_since(&start)), "shared.a+b+shared.c d e+f e+f e+f");
    assert_eq!(moves(service.store.root().writes_since(&start)), "shared.a+shared.c");
}

#[test]
fn the_trace_reader_ignores_a_torn_end_and_names_a_bad_line() {
    let mut reader = Reader::new(&b"{\"time\":1.5,\"mark\":\"end\"}\r\n{\"time\":2,\"na"[..]);
    assert_eq!(
        reader.next_line().unwrap(),
        Some(Line::Mark { time: Duration::from_millis(1500), mark: "end".into() })
    );
    assert_eq!(reader.next_line().unwrap(), None);
    let error = Reader::new(&b"{\"time\":1}\n"[..]).next_line().unwrap_err();
    assert_eq!(error.to_string(), "line 1: the line has neither a name nor a mark");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_name_and_bytes_come_back_from_the_trace(name in ".{0,8}", value in vec(any::<u8>(), 0..8), text in "(?s).{0,8}") {
        let store = Store::new(Options::default());
        let mut writes = store.writes_since(&store.mark());
        for value in [value, text.into_bytes()] {
            set(&store.root(), &name, &value);
            let write = writes.try_next().unwrap().unwrap();
            prop_assert_eq!((&write.name, write.value), (&name, Some(value.into())));
        }
    }
}

#[test]
fn reading_backwards_finds_what_reading_forwards_does() {
    let service = Service::start();
    let (own, other) = (service.store.open_case("A", 1), service.store.open_case("B", 1));
    let start = own.mark();
    for number in 0..600_usize {
        // Some values are longer than a block that is read at once.
        let value = format!("{number}\n").repeat(if number % 97 == 0 { 40_000 } else { number % 50 });
        let scope = if number % 5 == 0 { &other } else { &own };
        scope.set(["a", "b", "c"][number % 3], value.into(), "test").unwrap();
    }
    let (names, end) = (["a".to_owned(), "b".to_owned()], own.mark());
    own.set("a", "late".into(), "test").unwrap();
    let mut writes = own.writes_since(&start);
    let forwards = iter::from_fn(|| writes.try_next().unwrap());
    let forwards = forwards.filter(|write| write.name != "c" && write.sequence <= end.sequence());
    let forwards: Vec<_> = forwards.map(|write| (write.sequence, write.value)).collect();
    for (from, most) in [(None, 1000), (Some(&start), 1000), (Some(&start), 3)] {
        let backwards = own.writes_before(&names, from, &end, most).unwrap().into_iter();
        assert!(
            backwards.map(|write| (write.sequence, write.value)).eq(forwards
                .iter()
                .rev()
                .take(most)
                .cloned())
        );
    }
    assert!(own.writes_before(&names, Some(&end), &end, 5).unwrap().is_empty());
}
