//! The components that decide who sees an entity and how, which replicas don't get, and their sum as one value.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use sightline::{Audience, PlayerId, Scope, ViewerId};

/// Makes an entity the pawn of a viewer, and is removed from the viewer's former pawn. When a player
/// [resumes](crate::net::Resumed), its pawn is given the new viewer.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
pub struct PawnOf(pub ViewerId);

/// Who may see an entity and its children, whether or not it is replicated. Without it, everyone may.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForAudience(pub Audience);

/// The player who owns an entity, and so holds it at any distance.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner(pub PlayerId);

/// An entity's party, where 0 is none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Party(pub u64);

/// An entity's guild, where 0 is none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guild(pub u64);

/// An entity's team, where 0 is none. Walls never cover its members from each other.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team(pub u16);

/// Makes an entity block sight, as a door or smoke does. The box is in metres, whatever the entity's scale.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Barrier(pub sightline::Barrier);

/// What an entity's figure looks like, in 16 bits of the game's own, such as a team and an animation. Without it,
/// that is 0. Clients read it in [`Figures`](crate::Figures), and a replica doesn't have it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look(pub u16);

/// Moves an entity to a scope, with its children, whether or not it is replicated.
///
/// A child is in its parent's scope whatever this says, and stays there when it leaves that parent. Only a
/// parent that is public and has never replicated leaves its children their own.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InScope(pub Scope);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Properties {
    /// Its own, before its parents narrow it.
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
    pub(super) guild: u64,
    pub(super) team: u16,
    pub(super) look: u16,
    pub(super) scope: Scope,
}

impl Properties {
    pub(super) const PUBLIC: Self = Self {
        audience: Audience::Everyone,
        owner: None,
        party: 0,
        guild: 0,
        team: 0,
        look: 0,
        scope: Scope::PUBLIC,
    };

    pub(super) fn with(self, changes: PropertyChanges) -> Self {
        Self {
            audience: changes.audience.map_or(self.audience, |it| it.0),
            owner: changes.owner.map(|it| it.0).or(self.owner),
            party: changes.party.map_or(self.party, |it| it.0),
            guild: changes.guild.map_or(self.guild, |it| it.0),
            team: changes.team.map_or(self.team, |it| it.0),
            look: changes.look.map_or(self.look, |it| it.0),
            scope: changes.scope.map_or(self.scope, |it| it.0),
        }
    }

    /// Resets each property whose component was there `before` and is gone `now`, unless the game has since set
    /// another value in the engine.
    pub(super) fn without(self, before: PropertyChanges, now: PropertyChanges) -> Self {
        fn undo<T: PartialEq>(is_gone: bool, [own, stated, public]: [T; 3]) -> T {
            if is_gone && own == stated { public } else { own }
        }
        let all = [self, Self::PUBLIC.with(before), Self::PUBLIC];
        Self {
            audience: undo(now.audience.is_none(), all.map(|it| it.audience)),
            owner: undo(now.owner.is_none(), all.map(|it| it.owner)),
            party: undo(now.party.is_none(), all.map(|it| it.party)),
            guild: undo(now.guild.is_none(), all.map(|it| it.guild)),
            team: undo(now.team.is_none(), all.map(|it| it.team)),
            look: undo(now.look.is_none(), all.map(|it| it.look)),
            scope: undo(now.scope.is_none(), all.map(|it| it.scope)),
        }
    }
}

/// Leaves out the components that are unchanged, since the game may have overridden those in the engine.
#[derive(Clone, Copy, Default)]
pub(super) struct PropertyChanges {
    pub(super) audience: Option<ForAudience>,
    pub(super) owner: Option<Owner>,
    pub(super) party: Option<Party>,
    pub(super) guild: Option<Guild>,
    pub(super) team: Option<Team>,
    pub(super) look: Option<Look>,
    pub(super) scope: Option<InScope>,
}

#[derive(QueryData)]
pub(super) struct PropertyComponents {
    audience: Option<Ref<'static, ForAudience>>,
    owner: Option<Ref<'static, Owner>>,
    party: Option<Ref<'static, Party>>,
    guild: Option<Ref<'static, Guild>>,
    team: Option<Ref<'static, Team>>,
    look: Option<Ref<'static, Look>>,
    scope: Option<Ref<'static, InScope>>,
}

impl PropertyComponentsItem<'_, '_> {
    pub(super) fn all(&self) -> PropertyChanges {
        self.select(&|_| true)
    }

    pub(super) fn between(&self, since: Tick, now: Tick) -> PropertyChanges {
        self.select(&|changed_at| changed_at.is_newer_than(since, now))
    }

    fn select(&self, is_new: &impl Fn(Tick) -> bool) -> PropertyChanges {
        fn new<C: Copy>(component: &Option<Ref<C>>, is_new: impl Fn(Tick) -> bool) -> Option<C> {
            component.as_ref().filter(|it| is_new(it.last_changed())).map(|it| **it)
        }
        PropertyChanges {
            audience: new(&self.audience, is_new),
            owner: new(&self.owner, is_new),
            party: new(&self.party, is_new),
            guild: new(&self.guild, is_new),
            team: new(&self.team, is_new),
            look: new(&self.look, is_new),
            scope: new(&self.scope, is_new),
        }
    }
}
