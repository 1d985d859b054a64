//! The events of one tick, each encoded once, and indexed by whom they are for.

mod record;

use std::ops::Range;

pub use self::record::{Recipients, RecordedEvent};
use super::{Guard, Touch, World};
use crate::ids::Row;
use crate::pose::check_position;
use crate::typed::Encodes;
use crate::wire::Writer;
use crate::wire::list::MAX_BODY_SIZE;
use crate::{AbilityEvent, AbilityHead, AbilityKind, Channel, Entity, Error, Event, Hit, HitShape};
use crate::{NetId, PlayerId, Result, Scope, Victim, ViewerId};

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

/// Who could see the subject of a recorded event, or a carrier of it, when the event was copied in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proviso {
    event: u32,
    subject: Row,
    pub(crate) row: Row,
    pub(crate) guard: Guard,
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
    /// In order of event.
    provisos: Vec<Proviso>,
}

impl Events {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.addressed.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &Emitted {
        &self.emitted[index as usize]
    }

    #[inline]
    pub(crate) fn body(&self, range: &Range<usize>) -> &[u8] {
        &self.bodies.written()[range.clone()]
    }

    /// Whether any event is addressed to something other than an entity's observers.
    #[inline]
    pub(crate) fn has_direct(&self) -> bool {
        self.addressed.last().is_some_and(|(address, _)| !matches!(address, Address::Observers(_)))
    }

    #[inline]
    pub(crate) fn addressed_to(&self, address: Address) -> impl Iterator<Item = u32> {
        let first = match address {
            Address::Observers(row) => {
                self.firsts.get(row.index()).map_or(usize::MAX, |&first| first as usize)
            }
            _ => self.addressed.partition_point(|&(other, _)| other < address),
        };
        let rest = self.addressed.get(first..).unwrap_or_default();
        rest.iter().take_while(move |&&(other, _)| other == address).map(|&(_, index)| index)
    }

    /// What a viewer must pass, besides holding the subject, to hear of it in this event.
    #[inline]
    pub(crate) fn provisos(&self, index: u32, subject: Row) -> impl Iterator<Item = &Proviso> {
        let rest = &self.provisos[self.provisos.partition_point(|one| one.event < index)..];
        rest.iter().take_while(move |one| one.event == index).filter(move |one| one.subject == subject)
    }

    pub(super) fn count(&self) -> usize {
        self.emitted.len()
    }

    pub(super) fn sort(&mut self) {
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
        self.provisos.clear();
    }

    fn store(&mut self, write: impl FnOnce(&mut Writer)) -> Range<usize> {
        let start = self.bodies.len();
        write(&mut self.bodies);
        start..self.bodies.len()
    }
}

impl World {
    /// Sends one of the game's own events with the next tick.
    pub fn emit<T: Event>(&mut self, to: To, event: &T) -> Result<()> {
        self.claims.event::<T>()?;
        self.with_encoded(event, |world, bytes| world.emit_bytes(to, T::KIND, T::CHANNEL, bytes))
    }

    /// Like [`emit`](Self::emit), for up to 16 KiB in the game's own encoding.
    pub fn emit_bytes(&mut self, to: To, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        let address = match to {
            To::Observers(entity) => Address::Observers(self.row(entity)?),
            To::Player(player) => Address::Player(player),
            To::Scope(scope) => Address::Scope(scope),
        };
        self.emit_to(address, kind, channel, bytes)
    }

    /// Sends an ability event, reliably, to the observers of its caster and of a known victim.
    ///
    /// Each gets it once, and learns nothing of whichever of the two it doesn't hold. Both must exist
    /// now, so emit a fatal hit before the despawn. For a caster that is gone, give `None`.
    pub fn emit_ability(&mut self, event: &AbilityEvent) -> Result<()> {
        let victim = match event {
            AbilityEvent::Hit(Hit {
                shape: HitShape::Impact { victim: Victim::Known(net_id), .. }, ..
            }) => Some(self.row_of(*net_id)?),
            _ => None,
        };
        self.emit_ability_on(event, self.caster_of(event.head())?, victim)
    }

    /// Like [`emit_ability`](Self::emit_ability), for a hit that `deflector` turned aside. A deflection
    /// names no victim, but this way the deflector's observers get it too.
    pub fn emit_deflection(&mut self, hit: &Hit, deflector: Entity) -> Result<()> {
        let deflector = self.row(deflector)?;
        match hit.shape {
            HitShape::Deflected { .. } => {
                self.emit_ability_on(&AbilityEvent::Hit(*hit), self.caster_of(hit.head)?, Some(deflector))
            }
            HitShape::Impact { .. } => Err(Error::NotADeflection),
        }
    }

    pub(crate) fn emit_to(
        &mut self,
        address: Address,
        kind: u16,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<()> {
        Error::check_limit("bytes in an event", bytes.len(), MAX_BODY_SIZE)?;
        let subject = if let Address::Observers(row) = address { Some(row) } else { None };
        let body = self.events.store(|out| out.bytes(bytes));
        self.post([address], Emitted::Game { subject, kind, channel, body });
        Ok(())
    }

    fn emit_ability_on(
        &mut self,
        event: &AbilityEvent,
        caster: Option<Row>,
        victim: Option<Row>,
    ) -> Result<()> {
        if let AbilityEvent::Hit(Hit { shape: HitShape::Impact { point, .. }, .. }) = event {
            check_position(point.map(f64::from))?;
        }
        let whole = self.events.store(|out| event.write(out));
        let bodies = match (event, victim) {
            (AbilityEvent::Hit(hit), Some(_)) => {
                let mut store = |hit| self.events.store(|out| AbilityEvent::Hit(hit).write(out));
                [whole, store(hit.without_victim()), store(hit.without_caster())]
            }
            _ => [whole.clone(), whole.clone(), whole],
        };
        let addresses = [caster, victim].into_iter().flatten().map(Address::Observers);
        self.post(addresses, Emitted::Ability { kind: event.kind(), caster, victim, bodies });
        Ok(())
    }

    fn post(&mut self, addresses: impl IntoIterator<Item = Address>, event: Emitted) {
        for address in addresses {
            self.events.addressed.push((address, self.events.emitted.len() as u32));
            if let Address::Observers(row) = address {
                self.touch(row, Touch::MENTIONED);
            }
        }
        self.events.emitted.push(event);
    }

    fn caster_of(&self, head: AbilityHead) -> Result<Option<Row>> {
        head.caster.map(|net_id| self.row_of(net_id)).transpose()
    }

    fn row_of(&self, net_id: NetId) -> Result<Row> {
        self.by_net_id.get(&net_id).copied().ok_or(Error::UnknownNetId(net_id))
    }
}
