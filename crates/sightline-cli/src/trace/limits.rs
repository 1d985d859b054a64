//! The most that a trace may hold. `docs/limits.md` lists the same figures.

pub(super) const LINE_BYTES: usize = 1 << 20;
pub(super) const TEXT_BYTES: u64 = 8 << 30;
pub(super) const LINES: u64 = 50_000_000;
/// Lines that one row may run over, through line breaks in quoted fields.
pub(super) const LINES_IN_A_ROW: usize = 100;
/// Lines that may stand above the table, not counting empty ones.
pub(super) const TITLE_LINES: usize = 1_000;
/// Text that may stand above the table, all of which is kept in memory.
pub(super) const TITLE_BYTES: usize = 4 << 20;
pub(super) const IDS: Names = Names { most: 200_000, plural: "entities", bytes: 1_024 };
pub(super) const CLASSES: Names = Names { most: 255, plural: "classes", bytes: 64 };
pub(super) const DURATION_DAYS: f64 = 7.0;

/// Recordings shrink by a factor of 3 to 30 under gzip, and files built to exhaust memory by 500 or more.
pub(super) const GZIP_RATIO: u64 = 200;
/// Text that may come out of gzip at any ratio.
pub(super) const GZIP_FREE_BYTES: u64 = 16 << 20;

pub(super) struct Names {
    pub(super) most: usize,
    pub(super) plural: &'static str,
    pub(super) bytes: usize,
}
