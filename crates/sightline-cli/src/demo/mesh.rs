//! The demo as a mesh. The first gateway runs here, with the page and the inspector. The other nodes are
//! threads, or with etcd processes.

mod game;
mod nodes;
mod process;

use std::time::Duration;

use sightline::Scope;
use sightline_mesh::{GatewayHost, MeshConfig, Zone};
use sightline_net::inspector::Inspector;

pub(super) use self::nodes::Nodes;
pub(crate) use self::process::run_worker;
use super::bots::is_bot;
use super::{Host, arena};
use crate::failure::Failure;
use crate::node::Overlay;

/// The island is four zones, which meet at the banker.
pub(crate) fn mesh_config() -> MeshConfig {
    let mut config = MeshConfig::new(arena::config());
    (config.zone_size, config.handover_margin, config.ghost_reach) = (128.0, 4.0, 48.0);
    let tiles = [[0, 0], [-1, 0], [0, -1], [-1, -1]];
    config.standing_zones = tiles.map(|tile| Zone { scope: Scope::PUBLIC, tile: Some(tile) }).into();
    config
}

pub(super) struct MeshHost {
    host: GatewayHost,
    inspector: Inspector,
    config: MeshConfig,
}

impl MeshHost {
    pub(super) fn new(host: GatewayHost, inspector: Inspector) -> Self {
        Self { host, inspector, config: mesh_config() }
    }
}

impl Host for MeshHost {
    fn tick(&mut self) -> Result<Duration, Failure> {
        let (time, gateway) = (self.host.tick()?, self.host.gateway());
        let overlay = Overlay { gateway, config: &self.config, label: arena::name_of, is_bot };
        self.inspector.observe(gateway.server(), time, &overlay);
        Ok(time)
    }
}
