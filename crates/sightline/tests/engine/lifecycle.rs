//! Net ids and handles, and what spawning and despawning look like to a client.

use sightline::{Audience, Entity, Error, PlayerId, Scope, Spawn};

use crate::scene::{Outcome, Scene, assert_near, bad_link, class, east, id};

#[test]
fn an_entity_reads_back_as_it_was_spawned() -> Outcome {
    let mut scene = Scene::with(|config| class(config, "pet").budget = Some(3));
    let pet = scene.class("pet");
    let wolf = scene.spawn(Spawn::at([0.1, 0.2, 0.3]).scope(Scope(4)).class(pet).owner(PlayerId(5)));
    let world = scene.world();
    assert_eq!(world.pose(wolf)?.position, [0.1, 0.2, 0.3]);
    assert_eq!(world.scope(wolf)?, Scope(4));
    assert_eq!(world.class_of(wolf)?, pet);
    assert_eq!(world.owner(wolf)?, Some(PlayerId(5)));
    Ok(())
}

#[test]
fn a_client_knows_an_entity_by_the_games_own_net_id() {
    let mut scene = Scene::new();
    let orc = scene.spawn(Spawn::at(east(5.0)).net_id(id(u64::MAX)));
    scene.tick();
    assert_eq!(scene.seen(orc).net_id(), id(u64::MAX));
    assert_eq!(scene.world().find(id(u64::MAX)), Some(orc));
}

#[test]
fn assigned_net_ids_avoid_the_games_own_and_those_of_the_dead() -> Outcome {
    let mut scene = Scene::new();
    let (named, dead) = (scene.spawn(Spawn::at(east(1.0)).net_id(id(3))), scene.at(2.0));
    scene.world_mut().despawn(dead)?;
    scene.tick();
    for orc in scene.row(5, 3.0, 1.0) {
        assert!(![scene.hero, named, dead].map(|other| scene.id(other)).contains(&scene.id(orc)));
    }
    Ok(())
}

#[test]
fn a_stale_handle_never_reaches_the_entity_that_took_its_place() -> Outcome {
    let mut scene = Scene::new();
    let dead = scene.at(5.0);
    scene.world_mut().despawn(dead)?;
    scene.tick();
    let heir = scene.at(7.0);
    scene.tick();
    assert_eq!(scene.world_mut().set_pose(dead, east(9.0)), Err(Error::StaleEntity(dead)));
    assert_eq!(scene.world_mut().despawn(dead), Err(Error::StaleEntity(dead)));
    assert!(!scene.view().holds(dead));
    assert_eq!(scene.world().pose(heir)?.position, east(7.0));
    Ok(())
}

#[test]
fn a_handle_survives_being_stored_as_a_number() {
    let scene = Scene::new();
    assert_eq!(Entity::from_bits(scene.hero.to_bits()), scene.hero);
    assert!([0, 1, 1 << 32, u64::MAX].iter().all(|&bits| !scene.world().contains(Entity::from_bits(bits))));
}

#[test]
fn a_client_learns_which_replica_it_plays() -> Outcome {
    let mut scene = Scene::new();
    let pawn = |scene: &Scene| scene.client(scene.viewer).pawn().map(|pawn| pawn.net_id());
    let horse = scene.at(5.0);
    scene.tick();
    assert_eq!(pawn(&scene), Some(scene.id(scene.hero)));
    scene.settings().set_pawn(Some(horse))?;
    scene.tick();
    assert_eq!(pawn(&scene), Some(scene.id(horse)));
    scene.world_mut().despawn(horse)?;
    scene.tick();
    assert_eq!(pawn(&scene), None);
    Ok(())
}

#[test]
fn a_despawn_reaches_every_viewer_on_that_tick_and_says_why() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(5.0);
    let viewers: Vec<_> = (0..10).map(|n| scene.player(Spawn::at(east(n.into()))).1).collect();
    scene.seconds(1);
    scene.world_mut().despawn(orc)?;
    scene.tick();
    for viewer in viewers {
        scene.viewer = viewer;
        assert_eq!(scene.story(orc), ["entered", "despawned"]);
    }
    Ok(())
}

#[test]
fn an_entity_that_spawns_and_despawns_within_a_tick_is_never_heard_of() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    let spark = scene.at(5.0);
    scene.settings().add_always(spark)?;
    scene.world_mut().despawn(spark)?;
    assert_eq!(scene.bytes_per_tick(30), [0; 30]);
    Ok(())
}

#[test]
fn an_entity_that_is_revealed_and_despawned_within_a_tick_is_never_heard_of() -> Outcome {
    let mut scene = Scene::new();
    let rogue = scene.spawn(Spawn::at(east(5.0)).audience(Audience::Cleared(1)));
    scene.seconds(1);
    scene.world_mut().set_audience(rogue, Audience::Everyone)?;
    scene.world_mut().despawn(rogue)?;
    assert_eq!(scene.bytes_per_tick(30), [0; 30]);
    Ok(())
}

#[test]
fn an_entity_enters_with_the_last_pose_of_its_first_tick() {
    let mut scene = Scene::new();
    let (arriving, departing) = (scene.at(5000.0), scene.at(5.0));
    scene.put(arriving, 7.0);
    scene.put(departing, 5000.0);
    scene.tick();
    assert_eq!(scene.drawn(arriving).position, east(7.0));
    assert!(scene.story(departing).is_empty());
}

#[test]
fn changes_that_are_undone_within_a_tick_cost_nothing() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(5.0);
    scene.seconds(1);
    for (metres, scope, audience) in [(900.0, Scope(3), Audience::Owner), (5.0, Scope(0), Audience::Everyone)]
    {
        scene.put(orc, metres);
        scene.world_mut().set_scope(orc, scope)?;
        scene.world_mut().set_audience(orc, audience)?;
    }
    assert_eq!(scene.bytes_per_tick(30), [0; 30]);
    Ok(())
}

#[test]
fn a_net_id_that_is_reused_within_a_tick_leaves_and_then_enters() -> Outcome {
    let mut scene = Scene::new();
    let old = scene.spawn(Spawn::at(east(5.0)).net_id(id(70)));
    scene.seconds(1);
    scene.world_mut().despawn(old)?;
    let new = scene.spawn(Spawn::at(east(50.0)).net_id(id(70)));
    scene.ticks(2);
    assert_eq!(scene.story(new), ["entered", "despawned", "entered"]);
    assert_eq!(scene.drawn(new).position, east(50.0));
    Ok(())
}

#[test]
fn a_net_id_that_is_reused_on_every_tick_keeps_its_order_on_a_bad_link() -> Outcome {
    let mut scene = Scene::new().over(bad_link());
    let mut phoenix = scene.spawn(Spawn::at(east(0.0)).net_id(id(70)));
    for life in 1..=60 {
        scene.tick();
        scene.world_mut().despawn(phoenix)?;
        phoenix = scene.spawn(Spawn::at(east(life.into())).net_id(id(70)));
    }
    scene.seconds(3);
    assert!(scene.story(phoenix).chunks(2).all(|life| ["entered", "despawned"].starts_with(life)));
    assert_eq!(scene.drawn(phoenix).position, east(60.0));
    Ok(())
}

#[test]
fn a_world_at_rest_costs_no_bytes_even_if_the_game_rewrites_it() {
    let mut scene = Scene::new();
    let crowd = scene.row(100, 1.0, 1.0);
    scene.seconds(1);
    for _ in 0..60 {
        (1..).zip(&crowd).for_each(|(metres, &orc)| scene.put(orc, metres.into()));
        assert_eq!(scene.bytes_per_tick(1), [0]);
    }
}

#[test]
fn resting_entities_add_nothing_to_the_cost_of_a_moving_one() {
    let cost = |resting| {
        let mut scene = Scene::new();
        scene.spin(&[scene.hero]);
        scene.row(resting, 1.0, 0.5);
        scene.seconds(1);
        scene.bytes_per_tick(30)
    };
    assert_eq!(cost(150), cost(0));
}

#[test]
fn a_predicted_pawn_that_respawns_under_its_net_id_between_two_frames_does_not_glide_there() -> Outcome {
    let mut server = sightline::Server::new(sightline::Config::default())?;
    let mut pawn = server.world_mut().spawn(Spawn::at(east(0.0)).net_id(id(7)))?;
    let (viewer, mut client) = (server.add_viewer(pawn)?, sightline::Client::new());
    for tick in 0..=32 {
        let now = std::time::Duration::from_secs(tick) / 30;
        if tick == 30 {
            server.world_mut().despawn(pawn)?;
            pawn = server.world_mut().spawn(Spawn::at(east(50.0)).net_id(id(7)))?;
            server.viewer_mut(viewer)?.set_pawn(Some(pawn))?;
        }
        server.tick(now);
        server.payloads().try_for_each(|payload| client.receive(now, payload.channel, payload.bytes))?;
        if tick != 30 {
            client.update(now);
            client.simulate_bytes(|_, _| Ok(()))?;
        }
        client.flush().try_for_each(|(channel, bytes)| server.receive(viewer, channel, bytes))?;
    }
    assert_near(client.pawn().unwrap().pose().position, east(50.0), 0.01);
    Ok(())
}
