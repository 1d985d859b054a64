//! A listener's address, certificate, admission and limits.

use std::net::SocketAddr;
use std::time::Duration;

use bytemuck::CheckedBitPattern;
use sightline_net::{
    Admission, Certificate, Limits, OpenId, PlayerSecret, Verifier, VerifyingKey, WebSocketOptions,
};

use crate::boundary::{Failure, Result, SizePrefixed, Text, duration};

/// What a listener is made from. It needs exactly one of a token key, `openid_issuer`, `verifies_tokens` and
/// `admit_anyone`.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ListenerOptions {
    /// Set it to the struct's size.
    pub size: u32,
    /// For development: admits anyone as whoever they say they are.
    pub admit_anyone: bool,
    /// The address for UDP and TCP as IP:PORT, or null for a free port on loopback.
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
    /// The OpenID Connect issuer whose tokens it takes, or null. It needs `token_audience` and `player_secret`.
    pub openid_issuer: Text,
    /// Where that issuer's keys are, or null to discover that.
    pub openid_jwks_url: Text,
    /// At least 16 random characters, which turn subjects into players' ids. Every server needs the same, for good.
    pub player_secret: Text,
    /// The TCP address as IP:PORT at which to take WebSockets from a proxy that ends TLS, or null.
    pub proxy_address: Text,
    /// The header in which that proxy gives a client's address, or null.
    pub forwarded_header: Text,
    /// How many threads share the connections, or 0 for half the cores and at most 16.
    pub net_threads: u32,
    /// How it takes WebSockets without a proxy.
    pub websocket: WebSocketMode,
    /// Whether the game checks tokens itself, with `sightline_listener_take_verifications`.
    pub verifies_tokens: bool,
}

/// How a listener takes WebSockets.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum WebSocketMode {
    /// Over TLS, on its own port number.
    Tls = 0,
    /// Likewise, and from pages on loopback without TLS. The listener must be on loopback.
    Development = 1,
    /// Not at all, so it opens no TCP port.
    Off = 2,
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
    pub(crate) fn to_net(self) -> Result<(sightline_net::ListenerOptions, Option<Verifier>)> {
        let (certificate, (admission, verifier)) = (self.certificate()?, self.admission()?);
        let mut options =
            sightline_net::ListenerOptions::new(certificate, admission).websocket(self.websocket()?);
        if let Some(address) = self.address.optional("address")? {
            options = options.address(socket_address(address)?);
        }
        if self.net_threads != 0 {
            options = options.net_threads(self.net_threads as usize);
        }
        Ok((options, verifier))
    }

    fn websocket(&self) -> Result<Option<WebSocketOptions>> {
        let header = self.forwarded_header.optional("forwarded_header")?;
        match (self.websocket, self.proxy_address.optional("proxy_address")?, header) {
            (WebSocketMode::Tls, Some(address), header) => {
                let options = WebSocketOptions::behind_proxy(socket_address(address)?);
                Ok(Some(header.into_iter().fold(options, WebSocketOptions::forwarded_header)))
            }
            (WebSocketMode::Tls, None, None) => Ok(Some(WebSocketOptions::new())),
            (WebSocketMode::Development, None, None) => Ok(Some(WebSocketOptions::development())),
            (WebSocketMode::Off, None, None) => Ok(None),
            (_, None, Some(_)) => Err(Failure::bad_argument("a forwarded header needs a proxy address")),
            (_, Some(_), _) => {
                Err(Failure::bad_argument("give a proxy address or a WebSocket mode, not both"))
            }
        }
    }

    fn certificate(&self) -> Result<Certificate> {
        match (self.chain_pem.optional("chain_pem")?, self.private_key_pem.optional("private_key_pem")?) {
            (Some(chain), Some(key)) => Ok(Certificate::from_pem(chain, key)?),
            (None, None) => Ok(Certificate::generate()?),
            _ => Err(Failure::bad_argument("give both a certificate chain and its private key, or neither")),
        }
    }

    fn admission(&self) -> Result<(Admission, Option<Verifier>)> {
        let pems = [
            self.token_key_pem.optional("token_key_pem")?,
            self.old_token_key_pem.optional("old_token_key_pem")?,
        ];
        let keys = pems.into_iter().flatten().map(VerifyingKey::from_pem);
        let keys: Vec<_> = keys.collect::<sightline_net::Result<_>>()?;
        let (audience, openid) = (self.token_audience.optional("token_audience")?, self.openid()?);
        match (self.admit_anyone, self.verifies_tokens, !keys.is_empty(), openid, audience) {
            (true, false, false, None, None) => Ok((Admission::open(), None)),
            (false, true, false, None, None) => {
                let (verifier, admission) = Verifier::with_admission();
                Ok((admission, Some(verifier)))
            }
            (false, false, true, None, _) => {
                Ok((audience.into_iter().fold(Admission::tokens(keys), Admission::audience), None))
            }
            (false, false, false, Some(openid), _) => Ok((openid.admission()?, None)),
            _ => Err(Failure::bad_argument(
                "either give a token key or an issuer, or verify tokens or admit anyone with no key or audience",
            )),
        }
    }

    fn openid(&self) -> Result<Option<OpenId>> {
        let jwks_url = self.openid_jwks_url.optional("openid_jwks_url")?;
        if jwks_url.is_none() && self.openid_issuer.optional("openid_issuer")?.is_none() {
            return Ok(None);
        }
        let secret = PlayerSecret::new(self.player_secret.read("player_secret")?)?;
        let (issuer, audience) =
            (self.openid_issuer.read("openid_issuer")?, self.token_audience.read("token_audience")?);
        Ok(Some(jwks_url.into_iter().fold(OpenId::new(issuer, audience, secret), OpenId::jwks_url)))
    }
}

fn socket_address(text: &str) -> Result<SocketAddr> {
    text.parse().map_err(|_| Failure::bad_argument(format!("the address \"{text}\" is not IP:PORT")))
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
