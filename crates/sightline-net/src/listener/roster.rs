//! Who is joining, playing or expected back. Each player has one seat, and each seat at most one connection.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::Instant;

use sightline::{Entity, PlayerId, Server, ViewerId, World};

use super::mail::{Applicant, Batch, Caller, Order};
use super::partings::{Awaited, Partings};
use super::pawns::KeptPawns;
use super::{PlayerEvent, Session};
use crate::admission::Identity;
use crate::handshake::{Acceptance, Ticket};
use crate::quic::PeerId;
use crate::{CloseReason, Closed, Error, Limits, Result};

struct Seat {
    name: String,
    ticket: Ticket,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Joining(PeerId, SocketAddr),
    Playing(ViewerId),
    Away { viewer: ViewerId, pawn: Option<Entity>, since: Instant },
}

#[derive(Default)]
pub(super) struct Roster {
    /// The serial of the server that its viewers and pawns are in.
    server: Option<u64>,
    seats: HashMap<PlayerId, Seat>,
    tickets: HashMap<Ticket, PlayerId>,
    /// Only a seat's current connection is here, so the end of an older one disturbs nothing.
    peers: HashMap<PeerId, PlayerId>,
    away: BTreeSet<(Instant, PlayerId)>,
    pawns: KeptPawns,
    pub(super) sessions: HashMap<ViewerId, Session>,
    pub(super) partings: Partings,
    /// Those whose player's former connection is not done with yet, and since when they have waited.
    waiting: Vec<(Caller, Instant)>,
    events: Vec<PlayerEvent>,
    pub(super) orders: Batch<Order>,
}

impl Roster {
    pub(super) fn session(&self, player: PlayerId) -> Option<&Session> {
        self.sessions.get(&self.viewer(player)?)
    }

    /// Another server may have given a former connection's viewer id to a new one.
    pub(super) fn session_on(&mut self, peer: PeerId, viewer: ViewerId) -> Option<&mut Session> {
        self.sessions.get_mut(&viewer).filter(|session| session.peer == peer)
    }

    pub(super) fn away(&self) -> usize {
        self.away.len()
    }

    /// Sees off the players of a former server, who would get the views and the pawns of others in this one.
    pub(super) fn follow(&mut self, server: &Server) {
        if self.server.replace(server.serial()).is_none_or(|former| former == server.serial()) {
            return;
        }
        for event in &mut self.events {
            if let PlayerEvent::Left { pawn, .. } = event {
                *pawn = None;
            }
        }
        (self.pawns, self.partings.sent_tick) = (KeptPawns::default(), 0);
        let accepted = self.seats.iter().filter(|(_, seat)| !matches!(seat.state, State::Joining(..)));
        for player in accepted.map(|(&player, _)| player).collect::<BTreeSet<_>>() {
            if let Some(State::Playing(viewer)) = self.vacate(player) {
                let closed = Closed::new(CloseReason::Shutdown, "the server has started over");
                let closed = self.close_viewer(viewer, closed);
                self.events.push(PlayerEvent::Disconnected { player, viewer, closed });
            }
            self.events.push(PlayerEvent::Left { player, pawn: None });
        }
    }

    /// `since` is when the game's thread first heard of the caller.
    pub(super) fn greet(&mut self, server: &mut Server, caller: Caller, since: Instant, limits: &Limits) {
        if self.must_wait(server, &caller.applicant, since) {
            return self.waiting.push((caller, since));
        }
        let Caller { peer, address, applicant } = caller;
        let (player, name, ticket) = match applicant {
            // A new ticket, so that the client which this login replaces can't take the seat back.
            Applicant::Identified(Identity { player, name }) => (player, name, Ticket::generate()),
            Applicant::Returning(ticket) => {
                let Some(&player) = self.tickets.get(&ticket) else {
                    let closed =
                        Closed::new(CloseReason::ExpiredTicket, "the place is no longer kept; join anew");
                    return self.orders.push(Order::Close(peer, closed));
                };
                (player, self.seats[&player].name.clone(), ticket)
            }
        };
        if self.seats.len() >= limits.max_players && !self.seats.contains_key(&player) {
            let message = format!("the server is at its limit of {} players", limits.max_players);
            return self.orders.push(Order::Close(peer, Closed::new(CloseReason::Full, message)));
        }

        self.disconnect(server, player, Closed::new(CloseReason::Replaced, "the player has connected again"));
        let former = self.vacate(player);
        self.tickets.insert(ticket.clone(), player);
        self.peers.insert(peer, player);
        self.seats.insert(player, Seat { name: name.clone(), ticket, state: State::Joining(peer, address) });
        let Some(State::Away { viewer: former, pawn, .. }) = former else {
            return self.events.push(PlayerEvent::Joining { player, name, address });
        };
        let pawn = pawn.and_then(|pawn| self.pawns.take(server.world(), player, pawn));
        match self.admit(server, player, pawn, Some(former)) {
            Ok(viewer) => self.events.push(PlayerEvent::Resumed { player, viewer, pawn }),
            Err(error) => {
                server.forget_viewer(former);
                self.disconnect(server, player, Closed::new(CloseReason::Refused, error));
                self.events.push(PlayerEvent::Left { player, pawn });
            }
        }
    }

    /// Gives a player who is joining a viewer, with the settings of its `former` one.
    pub(super) fn admit(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        pawn: Option<Entity>,
        former: Option<ViewerId>,
    ) -> Result<ViewerId> {
        self.follow(server);
        let seat = self.seats.get_mut(&player).ok_or(Error::NotJoining(player))?;
        let State::Joining(peer, address) = seat.state else { return Err(Error::NotJoining(player)) };
        let viewer = match former {
            Some(former) => server.resume_viewer(former, pawn)?,
            None => server.add_viewer(pawn)?,
        };
        if server.viewer(viewer)?.player().is_none() {
            server.viewer_mut(viewer)?.set_player(Some(player));
        }
        seat.state = State::Playing(viewer);

        let mut session = Session::new(peer, player, viewer, seat.name.clone(), address);
        session.fit_datagrams(server);
        self.sessions.insert(viewer, session);
        self.orders.push(Order::Accept(
            peer,
            viewer,
            Acceptance { player, ticket: seat.ticket.clone() }.into(),
        ));
        tracing::info!(player = player.0, name = ?seat.name, %address, "player joined");
        Ok(viewer)
    }

    pub(super) fn refuse(&mut self, player: PlayerId, closed: Closed) -> bool {
        let Some(State::Joining(peer, _)) = self.seats.get(&player).map(|seat| seat.state) else {
            return false;
        };
        self.hang_up(peer, closed);
        self.vacate(player);
        // The game is never asked about a client that has already gone.
        self.events.retain(
            |event| !matches!(event, PlayerEvent::Joining { player: asking, .. } if *asking == player),
        );
        true
    }

    /// A connection has ended by itself.
    pub(super) fn lose(&mut self, server: &mut Server, peer: PeerId, closed: Closed) {
        self.waiting.retain(|(caller, _)| caller.peer != peer);
        if let Some(&player) = self.peers.get(&peer) {
            self.part(server, player, closed);
        }
    }

    /// Like [`end`](Self::end), but the viewer stays until the game has read its messages.
    pub(super) fn part(&mut self, server: &mut Server, player: PlayerId, closed: Closed) {
        let session = self.session(player).map(|session| (session.peer, session.viewer()));
        match session.filter(|&(_, viewer)| self.partings.has_unread(server, player, viewer)) {
            Some((_, viewer)) if self.partings.peer(viewer).is_some() => {}
            Some((peer, viewer)) => {
                self.hang_up(peer, closed.clone());
                self.partings.begin(viewer, (player, peer), closed, Awaited::Reading);
            }
            None => _ = self.end(server, player, closed),
        }
    }

    /// Like [`end`](Self::end), but if `events_wait` for the next tick, the viewer stays until that is sent.
    pub(super) fn dismiss(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        closed: Closed,
        events_wait: bool,
    ) -> bool {
        self.follow(server);
        let Some(viewer) = self.viewer(player) else {
            return self.end(server, player, closed);
        };
        if self.partings.is_dismissed(viewer) {
            return false;
        }
        self.partings.end(viewer);
        let last_tick = server.world().tick() + u64::from(events_wait);
        if last_tick <= self.partings.sent_tick {
            return self.end(server, player, closed);
        }
        if let Ok(mut viewer) = server.viewer_mut(viewer) {
            while viewer.next_input().is_some() || viewer.next_message().is_some() {}
        }
        if let Some(Session { peer, .. }) = self.sessions.remove(&viewer) {
            self.peers.remove(&peer);
            self.partings.begin(viewer, (player, peer), closed, Awaited::Tick(last_tick));
        }
        true
    }

    /// Closes the connections of those who were put out, and are owed no tick after this one.
    pub(super) fn close_dismissed(&mut self, tick: u64) {
        for (parting, _) in self.partings.dismissed().filter(|&(_, last)| last <= tick) {
            self.orders.push(Order::Close(parting.peer, parting.closed.clone()));
        }
    }

    /// Ends the partings that are due, and greets those who have waited for them.
    pub(super) fn settle(&mut self, server: &mut Server, now: Instant, limits: &Limits) {
        for (player, closed) in self.partings.due(server, now) {
            self.end(server, player, closed);
        }
        for (caller, since) in std::mem::take(&mut self.waiting) {
            self.greet(server, caller, since, limits);
        }
    }

    /// Ends a player's connection, and its stay too unless the reason allows it to come back.
    pub(super) fn end(&mut self, server: &mut Server, player: PlayerId, closed: Closed) -> bool {
        self.follow(server);
        let (seated, resumable) = (self.seats.contains_key(&player), closed.reason.is_resumable());
        self.disconnect(server, player, closed);
        if !resumable {
            self.release(server, player);
        }
        seated
    }

    pub(super) fn expire(&mut self, server: &mut Server, now: Instant, limits: &Limits) {
        while let Some(&(since, player)) = self.away.first()
            && now.saturating_duration_since(since) >= limits.grace_time
        {
            self.release(server, player);
        }
    }

    /// What has happened since the last call. After a kick, the game may have despawned the pawn or given it away.
    pub(super) fn take_events(&mut self, world: &World) -> Vec<PlayerEvent> {
        for event in &mut self.events {
            if let PlayerEvent::Left { pawn, .. } = event {
                pawn.take_if(|pawn| !self.pawns.is_abandoned(world, *pawn));
            }
        }
        std::mem::take(&mut self.events)
    }

    /// Whether seating the applicant now would cut off the last messages of its player's former connection.
    fn must_wait(&self, server: &Server, applicant: &Applicant, since: Instant) -> bool {
        let player = match applicant {
            Applicant::Identified(identity) => Some(&identity.player),
            Applicant::Returning(ticket) => self.tickets.get(ticket),
        };
        let seated = player.and_then(|&player| Some((player, self.viewer(player)?)));
        seated.is_some_and(|(player, viewer)| self.partings.holds_up(server, player, viewer, since))
    }

    fn viewer(&self, player: PlayerId) -> Option<ViewerId> {
        if let State::Playing(viewer) = self.seats.get(&player)?.state { Some(viewer) } else { None }
    }

    /// Leaves a player that was playing away, and forgets one that was joining.
    fn disconnect(&mut self, server: &mut Server, player: PlayerId, closed: Closed) {
        let Some(seat) = self.seats.get_mut(&player) else { return };
        let State::Playing(viewer) = seat.state else {
            self.refuse(player, closed);
            return;
        };
        let (pawn, since) = (server.viewer(viewer).ok().and_then(|viewer| viewer.pawn()), Instant::now());
        // These fail only if the game has already removed the viewer.
        let _ = self.sessions.get_mut(&viewer).map(|session| session.lift_caps(server));
        // A game that runs elsewhere keeps the settings there, and may change them meanwhile.
        let is_relayed = self.partings.relayed.is_some();
        let _ = if is_relayed { server.remove_viewer(viewer) } else { server.suspend_viewer(viewer) };
        pawn.inspect(|&pawn| self.pawns.keep(server.world(), player, pawn));
        seat.state = State::Away { viewer, pawn, since };
        self.away.insert((since, player));
        let closed = self.close_viewer(viewer, closed);
        tracing::info!(player = player.0, %closed, "player disconnected");

        // The game is never given a viewer that is already stale.
        let resumed =
            |event: &PlayerEvent| matches!(event, PlayerEvent::Resumed { viewer: new, .. } if *new == viewer);
        match self.events.iter().position(resumed) {
            Some(untold) => drop(self.events.remove(untold)),
            None => self.events.push(PlayerEvent::Disconnected { player, viewer, closed }),
        }
    }

    /// Hangs up on a viewer's client. Returns the reason, which is its parting's if it has one.
    fn close_viewer(&mut self, viewer: ViewerId, closed: Closed) -> Closed {
        let session = self.sessions.remove(&viewer);
        let (peer, closed) = match self.partings.end(viewer) {
            Some(parting) => (Some(parting.peer), parting.closed),
            None => (session.map(|session| session.peer), closed),
        };
        peer.into_iter().for_each(|peer| self.hang_up(peer, closed.clone()));
        closed
    }

    fn release(&mut self, server: &mut Server, player: PlayerId) {
        if let Some(State::Away { viewer, pawn, .. }) = self.vacate(player) {
            server.forget_viewer(viewer);
            let pawn = pawn.and_then(|pawn| self.pawns.take(server.world(), player, pawn));
            self.events.push(PlayerEvent::Left { player, pawn });
        }
    }

    fn hang_up(&mut self, peer: PeerId, closed: Closed) {
        self.peers.remove(&peer);
        self.orders.push(Order::Close(peer, closed));
    }

    fn vacate(&mut self, player: PlayerId) -> Option<State> {
        let seat = self.seats.remove(&player)?;
        self.tickets.remove(&seat.ticket);
        if let State::Away { since, .. } = seat.state {
            self.away.remove(&(since, player));
        }
        Some(seat.state)
    }
}
