//! A gateway on the network.

use std::time::Duration;

use sightline::Authorizer;
use sightline_net::{Alternate, Listener, PlayerEvent};

use super::LinkOptions;
use super::membership::Membership;
use crate::assignment::Member;
use crate::config::MeshConfig;
use crate::control::{ControlPlane, Request};
use crate::error::Result;
use crate::gateway::{Gateway, Notice};
use crate::id::{NodeId, Role};
use crate::message::Dismissal;

/// Runs a [`Gateway`] in real time, between a [`Listener`] and the workers.
///
/// Dropping it has its clients move to another gateway with their pawns. If the mesh has no other, they are told that it
/// is shutting down.
#[derive(Debug)]
pub struct GatewayHost {
    gateway: Gateway,
    /// It is taken only when the host is dropped.
    listener: Option<Listener>,
    membership: Membership,
    public: Option<String>,
    next_review: Duration,
    /// That of the assignment whose gateways the clients know.
    revision: u64,
}

impl GatewayHost {
    /// Opens its port for nodes and joins the mesh. Start ticking within the lease time.
    pub fn join(
        config: MeshConfig,
        links: &LinkOptions,
        control: impl ControlPlane + 'static,
        listener: Listener,
        authorizer: Option<Authorizer>,
    ) -> Result<Self> {
        let mut member = Member::gateway(&config, authorizer.is_some());
        (member.public, member.pin) = advertisement(&listener, links.public.as_deref());
        let membership = Membership::join(&config, member, links, Box::new(control))?;
        let mut gateway = Gateway::new(membership.id, config)?;
        gateway.server_mut().set_authorizer(authorizer);
        Ok(Self {
            gateway,
            listener: Some(listener),
            membership,
            public: links.public.clone(),
            revision: 0,
            next_review: Duration::ZERO,
        })
    }

    /// Its id in the mesh.
    pub fn id(&self) -> NodeId {
        self.membership.id
    }

    /// The gateway.
    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// The clients' end.
    pub fn listener(&self) -> &Listener {
        self.listener.as_ref().expect("it has not been dropped")
    }

    /// The clients' end, to change its certificate.
    pub fn listener_mut(&mut self) -> &mut Listener {
        self.ends().1
    }

    /// Re-tests all that viewers hold. Call it when the authorization callback's answers have changed.
    pub fn revalidate(&mut self) {
        self.gateway.server_mut().revalidate();
    }

    /// Whether it has a link to every worker.
    pub fn is_linked(&self) -> bool {
        self.membership.is_linked()
    }

    /// Sleeps until the next tick is due, runs it, and returns how long that took.
    pub fn tick(&mut self) -> Result<Duration> {
        let now = self.membership.clock.wait();
        self.membership.receive(now, &mut self.gateway)?;
        self.advertise(now);
        self.name_alternates();
        let mut time = self.gateway.play(now);
        loop {
            self.serve(now, time)?;
            time = time.and_then(|_| self.gateway.play(now));
            if time.is_none() {
                return Ok(self.membership.clock.now() - now);
            }
        }
    }

    fn ends(&mut self) -> (&mut Gateway, &mut Listener) {
        (&mut self.gateway, self.listener.as_mut().expect("it has not been dropped"))
    }

    /// A generated certificate is renewed now and then, which changes its pin.
    fn advertise(&mut self, now: Duration) {
        if now >= self.next_review
            && let Some(known) = self.gateway.assignment().members.get(&self.id())
        {
            self.next_review = now + Duration::from_secs(1);
            let (public, pin) = advertisement(self.listener(), self.public.as_deref());
            if (&public, &pin) != (&known.public, &known.pin) {
                self.membership.control.request(Request::Advertise(public, pin));
            }
        }
    }

    fn name_alternates(&mut self) {
        let (mesh, id) = (self.gateway.assignment(), self.id());
        if std::mem::replace(&mut self.revision, mesh.revision) != mesh.revision {
            let others = mesh.members.iter().filter(|&(&other, _)| other != id).filter_map(|(_, member)| {
                Some(Alternate {
                    address: member.public.clone()?,
                    pin: member.pin.as_ref().and_then(|pin| pin.parse().ok()),
                })
            });
            let others = others.collect();
            self.listener_mut().set_alternates(others);
        }
    }

    /// Deals with the clients, and ticks the server if there is a `time` for that.
    fn serve(&mut self, now: Duration, time: Option<Duration>) -> Result<()> {
        let (gateway, listener) = self.ends();
        for notice in gateway.notices() {
            handle_notice(gateway, listener, notice)?;
        }
        gateway.rulings().into_iter().for_each(|(proof, ruling)| listener.rule(proof, ruling));
        let unread = gateway.with_unread_messages().collect();
        for event in listener.receive_relayed(gateway.server_mut(), unread) {
            match event {
                PlayerEvent::Joining { player, name, account, .. } => {
                    gateway.join(player, &name, account, listener.ticket_digest(player));
                }
                PlayerEvent::Resumed { player, .. } if let Some(session) = listener.session(player) => {
                    gateway.join(
                        player,
                        session.name(),
                        session.account().cloned(),
                        listener.ticket_digest(player),
                    );
                    gateway.attach(player, session.viewer())?;
                }
                PlayerEvent::Left { player, .. } => gateway.leave(player),
                _ => {}
            }
        }
        listener.take_proofs().into_iter().for_each(|(id, proof)| gateway.vet(now, id, proof));
        self.gateway.update(now).into_iter().for_each(|request| self.membership.control.request(request));
        self.membership.send(&mut self.gateway);
        let (gateway, listener) = self.ends();
        time.into_iter().for_each(|time| listener.tick(gateway.server_mut(), time));
        Ok(())
    }
}

impl Drop for GatewayHost {
    fn drop(&mut self) {
        let has_others = self.gateway.assignment().nodes(Role::Gateway).any(|other| other != self.id());
        self.listener
            .take()
            .filter(|_| has_others)
            .into_iter()
            .for_each(|it| it.drain("this gateway is stopping"));
    }
}

/// Its address and its pin.
fn advertisement(listener: &Listener, public: Option<&str>) -> (Option<String>, Option<String>) {
    let (address, pin) = listener.as_alternate(public).map(|it| (it.address, it.pin)).unzip();
    (address, pin.flatten().map(|pin| pin.to_string()))
}

fn handle_notice(gateway: &mut Gateway, listener: &mut Listener, notice: Notice) -> Result<()> {
    match notice {
        Notice::Admitted(player) => match listener.accept(gateway.server_mut(), player, None) {
            Ok(viewer) => gateway.attach(player, viewer)?,
            // A player who has resumed has its viewer already.
            Err(_) if gateway.viewer(player).is_some() => {}
            Err(_) => gateway.leave(player),
        },
        Notice::Dismissed(player, Dismissal::Replaced) => {
            _ = listener.close_as_replaced(gateway.server_mut(), player)
        }
        Notice::Dismissed(player, Dismissal::Refused(reason) | Dismissal::Kicked(reason)) => {
            if !listener.refuse(player, &reason) {
                listener.kick(gateway.server_mut(), player, &reason);
            }
        }
        Notice::Resynchronise(player) => {
            listener.ask_to_reconnect(gateway.server_mut(), player, "events were lost inside the mesh");
        }
    }
    Ok(())
}
