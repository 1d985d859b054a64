//! The changes that have arrived, and wait for the moment at which they happened to be drawn.
//!
//! Entities are drawn at different times, so changes come due out of order. One that does takes along those before
//! it that it depends on. Nothing is ever late for that, and each entity's story keeps its order.

use hashbrown::HashSet;

use super::Change;
use super::store::{Entry, Key};
use super::values::StoredComponent;
use crate::ids::NetId;
use crate::time::Tick;

/// When more bytes than this wait, all come due.
const MAX_SIZE: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Item {
    pub(super) change: Change,
    /// The entry at whose own time it happens. Without one it is due at once.
    pub(super) subject: Option<Key>,
    /// When it happened, or zero if it doesn't wait.
    pub(super) tick: Tick,
    /// The value that a changed component has.
    pub(super) component: Option<StoredComponent>,
    /// Whether only its targets have changed, which the game may not notice.
    pub(super) is_retargeting: bool,
    /// Whose story it is part of, and who else has to be in view for it.
    about: Option<NetId>,
    names: [Option<NetId>; 2],
    size: usize,
    is_due: bool,
}

/// A kind of earlier items that one can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Need {
    EnterOf(NetId),
    StoryOf(NetId),
    /// Those of others that name it.
    Mentions(NetId),
    /// In any other order they could make a ring of carriers.
    Boardings,
    /// The ability events of one cast.
    Cast(Option<NetId>, u32),
}

impl Item {
    /// One that is due at once.
    pub(super) fn at_once(change: Change) -> Self {
        let (about, size) = match change {
            Change::MarkerAdded { net_id, .. } => (Some(net_id), 0),
            Change::Event(ref event) => (None, event.bytes.len()),
            _ => (None, 0),
        };
        let (tick, names, size) = (Tick::ZERO, [None; 2], size + size_of::<Self>());
        Self {
            change,
            subject: None,
            tick,
            component: None,
            is_retargeting: false,
            about,
            names,
            size,
            is_due: false,
        }
    }

    /// One that happened to an entry on `tick`.
    pub(super) fn new(change: Change, (key, entry): (Key, &Entry), tick: Tick) -> Self {
        let (component, size) = match change {
            Change::Component { key, .. } => {
                let component = entry.heard.component(key);
                (component.cloned(), component.map_or(0, StoredComponent::size))
            }
            Change::Left { .. } | Change::Covered { .. } => {
                (None, size_of::<Entry>() + 2 * entry.heard.size())
            }
            _ => (None, 0),
        };
        let item = Self::at_once(change);
        Self {
            subject: Some(key),
            tick,
            component,
            about: Some(entry.net_id),
            size: item.size + size,
            ..item
        }
    }

    /// A change of the world's state, which doesn't wait.
    pub(super) fn of_state(change: Change, component: Option<StoredComponent>) -> Self {
        let item = Self::at_once(change);
        Self { size: item.size + component.as_ref().map_or(0, StoredComponent::size), component, ..item }
    }

    pub(super) fn retargeting(self, is_retargeting: bool) -> Self {
        Self { is_retargeting, ..self }
    }

    pub(super) fn naming(self, names: [Option<NetId>; 2]) -> Self {
        Self { names, ..self }
    }

    /// The sequence beside its story that it is part of.
    fn sequence(&self) -> Option<Need> {
        match self.change {
            Change::Boarded { .. } => Some(Need::Boardings),
            Change::Ability(event) => Some(Need::Cast(event.head().caster, event.head().container)),
            _ => None,
        }
    }

    fn meets(&self) -> impl Iterator<Item = Need> {
        let enter =
            self.about.filter(|_| matches!(self.change, Change::Entered { .. } | Change::Uncovered { .. }));
        let mentions = self.names.into_iter().flatten().map(Need::Mentions);
        [self.about.map(Need::StoryOf), enter.map(Need::EnterOf), self.sequence()]
            .into_iter()
            .flatten()
            .chain(mentions)
    }

    fn needs(&self) -> impl Iterator<Item = Need> {
        let leaver =
            self.about.filter(|_| matches!(self.change, Change::Left { .. } | Change::Covered { .. }));
        let of_named = if matches!(self.change, Change::Ability(_)) { Need::StoryOf } else { Need::EnterOf };
        [self.about.map(Need::StoryOf), leaver.map(Need::Mentions), self.sequence()]
            .into_iter()
            .flatten()
            .chain(self.names.into_iter().flatten().map(of_named))
    }
}

#[derive(Debug, Default)]
pub(super) struct Agenda {
    /// In order of arrival.
    items: Vec<Item>,
    size: usize,
    needs: HashSet<Need>,
}

impl Agenda {
    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn push(&mut self, item: Item) {
        self.size += item.size;
        self.items.push(item);
    }

    /// Adds a change that doesn't wait.
    pub(super) fn announce(&mut self, change: Change) {
        self.push(Item::at_once(change));
    }

    /// Finds the items that are due, and those that they depend on.
    pub(super) fn choose(&mut self, is_due: impl Fn(&Item) -> bool) {
        let is_full = self.size > MAX_SIZE;
        self.items.iter_mut().for_each(|item| item.is_due = is_full || is_due(item));
        // Most often the oldest are due and no others, and then nothing is left to take along.
        let first_waiting = self.items.iter().take_while(|item| item.is_due).count();
        let Self { items, needs, .. } = self;
        needs.clear();
        for item in items[first_waiting..].iter_mut().rev() {
            item.is_due |= !needs.is_empty() && item.meets().any(|need| needs.contains(&need));
            if item.is_due {
                needs.extend(item.needs());
            }
        }
    }

    /// Removes what has been chosen, in order of arrival.
    pub(super) fn take_chosen(&mut self) -> impl Iterator<Item = Item> {
        self.items.extract_if(.., |item| item.is_due).inspect(|item| self.size -= item.size)
    }
}
