//! Holding an explanation to what the viewer has, and to the model's rules.

use sightline::{Explanation, MarkerStatus, Reason, Tier};

use crate::rules::Rules;
use crate::script::{Id, id_of};
use crate::{Outcome, crowd};

/// Once the game `is_settled`, nothing is said to be waiting.
pub(crate) fn check(rules: &Rules<'_>, id: Id, explanation: &Explanation, is_settled: bool) -> Outcome {
    let (is_held, is_marked) = (rules.viewer.held.contains(&id), rules.viewer.markers.contains(&id));
    let is_figure = rules.viewer.figures.contains(&id);
    let tier = match (is_held, is_figure, is_marked) {
        (true, ..) => Tier::Near,
        (_, true, _) => Tier::Crowd,
        (.., true) => Tier::Far,
        _ => Tier::Unseen,
    };
    let reason_fits = match is_held {
        true => is_why_held(rules, id, explanation.reason),
        false => is_why_not(rules, id, explanation.reason, is_settled),
    };
    let marker_fits = match explanation.marker {
        MarkerStatus::Shown { .. } => is_marked,
        MarkerStatus::NotApplicable => is_held || is_figure || !rules.may_be_marked(id),
        MarkerStatus::AwaitingPass if is_settled => false,
        _ => rules.may_be_marked(id) && (tier == Tier::Unseen || (is_figure && !is_settled)),
    };
    let relevance_fits = (explanation.relevance.total - rules.relevance(id)).abs() < 0.01;
    ensure!(
        explanation.tier == tier
            && explanation.pace.is_some() == is_held
            && reason_fits
            && crowd::is_explained(rules, id, explanation.figure, is_settled)
            && marker_fits
            && relevance_fits,
        "{id} is {tier:?}, and is explained as {explanation:?}"
    );
    let sentence = explanation.to_string();
    ensure!(sentence.ends_with('.') && !sentence.contains("NaN"), "{id} is explained as \"{sentence}\"");
    Ok(())
}

fn is_why_held(rules: &Rules<'_>, id: Id, reason: Reason) -> bool {
    let Rules { model, viewer, .. } = rules;
    match reason {
        Reason::Pawn => viewer.pawn == Some(id),
        Reason::Owned => viewer.player.is_some() && model.things[&id].owner == viewer.player,
        Reason::AlwaysSet => viewer.always.contains(&id),
        Reason::PinnedAsTarget => viewer.target == Some(id) && rules.is_pinned(id),
        Reason::PinnedInParty { .. } => rules.is_pinned(id),
        Reason::Carrier { passenger } => {
            viewer.held.contains(&id_of(passenger)) && model.things[&id_of(passenger)].carrier == Some(id)
        }
        _ if rules.is_always(id) || rules.is_pinned(id) => false,
        Reason::InRange { rank, .. } => rules.is_in_range(id) && (1..=viewer.held.len()).contains(&rank),
        Reason::InExitMargin { .. } => !rules.is_in_range(id) && !rules.is_beyond(id),
        Reason::Lingering { .. } => rules.is_beyond(id),
        _ => false,
    }
}

fn is_why_not(rules: &Rules<'_>, id: Id, reason: Reason, is_settled: bool) -> bool {
    let (thing, has_claim) = (&rules.model.things[&id], rules.is_always(id) || rules.is_pinned(id));
    match reason {
        Reason::OtherScope { .. } => thing.scope != rules.viewer.scope,
        Reason::NotInAudience { .. } => !rules.admits(thing.audience, id),
        Reason::DeniedByCallback => !rules.is_authorized(id) && rules.model.callback.is_some(),
        Reason::CarrierHidden { carrier } => {
            rules.model.chain(id).any(|it| it == id_of(carrier)) && !rules.is_authorized(id_of(carrier))
        }
        _ if !rules.is_authorized(id) => false,
        Reason::NoFocus => !has_claim && rules.foci.is_empty(),
        Reason::OutOfRange => !has_claim && !rules.is_in_range(id),
        Reason::OverBudget { budget, .. } => {
            !has_claim && rules.is_in_range(id) && rules.model.class_of(id).budget == Some(budget as u32)
        }
        Reason::AwaitingEnter | Reason::AwaitingPass { .. } => {
            !is_settled && (has_claim || rules.is_in_range(id))
        }
        _ => false,
    }
}
