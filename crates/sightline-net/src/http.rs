//! A small HTTP server for metrics, health checks and tools' pages. It answers `GET` and `HEAD`, one
//! request per connection, without TLS. It is not meant to face the internet.
//!
//! ```
//! use sightline_net::http::{HttpServer, Response, Routes};
//!
//! let routes = Routes::new().get("/greeting", |request| {
//!     Response::text(200, format!("hello, {}", request.query("name").unwrap_or("stranger")))
//! });
//! let server = HttpServer::bind(([127, 0, 0, 1], 0), routes)?;
//! println!("http://{}/greeting?name=Ada", server.address());
//! # Ok::<(), sightline_net::Error>(())
//! ```

mod lobby;
mod request;
mod response;
mod routes;

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token, Waker};

use self::lobby::{Call, Head, Lobby};
pub use self::request::Request;
pub use self::response::Response;
pub use self::routes::Routes;
use crate::error::{Error, Result};

/// Requests that are being answered, each on a thread. One more is hung up on.
const MAX_REQUESTS: usize = 64;
const ACCEPTS_PER_ROUND: usize = 32;
/// For a whole request to arrive, and for each part of the response to be taken.
const TIMEOUT: Duration = Duration::from_secs(5);
const INCOMING: Token = Token(usize::MAX - 1);
const STOP: Token = Token(usize::MAX - 2);

/// Serves [`Routes`] from threads of its own, until it is dropped.
///
/// On loopback it answers only requests whose `Host` is `localhost` or a loopback address, so that a page
/// from elsewhere can't reach it by pointing its own name there.
#[derive(Debug)]
pub struct HttpServer {
    address: SocketAddr,
    stop: Waker,
    thread: Option<JoinHandle<()>>,
}

impl HttpServer {
    /// Opens a TCP port. Port 0 is any free port.
    pub fn bind(address: impl Into<SocketAddr>, routes: Routes) -> Result<Self> {
        let address = address.into();
        Self::start(address, routes).map_err(|error| Error::socket(address, error))
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn start(address: SocketAddr, routes: Routes) -> io::Result<Self> {
        let (mut listener, poll) = (TcpListener::bind(address)?, Poll::new()?);
        let address = listener.local_addr()?;
        poll.registry().register(&mut listener, INCOMING, Interest::READABLE)?;
        let stop = Waker::new(poll.registry(), STOP)?;
        let site = Arc::new(Site { routes, local_only: address.ip().is_loopback() });
        let thread = thread::Builder::new().name("sightline-http".into());
        Ok(Self { address, stop, thread: Some(thread.spawn(move || site.listen(&listener, poll))?) })
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.stop.wake(), self.thread.take()) {
            let _ = thread.join();
        }
    }
}

pub(crate) struct Site {
    routes: Routes,
    local_only: bool,
}

impl Site {
    /// For connections that another's port on loopback has accepted.
    pub(crate) fn local(routes: Routes) -> Arc<Self> {
        Arc::new(Self { routes, local_only: true })
    }

    /// Answers a non-blocking connection whose request has arrived, without blocking the caller.
    pub(crate) fn adopt(self: &Arc<Self>, stream: TcpStream) {
        if let Head::Whole(request) = lobby::read_request(&stream, &mut Vec::new()) {
            self.dispatch((stream, request));
        }
    }

    fn listen(self: Arc<Self>, listener: &TcpListener, mut poll: Poll) {
        let (mut events, mut lobby) = (Events::with_capacity(64), Lobby::default());
        while !events.iter().any(|event| event.token() == STOP) {
            let calls = events.iter().filter_map(|event| lobby.read(event.token(), poll.registry()));
            calls.for_each(|call| self.dispatch(call));
            // A flood of callers must not push out those whose requests have come meanwhile.
            let callers: Vec<_> = (0..ACCEPTS_PER_ROUND).map_while(|_| listener.accept().ok()).collect();
            let has_more = callers.len() == ACCEPTS_PER_ROUND;
            let calls = callers.into_iter().filter_map(|(stream, _)| lobby.admit(stream, poll.registry()));
            calls.for_each(|call| self.dispatch(call));
            // The timeout also retries an accept that failed for want of file descriptors.
            let timeout = lobby.expire(TIMEOUT);
            let _ = poll.poll(&mut events, Some(if has_more { Duration::ZERO } else { timeout }));
        }
    }

    fn dispatch(self: &Arc<Self>, call: Call) {
        if call.1.as_ref().ok().is_none_or(|request| self.routes.is_instant(request)) {
            // A new socket has room for so short an answer.
            let _ = self.serve(call);
        } else if Arc::strong_count(self) <= MAX_REQUESTS {
            // Every request's thread holds one reference.
            let site = self.clone();
            let _ = thread::Builder::new().spawn(move || {
                call.0.set_nonblocking(false)?;
                call.0.set_write_timeout(Some(TIMEOUT))?;
                site.serve(call)
            });
        }
    }

    fn serve(&self, (mut stream, request): Call) -> io::Result<()> {
        stream.set_nodelay(true)?;
        match request {
            Ok(request) => self.answer(&request).write(&mut stream, request.method != "HEAD"),
            Err(refusal) => refusal.write(&mut stream, true),
        }
    }

    fn answer(&self, request: &Request) -> Response {
        if self.local_only && !request.is_for_loopback() {
            return Response::text(403, "the Host header must be localhost or a loopback address\n");
        }
        if !matches!(request.method.as_str(), "GET" | "HEAD") {
            return Response::text(405, "only GET and HEAD are served\n").header("Allow", "GET, HEAD");
        }
        self.routes.answer(request)
    }
}
