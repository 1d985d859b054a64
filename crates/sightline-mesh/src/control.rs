//! Where membership and zone ownership are kept.

#[cfg(feature = "etcd")]
mod etcd;
mod local;

use std::fmt::Debug;
use std::time::Duration;

#[cfg(feature = "etcd")]
pub use self::etcd::{Etcd, EtcdOptions};
pub use self::local::LocalControl;
use crate::assignment::{Assignment, Deed, Member, Tenure};
use crate::error::Result;
use crate::id::{NodeId, Zone};

/// How long nodes are given to get new leases, by one that has just got its own or has never heard from them.
pub(crate) const REJOIN_TIME: Duration = Duration::from_secs(5);

/// A change that a node asks for. It shows in a later [`Assignment`], or is lost and asked for again. None is made
/// for a node without a lease.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Sets who has a zone, if its tenure is still what it was, and each new owner has a lease and isn't draining.
    Place {
        /// Which zone.
        zone: Zone,
        /// Its tenure as the node knows it.
        from: Option<Tenure>,
        /// Who is to have it, or `None` to release it.
        to: Option<Deed>,
    },
    /// Marks the node as draining.
    Drain,
    /// Sets where a gateway's clients can be sent, and the hash of its certificate if that is pinned.
    Advertise(Option<String>, Option<String>),
    /// Puts out a member that has no lease, unless the node that asks has only just got its own back.
    Evict(NodeId),
}

/// One node's connection to the control plane: a [`LocalControl`], or etcd. Its methods are the hosts'
/// business, so it is not for implementing elsewhere.
pub trait ControlPlane: Debug + Send {
    /// Makes the node a member under a lease, unless [`Assignment::admit`] refuses it. It may block.
    #[doc(hidden)]
    fn join(&mut self, now: Duration, member: Member) -> Result<NodeId>;

    /// Renews the lease, and returns the assignment if it has changed. It never blocks. A node that stops
    /// calling it loses its lease, and gets another when it calls again, unless it has been put out.
    #[doc(hidden)]
    fn poll(&mut self, now: Duration) -> Option<Assignment>;

    /// Asks for a change. It never blocks.
    #[doc(hidden)]
    fn request(&mut self, request: Request);

    /// Ceases to be a member at once.
    #[doc(hidden)]
    fn leave(&mut self);
}
