//! One entity's attributes and components.

use crate::attribute::{Attribute, AttributeId};
use crate::time::Tick;
use crate::wire::list::MAX_ATTRIBUTES;
use crate::wire::{Decoded, ensure};

#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    /// Sorted by id.
    attributes: Vec<(AttributeId, Attribute)>,
    /// Sorted by key.
    components: Vec<StoredComponent>,
}

#[derive(Clone, Debug)]
pub(super) struct StoredComponent {
    pub(super) key: u8,
    pub(super) bytes: Vec<u8>,
    tick: Tick,
}

impl Values {
    pub(super) fn attributes(&self) -> &[(AttributeId, Attribute)] {
        &self.attributes
    }

    pub(super) fn components(&self) -> &[StoredComponent] {
        &self.components
    }

    pub(super) fn component(&self, key: u8) -> Option<&StoredComponent> {
        self.components.iter().find(|component| component.key == key)
    }

    /// About how many bytes they take.
    pub(super) fn size(&self) -> usize {
        let bytes: usize = self.components.iter().map(|component| component.bytes.len()).sum();
        bytes + size_of_val(self.attributes()) + size_of_val(self.components())
    }

    /// Takes an attribute from a message.
    pub(super) fn set_attribute(&mut self, id: AttributeId, value: Attribute) -> Decoded<()> {
        self.put_attribute(id, Some(value));
        ensure(self.attributes.len() <= MAX_ATTRIBUTES, "too many attributes")
    }

    pub(super) fn put_attribute(&mut self, id: AttributeId, value: Option<Attribute>) {
        match (self.attributes.binary_search_by_key(&id, |&(id, _)| id), value) {
            (Ok(at), Some(value)) => self.attributes[at].1 = value,
            (Err(at), Some(value)) => self.attributes.insert(at, (id, value)),
            (Ok(at), None) => _ = self.attributes.remove(at),
            (Err(_), None) => {}
        }
    }

    /// Takes a value or a removal from a message, and says so, unless a later datagram has overtaken it.
    pub(super) fn set_component(&mut self, key: u8, bytes: Option<&[u8]>, tick: Tick) -> bool {
        if self.component(key).is_some_and(|component| component.tick > tick) {
            return false;
        }
        self.put_component(key, bytes.map(|bytes| StoredComponent { key, bytes: bytes.to_vec(), tick }));
        true
    }

    pub(super) fn put_component(&mut self, key: u8, component: Option<StoredComponent>) {
        self.components.retain(|component| component.key != key);
        if let Some(component) = component {
            self.components.insert(self.components.partition_point(|other| other.key < key), component);
        }
    }

    /// Takes a value from a datagram, which never adds a component or sets one back. Says whether it changed.
    pub(super) fn refresh_component(&mut self, key: u8, bytes: &[u8], tick: Tick) -> bool {
        let Some(component) = self.components.iter_mut().find(|it| it.key == key && it.tick < tick) else {
            return false;
        };
        let changed = component.bytes != bytes;
        component.tick = tick;
        bytes.clone_into(&mut component.bytes);
        changed
    }
}
