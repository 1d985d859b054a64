//! What can be refused, and why.

use std::fmt;

use crate::attribute::AttributeId;
use crate::audience::Audience;
use crate::ids::{ClassId, Entity, NetId, Subscriber, ViewerId};
use crate::on::On;

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A key of the [`Config`](crate::Config) holds a senseless value.
    #[error("\"{key}\" is {value}, but must be {expected}")]
    Setting {
        /// The dotted key, such as `interest.radius`.
        key: String,
        /// What it holds.
        value: String,
        /// What it may hold.
        expected: String,
    },
    /// A position is not finite, or is out of the world.
    #[error("position {0:?} is not within 10,000 km of the origin on every axis")]
    BadPosition([f64; 3]),
    /// A rotation is not finite, or is a quaternion of zero length.
    #[error("the rotation is not finite, or is a quaternion of zero length")]
    BadRotation,
    /// A level has a triangle that makes no sense.
    #[error("triangle {triangle} of the mesh \"{mesh}\" is broken: {cause}")]
    BadTriangle {
        /// The mesh's name.
        mesh: String,
        /// Which of its triangles, from 0.
        triangle: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// An argument is out of its range.
    #[error("{name} is {}, but must be {expected}", Number(*.value))]
    BadValue {
        /// What the value stands for.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What it may be.
        expected: &'static str,
    },
    /// Something is larger or more numerous than its limit.
    #[error("{what}: {size} is over the limit of {limit}")]
    OverLimit {
        /// What was counted.
        what: &'static str,
        /// What the count would have been.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// The entity has been despawned.
    #[error("{0:?} has been despawned")]
    StaleEntity(Entity),
    /// The viewer has been removed.
    #[error("{0:?} has been removed")]
    StaleViewer(ViewerId),
    /// The subscriber has been removed.
    #[error("{0:?} has been removed")]
    StaleSubscriber(Subscriber),
    /// A far publisher was offered an entity between ticks.
    #[error("a far publisher takes offers only between begin and end")]
    OfferOutsideTick,
    /// A living entity has this net id.
    #[error("net id {0} is in use")]
    NetIdInUse(NetId),
    /// No class has this name.
    #[error("no class is named \"{0}\"; declare it under \"classes\" in the config")]
    UnknownClassName(String),
    /// No class has this id.
    #[error("{0:?} is not a class of this world")]
    UnknownClass(ClassId),
    /// No entity has this net id.
    #[error("no entity has net id {0}")]
    UnknownNetId(NetId),
    /// The entity's attribute sheet, which is fixed when it spawns, has no such entry.
    #[error("{0:?} is not on the entity's sheet, which is fixed when it spawns")]
    UnknownAttribute(AttributeId),
    /// The entity has no component under this key.
    #[error("the entity has no component under key {0}")]
    UnknownComponent(u8),
    /// A step asked for a component that is no part of the prediction.
    #[error(
        "the entity has no predicted component under key {0}; declare it as predicted, with an audience that admits its player"
    )]
    NotPredicted(u8),
    /// The game's step has refused an input, for a reason of its own.
    #[error("the game's step has failed, so nothing was changed")]
    StepFailed,
    /// Nothing is set on the world or the scope under this key.
    #[error("{on} has no state under key {key}")]
    UnknownState {
        /// What was asked about.
        on: On,
        /// The key.
        key: u8,
    },
    /// The world's state has no owner or party.
    #[error("state that belongs to no entity can't have the audience {0:?}; use Everyone or Cleared")]
    StateAudience(Audience),
    /// On a mesh, the state is not this worker's to write.
    #[error("the state of {0} is not kept here; write it only where `keeps_state` is true")]
    StateKeptElsewhere(On),
    /// A [`Reference`](crate::Reference) is somewhere that it could not be hidden.
    #[error("a reference can't be hidden in {0}; put it in a reliable component")]
    MisplacedReference(&'static str),
    /// Two types of component have one key, or two types of event one kind, so one would be read as the other.
    #[error("{first} and {second} both have {what} {number}; give each its own")]
    SharedKey {
        /// "component key" or "event kind".
        what: &'static str,
        /// The key or the kind.
        number: u16,
        /// The type that was used first.
        first: &'static str,
        /// The type that is refused.
        second: &'static str,
    },
    /// The passenger would end up riding itself.
    #[error("{passenger:?} can't board {carrier:?}, since it would ride itself")]
    CarrierCycle {
        /// Who was to board.
        passenger: Entity,
        /// What it was to board.
        carrier: Entity,
    },
    /// A passenger has to be in its carrier's scope.
    #[error("{passenger:?} can't board {carrier:?}, which is in another scope")]
    DifferentScopes {
        /// Who was to board.
        passenger: Entity,
        /// What it was to board.
        carrier: Entity,
    },
    /// An impact was given where a deflection belongs.
    #[error("the hit is an impact, not a deflection")]
    NotADeflection,
    /// The viewer doesn't hold the entity.
    #[error("{viewer:?} doesn't hold {entity:?}")]
    NotHeld {
        /// Who was asked about.
        viewer: ViewerId,
        /// What it doesn't hold.
        entity: Entity,
    },
    /// A rewind asked for a time that is forgotten, or yet to come.
    #[error("can't rewind to tick {time}: the history spans ticks {oldest} to {newest}")]
    OutsideHistory {
        /// The time asked for, in ticks.
        time: f64,
        /// The oldest tick that is remembered.
        oldest: u64,
        /// The last tick.
        newest: u64,
    },
    /// There is no recording of the viewer to cut a clip from.
    #[error("{0:?} has not been recorded; start that with Server::record")]
    NotRecorded(ViewerId),
    /// A value can't be encoded, or bytes are not a value of the type asked for.
    #[error("can't convert between {name} and bytes: {cause}")]
    Serde {
        /// The type.
        name: &'static str,
        /// What went wrong.
        cause: String,
    },
    /// A payload is not what the other end would send.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, size: usize, limit: usize) -> Result<()> {
        if size <= limit { Ok(()) } else { Err(Self::OverLimit { what, size, limit }) }
    }

    pub(crate) fn check_value(name: &'static str, value: f64, ok: bool, range: &'static str) -> Result<()> {
        if ok { Ok(()) } else { Err(Self::BadValue { name, value, expected: range }) }
    }
}

/// A payload that the other end would not have sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// It ends too soon.
    #[error("the payload is truncated")]
    Truncated,
    /// It is larger than any that is ever sent.
    #[error("the payload has {size} bytes, which is over the limit of {limit}")]
    Oversized {
        /// Its size in bytes.
        size: usize,
        /// The largest that is accepted.
        limit: usize,
    },
    /// It holds something impossible.
    #[error("the payload is senseless: {0}")]
    Senseless(&'static str),
    /// The server speaks another version of the wire format.
    #[error("the server speaks protocol version {server}, and this client version {client}")]
    WrongVersion {
        /// The server's version.
        server: u32,
        /// The client's version.
        client: u32,
    },
}

/// Prints an extreme value with an exponent, where `f64` itself would print hundreds of digits.
pub(crate) struct Number(pub(crate) f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_ordinary = self.0 == 0.0 || (1e-6..1e15).contains(&self.0.abs());
        if is_ordinary { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;
