//! The many who fill a scene. A recording has only sums of how they are drawn.

use std::ops::Range;

use serde_json::{Value, json};
use sightline::{Client, Entity, NetId, Pose, Result, Spawn, World};

use super::view::rounded;

pub(super) const NET_IDS: Range<u64> = 100..1_000_000;

pub(super) fn is_extra(net_id: NetId) -> bool {
    NET_IDS.contains(&net_id.get())
}

/// Each runs on a path of its own around a point of a square, and some stop, jump or change their looks.
pub(super) struct Extras {
    entities: Vec<Entity>,
    side: f64,
}

impl Extras {
    pub(super) fn spawn(world: &mut World, count: usize, side: f64) -> Result<Self> {
        let mut extras = Self { entities: Vec::new(), side };
        for (index, net_id) in NET_IDS.take(count).enumerate() {
            let spawn = Spawn::at(extras.pose(index, 0.0)).net_id(NetId::new(net_id).unwrap());
            extras.entities.push(world.spawn(spawn)?);
        }
        Ok(extras)
    }

    pub(super) fn walk(&self, world: &mut World, seconds: f64) -> Result<()> {
        for (index, &entity) in self.entities.iter().enumerate() {
            world.set_pose(entity, self.pose(index, seconds))?;
            world.set_look(entity, (index as f64 / 7.0 + seconds / 5.0) as u16 % 4)?;
        }
        Ok(())
    }

    fn pose(&self, index: usize, seconds: f64) -> Pose {
        let [east, north, pace, phase] =
            [2.0, 3.0, 5.0, 7.0].map(|it: f64| (index as f64 * it.sqrt()).fract());
        let rested = if index % 4 == 1 { (seconds - 3.0 * phase).clamp(0.0, 2.0) } else { 0.0 };
        let angle = 7.0 * phase + (0.3 + pace) * (seconds - rested);
        let height = if index % 5 == 2 { (3.0 * angle).sin().max(0.0) } else { 0.0 };
        let [x, z] = [east, north].map(|share| (share - 0.5) * self.side);
        Pose::at([x + 6.0 * angle.sin(), height, z + 4.0 * (1.3 * angle).cos()])
            .with_yaw((2.0 * angle) as f32)
    }
}

/// For each tier, how many extras it has, and the sum of each part of their poses.
pub(super) fn sums(client: &Client) -> Value {
    let replicas = client.replicas().map(|it| (it.net_id(), parts(it.pose())));
    let figures = client.figures().map(|it| (it.net_id(), parts(it.pose())));
    let looks = client.figures().map(|it| (it.net_id(), [it.look().into(), it.latest_tick() as f64]));
    json!([sum(replicas), sum(figures), sum(looks)])
}

/// The sine is the same for yaws that are a turn apart.
fn parts(pose: Pose) -> [f64; 5] {
    let [x, y, z] = pose.position;
    [1.0, x, y, z, f64::from(pose.rotation.yaw()).sin()]
}

fn sum<const N: usize>(rows: impl Iterator<Item = (NetId, [f64; N])>) -> Vec<f64> {
    let rows = rows.filter(|&(net_id, _)| is_extra(net_id));
    rounded(rows.fold([0.0; N], |sum, (_, row)| std::array::from_fn(|at| sum[at] + row[at])))
}
