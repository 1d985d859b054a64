//! Replicas and markers, as the crowd needs to know them.

use std::collections::BTreeMap;

use super::marker::MarkerEntry;
use super::playback::Playback;
use super::store::Store;
use crate::ids::NetId;
use crate::path::{Chain, Track};

/// The tiers that a figure gives way to.
#[derive(Clone, Copy)]
pub(super) struct Tiers<'a> {
    pub(super) store: &'a Store,
    pub(super) markers: &'a BTreeMap<NetId, MarkerEntry>,
    pub(super) playback: &'a Playback,
}

impl<'a> Tiers<'a> {
    /// The tracks of an entity's replica or marker, and of the carriers above it.
    pub(super) fn chain(self, net_id: NetId) -> Option<Chain<'a, impl Iterator<Item = &'a Track> + Clone>> {
        let marker = self.markers.get(&net_id);
        let replica = self.store.find_or_coming(net_id).filter(|_| marker.is_none());
        let tracks = self.store.tracks(replica).chain(marker.map(|marker| &marker.track));
        (replica.is_some() || marker.is_some()).then(|| Chain { tracks, stream: self.playback.stream() })
    }

    /// What an entity's replica rides, and so on up. By net id this could go round, while one has two entries.
    pub(super) fn carriers(self, net_id: NetId) -> impl Iterator<Item = NetId> + use<'a> {
        let entries =
            std::iter::successors(self.store.find_or_coming(net_id), move |it| self.store.carrier_of(it));
        entries.skip(1).map(|entry| entry.net_id)
    }
}
