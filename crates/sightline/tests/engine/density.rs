//! Ranges that shrink in a crowd, and the distance to the nearest player.

use sightline::{Audience, Entity, NearestPlayer, Scope, Spawn};

use crate::scene::{Outcome, Scene, distance, east};

fn scaling() -> Scene {
    Scene::with(|config| config.density.enabled = true)
}

/// Spawns at 1 km with this many neighbours 39 m away, and lets the range settle.
fn surrounded(scene: &mut Scene, range: f64, neighbours: u32) -> Entity {
    let entity = scene.spawn(Spawn::at(east(1000.0)).range(range));
    scene.row(neighbours, 1039.0, 0.0);
    scene.seconds(1);
    entity
}

#[test]
fn ranges_do_not_shrink_by_default() -> Outcome {
    let mut scene = Scene::new();
    let orc = surrounded(&mut scene, 120.0, 60);
    assert_eq!(scene.world().applied_range(orc)?, 120.0);
    Ok(())
}

#[test]
fn a_range_shrinks_to_its_share_as_neighbours_go_from_eight_to_forty() -> Outcome {
    for (neighbours, applied) in [(0, 120.0), (8, 120.0), (16, 105.0), (24, 90.0), (40, 60.0), (90, 60.0)] {
        let mut scene = scaling();
        let orc = surrounded(&mut scene, 120.0, neighbours);
        assert_eq!((scene.world().base_range(orc)?, scene.world().applied_range(orc)?), (120.0, applied));
    }
    Ok(())
}

#[test]
fn no_range_shrinks_below_fifty_metres_or_grows_to_them() -> Outcome {
    for (base, applied) in [(70.0, 50.0), (30.0, 30.0), (f64::INFINITY, f64::INFINITY)] {
        let mut scene = scaling();
        let orc = surrounded(&mut scene, base, 40);
        assert_eq!(scene.world().applied_range(orc)?, applied);
    }
    Ok(())
}

#[test]
fn a_new_range_is_applied_only_when_it_differs_by_two_metres() -> Outcome {
    let mut scene = scaling();
    let orc = surrounded(&mut scene, 120.0, 24);
    for applied in [90.0, 86.25] {
        scene.at(1000.0);
        scene.seconds(1);
        assert_eq!(scene.world().applied_range(orc)?, applied);
    }
    Ok(())
}

#[test]
fn only_public_neighbours_within_forty_metres_in_the_same_scope_count() -> Outcome {
    let mut scene = scaling();
    scene.row(40, 1041.0, 0.0);
    scene.row_of(40, 1001.0, 0.0, |spawn| spawn.audience(Audience::Cleared(1)));
    scene.row_of(40, 1001.0, 0.0, |spawn| spawn.scope(Scope(1)));
    let orc = surrounded(&mut scene, 120.0, 8);
    assert_eq!(scene.world().applied_range(orc)?, 120.0);
    Ok(())
}

#[test]
fn a_crowd_is_seen_from_its_applied_range_and_again_from_afar_when_it_disperses() -> Outcome {
    let mut scene = scaling();
    let crowd = scene.row(41, 100.0, 0.0);
    scene.seconds(3);
    assert_eq!(scene.count_seen(&crowd), 0);
    crowd[5..].iter().try_for_each(|&orc| scene.world_mut().despawn(orc))?;
    scene.seconds(1);
    assert_eq!(scene.count_seen(&crowd), 5);
    Ok(())
}

#[test]
fn the_nearest_player_is_unmeasured_then_nobody_then_a_distance() -> Outcome {
    let mut scene = Scene::new();
    let boss = scene.spawn(Spawn::at(east(0.0)).scope(Scope(1)));
    assert_eq!(scene.world().nearest_player(boss)?, NearestPlayer::Unmeasured);
    scene.tick();
    assert_eq!(scene.world().nearest_player(boss)?, NearestPlayer::Nobody);
    scene.player(Spawn::at([0.0, 3000.0, 4000.0]).scope(Scope(1)));
    scene.tick();
    assert_eq!(scene.world().nearest_player(boss)?, NearestPlayer::At(5000.0));
    Ok(())
}

#[test]
fn an_evicted_or_hidden_monster_still_knows_that_a_player_is_beside_it() -> Outcome {
    let mut scene = Scene::with(|config| config.interest.budget = 1);
    scene.at(1.0);
    let monsters = [scene.at(3.0), scene.spawn(Spawn::at(east(-3.0)).audience(Audience::Cleared(1)))];
    scene.tick();
    for monster in monsters {
        assert!(!scene.sees(monster));
        assert_eq!(scene.world().nearest_player(monster)?, NearestPlayer::At(3.0));
    }
    Ok(())
}

#[test]
fn the_nearest_of_many_moving_players_is_found() -> Outcome {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let mut players: Vec<_> = (0..40).map(|_| scene.player(Spawn::at(east(0.0))).0).collect();
    players.push(scene.hero);
    let monsters = scene.row(100, 0.0, 30.0);
    for _ in 0..3 {
        let places: Vec<_> = players.iter().map(|_| [(); 3].map(|()| random.f64() * 3000.0)).collect();
        players.iter().zip(&places).try_for_each(|(&pawn, &at)| scene.world_mut().set_pose(pawn, at))?;
        scene.tick();
        for &monster in &monsters {
            let lair = scene.world().pose(monster)?.position;
            let least = places.iter().map(|&at| distance(at, lair)).fold(f64::INFINITY, f64::min);
            assert_eq!(scene.world().nearest_player(monster)?, NearestPlayer::At(least));
        }
    }
    Ok(())
}
