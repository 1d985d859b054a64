//! What one shard of viewers produced in a tick.

use std::ops::Range;

use super::class_bytes::ClassBytes;
use super::journal::Journal;
use super::told::depth_for;
use crate::simd::{prefetch, prefetch_after};
use crate::wire::Writer;
use crate::{Channel, Entity, LeaveReason, NetId, ViewerId, World};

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
    /// Poses sent, those in enters included.
    pub updates: u64,
    /// Payload bytes on the reliable channel.
    pub reliable_bytes: u64,
    /// Payload bytes in datagrams.
    pub unreliable_bytes: u64,
}

impl TickStats {
    pub(super) fn plus(self, other: &Self) -> Self {
        Self {
            viewers: self.viewers + other.viewers,
            passes: self.passes + other.passes,
            held: self.held + other.held,
            enters: self.enters + other.enters,
            leaves: self.leaves + other.leaves,
            updates: self.updates + other.updates,
            reliable_bytes: self.reliable_bytes + other.reliable_bytes,
            unreliable_bytes: self.unreliable_bytes + other.unreliable_bytes,
        }
    }
}

#[derive(Clone, Debug)]
struct Parcel {
    viewer: ViewerId,
    channel: Channel,
    bytes: Range<usize>,
}

/// Aligned, so that threads at work on neighbouring shards share no cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Outbox {
    pub(super) bytes: Writer,
    parcels: Vec<Parcel>,
    pub(super) entered: Vec<Entity>,
    pub(super) left: Vec<Leave>,
    pub(super) stats: TickStats,
    pub(super) class_bytes: ClassBytes,
    pub(super) journal: Journal,
    /// The furthest apart that its viewers' poses are, which says how much history their rewinds need.
    pub(super) spacing: u64,
}

impl Outbox {
    pub(super) fn begin(&mut self, world: &World) {
        self.journal.begin(world.tick, depth_for(world, std::mem::take(&mut self.spacing)));
        self.bytes.truncate(0);
        self.parcels.clear();
        self.entered.clear();
        self.left.clear();
        self.stats = TickStats::default();
    }

    /// Starts fetching the room for a usual viewer's payloads.
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.bytes.ahead(512));
        self.parcels.last().into_iter().for_each(prefetch_after);
        self.journal.prefetch();
    }

    /// Makes a payload of all that has been written since `start`.
    #[inline]
    pub(super) fn seal(&mut self, viewer: ViewerId, channel: Channel, start: usize) {
        self.parcels.push(Parcel { viewer, channel, bytes: start..self.bytes.len() });
    }

    /// Takes back all that has been written and sealed since `start`.
    pub(super) fn rewind(&mut self, start: usize) {
        self.bytes.truncate(start);
        self.class_bytes.take_back();
        while self.parcels.pop_if(|parcel| parcel.bytes.start >= start).is_some() {}
    }

    pub(super) fn discard(&mut self, viewer: ViewerId) {
        self.parcels.retain(|parcel| parcel.viewer != viewer);
    }

    pub(super) fn payloads(&self) -> impl Iterator<Item = Payload<'_>> {
        let written = self.bytes.written();
        self.parcels.iter().map(|parcel| Payload {
            viewer: parcel.viewer,
            channel: parcel.channel,
            bytes: &written[parcel.bytes.clone()],
        })
    }
}
