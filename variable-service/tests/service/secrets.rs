//! Secrets are masked in all that is stored or shown, and whole wherever they are used.

use crate::support::{MIB, Service, seeded, set};
use proptest::collection::vec;
use proptest::prelude::*;
use std::fs;
use std::sync::Arc;
use variable_service::{LimitError, Masker, Options, Secrets, Store};

fn secrets(values: &[&str]) -> Arc<Secrets> {
    Arc::new(Secrets::new(values.iter().map(|value| value.as_bytes().to_vec()).collect()))
}

fn masked_in_pieces<'a>(secrets: &Arc<Secrets>, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut masker = Masker::new(secrets.clone());
    let mut shown: Vec<u8> = pieces.flat_map(|piece| masker.push(piece).to_vec()).collect();
    shown.extend_from_slice(masker.finish());
    shown
}

#[test]
fn secrets_that_overlap_leave_nothing_of_either() {
    assert_eq!(secrets(&["abcd", "cdef", "b", ""]).mask_text("-abcdef-b-abcdabcd"), "-***-***-******");
}

#[test]
fn the_masker_holds_back_only_what_could_begin_a_secret() {
    let mut masker = Masker::new(secrets(&["hunter2"]));
    assert_eq!(masker.push(b"ready\n"), b"ready\n");
    assert_eq!(masker.push(b"key hun"), b"key ");
    assert_eq!(masker.push(b"ter2 hunt"), b"*** ");
    assert_eq!(masker.finish(), b"hunt");
}

#[test]
fn a_secret_is_masked_however_programs_escape_or_colour_it_and_wherever_it_is_cut() {
    let secrets = secrets(&["o'k \"<é😀>\"/\\z&%41"]);
    for spelling in [
        r#"o'k \"<é😀>\"/\\z&%41"#,
        r#"o'k \"\u003c\u00e9\ud83d\ude00\u003e\"\/\\z\u0026%41"#,
        r#"o'k \\\"<é😀>\\\"/\\\\z&%41"#,
        r#"o\'k "<\xc3\xa9😀>"/\\z&%41"#,
        r#"o'\''k "<é😀>"/\z&%41"#,
        r#"o'"'"'k "<é😀>"/\z&%41"#,
        r#"o\'k\ \"\<\303\251😀\>\"/\\z\&%41"#,
        r#"o'k ""<é😀>""/\z&%41"#,
        r#"o&#x27;k &quot;&lt;&#233;😀&gt;&quot;/\z&amp;%41"#,
        r#"o&apos;k \&quot;&lt;\u00e9😀&gt;\&quot;/\\z&amp;%41"#,
        "o%27k%20%22%3C%C3%A9%F0%9F%98%80%3E%22%2F%5Cz%26%2541",
        "o'\x1b[01;31m\x1b[Kk\x1b(B\x1b[m \"<é😀>\"/\\z&%41",
    ] {
        let text = format!("\x1b[1m{spelling}\x1b[0m %20\n");
        for size in [1, 2, 3, text.len()] {
            let shown = masked_in_pieces(&secrets, text.as_bytes().chunks(size));
            assert_eq!(String::from_utf8_lossy(&shown), "\x1b[1m***\x1b[0m %20\n", "{spelling}");
        }
    }
}

#[test]
fn a_secret_is_masked_without_its_line_end_and_a_key_line_by_line() {
    let secrets = secrets(&["token\r\n", "{\nfirst-line-of-the-key\nsecond-line-of-the-key\n}"]);
    assert_eq!(secrets.mask_text("token; { > second-line-of-the-key"), "***; { > ***");
}

#[test]
fn the_start_of_a_secret_is_not_held_back_through_endless_colour_codes() {
    let mut masker = Masker::new(secrets(&["hunter2"]));
    assert_eq!(masker.push(b"h"), b"");
    assert!(masker.push("\x1b[0m".repeat(1000).as_bytes()).starts_with(b"h"));
}

#[test]
fn a_secret_may_change_twenty_thousand_times() {
    let store = Store::new(Options::default());
    store.make_secret("token");
    (0..20_000).for_each(|number| set(&store.root(), "token", format!("<{number}>")));
    assert_eq!(store.secrets().mask_text("<0> <9999> <19999> <20000>"), "*** *** *** <20000>");
}

#[test]
fn the_trace_holds_no_secret_but_clients_read_it_whole() {
    let service = Service::start();
    service.store.make_secret("key.*");
    let before = service.store.secrets();
    let mut client = service.client();
    client.ask("MSET url https://hunter2@host key.main hunter2 of.hunter2 1");
    assert!(!fs::read_to_string(service.trace_path()).unwrap().contains("hunter2"));
    assert_eq!(service.trace()[0]["value"], "https://***@host");
    assert_eq!(client.ask("MGET url key.main"), "*[https://hunter2@host hunter2]");

    let after = service.store.secrets();
    client.ask("SET key.spare hunter2");
    assert!(
        before.is_empty() && after.values().eq(["hunter2"]) && Arc::ptr_eq(&after, &service.store.secrets())
    );
    client.ask("CLIENT MASK-SECRETS");
    assert_eq!(client.ask("MGET url key.main"), "*[https://***@host ***]");
}

#[test]
fn a_secret_that_cannot_be_kept_track_of_is_refused() {
    let store = Store::new(Options::default());
    store.make_secret("key");
    assert_eq!(store.root().set("key", vec![b'k'; MIB + 1].into(), "test"), Err(LimitError::TooManySecrets));
}

fn few_letters(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(proptest::sample::select(&b"aab\xc3\xa9"[..]), 0..most)
}

fn near_escapes(most: usize) -> impl Strategy<Value = String> {
    let pieces =
        ["a", "m", "6", "1", "%", "%61", "\\", "\\u00e9", "é", "'", "\"", "&", "&amp;", "\x1b[", "\r", "\n"];
    vec(proptest::sample::select(pieces.to_vec()), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn masking_in_pieces_equals_masking_the_whole(values in vec(few_letters(5), 0..4), pieces in vec(few_letters(7), 0..6)) {
        let secrets = Arc::new(Secrets::new(values));
        let shown = masked_in_pieces(&secrets, pieces.iter().map(Vec::as_slice));
        prop_assert_eq!(&shown, &secrets.mask(&pieces.concat()).into_owned());
        prop_assert!(secrets.values().all(|value| memchr::memmem::find(&shown, value).is_none()));
    }

    #[test]
    fn escapes_are_masked_the_same_wherever_they_are_cut(values in vec(near_escapes(4), 1..4), text in near_escapes(40), size in 1..6usize) {
        let secrets = Arc::new(Secrets::new(values.into_iter().map(String::into_bytes).collect()));
        prop_assert_eq!(masked_in_pieces(&secrets, text.as_bytes().chunks(size)), secrets.mask(text.as_bytes()).into_owned());
    }

    #[test]
    fn past_writes_are_read_back_unmasked(keys in vec(few_letters(4), 1..3), name in "[abé*]{0,6}", value in few_letters(12)) {
        let store = Store::new(Options::default());
        store.make_secret("key");
        keys.iter().for_each(|key| set(&store.root(), "key", key));
        let mark = store.mark();
        set(&store.root(), &name, &value);
        let write = store.writes_since(&mark).try_next().unwrap().unwrap();
        prop_assert_eq!((write.name, write.value), (name, Some(value.into())));
    }
}
