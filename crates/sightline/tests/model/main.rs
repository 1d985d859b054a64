//! Random games over bad links, judged on every tick by a brute-force model of the rules.
//!
//! `SIGHTLINE_SEEDS=1000..50000` plays other seeds than the usual, and `SIGHTLINE_SEEDS=7` just one.
//! A failure prints its seed, and the shortest script that was found to fail too.

/// Fails the script unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($complaint:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($complaint)*).into());
        }
    };
}

mod decisions;
mod dice;
mod listener;
mod meter;
mod model;
mod rest;
mod rules;
mod same_bytes;
mod script;
mod secrets;
mod shrink;
mod stage;
mod trial;

use std::ops::Range;

use crate::script::Script;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SIGHTLINE_SEEDS") else { return 0..150 };
    let number = |text: &str| text.parse::<u64>().expect("SIGHTLINE_SEEDS is a seed, or a range like 0..500");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

#[test]
fn random_games_converge_keep_their_secrets_and_arrive_in_order_and_within_budget() {
    for seed in seeds() {
        let script = Script::random(seed, 4);
        if let Err(complaint) = trial::play(&script) {
            eprintln!("seed {seed} fails: {complaint}");
            let (Script { setup, ops }, complaint) = shrink::shrink(script, complaint.to_string());
            let ops: String = ops.iter().map(|op| format!("  {op:?}\n")).collect();
            panic!("{setup:?}\n{ops}{complaint}\nrepeat it with SIGHTLINE_SEEDS={seed}");
        }
    }
}
