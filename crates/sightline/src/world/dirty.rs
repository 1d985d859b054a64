//! Which entities the game has written to in this tick. The others cost a tick nothing.

use crate::ids::Row;

/// What has happened to one entity, as a set of flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Writes(u8);

impl Writes {
    pub(crate) const MOVED: Self = Self(1);
    pub(crate) const TELEPORTED: Self = Self(1 << 1);
    pub(crate) const SPAWNED: Self = Self(1 << 2);
    /// It is the subject of an event, or its attributes or components were written.
    pub(crate) const MENTIONED: Self = Self(1 << 3);
    /// Anything else, which each viewer that holds it must look into. A carrier's news is its passengers' too.
    pub(crate) const CHANGED: Self = Self(1 << 4);
    /// Its audience, owner or party was written.
    pub(super) const ACCESS: Self = Self(1 << 5);
    /// It ends the tick on another carrier than it began on.
    pub(super) const BOARDED: Self = Self(1 << 6);

    /// Its look was changed, which concerns only the crowd.
    pub(super) const RESTYLED: Self = Self(1 << 7);

    /// Its viewers have more to do than to send its pose.
    pub(crate) const NEWS: Self = Self(Self::TELEPORTED.0 | Self::MENTIONED.0 | Self::CHANGED.0);
    /// Its new pose doesn't follow from its last.
    pub(crate) const DISPLACED: Self = Self(Self::SPAWNED.0 | Self::TELEPORTED.0 | Self::BOARDED.0);

    /// Whether it has any of `other`.
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Debug, Default)]
pub(crate) struct Dirty {
    /// By row.
    writes: Vec<Writes>,
    /// The rows with any flag, in the order in which they were first marked.
    rows: Vec<Row>,
}

impl Dirty {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Row, Writes)> {
        self.rows.iter().map(|&row| (row, self.of(row)))
    }

    pub(super) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn of(&self, row: Row) -> Writes {
        self.writes[row.index()]
    }

    pub(super) fn spawn(&mut self, row: Row) {
        row.fill(&mut self.writes, Writes::default());
        self.mark(row, Writes::SPAWNED);
    }

    #[inline]
    pub(super) fn mark(&mut self, row: Row, writes: Writes) {
        let marked = &mut self.writes[row.index()];
        if *marked == Writes::default() {
            self.rows.push(row);
        }
        marked.0 |= writes.0;
    }

    pub(super) fn clear(&mut self) {
        self.rows.drain(..).for_each(|row| self.writes[row.index()] = Writes::default());
    }
}
