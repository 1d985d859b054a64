//! A workload as a game would write it into the world.

use sightline::{Config, Entity, Pose, Result, Server, Spawn, ViewerId, World};
use sightline_workloads::{Crowd, EXIT_MARGIN, RANGE, Workload};

use super::BenchArgs;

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
    config
}

pub(super) struct Game {
    crowd: Crowd,
    /// By index in the crowd.
    entities: Vec<Entity>,
}

impl Game {
    /// Fills the world, and returns each player's viewer too.
    pub(super) fn start(args: &BenchArgs, server: &mut Server) -> Result<(Self, Vec<ViewerId>)> {
        let crowd = Crowd::new(args.workload, args.scale, server.config().tick_rate);
        let world = server.world_mut();
        let entities = crowd.poses().iter().map(|pose| world.spawn(Spawn::at(engine_pose(pose))));
        let entities = entities.collect::<Result<Vec<_>>>()?;
        spawn_still(world, args.still, crowd.half_width() + STILL_DISTANCE)?;
        let viewers = entities[..crowd.players()].iter().map(|&pawn| server.add_viewer(pawn));
        let viewers = viewers.collect::<Result<_>>()?;
        Ok((Self { crowd, entities }, viewers))
    }

    /// Decides what happens in the next tick, which is the game's work and not the server's.
    pub(super) fn step(&mut self) {
        self.crowd.step();
    }

    /// Tells the server what the last step did.
    pub(super) fn write(&self, server: &mut Server) -> Result<()> {
        let world = server.world_mut();
        for (&entity, pose) in self.entities.iter().zip(self.crowd.movers()) {
            world.set_pose(entity, engine_pose(pose))?;
        }
        Ok(())
    }
}

fn spawn_still(world: &mut World, count: u32, first_x: f64) -> Result<()> {
    let columns = count.isqrt();
    for index in 0..count {
        let [x, z] = [index % columns, index / columns].map(|step| f64::from(step) * STILL_SPACING);
        world.spawn(Spawn::at([first_x + x, 0.0, z]))?;
    }
    Ok(())
}

fn engine_pose(pose: &sightline_workloads::Pose) -> Pose {
    Pose::at(pose.position).with_yaw(pose.yaw)
}
