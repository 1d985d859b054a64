//! Where membership and zone ownership are kept.

#[cfg(feature = "etcd")]
mod etcd;
mod local;

use std::fmt::Debug;
use std::time::Duration;

#[cfg(feature = "etcd")]
pub use self::etcd::{Etcd, EtcdOptions};
pub use self::local::LocalControl;
use crate::assignment::{Assignment, Member, Tenure};
use crate::error::Result;
use crate::id::{NodeId, Zone};

/// A change that a node asks for. It shows in a later [`Assignment`], or is lost and asked for again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Sets a zone's tenure if it is still what it was, if the node that asks is still a member, and if
    /// the next owner is a member that isn't draining.
    Place {
        /// Which zone.
        zone: Zone,
        /// Its tenure as the node knows it.
        from: Option<Tenure>,
        /// Its next tenure, or `None` to release it.
        to: Option<Tenure>,
    },
    /// Marks the node as draining.
    Drain,
}

/// One node's connection to the control plane: a [`LocalControl`], or etcd. Its methods are the hosts'
/// business, so it is not for implementing elsewhere.
pub trait ControlPlane: Debug + Send {
    /// Makes the node a member under a lease, unless [`Assignment::admit`] refuses it. It may block.
    #[doc(hidden)]
    fn join(&mut self, now: Duration, member: Member) -> Result<NodeId>;

    /// Renews the lease, and returns the assignment if it has changed. It never blocks. A node that stops
    /// calling it loses its lease.
    #[doc(hidden)]
    fn poll(&mut self, now: Duration) -> Option<Assignment>;

    /// Asks for a change. It never blocks.
    #[doc(hidden)]
    fn request(&mut self, request: Request);

    /// Gives up the lease at once.
    #[doc(hidden)]
    fn leave(&mut self);
}
