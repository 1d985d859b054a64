//! All that one worker needs to take an entity over from another.

use serde::{Deserialize, Serialize};
use sightline::copy::Snapshot;
use sightline::{NetId, PlayerId};

use super::frame::Stamp;
use super::player::PlayerState;
use crate::id::NodeId;

/// An entity with its passengers and the players who play them, or a spectator alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Handover {
    /// Carriers come before their passengers.
    pub(crate) entities: Vec<PackedEntity>,
    pub(crate) players: Vec<PlayerState>,
}

/// Names something in a handover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Entity(NetId),
    Player(PlayerId),
}

impl Handover {
    pub(crate) fn items(&self) -> impl Iterator<Item = Item> {
        let entities = self.entities.iter().map(|packed| Item::Entity(packed.snapshot.net_id()));
        entities.chain(self.players.iter().map(|state| Item::Player(state.session.player)))
    }

    pub(crate) fn raise_epochs(&mut self, steps: u64) {
        let of_entities = self.entities.iter_mut().map(|packed| &mut packed.feed.stamp.epoch);
        let epochs = of_entities.chain(self.players.iter_mut().map(|state| &mut state.epoch));
        epochs.for_each(|epoch| *epoch = epoch.saturating_add(steps));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PackedEntity {
    pub(crate) snapshot: Snapshot,
    pub(crate) feed: FeedState,
    /// From [`Game::pack`](crate::Game::pack).
    pub(crate) game_state: Vec<u8>,
    pub(crate) opponents: Vec<NetId>,
    pub(crate) boarding: Option<Boarding>,
}

/// What subscribers know of an entity, so that the new owner carries on without a leave or an enter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FeedState {
    pub(crate) stamp: Stamp,
    pub(crate) teleports: u32,
    pub(crate) holders: Vec<NodeId>,
    pub(crate) marker_holders: Vec<NodeId>,
}

/// A passenger's wish to board a carrier that was on another worker.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Boarding {
    pub(crate) carrier: NetId,
    pub(crate) ticks_left: u32,
}
