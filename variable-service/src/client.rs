//! A small blocking client.

use crate::protocol::{OutputBuffer, Reply};
use bytes::{Buf, Bytes};
use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

const NAMES_PER_REQUEST: usize = 1000;

/// A failure to reach the variable service, or a request that it refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the variable service's URL must have the form redis://default:TOKEN@HOST:PORT")]
    Url,
    #[error("cannot reach the variable service at {address}: {cause}; has its run ended?")]
    Unreachable { address: String, cause: io::Error },
    #[error(
        "the variable service closed the connection: its case or run has ended, or this client fell behind"
    )]
    Closed,
    #[error("lost the variable service: {0}")]
    Lost(io::Error),
    #[error("the variable service refused: {0}")]
    Refused(String),
    #[error("the variable service gave a reply that does not fit the request")]
    Unexpected,
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match cause.kind() {
            UnexpectedEof | ConnectionReset | BrokenPipe => Self::Closed,
            _ => Self::Lost(cause),
        }
    }
}

/// An authenticated, blocking connection to the variable service.
pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(url: &str) -> Result<Self, Error> {
        let parts =
            url.trim().strip_prefix("redis://").and_then(|rest| rest.split_once(':')?.1.split_once('@'));
        let (token, address) = parts.ok_or(Error::Url)?;
        let socket = TcpStream::connect(address)
            .map_err(|cause| Error::Unreachable { address: address.into(), cause })?;
        socket.set_nodelay(true)?;
        let mut client = Self(BufReader::new(socket));
        client.call(&[b"AUTH", token.as_bytes()])?;
        Ok(client)
    }

    pub fn get(&mut self, name: &str) -> Result<Option<Bytes>, Error> {
        value(self.call(&[b"GET", name.as_bytes()])?)
    }

    pub fn set(&mut self, name: &str, value: &[u8]) -> Result<(), Error> {
        self.call(&[b"SET", name.as_bytes(), value]).map(drop)
    }

    /// Waits until the variable is set, and equals `wanted` if that is given. Returns `None` on timeout.
    pub fn wait(
        &mut self,
        name: &str,
        wanted: Option<&[u8]>,
        limit: Duration,
    ) -> Result<Option<Bytes>, Error> {
        let seconds = limit.as_secs_f64().to_string();
        value(self.call(&[&[b"AWAIT", name.as_bytes(), seconds.as_bytes()], wanted.as_slice()].concat())?)
    }

    /// Why a name is unset although it was written, as a clause for an error message.
    pub fn why_unset(&mut self, name: &str) -> Result<Option<String>, Error> {
        Ok(value(self.call(&[b"EXPLAIN", name.as_bytes()])?)?.map(|reason| text(&reason)))
    }

    /// Asks the service to mask secrets in all later replies. Use this for values that will be displayed.
    pub fn mask_secrets(&mut self) -> Result<(), Error> {
        self.call(&[b"CLIENT", b"MASK-SECRETS"]).map(drop)
    }

    /// The matching variables in the order of their names, with secrets masked.
    pub fn list(mut self, pattern: &str) -> Result<Vec<(String, Bytes)>, Error> {
        let names: Vec<Bytes> =
            values(self.call(&[b"KEYS", pattern.as_bytes()])?)?.into_iter().flatten().collect();
        self.mask_secrets()?;
        let mut variables = Vec::new();
        for names in names.chunks(NAMES_PER_REQUEST) {
            let request: Vec<&[u8]> =
                [&b"MGET"[..]].into_iter().chain(names.iter().map(|name| &**name)).collect();
            let pairs = names.iter().zip(values(self.call(&request)?)?);
            variables.extend(pairs.filter_map(|(name, value)| Some((text(name), value?))));
        }
        Ok(variables)
    }

    /// Subscribes to every later write to a matching name, with secrets masked.
    pub fn watch(mut self, pattern: &str) -> Result<Watch, Error> {
        self.mask_secrets()?;
        self.call(&[b"CLIENT", b"NULL-DELETIONS"])?;
        self.call(&[b"PSUBSCRIBE", pattern.as_bytes()])?;
        Ok(Watch(self))
    }

    fn call(&mut self, request: &[&[u8]]) -> Result<Reply, Error> {
        // A request has the form of an array reply.
        let mut output = OutputBuffer::default();
        output.push(&Reply::Array(request.iter().map(Reply::text).collect()));
        self.0.get_mut().write_all(&output.copy_to_bytes(output.remaining()))?;
        self.receive()
    }

    fn receive(&mut self) -> Result<Reply, Error> {
        match Reply::read(&mut self.0)? {
            Reply::Error(error) => {
                Err(Error::Refused(error.split_once(' ').map_or(&*error, |(_, rest)| rest).into()))
            }
            reply => Ok(reply),
        }
    }
}

/// A connection that is subscribed to writes.
pub struct Watch(Client);

impl Watch {
    /// Waits for a write, and gives its name and value: `None` for a deletion.
    pub fn next_write(&mut self) -> Result<(String, Option<Bytes>), Error> {
        match values(self.0.receive()?)?.as_slice() {
            [_, _, Some(name), value] => Ok((text(name), value.clone())),
            _ => Err(Error::Unexpected),
        }
    }
}

fn value(reply: Reply) -> Result<Option<Bytes>, Error> {
    match reply {
        Reply::Bulk(bytes) => Ok(Some(bytes)),
        Reply::Null => Ok(None),
        _ => Err(Error::Unexpected),
    }
}

fn values(reply: Reply) -> Result<Vec<Option<Bytes>>, Error> {
    match reply {
        Reply::Array(items) => items.into_iter().map(value).collect(),
        _ => Err(Error::Unexpected),
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
