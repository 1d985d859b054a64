//! A node's place in a running mesh: its lease, its links and its clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use super::LinkOptions;
use super::link::{Link, LinkEvent};
use super::quic::Quic;
use crate::internal::Node;
use crate::{Assignment, ControlPlane, Error, Member, NodeId, Result, Role};

const REDIAL_PERIOD: Duration = Duration::from_millis(100);

pub(super) struct Membership {
    pub(super) id: NodeId,
    pub(super) control: Box<dyn ControlPlane>,
    role: Role,
    assignment: Assignment,
    quic: Quic,
    links: BTreeMap<NodeId, Link>,
    dialling: BTreeSet<NodeId>,
    next_dial: Duration,
    /// One moment on both clocks. From there the monotonic one counts.
    start: (Duration, Instant),
}

impl Membership {
    pub(super) fn join(
        mut member: Member,
        options: &LinkOptions,
        mut control: Box<dyn ControlPlane>,
    ) -> Result<Self> {
        if options.address.ip().is_unspecified() && options.advertised.is_none() {
            let address = options.address;
            return Err(Error::Link(format!("other nodes can't call {address}; advertise another address")));
        }
        let quic = Quic::bind(options.address, &options.key)?;
        member.address = options.advertised.clone().unwrap_or(quic.address()?.to_string());
        member.terms.insert("cluster key".into(), options.key.fingerprint());
        let start = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
        let (role, id) = (member.role, control.join(start.0, member)?);
        quic.listen(id);
        tracing::info!(%id, %role, "joined the mesh");
        let (assignment, links, dialling, next_dial) = Default::default();
        Ok(Self { id, control, role, assignment, quic, links, dialling, next_dial, start })
    }

    pub(super) fn now(&self) -> Duration {
        self.start.0 + self.start.1.elapsed()
    }

    /// Sleeps until the next tick. Workers all tick together and gateways half a tick later, so that a
    /// gateway has one frame from each worker for each of its own ticks.
    pub(super) fn wait(&self, tick_rate: u32) {
        let phase = if self.role == Role::Gateway { 0.5 } else { 0.0 };
        let gone = (self.now().as_secs_f64() * f64::from(tick_rate) - phase).rem_euclid(1.0);
        std::thread::sleep(Duration::from_secs_f64((1.0 - gone) / f64::from(tick_rate)));
    }

    /// Gives the node the news of the control plane and of its links.
    pub(super) fn receive(&mut self, now: Duration, node: &mut impl Node) -> Result<()> {
        if let Some(assignment) = self.control.poll(now) {
            self.links.retain(|&peer, _| !assignment.is_gone(peer));
            self.assignment = assignment.clone();
            node.assign(assignment)?;
        }
        for _ in 0..self.quic.events.len() {
            let Ok(event) = self.quic.events.try_recv() else { break };
            let is_current = |peer, serial| self.links.get(&peer).is_some_and(|link| link.serial == serial);
            match event {
                LinkEvent::Up(peer, link) if node.link_up(peer).is_ok() => _ = self.links.insert(peer, link),
                LinkEvent::Message(peer, serial, message) if is_current(peer, serial) => {
                    if let Err(error) = node.receive(now, peer, &message.bytes) {
                        tracing::warn!(%error, "a link is closed");
                        self.close(peer, node);
                    }
                }
                LinkEvent::Down(peer, serial) if is_current(peer, serial) => self.close(peer, node),
                LinkEvent::HungUp(peer) => _ = self.dialling.remove(&peer),
                _ => {}
            }
        }
        if now >= self.next_dial {
            self.next_dial = now + REDIAL_PERIOD;
            self.dial();
        }
        Ok(())
    }

    /// A link that has fallen too far behind is closed, and the next starts afresh.
    pub(super) fn send(&mut self, node: &mut impl Node) {
        for (peer, message) in node.transmit() {
            if let Some(Err(error)) = self.links.get(&peer).map(|link| link.send(message)) {
                tracing::warn!(%peer, %error, "a link is closed");
                self.close(peer, node);
            }
        }
    }

    /// Whether it has heard of the mesh, and has a link to every worker.
    pub(super) fn is_linked(&self) -> bool {
        let mut workers = self.assignment.nodes(Role::Worker);
        self.assignment.revision > 0
            && workers.all(|worker| worker == self.id || self.links.contains_key(&worker))
    }

    /// Of two nodes, the newer calls.
    fn dial(&mut self) {
        for (&peer, member) in self.assignment.members.range(..self.id) {
            if (self.role == Role::Worker || member.role == Role::Worker) && self.dialling.insert(peer) {
                self.quic.dial(self.id, peer, member.address.clone());
            }
        }
    }

    fn close(&mut self, peer: NodeId, node: &mut impl Node) {
        self.links.remove(&peer);
        node.link_down(peer);
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.control.leave();
    }
}

impl std::fmt::Debug for Membership {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Membership").field("id", &self.id).finish_non_exhaustive()
    }
}
