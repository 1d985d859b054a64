//! `sightline demo`: a small game on a real server, with bots, and a page from which a person joins.

mod arena;
mod args;
mod bots;
mod figures;
mod host;
mod mesh;
mod page;

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sightline_net::http::{HttpServer, Routes};
use sightline_net::inspector::{Inspector, InspectorOptions};
use sightline_net::{Admission, Certificate, Error, Listener, ListenerOptions, Target, Trust};

use self::arena::TICK_RATE;
pub(crate) use self::args::DemoArgs;
use self::bots::Bots;
use self::figures::{Figures, TickTimes};
use self::host::Host;
pub(crate) use self::mesh::{mesh_config, run_worker};
use crate::failure::Failure;
use crate::metronome::Metronome;
use crate::{signals, terminal};

pub(crate) fn run(args: &DemoArgs) -> Result<(), Failure> {
    let is_mesh = args.workers.is_some() || args.gateways.is_some() || args.etcd.is_some();
    let stop = signals::stop_flag()?;
    let figures = if is_mesh { mesh::run(args, &stop)? } else { run_alone(args, &stop)? };
    terminal::print(&if args.json { figures.json() } else { figures.table() })?;
    figures.verdict()
}

fn run_alone(args: &DemoArgs, stop: &AtomicBool) -> Result<Figures, Failure> {
    let inspector = Inspector::bind(InspectorOptions::new())?;
    let (listener, page) = open_port(args.port, &inspector.url())?;
    let (address, hash) = (listener.address(), listener.certificate_hash());
    args.announce(&format!(
        "Play           http://{}/\nInspect        {}\nNative clients {address} --pin {hash}",
        page.address(),
        inspector.url()
    ))?;

    let mut host = Host::new(listener, inspector)?;
    let bots = Bots::start(Target::new(&address.to_string(), &Trust::pinned(hash))?, 0..args.bots as usize)?;
    let tick_times = play(&mut host, args.duration(), stop);
    Ok(Figures::new(bots.stop()?, &tick_times?))
}

/// Opens one port for both the game, over UDP, and the page, over TCP.
fn open_port(port: u16, inspector: &str) -> Result<(Listener, HttpServer), Error> {
    let open = || {
        let options = ListenerOptions::new(Certificate::generate()?, Admission::open());
        let listener = Listener::bind(options.address((Ipv4Addr::LOCALHOST, port)))?;
        let routes = Routes::new().monitoring(listener.metrics());
        let page = page::serve(listener.address(), listener.certificate_hash(), inspector, routes)?;
        Ok((listener, page))
    };
    // A port that the system finds free for UDP may be taken for TCP.
    for _ in 0..8 {
        match open() {
            Err(Error::AddressInUse(_)) if port == 0 => {}
            outcome => return outcome,
        }
    }
    open()
}

fn play(host: &mut Host, duration: Duration, stop: &AtomicBool) -> Result<TickTimes, Failure> {
    let (start, mut metronome, mut tick_times) = (Instant::now(), Metronome::start(), TickTimes::new());
    while start.elapsed() < duration && !stop.load(Ordering::Relaxed) {
        let now = start.elapsed();
        host.tick(now)?;
        tick_times.record(start.elapsed() - now);
        metronome.wait(TICK_RATE);
    }
    Ok(tick_times)
}
