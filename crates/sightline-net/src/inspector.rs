//! A live map of what each viewer sees and why, served to a browser. It shows hidden state, so it runs only if
//! the game binds it, on loopback unless it has a token.
//!
//! ```
//! use std::time::{Duration, Instant};
//!
//! use sightline::{Config, Server};
//! use sightline_net::inspector::{Inspector, InspectorOptions};
//!
//! let mut server = Server::new(Config::default())?;
//! let mut inspector = Inspector::bind(InspectorOptions::new())?;
//! println!("inspect it at {}", inspector.url());
//!
//! // On every tick:
//! let start = Instant::now();
//! server.tick(Duration::ZERO);
//! inspector.observe(&server, start.elapsed(), &());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotations;
mod history;
mod map;
mod query;
mod site;
mod snapshot;
mod viewers;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use sightline::Server;

pub use self::annotations::{Annotations, Outline};
use self::history::History;
use self::site::PendingQuery;
use self::snapshot::Snapshot;
use self::viewers::Viewers;
use crate::error::{Error, Result};
use crate::http::HttpServer;

const MIN_TOKEN_SIZE: usize = 16;
/// How many pages may wait for a snapshot. One more is told to try again.
const MAX_WAITING: usize = 8;
/// A snapshot is followed by a pause of this many times its cost, however many pages are open.
const PAUSE_FACTOR: u32 = 19;

/// Where an [`Inspector`] listens, and whom it answers.
#[derive(Clone)]
#[must_use]
pub struct InspectorOptions {
    address: SocketAddr,
    token: Option<String>,
}

impl InspectorOptions {
    /// A free port on loopback, without a token.
    pub fn new() -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, 0).into(), token: None }
    }

    /// Listens on this TCP address. Any but a loopback one needs a [`token`](Self::token).
    pub fn address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Shows the world only to those who have this secret: at least 16 letters, digits, `-` or `_`.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    fn check(&self) -> Result<()> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        match &self.token {
            None if !self.address.ip().is_loopback() => Err(Error::invalid(format!(
                "the inspector shows hidden state, so on {} it needs a token; give it one, or use a loopback address",
                self.address
            ))),
            Some(token) if token.len() < MIN_TOKEN_SIZE || !token.bytes().all(is_plain) => {
                Err(Error::invalid(format!(
                    "the inspector's token must be at least {MIN_TOKEN_SIZE} letters, digits, \"-\" or \"_\""
                )))
            }
            _ => Ok(()),
        }
    }
}

impl Default for InspectorOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for InspectorOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InspectorOptions").field("address", &self.address).finish_non_exhaustive()
    }
}

/// Serves the inspector's page until it is dropped.
#[derive(Debug)]
pub struct Inspector {
    http: HttpServer,
    options: InspectorOptions,
    pending: Receiver<PendingQuery>,
    /// With a server's serial, it tells that server from those of other processes.
    bound_at: Duration,
    history: History,
    paused_until: Option<Instant>,
}

impl Inspector {
    /// Opens its port.
    pub fn bind(options: InspectorOptions) -> Result<Self> {
        options.check()?;
        let (queries, pending) = mpsc::sync_channel(MAX_WAITING);
        let http = HttpServer::bind(options.address, site::routes(options.token.as_deref(), queries))?;
        let bound_at = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { http, options, pending, bound_at, history: History::default(), paused_until: None })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.http.address()
    }

    /// The address to open in a browser. It includes the token, if there is one.
    pub fn url(&self) -> String {
        let secret = self.options.token.as_ref().map(|token| format!("#token={token}")).unwrap_or_default();
        format!("http://{}/{secret}", self.address())
    }

    /// Call it after every tick, with how long that took. It answers at most one waiting page, and never waits.
    /// While no page is open it reads neither the server nor the annotations, for which `&()` gives none.
    pub fn observe(&mut self, server: &Server, tick_time: Duration, annotations: &dyn Annotations) {
        self.history.record(server, tick_time);
        if self.paused_until.is_some_and(|until| Instant::now() < until) {
            return;
        }
        self.paused_until = self.pending.try_recv().ok().map(|PendingQuery { query, reply }| {
            let start = Instant::now();
            let ticks = self.history.since(query.since, server.config().tick_rate);
            let run = format!("{}-{}", self.bound_at.as_nanos(), server.serial());
            // The page may have given up.
            let _ = reply.try_send(Snapshot::take(Viewers { server, annotations }, run, &query, ticks));
            Instant::now() + start.elapsed() * PAUSE_FACTOR
        });
    }
}
