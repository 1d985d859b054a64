//! A listener and its clients over real QUIC on loopback.

mod admission;
mod certificates;
mod closing;
mod crowd;
mod http;
mod limits;
mod links;
mod quic;
mod raw;
mod relay;
mod resuming;
mod rig;
mod stays;
mod webtransport;
