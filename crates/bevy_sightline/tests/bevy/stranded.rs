//! Those that boarded in the engine stay hidden while their carrier is away.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::{Audience, Spawn};

use crate::parents::sees_with;
use crate::scene::Scene;
use crate::suspension::ABSENCES;

/// A hidden ship, a crate on it, and a rat on that.
fn stow(scene: &mut Scene) -> [Entity; 3] {
    let ship = scene.spawn([5.0; 3], ForAudience(Audience::Cleared(2)));
    let [cargo, rat] = [[6.0; 3], [7.0; 3]].map(|at| scene.spawn(at, ()));
    scene.frames(4);
    for (passenger, carrier) in [(cargo, ship), (rat, cargo)] {
        let carrier = scene.engine().handle(carrier).unwrap();
        scene.overrule(passenger, |world, it| world.board(it, carrier));
    }
    scene.overrule(cargo, |world, it| world.spawn(Spawn::at([0.0; 3]).aboard(it)).map(drop));
    scene.frames(30);
    [ship, cargo, rat]
}

#[test]
fn they_are_seen_by_the_same_viewers_and_then_ride_on() {
    for ([go, come], which) in ABSENCES.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
        let mut scene = Scene::new();
        let all @ [ship, cargo, rat] = stow(&mut scene);
        go(&mut scene.edit(all[which]));
        scene.assert_only_the_pawn_is_ever_seen();
        assert!(sees_with(&mut scene, 2, rat));
        scene.assert_seen_at(rat, [7.0; 3]);
        assert!(!sees_with(&mut scene, 0, rat));

        scene.move_to(ship, [15.0; 3]);
        come(&mut scene.edit(all[which]));
        scene.assert_only_the_pawn_is_ever_seen();
        scene.edit(ship).remove::<ForAudience>();
        scene.settle();
        assert_eq!(scene.seen_carrier(rat), scene.seen(cargo));
        scene.assert_seen_at(rat, [17.0; 3]);
    }
}

#[test]
fn they_stay_hidden_in_whatever_order_they_and_their_carriers_come_and_go() {
    for seed in 0..20 {
        let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(seed));
        let all = stow(&mut scene);
        for _ in 0..30 {
            for _ in 0..rng.u8(1..3) {
                let mut entity = scene.edit(all[rng.usize(..3)]);
                match rng.u8(..5) {
                    0 | 1 => entity.insert(Disabled),
                    2 | 3 => entity.remove::<Disabled>(),
                    _ => entity.retain::<(Replicated, ForAudience)>(),
                };
            }
            scene.frames(2);
            let viewer = scene.viewer;
            assert_eq!(scene.engine().viewer(viewer).unwrap().held_count(), 1, "seed {seed}");
        }
        all.into_iter().for_each(|it| _ = scene.edit(it).remove::<Disabled>());
        assert!(sees_with(&mut scene, 2, all[2]));
        assert_eq!(scene.seen_carrier(all[2]), scene.seen(all[1]), "seed {seed}");
    }
}
