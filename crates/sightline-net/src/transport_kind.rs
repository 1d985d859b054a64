//! The transports that a native client can choose between.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// What a native client connects over. It prints and parses as `quic` or `websocket`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TransportKind {
    /// Over UDP, where a lost packet holds up nothing else.
    Quic,
    /// Over TLS and TCP, for networks that block UDP.
    WebSocket,
}

impl fmt::Display for TransportKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Quic => "quic",
            Self::WebSocket => "websocket",
        })
    }
}

impl FromStr for TransportKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = [Self::Quic, Self::WebSocket].into_iter().find(|kind| kind.to_string() == text);
        found.ok_or_else(|| Error::invalid("a transport is \"quic\" or \"websocket\""))
    }
}
