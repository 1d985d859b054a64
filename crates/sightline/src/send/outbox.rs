//! What one chunk of viewers produced in a tick.

use std::ops::Range;

use super::class_bytes::ClassBytes;
use super::history_depth;
use super::journal::Journal;
use crate::ids::{Entity, NetId, ViewerId};
use crate::publish::Frame;
use crate::simd::{prefetch, prefetch_after};
use crate::wire::{Channel, LeaveReason, Writer};

/// Viewers are served in chunks of this many, each by one thread into one outbox.
pub(crate) const CHUNK: usize = 64;
/// In bytes.
const USUAL_PAYLOADS: usize = 512;
const USUAL_PACKET: usize = 1100;

/// Bytes for one viewer's client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Payload<'a> {
    /// Whose client they are for.
    pub viewer: ViewerId,
    /// How they must travel.
    pub channel: Channel,
    /// One whole message or datagram.
    pub bytes: &'a [u8],
}

/// An entity that a viewer stopped holding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leave {
    /// Stale by now, if it was despawned.
    pub entity: Entity,
    /// Its net id.
    pub net_id: NetId,
    /// What the client is told.
    pub reason: LeaveReason,
}

/// What one tick did, summed over all viewers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TickStats {
    /// Viewers served.
    pub viewers: u64,
    /// Those of them that had a pass.
    pub passes: u64,
    /// Entities held when the tick ended.
    pub held: u64,
    /// Entities that entered a view.
    pub enters: u64,
    /// Entities that left a view.
    pub leaves: u64,
    /// Those of the leaves after which the client keeps a covered replica.
    pub covers: u64,
    /// Those of the enters in which such a replica returns.
    pub returns: u64,
    /// Pairs of an eye and an entity that walls could cover.
    pub sight_pairs: u64,
    /// Rays that were cast for those.
    pub sight_rays: u64,
    /// Poses sent, those in enters included.
    pub updates: u64,
    /// Payload bytes on the reliable channel.
    pub reliable_bytes: u64,
    /// Payload bytes in datagrams.
    pub unreliable_bytes: u64,
    /// Those of the bytes on both channels that are the crowd's.
    pub crowd_bytes: u64,
}

impl TickStats {
    pub(crate) fn plus(self, other: &Self) -> Self {
        Self {
            viewers: self.viewers + other.viewers,
            passes: self.passes + other.passes,
            held: self.held + other.held,
            enters: self.enters + other.enters,
            leaves: self.leaves + other.leaves,
            covers: self.covers + other.covers,
            returns: self.returns + other.returns,
            sight_pairs: self.sight_pairs + other.sight_pairs,
            sight_rays: self.sight_rays + other.sight_rays,
            updates: self.updates + other.updates,
            reliable_bytes: self.reliable_bytes + other.reliable_bytes,
            unreliable_bytes: self.unreliable_bytes + other.unreliable_bytes,
            crowd_bytes: self.crowd_bytes + other.crowd_bytes,
        }
    }
}

#[derive(Clone, Debug)]
struct Span {
    viewer: ViewerId,
    channel: Channel,
    bytes: Range<usize>,
}

/// Aligned, so that threads at work on neighbouring chunks share no cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct Outbox {
    pub(super) bytes: Writer,
    spans: Vec<Span>,
    pub(crate) entered: Vec<Entity>,
    pub(crate) left: Vec<Leave>,
    pub(crate) stats: TickStats,
    pub(crate) class_bytes: ClassBytes,
    pub(crate) journal: Journal,
    /// The furthest apart that its viewers' poses are, which says how much history their rewinds need.
    pub(crate) spacing: u64,
}

impl Outbox {
    pub(crate) fn begin(&mut self, frame: &Frame<'_>, counts_class_bytes: bool) {
        self.journal.begin(frame.tick, history_depth(frame, std::mem::take(&mut self.spacing)));
        self.class_bytes.restart(if counts_class_bytes { frame.world.classes.len() } else { 0 });
        self.clear();
    }

    /// For a viewer that is never rewound.
    pub(crate) fn begin_unjournalled(&mut self, frame: &Frame<'_>) {
        self.journal.begin(frame.tick, 0);
        self.clear();
    }

    fn clear(&mut self) {
        self.bytes.truncate(0);
        self.spans.clear();
        self.entered.clear();
        self.left.clear();
        self.stats = TickStats::default();
    }

    /// Starts fetching the room for a usual viewer's payloads.
    pub(crate) fn prefetch(&self) {
        prefetch(self.bytes.ahead(USUAL_PAYLOADS));
        self.spans.last().into_iter().for_each(prefetch_after);
        self.journal.prefetch();
    }

    /// The same for what a crowd adds. Asking for all at once would stall.
    pub(crate) fn prefetch_rest_of_packet(&self) {
        self.bytes.ahead(USUAL_PACKET).get(USUAL_PAYLOADS..).into_iter().for_each(prefetch);
    }

    /// Makes a payload of all that has been written since `start`.
    pub(super) fn seal(&mut self, viewer: ViewerId, channel: Channel, start: usize) {
        self.spans.push(Span { viewer, channel, bytes: start..self.bytes.len() });
    }

    /// Where the last payload starts, if it is a datagram from `start` on.
    pub(super) fn datagram_since(&self, start: usize) -> Option<usize> {
        let last = self.spans.last().filter(|span| span.channel == Channel::Unreliable);
        last.map(|span| span.bytes.start).filter(|&its_start| its_start >= start)
    }

    /// Adds all that has been written since the last payload to it.
    pub(super) fn reseal(&mut self) {
        self.spans.last_mut().into_iter().for_each(|span| span.bytes.end = self.bytes.len());
    }

    /// Takes back all that has been written and sealed since `start`.
    pub(super) fn take_back(&mut self, start: usize) {
        self.bytes.truncate(start);
        self.class_bytes.take_back();
        while self.spans.pop_if(|span| span.bytes.start >= start).is_some() {}
    }

    pub(crate) fn discard(&mut self, viewer: ViewerId) {
        self.spans.retain(|span| span.viewer != viewer);
    }

    pub(crate) fn payloads(&self) -> impl Iterator<Item = Payload<'_>> {
        let written = self.bytes.written();
        let payload = |Span { viewer, channel, bytes }| Payload { viewer, channel, bytes: &written[bytes] };
        self.spans.iter().cloned().map(payload)
    }
}
