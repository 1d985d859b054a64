//! Reading what was decided for a viewer.

use std::time::Duration;

use super::viewer::Viewer;
use super::viewers::Viewers;
use crate::focus::{Focus, Vantage};
use crate::ids::{Entity, PlayerId, Scope, ViewerId};
use crate::publish::Frame;
use crate::send::journal::Entry;
use crate::send::{Leave, Outbox};
use crate::streaming::Pace;
use crate::wire::Channel;
use crate::world::copy::{Holding, ViewChanges};
use crate::world::{ScannedRegions, World};

/// A viewer, as of the last tick. From [`Server::viewer`](crate::Server::viewer).
#[derive(Clone, Copy, Debug)]
pub struct ViewerRef<'a> {
    frame: Frame<'a>,
    world: &'a World,
    outbox: &'a Outbox,
    viewer: &'a Viewer,
}

impl<'a> ViewerRef<'a> {
    pub(super) fn new(frame: Frame<'a>, viewers: &'a Viewers, viewer: &'a Viewer) -> Self {
        Self { frame, world: frame.world, outbox: viewers.outbox_of(viewer.id()), viewer }
    }

    /// Its handle.
    pub fn id(self) -> ViewerId {
        self.viewer.id()
    }

    /// The entity that it plays, while that exists.
    pub fn pawn(self) -> Option<Entity> {
        self.viewer.profile.pawn.filter(|&pawn| self.world.contains(pawn))
    }

    /// Its player.
    pub fn player(self) -> Option<PlayerId> {
        self.viewer.profile.player
    }

    /// The scope that it looks into.
    pub fn scope(self) -> Scope {
        let eyes = self.viewer.profile.eyes();
        let of_pawn = eyes.pawn.and_then(|pawn| self.world.scope(pawn).ok());
        of_pawn.unwrap_or(eyes.settings.scope.unwrap_or_default())
    }

    /// Its clearance mask.
    pub fn clearance(self) -> u64 {
        self.viewer.profile.settings.clearance
    }

    /// Where it looks from, not counting a camera hint.
    pub fn foci(self) -> &'a [Focus] {
        self.viewer.profile.settings.foci()
    }

    /// Where its client says that its camera is.
    pub fn camera_hint(self) -> Option<[f64; 3]> {
        self.viewer.profile.camera_hint
    }

    /// Where its foci and camera hint stand, or those of the viewer that it follows.
    pub fn vantages(self) -> impl Iterator<Item = Vantage> + use<> {
        let mut vantages = Vec::new();
        self.viewer.profile.look(self.world, &self.viewer.identity, &mut vantages);
        vantages.into_iter()
    }

    /// The radius within which entities are engaged for it.
    pub fn engagement_radius(self) -> f64 {
        self.world.config.streaming.engagement_radius_for(self.viewer.profile.eyes().settings.ability_range())
    }

    /// Its byte budget per second: the lower of the game's and the link's. 0 is unlimited.
    pub fn byte_budget(self) -> u32 {
        self.viewer
            .sender
            .as_ref()
            .map_or(0, |it| it.byte_budget(&self.viewer.profile.settings, &self.world.config))
    }

    /// The size of its largest datagram: the lower of the game's and the link's.
    pub fn max_datagram_size(self) -> u32 {
        let (settings, config) = (&self.viewer.profile.settings, &self.world.config);
        let sender = self.viewer.sender.as_ref();
        sender.map_or(settings.max_datagram_size(config), |it| it.max_datagram_size(settings, config))
    }

    /// Whether it holds the entity.
    pub fn holds(self, entity: Entity) -> bool {
        self.viewer.interest.held.find(self.world, entity).is_some()
    }

    /// The entities that it holds.
    pub fn held(self) -> impl Iterator<Item = Entity> + 'a {
        self.viewer.interest.held.iter().map(move |(_, row)| self.world.handle(row))
    }

    /// How many entities it holds.
    pub fn held_count(self) -> usize {
        self.viewer.interest.held.len()
    }

    /// The entities that it gets figures of: those in the regions that it reads, but for what it holds or has a marker of.
    pub fn figures(self) -> impl Iterator<Item = Entity> + 'a {
        let Viewer { crowd, interest, markers, .. } = self.viewer;
        let rows = crowd
            .iter()
            .flat_map(move |crowd| crowd.rosters(&self.frame))
            .flat_map(|(_, roster)| roster.rows());
        rows.filter(move |&row| {
            interest.held.slot_of(row).is_none() && !markers.contains(self.world.net_id_at(row))
        })
        .map(move |row| self.world.handle(row))
    }

    /// How long it last took to refresh all its figures. `None` until they have been refreshed once.
    pub fn crowd_period(self) -> Option<Duration> {
        Some(Duration::from_secs(self.viewer.crowd.as_ref()?.period()?) / self.world.config.tick_rate)
    }

    /// The entities that it gets markers of.
    pub fn markers(self) -> impl Iterator<Item = Entity> + 'a {
        self.viewer.markers.iter().map(move |marked| self.world.handle(marked.row))
    }

    /// The entities that entered its view in the last tick, in the order in which its client hears of them.
    pub fn entered(self) -> &'a [Entity] {
        &self.outbox.entered[self.viewer.entered.clone()]
    }

    /// The entities that left its view in the last tick, in the order in which its client hears of them.
    pub fn left(self) -> &'a [Leave] {
        &self.outbox.left[self.viewer.left.clone()]
    }

    /// For a [`ViewLog`](crate::copy::ViewLog) in another process: what the last tick has changed of what it holds and at
    /// what pace, or with `is_whole` all of that.
    pub fn view_changes(self, is_whole: bool) -> ViewChanges {
        let (tick, held, sender) = (self.frame.tick, &self.viewer.interest.held, self.viewer.sender.as_ref());
        let of_slot = |slot| {
            let age = sender.map_or(0, |it| tick - it.client.entered_at(slot)).min(u16::MAX.into());
            let holding = sender.map_or(Holding::Usual, |it| Holding::at(it.client.step(slot)));
            (self.world.net_id_at(held.row(slot)), if is_whole { age as u16 } else { 0 }, holding)
        };
        let mut entities = Vec::new();
        if is_whole {
            entities.extend(held.iter().map(|(slot, _)| of_slot(slot)));
        } else {
            entities.extend(self.left().iter().map(|leave| (leave.net_id, 0, Holding::Left)));
            entities
                .extend(self.entered().iter().filter_map(|entity| held.slot_of(entity.row())).map(of_slot));
            if let Some(sender) = sender.filter(|sender| sender.client.has_lag()) {
                for (_, entry) in sender.journal(self.id(), self.outbox).entries(tick, tick) {
                    if let Entry::Step(slot, former) = entry
                        && held.blocks()[slot.block()].occupied & slot.bit() != 0
                        && !(former.step(tick).is_usual() && sender.client.step(slot).is_usual())
                    {
                        entities.push(of_slot(slot));
                    }
                }
            }
        }
        let holdback = sender.map(|sender| *sender.client.holdback().newest());
        ViewChanges {
            tick,
            is_whole,
            entities,
            holdback: holdback.filter(|step| is_whole || step.since == tick),
        }
    }

    /// The entities of which its client keeps covered replicas. It doesn't hold them, and they may be gone.
    pub fn covered(self) -> impl Iterator<Item = Entity> + 'a {
        self.viewer.sender.iter().flat_map(|sender| sender.covered())
    }

    /// Those that it would have in view, or as markers, if there were no walls.
    pub fn behind_walls(self) -> impl Iterator<Item = Entity> + 'a {
        let rows = self.viewer.lookout.iter().flat_map(|lookout| lookout.covered());
        rows.map(|row| self.world.handle(row))
            .filter(move |&entity| self.world.contains(entity) && !self.holds(entity))
    }

    /// The grid regions that its last pass looked up.
    pub fn scanned_regions(self) -> &'a [ScannedRegions] {
        &self.viewer.interest.scanned
    }

    /// How often it is sent an entity, if it holds it.
    pub fn pace(self, entity: Entity) -> Option<Pace> {
        self.viewer.interest.held.find(self.world, entity).map(|slot| self.viewer.schedule.pace(slot))
    }

    /// For a game with its own netcode: whether news of the entity should go to this viewer in this
    /// tick. Reliable news always does, if the entity is held. Takes constant time, and doesn't allocate.
    pub fn should_send(self, entity: Entity, channel: Channel) -> bool {
        let phase = self.id().phase(self.world.tick);
        let slot = self.viewer.interest.held.find(self.world, entity);
        slot.is_some_and(|slot| channel == Channel::Reliable || self.viewer.schedule.is_due(slot, phase))
    }

    /// How long its client has left a reliable message unacknowledged. After 5 s the viewer is sent no
    /// more enters, and a transport should drop it before long.
    pub fn stalled_for(self) -> Duration {
        let ticks = self.viewer.sender.as_ref().map_or(0, |sender| sender.stalled_for(self.world.tick));
        Duration::from_secs(ticks) / self.world.config.tick_rate
    }

    /// Whether its client has sent messages that the game has not read.
    pub fn has_unread_messages(self) -> bool {
        self.viewer.inbox.as_ref().is_some_and(|inbox| inbox.has_messages())
    }
}
