//! What the host can read, and running interest alone under a game's own netcode.

use sightline::{Channel, Error, LeaveReason, NearestPlayer, Spawn};

use crate::scene::{Outcome, Scene, class, east};

#[test]
fn the_host_reads_what_a_viewer_holds_and_what_changed_on_this_tick() -> Outcome {
    let mut scene = Scene::new();
    let (hero, old) = (scene.hero, scene.at(5.0));
    scene.tick();
    assert_eq!(scene.view().entered(), [hero, old]);
    scene.world_mut().despawn(old)?;
    let new = scene.at(6.0);
    scene.tick();
    let left: Vec<_> = scene.view().left().iter().map(|it| (it.entity, it.net_id, it.reason)).collect();
    assert_eq!(left, [(old, scene.id(old), LeaveReason::Despawned)]);
    assert_eq!(scene.view().entered(), [new]);
    assert_eq!(scene.view().held().collect::<Vec<_>>(), [hero, new]);
    scene.tick();
    assert!(scene.view().entered().is_empty() && scene.view().left().is_empty());
    Ok(())
}

#[test]
fn the_held_set_names_what_was_held_at_the_last_tick_whatever_was_written_since() -> Outcome {
    let mut scene = Scene::new();
    let old = scene.at(5.0);
    scene.tick();
    scene.world_mut().despawn(old)?;
    let new = scene.at(6.0);
    assert!(scene.view().holds(old) && !scene.view().holds(new));
    Ok(())
}

#[test]
fn the_host_reads_an_entitys_observers() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    let [near, _] = [200.0, 300.0].map(|metres| scene.player(Spawn::at(east(metres))).1);
    scene.tick();
    assert_eq!(scene.server().observers(orc)?.map(|it| it.id()).collect::<Vec<_>>(), [scene.viewer, near]);
    Ok(())
}

#[test]
fn the_host_reads_an_entitys_bucket_and_its_budget() -> Outcome {
    let mut scene = Scene::with(|config| class(config, "titan").budget = Some(0));
    let class = scene.class("titan");
    let titan = scene.spawn(Spawn::at(east(5.0)).class(class));
    let world = scene.world();
    assert_eq!(world.class_name(world.class_of(titan)?)?, "titan");
    assert_eq!((world.budget(class)?, world.budget(world.class_of(scene.hero)?)?), (None, Some(200)));
    Ok(())
}

#[test]
fn removing_a_viewer_emits_nothing_and_leaves_nothing() -> Outcome {
    let mut scene = Scene::new();
    let (orc, viewer) = (scene.row(30, 50.0, 1.0)[29], scene.viewer);
    scene.tick();
    scene.disconnect(viewer)?;
    assert_eq!(scene.server().payloads().count(), 0);
    scene.tick();
    let server = scene.server();
    assert_eq!((server.payloads().count(), server.stats().leaves, server.limited_pairs()), (0, 0, 0));
    assert_eq!(server.observers(orc)?.count(), 0);
    assert_eq!(server.world().nearest_player(orc)?, NearestPlayer::Nobody);
    Ok(())
}

#[test]
fn a_removed_viewers_handle_never_reaches_its_successor() -> Outcome {
    let mut scene = Scene::new();
    let (hero, gone) = (scene.hero, scene.viewer);
    scene.tick();
    scene.disconnect(gone)?;
    scene.viewer = scene.join(hero)?;
    assert_eq!(scene.server().viewer(gone).err(), Some(Error::StaleViewer(gone)));
    assert_eq!(scene.server_mut().remove_viewer(gone), Err(Error::StaleViewer(gone)));
    assert_eq!((scene.view().held_count(), scene.view().entered()), (0, &[][..]));
    Ok(())
}

#[test]
fn a_game_with_its_own_netcode_gets_the_same_decisions_and_no_bytes() {
    let decisions = |payloads| {
        let mut scene = Scene::with(|config| (config.payloads, config.interest.budget) = (payloads, 60));
        let crowd = scene.row(100, 1.0, 2.0);
        let mut intervals = Vec::new();
        for tick in 0..300 {
            scene.put(scene.hero, f64::from(tick) * 0.5);
            scene.tick();
            intervals.extend(crowd.iter().map(|&orc| scene.view().pace(orc)));
        }
        assert_eq!(scene.sent().is_empty(), !payloads);
        intervals
    };
    assert!(decisions(false) == decisions(true));
}

#[test]
fn should_send_thins_only_unreliable_news_of_what_is_held() {
    let mut scene = Scene::with(|config| config.payloads = false);
    let (crowd, unseen) = (scene.row(30, 50.0, 1.0), scene.at(500.0));
    let mut sends = |entity, channel| {
        let due = |_: &u32| {
            scene.tick();
            scene.view().should_send(entity, channel)
        };
        (0..20).filter(due).count()
    };
    assert_eq!([crowd[0], crowd[29], unseen].map(|it| sends(it, Channel::Unreliable)), [20, 10, 0]);
    assert_eq!([crowd[0], crowd[29], unseen].map(|it| sends(it, Channel::Reliable)), [20, 20, 0]);
}

#[test]
fn asking_whether_to_send_allocates_nothing() {
    let mut scene = Scene::new();
    let crowd = scene.row(40, 50.0, 1.0);
    scene.tick();
    let due = || crowd.iter().filter(|&&orc| scene.view().should_send(orc, Channel::Unreliable)).count();
    assert_eq!(allocation_counter::measure(|| assert!((31..=32).contains(&due()))).count_total, 0);
}
