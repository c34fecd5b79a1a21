//! What the service does beyond Redis, or unlike it: tokens, `AWAIT`, and writes as messages.

use crate::support::{Service, frame, set};
use std::net::Shutdown;
use std::time::{Duration, Instant};
use variable_service::MAX_VALUE;

#[test]
fn nothing_but_auth_hello_and_quit_works_without_the_token() {
    let service = Service::start();
    let mut stranger = service.stranger();
    for line in [
        "PING",
        "GET x",
        "SET x 1",
        "KEYS *",
        "SUBSCRIBE x",
        "AWAIT x 1",
        "MULTI",
        "CLIENT ID",
        "INFO",
        "RESET",
    ] {
        assert!(stranger.ask(line).starts_with("-NOAUTH"), "{line}");
    }
    let token = service.store.root().token().to_owned();
    for line in ["AUTH \"\"".into(), format!("AUTH other {token}"), format!("HELLO 3 AUTH default {token}0")]
    {
        assert!(stranger.ask(&line).starts_with("-WRONGPASS"), "{line}");
    }
    assert!(stranger.ask("HELLO").starts_with("*[server commander"));
    assert!(stranger.ask("GET x").starts_with("-NOAUTH"));
    assert_eq!(stranger.ask("QUIT"), "+OK");
    assert_eq!(stranger.rest(), b"");
}

#[test]
fn hello_switches_to_resp3_where_a_subscriber_may_also_write() {
    let service = Service::start();
    let mut client = service.stranger();
    assert!(client.ask("HELLO 4").starts_with("-NOPROTO"));
    let greeting = client.ask(&format!("HELLO 3 AUTH default {} SETNAME rig", service.store.root().token()));
    assert!(greeting.starts_with("%[") && greeting.contains("proto :3"), "{greeting}");
    assert_eq!(
        [client.ask("GET x"), client.ask("AWAIT x 0"), client.ask("CLIENT GETNAME")],
        ["_", "_", "rig"]
    );
    assert_eq!(client.ask("SUBSCRIBE x"), ">[subscribe x :1]");
    assert_eq!([client.ask("SET x 1"), client.reply()], ["+OK", ">[message x 1]"]);
}

#[test]
fn await_answers_at_once_later_or_with_null() {
    let service = Service::start();
    let (mut waiter, mut writer) = (service.client(), service.client());
    writer.ask("SET state OFF");
    assert_eq!([waiter.ask("AWAIT state 60"), waiter.ask("AWAIT state 0 ON")], ["OFF", "$-1"]);
    let start = Instant::now();
    assert_eq!(waiter.ask("AWAIT state 0.05 ON"), "$-1");
    assert!(start.elapsed() >= Duration::from_millis(50));

    waiter.begin("AWAIT state 1e30 ON\r\nECHO behind");
    writer.ask("MSET state WARM state ON state OFF");
    assert_eq!([waiter.reply(), waiter.reply()], ["ON", "behind"]);
    for seconds in ["-1", "nan", "soon"] {
        assert!(waiter.ask(&format!("AWAIT state {seconds}")).contains("number of seconds"));
    }
}

#[test]
fn a_thousand_waiters_all_wake() {
    let service = Service::start();
    let mut waiters: Vec<_> = (0..1000).map(|_| service.client()).collect();
    waiters.iter_mut().for_each(|waiter| waiter.begin("AWAIT go 60"));
    set(&service.store.root(), "go", "now");
    assert!(waiters.iter_mut().all(|waiter| waiter.reply() == "now"));
}

#[test]
fn a_subscriber_gets_every_later_write_in_order() {
    let service = Service::start();
    let (mut subscriber, mut writer) = (service.client(), service.client());
    writer.ask("SET tm.n 0");
    assert_eq!(subscriber.ask("PSUBSCRIBE tm.*"), "*[psubscribe tm.* :1]");
    assert!(subscriber.ask("GET tm.n").starts_with("-ERR a subscriber"));
    writer.send("INCR tm.n\nINCR other\n".repeat(5000) + "DEL tm.n\n");
    for count in 1..=5000 {
        assert_eq!(subscriber.reply(), format!("*[pmessage tm.* tm.n {count}]"));
    }
    assert_eq!(subscriber.reply(), "*[pmessage tm.* tm.n ]");
    assert_eq!(subscriber.ask("PUNSUBSCRIBE"), "*[punsubscribe tm.* :0]");
    assert_eq!([subscriber.ask("SET tm.n 1"), subscriber.ask("PING")], ["+OK", "+PONG"]);
}

#[test]
fn a_value_of_the_greatest_size_goes_in_and_out() {
    let service = Service::start();
    let (mut client, value) = (service.client(), "v".repeat(MAX_VALUE));
    client.send(frame(&["SET", "x", &value]));
    assert_eq!(client.reply(), "+OK");
    assert!(client.ask("GET x") == value);
}

#[test]
fn a_client_that_has_finished_sending_still_gets_all_its_replies() {
    let service = Service::start();
    set(&service.store.root(), "x", "v".repeat(100_000));
    let mut client = service.client();
    client.send("GET x\n".repeat(100));
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(client.rest().len(), 100 * "$100000\r\n\r\n".len() + 100 * 100_000);
}

#[test]
fn a_client_that_has_finished_sending_still_gets_what_it_awaits() {
    let service = Service::start();
    let mut client = service.client();
    client.send("AWAIT x 0.2\nAWAIT x 60\nPING\n");
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(client.reply(), "$-1");
    set(&service.store.root(), "x", "ON");
    assert_eq!(client.rest(), b"$2\r\nON\r\n+PONG\r\n");
}

#[test]
fn what_redis_has_and_the_service_lacks_is_refused_by_name() {
    let service = Service::start();
    let mut client = service.client();
    assert_eq!(client.ask("SET x 1 EX 5"), "-ERR variables do not expire");
    assert_eq!(client.ask("LPUSH x 1"), "-ERR unknown command 'LPUSH'");
    assert_eq!(client.ask(r#"SET "\xff" 1"#), "-ERR a variable's name must be UTF-8 text");
    assert!(client.ask("PUBLISH x 1").starts_with("-ERR use SET"));
}

#[test]
fn reset_ends_subscriptions_and_transactions_and_forgets_the_token() {
    let service = Service::start();
    let (mut client, login) = (service.client(), format!("AUTH {}", service.store.root().token()));
    for state in ["SUBSCRIBE x", "MULTI", "HELLO 3 SETNAME rig"] {
        client.ask(state);
        assert_eq!(client.ask("RESET"), "+RESET");
        assert!(client.ask("GET x").starts_with("-NOAUTH"));
        assert_eq!(
            [client.ask(&login), client.ask("SET x 1"), client.ask("CLIENT GETNAME")],
            ["+OK", "+OK", "$-1"]
        );
    }
}

#[test]
fn a_refused_hello_changes_nothing_and_a_refused_exec_ends_its_transaction() {
    let service = Service::start();
    let mut client = service.stranger();
    let hello = format!("HELLO 2 AUTH default {}", service.store.root().token());
    assert!(client.ask(&format!("{hello} other")).starts_with("-ERR Syntax error"));
    assert!(client.ask("GET x").starts_with("-NOAUTH"));
    client.ask(&hello);
    assert_eq!([client.ask("MULTI"), client.ask("SET x 1")], ["+OK", "+QUEUED"]);
    assert!(client.ask("EXEC now").starts_with("-EXECABORT"));
    assert_eq!(client.ask("GET x"), "$-1");
}

#[test]
fn a_deletion_is_an_empty_message_unless_the_client_asks_for_null() {
    let service = Service::start();
    for (request, deletion) in
        [("PING", ""), ("CLIENT SETINFO LIB-NAME redis-py", ""), ("CLIENT NULL-DELETIONS", "$-1")]
    {
        let mut subscriber = service.client();
        subscriber.ask(request);
        subscriber.ask("SUBSCRIBE x");
        service.client().begin("SET x 1\r\nDEL x");
        assert_eq!(
            [subscriber.reply(), subscriber.reply()],
            ["*[message x 1]", &format!("*[message x {deletion}]")]
        );
    }
}
