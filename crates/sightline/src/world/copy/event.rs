//! An event as a value, to be emitted again in another world.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ids::{Entity, PlayerId, Scope, ViewerId};
use crate::wire::{AbilityEvent, AbilityKind, Channel};
use crate::world::{Address, Emitted, World};

/// Whom a [`RecordedEvent`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipients<Name> {
    /// The observers of this entity.
    Observers(Name),
    /// This player's viewer.
    Player(PlayerId),
    /// Every viewer in this scope.
    Scope(Scope),
}

/// An emitted event, to [`emit`](Self::emit) in any world. `Name` identifies its entities. A net id
/// is not enough for that, since a despawned entity and a new one can share it within a tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedEvent<Name> {
    form: Form<Name>,
    body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Form<Name> {
    Game { to: Recipients<Name>, kind: u16, channel: Channel },
    Ability { kind: AbilityKind, caster: Option<Name>, victim: Option<Name> },
}

impl<Name: Copy> Form<Name> {
    fn rename<New>(self, rename: impl Fn(Name) -> Option<New>) -> Option<Form<New>> {
        Some(match self {
            Self::Game { to, kind, channel } => {
                let to = match to {
                    Recipients::Observers(name) => Recipients::Observers(rename(name)?),
                    Recipients::Player(player) => Recipients::Player(player),
                    Recipients::Scope(scope) => Recipients::Scope(scope),
                };
                Form::Game { to, kind, channel }
            }
            Self::Ability { kind, caster, victim } => {
                Form::Ability { kind, caster: caster.and_then(&rename), victim: victim.and_then(&rename) }
            }
        })
    }
}

impl<Name: Copy> RecordedEvent<Name> {
    /// An ability event whose caster and victim, or deflector, need not be in one world.
    pub fn ability(event: &AbilityEvent, caster: Option<Name>, victim: Option<Name>) -> Self {
        let mut body = Vec::new();
        event.encode(&mut body);
        Self { form: Form::Ability { kind: event.kind(), caster, victim }, body }
    }

    /// Whom it is for. An ability event is for the observers of its caster and of its victim.
    pub fn recipients(&self) -> impl Iterator<Item = Recipients<Name>> + use<Name> {
        let both = match self.form {
            Form::Game { to, .. } => [Some(to), None],
            Form::Ability { caster, victim, .. } => {
                [caster, victim].map(|one| one.map(Recipients::Observers))
            }
        };
        both.into_iter().flatten()
    }

    /// The same event under other names. An entity without one has no observers.
    pub fn rename<New>(self, rename: impl Fn(Name) -> Option<New>) -> Option<RecordedEvent<New>> {
        Some(RecordedEvent { form: self.form.rename(rename)?, body: self.body })
    }

    /// Whether it has to arrive.
    pub fn is_reliable(&self) -> bool {
        !matches!(self.form, Form::Game { channel: Channel::Unreliable, .. })
    }

    /// Emits it in a world whose ticks are numbered `behind` lower. `find` may give an entity that was despawned in
    /// this tick. One that it doesn't find has no observers here, and the others learn nothing of it.
    pub fn emit(
        &self,
        world: &mut World,
        behind: u64,
        find: impl Fn(Name) -> Option<Entity>,
    ) -> Result<Option<EmittedEvent>> {
        let emitted = EmittedEvent(world.events.count() as u32);
        match self.form.rename(|name| world.entities.last_row(find(name)?)) {
            Some(Form::Game { to, kind, channel }) => {
                let address = match to {
                    Recipients::Observers(row) => Address::Observers(row),
                    Recipients::Player(player) => Address::Player(player),
                    Recipients::Scope(scope) => Address::Scope(scope),
                };
                world.emit_raw(address, kind, channel, &self.body)?;
            }
            Some(Form::Ability { kind, caster, victim }) => {
                let event = match (AbilityEvent::decode(kind, &self.body)?, caster, victim) {
                    (AbilityEvent::Hit(hit), Some(_), None) => AbilityEvent::Hit(hit.without_victim()),
                    (AbilityEvent::Hit(hit), None, Some(_)) => AbilityEvent::Hit(hit.without_caster()),
                    (AbilityEvent::Redirect { head, heading, tick }, Some(_), _) => {
                        AbilityEvent::Redirect { head, heading, tick: tick.saturating_sub(behind) }
                    }
                    (event, Some(_), _) => event,
                    (_, None, _) => return Ok(None),
                };
                world.emit_between(&event, caster, victim)?;
            }
            None => return Ok(None),
        }
        Ok(Some(emitted))
    }
}

/// An event that waits for its world's next tick.
#[derive(Clone, Copy, Debug)]
pub struct EmittedEvent(u32);

impl EmittedEvent {
    /// For one that comes late: has a viewer count as not holding one of its subjects. With `None`, it keeps an event
    /// that has no subject from the viewer.
    pub fn withhold(self, world: &mut World, viewer: ViewerId, subject: Option<Entity>) {
        world.events.withhold(self.0, viewer, subject.map(Entity::row));
    }
}

/// What has been emitted since the last tick, each with its place in the order.
pub(super) fn pending(world: &World) -> impl Iterator<Item = (usize, RecordedEvent<Entity>)> {
    let handle = |row| world.handle(row);
    world.events.pending().filter_map(move |(address, index)| {
        let (form, body) = match *world.events.get(index) {
            Emitted::Game { kind, channel, ref body, .. } => {
                let to = match address {
                    Address::Observers(row) => Recipients::Observers(handle(row)),
                    Address::Player(player) => Recipients::Player(player),
                    Address::Scope(scope) => Recipients::Scope(scope),
                    Address::Viewer(_) => return None,
                };
                (Form::Game { to, kind, channel }, body)
            }
            Emitted::Ability { kind, caster, victim, ref bodies } => {
                (Form::Ability { kind, caster: caster.map(handle), victim: victim.map(handle) }, &bodies[0])
            }
        };
        Some((index as usize, RecordedEvent { form, body: world.events.body(body).to_vec() }))
    })
}
