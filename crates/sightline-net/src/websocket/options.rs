//! Where and how a listener takes WebSockets.

use std::net::SocketAddr;

/// How a listener takes WebSockets, which clients fall back to where they have no UDP.
/// For [`ListenerOptions::websocket`](crate::ListenerOptions::websocket).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WebSocketOptions {
    pub(super) mode: Mode,
    pub(super) forwarded_header: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Mode {
    #[default]
    Tls,
    Development,
    BehindProxy(SocketAddr),
}

impl WebSocketOptions {
    /// Over TLS, on the listener's own address and port number. This is the default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`new`](Self::new), but pages from loopback may also connect without TLS, since a browser can't pin a
    /// generated certificate for a WebSocket. The listener must be on loopback.
    pub fn development() -> Self {
        Self { mode: Mode::Development, ..Self::default() }
    }

    /// Without TLS, at this TCP address, which only a proxy that ends TLS should reach.
    ///
    /// All its clients have the proxy's address, so the limit on handshakes for each address is left to the proxy,
    /// unless there is a [`forwarded_header`](Self::forwarded_header).
    pub fn behind_proxy(address: impl Into<SocketAddr>) -> Self {
        Self { mode: Mode::BehindProxy(address.into()), ..Self::default() }
    }

    /// Behind a proxy, takes a client's address from the last entry of this header, such as `X-Forwarded-For`. Name
    /// only a header that the proxy always sets or appends to, because a client can send any other.
    pub fn forwarded_header(self, name: impl Into<String>) -> Self {
        Self { forwarded_header: Some(name.into()), ..self }
    }
}
