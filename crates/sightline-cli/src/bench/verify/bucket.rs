//! Checks that a full budget holds the most relevant candidates.

use sightline::NetId;

use super::{Mismatch, TOLERANCE};

/// An entity that the client shows, or could.
pub(super) struct Candidate {
    pub(super) net_id: NetId,
    pub(super) shown: bool,
    pub(super) pinned: bool,
    pub(super) score: f64,
}

pub(super) fn check(bucket: &[Candidate], budget: usize) -> Result<(), Mismatch> {
    let shown = bucket.iter().filter(|candidate| candidate.shown).count();
    let by_score = |one: &&Candidate, other: &&Candidate| one.score.total_cmp(&other.score);
    let weakest = bucket.iter().filter(|candidate| candidate.shown && !candidate.pinned).min_by(by_score);
    let left_out = || bucket.iter().filter(|candidate| !candidate.shown);

    if let Some(missing) = left_out().find(|candidate| candidate.pinned || shown < budget) {
        return Err(Mismatch::Missing(missing.net_id));
    }
    match (weakest, left_out().max_by(by_score)) {
        (Some(_), _) if shown > budget => Err(Mismatch::OverBudget { shown, budget }),
        (Some(weakest), Some(best)) if best.score > weakest.score + TOLERANCE => {
            Err(Mismatch::Outranked { shown: weakest.net_id, better: best.net_id })
        }
        _ => Ok(()),
    }
}
