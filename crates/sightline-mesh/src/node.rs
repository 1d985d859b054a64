//! What a driver does with a worker or a gateway.

use std::time::Duration;

use crate::assignment::Assignment;
use crate::error::Result;
use crate::id::NodeId;

/// The side of a [`Worker`](crate::Worker) or a [`Gateway`](crate::Gateway) that faces the other nodes.
///
/// A *link* carries whole messages both ways, in order, until it breaks. Every worker needs one to every
/// other node. `now` is the time since a start that all nodes share, such as the Unix epoch.
pub trait Node {
    /// Takes in the control plane's newest state. Fails with [`Error::Fenced`](crate::Error::Fenced) if this
    /// node is no longer in it.
    fn assign(&mut self, assignment: Assignment) -> Result<()>;

    /// A link has opened, in place of any earlier one to that node. Close it if it is refused.
    fn link_up(&mut self, peer: NodeId) -> Result<()>;

    /// A link has broken. Whatever was on its way may be lost.
    fn link_down(&mut self, peer: NodeId);

    /// Takes in a message from a link. Close the link if it is refused.
    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()>;

    /// The messages to send, in order.
    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)>;
}

/// How much a node keeps, so that tests can tell that nothing grows with uptime.
pub(crate) struct Footprint {
    /// Of entities, players and mail.
    pub(crate) records: usize,
    pub(crate) topics: usize,
}
