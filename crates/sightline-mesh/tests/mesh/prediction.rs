//! Prediction and paced inputs, through a gateway, across borders and after a restore.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sightline::{ComponentSpec, Entity, PlayerId, Prediction, Spawn, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{Game, NodeId, Reception, Result, Shard, Zone};

use crate::meadow::config;
use crate::scene::{ADA, LEASE};

const FUEL: u8 = 1;

/// The cart, or else the pawn, goes east, and twice as far on every fifth unit of fuel.
fn step(state: &mut Prediction, (): ()) -> sightline::Result<()> {
    let body = state.vehicle.as_mut().unwrap_or(&mut state.pawn);
    let fuel = body.bytes(FUEL).expect("it comes with the pose")[0];
    body.pose.position[0] += if fuel.is_multiple_of(5) { 0.4 } else { 0.2 };
    body.set_bytes(FUEL, &[fuel.wrapping_sub(1)])
}

/// The millimetres east, and the fuel.
type Summary = (i64, u8);

fn summary(state: &Prediction) -> Summary {
    let body = state.vehicle.as_ref().unwrap_or(&state.pawn);
    ((body.pose.position[0] * 1000.0).round() as i64, body.bytes(FUEL).unwrap()[0])
}

#[derive(Clone, Default)]
struct Track {
    has_cart: bool,
    /// By input: the tick that applied it, and the outcome.
    applied: Arc<Mutex<BTreeMap<u64, (u64, Summary)>>>,
}

impl Game for Track {
    fn populate(&mut self, _: &mut World, _: Zone) -> Result<()> {
        Ok(())
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        let mut entity = world.spawn(Spawn::at([70.0, 0.0, 64.0]).owner(player))?;
        world.set_component_bytes(entity, ComponentSpec::new(FUEL).predicted(), &[0])?;
        if self.has_cart {
            entity = world.spawn(Spawn::at([0.0, 1.0, 0.0]).aboard(entity))?;
        }
        Ok(Reception::Pawn(entity))
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        for player in shard.players() {
            let (tick, mut viewer) = (shard.world().tick(), shard.viewer_mut(player)?);
            while let Some(input) = viewer.next_input() {
                viewer.simulate(|state| {
                    step(state, ())?;
                    self.applied.lock().unwrap().insert(input.number(), (tick, summary(state)));
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn checkpoint(&self, _: &World, _: Entity) -> Result<Option<Vec<u8>>> {
        Ok(Some(Vec::new()))
    }
}

struct Race {
    cluster: Cluster<Track>,
    game: Track,
    predicted: BTreeMap<u64, Summary>,
    drawn: Vec<f64>,
}

impl Race {
    fn new(has_cart: bool) -> Self {
        let (mut config, game) = (config(), Track { has_cart, ..Track::default() });
        config.engine.pace_inputs = true;
        let mut cluster = Cluster::new(config, Duration::from_secs_f64(LEASE), 1).unwrap();
        (0..4).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
        let gateway = cluster.add_gateway().unwrap();
        cluster.connect(ADA, gateway).unwrap();
        cluster.run_for(1.0).unwrap();
        Self { cluster, game, predicted: BTreeMap::new(), drawn: Vec::new() }
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let client = self.cluster.client(ADA).unwrap();
            for _ in 0..client.inputs_due() {
                let number = client.send_input(&()).unwrap();
                self.predicted.insert(number, summary(&client.simulate(step).unwrap().unwrap()));
            }
            client.simulate(step).unwrap();
            self.drawn.push(client.pawn().unwrap().pose().position[0]);
            self.cluster.step().unwrap();
        }
    }

    fn worker(&self) -> NodeId {
        self.cluster.workers().find(|(_, worker)| !worker.shard().players().is_empty()).unwrap().0
    }

    /// The inputs from `first` on whose prediction was wrong, and those that did not come a tick after the one before.
    fn faults(&self, first: u64) -> [Vec<u64>; 2] {
        let applied = self.game.applied.lock().unwrap();
        assert!(applied.range(first..).count() > 100);
        let wrong =
            applied.range(first..).filter(|(number, (_, outcome))| self.predicted[number] != *outcome);
        let uneven =
            applied.range(first..).filter(|&(number, (tick, _))| applied[&(number - 1)].0 + 1 != *tick);
        [wrong.map(|it| *it.0).collect(), uneven.map(|it| *it.0).collect()]
    }
}

#[test]
fn a_pawn_or_a_vehicle_crosses_a_border_as_predicted_and_at_one_input_a_tick() {
    for has_cart in [false, true] {
        let mut race = Race::new(has_cart);
        let first = race.worker();
        race.run(400);
        assert_ne!(race.worker(), first);
        let [wrong, uneven] = race.faults(10);
        assert!(wrong.is_empty() && uneven.len() <= 1, "{wrong:?} {uneven:?}");
        assert!(race.drawn[10..].windows(2).all(|pair| (0.15..0.45).contains(&(pair[1] - pair[0]))));
    }
}

#[test]
fn the_buffer_hides_jitter_between_nodes() {
    let mut race = Race::new(false);
    race.cluster.set_delay(0..=2);
    race.run(260);
    let [wrong, uneven] = race.faults(90);
    assert!(wrong.is_empty() && uneven.len() <= 1, "{wrong:?} {uneven:?}");
}

#[test]
fn after_a_restore_prediction_is_right_again_and_inputs_come_one_a_tick() {
    let mut race = Race::new(true);
    race.run(30);
    race.cluster.crash(race.worker());
    race.run(450);
    let first = race.predicted.len() as u64;
    race.run(120);
    let [wrong, uneven] = race.faults(first);
    assert!(wrong.is_empty() && uneven.len() <= 1, "{wrong:?} {uneven:?}");
    assert!(race.cluster.client(ADA).unwrap().unapplied_inputs().count() < 8);
}
