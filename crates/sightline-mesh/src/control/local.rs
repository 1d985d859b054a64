//! The control plane of a mesh that lives in one process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{ControlPlane, Request};
use crate::assignment::{Assignment, Member};
use crate::error::Result;
use crate::id::NodeId;

#[derive(Debug, Default)]
struct Store {
    assignment: Assignment,
    renewed_at: BTreeMap<NodeId, Duration>,
}

impl Store {
    fn remove(&mut self, node: NodeId) {
        self.renewed_at.remove(&node);
        self.assignment.revision += u64::from(self.assignment.members.remove(&node).is_some());
    }
}

/// A control plane in memory, which needs no set-up. Give each node a [`connection`](Self::connection).
#[derive(Debug)]
pub struct LocalControl {
    store: Arc<Mutex<Store>>,
    lease: Duration,
    node: NodeId,
    seen: u64,
}

impl LocalControl {
    /// An empty mesh, whose members are dropped when they have not polled for `lease`.
    pub fn new(lease: Duration) -> Self {
        Self { store: Arc::default(), lease, node: NodeId::default(), seen: 0 }
    }

    /// Another connection to the same mesh.
    #[must_use]
    pub fn connection(&self) -> Self {
        Self { store: self.store.clone(), ..Self::new(self.lease) }
    }

    /// How the mesh stands.
    pub fn assignment(&self) -> Assignment {
        self.store().assignment.clone()
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ControlPlane for LocalControl {
    fn join(&mut self, now: Duration, member: Member) -> Result<NodeId> {
        let mut store = self.store();
        store.assignment.admit(&member)?;
        let node = NodeId(store.assignment.newest.0 + 1);
        store.assignment.newest = node;
        store.assignment.members.insert(node, member);
        store.assignment.revision += 1;
        store.renewed_at.insert(node, now);
        drop(store);
        self.node = node;
        Ok(node)
    }

    fn poll(&mut self, now: Duration) -> Option<Assignment> {
        let mut store = self.store();
        while let Some((&lapsed, _)) = store.renewed_at.iter().find(|&(_, &at)| at + self.lease < now) {
            store.remove(lapsed);
        }
        store.renewed_at.entry(self.node).and_modify(|at| *at = now);
        let news = (store.assignment.revision != self.seen).then(|| store.assignment.clone());
        drop(store);
        news.inspect(|assignment| self.seen = assignment.revision)
    }

    fn request(&mut self, request: Request) {
        let assignment = &mut self.store().assignment;
        if let Request::Place { to: Some(tenure), .. } = request
            && !assignment.willing_workers().any(|worker| worker == tenure.owner)
        {
            return;
        }
        let Some(member) = assignment.members.get_mut(&self.node) else { return };
        match request {
            Request::Drain => member.draining = true,
            Request::Place { zone, from, .. } if assignment.zones.get(&zone) != from.as_ref() => return,
            Request::Place { zone, to: Some(tenure), .. } => drop(assignment.zones.insert(zone, tenure)),
            Request::Place { zone, to: None, .. } => drop(assignment.zones.remove(&zone)),
        }
        assignment.revision += 1;
    }

    fn leave(&mut self) {
        self.store().remove(self.node);
    }
}
