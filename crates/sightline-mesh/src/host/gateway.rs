//! A gateway on the network.

use std::time::Duration;

use sightline::{Authorizer, PlayerId};
use sightline_net::{Listener, PlayerEvent};

use super::LinkOptions;
use super::membership::Membership;
use crate::assignment::Member;
use crate::config::MeshConfig;
use crate::control::ControlPlane;
use crate::error::Result;
use crate::gateway::{Gateway, Notice};
use crate::id::NodeId;
use crate::message::Dismissal;

/// Runs a [`Gateway`] in real time, between a [`Listener`] and the workers. Dropping it closes its clients'
/// connections, and their pawns wait for the grace time.
#[derive(Debug)]
pub struct GatewayHost {
    gateway: Gateway,
    listener: Listener,
    membership: Membership,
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
        let member = Member::gateway(&config, authorizer.is_some());
        let membership = Membership::join(&config, member, links, Box::new(control))?;
        let mut gateway = Gateway::new(membership.id, config)?;
        gateway.server_mut().set_authorizer(authorizer);
        Ok(Self { gateway, listener, membership })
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
        &self.listener
    }

    /// The clients' end, to change its certificate.
    pub fn listener_mut(&mut self) -> &mut Listener {
        &mut self.listener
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
        for notice in self.gateway.notices() {
            self.handle_notice(notice)?;
        }
        let unread = self.gateway.with_unread_messages().collect();
        for event in self.listener.receive_relayed(self.gateway.server_mut(), unread) {
            match event {
                PlayerEvent::Joining { player, name, account, .. } => {
                    self.gateway.join(player, &name, account)
                }
                PlayerEvent::Resumed { player, .. } => self.resume(player)?,
                PlayerEvent::Left { player, .. } => self.gateway.leave(player),
                _ => {}
            }
        }
        self.gateway.update(now);
        self.membership.send(&mut self.gateway);
        self.listener.tick(self.gateway.server_mut(), now);
        Ok(self.membership.clock.now() - now)
    }

    fn resume(&mut self, player: PlayerId) -> Result<()> {
        let Some(session) = self.listener.session(player) else { return Ok(()) };
        self.gateway.join(player, session.name(), session.account().cloned());
        self.gateway.attach(player, session.viewer())
    }

    fn handle_notice(&mut self, notice: Notice) -> Result<()> {
        match notice {
            Notice::Admitted(player) => match self.listener.accept(self.gateway.server_mut(), player, None) {
                Ok(viewer) => self.gateway.attach(player, viewer)?,
                // A player who has resumed has its viewer already.
                Err(_) if self.gateway.viewer(player).is_some() => {}
                Err(_) => self.gateway.leave(player),
            },
            Notice::Dismissed(player, Dismissal::Replaced) => {
                self.listener.close_as_replaced(self.gateway.server_mut(), player);
            }
            Notice::Dismissed(player, Dismissal::Refused(reason) | Dismissal::Kicked(reason)) => {
                if !self.listener.refuse(player, &reason) {
                    self.listener.kick(self.gateway.server_mut(), player, &reason);
                }
            }
        }
        Ok(())
    }
}
