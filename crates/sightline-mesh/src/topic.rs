//! What can be subscribed to.

use serde::{Deserialize, Serialize};
use sightline::{NetId, PlayerId, Scope};

/// The side of a region, in metres.
pub(crate) const REGION: f64 = 64.0;
/// The side of the squares to which a gateway rounds its foci, for long ranges, the crowd and the far tier.
pub(crate) const DISTRICT: f64 = 256.0;
/// In place of more squares than this, the whole scope is subscribed to.
const MAX_SQUARES: i64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Topic {
    /// The entities in a region.
    Region(Scope, [i32; 2]),
    /// The entities whose range, times `scale`, or whose crowd radius or far radius reaches a district.
    Focus {
        scope: Scope,
        district: [i32; 2],
        scale: u16,
    },
    /// All entities of a scope.
    Everything(Scope),
    Entity(NetId),
    /// What a player owns, and the events that are for that player.
    Player(PlayerId),
    /// How a player looks at the world, with its pawn and what it owns.
    Outlook(PlayerId),
    /// The events that are for a whole scope.
    Announcements(Scope),
}

impl Topic {
    pub(crate) fn region_at(scope: Scope, [x, _, z]: [f64; 3]) -> Self {
        Self::Region(scope, [x, z].map(|axis| (axis / REGION).floor() as i32))
    }
}

/// The squares of a grid that a rectangle touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Squares {
    low: [i32; 2],
    high: [i32; 2],
}

impl Squares {
    pub(crate) fn around([low, high]: [[f64; 2]; 2], reach: f64, side: f64) -> Self {
        let index = |corner: [f64; 2], shift: f64| corner.map(|axis| ((axis + shift) / side).floor() as i32);
        Self { low: index(low, -reach), high: index(high, reach) }
    }

    /// A topic for each, or one for the whole scope if they are too many.
    pub(crate) fn topics(self, scope: Scope, topic: impl Fn([i32; 2]) -> Topic, mut want: impl FnMut(Topic)) {
        let span = |axis: usize| i64::from(self.high[axis]) - i64::from(self.low[axis]) + 1;
        if span(0).saturating_mul(span(1)) > MAX_SQUARES {
            return want(Topic::Everything(scope));
        }
        for x in self.low[0]..=self.high[0] {
            (self.low[1]..=self.high[1]).for_each(|z| want(topic([x, z])));
        }
    }
}
