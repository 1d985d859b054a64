//! A node's place in a running mesh: its lease, its links and its clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::LinkOptions;
use super::clock::Clock;
use super::link::{Link, LinkEvent};
use super::quic::Quic;
use crate::assignment::{Assignment, Member};
use crate::config::MeshConfig;
use crate::control::ControlPlane;
use crate::error::{Error, Result};
use crate::id::{NodeId, Role};
use crate::node::Node;

const REDIAL_PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Membership {
    pub(super) id: NodeId,
    pub(super) control: Box<dyn ControlPlane>,
    pub(super) clock: Clock,
    role: Role,
    assignment: Assignment,
    quic: Quic,
    links: BTreeMap<NodeId, Link>,
    dialling: BTreeSet<NodeId>,
    next_dial: Duration,
}

impl Membership {
    pub(super) fn join(
        config: &MeshConfig,
        mut member: Member,
        options: &LinkOptions,
        mut control: Box<dyn ControlPlane>,
    ) -> Result<Self> {
        config.validate()?;
        let clock = Clock::new(member.role, config.engine.tick_rate);
        if options.address.ip().is_unspecified() && options.advertised.is_none() {
            let address = options.address;
            return Err(Error::Link(format!("other nodes can't call {address}; advertise another address")));
        }
        let quic = Quic::bind(options.address, &options.key)?;
        member.address = options.advertised.clone().unwrap_or(quic.address()?.to_string());
        member.terms.insert("cluster key".into(), options.key.fingerprint());
        let (role, id) = (member.role, control.join(clock.now(), member)?);
        quic.listen(id);
        tracing::info!(%id, %role, "joined the mesh");
        let (assignment, links, dialling, next_dial) = Default::default();
        Ok(Self { id, control, clock, role, assignment, quic, links, dialling, next_dial })
    }

    /// Gives the node what has come from the control plane and over its links.
    pub(super) fn receive(&mut self, now: Duration, node: &mut impl Node) -> Result<()> {
        if let Some(assignment) = self.control.poll(now) {
            self.links.retain(|&peer, _| !assignment.is_gone(peer));
            self.assignment = assignment.clone();
            node.assign(assignment)?;
        }
        for event in self.quic.take_events() {
            let is_current = |peer, link_id| self.links.get(&peer).is_some_and(|link| link.id() == link_id);
            match event {
                LinkEvent::Up(peer, link) if node.link_up(peer).is_ok() => _ = self.links.insert(peer, link),
                LinkEvent::Message(peer, link_id, message) if is_current(peer, link_id) => {
                    if let Err(error) = node.receive(now, peer, &message.bytes) {
                        tracing::warn!(%error, "a link is closed");
                        self.close(peer, node);
                    }
                }
                LinkEvent::Down(peer, link_id) if is_current(peer, link_id) => self.close(peer, node),
                LinkEvent::DialEnded(peer) => _ = self.dialling.remove(&peer),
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
