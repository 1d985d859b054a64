//! One thread's way in for TCP connections: from accepting one until it is known what it is, and whose.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use httparse::{EMPTY_HEADER, Header, Status};
use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};
use rustls::ServerConnection;

use super::acceptor::{Acceptor, Seat};
use super::frame::Framed;
use super::options::Mode;
use super::tunnel::Tunnel;
use super::upgrade::{self, FULL, MAX_HEAD_SIZE, MAX_HEADERS, Upgrade, header};
use crate::transport::Attempt;

/// The others wait in the kernel, where another thread can take them.
const ACCEPTS_PER_ROUND: usize = 4;
/// The first byte of a TLS handshake, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;
const FORBIDDEN: &str = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n";
/// The listening socket's. Connections have the numbers above.
pub(super) const LISTENER: Token = Token(0);

/// A connection on which nothing has been spent.
pub(super) struct Guest {
    pub(super) token: Token,
    pub(super) address: SocketAddr,
    /// Without one it is refused.
    pub(super) seat: Option<Seat>,
    stream: TcpStream,
    since: Instant,
    /// False if the address is a proxy's.
    is_own_address: bool,
    has_tls: bool,
}

pub(super) struct Door {
    pub(super) acceptor: Arc<Acceptor>,
    listener: TcpListener,
    /// Whether connections may wait in the kernel.
    pub(super) is_knocked: bool,
    newest_token: usize,
    /// Those whose first bytes have yet to tell, oldest first.
    lobby: BTreeMap<Token, Guest>,
    attempts: VecDeque<Guest>,
}

impl Door {
    pub(super) fn new(acceptor: Arc<Acceptor>, registry: &Registry) -> io::Result<Self> {
        let (mut listener, lobby, attempts) = (acceptor.share()?, BTreeMap::new(), VecDeque::new());
        registry.register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self { acceptor, listener, is_knocked: true, newest_token: LISTENER.0, lobby, attempts })
    }

    pub(super) fn accept(&mut self, registry: &Registry, now: Instant) {
        for _ in self.attempts.len()..ACCEPTS_PER_ROUND {
            let Some(Ok((mut stream, address))) = self.is_knocked.then(|| self.listener.accept()) else {
                // After a failure, the next sweep tries again.
                self.is_knocked = false;
                return;
            };
            self.newest_token += 1;
            let (token, mode) = (Token(self.newest_token), self.acceptor.options.mode);
            let registered = registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE);
            let (seat, Ok(())) = (self.acceptor.seat(), registered) else { continue };
            let address = SocketAddr::new(address.ip().to_canonical(), address.port());
            let guest =
                Guest { token, address, seat, stream, since: now, is_own_address: true, has_tls: true };
            if mode == Mode::Tls || guest.seat.is_none() {
                self.attempts.push_back(guest);
                continue;
            }
            // A true client speaks at once, so the oldest is the least likely to be one.
            if self.lobby.len() >= self.acceptor.limits.max_handshakes {
                self.lobby.pop_first();
            }
            self.lobby.insert(token, guest);
        }
    }

    /// Looks at what a guest in the lobby has sent, and leaves that in the kernel for whoever takes the guest.
    pub(super) fn inspect(&mut self, token: Token, registry: &Registry) {
        let Some(mut guest) = self.lobby.remove(&token) else { return };
        let (mut bytes, options) = (vec![0; MAX_HEAD_SIZE], &self.acceptor.options);
        let is_local = options.mode == Mode::Development;
        let bytes = match guest.stream.peek(&mut bytes) {
            Ok(size @ 1..) => &bytes[..size],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                return drop(self.lobby.insert(token, guest));
            }
            _ => return,
        };
        guest.has_tls = is_local && bytes[0] == TLS_HANDSHAKE;
        let mut headers = [EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(bytes) {
            Ok(Status::Partial) if bytes.len() < MAX_HEAD_SIZE => {
                return drop(self.lobby.insert(token, guest));
            }
            Ok(Status::Complete(_)) if !is_local => match &options.forwarded_header {
                Some(name) => guest.address = forwarded(request.headers, name).unwrap_or(guest.address),
                None => guest.is_own_address = false,
            },
            Ok(Status::Complete(_)) if upgrade::asks_for_websocket(request.headers) => {
                // Any site could otherwise play on a developer's server, which its certificate's hash prevents.
                if !header(request.headers, "origin").is_none_or(is_local_origin) {
                    return guest.turn_away(FORBIDDEN);
                }
            }
            _ => {
                if let Some(pages) = self.acceptor.pages.get().filter(|_| !guest.has_tls) {
                    let _ = registry.deregister(&mut guest.stream);
                    return pages.adopt(guest.stream.into());
                }
            }
        }
        self.attempts.push_back(guest);
    }

    pub(super) fn sweep(&mut self, now: Instant) {
        let handshake_time = self.acceptor.limits.handshake_time;
        while let Some(oldest) = self.lobby.first_entry().filter(|it| now - it.get().since > handshake_time) {
            oldest.remove();
        }
        self.is_knocked = true;
    }

    /// TCP has validated the address already.
    pub(super) fn next_attempt(&self) -> Option<Attempt> {
        let guest = self.attempts.front()?;
        Some(Attempt { address: guest.address, is_validated: guest.is_own_address, may_retry: false })
    }

    pub(super) fn take_attempt(&mut self) -> Option<Guest> {
        self.attempts.pop_front()
    }
}

impl Guest {
    pub(super) fn admit(self, acceptor: &Acceptor) -> Result<Framed, rustls::Error> {
        let tls = self.has_tls.then(|| ServerConnection::new(acceptor.tls.clone())).transpose()?;
        Ok(Framed::new(Tunnel::new(self.stream, tls.map(Into::into)), Upgrade::server()))
    }

    pub(super) fn refuse(self) {
        if !self.has_tls {
            self.turn_away(FULL);
        }
    }

    /// It reads the request first, or the close would be a reset.
    fn turn_away(mut self, response: &str) {
        let _ = self.stream.read(&mut vec![0; MAX_HEAD_SIZE]);
        let _ = self.stream.write(response.as_bytes());
    }
}

/// Entries before the last may be the client's own invention.
fn forwarded(headers: &[Header<'_>], name: &str) -> Option<SocketAddr> {
    let entry = header(headers, name)?.rsplit(',').next()?.trim();
    let address = entry.parse().or_else(|_| entry.parse().map(|ip: IpAddr| SocketAddr::new(ip, 0))).ok()?;
    Some(SocketAddr::new(address.ip().to_canonical(), address.port()))
}

fn is_local_origin(origin: &str) -> bool {
    let origin = origin.parse::<http::Uri>().unwrap_or_default();
    let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
