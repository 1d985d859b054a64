//! Finding the events of this tick that one viewer gets.

use super::courier::{Courier, Errand};
use super::outbox::Outbox;
use super::state::Lists;
use crate::Channel;
use crate::ids::Row;
use crate::slots::Slot;
use crate::streaming::Traffic;
use crate::wire::message::{GameEvent, Record};
use crate::world::{Address, Emitted, Events, Proviso};

/// The most that a datagram adds around one event's bytes.
const DATAGRAM_FRAME: usize = 22;
/// What its item usually adds.
const ITEM_FRAME: usize = 5;

/// The events of one tick that reach one viewer.
#[derive(Debug, Default)]
pub(super) struct Hearing {
    /// The subjects that it holds, sorted. One that despawns is heard to the end.
    subjects: Vec<(Row, Slot)>,
    /// Each event once, in the order emitted. Once the message is written, only the unreliable are left.
    events: Vec<u32>,
    /// What the byte budget has been charged for those.
    pub(super) paid: usize,
}

impl Hearing {
    /// The events that a datagram should carry.
    #[inline]
    pub(super) fn unreliable<'a>(&self, events: &'a Events) -> impl Iterator<Item = GameEvent<'a>> {
        self.events.iter().filter_map(move |&index| Some(self.game_event(events, index)?.0))
    }

    #[inline]
    fn listen(&mut self, Errand { frame, interest, verdict, .. }: &Errand<'_>) {
        let (events, identity) = (&frame.world.events, &interest.identity);
        let is_audible = |slot: &Slot| !verdict.leaving.contains(*slot) || verdict.despawning.contains(*slot);
        let entered = verdict.entrants.iter().map(|entrant| entrant.slot);
        self.subjects.clear();
        for slot in verdict.in_the_news.iter().copied().filter(is_audible).chain(entered) {
            let (row, before) = (interest.held.row(slot), self.events.len());
            if frame.world.motion.has_news(row) {
                events.addressed_to(Address::Observers(row)).for_each(|index| self.events.push(index));
            }
            if self.events.len() > before {
                self.subjects.push((row, slot));
            }
        }
        if events.has_direct() {
            let direct = [Address::Viewer(identity.viewer), Address::Scope(identity.scope)];
            for address in direct.into_iter().chain(identity.credentials.player.map(Address::Player)) {
                self.events.extend(events.addressed_to(address));
            }
        }
        self.sort();
    }

    #[inline]
    fn sort(&mut self) {
        self.subjects.sort_unstable();
        self.events.sort_unstable();
        self.events.dedup();
    }

    #[inline]
    fn slot_of(&self, subject: Option<Row>) -> Option<Slot> {
        let at = self.subjects.binary_search_by_key(&subject?, |&(row, _)| row).ok()?;
        Some(self.subjects[at].1)
    }

    /// Whether the viewer holds one of an event's subjects, and could see it when the event happened.
    #[inline]
    fn knows(&self, errand: &Errand<'_>, events: &Events, index: u32, subject: Option<Row>) -> bool {
        let Some((subject, slot)) = subject.zip(self.slot_of(subject)) else { return false };
        let (identity, verdict) = (&errand.interest.identity, errand.verdict);
        // The viewer's own scope and credentials may have changed along with the subject's.
        events.provisos(index, subject).all(|Proviso { row, guard, .. }| {
            (guard.scope == identity.scope || !verdict.entering.contains(slot))
                && [identity.credentials, verdict.former_credentials].iter().any(|it| guard.admits(it, *row))
        })
    }

    /// One of the game's own events as this viewer gets it, and the channel that it was emitted on.
    fn game_event<'a>(&self, events: &'a Events, index: u32) -> Option<(GameEvent<'a>, Channel)> {
        let Emitted::Game { subject, kind, channel, body } = events.get(index) else { return None };
        Some((GameEvent { subject: self.slot_of(*subject), kind: *kind, bytes: events.body(body) }, *channel))
    }
}

impl Courier {
    /// Writes the reliable events, and leaves the others in `hearing`.
    #[inline]
    pub(super) fn write_events(
        &mut self,
        errand: &Errand<'_>,
        (hearing, lists): (&mut Hearing, &mut Lists),
        out: &mut Outbox,
    ) {
        let events = &errand.frame.world.events;
        hearing.events.clear();
        hearing.paid = 0;
        if !self.held_over.is_empty() {
            self.write_held_over(errand, (hearing, lists), out);
        }
        if events.is_empty() {
            return;
        }
        hearing.listen(errand);
        for &row in &errand.verdict.postponed {
            let missed = events
                .addressed_to(Address::Observers(row))
                .filter(|it| hearing.events.binary_search(it).is_err());
            self.held_over.extend(missed.map(|index| (row, index)));
        }
        self.write_heard(errand, events, (hearing, lists), out);
    }

    /// Their subjects are only just entering, so none is left for a datagram.
    #[cold]
    fn write_held_over(
        &mut self,
        errand: &Errand<'_>,
        (hearing, lists): (&mut Hearing, &mut Lists),
        out: &mut Outbox,
    ) {
        hearing.subjects.clear();
        for (row, index) in self.held_over.drain(..) {
            if let Some(slot) = errand.interest.held.slot_of(row) {
                hearing.subjects.push((row, slot));
                hearing.events.push(index);
            }
        }
        hearing.sort();
        self.write_heard(errand, &errand.frame.world.former_events, (hearing, lists), out);
    }

    #[inline]
    fn write_heard(
        &mut self,
        errand: &Errand<'_>,
        events: &Events,
        (hearing, lists): (&mut Hearing, &mut Lists),
        out: &mut Outbox,
    ) {
        let (mut indices, mut paid) = (std::mem::take(&mut hearing.events), 0);
        indices.retain(|&index| {
            let known =
                |subject: Option<Row>| subject.filter(|_| hearing.knows(errand, events, index, subject));
            let (record, subjects) = match *events.get(index) {
                Emitted::Ability { kind, caster, victim, ref bodies } => {
                    let subjects = [known(caster), known(victim)];
                    let body = match subjects {
                        [Some(_), victim] => &bodies[usize::from(victim.is_none())],
                        [None, Some(_)] => &bodies[2],
                        [None, None] => return false,
                    };
                    (Record::Ability(kind, events.body(body)), subjects)
                }
                Emitted::Game { subject, .. } => {
                    let heard = hearing.game_event(events, index).filter(|_| known(subject) == subject);
                    let Some((event, channel)) = heard else { return false };
                    if channel == Channel::Unreliable && self.can_go_in_datagram(errand, &event) {
                        let size = event.bytes.len() + ITEM_FRAME;
                        let goes = self
                            .budget
                            .as_mut()
                            .is_none_or(|budget| budget.0.take_now(Traffic::Events, size));
                        paid += if goes { size } else { 0 };
                        return goes;
                    }
                    (Record::Event(event), [subject, None])
                }
            };
            if !self.state_queue.is_empty() {
                for slot in subjects.into_iter().filter_map(|subject| hearing.slot_of(subject)) {
                    if self.state_queue.contains(slot) {
                        self.write_state(errand, slot, true, lists, out);
                    }
                }
            }
            self.write_urgent(Traffic::Events, record, &mut out.bytes);
            false
        });
        (hearing.events, hearing.paid) = (indices, hearing.paid + paid);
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
