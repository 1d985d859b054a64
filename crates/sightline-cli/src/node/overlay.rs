//! What the inspector draws over a gateway's world.

use sightline::{Entity, Scope, ViewerRef, World};
use sightline_mesh::{Gateway, MeshConfig};
use sightline_net::inspector::{Annotations, Outline};

/// The parts of zones with their owners, and the game's names for entities.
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
        let mesh = self.gateway.assignment();
        let zones = mesh.zones.keys().filter(|zone| zone.scope == scope);
        let parts = zones.flat_map(|&zone| mesh.parts(zone, self.config));
        let outline = |owner, [min, max]: [[f64; 2]; 2]| Outline::new(min, max, format!("worker {owner}"));
        parts.filter_map(|(owner, bounds)| Some(outline(owner, bounds?))).collect()
    }
}
