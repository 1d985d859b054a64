//! The rules, on the simulated link.

mod armies;

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use glam::DVec2;
use sightline::sim::{Conditions, Rig};
use sightline::{Config, Entity, Flight, PlayerId, Pose, ServerTime, ViewerId};

use super::fighter::{DAMAGE, FULL_HEALTH};
use super::ground::{LANTERN, standing};
use super::protocol::{HEALTH, KNOCKOUTS, Name};
use super::{Arena, Intent, Island, LagCompensation, Score, clearance_at, config, position};
use crate::demo::bots::tactics::Tactics;

const ADA: PlayerId = PlayerId(1);
const BO: PlayerId = PlayerId(2);

struct Game {
    rig: Rig,
    arena: Arena,
    players: BTreeMap<PlayerId, (ViewerId, Entity)>,
}

impl Game {
    /// Players are 150 ms from the server.
    fn on(island: Island, config: Config) -> Self {
        let conditions = Conditions::default().latency(Duration::from_millis(150));
        let rig = Rig::new(config, conditions, 1).unwrap();
        let mut game = Self { rig, arena: Arena::new(island), players: BTreeMap::new() };
        game.rig.world_mut().set_walls(sightline::On::World, island.walls().unwrap());
        game.arena.populate(game.rig.world_mut()).unwrap();
        game.arena.muster(game.rig.world_mut(), |_| true).unwrap();
        game
    }

    /// Ada, and Bo 10 m along z from her.
    fn duel() -> Self {
        let mut game = Self::on(Island::new(0), config(Island::new(0)));
        game.join(ADA, DVec2::new(20.0, 0.0));
        game.join(BO, DVec2::new(20.0, 10.0));
        game.run(30, &[]);
        game
    }

    fn join(&mut self, player: PlayerId, position: DVec2) {
        let pawn = self.arena.join(self.rig.world_mut(), player, "Player").unwrap();
        self.players.insert(player, (self.rig.join(pawn).unwrap(), pawn));
        self.put(player, position);
    }

    fn put(&mut self, player: PlayerId, position: DVec2) {
        self.rig.world_mut().teleport(self.players[&player].1, standing(position, 0.0)).unwrap();
    }

    fn run(&mut self, ticks: u32, intents: &[(PlayerId, Intent)]) {
        for _ in 0..ticks {
            for (player, intent) in intents {
                self.rig.client_mut(self.players[player].0).send_input(intent).unwrap();
            }
            for (&player, &(viewer, pawn)) in &self.players {
                while let Some(input) = self.rig.server_mut().viewer_mut(viewer).unwrap().next_input() {
                    self.arena.apply_input(self.rig.world_mut(), player, &input).unwrap();
                }
                let clearance = clearance_at(self.rig.world().pose(pawn).unwrap());
                self.rig.server_mut().viewer_mut(viewer).unwrap().set_clearance(clearance);
            }
            self.arena.survey(&[self.rig.world()]).unwrap();
            let contacts = self.arena.sweep_bolts(self.rig.world(), self).unwrap();
            self.arena.step(self.rig.world_mut(), &contacts).unwrap();
            self.rig.step().unwrap();
        }
    }

    fn health(&self, player: PlayerId) -> i32 {
        self.rig.world().attribute(self.players[&player].1, HEALTH).unwrap().value
    }

    fn sees(&self, player: PlayerId, name: &str) -> bool {
        let mut replicas = self.rig.client(self.players[&player].0).replicas();
        replicas.any(|replica| replica.component::<Name>().unwrap().is_some_and(|own| own.0 == name))
    }
}

impl LagCompensation for Game {
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        self.rig.server().viewer(self.players[&player].0).unwrap().held()
    }

    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose> {
        self.rig.server().rewind(self.players[&player].0, entity, time).ok()
    }
}

fn casting(yaw: f64) -> Intent {
    let mut intent = Intent::new(DVec2::ZERO, yaw);
    intent.cast = true;
    intent
}

fn shielding(yaw: f64) -> Intent {
    let mut intent = Intent::new(DVec2::ZERO, yaw);
    intent.shield = true;
    intent
}

#[test]
fn a_dash_goes_further_than_a_walk_for_as_long_as_stamina_lasts() {
    let (mut game, mut dash) = (Game::duel(), Intent::new(DVec2::X, 0.0));
    dash.dash = true;
    game.run(30, &[(ADA, dash), (BO, Intent::new(DVec2::X, 0.0))]);
    game.run(30, &[]);
    let [ada, bo] = [ADA, BO].map(|it| position(game.rig.world().pose(game.players[&it].1).unwrap()).x);
    // Two dashes of six inputs, each 14 m/s faster than a walk.
    assert!((ada - bo - 12.0 * 14.0 / 30.0).abs() < 1e-6, "{ada} and {bo}");
}

#[test]
fn a_bolt_hits_a_runner_where_its_caster_saw_him() {
    let mut game = Game::duel();
    let running = (BO, Intent::new(DVec2::X, FRAC_PI_2));
    game.put(BO, DVec2::new(14.0, 2.0));
    game.run(30, &[running]);
    let (ada, bo) = (game.players[&ADA].0, game.players[&BO].1);
    let seen = position(game.rig.replica(ada, bo).unwrap().pose());
    assert!(seen.distance(position(game.rig.world().pose(bo).unwrap())) > 1.0);

    game.run(1, &[running, (ADA, casting(super::yaw_of(seen - DVec2::new(20.0, 0.0))))]);
    game.run(30, &[running]);
    assert_eq!(game.health(BO), FULL_HEALTH - DAMAGE);
}

#[test]
fn both_players_see_one_missile_from_the_caster_to_the_victim() {
    let mut game = Game::duel();
    game.run(1, &[(ADA, casting(0.0))]);
    let (class, [ada, bo]) =
        (game.rig.world().class("missile").unwrap(), [ADA, BO].map(|it| game.players[&it].0));
    let flight = Flight::at([20.0, 0.0, 0.0]).velocity([0.0, 0.0, 30.0]).lasting(1.0 / 3.0);
    game.rig.client_mut(ada).predict_spawn(1, flight).unwrap();
    let mut paths = [Vec::new(), Vec::new()];
    for _ in 0..40 {
        for (path, client) in paths.iter_mut().zip([ada, bo].map(|it| game.rig.client(it))) {
            let missiles = client.replicas().filter(|it| it.class() == class).map(|it| it.pose());
            path.extend(missiles.chain(client.predicted_spawns().map(|it| it.pose)).map(|it| it.position[2]));
        }
        game.run(1, &[]);
    }
    for path in paths {
        assert!(path[0] <= 2.0 && (path[path.len() - 1] - 10.0).abs() < 0.1, "{path:.2?}");
        assert!(path.windows(2).all(|it| (-0.5..1.5).contains(&(it[1] - it[0]))), "{path:.2?}");
    }
}

#[test]
fn a_bot_hits_a_person_who_stands_within_its_range() {
    let (mut game, mut bot) = (Game::duel(), Tactics::new(Island::new(0), 0));
    for _ in 0..300 {
        let intent = bot.decide(game.rig.client(game.players[&BO].0)).unwrap().unwrap();
        game.run(1, &[(BO, intent)]);
    }
    assert!(game.health(ADA) < FULL_HEALTH);
}

#[test]
fn a_shield_sends_a_bolt_back_at_its_caster_but_does_not_cover_the_back() {
    for (yaw, wounded, whole) in [(PI, ADA, BO), (0.0, BO, ADA)] {
        let mut game = Game::duel();
        game.run(20, &[(BO, shielding(yaw))]);
        game.run(1, &[(ADA, casting(0.0))]);
        game.run(40, &[]);
        assert_eq!((game.health(wounded), game.health(whole)), (FULL_HEALTH - DAMAGE, FULL_HEALTH));
    }
}

#[test]
fn a_knockout_is_on_everyones_score_and_only_those_who_see_the_victor_can_tell_who_that_is() {
    let (mut game, far_away) = (Game::duel(), PlayerId(3));
    game.join(far_away, DVec2::new(-2000.0, 0.0));
    game.run(41, &[(ADA, casting(0.0))]);
    game.run(60, &[]);
    let ada = game.rig.world().net_id(game.players[&ADA].1).ok();
    for (player, victor) in [(ADA, ada), (far_away, None)] {
        let Score(standings) = game.rig.client(game.players[&player].0).state().unwrap().unwrap();
        assert_eq!(
            Vec::from_iter(standings.iter().map(|it| (it.pawn.net_id(), it.knockouts))),
            [(victor, 1)]
        );
    }
}

#[test]
fn only_the_victor_is_told_its_count_of_knockouts() {
    let mut game = Game::duel();
    game.run(41, &[(ADA, casting(0.0))]);
    game.run(30, &[]);
    let ada = game.players[&ADA].1;
    let told = |player| game.rig.replica(game.players[player].0, ada)?.attribute(KNOCKOUTS);
    assert_eq!((told(&ADA), told(&BO)), (Some(1.into()), None));
    assert_eq!(game.health(BO), FULL_HEALTH);
}

#[test]
fn a_client_predicts_where_the_shore_stops_it() {
    let mut game = Game::duel();
    let ((viewer, pawn), island) = (game.players[&ADA], game.arena.island);
    game.put(ADA, DVec2::new(island.radius() - 3.0, 0.0));
    game.run(15, &[]);
    game.run(25, &[(ADA, Intent::new(DVec2::ONE, 0.0))]);
    let walk = |pose, intent| island.walk(pose, intent, false);
    let predicted = position(game.rig.client(viewer).predict(walk).unwrap().unwrap());
    game.run(15, &[]);
    let truth = position(game.rig.world().pose(pawn).unwrap());
    assert!(predicted.distance(truth) < 0.05 && (truth.length() - island.radius()).abs() < 1e-6);
}

#[test]
fn the_rogue_shows_only_to_those_in_the_lanterns_light() {
    let mut game = Game::duel();
    game.put(ADA, LANTERN);
    game.put(BO, LANTERN + DVec2::X * 8.0);
    game.run(30, &[]);
    assert!(game.sees(ADA, "Rogue") && !game.sees(BO, "Rogue"));
}

#[test]
fn from_a_crowd_the_banker_and_the_ship_are_held_and_the_titan_is_a_marker() {
    let mut game = Game::duel();
    for number in 10..200 {
        game.arena.join(game.rig.world_mut(), PlayerId(number), "Player").unwrap();
    }
    game.run(60, &[]);
    let client = game.rig.client(game.players[&ADA].0);
    assert!(client.replica_count() < 100 && game.sees(ADA, "Banker") && game.sees(ADA, "Sky ferry"));
    assert_eq!(client.replicas().filter(|replica| replica.carrier().is_some()).count(), 5);
    let titan = game.rig.world().class("titan").unwrap();
    assert_eq!(client.markers().map(|marker| marker.class()).collect::<Vec<_>>(), [titan]);
}

#[test]
fn the_keep_stops_walkers_bolts_and_sight_until_its_gate_opens() {
    let mut game = Game::duel();
    game.put(ADA, super::YARD);
    game.put(BO, DVec2::new(super::YARD.x, -14.0));
    let mut charge = Intent::new(DVec2::Y, 0.0);
    charge.cast = true;
    game.run(90, &[(ADA, charge)]);
    let ((viewer, ada), (_, bo)) = (game.players[&ADA], game.players[&BO]);
    assert!((-16.8..=-16.5).contains(&position(game.rig.world().pose(ada).unwrap()).y));
    assert_eq!(game.rig.world().attribute(bo, HEALTH).unwrap().value, FULL_HEALTH);
    assert!(game.rig.server().explain(viewer, bo).unwrap().to_string().contains("the keep's south wall"));

    game.put(ADA, super::YARD);
    game.put(BO, super::GATEWAY - DVec2::X * 10.0);
    let is_seen = (0..12).map(|_| {
        game.run(30, &[]);
        game.rig.replica(viewer, bo).is_some_and(|replica| !replica.is_covered())
    });
    assert!((5..=8).contains(&is_seen.filter(|&it| it).count()));
}
