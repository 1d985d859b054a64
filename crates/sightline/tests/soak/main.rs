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

const USUAL_HOURS: u64 = 24;
const TICKS_PER_MINUTE: u64 = 30 * 60;
/// A heap swells and shrinks with what is in view, so it is averaged over this many ticks at the end of an hour.
const WEIGHING: u64 = 40 * TICKS_PER_MINUTE;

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
        shown.iter().all(|&count| count >= 8 * WEIGHING as usize),
        "the client is shown little: {shown:?}"
    );
    Ok(sums.map(|sum| sum / WEIGHING as i64))
}

#[test]
fn both_heaps_stay_within_a_twentieth_of_what_they_were_after_the_first_hour() -> Outcome {
    let hours = std::env::var("SIGHTLINE_HOURS").map_or(Ok(USUAL_HOURS), |hours| hours.parse())?;
    let (mut caravan, mut first) = (Caravan::new()?, None);
    for hour in 1..=hours {
        let heaps @ [server, client] = play_an_hour(&mut caravan)?;
        println!("hour {hour}: the server has {server} bytes, and the client {client}");
        for (now, then) in heaps.into_iter().zip(*first.get_or_insert(heaps)) {
            assert!((now - then).abs() <= then / 20, "a heap has gone from {then} bytes to {now}");
        }
    }
    Ok(())
}
