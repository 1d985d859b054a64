//! Writes the plugin's own components into the engine: properties, pawns and attributes.

use std::collections::BTreeMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use sightline::{AttributeId, Audience, ClassId, Scope};

use super::components::{Unwritten, on_change, on_removal, on_suspended_removal};
use super::deferred::CallQueue;
use super::properties::{
    Barrier, ForAudience, Guild, InScope, Look, Owner, Party, PawnOf, PropertyComponents, Team,
};
use super::replicated::Handle;
use super::resource::Server;
use super::stages::{IncludeDisabled, Stage};
use super::suspended::Suspended;
use crate::attributes::Attributes;
use crate::fault::{Fault, report};
use crate::identity::Class;

pub(super) fn plugin(app: &mut App) {
    // The spawn writes their first values, so that an entity which comes back keeps what was set in the engine.
    on_change::<ForAudience, Changed<ForAudience>>(app, |server, id, it| server.set_own_audience(id, it.0));
    on_change::<Owner, Changed<Owner>>(app, |server, id, it| server.world_mut().set_owner(id, Some(it.0)));
    on_change::<Party, Changed<Party>>(app, |server, id, it| server.world_mut().set_party(id, it.0));
    on_change::<Guild, Changed<Guild>>(app, |server, id, it| server.world_mut().set_guild(id, it.0));
    on_change::<Team, Changed<Team>>(app, |server, id, it| server.world_mut().set_team(id, it.0));
    on_change::<Look, Changed<Look>>(app, |server, id, it| server.world_mut().set_look(id, it.0));
    on_change::<PawnOf, Unwritten<PawnOf>>(app, set_pawn);
    on_change::<Barrier, Unwritten<Barrier>>(app, |server, id, it| {
        server.world_mut().set_barrier(id, Some(it.0))
    });

    on_removal::<ForAudience>(app, |server, id| server.set_own_audience(id, Audience::Everyone), |_| {});
    on_removal::<Owner>(app, |server, id| server.world_mut().set_owner(id, None), |_| {});
    on_removal::<Party>(app, |server, id| server.world_mut().set_party(id, 0), |_| {});
    on_removal::<Guild>(app, |server, id| server.world_mut().set_guild(id, 0), |_| {});
    on_removal::<Team>(app, |server, id| server.world_mut().set_team(id, 0), |_| {});
    on_removal::<Barrier>(app, |server, id| server.world_mut().set_barrier(id, None), |_| {});
    on_removal::<Look>(app, |server, id| server.world_mut().set_look(id, 0), |_| {});
    on_removal::<ChildOf>(app, |server, id| server.world_mut().alight(id), |_| {});

    on_suspended_removal::<ForAudience>(app, |it| it.properties.audience = Audience::Everyone);
    on_suspended_removal::<Owner>(app, |it| it.properties.owner = None);
    on_suspended_removal::<Party>(app, |it| it.properties.party = 0);
    on_suspended_removal::<Guild>(app, |it| it.properties.guild = 0);
    on_suspended_removal::<Team>(app, |it| it.properties.team = 0);
    on_suspended_removal::<Look>(app, |it| it.properties.look = 0);
    on_suspended_removal::<InScope>(app, |it| it.properties.scope = Scope::PUBLIC);
    on_suspended_removal::<ChildOf>(app, |it| it.root = None);
    on_suspended_removal::<PawnOf>(app, |it| it.viewers.clear());

    app.register_required_components::<Handle, WrittenAudiences>();
    app.observe_all(release_pawn)
        .observe_all(unmark_former_pawn)
        .add_to_stage(Stage::Prepare, update_suspended)
        .add_to_stage(Stage::Components, write_attributes)
        .add_to_stage(Stage::Components, check_classes);
}

fn update_suspended(
    mut changed: Query<
        (PropertyComponents, &mut Suspended),
        Or<(
            Changed<ForAudience>,
            Changed<Owner>,
            Changed<Party>,
            Changed<Guild>,
            Changed<Team>,
            Changed<Look>,
            Changed<InScope>,
        )>,
    >,
    ticks: SystemChangeTick,
) {
    for (stated, mut suspended) in &mut changed {
        let changes = stated.between(ticks.last_run(), ticks.this_run());
        suspended.properties = suspended.properties.with(changes);
    }
}

/// The restricted entries of its [`Attributes`], as last written. An audience that the game has set in the
/// engine stands until the component's own changes.
#[derive(Component, Default)]
pub(super) struct WrittenAudiences(BTreeMap<AttributeId, Audience>);

/// An entry that is not on the engine's sheet doesn't hold up the others.
fn write_attributes(
    mut changed: Query<(Entity, &Handle, &Attributes, &mut WrittenAudiences), Unwritten<Attributes>>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle), attributes, mut written) in &mut changed {
        let results = attributes.entries().map(|(id, attribute, audience)| {
            world.set_attribute(handle, id, attribute.value)?;
            world.set_modifier(handle, id, attribute.modifier)?;
            let former = match audience {
                Audience::Everyone => written.0.remove(&id),
                _ => written.0.insert(id, audience),
            };
            let is_same = former.unwrap_or(Audience::Everyone) == audience;
            if is_same { Ok(()) } else { world.set_attribute_audience(handle, id, audience) }
        });
        report(&mut faults, results.fold(Ok(()), Result::and).map_err(Fault::of(entity)));
    }
}

/// A pawn outlives its viewer while its player is away, so a stale one is no fault.
fn set_pawn(server: &mut Server, handle: sightline::Entity, pawn: &PawnOf) -> sightline::Result<()> {
    server.viewer_mut(pawn.0).map_or(Ok(()), |mut viewer| viewer.set_pawn(Some(handle)))
}

fn unmark_former_pawn(insert: On<Insert, PawnOf>, pawns: Query<(Entity, &PawnOf)>, mut commands: Commands) {
    let Ok((pawn, viewer)) = pawns.get(insert.entity) else { return };
    if let Some((former, _)) = pawns.iter().find(|&(other, of)| other != pawn && of == viewer) {
        commands.entity(former).try_remove::<PawnOf>();
    }
}

fn release_pawn(on: On<Discard, PawnOf>, pawns: Query<(&Handle, &PawnOf)>, mut calls: ResMut<CallQueue>) {
    let entity = on.entity;
    // The engine itself sees to a viewer whose pawn despawns.
    let Some(_) = on.trigger().new_archetype else { return };
    let Ok((&Handle(handle), &PawnOf(viewer))) = pawns.get(entity) else { return };
    calls.push(move |server| {
        if !server.viewer(viewer).is_ok_and(|viewer| viewer.pawn() == Some(handle)) {
            return Ok(());
        }
        server.viewer_mut(viewer).and_then(|mut viewer| viewer.set_pawn(None)).map_err(Fault::of(entity))
    });
}

fn check_classes(
    changed: Query<(Entity, &Handle, &Class), Changed<Class>>,
    server: Res<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world();
    for (entity, handle, class) in &changed {
        if world.class(class.name()) != Ok(world.class_of(handle.0).unwrap_or(ClassId::NONE)) {
            faults.write(Fault::ClassChanged(entity));
        }
    }
}
