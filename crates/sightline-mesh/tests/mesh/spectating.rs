//! Following and clips, between players on different workers and gateways.

use std::time::Duration;

use sightline::{Audience, Change, Channel, Client, Clip, NetId, PlayerId, Scope, Spawn, To};
use sightline_mesh::ViewerMut;

use crate::meadow::STEPS;
use crate::scene::{ADA, LEASE, Scene};

const BOB: PlayerId = PlayerId(2);

/// Bob is cleared for 1, and stands on the other gateway and the eastern worker, out of Ada's sight. Returns his pawn.
fn with_bob(scene: &mut Scene) -> NetId {
    scene.cluster.connect(BOB, scene.gateways[1]).unwrap();
    scene.run(1.0);
    let pawn = scene.cluster.client(BOB).unwrap().pawn().unwrap().net_id();
    scene.edit(pawn, |world, entity| world.teleport(entity, [240.0, 0.0, 100.0]));
    scene.run(0.5);
    bobs_viewer(scene, pawn).set_clearance(1);
    scene.run(2.0);
    assert!(scene.owner(pawn) == Some(scene.east) && !scene.sees(pawn));
    pawn
}

fn bobs_viewer(scene: &mut Scene, pawn: NetId) -> ViewerMut<'_> {
    scene.shard(scene.owner(pawn).unwrap()).viewer_mut(BOB).unwrap()
}

fn view(scene: &mut Scene, player: PlayerId) -> Vec<NetId> {
    let mut net_ids = Vec::from_iter(scene.cluster.client(player).unwrap().replicas().map(|it| it.net_id()));
    net_ids.sort();
    net_ids
}

fn followed(scene: &mut Scene) -> Option<NetId> {
    scene.ada().followed().map(|replica| replica.net_id())
}

fn clips(changes: impl IntoIterator<Item = Change>) -> Vec<Clip> {
    changes.into_iter().filter_map(|it| if let Change::Clip(clip) = it { Some(clip) } else { None }).collect()
}

#[test]
fn a_follower_sees_what_its_subject_does_without_its_private_values_unless_the_game_says_so() {
    let mut scene = Scene::new();
    let bob = with_bob(&mut scene);
    let [ally, spy] = [1, 2].map(|mask| {
        scene.spawn(scene.east, Spawn::at([235.0, 0.0, 100.0]).audience(Audience::Cleared(mask)))
    });
    let mine = scene.spawn(scene.west, Spawn::at([5.0, 0.0, 5.0]).owner(BOB));
    let glimpsed = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 100.0]));
    scene.cluster.client(BOB).unwrap().set_camera_hint(Some([190.0, 0.0, 100.0])).unwrap();
    scene.viewer().set_clearance(2);
    scene.viewer().follow(Some(BOB));
    scene.run(3.0);
    assert_eq!((view(&mut scene, ADA), followed(&mut scene)), (view(&mut scene, BOB), Some(bob)));
    assert!([ally, mine, glimpsed].into_iter().all(|it| scene.sees(it)) && !scene.sees(spy));
    assert_eq!(scene.ada().followed().unwrap().attribute(STEPS), None);

    scene.viewer().follow_with_private(BOB);
    bobs_viewer(&mut scene, bob).set_clearance(0);
    scene.run(0.5);
    assert!(scene.ada().followed().unwrap().attribute(STEPS).is_some() && !scene.sees(ally));

    scene.viewer().follow(None);
    scene.run(5.0);
    assert_eq!(scene.ada().pawn().map(|it| it.net_id()), Some(scene.pawn));
    assert!(!scene.sees(bob) && scene.cluster.gateways().all(|(_, it)| it.server().viewers().count() == 1));
}

#[test]
fn following_goes_on_through_handovers_a_restore_and_a_change_of_gateway_and_ends_with_the_subject() {
    let mut scene = Scene::new();
    let bob = with_bob(&mut scene);
    scene.viewer().follow(Some(BOB));
    scene.run(1.0);
    let keeps_following = |scene: &mut Scene, ticks, stride| {
        for _ in 0..ticks {
            scene.nudge(bob, stride);
            assert_eq!(followed(scene), Some(bob));
        }
    };
    keeps_following(&mut scene, 150, -1.0);
    assert_eq!(scene.owner(bob), Some(scene.west));
    scene.nudge(scene.pawn, 100.0);
    keeps_following(&mut scene, 60, 0.0);
    assert_eq!(scene.owner(scene.pawn), Some(scene.east));

    scene.cluster.crash(scene.west);
    keeps_following(&mut scene, 30 * (LEASE as u32 + 2), 0.0);
    scene.edit(bob, |world, entity| world.set_scope(entity, Scope(9)));
    scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
    scene.run(3.0);
    assert_eq!((view(&mut scene, ADA), followed(&mut scene)), (vec![bob], Some(bob)));

    scene.cluster.disconnect(BOB).unwrap();
    scene.run(1.0);
    assert_eq!(scene.ada().pawn().map(|it| it.net_id()), Some(scene.pawn));
}

#[test]
fn a_kill_cam_spans_a_handover_and_reaches_players_on_any_gateway_with_the_last_blow() {
    let mut scene = Scene::new();
    let bob = with_bob(&mut scene);
    let spy = scene.spawn(scene.east, Spawn::at([150.0, 0.0, 100.0]).audience(Audience::Cleared(2)));
    scene.viewer().set_clearance(2);
    bobs_viewer(&mut scene, bob).record(3.0).unwrap();
    (0..150).for_each(|_| scene.nudge(bob, -1.0));
    assert_eq!(scene.owner(bob), Some(scene.west));
    scene.edit(bob, |world, entity| world.emit_bytes(To::Observers(entity), 77, Channel::Reliable, &[]));
    let west = scene.west;
    [ADA, BOB].into_iter().for_each(|to| scene.shard(west).send_clip(to, BOB, 3.0).unwrap());
    scene.run(1.0);

    let (adas, bobs) = (clips(scene.changes()), clips(scene.cluster.client(BOB).unwrap().drain_changes()));
    assert!(adas.len() == 1 && adas == bobs);
    let (mut client, mut path) = (Client::playing(&adas[0]).unwrap(), Vec::new());
    for frame in 0..=90 {
        client.update(Duration::from_secs(frame) / 30);
        let pawn = client.followed().unwrap();
        assert!(pawn.net_id() == bob && pawn.attribute(STEPS).is_none() && client.replica(spy).is_none());
        path.push(pawn.pose().position[0]);
    }
    assert!(path.is_sorted_by(|a, b| a >= b) && path[0] > 170.0 && path[90] < 100.0, "{path:?}");
    client.update(Duration::from_secs(4));
    assert!(client.drain_changes().any(|it| matches!(it, Change::Event(event) if event.kind == 77)));
}

#[test]
fn a_recording_goes_on_after_a_restore_and_on_another_gateway() {
    let mut scene = Scene::new();
    let bob = with_bob(&mut scene);
    bobs_viewer(&mut scene, bob).record_with_private(1.0).unwrap();
    scene.run(2.0);
    scene.cluster.crash(scene.east);
    scene.run(LEASE + 2.0);
    scene.cluster.connect(BOB, scene.gateways[0]).unwrap();
    scene.run(2.0);
    let west = scene.west;
    assert!(scene.shard(west).send_clip(ADA, BOB, 31.0).is_err());
    scene.shard(west).send_clip(ADA, BOB, 1.0).unwrap();
    scene.run(1.0);
    let client = Client::playing(&clips(scene.changes())[0]).unwrap();
    assert!(client.followed().is_some_and(|pawn| pawn.net_id() == bob && pawn.attribute(STEPS).is_some()));
}
