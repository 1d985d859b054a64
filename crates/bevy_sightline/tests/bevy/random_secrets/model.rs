//! Who may see what, by brute force. An entity is the same here whether or not it is in the engine.

use std::collections::BTreeMap;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::{AttributeId, Audience, PlayerId, Scope};

use crate::protocol::{Level, Napping};

pub(super) const GOLD: AttributeId = AttributeId(1);

#[derive(Debug)]
pub(super) struct Watcher {
    pub(super) player: PlayerId,
    pub(super) scope: Scope,
    pub(super) clearance: u64,
    pub(super) party: u64,
}

/// What the game said last, through a component or the engine.
#[derive(Clone, Default)]
pub(super) struct Thing {
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
    pub(super) scope: Scope,
    pub(super) far_radius: f64,
    pub(super) look: u16,
    pub(super) level: Option<Audience>,
    pub(super) gold: Option<Audience>,
    /// The audience in its `Attributes`, now and at its last write.
    pub(super) stated_gold: [Option<Audience>; 2],
    pub(super) has_just_lost_scope: bool,
    pub(super) is_live: bool,
    pub(super) has_lived: bool,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) things: BTreeMap<Entity, Thing>,
}

/// The entity and its ancestors.
pub(super) fn chain(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&entity| world.get(entity).map(ChildOf::parent))
}

impl Model {
    pub(super) fn live(&self) -> impl Iterator<Item = Entity> {
        self.things.iter().filter(|(_, thing)| thing.is_live).map(|(&entity, _)| entity)
    }

    pub(super) fn admits(&self, world: &World, entity: Entity, watcher: &Watcher) -> bool {
        let admits = |thing: &Thing| match thing.audience {
            Audience::Everyone => true,
            Audience::Cleared(mask) => mask & watcher.clearance != 0,
            Audience::Party if thing.party != 0 && thing.party == watcher.party => true,
            _ => thing.owner == Some(watcher.player),
        };
        self.things[&entity].scope == watcher.scope
            && chain(world, entity).all(|it| admits(&self.things[&it]))
    }

    pub(super) fn has_unreplicated_guard(&self, world: &World, entity: Entity) -> bool {
        chain(world, entity)
            .map(|it| &self.things[&it])
            .any(|it| !it.is_live && it.audience != Audience::Everyone)
    }

    /// Ends a step.
    pub(super) fn write(&mut self, world: &World) {
        let is_on = |entity: &Entity| {
            let it = world.entity(*entity);
            it.contains::<Replicated>() && !it.contains::<Disabled>() && !it.contains::<Napping>()
        };
        let mut parents_first: Vec<_> = self.things.keys().copied().collect();
        parents_first.sort_by_key(|&entity| chain(world, entity).count());
        for entity in parents_first {
            let mut thing = self.things[&entity].clone();
            let is_refused = !thing.is_live && world.entity(entity).contains::<Class>();
            let waits = chain(world, entity).skip(1).filter(is_on).any(|it| !self.things[&it].is_live);
            thing.is_live = is_on(&entity) && !is_refused && !waits;
            thing.has_lived |= thing.is_live;
            if thing.has_lived {
                thing.scope = self.inherited_scope(world, entity).unwrap_or(thing.scope);
            }
            thing.level = world.get::<Level>(entity).map(|_| thing.level.unwrap_or_default());
            let was_or_is_live = thing.is_live || self.things[&entity].is_live;
            if let ([now, written], true) = (thing.stated_gold, was_or_is_live)
                && now != written
            {
                (thing.gold, thing.stated_gold) = (now, [now; 2]);
            }
            self.things.insert(entity, thing);
        }
        self.things.values_mut().for_each(|thing| thing.has_just_lost_scope = false);
    }

    fn inherited_scope(&self, world: &World, entity: Entity) -> Option<Scope> {
        let ancestors = || chain(world, entity).skip(1);
        if let Some(carrier) = ancestors().map(|it| &self.things[&it]).find(|it| it.has_lived) {
            return Some(carrier.scope);
        }
        let has_a_say =
            |it: Entity| world.entity(it).contains::<InScope>() || self.things[&it].has_just_lost_scope;
        let stated = chain(world, entity).filter_map(|it| world.get::<InScope>(it)).map(|it| it.0);
        let outermost = stated.filter(|&scope| scope != Scope::PUBLIC).last();
        ancestors().any(has_a_say).then(|| outermost.unwrap_or(Scope::PUBLIC))
    }
}
