//! All that one worker needs to take an entity over from another.

use serde::{Deserialize, Serialize};
use sightline::copy::{Snapshot, ViewLog};
use sightline::{NetId, PlayerId};

use super::frame::{LoggedEvent, Stamp};
use super::player::{Login, PlayerState};
use crate::id::NodeId;

/// An entity with its passengers and the players who play them, or a spectator alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Handover {
    /// Carriers come before their passengers.
    pub(crate) entities: Vec<PackedEntity>,
    pub(crate) players: Vec<PackedPlayer>,
    /// Their reliable events that a gateway may not have shown yet. The new owner repeats them ahead of its own.
    pub(crate) events: Vec<UnheardEvent>,
}

/// Names something in a handover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Item {
    Entity(NetId),
    Player(PlayerId),
}

impl Handover {
    pub(crate) fn items(&self) -> impl Iterator<Item = (Item, Stamp)> {
        self.entities.iter().map(PackedEntity::item).chain(self.players.iter().map(PackedPlayer::item))
    }

    pub(crate) fn raise_epochs(&mut self, steps: u64) {
        let of_entities = self.entities.iter_mut().map(|packed| &mut packed.feed.stamp);
        let stamps = of_entities.chain(self.players.iter_mut().map(|packed| &mut packed.state.stamp));
        stamps.for_each(|stamp| stamp.epoch = stamp.epoch.saturating_add(steps));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UnheardEvent {
    pub(crate) event: LoggedEvent,
    pub(crate) gateways: Vec<NodeId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PackedPlayer {
    pub(crate) state: PlayerState,
    pub(crate) login: Login,
    pub(crate) view: ViewLog,
}

impl PackedPlayer {
    pub(crate) fn item(&self) -> (Item, Stamp) {
        (Item::Player(self.state.session.player), self.state.stamp)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PackedEntity {
    pub(crate) snapshot: Snapshot,
    pub(crate) feed: FeedState,
    /// From [`Game::pack`](crate::Game::pack), or [`Game::checkpoint`](crate::Game::checkpoint).
    pub(crate) game_state: Option<Vec<u8>>,
    pub(crate) opponents: Vec<NetId>,
    pub(crate) boarding: Option<Boarding>,
}

impl PackedEntity {
    pub(crate) fn item(&self) -> (Item, Stamp) {
        (Item::Entity(self.snapshot.net_id()), self.feed.stamp)
    }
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
