//! A listener's address, certificate, admission and limits.

use std::net::SocketAddr;
use std::time::Duration;

use bytemuck::CheckedBitPattern;
use sightline_net::{Admission, Certificate, Limits, VerifyingKey};

use crate::boundary::{Failure, Result, SizePrefixed, Text, duration};

/// What a listener is made from. It needs either a token key or `admit_anyone`.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ListenerOptions {
    /// Set it to the struct's size.
    pub size: u32,
    /// For development: admits anyone as whoever they say they are.
    pub admit_anyone: bool,
    /// The UDP address as IP:PORT, or null for a free port on loopback.
    pub address: Text,
    /// The certificate chain as PEM, or null to generate a certificate that clients pin by its hash.
    pub chain_pem: Text,
    /// The certificate's private key as PEM.
    pub private_key_pem: Text,
    /// The public key that join tokens are checked with, as PEM.
    pub token_key_pem: Text,
    /// A second such key while rotating, or null.
    pub old_token_key_pem: Text,
    /// What a token's `aud` claim must name, or null if it must have none.
    pub token_audience: Text,
}

impl SizePrefixed for ListenerOptions {}

/// What a listener allows its clients. Times are in seconds, and 0 is the default of docs/limits.md.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ListenerLimits {
    /// Set it to the struct's size.
    pub size: u32,
    /// Players, counting those within their grace time.
    pub max_players: u32,
    /// Connections that have not joined yet.
    pub max_handshakes: u32,
    /// Those of them from one IPv4 address or IPv6 /64.
    pub max_handshakes_per_address: u32,
    /// The size of a client's reliable message.
    pub max_message_size: u32,
    /// A client's messages and datagrams per second.
    pub messages_per_second: u32,
    /// A client's bytes per second.
    pub bytes_per_second: u32,
    /// Bytes of reliable messages that may wait for one client.
    pub max_backlog: u32,
    /// From a connection's first packet until the game accepts it.
    pub handshake_time: f64,
    /// How long a link may be silent before it counts as lost.
    pub idle_time: f64,
    /// How long a disconnected player's place is kept. A negative time is not at all.
    pub grace_time: f64,
    /// How long a client may leave what it is sent unacknowledged.
    pub max_stall: f64,
}

impl SizePrefixed for ListenerLimits {}

impl ListenerOptions {
    pub(crate) fn to_net(self) -> Result<sightline_net::ListenerOptions> {
        let options = sightline_net::ListenerOptions::new(self.certificate()?, self.admission()?);
        let Some(address) = self.address.optional("address")? else { return Ok(options) };
        let refuse = |_| Failure::bad_argument(format!("the address \"{address}\" is not IP:PORT"));
        Ok(options.address(address.parse::<SocketAddr>().map_err(refuse)?))
    }

    fn certificate(&self) -> Result<Certificate> {
        match (self.chain_pem.optional("chain_pem")?, self.private_key_pem.optional("private_key_pem")?) {
            (Some(chain), Some(key)) => Ok(Certificate::from_pem(chain, key)?),
            (None, None) => Ok(Certificate::generate()?),
            _ => Err(Failure::bad_argument("give both a certificate chain and its private key, or neither")),
        }
    }

    fn admission(&self) -> Result<Admission> {
        let pems = [
            self.token_key_pem.optional("token_key_pem")?,
            self.old_token_key_pem.optional("old_token_key_pem")?,
        ];
        let keys = pems.into_iter().flatten().map(VerifyingKey::from_pem);
        let keys: Vec<_> = keys.collect::<sightline_net::Result<_>>()?;
        match (self.admit_anyone, keys.is_empty(), self.token_audience.optional("token_audience")?) {
            (true, true, None) => Ok(Admission::open()),
            (false, false, None) => Ok(Admission::tokens(keys)),
            (false, false, Some(audience)) => Ok(Admission::tokens(keys).audience(audience)),
            _ => {
                Err(Failure::bad_argument("either give a token key, or admit anyone with no key or audience"))
            }
        }
    }
}

impl ListenerLimits {
    pub(crate) fn to_net(self) -> Result<Limits> {
        let size = |given: u32, default| if given == 0 { default } else { given as usize };
        let rate = |given: u32, default| if given == 0 { default } else { given };
        let time = |name, given, default| if given == 0.0 { Ok(default) } else { duration(name, given) };

        let mut limits = Limits::default();
        limits.max_players = size(self.max_players, limits.max_players);
        limits.max_handshakes = size(self.max_handshakes, limits.max_handshakes);
        limits.max_handshakes_per_address =
            size(self.max_handshakes_per_address, limits.max_handshakes_per_address);
        limits.max_message_size = size(self.max_message_size, limits.max_message_size);
        limits.max_backlog = size(self.max_backlog, limits.max_backlog);
        limits.messages_per_second = rate(self.messages_per_second, limits.messages_per_second);
        limits.bytes_per_second = rate(self.bytes_per_second, limits.bytes_per_second);
        limits.handshake_time = time("handshake_time", self.handshake_time, limits.handshake_time)?;
        limits.idle_time = time("idle_time", self.idle_time, limits.idle_time)?;
        limits.max_stall = time("max_stall", self.max_stall, limits.max_stall)?;
        limits.grace_time = if self.grace_time < 0.0 {
            Duration::ZERO
        } else {
            time("grace_time", self.grace_time, limits.grace_time)?
        };
        Ok(limits)
    }
}
