//! How the island is cut into zones.

use sightline::{On, Scope};
use sightline_mesh::{MeshConfig, Zone};

use crate::demo::arena::{self, Island};

/// The zones reach this far out to sea, where the titan wades.
const OFFSHORE: f64 = 18.0;

/// The arena is four zones, which meet at the banker. A battlefield is one, which the workers divide as the fighting
/// makes it hot. `origin` moves the zones.
pub(super) fn island_config(island: Island, origin: Option<[f64; 2]>) -> MeshConfig {
    let (mut config, reach) = (MeshConfig::new(arena::config(island)), island.radius() + OFFSHORE);
    (config.zone_size, config.handover_margin, config.ghost_reach) = (reach, 4.0, 48.0);
    config.walls.extend(island.walls().expect("the keep is a valid level").map(|walls| (On::World, walls)));
    if island.crowd() > 0 {
        (config.zone_size, config.zone_origin) = (2.0 * reach, [-reach; 2]);
    }
    config.zone_origin = origin.unwrap_or(config.zone_origin);
    let corner = |at| config.zone_at(Scope::PUBLIC, [at; 3]).tile.unwrap_or_default();
    let [low, high] = [1.0 - reach, reach - 1.0].map(corner);
    let tiles = (low[0]..=high[0]).flat_map(|x| (low[1]..=high[1]).map(move |z| [x, z]));
    config.standing_zones = tiles.map(|tile| Zone { scope: Scope::PUBLIC, tile: Some(tile) }).collect();
    config
}
