//! What a listener reports of its players.

use sightline::PlayerId;
use sightline_net::{Account, PlayerEvent as Event};

use crate::boundary::Backlog;
use crate::connection::CloseReason;
use crate::values::{Entity, Extent, Viewer};

/// What has happened to a player. Skip any kind that a later version adds.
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
    /// For a join, the subject that an identity service or the game's verifier gave, or else no text.
    pub subject: Extent,
    /// With a subject, its claims as a JSON object.
    pub claims: Extent,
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
    /// The subject that an identity service or the game's verifier gave, or else no text.
    pub subject: Extent,
    /// With a subject, its claims as a JSON object.
    pub claims: Extent,
}

impl PlayerEvent {
    fn about(player: PlayerId, kind: PlayerEventKind) -> Self {
        Self { kind, player: player.0, ..Self::default() }
    }

    #[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
    pub(crate) fn record(event: Event, backlog: &mut Backlog<Self>) {
        let flat = match event {
            Event::Joining { player, name, address, account, .. } => Self {
                name: backlog.append_text(&name),
                address: backlog.append_text(&address.to_string()),
                subject: backlog.append_text(account.as_ref().map_or("", Account::subject)),
                claims: backlog.append_text(account.as_ref().map_or("", Account::claims)),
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
            _ => return,
        };
        backlog.push(flat);
    }
}
