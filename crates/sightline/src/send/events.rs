//! Finding the events of this tick that one viewer gets.

use super::Outgoing;
use super::message::MessageWriter;
use super::state_queue::StateQueue;
use super::traffic::Traffic;
use crate::ids::Row;
use crate::interest::Held;
use crate::slots::Slot;
use crate::wire::Channel;
use crate::wire::message::{GameEvent, Record};
use crate::world::{Address, Emitted, Events};

/// The most that a datagram adds around one event's bytes.
const MAX_EVENT_OVERHEAD: usize = 22;
/// What its item usually adds.
const ITEM_OVERHEAD: usize = 5;

/// The events of one tick that reach one viewer.
#[derive(Debug, Default)]
pub(super) struct ViewerEvents {
    /// The subjects that it holds, sorted. One that despawns still gets its last events.
    subjects: Vec<(Row, Slot)>,
    /// Each event once, in the order emitted. Once the message is written, only the unreliable are left.
    events: Vec<u32>,
    /// What the byte budget has been charged for those.
    paid: usize,
}

/// The last tick's events that a viewer missed because their subject's enter was postponed, each with that subject.
pub(super) type HeldOver = Vec<(Row, u32)>;

impl ViewerEvents {
    /// Sends a viewer's reliable events, and keeps those that a datagram can carry.
    pub(super) fn send(&mut self, out: &mut MessageWriter<'_>, states: &mut StateQueue, late: &mut HeldOver) {
        let outgoing = out.outgoing;
        self.events.clear();
        self.paid = 0;
        if !late.is_empty() {
            // Their subjects are only just entering, so none is left for a datagram.
            self.collect_held_over(outgoing.held, late.drain(..));
            self.write(&outgoing.world.former_events, out, states);
        }
        let events = &outgoing.world.events;
        if !events.is_empty() {
            self.collect(outgoing);
            for &row in &outgoing.diff.postponed {
                let all = events.addressed_to(Address::Observers(row));
                late.extend(all.filter(|it| self.events.binary_search(it).is_err()).map(|it| (row, it)));
            }
            self.write(events, out, states);
        }
    }

    /// The events that a datagram should carry.
    pub(super) fn unreliable<'a>(&self, events: &'a Events) -> impl Iterator<Item = GameEvent<'a>> {
        self.events.iter().filter_map(move |&index| Some(self.game_event(events, index)?.0))
    }

    pub(super) fn paid(&self) -> usize {
        self.paid
    }

    fn collect(&mut self, Outgoing { frame, viewer, held, diff, .. }: &Outgoing<'_>) {
        let (events, identity) = (&frame.world.events, viewer.identity);
        let gets_events = |slot: &Slot| !diff.leaving.contains(*slot) || diff.despawning.contains(*slot);
        let entered = diff.entrants.iter().map(|entrant| entrant.slot);
        self.subjects.clear();
        for slot in diff.with_news.iter().copied().filter(gets_events).chain(entered) {
            let (row, before) = (held.row(slot), self.events.len());
            if frame.has_news(row) {
                events.addressed_to(Address::Observers(row)).for_each(|index| self.events.push(index));
            }
            if self.events.len() > before {
                self.subjects.push((row, slot));
            }
        }
        if events.has_direct() {
            let direct = [Address::Viewer(identity.viewer), Address::Scope(identity.scope)];
            for address in direct.into_iter().chain(viewer.profile.player.map(Address::Player)) {
                self.events.extend(events.addressed_to(address));
            }
        }
        self.sort();
    }

    #[cold]
    fn collect_held_over(&mut self, held: &Held, held_over: impl Iterator<Item = (Row, u32)>) {
        self.subjects.clear();
        for (row, index) in held_over {
            let Some(slot) = held.slot_of(row) else { continue };
            self.subjects.push((row, slot));
            self.events.push(index);
        }
        self.sort();
    }

    /// Writes the reliable ones, each after any waiting changes to the state of its subjects.
    fn write(&mut self, events: &Events, message: &mut MessageWriter<'_>, states: &mut StateQueue) {
        let (outgoing, mut indices, mut paid) = (message.outgoing, std::mem::take(&mut self.events), 0);
        indices.retain(|&index| {
            let hears = |subject| !events.is_withheld(index, outgoing.viewer.identity.viewer, subject);
            let known =
                |subject: Option<Row>| subject.filter(|_| self.slot_of(subject).is_some() && hears(subject));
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
                    let event =
                        self.game_event(events, index).filter(|_| known(subject) == subject && hears(None));
                    let Some((event, channel)) = event else { return false };
                    if channel == Channel::Unreliable && fits_datagram(message, &event) {
                        let size = event.bytes.len() + ITEM_OVERHEAD;
                        let goes = message.budget.take_now(Traffic::Events, size);
                        paid += if goes { size } else { 0 };
                        return goes;
                    }
                    (Record::Event(event), [subject, None])
                }
            };
            if !states.is_empty() {
                for slot in subjects.into_iter().filter_map(|subject| self.slot_of(subject)) {
                    if states.contains(slot) {
                        states.send_slot(slot, true, message);
                    }
                }
            }
            message.write(Traffic::Events, record);
            false
        });
        (self.events, self.paid) = (indices, self.paid + paid);
    }

    #[inline]
    fn sort(&mut self) {
        self.subjects.sort_unstable();
        self.events.sort_unstable();
        self.events.dedup();
    }

    fn slot_of(&self, subject: Option<Row>) -> Option<Slot> {
        let at = self.subjects.binary_search_by_key(&subject?, |&(row, _)| row).ok()?;
        Some(self.subjects[at].1)
    }

    /// One of the game's own events as this viewer gets it, and the channel that it was emitted on.
    fn game_event<'a>(&self, events: &'a Events, index: u32) -> Option<(GameEvent<'a>, Channel)> {
        let Emitted::Game { subject, kind, channel, body } = events.get(index) else { return None };
        Some((GameEvent { subject: self.slot_of(*subject), kind: *kind, bytes: events.body(body) }, *channel))
    }
}

/// A datagram that raced its subject's enter or leave would be dropped, even on a perfect link.
fn fits_datagram(MessageWriter { outgoing, acks, .. }: &MessageWriter<'_>, event: &GameEvent<'_>) -> bool {
    let is_steady = |slot| acks.is_settled(slot) && !outgoing.diff.leaving.contains(slot);
    event.bytes.len() + MAX_EVENT_OVERHEAD <= outgoing.max_datagram_size
        && event.subject.is_none_or(is_steady)
}
