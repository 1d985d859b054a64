//! Each test spoils a settled client's figures, or the world behind its back, and expects the check to notice.

use sightline::sim::{Conditions, Rig};
use sightline::{Audience, ClassConfig, Config, Entity, Result, Spawn, World};

use super::*;
use crate::bench::verify;

/// The client holds `held`, has a figure for `figure` and a marker for `tower`, and may not see `rogue`.
struct Entities {
    held: Entity,
    figure: Entity,
    rogue: Entity,
    tower: Entity,
}

fn mismatch_after(spoil: impl FnOnce(&mut World, &Entities, &mut Vec<Drawn>) -> Result<()>) -> Mismatch {
    let (mut config, mut landmark) = (Config::default(), ClassConfig::default());
    (config.interest.budget, config.crowd.radius) = (1, 700.0);
    (landmark.crowd_radius, landmark.far_radius) = (Some(0.0), Some(1000.0));
    config.classes.insert("landmark".to_owned(), landmark);
    let mut rig = Rig::new(config, Conditions::default(), 1).unwrap();
    let world = rig.world_mut();
    let [pawn, held, figure, rogue] =
        [0.0, 10.0, 20.0, 30.0].map(|x| world.spawn(Spawn::at([x, 0.0, 0.0]).look(7)).unwrap());
    world.set_audience(rogue, Audience::Cleared(1)).unwrap();
    let tower = world.spawn(Spawn::at([500.0, 0.0, 0.0]).class(world.class("landmark").unwrap())).unwrap();
    let viewer = rig.join(pawn).unwrap();
    rig.run_for(3.0).unwrap();
    verify::check(rig.server(), viewer, rig.client(viewer), None).unwrap();

    let mut figures = drawn_by(rig.client(viewer));
    assert_eq!(figures.len(), 1);
    spoil(rig.world_mut(), &Entities { held, figure, rogue, tower }, &mut figures).unwrap();
    check(&View::new(rig.server(), viewer, rig.client(viewer)).unwrap(), &figures).unwrap_err()
}

#[test]
fn leaving_out_someone_in_reach_is_a_mismatch() {
    let revealed = mismatch_after(|world, it, _| world.set_audience(it.rogue, Audience::Everyone));
    let spawned = mismatch_after(|world, _, _| world.spawn(Spawn::at([0.0, 0.0, 699.0])).map(drop));
    assert!(matches!([revealed, spawned], [Mismatch::Missing(_), Mismatch::Missing(_)]));
}

#[test]
fn a_figure_for_what_is_drawn_already_in_any_tier_is_a_mismatch() {
    for pick in [|it: &Entities| it.figure, |it: &Entities| it.held, |it: &Entities| it.tower] {
        let mismatch = mismatch_after(|world, it, figures| {
            figures.push(Drawn { net_id: world.net_id(pick(it))?, ..figures[0] });
            Ok(())
        });
        assert!(matches!(mismatch, Mismatch::Doubled(_)), "{mismatch}");
    }
}

#[test]
fn a_figure_for_what_is_hidden_or_gone_is_a_mismatch() {
    let hidden = mismatch_after(|world, it, _| world.set_audience(it.figure, Audience::Cleared(1)));
    let gone = mismatch_after(|world, it, _| world.despawn(it.figure));
    assert!(matches!([hidden, gone], [Mismatch::Extra(_), Mismatch::Extra(_)]));
}

#[test]
fn a_wrong_class_or_look_is_a_mismatch() {
    let class =
        mismatch_after(|world, _, figures| world.class("landmark").map(|class| figures[0].class = class));
    let look = mismatch_after(|world, it, _| world.set_look(it.figure, 8));
    assert!(matches!([class, look], [Mismatch::Appearance(_), Mismatch::Appearance(_)]));
}

#[test]
fn a_stale_position_or_facing_is_a_mismatch() {
    let moved = mismatch_after(|world, it, _| world.set_pose(it.figure, [20.5, 0.0, 0.0]));
    let turned =
        mismatch_after(|world, it, _| world.set_pose(it.figure, Pose::at([20.0, 0.0, 0.0]).with_yaw(1.5)));
    assert!(matches!([moved, turned], [Mismatch::Misplaced { .. }, Mismatch::Misplaced { .. }]));
}
