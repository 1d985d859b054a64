//! The HTTP request and response with which a WebSocket opens, as in RFC 6455.

use std::io::{ErrorKind, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use httparse::{EMPTY_HEADER, Header, Status};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use tungstenite::protocol::Role;

use super::tunnel::Tunnel;
use crate::closed::{CloseReason, Closed};

/// A browser sends the cookies of the game's whole domain.
pub(super) const MAX_HEAD_SIZE: usize = 32 << 10;
pub(super) const MAX_HEADERS: usize = 100;
pub(super) const FULL: &str = "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n";
const NOT_A_WEBSOCKET: &str = "HTTP/1.1 426 Upgrade Required\r\nUpgrade: websocket\r\nConnection: Upgrade, close\r\n\
    Sec-WebSocket-Version: 13\r\nContent-Length: 0\r\n\r\n";

pub(super) struct Upgrade {
    /// A client's. The server proves with it that it has understood.
    key: Option<String>,
    head: Vec<u8>,
}

impl Upgrade {
    pub(super) fn server() -> Self {
        Self { key: None, head: Vec::new() }
    }

    /// Writes the request.
    pub(super) fn client(host: &str, tunnel: &mut Tunnel) -> Self {
        let key = BASE64_STANDARD.encode(crate::crypto::random::<16>());
        let _ = write!(
            tunnel,
            "GET / HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
             Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n"
        );
        Self { key: Some(key), head: Vec::new() }
    }

    pub(super) fn role(&self) -> Role {
        if self.key.is_some() { Role::Client } else { Role::Server }
    }

    /// Once the WebSocket is open, returns what has arrived of it.
    pub(super) fn advance(&mut self, tunnel: &mut Tunnel) -> Result<Option<Vec<u8>>, Closed> {
        let mut buffer = [0; 4096];
        while self.head.len() < MAX_HEAD_SIZE {
            let size = match tunnel.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Ok(0) => return Err(self.explain(&ErrorKind::ConnectionReset.into(), tunnel)),
                outcome => outcome.map_err(|error| self.explain(&error, tunnel))?,
            };
            self.head.extend_from_slice(&buffer[..size]);
            let end = match &self.key {
                Some(key) => read_response(&self.head, key)?,
                None => answer_request(&self.head, tunnel)?,
            };
            if let Some(end) = end {
                return Ok(Some(self.head.split_off(end)));
            }
        }
        Err(Closed::new(
            CloseReason::Oversized,
            format!("HTTP headers are over the limit of {MAX_HEAD_SIZE} bytes"),
        ))
    }

    fn explain(&self, error: &std::io::Error, tunnel: &Tunnel) -> Closed {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
        if let Some(error) = error.get_ref().and_then(|error| error.downcast_ref::<rustls::Error>()) {
            return Closed::new(CloseReason::Tls, error.to_string().trim_start_matches("unexpected error: "));
        }
        match error.kind() {
            _ if self.role() == Role::Server || tunnel.has_read() => Closed::new(CloseReason::Lost, error),
            // A server that has no room spends no handshake on saying so.
            BrokenPipe | ConnectionAborted | ConnectionReset => Closed::turned_away(),
            _ => Closed::new(CloseReason::HandshakeTimeout, format!("no server answered over TCP: {error}")),
        }
    }
}

/// The last header of that name, which is the one that the nearest proxy has added.
pub(super) fn header<'a>(headers: &[Header<'a>], name: &str) -> Option<&'a str> {
    let found = headers.iter().rfind(|header| header.name.eq_ignore_ascii_case(name))?;
    str::from_utf8(found.value).ok().map(str::trim)
}

pub(super) fn asks_for_websocket(headers: &[Header<'_>]) -> bool {
    header(headers, "upgrade").is_some_and(|protocol| protocol.eq_ignore_ascii_case("websocket"))
}

/// Returns the request's size, once it is whole.
fn answer_request(head: &[u8], tunnel: &mut Tunnel) -> Result<Option<usize>, Closed> {
    let mut headers = [EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let parsed = request.parse(head);
    let is_websocket = request.method == Some("GET")
        && asks_for_websocket(request.headers)
        && header(request.headers, "sec-websocket-version") == Some("13");
    match (parsed, header(request.headers, "sec-websocket-key")) {
        (Ok(Status::Partial), _) => Ok(None),
        (Ok(Status::Complete(size)), Some(key)) if is_websocket => {
            let _ = write!(
                tunnel,
                "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
                 Sec-WebSocket-Accept: {}\r\n\r\n",
                proof(key)
            );
            Ok(Some(size))
        }
        _ => {
            let _ = tunnel.write_all(NOT_A_WEBSOCKET.as_bytes());
            Err(Closed::malformed("the request is not for a WebSocket"))
        }
    }
}

/// Returns the response's size, once it is whole.
fn read_response(head: &[u8], key: &str) -> Result<Option<usize>, Closed> {
    let mut headers = [EMPTY_HEADER; MAX_HEADERS];
    let mut response = httparse::Response::new(&mut headers);
    let Status::Complete(size) = response.parse(head).map_err(Closed::malformed)? else { return Ok(None) };
    match response.code.unwrap_or_default() {
        101 if header(response.headers, "sec-websocket-accept") == Some(&proof(key)) => Ok(Some(size)),
        429 | 503 => Err(Closed::turned_away()),
        code => Err(Closed::new(
            CloseReason::HandshakeTimeout,
            format!("the request for a WebSocket was answered with the status {code}"),
        )),
    }
}

fn proof(key: &str) -> String {
    let text = format!("{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()))
}
