//! A player's viewer: setting it up as the game says, and subscribing to what it looks at.

use std::collections::BTreeSet;

use sightline::{Entity, Focus, NetId, Origin, Scope, Server, ViewerId, ViewerRef, World};

use crate::MeshConfig;
use crate::message::Outlook;
use crate::mirror::Mirror;
use crate::topic::{DISTRICT, REGION, Squares, Topic};
use crate::view::View;

/// The entities that an outlook names, as far as this gateway has them.
#[derive(Debug, Default, PartialEq)]
struct Cast {
    pawn: Option<Entity>,
    target: Option<Entity>,
    always: Vec<Entity>,
    opponents: Vec<Entity>,
    intervals: Vec<(Entity, (u8, Origin))>,
}

impl Cast {
    fn set_fighting(&self, world: &mut World, fighting: bool) {
        let Some(pawn) = self.pawn else { return };
        for &opponent in &self.opponents {
            // A fight with one who has been despawned is over already.
            let _ = world.set_fighting(pawn, opponent, fighting);
        }
    }
}

/// What one focus needs.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Field {
    regions: Squares,
    districts: Squares,
    scale: u16,
}

#[derive(Debug)]
pub(super) struct Attachment {
    pub(super) viewer: ViewerId,
    view: View,
    cast: Cast,
    /// What was last subscribed to for it.
    fields: Option<(Scope, Vec<Field>)>,
}

impl Attachment {
    pub(super) fn new(viewer: ViewerId) -> Self {
        Self { viewer, view: View::default(), cast: Cast::default(), fields: None }
    }

    /// Brings the viewer's settings up to date.
    pub(super) fn follow(
        &mut self,
        outlook: &Outlook,
        mirror: &Mirror,
        server: &mut Server,
    ) -> sightline::Result<()> {
        let Outlook { pawn, view } = outlook;
        if *view != self.view {
            let former = std::mem::replace(&mut self.view, view.clone());
            self.fields = None;
            self.adjust(&former, server)?;
        }
        let one = |net_id: Option<NetId>| mirror.entity(net_id?);
        let all = |net_ids: &BTreeSet<NetId>| net_ids.iter().filter_map(|&id| mirror.entity(id)).collect();
        let cast = Cast {
            pawn: one(*pawn),
            target: one(view.target),
            always: all(&view.always),
            opponents: all(&view.opponents),
            intervals: view
                .intervals
                .iter()
                .filter_map(|(&id, &cap)| Some((mirror.entity(id)?, cap)))
                .collect(),
        };
        if cast != self.cast {
            let former = std::mem::replace(&mut self.cast, cast);
            self.recast(&former, server)?;
        }
        // Another player's viewer may have ended a fight that this one still has.
        self.cast.set_fighting(server.world_mut(), true);
        Ok(())
    }

    /// Ends the fights that it has set, which outlast a viewer.
    pub(super) fn detach(self, world: &mut World) {
        self.cast.set_fighting(world, false);
    }

    /// Names the topics that the viewer needs, if they have changed or are to be `renewed`.
    pub(super) fn want(
        &mut self,
        viewer: ViewerRef<'_>,
        config: &MeshConfig,
        renewed: bool,
        mut want: impl FnMut(Topic),
    ) {
        let (scope, margin) = (viewer.scope(), config.subscription_margin);
        let fields = viewer.vantages().map(|vantage| {
            let bounds = [vantage.min, vantage.max].map(|[x, _, z]| [x, z]);
            let reach = config.regional_range() * vantage.scale.max(1.0) + config.engine.interest.exit_margin;
            Field {
                regions: Squares::around(bounds, reach + margin, REGION),
                districts: Squares::around(bounds, margin, DISTRICT),
                scale: vantage.scale.ceil() as u16,
            }
        });
        let fields = (scope, fields.collect());
        if !renewed && self.fields.as_ref() == Some(&fields) {
            return;
        }
        for &Field { regions, districts, scale } in &self.fields.insert(fields).1 {
            regions.topics(scope, |region| Topic::Region(scope, region), &mut want);
            districts.topics(scope, |district| Topic::Focus { scope, district, scale }, &mut want);
        }
        want(Topic::Announcements(scope));
        self.view.always.iter().chain(&self.view.target).for_each(|&net_id| want(Topic::Entity(net_id)));
    }

    /// Sets only what has changed, since the listener too adjusts the budget and the datagram size.
    fn adjust(&self, former: &View, server: &mut Server) -> sightline::Result<()> {
        let usual = &server.config().streaming;
        let (usual_budget, usual_size) = (usual.bytes_per_second, usual.max_datagram_size);
        let (view, mut viewer) = (&self.view, server.viewer_mut(self.viewer)?);
        if view.clearance != former.clearance {
            viewer.set_clearance(view.clearance);
        }
        if view.revalidations != former.revalidations {
            viewer.revalidate();
        }
        if let Some(scope) = view.scope.filter(|_| view.scope != former.scope) {
            viewer.set_scope(scope);
        }
        if view.byte_budget != former.byte_budget {
            viewer.set_byte_budget(view.byte_budget.unwrap_or(usual_budget))?;
        }
        if view.max_datagram_size != former.max_datagram_size {
            viewer.set_max_datagram_size(view.max_datagram_size.unwrap_or(usual_size))?;
        }
        viewer.set_ability_range(view.ability_range)?;
        viewer.set_foci(view.foci.as_deref().unwrap_or(&[Focus::PAWN]))
    }

    fn recast(&self, former: &Cast, server: &mut Server) -> sightline::Result<()> {
        let mut viewer = server.viewer_mut(self.viewer)?;
        viewer.set_pawn(self.cast.pawn)?;
        viewer.set_target(self.cast.target)?;
        viewer.set_always(&self.cast.always)?;
        for &(entity, _) in &former.intervals {
            // That of one who has been despawned is gone already.
            let _ = viewer.set_interval(entity, 1);
        }
        for &(entity, (interval, origin)) in &self.cast.intervals {
            viewer.set_interval_with_origin(entity, interval, origin)?;
        }
        former.set_fighting(server.world_mut(), false);
        Ok(())
    }
}
