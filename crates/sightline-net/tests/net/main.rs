//! A listener and its clients over real QUIC on loopback.

mod admission;
mod certificates;
mod closing;
mod http;
mod limits;
mod links;
mod quic;
mod raw;
mod reconnecting;
mod relay;
mod resuming;
mod rig;
mod stays;
mod webtransport;
