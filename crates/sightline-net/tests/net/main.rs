//! A listener and its clients over real QUIC and WebSockets on loopback.

mod admission;
mod certificates;
mod closing;
mod crowd;
mod fallback;
mod firewall;
mod gateways;
mod http;
mod issuer;
mod limits;
mod links;
mod moving;
mod openid;
mod proofs;
mod quic;
mod raw;
mod reconnecting;
mod relay;
mod resuming;
mod rig;
mod stays;
mod threads;
mod verifier;
mod websocket;
mod webtransport;
