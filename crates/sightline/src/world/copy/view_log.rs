//! What a viewer in another world holds, and has lately held.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::ids::NetId;
use crate::path::{Cadence, Rate, Step};
use crate::time::Tick;

/// Changes are only listed as they come, and folded in once there are this many, which is far kinder to the cache.
const FOLD_AT: usize = 128;
/// A client may have had messages this many ticks newer than its render time needs.
const MESSAGE_LEAD: u64 = 2;

/// How a viewer has an entity from some tick on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Holding {
    Left,
    /// It is drawn at the render time.
    Usual,
    Paced(Box<Step>),
}

impl Holding {
    pub(crate) fn at(step: Step) -> Self {
        if step.is_usual() { Self::Usual } else { Self::Paced(step.into()) }
    }

    fn step(&self, since: Tick) -> Option<Step> {
        match self {
            Self::Left => None,
            Self::Usual => Some(Step::first(since, Rate::Replica(1))),
            Self::Paced(step) => Some(**step),
        }
    }
}

/// What one tick has changed of a view, or all of the view. From
/// [`ViewerRef::view_changes`](crate::ViewerRef::view_changes).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewChanges {
    pub(crate) tick: Tick,
    pub(crate) is_whole: bool,
    /// Each with how many ticks ago it entered, if it is whole.
    pub(crate) entities: Vec<(NetId, u16, Holding)>,
    pub(crate) holdback: Option<Step>,
}

impl ViewChanges {
    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        !self.is_whole && self.entities.is_empty() && self.holdback.is_none()
    }

    /// Dates it for a world whose ticks are numbered this much higher.
    pub fn shift(&mut self, ticks: u64) {
        self.tick = self.tick + ticks;
        let paced = self.entities.iter_mut().filter_map(|(.., holding)| match holding {
            Holding::Paced(step) => Some(&mut **step),
            _ => None,
        });
        paced.chain(&mut self.holdback).for_each(|step| step.since = step.since + ticks);
    }

    /// The most ticks by which it has anything drawn behind the render time.
    pub(super) fn lag(&self) -> u64 {
        let own = self.entities.iter().filter_map(|(.., holding)| holding.step(self.tick));
        own.map(|step| step.rate.ticks()).max().unwrap_or(0)
            + self.holdback.map_or(0, |step| step.rate.ticks())
    }
}

/// One stay of an entity in a view.
pub(super) struct Stay {
    /// There is at least one.
    pub(super) steps: Vec<Step>,
    pub(super) left_at: Option<Tick>,
}

/// A viewer's [`ViewChanges`], for as long as a [`PoseLog`](super::PoseLog) may need them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ViewLog {
    /// What it held before the changes below, in order of net id.
    earlier: Vec<(NetId, Holding)>,
    changes: Vec<(NetId, Tick, Holding)>,
    /// How many of those the last folding has left.
    unfolded: usize,
    holdbacks: Vec<Step>,
}

impl ViewLog {
    /// Whether the viewer holds the entity, as last heard.
    pub fn holds(&self, net_id: NetId) -> bool {
        self.history(net_id).next_back().is_some_and(|(_, holding)| *holding != Holding::Left)
    }

    /// It remembers `depth` ticks.
    pub(super) fn apply(&mut self, news: ViewChanges, depth: u64) {
        let ViewChanges { tick, is_whole, mut entities, holdback } = news;
        if is_whole {
            let changes = self.changes.iter().map(|(net_id, _, holding)| (net_id, holding));
            let mut known: HashMap<_, _> =
                self.earlier.iter().map(|(id, it)| (id, it)).chain(changes).collect();
            known.retain(|_, holding| **holding != Holding::Left);
            entities.retain_mut(|(net_id, age, holding)| {
                known.remove(net_id).inspect(|_| *age = 0).is_none_or(|known| known != holding)
            });
            entities.extend(known.into_keys().map(|&net_id| (net_id, 0, Holding::Left)));
        }
        self.changes
            .extend(entities.into_iter().map(|(id, age, holding)| (id, tick.back(age.into()), holding)));
        self.holdbacks.extend(holdback);
        while self.holdbacks.get(1).is_some_and(|next| next.since < tick.back(depth)) {
            self.holdbacks.remove(0);
        }
        if self.changes.len() >= self.unfolded + FOLD_AT {
            self.fold(tick.back(depth));
        }
    }

    /// The stay that a client was drawing at the render time `time`, when it needed the messages up to `heard`.
    pub(super) fn stay(&self, net_id: NetId, time: f64, heard: Tick, holdback: &Cadence) -> Option<Stay> {
        let mut steps = Vec::<Step>::new();
        for (tick, holding) in self.history(net_id) {
            match holding.step(tick) {
                Some(_) if steps.is_empty() && tick > heard + MESSAGE_LEAD => break,
                Some(step) => steps.push(step),
                None if steps.last().is_none_or(|step| tick.time() <= time - step.lag(time, holdback)) => {
                    steps.clear()
                }
                None => return Some(Stay { steps, left_at: Some(tick) }),
            }
        }
        (!steps.is_empty()).then_some(Stay { steps, left_at: None })
    }

    pub(super) fn holdback(&self) -> Cadence {
        let mut cadence = Cadence::default();
        self.holdbacks.iter().for_each(|&step| cadence.push(step, Tick::ZERO));
        cadence
    }

    fn history(&self, net_id: NetId) -> impl DoubleEndedIterator<Item = (Tick, &Holding)> {
        let earlier = self.earlier.binary_search_by_key(&net_id, |&(id, _)| id).ok();
        let changes = self.changes.iter().filter(move |&&(id, ..)| id == net_id);
        let earlier = earlier.map(|at| (Tick::ZERO, &self.earlier[at].1));
        earlier.into_iter().chain(changes.map(|(_, tick, holding)| (*tick, holding)))
    }

    fn fold(&mut self, before: Tick) {
        let old = self.changes.iter().take_while(|&&(_, tick, _)| tick < before).count();
        self.earlier.extend(self.changes.drain(..old).map(|(net_id, _, holding)| (net_id, holding)));
        // The sort is stable, so each entity's newest comes last, and takes the place of its first.
        self.earlier.sort_by_key(|&(net_id, _)| net_id);
        self.earlier
            .dedup_by(|later, first| (later.0 == first.0).then(|| std::mem::swap(later, first)).is_some());
        self.earlier.retain(|(_, holding)| *holding != Holding::Left);
        self.unfolded = self.changes.len();
    }
}
