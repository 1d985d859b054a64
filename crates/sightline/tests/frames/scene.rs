//! A rig with one player, and actors that are judged on each of its frames.

use std::time::Duration;

use sightline::sim::{ClientClock, Conditions, MissedTicks, Rig, Turn};
use sightline::{Config, Entity, Result, Spawn, ViewerId};

use crate::actor::{Actor, Path, TICK_RATE};
use crate::shots::Shots;
use crate::steadiness::Steadiness;

pub(crate) fn clock() -> ClientClock {
    ClientClock::default().starting_at(Duration::from_millis(987_654)).frame_rate(60.0)
}

/// [`clock`], and its neighbours.
pub(crate) fn clocks() -> [ClientClock; 5] {
    [
        clock(),
        clock().phase(0.05).drift(0.001),
        clock().phase(0.9).drift(-0.001),
        clock().frame_rate(144.0),
        clock().frame_rate(25.0),
    ]
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pause {
    Server(MissedTicks),
    Client,
}

pub(crate) const PAUSES: [Pause; 3] =
    [Pause::Server(MissedTicks::Skip), Pause::Server(MissedTicks::CatchUp), Pause::Client];

pub(crate) struct Scene {
    pub(crate) rig: Rig,
    pub(crate) viewer: ViewerId,
    /// It rests at the origin, unless it is [`cast`](Self::cast).
    pub(crate) pawn: Entity,
    pub(crate) actors: Vec<Actor>,
    pub(crate) steadiness: Steadiness,
    pub(crate) shots: Shots,
    /// Whether each frame fires. Inputs are answered, so only a player who holds fire hears silence.
    pub(crate) is_firing: bool,
    /// What each tick has sent, but for the last.
    pub(crate) bytes: Vec<usize>,
    /// Names the case in failures.
    pub(crate) case: String,
}

impl Scene {
    /// With 40 ms each way.
    pub(crate) fn new(config: Config, clock: ClientClock) -> Self {
        Self::over(Conditions::default().latency_ms(40), config, clock, 1)
    }

    pub(crate) fn over(link: Conditions, mut config: Config, clock: ClientClock, seed: u64) -> Self {
        config.parallel = false;
        let steadiness = Steadiness::new(&config);
        let mut rig = Rig::new(config, link, seed).unwrap();
        let pawn = rig.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
        let viewer = rig.join_with(pawn, clock).unwrap();
        let (actors, shots, bytes, case) = (Vec::new(), Shots::default(), Vec::new(), format!("{clock:?}"));
        Self { rig, viewer, pawn, actors, steadiness, shots, is_firing: false, bytes, case }
    }

    pub(crate) fn note(&mut self, variant: impl std::fmt::Debug) {
        self.case += &format!(", {variant:?}");
    }

    /// The game's time at the next tick.
    pub(crate) fn time(&self) -> f64 {
        (self.rig.world().tick() + 1) as f64 / TICK_RATE
    }

    pub(crate) fn spawn(&mut self, name: &str, path: Path) -> Entity {
        self.spawn_with(name, path, |spawn| spawn)
    }

    pub(crate) fn spawn_with(&mut self, name: &str, path: Path, dress: impl Fn(Spawn) -> Spawn) -> Entity {
        let spawn = dress(Spawn::at((path.at)(self.time())));
        let entity = self.rig.world_mut().spawn(spawn).unwrap();
        self.cast(entity, name, path);
        entity
    }

    pub(crate) fn cast(&mut self, entity: Entity, name: &str, path: Path) {
        let (name, net_id) =
            (format!("{name} {}", self.actors.len()), self.rig.world().net_id(entity).unwrap());
        self.actors.push(Actor { name, entity, net_id, path });
    }

    /// Runners that circle the origin, from 20 to 100 m away.
    pub(crate) fn crowd(&mut self, count: u32, speed: f64, dress: impl Fn(Spawn) -> Spawn) -> Vec<Entity> {
        let path = |n| Path::circle(0.0, 20.0 + 80.0 * f64::from(n) / f64::from(count), f64::from(n), speed);
        (0..count).map(|n| self.spawn_with("runner", path(n), &dress)).collect()
    }

    pub(crate) fn set_budget(&mut self, per_second: u32) {
        self.rig.server_mut().viewer_mut(self.viewer).unwrap().set_byte_budget(per_second).unwrap();
    }

    pub(crate) fn pause(&mut self, pause: Pause, seconds: f64) {
        self.steadiness.excuse_pause(&self.rig, seconds);
        match pause {
            Pause::Server(missed) => self.rig.pause_server(seconds, missed).unwrap(),
            Pause::Client => self.rig.freeze_client(self.viewer, seconds).unwrap(),
        }
    }

    pub(crate) fn run(&mut self, seconds: f64) {
        self.play(seconds, |_, _| Ok(()));
    }

    /// Runs, with more of a game. It is called after the actors have moved, and before changes are drained.
    pub(crate) fn play(&mut self, seconds: f64, mut game: impl FnMut(&mut Rig, Turn) -> Result<()>) {
        let Self { rig, viewer, actors, steadiness, shots, is_firing, bytes, .. } = self;
        let turn = |rig: &mut Rig, turn| {
            if turn == Turn::Tick {
                bytes.push(rig.server().payloads().map(|payload| payload.bytes.len()).sum());
                shots.judge(rig, *viewer, actors);
                let time = (rig.world().tick() + 1) as f64 / TICK_RATE;
                actors.iter().for_each(|actor| actor.advance(rig.world_mut(), time));
                return game(rig, turn);
            }
            game(rig, turn)?;
            rig.client_mut(*viewer).drain_changes().for_each(drop);
            let sightings: Vec<_> = actors.iter().map(|actor| actor.sighting(rig.client(*viewer))).collect();
            steadiness.judge(rig, actors, &sightings);
            if *is_firing {
                shots.fire(rig, *viewer, sightings);
            }
            Ok(())
        };
        rig.play(seconds, turn).unwrap();
    }

    /// Runs, and fires on every frame from now on.
    pub(crate) fn fire(&mut self, seconds: f64) {
        self.is_firing = true;
        self.run(seconds);
    }

    /// Waits for the shots on their way. All must be right, and some must be of this kind.
    #[track_caller]
    pub(crate) fn assert_hits(&mut self, kind: &str) {
        self.is_firing = false;
        self.run(1.0);
        self.shots.verdict.assert_clean(kind, &self.case);
        let too_old = self.shots.verdict.tally.get("shots from before the history");
        assert!(self.shots.are_judged() && too_old.is_none(), "{}\n{}", self.case, self.shots.verdict);
    }

    /// All steps must be even and some of this kind, and nothing may have disappeared.
    #[track_caller]
    pub(crate) fn assert_steady(&self, kind: &str) {
        let verdict = &self.steadiness.verdict;
        verdict.assert_clean(kind, &self.case);
        assert!(!verdict.tally.contains_key("disappearances"), "{}\n{verdict}", self.case);
    }
}
