//! Running the step that clients predict with, on each input's pawn and vehicle in Bevy's world.

use bevy_app::prelude::*;
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::{Body, Prediction, Result};

use super::inbox::Input;
use super::resource::Server;
use crate::fault::Fault;
use crate::scale::from_pose;

/// How each type of predicted component gets into a body, and out of it.
#[derive(Resource, Default)]
struct Codecs(Vec<Codec>);

struct Codec {
    key: u8,
    load: fn(EntityRef<'_>, &mut Body) -> Result<()>,
    store: fn(&mut EntityWorldMut<'_>, &Body) -> Result<()>,
}

pub(crate) fn add_component<C: Component + sightline::Component>(app: &mut App) {
    app.world_mut().get_resource_or_init::<Codecs>().0.push(Codec {
        key: C::SPEC.key,
        load: |entity, body| entity.get::<C>().map_or(Ok(()), |component| body.set(component)),
        store: |entity, body| body.get::<C>().map(|component| _ = entity.insert(component)),
    });
}

pub(crate) fn add<I: Clone + Send + Sync + 'static>(
    app: &mut App,
    step: fn(&mut Prediction, I) -> Result<()>,
) {
    let system = move |world: &mut World, mut cursor: Local<MessageCursor<Input<I>>>| {
        for Input { viewer, pawn, value, .. } in Vec::from_iter(cursor.read(world.resource()).cloned()) {
            let Some(pawn) = pawn else { continue };
            let outcome = world.resource_scope(|world, codecs: Mut<Codecs>| {
                let [before, after] = world.resource_scope(|world, mut server: Mut<Server>| {
                    codecs.run(world, &mut server, viewer, pawn, |state| step(state, value))
                })?;
                before.iter().zip(after).try_for_each(|((_, before), (entity, after))| {
                    codecs.store(world, entity, before, &after)
                })
            });
            world.write_message_batch(outcome.err().map(Fault::of(pawn)));
        }
    };
    app.init_resource::<Codecs>().add_systems(FixedPreUpdate, system.run_if(resource_exists::<Server>));
}

impl Codecs {
    /// Returns the bodies as they were before the step, and after it.
    fn run(
        &self,
        world: &World,
        server: &mut Server,
        viewer: sightline::ViewerId,
        pawn: Entity,
        step: impl FnOnce(&mut Prediction) -> Result<()>,
    ) -> Result<[Vec<(Entity, Body)>; 2]> {
        let carrier =
            server.handle(pawn).ok().and_then(|pawn| server.entity(server.world().carrier(pawn).ok()??));
        let bodies = |state: &Prediction| {
            Vec::from_iter([(pawn, state.pawn.clone())].into_iter().chain(carrier.zip(state.vehicle.clone())))
        };
        let mut outcome = Default::default();
        server.viewer_mut(viewer)?.simulate(|state| {
            // The game may have changed them since the last write.
            self.load(world, pawn, &mut state.pawn)?;
            carrier
                .zip(state.vehicle.as_mut())
                .map_or(Ok(()), |(entity, body)| self.load(world, entity, body))?;
            let before = bodies(state);
            step(state).map(|()| outcome = [before, bodies(state)])
        })?;
        Ok(outcome)
    }

    fn load(&self, world: &World, entity: Entity, body: &mut Body) -> Result<()> {
        let Ok(entity) = world.get_entity(entity) else { return Ok(()) };
        self.0
            .iter()
            .try_for_each(|it| if body.bytes(it.key).is_some() { (it.load)(entity, body) } else { Ok(()) })
    }

    fn store(&self, world: &mut World, entity: Entity, before: &Body, after: &Body) -> Result<()> {
        let Ok(mut entity) = world.get_entity_mut(entity) else { return Ok(()) };
        // As a move in its own frame, it adds to one that the game has made, and holds under any parent.
        if let Some(mut transform) = entity.get_mut::<Transform>().filter(|_| before.pose != after.pose) {
            let (moved, rotation) = (from_pose(before.pose.relative(&after.pose)), transform.rotation);
            transform.translation += rotation * moved.translation;
            transform.rotation = (rotation * moved.rotation).normalize();
        }
        let mut changed = self.0.iter().filter(|it| before.bytes(it.key) != after.bytes(it.key));
        changed.try_for_each(|it| (it.store)(&mut entity, after))
    }
}
