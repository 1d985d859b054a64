//! What the subject may never know, and the twin game that lacks all of it.
//!
//! Ids decide who has secrets, so that a script keeps them however it is cut down.

use sightline::Audience;

use crate::ledgers::{Holder, Ledger, SECRET_LEDGER};
use crate::script::{Address, Audible, Birth, Edit, Id, Op, SUBJECT, Setting};

/// An audience that the subject is never cleared for.
pub(crate) const CLASSIFIED: Audience = Audience::Cleared(CLASSIFIED_BIT);
pub(crate) const CLASSIFIED_BIT: u64 = 1 << 63;
/// The subject is this player or none.
pub(crate) const SUBJECT_PLAYER: u64 = 0;
/// The id of an attribute, and the key of a component, that is always for the owner alone.
pub(crate) const PURSE: u8 = 3;

/// Whether the subject may never see the entity.
pub(crate) fn is_secret(id: Id) -> bool {
    id % 5 == 4
}

/// Whether the subject never owns or plays the entity, and so never sees its purse.
pub(crate) fn is_foreign(id: Id) -> bool {
    id % 4 == 3
}

/// Whether the callback hides the entity from nobody.
pub(crate) fn is_public(id: Id) -> bool {
    !id.is_multiple_of(3)
}

/// The game's own rule, which for some entities fails.
pub(crate) fn callback(salt: u64, player: Option<u64>, id: Id) -> Result<bool, &'static str> {
    match (id / 3 + salt) % 4 {
        _ if is_public(id) => Ok(true),
        0 => Err("the database is away"),
        turn => Ok(player.unwrap_or(0) != turn),
    }
}

/// What the twin game does instead. It has no secret entities or ledgers, references to those entities, foreign purses
/// or other viewers.
pub(crate) fn in_twin(op: &Op) -> Option<Op> {
    without_secrets(op, is_foreign)
}

/// The same for a game in which someone else looks through the subject's eyes. It has no purses at all.
pub(crate) fn in_spectators_twin(op: &Op) -> Option<Op> {
    without_secrets(op, |_| true)
}

fn without_secrets(op: &Op, is_foreign: fn(Id) -> bool) -> Option<Op> {
    match op.clone() {
        Op::Spawn(id, _) | Op::Entity(id, _) if is_secret(id) => None,
        Op::Spawn(id, birth) if is_foreign(id) => Some(Op::Spawn(
            id,
            Birth { sheet: birth.sheet.into_iter().take(PURSE.into()).collect(), ..birth },
        )),
        Op::Entity(id, Edit::Component(spec, ..)) if is_foreign(id) && spec.key == PURSE => None,
        Op::Viewer(SUBJECT, Setting::Always(ids)) => {
            Some(Op::Viewer(SUBJECT, Setting::Always(ids.into_iter().filter(|&id| !is_secret(id)).collect())))
        }
        Op::Emit(Audible::Ability { kind, caster: Some(caster), victim, ability }) if is_secret(caster) => {
            Some(Op::Emit(Audible::Ability { kind, caster: None, victim, ability: !ability }))
        }
        Op::Emit(Audible::Event(Address::Observers(id), ..)) if is_secret(id) => None,
        Op::Ledger(_, SECRET_LEDGER, _) => None,
        Op::Ledger(Holder::Entity(id), ..) if is_secret(id) => None,
        Op::Ledger(holder, key, ledger) => Some(Op::Ledger(holder, key, ledger.map(Ledger::without_secrets))),
        Op::Join(..) | Op::Quit(_) => None,
        op => Some(op),
    }
}
