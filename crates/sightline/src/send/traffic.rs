//! The classes of traffic that share a byte budget. A new class is a new variant and a new row.

/// What competes for the budget, in the order in which a tick serves it. The pawn comes before all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Traffic {
    /// Enters. They also pay for leaves, which can't wait, since it is enters that push others out.
    Enters,
    /// The state of the world and of scopes.
    WorldState,
    /// Attributes, components and intervals.
    State,
    /// Events. Reliable ones can't wait, and unreliable ones are dropped.
    Events,
    Markers,
    Clips,
    Poses,
    /// Figures. They take what the rest leaves, and only enough of a share never to stand still.
    Crowd,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entitlement {
    /// Classes that are waiting are served in proportion to this.
    pub(super) share: f64,
    /// For how many seconds it may have the whole budget ahead of its turn.
    pub(super) head_start: f64,
}

/// In the order of [`Traffic`].
pub(super) const TABLE: [Entitlement; 8] = [
    Entitlement { share: 4.0, head_start: 0.0 },  // Enters
    Entitlement { share: 2.0, head_start: 0.25 }, // WorldState
    Entitlement { share: 2.0, head_start: 0.0 },  // State
    Entitlement { share: 2.0, head_start: 0.25 }, // Events
    Entitlement { share: 1.0, head_start: 0.0 },  // Markers
    Entitlement { share: 2.0, head_start: 0.0 },  // Clips
    Entitlement { share: 4.0, head_start: 0.0 },  // Poses
    Entitlement { share: 0.5, head_start: 0.0 },  // Crowd
];
