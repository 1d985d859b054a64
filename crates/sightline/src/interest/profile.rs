//! What the game has set on a viewer, and the identity that follows from that.

use crate::audience::Credentials;
use crate::focus::Vantage;
use crate::ids::{Entity, PlayerId, Scope, ViewerId};
use crate::pose::distance_squared;
use crate::publish::Frame;
use crate::viewer_settings::ViewerSettings;
use crate::world::World;

/// Who a viewer is, as far as authorization and relevance care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) viewer: ViewerId,
    pub(crate) credentials: Credentials,
    pub(crate) scope: Scope,
    pub(super) guild: u64,
}

impl Identity {
    pub(crate) fn nobody(viewer: ViewerId) -> Self {
        Self { viewer, credentials: Credentials::default(), scope: Scope::PUBLIC, guild: 0 }
    }
}

/// What a viewer's next tick has to do, beside what is due anyway.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Requests {
    /// Work out its identity again.
    pub(crate) identify: bool,
    pub(crate) pass: bool,
    /// Re-test everything that it holds.
    pub(crate) revalidate: bool,
}

/// What the game has set on a viewer. It is kept while the viewer is suspended.
#[derive(Debug, Default)]
pub(crate) struct Profile {
    pub(crate) requests: Requests,
    pub(crate) pawn: Option<Entity>,
    pub(crate) player: Option<PlayerId>,
    /// Its scope follows the pawn's, while there is one.
    pub(crate) settings: ViewerSettings,
    pub(crate) camera_hint: Option<[f64; 3]>,
    pub(crate) target: Option<Entity>,
    /// The game's additions to the always set. Sorted.
    pub(crate) always: Vec<Entity>,
}

impl Profile {
    pub(crate) fn identify(&self, viewer: ViewerId, world: &World) -> Identity {
        let pawn = self.pawn.and_then(|pawn| world.row(pawn).ok());
        let of_pawn = pawn.map(|pawn| &world.properties[pawn]).map(|it| (it.scope, it.ties.party, it.guild));
        let (scope, party, guild) = of_pawn.unwrap_or((self.settings.scope.unwrap_or_default(), 0, 0));
        let credentials =
            Credentials { pawn, player: self.player, clearance: self.settings.clearance, party };
        Identity { viewer, credentials, scope, guild }
    }

    /// Begins a tick: brings `identity` up to date, and takes the requests, with those that follow from that.
    #[inline]
    pub(crate) fn refresh(&mut self, frame: &Frame<'_>, identity: &mut Identity) -> Requests {
        let (mut requests, pawn) = (std::mem::take(&mut self.requests), identity.credentials.pawn);
        if requests.identify || pawn.is_some_and(|pawn| frame.has_news(pawn)) {
            let now = self.identify(identity.viewer, frame.world);
            let has_changed = std::mem::replace(identity, now) != now;
            let teleported = pawn.is_some_and(|pawn| frame.world.transforms[pawn].displaced_at == frame.tick);
            self.settings.scope = Some(now.scope);
            requests.pass |= has_changed || teleported;
            requests.revalidate |= has_changed;
        }
        requests
    }

    /// Finds where its foci and its camera hint stand.
    #[inline]
    pub(crate) fn look(&self, world: &World, identity: &Identity, vantages: &mut Vec<Vantage>) {
        let (pawn, reach) =
            (identity.credentials.pawn.map(|pawn| world.anchor(pawn)), world.config.interest.camera_reach);
        vantages.clear();
        self.settings.foci().iter().filter_map(|focus| focus.vantage(pawn)).for_each(|it| vantages.push(it));
        if let Some(hint) = self.camera_hint
            && reach > 0.0
            && let Some(from) = pawn.or_else(|| Some(vantages.first()?.nearest_to(hint)))
        {
            let share = (reach / distance_squared(hint, from).sqrt()).min(1.0);
            vantages.push(Vantage::at([0, 1, 2].map(|axis| from[axis] + (hint[axis] - from[axis]) * share)));
        }
    }
}
