//! Shots at what is hidden, despawned, respawned, thinned or rationed.

use sightline::sim::{ClientClock, Conditions};
use sightline::{Audience, Config, Entity, NetId, Origin, Scope, World};

use crate::actor::Path;
use crate::scene::{Scene, clock, clocks};

fn shoot_as_it_goes(kind: &str, remove: fn(&mut World, Entity)) {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        let foe = scene.spawn("foe", Path::dodge(0.0, 10.0, 0.4));
        scene.run(3.0);
        scene.fire(0.5);
        remove(scene.rig.world_mut(), foe);
        scene.fire(1.5);
        scene.assert_hits(kind);
    }
}

#[test]
fn a_hidden_foe_is_hit_for_as_long_as_it_is_on_screen() {
    let hide = |world: &mut World, foe| world.set_audience(foe, Audience::Cleared(0)).unwrap();
    shoot_as_it_goes("shots at the hidden or departed", hide);
}

#[test]
fn a_foe_that_changes_scope_is_hit_for_as_long_as_it_is_on_screen() {
    shoot_as_it_goes("shots at the hidden or departed", |world, foe| world.set_scope(foe, Scope(1)).unwrap());
}

#[test]
fn a_despawned_foe_is_hit_for_as_long_as_it_is_on_screen() {
    shoot_as_it_goes("shots at the despawned", |world, foe| world.despawn(foe).unwrap());
}

#[test]
fn a_foe_that_ducks_in_and_out_of_cover_is_hit_just_when_it_is_on_screen() {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        let foe = scene.spawn("foe", Path::dodge(0.0, 10.0, 0.4));
        scene.run(2.0);
        for seconds in [0.5, 0.03, 0.3, 0.1, 0.07, 0.7] {
            for audience in [Audience::Cleared(0), Audience::Everyone] {
                scene.rig.world_mut().set_audience(foe, audience).unwrap();
                scene.fire(seconds);
            }
        }
        scene.assert_hits("shots at the hidden or departed");
    }
}

#[test]
fn a_shot_at_what_is_not_yet_drawn_is_refused() {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        scene.run(2.0);
        scene.fire(0.5);
        scene.spawn("newcomer", Path::line(-10.0, 10.0, 6.0));
        scene.fire(1.0);
        scene.assert_hits("shots at the undrawn but held");
    }
}

#[test]
fn shots_hit_from_the_first_frame_of_a_new_server() {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        scene.crowd(120, 6.0, |it| it);
        scene.fire(1.0);
        scene.assert_hits("shots");
    }
}

fn distant(clock: ClientClock) -> Scene {
    Scene::over(Conditions::default().latency_ms(150), Config::default(), clock, 1)
}

#[test]
fn a_shot_from_before_a_respawn_finds_the_old_life_and_never_the_new() {
    for (clock, keeps_net_id) in clocks().into_iter().flat_map(|clock| [(clock, false), (clock, true)]) {
        let mut scene = distant(clock);
        scene.note(("keeps its net id", keeps_net_id));
        let net_id = |number| NetId::new(number).unwrap();
        let victim = scene.spawn_with("old life", Path::rest(10.0, 0.0), |it| it.net_id(net_id(700)));
        scene.run(3.0);
        scene.fire(0.5);
        scene.rig.world_mut().despawn(victim).unwrap();
        let next = net_id(if keeps_net_id { 700 } else { 701 });
        scene.spawn_with("new life", Path::rest(30.0, 0.0), |it| it.net_id(next));
        // Sightings go by net id, so later ones could not tell the two lives apart.
        if !keeps_net_id {
            scene.fire(1.0);
        }
        scene.assert_hits("shots at the undrawn but held");
    }
}

#[test]
fn a_shot_from_before_a_teleport_finds_the_old_place() {
    for clock in clocks() {
        for speed in [0.0, 6.0] {
            let mut scene = distant(clock);
            let path = move |time: f64| [speed * time, 0.0, if time < 3.5 { 10.0 } else { 30.0 }];
            scene.spawn("victim", Path::new(path));
            scene.run(3.0);
            scene.fire(1.5);
            scene.assert_hits("shots");
        }
    }
}

#[test]
fn thinned_dodgers_and_teleporters_are_hit_where_they_are_drawn() {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        let foes =
            [Path::dodge(0.0, 10.0, 0.23), Path::blink(0.0, 15.0, 0.71)].map(|it| scene.spawn("foe", it));
        scene.run(2.0);
        for interval in [2, 6, 3, 10, 1] {
            let mut view = scene.rig.server_mut().viewer_mut(scene.viewer).unwrap();
            for foe in foes {
                view.set_interval_with_origin(foe, interval, Origin::EngagedOverflow).unwrap();
            }
            scene.fire(2.0);
        }
        scene.assert_hits("shots at the thinned");
    }
}

fn shoot_into_a_crowd(clock: ClientClock, target: Path, budgets: &[u32]) {
    let mut scene = Scene::new(Config::default(), clock);
    scene.spawn("target", target);
    scene.crowd(150, 6.0, |it| it);
    scene.set_budget(budgets[0]);
    scene.run(4.0);
    for &budget in budgets {
        scene.set_budget(budget);
        scene.fire(3.0);
    }
    scene.assert_hits("shots under a budget");
}

#[test]
fn shots_into_a_rationed_crowd_hit_with_the_inputs_own_render_time() {
    clocks().into_iter().for_each(|clock| shoot_into_a_crowd(clock, Path::line(-20.0, 10.0, 6.0), &[6000]));
}

#[test]
fn shots_at_a_rationed_dodger_hit_as_the_budget_changes() {
    shoot_into_a_crowd(clock(), Path::dodge(0.0, 60.0, 0.23), &[0, 6000, 4000, 12_000, 0]);
}

#[test]
fn runners_are_hit_under_a_budget_that_has_them_drawn_seconds_behind() {
    let mut scene = Scene::new(Config::default(), clock().frame_rate(10.0));
    scene.cast(scene.pawn, "pawn", Path::circle(0.0, 10.0, 0.0, 2.0));
    scene.crowd(199, 6.0, |it| it);
    scene.set_budget(1500);
    scene.run(30.0);
    scene.fire(2.0);
    scene.assert_hits("shots under a budget");
}

#[test]
fn a_ship_is_hit_from_the_moment_that_it_takes_over_from_the_slowest_marker() {
    for rate in [0.1, 0.25] {
        let mut config = Config::default();
        (config.far.radius, config.far.rate) = (2000.0, rate);
        let mut scene = Scene::new(config, clock().frame_rate(10.0));
        scene.spawn("ship", Path::line(-600.0, 20.0, 15.0));
        scene.run(30.0);
        scene.fire(25.0);
        scene.assert_hits("shots");
    }
}
