//! Doings that no player may learn of.

use fastrand::Rng;
use sightline::{Audience, Channel, ComponentSpec, Entity, NetId, Result, Spawn, To, World};

use crate::meadow::SIDE;

const HIDDEN: Audience = Audience::Cleared(1);
/// Above all that workers assign, so that the others' net ids stay as they are.
const FIRST_NET_ID: u64 = 1 << 60;

/// Hidden entities come, go, cross borders, ride along, change looks and cry out, and visible ones get hidden values.
pub(super) fn stir(world: &mut World, tick: u64, random: &mut Rng) -> Result<()> {
    let is_ours = |&entity: &Entity| world.net_id(entity).is_ok_and(|id| id.get() >= FIRST_NET_ID);
    let (ours, others): (Vec<_>, Vec<_>) = world.entities().partition(is_ours);
    let (ours, other) = (random.choice(ours), random.choice(others));
    let place = [random.f64() * SIDE, 0.0, random.f64() * SIDE];
    let spawn = |place| Spawn::at(place).net_id(NetId::new(FIRST_NET_ID + tick).unwrap()).audience(HIDDEN);
    match (random.u32(..12), ours, other) {
        (0, ..) => world.spawn(spawn(place)).and_then(|new| world.set_far_radius(new, Some(5000.0))),
        (1, _, Some(carrier)) => world.spawn(spawn([0.0; 3]).aboard(carrier)).map(drop),
        (2, Some(ours), _) => world.despawn(ours),
        (3..6, Some(ours), _) if world.carrier(ours)?.is_none() => world.teleport(ours, place),
        (6, Some(ours), _) => world.emit_bytes(To::Observers(ours), 1, Channel::Reliable, b"boo"),
        (7, Some(ours), _) => world.set_look(ours, random.u16(..)),
        (7.., _, Some(other)) => {
            let spec = ComponentSpec::new(random.u8(..2)).audience(Audience::Cleared(random.u64(..2)));
            world.set_component_bytes(other, spec, &[random.u8(..)])
        }
        _ => Ok(()),
    }
}
