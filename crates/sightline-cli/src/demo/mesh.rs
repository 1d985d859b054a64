//! The demo as a mesh. The first gateway runs here, with the page and the inspector. The other nodes are
//! threads, or with etcd processes.

mod crew;
mod game;
mod process;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sightline::Scope;
use sightline_mesh::{GatewayHost, MeshConfig, Zone};
use sightline_net::inspector::{Inspector, InspectorOptions};
use sightline_net::{Admission, Certificate, Listener, ListenerOptions, Target, Trust};

use self::crew::Crew;
pub(crate) use self::process::run_worker;
use super::bots::{Bots, Tally, is_bot};
use super::figures::{Figures, TickTimes};
use super::{DemoArgs, arena, open_port};
use crate::failure::Failure;
use crate::mesh::Map;

/// The island is four zones, which meet at the banker.
pub(crate) fn mesh_config() -> MeshConfig {
    let mut config = MeshConfig::new(arena::config());
    (config.zone_size, config.handover_margin, config.ghost_reach) = (128.0, 4.0, 48.0);
    let tiles = [[0, 0], [-1, 0], [0, -1], [-1, -1]];
    config.standing_zones = tiles.map(|tile| Zone { scope: Scope::PUBLIC, tile: Some(tile) }).into();
    config
}

pub(super) fn run(args: &DemoArgs, stop: &AtomicBool) -> Result<Figures, Failure> {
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
    let tick_times = play(&mut gateway, &mut inspector, args.duration(), stop);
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

fn play(
    host: &mut GatewayHost,
    inspector: &mut Inspector,
    duration: Duration,
    stop: &AtomicBool,
) -> Result<TickTimes, Failure> {
    let (start, config, mut tick_times) = (Instant::now(), mesh_config(), TickTimes::new());
    while start.elapsed() < duration && !stop.load(Ordering::Relaxed) {
        let time = host.tick()?;
        tick_times.record(time);
        inspector.observe(
            host.gateway().server(),
            time,
            &Map { gateway: host.gateway(), config: &config, label: arena::name_of, is_bot },
        );
    }
    Ok(tick_times)
}
