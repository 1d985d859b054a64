use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::sim::Conditions;
use sightline::{Authorizer, Config};

use crate::protocol::{Log, record_events, take};
use crate::scene::Scene;
use crate::suspension::ABSENCES;

const AFAR: [f32; 3] = [300.0, 0.0, 0.0];

fn crowded() -> Scene {
    let mut config = Config::default();
    config.crowd.radius = 700.0;
    Scene::with(config, Conditions::default().latency_ms(30))
}

fn figures(scene: &Scene) -> &Figures {
    scene.client.world().resource()
}

fn figure(scene: &Scene, entity: Entity) -> Option<(Transform, u16)> {
    let (figures, net_id) = (figures(scene), scene.server.world().get::<NetId>(entity)?.0);
    let index = figures.net_ids.iter().position(|&it| it == net_id)?;
    Some((figures.transforms().nth(index)?, figures.looks[index]))
}

fn settled_look(scene: &mut Scene, entity: Entity) -> Option<u16> {
    scene.settle();
    figure(scene, entity).map(|(_, look)| look)
}

#[test]
fn figures_are_where_bevys_hierarchy_puts_them_and_have_no_entities() {
    let mut scene = crowded();
    let mut hull = Transform::from_xyz(300.0, 2.0, -40.0).with_scale([3.0; 3].into());
    hull.rotate_y(1.2);
    let deck = Transform::from_xyz(1.0, 2.0, 5.0);
    let ship = scene.server.world_mut().spawn((Replicated, hull)).id();
    let sailor = scene.spawn(deck.translation.into(), ChildOf(ship));
    scene.settle();

    for (entity, truth) in [(ship, hull), (sailor, hull * deck)] {
        let (drawn, _) = figure(&scene, entity).unwrap();
        assert!(drawn.translation.distance(truth.translation) < 0.5, "{drawn:?}, not {truth:?}");
        assert!(drawn.rotation.angle_between(truth.rotation) < 0.4, "{drawn:?}, not {truth:?}");
        assert_eq!(drawn.scale.to_array(), [1.0; 3]);
    }
    assert_eq!((figures(&scene).len(), scene.seen_count()), (2, 1));
}

#[test]
fn a_walker_is_a_figure_or_a_replica_on_every_frame_and_never_both() {
    let mut scene = crowded();
    record_events::<Leave>(&mut scene.client);
    let walker = scene.spawn([150.0, 0.0, 0.0], ());
    scene.settle();
    let mut tiers = Vec::new();
    for frame in -300..400_i16 {
        scene.move_to(walker, [105.0 + 0.15 * f32::from(frame.abs()), 0.0, 0.0]);
        scene.frames(1);
        assert_ne!(figure(&scene, walker).is_some(), scene.seen(walker).is_some(), "on frame {frame}");
        tiers.push(if scene.seen(walker).is_some() { "replica" } else { "figure" });
    }
    tiers.dedup();
    assert_eq!((tiers, take::<Leave>(&mut scene.client).len()), (vec!["figure", "replica", "figure"], 1));
}

#[test]
fn a_look_is_written_changed_and_erased() {
    let mut scene = crowded();
    let orc = scene.spawn(AFAR, Look(3));
    assert_eq!(settled_look(&mut scene, orc), Some(3));
    scene.edit(orc).get_mut::<Look>().unwrap().0 = u16::MAX;
    assert_eq!(settled_look(&mut scene, orc), Some(u16::MAX));
    scene.edit(orc).remove::<Look>();
    assert_eq!(settled_look(&mut scene, orc), Some(0));
}

#[test]
fn a_figure_that_was_away_comes_back_with_the_look_that_was_set_in_the_engine() {
    for [go, come] in ABSENCES {
        let mut scene = crowded();
        let orc = scene.spawn(AFAR, Look(3));
        scene.frames(4);
        scene.overrule(orc, |world, it| world.set_look(it, 9));
        go(&mut scene.edit(orc));
        assert_eq!(settled_look(&mut scene, orc), None);
        come(&mut scene.edit(orc));
        assert_eq!(settled_look(&mut scene, orc), Some(9));
    }
}

#[test]
fn under_an_authorizer_only_the_public_are_figures() {
    let mut scene = crowded();
    let [orc, _spy] = [(); 2].map(|()| scene.spawn(AFAR, ()));
    scene.settle();
    let public = scene.net_id(orc);
    scene.engine().set_authorizer(Some(Authorizer::new(|_| Ok(true)).with_public(move |it| it == public)));
    scene.settle();
    assert_eq!(figures(&scene).net_ids, [public]);
}

#[test]
fn the_arrays_are_reused_and_stay_unchanged_once_the_crowd_has_gone() {
    let mut scene = crowded();
    let record = |figures: Res<Figures>, mut log: ResMut<Log<bool>>| log.0.push(figures.is_changed());
    scene.client.insert_resource(Log::<bool>(Vec::new())).add_systems(Update, record);
    (0..100).for_each(|_| _ = scene.spawn(AFAR, ()));
    scene.settle();
    let storage = figures(&scene).positions.as_ptr();
    take::<bool>(&mut scene.client);
    scene.frames(1);
    assert_eq!(figures(&scene).len(), 100);

    scene.client_engine().reset();
    (0..2).for_each(|_| scene.client.update());
    assert_eq!((figures(&scene).len(), figures(&scene).positions.as_ptr()), (0, storage));
    assert_eq!(take::<bool>(&mut scene.client), [true, true, false]);
}
