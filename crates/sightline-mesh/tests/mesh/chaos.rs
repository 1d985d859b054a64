//! Seeded meshes in which links lag and break, and nodes pause, drain and crash. The invariants are checked on
//! every tick, and convergence once the world rests.

mod deaths;
mod lone;
mod run;
mod secrets;
mod witness;

use std::ops::Range;

use self::run::{PLAYERS, Run, Weather, census, worlds};

const PLAYING_TICKS: u64 = 240;
const RESTING_TICKS: u64 = 300;

/// `SIGHTLINE_SEEDS`, such as `500..900`, chooses others than the usual.
fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SIGHTLINE_SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("SIGHTLINE_SEEDS is like 500..900 here");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Plays a seed, beside a twin whose hidden entities and values are others.
fn play(seed: u64, weather: Weather) {
    println!("seed {seed}");
    let mut twins = [1, 2].map(|secrets| Run::new(seed, weather, secrets));
    let born = census(&twins[0].cluster);
    for tick in 0..PLAYING_TICKS + RESTING_TICKS {
        twins.iter_mut().for_each(|run| if tick < PLAYING_TICKS { run.play(tick) } else { run.rest() });
        let [run, twin] = &twins;
        assert_eq!(run.payloads(), twin.payloads(), "what is hidden has left a trace in tick {tick}");
        // A drain takes longer with more to hand over, seen or unseen. But when a process exits is part of the
        // history that twins share, so it waits for its double.
        for &worker in run.drained_workers().intersection(&twin.drained_workers()) {
            twins.iter_mut().for_each(|run| run.cluster.stop(worker));
        }
    }

    let [mut run, _] = twins;
    let pawns = PLAYERS.map(|one| run.cluster.client(one).unwrap().pawn().expect("it has a pawn").net_id());
    let players: usize = run.cluster.workers().map(|(_, worker)| worker.shard().players().len()).sum();
    assert_eq!(players, PLAYERS.len());
    let views = PLAYERS.map(|player| lone::view(run.cluster.client(player).unwrap()));
    assert_eq!(views[..], lone::views(weather.settings(seed).engine, &worlds(&run.cluster), &pawns));
    if weather != Weather::Deadly {
        assert!(census(&run.cluster).is_superset(&born), "an entity is lost");
        for (player, pawn) in PLAYERS.into_iter().zip(pawns) {
            let applied = run.game.log.lock().unwrap().inputs.remove(&pawn).unwrap_or_default();
            assert_eq!(applied, (1..=run.witnesses[&player].inputs).collect::<Vec<_>>());
        }
    }
    run.empty_out();
}

#[test]
fn with_slow_links_pauses_and_drains_nothing_is_lost_and_views_equal_a_lone_servers() {
    seeds(0..100).for_each(|seed| play(seed, Weather::Rough));
}

#[test]
fn with_crashes_and_lost_leases_too_views_equal_a_lone_servers() {
    // In the last, a worker finds its own checkpoint in that of a dead one.
    seeds(100..200).chain([236]).for_each(|seed| play(seed, Weather::Deadly));
}

#[test]
fn with_one_drain_after_another_nothing_ever_leaves_the_view_of_those_who_see_it_all() {
    // In the last two, joins keep going to workers that have only just started, and a worker is handed a zone's entities just as the control plane goes away.
    seeds(200..240).chain([287, 1832]).for_each(|seed| play(seed, Weather::Draining));
}
