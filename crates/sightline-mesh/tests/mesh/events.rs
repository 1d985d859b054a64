//! Who hears an entity's events and its end, through a gateway.

use sightline::{AbilityEvent, AbilityHead, Audience, Change, Channel, Direction, Entity, Hit, HitShape};
use sightline::{NetId, Result, Scope, Spawn, To, Victim, World};

use crate::scene::Scene;

const HIDDEN: Audience = Audience::Cleared(1);
const NEARBY: [f64; 3] = [110.0, 0.0, 64.0];

fn cry(world: &mut World, entity: Entity, word: u8) -> Result<()> {
    world.emit_bytes(To::Observers(entity), 1, Channel::Reliable, &[word])
}

fn hit(caster: NetId, shape: HitShape) -> Hit {
    let head = AbilityHead { caster: Some(caster), ability: 4, container: 1, object: 0 };
    Hit { head, shape, blocked: false, ended: false }
}

fn strike(caster: NetId, victim: NetId) -> AbilityEvent {
    let (normal, victim) = (Direction::FORWARD, Victim::Known(victim));
    AbilityEvent::Hit(hit(caster, HitShape::Impact { point: [1.0; 3], normal, direct: true, victim }))
}

/// Ada has settled down beside an entity of her own worker.
fn beside(spawn: Spawn) -> (Scene, NetId) {
    let mut scene = Scene::new();
    let net_id = scene.spawn(scene.west, spawn);
    scene.run(1.0);
    scene.changes();
    (scene, net_id)
}

fn story(scene: &mut Scene) -> Vec<String> {
    scene.run(0.5);
    let word = |change| match change {
        Change::Event(event) => format!("cry {}", event.bytes[0]),
        Change::Ability(event) if event.head().caster.is_none() => "hit from nowhere".into(),
        Change::Ability(_) => "hit".into(),
        Change::Entered { .. } => "enter".into(),
        Change::Left { reason, .. } => format!("{reason:?}"),
        other => panic!("{other:?}"),
    };
    scene.changes().into_iter().map(word).collect()
}

#[test]
fn one_that_is_hidden_in_its_last_tick_goes_out_of_view_without_its_last_events() {
    let (mut scene, rogue) = beside(Spawn::at(NEARBY));
    scene.edit(rogue, |world, rogue| {
        world.set_audience(rogue, HIDDEN)?;
        cry(world, rogue, 1)?;
        world.despawn(rogue)
    });
    assert_eq!(story(&mut scene), ["OutOfView"]);
}

#[test]
fn each_user_of_a_net_id_keeps_its_own_events() {
    for (audience, expected) in [
        (HIDDEN, &["cry 1", "Despawned"][..]),
        (Audience::Everyone, &["cry 1", "Despawned", "enter", "cry 2"]),
    ] {
        let (mut scene, net_id) = beside(Spawn::at(NEARBY));
        scene.edit(net_id, |world, first| {
            cry(world, first, 1)?;
            world.despawn(first)?;
            let second = world.spawn(Spawn::at(NEARBY).net_id(net_id).audience(audience))?;
            cry(world, second, 2)
        });
        assert_eq!(story(&mut scene), expected);
    }
}

#[test]
fn a_gateway_that_gets_several_ticks_at_once_tells_nothing_of_what_one_did_while_it_was_hidden() {
    type Veil = fn(&mut World, Entity, bool) -> Result<()>;
    let by_audience: Veil =
        |world, it, on| world.set_audience(it, if on { HIDDEN } else { Audience::Everyone });
    let by_scope: Veil = |world, it, on| world.set_scope(it, Scope(on.into()));
    let by_carrier: Veil = |world, it, on| match world.carrier(it)? {
        Some(cart) if !on => world.despawn(cart),
        _ => world.spawn(Spawn::at(NEARBY).audience(HIDDEN)).and_then(|cart| world.board(it, cart)),
    };
    for veil in [by_audience, by_scope, by_carrier] {
        let (mut scene, rogue) = beside(Spawn::at(NEARBY));
        scene.edit(rogue, |world, rogue| veil(world, rogue, true));
        scene.step();
        assert!(!scene.sees(rogue));
        scene.changes();

        let (gateway, pawn) = (scene.gateways[0], scene.pawn);
        scene.cluster.pause(gateway, 2);
        scene
            .edit(rogue, |world, entity| cry(world, entity, 1).and(world.emit_ability(&strike(rogue, pawn))));
        scene.step();
        scene.edit(rogue, |world, entity| veil(world, entity, false).and(cry(world, entity, 2)));
        // A newcomer enters at once, where one that is only revealed waits for a pass.
        scene.edit(rogue, |world, entity| world.teleport(entity, NEARBY));
        assert_eq!(story(&mut scene), ["enter", "hit from nowhere", "cry 2"]);
    }
}

#[test]
fn a_fatal_hit_from_across_a_border_keeps_its_place_among_the_victims_last_events() {
    let (mut scene, deer) = beside(Spawn::at(NEARBY));
    let archer = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]).audience(HIDDEN));
    scene.run(1.0);
    scene.edit(deer, |world, deer| cry(world, deer, 1));
    scene.shard(scene.west).emit_ability(&strike(archer, deer)).unwrap();
    scene.edit(deer, |world, deer| cry(world, deer, 2).and(world.despawn(deer)));
    assert_eq!(story(&mut scene), ["cry 1", "hit from nowhere", "cry 2", "Despawned"]);
}

#[test]
fn a_deflection_by_a_ghost_reaches_the_ghosts_observers() {
    let (mut scene, knight) = beside(Spawn::at(NEARBY));
    let archer = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]).audience(HIDDEN));
    scene.run(1.0);
    let deflection = hit(archer, HitShape::Deflected { heading: Direction::FORWARD });
    scene.shard(scene.east).emit_deflection(&deflection, knight).unwrap();
    assert_eq!(story(&mut scene), ["hit from nowhere"]);
}
