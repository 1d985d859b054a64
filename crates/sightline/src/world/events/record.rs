//! An event as a value, to be emitted again in another world.

use serde::{Deserialize, Serialize};

use super::{Address, Emitted, Proviso};
use crate::ids::Row;
use crate::{AbilityEvent, AbilityKind, Audience, Channel, Entity, PlayerId, Result, Scope, World};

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

/// An emitted event, for [`World::emit_recorded`] in any world. A net id is too little to name its entities by,
/// since one can have two users in a tick.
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
}

impl World {
    /// Emits an event that was recorded elsewhere. `find` may give an entity that was despawned in this tick. One
    /// that it doesn't find has no observers here, and the others learn nothing of it.
    ///
    /// Several of the other world's ticks may be copied before this one's next. So a viewer that an entity is
    /// hidden from now doesn't hear of it, although it may be revealed by then.
    #[doc(hidden)]
    pub fn emit_recorded<Name: Copy>(
        &mut self,
        event: &RecordedEvent<Name>,
        find: impl Fn(Name) -> Option<Entity>,
    ) -> Result<()> {
        let Some(form) = event.form.rename(|name| self.last_row(find(name)?)) else { return Ok(()) };
        let known = self.events.addressed.len();
        match form {
            Form::Game { to, kind, channel } => {
                let address = match to {
                    Recipients::Observers(row) => Address::Observers(row),
                    Recipients::Player(player) => Address::Player(player),
                    Recipients::Scope(scope) => Address::Scope(scope),
                };
                self.emit_to(address, kind, channel, &event.body)?;
            }
            Form::Ability { kind, caster, victim } => {
                let event = match (AbilityEvent::decode(kind, &event.body)?, caster, victim) {
                    (AbilityEvent::Hit(hit), Some(_), None) => AbilityEvent::Hit(hit.without_victim()),
                    (AbilityEvent::Hit(hit), None, Some(_)) => AbilityEvent::Hit(hit.without_caster()),
                    (event, Some(_), _) => event,
                    (_, None, _) => return Ok(()),
                };
                self.emit_ability_on(&event, caster, victim)?;
            }
        }
        self.note_provisos(known);
        Ok(())
    }

    /// For the subjects among the addresses from `first` on.
    fn note_provisos(&mut self, first: usize) {
        let mut provisos = std::mem::take(&mut self.events.provisos);
        for &(address, event) in &self.events.addressed[first..] {
            let Address::Observers(subject) = address else { continue };
            let is_restricted = |row: &Row| self.traits[row.index()].audience != Audience::Everyone;
            let chain = std::iter::once(subject).chain(self.carriers_of(subject).filter(is_restricted));
            provisos.extend(chain.map(|row| Proviso { event, subject, row, guard: self.guard(row) }));
        }
        self.events.provisos = provisos;
    }

    /// Forgets the provisos that holding the subject implies, which is nearly all.
    pub(in crate::world) fn prune_provisos(&mut self) {
        let mut provisos = std::mem::take(&mut self.events.provisos);
        provisos.retain(|one| one.row != one.subject || one.guard != self.guard(one.row));
        self.events.provisos = provisos;
    }

    /// What has been emitted since the last tick, each with its place in the order.
    pub(in crate::world) fn recorded_events(&self) -> impl Iterator<Item = (usize, RecordedEvent<Entity>)> {
        let handle = |row| self.handle(row);
        // Until the commit sorts them, an event's addresses stand together.
        self.events.addressed.chunk_by(|a, b| a.1 == b.1).filter_map(move |addresses| {
            let (address, index) = addresses[0];
            let (form, body) = match *self.events.get(index) {
                Emitted::Game { kind, channel, ref body, .. } => {
                    let to = match address {
                        Address::Observers(row) => Recipients::Observers(handle(row)),
                        Address::Player(player) => Recipients::Player(player),
                        Address::Scope(scope) => Recipients::Scope(scope),
                        Address::Viewer(_) => return None,
                    };
                    (Form::Game { to, kind, channel }, body)
                }
                Emitted::Ability { kind, caster, victim, ref bodies } => (
                    Form::Ability { kind, caster: caster.map(handle), victim: victim.map(handle) },
                    &bodies[0],
                ),
            };
            Some((index as usize, RecordedEvent { form, body: self.events.body(body).to_vec() }))
        })
    }
}
