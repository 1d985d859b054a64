//! The components that decide who sees an entity. Clients don't get them.

use std::collections::BTreeMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::{AttributeId, Audience, ClassId, PlayerId, ViewerId};

use super::components::{News, on_change, on_removal};
use super::disabling::Unfiltered;
use super::dormancy::{self, Dormant};
use super::lifecycle::Handle;
use super::orders::Orders;
use super::{Server, Stage};
use crate::fault::report;
use crate::{Attributes, Class, Fault};

/// Makes an entity the pawn of a viewer, and is removed from the viewer's former pawn. When a player
/// [resumes](crate::net::Resumed), its pawn is given the new viewer.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
pub struct PawnOf(pub ViewerId);

/// Who may see an entity and its children, whether or not it is replicated. Without it, everyone may.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForAudience(pub Audience);

/// The player who owns an entity, and so holds it at any distance.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner(pub PlayerId);

/// An entity's party, where 0 is none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Party(pub u64);

/// An entity's guild, where 0 is none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guild(pub u64);

pub(super) fn plugin(app: &mut App) {
    add::<ForAudience>(
        app,
        |server, handle, it| server.set_own_audience(handle, it.0),
        |server, handle| server.set_own_audience(handle, Audience::Everyone),
        |dormant| dormant.profile.audience = Audience::Everyone,
    );
    add::<Owner>(
        app,
        |server, handle, it| server.world_mut().set_owner(handle, Some(it.0)),
        |server, handle| server.world_mut().set_owner(handle, None),
        |dormant| dormant.profile.owner = None,
    );
    add::<Party>(
        app,
        |server, handle, it| server.world_mut().set_party(handle, it.0),
        |server, handle| server.world_mut().set_party(handle, 0),
        |dormant| dormant.profile.party = 0,
    );
    add::<Guild>(
        app,
        |server, handle, it| server.world_mut().set_guild(handle, it.0),
        |server, handle| server.world_mut().set_guild(handle, 0),
        |dormant| dormant.profile.guild = 0,
    );
    app.register_required_components::<Handle, WrittenAudiences>();
    on_change::<PawnOf, News<PawnOf>>(app, take_pawn);
    app.observe_all(release_pawn)
        .observe_all(depose_former_pawn)
        .add_to_stage(Stage::Components, write_attributes)
        .add_to_stage(Stage::Components, check_classes);
}

/// A spawn writes these itself, so that one which comes back keeps what the game has set in the engine.
fn add<C: Component>(
    app: &mut App,
    write: fn(&mut Server, sightline::Entity, &C) -> sightline::Result<()>,
    erase: fn(&mut Server, sightline::Entity) -> sightline::Result<()>,
    erase_dormant: fn(&mut Dormant),
) {
    on_change::<C, Changed<C>>(app, write);
    on_removal::<C>(app, erase, |_| {});
    dormancy::on_removal::<C>(app, erase_dormant);
}

/// The restricted entries of its [`Attributes`], as last written. An audience that the game has set in the
/// engine stands until the component's own changes.
#[derive(Component, Default)]
pub(super) struct WrittenAudiences(BTreeMap<AttributeId, Audience>);

/// An entry that is not on the engine's sheet doesn't hold up the others.
fn write_attributes(
    mut changed: Query<(Entity, &Handle, &Attributes, &mut WrittenAudiences), News<Attributes>>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle), attributes, mut written) in &mut changed {
        let results = attributes.entries().map(|(id, attribute, audience)| {
            world.set_attribute(handle, id, attribute.value)?;
            world.set_modifier(handle, id, attribute.modifier)?;
            let former = if audience == Audience::Everyone {
                written.0.remove(&id)
            } else {
                written.0.insert(id, audience)
            };
            if former.unwrap_or(Audience::Everyone) == audience {
                Ok(())
            } else {
                world.set_attribute_audience(handle, id, audience)
            }
        });
        report(&mut faults, results.fold(Ok(()), Result::and).map_err(Fault::of(entity)));
    }
}

/// A pawn outlives its viewer while its player is away, so a stale one is no fault.
fn take_pawn(server: &mut Server, handle: sightline::Entity, pawn: &PawnOf) -> sightline::Result<()> {
    server.viewer_mut(pawn.0).map_or(Ok(()), |mut viewer| viewer.set_pawn(Some(handle)))
}

fn depose_former_pawn(insert: On<Insert, PawnOf>, pawns: Query<(Entity, &PawnOf)>, mut commands: Commands) {
    let Ok((pawn, viewer)) = pawns.get(insert.entity) else { return };
    if let Some((former, _)) = pawns.iter().find(|&(other, of)| other != pawn && of == viewer) {
        commands.entity(former).try_remove::<PawnOf>();
    }
}

fn release_pawn(discard: On<Discard, PawnOf>, pawns: Query<(&Handle, &PawnOf)>, mut orders: ResMut<Orders>) {
    let entity = discard.entity;
    let Ok((&Handle(handle), &PawnOf(viewer))) = pawns.get(entity) else { return };
    // The engine itself sees to a viewer whose pawn despawns.
    if discard.trigger().new_archetype.is_none() {
        return;
    }
    orders.push(move |server| {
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
