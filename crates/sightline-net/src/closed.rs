//! Why a connection ended, in terms that both ends share.

use std::fmt;
use std::time::Duration;

/// How long an orderly close waits for the messages that were sent before it.
pub(crate) const CLOSING_TIME: Duration = Duration::from_secs(2);
/// Longer messages are cut, so that a close always fits one packet.
const MAX_MESSAGE_SIZE: usize = 512;

macro_rules! reasons {
    ($($(#[$doc:meta])* $variant:ident = $code:literal $label:literal,)*) => {
        /// Why a connection ended.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum CloseReason {
            $($(#[$doc])* $variant = $code,)*
        }

        impl CloseReason {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in metrics and logs, such as `expired_token`.
            pub const fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }
        }
    };
}

reasons! {
    /// The link fell silent or broke. The client may reconnect.
    Lost = 0 "lost",
    /// The client left on purpose.
    Goodbye = 1 "goodbye",
    /// The server is stopping.
    Shutdown = 2 "shutdown",
    /// The game put the player out.
    Kicked = 3 "kicked",
    /// The game didn't let the player in.
    Refused = 4 "refused",
    /// The same player connected again.
    Replaced = 5 "replaced",
    /// The server has no room.
    Full = 6 "full",
    /// The two ends speak different versions of the protocol.
    WrongVersion = 7 "wrong_version",
    /// The token is missing, malformed, forged or meant for another server.
    BadToken = 8 "bad_token",
    /// The token's time has passed.
    ExpiredToken = 9 "expired_token",
    /// The token has been used before.
    ReusedToken = 10 "reused_token",
    /// The client tried to resume, but the server no longer keeps its place.
    ExpiredTicket = 11 "expired_ticket",
    /// Joining took too long.
    HandshakeTimeout = 12 "handshake_timeout",
    /// The other end sent something senseless.
    Malformed = 13 "malformed",
    /// A message was over the size limit.
    Oversized = 14 "oversized",
    /// The client sent more than the rate limit.
    Flood = 15 "flood",
    /// The client didn't read what it was sent. It may reconnect.
    TooSlow = 16 "too_slow",
    /// TLS failed, usually because the client doesn't trust the certificate.
    Tls = 17 "tls",
    /// The server asks the client to connect again, to it or to another gateway.
    Reconnect = 18 "reconnect",
}

impl CloseReason {
    /// Its number on the wire.
    pub const fn code(self) -> u32 {
        self as u32
    }

    /// Whether the server keeps the player's place for the grace time, so that reconnecting makes sense.
    pub const fn is_resumable(self) -> bool {
        matches!(self, Self::Lost | Self::TooSlow | Self::Reconnect)
    }

    /// Whether a server that gives this reason first delivers what it has sent.
    pub(crate) const fn is_orderly(self) -> bool {
        matches!(self, Self::Shutdown | Self::Kicked | Self::Replaced | Self::Reconnect)
    }
}

/// How a connection ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closed {
    /// For code to act on.
    pub reason: CloseReason,
    /// For a person to read. It may be the other end's words, and has no control characters.
    pub message: String,
}

impl Closed {
    pub(crate) fn new(reason: CloseReason, message: impl ToString) -> Self {
        let mut message = message.to_string().replace(char::is_control, " ");
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_SIZE));
        Self { reason, message }
    }

    pub(crate) fn malformed(message: impl ToString) -> Self {
        Self::new(CloseReason::Malformed, message)
    }

    /// What a client makes of a refusal that came without words.
    pub(crate) fn turned_away() -> Self {
        Self::new(CloseReason::Full, "the server takes no more connections at the moment")
    }

    pub(crate) fn goodbye() -> Self {
        Self::new(CloseReason::Goodbye, "")
    }

    /// What the other end said. An unknown code reads as a lost link.
    pub(crate) fn received(code: u64, message: &[u8]) -> Self {
        let reason = CloseReason::ALL.iter().find(|reason| u64::from(reason.code()) == code);
        Self::new(*reason.unwrap_or(&CloseReason::Lost), String::from_utf8_lossy(message))
    }

    /// A client's close is a goodbye or a lost link, so that it can't pass for one of the server's in the metrics.
    pub(crate) fn by_client(self) -> Self {
        let reason = if self.reason == CloseReason::Goodbye { self.reason } else { CloseReason::Lost };
        Self { reason, ..self }
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.message.as_str() {
            "" => f.write_str(self.reason.label()),
            message => write!(f, "{message} ({})", self.reason.label()),
        }
    }
}
