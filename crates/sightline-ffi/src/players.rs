//! A listener's players: their coming and going, and the game's answers.

use sightline::PlayerId;
use sightline_net::{Error, PlayerEvent as Event};

use crate::boundary::{Backlog, Count, Failure, Handle, Out, Stride, Text, guard};
use crate::connection::CloseReason;
use crate::listener::Listener;
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Entity, Extent, Viewer};

/// A turn in a player's stay. Skip any kind that a later version adds.
#[derive(Clone, Copy, Default)]
#[repr(u32)]
pub enum PlayerEventKind {
    /// It asks to join. Accept or refuse it, now or within the handshake time.
    #[default]
    Joining = 0,
    /// Its connection has ended, and its viewer has been removed. It will resume or leave.
    Disconnected = 1,
    /// It is back, with its old pawn and a new viewer, which has all of the old one's settings.
    Resumed = 2,
    /// It is gone for good. Its pawn is still in the world, for the game to save and despawn.
    Left = 3,
}

/// Something that happened to a player. What its kind lacks is zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PlayerEvent {
    /// What happened.
    pub kind: PlayerEventKind,
    /// For a disconnection, why.
    pub reason: CloseReason,
    /// To whom.
    pub player: u64,
    /// For a disconnection its old viewer, and for a resumption its new one.
    pub viewer: Viewer,
    /// For a resumption or a leave, its pawn, unless that has been despawned.
    pub pawn: Entity,
    /// For a join, the player's name.
    pub name: Extent,
    /// For a join, where it connects from, as IP:PORT.
    pub address: Extent,
    /// For a disconnection, why, for a person to read.
    pub message: Extent,
}

/// A connected player.
#[repr(C)]
pub struct Session {
    /// The player.
    pub player: u64,
    /// Its viewer.
    pub viewer: Viewer,
    /// The smoothed round-trip time in seconds, which is zero for the first quarter of a second.
    pub round_trip: f64,
    /// The share of the packets sent to it that were lost, from 0 to 1.
    pub loss: f64,
    /// Its name.
    pub name: Extent,
    /// Where it connected from, as IP:PORT.
    pub address: Extent,
}

impl PlayerEvent {
    fn about(player: PlayerId, kind: PlayerEventKind) -> Self {
        Self { kind, player: player.0, ..Self::default() }
    }

    #[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
    fn flatten(event: Event, backlog: &mut Backlog<Self>) -> Option<Self> {
        Some(match event {
            Event::Joining { player, name, address, .. } => Self {
                name: backlog.append_text(&name),
                address: backlog.append_text(&address.to_string()),
                ..Self::about(player, PlayerEventKind::Joining)
            },
            Event::Disconnected { player, viewer, closed, .. } => Self {
                viewer: viewer.into(),
                reason: closed.reason.into(),
                message: backlog.append_text(&closed.message),
                ..Self::about(player, PlayerEventKind::Disconnected)
            },
            Event::Resumed { player, viewer, pawn, .. } => Self {
                viewer: viewer.into(),
                pawn: pawn.into(),
                ..Self::about(player, PlayerEventKind::Resumed)
            },
            Event::Left { player, pawn, .. } => {
                Self { pawn: pawn.into(), ..Self::about(player, PlayerEventKind::Left) }
            }
            _ => return None,
        })
    }
}

/// Feeds the server what its clients have sent, and takes what has happened to players, in order. Call it at
/// the start of each tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_receive(
    listener: Handle<Listener>,
    server: Handle<Server>,
    events: Out<PlayerEvent>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    texts: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, texts) = (events.records(stride, capacity, count)?, texts.bytes("texts")?);
        listener.with_server(&server, |Listener { net, events, .. }, server| {
            events.deliver(list, texts, |events| {
                for event in net.receive(server) {
                    if let Some(event) = PlayerEvent::flatten(event, events) {
                        events.push(event);
                    }
                }
            })
        })
    })
}

/// Lets in a player who is joining, with a pawn or with a zero entity as a spectator, and adds its viewer.
/// After a later receive the client may have gone, and is then not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_accept(
    listener: Handle<Listener>,
    server: Handle<Server>,
    player: u64,
    pawn: Entity,
    viewer: Out<Viewer>,
) -> Status {
    guard(|| {
        let (viewer, player) = (viewer.place("viewer")?, PlayerId(player));
        let added = listener.with_server(&server, |listener, server| {
            Ok(listener.net.accept(server, player, pawn.optional())?)
        });
        added.map(|added| viewer.set(added.into()))
    })
}

/// Turns away a player who is joining, and tells it why with the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_refuse(
    listener: Handle<Listener>,
    player: u64,
    message: Text,
) -> Status {
    guard(|| {
        let (player, message) = (PlayerId(player), message.read("message")?);
        let was_joining = listener.with(|listener| Ok(listener.net.refuse(player, message)))?;
        if was_joining { Ok(()) } else { Err(Error::NotJoining(player).into()) }
    })
}

/// Puts a player out with no grace time, and tells it why with the next tick, after the events that have been
/// emitted. The receive after that tick has its leave at the latest.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_kick(
    listener: Handle<Listener>,
    server: Handle<Server>,
    player: u64,
    message: Text,
) -> Status {
    guard(|| {
        let message = message.read("message")?;
        let was_here = listener.with_server(&server, |listener, server| {
            Ok(listener.net.kick(server, PlayerId(player), message))
        })?;
        if was_here { Ok(()) } else { Err(Failure::not_found(format!("player {player} is not here"))) }
    })
}

/// Lists every connected player, in no particular order.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_sessions(
    listener: Handle<Listener>,
    sessions: Out<Session>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    texts: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, texts) = (sessions.records(stride, capacity, count)?, texts.bytes("texts")?);
        listener.with(|listener| {
            list.fill_with(texts, listener.net.sessions(), |session, texts| Session {
                player: session.player().0,
                viewer: session.viewer().into(),
                round_trip: session.round_trip().as_secs_f64(),
                loss: session.loss(),
                name: texts.append_text(session.name()),
                address: texts.append_text(&session.address().to_string()),
            })
        })
    })
}
