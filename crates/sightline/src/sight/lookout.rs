//! The pairs of one eye.

use hashbrown::HashMap;

use super::watch::Gaze;
use crate::ids::{Row, Scope};
use crate::walls::{Verdict, Witness};

/// For how many seconds one that was in sight counts as such, which keeps it from flickering.
const HOLD: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
struct Pair {
    row: Row,
    verdict: Verdict,
    /// In ticks: for how much longer an open shaft is not tested.
    hold: u16,
    /// It is blocked, and neither heard nor seen by an ally.
    is_covered: bool,
    /// Whether it has been asked about since the last sweep.
    is_wanted: bool,
}

impl Pair {
    fn new(gaze: &Gaze<'_>, row: Row, last: Option<Witness>) -> Self {
        let (verdict, hold) =
            (gaze.look(row, last), (HOLD * gaze.world.config.tick_rate as f32).round() as u16);
        Self { row, verdict, hold, is_covered: gaze.is_covered(row, &verdict), is_wanted: true }
    }
}

/// What a tick has changed.
#[derive(Debug, Default)]
pub(crate) struct Sightings {
    pub(crate) uncovered: Vec<Row>,
    pub(crate) covered: Vec<Row>,
    /// The eye or the walls are new, so walls may concern any entity that they didn't.
    pub(crate) is_renewed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lookout {
    pairs: Vec<Pair>,
    index: HashMap<Row, u32>,
    /// Where, whose and on which side the eye was on the last tick.
    owner: (Scope, Option<Row>, u16),
}

impl Lookout {
    pub(super) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Those that it sees.
    pub(super) fn open(&self) -> impl Iterator<Item = Row> {
        self.pairs.iter().filter(|pair| !pair.is_covered).map(|pair| pair.row)
    }

    pub(crate) fn covered(&self) -> impl Iterator<Item = Row> {
        self.pairs.iter().filter(|pair| pair.is_covered).map(|pair| pair.row)
    }

    /// Whether an entity of the eye's scope is covered. It is followed from now on.
    #[inline]
    pub(super) fn covers(&mut self, gaze: &Gaze<'_>, row: Row) -> bool {
        let at = *self.index.entry(row).or_insert_with(|| {
            self.pairs.push(Pair::new(gaze, row, None));
            self.pairs.len() as u32 - 1
        });
        let pair = &mut self.pairs[at as usize];
        pair.is_wanted = true;
        pair.is_covered
    }

    /// Begins a tick.
    pub(super) fn update(&mut self, gaze: &Gaze<'_>, sightings: &mut Sightings) {
        let (world, scope) = (gaze.world, gaze.scope);
        let owner = (scope, gaze.pawn, gaze.eye.team);
        let is_renewed = (std::mem::replace(&mut self.owner, owner) != owner)
            | gaze.eye.is_renewed
            | world.walls.is_renewed(scope);
        sightings.is_renewed = is_renewed;
        let (is_stirred, eye, mut at) =
            (world.walls.is_stirred(scope), gaze.eye.reach(gaze.seconds).room(), 0);
        let (has_cameras, has_other_senses) = (gaze.has_cameras(), gaze.has_other_senses());
        while let Some(pair) = self.pairs.get_mut(at) {
            let (Pair { row, is_covered: was_covered, is_wanted, .. }, stance) =
                (*pair, &gaze.stances[pair.row]);
            let is_void = is_renewed | stance.is_renewed;
            if is_void && !(gaze.concerns(row) && world.properties[row].scope == scope) {
                sightings.uncovered.extend((was_covered && world.entities.is_alive(row)).then_some(row));
                self.remove(at);
                continue;
            }
            let Verdict { ref rooms, needs_barriers, .. } = pair.verdict;
            let is_void = is_void | (is_stirred & needs_barriers & pair.verdict.is_blocked());
            let stands = if pair.verdict.is_blocked() {
                rooms[0].contains(&eye) & rooms[1].contains(&stance.reach(gaze.seconds).room()) & !has_cameras
            } else {
                pair.hold = pair.hold.saturating_sub(1);
                pair.hold > 0
            };
            if is_void | !stands {
                *pair =
                    Pair { is_wanted, ..Pair::new(gaze, row, (!is_void).then_some(pair.verdict.witness)) };
            } else if has_other_senses {
                pair.is_covered = gaze.is_covered(row, &pair.verdict);
            }
            if pair.is_covered != was_covered {
                if pair.is_covered { &mut sightings.covered } else { &mut sightings.uncovered }.push(row);
            }
            at += 1;
        }
    }

    /// Ends a pass, by forgetting those that it has not asked about.
    pub(super) fn sweep(&mut self) {
        for at in (0..self.pairs.len()).rev() {
            if !std::mem::take(&mut self.pairs[at].is_wanted) {
                self.remove(at);
            }
        }
    }

    fn remove(&mut self, at: usize) {
        self.index.remove(&self.pairs.swap_remove(at).row);
        self.index.extend(self.pairs.get(at).map(|moved| (moved.row, at as u32)));
    }
}
