//! Applying the records about components, of replicas and of the world's state, and showing them.

use super::Change;
use super::agenda::Item;
use super::session::Session;
use super::store::Key;
use super::values::StoredComponent;
use crate::wire::Decoded;
use crate::wire::component::{ComponentRecord, Update};

impl Session {
    pub(super) fn apply_component(&mut self, record: ComponentRecord<'_>) -> Decoded<()> {
        let (ComponentRecord { slot, key, update }, tick) = (record, self.message_tick);
        let subject = slot.map(|slot| self.store.key(slot)).transpose()?;
        let heard = subject.map_or(&mut self.heard_state, |entry| &mut self.store[entry].heard);
        if !heard.update_component(key, update, tick)? {
            return Ok(());
        }
        let (component, is_retargeting) =
            (heard.component(key).cloned(), matches!(update, Update::Targets(_)));
        let net_id = subject.map(|entry| self.store[entry].net_id);
        let change = Change::of_component(net_id, key, update == Update::Removed);
        match subject {
            // Its enter may not wait, and is to have them.
            Some(entry) if is_retargeting && self.store[entry].entered_at == tick => {
                self.store[entry].shown.put_component(key, component);
            }
            Some(entry) => self
                .agenda
                .push(Item::new(change, (entry, &self.store[entry]), tick).retargeting(is_retargeting)),
            None => self.agenda.push(Item::of_state(change, component).retargeting(is_retargeting)),
        }
        Ok(())
    }

    /// Whether the game is told of a change of targets alone is for the resolver to say.
    pub(super) fn show_component(
        &mut self,
        (subject, key): (Option<Key>, u8),
        mut component: Option<StoredComponent>,
        is_retargeting: bool,
    ) {
        let referrer = subject.map(|entry| self.store[entry].net_id);
        if let Some(component) = component.as_mut().filter(|_| is_retargeting) {
            let shown = subject.map_or(&self.state, |entry| &self.store[entry].shown);
            self.resolver.compare(referrer, shown, component, &self.store);
        }
        let shown = subject.map_or(&mut self.state, |entry| &mut self.store[entry].shown);
        shown.put_component(key, component);
        self.resolver.follow(referrer, shown);
    }
}
