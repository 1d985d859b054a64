//! Random games over bad links, judged on every tick by a brute-force model of the rules.
//!
//! | invariant | what checks it |
//! |---|---|
//! | convergence | `decisions` and `past` on every tick, and `rest` once the world rests |
//! | non-interference | the twin game of `secrets`, whose bytes must be the same |
//! | lifecycle order | `listener` |
//! | single authority | `authority` |
//! | bounded memory | `heap` |
//!
//! `SIGHTLINE_SEEDS` chooses other games than the usual: `7`, `0..5000` or `5000..`. `SIGHTLINE_MINUTES` plays
//! for that long. A failure prints its seed, and the shortest script that was found to fail too.

/// Fails the script unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($complaint:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($complaint)*).into());
        }
    };
}

mod authority;
mod decisions;
mod dice;
mod events;
mod explanations;
mod heap;
mod listener;
mod meter;
mod model;
mod network;
mod past;
mod readings;
mod rest;
mod rewinds;
mod rules;
mod same_bytes;
mod script;
mod secrets;
mod shrink;
mod stage;
mod tally;
mod trial;
mod uplink;
mod watcher;
mod weighed;

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::script::Script;
use crate::tally::Tally;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// About a minute's worth.
const USUAL_SEEDS: Range<u64> = 0..110;

fn chosen_seeds() -> Option<Range<u64>> {
    let text = env::var("SIGHTLINE_SEEDS").ok()?;
    let number = |text: &str| text.parse::<u64>().expect("SIGHTLINE_SEEDS is like 7, 0..5000 or 5000..");
    Some(match text.split_once("..") {
        Some((first, "")) => number(first)..u64::MAX,
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    })
}

fn chosen_duration() -> Option<Duration> {
    let minutes: u32 =
        env::var("SIGHTLINE_MINUTES").ok()?.parse().expect("SIGHTLINE_MINUTES is a whole number");
    Some(Duration::from_secs(60) * minutes)
}

fn fail(seed: u64, script: Script, complaint: String) -> ! {
    eprintln!("seed {seed} fails after {} operations: {complaint}", script.ops.len());
    let (Script { setup, ops }, complaint) = shrink::shrink(script, complaint);
    let list: String = ops.iter().map(|op| format!("  {op:?}\n")).collect();
    let length = ops.len();
    panic!(
        "{setup:?}\n{list}{complaint}\nshrunk to {length} operations; repeat it with SIGHTLINE_SEEDS={seed}"
    );
}

#[test]
fn random_games_keep_every_invariant_and_rule_on_every_tick() {
    let (began, duration) = (Instant::now(), chosen_duration());
    let seeds = chosen_seeds().unwrap_or(if duration.is_some() { 0..u64::MAX } else { USUAL_SEEDS });
    let unplayed = Mutex::new(seeds.clone());
    let next_seed = || {
        unplayed.lock().unwrap().next().filter(|_| duration.is_none_or(|duration| began.elapsed() < duration))
    };
    let play = || {
        let mut tally = Tally::default();
        while let Some(seed) = next_seed() {
            let script = Script::random(seed, 4);
            if let Err(complaint) = trial::play(&script, &mut tally) {
                *unplayed.lock().unwrap() = 0..0;
                fail(seed, script, complaint.to_string());
            }
            tally.games += 1;
        }
        tally
    };
    let tally = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let players: Vec<_> = (0..cores).map(|_| scope.spawn(play)).collect();
        players.into_iter().map(|player| player.join().unwrap()).fold(Tally::default(), Tally::plus)
    });
    println!("{tally}");
    assert!(seeds != USUAL_SEEDS || tally.is_thorough(), "the games are too thin");
}
