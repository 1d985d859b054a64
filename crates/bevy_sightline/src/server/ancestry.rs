//! An entity and its ancestors, as far as they decide who sees it.

use std::iter::successors;

use bevy_ecs::archetype::Archetype;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::{SystemChangeTick, SystemParam};
use sightline::Scope;

use super::hierarchy::MAX_ANCESTORS;
use super::properties::{InScope, Properties, PropertyChanges, PropertyComponents};
use super::replicated::{Handle, ReplicationFilter};
use super::resource::Server;
use super::suspended::Suspended;

/// One entity of a [chain](Ancestry::chain). It is a copy, so that it outlasts a despawn.
#[derive(Clone, Copy)]
pub(super) struct Ancestor {
    entity: Entity,
    parent: Option<Entity>,
    handle: Option<sightline::Entity>,
    should_replicate: bool,
    is_suspended: bool,
    /// Used while it is not in the engine.
    properties: Properties,
    /// Its `InScope`. One that has just been removed says that it is public.
    stated_scope: Option<Scope>,
}

impl Ancestor {
    /// It may have been spawned in the engine since this copy was made.
    pub(super) fn handle(&self, server: &Server) -> Option<sightline::Entity> {
        self.handle.or_else(|| self.should_replicate.then(|| server.handle(self.entity).ok())?)
    }

    /// Whether it belongs in the engine, and isn't there.
    pub(super) fn is_missing(&self, server: &Server) -> bool {
        self.should_replicate && self.handle(server).is_none()
    }

    fn has_replicated(&self, server: &Server) -> bool {
        self.is_suspended || self.handle(server).is_some()
    }

    pub(super) fn properties(&self, server: &Server) -> Properties {
        self.handle(server).and_then(|handle| server.properties(handle).ok()).unwrap_or(self.properties)
    }
}

/// What has happened since the last write, and no query finds.
#[derive(Resource, Default)]
pub(super) struct StepLog {
    pub(super) began: Tick,
    /// The component removals that are not yet written, in case their entity is stripped before they are.
    removals: EntityHashMap<Vec<fn(&mut Suspended)>>,
    despawned_parents: EntityHashMap<Ancestor>,
    lost_scopes: EntityHashSet,
}

impl StepLog {
    pub(super) fn note_removal(&mut self, entity: Entity, erase: fn(&mut Suspended)) {
        self.removals.entry(entity).or_default().push(erase);
    }

    pub(super) fn replay_removals(&self, entity: Entity, suspended: &mut Suspended) {
        self.removals.get(&entity).into_iter().flatten().for_each(|erase| erase(suspended));
    }
}

#[derive(QueryData)]
struct Node {
    properties: PropertyComponents,
    parent: Option<&'static ChildOf>,
    handle: Option<&'static Handle>,
    suspended: Option<&'static Suspended>,
    archetype: &'static Archetype,
}

#[derive(SystemParam)]
pub(super) struct Ancestry<'w, 's> {
    nodes: Query<'w, 's, Node>,
    filter: ReplicationFilter<'w, 's>,
    log: Res<'w, StepLog>,
    ticks: SystemChangeTick,
}

impl Ancestry<'_, '_> {
    /// The entity, its parent, and so on.
    pub(super) fn chain(&self, entity: Entity) -> impl Iterator<Item = Ancestor> {
        let find = |entity| self.get(entity).or_else(|| self.log.despawned_parents.get(&entity).copied());
        successors(find(entity), move |below| find(below.parent?)).take(MAX_ANCESTORS + 1)
    }

    /// What has been written to the entity's components in this step.
    pub(super) fn changes(&self, entity: Entity) -> PropertyChanges {
        let (began, now) = (self.log.began, self.ticks.this_run());
        self.nodes.get(entity).map(|node| node.properties.between(began, now)).unwrap_or_default()
    }

    fn get(&self, entity: Entity) -> Option<Ancestor> {
        let node = self.nodes.get(entity).ok()?;
        let stated = node.properties.all();
        let lost_scope = || self.log.lost_scopes.contains(&entity).then_some(Scope::PUBLIC);
        Some(Ancestor {
            entity,
            parent: node.parent.map(ChildOf::parent),
            handle: node.handle.map(|handle| handle.0),
            should_replicate: self.filter.should_replicate(node.archetype),
            is_suspended: node.suspended.is_some(),
            properties: match node.suspended {
                Some(suspended) => suspended.properties.with(self.changes(entity)),
                None => Properties::PUBLIC.with(stated),
            },
            stated_scope: stated.scope.map(|InScope(scope)| scope).or_else(lost_scope),
        })
    }
}

/// The scope that its ancestors put the first of the chain in, if they decide that.
///
/// The outermost that has ever replicated takes all below it along, as a carrier does. It is itself in the
/// outermost scope that those above it name, where the public one comes last.
pub(super) fn inherited_scope(chain: &[Ancestor], server: &Server) -> Option<Scope> {
    let top = chain.iter().rposition(|it| it.has_replicated(server))?;
    if chain[top + 1..].iter().all(|it| it.stated_scope.is_none()) {
        return (top > 0).then(|| chain[top].properties(server).scope);
    }
    let mut stated = chain[top..].iter().rev().filter_map(|it| it.stated_scope);
    Some(stated.find(|&scope| scope != Scope::PUBLIC).unwrap_or(Scope::PUBLIC))
}

/// Bevy despawns a parent before its children.
pub(super) fn keep_despawned_parent(
    despawn: On<Despawn, Children>,
    mut params: ParamSet<(Ancestry, ResMut<StepLog>)>,
) {
    let parent = params.p0().get(despawn.entity);
    params.p1().despawned_parents.extend(parent.map(|parent| (despawn.entity, parent)));
}

pub(super) fn note_lost_scope(removal: On<Remove, InScope>, mut log: ResMut<StepLog>) {
    log.lost_scopes.insert(removal.entity);
}

pub(super) fn begin_step(mut log: ResMut<StepLog>, ticks: SystemChangeTick) {
    *log = StepLog { began: ticks.this_run(), ..StepLog::default() };
}
