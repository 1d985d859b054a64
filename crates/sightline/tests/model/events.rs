//! A script's events: how each is emitted, who is to hear of it, and in what form.

use serde::{Deserialize, Serialize};
use sightline::{
    AbilityEvent, AbilityHead, Channel, Direction, Entity, Event, Hit, HitShape, LeaveReason, PlayerId,
    ReceivedEvent, Scope, To, Victim, ViewerRef, World,
};

use crate::Outcome;
use crate::listener::{Listener, News};
use crate::model::Viewer;
use crate::network::Network;
use crate::rules::Rules;
use crate::script::{Address, Audible, Id, Move, Seat, net_id};
use crate::stage::find;

/// Even numbers go as this type, and odd ones as bytes.
#[derive(Serialize, Deserialize)]
struct Note<const RELIABLE: bool>(u32);

impl<const RELIABLE: bool> Event for Note<RELIABLE> {
    const KIND: u16 = u16::MAX - RELIABLE as u16;
    const CHANNEL: Channel = if RELIABLE { Channel::Reliable } else { Channel::Unreliable };
}

/// Some are too large for a small datagram.
fn body(number: u32) -> Vec<u8> {
    number.to_le_bytes().repeat(if number.is_multiple_of(19) { 150 } else { 1 })
}

pub(crate) fn number_of(event: &ReceivedEvent) -> Outcome<u32> {
    if let Some(Note::<true>(number)) = event.decode()? {
        return Ok(number);
    }
    if let Some(Note::<false>(number)) = event.decode()? {
        return Ok(number);
    }
    let number = u32::from_le_bytes(*event.bytes.first_chunk().ok_or("an event is cut short")?);
    ensure!(event.bytes == body(number), "event {number} is mangled");
    Ok(number)
}

/// The event as it is known to one who does or doesn't know of its `source`: its caster, and its number.
fn ability_event(kind: Move, source: Option<(Option<Id>, u64)>, victim: Victim) -> AbilityEvent {
    let head = |(caster, ability): (Option<Id>, u64)| AbilityHead {
        caster: caster.map(net_id),
        ability,
        container: u32::MAX,
        object: 1,
    };
    let heading = source.map_or(Direction::default(), |_| Direction::new([1.0, 2.0, -3.0]));
    let head = source.map(head).unwrap_or_default();
    let shape = match kind {
        Move::Destroyed => return AbilityEvent::Destroyed(head),
        Move::Redirect => return AbilityEvent::Redirect { head, heading, tick: 1 << 40 },
        Move::Deflection => HitShape::Deflected { heading },
        Move::Impact => {
            HitShape::Impact { point: [1.0; 3], normal: Direction::FORWARD, direct: true, victim }
        }
    };
    AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true })
}

pub(crate) fn emit(network: &mut Network, audible: Audible) -> Outcome {
    let (address, channel, number) = match audible {
        Audible::Event(address, channel, number) => (address, channel, number),
        Audible::Ability { kind, caster, victim, ability } => {
            // In the twin game, a secret victim doesn't exist.
            let struck = victim.and_then(|id| find(network.world(), id).ok());
            let named = |id| struck.map_or(Victim::Unknown, |_| Victim::Known(net_id(id)));
            let event = ability_event(kind, Some((caster, ability)), victim.map_or(Victim::None, named));
            return Ok(network.server.change(|server| match (kind, event, struck) {
                (Move::Deflection, AbilityEvent::Hit(hit), Some(deflector)) => {
                    server.world_mut().emit_deflection(&hit, deflector)
                }
                _ => server.world_mut().emit_ability(&event),
            })?);
        }
    };
    let is_typed = number.is_multiple_of(2);
    let to = match address {
        Address::Observers(id) => To::Observers(find(network.world(), id)?),
        Address::Player(player) => To::Player(PlayerId(player)),
        Address::Scope(scope) => To::Scope(Scope(scope)),
        Address::Viewer(seat) => {
            return network.change_viewer(seat, |mut viewer| match channel {
                Channel::Reliable if is_typed => viewer.emit(&Note::<true>(number)),
                Channel::Unreliable if is_typed => viewer.emit(&Note::<false>(number)),
                _ => viewer.emit_bytes(0, channel, &body(number)),
            });
        }
    };
    Ok(network.server.change(|server| match channel {
        Channel::Reliable if is_typed => server.world_mut().emit(to, &Note::<true>(number)),
        Channel::Unreliable if is_typed => server.world_mut().emit(to, &Note::<false>(number)),
        _ => server.world_mut().emit_bytes(to, 0, channel, &body(number)),
    })?)
}

/// One of this tick's events, with the entities that its subject or caster, and its victim, then were.
pub(crate) struct Emitted {
    audible: Audible,
    ids: [Option<Id>; 2],
    entities: [Option<Entity>; 2],
}

impl Emitted {
    pub(crate) fn new(audible: Audible, world: &World) -> Self {
        let ids = match audible {
            Audible::Ability { caster, victim, .. } => [caster, victim],
            Audible::Event(Address::Observers(id), ..) => [Some(id), None],
            Audible::Event(..) => [None, None],
        };
        Self { audible, ids, entities: ids.map(|id| find(world, id?).ok()) }
    }

    pub(crate) fn is_only_for(&self, seat: Seat) -> bool {
        matches!(self.audible, Audible::Event(Address::Viewer(to), ..) if to == seat)
    }

    /// Tells the listener of it, if it is for its viewer, in the form in which that viewer may know it.
    pub(crate) fn announce(
        &self,
        seat: Seat,
        rules: &Rules<'_>,
        view: ViewerRef<'_>,
        listener: &mut Listener,
    ) {
        let saw_its_end =
            |entity| view.left().iter().any(|it| it.entity == entity && it.reason == LeaveReason::Despawned);
        let heard = self.entities.map(|it| it.is_some_and(|it| view.holds(it) || saw_its_end(it)));
        match (self.news(seat, rules.viewer, heard), self.audible) {
            (Some(News::Event(subject, number)), Audible::Event(_, Channel::Unreliable, _)) => {
                listener.allow(subject, number)
            }
            (Some(news), _) => listener.expect(news),
            (None, _) => {
                let is_postponed = |id| rules.model.things.contains_key(&id) && rules.awaits_its_net_id(id);
                let [first, second] = self.ids.map(|id| id.is_some_and(is_postponed));
                for heard in [[first, second], [first, false], [false, second]] {
                    listener.held_over.extend(self.news(seat, rules.viewer, heard));
                }
            }
        }
    }

    fn news(&self, seat: Seat, viewer: &Viewer, [hears_first, hears_second]: [bool; 2]) -> Option<News> {
        match self.audible {
            Audible::Ability { kind, caster, victim, ability } => {
                let named = |id| if hears_second { Victim::Known(net_id(id)) } else { Victim::Unknown };
                let event = ability_event(
                    kind,
                    hears_first.then_some((caster, ability)),
                    victim.map_or(Victim::None, named),
                );
                (hears_first || hears_second).then_some(News::Ability(event))
            }
            Audible::Event(address, _, number) => {
                let is_for_it = match address {
                    Address::Observers(_) => hears_first,
                    Address::Viewer(to) => to == seat,
                    Address::Player(player) => viewer.player == Some(player),
                    Address::Scope(scope) => viewer.scope == scope,
                };
                is_for_it.then_some(News::Event(self.ids[0], number))
            }
        }
    }
}
