//! What a game does in one tick. Few net ids make it likely that several moves meet on one entity.

use fastrand::Rng;
use sightline::{AbilityEvent, AbilityHead, Audience, Channel, ComponentSpec, Direction, Entity, Hit};
use sightline::{HitShape, NetId, PlayerId, Result, Scope, Spawn, To, Victim, World};

use crate::meadow::AGE;

pub(super) const PLAYERS: [PlayerId; 3] = [PlayerId(1), PlayerId(2), PlayerId(3)];
/// Where the players stand.
pub(super) const CENTRE: [f64; 3] = [100.0, 0.0, 64.0];

/// Returns what was done, for the log of a failure. A move that the world refuses is no move.
pub(super) fn make(world: &mut World, pawns: &[NetId], random: &mut Rng) -> Vec<String> {
    let pick = |random: &mut Rng| NetId::new(random.u64(1..=6)).unwrap();
    let (mut done, mut net_id) = (Vec::new(), pick(random));
    for _ in 0..random.u32(..8) {
        if random.bool() {
            net_id = pick(random);
        }
        let other = if random.u32(..4) == 0 { pawns[random.usize(..pawns.len())] } else { pick(random) };
        let outcome = match (world.find(net_id), world.find(other)) {
            (None, _) => spawn(world, net_id, random),
            (Some(entity), Some(other)) if random.u32(..3) == 0 => relate(world, entity, other, random),
            (Some(entity), _) => change(world, entity, random),
        };
        done.extend(outcome.map(|name| format!("{name} {net_id} ({other})")));
    }
    // Only once, since a lone server passes early for a gift that is taken back in the same tick, and a gateway doesn't.
    if let Some(entity) = world.find(net_id).filter(|_| random.u32(..4) == 0) {
        world.set_owner(entity, random.choice(PLAYERS).filter(|_| random.bool())).unwrap();
        done.push(format!("owner {net_id}"));
    }
    done
}

fn spawn(world: &mut World, net_id: NetId, random: &mut Rng) -> Result<&'static str> {
    let spawn = Spawn::at(place(random)).net_id(net_id).audience(audience(random)).scope(scope(random));
    world.spawn(spawn.attribute_for(audience(random), AGE, 0)).map(|_| "spawn")
}

fn change(world: &mut World, entity: Entity, random: &mut Rng) -> Result<&'static str> {
    let (number, channel) =
        (random.u8(..), if random.bool() { Channel::Reliable } else { Channel::Unreliable });
    let spec = ComponentSpec::new(number % 2).audience(audience(random));
    let is_on_foot = world.carrier(entity)?.is_none();
    match random.u32(..21) {
        0..2 => world.despawn(entity).map(|()| "despawn"),
        2 if is_on_foot => world.set_pose(entity, place(random)).map(|()| "move"),
        3 if is_on_foot => world.teleport(entity, place(random)).map(|()| "teleport"),
        4 => world.alight(entity).map(|()| "alight"),
        5..7 => world.set_audience(entity, audience(random)).map(|()| "audience"),
        7..9 => world.set_party(entity, random.u64(..2)).map(|()| "party"),
        9 => world.set_scope(entity, scope(random)).map(|()| "scope"),
        10 => world.set_attribute(entity, AGE, random.i32(0..3)).map(|()| "attribute"),
        11 => world.set_attribute_audience(entity, AGE, audience(random)).map(|()| "attribute's audience"),
        12 => world.set_component_bytes(entity, spec, &[number % 3]).map(|()| "component"),
        13 => world.remove_component(entity, spec.key).map(|_| "no component"),
        14 => world.set_far_radius(entity, Some(900.0).filter(|_| random.bool())).map(|()| "far radius"),
        15 => world.emit_bytes(To::Scope(scope(random)), 1, channel, &[number]).map(|()| "announcement"),
        16 => world.set_look(entity, number.into()).map(|()| "look"),
        _ => world.emit_bytes(To::Observers(entity), 1, channel, &[number]).map(|()| "event"),
    }
}

fn relate(world: &mut World, entity: Entity, other: Entity, random: &mut Rng) -> Result<&'static str> {
    let head =
        AbilityHead { caster: world.net_id(entity).ok(), ability: random.u64(..), ..Default::default() };
    let (victim, heading) = (Victim::Known(world.net_id(other)?), Direction::new([1.0, 0.0, 0.0]));
    let hit = |shape| Hit { head, shape, blocked: false, ended: false };
    let impact = hit(HitShape::Impact { point: [1.0; 3], normal: heading, direct: true, victim });
    match random.u32(..5) {
        0 => world.emit_ability(&AbilityEvent::Hit(impact)).map(|()| "hit"),
        1 => world.emit_deflection(&hit(HitShape::Deflected { heading }), other).map(|()| "deflection"),
        2 => world.set_party(other, random.u64(..2)).map(|()| "other's party"),
        _ => world.board(entity, other).map(|()| "board"),
    }
}

/// In range or beyond it, but always where the gateway has subscribed.
fn place(random: &mut Rng) -> [f64; 3] {
    let [x, y, z] = CENTRE;
    [x + f64::from(random.i32(-100..=100)), y, z]
}

fn audience(random: &mut Rng) -> Audience {
    match random.u32(..8) {
        0 => Audience::Owner,
        1 => Audience::Party,
        2 | 3 => Audience::Cleared(random.u64(..3)),
        _ => Audience::Everyone,
    }
}

/// Nobody is in the third.
fn scope(random: &mut Rng) -> Scope {
    Scope(random.u64(..6).saturating_sub(3))
}
