//! Who is in a viewer's crowd. The radius is rounded out to regions, so the rules give a least and a most.

use std::collections::BTreeSet;

use sightline::{Audience, FigureStatus};

use crate::Outcome;
use crate::decisions::Decisions;
use crate::model::Model;
use crate::rules::{Rules, distance};
use crate::script::Id;
use crate::secrets;

/// A region is no wider than the radius or this. Its diagonal and its slack come to so many times its width.
const SMALLEST_REGION: f64 = 128.0;
const ROUNDING_OUT: f64 = 2.3;
/// With more different masks than this on an entity and its carriers, it may be decided for each viewer.
const SHARED_MASKS: usize = 2;

impl Model<'_> {
    pub(crate) fn crowd_radius(&self, id: Id) -> f64 {
        self.class_of(id).crowd_radius.unwrap()
    }

    pub(crate) fn has_crowd(&self) -> bool {
        self.classes.iter().any(|class| class.crowd_radius > Some(0.0))
    }
}

/// Whether the viewer may be sent the entity's figure, at any distance.
pub(crate) fn may_have(rules: &Rules<'_>, id: Id) -> bool {
    let Rules { model, viewer, .. } = rules;
    let party = viewer.pawn.map_or(0, |pawn| model.things[&pawn].party);
    let is_shared = |id| {
        (model.callback.is_none() || secrets::is_public(id))
            && match model.things[&id].audience {
                Audience::Owner => false,
                Audience::Party => party != 0 && model.things[&id].party == party,
                _ => true,
            }
    };
    model.crowd_radius(id) > 0.0 && rules.is_in_audience(id) && model.chain(id).all(is_shared)
}

/// Whether it has to be a figure, unless it is held.
pub(crate) fn is_owed(rules: &Rules<'_>, id: Id) -> bool {
    let mask =
        |id| if let Audience::Cleared(mask) = rules.model.things[&id].audience { Some(mask) } else { None };
    may_have(rules, id)
        && distances(rules, id).iter().all(|&metres| metres <= rules.model.crowd_radius(id))
        && BTreeSet::from_iter(rules.model.chain(id).filter_map(mask)).len() <= SHARED_MASKS
}

/// From the nearest focus, to the entity and to its root carrier.
fn distances(rules: &Rules<'_>, id: Id) -> [f64; 2] {
    [id, rules.model.chain(id).last().unwrap()].map(|id| {
        let at = rules.model.things[&id].world_pose.position;
        let nearest =
            rules.foci.iter().map(|(low, high, _)| [0, 1, 2].map(|it| at[it].clamp(low[it], high[it])));
        nearest.map(|nearest| distance(at, nearest)).fold(f64::INFINITY, f64::min)
    })
}

/// What is true of every tick.
pub(crate) fn check(rules: &Rules<'_>, decisions: &Decisions) -> Outcome {
    for &id in &decisions.figures {
        let is_alone = !decisions.held.contains(&id) && !decisions.markers.contains(&id);
        let is_known = !rules.model.is_eventful && rules.viewer.figures.contains(&id);
        ensure!(is_alone && (is_known || may_have(rules, id)), "{id} should not be a figure");
    }
    Ok(())
}

/// A pass leaves out nobody within the radius, but a marker stays until the client has the figure.
pub(crate) fn check_pass(rules: &Rules<'_>, decisions: &Decisions) -> Outcome {
    for id in left_out(rules, decisions) {
        let is_handing_over = rules.viewer.markers.contains(&id) && decisions.markers.contains(&id);
        ensure!(is_handing_over, "a pass should make {id} a figure");
    }
    Ok(())
}

pub(crate) fn check_settled(rules: &Rules<'_>, decisions: &Decisions) -> Outcome {
    let missing = left_out(rules, decisions);
    ensure!(missing.is_empty(), "{missing:?} never become figures");
    for &id in &decisions.figures {
        let radius = rules.model.crowd_radius(id);
        let limit = radius + ROUNDING_OUT * radius.max(SMALLEST_REGION);
        let distances = distances(rules, id);
        ensure!(distances.iter().any(|&it| it <= limit), "{id} is a figure from {distances:?} m away");
    }
    Ok(())
}

fn left_out(rules: &Rules<'_>, Decisions { held, figures, .. }: &Decisions) -> Vec<Id> {
    let ids = rules.model.things.keys().copied().take_while(|_| rules.model.has_crowd());
    ids.filter(|&id| !held.contains(&id) && !figures.contains(&id) && is_owed(rules, id)).collect()
}

/// Once the game `is_settled`, nothing is on its way or waits for a pass.
pub(crate) fn is_explained(rules: &Rules<'_>, id: Id, status: FigureStatus, is_settled: bool) -> bool {
    let Rules { model, viewer, .. } = rules;
    let is_figure = viewer.figures.contains(&id);
    let is_read = is_figure || (viewer.markers.contains(&id) && !is_settled);
    let is_eligible = model.crowd_radius(id) > 0.0 && !viewer.held.contains(&id) && rules.is_authorized(id);
    let fits = |radius| is_eligible && radius == model.crowd_radius(id);
    match status {
        FigureStatus::NotApplicable => !is_eligible,
        FigureStatus::Shown { radius, rate } => {
            fits(radius) && is_read && rate > 0.0 && rate <= 1.5 * model.setup.config.crowd.rate
        }
        FigureStatus::OnItsWay { radius } => fits(radius) && is_read && !is_settled,
        FigureStatus::TooFar { radius } => {
            fits(radius) && !is_figure && may_have(rules, id) && !(is_settled && is_owed(rules, id))
        }
        FigureStatus::NotShared => is_eligible && !is_figure && !is_owed(rules, id),
        _ => false,
    }
}
