//! Sightline's C interface. `include/sightline.h` and the C# declarations are generated from the public
//! modules, in this order, and `docs/c.md` is the guide.
//!
//! The modules translate, and hold no rule of the engine. They have no `unsafe` block: whatever comes from C
//! arrives in a type of the `boundary` module, which checks all that can be checked.

#![expect(unsafe_code, reason = "exporting a symbol is unsafe, and so is reading the caller's memory")]

mod boundary;
mod warnings;

pub mod library;
pub mod status;
pub mod values;

pub mod server;
pub mod traffic;

pub mod entities;
pub mod poses;
pub mod properties;
pub mod spawns;
pub mod state;

pub mod ability;
pub mod events;

pub mod authorizer;
pub mod explain;
pub mod interest;
pub mod viewer;
pub mod walls;

pub mod client;

pub mod changes;
pub mod figures;
pub mod prediction;
pub mod replicas;
pub mod spectating;
pub mod world_state;

pub mod connection;
pub mod listener;
pub mod listener_options;
pub mod players;
pub mod token;
pub mod verifications;
pub mod verifier;

pub use self::boundary::{Context, Count, Handle, In, Java, Out, Raw, Stride, Text};
