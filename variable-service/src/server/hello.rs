//! `HELLO`: what a client may ask in it, and what it is told of the server.

use super::errors::quoted;
use crate::protocol::{Reply, integer};

/// The Redis version that the server reports. Clients choose their commands by it.
pub const PROTOCOL_LEVEL: &str = "7.0.0";

/// The options of a `HELLO` request. A field that is `None` leaves its setting unchanged.
#[derive(Default)]
pub struct Hello<'a> {
    pub is_resp3: Option<bool>,
    /// The user and the token.
    pub credentials: Option<[&'a [u8]; 2]>,
    pub name: Option<&'a [u8]>,
}

impl<'a> Hello<'a> {
    pub fn parse(arguments: &[&'a [u8]]) -> Result<Self, Reply> {
        let Some((version, mut options)) = arguments.split_first() else { return Ok(Self::default()) };
        let mut hello = match integer(version) {
            Some(version @ (2 | 3)) => Self { is_resp3: Some(version == 3), ..Self::default() },
            Some(_) => return Err(Reply::Error("NOPROTO unsupported protocol version".into())),
            None => return Err(Reply::error("Protocol version is not an integer or out of range")),
        };
        while let [option, rest @ ..] = options {
            match (option.to_ascii_uppercase().as_slice(), rest) {
                (b"AUTH", [user, token, rest @ ..]) => {
                    (hello.credentials, options) = (Some([*user, *token]), rest)
                }
                (b"SETNAME", [name, rest @ ..]) => (hello.name, options) = (Some(*name), rest),
                _ => {
                    return Err(Reply::error(format_args!(
                        "Syntax error in HELLO option {}",
                        quoted(option)
                    )));
                }
            }
        }
        Ok(hello)
    }
}

pub fn greeting(client: u64, is_resp3: bool) -> Reply {
    let facts = [
        ("server", Reply::text("commander")),
        ("version", Reply::text(PROTOCOL_LEVEL)),
        ("proto", Reply::Integer(if is_resp3 { 3 } else { 2 })),
        ("id", Reply::Integer(client as i64)),
        ("mode", Reply::text("standalone")),
        ("role", Reply::text("master")),
        ("modules", Reply::Array(Vec::new())),
    ];
    Reply::Map(facts.into_iter().flat_map(|(name, fact)| [Reply::text(name), fact]).collect())
}
