//! Random games, judged on every frame. `seeds` chooses them.
//!
//! A failure prints its seed, the fewest features with which that seed was found to fail, and what had happened.

use std::ops::Range;

use crate::game::Feature::*;
use crate::game::{Feature, Game, random_features};
use crate::seeds::Seeds;
use crate::verdict::Tally;

/// About half a minute's worth.
const USUAL_SEEDS: Range<u64> = 0..80;

/// The usual games have a hundred of each, at least.
const THOROUGH: [&str; 12] = [
    "changes of carrier",
    "changes of interval",
    "changes to a marker",
    "changes to a replica",
    "steps of markers",
    "steps under a budget",
    "shots at passengers",
    "shots at the despawned",
    "shots at the hidden or departed",
    "shots at the thinned",
    "shots at the undrawn but held",
    "shots under a budget",
];

fn fail(seed: u64, mut features: Vec<Feature>, mut game: Game) -> ! {
    for feature in features.clone() {
        let fewer: Vec<_> = features.iter().copied().filter(|&it| it != feature).collect();
        let simpler = Game::play(seed, &fewer);
        if !simpler.is_clean() {
            (features, game) = (fewer, simpler);
        }
    }
    let (log, steps, shots) = (game.log.join("\n"), game.scene.steadiness.verdict, game.scene.shots.verdict);
    panic!("{log}\n{steps}{shots}narrowed to {features:?}; repeat it with SIGHTLINE_SEEDS={seed}");
}

fn add(total: &mut Tally, more: Tally) {
    more.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
}

#[test]
fn steady_movers_are_drawn_steadily_and_rewind_equals_what_was_drawn() {
    let seeds = Seeds::chosen_or(USUAL_SEEDS);
    let tallies = seeds.play(|seed, tally: &mut Tally| {
        let features = random_features(seed);
        let game = Game::play(seed, &features);
        if !game.is_clean() {
            seeds.stop();
            fail(seed, features, game);
        }
        for more in
            [Tally::from([("games", 1)]), game.scene.steadiness.verdict.tally, game.scene.shots.verdict.tally]
        {
            add(tally, more);
        }
    });
    let mut tally = Tally::new();
    tallies.into_iter().for_each(|more| add(&mut tally, more));
    println!("{tally:#?}");
    if seeds.are_usual {
        let count = |what| tally.get(what).copied().unwrap_or(0);
        assert!(count("shots from before the history") * 100 <= count("shots"), "too many shots are excused");
        assert!(THOROUGH.iter().all(|what| count(what) >= 100), "the games are too thin");
    }
}

#[test]
fn a_rider_boards_and_alights_steadily_while_its_ferrys_lag_is_changing() {
    assert!([1025, 1150].into_iter().all(|seed| Game::play(seed, &random_features(seed)).is_clean()));
}

#[test]
fn a_rewind_remembers_the_velocity_at_which_a_late_marker_coasted() {
    assert!(Game::play(1129, &[Markers, WalkingPawn, Carriers, Budgets, Respawns, Pauses]).is_clean());
}

#[test]
fn a_holdback_that_dips_within_a_reordered_burst_is_followed() {
    let features = [Drift, Jitter, Bands, Markers, Teleporters, Carriers, Budgets, Brawls, Respawns, Pauses];
    assert!(Game::play(1257, &features).is_clean());
}

#[test]
fn a_rewind_remembers_a_boarding_after_a_longer_wait_has_been_forgotten() {
    assert!(Game::play(1068, &random_features(1068)).is_clean());
}
