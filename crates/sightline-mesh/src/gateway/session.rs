//! One player on a gateway: finding its worker, and following it from one to the next.

use std::time::Duration;

use sightline::{PlayerId, Server, World};

use super::inputs::Inputs;
use super::search::{JoinTarget, Search};
use super::timeline::Timeline;
use super::viewer::Viewer;
use crate::id::NodeId;
use crate::message::{Login, Mail, PlayerUpdate, SessionId, Uplink, ViewerSetup};
use crate::peers::{MailId, Peers};

/// Where the player is.
#[derive(Debug)]
enum Location {
    /// No worker has been asked yet.
    Unknown,
    Searching(Search),
    /// No worker has it, and this one has been asked to let it in.
    Joining(NodeId),
    /// It is being handed over.
    Moving {
        from: NodeId,
        to: NodeId,
        epoch: u64,
    },
    On {
        worker: NodeId,
        epoch: u64,
    },
}

#[derive(Debug)]
pub(super) struct Session {
    id: SessionId,
    login: Login,
    location: Location,
    /// Whether this gateway knows of no earlier session that a worker may have.
    is_newcomer: bool,
    is_admitted: bool,
    /// Whether its present worker has been told that its connection has dropped.
    is_reported_away: bool,
    /// Earlier sessions that workers still report. Each is ended, unless this one takes its player over.
    superseded: Vec<(NodeId, SessionId)>,
    pub(super) setup: ViewerSetup,
    pub(super) viewer: Option<Viewer>,
    pub(super) inputs: Inputs,
}

impl Session {
    pub(super) fn new(player: PlayerId, number: u64, login: Login, is_newcomer: bool) -> Self {
        Self {
            id: SessionId { player, number, login: None },
            login,
            location: Location::Unknown,
            is_newcomer,
            is_admitted: false,
            is_reported_away: false,
            superseded: Vec::new(),
            setup: ViewerSetup::default(),
            viewer: None,
            inputs: Inputs::default(),
        }
    }

    pub(super) fn id(&self) -> SessionId {
        self.id
    }

    /// The worker that has the player, or is about to.
    pub(super) fn worker(&self) -> Option<NodeId> {
        let (Location::On { worker, .. } | Location::Moving { to: worker, .. }) = self.location else {
            return None;
        };
        Some(worker)
    }

    /// Whether it has waited this long without being let in.
    pub(super) fn is_overdue(&self, now: Duration, limit: Duration) -> bool {
        !self.is_admitted && self.viewer.is_none() && self.id.login.is_some_and(|at| now >= at + limit)
    }

    /// Says whether this is the first time.
    pub(super) fn admit(&mut self) -> bool {
        !std::mem::replace(&mut self.is_admitted, true)
    }

    /// Tells the game that the player is gone, and returns that mail.
    pub(super) fn end(mut self, world: &mut World, peers: &mut Peers) -> Option<MailId> {
        self.viewer.iter().for_each(|viewer| viewer.end_fights(world));
        self.end_superseded(peers);
        Some(peers.post(self.addressee()?, Mail::Leave(self.id)))
    }

    /// What its worker has not been sent. Views are left out while that has no link, and then sent whole.
    pub(super) fn uplink(
        &mut self,
        server: &mut Server,
        timeline: &Timeline,
        is_linked: bool,
    ) -> Option<Uplink> {
        let (viewer, has_arrived) = (self.viewer.as_mut()?, matches!(self.location, Location::On { .. }));
        let mut view = (has_arrived && is_linked).then(|| viewer.report(server)).flatten();
        view.iter_mut().for_each(|view| view.shift(timeline.ahead_at(server.world().tick())));
        let camera_hint = has_arrived.then(|| viewer.report_camera_hint(server)).flatten();
        // The transport removes the viewer of a player whose connection has dropped.
        let current = server.viewer_mut(viewer.id).ok();
        let is_away =
            current.is_none() && has_arrived && !std::mem::replace(&mut self.is_reported_away, true);
        let (inputs, messages) = self.inputs.unsent(current, timeline);
        let has_news =
            is_away || camera_hint.is_some() || view.is_some() || !inputs.is_empty() || !messages.is_empty();
        has_news.then_some(Uplink { session: self.id, inputs, messages, view, camera_hint, is_away })
    }

    /// Moves the search for its worker along. While the mesh is not settled, the player may yet be restored anywhere.
    pub(super) fn find_worker(
        &mut self,
        now: Duration,
        tick: u64,
        is_settled: bool,
        peers: &mut Peers,
        next_number: &mut u64,
    ) {
        self.id.login.get_or_insert(now);
        let mut renumber = |id: &mut SessionId| id.number = std::mem::replace(next_number, *next_number + 1);
        let sender = if let Location::Moving { from, .. } = self.location { Some(from) } else { None };
        if is_settled
            && [self.addressee(), sender].into_iter().flatten().any(|it| peers.assignment().is_gone(it))
        {
            self.inputs.discard(tick);
            renumber(&mut self.id);
            (self.location, self.is_newcomer) = (Location::Unknown, false);
        }
        match self.location {
            Location::Unknown => self.location = Location::Searching(Search::new(now, self.is_newcomer)),
            Location::On { .. } => self.end_superseded(peers),
            _ => {}
        }
        let Location::Searching(search) = &mut self.location else { return };
        if !is_settled {
            search.start_over();
        } else if let Some(JoinTarget { worker, is_unverified }) =
            search.advance(now, self.id, &self.login, peers)
        {
            // A silent worker's late answer to the claim must not pass for an answer to the join.
            if is_unverified {
                renumber(&mut self.id);
            }
            peers.post(worker, Mail::Join { session: self.id, login: self.login.clone(), is_unverified });
            self.location = Location::Joining(worker);
        }
    }

    /// Whether an update changes what its viewer may see.
    pub(super) fn is_concerned_by(&self, update: &PlayerUpdate) -> bool {
        matches!(update, PlayerUpdate::Here { setup, .. } if setup.sight() != self.setup.sight())
    }

    pub(super) fn handle_not_here(&mut self, from: NodeId, hint: Option<NodeId>, peers: &Peers) {
        match &mut self.location {
            Location::Searching(search) => search.handle_not_here(from, hint, peers),
            Location::Joining(worker) if *worker == from => self.location = Location::Unknown,
            _ => {}
        }
    }

    /// Workers' frames overtake each other, so an update counts only if it is the newest so far.
    pub(super) fn handle_update(&mut self, from: NodeId, update: PlayerUpdate) {
        let (location, setup) = match update {
            PlayerUpdate::Here { epoch, setup } => (Location::On { worker: from, epoch }, Some(*setup)),
            PlayerUpdate::Moving { epoch, to } => (Location::Moving { from, to, epoch }, None),
            PlayerUpdate::Receipt(receipt) => return self.inputs.confirm(receipt),
        };
        if let Some(setup) = setup.filter(|_| location.version() >= self.location.version()) {
            self.setup = setup;
        }
        if location.version() > self.location.version() {
            // Inputs that are sent ahead of a handover may overtake it, so they go again when it has arrived.
            self.inputs.resend_all();
            self.viewer.iter_mut().for_each(Viewer::report_anew);
            (self.location, self.is_reported_away) = (location, false);
        }
    }

    /// A worker has the player under an earlier session, which this one may be about to claim.
    pub(super) fn note_superseded(&mut self, worker: NodeId, session: SessionId) {
        self.superseded.retain(|&(other, _)| other != worker);
        self.superseded.push((worker, session));
    }

    /// A worker ignores this for a player whom it has bound to another session since.
    fn end_superseded(&mut self, peers: &mut Peers) {
        self.superseded.drain(..).for_each(|(worker, session)| _ = peers.post(worker, Mail::Leave(session)));
    }

    fn addressee(&self) -> Option<NodeId> {
        if let Location::Joining(worker) = self.location { Some(worker) } else { self.worker() }
    }
}

impl Location {
    /// The epoch, and whether the player has arrived under it.
    fn version(&self) -> Option<(u64, bool)> {
        let (Self::Moving { epoch, .. } | Self::On { epoch, .. }) = *self else { return None };
        Some((epoch, matches!(self, Self::On { .. })))
    }
}
