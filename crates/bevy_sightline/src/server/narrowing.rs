//! The engine has one audience for an entity, so a child's is narrowed to fit within those of its parents.

use std::collections::HashMap;

use sightline::{Audience, Entity, World};

use super::properties::Properties;

pub(super) const NOBODY: Audience = Audience::Cleared(0);

/// The entities that have a parent with an audience between them and their carriers.
#[derive(Debug, Default)]
pub(super) struct Narrowings(HashMap<Entity, Narrowing>);

#[derive(Clone, Copy, Debug)]
struct Narrowing {
    own: Audience,
    /// If the engine has another, the game has set that there, and it is the entity's own.
    written: Audience,
    /// Whether `written` admits everyone whom the entity and its parents all admit.
    is_exact: bool,
    /// Whether it has been narrowed in this write.
    is_current: bool,
}

impl Narrowings {
    pub(super) fn own_audience(&self, handle: Entity, in_engine: Audience) -> Audience {
        self.0.get(&handle).filter(|it| it.written == in_engine).map_or(in_engine, |it| it.own)
    }

    pub(super) fn remove(&mut self, handle: Entity) {
        self.0.remove(&handle);
    }

    /// Returns the audience to write, and whether that has just stopped being exact.
    pub(super) fn narrow(
        &mut self,
        handle: Entity,
        child: Properties,
        parents: &[Properties],
    ) -> (Audience, bool) {
        let limits = parents.iter().map(|parent| restate(parent, &child));
        let written = limits.clone().fold(child.audience, |audience, (limit, _)| intersect(audience, limit));
        let is_exact = written == child.audience || limits.clone().any(|limit| limit == (written, true));
        let narrowing = Narrowing { own: child.audience, written, is_exact, is_current: true };
        let was_exact = self.0.insert(handle, narrowing).is_none_or(|former| former.is_exact);
        (written, was_exact && !is_exact)
    }

    /// Gives their own audiences back to those that this write has not narrowed.
    pub(super) fn expire(&mut self, world: &mut World) {
        self.0.retain(|&handle, narrowing| {
            if !narrowing.is_current && world.audience(handle) == Ok(narrowing.written) {
                let _ = world.set_audience(handle, narrowing.own);
            }
            std::mem::take(&mut narrowing.is_current)
        });
    }
}

/// An audience for the child that is within the parent's, and whether it is all of that. The engine judges
/// it by the child's owner and party.
fn restate(parent: &Properties, child: &Properties) -> (Audience, bool) {
    let (same_owner, same_party) = (parent.owner == child.owner, parent.party == child.party);
    match parent.audience {
        Audience::Cleared(_) => (parent.audience, true),
        Audience::Party if (same_owner || child.owner.is_none()) && (same_party || child.party == 0) => {
            (Audience::Party, same_owner && same_party)
        }
        Audience::Party | Audience::Owner if same_owner => {
            (Audience::Owner, parent.audience == Audience::Owner)
        }
        _ => (NOBODY, false),
    }
}

/// The widest audience that is within both.
fn intersect(one: Audience, other: Audience) -> Audience {
    match (one, other) {
        (Audience::Cleared(one), Audience::Cleared(other)) => Audience::Cleared(one & other),
        _ if one.is_within(other) => one,
        _ if other.is_within(one) => other,
        _ => NOBODY,
    }
}
