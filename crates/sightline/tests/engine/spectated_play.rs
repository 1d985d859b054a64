//! What a follower and a clip have of prediction, predicted spawns, references and the world's state.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::{
    Audience, Change, Client, Component, ComponentSpec, Entity, Flight, NetId, On, PlayerId, Prediction,
    Reference, Result, Scope, Spawn,
};

use crate::scene::{Outcome, Scene, east};

macro_rules! component {
    ($name:ident($value:ty), $spec:expr) => {
        #[derive(Debug, PartialEq, Serialize, Deserialize)]
        struct $name($value);

        impl Component for $name {
            const SPEC: ComponentSpec = $spec;
        }
    };
}

component!(Stamina(u8), ComponentSpec::new(0).audience(Audience::Owner).predicted());
component!(Strides(u8), ComponentSpec::new(1).predicted());
component!(Targets([Reference; 2]), ComponentSpec::new(2));
component!(Score(u8), ComponentSpec::new(3));
component!(Orders(u8), ComponentSpec::new(4).audience(Audience::Cleared(ARCHERS)));

const ARCHERS: u64 = 1;
const DUNGEON: Scope = Scope(5);

fn stride(state: &mut Prediction, (): ()) -> Result<()> {
    state.pawn.pose.position[0] += 0.25;
    let (Stamina(stamina), Strides(strides)) = (state.pawn.get()?, state.pawn.get()?);
    state.pawn.set(&Stamina(stamina - 1))?;
    state.pawn.set(&Strides(strides + 1))
}

struct Hunt {
    scene: Scene,
    archer: Entity,
    deer: NetId,
    arrow: NetId,
}

/// An archer in a dungeon takes 20 strides and shoots, and the hero follows and gets a clip. The hero's client presses the
/// same keys. `secret` is in the archer's stamina, its orders, and which of two unseen rogues it targets.
fn hunt(with_private: bool, secret: u8) -> Result<Hunt> {
    let mut scene = Scene::new();
    let in_dungeon = |metres| Spawn::at(east(metres)).scope(DUNGEON);
    let ((archer, subject), follower) = (scene.player(in_dungeon(0.0).owner(PlayerId(7))), scene.viewer);
    let deer = scene.spawn(in_dungeon(30.0));
    let rogues = [0; 2].map(|_| scene.spawn(in_dungeon(9.0).audience(Audience::Cleared(2))));
    let targets = Targets([deer, rogues[usize::from(secret)]].map(|it| Reference::to(scene.id(it))));
    scene.settings().set_clearance(2);
    let server = scene.server_mut();
    server.viewer_mut(subject)?.set_player(Some(PlayerId(7)));
    server.viewer_mut(subject)?.set_clearance(ARCHERS);
    if with_private {
        server.follow_with_private(follower, subject)?;
        server.record_with_private(subject, 1.0)?;
    } else {
        server.follow(follower, subject)?;
        server.record(subject, 1.0)?;
    }
    let world = server.world_mut();
    world.set_component(archer, &Stamina(100 + secret))?;
    world.set_component(archer, &Strides(0))?;
    world.set_component(archer, &targets)?;
    world.set_state(On::Scope(DUNGEON), &Score(3))?;
    world.set_state(On::World, &Orders(secret))?;
    scene.seconds(1);

    let mut arrow = None;
    for tick in 1..=30 {
        for viewer in [subject, follower] {
            let client = scene.client_mut(viewer);
            if tick <= 20 && client.send_input(&())? == 10 {
                client.predict_spawn(10, Flight::at(east(2.5)))?;
            }
            client.simulate(stride)?;
        }
        while scene.settings().next_input().is_some() {}
        while let Some(input) = scene.server_mut().viewer_mut(subject)?.next_input() {
            scene.server_mut().viewer_mut(subject)?.simulate(|state| stride(state, ()))?;
            arrow = arrow.or((input.number() == 10).then(|| scene.spawn(in_dungeon(2.5).key(input.key()))));
        }
        scene.tick();
    }
    scene.server_mut().send_clip(follower, subject, 1.0)?;
    scene.ticks(3);
    Ok(Hunt { archer, deer: scene.id(deer), arrow: scene.id(arrow.unwrap()), scene })
}

#[test]
fn a_follower_and_a_clip_show_the_outcome_of_prediction_with_the_subjects_references_and_state() -> Outcome {
    for with_private in [false, true] {
        let Hunt { scene, archer, deer, arrow } = hunt(with_private, 0)?;
        let clip =
            scene.changes().iter().find_map(|it| if let Change::Clip(clip) = it { Some(clip) } else { None });
        let mut replay = Client::playing(clip.unwrap())?;
        [0, 2].into_iter().for_each(|seconds| replay.update(Duration::from_secs(seconds)));
        let replayed = Vec::from_iter(replay.drain_changes());

        for (client, changes) in [(scene.client(scene.viewer), scene.changes()), (&replay, &replayed)] {
            let pawn = client.followed().unwrap();
            assert_eq!((pawn.net_id(), pawn.pose().position), (scene.id(archer), east(5.0)));
            assert_eq!((pawn.component()?, client.state()?), (Some(Strides(20)), Some(Score(3))));
            assert_eq!(pawn.component()?, with_private.then_some(Stamina(80)));
            assert_eq!(client.state()?, with_private.then_some(Orders(0)));
            assert_eq!(pawn.component()?, Some(Targets([Reference::to(deer), Reference::UNKNOWN])));
            assert!(changes.iter().any(|it| matches!(it, Change::State { key: 3, .. })));
            assert!(client.replica(arrow).is_some() && client.predicted_spawns().count() == 0);
            assert!(!changes.iter().any(|it| matches!(it, Change::SpawnConfirmed { .. })));
        }
    }
    Ok(())
}

#[test]
fn the_subjects_stamina_orders_and_hidden_targets_leave_no_trace_in_a_followers_bytes() -> Outcome {
    let sent = |with_private, secret| hunt(with_private, secret).map(|hunt| hunt.scene.sent().to_vec());
    assert!(sent(false, 0)? == sent(false, 1)? && sent(true, 0)? != sent(true, 1)?);
    Ok(())
}
