//! Judging what one tick decided for one viewer, given what it held before.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::{Audience, Entity, LeaveReason, ViewerRef, World};

use crate::rules::{Rules, limit};
use crate::script::{Id, id_of};
use crate::{Outcome, crowd};

/// After a byte budget or a stall, enters double on each tick until they reach their pace.
const RECOVERY_TICKS: u32 = 10;

/// What the host can read of a viewer after a tick.
pub(crate) struct Decisions {
    pub(crate) held: BTreeSet<Id>,
    pub(crate) figures: BTreeSet<Id>,
    pub(crate) markers: BTreeSet<Id>,
    pub(crate) intervals: BTreeMap<Id, u8>,
    pub(crate) entered: Vec<Id>,
    pub(crate) left: Vec<(Id, LeaveReason)>,
    stalled_for: Duration,
}

impl Decisions {
    pub(crate) fn read(world: &World, viewer: ViewerRef<'_>) -> Self {
        let id = |entity: Entity| id_of(world.net_id(entity).expect("viewers name only living entities"));
        let interval = |entity| (id(entity), viewer.pace(entity).unwrap().effective_interval());
        Self {
            held: viewer.held().map(id).collect(),
            figures: viewer.figures().map(id).collect(),
            markers: viewer.markers().map(id).collect(),
            intervals: viewer.held().map(interval).collect(),
            entered: viewer.entered().iter().copied().map(id).collect(),
            left: viewer.left().iter().map(|leave| (id_of(leave.net_id), leave.reason)).collect(),
            stalled_for: viewer.stalled_for(),
        }
    }

    /// What is true of every tick, with a pass or without.
    pub(crate) fn check(&self, rules: &Rules<'_>) -> Outcome {
        let Rules { model, viewer, .. } = rules;
        let is_throttled = viewer.byte_budget != 0 || self.stalled_for >= Duration::from_secs(5);
        let recovery = &mut viewer.queue.borrow_mut().recovery;
        *recovery = if is_throttled { RECOVERY_TICKS } else { recovery.saturating_sub(1) };
        for &id in &self.held {
            ensure!(rules.is_authorized(id), "it holds {id}, which it may not see");
            ensure!(model.chain(id).all(|id| self.held.contains(&id)), "it holds {id} without its carriers");
        }
        for &id in &self.markers {
            ensure!(rules.may_be_marked(id) && !self.held.contains(&id), "{id} should not be a marker");
        }
        crowd::check(rules, self)?;

        let mut entered = self.entered.clone();
        let mut left: Vec<Id> = self.left.iter().map(|&(id, _)| id).collect();
        let mut gone: Vec<Id> =
            viewer.held.difference(&self.held).chain(viewer.lost.keys()).copied().collect();
        [&mut entered, &mut left, &mut gone].into_iter().for_each(|ids| ids.sort_unstable());
        ensure!(entered.iter().eq(self.held.difference(&viewer.held)), "{entered:?} are not what it gained");
        ensure!(left == gone, "it lost {gone:?}, but the leaves are {left:?}");
        for (place, &id) in self.entered.iter().enumerate() {
            let later = &self.entered[place + 1..];
            ensure!(!model.chain(id).any(|id| later.contains(&id)), "{id} enters before its carrier");
        }
        for &(id, reason) in &self.left {
            let fits = due_reason(rules, id).is_none_or(|due| reason == due);
            ensure!(fits, "{id} leaves as {reason:?}");
        }
        Ok(())
    }

    pub(crate) fn check_pass(&self, rules: &Rules<'_>, now: Duration) -> Outcome {
        rules.viewer.queue.borrow_mut().waiting.clear();
        if let Some(expected) = rules.pass(|id| rules.has_lingered(id, now)) {
            let missing: Vec<Id> = expected.difference(&self.held).copied().collect();
            let extra: Vec<Id> = self.held.difference(&expected).copied().collect();
            ensure!(extra.is_empty(), "a pass should not leave it with {extra:?}");
            let may_wait = |id: &Id| {
                (self.is_paced(rules) && !rules.viewer.held.contains(id)) || rules.awaits_its_net_id(*id)
            };
            ensure!(missing.iter().all(may_wait), "a pass should leave it with {missing:?} too");
            let is_carrier = |id| rules.model.things.values().any(|thing| thing.carrier == Some(id));
            rules.viewer.queue.borrow_mut().waiting.extend(missing.into_iter().filter(|&id| !is_carrier(id)));
        }
        // A client that is silent, or whose budget can't tell it of all who have gone, forgets the whole crowd.
        if !self.figures.is_empty() || rules.viewer.queue.borrow().recovery == 0 {
            crowd::check_pass(rules, self)?;
        }
        self.check_markers_and_intervals(rules)
    }

    /// After a long rest, nothing lingers or waits to enter.
    pub(crate) fn check_settled(&self, rules: &Rules<'_>) -> Outcome {
        if let Some(expected) = rules.pass(|id| rules.is_beyond(id)) {
            ensure!(self.held == expected, "it comes to hold {:?}, and not {expected:?}", self.held);
        }
        self.check_markers_and_intervals(rules)
    }

    fn check_markers_and_intervals(&self, rules: &Rules<'_>) -> Outcome {
        if let Some(expected) = rules.markers(|id| self.held.contains(&id) || self.figures.contains(&id)) {
            ensure!(self.markers == expected, "its markers are {:?}, and not {expected:?}", self.markers);
        }
        // A carrier that is brought along is ranked in its own right only by the next pass.
        let brought =
            rules.model.things.values().any(|it| it.carrier.is_some_and(|id| self.entered.contains(&id)));
        if let Some(expected) = rules.intervals(&self.held).filter(|_| !brought) {
            ensure!(
                self.intervals == expected,
                "its intervals are {:?}, and not {expected:?}",
                self.intervals
            );
        }
        Ok(())
    }

    pub(crate) fn check_between_passes(&self, rules: &Rules<'_>) -> Outcome {
        let Rules { model, viewer, .. } = rules;
        for &id in viewer.held.difference(&self.held) {
            ensure!(!rules.is_authorized(id), "{id} leaves without a pass");
        }
        for &id in &self.entered {
            let may_enter = |id| rules.is_in_range(id) || rules.is_always(id) || rules.is_pinned(id);
            let brings_it = |&other: &Id| may_enter(other) && model.chain(other).any(|it| it == id);
            ensure!(model.things.keys().any(brings_it), "{id} enters from out of range");
        }
        ensure!(viewer.clearance & !viewer.former_clearance == 0, "its wider clearance waits for a pass");
        let is_due = |id: Id| {
            let rivals =
                self.held.iter().filter(|other| model.things[other].class == model.things[&id].class);
            !self.held.contains(&id)
                && rules.is_in_range(id)
                && rules.is_authorized(id)
                && rivals.count() < limit(model.class_of(id).budget.unwrap())
        };
        viewer.queue.borrow_mut().waiting.retain(|&id| is_due(id));
        let queue = viewer.queue.borrow();
        if !self.is_paced(rules) {
            for id in rules.newcomers().filter(|&id| is_due(id)).chain(queue.waiting.iter().copied()) {
                ensure!(rules.awaits_its_net_id(id), "{id} is kept waiting");
            }
        }
        let staying =
            viewer.markers.iter().filter(|&&id| rules.may_be_marked(id) && !self.held.contains(&id));
        ensure!(staying.eq(&self.markers), "its markers become {:?} without a pass", self.markers);
        Ok(())
    }

    /// Whether enters may have been held back, by their count, the byte budget or a silent client.
    fn is_paced(&self, rules: &Rules<'_>) -> bool {
        self.entered.len() >= limit(rules.model.setup.config.streaming.enters_per_tick)
            || rules.viewer.queue.borrow().recovery > 0
    }
}

/// What a leave must say. `None` for a despawn whose authorization hung on more than its own mask.
fn due_reason(rules: &Rules<'_>, id: Id) -> Option<LeaveReason> {
    let Some(corpse) = rules.viewer.lost.get(&id) else { return Some(LeaveReason::OutOfView) };
    let is_cleared = match corpse.audience {
        Audience::Everyone => true,
        Audience::Cleared(mask) => mask & rules.viewer.clearance != 0,
        _ => return None,
    };
    // One that was hidden as it went must not be reported as despawned.
    if !is_cleared || corpse.scope != rules.viewer.scope {
        return Some(LeaveReason::OutOfView);
    }
    corpse.carrier.is_none().then_some(LeaveReason::Despawned)
}
