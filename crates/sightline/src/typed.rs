//! The game's own data: the components and events that Rust types through serde.

mod reference;
mod registry;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::reference::Reference;
pub(crate) use self::registry::TypeRegistry;
use crate::audience::Audience;
use crate::error::{Error, Result};
use crate::wire::Channel;

/// How a component is replicated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComponentSpec {
    /// What it is stored under.
    pub key: u8,
    /// Which of the entity's observers get it.
    pub audience: Audience,
    /// Whether only its last value matters.
    pub latest_only: bool,
    /// Whether its player's inputs act on it. It is then latest-only too.
    pub predicted: bool,
}

impl ComponentSpec {
    /// A component whose every change reaches all observers reliably.
    pub const fn new(key: u8) -> Self {
        Self { key, audience: Audience::Everyone, latest_only: false, predicted: false }
    }

    /// Limits it to some of the entity's observers.
    #[must_use]
    pub const fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// For one that changes on every tick. Its changes travel in datagrams at the entity's interval, so
    /// a client may skip values, but always gets the last.
    #[must_use]
    pub const fn latest_only(self) -> Self {
        Self { latest_only: true, ..self }
    }

    /// For one that its player's inputs act on, such as stamina or a cooldown. On a pawn or a vehicle it reaches that
    /// player as part of the [`Prediction`](crate::Prediction). For everyone else it is latest-only.
    #[must_use]
    pub const fn predicted(self) -> Self {
        Self { predicted: true, ..self.latest_only() }
    }
}

/// A type that is replicated as a component, in [postcard](https://postcard.jamesmunns.com)'s encoding.
///
/// ```
/// use sightline::{Audience, Component, ComponentSpec};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Purse(u64);
///
/// impl Component for Purse {
///     const SPEC: ComponentSpec = ComponentSpec::new(3).audience(Audience::Owner);
/// }
/// ```
pub trait Component: Serialize + DeserializeOwned {
    /// Its key, and how it is replicated. A world or a client refuses a second type with the same key.
    const SPEC: ComponentSpec;
}

/// A type that is sent as an event, in [postcard](https://postcard.jamesmunns.com)'s encoding.
pub trait Event: Serialize + DeserializeOwned {
    /// Tells it from the game's other events. A world or a client refuses a second type of the same kind.
    const KIND: u16;
    /// Whether it must arrive.
    const CHANNEL: Channel = Channel::Reliable;
}

/// Something that encodes typed values, in a buffer whose room is reused.
pub(crate) trait Encodes {
    fn buffer(&mut self) -> &mut Vec<u8>;

    fn with_encoded<T: Serialize + ?Sized, R>(
        &mut self,
        value: &T,
        use_bytes: impl FnOnce(&mut Self, &[u8]) -> Result<R>,
    ) -> Result<R> {
        self.with_references(value, |this, bytes, _| use_bytes(this, bytes))
    }

    /// Also gives the offsets of the value's references.
    fn with_references<T: Serialize + ?Sized, R>(
        &mut self,
        value: &T,
        use_bytes: impl FnOnce(&mut Self, &[u8], &[usize]) -> Result<R>,
    ) -> Result<R> {
        let mut bytes = std::mem::take(self.buffer());
        let result =
            Reference::encode(value, &mut bytes).and_then(|offsets| use_bytes(self, &bytes, &offsets));
        *self.buffer() = bytes;
        result
    }
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(mismatch::<T>)
}

pub(crate) fn size_of<T: Serialize>(value: &T) -> Result<usize> {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).map_err(mismatch::<T>)
}

pub(crate) fn encode_into<'a, T: Serialize>(value: &T, room: &'a mut [u8]) -> Result<&'a mut [u8]> {
    postcard::to_slice(value, room).map_err(mismatch::<T>)
}

fn mismatch<T: ?Sized>(error: postcard::Error) -> Error {
    Error::Serde { name: std::any::type_name::<T>(), cause: error.to_string() }
}
