//! One viewer in one tick: where it looks from, and what it may see. Every rule that hides an entity is here.

use super::{Authorizer, Identity, Profile, Sight};
use crate::audience::{Audience, Credentials};
use crate::focus::Vantage;
use crate::ids::Row;
use crate::publish::Frame;
use crate::sight::Watch;
use crate::wire::LeaveReason;
use crate::world::{ChainMemo, World};

/// What each layer of authorization has said of carriers, for one viewer in one tick.
#[derive(Debug, Default)]
pub(crate) struct ChainMemos {
    audience: ChainMemo,
    callback: ChainMemo,
}

#[derive(Clone, Copy)]
pub(crate) struct Viewpoint<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) world: &'a World,
    pub(crate) profile: &'a Profile,
    pub(crate) identity: &'a Identity,
    authorizer: Option<&'a Authorizer>,
    /// `None` where no walls concern it.
    pub(crate) watch: Option<&'a Watch<'a>>,
    memos: &'a ChainMemos,
}

impl<'a> Viewpoint<'a> {
    #[inline]
    pub(crate) fn new(
        frame: &'a Frame<'a>,
        profile: &'a Profile,
        identity: &'a Identity,
        authorizer: Option<&'a Authorizer>,
        watch: Option<&'a Watch<'a>>,
        memos: &'a mut ChainMemos,
    ) -> Self {
        memos.audience.fit(frame.world);
        memos.callback.fit(frame.world);
        Self { frame, world: frame.world, profile, identity, authorizer, watch, memos }
    }

    pub(crate) fn phase(&self) -> u64 {
        self.identity.viewer.phase(self.frame.tick)
    }

    pub(crate) fn look(&self, vantages: &mut Vec<Vantage>) {
        self.profile.look(self.world, self.identity, vantages);
    }

    pub(crate) fn has_callback(&self) -> bool {
        self.authorizer.is_some()
    }

    /// Whether the entity is in the viewer's scope, and both layers of authorization allow it.
    #[inline]
    pub(crate) fn may_see(&self, row: Row) -> bool {
        self.is_in_audience(row) && self.is_allowed(row)
    }

    pub(crate) fn has_walls(&self) -> bool {
        self.watch.is_some()
    }

    /// Whether walls keep from the viewer an entity that it [may see](Self::may_see). Ask this last, since the entity is
    /// followed from then on.
    #[inline]
    pub(crate) fn is_covered(&self, row: Row) -> bool {
        self.watch.is_some_and(|watch| watch.concerns(row) && !self.always_holds(row) && watch.covers(row))
    }

    pub(crate) fn may_see_now(&self, row: Row) -> bool {
        self.may_see(row) && !self.is_covered(row)
    }

    #[inline]
    pub(crate) fn always_holds(&self, row: Row) -> bool {
        let (world, sight, extras) = (self.world, &self.identity.sight, &self.profile.eyes().always);
        sight.pawn == Some(row)
            || (sight.player.is_some() && world.properties[row].ties.owner == sight.player)
            || (!extras.is_empty() && extras.binary_search(&world.handle(row)).is_ok())
    }

    /// Whether the viewer gets an attribute or a component of the entity. One without an audience doesn't exist.
    pub(crate) fn may_read(&self, row: Row, audience: Option<Audience>) -> bool {
        audience
            .is_some_and(|it| it.admits(&self.identity.credentials, row, &self.world.properties[row].ties))
    }

    /// Why a held entity has to go at once, if it has to.
    #[inline]
    pub(crate) fn must_drop(&self, row: Row, revalidating: bool) -> Option<LeaveReason> {
        let alive = self.world.entities.is_alive(row);
        // For a despawned entity the callback's last answers stand, unless the viewer is revalidating.
        let ask = alive || revalidating;
        if !self.is_in_audience(row) || (ask && !self.is_allowed(row)) {
            return Some(LeaveReason::OutOfView);
        }
        (!alive).then_some(LeaveReason::Despawned)
    }

    /// The cheap layer of authorization: scope and audience. In both layers a hidden carrier hides its passengers.
    #[inline]
    pub(super) fn is_in_audience(&self, row: Row) -> bool {
        let (world, admits) = (self.world, |row| self.audience_admits(row));
        let properties = &world.properties[row];
        properties.scope == self.identity.scope
            && properties.admits(&self.identity.sight, row)
            && world.transforms.carrier(row).is_none_or(|it| self.memos.audience.all(world, it, admits))
    }

    /// The costly layer: the game's callback.
    #[inline]
    pub(super) fn is_allowed(&self, row: Row) -> bool {
        !self.has_callback() || self.memos.callback.all(self.world, row, |row| self.callback_allows(row))
    }

    pub(crate) fn audience_admits(&self, row: Row) -> bool {
        self.world.properties[row].admits(&self.identity.sight, row)
    }

    pub(crate) fn callback_allows(&self, row: Row) -> bool {
        let (world, &Identity { viewer, subject, sight: Credentials { player, pawn, .. }, .. }) =
            (self.world, self.identity);
        let viewer = subject.unwrap_or(viewer);
        self.authorizer.is_none_or(|authorizer| {
            let (pawn, entity, net_id) =
                (pawn.map(|pawn| world.handle(pawn)), world.handle(row), world.net_id_at(row));
            // The callback couldn't look up a despawned entity, so its last answer stands.
            !world.entities.is_alive(row)
                || authorizer.allows(&Sight { world, viewer, player, pawn, entity, net_id })
        })
    }
}
