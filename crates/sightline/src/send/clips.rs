//! The clips on their way to one client. They go a part at a time, so that its live view never waits behind them.

use std::collections::VecDeque;

use super::message::MessageWriter;
use super::traffic::Traffic;
use crate::error::{Error, Result};
use crate::wire::clip::Clip;
use crate::wire::list::MAX_BODY_SIZE;
use crate::wire::message::Record;

const MAX_WAITING: usize = 4;
const BYTES_PER_SECOND: usize = 256 << 10;
/// Under a byte budget, a part waits until this much is affordable.
const MIN_PART: usize = 32;
/// The most that a record adds to its part.
const OVERHEAD: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct ClipQueue {
    waiting: VecDeque<Clip>,
    /// How many bytes of the first have been sent.
    sent: usize,
}

impl ClipQueue {
    /// Whether it can take another, beside so many that are yet to be cut.
    pub(crate) fn check_room(&self, ordered: usize) -> Result<()> {
        Error::check_limit("clips on their way to one viewer", self.waiting.len() + ordered + 1, MAX_WAITING)
    }

    pub(crate) fn push(&mut self, clip: Clip) {
        self.waiting.push_back(clip);
    }

    #[inline]
    pub(super) fn send(&mut self, message: &mut MessageWriter<'_>, is_stalled: bool) {
        if !self.waiting.is_empty() && !is_stalled {
            self.send_part(message);
        }
    }

    #[cold]
    fn send_part(&mut self, message: &mut MessageWriter<'_>) {
        let rest = &self.waiting[0].bytes()[self.sent..];
        let pace = (BYTES_PER_SECOND / message.outgoing.frame.second() as usize).min(MAX_BODY_SIZE);
        let allowance = message.budget.limited().map_or(usize::MAX, |it| it.bytes.allowance(Traffic::Clips));
        let size = allowance.saturating_sub(OVERHEAD).clamp(MIN_PART, pace).min(rest.len());
        let is_last = size == rest.len();
        if !message.try_write(Traffic::Clips, Record::ClipPart { bytes: &rest[..size], is_last }) {
            return;
        }
        self.sent += size;
        if is_last {
            (self.sent, _) = (0, self.waiting.pop_front());
        } else if size < pace {
            message.budget.limited_mut().into_iter().for_each(|it| it.bytes.note_waiting(Traffic::Clips));
        }
    }
}
