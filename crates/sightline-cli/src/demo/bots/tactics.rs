//! What a bot does, from nothing but what its client shows.

use fastrand::Rng;
use glam::DVec2;
use sightline::{Client, Replica, Result, ServerTime};

use crate::demo::arena::{
    BOLT_RANGE, BOLT_SPEED, GATEWAY, Intent, Island, PLAYER, TICK_RATE, YARD, position, yaw_of,
};

const STROLL: f64 = 0.6;
/// How far from its waypoint a bot counts as there, in metres.
const ARRIVAL: f64 = 1.0;
/// A shorter step has met a wall.
const STUCK: f64 = 0.03;
/// Within this distance of the keep, a bot may go in.
const KEEP_PULL: f64 = 45.0;

pub(in crate::demo) struct Tactics {
    island: Island,
    random: Rng,
    waypoint: DVec2,
    /// Where it last strolled from.
    last_step: DVec2,
    /// The intent with which it stands, after a cast or behind its shield. Otherwise it strolls.
    stance: Option<Intent>,
    ticks_left: u32,
}

impl Tactics {
    pub(in crate::demo) fn new(island: Island, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (waypoint, ticks_left) = (island.random_position(&mut random, 1.0), random.u32(..3 * TICK_RATE));
        Self { island, random, waypoint, last_step: DVec2::INFINITY, stance: None, ticks_left }
    }

    /// This tick's input, or `None` until it has a pawn.
    pub(in crate::demo) fn decide(&mut self, client: &Client) -> Result<Option<Intent>> {
        let walk = |pose, intent| self.island.walk(pose, intent, false);
        let Some(here) = client.predict(walk)?.map(position) else { return Ok(None) };
        if self.ticks_left == 0 {
            return Ok(Some(self.change_stance(client, here)));
        }
        self.ticks_left -= 1;
        Ok(Some(self.stance.unwrap_or_else(|| self.stroll(here))))
    }

    fn change_stance(&mut self, client: &Client, here: DVec2) -> Intent {
        let Some(target) = self.stance.is_none().then(|| nearest_player(client, here)).flatten() else {
            (self.stance, self.ticks_left) = (None, self.random.u32(TICK_RATE..4 * TICK_RATE));
            return self.stroll(here);
        };
        let mut intent = Intent::new(DVec2::ZERO, yaw_of(lead(target, here) - here));
        intent.shield = self.random.f64() < 0.25;
        self.stance = Some(intent);
        self.ticks_left = if intent.shield { 2 * TICK_RATE } else { TICK_RATE / 3 };
        intent.cast = !intent.shield;
        intent
    }

    fn stroll(&mut self, here: DVec2) -> Intent {
        if here.distance(self.waypoint) < ARRIVAL
            || std::mem::replace(&mut self.last_step, here).distance(here) < STUCK
        {
            let visits_keep = self.island.has_keep() && here.distance(YARD) < KEEP_PULL && self.random.bool();
            self.waypoint = match self.waypoint {
                YARD => GATEWAY,
                GATEWAY if visits_keep => YARD,
                _ if visits_keep => GATEWAY,
                _ => self.island.random_position(&mut self.random, 1.0),
            };
        }
        let heading = (self.waypoint - here).normalize_or_zero();
        Intent::new(heading * STROLL, yaw_of(heading))
    }
}

/// The nearest other player that a bolt can reach.
fn nearest_player(client: &Client, here: DVec2) -> Option<Replica<'_>> {
    let own = client.pawn()?.net_id();
    let class = client.classes().iter().position(|class| class.name() == PLAYER)?;
    let others =
        client.replicas().filter(|other| usize::from(other.class().0) == class && other.net_id() != own);
    let (distance, nearest) = others
        .map(|other| (position(other.latest_pose()).distance(here), other))
        .min_by(|one, other| one.0.total_cmp(&other.0))?;
    (distance < BOLT_RANGE).then_some(nearest)
}

/// Where a target will be when a bolt from `here` gets to it, if it keeps going.
fn lead(target: Replica<'_>, here: DVec2) -> DVec2 {
    let now = position(target.pose());
    let before = position(target.pose_at(ServerTime::from_ticks(target.render_time().ticks() - 1.0)));
    now + (now - before) * f64::from(TICK_RATE) * now.distance(here) / BOLT_SPEED
}
