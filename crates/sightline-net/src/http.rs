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

pub use self::request::Request;
pub use self::response::Response;
pub use self::routes::Routes;
use crate::error::{Error, Result};

/// Each has a thread. One more is closed at once.
const MAX_CONNECTIONS: usize = 64;
/// For a whole request to arrive, and for each part of the response to be taken.
const TIMEOUT: Duration = Duration::from_secs(5);
const INCOMING: Token = Token(0);
const STOP: Token = Token(1);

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

    /// Answers a connection's request, without blocking the caller.
    pub(crate) fn adopt(self: &Arc<Self>, stream: TcpStream) {
        // Every connection's thread holds one reference.
        if Arc::strong_count(self) <= MAX_CONNECTIONS {
            let site = self.clone();
            let _ = thread::Builder::new().spawn(move || site.serve(stream));
        }
    }

    fn listen(self: Arc<Self>, listener: &TcpListener, mut poll: Poll) {
        let mut events = Events::with_capacity(2);
        while !events.iter().any(|event| event.token() == STOP) {
            while let Ok((stream, _)) = listener.accept() {
                self.adopt(stream.into());
            }
            // The timeout retries an accept that failed for want of file descriptors.
            let _ = poll.poll(&mut events, Some(TIMEOUT));
        }
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        match Request::read(&mut stream, TIMEOUT)? {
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
