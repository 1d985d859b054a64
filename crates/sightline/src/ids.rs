//! The names that things go by.

use std::fmt;
use std::num::NonZeroU64;

use crate::time::Tick;

/// The number by which clients and other servers know an entity for its whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct NetId(NonZeroU64);

impl NetId {
    pub(crate) const FIRST: Self = Self(NonZeroU64::MIN);

    /// The net id with this number, or `None` for 0.
    pub const fn new(number: u64) -> Option<Self> {
        match NonZeroU64::new(number) {
            Some(number) => Some(Self(number)),
            None => None,
        }
    }

    /// The number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A separate world, such as a zone or a dungeon instance. Nothing is seen across scopes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Scope(pub u64);

impl Scope {
    /// Where entities are unless the game says otherwise.
    pub const PUBLIC: Self = Self(0);
}

/// The game's number for a player. Entities are owned by players, so ownership outlives a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct PlayerId(pub u64);

/// One of the configured classes, from [`World::class`](crate::World::class).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct ClassId(pub u8);

impl ClassId {
    /// What entities without a class have. Named classes count from 1, in the order of their names.
    pub const NONE: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// One of a [`FarPublisher`](crate::FarPublisher)'s subscribers. Its bit is reused once it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subscriber(pub(crate) u8);

impl Subscriber {
    /// The mask that has this subscriber alone.
    pub const fn bit(self) -> u64 {
        1 << self.0
    }
}

/// An entity's place in the world's columns. It is reused, so it never leaves the crate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Row(pub(crate) u32);

impl Row {
    /// Stands in an empty slot. It never moves or changes, so loops over slots need no branch for it.
    pub(crate) const VACANT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// Sets its entry in a column, which grows if the row is new.
    pub(crate) fn fill<T: Default>(self, column: &mut Vec<T>, entry: T) {
        column.resize_with(column.len().max(self.index() + 1), T::default);
        column[self.index()] = entry;
    }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) index: u32,
            /// Starts at 1, so that no handle's bits are 0.
            pub(crate) generation: u32,
        }

        impl $name {
            /// The handle as a number, never 0, for storing outside Rust.
            pub const fn to_bits(self) -> u64 {
                (self.generation as u64) << 32 | self.index as u64
            }

            /// The reverse of [`to_bits`](Self::to_bits). Any other number gives a stale handle.
            pub const fn from_bits(bits: u64) -> Self {
                Self { index: bits as u32, generation: (bits >> 32) as u32 }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({}v{})", stringify!($name), self.index, self.generation)
            }
        }
    };
}

handle! {
    /// The host's handle to an entity. It goes stale on despawn, and never reaches another entity.
    Entity
}

handle! {
    /// The host's handle to a viewer. It goes stale on removal, and never reaches another viewer.
    ViewerId
}

impl Entity {
    pub(crate) fn row(self) -> Row {
        Row(self.index)
    }
}

impl ViewerId {
    /// The handle of the viewers that record this one. It has this one's index, and is no viewer's of the table.
    pub(crate) fn shadow(self) -> Self {
        Self { generation: 0, ..self }
    }

    /// The tick, offset so that viewers take their turns at different times.
    pub(crate) fn phase(self, tick: Tick) -> u64 {
        tick.0 + u64::from(self.index)
    }
}
