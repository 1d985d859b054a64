//! Reading what was decided for a viewer.

use std::time::Duration;

use super::courier::Courier;
use super::outbox::{Leave, Outbox};
use super::viewer::Viewer;
use super::viewers::SHARD;
use super::{Server, Vantage};
use crate::slots::Slot;
use crate::{Channel, Entity, Focus, Pace, PlayerId, ScannedRegions, Scope, ViewerId};

/// A viewer, as of the last tick. From [`Server::viewer`].
#[derive(Clone, Copy, Debug)]
pub struct ViewerRef<'a> {
    server: &'a Server,
    viewer: &'a Viewer,
}

impl<'a> ViewerRef<'a> {
    pub(super) fn new(server: &'a Server, viewer: &'a Viewer) -> Self {
        Self { server, viewer }
    }

    /// Its handle.
    pub fn id(self) -> ViewerId {
        self.viewer.id()
    }

    /// The entity that it plays, while that exists.
    pub fn pawn(self) -> Option<Entity> {
        self.viewer.interest.view.pawn.filter(|&pawn| self.server.world.contains(pawn))
    }

    /// Its player.
    pub fn player(self) -> Option<PlayerId> {
        self.viewer.interest.view.player
    }

    /// The scope that it looks into.
    pub fn scope(self) -> Scope {
        let of_pawn = self.pawn().and_then(|pawn| self.server.world.scope(pawn).ok());
        of_pawn.unwrap_or(self.viewer.interest.view.scope)
    }

    /// Its clearance mask.
    pub fn clearance(self) -> u64 {
        self.viewer.interest.view.clearance
    }

    /// Where it looks from, not counting a camera hint.
    pub fn foci(self) -> &'a [Focus] {
        self.viewer.interest.view.foci()
    }

    /// Where its foci and camera hint stand.
    #[doc(hidden)]
    pub fn vantages(self) -> impl Iterator<Item = Vantage> + use<> {
        let mut eyes = Vec::new();
        self.viewer.interest.look(&self.server.world, &mut eyes);
        eyes.into_iter().map(Vantage::of)
    }

    /// The radius within which entities are engaged for it.
    pub fn engagement_radius(self) -> f64 {
        self.server.config().streaming.engagement_radius_for(self.viewer.interest.view.ability_range)
    }

    /// Its byte budget per second: the lower of the game's and the link's. 0 is unlimited.
    pub fn byte_budget(self) -> u32 {
        self.viewer.courier.as_ref().map_or(0, Courier::budget_per_second)
    }

    /// The size of its largest datagram.
    pub fn max_datagram_size(self) -> u32 {
        let unset = self.server.config().streaming.max_datagram_size;
        self.viewer.courier.as_ref().map_or(unset, |courier| courier.max_datagram_size as u32)
    }

    /// Whether it holds the entity.
    pub fn holds(self, entity: Entity) -> bool {
        self.slot_of(entity).is_some()
    }

    /// The entities that it holds.
    pub fn held(self) -> impl Iterator<Item = Entity> + 'a {
        self.viewer.interest.held.iter().map(move |(_, row)| self.server.world.handle(row))
    }

    /// How many entities it holds.
    pub fn held_count(self) -> usize {
        self.viewer.interest.held.len()
    }

    /// The entities that it gets markers of.
    pub fn markers(self) -> impl Iterator<Item = Entity> + 'a {
        self.viewer.markers.iter().map(move |marked| self.server.world.handle(marked.row))
    }

    /// The entities that entered its view in the last tick, in the order in which its client hears of them.
    pub fn entered(self) -> &'a [Entity] {
        &self.outbox().entered[self.viewer.entered.clone()]
    }

    /// The entities that left its view in the last tick, in the order in which its client hears of them.
    pub fn left(self) -> &'a [Leave] {
        &self.outbox().left[self.viewer.left.clone()]
    }

    /// The grid regions that its last pass looked up.
    pub fn scanned_regions(self) -> &'a [ScannedRegions] {
        &self.viewer.interest.scanned
    }

    /// How often it is sent an entity, if it holds it.
    pub fn pace(self, entity: Entity) -> Option<Pace> {
        self.slot_of(entity).map(|slot| self.viewer.schedule.pace(slot))
    }

    /// For a game with its own netcode: whether news of the entity should go to this viewer in this
    /// tick. Reliable news always does, if the entity is held. Takes constant time, and doesn't allocate.
    pub fn should_send(self, entity: Entity, channel: Channel) -> bool {
        let beat = self.viewer.interest.identity.beat(self.server.world.tick);
        self.slot_of(entity)
            .is_some_and(|slot| channel == Channel::Reliable || self.viewer.schedule.is_due(slot, beat))
    }

    /// How long its client has left a reliable message unacknowledged. After 5 s the viewer is sent no
    /// more enters, and a transport should drop it before long.
    pub fn stalled_for(self) -> Duration {
        let world = &self.server.world;
        let ticks = self.viewer.courier.as_ref().map_or(0, |courier| courier.stalled_for(world));
        Duration::from_secs(ticks) / world.config.tick_rate
    }

    fn slot_of(self, entity: Entity) -> Option<Slot> {
        let slot = self.viewer.interest.held.slot_of(entity.row())?;
        (self.server.world.handle(entity.row()) == entity).then_some(slot)
    }

    fn outbox(self) -> &'a Outbox {
        &self.server.outboxes[self.id().index as usize / SHARD]
    }
}
