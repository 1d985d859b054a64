//! A day of churn leaves the server, and a client that stays throughout, with the heap that they had after an hour.
//!
//! `SIGHTLINE_HOURS` plays for longer or shorter.

mod caravan;
#[expect(dead_code, reason = "the model uses the rest")]
#[path = "../model/network.rs"]
mod network;
#[path = "../model/weighed.rs"]
mod weighed;

use crate::caravan::{Caravan, HERO};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const TICKS_PER_MINUTE: u64 = 30 * 60;
/// A heap swells and shrinks with what is in view, so it is averaged over this many ticks at the end of an hour.
const WEIGHING: u64 = 10 * TICKS_PER_MINUTE;

/// Returns the live heap of the server and of the hero's client, in bytes.
fn play_an_hour(caravan: &mut Caravan) -> Outcome<[i64; 2]> {
    (WEIGHING..60 * TICKS_PER_MINUTE).try_for_each(|_| caravan.tick())?;
    let (mut sums, mut shown) = ([0; 2], [0; 3]);
    for _ in 0..WEIGHING {
        caravan.tick()?;
        let (server, client) = (&caravan.network.server, &caravan.network.players[&HERO].client);
        sums = [sums[0] + server.bytes(), sums[1] + client.bytes()];
        let tiers = [client.replica_count(), client.figures().count(), client.markers().count()];
        shown = [0, 1, 2].map(|tier| shown[tier] + tiers[tier]);
    }
    assert!(
        shown.iter().filter(|&&count| count >= 8 * WEIGHING as usize).count()
            == 2 + usize::from(caravan.has_crowd),
        "the client is shown little: {shown:?}"
    );
    Ok(sums.map(|sum| sum / WEIGHING as i64))
}

/// Plays for `usual_hours`, and holds every hour from `settled` on to that one.
fn assert_heaps_stay(mut caravan: Caravan, settled: u64, usual_hours: u64) -> Outcome {
    let hours = std::env::var("SIGHTLINE_HOURS").map_or(Ok(usual_hours), |hours| hours.parse())?;
    let mut first = None;
    for hour in 1..=hours {
        let heaps @ [server, client] = play_an_hour(&mut caravan)?;
        println!("hour {hour}: the server has {server} bytes, and the client {client}");
        if hour < settled {
            continue;
        }
        for (now, then) in heaps.into_iter().zip(*first.get_or_insert(heaps)) {
            assert!((now - then).abs() <= then / 20, "a heap has gone from {then} bytes to {now}");
        }
    }
    Ok(())
}

#[test]
fn both_heaps_stay_within_a_twentieth_of_what_they_were_after_the_first_hour() -> Outcome {
    assert_heaps_stay(Caravan::new(false)?, 1, 24)
}

/// With more layers and rosters, the pools take longer to meet their largest loads.
#[test]
fn with_a_crowd_they_stay_as_they_were_after_the_fourth() -> Outcome {
    assert_heaps_stay(Caravan::new(true)?, 4, 12)
}
