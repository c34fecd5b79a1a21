//! Who sees a write.

use crate::support::{Service, get, seeded, set};
use proptest::prelude::*;
use std::collections::HashSet;
use variable_service::{LimitError, MAX_VALUE, Options, Store};

#[test]
fn a_case_sees_the_newest_of_its_own_and_the_run_wide_writes() {
    let store = Store::new(Options::default());
    let (root, case, other) = (store.root(), store.open_case("A", 1), store.open_case("B", 1));
    set(&root, "x", "first");
    set(&case, "x", "own");
    assert_eq!([&root, &case, &other].map(|scope| get(scope, "x").unwrap()), ["first", "own", "first"]);
    set(&root, "x", "newer");
    assert_eq!(get(&case, "x").unwrap(), "newer");
}

#[test]
fn a_shared_name_outlives_its_case() {
    let store = Store::new(Options::default());
    store.share("bench.*");
    store.share("row[1]");
    let case = store.open_case("A", 1);
    for name in ["bench.power", "row[1]", "private"] {
        set(&case, name, "1");
    }
    case.close();
    let names: Vec<_> = store.open_case("B", 1).visible().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["bench.power", "row[1]"]);
}

#[test]
fn an_unset_name_is_explained_by_who_wrote_it() {
    let store = Store::new(Options::default());
    let (first, other) = (store.open_case("A", 1), store.open_case("B", 1));
    set(&first, "x", "1");
    assert_eq!(first.why_unset("x"), None);
    assert!(other.why_unset("x").unwrap().starts_with("case A wrote it privately"));
    first.close();
    assert!(other.why_unset("x").unwrap().starts_with("case A wrote it privately"));
    assert!(store.open_case("A", 2).why_unset("x").unwrap().contains("earlier attempt"));
    assert_eq!(other.why_unset("y"), None);
}

#[test]
fn an_ended_case_loses_its_tokens_and_its_clients() {
    let service = Service::start();
    let case = service.store.open_case("A", 1);
    let beside = case.with_writer("A/2");
    let (mut idle, mut waiting) = (service.client_of(&case), service.client_of(&beside));
    waiting.begin("AWAIT x inf");
    case.close();
    assert_eq!((idle.rest(), waiting.rest()), (vec![], vec![]));
    for scope in [&case, &beside, &case.with_writer("late")] {
        assert!(service.stranger().ask(&format!("AUTH {}", scope.token())).starts_with("-WRONGPASS"));
    }
    assert_eq!(case.set("x", "1".into(), "test"), Err(LimitError::CaseEnded));
}

#[test]
fn tokens_are_long_and_never_repeat() {
    let store = Store::new(Options::default());
    let tokens: HashSet<_> = (0..500).map(|_| store.open_case("A", 1).token().to_owned()).collect();
    assert_eq!(tokens.len(), 500);
    assert!(tokens.iter().all(|token| token.len() == 32));
}

#[test]
fn deleting_counting_and_claiming_in_a_case_leave_the_run_alone() {
    let service = Service::start();
    let (mut root, mut case) = (service.client(), service.client_of(&service.store.open_case("A", 1)));
    root.ask("MSET gone 1 count 5 taken yes");
    assert_eq!(case.ask("DEL gone gone"), ":1");
    assert_eq!(case.ask("INCR count"), ":6");
    assert_eq!(case.ask("SET taken mine NX"), "$-1");
    assert_eq!(case.ask("SET free mine NX"), "+OK");
    assert_eq!(case.ask("SCAN 0"), "*[0 *[count free taken]]");
    assert_eq!(root.ask("MGET gone count free"), "*[1 5 $-1]");
}

#[test]
fn waiters_and_subscribers_hear_only_what_their_case_sees() {
    let service = Service::start();
    let (case, other) = (service.store.open_case("A", 1), service.store.open_case("B", 1));
    let (mut waiter, mut subscriber) = (service.client_of(&case), service.client_of(&case));
    waiter.begin("AWAIT x 60");
    subscriber.ask("SUBSCRIBE x");
    set(&other, "x", "other");
    set(&case, "x", "own");
    set(&service.store.root(), "x", "all");
    assert_eq!(waiter.reply(), "own");
    assert_eq!([subscriber.reply(), subscriber.reply()], ["*[message x own]", "*[message x all]"]);
}

#[test]
fn a_write_past_a_limit_changes_nothing() {
    let service = Service::start();
    let case = service.store.open_case("A", 1);
    assert_eq!(case.set(&"n".repeat(1025), "1".into(), "test"), Err(LimitError::NameTooLong));
    assert_eq!(case.set("x", vec![b'v'; MAX_VALUE + 1].into(), "test"), Err(LimitError::ValueTooLong));
    assert_eq!(
        service.client().ask(&format!("MSET a 1 {} 2", "n".repeat(1025))),
        format!("-ERR {}", LimitError::NameTooLong)
    );
    assert!(service.trace().is_empty());
}

#[derive(Clone, Debug)]
enum Act {
    Set(usize, &'static str),
    Delete(usize, &'static str),
    Retry(usize),
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Scope 0 is the run, and `shared` the one shared name.
    #[test]
    fn a_read_gives_the_newest_write_that_the_reader_can_see(acts in proptest::collection::vec(act(), 1..40)) {
        let service = Service::start();
        service.store.share("shared");
        let mut scopes = [service.store.root(), service.store.open_case("1", 0), service.store.open_case("2", 0)];
        let mut writes: Vec<(usize, &str, Option<String>)> = Vec::new();
        let newest = |writes: &[(usize, &str, Option<String>)], reader, wanted: &str| {
            let seen = writes.iter().rfind(|(by, name, _)| *name == wanted && (*by == 0 || *by == reader));
            seen.and_then(|(_, _, value)| value.clone())
        };
        for (turn, act) in acts.into_iter().enumerate() {
            let owner = |by, name| if name == "shared" { 0 } else { by };
            match act {
                Act::Set(by, name) => {
                    set(&scopes[by], name, turn.to_string());
                    writes.push((owner(by, name), name, Some(turn.to_string())));
                }
                Act::Delete(by, name) => {
                    let was_set = newest(&writes, by, name).is_some();
                    prop_assert_eq!(service.client_of(&scopes[by]).ask(&format!("DEL {name}")) == ":1", was_set);
                    writes.extend(was_set.then_some((owner(by, name), name, None)));
                }
                Act::Retry(case) => {
                    scopes[case].close();
                    scopes[case] = service.store.open_case(&case.to_string(), turn as u32);
                    writes.retain(|(by, ..)| *by != case);
                }
            }
            for (reader, scope) in scopes.iter().enumerate() {
                let expected = NAMES.map(|name| newest(&writes, reader, name));
                prop_assert_eq!(scope.visible().len(), expected.iter().flatten().count());
                prop_assert_eq!(NAMES.map(|name| get(scope, name)), expected);
            }
        }
    }
}

const NAMES: [&str; 3] = ["a", "b", "shared"];

fn act() -> impl Strategy<Value = Act> {
    let write = || (0..3usize, proptest::sample::select(&NAMES[..]));
    prop_oneof![
        4 => write().prop_map(|(by, name)| Act::Set(by, name)),
        2 => write().prop_map(|(by, name)| Act::Delete(by, name)),
        1 => (1..3usize).prop_map(Act::Retry),
    ]
}

#[test]
fn a_case_that_has_deleted_a_name_is_not_told_of_another_that_wrote_it() {
    let service = Service::start();
    set(&service.store.open_case("A", 1), "x", "1");
    let mut client = service.client_of(&service.store.open_case("B", 1));
    assert!(client.ask("EXPLAIN x").starts_with("case A"));
    assert_eq!([client.ask("SET x 2"), client.ask("DEL x"), client.ask("EXPLAIN x")], ["+OK", ":1", "$-1"]);
}
