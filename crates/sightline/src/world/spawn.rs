//! What a new entity starts with.

use crate::attribute::{Attribute, AttributeId};
use crate::audience::Audience;
use crate::ids::{ClassId, Entity, NetId, PlayerId, Scope};
use crate::input_key::InputKey;
use crate::pose::Pose;

/// A new entity's pose and properties, for [`World::spawn`](crate::World::spawn).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Spawn {
    pub(super) pose: Pose,
    pub(super) net_id: Option<NetId>,
    pub(super) scope: Scope,
    pub(super) class: ClassId,
    pub(super) range: Option<f64>,
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
    pub(super) guild: u64,
    pub(super) team: u16,
    pub(super) look: u16,
    pub(super) carrier: Option<Entity>,
    pub(super) attributes: Vec<(AttributeId, Attribute, Audience)>,
    pub(super) key: Option<InputKey>,
}

impl Spawn {
    /// An entity in the public scope, without a class or an owner, that everyone may see.
    pub fn at(pose: impl Into<Pose>) -> Self {
        Self { pose: pose.into(), ..Self::default() }
    }

    /// Gives it the game's own net id. Otherwise it gets a free one from 2³⁴ to 2³⁵, in a secret order.
    pub fn net_id(self, net_id: NetId) -> Self {
        Self { net_id: Some(net_id), ..self }
    }

    /// Puts it in another scope.
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Gives it a class, for life.
    pub fn class(self, class: ClassId) -> Self {
        Self { class, ..self }
    }

    /// See [`World::set_range`](crate::World::set_range).
    pub fn range(self, metres: f64) -> Self {
        Self { range: Some(metres), ..self }
    }

    /// See [`World::set_audience`](crate::World::set_audience).
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// See [`World::set_owner`](crate::World::set_owner).
    pub fn owner(self, owner: PlayerId) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// See [`World::set_party`](crate::World::set_party).
    pub fn party(self, party: u64) -> Self {
        Self { party, ..self }
    }

    /// See [`World::set_guild`](crate::World::set_guild).
    pub fn guild(self, guild: u64) -> Self {
        Self { guild, ..self }
    }

    /// See [`World::set_team`](crate::World::set_team).
    pub fn team(self, team: u16) -> Self {
        Self { team, ..self }
    }

    /// See [`World::set_look`](crate::World::set_look).
    pub fn look(self, look: u16) -> Self {
        Self { look, ..self }
    }

    /// Makes it a passenger, in the carrier's scope. Its pose is then local to the carrier.
    pub fn aboard(self, carrier: Entity) -> Self {
        Self { carrier: Some(carrier), ..self }
    }

    /// Makes it the entity that a client has [predicted](crate::Client::predict_spawn) with this input. Several of one
    /// input are matched in order. Spawn it within two ticks of applying the input.
    pub fn key(self, key: InputKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Adds an entry to its attribute sheet, for all its observers. A sheet has up to 1,024.
    pub fn attribute(self, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.attribute_for(Audience::Everyone, id, value)
    }

    /// Adds an entry to its attribute sheet, for some of its observers.
    pub fn attribute_for(mut self, audience: Audience, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.attributes.push((id, value.into(), audience));
        self
    }
}
