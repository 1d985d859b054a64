//! Puts a [`sightline::Server`] on the network. Native clients connect over QUIC and browsers over
//! WebTransport, on one UDP port, and both fall back to WebSocket over TCP. Every call is synchronous, and none in a
//! game's loop waits for the network.
//!
//! ```
//! use std::time::{Duration, Instant};
//!
//! use sightline::{Client, Config, Server, Spawn};
//! use sightline_net::{Admission, Certificate, Connection, Credential, PlayerEvent, Listener, ListenerOptions, Target, Trust};
//!
//! let certificate = Certificate::generate()?;
//! let trust = Trust::pinned(certificate.hash());
//! let mut listener = Listener::bind(ListenerOptions::new(certificate, Admission::open()))?;
//! let mut server = Server::new(Config::default())?;
//!
//! let target = Target::new(&listener.address().to_string(), &trust)?;
//! let mut connection = Connection::open(&target, Credential::Name("Ada".into()))?;
//! let mut client = Client::new();
//!
//! let start = Instant::now();
//! while client.pawn().is_none() {
//!     for event in listener.receive(&mut server) {
//!         match event {
//!             PlayerEvent::Joining { player, .. } => {
//!                 let pawn = server.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
//!                 listener.accept(&mut server, player, pawn)?;
//!             }
//!             PlayerEvent::Left { pawn: Some(pawn), .. } => server.world_mut().despawn(pawn)?,
//!             _ => {}
//!         }
//!     }
//!     listener.tick(&mut server, start.elapsed());
//!
//!     connection.receive(start.elapsed(), &mut client);
//!     connection.send(&mut client);
//! #   assert_eq!(connection.status().closed(), None);
//!     std::thread::sleep(Duration::from_millis(33));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod alternate;
mod cadence;
mod certificate;
mod closed;
mod connection;
mod crypto;
mod driver;
mod endpoint;
mod error;
mod fleet;
mod framing;
mod handshake;
pub mod http;
mod identity;
pub mod inspector;
mod join;
mod limits;
mod listener;
mod mailbox;
#[cfg(doctest)]
mod manual;
mod metrics;
mod openid;
mod pem;
mod player_secret;
mod players;
mod proof;
mod quic;
mod remote_verifier;
mod renewal;
mod socket;
mod status;
mod thread;
mod token;
mod transport;
mod transport_kind;
mod trust;
mod verifier;
mod web_client;
mod websocket;
mod webtransport;

pub use self::admission::Admission;
pub use self::alternate::Alternate;
pub use self::certificate::{Certificate, CertificateHash};
pub use self::closed::{CloseReason, Closed};
pub use self::connection::Connection;
pub use self::endpoint::target::Target;
pub use self::error::{Error, Result};
pub use self::fleet::Fleet;
pub use self::handshake::Credential;
pub use self::identity::{Account, MAX_ACCOUNT_SIZE, MAX_NAME_SIZE};
pub use self::limits::Limits;
pub use self::listener::{Listener, ListenerOptions};
pub use self::metrics::Metrics;
pub use self::openid::OpenId;
pub use self::player_secret::PlayerSecret;
pub use self::players::event::PlayerEvent;
pub use self::players::session::Session;
pub use self::proof::{Proof, ProofId, Ruling};
pub use self::remote_verifier::RemoteVerifier;
pub use self::status::Status;
pub use self::token::{Claims, MAX_TOKEN_LIFETIME, SigningKey, VerifyingKey};
pub use self::transport_kind::TransportKind;
pub use self::trust::Trust;
pub use self::verifier::{Verification, Verifier};
pub use self::websocket::options::WebSocketOptions;
