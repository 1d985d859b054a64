//! What a viewer keeps when its player comes back.

use sightline::{Audience, Config, Entity, Focus, Scope, Server, Spawn, ViewerId};
use sightline_net::{Credential, PlayerEvent};

use crate::relay::{Conditions, Relay};
use crate::stage::Stage;

fn resume(stage: &mut Stage, index: usize) -> ViewerId {
    stage.events.clear();
    stage.players[index].connection.reconnect().unwrap();
    resumed(stage)
}

fn resumed(stage: &mut Stage) -> ViewerId {
    stage.until_some(|stage| match stage.events.last() {
        Some(&PlayerEvent::Resumed { viewer, .. }) => Some(viewer),
        _ => None,
    })
}

fn spawn(stage: &mut Stage, spawn: Spawn) -> Entity {
    stage.server.world_mut().spawn(spawn).unwrap()
}

#[test]
fn a_viewer_keeps_all_that_the_game_set_through_a_reconnect_and_a_second_login() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let secret = spawn(&mut stage, Spawn::at([1.0, 0.0, 0.0]).audience(Audience::Cleared(4)));
    let [ally, foe, scouted, slow] =
        [5000.0, -5000.0, 9000.0, 80.0].map(|x| spawn(&mut stage, Spawn::at([x, 0.0, 0.0])));
    let (foci, first) = ([Focus::PAWN, Focus::point([9000.0, 0.0, 0.0])], stage.viewer(ada));
    let mut viewer = stage.server.viewer_mut(first).unwrap();
    viewer.set_clearance(4);
    viewer.set_foci(&foci).unwrap();
    viewer.add_always(ally).unwrap();
    viewer.set_target(Some(foe)).unwrap();
    viewer.set_ability_range(45.0).unwrap();
    viewer.set_interval(slow, 7).unwrap();
    viewer.set_byte_budget(50_000).unwrap();
    viewer.set_max_datagram_size(700).unwrap();
    let state = |stage: &Stage, viewer| {
        let viewer = stage.server.viewer(viewer).unwrap();
        (
            [secret, ally, foe, scouted, slow].map(|entity| viewer.pace(entity)),
            (viewer.player(), viewer.pawn(), viewer.clearance(), viewer.foci().to_vec()),
            (viewer.engagement_radius(), viewer.byte_budget(), viewer.max_datagram_size()),
        )
    };
    (0..30).for_each(|_| stage.step());
    let before = state(&stage, first);
    assert!([secret, ally, scouted, slow].iter().all(|&it| stage.server.viewer(first).unwrap().holds(it)));

    let second = resume(&mut stage, ada);
    stage.until(|stage| state(stage, second) == before);
    stage.events.clear();
    stage.dial(&stage.target(), Credential::Name("Ada".into()));
    let third = resumed(&mut stage);
    stage.until(|stage| state(stage, third) == before);
}

#[test]
fn a_spectator_comes_back_to_its_own_scope_and_sees_nothing_of_the_public_one() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let first = stage.viewer(ada);
    let mut viewer = stage.server.viewer_mut(first).unwrap();
    viewer.set_pawn(None).unwrap();
    viewer.set_scope(Scope(9));
    viewer.set_foci(&[Focus::point([0.0; 3])]).unwrap();
    let actor = spawn(&mut stage, Spawn::at([0.0; 3]).scope(Scope(9)));
    let viewer = resume(&mut stage, ada);
    assert_eq!(Vec::from_iter(stage.server.viewer(viewer).unwrap().held()), [actor]);
}

#[test]
fn a_viewer_does_not_keep_what_its_old_link_made_of_its_settings() {
    let mut stage = Stage::open();
    let mut config = Config::default();
    config.streaming.max_datagram_size = 9000;
    stage.server = Server::new(config).unwrap();
    let relay = Relay::to(stage.listener.address());
    relay.set(Conditions { mtu: Some(1200), ..Conditions::default() });
    stage.join_with(&stage.target_via(relay.address), Credential::Name("Ada".into()));

    stage.dial(&stage.target(), Credential::Name("Ada".into()));
    let viewer = resumed(&mut stage);
    stage.until(|stage| stage.server.viewer(viewer).unwrap().max_datagram_size() > 1300);
}

#[test]
fn an_interval_that_is_cleared_while_a_player_is_away_stays_cleared() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let (first, slow) = (stage.viewer(ada), spawn(&mut stage, Spawn::at([60.0, 0.0, 0.0])));
    stage.server.viewer_mut(first).unwrap().set_interval(slow, 7).unwrap();
    let interval =
        |stage: &Stage, viewer| Some(stage.server.viewer(viewer).unwrap().pace(slow)?.effective_interval());
    stage.until(|stage| interval(stage, first) == Some(7));

    stage.players[ada].connection.reconnect().unwrap();
    stage.players[ada].frozen = true;
    stage.until(|stage| stage.story() == ["joining", "lost"]);
    stage.server.clear_intervals(slow).unwrap();
    stage.players[ada].frozen = false;
    let viewer = resumed(&mut stage);
    assert!(stage.until_some(|stage| interval(stage, viewer)) < 7);
}
