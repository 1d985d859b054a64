//! The events of one tick, each encoded once, and indexed by whom they are for.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::ids::{Entity, PlayerId, Row, Scope, ViewerId};
use crate::pose::check_position;
use crate::wire::list::MAX_BODY_SIZE;
use crate::wire::{AbilityEvent, AbilityKind, Channel, Hit, HitShape, Writer};

/// Who gets an event. For one viewer there is [`ViewerMut::emit`](crate::ViewerMut::emit).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum To {
    /// The viewers that hold this entity on the next tick, also if it despawns before that.
    Observers(Entity),
    /// This player's viewer, if there is one.
    Player(PlayerId),
    /// Every viewer in this scope.
    Scope(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Address {
    Observers(Row),
    Viewer(ViewerId),
    Player(PlayerId),
    Scope(Scope),
}

#[derive(Clone, Debug)]
pub(crate) enum Emitted {
    Game {
        subject: Option<Row>,
        kind: u16,
        channel: Channel,
        body: Range<usize>,
    },
    /// The bodies are for a viewer that holds both, only the caster, and only the victim.
    Ability {
        kind: AbilityKind,
        caster: Option<Row>,
        victim: Option<Row>,
        bodies: [Range<usize>; 3],
    },
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    /// In the order in which the game emitted them.
    emitted: Vec<Emitted>,
    bodies: Writer,
    /// Places in `emitted`, sorted by the commit.
    addressed: Vec<(Address, u32)>,
    /// By row: where its part of `addressed` starts. Stale entries point at another's part.
    firsts: Vec<u32>,
    /// Each copied event that a viewer is not to hear by way of a subject, or without one at all. It has the
    /// viewer's shadow, and so holds for its recordings too. Sorted by the commit.
    withheld: Vec<(u32, ViewerId, Option<Row>)>,
}

impl Events {
    pub(crate) fn is_empty(&self) -> bool {
        self.addressed.is_empty()
    }

    pub(crate) fn get(&self, index: u32) -> &Emitted {
        &self.emitted[index as usize]
    }

    pub(crate) fn body(&self, range: &Range<usize>) -> &[u8] {
        &self.bodies.written()[range.clone()]
    }

    /// Whether any event is addressed to something other than an entity's observers.
    pub(crate) fn has_direct(&self) -> bool {
        self.addressed.last().is_some_and(|(address, _)| !matches!(address, Address::Observers(_)))
    }

    #[inline]
    pub(crate) fn addressed_to(&self, address: Address) -> impl Iterator<Item = u32> {
        let first = match address {
            Address::Observers(row) => self.firsts.get(row.index()).map_or(usize::MAX, |&at| at as usize),
            _ => self.addressed.partition_point(|&(other, _)| other < address),
        };
        let rest = self.addressed.get(first..).unwrap_or_default();
        rest.iter().take_while(move |&&(other, _)| other == address).map(|&(_, index)| index)
    }

    #[inline]
    pub(crate) fn is_withheld(&self, index: u32, viewer: ViewerId, subject: Option<Row>) -> bool {
        self.withheld.binary_search(&(index, viewer.shadow(), subject)).is_ok()
    }

    pub(super) fn count(&self) -> usize {
        self.emitted.len()
    }

    /// Whether any event is for the entity's observers.
    pub(crate) fn is_about(&self, row: Row) -> bool {
        self.addressed_to(Address::Observers(row)).next().is_some()
    }

    /// Before the commit: each event's place in the order, and its first address.
    pub(super) fn pending(&self) -> impl Iterator<Item = (Address, u32)> {
        self.addressed.chunk_by(|a, b| a.1 == b.1).map(|addresses| addresses[0])
    }

    pub(super) fn emit(&mut self, to: Address, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        Error::check_limit("bytes in an event", bytes.len(), MAX_BODY_SIZE)?;
        let subject = if let Address::Observers(row) = to { Some(row) } else { None };
        let body = self.store(|out| out.bytes(bytes));
        self.post([to], Emitted::Game { subject, kind, channel, body });
        Ok(())
    }

    pub(super) fn emit_ability(&mut self, event: &AbilityEvent, subjects: [Option<Row>; 2]) -> Result<()> {
        let [caster, victim] = subjects;
        if let AbilityEvent::Hit(Hit { shape: HitShape::Impact { point, .. }, .. }) = event {
            check_position(point.map(f64::from))?;
        }
        let whole = self.store(|out| event.write(out));
        let bodies = match (event, victim) {
            (AbilityEvent::Hit(hit), Some(_)) => {
                let mut store = |hit| self.store(|out| AbilityEvent::Hit(hit).write(out));
                [whole, store(hit.without_victim()), store(hit.without_caster())]
            }
            _ => [whole.clone(), whole.clone(), whole],
        };
        let addresses = subjects.into_iter().flatten().map(Address::Observers);
        self.post(addresses, Emitted::Ability { kind: event.kind(), caster, victim, bodies });
        Ok(())
    }

    pub(super) fn withhold(&mut self, index: u32, viewer: ViewerId, subject: Option<Row>) {
        self.withheld.push((index, viewer.shadow(), subject));
    }

    pub(super) fn commit(&mut self) {
        self.withheld.sort_unstable();
        self.addressed.sort_unstable();
        for (at, &(address, _)) in self.addressed.iter().enumerate().rev() {
            if let Address::Observers(row) = address {
                self.firsts.resize(self.firsts.len().max(row.index() + 1), 0);
                self.firsts[row.index()] = at as u32;
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.emitted.clear();
        self.bodies.truncate(0);
        self.addressed.clear();
        self.withheld.clear();
    }

    fn post(&mut self, addresses: impl IntoIterator<Item = Address>, event: Emitted) {
        self.addressed.extend(addresses.into_iter().map(|address| (address, self.emitted.len() as u32)));
        self.emitted.push(event);
    }

    fn store(&mut self, write: impl FnOnce(&mut Writer)) -> Range<usize> {
        let start = self.bodies.len();
        write(&mut self.bodies);
        start..self.bodies.len()
    }
}
