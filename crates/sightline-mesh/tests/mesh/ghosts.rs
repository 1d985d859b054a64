//! Dealing with another worker's entities.

use sightline::{
    AbilityEvent, AbilityHead, Change, Direction, Hit, HitShape, NearestPlayer, NetId, Spawn, Victim,
};
use sightline_mesh::Undelivered;

use crate::scene::Scene;

#[test]
fn a_worker_sees_ghosts_near_its_border_and_measures_to_their_players() {
    let mut scene = Scene::new();
    let orc = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
    let hermit = scene.spawn(scene.west, Spawn::at([10.0, 0.0, 64.0]));
    scene.run(0.5);
    let (pawn, shard) = (scene.pawn, &*scene.shard(scene.east));
    assert!(shard.ghosts().find(pawn).is_some() && shard.ghosts().find(hermit).is_none());
    assert_eq!(shard.world().nearest_player(shard.world().find(orc).unwrap()), Ok(NearestPlayer::At(40.0)));
}

#[test]
fn each_message_reaches_an_entitys_authority_once_wherever_it_goes() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([10.0, 0.0, 10.0]));
    scene.cluster.set_delay(0..=4);
    for number in 0..100 {
        let workers: Vec<_> = scene.cluster.workers().map(|(id, _)| id).collect();
        scene.shard(workers[usize::from(number) % 4]).send_to(deer, &[number]).unwrap();
        scene.nudge(deer, 2.0);
    }
    scene.run(2.0);
    let mut received = scene.log().received.clone();
    received.sort();
    assert_eq!(received, (0..100).map(|number| (deer, vec![number])).collect::<Vec<_>>());
}

#[test]
fn each_message_to_an_entity_that_is_despawned_meanwhile_is_either_received_or_returned() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 10.0]));
    scene.cluster.set_delay(1..=4);
    for number in 0..60 {
        scene.shard(scene.workers()[usize::from(number) % 4]).send_to(deer, &[number]).unwrap();
        scene.nudge(deer, 2.0);
        if number >= 30 {
            scene.edit(deer, |world, deer| world.despawn(deer));
        }
    }
    scene.run(6.0);
    let log = scene.log();
    assert!(log.received.len() > 10 && log.returned.iter().all(|one| one.2 == Undelivered::NotFound));
    let mut numbers: Vec<_> =
        log.received.iter().map(|one| one.1[0]).chain(log.returned.iter().map(|one| one.1[0])).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, (0..60).collect::<Vec<_>>());
}

#[test]
fn a_hit_on_a_ghost_names_both_to_a_viewer_that_holds_both() {
    let mut scene = Scene::new();
    let orc = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.changes();
    let (normal, victim) = (Direction::new([1.0, 0.0, 0.0]), Victim::Known(scene.pawn));
    let shape = HitShape::Impact { point: [1.0; 3], normal, direct: true, victim };
    let head = AbilityHead { caster: Some(orc), ability: 4, container: 1, object: 0 };
    let hit = AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true });
    scene.shard(scene.east).emit_ability(&hit).unwrap();
    scene.run(0.5);
    assert_eq!(scene.changes(), [Change::Ability(hit)]);
}

#[test]
fn a_senseless_hit_across_a_border_is_refused_as_on_a_lone_server() {
    let mut scene = Scene::new();
    let (pawn, nobody, normal) = (scene.pawn, NetId::new(5).unwrap(), Direction::new([1.0, 0.0, 0.0]));
    for (caster, victim, x) in [(nobody, pawn, 0.0), (pawn, nobody, 0.0), (pawn, pawn, f32::NAN)] {
        let shape = HitShape::Impact { point: [x; 3], normal, direct: true, victim: Victim::Known(victim) };
        let head = AbilityHead { caster: Some(caster), ability: 4, container: 1, object: 0 };
        let hit = AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true });
        let alone = scene.shard(scene.west).world_mut().emit_ability(&hit).unwrap_err();
        assert_eq!(scene.shard(scene.east).emit_ability(&hit).unwrap_err().to_string(), alone.to_string());
    }
}

#[test]
fn a_passenger_boards_a_carrier_on_the_other_side_of_a_border() {
    for delay in 0..4 {
        let mut scene = Scene::new();
        let ship = scene.spawn(scene.east, Spawn::at([130.0, 0.0, 64.0]));
        scene.run(1.0);
        scene.changes();
        scene.cluster.set_delay(0..=delay);
        let (pawn, shard) = (scene.pawn, scene.shard(scene.west));
        let passenger = shard.world().find(pawn).unwrap();
        assert!(shard.board(passenger, NetId::new(5).unwrap()).is_err());
        shard.board(passenger, ship).unwrap();
        scene.run(1.0);
        assert_eq!(scene.seams(), [Change::Boarded { net_id: pawn, carrier: Some(ship) }]);
        assert_eq!(scene.ada().pawn().unwrap().pose().position, [100.0, 0.0, 64.0]);
    }
}
