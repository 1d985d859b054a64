//! What a pawn's inputs act on beside its pose. The page predicts it, with the twin of these rules in `pawn.js`.

use serde::{Deserialize, Serialize};
use sightline::{Audience, Component, ComponentSpec};

use super::Intent;

pub(super) const FULL_STAMINA: u8 = 100;
pub(super) const DASH_COST: u8 = 40;
/// Counted in inputs and not in ticks, so that a client knows which of its inputs dash, and which can cast.
pub(super) const DASH_LENGTH: u8 = 6;
pub(super) const COOLDOWN: u8 = 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Vigour {
    stamina: u8,
    /// For how many more inputs it dashes, and for how many it can't cast.
    dash: u8,
    cooldown: u8,
}

impl Component for Vigour {
    const SPEC: ComponentSpec = ComponentSpec::new(2).audience(Audience::Owner).predicted();
}

impl Vigour {
    pub(super) const FULL: Self = Self { stamina: FULL_STAMINA, dash: 0, cooldown: 0 };

    /// After one more input. Stamina comes back by a point with each that is no part of a dash.
    pub(super) fn after(self, intent: Intent) -> Self {
        let Self { mut stamina, dash, cooldown } = self;
        let [mut dash, mut cooldown] = [dash, cooldown].map(|left| left.saturating_sub(1));
        if dash == 0 && intent.dash && !intent.shield && intent.is_walking() && stamina >= DASH_COST {
            (stamina, dash) = (stamina - DASH_COST, DASH_LENGTH);
        } else if dash == 0 {
            stamina = (stamina + 1).min(FULL_STAMINA);
        }
        if cooldown == 0 && intent.cast && !intent.shield {
            cooldown = COOLDOWN;
        }
        Self { stamina, dash, cooldown }
    }

    pub(super) fn is_dashing(self) -> bool {
        self.dash > 0
    }

    /// Whether the last input cast a bolt.
    pub(super) fn has_cast(self) -> bool {
        self.cooldown == COOLDOWN
    }
}
