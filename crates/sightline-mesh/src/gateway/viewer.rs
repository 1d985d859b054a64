//! A player's viewer: setting it up as the game says, and subscribing to what it looks at.

use sightline::copy::{Standing, ViewChanges};
use sightline::{Entity, IntervalCap, NetId, PlayerId, Result, Scope, Server, ViewerId, ViewerRef, World};

use super::hearing::Standings;
use crate::config::MeshConfig;
use crate::message::{PlayerSettings, ViewerSetup};
use crate::mirror::Mirror;
use crate::topic::{DISTRICT, REGION, Squares, Topic};

/// The entities that a viewer's setup names by net id, as far as this gateway has them.
#[derive(Debug, Default, PartialEq)]
struct Handles {
    pawn: Option<Entity>,
    target: Option<Entity>,
    always: Vec<Entity>,
    opponents: Vec<Entity>,
    intervals: Vec<(Entity, IntervalCap)>,
}

/// What one focus needs.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Coverage {
    regions: Squares,
    districts: Squares,
    scale: u16,
}

#[derive(Debug)]
pub(super) struct Viewer {
    pub(super) id: ViewerId,
    /// What the server's viewer was last given.
    settings: PlayerSettings,
    handles: Handles,
    subscribed: Option<(Scope, Vec<Coverage>)>,
    pub(super) standings: Standings,
    /// The tick as of which the player's worker knows what it holds.
    reported: Option<u64>,
    /// The camera hint that that worker is known to have.
    reported_hint: Option<Option<[f64; 3]>>,
}

impl Viewer {
    /// Takes over one of the server's viewers, as a spectator until the game says otherwise.
    pub(super) fn new(id: ViewerId, player: PlayerId, server: &mut Server) -> Result<Self> {
        // A listener resumes a player with its last pawn, which the game may have taken away since.
        let scope = server.viewer(id)?.pawn().and_then(|pawn| server.world().scope(pawn).ok());
        let mut viewer = server.viewer_mut(id)?;
        viewer.set_player(Some(player));
        viewer.set_pawn(None)?;
        viewer.set_scope(scope.unwrap_or(Scope::PUBLIC));
        let (settings, handles, subscribed, standings, reported, reported_hint) = Default::default();
        Ok(Self { id, settings, handles, subscribed, standings, reported, reported_hint })
    }

    pub(super) fn apply(&mut self, setup: &ViewerSetup, mirror: &Mirror, server: &mut Server) -> Result<()> {
        if setup.settings != self.settings {
            let former = std::mem::replace(&mut self.settings, setup.settings.clone());
            self.subscribed = None;
            self.apply_settings(&former, server)?;
        }
        let PlayerSettings { target, always, opponents, intervals, .. } = &setup.settings;
        let find = |net_id: &_| mirror.entity(*net_id);
        let handles = Handles {
            pawn: setup.pawn.as_ref().and_then(find),
            target: target.as_ref().and_then(find),
            always: always.iter().filter_map(find).collect(),
            opponents: opponents.iter().filter_map(find).collect(),
            intervals: intervals.iter().filter_map(|(net_id, &cap)| Some((find(net_id)?, cap))).collect(),
        };
        if handles != self.handles {
            let former = std::mem::replace(&mut self.handles, handles);
            self.apply_handles(&former, server)?;
        }
        // Another player's viewer may have ended a fight that this one still has.
        self.handles.set_fighting(server.world_mut(), true);
        Ok(())
    }

    /// `subject` is the stand-in for whomever the setup follows, if there is one.
    pub(super) fn follow(
        &self,
        setup: &ViewerSetup,
        subject: Option<ViewerId>,
        server: &mut Server,
    ) -> Result<()> {
        match setup.settings.follows.zip(subject) {
            Some((follows, subject)) if follows.with_private => server.follow_with_private(self.id, subject),
            _ => server.follow(self.id, subject),
        }
    }

    /// Notes what it may see from the workers' `tick` on. For a follower, that is what its subject may.
    pub(super) fn note_standing(
        &mut self,
        tick: u64,
        player: PlayerId,
        pawn: Option<NetId>,
        server: &Server,
    ) {
        let subject = server.followed(self.id);
        let Ok(viewer) = server.viewer(subject.unwrap_or(self.id)) else { return };
        let (player, pawn) = match subject.and(viewer.player()) {
            Some(subject) => (subject, viewer.pawn().and_then(|pawn| server.world().net_id(pawn).ok())),
            None => (player, pawn),
        };
        // Until the next tick, a viewer that has stopped following still tells of its subject's scope.
        let scope = viewer.pawn().and_then(|pawn| server.world().scope(pawn).ok()).unwrap_or(viewer.scope());
        let party = viewer.pawn().and_then(|pawn| server.world().party(pawn).ok()).unwrap_or(0);
        self.standings.note(tick, Standing { player, scope, pawn, party, clearance: viewer.clearance() });
    }

    /// What its worker doesn't know yet of what it holds.
    pub(super) fn report(&mut self, server: &Server) -> Option<ViewChanges> {
        let (viewer, tick) = (server.viewer(self.id).ok()?, server.world().tick());
        let before = self.reported.replace(tick);
        let is_whole = before.is_none_or(|before| before + 1 != tick);
        (before != Some(tick)).then(|| viewer.view_changes(is_whole)).filter(|changes| !changes.is_empty())
    }

    /// Its camera hint, if its worker doesn't know that yet.
    pub(super) fn report_camera_hint(&mut self, server: &Server) -> Option<Option<[f64; 3]>> {
        let hint = server.viewer(self.id).ok()?.camera_hint();
        (self.reported_hint.replace(hint) != Some(hint)).then_some(hint)
    }

    /// The player has come to a worker that knows nothing of its view.
    pub(super) fn report_anew(&mut self) {
        (self.reported, self.reported_hint) = (None, None);
    }

    /// Fights are set on the world, so they would outlast the viewer.
    pub(super) fn end_fights(&self, world: &mut World) {
        self.handles.set_fighting(world, false);
    }

    /// Names the topics that the viewer needs, if they have changed or it is time to `renew` them.
    pub(super) fn subscribe(
        &mut self,
        viewer: ViewerRef<'_>,
        config: &MeshConfig,
        renew: bool,
        mut want: impl FnMut(Topic),
    ) {
        let (scope, margin) = (viewer.scope(), config.subscription_margin);
        let coverage = viewer.vantages().map(|vantage| {
            let bounds = [vantage.min, vantage.max].map(|[x, _, z]| [x, z]);
            let reach = config.regional_range() * vantage.scale.max(1.0) + config.engine.interest.exit_margin;
            Coverage {
                regions: Squares::around(bounds, reach + margin, REGION),
                districts: Squares::around(bounds, margin, DISTRICT),
                scale: vantage.scale.ceil() as u16,
            }
        });
        let needed = (scope, coverage.collect());
        if !renew && self.subscribed.as_ref() == Some(&needed) {
            return;
        }
        for &Coverage { regions, districts, scale } in &self.subscribed.insert(needed).1 {
            regions.topics(scope, |region| Topic::Region(scope, region), &mut want);
            districts.topics(scope, |district| Topic::Focus { scope, district, scale }, &mut want);
        }
        want(Topic::Announcements(scope));
        self.settings.always.iter().chain(&self.settings.target).for_each(|&id| want(Topic::Entity(id)));
    }

    fn apply_settings(&self, former: &PlayerSettings, server: &mut Server) -> Result<()> {
        match self.settings.recording {
            recording if recording == former.recording => {}
            (seconds, false) => server.record(self.id, seconds)?,
            (seconds, true) => server.record_with_private(self.id, seconds)?,
        }
        let (new, old, config) = (&self.settings.own, &former.own, server.config());
        let (budget, size) = (new.byte_budget(config), new.max_datagram_size(config));
        let mut viewer = server.viewer_mut(self.id)?;
        if new.clearance != old.clearance {
            viewer.set_clearance(new.clearance);
        }
        if self.settings.revalidations != former.revalidations {
            viewer.revalidate();
        }
        if let Some(scope) = new.scope.filter(|_| new.scope != old.scope) {
            viewer.set_scope(scope);
        }
        viewer.set_sees_through_walls(new.sees_through_walls);
        viewer.set_max_datagram_size(size)?;
        viewer.set_byte_budget(budget)?;
        viewer.set_ability_range(new.ability_range())?;
        viewer.set_foci(new.foci())
    }

    fn apply_handles(&self, former: &Handles, server: &mut Server) -> Result<()> {
        let mut viewer = server.viewer_mut(self.id)?;
        viewer.set_pawn(self.handles.pawn)?;
        viewer.set_target(self.handles.target)?;
        viewer.set_always(&self.handles.always)?;
        for &(entity, _) in &former.intervals {
            // It fails only for a despawned entity, whose interval is gone already.
            let _ = viewer.set_interval(entity, 1);
        }
        for &(entity, cap) in &self.handles.intervals {
            viewer.set_interval_with_origin(entity, cap.interval, cap.origin)?;
        }
        former.set_fighting(server.world_mut(), false);
        Ok(())
    }
}

impl Handles {
    fn set_fighting(&self, world: &mut World, fighting: bool) {
        let Some(pawn) = self.pawn else { return };
        for &opponent in &self.opponents {
            // It fails only for a despawned entity, whose fights are over already.
            let _ = world.set_fighting(pawn, opponent, fighting);
        }
    }
}
