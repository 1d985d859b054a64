//! An entity that follows a script, and what a client draws of it.

use std::f64::consts::TAU;
use std::fmt;

use glam::DVec3;
use sightline::{Client, Entity, NetId, Pose, World};

pub(crate) const TICK_RATE: f64 = 30.0;
/// A path that jumps this far within a tick teleports.
const LEAP: f64 = 5.0;

/// A pose in the world for each second of the game's time, which stands still while the server does.
pub(crate) struct Path {
    pub(crate) at: Box<dyn Fn(f64) -> Pose>,
    pub(crate) is_steady: bool,
}

impl Path {
    pub(crate) fn new(at: impl Fn(f64) -> [f64; 3] + 'static) -> Self {
        Self { at: Box::new(move |time| Pose::at(at(time))), is_steady: false }
    }

    pub(crate) fn rest(x: f64, z: f64) -> Self {
        Self::new(move |_| [x, 0.0, z])
    }

    /// Along the x axis.
    pub(crate) fn line(x: f64, z: f64, speed: f64) -> Self {
        Self { is_steady: true, ..Self::new(move |time| [x + speed * time, 0.0, z]) }
    }

    /// Around `[x, 0, 0]`, turning as it goes.
    pub(crate) fn circle(x: f64, radius: f64, angle: f64, speed: f64) -> Self {
        let at = move |time: f64| {
            let angle = angle + speed * time / radius;
            Pose::at([x + radius * angle.cos(), 0.0, radius * angle.sin()]).with_yaw(-(angle % TAU) as f32)
        };
        Self { at: Box::new(at), is_steady: true }
    }

    /// At 6 m/s, reversing after each `leg` seconds.
    pub(crate) fn dodge(x: f64, z: f64, leg: f64) -> Self {
        Self::new(move |time| [x + 6.0 * (time % (2.0 * leg) - leg).abs(), 0.0, z])
    }

    /// Runs at 6 m/s, and teleports 20 m to and fro after each `leg` seconds.
    pub(crate) fn blink(x: f64, z: f64, leg: f64) -> Self {
        Self::new(move |time| [x + 6.0 * (time % leg), 0.0, z + 20.0 * ((time / leg).floor() % 2.0)])
    }

    pub(crate) fn position(&self, time: f64) -> DVec3 {
        (self.at)(time).position.into()
    }

    pub(crate) fn velocity(&self, time: f64) -> DVec3 {
        (self.position(time) - self.position(time - 1.0 / TICK_RATE)) * TICK_RATE
    }
}

pub(crate) struct Actor {
    pub(crate) name: String,
    pub(crate) entity: Entity,
    pub(crate) net_id: NetId,
    pub(crate) path: Path,
}

impl Actor {
    /// Keeps to its path whatever it rides. Carriers must have moved first.
    pub(crate) fn advance(&self, world: &mut World, time: f64) {
        let Ok(carrier) = world.carrier(self.entity) else { return };
        let mut pose = (self.path.at)(time);
        if let Some(carrier) = carrier {
            let frame = world.world_pose(carrier).unwrap();
            let offset = DVec3::from(pose.position) - DVec3::from(frame.position);
            pose = Pose::default()
                .with_yaw(-frame.rotation.yaw())
                .then(&Pose { position: offset.into(), ..pose });
        }
        let leaps = self.path.velocity(time).length() > LEAP * TICK_RATE;
        if leaps { world.teleport(self.entity, pose) } else { world.set_pose(self.entity, pose) }.unwrap();
    }

    pub(crate) fn sighting(&self, client: &Client) -> Option<Sighting> {
        match (client.replica(self.net_id), client.marker(self.net_id)) {
            (Some(_), Some(_)) => panic!("{} is both a replica and a marker", self.name),
            (Some(replica), None) => Some(Sighting {
                position: replica.pose().position.into(),
                tier: Tier::Replica {
                    drawn_tick: replica.render_time().ticks(),
                    interval: replica.interval(),
                    is_aboard: replica.carrier().is_some(),
                },
            }),
            (None, marker) => {
                marker.map(|it| Sighting { position: it.pose().position.into(), tier: Tier::Marker })
            }
        }
    }
}

/// An actor as it is drawn on one frame.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) position: DVec3,
    pub(crate) tier: Tier,
}

impl fmt::Debug for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} ", self.position)?;
        let Tier::Replica { drawn_tick, interval, is_aboard } = self.tier else {
            return write!(f, "as a marker");
        };
        write!(f, "at tick {drawn_tick:.2}, interval {interval}{}", if is_aboard { ", aboard" } else { "" })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tier {
    Replica { drawn_tick: f64, interval: u8, is_aboard: bool },
    Marker,
}
