//! An event as a value, to be emitted again in another world.

use serde::{Deserialize, Serialize};

use super::{Address, Emitted};
use crate::ids::Row;
use crate::{
    AbilityEvent, AbilityKind, Channel, Hit, HitShape, NetId, PlayerId, Result, Scope, Victim, World,
};

/// Whom a [`RecordedEvent`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipients {
    /// The observers of this entity.
    Observers(NetId),
    /// This player's viewer.
    Player(PlayerId),
    /// Every viewer in this scope.
    Scope(Scope),
}

/// An emitted event that names entities by net id, for [`World::emit_recorded`] in any world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedEvent {
    form: Form,
    body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Game { to: Recipients, kind: u16, channel: Channel },
    Ability { kind: AbilityKind, caster: Option<NetId>, victim: Option<NetId> },
}

impl RecordedEvent {
    /// Whom it is for. An ability event is for the observers of its caster and of its victim.
    pub fn recipients(&self) -> impl Iterator<Item = Recipients> + use<> {
        let both = match self.form {
            Form::Game { to, .. } => [Some(to), None],
            Form::Ability { caster, victim, .. } => {
                [caster, victim].map(|one| one.map(Recipients::Observers))
            }
        };
        both.into_iter().flatten()
    }
}

/// For an event whose caster and victim are not in one world.
impl From<&AbilityEvent> for RecordedEvent {
    fn from(event: &AbilityEvent) -> Self {
        let victim = match event {
            AbilityEvent::Hit(Hit {
                shape: HitShape::Impact { victim: Victim::Known(net_id), .. }, ..
            }) => Some(*net_id),
            _ => None,
        };
        let mut body = Vec::new();
        event.encode(&mut body);
        Self { form: Form::Ability { kind: event.kind(), caster: event.head().caster, victim }, body }
    }
}

impl World {
    /// Emits an event that was recorded elsewhere. An entity that this world lacks has no observers here,
    /// and the others learn nothing of it.
    #[doc(hidden)]
    pub fn emit_recorded(&mut self, event: &RecordedEvent) -> Result<()> {
        let row = |net_id: NetId| self.row_of(net_id).ok();
        match event.form {
            Form::Game { to, kind, channel } => {
                let address = match to {
                    Recipients::Observers(net_id) => row(net_id).map(Address::Observers),
                    Recipients::Player(player) => Some(Address::Player(player)),
                    Recipients::Scope(scope) => Some(Address::Scope(scope)),
                };
                address.map_or(Ok(()), |address| self.emit_to(address, kind, channel, &event.body))
            }
            Form::Ability { kind, caster, victim } => {
                let event = AbilityEvent::decode(kind, &event.body)?;
                match (event, caster.and_then(row), victim.and_then(row)) {
                    (AbilityEvent::Hit(hit), Some(_), None) => {
                        self.emit_ability_on(&AbilityEvent::Hit(hit.without_victim()), None)
                    }
                    (AbilityEvent::Hit(hit), None, victim @ Some(_)) => {
                        self.emit_ability_on(&AbilityEvent::Hit(hit.without_caster()), victim)
                    }
                    (event, Some(_), victim) => self.emit_ability_on(&event, victim),
                    (_, None, _) => Ok(()),
                }
            }
        }
    }

    /// What has been emitted since the last tick, in order.
    pub(in crate::world) fn recorded_events(&self) -> impl Iterator<Item = RecordedEvent> {
        let net_id = |row: Row| self.net_ids[row.index()];
        // Until the commit sorts them, an event's addresses stand together.
        self.events.addressed.chunk_by(|a, b| a.1 == b.1).filter_map(move |addresses| {
            let (address, index) = addresses[0];
            let (form, body) = match *self.events.get(index) {
                Emitted::Game { kind, channel, ref body, .. } => {
                    let to = match address {
                        Address::Observers(row) => Recipients::Observers(net_id(row)),
                        Address::Player(player) => Recipients::Player(player),
                        Address::Scope(scope) => Recipients::Scope(scope),
                        Address::Viewer(_) => return None,
                    };
                    (Form::Game { to, kind, channel }, body)
                }
                Emitted::Ability { kind, caster, victim, ref bodies } => (
                    Form::Ability { kind, caster: caster.map(net_id), victim: victim.map(net_id) },
                    &bodies[0],
                ),
            };
            Some(RecordedEvent { form, body: self.events.body(body).to_vec() })
        })
    }
}
