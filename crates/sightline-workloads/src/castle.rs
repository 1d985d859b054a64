//! The town of [`Workload::Keep`]: crooked streets between blocks of houses, markets, and walled baileys with towers.

mod building;

use std::f64::consts::TAU;

use fastrand::Rng;

pub use self::building::Building;
use self::building::Site;
use crate::workload::Workload;

const SEED: u64 = 3;
/// From one crossing to the next, and how far each is out of line.
const BLOCK: f64 = 33.0;
const CROOKEDNESS: f64 = 4.0;
/// From the middle of a street to the houses, and to where people walk.
const KERB: f64 = 4.0;
const LANE: f64 = 2.0;

type Point = [f64; 2];

/// Crossings in a square lattice, with a street from each to its neighbours.
#[derive(Debug)]
pub(crate) struct Streets {
    /// Along one side.
    count: usize,
    crossings: Vec<Point>,
}

impl Streets {
    pub(crate) fn new(scale: f64) -> Self {
        let (half, mut rng) = (Workload::Keep.area(scale).half_width(), Rng::with_seed(SEED));
        let count = ((2.0 * half / BLOCK).round() as usize).max(1) + 1;
        let mut place = |step: usize| {
            (step as f64 - (count - 1) as f64 / 2.0) * BLOCK + (rng.f64() * 2.0 - 1.0) * CROOKEDNESS
        };
        Self {
            count,
            crossings: (0..count * count).map(|at| [at % count, at / count].map(&mut place)).collect(),
        }
    }

    /// A point on any street, and one at the crossing ahead.
    pub(crate) fn start(&self, rng: &mut Rng) -> [Point; 2] {
        let from = self.near(rng.usize(..self.crossings.len()), rng);
        let to = self.next(from, rng);
        [between(from, to, rng.f64()), to]
    }

    /// A point at a crossing that is next to the one at `from`.
    pub(crate) fn next(&self, from: Point, rng: &mut Rng) -> Point {
        let mut steps = from.map(|axis| (axis / BLOCK + (self.count - 1) as f64 / 2.0).round() as usize);
        let step = &mut steps[rng.usize(..2)];
        *step = if *step == 0 || (*step + 1 < self.count && rng.bool()) { *step + 1 } else { *step - 1 };
        self.near(steps[1] * self.count + steps[0], rng)
    }

    fn near(&self, crossing: usize, rng: &mut Rng) -> Point {
        self.crossings[crossing].map(|axis| axis + (rng.f64() * 2.0 - 1.0) * LANE)
    }

    /// The corners of each block, within its kerbs.
    fn blocks(&self) -> impl Iterator<Item = [Point; 4]> {
        let side = self.count;
        (0..side * (side - 1)).filter(move |at| at % side + 1 < side).map(move |at| {
            let corners = [(0, 1.0, 1.0), (1, -1.0, 1.0), (side + 1, -1.0, -1.0), (side, 1.0, -1.0)];
            corners.map(|(step, x, z)| {
                [self.crossings[at + step][0] + x * KERB, self.crossings[at + step][1] + z * KERB]
            })
        })
    }
}

/// The same town on every call, for a crowd of this scale. The ground is the first of its buildings.
pub fn buildings(scale: f64) -> Vec<Building> {
    let (streets, rng) = (Streets::new(scale), &mut Rng::with_seed(SEED));
    let mut buildings = vec![Building::ground(streets.count as f64 * BLOCK / 2.0)];
    for block in streets.blocks() {
        let sides = [0, 1, 2, 3].map(|at| Site::along(block[at], block[(at + 1) % 4]));
        match rng.u8(..12) {
            0 => buildings.extend(sides.iter().flat_map(|side| side.plots(4, 2.0)).map(Building::stall)),
            1 => bailey(block, &sides, &mut buildings),
            _ => {
                let plots = sides.iter().flat_map(|side| side.plots(3, 1.2).take(2));
                buildings.extend(plots.map(|plot| Building::house(plot, rng)));
            }
        }
    }
    buildings
}

fn bailey(block: [Point; 4], sides: &[Site; 4], buildings: &mut Vec<Building>) {
    let middle = between(block[0], block[2], 0.5);
    buildings.extend(sides.iter().map(|&side| Building::curtain_wall(side)));
    buildings.extend(block.map(|corner| Building::tower(between(corner, middle, 0.15), 3.0, 12.0)));
    buildings.push(Building::tower(middle, 5.0, 20.0));
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// The corners of a regular polygon.
fn ring([x, z]: Point, radius: f64, sides: u32) -> impl Iterator<Item = Point> {
    let angles = (0..sides).map(move |side| TAU * f64::from(side) / f64::from(sides));
    angles.map(move |angle| [x + radius * angle.cos(), z + radius * angle.sin()])
}
