//! What decides who sees an entity, as a value, and what its components say of that.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use sightline::{Audience, PlayerId, Scope};

use super::{ForAudience, Guild, InScope, Owner, Party};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Profile {
    /// Its own, before its parents narrow it.
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
    pub(super) guild: u64,
    pub(super) scope: Scope,
}

impl Profile {
    pub(super) const PUBLIC: Self =
        Self { audience: Audience::Everyone, owner: None, party: 0, guild: 0, scope: Scope::PUBLIC };

    pub(super) fn with(self, changes: Changes) -> Self {
        Self {
            audience: changes.audience.map_or(self.audience, |it| it.0),
            owner: changes.owner.map(|it| it.0).or(self.owner),
            party: changes.party.map_or(self.party, |it| it.0),
            guild: changes.guild.map_or(self.guild, |it| it.0),
            scope: changes.scope.map_or(self.scope, |it| it.0),
        }
    }

    /// Undoes what the components that were there `before` said, if they are gone and were not overruled.
    pub(super) fn without(self, before: Changes, now: Changes) -> Self {
        fn undo<T: PartialEq>(is_gone: bool, [own, said, public]: [T; 3]) -> T {
            if is_gone && own == said { public } else { own }
        }
        let all = [self, Self::PUBLIC.with(before), Self::PUBLIC];
        Self {
            audience: undo(now.audience.is_none(), all.map(|it| it.audience)),
            owner: undo(now.owner.is_none(), all.map(|it| it.owner)),
            party: undo(now.party.is_none(), all.map(|it| it.party)),
            guild: undo(now.guild.is_none(), all.map(|it| it.guild)),
            scope: undo(now.scope.is_none(), all.map(|it| it.scope)),
        }
    }
}

/// What is unchanged is left out, since the game may have overruled it in the engine.
#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    pub(super) audience: Option<ForAudience>,
    pub(super) owner: Option<Owner>,
    pub(super) party: Option<Party>,
    pub(super) guild: Option<Guild>,
    pub(super) scope: Option<InScope>,
}

#[derive(QueryData)]
pub(super) struct Stated {
    audience: Option<Ref<'static, ForAudience>>,
    owner: Option<Ref<'static, Owner>>,
    party: Option<Ref<'static, Party>>,
    guild: Option<Ref<'static, Guild>>,
    scope: Option<Ref<'static, InScope>>,
}

impl StatedItem<'_, '_> {
    pub(super) fn all(&self) -> Changes {
        self.select(&|_| true)
    }

    pub(super) fn between(&self, since: Tick, now: Tick) -> Changes {
        self.select(&|changed_at| changed_at.is_newer_than(since, now))
    }

    fn select(&self, is_new: &impl Fn(Tick) -> bool) -> Changes {
        fn new<C: Copy>(component: &Option<Ref<C>>, is_new: impl Fn(Tick) -> bool) -> Option<C> {
            component.as_ref().filter(|it| is_new(it.last_changed())).map(|it| **it)
        }
        Changes {
            audience: new(&self.audience, is_new),
            owner: new(&self.owner, is_new),
            party: new(&self.party, is_new),
            guild: new(&self.guild, is_new),
            scope: new(&self.scope, is_new),
        }
    }
}
