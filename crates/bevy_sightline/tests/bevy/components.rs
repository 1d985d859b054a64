use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::sim::Conditions;
use sightline::{Attribute, AttributeId, Audience, Component as _, Config, Error};

use crate::protocol::{Aim, Level, Log, Purse, Title, take};
use crate::scene::{PLAYER, Scene};

const HEALTH: AttributeId = AttributeId(1);
const GOLD: AttributeId = AttributeId(2);

#[test]
fn a_component_is_added_changed_and_removed() {
    let mut scene = Scene::new();
    let orc = scene.pawn;
    scene.edit(orc).insert(Level(1));
    scene.frames(4);
    assert_eq!(scene.seen_as(orc), Some(&Level(1)));
    scene.edit(orc).get_mut::<Level>().unwrap().0 = 2;
    scene.frames(4);
    assert_eq!(scene.seen_as(orc), Some(&Level(2)));
    scene.edit(orc).remove::<Level>();
    scene.frames(4);
    assert_eq!(scene.seen_as::<Level>(orc), None);
}

#[test]
fn a_component_that_ends_a_tick_as_it_began_costs_no_bytes() {
    let mut scene = Scene::new();
    let orc = scene.spawn([1.0; 3], Level(1));
    scene.settle();
    scene.edit(orc).remove::<Level>().insert(Level(1));
    for _ in 0..4 {
        scene.frames(1);
        assert_eq!(scene.engine().stats().reliable_bytes, 0);
    }
    assert_eq!(scene.seen_as(orc), Some(&Level(1)));
}

#[test]
fn a_replica_is_whole_when_observers_hear_of_it() {
    let mut scene = Scene::new();
    type Whole<'a> = (&'a Level, &'a Attributes, &'a Transform, &'a ChildOf, &'a NetId);
    scene.client.insert_resource(Log::<u32>(Vec::new())).add_observer(
        |added: On<Add, Replica>, replicas: Query<Whole>, mut log: ResMut<Log<u32>>| {
            let (level, _, transform, ..) = replicas.get(added.entity).unwrap();
            log.0.extend([level.0, transform.translation.x as u32]);
        },
    );
    scene.spawn([9.0; 3], (Level(3), ChildOf(scene.pawn)));
    scene.settle();
    assert_eq!(take::<u32>(&mut scene.client), [3, 9]);
}

#[test]
fn a_private_component_follows_its_owner() {
    let mut scene = Scene::new();
    let mule = scene.spawn([1.0; 3], Purse(12));
    scene.settle();
    assert_eq!(scene.seen_as::<Purse>(mule), None);
    scene.edit(mule).insert(Owner(PLAYER));
    scene.settle();
    assert_eq!(scene.seen_as(mule), Some(&Purse(12)));
    scene.edit(mule).remove::<Owner>();
    scene.settle();
    assert_eq!(scene.seen_as::<Purse>(mule), None);
}

#[test]
fn a_latest_only_component_travels_in_datagrams_and_ends_on_its_last_value() {
    let mut scene = Scene::with(Config::default(), Conditions::default().loss(0.3).latency_ms(40));
    let orc = scene.spawn([1.0; 3], Aim(0));
    scene.settle();
    for aim in 1..=60 {
        scene.edit(orc).insert(Aim(aim));
        scene.frames(1);
        assert_eq!(scene.engine().stats().reliable_bytes, 0);
    }
    scene.settle();
    assert_eq!(scene.seen_as(orc), Some(&Aim(60)));
}

#[test]
fn no_system_sees_a_tick_half_applied() {
    let mut scene =
        Scene::with(Config::default(), Conditions::default().loss(0.2).latency_ms(40).jitter_ms(40));
    let pair = [(); 2].map(|()| scene.spawn([1.0; 3], Level(0)));
    scene.server.add_systems(FixedUpdate, |mut levels: Query<&mut Level>| {
        levels.iter_mut().for_each(|mut level| level.0 += 1);
    });
    let check =
        |levels: Query<&Level>| assert!(levels.iter().all(|level| Some(level) == levels.iter().next()));
    scene.client.add_systems(PreUpdate, check);
    scene.settle();
    assert!(scene.seen_as::<Level>(pair[0]).unwrap().0 > 30);
}

#[test]
fn changes_and_removals_survive_many_frames_without_a_tick() {
    let mut config = Config::default();
    config.tick_rate = 5;
    let mut scene = Scene::with(config, Conditions::default());
    let (orc, victim) = (scene.spawn([1.0; 3], (Level(1), Title("Grub".into()))), scene.spawn([2.0; 3], ()));
    scene.settle();
    scene.edit(orc).remove::<Title>().insert(Level(2));
    scene.edit(victim).despawn();
    let tick = scene.engine().world().tick();
    (0..20).for_each(|_| scene.frame(Duration::ZERO));
    assert_eq!(scene.engine().world().tick(), tick);
    scene.settle();
    assert_eq!((scene.seen_as(orc), scene.seen_as::<Title>(orc)), (Some(&Level(2)), None));
    assert_eq!(scene.seen_count(), 2);
}

#[test]
fn an_oversized_component_is_reported_and_the_last_good_one_stands() {
    let mut scene = Scene::new();
    let orc = scene.spawn([1.0; 3], Title("Grub".into()));
    scene.settle();
    scene.edit(orc).insert((Title("x".repeat(20_000)), Level(2)));
    scene.settle();
    assert!(matches!(take(&mut scene.server)[..], [Fault::Entity { error: Error::OverLimit { .. }, .. }]));
    assert_eq!((scene.seen_as(orc), scene.seen_as(orc)), (Some(&Title("Grub".into())), Some(&Level(2))));
}

#[test]
fn an_undecodable_component_is_reported_and_the_rest_arrive() {
    let mut scene = Scene::new();
    let handle = {
        let pawn = scene.pawn;
        scene.engine().handle(pawn).unwrap()
    };
    scene.engine().world_mut().set_component_bytes(handle, Title::SPEC, &[200]).unwrap();
    scene.edit(scene.pawn).insert(Level(2));
    scene.settle();

    let faults = take::<Fault>(&mut scene.client);
    assert!(matches!(&faults[..], [fault] if fault.to_string().contains("Title")), "{faults:?}");
    assert_eq!((scene.seen_as::<Title>(scene.pawn), scene.seen_as(scene.pawn)), (None, Some(&Level(2))));
}

#[test]
#[should_panic(expected = "Rival are both registered as component key 0")]
fn two_components_under_one_key_are_refused_at_start_up() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Rival;
    impl sightline::Component for Rival {
        const SPEC: sightline::ComponentSpec = Title::SPEC;
    }
    App::new()
        .add_replicated_component::<Title>()
        .add_replicated_component::<Title>()
        .add_replicated_component::<Rival>();
}

#[test]
fn attributes_arrive_and_change_for_their_audience() {
    let mut scene = Scene::new();
    let sheet = Attributes::default().attribute(HEALTH, 80).attribute_for(Audience::Owner, GOLD, 12);
    let orc = scene.spawn([1.0; 3], sheet);
    scene.settle();
    let seen = |scene: &Scene| scene.seen_as::<Attributes>(orc).unwrap().iter().collect::<Vec<_>>();
    assert_eq!(seen(&scene), [(HEALTH, 80.into())]);

    let hurt = Attribute { value: 55, modifier: -5 };
    *scene.edit(orc).insert(Owner(PLAYER)).get_mut::<Attributes>().unwrap().get_mut(HEALTH).unwrap() = hurt;
    scene.settle();
    assert_eq!(seen(&scene), [(HEALTH, hurt), (GOLD, 12.into())]);
}

#[test]
fn an_attribute_that_is_added_late_is_reported_and_the_others_still_change() {
    let mut scene = Scene::new();
    let entity = scene.spawn([1.0; 3], Attributes::default().attribute(GOLD, 1));
    scene.settle();
    scene.edit(entity).insert(Attributes::default().attribute(HEALTH, 80).attribute(GOLD, 2));
    scene.settle();
    assert_eq!(
        take::<Fault>(&mut scene.server),
        [Fault::Entity { entity, error: Error::UnknownAttribute(HEALTH) }]
    );
    assert_eq!(scene.seen_as::<Attributes>(entity).unwrap().get(GOLD), Some(2.into()));
}
