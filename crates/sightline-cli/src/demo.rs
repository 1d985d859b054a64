//! `sightline demo`: a small game on a real server, with bots, and a page from which a person joins.

mod arena;
mod args;
mod bots;
mod figures;
mod host;
mod page;

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use sightline_net::http::Routes;
use sightline_net::inspector::{Inspector, InspectorOptions};
use sightline_net::{Admission, Certificate, Listener, Options, Target, Trust};

use self::arena::TICK_RATE;
pub(crate) use self::args::DemoArgs;
use self::bots::Bots;
use self::figures::{Figures, TickTimes};
use self::host::Host;
use crate::failure::Failure;
use crate::metronome::Metronome;
use crate::terminal;

pub(crate) fn run(args: &DemoArgs) -> Result<(), Failure> {
    let options = Options::new(Certificate::generate()?, Admission::open());
    let listener = Listener::bind(options.address((Ipv4Addr::LOCALHOST, args.port)))?;
    let (address, hash) = (listener.address(), listener.certificate_hash());
    let inspector = Inspector::bind(InspectorOptions::new())?;
    let page = page::serve(address, hash, &inspector.url(), Routes::new().monitoring(listener.metrics()))?;
    args.announce(&format!(
        "Play           http://{}/\nInspect        {}\nNative clients {address} --pin {hash}",
        page.address(),
        inspector.url()
    ))?;

    let mut host = Host::new(listener, inspector)?;
    let bots = Bots::start(Target::new(&address.to_string(), &Trust::pinned(hash))?, args.bots as usize)?;
    let tick_times = play(&mut host, args.duration());
    let figures = Figures::new(bots.stop()?, &tick_times?);
    terminal::print(&if args.json { figures.json() } else { figures.table() })?;
    figures.verdict()
}

fn play(host: &mut Host, duration: Duration) -> Result<TickTimes, Failure> {
    let (start, mut metronome, mut tick_times) = (Instant::now(), Metronome::start(), TickTimes::new());
    while start.elapsed() < duration {
        let now = start.elapsed();
        host.tick(now)?;
        tick_times.record(start.elapsed() - now);
        metronome.wait(TICK_RATE);
    }
    Ok(tick_times)
}
