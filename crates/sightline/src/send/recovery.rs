//! Getting back to lines under a byte budget.
//!
//! Poses that wait for the budget break their lines, and are then about twice as large. So a budget that is enough for
//! lines would go on binding for good. While *recovering*, the slots that have lines keep them, and the others get theirs
//! a few at a time.

/// For how many reviews an attempt lasts, and after how many the next may begin. It makes some poses wait longer.
const ATTEMPT: u8 = 4;
const ATTEMPT_EVERY: u8 = 24;

#[derive(Debug, Default)]
pub(super) struct Recovery {
    /// The bytes that poses have been allowed since the last review, and in how many ticks.
    allowed: usize,
    ticks: usize,
    /// Since the attempt began. 0 if there has been none since all poses were on time.
    reviews: u8,
    /// Those that the viewer had by the last tick. Whether any other is encoded depends on other viewers.
    strides: u8,
}

impl Recovery {
    pub(super) fn is_under_way(&self) -> bool {
        (1..=ATTEMPT).contains(&self.reviews)
    }

    /// About twice a second. `cost` is given the strides that it may read, and returns the bytes that a tick would take
    /// with lines, if those are of use.
    pub(super) fn review(&mut self, cost: impl FnOnce(u8) -> Option<usize>) {
        let (allowed, ticks) = (std::mem::take(&mut self.allowed), std::mem::take(&mut self.ticks));
        let is_affordable = |cost: usize| ticks > 0 && (cost + cost / 8) * ticks <= allowed;
        if self.reviews > 0 || cost(self.strides).is_some_and(is_affordable) {
            self.reviews = (self.reviews + 1) % ATTEMPT_EVERY;
        }
    }

    /// Ends a tick in which poses were allowed so many bytes.
    pub(super) fn advance(&mut self, allowed: usize, strides: u8, is_on_time: bool) {
        (self.allowed, self.ticks, self.strides) = (self.allowed + allowed, self.ticks + 1, strides);
        if is_on_time {
            self.reviews = 0;
        }
    }
}
