//! An explanation as a value.

use serde::Serialize;

use crate::audience::Audience;
use crate::ids::{NetId, Scope};
use crate::streaming::Pace;
use crate::walls::Wall;

/// Why a viewer sees an entity, or doesn't, from [`Server::explain`](crate::Server::explain).
/// It prints as a sentence. Distances are in metres.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The entity's net id.
    pub net_id: NetId,
    /// The name of its class, or the empty string.
    pub class: String,
    /// What the viewer has of it.
    pub tier: Tier,
    /// The rule that decides whether the viewer holds it.
    pub reason: Reason,
    /// From the focus that it is best seen from, if the two are in one scope.
    pub distance: Option<f64>,
    /// Its applied range, times that focus's range scale.
    pub range: f64,
    /// The same, before density scaling.
    pub base_range: f64,
    /// What it ranks by.
    pub relevance: Relevance,
    /// How often it is sent, if it is held.
    pub pace: Option<Pace>,
    /// The viewer's engagement radius.
    pub engagement_radius: f64,
    /// Ticks per second, by which intervals become rates.
    pub tick_rate: u32,
    /// The wall that the viewer's eye would meet first on looking at it, if walls could cover it.
    pub wall: Option<Wall>,
    /// For how many seconds the test for cover looks ahead, or 0 without walls.
    pub look_ahead: f64,
    /// How it stands in the crowd.
    pub figure: FigureStatus,
    /// How it stands in the far tier.
    pub marker: MarkerStatus,
}

/// What a viewer has of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tier {
    /// A replica.
    Near,
    /// A marker.
    Far,
    /// Nothing.
    Unseen,
    /// A figure.
    Crowd,
}

/// The parts of an entity's relevance to a viewer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Relevance {
    /// For fighting the pawn.
    pub fighting: f64,
    /// For being in its party.
    pub party: f64,
    /// For being in its guild.
    pub guild: f64,
    /// For being near.
    pub nearness: f64,
    /// The sum.
    pub total: f64,
}

/// The rule that decides whether a viewer holds an entity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "rule", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Held: it is the viewer's pawn.
    Pawn,
    /// Held: the viewer's player owns it.
    Owned,
    /// Held: the game has put it in the viewer's always set.
    AlwaysSet,
    /// Held: it is the viewer's target.
    PinnedAsTarget,
    /// Held: it is a party member nearby.
    PinnedInParty {
        /// How near party members are pinned.
        radius: f64,
    },
    /// Held: it carries something that is held.
    Carrier {
        /// One such passenger.
        passenger: NetId,
    },
    /// Held: it is in range, and has a place in its class's budget.
    InRange {
        /// Its place among the held entities of its class, from 1.
        rank: usize,
        /// How many places there are, if they are limited.
        budget: Option<usize>,
    },
    /// Held: it has been in range, and has not gone past the exit margin.
    InExitMargin {
        /// The exit margin.
        margin: f64,
    },
    /// Held: it is past the exit margin, but not yet for the linger time.
    Lingering {
        /// Until it may leave.
        seconds_left: f64,
    },
    /// No tick has run since it was spawned.
    NotYetTicked,
    /// It is in another scope.
    OtherScope {
        /// The viewer's scope.
        viewer: Scope,
        /// The entity's.
        entity: Scope,
    },
    /// Its audience doesn't admit the viewer.
    NotInAudience {
        /// Its audience.
        audience: Audience,
        /// The viewer's clearance.
        clearance: u64,
    },
    /// The authorization callback denies it, or fails.
    DeniedByCallback,
    /// It rides something that the viewer may not see.
    CarrierHidden {
        /// The nearest such carrier.
        carrier: NetId,
    },
    /// The viewer has neither a pawn nor a focus to look from.
    NoFocus,
    /// It is farther away than its range.
    OutOfRange,
    /// It is in range, and walls cover it. [`Explanation::wall`] is the first of them.
    Covered,
    /// Its class's budget is full of more relevant entities.
    OverBudget {
        /// That budget.
        budget: usize,
        /// The relevance of the weakest of them, with its advantage as an incumbent. `None` if all are pinned.
        relevance_to_beat: Option<f64>,
    },
    /// It qualifies, but the viewer holds as many entities as any viewer can.
    ViewFull {
        /// How many that is.
        limit: usize,
    },
    /// It qualifies, but enters are paced, and its turn has not come.
    AwaitingEnter,
    /// It qualifies, and the viewer's next pass will find it.
    AwaitingPass {
        /// Until that pass.
        ticks: u64,
    },
}

/// How an entity stands in a viewer's crowd.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
#[non_exhaustive]
pub enum FigureStatus {
    /// It is held or hidden, or its class has no crowd radius.
    NotApplicable,
    /// The viewer has its figure.
    Shown {
        /// Its crowd radius.
        radius: f64,
        /// Refreshes per second, while it moves.
        rate: f64,
    },
    /// It is new to the viewer's crowd, or to its region, and the client has not acked that yet.
    OnItsWay {
        /// Its crowd radius.
        radius: f64,
    },
    /// Its region is beyond its crowd radius.
    TooFar {
        /// That radius.
        radius: f64,
    },
    /// Who sees it is decided for each viewer: by its owner, by walls, or by a callback that doesn't declare it public.
    NotShared,
}

/// How an entity stands in a viewer's far tier.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
#[non_exhaustive]
pub enum MarkerStatus {
    /// It is held, hidden, a figure or a passenger, or has no far radius.
    NotApplicable,
    /// The viewer has its marker.
    Shown {
        /// Its far radius.
        radius: f64,
        /// Refreshes per second.
        rate: f64,
    },
    /// It is beyond its far radius.
    TooFar {
        /// That radius.
        radius: f64,
    },
    /// Walls cover it.
    Covered,
    /// The viewer has its fill of nearer markers.
    CrowdedOut {
        /// How many that is.
        limit: usize,
    },
    /// The viewer's next pass will find it.
    AwaitingPass,
}
