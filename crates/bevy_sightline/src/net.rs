//! The built-in network. Insert a [`Listener`] on the server and a [`Connection`] on a client, at any time.
//!
//! A player's session is reported to the server's observers. It starts with [`Joining`], and once accepted always
//! ends with [`Left`].

pub(crate) mod connection;
pub(crate) mod listener;

pub use self::connection::{Connection, StatusChanged};
pub use self::listener::{Disconnected, Joining, Left, Listener, Resumed};
