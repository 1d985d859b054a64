//! What a tick's packet and the byte budget have left for the crowd. Places are in the outbox's bytes.

use super::Outbox;
use super::byte_budget::ByteBudget;
use super::traffic::Traffic;

pub(super) struct Room<'a> {
    budget: Option<&'a mut ByteBudget>,
    /// Where the viewer's last datagram starts, if this tick has one.
    datagram: Option<usize>,
    /// Where the crowd's bytes start, and where the packet and the budget make them end.
    start: usize,
    packet_end: usize,
    budget_end: usize,
    /// No page begins past this, which leaves the rest their saved credit.
    spare_end: usize,
    /// Whether the packet had no room for even one page, and whether the budget has refused one.
    is_crowded_out: bool,
    is_short: bool,
}

impl<'a> Room<'a> {
    /// After a viewer's payloads, which begin at `first`, for packets of `size` bytes.
    #[inline]
    pub(super) fn new(size: usize, first: usize, out: &Outbox, budget: Option<&'a mut ByteBudget>) -> Self {
        let (start, datagram) = (out.bytes.len(), out.datagram_since(first));
        // A transport puts the message and the datagram in one packet, if both fit.
        let packets = if start - first < size { size } else { (start - first).next_multiple_of(size) };
        let packet_end = (first + packets).min(datagram.unwrap_or(start) + size);
        let [budget_end, spare_end] = budget.as_ref().map_or([usize::MAX; 2], |budget| {
            [start + budget.allowance(Traffic::Crowd), start + budget.spare(Traffic::Crowd)]
        });
        Self {
            budget,
            datagram,
            start,
            packet_end,
            budget_end,
            spare_end,
            is_crowded_out: false,
            is_short: false,
        }
    }

    pub(super) fn datagram(&self) -> Option<usize> {
        self.datagram
    }

    pub(super) fn is_crowded_out(&self) -> bool {
        self.is_crowded_out
    }

    pub(super) fn add_packet(&mut self, end: usize) {
        self.packet_end = end;
    }

    /// Whether what begins at `before` may end at `end`.
    #[inline]
    pub(super) fn fits(&mut self, before: usize, end: usize) -> bool {
        let is_first = before == self.start;
        if end > self.packet_end {
            self.is_crowded_out |= is_first;
            return false;
        }
        // A budget that never has a page's worth at once still sends one now and then.
        let is_lent =
            || is_first && self.budget.as_ref().is_some_and(|it| it.lends(Traffic::Crowd, end - before));
        let is_affordable = before < self.spare_end && (end <= self.budget_end || is_lent());
        self.is_short |= !is_affordable;
        is_affordable
    }

    /// Pays for all up to `end`, and returns how much that is.
    #[inline]
    pub(super) fn pay(self, end: usize) -> usize {
        let size = end - self.start;
        self.budget.into_iter().for_each(|budget| budget.spend_spare(Traffic::Crowd, size, self.is_short));
        size
    }
}
