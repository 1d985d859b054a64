//! The battle's script. Orders follow from the time alone, so the workers of a mesh agree without talking.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::demo::arena::formation::{FRONT_DEPTH, Place};
use crate::demo::arena::ground::heading_of;
use crate::demo::arena::protocol::Team;

// When each part of a round starts, in seconds.
const MARCH_AT: f64 = 3.0;
const SCATTER_AT: f64 = 56.0;
const REGROUP_AT: f64 = 68.0;
const ROUND_SECONDS: f64 = 86.0;

const MARCH_SPEED: f64 = 2.8;
/// How far past the front the first rank presses, in metres.
const OVERLAP: f64 = 8.0;
/// How far the front bulges to either side.
const BULGE: f64 = 13.0;
/// Ranks start to break this far from the front, and have broken at the second distance.
const BREAKING: [f64; 2] = [22.0, 6.0];
/// How far a soldier strays from its place in the ranks, in the melee, and in the rout.
const SLOUCH: f64 = 0.14;
const MELEE_SPREAD: DVec2 = DVec2::new(15.0, 8.0);
const ROUT_SPREAD: DVec2 = DVec2::new(28.0, 42.0);
/// How far behind their homes the routed run, on average.
const ROUT_DEPTH: f64 = 12.0;
/// A rout takes this long to spread through an army, in seconds.
const NERVE: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Keep to its place in the ranks, or go back to it.
    Form,
    Fight,
    Flee,
}

/// What one soldier needs to know its part.
#[derive(Serialize, Deserialize)]
pub(super) struct Post {
    team: Team,
    head: DVec2,
    offset: DVec2,
    /// Which way it strays when the ranks break: a point in the unit disc.
    whim: DVec2,
    /// How long it stands after the rout has begun, in seconds.
    nerve: f64,
}

impl Post {
    pub(super) fn new(team: Team, place: &Place, random: &mut Rng) -> Self {
        let whim = heading_of(random.f64() * TAU) * random.f64().sqrt();
        Self {
            team,
            head: place.head,
            offset: place.offset + whim * SLOUCH,
            whim,
            nerve: random.f64() * NERVE,
        }
    }

    /// Towards the enemy.
    pub(super) fn forward(&self) -> DVec2 {
        DVec2::X * -self.side()
    }

    /// Where it stands between battles.
    pub(super) fn home(&self) -> DVec2 {
        (self.head + self.offset) * DVec2::new(self.side(), 1.0)
    }

    /// What to do at this time, and where.
    pub(super) fn orders(&self, seconds: f64) -> (Order, DVec2) {
        let (drawn_up, in_round) = (self.head + self.offset, seconds % ROUND_SECONDS);
        let (order, place) = if in_round < SCATTER_AT + self.nerve {
            self.advance(seconds, (in_round - MARCH_AT).max(0.0) * MARCH_SPEED)
        } else if in_round < REGROUP_AT + self.nerve {
            (Order::Flee, drawn_up + DVec2::X * ROUT_DEPTH + self.whim * ROUT_SPREAD)
        } else {
            (Order::Form, drawn_up)
        };
        (order, place * DVec2::new(self.side(), 1.0))
    }

    /// A regiment marches as a block until the front stops it. Those that come near the front break ranks.
    fn advance(&self, seconds: f64, marched: f64) -> (Order, DVec2) {
        let front = front_at(self.head.y, seconds) * self.side();
        let place = self.head + self.offset - DVec2::X * marched.min(FRONT_DEPTH + OVERLAP - front);
        let broken = ((BREAKING[0] - (place.x - front)) / (BREAKING[0] - BREAKING[1])).clamp(0.0, 1.0);
        let bend = front_at(place.y, seconds) * self.side() - front;
        let order = if broken > 0.0 { Order::Fight } else { Order::Form };
        (order, place + (self.whim * MELEE_SPREAD + DVec2::X * bend) * broken)
    }

    /// The sign of x on its army's half of the island.
    fn side(&self) -> f64 {
        match self.team {
            Team::Red => -1.0,
            Team::Blue => 1.0,
        }
    }
}

/// The x at which the armies meet. It sways, and is never the same in two rounds running.
fn front_at(z: f64, seconds: f64) -> f64 {
    BULGE * (0.7 * (z / 31.0 + seconds / 19.0).sin() + 0.3 * (z / 13.0 - seconds / 11.0).sin())
}
