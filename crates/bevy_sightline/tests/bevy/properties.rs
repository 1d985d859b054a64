use bevy_sightline::*;
use sightline::sim::Conditions;
use sightline::{Audience, ClassConfig, Config, Error, Scope};

use crate::protocol::take;
use crate::scene::{PLAYER, Scene};

fn with_titans() -> Scene {
    let (mut config, mut titan) = (Config::default(), ClassConfig::default());
    titan.radius = Some(1000.0);
    config.classes.insert("titan".into(), titan);
    Scene::with(config, Conditions::default())
}

#[test]
fn a_class_sets_the_range_and_reaches_the_client() {
    let mut scene = with_titans();
    let (titan, orc) = (scene.spawn([800.0, 0.0, 0.0], ()), scene.spawn([800.0, 0.0, 0.0], ()));
    scene.edit(titan).insert(Class::new("titan"));
    scene.settle();
    assert_eq!((scene.seen_as(titan), scene.seen(orc)), (Some(&Class::new("titan")), None));
    assert_eq!(scene.seen_as::<Class>(scene.pawn), None);
}

#[test]
fn an_unknown_class_and_a_late_one_are_reported() {
    let mut scene = with_titans();
    let entity = scene.spawn([1.0; 3], Class::new("titen"));
    scene.edit(scene.pawn).insert(Class::new("titan"));
    scene.settle();
    let unknown = Fault::Entity { entity, error: Error::UnknownClassName("titen".into()) };
    assert_eq!(take::<Fault>(&mut scene.server), [unknown, Fault::ClassChanged(scene.pawn)]);
}

#[test]
fn an_entity_is_never_seen_outside_its_audience_or_its_scope() {
    let mut scene = Scene::new();
    let rogue = scene.spawn([1.0; 3], ForAudience(Audience::Cleared(2)));
    let boss = scene.spawn([1.0; 3], InScope(Scope(3)));
    for _ in 0..30 {
        scene.frames(1);
        assert_eq!(scene.seen_count(), 1);
    }
    let viewer = scene.viewer;
    scene.engine().viewer_mut(viewer).unwrap().set_clearance(2);
    scene.edit(boss).remove::<InScope>();
    scene.settle();
    assert!(scene.seen(rogue).is_some() && scene.seen(boss).is_some());

    scene.edit(rogue).get_mut::<ForAudience>().unwrap().0 = Audience::Owner;
    scene.frames(2);
    scene.client_engine().catch_up();
    scene.client_frame(std::time::Duration::ZERO);
    assert_eq!(scene.seen(rogue), None);
    scene.edit(rogue).remove::<ForAudience>();
    scene.settle();
    assert!(scene.seen(rogue).is_some());
}

#[test]
fn ties_are_written_and_erased() {
    let mut scene = Scene::new();
    let mule = scene.spawn([900.0, 0.0, 0.0], (Owner(PLAYER), Party(4), Guild(5)));
    let ties = |scene: &mut Scene| {
        scene.settle();
        let (held, server) = (scene.seen(mule).is_some(), scene.engine());
        let handle = server.handle(mule).unwrap();
        (held, server.world().party(handle).unwrap(), server.world().guild(handle).unwrap())
    };
    assert_eq!(ties(&mut scene), (true, 4, 5));
    scene.edit(mule).remove::<(Owner, Party, Guild)>();
    assert_eq!(ties(&mut scene), (false, 0, 0));
}

#[test]
fn a_viewer_can_change_its_pawn_or_go_without() {
    let mut scene = Scene::new();
    let (hero, viewer) = (scene.pawn, scene.viewer);
    let wolf = scene.spawn([1.0; 3], PawnOf(viewer));
    scene.settle();
    assert!(!scene.edit(hero).contains::<PawnOf>());
    assert!(scene.seen_as::<Pawn>(wolf).is_some() && scene.seen_as::<Pawn>(hero).is_none());

    scene.edit(wolf).remove::<PawnOf>();
    scene.settle();
    assert_eq!((scene.engine().viewer(viewer).unwrap().pawn(), scene.seen_count()), (None, 0));
}
