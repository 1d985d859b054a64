//! The bots: real clients on real connections, on threads beside the server's.

mod bot;
pub(super) mod tactics;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::Serialize;
use sightline::{ViewerRef, World};
use sightline_net::{Closed, Credential, Fleet, Status, Target};

use self::bot::Bot;
use super::arena::{Island, TICK_RATE, name_of};
use crate::failure::Failure;
use crate::ticker::Ticker;

/// Bots take turns in this many groups, so that their packets don't all come at one instant of a tick.
const PHASES: u32 = 4;
const CONNECTS_PER_PHASE: usize = 8;
/// A handshake takes several turns of the loop, which are long on a busy machine.
const MAX_CONNECTING: usize = 512;
const NAMES: [&str; 16] = [
    "Ash", "Birch", "Cedar", "Elm", "Fern", "Gorse", "Hazel", "Ivy", "Larch", "Moss", "Oak", "Pine", "Reed",
    "Sage", "Thorn", "Yew",
];

/// How the bots fared.
#[derive(Default, Serialize)]
pub(super) struct BotStats {
    pub(super) bots: usize,
    pub(super) connected: usize,
    /// Those that lost a connection, even if they came back.
    pub(super) dropped: usize,
    pub(super) updates_received: u64,
    pub(super) hits_taken: u64,
    pub(super) decode_errors: u64,
    #[serde(skip)]
    pub(super) bytes: u64,
    /// Summed over the bots.
    #[serde(skip)]
    pub(super) time_connected: Duration,
    #[serde(skip)]
    pub(super) first_close: Option<Closed>,
}

impl BotStats {
    fn plus(self, more: Self) -> Self {
        Self {
            bots: self.bots + more.bots,
            connected: self.connected + more.connected,
            dropped: self.dropped + more.dropped,
            updates_received: self.updates_received + more.updates_received,
            hits_taken: self.hits_taken + more.hits_taken,
            decode_errors: self.decode_errors + more.decode_errors,
            bytes: self.bytes + more.bytes,
            time_connected: self.time_connected + more.time_connected,
            first_close: self.first_close.or(more.first_close),
        }
    }
}

pub(super) struct Bots {
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<sightline_net::Result<BotStats>>>,
}

impl Bots {
    /// Shares `count` bots among the `targets`, with a thread for each target.
    pub(super) fn start(island: Island, targets: &[Target], count: usize) -> Result<Self, Failure> {
        let stop = Arc::new(AtomicBool::new(false));
        let first = |share| count * share / targets.len();
        let spawn = |(share, target): (usize, &Target)| {
            let (target, numbers, stop) = (target.clone(), first(share)..first(share + 1), stop.clone());
            thread::Builder::new().name("bots".into()).spawn(move || play(island, &target, numbers, &stop))
        };
        let failed = |error| Failure::Run(format!("cannot start the bots' thread: {error}"));
        let threads = targets.iter().enumerate().map(spawn).collect::<Result<_, _>>().map_err(failed)?;
        Ok(Self { stop, threads })
    }

    pub(super) fn stop(self) -> Result<BotStats, Failure> {
        self.stop.store(true, Ordering::Relaxed);
        let failed = |_| Failure::Run("the bots' thread failed".into());
        let mut results = self.threads.into_iter().map(|thread| thread.join().map_err(failed));
        results.try_fold(BotStats::default(), |all, result| Ok(all.plus(result??)))
    }
}

/// Each of the `numbers` makes one bot's name.
fn play(
    island: Island,
    target: &Target,
    numbers: Range<usize>,
    stop: &AtomicBool,
) -> sightline_net::Result<BotStats> {
    let (mut fleet, mut bots) = (Fleet::new(target), Vec::<Bot>::new());
    let mut stats = BotStats { bots: numbers.len(), ..BotStats::default() };
    let (mut ticker, mut next_turn) = (Ticker::start(), 0);
    while !stop.load(Ordering::Relaxed) {
        let now = ticker.elapsed();
        fleet.receive(|index, channel, bytes| bots[index].receive(now, channel, bytes, &mut stats));
        // A thread that has fallen behind plays every phase that it missed, but none twice.
        let end = (ticker.elapsed() * PHASES * TICK_RATE).as_secs() + 1;
        for turn in next_turn.max(end.saturating_sub(PHASES.into()))..end {
            let phase = (turn % u64::from(PHASES)) as usize;
            for bot in bots.iter_mut().skip(phase).step_by(PHASES as usize) {
                bot.play(now, &mut fleet, &mut stats)?;
            }
        }
        let allowed = (end - next_turn) as usize * CONNECTS_PER_PHASE;
        for number in numbers.clone().skip(bots.len()).take(allowed.min(room_to_connect(&fleet))) {
            let name = format!("{} {}", NAMES[number % NAMES.len()], number / NAMES.len() + 1);
            bots.push(Bot::new(island, fleet.connect(Credential::Name(name))?));
        }
        next_turn = end;
        ticker.wait(PHASES * TICK_RATE);
    }
    Ok(stats)
}

/// Goes by the name, which is all that a server knows. One that has no pawn yet is taken for a bot.
pub(super) fn is_bot(world: &World, viewer: ViewerRef<'_>) -> bool {
    viewer.pawn().and_then(|pawn| name_of(world, pawn)).is_none_or(|name| is_bots_name(&name))
}

pub(super) fn is_bots_name(name: &str) -> bool {
    name.split_once(' ').is_some_and(|(word, number)| NAMES.contains(&word) && number.parse::<u32>().is_ok())
}

fn room_to_connect(fleet: &Fleet) -> usize {
    let connecting = (0..fleet.len()).filter(|&index| *fleet.status(index) == Status::Connecting);
    MAX_CONNECTING.saturating_sub(connecting.count())
}
