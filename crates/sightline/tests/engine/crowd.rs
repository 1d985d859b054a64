//! Who is a figure, and what a client knows of it.

use sightline::{Config, FigureArrays, FigureStatus, Pose, Scope, Server, Spawn, Tier};

use crate::scene::{Outcome, PASS, Scene, assert_near, bad_link, class, config, east};

/// Half of the crowd's precision, along all three axes at once.
pub(crate) const ROUNDING: f64 = 0.22;

pub(crate) fn crowded(change: impl FnOnce(&mut Config)) -> Scene {
    Scene::with(|config| {
        (config.crowd.radius, config.interest.linger) = (700.0, 0.0);
        change(config);
    })
}

#[track_caller]
fn drawn(scene: &Scene, entity: sightline::Entity) -> [f64; 3] {
    scene.figure(entity).expect("it is a figure").pose().position
}

#[test]
fn everyone_past_the_budget_is_a_figure_and_nobody_is_drawn_twice() {
    let mut scene = crowded(|config| config.interest.budget = 20);
    let row = scene.row(600, 1.0, 1.0);
    scene.seconds(2);
    assert!(row.iter().all(|&entity| scene.sees(entity) != scene.figure(entity).is_some()));
    assert_eq!((scene.count_figures(), scene.view().figures().count()), (580, 580));
}

#[test]
fn there_is_no_crowd_by_default() {
    let mut scene = Scene::new();
    scene.at(200.0);
    scene.seconds(1);
    assert_eq!(scene.count_figures(), 0);
}

#[test]
fn a_figure_has_its_class_place_facing_and_look() -> Outcome {
    let mut scene = crowded(|config| _ = class(config, "knight"));
    let (knight, pose) = (scene.class("knight"), Pose::at([300.1, 7.0, -20.4]).with_yaw(1.6));
    let entity = scene.spawn(Spawn::at(pose).class(knight).look(0xbeef));
    scene.tick();
    let figure = scene.figure(entity).unwrap();
    assert_eq!((figure.class(), figure.look()), (knight, 0xbeef));
    assert_near(figure.pose().position, pose.position, ROUNDING);
    assert!((figure.pose().rotation.yaw() - 1.6).abs() < 0.2);

    scene.world_mut().set_look(entity, 7)?;
    scene.until(PASS, |scene| scene.figure(entity).unwrap().look() == 7);
    Ok(())
}

#[test]
fn the_arrays_have_every_figure_as_seen_from_the_origin() -> Outcome {
    let (mut scene, far) = (crowded(|_| ()), 9_000_000.0);
    let hero = scene.hero;
    scene.world_mut().teleport(hero, east(far))?;
    let row = scene.row_of(40, far + 200.25, 1.0, |spawn| spawn.look(3));
    scene.seconds(1);
    let mut arrays = FigureArrays::default();
    scene.client(scene.viewer).draw_figures(east(far), &mut arrays);
    assert_eq!((arrays.len(), &arrays.looks), (40, &vec![3; 40]));
    let at = arrays.net_ids.iter().position(|&net_id| net_id == scene.id(row[5])).unwrap();
    assert_eq!(arrays.positions[at], [205.25, 0.0, 0.0]);
    Ok(())
}

#[test]
fn each_class_has_its_own_radius() {
    let mut scene = crowded(|config| {
        class(config, "rat").crowd_radius = Some(0.0);
        class(config, "giant").crowd_radius = Some(5000.0);
    });
    let [rat, giant, man] = [scene.one("rat", 200.0), scene.one("giant", 4000.0), scene.at(4000.0)];
    scene.seconds(1);
    assert_eq!([rat, giant, man].map(|entity| scene.figure(entity).is_some()), [false, true, false]);
}

#[test]
fn a_wrong_setting_is_an_error_that_names_it() {
    let refusal = |change: fn(&mut Config)| Server::new(config(change)).unwrap_err().to_string();
    assert!(refusal(|config| config.crowd.radius = f64::INFINITY).contains("crowd.radius"));
    assert!(refusal(|config| config.crowd.rate = 0.0).contains("crowd.rate"));
    assert!(refusal(|config| config.crowd.precision = 0.01).contains("crowd.precision"));
    assert!(refusal(|it| class(it, "rat").crowd_radius = Some(-1.0)).contains("classes.rat.crowd_radius"));
}

#[test]
fn a_despawn_and_a_teleport_arrive_although_every_datagram_is_lost() -> Outcome {
    let mut scene = crowded(|_| ());
    let [dying, leaping] = [scene.at(300.0), scene.at(310.0)];
    scene.seconds(1);
    let conditions = sightline::sim::Conditions::default().loss(1.0);
    let mut scene = scene.over(conditions);
    scene.world_mut().despawn(dying)?;
    scene.world_mut().teleport(leaping, east(314.0))?;
    scene.until(30, |scene| scene.figure(dying).is_none());
    assert_near(drawn(&scene, leaping), east(314.0), ROUNDING);
    Ok(())
}

#[test]
fn a_late_page_does_not_bring_back_what_has_despawned() -> Outcome {
    let mut scene = crowded(|_| ());
    let entity = scene.at(300.0);
    let late = scene.intercept();
    scene.world_mut().despawn(entity)?;
    scene.intercept();
    scene.tick();
    scene.deliver(&late);
    assert!(scene.figure(entity).is_none());
    Ok(())
}

#[test]
fn figures_end_where_their_entities_stopped_whatever_was_lost() -> Outcome {
    let mut scene = crowded(|_| ()).over(bad_link());
    let row = scene.row(300, 150.0, 1.0);
    for tick in 0..150 {
        for (n, &entity) in row.iter().enumerate() {
            let position =
                [150.0 + n as f64, f64::from(tick) * 0.02, f64::from(tick) * (n % 30) as f64 * 0.1];
            scene.world_mut().set_pose(entity, position)?;
        }
        scene.tick();
    }
    scene.seconds(5);
    for &entity in &row {
        assert_near(drawn(&scene, entity), scene.world().pose(entity)?.position, ROUNDING);
    }
    Ok(())
}

#[test]
fn a_walker_is_drawn_through_every_region_in_reach_and_then_dropped() {
    let mut scene = crowded(|config| config.crowd.radius = 300.0).over(bad_link());
    let walker = scene.at(-290.0);
    scene.until(60, |scene| scene.figure(walker).is_some());
    for metres in -290..1000 {
        scene.put(walker, metres.into());
        scene.tick();
        assert!(metres > 300 || scene.sees(walker) != scene.figure(walker).is_some(), "at {metres} m");
    }
    assert!(scene.figure(walker).is_none());
}

#[test]
fn the_last_to_walk_out_of_a_region_does_not_blink_however_slow_the_round() {
    let mut scene = crowded(|config| config.crowd.rate = 0.1);
    let [_, walker] = [scene.at(500.0), scene.at(310.0)];
    for tick in 0..1200 {
        scene.put(walker, 310.0 + f64::from(tick) * 0.2);
        scene.tick();
        assert!(scene.figure(walker).is_some(), "on tick {tick}");
    }
}

#[test]
fn a_viewer_that_changes_scope_leaves_its_crowd_behind() -> Outcome {
    let mut scene = crowded(|_| ());
    let (here, hero) = (scene.at(300.0), scene.hero);
    let there = scene.spawn(Spawn::at(east(300.0)).scope(Scope(7)));
    scene.seconds(1);
    assert!(scene.figure(here).is_some() && scene.figure(there).is_none());
    scene.world_mut().set_scope(hero, Scope(7))?;
    scene.tick();
    assert!(scene.figure(here).is_none() && scene.figure(there).is_some());
    Ok(())
}

#[test]
fn an_approaching_giant_is_a_marker_then_a_figure_then_a_replica_and_back() {
    let mut scene = crowded(|config| (config.crowd.radius, config.far.radius) = (300.0, 3000.0));
    let (giant, mut tiers) = (scene.at(900.0), Vec::new());
    scene.seconds(1);
    for metres in (0..900).rev().chain(0..900) {
        scene.put(giant, metres.into());
        scene.tick();
        let tier = [scene.marker(giant).is_some(), scene.figure(giant).is_some(), scene.sees(giant)];
        assert_eq!(tier.iter().filter(|&&it| it).count(), 1, "at {metres} m");
        tiers.push(tier.iter().position(|&it| it).unwrap());
    }
    tiers.dedup();
    assert_eq!(tiers, [0, 1, 2, 1, 0]);
}

#[test]
fn figures_take_no_marker_places() {
    let mut scene = crowded(|config| config.far.radius = 5000.0);
    scene.row(200, 200.0, 1.0);
    let distant = scene.at(4000.0);
    scene.seconds(2);
    assert_eq!(scene.view().markers().collect::<Vec<_>>(), [distant]);
}

#[test]
fn a_crew_keeps_its_places_on_a_ship_of_any_tier() -> Outcome {
    for range in [120.0, 1000.0] {
        let mut scene = crowded(|_| ()).over(bad_link());
        let ship = scene.spawn(Spawn::at(east(300.0)).range(range));
        let sailor = scene.spawn(Spawn::at([10.0, 2.0, 0.0]).aboard(ship));
        scene.seconds(2);
        for tick in 0..300 {
            let angle = f64::from(tick) / 40.0;
            scene
                .world_mut()
                .set_pose(ship, [300.0 * angle.cos().abs().max(0.7), 0.0, 30.0 * angle.sin()])?;
            scene.tick();
            let [x, y, z] = scene.figure(ship).map_or_else(|| scene.drawn(ship), |it| it.pose()).position;
            assert_near(drawn(&scene, sailor), [x + 10.0, y + 2.0, z], ROUNDING);
        }
    }
    Ok(())
}

#[test]
fn explain_says_how_an_entity_stands_in_the_crowd() -> Outcome {
    let mut scene = crowded(|_| ());
    let [near, figure, distant] = [10.0, 300.0, 5000.0].map(|metres| scene.at(metres));
    scene.seconds(1);
    let explain = |entity| scene.server().explain(scene.viewer, entity);
    assert_eq!(explain(near)?.figure, FigureStatus::NotApplicable);
    assert_eq!(explain(distant)?.figure, FigureStatus::TooFar { radius: 700.0 });
    assert_eq!(explain(figure)?.tier, Tier::Crowd);
    assert_eq!(
        explain(figure)?.sentence("Ada", "the orc"),
        "Ada sees the orc as a figure in the crowd: it is 300 m away, beyond its range of 120 m. \
         Its crowd radius is 700 m, and its figure is refreshed at 5 Hz."
    );
    Ok(())
}
