//! A connection's life from hello to close, as a state machine for each end. Neither does I/O or knows which
//! [`Transport`](crate::transport::Transport) it runs on: events and the time go in, and bytes come out.

pub(crate) mod client;
mod comebacks;
mod handshakes;
mod link_monitor;
mod permits;
mod rate_limiter;
pub(crate) mod report_pacer;
pub(crate) mod server;
