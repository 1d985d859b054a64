//! Which random games are played, and for how long.
//!
//! `SIGHTLINE_SEEDS` chooses other games than the usual: `7`, `0..5000` or `5000..`. `SIGHTLINE_MINUTES` plays
//! for that long.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

pub(crate) struct Seeds {
    pub(crate) are_usual: bool,
    unplayed: Mutex<Range<u64>>,
    deadline: Option<Instant>,
}

impl Seeds {
    pub(crate) fn chosen_or(usual: Range<u64>) -> Self {
        let deadline = chosen_duration().map(|duration| Instant::now() + duration);
        let seeds = chosen_seeds().unwrap_or(if deadline.is_some() { 0..u64::MAX } else { usual.clone() });
        Self { are_usual: seeds == usual, unplayed: Mutex::new(seeds), deadline }
    }

    /// Plays on every core, and returns the tally of each.
    pub(crate) fn play<T: Default + Send>(&self, game: impl Fn(u64, &mut T) + Sync) -> Vec<T> {
        let play = || {
            let mut tally = T::default();
            while let Some(seed) = self.next() {
                game(seed, &mut tally);
            }
            tally
        };
        thread::scope(|scope| {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            let players: Vec<_> = (0..cores).map(|_| scope.spawn(play)).collect();
            players.into_iter().map(|player| player.join().unwrap()).collect()
        })
    }

    /// Begins no more games.
    pub(crate) fn stop(&self) {
        *self.unplayed.lock().unwrap() = 0..0;
    }

    fn next(&self) -> Option<u64> {
        self.unplayed.lock().unwrap().next().filter(|_| self.deadline.is_none_or(|end| Instant::now() < end))
    }
}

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
