//! The clients of a simulated mesh, and the part of a listener that they need.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Channel, Client, PlayerId, ViewerId};

use crate::internal::Notice;
use crate::{Dismissal, Gateway, Result};

#[derive(Debug)]
pub(super) enum Receiver {
    Client(Box<Client>),
    Acknowledger(Box<Acknowledger>),
}

/// The players of one gateway, on perfect links.
#[derive(Debug, Default)]
pub(super) struct Players {
    pub(super) receivers: BTreeMap<PlayerId, Receiver>,
    viewers: BTreeMap<ViewerId, PlayerId>,
    /// What clients have sent, for the server's next tick.
    answers: Vec<(ViewerId, Channel, Vec<u8>)>,
}

impl Players {
    pub(super) fn disconnect(&mut self, gateway: &mut Gateway, player: PlayerId) -> Result<()> {
        self.receivers.remove(&player);
        for (viewer, _) in self.viewers.extract_if(.., |_, one| *one == player) {
            self.answers.retain(|answer| answer.0 != viewer);
            gateway.server_mut().remove_viewer(viewer)?;
        }
        Ok(())
    }

    /// All that a gateway's host does in one tick.
    pub(super) fn serve(
        &mut self,
        now: Duration,
        gateway: &mut Gateway,
        dismissals: &mut Vec<(PlayerId, Dismissal)>,
    ) -> Result<()> {
        for (viewer, channel, bytes) in self.answers.drain(..) {
            gateway.server_mut().receive(viewer, channel, &bytes)?;
        }
        for notice in gateway.notices() {
            match notice {
                Notice::Admitted(player) => {
                    let viewer = gateway.server_mut().add_viewer(None)?;
                    gateway.attach(player, viewer)?;
                    self.viewers.insert(viewer, player);
                }
                Notice::Dismissed(player, dismissal) => {
                    self.disconnect(gateway, player)?;
                    dismissals.push((player, dismissal));
                }
            }
        }
        gateway.update(now);
        gateway.server_mut().tick(now);
        Ok(())
    }

    /// Delivers the last tick's payloads, and collects the answers.
    pub(super) fn deliver(&mut self, now: Duration, gateway: &Gateway) -> Result<()> {
        for payload in gateway.server().payloads() {
            match self.viewers.get(&payload.viewer).and_then(|player| self.receivers.get_mut(player)) {
                Some(Receiver::Client(client)) => client.receive(now, payload.channel, payload.bytes)?,
                Some(Receiver::Acknowledger(one)) => one.receive(payload.channel, payload.bytes)?,
                None => {}
            }
        }
        for (&viewer, player) in &self.viewers {
            let answer = |(channel, bytes): (Channel, &[u8])| (viewer, channel, bytes.to_vec());
            match self.receivers.get_mut(player) {
                Some(Receiver::Client(client)) => {
                    client.update(now);
                    self.answers.extend(client.flush().map(answer));
                }
                Some(Receiver::Acknowledger(one)) => {
                    self.answers.extend(one.flush().map(|bytes| answer((Channel::Unreliable, bytes))));
                }
                None => {}
            }
        }
        Ok(())
    }
}
