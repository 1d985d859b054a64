//! One eye in one tick.

use std::cell::RefCell;

use glam::{DVec3, Vec3A};

use super::stances::{Stance, Stances};
use super::team_vision::TeamVision;
use super::{Lookout, Sightings, Survey};
use crate::focus::{Focus, Vantage};
use crate::ids::{Row, Scope};
use crate::path::BASE_DELAY;
use crate::walls::{Scene, Shaft, Verdict, Wall, Witness};
use crate::world::World;

/// Where a viewer looks from. A camera hint is the client's to choose, so it never counts.
#[derive(Clone, Copy)]
pub(crate) struct Eyes<'a> {
    pub(crate) scope: Scope,
    pub(crate) pawn: Option<Row>,
    pub(crate) foci: &'a [Focus],
    /// By how many ticks its own eye is ahead of what it is sent. Infinity if that is not known.
    pub(crate) latency: f64,
}

/// The rules by which a pair is judged.
pub(super) struct Gaze<'a> {
    pub(super) world: &'a World,
    pub(super) stances: &'a Stances,
    pub(super) scope: Scope,
    pub(super) pawn: Option<Row>,
    pub(super) eye: Stance,
    /// How far it looks ahead.
    pub(super) seconds: f32,
    pub(super) scene: Scene<'a>,
    /// The foci that may be eyes beside the first.
    cameras: &'a [Focus],
    allies: Option<&'a TeamVision>,
    hearing_squared: f32,
}

impl<'a> Gaze<'a> {
    /// `None` where there are no walls.
    pub(super) fn new(
        world: &'a World,
        stances: &'a Stances,
        allies: Option<&'a TeamVision>,
        eyes: Eyes<'a>,
    ) -> Option<Self> {
        let (Eyes { scope, pawn, mut foci, latency }, config) = (eyes, &world.config.sight);
        let (scene, tick_rate) = (world.walls.scene(scope)?, f64::from(world.config.tick_rate));
        let eye = match pawn.filter(|&pawn| stances.has(pawn)) {
            Some(pawn) => stances.eye(world, pawn),
            None => {
                let first = std::iter::from_fn(|| foci.split_off_first())
                    .find_map(|focus| camera(focus, &scene, world));
                // Without any, nothing is in range but the always set, and the target or the party of a pawn.
                first.unwrap_or_default()
            }
        };
        let cameras = if foci.iter().any(|focus| focus.vantage(None).is_some()) { foci } else { &[] };
        let seconds = ((latency / tick_rate).min(config.max_latency) + (BASE_DELAY + 1.0) / tick_rate) as f32;
        let (allies, hearing_squared) =
            (allies.filter(|_| config.team_vision), config.hearing_radius.powi(2) as f32);
        Some(Self { world, stances, scope, pawn, eye, seconds, scene, cameras, allies, hearing_squared })
    }

    pub(super) fn has_cameras(&self) -> bool {
        !self.cameras.is_empty()
    }

    /// Whether one whose shaft is blocked may be shown all the same.
    pub(super) fn has_other_senses(&self) -> bool {
        self.hearing_squared > 0.0 || self.allies.is_some()
    }

    /// Whether walls could cover the entity from this eye.
    #[inline]
    pub(super) fn concerns(&self, row: Row) -> bool {
        let Stance { is_subject, team, .. } = self.stances[row];
        is_subject && (team == 0 || team != self.eye.team)
    }

    #[inline(never)]
    pub(super) fn look(&self, row: Row, last: Option<Witness>) -> Verdict {
        let shaft = |eye: &Stance| Shaft {
            scene: &self.scene,
            ends: [eye.reach(self.seconds), self.stances[row].reach(self.seconds)],
        };
        let verdict = shaft(&self.eye).verdict(last);
        let cameras = self.cameras.iter().filter_map(|focus| camera(focus, &self.scene, self.world));
        let mut others = cameras.filter(|_| verdict.is_blocked()).map(|eye| shaft(&eye).verdict(None));
        others.find(|it| !it.is_blocked()).unwrap_or(verdict)
    }

    /// Of the eye, and of the entity's body.
    #[inline]
    fn centres(&self, row: Row) -> [Vec3A; 2] {
        [&self.eye, &self.stances[row]].map(|it| it.reach(0.0).centre)
    }

    #[inline]
    pub(super) fn is_covered(&self, row: Row, verdict: &Verdict) -> bool {
        let is_heard = || {
            let [eye, body] = self.centres(row);
            eye.distance_squared(body) <= self.hearing_squared
        };
        verdict.is_blocked()
            && !(self.hearing_squared > 0.0 && is_heard())
            && !self.allies.is_some_and(|allies| allies.see(self.eye.team, row))
    }
}

/// The eye in the middle of a focus, unless that follows the pawn.
fn camera(focus: &Focus, scene: &Scene<'_>, world: &World) -> Option<Stance> {
    let Vantage { min, max, .. } = focus.vantage(None)?;
    Some(Stance::camera(scene.place(DVec3::from(min).midpoint(max.into()).into()), world))
}

/// A viewer's [`Lookout`], lent to the stages of one tick.
pub(crate) struct Watch<'a> {
    gaze: Gaze<'a>,
    /// It is made when first needed.
    lookout: RefCell<Option<Box<Lookout>>>,
}

impl<'a> Watch<'a> {
    /// `None` where there are no walls.
    pub(crate) fn new(
        world: &'a World,
        survey: &'a Survey,
        eyes: Eyes<'a>,
        lookout: Option<Box<Lookout>>,
    ) -> Option<Self> {
        let gaze = Gaze::new(world, &survey.stances, Some(&survey.team_vision), eyes)?;
        Some(Self { gaze, lookout: RefCell::new(lookout) })
    }

    pub(crate) fn update(&self, sightings: &mut Sightings) {
        self.lookout.borrow_mut().get_or_insert_default().update(&self.gaze, sightings);
        // The order of the pairs depends on the covered ones.
        sightings.uncovered.sort_unstable_by_key(|&row| self.gaze.world.net_id_at(row));
    }

    /// Whether walls could cover the entity.
    #[inline]
    pub(crate) fn concerns(&self, row: Row) -> bool {
        self.gaze.stances.has(row) && self.gaze.concerns(row)
    }

    /// Whether they do, for one that it [`concerns`](Self::concerns).
    #[inline]
    pub(crate) fn covers(&self, row: Row) -> bool {
        self.lookout.borrow_mut().get_or_insert_default().covers(&self.gaze, row)
    }

    pub(crate) fn first_wall(&self, row: Row) -> Option<Wall> {
        let [eye, body] = self.gaze.centres(row);
        self.gaze.scene.first_wall(eye, body)
    }

    /// For how many seconds it looks ahead.
    pub(crate) fn seconds(&self) -> f64 {
        self.gaze.seconds.into()
    }

    /// Gives the lookout back, with how many pairs and rays the tick took.
    pub(crate) fn finish(&self, had_pass: bool) -> (Box<Lookout>, [u64; 2]) {
        let mut lookout = self.lookout.take().unwrap_or_default();
        if had_pass {
            lookout.sweep();
        }
        let cost = [lookout.len() as u64, self.gaze.scene.rays()];
        (lookout, cost)
    }
}
