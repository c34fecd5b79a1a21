//! The commands that read and write variables. Each is given at least the arguments that its table row demands.

use super::errors::{CommandResult, not_an_integer, syntax_error, valid_name, valid_pattern, wrong_count};
use crate::glob;
use crate::protocol::{Reply, integer};
use crate::store::StoreGuard;
use bytes::Bytes;

fn value<'a>(access: &'a StoreGuard, name: &[u8]) -> Option<&'a Bytes> {
    access.get(str::from_utf8(name).ok()?)
}

pub fn get(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    Ok(value(access, arguments[0]).cloned().into())
}

pub fn get_many(access: &mut StoreGuard, names: &[&[u8]]) -> CommandResult {
    Ok(Reply::Array(names.iter().map(|name| value(access, name).cloned().into()).collect()))
}

pub fn exists(access: &mut StoreGuard, names: &[&[u8]]) -> CommandResult {
    Ok(Reply::count(names.iter().filter_map(|name| value(access, name)).count()))
}

pub fn kind(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    Ok(Reply::Status(value(access, arguments[0]).map_or("none", |_| "string").into()))
}

pub fn explain(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    Ok(access.why_unset(valid_name(arguments[0])?).map_or(Reply::Null, Reply::text))
}

pub fn set(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let (mut must_be_set, mut gives_old) = (None, false);
    for option in &arguments[2..] {
        match option.to_ascii_uppercase().as_slice() {
            b"NX" if must_be_set != Some(true) => must_be_set = Some(false),
            b"XX" if must_be_set != Some(false) => must_be_set = Some(true),
            b"GET" => gives_old = true,
            b"KEEPTTL" => (),
            b"EX" | b"PX" | b"EXAT" | b"PXAT" => return Err(Reply::error("variables do not expire")),
            _ => return Err(syntax_error()),
        }
    }
    let name = valid_name(arguments[0])?;
    let old = gives_old.then(|| access.get(name).cloned().into());
    if must_be_set.is_some_and(|must_be_set| must_be_set != access.get(name).is_some()) {
        return Ok(old.unwrap_or(Reply::Null));
    }
    access.set(&[(name, arguments[1])])?;
    Ok(old.unwrap_or(Reply::OK))
}

pub fn set_if_unset(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let reply = set(access, &[arguments[0], arguments[1], b"NX"])?;
    Ok(Reply::Integer((reply == Reply::OK).into()))
}

pub fn set_many(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let (pairs, []) = arguments.as_chunks() else { return Err(wrong_count(b"mset")) };
    let writes: Result<Vec<_>, Reply> =
        pairs.iter().map(|[key, value]| Ok((valid_name(key)?, *value))).collect();
    access.set(&writes?)?;
    Ok(Reply::OK)
}

pub fn delete(access: &mut StoreGuard, names: &[&[u8]]) -> CommandResult {
    let mut deleted = 0;
    for name in names.iter().filter_map(|name| str::from_utf8(name).ok()) {
        deleted += i64::from(access.delete(name)?);
    }
    Ok(Reply::Integer(deleted))
}

pub fn increase(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    add(access, arguments[0], step(arguments)?)
}

pub fn decrease(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let step = step(arguments)?.checked_neg().ok_or_else(|| Reply::error("decrement would overflow"))?;
    add(access, arguments[0], step)
}

fn step(arguments: &[&[u8]]) -> Result<i64, Reply> {
    arguments.get(1).map_or(Some(1), |text| integer(text)).ok_or_else(not_an_integer)
}

fn add(access: &mut StoreGuard, key: &[u8], step: i64) -> CommandResult {
    let name = valid_name(key)?;
    let old = access.get(name).map_or(Some(0), |text| integer(text)).ok_or_else(not_an_integer)?;
    let new = old.checked_add(step).ok_or_else(|| Reply::error("increment or decrement would overflow"))?;
    access.set(&[(name, itoa::Buffer::new().format(new).as_bytes())])?;
    Ok(Reply::Integer(new))
}

pub fn count(access: &mut StoreGuard, _: &[&[u8]]) -> CommandResult {
    Ok(Reply::count(access.names().count()))
}

pub fn keys(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let pattern = valid_pattern(arguments[0])?;
    let mut names: Vec<_> = access.names().filter(|name| glob::matches(pattern, name.as_bytes())).collect();
    names.sort_unstable();
    Ok(Reply::Array(names.into_iter().map(Reply::text).collect()))
}

/// Returns all names in the first batch, so that none is missed or repeated. Redis allows this, as `COUNT` is
/// only a hint.
pub fn scan(access: &mut StoreGuard, arguments: &[&[u8]]) -> CommandResult {
    let cursor: u64 =
        String::from_utf8_lossy(arguments[0]).parse().map_err(|_| Reply::error("invalid cursor"))?;
    let (options, []) = arguments[1..].as_chunks() else { return Err(syntax_error()) };
    let (mut pattern, mut finds_any): (&[u8], _) = (b"*", cursor == 0);
    for [option, setting] in options {
        match option.to_ascii_uppercase().as_slice() {
            b"MATCH" => pattern = setting,
            b"TYPE" => finds_any &= setting.eq_ignore_ascii_case(b"string"),
            b"COUNT" if integer(setting).ok_or_else(not_an_integer)? > 0 => (),
            _ => return Err(syntax_error()),
        }
    }
    let names = if finds_any { keys(access, &[pattern])? } else { Reply::Array(Vec::new()) };
    Ok(Reply::Array(vec![Reply::text("0"), names]))
}
