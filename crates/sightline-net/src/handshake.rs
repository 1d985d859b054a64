//! The first message in each direction, as laid out in `docs/network.md`.

use std::fmt;

use sightline::{PROTOCOL_VERSION, PlayerId};

use crate::alternate::{self, Alternate};
use crate::closed::{CloseReason, Closed};
use crate::crypto;

/// As much as web servers allow a header, which is what login services keep their tokens within.
pub(crate) const MAX_HELLO_SIZE: usize = 8192;
/// The least that the engine works with.
pub(crate) const MIN_DATAGRAM_SIZE: u32 = 512;
/// A client's last message. Unlike a close, it can't overtake the others or be lost.
pub(crate) const GOODBYE: &[u8] = &[];
/// A server's message which says that its next is a list of alternates, and not a payload.
pub(crate) const ALTERNATES_FOLLOW: &[u8] = &[];

/// More than a listener issues. It bounds what one keeps of a ticket that comes from elsewhere.
const MAX_TICKET_SIZE: usize = 128;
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

/// The secret with which a client resumes, since its token is spent. It starts with its player's id and a dot, so that
/// another gateway knows whom to ask about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Ticket(String);

impl Ticket {
    pub(crate) fn generate(player: PlayerId) -> Self {
        Self(format!("{}.{}", player.0, crypto::random_text()))
    }

    /// Whose it claims to be, unless no listener can have issued it.
    pub(crate) fn player(&self) -> Option<PlayerId> {
        let (player, _) = self.0.split_once('.').filter(|_| self.0.len() <= MAX_TICKET_SIZE)?;
        player.parse().ok().map(PlayerId)
    }

    pub(crate) fn digest(&self) -> [u8; 32] {
        crypto::sha256(self.0.as_bytes())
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
    pub(crate) alternates: Vec<Alternate>,
    pub(crate) ticket: Ticket,
}

impl Acceptance {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let alternates = alternate::encode_list(&self.alternates);
        [&self.player.0.to_le_bytes()[..], &alternates, self.ticket.0.as_bytes()].concat()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Closed> {
        let (player, mut rest) =
            bytes.split_first_chunk().ok_or_else(|| Closed::malformed("the acceptance is truncated"))?;
        let alternates = alternate::decode_list(&mut rest)?;
        Ok(Self { player: PlayerId(u64::from_le_bytes(*player)), alternates, ticket: Ticket(text(rest)?) })
    }
}

fn text(bytes: &[u8]) -> Result<String, Closed> {
    String::from_utf8(bytes.to_vec()).map_err(|_| Closed::malformed("the handshake's text is not UTF-8"))
}
