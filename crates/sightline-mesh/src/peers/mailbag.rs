//! The mail between two nodes, which arrives once and in order however often their link breaks.

use std::collections::VecDeque;
use std::time::Duration;

use crate::message::{MAX_BACKLOG_TIME, Mail, Message, Postmark};

const MAX_BACKLOG_SIZE: usize = 64 << 20;
/// A larger backlog may be one large frame, which gets this long to arrive.
const BURST_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct Mailbag {
    acknowledged: u64,
    /// Each with when it was posted.
    unacknowledged: VecDeque<(Duration, Vec<u8>)>,
    size: usize,
    received: u64,
}

impl Mailbag {
    /// Returns its number and its bytes.
    pub(super) fn post(&mut self, now: Duration, tick: u64, mail: Mail, tail: &[u8]) -> (u64, &[u8]) {
        let number = self.acknowledged + self.len() as u64 + 1;
        let mut bytes = Message::Mail(Postmark { number, tick }, mail).encode();
        bytes.extend_from_slice(tail);
        self.size += bytes.len();
        (number, &self.unacknowledged.push_back_mut((now, bytes)).1)
    }

    pub(super) fn acknowledge(&mut self, count: u64) {
        while let Some((_, bytes)) = self.unacknowledged.pop_front_if(|_| self.acknowledged < count) {
            (self.acknowledged, self.size) = (self.acknowledged + 1, self.size - bytes.len());
        }
    }

    pub(super) fn unacknowledged(&self) -> impl Iterator<Item = &[u8]> {
        self.unacknowledged.iter().map(|(_, bytes)| bytes.as_slice())
    }

    pub(super) fn len(&self) -> usize {
        self.unacknowledged.len()
    }

    pub(super) fn has_delivered(&self, number: u64) -> bool {
        self.acknowledged >= number
    }

    pub(super) fn is_overrun(&self, now: Duration) -> bool {
        let limit = if self.size > MAX_BACKLOG_SIZE { BURST_TIME } else { MAX_BACKLOG_TIME };
        self.unacknowledged.front().is_some_and(|&(posted_at, _)| now > posted_at + limit)
    }

    /// Says whether mail of this number is the next.
    pub(super) fn receive(&mut self, number: u64) -> bool {
        let is_next = number == self.received + 1;
        self.received += u64::from(is_next);
        is_next
    }

    pub(super) fn received(&self) -> u64 {
        self.received
    }
}
