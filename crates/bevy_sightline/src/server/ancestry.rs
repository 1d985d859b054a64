//! An entity and its ancestors, as far as they decide who sees it.

use std::iter::successors;

use bevy_app::prelude::*;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemChangeTick, SystemParam};
use sightline::Scope;

use super::disabling::{Marks, Unfiltered};
use super::dormancy::Dormant;
use super::hierarchy::MAX_ANCESTORS;
use super::lifecycle::Handle;
use super::profile::{Changes, Profile, Stated};
use super::{InScope, Server, Stage};

/// One entity of a chain. It is a value, so that it outlasts a despawn.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) entity: Entity,
    pub(super) parent: Option<Entity>,
    handle: Option<sightline::Entity>,
    should_replicate: bool,
    is_dormant: bool,
    /// Stands while it is not in the engine.
    profile: Profile,
    /// Its `InScope`. One that has just been removed says that it is public.
    pub(super) stated_scope: Option<Scope>,
}

impl Link {
    /// A newcomer may have got one since the link was made.
    pub(super) fn handle(&self, server: &Server) -> Option<sightline::Entity> {
        self.handle.or_else(|| self.should_replicate.then(|| server.handle(self.entity).ok())?)
    }

    /// Whether it belongs in the engine, and isn't there.
    pub(super) fn is_awaited(&self, server: &Server) -> bool {
        self.should_replicate && self.handle(server).is_none()
    }

    pub(super) fn has_replicated(&self, server: &Server) -> bool {
        self.is_dormant || self.handle(server).is_some()
    }

    pub(super) fn profile(&self, server: &Server) -> Profile {
        self.handle(server).and_then(|handle| server.profile(handle).ok()).unwrap_or(self.profile)
    }
}

/// What has happened since the last write, and no query finds.
#[derive(Resource, Default)]
pub(super) struct Step {
    pub(super) began: Tick,
    /// The removals that the engine has yet to hear of, for an entity that is stripped before it does.
    pub(super) erasures: EntityHashMap<Vec<fn(&mut Dormant)>>,
    despawned_parents: EntityHashMap<Link>,
    lost_scopes: EntityHashSet,
}

#[derive(SystemParam)]
pub(super) struct Ancestry<'w, 's> {
    all: Query<
        'w,
        's,
        (
            Stated,
            Option<&'static ChildOf>,
            Option<&'static Handle>,
            Option<&'static Dormant>,
            &'static Archetype,
        ),
    >,
    marks: Marks<'w, 's>,
    ticks: SystemChangeTick,
}

impl Ancestry<'_, '_> {
    /// The entity, its parent, and so on.
    pub(super) fn chain(&self, entity: Entity, step: &Step) -> impl Iterator<Item = Link> {
        let link = |entity| self.link(entity, step).or_else(|| step.despawned_parents.get(&entity).copied());
        successors(link(entity), move |below| link(below.parent?)).take(MAX_ANCESTORS + 1)
    }

    /// What has been written to the entity's components in this step.
    pub(super) fn changes(&self, entity: Entity, step: &Step) -> Changes {
        let now = self.ticks.this_run();
        self.all.get(entity).map(|(stated, ..)| stated.between(step.began, now)).unwrap_or_default()
    }

    fn link(&self, entity: Entity, step: &Step) -> Option<Link> {
        let (stated, parent, handle, dormant, archetype) = self.all.get(entity).ok()?;
        let all = stated.all();
        let lost_scope = || step.lost_scopes.contains(&entity).then_some(Scope::PUBLIC);
        Some(Link {
            entity,
            parent: parent.map(ChildOf::parent),
            handle: handle.map(|handle| handle.0),
            should_replicate: self.marks.should_replicate(archetype),
            is_dormant: dormant.is_some(),
            profile: match dormant {
                Some(dormant) => dormant.profile.with(stated.between(step.began, self.ticks.this_run())),
                None => Profile::PUBLIC.with(all),
            },
            stated_scope: all.scope.map(|InScope(scope)| scope).or_else(lost_scope),
        })
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Step>()
        .observe_all(keep_link)
        .observe_all(|removal: On<Remove, InScope>, mut step: ResMut<Step>| {
            _ = step.lost_scopes.insert(removal.entity)
        })
        .add_to_stage(Stage::Despawn, begin_step);
}

/// Bevy despawns a parent before its children.
fn keep_link(despawn: On<Despawn, Children>, ancestry: Ancestry, mut step: ResMut<Step>) {
    let link = ancestry.link(despawn.entity, &step);
    step.despawned_parents.extend(link.map(|link| (despawn.entity, link)));
}

fn begin_step(mut step: ResMut<Step>, ticks: SystemChangeTick) {
    step.began = ticks.this_run();
    step.despawned_parents.clear();
    step.lost_scopes.clear();
    step.erasures.clear();
}
