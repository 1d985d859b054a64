//! Who is joining, playing or expected back. Each player has one place, and each place at most one connection.
//!
//! ```text
//! hello → Joining ─accept→ Playing ─disconnect→ Away ─grace time, or a close that is final→ left
//!                             ↑─────── hello ─────┘
//! ```

mod alternates;
pub(crate) mod event;
mod lingering;
mod pawns;
mod places;
mod proofs;
pub(crate) mod session;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use rustc_hash::FxHashMap;
use sightline::{Channel, Entity, Payload, PlayerId, Server, ViewerId};

use self::alternates::Alternates;
use self::event::PlayerEvent;
use self::lingering::{Linger, Lingering, Until};
use self::pawns::KeptPawns;
use self::places::{Place, Places, State};
use self::proofs::Proofs;
use self::session::Session;
use crate::alternate::{self, Alternate};
use crate::closed::{CLOSING_TIME, CloseReason, Closed};
use crate::error::{Error, Result};
use crate::handshake::{ALTERNATES_FOLLOW, Acceptance, Ticket};
use crate::limits::Limits;
use crate::mailbox::{Batch, Command, Commands, JoinRequest, Login, PeerCommand, PeerEvent};
use crate::metrics::Metrics;
use crate::transport::PeerId;

/// The game's half of the join. [`PeerEvent`]s and the time go in, and [`PlayerEvent`]s and [`Command`]s come out.
#[derive(Default)]
pub(crate) struct PlayerTable {
    limits: Limits,
    /// The serial of the server that its viewers and pawns are in.
    server: Option<u64>,
    places: Places,
    /// Only a place's current connection is here, so the end of an older one disturbs nothing.
    peers: HashMap<PeerId, PlayerId>,
    sessions: FxHashMap<ViewerId, Session>,
    lingering: Lingering,
    pawns: KeptPawns,
    /// Requests that have just come or wait for their player's former viewer, and since when.
    waiting: Vec<(JoinRequest, Instant)>,
    pub(crate) proofs: Proofs,
    alternates: Alternates,
    events: Vec<PlayerEvent>,
    pub(crate) commands: Commands,
}

impl PlayerTable {
    pub(crate) fn new(limits: Limits, threads: usize) -> Self {
        Self { limits, commands: Commands::new(threads), ..Self::default() }
    }

    pub(crate) fn session(&self, player: PlayerId) -> Option<&Session> {
        self.sessions.get(&self.places.viewer(player)?)
    }

    pub(crate) fn sessions(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.sessions.values()
    }

    pub(crate) fn away(&self) -> usize {
        self.places.away()
    }

    pub(crate) fn ticket(&self, player: PlayerId) -> Option<&Ticket> {
        Some(&self.places.get(player)?.ticket)
    }

    pub(crate) fn set_alternates(&mut self, alternates: Vec<Alternate>) {
        if self.alternates.set(alternates) {
            for session in self.sessions.values() {
                for message in [ALTERNATES_FOLLOW, &alternate::encode_list(&self.alternates.deal())] {
                    self.commands.send(session.peer, Channel::Reliable, message);
                }
            }
        }
    }

    /// Says that the game runs elsewhere, and whose messages are on their way to it.
    pub(crate) fn set_relayed(&mut self, unread: HashSet<PlayerId>) {
        self.lingering.relayed = Some(unread);
    }

    /// Takes in what the network has reported, and returns what has happened to players since the last call.
    pub(crate) fn receive<'a>(
        &mut self,
        server: &mut Server,
        inboxes: impl Iterator<Item = &'a mut Batch<PeerEvent>>,
        now: Instant,
    ) -> Vec<PlayerEvent> {
        self.track_server(server);
        for (player, closed) in self.lingering.due(server, now) {
            self.close(server, player, closed, now);
        }
        inboxes.for_each(|inbox| inbox.drain(|event, bytes| self.handle(server, event, bytes, now)));
        // Hellos come last, since another thread may have had the last words of the player's former connection.
        for (request, since) in std::mem::take(&mut self.waiting) {
            self.join(server, request, since, now);
        }
        while let Some((peer, ruled)) = self.proofs.next_ruled(&self.places, self.limits.max_players) {
            match ruled {
                Ok(request) => self.join(server, request, now, now),
                Err(closed) => self.close_peer(peer, closed),
            }
        }
        let regulate = |it: &mut Session| Some((it.player(), it.regulate(server, now, &self.limits).err()?));
        for (player, closed) in Vec::from_iter(self.sessions.values_mut().filter_map(regulate)) {
            self.close_once_read(server, player, closed, now);
        }
        while let Some(player) = self.places.next_expired(now, self.limits.grace_time) {
            self.release(server, player);
        }
        // Since a kick, the game may have despawned the pawn or given it away.
        withhold_pawns(&mut self.events, |pawn| !self.pawns.is_abandoned(server.world(), pawn));
        std::mem::take(&mut self.events)
    }

    /// Queues the last tick's payloads, and the closes that have waited for them.
    pub(crate) fn send(&mut self, server: &Server, metrics: &Metrics, now: Instant) {
        self.track_server(server);
        for Payload { viewer, channel, bytes, .. } in server.payloads() {
            let lingering = || self.lingering.by_viewer.get(&viewer).map(|linger| linger.peer);
            let peer = self.sessions.get_mut(&viewer).map(|session| session.send(now)).or_else(lingering);
            if peer.is_some_and(|peer| !self.commands.send(peer, channel, bytes)) {
                metrics.shed_datagrams.inc();
            }
        }
        self.lingering.mark_sent(server.world().tick(), &mut self.commands);
        self.commands.broadcast(|| Command::EndTick);
    }

    /// Those who were kicked are told that, and everyone else `closed`.
    pub(crate) fn shut_down(&mut self, closed: Closed) {
        self.lingering.mark_sent(u64::MAX, &mut self.commands);
        self.commands.broadcast(|| Command::Shutdown(closed.clone()));
    }

    /// Gives a player who is joining a viewer, with the settings of its `former` one.
    pub(crate) fn accept(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        pawn: Option<Entity>,
        former: Option<ViewerId>,
    ) -> Result<ViewerId> {
        self.track_server(server);
        let Place { identity, ticket, state } =
            self.places.get(player).ok_or(Error::NotJoining(player))?.clone();
        let State::Joining { peer, address } = state else { return Err(Error::NotJoining(player)) };
        let viewer = match former {
            Some(former) => server.resume_viewer(former, pawn)?,
            None => server.add_viewer(pawn)?,
        };
        if server.viewer(viewer)?.player().is_none() {
            server.viewer_mut(viewer)?.set_player(Some(player));
        }
        tracing::info!(player = player.0, name = ?identity.name, %address, "player joined");
        self.places.set_state(player, State::Playing(viewer));
        let mut session = Session::new(identity, viewer, peer, address);
        let _ = session.limit_viewer(server, false);
        self.sessions.insert(viewer, session);
        let acceptance = Box::new(Acceptance { player, alternates: self.alternates.deal(), ticket });
        self.commands.push(peer, PeerCommand::Accept(viewer, acceptance));
        Ok(viewer)
    }

    pub(crate) fn refuse(&mut self, player: PlayerId, closed: Closed) -> bool {
        let Some(&Place { state: State::Joining { peer, .. }, .. }) = self.places.get(player) else {
            return false;
        };
        self.close_peer(peer, closed);
        self.places.remove(player);
        // The game is never asked about a client that has already gone.
        self.events
            .retain(|event| !matches!(event, PlayerEvent::Joining { player: it, .. } if *it == player));
        true
    }

    /// Like [`close`](Self::close), but the viewer stays for the next tick if events wait for it, or if `after_tick`.
    pub(crate) fn kick(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        closed: Closed,
        after_tick: bool,
        now: Instant,
    ) -> bool {
        self.track_server(server);
        let last_tick = server.world().tick() + u64::from(after_tick || server.has_unsent_events());
        let Some(viewer) = self.places.viewer(player) else { return self.close(server, player, closed, now) };
        if let Some(linger) = self.lingering.by_viewer.get_mut(&viewer).filter(|it| it.until != Until::Read) {
            // One that has only been asked to reconnect must not come back.
            let was_staying = linger.closed.reason.is_resumable();
            if was_staying {
                linger.closed = closed;
            }
            return was_staying;
        }
        self.lingering.by_viewer.remove(&viewer);
        if last_tick <= self.lingering.sent_tick {
            return self.close(server, player, closed, now);
        }
        if let Ok(mut viewer) = server.viewer_mut(viewer) {
            while viewer.next_input().is_some() || viewer.next_message().is_some() {}
        }
        self.close_once_sent(viewer, last_tick, closed, now);
        true
    }

    /// Closes a connection after the events that wait for it, and keeps the place. Returns whether there was one.
    pub(crate) fn ask_to_reconnect(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        closed: Closed,
        now: Instant,
    ) -> bool {
        self.track_server(server);
        let viewer = self.places.viewer(player).filter(|it| !self.lingering.by_viewer.contains_key(it));
        let Some(viewer) = viewer else { return false };
        let last_tick = server.world().tick() + u64::from(server.has_unsent_events());
        if last_tick <= self.lingering.sent_tick {
            self.close_once_read(server, player, closed, now);
        } else {
            self.close_once_sent(viewer, last_tick, closed, now);
        }
        true
    }

    /// Ends a viewer's session now, and its connection once `last_tick` has been sent.
    fn close_once_sent(&mut self, viewer: ViewerId, last_tick: u64, closed: Closed, now: Instant) {
        if let Some(session) = self.sessions.remove(&viewer) {
            let (player, peer, until) = (session.player(), session.peer, Until::Sent(last_tick));
            self.peers.remove(&peer);
            self.lingering.by_viewer.insert(viewer, Linger { player, peer, closed, until, since: now });
        }
    }

    /// Closes the players of a former server, who would get the views and the pawns of others in this one.
    fn track_server(&mut self, server: &Server) {
        if self.server.replace(server.serial()).is_none_or(|former| former == server.serial()) {
            return;
        }
        withhold_pawns(&mut self.events, |_| true);
        self.pawns = KeptPawns::default();
        for player in self.places.accepted() {
            if let Some(Place { state: State::Playing(viewer), .. }) = self.places.remove(player) {
                let closed = Closed::new(CloseReason::Shutdown, "the server has started over");
                let closed = self.close_viewer(viewer, closed);
                self.events.push(PlayerEvent::Disconnected { player, viewer, closed });
            }
            self.events.push(PlayerEvent::Left { player, pawn: None });
        }
        self.lingering.mark_sent(0, &mut self.commands);
    }

    fn handle(&mut self, server: &mut Server, event: PeerEvent, bytes: &[u8], now: Instant) {
        match event {
            PeerEvent::Hello(request) if self.lingering.relayed.is_some() => {
                let peer = request.peer;
                match self.proofs.screen(*request, &self.places, self.limits.max_players) {
                    Ok(unparked) => self.waiting.extend(unparked.map(|request| (request, now))),
                    Err(closed) => self.close_peer(peer, closed),
                }
            }
            PeerEvent::Hello(request) => self.waiting.push((*request, now)),
            PeerEvent::Received(peer, viewer, channel) => {
                let Some(session) = self.session_on(peer, viewer) else { return };
                if let (player, Err(closed)) = (session.player(), session.receive(server, channel, bytes)) {
                    self.close(server, player, closed, now);
                }
            }
            PeerEvent::Sampled(peer, viewer, sample) => {
                self.session_on(peer, viewer).into_iter().for_each(|session| session.update(server, sample));
            }
            PeerEvent::Closed(peer, closed) => {
                self.waiting.retain(|(request, _)| request.peer != peer);
                self.proofs.forget(peer);
                if let Some(&player) = self.peers.get(&peer) {
                    self.close_once_read(server, player, closed, now);
                }
            }
        }
    }

    /// Another server may have given a former connection's viewer id to a new one.
    fn session_on(&mut self, peer: PeerId, viewer: ViewerId) -> Option<&mut Session> {
        self.sessions.get_mut(&viewer).filter(|session| session.peer == peer)
    }

    /// Asks the game about a new player, or resumes one who has a place. `since` is when the request first came.
    fn join(&mut self, server: &mut Server, request: JoinRequest, since: Instant, now: Instant) {
        let JoinRequest { peer, address, .. } = request;
        let (identity, ticket) = match &request.login {
            // A new ticket, so that the client which this login replaces can't take the place back.
            Login::New(identity, _) => (identity.clone(), Ticket::generate(identity.player)),
            // The same ticket, so that it can move again before the mesh has heard of this move.
            Login::Moved(identity, ticket) => (identity.clone(), ticket.clone()),
            Login::Resume(ticket) => match self.places.holder(ticket) {
                Some(identity) => (identity, ticket.clone()),
                None => {
                    let message = "the place is no longer kept; join anew";
                    return self.close_peer(peer, Closed::new(CloseReason::ExpiredTicket, message));
                }
            },
        };
        let player = identity.player;
        if self.places.get(player).is_some_and(|place| place.identity.subject() != identity.subject()) {
            let message = "another account has the same player id";
            return self.close_peer(peer, Closed::new(CloseReason::Refused, message));
        }
        // A new login must not cut off the last messages of the player's former viewer.
        if let Some(viewer) = self.places.viewer(player)
            && (self.lingering.by_viewer.contains_key(&viewer)
                || (self.lingering.has_unread(server, player, viewer) && now - since < CLOSING_TIME))
        {
            return self.waiting.push((request, since));
        }
        if let Err(closed) = self.places.check_room(player, 0, self.limits.max_players) {
            return self.close_peer(peer, closed);
        }

        let replaced = Closed::new(CloseReason::Replaced, "the player has connected again");
        self.disconnect(server, player, replaced, now);
        self.peers.insert(peer, player);
        let (name, account) = (identity.name.clone(), identity.account.clone());
        let place = Place { identity, ticket, state: State::Joining { peer, address } };
        let Some(State::Away { viewer: former, pawn, .. }) = self.places.insert(player, place) else {
            return self.events.push(PlayerEvent::Joining { player, name, address, account });
        };
        let pawn = pawn.and_then(|pawn| self.pawns.take(server.world(), player, pawn));
        match self.accept(server, player, pawn, Some(former)) {
            Ok(viewer) => self.events.push(PlayerEvent::Resumed { player, viewer, pawn }),
            Err(error) => {
                server.forget_viewer(former);
                self.refuse(player, Closed::new(CloseReason::Refused, error));
                self.events.push(PlayerEvent::Left { player, pawn });
            }
        }
    }

    /// Like [`close`](Self::close), but the viewer stays until the game has read its messages.
    fn close_once_read(&mut self, server: &mut Server, player: PlayerId, closed: Closed, now: Instant) {
        let session = self.session(player).map(|session| (session.peer, session.viewer()));
        match session.filter(|&(_, viewer)| self.lingering.has_unread(server, player, viewer)) {
            Some((_, viewer)) if self.lingering.by_viewer.contains_key(&viewer) => {}
            Some((peer, viewer)) => {
                self.close_peer(peer, closed.clone());
                let until = Until::Read;
                self.lingering.by_viewer.insert(viewer, Linger { player, peer, closed, until, since: now });
            }
            None => _ = self.close(server, player, closed, now),
        }
    }

    /// Disconnects a player, and releases its place unless the reason lets it resume. Returns whether it had one.
    fn close(&mut self, server: &mut Server, player: PlayerId, closed: Closed, now: Instant) -> bool {
        let (had_place, is_resumable) = (self.places.get(player).is_some(), closed.reason.is_resumable());
        self.disconnect(server, player, closed, now);
        if !is_resumable {
            self.release(server, player);
        }
        had_place
    }

    /// A player that was playing is then away, and one that was joining is forgotten.
    fn disconnect(&mut self, server: &mut Server, player: PlayerId, closed: Closed, now: Instant) {
        let Some(viewer) = self.places.viewer(player) else {
            self.refuse(player, closed);
            return;
        };
        let pawn = server.viewer(viewer).ok().and_then(|viewer| viewer.pawn());
        // A game that runs elsewhere keeps the settings there. Both calls fail only if the game has removed the viewer.
        let _ = if self.lingering.relayed.is_some() {
            server.remove_viewer(viewer)
        } else {
            server.suspend_viewer(viewer)
        };
        pawn.inspect(|&pawn| self.pawns.keep(server.world(), player, pawn));
        self.places.set_state(player, State::Away { viewer, pawn, since: now });
        let closed = self.close_viewer(viewer, closed);
        tracing::info!(player = player.0, %closed, "player disconnected");

        // The game is never given a viewer that is already stale.
        let resumed = |event: &_| matches!(event, PlayerEvent::Resumed { viewer: new, .. } if *new == viewer);
        match self.events.iter().position(resumed) {
            Some(untold) => drop(self.events.remove(untold)),
            None => self.events.push(PlayerEvent::Disconnected { player, viewer, closed }),
        }
    }

    /// Closes a viewer's connection. Returns the reason, which is the earlier one if the viewer was lingering.
    fn close_viewer(&mut self, viewer: ViewerId, closed: Closed) -> Closed {
        let session = self.sessions.remove(&viewer);
        let (peer, closed) = match self.lingering.by_viewer.remove(&viewer) {
            Some(linger) => (Some(linger.peer), linger.closed),
            None => (session.map(|session| session.peer), closed),
        };
        peer.into_iter().for_each(|peer| self.close_peer(peer, closed.clone()));
        closed
    }

    fn close_peer(&mut self, peer: PeerId, closed: Closed) {
        self.peers.remove(&peer);
        self.commands.push(peer, PeerCommand::Close(closed));
    }

    /// Gives up the place of a player who is away.
    fn release(&mut self, server: &mut Server, player: PlayerId) {
        if let Some(Place { state: State::Away { viewer, pawn, .. }, .. }) = self.places.remove(player) {
            server.forget_viewer(viewer);
            let pawn = pawn.and_then(|pawn| self.pawns.take(server.world(), player, pawn));
            self.events.push(PlayerEvent::Left { player, pawn });
        }
    }
}

fn withhold_pawns(events: &mut [PlayerEvent], is_withheld: impl Fn(Entity) -> bool) {
    for event in events {
        if let PlayerEvent::Left { pawn, .. } = event {
            pawn.take_if(|pawn| is_withheld(*pawn));
        }
    }
}
