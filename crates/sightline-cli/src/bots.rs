//! `sightline bots`: many clients from one thread, as a load for a server.

mod args;
mod bot;
mod results;

use std::sync::atomic::Ordering;
use std::time::Duration;

use sightline_net::{Fleet, Status};

pub(crate) use self::args::BotsArgs;
use self::bot::Bot;
use self::results::Results;
use crate::failure::Failure;
use crate::ticker::Ticker;
use crate::{signals, terminal};

/// Bots take turns in this many groups, as real clients don't all answer at the same instant of a tick.
pub(crate) const PHASES: u32 = 8;
/// A server takes no more than this from one address, by default.
const MAX_CONNECTING: usize = 512;
const CONNECTS_PER_PHASE: usize = 8;
/// Until a server has said what its rate is.
const ASSUMED_TICK_RATE: u32 = 30;

pub(crate) fn run(args: &BotsArgs) -> Result<(), Failure> {
    let results = play(args)?;
    terminal::print_as(args.json, &results, &results.table())?;
    results.check()
}

fn play(args: &BotsArgs) -> Result<Results, Failure> {
    let (mut fleet, key) = (Fleet::new(&args.target()?), args.key()?);
    let stop = signals::stop_flag()?;
    let (count, mut bots) = (args.count as usize, Vec::<Bot>::new());
    let mut ticker = Ticker::start();
    let progress = terminal::progress("Playing", u64::from(args.seconds * ASSUMED_TICK_RATE));
    for phase in (0..PHASES as usize).cycle() {
        let now = ticker.elapsed();
        fleet.receive(|index, channel, bytes| bots[index].receive(now, channel, bytes));
        bots.iter_mut().enumerate().try_for_each(|(index, bot)| bot.follow(&mut fleet, index))?;
        for (index, bot) in bots.iter_mut().enumerate().skip(phase).step_by(PHASES as usize) {
            bot.play(now, &mut fleet, index);
        }

        let statuses = || (0..fleet.len()).map(|index| fleet.status(index));
        let all_closed = bots.len() == count && statuses().all(|status| status.closed().is_some());
        if all_closed || stop.load(Ordering::Relaxed) || now >= Duration::from_secs(args.seconds.into()) {
            break;
        }
        if bots.len() < count
            && statuses().filter(|&status| *status == Status::Connecting).count() < MAX_CONNECTING
        {
            for index in (bots.len()..count).take(CONNECTS_PER_PHASE) {
                fleet.connect(args.credential(key.as_ref(), index as u64)?)?;
                bots.push(Bot::new(index, !args.no_decode));
            }
        }
        progress.set_position((now * ASSUMED_TICK_RATE).as_secs());
        let tick_rate = bots.first().and_then(|bot| bot.client()?.tick_rate());
        ticker.wait(PHASES * tick_rate.unwrap_or(ASSUMED_TICK_RATE));
    }
    Ok(Results::new(count, &bots, &fleet))
}
