//! A listener's TCP socket, and what its threads share in taking WebSockets from it.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, OnceLock};

use rustls::ServerConfig;
use rustls::server::ResolvesServerCert;
use socket2::Type;

use super::options::{Mode, WebSocketOptions};
use super::peer::Liveness;
use crate::error::{Error, Result};
use crate::http::{Routes, Site};
use crate::limits::Limits;
use crate::{crypto, socket};

pub(super) const ALPN: &[u8] = b"http/1.1";
/// Of the files that the process may open, at most this many, or half, are kept for the game.
const RESERVED_FILES: u64 = 1024;

/// Counts as one of a listener's TCP connections until it is dropped.
pub(super) type Seat = Arc<()>;

pub(crate) struct Acceptor {
    listener: TcpListener,
    pub(crate) address: SocketAddr,
    pub(super) options: WebSocketOptions,
    pub(super) limits: Limits,
    pub(super) tls: Arc<ServerConfig>,
    pub(super) pages: OnceLock<Arc<Site>>,
    seats: Seat,
    max_seats: usize,
}

impl Acceptor {
    /// Opens the TCP port that goes with a listener's UDP address.
    pub(crate) fn bind(
        udp: SocketAddr,
        options: WebSocketOptions,
        limits: &Limits,
        certificate: Arc<dyn ResolvesServerCert>,
    ) -> Result<Self> {
        let address = match (options.mode, &options.forwarded_header) {
            (_, Some(name)) if http::HeaderName::try_from(name).is_err() => {
                return Err(Error::Invalid(format!("{name:?} is not the name of an HTTP header")));
            }
            (Mode::BehindProxy(address), _) => address,
            (_, Some(_)) => return Err(Error::invalid("a forwarded header is trusted only behind a proxy")),
            (Mode::Development, _) if !udp.ip().is_loopback() => {
                return Err(Error::Invalid(format!(
                    "WebSockets for development need loopback, and not {udp}"
                )));
            }
            _ => udp,
        };
        let mut tls = crypto::server_tls(certificate)?;
        tls.alpn_protocols = vec![ALPN.to_vec()];
        let (listener, address) = listen(address).map_err(|error| Error::socket(address, error))?;
        let max_seats = allow_files(limits.max_players.saturating_add(limits.max_handshakes));
        let (limits, pages, seats) = (limits.clone(), OnceLock::new(), Seat::default());
        Ok(Self { listener, address, options, limits, tls: tls.into(), pages, seats, max_seats })
    }

    pub(crate) fn serve_pages(&self, routes: Routes) -> Result<()> {
        if self.options.mode != Mode::Development {
            return Err(Error::invalid("only a listener with WebSockets for development serves pages"));
        }
        self.pages.set(Site::local(routes)).map_err(|_| Error::invalid("the listener has its pages already"))
    }

    /// Another handle to the socket, for one more thread.
    pub(super) fn share(&self) -> io::Result<mio::net::TcpListener> {
        let listener = self.listener.try_clone()?;
        listener.set_nonblocking(true)?;
        Ok(mio::net::TcpListener::from_std(listener))
    }

    /// `None` if one more connection would take the files that the game needs.
    pub(super) fn seat(&self) -> Option<Seat> {
        (Arc::strong_count(&self.seats) <= self.max_seats).then(|| self.seats.clone())
    }

    pub(super) fn liveness(&self) -> Liveness {
        Liveness { idle_time: self.limits.idle_time, keep_alive: Some(self.limits.keep_alive()) }
    }
}

fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = socket::group::open(address, Type::STREAM)?;
    // A restart must not wait for the former connections to time out. On Windows this would share the port instead.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(4096)?;
    let listener = TcpListener::from(socket);
    listener.local_addr().map(|address| (listener, address))
}

/// Raises the process's soft limit on open files, which is often 1,024, to have room for this many connections.
/// Returns how many it has room for.
pub(crate) fn allow_files(connections: usize) -> usize {
    let wanted = (connections as u64).saturating_add(RESERVED_FILES);
    let allowed = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted);
    let room = usize::try_from(allowed - RESERVED_FILES.min(allowed / 2)).unwrap_or(usize::MAX);
    if room < connections {
        tracing::warn!(allowed, room, "the limit on open files leaves room for fewer WebSockets than wanted");
    }
    room
}
