//! One client object, used again after its connection or its server has gone.

use std::time::Duration;

use sightline::sim::{Conditions, Rig};
use sightline::{Channel, Client, Config, Spawn};

use crate::scene::{HEALTH, NAME, Outcome, Scene, east};

/// Gives the hero a new viewer, and hands it a client that has been used before.
fn rejoin(scene: &mut Scene, mut client: Client) {
    client.reset();
    let hero = scene.hero;
    scene.viewer = scene.join(hero).unwrap();
    *scene.own_client() = client;
}

fn hang_up(scene: &mut Scene) -> Client {
    let viewer = scene.viewer;
    scene.disconnect(viewer).unwrap()
}

#[test]
fn after_being_cut_off_a_client_holds_exactly_what_is_left_whether_or_not_it_reconnects() -> Outcome {
    for reconnects in [true, false] {
        let mut scene = Scene::new();
        let crowd = scene.row(50, 1.0, 1.0);
        crowd.iter().for_each(|&orc| scene.write(orc, NAME, b"stunned"));
        scene.seconds(1);
        scene.set_conditions(Conditions::default().outage(true))?;
        crowd[..10].iter().try_for_each(|&orc| scene.world_mut().despawn(orc))?;
        crowd[10..15]
            .iter()
            .try_for_each(|&orc| scene.world_mut().remove_component(orc, NAME.key).map(drop))?;
        scene.seconds(5);
        if reconnects {
            let client = hang_up(&mut scene);
            rejoin(&mut scene, client);
        }
        scene.set_conditions(Conditions::default())?;
        scene.tick();
        assert_eq!((scene.replica_ids().len(), scene.count_seen(&crowd[10..])), (41, 40));
        assert!((10..).zip(&crowd[10..]).all(|(n, &orc)| scene.component(orc, NAME).is_some() == (n >= 15)));
    }
    Ok(())
}

#[test]
fn a_reset_client_tells_its_game_that_everything_has_left() {
    let mut scene = Scene::with(|config| config.far.radius = 2000.0);
    let (orc, ship) = (scene.at(5.0), scene.at(500.0));
    scene.tick();
    scene.own_client().reset();
    scene.intercept();
    assert_eq!([orc, ship].map(|it| scene.story(it)), [["entered", "left"], ["marked", "unmarked"]]);
}

#[test]
fn the_end_of_a_stale_connection_disturbs_neither_its_successor_nor_onlookers() -> Outcome {
    let mut scene = Scene::new();
    let (hero, stale, onlooker) = (scene.hero, scene.viewer, scene.player(Spawn::at(east(5.0))));
    scene.seconds(1);
    scene.downlink(stale).set_conditions(Conditions::default().outage(true))?;
    scene.seconds(2);
    let successor = scene.join(hero)?;
    scene.seconds(8);
    scene.disconnect(stale)?;
    scene.seconds(2);
    for viewer in [successor, onlooker.1] {
        scene.viewer = viewer;
        assert_eq!([hero, onlooker.0].map(|pawn| scene.story(pawn)), [["entered"]; 2]);
    }
    assert_eq!(scene.world().nearest_player(hero)?, sightline::NearestPlayer::At(0.0));
    Ok(())
}

#[test]
fn nothing_held_back_on_an_old_connection_comes_through_on_the_new_one() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    scene.set_conditions(Conditions::default().outage(true))?;
    for kind in 1..=5 {
        scene.raise(scene.hero, kind, Channel::Reliable);
        scene.own_client().send_input_bytes(b"old")?;
        scene.tick();
    }
    scene.own_client().send_message_bytes(b"old")?;
    let client = hang_up(&mut scene);
    scene.set_conditions(Conditions::default())?;
    rejoin(&mut scene, client);
    scene.raise(scene.hero, 6, Channel::Reliable);
    scene.tick();
    assert_eq!(
        (scene.events(), scene.settings().next_input(), scene.settings().next_message()),
        (vec![6], None, None)
    );
    Ok(())
}

#[test]
fn a_reset_drops_what_was_waiting_to_be_sent_even_if_the_server_never_answered() -> Outcome {
    let (mut scene, mut client) = (Scene::new(), Client::new());
    client.send_input_bytes(b"old")?;
    client.send_message_bytes(b"old")?;
    rejoin(&mut scene, client);
    scene.ticks(3);
    assert_eq!((scene.settings().next_input(), scene.settings().next_message()), (None, None));
    Ok(())
}

#[test]
fn a_restarted_server_is_believed_at_once_although_its_counters_are_lower() -> Outcome {
    let start = Duration::from_secs(50_000 / 30);
    let mut old = Scene::on(Rig::new(Config::default(), Conditions::default(), 1)?.starting_at(start));
    old.spin(&[old.hero]);
    old.seconds(1);
    old.own_client().send_input_bytes(b"old")?;
    old.seconds(1);

    let mut scene = Scene::new();
    let orc = scene.spawn(Spawn::at(east(5.0)).attribute(HEALTH, 100));
    rejoin(&mut scene, hang_up(&mut old));
    scene.ticks(2);
    scene.put(orc, 6.0);
    scene.world_mut().set_attribute(orc, HEALTH, 60)?;
    scene.raise(orc, 1, Channel::Unreliable);
    scene.own_client().send_input_bytes(b"new")?;
    scene.ticks(4);
    assert_eq!(
        (scene.drawn(orc).position, scene.attribute(orc, HEALTH), scene.events()),
        (east(6.0), Some(60), vec![1])
    );
    assert_eq!(scene.settings().next_input().unwrap().bytes(), b"new");
    Ok(())
}
