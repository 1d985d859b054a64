//! What the game has set on a viewer, and the identity that follows from that.

use crate::audience::Credentials;
use crate::focus::Vantage;
use crate::ids::{Entity, PlayerId, Scope, ViewerId};
use crate::pose::distance_squared;
use crate::publish::Frame;
use crate::sight::Eyes;
use crate::viewer_settings::ViewerSettings;
use crate::world::World;

/// Who a viewer is, as far as authorization and relevance care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) viewer: ViewerId,
    /// The viewer through whose eyes it looks, if it follows one.
    pub(crate) subject: Option<ViewerId>,
    /// Decides which values it may read. These are its own, unless it follows with private values.
    pub(crate) credentials: Credentials,
    /// Decides which entities it may see, and which matter most. These and the rest are a follower's subject's.
    pub(crate) sight: Credentials,
    pub(crate) scope: Scope,
    pub(super) guild: u64,
}

impl Identity {
    pub(crate) fn nobody(viewer: ViewerId) -> Self {
        let nobody = Credentials::default();
        Self { viewer, subject: None, credentials: nobody, sight: nobody, scope: Scope::PUBLIC, guild: 0 }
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
    pub(crate) lead: Option<Box<Lead>>,
}

/// What a follower borrows from its subject for one tick.
#[derive(Debug)]
pub(crate) struct Lead {
    subject: ViewerId,
    with_private: bool,
    /// It has no lead of its own.
    profile: Profile,
}

impl Profile {
    /// The profile that says where it looks and what matters to it: its subject's, or else its own.
    #[inline]
    pub(crate) fn eyes(&self) -> &Self {
        self.lead.as_ref().map_or(self, |lead| &lead.profile)
    }

    /// What walls are tested from, unless it sees through them. A follower's eye is not ahead of what it is sent.
    pub(crate) fn eyes_for_walls(
        &self,
        identity: &Identity,
        latency: impl FnOnce() -> f64,
    ) -> Option<Eyes<'_>> {
        let (settings, latency) = (&self.eyes().settings, if self.lead.is_some() { 0.0 } else { latency() });
        (!settings.sees_through_walls).then(|| Eyes {
            scope: identity.scope,
            pawn: identity.sight.pawn,
            foci: settings.foci(),
            latency,
        })
    }

    /// A copy for a follower of this profile's viewer, in the room of a `spare` one.
    pub(crate) fn lend(&self, subject: ViewerId, with_private: bool, spare: Option<Box<Lead>>) -> Box<Lead> {
        let mut lead =
            spare.unwrap_or_else(|| Box::new(Lead { subject, with_private, profile: Self::default() }));
        let Lead { profile: Self { mut settings, mut always, .. }, .. } = *lead;
        if settings != self.settings {
            settings.clone_from(&self.settings);
        }
        always.clone_from(&self.always);
        *lead = Lead { subject, with_private, profile: Self { settings, always, lead: None, ..*self } };
        lead
    }

    /// Like [`lend`](Self::lend), but of its subject's profile if it follows one.
    pub(crate) fn lend_eyes(&self, own: ViewerId, with_private: bool, spare: Option<Box<Lead>>) -> Box<Lead> {
        let Some(lead) = &self.lead else { return self.lend(own, with_private, spare) };
        lead.profile.lend(lead.subject, with_private && lead.with_private, spare)
    }

    /// Goes back to its own eyes.
    pub(crate) fn take_lead(&mut self) -> Option<Box<Lead>> {
        self.requests.identify = true;
        self.lead.take()
    }

    /// Follows [`take_lead`](Self::take_lead).
    pub(crate) fn set_lead(&mut self, lead: Box<Lead>) {
        self.requests.pass |= lead.profile.requests.pass;
        self.requests.revalidate |= lead.profile.requests.revalidate;
        self.lead = Some(lead);
    }

    pub(crate) fn identify(&self, viewer: ViewerId, world: &World) -> Identity {
        let own = self.identify_alone(viewer, world);
        let Some(lead) = &self.lead else { return own };
        let theirs = lead.profile.identify_alone(viewer, world);
        let credentials = if lead.with_private { theirs.credentials } else { own.credentials };
        Identity { subject: Some(lead.subject), credentials, ..theirs }
    }

    fn identify_alone(&self, viewer: ViewerId, world: &World) -> Identity {
        let pawn = self.pawn.and_then(|pawn| world.row(pawn).ok());
        let of_pawn = pawn.map(|pawn| &world.properties[pawn]).map(|it| (it.scope, it.ties.party, it.guild));
        let (scope, party, guild) = of_pawn.unwrap_or((self.settings.scope.unwrap_or_default(), 0, 0));
        let credentials =
            Credentials { pawn, player: self.player, clearance: self.settings.clearance, party };
        Identity { viewer, subject: None, credentials, sight: credentials, scope, guild }
    }

    /// Begins a tick: brings `identity` up to date, and takes the requests, with those that follow from that.
    #[inline]
    pub(crate) fn refresh(&mut self, frame: &Frame<'_>, identity: &mut Identity) -> Requests {
        let (mut requests, pawn) = (std::mem::take(&mut self.requests), identity.sight.pawn);
        if requests.identify || pawn.is_some_and(|pawn| frame.has_news(pawn)) {
            let now = self.identify(identity.viewer, frame.world);
            let has_changed = std::mem::replace(identity, now) != now;
            let teleported = pawn.is_some_and(|pawn| frame.world.is_displaced(pawn));
            self.settings.scope = Some(self.identify_alone(identity.viewer, frame.world).scope);
            requests.pass |= has_changed || teleported;
            requests.revalidate |= has_changed;
        }
        requests
    }

    /// Finds where its foci and its camera hint stand.
    #[inline]
    pub(crate) fn look(&self, world: &World, identity: &Identity, vantages: &mut Vec<Vantage>) {
        let (pawn, reach) =
            (identity.sight.pawn.map(|pawn| world.anchor(pawn)), world.config.interest.camera_reach);
        let Self { settings, camera_hint, .. } = self.eyes();
        vantages.clear();
        settings.foci().iter().filter_map(|focus| focus.vantage(pawn)).for_each(|it| vantages.push(it));
        if let Some(hint) = *camera_hint
            && reach > 0.0
            && let Some(from) = pawn.or_else(|| Some(vantages.first()?.nearest_to(hint)))
        {
            let share = (reach / distance_squared(hint, from).sqrt()).min(1.0);
            vantages.push(Vantage::at([0, 1, 2].map(|axis| from[axis] + (hint[axis] - from[axis]) * share)));
        }
    }
}
