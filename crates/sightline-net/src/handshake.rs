//! The first message in each direction, as laid out in `docs/network.md`.

use std::fmt;

use sightline::{PROTOCOL_VERSION, PlayerId};

use crate::closed::{CloseReason, Closed};
use crate::crypto;

/// As much as web servers allow a header, which is what login services keep their tokens within.
pub(crate) const MAX_HELLO_SIZE: usize = 8192;
/// The least that the engine works with.
pub(crate) const MIN_DATAGRAM_SIZE: u32 = 512;
/// A client's last message. Unlike a close, it can't overtake the others or be lost.
pub(crate) const GOODBYE: &[u8] = &[];

const NAME: u8 = 0;
const TOKEN: u8 = 1;
const TICKET: u8 = 2;

/// What a client joins with.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Credential {
    /// A name of its own choosing, for a server with [open admission](crate::Admission::open).
    Name(String),
    /// A join token from the game's login service, or a token for [`OpenId`](crate::OpenId) or a
    /// [`Verifier`](crate::Verifier).
    Token(String),
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.debug_tuple("Name").field(name).finish(),
            Self::Token(_) => f.debug_tuple("Token").finish_non_exhaustive(),
        }
    }
}

/// The secret with which a client resumes, since its token is spent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Ticket(String);

impl Ticket {
    pub(crate) fn generate() -> Self {
        Self(crypto::random_text())
    }
}

/// The client's first message.
pub(crate) enum Hello {
    Join(Credential),
    Resume(Ticket),
}

impl Hello {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let (kind, text) = match self {
            Self::Join(Credential::Name(name)) => (NAME, name),
            Self::Join(Credential::Token(token)) => (TOKEN, token),
            Self::Resume(Ticket(ticket)) => (TICKET, ticket),
        };
        [&PROTOCOL_VERSION.to_le_bytes()[..], &[kind], text.as_bytes()].concat()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Closed> {
        let truncated = || Closed::malformed("the hello is truncated");
        let (version, rest) = bytes.split_first_chunk().ok_or_else(truncated)?;
        let version = u32::from_le_bytes(*version);
        if version != PROTOCOL_VERSION {
            let message = format!(
                "the client speaks protocol version {version}, and the server version {PROTOCOL_VERSION}"
            );
            return Err(Closed::new(CloseReason::WrongVersion, message));
        }
        let (kind, rest) = rest.split_first().ok_or_else(truncated)?;
        match *kind {
            NAME => Ok(Self::Join(Credential::Name(text(rest)?))),
            TOKEN => Ok(Self::Join(Credential::Token(text(rest)?))),
            TICKET => Ok(Self::Resume(Ticket(text(rest)?))),
            _ => Err(Closed::malformed("the hello has an unknown kind of credential")),
        }
    }
}

/// The server's first message.
pub(crate) struct Acceptance {
    pub(crate) player: PlayerId,
    pub(crate) ticket: Ticket,
}

impl Acceptance {
    pub(crate) fn encode(&self) -> Vec<u8> {
        [&self.player.0.to_le_bytes(), self.ticket.0.as_bytes()].concat()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Closed> {
        let (player, ticket) =
            bytes.split_first_chunk().ok_or_else(|| Closed::malformed("the acceptance is truncated"))?;
        Ok(Self { player: PlayerId(u64::from_le_bytes(*player)), ticket: Ticket(text(ticket)?) })
    }
}

fn text(bytes: &[u8]) -> Result<String, Closed> {
    String::from_utf8(bytes.to_vec()).map_err(|_| Closed::malformed("the handshake's text is not UTF-8"))
}
