//! Each workload's area and population.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::area::Area;

/// A world to measure in. Every player is a viewer, and walks at 5 m/s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Workload {
    /// A 2,048 m square with 2,000 players and 18,000 others, a quarter of whom walk at 2 m/s.
    Field,
    /// A disc of radius 60 m with 500 players and 100 still others.
    Town,
    /// A 400 m square with 10,000 players.
    Siege,
    /// A disc of radius 60 m with 10,000 players.
    Ball,
    /// `Siege` on rolling hills, with monsters, far entities and all of a [`War`](crate::war::War).
    War,
    /// 1,000 players in two teams, in the streets of a [`castle`](crate::castle) town 400 m square.
    Keep,
}

/// How many there are of each kind, in the order of their indices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Population {
    pub(crate) players: usize,
    pub(crate) walkers: usize,
    /// Walkers that are seen from afar.
    pub(crate) far: usize,
    pub(crate) still: usize,
}

impl Workload {
    /// Every workload.
    pub const ALL: &[Self] = &[Self::Field, Self::Town, Self::Siege, Self::Ball, Self::War, Self::Keep];

    /// Its name on a command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Field => "field",
            Self::Town => "town",
            Self::Siege => "siege",
            Self::Ball => "ball",
            Self::War => "war",
            Self::Keep => "keep",
        }
    }

    /// Whether the engine's default budget and rate caps apply. If not, all in range is sent on every tick.
    pub fn is_limited(self) -> bool {
        !matches!(self, Self::Field | Self::Town)
    }

    /// The team of the entity with this index, or 0 for none.
    pub fn team(self, entity: usize) -> u16 {
        if self == Self::Keep { 1 + (entity % 2) as u16 } else { 0 }
    }

    /// The scales at which it has a player, and still fits in a workstation's memory.
    pub fn scales(self) -> RangeInclusive<f64> {
        match self {
            Self::Field => 0.001..=100.0,
            _ => 0.001..=20.0,
        }
    }

    /// A square grows with the population and keeps its density, while a disc gets more crowded.
    pub(crate) fn area(self, scale: f64) -> Area {
        match self {
            Self::Field => Area::Square { side: 2048.0 * scale.sqrt() },
            Self::Siege | Self::War | Self::Keep => Area::Square { side: 400.0 * scale.sqrt() },
            Self::Town | Self::Ball => Area::Disc { radius: 60.0 },
        }
    }

    pub(crate) fn population(self, scale: f64) -> Population {
        let counts = match self {
            Self::Field => [2_000, 4_500, 0, 13_500],
            Self::Town => [500, 0, 0, 100],
            Self::Siege | Self::Ball => [10_000, 0, 0, 0],
            Self::War => [10_000, 2_000, 20, 0],
            Self::Keep => [1_000, 0, 0, 0],
        };
        let [players, walkers, far, still] = counts.map(|count| scaled(count, scale));
        Population { players, walkers, far, still }
    }
}

/// No scale is so small that a kind disappears.
pub(crate) fn scaled(count: usize, scale: f64) -> usize {
    ((count as f64 * scale).round() as usize).max(count.min(1))
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Workload {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|workload| workload.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|workload| workload.name()).collect();
            format!("expected one of {}", names.join(", "))
        })
    }
}
