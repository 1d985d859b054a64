//! What a listener allows its clients.

use std::time::Duration;

use crate::error::{Error, Result};

/// It has to be below the idle times of both ends, and of any NAT between, and only one is known here.
const MAX_KEEP_ALIVE: Duration = Duration::from_millis(2500);

/// A listener's limits. Start from the default and change fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Players, counting those within their grace time. 4,096 by default.
    pub max_players: usize,
    /// Connections that have not joined yet. 2,048 by default.
    pub max_handshakes: usize,
    /// Those of them from one IPv4 address or IPv6 /64. 512 by default. Only addresses that were proved count,
    /// and a listener asks for proof once it has 256 handshakes, or half of `max_handshakes`.
    pub max_handshakes_per_address: usize,
    /// From a connection's first packet until the game accepts it. 10 s by default.
    pub handshake_time: Duration,
    /// How long a link may be silent before it counts as lost, unless the client allows less. 10 s by default.
    pub idle_time: Duration,
    /// How long a disconnected player's place is kept. 10 s by default.
    pub grace_time: Duration,
    /// The size of a client's reliable message. 128 KiB by default.
    pub max_message_size: usize,
    /// A client's messages and datagrams per second, with two seconds' worth at once. 500 by default.
    pub messages_per_second: u32,
    /// A client's bytes per second, with two seconds' worth and one message at once. 128 KiB by default.
    pub bytes_per_second: u32,
    /// How long a client may leave what it is sent unacknowledged. It is thinned after a fifth of this
    /// time. 15 s by default.
    pub max_stall: Duration,
    /// Bytes of reliable messages that may wait for one client. 4 MiB by default.
    pub max_backlog: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_players: 4096,
            max_handshakes: 2048,
            max_handshakes_per_address: 512,
            handshake_time: Duration::from_secs(10),
            idle_time: Duration::from_secs(10),
            grace_time: Duration::from_secs(10),
            max_message_size: 128 << 10,
            messages_per_second: 500,
            bytes_per_second: 128 << 10,
            max_stall: Duration::from_secs(15),
            max_backlog: 4 << 20,
        }
    }
}

impl Limits {
    /// For how long a connection may be quiet before it is pinged.
    pub(crate) fn keep_alive(&self) -> Duration {
        MAX_KEEP_ALIVE.min(self.idle_time / 4)
    }

    /// A limit of 0 would turn every client away, where its author probably meant no limit.
    pub(crate) fn validate(&self) -> Result<()> {
        let zeros = [
            ("max_players", self.max_players == 0),
            ("max_handshakes", self.max_handshakes == 0),
            ("max_handshakes_per_address", self.max_handshakes_per_address == 0),
            ("handshake_time", self.handshake_time.is_zero()),
            ("idle_time", self.idle_time.as_millis() == 0),
            ("max_message_size", self.max_message_size == 0),
            ("messages_per_second", self.messages_per_second == 0),
            ("bytes_per_second", self.bytes_per_second == 0),
            ("max_stall", self.max_stall.is_zero()),
            ("max_backlog", self.max_backlog == 0),
        ];
        match zeros.into_iter().find(|&(_, is_zero)| is_zero) {
            Some((name, _)) => Err(Error::Invalid(format!("the limit \"{name}\" is 0, but must be more"))),
            None => Ok(()),
        }
    }
}
