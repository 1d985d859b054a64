//! How often each held entity is sent, and how many bytes a viewer may be sent.

mod byte_budget;
mod pace;
mod schedule;

pub(crate) use self::byte_budget::{ByteBudget, Traffic};
pub use self::pace::{Origin, Pace, effective_interval};
pub(crate) use self::schedule::{Schedule, Scratch};
