//! Generates the sample trace: a minute in a market town, with a courier riding through it.
//!
//! ```sh
//! cargo run --example market_town > samples/market-town.csv
//! ```

use std::f64::consts::{FRAC_PI_3, TAU};
use std::io::{self, Write};

use fastrand::Rng;
use glam::DVec2;

const SECONDS: usize = 60;
const SECONDS_PER_SAMPLE: usize = 2;
const MARKET_RADIUS: f64 = 60.0;
const RING_ROAD_RADIUS: f64 = 150.0;
const WALL_RADIUS: f64 = 270.0;

/// Where somebody is on the ground at a time, if they are in town.
type Route = Box<dyn Fn(f64) -> Option<DVec2>>;

fn main() -> io::Result<()> {
    io::stdout().write_all(trace().as_bytes())
}

fn trace() -> String {
    let mut rng = Rng::with_seed(7);
    let mut people: Vec<(String, Route)> = vec![("courier".to_owned(), Box::new(courier))];
    people.extend((0..24).map(|n| (format!("guard{n}"), guard(n))));
    people.extend((0..40).map(|n| (format!("rider{n}"), rider(n, &mut rng))));
    people.extend((0..12).map(|n| (format!("stall{n}"), stall(n))));
    people.extend((0..60).map(|n| (format!("visitor{n}"), visitor(&mut rng))));
    people.extend((0..110).map(|n| (format!("walker{n}"), walker(n, &mut rng))));

    let mut csv = "t,id,x,y,z\n".to_owned();
    for second in (0..=SECONDS).step_by(SECONDS_PER_SAMPLE) {
        for (id, route) in &people {
            if let Some(place) = route(second as f64) {
                // Adding zero turns -0 into 0.
                let DVec2 { x, y: z } = (place * 10.0).round() / 10.0 + 0.0;
                csv += &format!("{second},{id},{x},0,{z}\n");
            }
        }
    }
    csv
}

/// Rides from the west gate to the east gate, slowing down to swerve through the market.
fn courier(time: f64) -> Option<DVec2> {
    let progress = 2.0 * time / SECONDS as f64 - 1.0;
    let east = (WALL_RADIUS - 20.0) * (0.7 * progress + 0.3 * progress.powi(3));
    Some(DVec2::new(east, 22.0 * (-(east / 45.0).powi(2)).exp()))
}

/// Marches round the market in one of three squads, two abreast.
fn guard(number: usize) -> Route {
    let (squad, rank, file) = (number / 8, number % 8 / 2, number % 2);
    let start = squad as f64 * TAU / 3.0 + rank as f64 * 0.07;
    let radius = MARKET_RADIUS + 28.0 + file as f64 * 6.0;
    Box::new(move |time| Some(DVec2::from_angle(start - time * 0.035) * radius))
}

/// Circles the ring road, in the lane for its direction.
fn rider(number: usize, rng: &mut Rng) -> Route {
    let direction = if number.is_multiple_of(2) { 1.0 } else { -1.0 };
    let radius = RING_ROAD_RADIUS + direction * 4.0;
    let (start, speed) = (rng.f64() * TAU, 7.0 + rng.f64() * 4.0);
    Box::new(move |time| Some(DVec2::from_angle(start + direction * speed * time / radius) * radius))
}

/// Stands still at the edge of the market, and so costs no updates.
fn stall(number: usize) -> Route {
    Box::new(move |_| Some(DVec2::from_angle((number as f64 + 0.5) * TAU / 12.0) * MARKET_RADIUS))
}

/// Strolls round the market, drifting in and out.
fn visitor(rng: &mut Rng) -> Route {
    let (start, phase) = (rng.f64() * TAU, rng.f64() * TAU);
    let radius = 10.0 + rng.f64().sqrt() * (MARKET_RADIUS - 22.0);
    let speed = (0.8 + rng.f64()) * if rng.bool() { 1.0 } else { -1.0 };
    Box::new(move |time| {
        Some(DVec2::from_angle(start + speed * time / radius) * (radius + 6.0 * (phase + time * 0.15).sin()))
    })
}

/// Follows one of six avenues between a gate and the market, and exists only while on it.
fn walker(number: usize, rng: &mut Rng) -> Route {
    let avenue = DVec2::from_angle((number % 6) as f64 * FRAC_PI_3);
    let speed = (1.5 + 2.5 * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 };
    let side = speed.signum() * (2.0 + 4.0 * rng.f64());
    let at_half_time = MARKET_RADIUS + rng.f64() * (WALL_RADIUS - MARKET_RADIUS);
    Box::new(move |time| {
        let along = at_half_time + speed * (time - SECONDS as f64 / 2.0);
        (MARKET_RADIUS..WALL_RADIUS).contains(&along).then(|| avenue * along + avenue.perp() * side)
    })
}

#[test]
fn the_committed_sample_is_what_this_generates() {
    let committed = include_str!("../../../samples/market-town.csv");
    assert!(committed.lines().eq(trace().lines()), "generate the sample again, as the top of this file says");
}
