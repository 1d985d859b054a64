//! The most that a trace may hold. `docs/limits.md` lists the same figures.

/// Lines that one row may run over, through line breaks in quoted fields.
pub(super) const LINES_IN_A_ROW: usize = 100;
/// Lines that may stand above the table, not counting empty ones.
pub(super) const TITLE_LINES: usize = 1_000;
/// Text that may stand above the table, all of which is kept in memory.
pub(super) const TITLE_BYTES: usize = 4 << 20;
pub(super) const IDS: Names = Names { most: 200_000, plural: "entities", bytes: 1_024 };
pub(super) const CLASSES: Names = Names { most: 255, plural: "classes", bytes: 64 };
pub(super) const TEAMS: Names = Names { most: u16::MAX as usize, plural: "teams", bytes: 1_024 };
pub(super) const DURATION_DAYS: f64 = 7.0;

pub(super) struct Names {
    pub(super) most: usize,
    pub(super) plural: &'static str,
    pub(super) bytes: usize,
}
