//! `sightline demo`: a small game on a real server, with bots, and a page from which a person joins.

mod arena;
mod args;
mod bots;
mod figures;
mod host;
mod kill_cam;
mod mesh;
mod page;

use std::net::Ipv4Addr;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use sightline_net::inspector::{Inspector, InspectorOptions};
use sightline_net::{
    Admission, Certificate, Error, Listener, ListenerOptions, Target, Trust, WebSocketOptions,
};

pub(crate) use self::args::{CrowdArgs, DemoArgs};
use self::bots::Bots;
use self::figures::Figures;
use self::host::SingleHost;
use self::mesh::Nodes;
pub(crate) use self::mesh::{mesh_config, run_worker};
use crate::failure::Failure;
use crate::node::Overlay;
use crate::{signals, terminal};

pub(crate) fn run(args: &DemoArgs) -> Result<(), Failure> {
    let is_mesh = args.workers.is_some() || args.gateways.is_some() || args.etcd.is_some();
    let (stop, mut inspector) = (signals::stop_flag()?, Inspector::bind(InspectorOptions::new())?);
    let island = args.crowd.island();
    let listener = listen(args.port)?;
    page::serve(island, &listener, &inspector.url())?;
    let (addresses, target) = (addresses(&listener, &inspector), target_of(&listener)?);
    let mut nodes = Nodes::default();
    // Either plays one tick in real time, and returns how long its work took.
    let mut tick: Box<dyn FnMut() -> Result<Duration, Failure>> = if is_mesh {
        let (mut host, config) = (nodes.start(args, listener)?, mesh_config(&args.crowd, None));
        Box::new(move || {
            let (time, gateway) = (host.tick()?, host.gateway());
            let overlay = Overlay { gateway, config: &config, label: arena::name_of, is_bot: bots::is_bot };
            inspector.observe(gateway.server(), time, &overlay);
            Ok(time)
        })
    } else {
        let mut host = SingleHost::new(island, listener, inspector)?;
        Box::new(move || Ok(host.tick()?))
    };
    match args.json {
        // Standard output is kept for the JSON.
        true => terminal::note(&addresses),
        false => terminal::print(&addresses)?,
    }

    let targets = [target].into_iter().chain(nodes.targets.clone());
    let targets: Vec<_> = targets.map(|target| target.transport(args.transport)).collect();
    let bots = Bots::start(island, &targets, args.bots as usize)?;
    let mut tick_micros = Histogram::new_with_max(60_000_000, 3).expect("the bounds are valid");
    let start = Instant::now();
    while args.seconds.is_none_or(|limit| start.elapsed() < limit) && !stop.load(Ordering::Relaxed) {
        tick_micros.saturating_record(tick()?.as_micros() as u64);
    }

    let figures = Figures::new(bots.stop()?, &tick_micros, is_mesh.then_some(nodes.finish()?));
    terminal::print_as(args.json, &figures, &figures.table())?;
    figures.check()
}

fn addresses(listener: &Listener, inspector: &Inspector) -> String {
    let (address, hash, inspect) = (listener.address(), listener.certificate_hash(), inspector.url());
    format!(
        "Play           http://{address}/\nInspect        {inspect}\nNative clients {address} --pin {hash}"
    )
}

/// Admits anyone, on loopback.
fn listen(port: u16) -> Result<Listener, Error> {
    let options = ListenerOptions::new(Certificate::generate()?, Admission::open());
    Listener::bind(options.websocket(WebSocketOptions::development()).address((Ipv4Addr::LOCALHOST, port)))
}

fn target_of(listener: &Listener) -> Result<Target, Error> {
    Target::new(&listener.address().to_string(), &Trust::pinned(listener.certificate_hash()))
}
