//! Hundreds of entities at one point, as at a spawn point. Scans skip most of such a pile, unnoticed.

use std::collections::BTreeSet;

use sightline::{Audience, Authorizer, Entity, NetId, Spawn};

use crate::scene::{Outcome, PASS, Scene, east, id};

/// Net ids run against the order of spawning, so that no order but theirs could pass for it.
fn pile(scene: &mut Scene, count: u64, metres: f64) -> Vec<Entity> {
    let mut pile: Vec<_> =
        (0..count).map(|n| scene.spawn(Spawn::at(east(metres)).net_id(id(10_000 - n)))).collect();
    pile.reverse();
    pile
}

fn marker_ids(scene: &Scene) -> BTreeSet<NetId> {
    scene.client(scene.viewer).markers().map(|marker| marker.net_id()).collect()
}

#[test]
fn the_lowest_net_ids_of_a_pile_are_held_and_the_next_are_markers() {
    for metres in [0.0, 30.0] {
        let mut scene = Scene::with(|config| config.far.radius = 500.0);
        let pile = pile(&mut scene, 2000, metres);
        scene.seconds(1);
        assert_eq!((scene.count_seen(&pile[..200]), scene.count_seen(&pile)), (200, 200));
        assert_eq!(marker_ids(&scene), pile[200..264].iter().map(|&one| scene.id(one)).collect());
    }
}

#[test]
fn markers_are_found_however_much_of_their_pile_is_hidden() -> Outcome {
    let mut scene = Scene::with(|config| config.far.radius = 500.0);
    let pile = pile(&mut scene, 2000, 300.0);
    pile[..1900].iter().try_for_each(|&one| scene.world_mut().set_audience(one, Audience::Cleared(1)))?;
    scene.ticks(PASS);
    assert_eq!(marker_ids(&scene), pile[1900..1964].iter().map(|&one| scene.id(one)).collect());
    Ok(())
}

#[test]
fn an_incumbent_keeps_its_place_at_the_bottom_of_a_pile() {
    let mut scene = Scene::new();
    let early = scene.spawn(Spawn::at(east(30.0)).net_id(id(20_000)));
    let earlier = scene.row_of(20, 30.0, 0.0, |spawn| spawn);
    scene.tick();
    pile(&mut scene, 2000, 30.0);
    let late: Vec<_> = (0..100).map(|n| scene.spawn(Spawn::at(east(30.0)).net_id(id(30_000 + n)))).collect();
    scene.seconds(2);
    assert_eq!((scene.story(early), scene.count_seen(&earlier)), (vec!["entered"], 20));
    assert_eq!((scene.count_seen(&late), scene.view().held_count()), (0, 201));
}

#[test]
fn density_counts_the_few_in_a_pile_that_everyone_may_see() -> Outcome {
    let mut scene = Scene::with(|config| config.density.enabled = true);
    let pile = pile(&mut scene, 1000, 30.0);
    let authorizer = Authorizer::new(|_| Ok(true)).with_public(|net_id| net_id > id(9900));
    scene.server_mut().set_authorizer(authorizer);
    scene.ticks(PASS);
    assert_eq!(scene.world().applied_range(pile[0])?, 60.0);
    Ok(())
}

/// A pile is skipped through only where ranges are equal. In the thorough scene no two are, by too little to
/// change any rank, so it shows what skipping must not change.
#[test]
fn piles_that_form_shift_and_dissolve_are_seen_as_if_all_were_read() -> Outcome {
    for seed in 0..6 {
        let [mut skipping, mut thorough] =
            [(); 2].map(|()| Scene::with(|config| config.interest.budget = 40));
        let crowd = pile(&mut skipping, 1200, 20.0);
        for (n, one) in (1..).zip(pile(&mut thorough, 1200, 20.0)) {
            thorough.world_mut().set_range(one, Some(120.0 - f64::from(n) * 1e-12))?;
        }
        for scene in [&mut skipping, &mut thorough].into_iter().filter(|_| seed >= 2) {
            let share = [2, 20][seed as usize % 2];
            scene
                .server_mut()
                .set_authorizer(Authorizer::new(move |sight| Ok(sight.net_id.get() % share == 1)));
        }
        for step in 0..120 {
            for scene in [&mut skipping, &mut thorough] {
                let mut dice = fastrand::Rng::with_seed(seed * 1000 + step);
                let spot = [20.0, 20.01, 19.99, 60.0, 130.0][dice.usize(..5)];
                (0..dice.usize(..90)).for_each(|_| scene.put(crowd[dice.usize(..1200)], spot));
                if step % 10 == 0 {
                    let hero = scene.hero;
                    scene.put(hero, [0.0, 20.0, 60.0][dice.usize(..3)]);
                    scene.world_mut().set_fighting(hero, crowd[dice.usize(..50)], true)?;
                }
                scene.tick();
            }
            assert_eq!(skipping.replica_ids(), thorough.replica_ids(), "seed {seed}, step {step}");
        }
    }
    Ok(())
}
