//! One entity's attributes and components.

use crate::attribute::{Attribute, AttributeId};
use crate::error::DecodeError;
use crate::ids::NetId;
use crate::time::Tick;
use crate::wire::component::{Content, Update};
use crate::wire::list::{MAX_ATTRIBUTES, MAX_BODY_SIZE};
use crate::wire::{Decoded, ensure, targets};

const REPEATED: &str = "a message that changes one component twice";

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
    /// As they are heard, they have zeros in place of references.
    pub(super) bytes: Vec<u8>,
    targets: Vec<u8>,
    tick: Tick,
    retargeted_at: Tick,
    /// Then it has no references, though the message that says so may be yet to come.
    is_from_datagram: bool,
}

impl StoredComponent {
    pub(super) fn size(&self) -> usize {
        self.bytes.len() + self.targets.len()
    }

    /// Says whether its bytes have changed.
    pub(super) fn resolve(&mut self, is_known: impl Fn(NetId) -> bool) -> bool {
        !self.is_from_datagram && targets::fill(&mut self.bytes, &self.targets, is_known)
    }
}

impl Values {
    pub(super) fn attributes(&self) -> &[(AttributeId, Attribute)] {
        &self.attributes
    }

    pub(super) fn attribute(&self, id: AttributeId) -> Option<Attribute> {
        Some(self.attributes[self.attributes.binary_search_by_key(&id, |&(id, _)| id).ok()?].1)
    }

    pub(super) fn components(&self) -> &[StoredComponent] {
        &self.components
    }

    pub(super) fn component(&self, key: u8) -> Option<&StoredComponent> {
        self.components.iter().find(|component| component.key == key)
    }

    /// About how many bytes they take.
    pub(super) fn size(&self) -> usize {
        let bytes: usize = self.components.iter().map(StoredComponent::size).sum();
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

    /// Applies a message's record, and says whether there is anything to show. A value that a later datagram has brought
    /// stays. The server counts on the list of targets, so that follows the messages whatever has overtaken them.
    ///
    /// A few bytes of a record can stand for a large value that waits to be shown, so a message can't repeat one.
    pub(super) fn update_component(&mut self, key: u8, update: Update<'_>, tick: Tick) -> Decoded<bool> {
        match (self.components.iter_mut().find(|it| it.key == key), update) {
            (Some(it), Update::Targets(content)) => {
                ensure(std::mem::replace(&mut it.retargeted_at, tick) != tick, REPEATED)?;
                let list = content.apply(&it.targets)?;
                targets::check(&list, if it.is_from_datagram { MAX_BODY_SIZE } else { it.bytes.len() })?;
                it.targets = list;
                return Ok(!it.is_from_datagram);
            }
            (Some(it), _) if it.tick > tick => {
                if update == Update::Removed {
                    it.targets.clear();
                }
                return Ok(false);
            }
            (Some(it), Update::Value(content)) => {
                ensure(it.tick < tick || it.is_from_datagram, REPEATED)?;
                (it.bytes, it.tick, it.is_from_datagram) = (content.apply(&it.bytes)?, tick, false);
            }
            (_, Update::Removed) => self.put_component(key, None),
            (None, Update::Value(Content::Whole(bytes))) => {
                let (bytes, targets, retargeted_at) = (bytes.to_vec(), Vec::new(), Tick::ZERO);
                self.put_component(
                    key,
                    Some(StoredComponent {
                        key,
                        bytes,
                        targets,
                        tick,
                        retargeted_at,
                        is_from_datagram: false,
                    }),
                );
            }
            (None, _) => return Err(DecodeError::Senseless("a change to a component that is absent")),
        }
        Ok(true)
    }

    /// A copy for a replica that returns from cover, whose targets the server then lists afresh.
    pub(super) fn without_targets(&self) -> Self {
        let mut copy = self.clone();
        copy.components.iter_mut().for_each(|it| (it.targets, it.is_from_datagram) = (Vec::new(), false));
        copy
    }

    /// The attributes that are not as in `former`, with `None` for those that are gone.
    pub(super) fn attributes_unlike<'a>(
        &'a self,
        former: &'a Self,
    ) -> impl Iterator<Item = (AttributeId, Option<Attribute>)> {
        let gone = former
            .attributes
            .iter()
            .filter(|(id, _)| self.attribute(*id).is_none())
            .map(|&(id, _)| (id, None));
        gone.chain(
            self.attributes
                .iter()
                .filter(|&&(id, it)| former.attribute(id) != Some(it))
                .map(|&(id, it)| (id, Some(it))),
        )
    }

    /// The keys of the components that are not as in `former`, each with whether it is gone.
    pub(super) fn components_unlike<'a>(&'a self, former: &'a Self) -> impl Iterator<Item = (u8, bool)> {
        let gone =
            former.components.iter().filter(|it| self.component(it.key).is_none()).map(|it| (it.key, true));
        let differs =
            |it: &&StoredComponent| former.component(it.key).is_none_or(|former| former.bytes != it.bytes);
        gone.chain(self.components.iter().filter(differs).map(|it| (it.key, false)))
    }

    pub(super) fn has_references(&self) -> bool {
        self.components.iter().any(|component| !component.targets.is_empty())
    }

    /// Fills in the references whose target `is_known`, blanks the rest, and names the keys that this changes.
    pub(super) fn resolve(&mut self, is_known: impl Fn(NetId) -> bool, mut changed: impl FnMut(u8)) {
        for component in &mut self.components {
            if component.resolve(&is_known) {
                changed(component.key);
            }
        }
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
        let changed =
            component.bytes != bytes || !(component.is_from_datagram || component.targets.is_empty());
        (component.tick, component.is_from_datagram) = (tick, true);
        bytes.clone_into(&mut component.bytes);
        changed
    }
}
