//! The clients of a simulated mesh, and the part of a listener that they need.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Channel, Client, PlayerId, ViewerId};

use crate::control::Request;
use crate::error::Result;
use crate::gateway::{Gateway, Notice};
use crate::message::Dismissal;

#[derive(Debug)]
pub(super) enum Endpoint {
    Client(Box<Client>),
    Acknowledger(Box<Acknowledger>),
}

impl Endpoint {
    pub(super) fn reset(&mut self) {
        match self {
            Self::Client(client) => client.reset(),
            Self::Acknowledger(one) => **one = Acknowledger::default(),
        }
    }
}

/// The players of one gateway, on perfect links.
#[derive(Debug, Default)]
pub(super) struct Clients {
    pub(super) endpoints: BTreeMap<PlayerId, Endpoint>,
    viewers: BTreeMap<ViewerId, PlayerId>,
    /// What clients have sent, for the server's next tick.
    answers: Vec<(ViewerId, Channel, Vec<u8>)>,
    /// Those who have been made to connect again, since this was last taken.
    pub(super) resynchronised: Vec<PlayerId>,
}

impl Clients {
    pub(super) fn connect(&mut self, gateway: &mut Gateway, player: PlayerId, end: Endpoint) -> Result<()> {
        self.disconnect(gateway, player)?;
        self.endpoints.insert(player, end);
        gateway.join(player, &format!("player {}", player.0), None, None);
        Ok(())
    }

    pub(super) fn disconnect(&mut self, gateway: &mut Gateway, player: PlayerId) -> Result<()> {
        self.endpoints.remove(&player);
        for (viewer, _) in self.viewers.extract_if(.., |_, one| *one == player) {
            self.answers.retain(|answer| answer.0 != viewer);
            gateway.server_mut().remove_viewer(viewer)?;
        }
        Ok(())
    }

    /// All that a gateway's host does for one tick, which it runs if there is a `time` for it.
    pub(super) fn serve(
        &mut self,
        now: Duration,
        time: Option<Duration>,
        gateway: &mut Gateway,
        dismissals: &mut Vec<(PlayerId, Dismissal)>,
    ) -> Result<Vec<Request>> {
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
                Notice::Resynchronise(player) => {
                    if let Some(mut endpoint) = self.endpoints.remove(&player) {
                        endpoint.reset();
                        self.connect(gateway, player, endpoint)?;
                        self.resynchronised.push(player);
                    }
                }
            }
        }
        let requests = gateway.update(now);
        time.into_iter().for_each(|time| gateway.server_mut().tick(time));
        Ok(requests)
    }

    /// Delivers the last tick's payloads.
    pub(super) fn deliver(&mut self, now: Duration, gateway: &Gateway) -> Result<()> {
        for payload in gateway.server().payloads() {
            match self.viewers.get(&payload.viewer).and_then(|player| self.endpoints.get_mut(player)) {
                Some(Endpoint::Client(client)) => client.receive(now, payload.channel, payload.bytes)?,
                Some(Endpoint::Acknowledger(one)) => one.receive(payload.channel, payload.bytes)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Has the clients draw a frame, and collects their answers.
    pub(super) fn answer(&mut self, now: Duration) {
        for (&viewer, player) in &self.viewers {
            let answer = |(channel, bytes): (Channel, &[u8])| (viewer, channel, bytes.to_vec());
            match self.endpoints.get_mut(player) {
                Some(Endpoint::Client(client)) => {
                    client.update(now);
                    self.answers.extend(client.flush().map(answer));
                }
                Some(Endpoint::Acknowledger(one)) => {
                    self.answers.extend(one.flush().map(|bytes| answer((Channel::Unreliable, bytes))));
                }
                None => {}
            }
        }
    }
}
