//! Runs the `sightline` binary as a user would.

mod bench;
mod config;
mod crowd;
mod demo;
mod drawn;
mod explain;
mod logs;
mod mesh;
mod network;
mod outputs;
mod plausibility;
mod reading;
mod refusals;
mod replay;
mod scratch;
#[cfg(unix)]
mod signals;
mod walls;
