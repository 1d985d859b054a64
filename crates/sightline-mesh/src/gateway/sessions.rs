//! The players on a gateway, from their connection until their workers know that they have left.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{PlayerId, Server, ViewerId, World};

use super::session::Session;
use super::timeline::Timeline;
use super::viewer::Viewer;
use crate::config::MeshConfig;
use crate::id::NodeId;
use crate::message::{Dismissal, Mail, PlayerUpdate, SessionId, Uplink};
use crate::mirror::Mirror;
use crate::peers::{MailId, Peers};
use crate::subscriptions::Subscriptions;
use crate::topic::Topic;

/// How often each viewer's subscriptions are renewed while it stays in one place.
const RENEWAL_PERIOD: Duration = Duration::from_secs(1);

/// What the game has decided about a player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// It is let in. Add a viewer without a pawn, and [`attach`](crate::Gateway::attach) it.
    Admitted(PlayerId),
    /// Its session is over. Close its connection, and remove its viewer.
    Dismissed(PlayerId, Dismissal),
}

#[derive(Debug, Default)]
pub(crate) struct Sessions {
    by_player: BTreeMap<PlayerId, Session>,
    /// For each player who has left, the mail that tells its worker, until that has arrived.
    leaving: BTreeMap<PlayerId, MailId>,
    notices: Vec<Notice>,
    next_number: u64,
    ticks: u64,
}

impl Sessions {
    /// The viewer that a player has been given since it last joined.
    pub(crate) fn viewer(&self, player: PlayerId) -> Option<ViewerId> {
        self.by_player.get(&player)?.viewer()
    }

    /// The players whose messages are on their way to the game, or wait for it on a worker.
    pub(crate) fn with_unread_messages(&self) -> impl Iterator<Item = PlayerId> {
        self.by_player.iter().filter(|(_, session)| session.has_unread_messages()).map(|(&player, _)| player)
    }

    pub(super) fn footprint(&self) -> usize {
        self.by_player.len() + self.leaving.len()
    }

    pub(super) fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub(super) fn join(&mut self, player: PlayerId, name: &str, world: &mut World) {
        let is_newcomer = !self.by_player.contains_key(&player) && !self.leaving.contains_key(&player);
        let session = Session::new(player, self.next_number, name, is_newcomer);
        self.next_number += 1;
        self.by_player.insert(player, session).inspect(|former| former.detach(world));
    }

    pub(super) fn attach(&mut self, player: PlayerId, viewer: Viewer) {
        self.by_player.entry(player).and_modify(|session| session.attach(viewer));
    }

    pub(super) fn leave(&mut self, player: PlayerId, world: &mut World, peers: &mut Peers) {
        let mail = self.by_player.remove(&player).and_then(|session| session.end(world, peers));
        self.leaving.extend(mail.map(|mail| (player, mail)));
    }

    pub(super) fn refuse_overdue(
        &mut self,
        now: Duration,
        limit: Duration,
        world: &mut World,
        peers: &mut Peers,
    ) {
        let overdue = self.by_player.iter().filter_map(|(&id, one)| one.is_overdue(now, limit).then_some(id));
        for player in overdue.collect::<Vec<_>>() {
            let reason = format!("no worker has answered within the limit of {limit:?}; try again");
            self.dismiss(player, Dismissal::Refused(reason), world, peers);
        }
    }

    /// Subscribes to each player and to what it looks at, and sets up its viewer as the game says.
    pub(super) fn update_viewers(
        &mut self,
        now: Duration,
        config: &MeshConfig,
        mirror: &Mirror,
        server: &mut Server,
        subscriptions: &mut Subscriptions,
        peers: &Peers,
    ) {
        self.ticks += 1;
        let mut want = |topic| subscriptions.want(topic, now + RENEWAL_PERIOD + config.subscription_linger);
        self.leaving.retain(|_, mail| !peers.has_delivered(*mail));
        self.leaving.keys().for_each(|&player| want(Topic::Player(player)));
        for (&player, session) in &mut self.by_player {
            // Sessions take turns over the second.
            let renew = (self.ticks + session.id().number).is_multiple_of(config.engine.tick_rate.into());
            if renew || session.worker().is_none() {
                want(Topic::Player(player));
            }
            if let Err(error) = session.update_viewer(config, mirror, server, renew, &mut want) {
                tracing::warn!(player = player.0, %error, "the game's settings for a viewer are refused");
            }
        }
    }

    pub(super) fn find_workers(&mut self, now: Duration, tick: u64, peers: &mut Peers) {
        self.by_player.values_mut().for_each(|one| one.find_worker(now, tick, peers, &mut self.next_number));
    }

    pub(super) fn send_uplinks(
        &mut self,
        server: &mut Server,
        timelines: &BTreeMap<NodeId, Timeline>,
        peers: &mut Peers,
    ) {
        let mut uplinks: BTreeMap<NodeId, Vec<Uplink>> = BTreeMap::new();
        for session in self.by_player.values_mut() {
            if let Some(worker) = session.worker()
                && let Some(uplink) =
                    timelines.get(&worker).and_then(|timeline| session.uplink(server, timeline))
            {
                uplinks.entry(worker).or_default().push(uplink);
            }
        }
        uplinks.into_iter().for_each(|(worker, uplinks)| _ = peers.post(worker, Mail::Uplinks(uplinks)));
    }

    pub(super) fn handle_mail(&mut self, from: NodeId, mail: Mail, world: &mut World, peers: &mut Peers) {
        match mail {
            Mail::NotHere { session, hint } if let Some(session) = self.current(session) => {
                session.handle_not_here(from, hint, peers);
            }
            Mail::NeverArrived { session, epoch } if let Some(session) = self.current(session) => {
                session.handle_never_arrived(epoch);
            }
            Mail::Dismissed(session, dismissal) if self.current(session).is_some() => {
                self.dismiss(session.player, dismissal, world, peers);
            }
            _ => {}
        }
    }

    pub(super) fn handle_update(
        &mut self,
        from: NodeId,
        id: SessionId,
        update: PlayerUpdate,
        peers: &mut Peers,
    ) {
        let is_here = matches!(update, PlayerUpdate::Here { .. });
        match self.by_player.get_mut(&id.player) {
            Some(session) if session.id() == id => {
                session.handle_update(from, update);
                if is_here && session.admit() {
                    self.notices.push(Notice::Admitted(id.player));
                }
            }
            Some(session) if is_here => session.note_superseded(from, id),
            // The player left while it was being let in or handed over.
            None if is_here => _ = peers.post(from, Mail::Leave(id)),
            _ => {}
        }
    }

    fn current(&mut self, id: SessionId) -> Option<&mut Session> {
        self.by_player.get_mut(&id.player).filter(|session| session.id() == id)
    }

    fn dismiss(&mut self, player: PlayerId, dismissal: Dismissal, world: &mut World, peers: &mut Peers) {
        self.leave(player, world, peers);
        self.notices.push(Notice::Dismissed(player, dismissal));
    }
}
