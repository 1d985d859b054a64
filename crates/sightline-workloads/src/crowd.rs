//! Movement: each mover walks to a random waypoint, and then picks another.

use fastrand::Rng;

use crate::area::Area;
use crate::castle::Streets;
use crate::terrain;
use crate::workload::Workload;

const SEED: u64 = 1;
const PLAYER_SPEED: f64 = 5.0;
const WALKER_SPEED: f64 = 2.0;

/// Where an entity is and which way it faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// In metres, with y up.
    pub position: [f64; 3],
    /// In radians, from +z towards +x.
    pub yaw: f32,
}

/// A workload's entities, by index: the players, then the other movers, then those that stand still.
#[derive(Debug)]
pub struct Crowd {
    area: Area,
    is_hilly: bool,
    /// Where there are any, movers keep to them.
    streets: Option<Streets>,
    players: usize,
    poses: Vec<Pose>,
    /// One for each mover.
    waypoints: Vec<[f64; 2]>,
    tick_rate: u32,
    tick: u32,
    rng: Rng,
}

impl Crowd {
    /// The same crowd on every call, spread evenly over its area.
    ///
    /// # Panics
    ///
    /// If `scale` is not one of the workload's [`scales`](Workload::scales), or `tick_rate` is 0.
    pub fn new(workload: Workload, scale: f64, tick_rate: u32) -> Self {
        assert!(workload.scales().contains(&scale) && tick_rate > 0);
        let (area, population) = (workload.area(scale), workload.population(scale));
        let movers = population.players + population.walkers + population.far;
        let mut rng = Rng::with_seed(SEED);
        let streets = (workload == Workload::Keep).then(|| Streets::new(scale));
        let place = |_| {
            let [start, waypoint] = match &streets {
                Some(streets) => streets.start(&mut rng),
                None => [(); 2].map(|()| area.point(&mut rng)),
            };
            (Pose { position: [start[0], 0.0, start[1]], yaw: heading(start, waypoint) }, waypoint)
        };
        let (poses, mut waypoints): (_, Vec<_>) = (0..movers + population.still).map(place).unzip();
        waypoints.truncate(movers);
        let (is_hilly, players) = (workload == Workload::War, population.players);
        let mut crowd = Self { area, is_hilly, streets, players, poses, waypoints, tick_rate, tick: 0, rng };
        crowd.follow_terrain();
        crowd
    }

    /// How many are players.
    pub fn players(&self) -> usize {
        self.players
    }

    /// Everyone's pose.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// The first of the [`poses`](Self::poses): those that a step changes.
    pub fn movers(&self) -> &[Pose] {
        &self.poses[..self.waypoints.len()]
    }

    /// No x or z is ever farther than this from 0.
    pub fn half_width(&self) -> f64 {
        self.area.half_width()
    }

    /// Advances by one tick.
    pub fn step(&mut self) {
        for (index, (pose, waypoint)) in self.poses.iter_mut().zip(&mut self.waypoints).enumerate() {
            let speed = if index < self.players { PLAYER_SPEED } else { WALKER_SPEED };
            let stride = speed / f64::from(self.tick_rate);
            let [x, _, z] = &mut pose.position;
            let (dx, dz) = (waypoint[0] - *x, waypoint[1] - *z);
            let distance = (dx * dx + dz * dz).sqrt();
            if distance > stride {
                (*x, *z) = (*x + dx / distance * stride, *z + dz / distance * stride);
            } else {
                let next = match &self.streets {
                    Some(streets) => streets.next(*waypoint, &mut self.rng),
                    None => self.area.point(&mut self.rng),
                };
                [*x, *z] = std::mem::replace(waypoint, next);
                pose.yaw = heading([*x, *z], *waypoint);
            }
        }
        self.tick += 1;
        self.follow_terrain();
    }

    fn follow_terrain(&mut self) {
        if !self.is_hilly {
            return;
        }
        let now = f64::from(self.tick) / f64::from(self.tick_rate);
        for (index, Pose { position: [x, y, z], .. }) in self.poses.iter_mut().enumerate() {
            let jump = if index < self.players { terrain::jump(index, now) } else { 0.0 };
            *y = terrain::ground(*x, *z) + jump;
        }
    }
}

fn heading(from: [f64; 2], to: [f64; 2]) -> f32 {
    (to[0] - from[0]).atan2(to[1] - from[1]) as f32
}
