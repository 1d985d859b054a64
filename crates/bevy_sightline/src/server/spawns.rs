//! Giving each marked entity its counterpart in the engine.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;
use sightline::{InputKey, Pose, Spawn};

use super::despawns::Despawns;
use super::hierarchy::Hierarchy;
use super::properties::{Properties, PropertyComponents};
use super::replicated::{Handle, Replicated, ReplicationFilter};
use super::resource::Server;
use super::suspended::Suspended;
use crate::attributes::Attributes;
use crate::fault::{Fault, report};
use crate::identity::{Class, NetId};

/// Makes a new entity the one that a client has [predicted](crate::Client::predict_entity) with the input of this
/// [`key`](crate::Input::key). Spawn it with this, in the step that reads the input.
#[derive(Component, Clone, Copy, Debug)]
pub struct PredictedBy(pub InputKey);

#[derive(QueryData)]
pub(super) struct Unspawned {
    entity: Entity,
    archetype: &'static Archetype,
    marker: Ref<'static, Replicated>,
    transform: &'static Transform,
    is_child: Has<ChildOf>,
    net_id: Option<&'static NetId>,
    class: Option<&'static Class>,
    attributes: Option<&'static Attributes>,
    predicted_by: Option<&'static PredictedBy>,
    stated: PropertyComponents,
    suspended: Option<&'static Suspended>,
}

impl UnspawnedItem<'_, '_> {
    /// Later stages of the same write give it its carrier and its components.
    fn spawn(&self, world: &mut sightline::World, pose: Pose) -> sightline::Result<sightline::Entity> {
        let mut spawn = match self.suspended {
            Some(suspended) if !self.is_child => suspended.spawn_as_root(world, self.transform, pose),
            _ => Spawn::at(pose),
        };
        let restored = self.suspended.and_then(|suspended| suspended.attributes(self.attributes));
        let sheet = restored.as_ref().or(self.attributes);
        for (id, value, audience) in sheet.into_iter().flat_map(Attributes::entries) {
            spawn = spawn.attribute_for(audience, id, value);
        }
        let Properties { audience, owner, party, guild, team, look, scope } =
            self.suspended.map_or_else(|| Properties::PUBLIC.with(self.stated.all()), |it| it.properties);
        spawn = spawn.audience(audience).party(party).guild(guild).team(team).look(look).scope(scope);
        if let Some(owner) = owner {
            spawn = spawn.owner(owner);
        }
        if let Some(net_id) = self.net_id {
            spawn = spawn.net_id(net_id.0);
        }
        if let Some(class) = self.class {
            spawn = spawn.class(world.class(class.name())?);
        }
        if let Some(&PredictedBy(key)) = self.predicted_by {
            spawn = spawn.key(key);
        }
        world.spawn(spawn)
    }
}

/// One that is refused is tried again on every step, and reported again only when it has moved.
pub(super) fn spawn(
    unspawned: Query<Unspawned, (Without<Handle>, Without<Disabled>)>,
    (hierarchy, filter): (Hierarchy, ReplicationFilter),
    mut despawns: ResMut<Despawns>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut commands: Commands,
) {
    let mut spawned = Vec::new();
    // Those with the game's own net ids go first, so that none of those is assigned to another.
    let with_id = |given| unspawned.iter().filter(move |new| new.net_id.is_some() == given);
    for new in with_id(true).chain(with_id(false)).filter(|new| filter.should_replicate(new.archetype)) {
        let mut changed = new.marker.is_changed();
        let result = hierarchy.locate(new.entity, &mut changed).and_then(|placement| {
            let handle = new.spawn(server.world_mut(), placement.pose).map_err(Fault::of(new.entity))?;
            Ok((handle, placement.missing_carriers))
        });
        match result {
            Ok((handle, missing_carriers)) => spawned.push((new, handle, missing_carriers)),
            // The net id is free after this write.
            Err(Fault::Entity { error: sightline::Error::NetIdInUse(net_id), .. })
                if server.world().find(net_id).is_some_and(|holder| despawns.contains(holder)) => {}
            Err(fault) if changed => drop(faults.write(fault)),
            Err(_) => {}
        }
    }

    let accepted: EntityHashSet = spawned.iter().map(|(new, ..)| new.entity).collect();
    for (UnspawnedItem { entity, suspended, .. }, handle, missing_carriers) in spawned {
        if !missing_carriers.iter().all(|carrier| accepted.contains(carrier)) {
            despawns.add(entity, handle);
            continue;
        }
        server.bind(entity, handle);
        let net_id = NetId(server.world().net_id(handle).expect("it has just been spawned"));
        let restored = suspended.map_or(Ok(()), |suspended| suspended.restore(&mut server, handle));
        report(&mut faults, restored.map_err(Fault::of(entity)));
        // The observers of another new entity may despawn it first.
        commands.queue(move |world: &mut World| match world.get_entity_mut(entity) {
            Ok(mut new) => _ = new.remove::<Suspended>().insert((Handle(handle), net_id)),
            Err(_) => world.resource_mut::<Despawns>().add(entity, handle),
        });
    }
}
