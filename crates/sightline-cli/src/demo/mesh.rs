//! The demo as a mesh. The first gateway runs here, with the page and the inspector. The other nodes are
//! threads, or with etcd processes.

mod crew;
mod game;
mod process;

use std::time::{Duration, Instant};

use sightline::{Entity, Scope};
use sightline_mesh::{Gateway, GatewayHost, MeshConfig, Zone};
use sightline_net::inspector::{self, Annotations, Inspector, InspectorOptions};
use sightline_net::{Admission, Certificate, Listener, ListenerOptions, Target, Trust};

use self::crew::Crew;
pub(crate) use self::process::run_worker;
use super::bots::{Bots, Tally};
use super::figures::{Figures, TickTimes};
use super::{DemoArgs, arena, open_port};
use crate::failure::Failure;

/// The island is four zones, which meet at the banker.
pub(crate) fn mesh_config() -> MeshConfig {
    let mut config = MeshConfig::new(arena::config());
    (config.zone_size, config.handover_margin, config.ghost_reach) = (128.0, 4.0, 48.0);
    let tiles = [[0, 0], [-1, 0], [0, -1], [-1, -1]];
    config.standing_zones = tiles.map(|tile| Zone { scope: Scope::PUBLIC, tile: Some(tile) }).into();
    config
}

pub(super) fn run(args: &DemoArgs) -> Result<Figures, Failure> {
    let mut inspector = Inspector::bind(InspectorOptions::new())?;
    let (listener, page) = open_port(args.port, &inspector.url())?;
    let (address, hash) = (listener.address(), listener.certificate_hash());
    let mut targets = vec![target_of(&listener)?];
    let (mut crew, mut gateway) = Crew::start(args, listener)?;
    targets.append(&mut crew.targets);
    let (page, inspect) = (page.address(), inspector.url());
    args.announce(&format!(
        "Play           http://{page}/\nInspect        {inspect}\nNative clients {address} --pin {hash}"
    ))?;

    let (total, shares) = (args.bots as usize, targets.len());
    let start = |(at, target)| Bots::start(target, total * at / shares..total * (at + 1) / shares);
    let bots = targets.into_iter().enumerate().map(start).collect::<Result<Vec<_>, _>>()?;
    let tick_times = play(&mut gateway, &mut inspector, args.duration());
    let tally =
        bots.into_iter().try_fold(Tally::default(), |tally, bots| bots.stop().map(|more| tally.plus(more)));
    Ok(Figures::new(tally?, &tick_times?).with_handovers(crew.finish()?))
}

fn listen() -> sightline_net::Result<Listener> {
    Listener::bind(ListenerOptions::new(Certificate::generate()?, Admission::open()))
}

fn target_of(listener: &Listener) -> sightline_net::Result<Target> {
    Target::new(&listener.address().to_string(), &Trust::pinned(listener.certificate_hash()))
}

fn play(host: &mut GatewayHost, inspector: &mut Inspector, duration: Duration) -> Result<TickTimes, Failure> {
    let (start, config, mut tick_times) = (Instant::now(), mesh_config(), TickTimes::new());
    while start.elapsed() < duration {
        let time = host.tick()?;
        tick_times.record(time);
        inspector.observe(host.gateway().server(), time, &Map(host.gateway(), &config));
    }
    Ok(tick_times)
}

/// Names, and zones with their owners.
struct Map<'a>(&'a Gateway, &'a MeshConfig);

impl Annotations for Map<'_> {
    fn entity_label(&self, entity: Entity) -> Option<String> {
        arena::name_of(self.0.server().world(), entity)
    }

    fn zones(&self, scope: Scope) -> Vec<inspector::Zone> {
        let zones = self.0.assignment().zones.iter().filter(|(zone, _)| zone.scope == scope);
        let drawn = zones.filter_map(|(&zone, tenure)| Some((self.1.bounds(zone)?, tenure.owner)));
        drawn.map(|([min, max], owner)| inspector::Zone::new(min, max, format!("worker {owner}"))).collect()
    }
}
