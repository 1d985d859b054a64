//! Turning the engine's list of changes into spawns, inserts, triggers and despawns.
//!
//! The list may span several ticks, and the engine's replicas already reflect all of it. The game's
//! observers run in the midst of this and may despawn anything, so no entity is assumed to exist.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use sightline::{Change, ClassId, LeaveReason};

use super::events::{self, Leave};
use super::resource::Client;
use super::state::{self, InClip, Part};
use super::{figures, prediction, resources, spawns, transforms};
use crate::fault::Fault;
use crate::identity::{Class, NetId};

/// What one frame's changes come to.
#[derive(Default)]
struct Plan {
    updates: Vec<(Entity, Part)>,
    /// The keys of the world's state.
    resources: BTreeSet<u8>,
    /// Each with its subject, as of its place in the list.
    events: Vec<(Option<Entity>, Change)>,
    markers: Vec<Entity>,
    leaves: Vec<Leave>,
    /// Those that have gone out of view in one tier, and may turn up in the other.
    out_of_view: BTreeMap<sightline::NetId, (Entity, Tier)>,
    /// The predicted entity that the next enter is for.
    confirmed: Option<Entity>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Near,
    Far,
}

pub(super) fn apply(world: &mut World, mut marked_pawn: Local<Option<Entity>>) {
    let now = world.resource::<Time<Real>>().elapsed();
    let mut client = world.resource_mut::<Client>();
    let now = client.clip_time.unwrap_or(now);
    client.update(now);
    prediction::run(world);
    let changes: Vec<_> = world.resource_mut::<Client>().drain_changes().collect();
    figures::refill(world);

    let mut plan = Plan::default();
    plan.restore_despawned(world);
    changes.into_iter().for_each(|change| plan.add(world, change));

    plan.resources.into_iter().for_each(|key| resources::update(world, key));
    plan.updates.into_iter().for_each(|(entity, part)| state::update(world, entity, part));
    // Unless there is a new pawn, the old one stays marked for its last events and its leave.
    if world.resource::<Client>().pawn().is_some() {
        state::mark_pawn(world, &mut marked_pawn);
    }
    transforms::update(world);
    spawns::update(world);
    plan.events.into_iter().for_each(|(subject, event)| events::trigger(world, subject, event));
    plan.markers.into_iter().for_each(|entity| state::make_marker(world, entity));
    despawn(world, &plan.leaves);
    state::mark_pawn(world, &mut marked_pawn);
}

impl Plan {
    fn add(&mut self, world: &mut World, change: Change) {
        let find = |net_id| world.resource::<Client>().find(net_id);
        let mut update = |net_id, part| self.updates.extend(find(net_id).map(|entity| (entity, part)));
        match change {
            Change::Entered { net_id, class } => self.enter(world, net_id, class, Tier::Near),
            Change::MarkerAdded { net_id, class } => self.enter(world, net_id, class, Tier::Far),
            Change::Left { net_id, reason } => self.leave(world, net_id, reason, Tier::Near),
            Change::MarkerRemoved { net_id, reason } => self.leave(world, net_id, reason, Tier::Far),
            Change::SpawnConfirmed { spawn, .. } => {
                self.confirmed = world.resource_mut::<Client>().take_predicted(spawn);
            }
            Change::SpawnWithdrawn { spawn } => {
                let entity = world.resource_mut::<Client>().take_predicted(spawn);
                entity.into_iter().for_each(|entity| _ = world.try_despawn(entity));
            }
            Change::Covered { net_id } | Change::Uncovered { net_id } => {
                update(net_id, Part::Carrier);
                update(net_id, Part::Cover);
            }
            Change::Boarded { net_id, .. } => update(net_id, Part::Carrier),
            Change::Attribute { net_id, .. } => update(net_id, Part::Attributes),
            Change::Component { net_id, key, .. } => update(net_id, Part::Component(key)),
            Change::State { key, .. } => _ = self.resources.insert(key),
            Change::Event(ref event) => self.events.push((event.subject.and_then(find), change)),
            Change::Ability(event) => self.events.push((event.head().caster.and_then(find), change)),
            Change::Clip(_) => self.events.push((None, change)),
            _ => {}
        }
        // A run of attributes of one entity is one update.
        if let [.., before, last] = self.updates[..]
            && before == last
        {
            self.updates.pop();
        }
    }

    fn enter(&mut self, world: &mut World, net_id: sightline::NetId, class: ClassId, tier: Tier) {
        let predicted = self.confirmed.take().filter(|&entity| world.get_entity(entity).is_ok());
        let entity = match self.out_of_view.remove(&net_id) {
            Some((entity, former)) if former != tier && predicted.is_none() => {
                self.leaves.retain(|leave| leave.entity != entity);
                entity
            }
            _ => spawn(world, predicted, net_id, class),
        };
        self.show(entity, tier);
    }

    fn show(&mut self, entity: Entity, tier: Tier) {
        match tier {
            Tier::Near => self.updates.push((entity, Part::Whole)),
            Tier::Far => self.markers.push(entity),
        }
    }

    fn leave(&mut self, world: &World, net_id: sightline::NetId, reason: LeaveReason, tier: Tier) {
        let Some(entity) = world.resource::<Client>().find(net_id) else { return };
        self.leaves.push(Leave { entity, net_id, reason });
        if reason == LeaveReason::OutOfView {
            self.out_of_view.insert(net_id, (entity, tier));
        }
    }

    fn restore_despawned(&mut self, world: &mut World) {
        let entities = world.resource::<Client>().entities();
        let missing: Vec<_> = entities.filter(|&(_, entity)| world.get_entity(entity).is_err()).collect();
        for (net_id, entity) in missing {
            let mut client = world.resource_mut::<Client>();
            client.unbind(net_id, entity);
            let replica = client.replica(net_id).map(|replica| (replica.class(), Tier::Near));
            let marker = client.marker(net_id).map(|marker| (marker.class(), Tier::Far));
            if let Some((class, tier)) = replica.or(marker) {
                world.write_message(Fault::Despawned(entity));
                self.show(spawn(world, None, net_id, class), tier);
            }
        }
    }
}

fn spawn(world: &mut World, predicted: Option<Entity>, net_id: sightline::NetId, class: ClassId) -> Entity {
    let is_in_clip = world.resource::<Client>().clip_time.is_some();
    let entity =
        predicted.unwrap_or_else(|| if is_in_clip { world.spawn(InClip) } else { world.spawn_empty() }.id());
    let mut client = world.resource_mut::<Client>();
    client.bind(net_id, entity);
    let info = client.classes().get(usize::from(class.0)).filter(|_| class != ClassId::NONE);
    match info.map(|info| Class::new(info.name().to_owned())) {
        Some(class) => world.entity_mut(entity).insert((NetId(net_id), class)),
        None => world.entity_mut(entity).insert(NetId(net_id)),
    };
    entity
}

/// Triggers every [`Leave`] before the first despawn, since a despawn takes the children along.
pub(super) fn despawn(world: &mut World, leaves: &[Leave]) {
    for &leave in leaves {
        if world.get_entity(leave.entity).is_ok() {
            world.trigger(leave);
        }
    }
    for leave in leaves {
        world.resource_mut::<Client>().unbind(leave.net_id, leave.entity);
        // An observer, or the despawn of its parent, may have despawned it already.
        let _ = world.try_despawn(leave.entity);
    }
}
