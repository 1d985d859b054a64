//! What a viewer keeps when its player comes back.

use sightline::{Audience, Config, Entity, Focus, Scope, Server, Spawn, ViewerId};
use sightline_net::{Credential, PlayerEvent};

use crate::relay::{Conditions, Relay};
use crate::rig::Rig;

fn resume(rig: &mut Rig, index: usize) -> ViewerId {
    rig.events.clear();
    rig.players[index].connection.reconnect().unwrap();
    resumed(rig)
}

fn resumed(rig: &mut Rig) -> ViewerId {
    rig.until_some(|rig| match rig.events.last() {
        Some(&PlayerEvent::Resumed { viewer, .. }) => Some(viewer),
        _ => None,
    })
}

fn spawn(rig: &mut Rig, spawn: Spawn) -> Entity {
    rig.server.world_mut().spawn(spawn).unwrap()
}

#[test]
fn a_viewer_keeps_all_that_the_game_set_through_a_reconnect_and_a_second_login() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let secret = spawn(&mut rig, Spawn::at([1.0, 0.0, 0.0]).audience(Audience::Cleared(4)));
    let [ally, foe, scouted, slow] =
        [5000.0, -5000.0, 9000.0, 80.0].map(|x| spawn(&mut rig, Spawn::at([x, 0.0, 0.0])));
    let (foci, first) = ([Focus::PAWN, Focus::point([9000.0, 0.0, 0.0])], rig.viewer(ada));
    let mut viewer = rig.server.viewer_mut(first).unwrap();
    viewer.set_clearance(4);
    viewer.set_foci(&foci).unwrap();
    viewer.add_always(ally).unwrap();
    viewer.set_target(Some(foe)).unwrap();
    viewer.set_ability_range(45.0).unwrap();
    viewer.set_interval(slow, 7).unwrap();
    viewer.set_byte_budget(50_000).unwrap();
    viewer.set_max_datagram_size(700).unwrap();
    let state = |rig: &Rig, viewer| {
        let viewer = rig.server.viewer(viewer).unwrap();
        (
            [secret, ally, foe, scouted, slow].map(|entity| viewer.pace(entity)),
            (viewer.player(), viewer.pawn(), viewer.clearance(), viewer.foci().to_vec()),
            (viewer.engagement_radius(), viewer.byte_budget(), viewer.max_datagram_size()),
        )
    };
    (0..30).for_each(|_| rig.step());
    let before = state(&rig, first);
    assert!([secret, ally, scouted, slow].iter().all(|&it| rig.server.viewer(first).unwrap().holds(it)));

    let second = resume(&mut rig, ada);
    rig.until(|rig| state(rig, second) == before);
    rig.events.clear();
    rig.dial(&rig.target(), Credential::Name("Ada".into()));
    let third = resumed(&mut rig);
    rig.until(|rig| state(rig, third) == before);
}

#[test]
fn a_spectator_comes_back_to_its_own_scope_and_sees_nothing_of_the_public_one() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let first = rig.viewer(ada);
    let mut viewer = rig.server.viewer_mut(first).unwrap();
    viewer.set_pawn(None).unwrap();
    viewer.set_scope(Scope(9));
    viewer.set_foci(&[Focus::point([0.0; 3])]).unwrap();
    let actor = spawn(&mut rig, Spawn::at([0.0; 3]).scope(Scope(9)));
    let viewer = resume(&mut rig, ada);
    assert_eq!(Vec::from_iter(rig.server.viewer(viewer).unwrap().held()), [actor]);
}

#[test]
fn a_viewer_does_not_keep_what_its_old_link_made_of_its_settings() {
    let mut rig = Rig::open();
    let mut config = Config::default();
    config.streaming.max_datagram_size = 9000;
    rig.server = Server::new(config).unwrap();
    let relay = Relay::to(rig.listener.address());
    relay.set(Conditions { mtu: Some(1200), ..Conditions::default() });
    rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()));

    rig.dial(&rig.target(), Credential::Name("Ada".into()));
    let viewer = resumed(&mut rig);
    rig.until(|rig| rig.server.viewer(viewer).unwrap().max_datagram_size() > 1300);
}

#[test]
fn an_interval_that_is_cleared_while_a_player_is_away_stays_cleared() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let (first, slow) = (rig.viewer(ada), spawn(&mut rig, Spawn::at([60.0, 0.0, 0.0])));
    rig.server.viewer_mut(first).unwrap().set_interval(slow, 7).unwrap();
    let interval =
        |rig: &Rig, viewer| Some(rig.server.viewer(viewer).unwrap().pace(slow)?.effective_interval());
    rig.until(|rig| interval(rig, first) == Some(7));

    rig.players[ada].connection.reconnect().unwrap();
    rig.players[ada].frozen = true;
    rig.until(|rig| rig.history() == ["joining", "lost"]);
    rig.server.clear_intervals(slow).unwrap();
    rig.players[ada].frozen = false;
    let viewer = resumed(&mut rig);
    assert!(rig.until_some(|rig| interval(rig, viewer)) < 7);
}
