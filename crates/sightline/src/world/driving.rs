//! Which entities a player's inputs act on, and running the game's step on them.

use super::World;
use crate::audience::Audience;
use crate::error::{Error, Result};
use crate::ids::{Entity, PlayerId, Row};
use crate::pose::Pose;
use crate::prediction::{Body, Prediction};

/// The pawn's carrier, if `player` owns it and it has a predicted component that `counts`.
pub(crate) fn vehicle_of(
    world: &World,
    pawn: Row,
    player: Option<PlayerId>,
    counts: impl Fn(Row, Audience) -> bool,
) -> Option<Row> {
    let carrier = world.transforms.carrier(pawn)?;
    let is_owned = player.is_some() && world.properties[carrier].ties.owner == player;
    let mut predicted = world.states.components(carrier).filter(|(spec, _)| spec.predicted);
    (is_owned && predicted.any(|(spec, _)| counts(carrier, spec.audience))).then_some(carrier)
}

/// What [`ViewerMut::simulate`](crate::ViewerMut::simulate) does, for a player whose viewer is elsewhere.
pub fn simulate(
    world: &mut World,
    pawn: Entity,
    player: Option<PlayerId>,
    step: impl FnOnce(&mut Prediction) -> Result<()>,
) -> Result<()> {
    let row = world.row(pawn)?;
    let vehicle = vehicle_of(world, row, player, |_, _| true);
    let mut state = Prediction { pawn: body_of(world, row), vehicle: vehicle.map(|row| body_of(world, row)) };
    step(&mut state)?;
    state.check()?;
    write(world, pawn, &state.pawn)?;
    vehicle.zip(state.vehicle).map_or(Ok(()), |(row, body)| write(world, world.handle(row), &body))
}

/// Where a player's client drew an entity, given where it would have without prediction. Its vehicle is predicted, so
/// that and all aboard are where the inputs so far have taken them.
pub fn as_driven<E: From<Error>>(
    world: &World,
    pawn: Entity,
    player: Option<PlayerId>,
    entity: Entity,
    rewind: impl Fn(Entity) -> Result<Pose, E>,
) -> Result<Pose, E> {
    let (pose, mut chain) =
        (rewind(entity)?, std::iter::successors(Some(entity), |&it| world.carrier(it).ok()?));
    let vehicle = world.row(pawn).ok().and_then(|pawn| vehicle_of(world, pawn, player, |_, _| true));
    let ridden = vehicle.map(|row| world.handle(row)).filter(|&vehicle| chain.any(|it| it == vehicle));
    let Some((vehicle, behind)) = ridden.and_then(|it| Some((it, rewind(it).ok()?))) else { return Ok(pose) };
    Ok(world.world_pose(vehicle)?.then(&behind.relative(&pose)))
}

fn body_of(world: &World, row: Row) -> Body {
    let predicted = world.states.components(row).filter(|(spec, _)| spec.predicted);
    Body::new(world.transforms.pose(row), predicted.map(|(spec, bytes)| (spec.key, bytes)), &world.types)
}

fn write(world: &mut World, entity: Entity, body: &Body) -> Result<()> {
    // Those that shrink go first, so that the entity is never over a limit on the way.
    for shrinks in [true, false] {
        for (key, bytes) in body.components() {
            let former = world.components(entity)?.find(|(spec, _)| spec.key == key);
            let changed =
                former.filter(|&(_, former)| former != bytes && (bytes.len() < former.len()) == shrinks);
            if let Some((spec, _)) = changed {
                world.set_component_bytes(entity, spec, bytes)?;
            }
        }
    }
    world.set_pose(entity, body.pose)
}
