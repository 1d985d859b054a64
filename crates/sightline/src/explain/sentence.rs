//! An explanation in words.

use std::fmt;

use super::{Explanation, FigureStatus, MarkerStatus, Reason, Relevance, Tier};
use crate::audience::Audience;
use crate::streaming::{Origin, Pace};
use crate::walls::Wall;

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.class.is_empty() { "entity" } else { &self.class };
        f.write_str(&self.sentence("The viewer", &format!("{kind} {}", self.net_id)))
    }
}

impl Explanation {
    /// In words, with the game's own names for the two.
    pub fn sentence(&self, viewer: &str, entity: &str) -> String {
        let verdict = match self.tier {
            Tier::Near if self.is_ruled_out() => format!("{viewer} is about to lose {entity}"),
            Tier::Near => format!("{viewer} sees {entity}"),
            Tier::Crowd => format!("{viewer} sees {entity} as a figure in the crowd"),
            Tier::Far => format!("{viewer} sees {entity} only as a marker"),
            Tier::Unseen => format!("{viewer} doesn't see {entity}"),
        };
        let rest = self.pace.map_or_else(
            || self.describe_figure() + &self.describe_marker(),
            |pace| self.describe_pace(pace),
        );
        let wall = self.wall.as_ref().filter(|_| matches!(self.tier, Tier::Near | Tier::Far)).map_or(String::new(), |_| {
    format!(" Its middle is behind {}, but it is in part in sight, could be within {} s, or is heard or seen by an ally.", self.describe_wall(), number(self.look_ahead))
});
        format!("{verdict}: {}.{rest}{wall}", self.describe_reason())
    }

    fn describe_wall(&self) -> String {
        let Some(Wall { name, barrier, point }) = &self.wall else { return "walls".to_owned() };
        let [x, y, z] = point.map(|axis| (axis * 10.0).round() / 10.0 + 0.0);
        match barrier {
            Some(entity) => format!("the barrier of entity {entity} at ({x}, {y}, {z})"),
            None if name.is_empty() => format!("the wall at ({x}, {y}, {z})"),
            None => format!("the wall \"{name}\" at ({x}, {y}, {z})"),
        }
    }

    fn is_ruled_out(&self) -> bool {
        use Reason::{CarrierHidden, DeniedByCallback, NotInAudience, OtherScope};
        matches!(
            self.reason,
            OtherScope { .. } | NotInAudience { .. } | DeniedByCallback | CarrierHidden { .. }
        )
    }

    fn describe_reason(&self) -> String {
        let away =
            self.distance.map_or("out of sight".to_owned(), |metres| format!("{} m away", number(metres)));
        let (range, relevance) = (self.describe_range(), describe_relevance(&self.relevance));
        let of_class =
            if self.class.is_empty() { String::new() } else { format!(" for class \"{}\"", self.class) };
        match self.reason {
            Reason::Pawn => "it is the viewer's own pawn".to_owned(),
            Reason::Owned => format!("it is {away}, and the viewer's player owns it"),
            Reason::AlwaysSet => format!("it is {away}, and in the viewer's always set"),
            Reason::PinnedAsTarget => format!("it is {away}, and pinned as the viewer's target"),
            Reason::PinnedInParty { radius } => {
                format!("it is {away}, and pinned as a party member within {} m", number(radius))
            }
            Reason::Carrier { passenger } => {
                format!("it is {away}, and carries entity {passenger}, which the viewer holds")
            }
            Reason::InRange { budget: None, .. } => format!("it is {away}, within {range}"),
            Reason::InRange { rank, budget: Some(budget) } => format!(
                "it is {away}, within {range}, and with {relevance} it has place {rank} in the budget of {budget}{of_class}"
            ),
            Reason::InExitMargin { margin } => {
                format!("it is {away}, past {range} but still within the {} m exit margin", number(margin))
            }
            Reason::Lingering { seconds_left } => {
                format!(
                    "it is {away}, past {range} and the exit margin, and lingers for {} s more",
                    number(seconds_left)
                )
            }
            Reason::NotYetTicked => "no tick has run since it was spawned".to_owned(),
            Reason::OtherScope { viewer, entity } => {
                format!("it is in scope {}, and the viewer in scope {}", entity.0, viewer.0)
            }
            Reason::NotInAudience { audience: Audience::Cleared(mask), clearance } => {
                format!(
                    "its audience mask {mask:#b} shares no bit with the viewer's clearance {clearance:#b}"
                )
            }
            Reason::NotInAudience { audience: Audience::Party, .. } => {
                "only its owner and its party may see it".to_owned()
            }
            Reason::NotInAudience { .. } => "only its owner may see it".to_owned(),
            Reason::DeniedByCallback => "the authorization callback denies it".to_owned(),
            Reason::CarrierHidden { carrier } => {
                format!("it rides entity {carrier}, which the viewer may not see")
            }
            Reason::NoFocus => "the viewer has neither a pawn nor a focus to look from".to_owned(),
            Reason::OutOfRange => format!("it is {away}, beyond {range}"),
            Reason::Covered => format!("it is {away}, and covered by {}", self.describe_wall()),
            Reason::OverBudget { budget, relevance_to_beat } => {
                let full =
                    format!("it is {away}, within {range}, but the budget of {budget}{of_class} is full");
                match relevance_to_beat {
                    Some(weakest) => format!(
                        "{full}, and {relevance} doesn't beat the weakest holder's {}",
                        number(weakest)
                    ),
                    None => format!("{full} of pinned entities"),
                }
            }
            Reason::ViewFull { limit } => {
                format!("it is {away} and qualifies, but no viewer can hold more than {limit} entities")
            }
            Reason::AwaitingEnter => {
                format!("it is {away} and qualifies, but enters are paced and its turn has not come")
            }
            Reason::AwaitingPass { ticks: 1 } => {
                format!("it is {away} and qualifies, and the next tick's pass will find it")
            }
            Reason::AwaitingPass { ticks } => {
                format!("it is {away} and qualifies, and the pass in {ticks} ticks will find it")
            }
        }
    }

    fn describe_range(&self) -> String {
        if self.range.is_infinite() {
            "its unlimited range".to_owned()
        } else if self.range < self.base_range {
            format!(
                "its range of {} m (shrunk from {} m by the crowd)",
                number(self.range),
                number(self.base_range)
            )
        } else {
            format!("its range of {} m", number(self.range))
        }
    }

    fn describe_pace(&self, pace: Pace) -> String {
        let (interval, radius) = (pace.effective_interval(), number(self.engagement_radius));
        let why = match (interval, pace.engaged, pace.origin) {
            (1, true, _) if self.reason != Reason::Pawn => format!(", as it is engaged (within {radius} m)"),
            (1, ..) => String::new(),
            (_, true, _) => {
                format!(", as more relevant entities fill the full-rate places within {radius} m")
            }
            _ if pace.distance_interval > pace.cap_interval => ", by its distance band".to_owned(),
            (_, _, Origin::RelevanceCap) => ", under the relevance cap".to_owned(),
            _ => ", by its cap interval".to_owned(),
        };
        let often =
            if interval == 1 { "on every tick".to_owned() } else { format!("once in {interval} ticks") };
        format!(" It is sent {often} ({} Hz){why}.", number(f64::from(self.tick_rate) / f64::from(interval)))
    }

    fn describe_figure(&self) -> String {
        match self.figure {
            FigureStatus::NotApplicable => String::new(),
            FigureStatus::Shown { radius, rate } => format!(
                " Its crowd radius is {} m, and its figure is refreshed at {} Hz.",
                number(radius),
                number(rate)
            ),
            FigureStatus::OnItsWay { radius } => {
                format!(" Its crowd radius is {} m, and its figure is on its way.", number(radius))
            }
            FigureStatus::TooFar { radius } => {
                format!(" It is also beyond its crowd radius of {} m.", number(radius))
            }
            FigureStatus::NotShared => {
                " It is not in the crowd, since who sees it is decided for each viewer.".to_owned()
            }
        }
    }

    fn describe_marker(&self) -> String {
        match self.marker {
            MarkerStatus::NotApplicable => String::new(),
            MarkerStatus::Shown { radius, rate } => {
                format!(
                    " Its far radius is {} m, and its marker is refreshed at {} Hz.",
                    number(radius),
                    number(rate)
                )
            }
            MarkerStatus::TooFar { radius } => {
                format!(" It is also beyond its far radius of {} m.", number(radius))
            }
            MarkerStatus::Covered if self.reason == Reason::Covered => String::new(),
            MarkerStatus::Covered => {
                format!(" It has no marker, since it is covered by {}.", self.describe_wall())
            }
            MarkerStatus::CrowdedOut { limit } => {
                format!(" The viewer's {limit} markers go to nearer entities.")
            }
            MarkerStatus::AwaitingPass => {
                " The next pass will give it a marker, if it is not held by then.".to_owned()
            }
        }
    }
}

fn describe_relevance(relevance: &Relevance) -> String {
    let &Relevance { fighting, party, guild, nearness, total } = relevance;
    let parts = [("fighting", fighting), ("party", party), ("guild", guild), ("nearness", nearness)];
    let parts = parts
        .iter()
        .filter(|(_, points)| *points > 0.0)
        .map(|(name, points)| format!("{name} {}", number(*points)));
    let sum = if total > nearness {
        format!(" ({})", parts.collect::<Vec<_>>().join(" + "))
    } else {
        String::new()
    };
    format!("its relevance of {}{sum}", number(total))
}

/// To one decimal, or two for small values, without trailing zeros.
fn number(value: f64) -> f64 {
    let scale = if value < 10.0 { 100.0 } else { 10.0 };
    (value * scale).round() / scale
}
