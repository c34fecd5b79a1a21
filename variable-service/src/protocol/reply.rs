//! A reply, and how a client reads one.

use super::integer;
use crate::MAX_VALUE;
use bytes::Bytes;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, Read};

const MAX_LINE: u64 = 64 * 1024;

/// A value of the Redis protocol, as the server sends it.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Status(Cow<'static, str>),
    /// An error message, which begins with a code in capitals, such as `ERR`.
    Error(String),
    Integer(i64),
    Bulk(Bytes),
    Null,
    Array(Vec<Reply>),
    /// Alternating keys and values.
    Map(Vec<Reply>),
    /// A message to a subscriber.
    Push(Vec<Reply>),
}

impl Reply {
    pub const OK: Self = Self::Status(Cow::Borrowed("OK"));

    pub fn error(cause: impl Display) -> Self {
        Self::Error(format!("ERR {cause}"))
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bulk(Bytes::copy_from_slice(text.as_ref()))
    }

    pub fn count(count: usize) -> Self {
        Self::Integer(count as i64)
    }

    /// Reads one RESP2 reply. Nested arrays are not supported.
    pub fn read(source: &mut impl BufRead) -> io::Result<Self> {
        match read_line(source)?.as_slice() {
            [b'*', count @ ..] => {
                let items = (0..integer(count).ok_or_else(garbled)?)
                    .map(|_| Self::read_plain(&read_line(source)?, source));
                items.collect::<io::Result<_>>().map(Self::Array)
            }
            line => Self::read_plain(line, source),
        }
    }

    fn read_plain(line: &[u8], source: &mut impl BufRead) -> io::Result<Self> {
        Ok(match line {
            b"$-1" => Self::Null,
            [b'+', text @ ..] => Self::Status(String::from_utf8_lossy(text).into_owned().into()),
            [b'-', text @ ..] => Self::Error(String::from_utf8_lossy(text).into_owned()),
            [b':', digits @ ..] => Self::Integer(integer(digits).ok_or_else(garbled)?),
            [b'$', digits @ ..] => {
                let size = integer(digits)
                    .filter(|size| (0..=MAX_VALUE as i64).contains(size))
                    .ok_or_else(garbled)?;
                let mut bytes = vec![0; size as usize];
                source.read_exact(&mut bytes)?;
                read_line(source)?;
                Self::Bulk(bytes.into())
            }
            _ => return Err(garbled()),
        })
    }
}

impl From<Option<Bytes>> for Reply {
    fn from(value: Option<Bytes>) -> Self {
        value.map_or(Self::Null, Self::Bulk)
    }
}

fn read_line(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    source.take(MAX_LINE).read_until(b'\n', &mut line)?;
    line.strip_suffix(b"\r\n").map(<[u8]>::to_vec).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its reply is not in the Redis protocol")
}
