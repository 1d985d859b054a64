//! Cutting the clips that the game orders of this gateway's players, and getting them to their recipients.

use std::collections::BTreeMap;

use sightline::{Clip, PlayerId, Server, ViewerId};

use crate::id::NodeId;
use crate::message::{ClipOrder, Mail, Parcel};
use crate::peers::Peers;

/// By subject and the bits of the seconds: the worker that asked, and the recipients.
type Orders = BTreeMap<(PlayerId, u64), (NodeId, Vec<PlayerId>)>;

#[derive(Debug, Default)]
pub(super) struct Clips {
    /// Those of the tick that the server is about to play, and of the one that it has played.
    coming: Orders,
    due: Orders,
}

impl Clips {
    pub(super) fn order(&mut self, worker: NodeId, ClipOrder { to, subject, seconds }: ClipOrder) {
        self.coming.entry((subject, seconds.to_bits())).or_insert((worker, Vec::new())).1.push(to);
    }

    /// Call it once before each of the server's ticks.
    pub(super) fn cut(
        &mut self,
        server: &mut Server,
        peers: &mut Peers,
        viewer: impl Fn(PlayerId) -> Option<ViewerId>,
    ) {
        for ((subject, seconds), (worker, mut to)) in
            std::mem::replace(&mut self.due, std::mem::take(&mut self.coming))
        {
            let Some(cut) = viewer(subject).map(|it| server.cut_clip(it, f64::from_bits(seconds))) else {
                continue;
            };
            let clip = match cut {
                Ok(clip) => clip,
                Err(error) => {
                    tracing::warn!(player = subject.0, %error, "a clip can't be cut");
                    continue;
                }
            };
            forward(&clip, to.extract_if(.., |&mut it| viewer(it).is_some()), server, &viewer);
            let relay = [worker].into_iter().chain(peers.other_workers()).find(|&it| peers.is_responsive(it));
            if let Some(relay) = relay.filter(|_| !to.is_empty()) {
                peers.post(relay, Mail::Clip(Parcel { to, clip: clip.bytes().to_vec() }));
            }
        }
    }
}

/// Delivers a clip that another gateway has cut.
pub(super) fn unpack(parcel: Parcel, server: &mut Server, viewer: impl Fn(PlayerId) -> Option<ViewerId>) {
    match Clip::from_bytes(&parcel.clip) {
        Ok(clip) => forward(&clip, parcel.to, server, viewer),
        Err(error) => tracing::warn!(%error, "a clip from another gateway is dropped"),
    }
}

fn forward(
    clip: &Clip,
    to: impl IntoIterator<Item = PlayerId>,
    server: &mut Server,
    viewer: impl Fn(PlayerId) -> Option<ViewerId>,
) {
    for player in to {
        if let Some(Err(error)) = viewer(player).map(|it| server.forward_clip(it, clip)) {
            tracing::warn!(player = player.0, %error, "a clip is not sent");
        }
    }
}
