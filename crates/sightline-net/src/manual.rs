//! Compiles the Rust in the manual, as doctests.

#[doc = include_str!("../../../docs/network.md")]
mod network {}

#[doc = include_str!("../../../docs/inspector.md")]
mod inspector {}
