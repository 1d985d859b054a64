//! What has happened to a client's view.

use sightline::{Change as EngineChange, ClassId, LeaveReason, NetId};

use crate::ability::AbilityEvent;
use crate::boundary::Backlog;
use crate::values::Extent;

/// What a change is. Skip any kind that a later version adds.
#[derive(Clone, Copy, Default)]
#[repr(u32)]
pub enum ChangeKind {
    /// An entity came into view, with all its attributes and components. This replaces its marker.
    #[default]
    Entered = 0,
    /// An entity went out of view.
    Left = 1,
    /// An entity boarded a carrier, or alighted.
    Boarded = 2,
    /// An entity's attributes were replaced in bulk. A change for each of them follows.
    FullSet = 3,
    /// An attribute changed, or was revealed or withdrawn.
    Attribute = 4,
    /// A component was added, changed or removed, or a reference in it has become known or unknown. Read it from
    /// the replica.
    Component = 5,
    /// One of the game's own events.
    Event = 6,
    /// An ability event.
    Ability = 7,
    /// An entity now shows as a marker.
    MarkerAdded = 8,
    /// A marker is gone. When the entity has come into view, its enter follows directly.
    MarkerRemoved = 9,
    /// The server has spawned what the client predicted. Its enter follows directly.
    SpawnConfirmed = 10,
    /// A predicted spawn is gone, because the server has made nothing of it.
    SpawnWithdrawn = 11,
    /// Walls cover an entity. Hide it: its replica stays as it was last seen, until it is uncovered or leaves.
    Covered = 12,
    /// A covered entity is back in sight, perhaps far from where it was or aboard something. A change follows for each
    /// of its values that differs.
    Uncovered = 13,
    /// A clip has arrived whole. `sightline_client_playing` plays its body.
    Clip = 16,
    /// A value of the world's or the scope's state was added, changed or removed. Read it from the client.
    State = 15,
}

/// Something that happened to a client's view. What its kind lacks is zero. Moves are not listed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Change {
    /// What it is.
    pub kind: ChangeKind,
    /// For an attribute, its id.
    pub attribute_id: u32,
    /// The entity. For an event it is the subject, if it was sent to an entity's observers.
    pub net_id: u64,
    /// For a boarding, the net id of what it rides now, or 0.
    pub carrier: u64,
    /// For an event, the tick with which it was sent.
    pub tick: u64,
    /// For an event or a clip, its bytes.
    pub body: Extent,
    /// For an attribute, its value.
    pub value: i32,
    /// For an attribute, its modifier.
    pub modifier: i32,
    /// For an event, which of the game's it is.
    pub event_kind: u16,
    /// For a component or state, its key.
    pub key: u8,
    /// For an enter or a new marker, the entity's class.
    pub class_id: u8,
    /// For an attribute, a component or state, whether this client no longer has it.
    pub removed: bool,
    /// For a leave or a removed marker, whether the entity no longer exists. Otherwise it is out of view.
    pub despawned: bool,
    /// For an ability event, the event.
    pub ability: AbilityEvent,
    /// For a predicted spawn, its id.
    pub spawn: u64,
}

impl Change {
    fn about(net_id: NetId, kind: ChangeKind) -> Self {
        Self { kind, net_id: net_id.get(), ..Self::default() }
    }

    #[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
    pub(crate) fn record(change: EngineChange, backlog: &mut Backlog<Self>) {
        let added = |net_id, class: ClassId, kind| Self { class_id: class.0, ..Self::about(net_id, kind) };
        let gone = |id, why, kind| Self { despawned: why == LeaveReason::Despawned, ..Self::about(id, kind) };
        let flat = match change {
            EngineChange::Entered { net_id, class } => added(net_id, class, ChangeKind::Entered),
            EngineChange::MarkerAdded { net_id, class } => added(net_id, class, ChangeKind::MarkerAdded),
            EngineChange::Left { net_id, reason } => gone(net_id, reason, ChangeKind::Left),
            EngineChange::MarkerRemoved { net_id, reason } => gone(net_id, reason, ChangeKind::MarkerRemoved),
            EngineChange::Boarded { net_id, carrier, .. } => {
                Self { carrier: carrier.map_or(0, NetId::get), ..Self::about(net_id, ChangeKind::Boarded) }
            }
            EngineChange::Covered { net_id } => Self::about(net_id, ChangeKind::Covered),
            EngineChange::Uncovered { net_id } => Self::about(net_id, ChangeKind::Uncovered),
            EngineChange::FullSet { net_id, .. } => Self::about(net_id, ChangeKind::FullSet),
            EngineChange::Attribute { net_id, id, value, .. } => Self {
                attribute_id: id.0,
                value: value.map_or(0, |attribute| attribute.value),
                modifier: value.map_or(0, |attribute| attribute.modifier),
                removed: value.is_none(),
                ..Self::about(net_id, ChangeKind::Attribute)
            },
            EngineChange::Component { net_id, key, removed, .. } => {
                Self { key, removed, ..Self::about(net_id, ChangeKind::Component) }
            }
            EngineChange::State { key, removed } => {
                Self { kind: ChangeKind::State, key, removed, ..Self::default() }
            }
            EngineChange::Event(event) => Self {
                kind: ChangeKind::Event,
                net_id: event.subject.map_or(0, NetId::get),
                event_kind: event.kind,
                tick: event.tick,
                body: backlog.append(&event.bytes),
                ..Self::default()
            },
            EngineChange::SpawnConfirmed { spawn, net_id } => {
                Self { spawn: spawn.to_bits(), ..Self::about(net_id, ChangeKind::SpawnConfirmed) }
            }
            EngineChange::SpawnWithdrawn { spawn } => {
                Self { kind: ChangeKind::SpawnWithdrawn, spawn: spawn.to_bits(), ..Self::default() }
            }
            EngineChange::Ability(event) => {
                Self { kind: ChangeKind::Ability, ability: event.into(), ..Self::default() }
            }
            EngineChange::Clip(clip) => {
                Self { kind: ChangeKind::Clip, body: backlog.append(clip.bytes()), ..Self::default() }
            }
            _ => return,
        };
        backlog.push(flat);
    }
}
