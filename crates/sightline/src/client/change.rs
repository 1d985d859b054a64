//! What a client tells its game.

use super::spawns::SpawnId;
use crate::attribute::{Attribute, AttributeId};
use crate::error::Result;
use crate::ids::{ClassId, NetId};
use crate::time::Tick;
use crate::typed::{self, Event, TypeRegistry};
use crate::wire::message::GameEvent;
use crate::wire::{AbilityEvent, Clip, LeaveReason};

/// Something that happened to a client's view. Moves are not listed: read poses from the replicas.
///
/// The replicas already reflect every change in the list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// An entity came into view, with all its attributes and components. This replaces its marker.
    Entered {
        /// Which.
        net_id: NetId,
        /// Its class.
        class: ClassId,
    },
    /// An entity went out of view.
    Left {
        /// Which.
        net_id: NetId,
        /// Why.
        reason: LeaveReason,
    },
    /// Walls cover an entity. Stop drawing its replica, which stays as it was last seen and rides nothing. It is
    /// [`Uncovered`](Self::Uncovered) again, or after a while it leaves.
    Covered {
        /// Which.
        net_id: NetId,
    },
    /// A covered entity is back in sight, perhaps far from where it was or aboard something. A change follows for each of
    /// its values that differs.
    Uncovered {
        /// Which.
        net_id: NetId,
    },
    /// An entity boarded a carrier, or alighted.
    Boarded {
        /// Which.
        net_id: NetId,
        /// What it rides now.
        carrier: Option<NetId>,
    },
    /// An entity's attributes were replaced in bulk. A change for each of them follows.
    FullSet {
        /// Which.
        net_id: NetId,
    },
    /// An attribute changed, or was revealed or withdrawn.
    Attribute {
        /// Whose.
        net_id: NetId,
        /// Which.
        id: AttributeId,
        /// Its value, or `None` if this client may no longer know it.
        value: Option<Attribute>,
    },
    /// A component was added, changed or removed, or a reference in it has become known or unknown. Read it from
    /// the replica.
    Component {
        /// Whose.
        net_id: NetId,
        /// Which.
        key: u8,
        /// Whether it is gone.
        removed: bool,
    },
    /// The same for a value of the world's or the scope's state. Read it from the client.
    State {
        /// Which.
        key: u8,
        /// Whether it is gone.
        removed: bool,
    },
    /// One of the game's own events.
    Event(ReceivedEvent),
    /// An ability event.
    Ability(AbilityEvent),
    /// An entity now shows as a marker.
    MarkerAdded {
        /// Which.
        net_id: NetId,
        /// Its class.
        class: ClassId,
    },
    /// A marker is gone. When the entity has come into view, its enter follows directly.
    MarkerRemoved {
        /// Which.
        net_id: NetId,
        /// Why.
        reason: LeaveReason,
    },
    /// The server has spawned what the client predicted. Its enter follows directly, and its replica goes on from where
    /// the prediction is drawn.
    SpawnConfirmed {
        /// Which prediction.
        spawn: SpawnId,
        /// What it is from now on.
        net_id: NetId,
    },
    /// A predicted spawn is gone, because the server has made nothing of it.
    SpawnWithdrawn {
        /// Which.
        spawn: SpawnId,
    },
    /// A clip has arrived whole. [`Client::playing`](crate::Client::playing) plays it.
    Clip(Clip),
}

impl Change {
    /// Of a replica, or of the world's state.
    pub(super) fn of_component(net_id: Option<NetId>, key: u8, removed: bool) -> Self {
        net_id.map_or(Self::State { key, removed }, |net_id| Self::Component { net_id, key, removed })
    }

    pub(super) fn event(
        event: &GameEvent<'_>,
        subject: Option<NetId>,
        tick: Tick,
        types: &TypeRegistry,
    ) -> Self {
        let (bytes, types) = (event.bytes.to_vec(), types.clone());
        Self::Event(ReceivedEvent { subject, kind: event.kind, tick: tick.0, bytes, types })
    }
}

/// One of the game's own events, as a client gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReceivedEvent {
    /// The entity that it is about, if it was sent to that entity's observers.
    pub subject: Option<NetId>,
    /// Which of the game's events it is.
    pub kind: u16,
    /// The tick with which it was sent.
    pub tick: u64,
    /// Its body.
    pub bytes: Vec<u8>,
    types: TypeRegistry,
}

impl ReceivedEvent {
    /// The event, or `None` if it is of another kind.
    pub fn decode<T: Event>(&self) -> Result<Option<T>> {
        self.types.event::<T>()?;
        (self.kind == T::KIND).then(|| typed::decode(&self.bytes)).transpose()
    }
}
