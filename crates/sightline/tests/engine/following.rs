//! A follower sees what its subject sees, and reads only what it may read itself.

use std::collections::BTreeSet;

use sightline::{
    Audience, Authorizer, Channel, ComponentSpec, Entity, Error, Focus, NetId, PlayerId, Scope, Spawn, To,
    ViewerId,
};

use crate::scene::{GOLD, HEALTH, Outcome, PASS, Scene, bad_link, east};

const DIARY: ComponentSpec = ComponentSpec::new(7).audience(Audience::Owner);
const SCOUTS: u64 = 1;

/// A scout with a purse and a diary, a kilometre from the hero.
fn scout(scene: &mut Scene) -> (Entity, ViewerId) {
    let spawn = Spawn::at(east(1000.0)).attribute(HEALTH, 80).attribute_for(Audience::Owner, GOLD, 12);
    let (pawn, viewer) = scene.player(spawn);
    scene.write(pawn, DIARY, b"dear diary");
    let mut settings = scene.server_mut().viewer_mut(viewer).unwrap();
    settings.set_player(Some(PlayerId(7)));
    settings.set_clearance(SCOUTS);
    (pawn, viewer)
}

fn follow(scene: &mut Scene, subject: impl Into<Option<ViewerId>>) {
    let viewer = scene.viewer;
    scene.server_mut().follow(viewer, subject).unwrap();
}

fn followed(scene: &Scene) -> Option<NetId> {
    scene.client(scene.viewer).followed().map(|replica| replica.net_id())
}

fn tiers(scene: &Scene, viewer: ViewerId) -> [BTreeSet<NetId>; 3] {
    let client = scene.client(viewer);
    [
        client.replicas().map(|it| it.net_id()).collect(),
        client.figures().map(|it| it.net_id()).collect(),
        client.markers().map(|it| it.net_id()).collect(),
    ]
}

#[test]
fn a_follower_has_its_subjects_replicas_figures_and_markers_and_then_its_own_again() -> Outcome {
    let mut scene = Scene::with(|config| config.crowd.radius = 300.0).over(bad_link());
    let (pawn, subject) = scout(&mut scene);
    scene.row(30, 1005.0, 10.0);
    let [_, tower, banner, lookout] = [5.0, 3000.0, 9000.0, 5000.0].map(|metres| scene.at(metres));
    scene.world_mut().set_far_radius(tower, Some(2500.0))?;
    let mine = scene.spawn(Spawn::at(east(-7000.0)).owner(PlayerId(7)));
    let ally = scene.spawn(Spawn::at(east(1002.0)).audience(Audience::Cleared(SCOUTS)));
    let spy = scene.spawn(Spawn::at(east(1003.0)).audience(Audience::Cleared(2)));
    scene.settings().set_clearance(2);
    let mut settings = scene.server_mut().viewer_mut(subject)?;
    settings.add_always(banner)?;
    settings.set_foci(&[Focus::PAWN, Focus::point(east(5000.0))])?;
    scene.seconds(3);
    let own = tiers(&scene, scene.viewer);

    follow(&mut scene, subject);
    scene.seconds(4);
    assert_eq!(tiers(&scene, scene.viewer), tiers(&scene, subject));
    assert!(scene.count_seen(&[pawn, banner, lookout, mine, ally]) == 5 && !scene.sees(spy));
    assert!(scene.marker(tower).is_some() && scene.count_figures() > 10);
    assert_eq!(followed(&scene), Some(scene.id(pawn)));
    assert!(scene.client(scene.viewer).pawn().is_none());

    follow(&mut scene, None);
    scene.seconds(5);
    assert_eq!((tiers(&scene, scene.viewer), followed(&scene)), (own, None));
    assert_eq!(scene.client(scene.viewer).pawn().map(|it| it.net_id()), Some(scene.id(scene.hero)));
    Ok(())
}

#[test]
fn private_values_come_only_while_the_game_says_so() -> Outcome {
    let mut scene = Scene::new();
    let ((pawn, subject), follower) = (scout(&mut scene), scene.viewer);
    let values = |scene: &Scene| {
        (scene.attribute(pawn, HEALTH), scene.attribute(pawn, GOLD), scene.component(pawn, DIARY).is_some())
    };
    follow(&mut scene, subject);
    scene.ticks(PASS);
    assert_eq!(values(&scene), (Some(80), None, false));
    scene.server_mut().follow_with_private(follower, subject)?;
    scene.ticks(PASS);
    assert_eq!(values(&scene), (Some(80), Some(12), true));
    follow(&mut scene, subject);
    scene.ticks(PASS);
    assert_eq!(values(&scene), (Some(80), None, false));
    Ok(())
}

#[test]
fn a_follower_hears_what_happens_around_its_subject_and_only_its_own_mail() -> Outcome {
    let mut scene = Scene::new();
    let ((pawn, subject), follower) = (scout(&mut scene), scene.viewer);
    scene.world_mut().set_scope(pawn, Scope(3))?;
    scene.settings().set_player(Some(PlayerId(1)));
    scene.server_mut().follow_with_private(follower, subject)?;
    scene.ticks(PASS);

    let addresses =
        [To::Observers(pawn), To::Scope(Scope(3)), To::Player(PlayerId(1)), To::Player(PlayerId(7))];
    for (kind, to) in (1..).zip(addresses) {
        scene.world_mut().emit_bytes(to, kind, Channel::Reliable, &[])?;
    }
    scene.server_mut().viewer_mut(subject)?.emit_bytes(5, Channel::Reliable, &[])?;
    scene.ticks(PASS);
    assert_eq!(BTreeSet::from_iter(scene.events()), [1, 2, 3].into());
    Ok(())
}

#[test]
fn what_is_hidden_from_the_subject_leaves_its_follower_on_the_same_tick() -> Outcome {
    let mut scene = Scene::new();
    let (_, subject) = scout(&mut scene);
    let ally = scene.spawn(Spawn::at(east(1002.0)).audience(Audience::Cleared(SCOUTS)));
    let ghost = scene.at(1004.0);
    let is_haunted = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let haunted = is_haunted.clone();
    scene.server_mut().set_authorizer(Authorizer::new(move |sight| {
        let is_medium = sight.viewer == subject && sight.player == Some(PlayerId(7));
        Ok(sight.entity != ghost || (is_medium && haunted.load(std::sync::atomic::Ordering::Relaxed)))
    }));
    follow(&mut scene, subject);
    scene.finish_pass();
    assert!(scene.view().holds(ally) && scene.view().holds(ghost));

    is_haunted.store(false, std::sync::atomic::Ordering::Relaxed);
    scene.server_mut().viewer_mut(subject)?.revalidate();
    scene.tick();
    assert!(scene.view().holds(ally) && !scene.view().holds(ghost));
    scene.server_mut().viewer_mut(subject)?.set_clearance(0);
    scene.tick();
    assert!(!scene.view().holds(ally));
    Ok(())
}

#[test]
fn following_outlasts_a_dropped_connection_at_either_end_and_ends_with_the_subject() -> Outcome {
    let mut scene = Scene::new();
    let ((pawn, subject), hero) = (scout(&mut scene), scene.hero);
    let server = scene.server_mut();
    let (follower, absent) = (server.add_viewer(hero)?, server.add_viewer(pawn)?);
    server.follow(follower, absent)?;
    [follower, absent].into_iter().try_for_each(|viewer| server.suspend_viewer(viewer))?;
    scene.tick();
    let follower = scene.server_mut().resume_viewer(follower, Some(hero))?;
    scene.tick();
    assert!(scene.server().viewer(follower)?.holds(pawn));
    let resumed = scene.server_mut().resume_viewer(absent, Some(pawn))?;
    assert_eq!(scene.server().followed(follower), Some(resumed));

    scene.server_mut().remove_viewer(resumed)?;
    scene.seconds(2);
    let view = scene.server().viewer(follower)?;
    assert!(view.holds(hero) && !view.holds(pawn) && scene.server().followed(follower).is_none());
    assert_eq!(scene.server_mut().follow(subject, resumed), Err(Error::StaleViewer(resumed)));
    Ok(())
}

#[test]
fn a_follower_of_a_follower_sees_what_that_sees_and_two_may_follow_each_other() -> Outcome {
    let mut scene = Scene::new();
    let ((pawn, subject), follower) = (scout(&mut scene), scene.viewer);
    let (fallen, middle) = scene.player(Spawn::at(east(-1000.0)));
    scene.server_mut().follow(middle, subject)?;
    scene.server_mut().follow_with_private(follower, middle)?;
    scene.ticks(PASS);
    assert_eq!((followed(&scene), scene.attribute(pawn, GOLD)), (Some(scene.id(pawn)), None));

    scene.server_mut().follow(middle, follower)?;
    scene.ticks(PASS);
    assert_eq!(followed(&scene), Some(scene.id(fallen)));
    assert_eq!(scene.client(middle).followed().map(|it| it.net_id()), Some(scene.id(scene.hero)));
    Ok(())
}

#[test]
fn a_viewer_cannot_tell_that_it_is_followed_or_recorded() {
    let [alone, watched] = [false, true].map(|is_watched| {
        let mut scene = Scene::with(|config| config.crowd.radius = 300.0);
        let (row, subject) = (scene.row(60, 5.0, 4.0), scene.viewer);
        scene.spin(&row);
        let other = scene.join(None).unwrap();
        if is_watched {
            scene.server_mut().follow(other, subject).unwrap();
            scene.server_mut().record(subject, 1.0).unwrap();
        }
        scene.seconds(3);
        scene.sent().to_vec()
    });
    assert!(alone == watched && alone.len() > 80);
}
