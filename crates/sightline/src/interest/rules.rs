//! How relevant one entity is to one viewer, authorization aside. The pass's vector loops are a shortcut through
//! these rules for the common case, and give the same numbers to the last bit.

use super::Viewpoint;
use crate::focus::Vantage;
use crate::ids::Row;
use crate::pose::distance_squared;
use crate::world::{Properties, World};

/// Where an entity is, measured against its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proximity {
    InRange,
    InMargin,
    Beyond,
}

/// What entitles an entity to be held, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    /// Held outside any budget.
    Always,
    /// Takes a budget place without competing for it.
    Pinned,
    /// Competes by relevance.
    Ranked,
}

/// How an entity stands with a viewer, authorization aside.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Assessment {
    pub(crate) proximity: Proximity,
    pub(crate) claim: Claim,
    /// From the pawn, or for a spectator from the nearest focus.
    pub(crate) distance_squared: f32,
    /// From the focus that it is best seen from.
    pub(crate) focus_distance_squared: f32,
    /// One over the square of its range from that focus.
    pub(crate) per_range_squared: f32,
    /// The relevance that doesn't come from nearness, as a share of the most that does.
    pub(crate) bonus: f32,
}

impl Assessment {
    /// A number that falls as relevance rises. Without a bonus it is the squared share of the range
    /// at which the entity stands, which a vector loop gets with one multiplication.
    #[inline]
    pub(crate) fn key(&self, distance_weight_squared: f32) -> f32 {
        let share_squared = self.focus_distance_squared * (self.per_range_squared * distance_weight_squared);
        let share_squared = if share_squared < 1.0 { share_squared } else { 1.0 };
        if self.bonus == 0.0 {
            return share_squared;
        }
        let handicap = share_squared.sqrt() - self.bonus;
        handicap * handicap.abs()
    }

    pub(crate) fn is_in_range(&self) -> bool {
        self.proximity == Proximity::InRange
    }

    /// Whether it may enter, budget permitting.
    pub(crate) fn may_enter(&self) -> bool {
        self.is_in_range() || self.claim != Claim::Ranked
    }
}

pub(super) fn squared(metres: f64) -> f32 {
    (metres * metres) as f32
}

pub(crate) struct PairRules<'a> {
    pub(crate) viewer: &'a Viewpoint<'a>,
    pub(crate) vantages: &'a [Vantage],
    pub(crate) world: &'a World,
    pawn_position: Option<[f64; 3]>,
    opponents: &'a [Row],
    guild: &'a [Row],
    target: Option<Row>,
}

impl<'a> PairRules<'a> {
    pub(crate) fn new(viewer: &'a Viewpoint<'a>, vantages: &'a [Vantage]) -> Self {
        let (world, pawn) = (viewer.world, viewer.identity.sight.pawn);
        let pawn_position = pawn.map(|pawn| world.anchor(pawn));
        let opponents = pawn.map_or(&[][..], |pawn| world.properties.opponents(pawn));
        let guild = world.properties.in_guild(viewer.identity.guild);
        let target = viewer.profile.eyes().target.and_then(|target| world.row(target).ok());
        Self { viewer, vantages, world, pawn_position, opponents, guild, target }
    }

    /// The one vantage, if the viewer looks from its pawn alone and no callback has a say. Distance is then
    /// all that matters about a plain entity that isn't [`related`](Self::related) to it.
    pub(super) fn plain_vantage(&self) -> Option<&Vantage> {
        let [vantage] = self.vantages else { return None };
        let on_pawn = Some(vantage.min) == self.pawn_position && vantage.min == vantage.max;
        (on_pawn && !self.viewer.has_callback() && !self.has_vast_guild()).then_some(vantage)
    }

    /// A guild the size of a faction is met by scanning, since most of its list is far away.
    pub(super) fn has_vast_guild(&self) -> bool {
        const VAST: usize = 1024;
        self.guild.len() > VAST
    }

    /// Every entity that may have a claim or a bonus, some more than once, but for the guild.
    pub(super) fn related(&self, mut visit: impl FnMut(Row)) {
        let (world, sight) = (self.world, &self.viewer.identity.sight);
        let owned = sight.player.map_or(&[][..], |player| world.properties.owned_by(player));
        let party = world.properties.in_party(sight.party);
        for list in [sight.pawn.as_slice(), self.target.as_slice(), owned, self.opponents, party] {
            list.iter().copied().for_each(&mut visit);
        }
        self.viewer.profile.eyes().always.iter().filter_map(|&extra| world.row(extra).ok()).for_each(visit);
    }

    /// The guild members that a pass has to look at, since a scan would miss their bonus.
    pub(super) fn guildmates(&self) -> &[Row] {
        if self.has_vast_guild() { &[] } else { self.guild }
    }

    /// Whether an entity whose range is at most `reach` could be in range.
    #[inline]
    pub(super) fn is_within(&self, reach: f64, row: Row) -> bool {
        let position = self.world.anchor(row);
        self.vantages.iter().any(|it| it.distance_squared(position) <= squared(reach * it.scale))
    }

    #[inline]
    pub(crate) fn assess(&self, row: Row) -> Assessment {
        let world = self.world;
        let (properties, position) = (&world.properties[row], world.anchor(row));
        let mut it = self.locate(position, properties.range);

        let weights = &world.config.relevance;
        let [fighting, party, guild] = self.bonuses(row, properties);
        it.bonus = ((fighting + party + guild) / weights.nearness) as f32;

        let close = it.distance_squared <= squared(weights.pin_radius);
        let targeted = self.target == Some(row) && (close || it.proximity != Proximity::Beyond);
        if self.viewer.always_holds(row) {
            it.claim = Claim::Always;
        } else if targeted || (self.is_in_party(properties) && close) {
            it.claim = Claim::Pinned;
        }
        it
    }

    /// The relevance that the entity earns by fighting the pawn, by its party and by its guild.
    #[inline(always)]
    pub(crate) fn bonuses(&self, row: Row, properties: &Properties) -> [f64; 3] {
        let (world, guild) = (self.world, self.viewer.identity.guild);
        let bonus = |earned: bool, weight: f64| if earned { weight } else { 0.0 };
        [
            bonus(self.opponents.binary_search(&row).is_ok(), world.config.relevance.fighting),
            bonus(self.is_in_party(properties), world.config.relevance.party),
            bonus(guild != 0 && properties.guild == guild, world.config.relevance.guild),
        ]
    }

    fn is_in_party(&self, properties: &Properties) -> bool {
        let party = self.viewer.identity.sight.party;
        party != 0 && properties.ties.party == party
    }

    #[inline(always)]
    fn locate(&self, position: [f64; 3], range: f64) -> Assessment {
        let margin = self.world.config.interest.exit_margin;
        let mut it = Assessment {
            proximity: Proximity::Beyond,
            claim: Claim::Ranked,
            distance_squared: f32::MAX,
            focus_distance_squared: f32::MAX,
            per_range_squared: 1.0,
            bonus: 0.0,
        };
        for vantage in self.vantages {
            let (range, distance_squared) = (range * vantage.scale, vantage.distance_squared(position));
            if distance_squared <= squared(range) {
                it.proximity = Proximity::InRange;
            } else if distance_squared <= squared(range + margin) {
                it.proximity = it.proximity.min(Proximity::InMargin);
            }
            let per_range_squared = squared(range).recip();
            if distance_squared * per_range_squared < it.focus_distance_squared * it.per_range_squared {
                (it.focus_distance_squared, it.per_range_squared) = (distance_squared, per_range_squared);
            }
            it.distance_squared = it.distance_squared.min(distance_squared);
        }
        if let Some(pawn) = self.pawn_position {
            it.distance_squared = distance_squared(position, pawn) as f32;
        }
        it
    }
}
