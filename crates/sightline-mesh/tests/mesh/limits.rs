//! What happens past each limit, and to messages that no node would send.

use std::time::Duration;

use sightline::{NetId, Spawn};
use sightline_mesh::internal::{Node, Notice};
use sightline_mesh::{ControlPlane, Error, Gateway, LocalControl, Member, Undelivered, Worker};

use crate::meadow::{Meadow, config};
use crate::scene::{ADA, Scene};

fn id(number: u64) -> NetId {
    NetId::new(number).unwrap()
}

#[test]
fn messages_to_entities_are_limited_in_size_and_number_and_returned_if_nobody_has_the_entity() {
    let mut scene = Scene::new();
    let shard = scene.shard(scene.west);
    let refusal = shard.send_to(id(5), &[0; 65_537]).unwrap_err().to_string();
    assert_eq!(refusal, "bytes in a message to an entity: 65537 is over the limit of 65536");
    (0..16_384).for_each(|_| shard.send_to(id(5), &[]).unwrap());
    let refusal = shard.send_to(id(5), &[]).unwrap_err().to_string();
    assert_eq!(refusal, "waiting messages to entities: 16385 is over the limit of 16384");
    scene.run(5.5);
    assert!(scene.cluster.usage(scene.west).records < 10);
    assert_eq!(scene.log().returned, vec![(id(5), vec![], Undelivered::NotFound); 16_384]);
}

#[test]
fn a_message_that_finds_too_many_waiting_comes_back_to_its_sender() {
    let mut scene = Scene::new();
    (0..16_384).for_each(|_| scene.shard(scene.west).send_to(id(5), &[]).unwrap());
    let pawn = scene.pawn;
    scene.shard(scene.east).send_to(pawn, b"duck").unwrap();
    scene.run(0.2);
    let log = scene.log();
    assert_eq!(
        (&log.received, &log.returned),
        (&vec![], &vec![(pawn, b"duck".to_vec(), Undelivered::OverLimit)])
    );
}

#[test]
fn a_viewers_lists_are_limited_and_let_go_of_what_is_despawned() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    scene.step();
    let list = |scene: &mut Scene, one| {
        let mut viewer = scene.viewer();
        [viewer.add_always(one), viewer.set_fighting(one, true), viewer.set_interval(one, 2)]
    };
    (1..1024).map(id).chain([deer]).for_each(|one| assert!(list(&mut scene, one).iter().all(Result::is_ok)));
    for refusal in list(&mut scene, id(1024)) {
        assert!(refusal.unwrap_err().to_string().ends_with(": 1025 is over the limit of 1024"));
    }
    scene.edit(deer, |world, deer| world.despawn(deer));
    scene.step();
    assert!(list(&mut scene, id(1024)).iter().all(Result::is_ok));
}

#[test]
fn a_throng_is_handed_over_in_turns() {
    let mut scene = Scene::new();
    (0..1500).for_each(|_| _ = scene.spawn(scene.west, Spawn::at([250.0, 0.0, 10.0])));
    scene.step();
    assert_eq!(scene.shard(scene.west).world().len(), 1 + 1500 - 1024);
    scene.run(0.2);
    assert_eq!(scene.shard(scene.east).world().len(), 1500);
}

#[test]
fn inputs_that_the_game_has_yet_to_take_wait_and_none_is_lost() {
    let mut scene = Scene::new();
    scene.log().ignores_inputs = true;
    for number in 0..100_u32 {
        scene.ada().send_message(&number).unwrap();
        scene.step();
    }
    let mut viewer = scene.viewer();
    assert_eq!(std::iter::from_fn(|| viewer.next_message()).count(), 64);
    scene.log().ignores_inputs = false;
    scene.run(0.5);
    assert_eq!(scene.log().messages, (64..100).collect::<Vec<_>>());
}

#[test]
fn a_senseless_setting_is_named() {
    let mut settings = config();
    settings.join_time = Duration::ZERO;
    assert_eq!(
        settings.validate().unwrap_err().to_string(),
        "\"join_time\" is 0, but must be from 1 to 3,600 seconds"
    );
    settings = config();
    settings.standing_zones[0].tile = None;
    assert!(settings.validate().unwrap_err().to_string().starts_with("\"standing_zones\" is "));
}

/// Two workers and a gateway, wired by hand. Returns how many messages were refused.
fn play_with_damage(seed: u64) -> usize {
    let (mut random, control) = (fastrand::Rng::with_seed(seed), LocalControl::new(Duration::MAX / 2));
    let members = [Member::worker(&config()), Member::worker(&config()), Member::gateway(&config(), false)];
    let mut controls = [0; 3].map(|_| control.connection());
    let ids = [0, 1, 2].map(|at| controls[at].join(Duration::ZERO, members[at].clone()).unwrap());
    let game = Meadow { drifters: 5, ..Meadow::default() };
    let mut workers = [0, 1].map(|at| Worker::new(ids[at], config(), game.clone()).unwrap());
    let mut gateway = Gateway::new(ids[2], config()).unwrap();
    gateway.join(ADA, "Ada", None, None);
    let mut refused = 0;
    for tick in 0..90 {
        let (now, [one, other]) = (Duration::from_secs(tick) / 30, &mut workers);
        let mut nodes: [&mut dyn Node; 3] = [one, other, &mut gateway];
        for (at, node) in nodes.iter_mut().enumerate() {
            node.assign(control.assignment()).unwrap();
            ids.iter()
                .filter(|&&id| tick % 20 == 0 && id != ids[at])
                .for_each(|&id| node.link_up(id).unwrap());
        }
        for from in 0..3 {
            for (to, mut message) in nodes[from].transmit() {
                let at = random.usize(..message.len());
                match random.u32(..16) {
                    0 => message.truncate(at),
                    1 => drop(message.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
                    2..5 => message[at] = random.u8(..),
                    _ => {}
                }
                let outcome = nodes[to.0 as usize - 1].receive(now, ids[from], &message);
                refused += usize::from(matches!(outcome, Err(Error::Malformed(_))));
            }
        }
        for (worker, control) in workers.iter_mut().zip(&mut controls) {
            // The game may refuse what it is handed, and that stops its worker.
            let Ok(requests) = worker.tick(now) else { return refused };
            requests.into_iter().for_each(|request| control.request(request));
        }
        let time = gateway.play(now);
        if gateway.notices().contains(&Notice::Admitted(ADA)) {
            let viewer = gateway.server_mut().add_viewer(None).unwrap();
            gateway.attach(ADA, viewer).unwrap();
        }
        gateway.update(now);
        time.into_iter().for_each(|time| gateway.server_mut().tick(time));
    }
    refused
}

#[test]
fn damaged_messages_are_refused_or_taken_but_never_cause_a_panic() {
    assert!((0..100).map(play_with_damage).sum::<usize>() > 1000);
}

#[test]
fn a_tower_of_ten_thousand_passengers_crosses_a_border_as_one() {
    let mut scene = Scene::new();
    let (before, root) = (scene.handovers(), scene.spawn(scene.west, Spawn::at([130.0, 0.0, 10.0])));
    scene.edit(root, |world, root| {
        (0..10_000).try_fold(root, |below, _| world.spawn(Spawn::at([0.0; 3]).aboard(below))).map(drop)
    });
    (0..20).for_each(|_| scene.nudge(root, 1.0));
    assert_eq!((scene.handovers() - before, scene.shard(scene.east).world().len()), (10_001, 10_001));
}
