//! What the inspector draws over a gateway's world.

use sightline::{Entity, Scope, ViewerRef, World};
use sightline_mesh::{Gateway, MeshConfig};
use sightline_net::inspector::{Annotations, Outline};

/// Zones with their owners, and the game's names for entities.
pub(crate) struct Overlay<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) config: &'a MeshConfig,
    pub(crate) label: fn(&World, Entity) -> Option<String>,
    pub(crate) is_bot: fn(&World, ViewerRef<'_>) -> bool,
}

impl Annotations for Overlay<'_> {
    fn entity_label(&self, entity: Entity) -> Option<String> {
        (self.label)(self.gateway.server().world(), entity)
    }

    fn is_bot(&self, viewer: ViewerRef<'_>) -> bool {
        (self.is_bot)(self.gateway.server().world(), viewer)
    }

    fn outlines(&self, scope: Scope) -> Vec<Outline> {
        let zones = self.gateway.assignment().zones.iter().filter(|(zone, _)| zone.scope == scope);
        let drawn = zones.filter_map(|(&zone, tenure)| Some((self.config.bounds(zone)?, tenure.owner)));
        drawn.map(|([min, max], owner)| Outline::new(min, max, format!("worker {owner}"))).collect()
    }
}
