//! Random games over bad links, judged on every tick by a brute-force model of the rules.
//!
//! | invariant | what checks it |
//! |---|---|
//! | convergence | `decisions`, `crowd`, `past`, `figures`, `ledgers` and `predictions` on every tick, and `rest` once the world rests |
//! | non-interference | the twin game of `secrets`, whose bytes must be the same, and `spectators` for following and clips |
//! | lifecycle order | `listener`, and `figures` for the crowd |
//! | single authority | `authority` |
//! | bounded memory | `heap` |
//!
//! `seeds` chooses the games. A failure prints its seed, and the shortest script that was found to fail too.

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
mod crowd;
mod decisions;
mod dice;
mod events;
mod explanations;
mod figures;
mod guesses;
mod heap;
mod ledgers;
mod listener;
mod meter;
mod model;
mod network;
mod past;
mod predictions;
mod readings;
mod rest;
mod rewinds;
mod rules;
mod same_bytes;
mod script;
mod secrets;
mod seeds;
mod shrink;
mod spectators;
mod stage;
mod tally;
mod trial;
mod uplink;
mod watcher;
mod weighed;

use std::ops::Range;

use crate::script::Script;
use crate::seeds::Seeds;
use crate::tally::Tally;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// About three minutes' worth.
const USUAL_SEEDS: Range<u64> = 0..110;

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
    let seeds = Seeds::chosen_or(USUAL_SEEDS);
    let tallies = seeds.play(|seed, tally: &mut Tally| {
        let script = Script::random(seed, 4);
        if let Err(complaint) = trial::play(&script, tally) {
            seeds.stop();
            fail(seed, script, complaint.to_string());
        }
        tally.games += 1;
    });
    let tally = tallies.into_iter().fold(Tally::default(), Tally::plus);
    println!("{tally}");
    assert!(!seeds.are_usual || tally.is_thorough(), "the games are too thin");
}
