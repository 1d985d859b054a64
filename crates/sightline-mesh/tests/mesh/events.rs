//! Who hears an entity's events and its end, through a gateway.

use sightline::{AbilityEvent, AbilityHead, Audience, Change, Channel, Direction, Entity, Hit, HitShape};
use sightline::{NetId, Result, Scope, Spawn, To, Victim, World};

use crate::scene::{ADA, Scene};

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
        scene.ada().catch_up();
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
        assert_eq!(story(&mut scene), ["hit from nowhere", "enter", "cry 2"]);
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

#[test]
fn a_former_workers_late_events_reach_only_those_who_could_see_them() {
    for (audience, expected) in [(HIDDEN, &["hit from nowhere"][..]), (Audience::Everyone, &["cry 1", "hit"])]
    {
        // In one direction or the other, the gateway reads the next worker's frames first.
        for (from, to) in [(115.0, 140.0), (140.0, 115.0)] {
            let mut scene = Scene::new();
            let first = if from < to { scene.west } else { scene.east };
            let rogue = scene.spawn(first, Spawn::at([from, 0.0, 64.0]).audience(audience));
            scene.run(1.0);
            scene.changes();

            scene.cluster.pause(scene.gateways[0], 10);
            scene.edit(rogue, |world, rogue| cry(world, rogue, 1));
            let blow = strike(rogue, scene.pawn);
            scene.shard(first).emit_ability(&blow).unwrap();
            scene.nudge(rogue, to - from);
            (0..5).for_each(|_| scene.step());
            assert!(scene.owner(rogue).is_some_and(|owner| owner != first));
            scene.edit(rogue, |world, rogue| {
                world.set_audience(rogue, Audience::Everyone).and(world.teleport(rogue, [to, 0.0, 65.0]))
            });
            let mut story = story(&mut scene);
            story.retain(|word| word.starts_with("cry") || word.starts_with("hit"));
            assert_eq!(story, expected, "from {from}");
        }
    }
}

#[test]
fn a_hit_on_a_ghost_reaches_those_who_hold_it_from_afar() {
    let titan = Spawn::at([126.0, 0.0, 64.0]);
    for titan in [titan.clone().range(1000.0), titan.owner(ADA)] {
        let (mut scene, titan) = beside(titan);
        let archer = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
        scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, [-700.0, 0.0, 64.0]));
        scene.run(8.0);
        assert!(scene.sees(titan) && !scene.is_on_gateway(archer));
        scene.changes();
        scene.shard(scene.east).emit_ability(&strike(archer, titan)).unwrap();
        assert_eq!(story(&mut scene), ["hit from nowhere"]);
    }
}

#[test]
fn a_player_hears_a_scopes_event_on_the_tick_that_it_arrives_there() {
    for has_pawn in [true, false] {
        let (mut scene, dungeon) = (Scene::new(), Scope(7));
        if has_pawn {
            scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, dungeon));
        } else {
            scene.viewer().set_pawn(None).unwrap();
            scene.viewer().set_scope(dungeon);
        }
        scene.edit(scene.pawn, |world, _| world.emit_bytes(To::Scope(dungeon), 1, Channel::Reliable, &[1]));
        scene.run(0.5);
        assert_eq!(scene.changes().iter().filter(|change| matches!(change, Change::Event(_))).count(), 1);
    }
}
