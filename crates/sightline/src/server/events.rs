//! Finding the events of this tick that one viewer gets.

use super::courier::{Courier, Errand};
use crate::Channel;
use crate::ids::Row;
use crate::slots::Slot;
use crate::wire::Writer;
use crate::wire::message::{GameEvent, Record};
use crate::world::{Address, Emitted};

/// The most that a datagram adds around one event's bytes.
const DATAGRAM_FRAME: usize = 20;

impl<'a> Errand<'a> {
    /// The entity's slot, if the viewer hears its events. One that despawns is heard to the end.
    #[inline]
    fn audible(&self, row: Row) -> Option<Slot> {
        self.interest.held.slot_of(row).filter(|&slot| self.is_audible(slot))
    }

    #[inline]
    fn is_audible(&self, slot: Slot) -> bool {
        !self.verdict.leaving.contains(slot) || self.verdict.despawning.contains(slot)
    }

    /// One of the game's own events as this viewer gets it, and the channel that it was emitted on.
    pub(super) fn game_event(&self, index: u32) -> Option<(GameEvent<'a>, Channel)> {
        let events = &self.frame.world.events;
        let Emitted::Game { subject, kind, channel, body } = events.get(index) else { return None };
        let subject = subject.and_then(|row| self.audible(row));
        Some((GameEvent { subject, kind: *kind, bytes: events.body(body) }, *channel))
    }

    /// Lists the viewer's events once each, in the order in which they were emitted.
    #[inline]
    fn list_events(&self, indices: &mut Vec<u32>) {
        let (world, identity) = (self.frame.world, &self.interest.identity);
        for &slot in self.verdict.in_the_news.iter().filter(|&&slot| self.is_audible(slot)) {
            indices.extend(world.events.addressed_to(Address::Observers(self.interest.held.row(slot))));
        }
        for entrant in self.verdict.entrants.iter().filter(|entrant| world.motion.has_news(entrant.row)) {
            indices.extend(world.events.addressed_to(Address::Observers(entrant.row)));
        }
        if world.events.has_direct() {
            let direct = [Address::Viewer(identity.viewer), Address::Scope(identity.scope)];
            for address in direct.into_iter().chain(identity.credentials.player.map(Address::Player)) {
                indices.extend(world.events.addressed_to(address));
            }
        }
        indices.sort_unstable();
        indices.dedup();
    }
}

impl Courier {
    /// Writes the reliable events, and leaves in `unreliable` those that a datagram should carry.
    #[inline]
    pub(super) fn write_events(&mut self, errand: &Errand<'_>, unreliable: &mut Vec<u32>, out: &mut Writer) {
        let events = &errand.frame.world.events;
        unreliable.clear();
        if events.is_empty() {
            return;
        }
        errand.list_events(unreliable);
        unreliable.retain(|&index| {
            if let Emitted::Ability { kind, caster, victim, bodies } = events.get(index) {
                let holds = |row: &Option<Row>| row.and_then(|row| errand.audible(row)).is_some();
                let body = if !holds(caster) { &bodies[2] } else { &bodies[usize::from(!holds(victim))] };
                Record::Ability(*kind, events.body(body)).write(out, &mut self.chain);
            }
            match errand.game_event(index) {
                Some((event, Channel::Unreliable)) if self.can_go_in_datagram(errand, &event) => return true,
                Some((event, _)) => Record::Event(event).write(out, &mut self.chain),
                None => {}
            }
            false
        });
    }

    /// A datagram that raced its subject's enter or leave would be dropped, even on a perfect link.
    fn can_go_in_datagram(&self, errand: &Errand<'_>, event: &GameEvent<'_>) -> bool {
        let is_steady = |slot: Slot| {
            self.delivery.accounts[slot.block()].settled() & slot.bit() != 0
                && !errand.verdict.leaving.contains(slot)
        };
        event.bytes.len() + DATAGRAM_FRAME <= self.max_datagram_size && event.subject.is_none_or(is_steady)
    }
}
