//! The last second of replicated poses, for lag compensation.

use std::collections::VecDeque;

use super::World;
use crate::ids::Row;
use crate::wire::WirePose;
use crate::{Entity, Pose};

/// What an entity was until some tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Past {
    pub(super) pose: WirePose,
    pub(super) carrier: Option<Entity>,
    pub(super) replaced_at: u64,
    pub(super) by_teleport: bool,
    /// The number of the entity's entry before this one.
    pub(super) earlier: u64,
}

/// One log for all entities, in which each one's entries are linked from newest to oldest. Only a move
/// adds to it.
#[derive(Debug)]
pub(crate) struct History {
    /// How far back it goes.
    pub(crate) ticks: u64,
    log: VecDeque<Past>,
    /// The number of the oldest entry. They count from 1, so that 0 links to nothing.
    first: u64,
}

impl History {
    pub(super) fn new(ticks: u64) -> Self {
        Self { ticks, log: VecDeque::new(), first: 1 }
    }

    /// Returns the entry's number.
    #[inline]
    pub(super) fn record(&mut self, past: Past) -> u64 {
        self.log.push_back(past);
        self.first + self.log.len() as u64 - 1
    }

    pub(super) fn forget_before(&mut self, tick: u64) {
        let expired = self.log.partition_point(|past| past.replaced_at + self.ticks <= tick);
        self.log.drain(..expired);
        self.first += expired as u64;
    }

    fn get(&self, number: u64) -> Option<&Past> {
        self.log.get(number.checked_sub(self.first)? as usize)
    }
}

/// An entity's pose at one tick, local to its carrier of that tick.
struct Moment {
    pose: Pose,
    carrier: Option<Row>,
    teleports_next: bool,
}

impl World {
    /// The entity's pose in its scope at a fractional tick, interpolated as a client does it. A carrier may
    /// have a time of its own.
    pub(crate) fn pose_at(&self, mut row: Row, mut time: f64, time_of: &dyn Fn(Row) -> Option<f64>) -> Pose {
        let mut inner = Pose::default();
        // Histories cut short by a despawned carrier could form a ring, so the climb is bounded.
        for _ in 0..self.bodies.len() {
            let (tick, share) = (time as u64, time.fract());
            let (from, mut to) = (self.moment(row, tick), self.moment(row, tick + 1));
            if from.teleports_next || share == 0.0 {
                to = self.moment(row, tick);
            }
            if from.carrier != to.carrier {
                return self.in_world(&from, tick).blend(&self.in_world(&to, tick + 1), share).then(&inner);
            }
            inner = from.pose.blend(&to.pose, share).then(&inner);
            let Some(carrier) = from.carrier else { break };
            (row, time) = (carrier, time_of(carrier).unwrap_or(time));
        }
        inner
    }

    fn in_world(&self, moment: &Moment, tick: u64) -> Pose {
        moment
            .carrier
            .map_or(moment.pose, |carrier| self.pose_at(carrier, tick as f64, &|_| None).then(&moment.pose))
    }

    /// A ride on a carrier that has since despawned can't be replayed, so the history starts after it.
    fn moment(&self, row: Row, tick: u64) -> Moment {
        let body = &self.bodies[row.index()];
        let (mut pose, mut carrier, mut teleports_next) =
            (body.quantised.pose, self.berths[row.index()].carrier, false);
        let mut number = body.last_past;
        while let Some(past) = self.history.get(number).filter(|past| past.replaced_at > tick) {
            let Ok(then) = past.carrier.map(|carrier| self.row(carrier)).transpose() else { break };
            (pose, carrier, number) = (past.pose, then, past.earlier);
            teleports_next = past.by_teleport && past.replaced_at == tick + 1;
        }
        Moment { pose: self.class_at(row).format.decode(&pose), carrier, teleports_next }
    }
}
