//! The rules of interest for one viewer and one entity. The pass's vector loops are a shortcut through
//! these for the common case, and give the same numbers to the last bit.

use super::focus::Eye;
use super::{Frame, Sight, View};
use crate::audience::Credentials;
use crate::ids::Row;
use crate::pose::distance_squared;
use crate::world::{ChainMemo, World};
use crate::{LeaveReason, Scope, ViewerId};

/// What each layer of authorization has said of carriers, for one viewer in one tick.
#[derive(Debug, Default)]
pub(crate) struct Memos {
    audience: ChainMemo,
    callback: ChainMemo,
}

impl Memos {
    pub(crate) fn fit(&mut self, world: &World) {
        self.audience.fit(world);
        self.callback.fit(world);
    }

    #[inline]
    pub(super) fn forget(&self) {
        self.audience.forget();
        self.callback.forget();
    }
}

/// Who a viewer is, as far as authorization and relevance care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) viewer: ViewerId,
    pub(crate) credentials: Credentials,
    pub(crate) scope: Scope,
    guild: u64,
}

impl Identity {
    pub(super) fn of_nobody(viewer: ViewerId) -> Self {
        Self { viewer, credentials: Credentials::default(), scope: Scope::PUBLIC, guild: 0 }
    }

    pub(crate) fn of(viewer: ViewerId, view: &View, world: &World) -> Self {
        let pawn = view.pawn.and_then(|pawn| world.row(pawn).ok());
        let traits = pawn.map(|pawn| &world.traits[pawn.index()]);
        let (scope, party, guild) =
            traits.map_or((view.scope, 0, 0), |pawn| (pawn.scope, pawn.ties.party, pawn.guild));
        let credentials = Credentials { pawn, player: view.player, clearance: view.clearance, party };
        Self { viewer, credentials, scope, guild }
    }

    /// The tick, offset so that viewers take their turns at different times.
    #[inline]
    pub(crate) fn beat(&self, tick: u64) -> u64 {
        tick + u64::from(self.viewer.index)
    }

    /// Whether the entity is in the viewer's scope, and both layers of authorization allow it.
    #[inline]
    pub(crate) fn may_see(&self, frame: &Frame<'_>, row: Row) -> bool {
        self.is_in_audience(frame, row) && self.is_allowed(frame, row)
    }

    /// Why a held entity has to go at once, if it has to.
    #[inline]
    pub(crate) fn must_drop(&self, frame: &Frame<'_>, row: Row, revalidating: bool) -> Option<LeaveReason> {
        let alive = frame.world.bodies[row.index()].alive;
        // The carriers of one that has despawned are asked about only if the answers are in doubt.
        let ask = alive || revalidating;
        if !self.is_in_audience(frame, row) || (ask && !self.is_allowed(frame, row)) {
            return Some(LeaveReason::OutOfView);
        }
        (!alive).then_some(LeaveReason::Despawned)
    }

    /// A carrier that is hidden hides its passengers.
    #[inline]
    pub(super) fn is_in_audience(&self, frame: &Frame<'_>, row: Row) -> bool {
        let (world, traits) = (frame.world, &frame.world.traits[row.index()]);
        let admits = |row| self.audience_admits(world, row);
        traits.scope == self.scope
            && admits(row)
            && traits.carrier.is_none_or(|carrier| frame.memos.audience.all(world, carrier, admits))
    }

    #[inline]
    pub(super) fn is_allowed(&self, frame: &Frame<'_>, row: Row) -> bool {
        frame.authorizer.is_none()
            || frame.memos.callback.all(frame.world, row, |row| self.callback_allows(frame, row))
    }

    #[inline]
    pub(crate) fn audience_admits(&self, world: &World, row: Row) -> bool {
        let traits = &world.traits[row.index()];
        traits.audience.admits(&self.credentials, row, &traits.ties)
    }

    pub(crate) fn callback_allows(&self, frame: &Frame<'_>, row: Row) -> bool {
        let world = frame.world;
        frame.authorizer.is_none_or(|authorizer| {
            // The callback couldn't look up a despawned entity, so its last answer stands.
            !world.bodies[row.index()].alive
                || authorizer.allows(&Sight {
                    world,
                    viewer: self.viewer,
                    player: self.credentials.player,
                    pawn: self.credentials.pawn.map(|pawn| world.handle(pawn)),
                    entity: world.handle(row),
                    net_id: world.net_ids[row.index()],
                })
        })
    }
}

/// Where an entity is, measured against its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Zone {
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
pub(crate) struct Standing {
    pub(crate) zone: Zone,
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

impl Standing {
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

    #[inline]
    pub(crate) fn is_in_range(&self) -> bool {
        self.zone == Zone::InRange
    }

    /// Whether it may enter, budget permitting.
    #[inline]
    pub(crate) fn may_enter(&self) -> bool {
        self.is_in_range() || self.claim != Claim::Ranked
    }
}

#[inline]
pub(super) fn squared(metres: f64) -> f32 {
    (metres * metres) as f32
}

/// A viewer as it stands in one tick.
pub(crate) struct Lens<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) identity: &'a Identity,
    pub(crate) eyes: &'a [Eye],
    view: &'a View,
    pawn_position: Option<[f64; 3]>,
    opponents: &'a [Row],
    guild: &'a [Row],
    target: Option<Row>,
}

impl<'a> Lens<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, identity: &'a Identity, view: &'a View, eyes: &'a [Eye]) -> Self {
        let (world, pawn) = (frame.world, identity.credentials.pawn);
        let pawn_position = pawn.map(|pawn| world.anchors[pawn.index()]);

        let opponents = pawn.map_or(&[][..], |pawn| world.opponents.members(pawn));
        let target = view.target.and_then(|target| world.row(target).ok());
        Self {
            frame,
            identity,
            eyes,
            view,
            pawn_position,
            opponents,
            guild: world.guilds.members(identity.guild),
            target,
        }
    }

    /// The one eye, if the viewer looks from its pawn alone and no callback has a say. Distance is then
    /// all that matters about a plain entity that isn't among the [`acquaintances`](Self::acquaintances).
    pub(super) fn plain_eye(&self) -> Option<&Eye> {
        let [eye] = self.eyes else { return None };
        let on_pawn = Some(eye.min) == self.pawn_position && eye.min == eye.max;
        (on_pawn && self.frame.authorizer.is_none() && !self.has_vast_guild()).then_some(eye)
    }

    /// A guild the size of a faction is met by scanning, since most of its list is far away.
    pub(super) fn has_vast_guild(&self) -> bool {
        const VAST: usize = 1024;
        self.guild.len() > VAST
    }

    /// Every entity that may have a claim or a bonus, some more than once, but for the guild.
    pub(super) fn acquaintances(&self, mut visit: impl FnMut(Row)) {
        let (world, credentials) = (self.frame.world, &self.identity.credentials);
        let owned = credentials.player.map_or(&[][..], |player| world.owned.members(player));
        let party = world.parties.members(credentials.party);
        for list in [credentials.pawn.as_slice(), self.target.as_slice(), owned, self.opponents, party] {
            list.iter().copied().for_each(&mut visit);
        }
        self.view.extras.iter().filter_map(|&extra| world.row(extra).ok()).for_each(visit);
    }

    /// The guild members that a pass has to look at, since a scan would miss their bonus.
    pub(super) fn guildmates(&self) -> &[Row] {
        if self.has_vast_guild() { &[] } else { self.guild }
    }

    /// Whether an entity whose range is at most `reach` could be in range.
    #[inline]
    pub(super) fn is_within(&self, reach: f64, row: Row) -> bool {
        let position = self.frame.world.anchors[row.index()];
        self.eyes.iter().any(|eye| eye.distance_squared(position) <= squared(reach * eye.scale))
    }

    #[inline]
    pub(crate) fn assess(&self, row: Row) -> Standing {
        let world = self.frame.world;
        let (traits, position) = (&world.traits[row.index()], world.anchors[row.index()]);
        let mut standing = self.locate(position, traits.range);

        let weights = &world.config.relevance;

        let [fighting, party, guild] = self.bonuses(row);
        standing.bonus = ((fighting + party + guild) / weights.nearness) as f32;

        let close = standing.distance_squared <= squared(weights.pin_radius);
        let targeted = self.target == Some(row) && (close || standing.zone != Zone::Beyond);
        if self.always_holds(row) {
            standing.claim = Claim::Always;
        } else if targeted || (self.is_in_party(row) && close) {
            standing.claim = Claim::Pinned;
        }
        standing
    }

    /// The relevance that the entity earns by fighting the pawn, by its party and by its guild.
    #[inline]
    pub(crate) fn bonuses(&self, row: Row) -> [f64; 3] {
        let (world, guild) = (self.frame.world, self.identity.guild);
        let bonus = |earned: bool, weight: f64| if earned { weight } else { 0.0 };
        [
            bonus(self.opponents.binary_search(&row).is_ok(), world.config.relevance.fighting),
            bonus(self.is_in_party(row), world.config.relevance.party),
            bonus(guild != 0 && world.traits[row.index()].guild == guild, world.config.relevance.guild),
        ]
    }

    #[inline]
    fn is_in_party(&self, row: Row) -> bool {
        let party = self.identity.credentials.party;
        party != 0 && self.frame.world.traits[row.index()].ties.party == party
    }

    #[inline]
    fn always_holds(&self, row: Row) -> bool {
        let (world, credentials) = (self.frame.world, &self.identity.credentials);
        credentials.pawn == Some(row)
            || (credentials.player.is_some() && world.traits[row.index()].ties.owner == credentials.player)
            || (!self.view.extras.is_empty() && self.view.extras.binary_search(&world.handle(row)).is_ok())
    }

    #[inline]
    fn locate(&self, position: [f64; 3], range: f64) -> Standing {
        let margin = self.frame.world.config.interest.exit_margin;
        let mut standing = Standing {
            zone: Zone::Beyond,
            claim: Claim::Ranked,
            distance_squared: f32::MAX,
            focus_distance_squared: f32::MAX,
            per_range_squared: 1.0,
            bonus: 0.0,
        };
        for eye in self.eyes {
            let (range, distance_squared) = (range * eye.scale, eye.distance_squared(position));
            if distance_squared <= squared(range) {
                standing.zone = Zone::InRange;
            } else if distance_squared <= squared(range + margin) {
                standing.zone = standing.zone.min(Zone::InMargin);
            }
            let per_range_squared = squared(range).recip();
            if distance_squared * per_range_squared
                < standing.focus_distance_squared * standing.per_range_squared
            {
                (standing.focus_distance_squared, standing.per_range_squared) =
                    (distance_squared, per_range_squared);
            }
            standing.distance_squared = standing.distance_squared.min(distance_squared);
        }
        if let Some(pawn) = self.pawn_position {
            standing.distance_squared = distance_squared(position, pawn) as f32;
        }
        standing
    }
}
