//! Seeded random commands get the same replies from the service as from a real Redis.

use crate::support::{Service, Wire, frame, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

const PASSWORD: &str = "like-redis";

struct Redis {
    process: Child,
    port: u16,
}

impl Redis {
    /// Redis cannot pick a port, and one that was free may be taken before it starts; then it exits.
    fn start() -> Self {
        for _ in 0..10 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let mut process = Command::new("redis-server")
                .args([
                    "--bind",
                    "127.0.0.1",
                    "--save",
                    "",
                    "--requirepass",
                    PASSWORD,
                    "--port",
                    &port.to_string(),
                ])
                .stdout(Stdio::piped())
                .spawn()
                .expect("redis-server is installed");
            let log = std::io::BufReader::new(process.stdout.as_mut().unwrap());
            if std::io::BufRead::lines(log).any(|line| line.unwrap().contains("Ready to accept")) {
                return Self { process, port };
            }
            process.wait().unwrap();
            thread::sleep(Duration::from_millis(10));
        }
        panic!("redis-server does not start");
    }

    fn emptied(&self) -> Wire {
        let mut wire = Wire::new(TcpStream::connect(("127.0.0.1", self.port)).unwrap());
        assert_eq!([wire.ask(&format!("AUTH {PASSWORD}")), wire.ask("FLUSHALL")], ["+OK", "+OK"]);
        wire
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// Compares the reply to each request of each sequence, with names in any order.
fn compare(sequences: impl Strategy<Value = Vec<Vec<u8>>>) {
    let (redis, service) = (Redis::start(), Service::start());
    let outcome = TestRunner::new(seeded(60)).run(&(sequences, 2..=3), |(requests, protocol)| {
        let mut wires = [service.client_of(&service.store.open_case("case", 1)), redis.emptied()];
        let replies = wires.each_mut().map(|wire| {
            wire.ask(&format!("HELLO {protocol}"));
            wire.send([requests.concat(), b"QUIT\r\n".to_vec()].concat());
            let mut replies = Vec::new();
            while !std::io::BufRead::fill_buf(&mut wire.0).unwrap().is_empty() {
                replies.push(comparable(&wire.reply()));
            }
            replies
        });
        prop_assert_eq!(&replies[0], &replies[1], "{}", requests.concat().escape_ascii());
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn comparable(reply: &str) -> String {
    if reply.starts_with("-ERR a subscriber") || reply.starts_with("-ERR Can't execute") {
        return "refused to a subscriber".into();
    }
    let mut words: Vec<_> = reply.split([' ', '[', ']']).collect();
    if words.iter().any(|word| word.starts_with("key")) {
        words.sort_unstable();
    }
    words.join(" ")
}

/// A request of this shape, where each placeholder takes one of its spellings.
fn request(shapes: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let word = |word: &'static str| match word {
        "<name>" => select(vec!["key", "key.a", "key.b", "keyé"]),
        "<value>" => select(vec![
            "",
            "0",
            "7",
            "-3",
            "007",
            "+1",
            "-0",
            " 1",
            "1.5",
            "text",
            "a\r\nb",
            "9223372036854775807",
            "-9223372036854775808",
            "9223372036854775808",
        ]),
        "<option>" => select(vec!["NX", "nx", "XX", "GET", "KEEPTTL", "other"]),
        literal => select(vec![literal]),
    };
    select(shapes)
        .prop_flat_map(move |shape| shape.split(' ').map(word).collect::<Vec<_>>())
        .prop_map(|words| frame(&words))
}

#[test]
#[ignore = "needs redis-server"]
fn variable_commands_reply_as_in_redis() {
    #[rustfmt::skip]
    const SHAPES: &[&str] = &[
        "SET <name> <value>", "set <name> <value> <option>", "SET <name> <value> <option> <option>", "SET <name>",
        "SETNX <name> <value>", "GET <name>", "GET", "MGET <name> <name>", "MSET <name> <value> <name> <value>",
        "DEL <name> <name>", "UNLINK <name>", "EXISTS <name> <name>", "INCR <name>", "DECR <name>",
        "INCRBY <name> <value>", "DECRBY <name> <value>", "MSET <name> <value> <name>", "TYPE <name>", "DBSIZE",
        "KEYS *", "SCAN 0 COUNT 1000 MATCH key.*", "SCAN 0 COUNT 0", "SCAN 0 MATCH", "SCAN x", "PING",
        "PING <value>", "ECHO <value>", "SELECT 0", "SELECT x", "UNWATCH", "MULTI", "EXEC", "EXEC", "DISCARD",
    ];
    compare(vec(request(SHAPES), 1..100));
}

#[test]
#[ignore = "needs redis-server"]
fn subscribing_is_confirmed_as_in_redis() {
    #[rustfmt::skip]
    const SHAPES: &[&str] = &[
        "SUBSCRIBE <name> <name>", "UNSUBSCRIBE <name>", "UNSUBSCRIBE key key.a key.b keyé", "PSUBSCRIBE key*",
        "PUNSUBSCRIBE", "PUNSUBSCRIBE key*", "PING", "PING <value>", "GET <name>", "SUBSCRIBE",
    ];
    compare(vec(request(SHAPES), 1..30));
}

#[test]
#[ignore = "needs redis-server"]
fn commands_about_the_connection_reply_as_in_redis() {
    #[rustfmt::skip]
    const SHAPES: &[&str] = &[
        "CLIENT SETNAME rig", "CLIENT SETNAME ", "CLIENT GETNAME", "client getname x", "HELLO x", "HELLO 4",
        "HELLO 3 AUTH default", "HELLO 2 other", "COMMAND DOCS none", "COMMAND INFO none", "CONFIG GET sav?",
        "SCAN 00", "GET <name>",
    ];
    compare(vec(request(SHAPES), 1..30));
}

#[test]
#[ignore = "needs redis-server"]
fn patterns_match_as_in_redis() {
    let names = vec(r"key[ab\]\\^*-]{0,4}".prop_map(|name| frame(&["SET", &name, "1"])), 30);
    let patterns = vec(r"key[ab*?\[\]\\^-]{0,6}".prop_map(|pattern| frame(&["KEYS", &pattern])), 60);
    compare((names, patterns).prop_map(|(names, patterns)| [names, patterns].concat()));
}

#[test]
#[ignore = "needs redis-server"]
fn typed_lines_are_split_as_in_redis() {
    let word = r#"[a\\\x0c]{0,2}("([a '\t]|\\[anx"\\]|\\x4[1g]){0,4}"|'([a "]|\\[n']){0,4}')?"#;
    let line = (word, select(vec![" ", "\t ", "\x0b\x0c", ""]), select(vec!["\n", "\r\n", " \n\n"]));
    compare(vec(line.prop_map(|(word, space, end)| format!("{space}ECHO {word}{end}").into_bytes()), 1..30));
}
