//! A random game over a link that loses nothing.

use std::f64::consts::TAU;
use std::time::Duration;

use fastrand::Rng;
use sightline::sim::{ClientClock, Conditions, Turn};
use sightline::{AttributeId, Audience, Band, Config, Entity, Origin, Result};

use self::Feature::*;
use crate::actor::Path;
use crate::scene::{PAUSES, Scene};

const SECONDS: f64 = 20.0;
const HEALTH: AttributeId = AttributeId(1);

/// What a game may have, beyond runners. Leaving one out changes no dice, so a failure can be narrowed down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Feature {
    Drift,
    Jitter,
    Bands,
    Markers,
    WalkingPawn,
    Dodgers,
    Teleporters,
    Carriers,
    Intervals,
    Budgets,
    Brawls,
    Hiding,
    Respawns,
    Pauses,
}

const STANDING: [Feature; 7] = [Drift, Jitter, Bands, Markers, WalkingPawn, Dodgers, Teleporters];
const HAPPENING: [Feature; 7] = [Carriers, Intervals, Budgets, Brawls, Hiding, Respawns, Pauses];

pub(crate) fn random_features(seed: u64) -> Vec<Feature> {
    let mut dice = Rng::with_seed(!seed);
    let share = between(&mut dice, 0.2, 0.9);
    STANDING.into_iter().chain(HAPPENING).filter(|_| dice.f64() < share).collect()
}

fn between(dice: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * dice.f64()
}

pub(crate) struct Game {
    pub(crate) scene: Scene,
    /// What has been done, and when.
    pub(crate) log: Vec<String>,
    features: Vec<Feature>,
    /// Each rider, and the ferry that it runs beside.
    riders: Vec<(Entity, Entity)>,
    hidden: Vec<usize>,
    is_brawling: bool,
    paused_until: Duration,
}

impl Game {
    /// Plays to the end, or to the first fault.
    pub(crate) fn play(seed: u64, features: &[Feature]) -> Self {
        let mut dice = Rng::with_seed(seed);
        let mut game = Self::set_up(&mut dice.fork(), features);
        game.run(0.5);
        game.scene.is_firing = true;
        while game.scene.rig.now().as_secs_f64() < SECONDS && game.is_clean() {
            game.run(between(&mut dice, 0.02, 0.3));
            let (feature, mut dice) = (dice.choice(HAPPENING).unwrap(), dice.fork());
            if features.contains(&feature)
                && let Some(deed) = game.happen(feature, &mut dice).unwrap()
            {
                let rig = &game.scene.rig;
                game.log.push(format!("{:.3?}, after tick {}: {deed}", rig.now(), rig.world().tick()));
            }
        }
        game
    }

    pub(crate) fn is_clean(&self) -> bool {
        self.scene.steadiness.verdict.is_clean() && self.scene.shots.verdict.is_clean()
    }

    fn set_up(dice: &mut Rng, features: &[Feature]) -> Self {
        let only_with = |feature, value: f64| if features.contains(&feature) { value } else { 0.0 };
        let jitter = Duration::from_secs_f64(only_with(Jitter, between(dice, 0.001, 0.01)));
        let link = Conditions::default().latency_ms(dice.u64(0..=150)).jitter(jitter);
        let clock = ClientClock::default()
            .starting_at(Duration::from_millis(dice.u64(..1 << 32)))
            .drift(only_with(Drift, between(dice, -0.001, 0.001)))
            .frame_rate(dice.choice([30.0, 47.3, 60.0, 60.0, 60.0, 144.0]).unwrap())
            .phase(dice.f64());
        let mut config = Config::default();
        (config.far.radius, config.far.rate) =
            (only_with(Markers, 1000.0), dice.choice([1.0, 1.0, 4.0]).unwrap());
        let bands = [(45.0, 2), (65.0, dice.u8(3..=4)), (85.0, dice.u8(5..=8))];
        if features.contains(&Bands) {
            config.streaming.bands = bands.map(|(beyond, interval)| Band { beyond, interval }).into();
        }
        let log = vec![format!("{link:?}, {clock:?}, {:?}, {:?}", config.far, config.streaming.bands)];
        let mut scene = Scene::over(link, config, clock, dice.u64(..));
        if features.contains(&WalkingPawn) {
            scene.cast(scene.pawn, "pawn", Path::circle(0.0, 15.0, 0.0, 4.0));
        }
        let (features, paused_until) = (features.to_vec(), Duration::ZERO);
        let mut game = Self {
            scene,
            log,
            features,
            riders: Vec::new(),
            hidden: Vec::new(),
            is_brawling: false,
            paused_until,
        };
        (0..2).for_each(|_| game.launch_ferry(&mut dice.fork()));
        (0..dice.choice([8, 30, 60, 150]).unwrap()).for_each(|_| game.spawn(&mut dice.fork()));
        game
    }

    fn launch_ferry(&mut self, dice: &mut Rng) {
        if self.features.contains(&Carriers) {
            let (radius, angle, speed) =
                (between(dice, 40.0, 80.0), dice.f64() * TAU, between(dice, 4.0, 9.0));
            let ferry = self.scene.spawn("ferry", Path::circle(0.0, radius, angle, speed));
            for _ in 0..2 {
                let (wider, faster) = (between(dice, 1.02, 1.2), between(dice, 0.9, 1.1));
                let path = Path::circle(0.0, radius * wider, angle, speed * wider * faster);
                self.riders.push((self.scene.spawn("rider", path), ferry));
            }
        }
    }

    fn spawn(&mut self, dice: &mut Rng) {
        let (x, z, angle) = (between(dice, -35.0, 35.0), between(dice, -70.0, 70.0), dice.f64() * TAU);
        let kind = dice.choice([Dodgers, Teleporters, Markers, Bands, Bands, Bands]).unwrap();
        let (name, path) = match Some(kind).filter(|kind| self.features.contains(kind)) {
            Some(Dodgers) => ("dodger", Path::dodge(x, z, between(dice, 0.1, 0.8))),
            Some(Teleporters) => ("teleporter", Path::blink(x, z, between(dice, 0.3, 3.0))),
            Some(Markers) => {
                ("ship", Path::circle(130.0_f64.copysign(x), between(dice, 50.0, 100.0), angle, 15.0))
            }
            _ => ("runner", Path::circle(x, between(dice, 25.0, 70.0), angle, between(dice, 3.0, 8.0))),
        };
        self.scene.spawn_with(name, path, |it| it.attribute(HEALTH, 0));
    }

    fn run(&mut self, seconds: f64) {
        let world = self.scene.rig.world();
        let brawls = |&entity: &Entity| self.is_brawling && world.attribute(entity, HEALTH).is_ok();
        let brawlers: Vec<_> = world.entities().filter(brawls).collect();
        self.scene.play(seconds, |rig, turn| {
            let (tick, world) = (rig.world().tick() as i32, rig.world_mut());
            brawlers
                .iter()
                .filter(|_| turn == Turn::Tick)
                .try_for_each(|&it| world.set_attribute(it, HEALTH, tick))
        });
    }

    /// Says what it has done, if anything.
    fn happen(&mut self, feature: Feature, dice: &mut Rng) -> Result<Option<String>> {
        let Self { scene, riders, hidden, .. } = self;
        // Half of the time it is one of the first, where the ferries and riders are.
        let among = if dice.bool() { 8 } else { scene.actors.len() };
        let index = dice.usize(..among);
        let index = if feature == Hiding && dice.bool() { hidden.pop().unwrap_or(index) } else { index };
        let (entity, name) = (scene.actors[index].entity, scene.actors[index].name.clone());
        let is_extra = entity != scene.pawn && scene.rig.world().contains(entity);
        let is_held = scene.rig.server().viewer(scene.viewer)?.holds(entity);
        Ok(Some(match feature {
            Carriers => {
                let ((rider, ferry), world) = (*dice.choice(&*riders).unwrap(), scene.rig.world_mut());
                let name = &scene.actors.iter().find(|it| it.entity == rider).unwrap().name;
                match world.carrier(rider) {
                    Ok(Some(_)) => world.alight(rider).map(|()| format!("{name} alights"))?,
                    Ok(None) if world.contains(ferry) => {
                        world.board(rider, ferry).map(|()| format!("{name} boards"))?
                    }
                    _ => return Ok(None),
                }
            }
            Intervals if is_extra && is_held => {
                let (interval, mut view) =
                    (dice.u8(1..=10), scene.rig.server_mut().viewer_mut(scene.viewer)?);
                view.set_interval_with_origin(entity, interval, Origin::EngagedOverflow)?;
                format!("{name} gets interval {interval}")
            }
            Budgets if dice.u8(..3) == 0 => {
                // A pose takes under 10 bytes, so a round of them takes well under a second.
                let budget = 1500 + scene.rig.world().len() as u32 * dice.u32(30..90);
                let budget = if dice.u8(..4) == 0 { 0 } else { budget };
                scene.set_budget(budget);
                format!("the budget is {budget} B/s")
            }
            Brawls if dice.u8(..3) == 0 => {
                self.is_brawling ^= true;
                format!("brawling is {}", self.is_brawling)
            }
            Hiding if is_extra && riders.iter().all(|&(_, ferry)| ferry != entity) => {
                let hides = scene.rig.world().audience(entity)? == Audience::Everyone;
                let audience = if hides { Audience::Cleared(0) } else { Audience::Everyone };
                scene.rig.world_mut().set_audience(entity, audience)?;
                if hides {
                    hidden.push(index)
                } else {
                    scene.steadiness.excuse_return(&scene.rig, index)
                }
                format!("{name} is for {audience:?}")
            }
            Respawns if is_extra => {
                scene.rig.world_mut().despawn(entity)?;
                self.spawn(dice);
                format!("{name} despawns, and {} spawns", self.scene.actors.last().unwrap().name)
            }
            Pauses if dice.u8(..3) == 0 && scene.rig.now() >= self.paused_until => {
                let (pause, seconds) = (dice.choice(PAUSES).unwrap(), between(dice, 0.02, 0.5));
                scene.pause(pause, seconds);
                self.paused_until = scene.rig.now() + Duration::from_secs_f64(seconds);
                format!("{pause:?} pauses for {seconds:.3} s")
            }
            _ => return Ok(None),
        }))
    }
}
