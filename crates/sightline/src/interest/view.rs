//! What the game has said about a viewer.

use super::focus::{Eye, Focus};
use crate::pose::distance_squared;
use crate::{Entity, PlayerId, Scope};

#[derive(Debug)]
pub(crate) struct View {
    /// The viewer's identity may have changed since the last tick.
    pub(crate) changed: bool,
    pub(crate) wants_pass: bool,
    /// Read only when `changed` is set.
    pub(crate) wants_revalidation: bool,
    /// `None` stands for the usual, a lone [`Focus::PAWN`].
    pub(crate) foci: Option<Vec<Focus>>,
    pub(crate) camera_hint: Option<[f64; 3]>,
    pub(crate) pawn: Option<Entity>,
    pub(crate) player: Option<PlayerId>,
    /// Follows the pawn's, while there is one.
    pub(crate) scope: Scope,
    pub(crate) clearance: u64,
    pub(crate) target: Option<Entity>,
    pub(crate) ability_range: f64,
    /// The game's additions to the always set. Sorted.
    pub(crate) extras: Vec<Entity>,
}

impl View {
    pub(crate) fn new(pawn: Option<Entity>) -> Self {
        Self {
            changed: true,
            wants_pass: true,
            wants_revalidation: false,
            foci: None,
            camera_hint: None,
            pawn,
            player: None,
            scope: Scope::PUBLIC,
            clearance: 0,
            target: None,
            ability_range: 0.0,
            extras: Vec::new(),
        }
    }

    pub(crate) fn foci(&self) -> &[Focus] {
        self.foci.as_deref().unwrap_or(&[Focus::PAWN])
    }

    /// The foci and the camera hint, given where the pawn is.
    #[inline]
    pub(crate) fn look(&self, pawn: Option<[f64; 3]>, camera_reach: f64, eyes: &mut Vec<Eye>) {
        eyes.clear();
        match &self.foci {
            None => eyes.extend(pawn.map(Eye::at)),
            Some(foci) => eyes.extend(foci.iter().filter_map(|focus| focus.eye(pawn))),
        }
        if let Some(hint) = self.camera_hint
            && camera_reach > 0.0
            && let Some(from) = pawn.or_else(|| Some(eyes.first()?.nearest_to(hint)))
        {
            let share = (camera_reach / distance_squared(hint, from).sqrt()).min(1.0);
            eyes.push(Eye::at([0, 1, 2].map(|axis| from[axis] + (hint[axis] - from[axis]) * share)));
        }
    }
}
