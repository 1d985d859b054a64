//! Where each soldier stands when the armies are drawn up. They face each other along x, in lines of regiments.

use glam::DVec2;

const FILES: u32 = 20;
const RANKS: u32 = 10;
const REGIMENT: u32 = FILES * RANKS;
/// From one soldier to the next. Here x is depth, away from the enemy, and y runs along the line.
const SOLDIER_PITCH: DVec2 = DVec2::new(1.5, 1.3);
/// From one regiment to the next.
const REGIMENT_PITCH: DVec2 = DVec2::new(24.0, 32.0);
/// From the middle of the island to each army's first rank.
pub(super) const FRONT_DEPTH: f64 = 40.0;

/// One army, drawn up.
pub(super) struct Formation {
    regiments: u32,
    /// How many regiments stand side by side in a line.
    columns: u32,
}

/// One soldier's place in it.
pub(super) struct Place {
    pub(super) regiment: u32,
    /// The middle of its regiment's first rank.
    pub(super) head: DVec2,
    /// From there.
    pub(super) offset: DVec2,
    pub(super) bears_banner: bool,
}

impl Formation {
    pub(super) fn of(soldiers: u32) -> Self {
        let regiments = soldiers.div_ceil(REGIMENT).max(1);
        Self { regiments, columns: f64::from(2 * regiments).sqrt().round() as u32 }
    }

    pub(super) fn place(&self, number: u32) -> Place {
        let (regiment, rank, file) = (number / REGIMENT, number % REGIMENT / FILES, number % FILES);
        let (line, column) = (regiment / self.columns, regiment % self.columns);
        let abreast = self.columns.min(self.regiments - line * self.columns);
        let head = DVec2::new(line.into(), f64::from(column) - f64::from(abreast - 1) / 2.0);
        // A rank fills from its middle, so that a short one is centred.
        let across = (f64::from(file / 2) + 0.5) * if file % 2 == 0 { 1.0 } else { -1.0 };
        Place {
            regiment,
            head: DVec2::X * FRONT_DEPTH + head * REGIMENT_PITCH,
            offset: DVec2::new(rank.into(), across) * SOLDIER_PITCH,
            bears_banner: (rank, file) == (RANKS / 2, 0),
        }
    }

    /// No soldier stands farther than this from the middle of the island.
    pub(super) fn reach(&self) -> f64 {
        let size = DVec2::new(self.regiments.div_ceil(self.columns).into(), f64::from(self.columns) / 2.0);
        (DVec2::X * FRONT_DEPTH + size * REGIMENT_PITCH).length()
    }
}
