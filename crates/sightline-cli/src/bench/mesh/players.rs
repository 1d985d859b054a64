//! The players: real clients that steer their pawns, and note what they draw.

use std::collections::BTreeMap;

use glam::DVec2;
use sightline::{Change, Client, Config, LeaveReason, NetId, PlayerId};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{NodeId, Result};

use super::census::Census;
use super::walkers::{Course, PLAYERS, Walkers, position};

pub(super) struct Players {
    players: Vec<Player>,
    /// So many of the nearest are well inside a view's budget, and no walking takes one of them out.
    inner_circle: usize,
    leaves: usize,
    longest_stand: u64,
}

struct Player {
    id: PlayerId,
    gateway: NodeId,
    course: Course,
    pawn: Option<NetId>,
    /// Where each walker was drawn in the last frame, and for how many frames it had not moved.
    drawn: BTreeMap<NetId, (DVec2, u64)>,
}

impl Players {
    pub(super) fn connect(
        cluster: &mut Cluster<Walkers>,
        gateways: &[NodeId],
        config: &Config,
        seed: u64,
    ) -> Result<Self> {
        let (mut players, mut random) = (Vec::new(), fastrand::Rng::with_seed(!seed));
        for (id, &gateway) in (1..=PLAYERS as u64).map(PlayerId).zip(gateways.iter().cycle()) {
            cluster.connect(id, gateway)?;
            let course = Course::new(random.u64(..), config.tick_rate);
            players.push(Player { id, gateway, course, pawn: None, drawn: BTreeMap::new() });
        }
        Ok(Self { players, inner_circle: config.interest.budget as usize / 2, leaves: 0, longest_stand: 0 })
    }

    /// One frame of every client.
    pub(super) fn play(
        &mut self,
        cluster: &mut Cluster<Walkers>,
        census: &Census,
        is_after_death: bool,
    ) -> Result<()> {
        for player in &mut self.players {
            let gone = match cluster.client(player.id) {
                Some(client) => player.play(client)?,
                None => std::mem::take(&mut player.drawn).into_keys().map(|walker| (walker, None)).collect(),
            };
            self.longest_stand =
                player.drawn.values().map(|&(_, frames)| frames).fold(self.longest_stand, u64::max);

            let gateway = cluster.gateways().find(|&(id, _)| id == player.gateway);
            let is_ordinary = |walker: NetId, reason: Option<LeaveReason>| {
                reason == Some(LeaveReason::OutOfView)
                    && gateway.is_some_and(|(_, gateway)| gateway.server().world().find(walker).is_some())
                    && player.pawn.and_then(|pawn| census.rank(walker, pawn)) >= Some(self.inner_circle)
            };
            self.leaves += gone
                .iter()
                .filter(|&(&walker, &reason)| is_after_death && !is_ordinary(walker, reason))
                .count();
        }
        Ok(())
    }

    /// How many walkers have left a view since the death, other than by making room for nearer ones.
    pub(super) fn leaves(&self) -> usize {
        self.leaves
    }

    /// In frames, of which there is one a tick.
    pub(super) fn longest_stand(&self) -> u64 {
        self.longest_stand
    }
}

impl Player {
    /// Returns those who have gone from its view, each with the reason if the client was given one.
    fn play(&mut self, client: &mut Client) -> Result<BTreeMap<NetId, Option<LeaveReason>>> {
        let mut before = std::mem::take(&mut self.drawn);
        for replica in client.replicas() {
            let here = position(replica.pose());
            let stood = before.remove(&replica.net_id()).filter(|&(there, _)| there == here);
            self.drawn.insert(replica.net_id(), (here, stood.map_or(0, |(_, frames)| frames + 1)));
        }
        let mut gone = BTreeMap::from_iter(before.into_keys().map(|walker| (walker, None)));
        gone.extend(client.drain_changes().filter_map(|change| match change {
            Change::Left { net_id, reason } => Some((net_id, Some(reason))),
            _ => None,
        }));
        if let Some(pawn) = client.pawn() {
            self.pawn = Some(pawn.net_id());
            let stride = self.course.stride(position(pawn.pose()));
            client.send_input(&stride)?;
        }
        Ok(gone)
    }
}
