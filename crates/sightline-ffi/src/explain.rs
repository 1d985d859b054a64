//! Why a viewer sees an entity, or doesn't.

use sightline::{FigureStatus as Figure, MarkerStatus as Marker, Reason as Rule};

use crate::boundary::{Handle, Out, SizePrefixed, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Entity, Viewer};

/// What a viewer has of an entity.
#[derive(Default)]
#[repr(u32)]
pub enum Tier {
    /// Nothing.
    #[default]
    Unseen = 0,
    /// A replica.
    Near = 1,
    /// A marker.
    Far = 2,
    /// A figure, or one on its way.
    Crowd = 3,
}

/// The rule that decides whether a viewer holds an entity.
#[derive(Default)]
#[repr(u32)]
pub enum Reason {
    /// A rule that has no name here. The sentence states it.
    #[default]
    Other = 0,
    /// Held: it is the viewer's pawn.
    Pawn = 1,
    /// Held: the viewer's player owns it.
    Owned = 2,
    /// Held: the game has put it in the viewer's always set.
    AlwaysSet = 3,
    /// Held: it is the viewer's target.
    PinnedAsTarget = 4,
    /// Held: it is a party member nearby.
    PinnedInParty = 5,
    /// Held: it carries something that is held.
    Carrier = 6,
    /// Held: it is in range, and has a place in its class's budget.
    InRange = 7,
    /// Held: it has been in range, and has not gone past the exit margin.
    InExitMargin = 8,
    /// Held: it is past the exit margin, but not yet for the linger time.
    Lingering = 9,
    /// No tick has run since it was spawned.
    NotYetTicked = 10,
    /// It is in another scope.
    OtherScope = 11,
    /// Its audience doesn't admit the viewer.
    NotInAudience = 12,
    /// The authorizer denies it.
    DeniedByCallback = 13,
    /// It rides something that the viewer may not see.
    CarrierHidden = 14,
    /// The viewer has neither a pawn nor a focus to look from.
    NoFocus = 15,
    /// It is farther away than its range.
    OutOfRange = 16,
    /// Its class's budget is full of more relevant entities.
    OverBudget = 17,
    /// It qualifies, but enters are paced, and its turn has not come.
    AwaitingEnter = 18,
    /// It qualifies, and the viewer's next pass will find it.
    AwaitingPass = 19,
    /// It qualifies, but the viewer holds as many entities as any viewer can.
    ViewFull = 20,
    /// It is in range, and walls cover it. The sentence names the first of them.
    Covered = 21,
}

/// How an entity stands in a viewer's far tier.
#[derive(Default)]
#[repr(u32)]
pub enum MarkerStatus {
    /// It is held, hidden, a figure or a passenger, or has no far radius.
    #[default]
    NotApplicable = 0,
    /// The viewer has its marker.
    Shown = 1,
    /// It is beyond its far radius.
    TooFar = 2,
    /// The viewer has as many nearer markers as it may have.
    CrowdedOut = 3,
    /// The viewer's next pass will find it.
    AwaitingPass = 4,
    /// Walls cover it.
    Covered = 5,
}

/// How an entity stands in a viewer's crowd.
#[derive(Default)]
#[repr(u32)]
pub enum FigureStatus {
    /// It is held or hidden, or its class has no crowd radius.
    #[default]
    NotApplicable = 0,
    /// The viewer has its figure.
    Shown = 1,
    /// It is new to the crowd or to its region, and the client has not acknowledged that yet.
    OnItsWay = 2,
    /// It is beyond its crowd radius.
    TooFar = 3,
    /// Who may see it is decided for each viewer, so it can't be in what they share.
    NotShared = 4,
}

/// Why a viewer sees an entity, or doesn't. Distances are in metres. What the reason lacks is zero.
#[derive(Default)]
#[repr(C)]
pub struct Explanation {
    /// Set it to the struct's size.
    pub size: u32,
    /// What the viewer has of it.
    pub tier: Tier,
    /// The deciding rule.
    pub reason: Reason,
    /// How it stands in the far tier.
    pub marker: MarkerStatus,
    /// From the focus that it is best seen from. It is infinite if there is none in its scope.
    pub distance: f64,
    /// Its applied range, times that focus's range scale.
    pub range: f64,
    /// The same, before density scaling.
    pub base_range: f64,
    /// What it ranks by.
    pub relevance: f64,
    /// If it is over budget, the relevance of the weakest that has a place. It is infinite if all are pinned.
    pub relevance_to_beat: f64,
    /// If it is in range, its place among the held entities of its class, from 1.
    pub rank: u64,
    /// If it is in range or over budget, how many places there are, where 0 is any number.
    pub budget: u64,
    /// The net id of the passenger that it is held for, or of the carrier that hides it.
    pub related: u64,
    /// If it is lingering, the seconds until it may leave.
    pub seconds_left: f64,
    /// If it is held, it is sent once in this many ticks.
    pub interval: u8,
    /// If it is a figure, on its way or too far, the radius of its class's crowd.
    pub crowd_radius: f64,
    /// If it is a figure, how many times a second it is refreshed while it moves.
    pub crowd_rate: f32,
    /// How it stands in the crowd.
    pub figure: FigureStatus,
}

impl SizePrefixed for Explanation {}

impl From<sightline::Tier> for Tier {
    #[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
    fn from(tier: sightline::Tier) -> Self {
        match tier {
            sightline::Tier::Near => Self::Near,
            sightline::Tier::Crowd => Self::Crowd,
            sightline::Tier::Far => Self::Far,
            sightline::Tier::Unseen => Self::Unseen,
            _ => Self::Unseen,
        }
    }
}

impl From<&sightline::Explanation> for Explanation {
    fn from(why: &sightline::Explanation) -> Self {
        let flat = Self {
            tier: why.tier.into(),
            marker: match why.marker {
                Marker::Shown { .. } => MarkerStatus::Shown,
                Marker::TooFar { .. } => MarkerStatus::TooFar,
                Marker::CrowdedOut { .. } => MarkerStatus::CrowdedOut,
                Marker::Covered => MarkerStatus::Covered,
                Marker::AwaitingPass => MarkerStatus::AwaitingPass,
                _ => MarkerStatus::NotApplicable,
            },
            distance: why.distance.unwrap_or(f64::INFINITY),
            range: why.range,
            base_range: why.base_range,
            relevance: why.relevance.total,
            interval: why.pace.map_or(0, |pace| pace.effective_interval()),
            ..Self::default()
        };
        flat.with_rule(&why.reason).with_figure(&why.figure)
    }
}

#[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
impl Explanation {
    fn with_figure(mut self, figure: &Figure) -> Self {
        (self.figure, self.crowd_radius, self.crowd_rate) = match *figure {
            Figure::NotApplicable => return self,
            Figure::Shown { radius, rate, .. } => (FigureStatus::Shown, radius, rate as f32),
            Figure::OnItsWay { radius, .. } => (FigureStatus::OnItsWay, radius, 0.0),
            Figure::TooFar { radius, .. } => (FigureStatus::TooFar, radius, 0.0),
            Figure::NotShared => (FigureStatus::NotShared, 0.0, 0.0),
            _ => return self,
        };
        self
    }

    fn with_rule(mut self, rule: &Rule) -> Self {
        self.reason = match *rule {
            Rule::Pawn => Reason::Pawn,
            Rule::Owned => Reason::Owned,
            Rule::AlwaysSet => Reason::AlwaysSet,
            Rule::PinnedAsTarget => Reason::PinnedAsTarget,
            Rule::PinnedInParty { .. } => Reason::PinnedInParty,
            Rule::Carrier { passenger, .. } => {
                self.related = passenger.get();
                Reason::Carrier
            }
            Rule::InRange { rank, budget, .. } => {
                (self.rank, self.budget) = (rank as u64, budget.unwrap_or(0) as u64);
                Reason::InRange
            }
            Rule::InExitMargin { .. } => Reason::InExitMargin,
            Rule::Lingering { seconds_left, .. } => {
                self.seconds_left = seconds_left;
                Reason::Lingering
            }
            Rule::NotYetTicked => Reason::NotYetTicked,
            Rule::OtherScope { .. } => Reason::OtherScope,
            Rule::NotInAudience { .. } => Reason::NotInAudience,
            Rule::DeniedByCallback => Reason::DeniedByCallback,
            Rule::CarrierHidden { carrier, .. } => {
                self.related = carrier.get();
                Reason::CarrierHidden
            }
            Rule::NoFocus => Reason::NoFocus,
            Rule::Covered => Reason::Covered,
            Rule::OutOfRange => Reason::OutOfRange,
            Rule::OverBudget { budget, relevance_to_beat, .. } => {
                (self.budget, self.relevance_to_beat) =
                    (budget as u64, relevance_to_beat.unwrap_or(f64::INFINITY));
                Reason::OverBudget
            }
            Rule::AwaitingEnter => Reason::AwaitingEnter,
            Rule::AwaitingPass { .. } => Reason::AwaitingPass,
            Rule::ViewFull { .. } => Reason::ViewFull,
            _ => Reason::Other,
        };
        self
    }
}

/// Answers "why does this viewer see, or not see, this entity, and at what rate?", as values and as a
/// sentence. Either may be null. It reveals hidden state, so keep it from players.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_explain(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
    explanation: Out<Explanation>,
    sentence: Out<Buffer>,
) -> Status {
    guard(|| {
        let why = server.engine(|server| Ok(server.explain(viewer.into(), entity.into())?))?;
        if !explanation.is_null() {
            explanation.fill("explanation", Explanation::from(&why))?;
        }
        if sentence.is_null() { Ok(()) } else { sentence.bytes("sentence")?.fill_text(&why.to_string()) }
    })
}
