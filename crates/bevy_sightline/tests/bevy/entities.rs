use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::{Error, LeaveReason};

use crate::protocol::{Log, Title, record_events, take};
use crate::scene::{FRAME, Scene};

#[test]
fn a_marked_entity_appears_with_its_pose_and_an_unmarked_one_does_not() {
    let mut scene = Scene::new();
    let orc = scene.spawn([10.0, 1.0, -4.0], ());
    scene.edit(orc).get_mut::<Transform>().unwrap().rotate_y(2.0);
    scene.server.world_mut().spawn(Transform::default());
    scene.settle();

    let seen = scene.seen_as::<Transform>(orc).unwrap();
    assert_eq!(seen.translation.to_array(), [10.0, 1.0, -4.0]);
    assert!(seen.rotation.angle_between(scene.server.world().get::<Transform>(orc).unwrap().rotation) < 0.03);
    assert!(scene.seen_as::<Replica>(orc).is_some());
    assert_eq!(scene.seen_count(), 2);
    let net_id = scene.net_id(orc);
    assert_eq!(scene.engine().find(net_id), Some(orc));
}

#[test]
fn a_replica_moves_evenly_on_frames_between_ticks() {
    let mut scene = Scene::new();
    let orc = scene.spawn([0.0; 3], ());
    scene.server.add_systems(bevy_app::FixedUpdate, move |mut transforms: Query<&mut Transform>| {
        transforms.get_mut(orc).unwrap().translation.x += 0.25;
    });
    scene.settle();
    for _ in 0..30 {
        let before = scene.seen_at(orc)[0];
        scene.frames(1);
        assert!((scene.seen_at(orc)[0] - before - 0.125).abs() < 0.03);
    }
}

#[test]
fn a_replica_at_rest_keeps_its_scale_and_is_not_marked_as_changed() {
    let mut scene = Scene::new();
    let orc = scene.spawn([1.0; 3], ());
    scene.settle();
    let replica = scene.seen(orc).unwrap();
    scene.client.world_mut().get_mut::<Transform>(replica).unwrap().scale *= 2.0;
    let changed =
        |scene: &Scene| scene.client.world().entity(replica).get_ref::<Transform>().unwrap().last_changed();
    let before = changed(&scene);
    scene.settle();
    assert_eq!(changed(&scene), before);
    assert_eq!(scene.seen_as::<Transform>(orc).unwrap().scale.to_array(), [2.0; 3]);
}

#[test]
fn a_teleport_snaps_where_a_move_glides() {
    for teleport in [false, true] {
        let mut scene = Scene::new();
        let orc = scene.spawn([0.0; 3], ());
        scene.settle();
        if teleport {
            scene.server.world_mut().trigger(Teleport(orc));
        }
        scene.move_to(orc, [2.0, 0.0, 0.0]);
        let mut glided = false;
        for _ in 0..30 {
            scene.frame(FRAME / 2);
            glided |= ![0.0, 2.0].contains(&scene.seen_at(orc)[0]);
        }
        assert_eq!((glided, scene.seen_at(orc)[0]), (!teleport, 2.0));
    }
}

#[test]
fn a_leave_says_why_and_despawns_the_replica() {
    let mut scene = Scene::new();
    record_events::<Leave>(&mut scene.client);
    let [killed, unmarked, disabled, strayed] = [(); 4].map(|()| scene.spawn([1.0; 3], ()));
    scene.settle();
    let replicas = [killed, unmarked, disabled, strayed].map(|entity| scene.seen(entity).unwrap());
    scene.edit(killed).despawn();
    scene.edit(unmarked).remove::<Replicated>();
    scene.edit(disabled).insert(Disabled);
    scene.move_to(strayed, [500.0, 0.0, 0.0]);
    scene.settle();

    let leaves = take::<Leave>(&mut scene.client);
    let reasons = replicas.map(|replica| leaves.iter().find(|leave| leave.entity == replica).unwrap().reason);
    assert_eq!(
        reasons,
        [LeaveReason::Despawned, LeaveReason::Despawned, LeaveReason::Despawned, LeaveReason::OutOfView]
    );
    assert_eq!((scene.seen_count(), scene.engine().world().len()), (1, 2));
    assert_eq!(scene.engine().handle(unmarked), Err(Fault::NotReplicated(unmarked)));
}

#[test]
fn a_marker_that_is_removed_and_put_back_within_a_tick_changes_nothing() {
    let mut scene = Scene::new();
    let replica = scene.seen(scene.pawn);
    scene.edit(scene.pawn).remove::<Replicated>().insert(Replicated);
    scene.settle();
    assert_eq!(scene.seen(scene.pawn), replica);
    assert!(scene.seen_as::<Pawn>(scene.pawn).is_some());
}

#[test]
fn an_entity_that_is_marked_again_later_comes_back_whole_under_its_net_id() {
    let mut scene = Scene::new();
    let orc = scene.spawn([1.0; 3], Title("Grub".into()));
    scene.settle();
    let net_id = scene.net_id(orc);
    scene.edit(orc).remove::<Replicated>();
    scene.settle();
    scene.edit(orc).insert(Replicated);
    scene.settle();
    assert_eq!((scene.net_id(orc), scene.seen_as(orc)), (net_id, Some(&Title("Grub".into()))));
}

#[test]
fn a_net_id_that_passes_to_another_entity_within_a_tick_is_a_new_replica() {
    let mut scene = Scene::new();
    let net_id = NetId(sightline::NetId::new(900).unwrap());
    let first = scene.spawn([1.0; 3], (net_id, Title("Grub".into())));
    scene.settle();
    let former = scene.seen(first).unwrap();
    scene.edit(first).despawn();
    let second = scene.spawn([2.0; 3], net_id);
    // The client takes the leave and the enter in one frame.
    (0..10).for_each(|_| scene.server_frame(FRAME));
    scene.client_frame(FRAME * 10);

    assert!(scene.client.world().get_entity(former).is_err());
    assert_eq!((scene.seen_at(second), scene.seen_as::<Title>(second)), ([2.0; 3], None));
}

#[test]
fn a_net_id_in_use_is_reported_once() {
    let mut scene = Scene::new();
    let net_id = scene.net_id(scene.pawn);
    let entity = scene.spawn([1.0; 3], NetId(net_id));
    scene.settle();
    assert_eq!(
        take::<Fault>(&mut scene.server),
        [Fault::Entity { entity, error: Error::NetIdInUse(net_id) }]
    );
}

#[test]
fn a_clone_is_an_entity_of_its_own() {
    let mut scene = Scene::new();
    let twin = scene.edit(scene.pawn).clone_and_spawn();
    scene.settle();
    assert_ne!(scene.net_id(twin), scene.net_id(scene.pawn));
    assert!(scene.seen_as::<Pawn>(twin).is_none());
}

#[test]
fn a_transform_that_is_not_finite_is_reported_and_the_last_good_pose_stands() {
    let mut scene = Scene::new();
    let (root, child) = (scene.spawn([1.0; 3], ()), scene.spawn([2.0; 3], ChildOf(scene.pawn)));
    scene.settle();
    scene.move_to(root, [f32::NAN; 3]);
    scene.edit(child).get_mut::<Transform>().unwrap().rotation.w = f32::INFINITY;
    scene.settle();

    let faults = take::<Fault>(&mut scene.server);
    assert!(matches!(faults[0], Fault::Entity { entity, error: Error::BadPosition(_) } if entity == root));
    assert_eq!(faults[1..], [Fault::Entity { entity: child, error: Error::BadRotation }]);
    assert_eq!((scene.seen_at(root), scene.seen_at(child)), ([1.0; 3], [2.0; 3]));
}

#[test]
fn an_entity_that_spawns_with_a_bad_transform_waits_for_a_good_one() {
    let mut scene = Scene::new();
    let orc = scene.spawn([f32::NAN; 3], ());
    scene.settle();
    assert_eq!((take::<Fault>(&mut scene.server).len(), scene.seen_count()), (1, 1));
    scene.move_to(orc, [3.0; 3]);
    scene.settle();
    assert_eq!(scene.seen_at(orc), [3.0; 3]);
}

#[test]
fn a_replica_that_the_game_despawns_is_reported_and_comes_back_with_its_passengers() {
    let mut scene = Scene::new();
    let ship = scene.spawn([5.0; 3], Title("Gull".into()));
    let sailor = scene.spawn([1.0; 3], ChildOf(ship));
    scene.settle();
    let mut in_order = [ship, sailor];
    in_order.sort_by_key(|&entity| scene.net_id(entity));
    let (replicas, replica) = (in_order.map(|entity| scene.seen(entity).unwrap()), scene.seen(ship).unwrap());
    scene.client.world_mut().despawn(replica);
    scene.frames(1);

    assert_eq!(take::<Fault>(&mut scene.client), replicas.map(Fault::Despawned));
    assert_eq!(scene.seen_as(ship), Some(&Title("Gull".into())));
    assert_eq!((scene.seen_carrier(sailor), scene.seen_at(sailor)), (scene.seen(ship), [6.0; 3]));
}

#[test]
fn an_observer_may_despawn_a_replica_while_it_is_being_made() {
    let mut scene = Scene::new();
    scene.client.add_observer(|added: On<Add, Title>, mut commands: Commands| {
        commands.entity(added.entity).despawn()
    });
    let ship = scene.spawn([5.0; 3], Title("Gull".into()));
    let sailor = scene.spawn([1.0; 3], ChildOf(ship));
    scene.frames(10);
    assert!(matches!(take::<Fault>(&mut scene.client)[..], [Fault::Despawned(_), ..]));
    assert_eq!(scene.seen_at(sailor), [6.0; 3]);
}

#[test]
fn a_reset_despawns_every_replica_and_what_the_game_attached() {
    let mut scene = Scene::new();
    scene.spawn([1.0; 3], ChildOf(scene.pawn));
    scene.settle();
    let pawn = scene.seen(scene.pawn).unwrap();
    let model = scene.client.world_mut().spawn(ChildOf(pawn)).id();
    scene.client_engine().reset();
    scene.client.update();
    assert_eq!((scene.seen_count(), scene.seen(scene.pawn)), (0, None));
    assert!(scene.client.world().get_entity(model).is_err());
}

#[test]
fn a_position_keeps_the_default_precision_250_km_out() {
    let mut scene = Scene::new();
    let far_out = [250_000.0 + 1.0 / 64.0, 0.0, -250_000.0];
    scene.move_to(scene.pawn, far_out);
    scene.settle();
    assert_eq!(scene.seen_at(scene.pawn), far_out);
}

#[test]
fn a_pawn_is_still_marked_when_it_leaves() {
    let mut scene = Scene::new();
    scene.client.insert_resource(Log::<bool>(Vec::new())).add_observer(
        |leave: On<Leave>, pawns: Query<&Pawn>, mut log: ResMut<Log<bool>>| {
            log.0.push(pawns.contains(leave.entity))
        },
    );
    scene.edit(scene.pawn).despawn();
    scene.settle();
    assert_eq!(take::<bool>(&mut scene.client), [true]);
}

#[test]
fn a_pose_written_to_the_engine_stands_while_the_transform_is_left_alone() {
    let mut scene = Scene::new();
    let (pawn, beyond_f32) = (scene.pawn, [9_000_000.25, 0.0, 0.0]);
    let handle = scene.engine().handle(pawn).unwrap();
    scene.engine().world_mut().teleport(handle, beyond_f32).unwrap();
    scene.settle();
    assert_eq!(scene.client_engine().pawn().unwrap().pose().position, beyond_f32);
}
