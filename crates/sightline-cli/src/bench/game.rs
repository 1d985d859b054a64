//! A workload as a game would write it into the world.

use sightline::{Config, Entity, Pose, Result, Server, Spawn, ViewerId, World};
use sightline_workloads::war::{Turn, War};
use sightline_workloads::{Crowd, EXIT_MARGIN, RANGE, Workload};

use super::war;

/// The entities of `--still` stand in a lattice, this far from the crowd's edge.
const STILL_DISTANCE: f64 = 5_000.0;
/// The spacing that gives them the density of `field`.
const STILL_SPACING: f64 = 14.5;

pub(super) fn config(workload: Workload) -> Config {
    let mut config = Config::default();
    config.interest.radius = RANGE;
    config.interest.exit_margin = EXIT_MARGIN;
    config.interest.linger = 0.0;
    if !workload.is_limited() {
        config.interest.budget = 0;
        config.streaming.full_rate_cap = 0;
        config.streaming.engaged_full_rate_cap = 0;
    }
    if workload == Workload::War {
        war::configure(&mut config);
    }
    config
}

pub(super) struct Game {
    crowd: Crowd,
    script: Option<War>,
    /// What the script did in the last step.
    turn: Turn,
    /// By index in the crowd.
    pub(super) entities: Vec<Entity>,
}

impl Game {
    /// Fills the world.
    pub(super) fn start(workload: Workload, scale: f64, server: &mut Server) -> Result<Self> {
        let crowd = Crowd::new(workload, scale, server.config().tick_rate);
        let script = (workload == Workload::War).then(|| War::new(scale));
        let world = server.world_mut();
        let spawn = |(index, pose)| match &script {
            Some(script) => war::spawn(world, index, script.role(index), pose),
            None => world.spawn(Spawn::at(pose).team(workload.team(index))),
        };
        let entities = crowd.poses().iter().map(engine_pose).enumerate().map(spawn).collect::<Result<_>>()?;
        Ok(Self { crowd, script, turn: Turn::default(), entities })
    }

    pub(super) fn add_still(&self, world: &mut World, count: u32) -> Result<()> {
        let (columns, first_x) = (count.isqrt(), self.crowd.half_width() + STILL_DISTANCE);
        (0..count).try_for_each(|index| {
            let [x, z] = [index % columns, index / columns].map(|step| f64::from(step) * STILL_SPACING);
            world.spawn(Spawn::at([first_x + x, 0.0, z])).map(drop)
        })
    }

    /// Adds a viewer for each player.
    pub(super) fn join_players(&self, server: &mut Server) -> Result<Vec<ViewerId>> {
        let join = |player| {
            let viewer = server.add_viewer(self.entities[player])?;
            if let Some(script) = &self.script {
                server.viewer_mut(viewer)?.set_clearance(war::clearance(script.role(player)));
            }
            Ok(viewer)
        };
        (0..self.crowd.players()).map(join).collect()
    }

    /// Decides what happens in the next tick, which is the game's work and not the server's.
    pub(super) fn step(&mut self) {
        self.crowd.step();
        if let Some(script) = &mut self.script {
            self.turn = script.step(&self.crowd);
        }
    }

    /// Tells the world what the last step did.
    pub(super) fn write(&self, world: &mut World) -> Result<()> {
        for (&entity, pose) in self.entities.iter().zip(self.crowd.movers()) {
            world.set_pose(entity, engine_pose(pose))?;
        }
        war::write(world, &self.entities, &self.turn)
    }
}

fn engine_pose(pose: &sightline_workloads::Pose) -> Pose {
    Pose::at(pose.position).with_yaw(pose.yaw)
}
