//! The players that this gateway's own players follow. Each has a stand-in here: a viewer that is set up as its
//! worker says, and is sent nothing. So following works as on a lone server, whichever gateway the subject is on.

use std::collections::{BTreeMap, BTreeSet};

use sightline::{PlayerId, Result, Server, ViewerId};

use super::viewer::Viewer;
use crate::config::MeshConfig;
use crate::id::NodeId;
use crate::message::{Outlook, Stamp};
use crate::mirror::Mirror;
use crate::topic::Topic;

#[derive(Debug)]
struct Report {
    stamp: Stamp,
    worker: NodeId,
    /// `None` once the player has gone.
    outlook: Option<Box<Outlook>>,
}

#[derive(Debug, Default)]
pub(super) struct Subjects {
    /// The newest word on each, for as long as it is subscribed to.
    reports: BTreeMap<PlayerId, Report>,
    stand_ins: BTreeMap<PlayerId, Viewer>,
}

impl Subjects {
    pub(super) fn len(&self) -> usize {
        self.reports.len() + self.stand_ins.len()
    }

    pub(super) fn stand_in(&self, player: PlayerId) -> Option<ViewerId> {
        self.stand_ins.get(&player).map(|viewer| viewer.id)
    }

    /// Workers' frames overtake each other, so a report counts only if it is the newest so far.
    pub(super) fn receive(
        &mut self,
        worker: NodeId,
        player: PlayerId,
        stamp: Stamp,
        outlook: Option<Box<Outlook>>,
    ) {
        if self.reports.get(&player).is_none_or(|known| stamp >= known.stamp) {
            self.reports.insert(player, Report { stamp, worker, outlook });
        }
    }

    /// Whether a report changes what a follower may see.
    pub(super) fn is_concerned_by(&self, player: PlayerId, outlook: Option<&Outlook>) -> bool {
        self.outlook(player).map(|it| it.setup.sight()) != outlook.map(|it| it.setup.sight())
    }

    /// Drops what these workers have said, since they would have said it again by now.
    pub(super) fn doubt(&mut self, is_doubted: impl Fn(NodeId) -> bool) {
        self.reports.values_mut().filter(|it| is_doubted(it.worker)).for_each(|it| it.outlook = None);
    }

    pub(super) fn retain(&mut self, is_subscribed: impl Fn(Topic) -> bool) {
        self.reports.retain(|&player, _| is_subscribed(Topic::Outlook(player)));
    }

    /// Keeps a stand-in for each player that is `followed`, and for whomever those follow in turn.
    pub(super) fn update(
        &mut self,
        mut followed: Vec<PlayerId>,
        (config, renew): (&MeshConfig, bool),
        mirror: &Mirror,
        server: &mut Server,
        mut want: impl FnMut(Topic),
    ) -> Result<()> {
        let mut wanted = BTreeSet::new();
        while let Some(player) = followed.pop() {
            if wanted.insert(player) {
                want(Topic::Outlook(player));
                followed.extend(
                    self.outlook(player).and_then(|it| it.setup.settings.follows).map(|it| it.player),
                );
            }
        }
        wanted.retain(|&player| self.outlook(player).is_some());
        for (_, viewer) in self.stand_ins.extract_if(.., |player, _| !wanted.contains(player)) {
            viewer.end_fights(server.world_mut());
            server.remove_viewer(viewer.id)?;
        }
        for player in wanted {
            // Without its pawn it would look into the wrong scope.
            let pawn = self.outlook(player).and_then(|it| it.setup.pawn);
            if !self.stand_ins.contains_key(&player) && pawn.is_none_or(|it| mirror.entity(it).is_some()) {
                self.stand_ins.insert(player, Viewer::new(server.add_stand_in()?, player, server)?);
            }
        }
        for player in Vec::from_iter(self.stand_ins.keys().copied()) {
            let Some(Outlook { setup, camera_hint }) = self.reports[&player].outlook.as_deref() else {
                continue;
            };
            let subject = setup.settings.follows.and_then(|it| self.stand_in(it.player));
            let Some(viewer) = self.stand_ins.get_mut(&player) else { continue };
            viewer.subscribe(server.viewer(viewer.id)?, config, renew, &mut want);
            viewer.apply(setup, mirror, server)?;
            viewer.follow(setup, subject, server)?;
            server.viewer_mut(viewer.id)?.set_camera_hint(*camera_hint)?;
        }
        Ok(())
    }

    fn outlook(&self, player: PlayerId) -> Option<&Outlook> {
        self.reports.get(&player)?.outlook.as_deref()
    }
}
