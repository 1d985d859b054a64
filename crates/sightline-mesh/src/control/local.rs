//! The control plane of a mesh that lives in one process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{ControlPlane, REJOIN_TIME, Request};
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

    fn set_lapsed(&mut self, node: NodeId, lapsed: bool) {
        let member = self.assignment.members.get_mut(&node);
        self.assignment.revision +=
            u64::from(member.is_some_and(|it| std::mem::replace(&mut it.lapsed, lapsed) != lapsed));
    }

    /// Gives a member whose lease has run out another, if it still fits. Says whether it has.
    fn rejoin(&mut self, node: NodeId) -> bool {
        let Some(member) = self.assignment.members.get(&node).filter(|member| member.lapsed) else {
            return false;
        };
        let fits = self.assignment.admit(member).is_ok();
        if fits {
            self.set_lapsed(node, false)
        } else {
            self.remove(node)
        }
        fits
    }
}

/// A control plane in memory, which needs no set-up. Give each node a [`connection`](Self::connection).
#[derive(Debug)]
pub struct LocalControl {
    store: Arc<Mutex<Store>>,
    lease: Duration,
    node: NodeId,
    seen: u64,
    /// Until when it puts nobody out, and whether that was yet to come at the last poll.
    patient_until: Duration,
    is_patient: bool,
}

impl LocalControl {
    /// An empty mesh, whose members lose their leases when they have not polled for `lease`.
    pub fn new(lease: Duration) -> Self {
        let (store, node, seen, patient_until, is_patient) = Default::default();
        Self { store, lease, node, seen, patient_until, is_patient }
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
        let lapsed = Vec::from_iter(store.renewed_at.extract_if(.., |_, at| *at + self.lease < now));
        lapsed.into_iter().for_each(|(node, _)| store.set_lapsed(node, true));
        let has_rejoined = store.rejoin(self.node);
        if store.assignment.members.contains_key(&self.node) {
            store.renewed_at.insert(self.node, now);
        }
        let news = (store.assignment.revision != self.seen).then(|| store.assignment.clone());
        drop(store);
        if has_rejoined {
            self.patient_until = now + REJOIN_TIME;
        }
        self.is_patient = now < self.patient_until;
        news.inspect(|assignment| self.seen = assignment.revision)
    }

    fn request(&mut self, request: Request) {
        let mut store = self.store();
        let mesh = &mut store.assignment;
        let Some(member) = mesh.members.get_mut(&self.node).filter(|member| !member.lapsed) else { return };
        match request {
            Request::Drain => member.draining = true,
            Request::Advertise(public, pin) => (member.public, member.pin) = (public, pin),
            Request::Evict(node)
                if !self.is_patient && mesh.members.get(&node).is_some_and(|it| it.lapsed) =>
            {
                return store.remove(node);
            }
            Request::Place { zone, from, to } if mesh.zones.get(&zone) == from.as_ref() => {
                let mut newcomers = to.iter().flat_map(|deed| mesh.newcomers(zone, deed));
                if !newcomers.all(|owner| mesh.willing_workers().any(|worker| worker == owner)) {
                    return;
                }
                mesh.set_zone(zone, to);
            }
            Request::Evict(_) | Request::Place { .. } => return,
        }
        mesh.revision += 1;
    }

    fn leave(&mut self) {
        self.store().remove(self.node);
    }
}
