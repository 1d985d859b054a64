//! Where entities truly are at any moment, and how far from there a client draws them.

use std::f32::consts::{PI, TAU};

use glam::DVec3;
use sightline::{Figure, NetId, Pose, Replica};

use super::population::track_of;
use crate::trace::Trace;

/// A trace, on the server's clock.
#[derive(Clone, Copy)]
pub(super) struct Truth<'a> {
    pub(super) trace: &'a Trace,
    pub(super) tick_rate: u32,
    /// The server's tick that plays time 0.
    pub(super) first_tick: u64,
}

impl Truth<'_> {
    /// The seconds into the trace of a moment on the server's clock, which is in ticks.
    pub(super) fn trace_time(self, server_tick: f64) -> f64 {
        (server_tick - self.first_tick as f64) / f64::from(self.tick_rate)
    }

    pub(super) fn position(self, track: usize, time: f64) -> DVec3 {
        self.trace.tracks[track].life_at(time).pose_at(time).position.into()
    }

    /// The metres, and the radians of yaw, by which a replica misses the moment that it is drawn for.
    pub(super) fn replica_error(self, replica: Replica) -> (f64, f64) {
        let time = self.trace_time(replica.render_time().ticks());
        let (truth, drawn) = (self.pose(replica.net_id(), replica.latest_tick(), time), replica.pose());
        let turn = (drawn.rotation.yaw() - truth.rotation.yaw() + PI).rem_euclid(TAU) - PI;
        (DVec3::from(truth.position).distance(drawn.position.into()), turn.abs().into())
    }

    /// The metres, and the radians as seen from `eye`, between a figure and where it truly is at `time`.
    pub(super) fn figure_error(self, figure: Figure, eye: DVec3, time: f64) -> (f64, f64) {
        let truth = self.pose(figure.net_id(), figure.latest_tick(), time);
        let [truth, drawn] = [truth, figure.pose()].map(|pose| DVec3::from(pose.position) - eye);
        // Unlike an arc cosine, this is exact for small angles, and a number for an entity at the eye.
        (truth.distance(drawn), truth.cross(drawn).length().atan2(truth.dot(drawn)))
    }

    /// The pose at `time`, within the life that the client heard of on `latest_tick`.
    fn pose(self, net_id: NetId, latest_tick: u64, time: f64) -> Pose {
        self.trace.tracks[track_of(net_id)].life_at(self.trace_time(latest_tick as f64)).pose_at(time)
    }
}
