use std::f32::consts::FRAC_PI_2;

use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::Scope;

use crate::protocol::{record_events, take};
use crate::scene::{FRAME, Scene};

#[test]
fn a_child_rides_its_parent_and_costs_no_updates_at_rest() {
    let mut scene = Scene::new();
    let sailor = scene.spawn([0.0, 0.0, 2.0], ());
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    scene.edit(ship).add_child(sailor).get_mut::<Transform>().unwrap().rotate_y(FRAC_PI_2);
    scene.settle();
    assert_eq!(scene.seen_carrier(sailor), scene.seen(ship));
    scene.assert_seen_at(sailor, [12.0, 0.0, 0.0]);

    for x in 11..=20 {
        scene.move_to(ship, [x as f32, 0.0, 0.0]);
        scene.frames(2);
        assert_eq!(scene.engine().stats().updates, 1);
    }
    scene.settle();
    scene.assert_seen_at(sailor, [22.0, 0.0, 0.0]);
}

#[test]
fn boarding_and_alighting_in_place_make_no_jump() {
    let mut scene = Scene::new();
    let (ship, sailor) = (scene.spawn([10.0, 0.0, 0.0], ()), scene.spawn([12.0, 0.0, 0.0], ()));
    scene.settle();
    let stays = |scene: &mut Scene| {
        for _ in 0..20 {
            scene.frames(1);
            scene.assert_seen_at(sailor, [12.0, 0.0, 0.0]);
        }
    };
    scene.edit(sailor).insert((ChildOf(ship), Transform::from_xyz(2.0, 0.0, 0.0)));
    stays(&mut scene);
    assert_eq!(scene.seen_carrier(sailor), scene.seen(ship));
    scene.edit(sailor).remove::<ChildOf>().insert(Transform::from_xyz(12.0, 0.0, 0.0));
    stays(&mut scene);
    assert_eq!(scene.seen_carrier(sailor), None);
}

#[test]
fn a_child_that_keeps_its_transform_goes_where_bevy_puts_it() {
    let mut scene = Scene::new();
    let (ship, raft) = (scene.spawn([10.0, 0.0, 0.0], ()), scene.spawn([-10.0, 0.0, 0.0], ()));
    let sailor = scene.spawn([1.0, 0.0, 0.0], ChildOf(ship));
    scene.settle();
    scene.edit(sailor).insert(ChildOf(raft));
    scene.settle();
    scene.assert_seen_at(sailor, [-9.0, 0.0, 0.0]);
    scene.edit(sailor).remove::<ChildOf>();
    scene.settle();
    scene.assert_seen_at(sailor, [1.0, 0.0, 0.0]);
}

#[test]
fn a_parent_that_is_not_replicated_is_folded_into_the_pose() {
    let mut scene = Scene::new();
    let level = scene.server.world_mut().spawn(Transform::from_xyz(0.0, 5.0, 0.0)).id();
    let ship = scene.spawn([10.0, 0.0, 0.0], ChildOf(level));
    let deck = scene.server.world_mut().spawn((Transform::from_xyz(0.0, 1.0, 0.0), ChildOf(ship))).id();
    let sailor = scene.spawn([0.0, 0.0, 2.0], ChildOf(deck));
    scene.settle();
    assert_eq!((scene.seen_carrier(ship), scene.seen_carrier(sailor)), (None, scene.seen(ship)));
    scene.assert_seen_at(sailor, [10.0, 6.0, 2.0]);

    scene.move_to(level, [0.0, 20.0, 0.0]);
    scene.move_to(deck, [0.0, 2.0, 0.0]);
    scene.settle();
    scene.assert_seen_at(sailor, [10.0, 22.0, 2.0]);
}

#[test]
fn a_parent_that_stops_replicating_sets_its_passenger_down_and_takes_it_up_again() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let sailor = scene.spawn([1.0, 0.0, 0.0], ChildOf(ship));
    scene.settle();
    let replica = scene.seen(sailor);
    scene.edit(ship).remove::<Replicated>();
    scene.settle();
    assert_eq!((scene.seen(sailor), scene.seen_carrier(sailor), scene.seen(ship)), (replica, None, None));
    scene.assert_seen_at(sailor, [11.0, 0.0, 0.0]);

    scene.edit(ship).insert(Replicated);
    scene.settle();
    assert_eq!((scene.seen(sailor), scene.seen_carrier(sailor)), (replica, scene.seen(ship)));
}

#[test]
fn despawning_a_parent_takes_its_children_along_unless_they_are_detached() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let [_, survivor] = [(); 2].map(|()| scene.spawn([1.0, 0.0, 0.0], ChildOf(ship)));
    scene.settle();
    let replica = scene.seen(survivor);
    scene.edit(survivor).remove::<ChildOf>();
    scene.edit(ship).despawn();
    scene.settle();
    assert_eq!((scene.seen_count(), scene.seen(survivor)), (2, replica));
}

#[test]
fn a_chain_can_be_turned_upside_down_within_a_tick() {
    let mut scene = Scene::new();
    let top = scene.spawn([1.0, 0.0, 0.0], ChildOf(scene.pawn));
    let bottom = scene.spawn([2.0, 0.0, 0.0], ChildOf(top));
    scene.settle();
    let pawn = scene.pawn;
    scene.edit(top).insert(ChildOf(bottom));
    scene.edit(bottom).insert(ChildOf(pawn));
    scene.settle();
    assert_eq!((scene.seen_carrier(top), scene.seen_carrier(bottom)), (scene.seen(bottom), scene.seen(pawn)));
    scene.assert_seen_at(top, [3.0, 0.0, 0.0]);
}

#[test]
fn a_passenger_stands_in_the_same_place_whatever_the_scale_at_either_end() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let sailor = scene.spawn([1.0, 0.0, 0.0], ChildOf(ship));
    scene.edit(ship).get_mut::<Transform>().unwrap().scale *= 3.0;
    scene.settle();
    assert_eq!(scene.seen_as::<Transform>(ship).unwrap().scale.to_array(), [1.0; 3]);
    scene.assert_seen_at(sailor, [13.0, 0.0, 0.0]);

    let replica = scene.seen(ship).unwrap();
    scene.client.world_mut().get_mut::<Transform>(replica).unwrap().scale *= 0.5;
    scene.frames(1);
    scene.assert_seen_at(sailor, [13.0, 0.0, 0.0]);
}

#[test]
fn an_uneven_scale_above_a_turned_carrier_acts_along_its_own_axes_at_either_end() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let turret = scene.spawn([0.0; 3], ChildOf(ship));
    let gunner = scene.spawn([0.0, 0.0, 1.0], ChildOf(turret));
    scene.edit(ship).get_mut::<Transform>().unwrap().scale.x = 3.0;
    scene.edit(turret).get_mut::<Transform>().unwrap().rotate_y(FRAC_PI_2);
    scene.settle();
    scene.assert_seen_at(gunner, [13.0, 0.0, 0.0]);

    let replica = scene.seen(ship).unwrap();
    scene.client.world_mut().get_mut::<Transform>(replica).unwrap().scale.x = 2.0;
    scene.frames(1);
    scene.assert_seen_at(gunner, [13.0, 0.0, 0.0]);
}

#[test]
fn a_child_is_in_its_carriers_scope() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], InScope(Scope(3)));
    let sailor = scene.spawn([1.0, 0.0, 0.0], ChildOf(ship));
    scene.settle();
    assert_eq!(scene.seen(sailor), None);
    scene.edit(scene.pawn).insert(ChildOf(ship));
    scene.settle();
    assert_eq!(scene.seen_carrier(sailor), scene.seen(ship));
    assert_eq!(scene.seen_count(), 3);
}

#[test]
fn a_cycle_of_parents_is_reported() {
    let mut scene = Scene::new();
    let one = scene.spawn([1.0; 3], ());
    let other = scene.spawn([1.0; 3], ChildOf(one));
    scene.settle();
    scene.edit(one).insert(ChildOf(other));
    scene.settle();
    let faults = take::<Fault>(&mut scene.server);
    assert!(faults.len() == 2 && faults.contains(&Fault::Ancestry(one)), "{faults:?}");
    scene.assert_seen_at(other, [2.0; 3]);
}

#[test]
fn a_passenger_that_outlives_its_carrier_by_less_than_a_frame_has_its_own_leave() {
    let mut scene = Scene::new();
    record_events::<Leave>(&mut scene.client);
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let sailor = scene.spawn([1.0; 3], ChildOf(ship));
    scene.settle();
    scene.edit(sailor).remove::<ChildOf>();
    for entity in [ship, sailor] {
        scene.edit(entity).despawn();
        scene.server_frame(FRAME * 2);
    }
    scene.client_frame(FRAME * 10);
    assert_eq!(take::<Leave>(&mut scene.client).len(), 2);
}

#[test]
fn turned_parents_with_uneven_scales_put_a_child_where_its_global_transform_is() {
    for marked in 0..4 {
        let mut scene = Scene::new();
        let (mut global, mut parent) = (GlobalTransform::IDENTITY, scene.server.world_mut().spawn(()).id());
        for (depth, scale) in [[3.0, 1.0, 0.5], [1.0, 2.0, -1.0], [0.5, 1.0, 2.0]].into_iter().enumerate() {
            let mut transform = Transform::from_xyz(1.0, 2.0, 3.0).with_scale(scale.into());
            transform.rotate_y(0.7);
            transform.rotate_x(0.4);
            (global, parent) =
                (global * transform, scene.server.world_mut().spawn((transform, ChildOf(parent))).id());
            if depth == marked {
                scene.edit(parent).insert(Replicated);
            }
        }
        let orc = scene.spawn([1.0; 3], ChildOf(parent));
        scene.settle();
        scene.assert_seen_at(orc, global.transform_point([1.0; 3].into()).into());
    }
}
