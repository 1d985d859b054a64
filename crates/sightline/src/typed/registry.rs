//! Which type has each component key and each event kind.

use std::any::type_name;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Component, Event};
use crate::error::{Error, Result};

/// The types that one world or one client has used. A key belongs to the first, since the bytes don't say
/// whose they are. Types go by name, because one that borrows has no `TypeId`. Clones share one registry.
#[derive(Clone, Default)]
pub(crate) struct TypeRegistry(Arc<Names>);

struct Names {
    /// Without a lock, since an authorizer reads components from many threads.
    components: [OnceLock<&'static str>; 256],
    events: Mutex<BTreeMap<u16, &'static str>>,
}

impl Default for Names {
    fn default() -> Self {
        Self { components: [const { OnceLock::new() }; 256], events: Mutex::default() }
    }
}

impl TypeRegistry {
    pub(crate) fn component<T: Component>(&self) -> Result<()> {
        let first = self.0.components[usize::from(T::SPEC.key)].get_or_init(type_name::<T>);
        check::<T>("component key", T::SPEC.key.into(), first)
    }

    pub(crate) fn event<T: Event>(&self) -> Result<()> {
        let mut events = self.0.events.lock().unwrap_or_else(PoisonError::into_inner);
        check::<T>("event kind", T::KIND, events.entry(T::KIND).or_insert_with(type_name::<T>))
    }
}

fn check<T>(what: &'static str, number: u16, first: &'static str) -> Result<()> {
    let second = type_name::<T>();
    if first == second { Ok(()) } else { Err(Error::SharedKey { what, number, first, second }) }
}

/// They are no part of the value of an event that carries them.
impl PartialEq for TypeRegistry {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for TypeRegistry {}

impl fmt::Debug for TypeRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypeRegistry").finish_non_exhaustive()
    }
}
