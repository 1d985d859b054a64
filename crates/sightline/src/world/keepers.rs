//! State that belongs to no entity.
//!
//! The world's, and each scope's, are the components of a *keeper*: an entity that nobody may see, and that the game's
//! loops don't meet. So it has audiences and references as any component does, and a mesh copies it, hands it over and
//! restores it as it does any entity.

use std::collections::BTreeMap;

use super::{Spawn, World};
use crate::audience::Audience;
use crate::error::{Error, Result};
use crate::ids::{Entity, Row};
use crate::on::On;
use crate::pose::Pose;
use crate::typed::{self, Component, ComponentSpec, Encodes};

#[derive(Debug, Default)]
pub(crate) struct Keepers {
    living: BTreeMap<Row, On>,
    /// In a world that is one of several: those that may be spawned here just now, each with its place.
    permitted: Option<BTreeMap<On, Pose>>,
}

impl Keepers {
    pub(crate) fn len(&self) -> usize {
        self.living.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.living.is_empty()
    }

    pub(crate) fn get(&self, row: Row) -> Option<On> {
        self.living.get(&row).copied()
    }

    /// Notes an entity that spawns, if it is the keeper of anything.
    pub(super) fn spawn(&mut self, row: Row, on: Option<On>) {
        self.living.extend(on.map(|on| (row, on)));
    }

    pub(super) fn despawn(&mut self, row: Row) {
        self.living.remove(&row);
    }

    pub(super) fn permit(&mut self, permitted: BTreeMap<On, Pose>) {
        self.permitted = Some(permitted);
    }

    fn place_for(&self, on: On) -> Option<Pose> {
        self.permitted.as_ref().map_or(Some(Pose::default()), |permitted| permitted.get(&on).copied())
    }
}

impl World {
    /// The value of this type that is set on the world or a scope.
    pub fn state<T: Component>(&self, on: On) -> Result<Option<T>> {
        self.types.component::<T>()?;
        self.state_bytes(on, T::SPEC.key).map(typed::decode).transpose()
    }

    /// The bytes that are set on the world or a scope under this key.
    pub fn state_bytes(&self, on: On, key: u8) -> Option<&[u8]> {
        self.component_bytes(self.find(on.keeper())?, key).ok()?
    }

    /// Sets a value that belongs to no entity, such as the score. Viewers get it when they join or enter the scope,
    /// and its changes reliably. One that is there already keeps the audience that it has.
    pub fn set_state<T: Component>(&mut self, on: On, value: &T) -> Result<()> {
        self.types.component::<T>()?;
        let stored =
            self.find(on.keeper()).and_then(|keeper| self.states.component(keeper.row(), T::SPEC.key));
        let spec = T::SPEC.audience(stored.and_then(|it| it.audience).unwrap_or(T::SPEC.audience));
        self.with_references(value, |world, bytes, offsets| world.set_state_bytes(on, spec, bytes, offsets))
    }

    /// Like [`set_state`](Self::set_state), with the limits and rules of
    /// [`set_component_with_references`](Self::set_component_with_references). Only the spec's key and audience count.
    pub fn set_state_bytes(
        &mut self,
        on: On,
        spec: ComponentSpec,
        bytes: &[u8],
        references: &[usize],
    ) -> Result<()> {
        let spec = ComponentSpec::new(spec.key).audience(check_audience(spec.audience)?);
        if let Some(keeper) = self.find(on.keeper()) {
            return self.set_component_with_references(keeper, spec, bytes, references);
        }
        let spawn = Spawn::at(self.keepers.place_for(on).ok_or(Error::StateKeptElsewhere(on))?);
        let keeper =
            self.spawn(spawn.net_id(on.keeper()).scope(on.scope()).audience(Audience::Cleared(0)))?;
        self.set_far_radius(keeper, Some(0.0))?;
        self.set_component_with_references(keeper, spec, bytes, references)
            .inspect_err(|_| _ = self.despawn(keeper))
    }

    /// Sets which viewers get a value: everyone, or those cleared. Those who gain get it, and those who lose drop it.
    pub fn set_state_audience(&mut self, on: On, key: u8, audience: Audience) -> Result<()> {
        let keeper = self.keeper_of(on)?.filter(|_| self.state_bytes(on, key).is_some());
        self.set_component_audience(
            keeper.ok_or(Error::UnknownState { on, key })?,
            key,
            check_audience(audience)?,
        )
    }

    /// Removes the value under this key, and says whether there was one.
    pub fn remove_state(&mut self, on: On, key: u8) -> Result<bool> {
        let Some(keeper) = self.keeper_of(on)? else { return Ok(false) };
        let was_there = self.remove_component(keeper, key)?;
        // A worker that has just been handed it could not spawn another.
        if self.keepers.permitted.is_none() && self.components(keeper)?.next().is_none() {
            self.despawn(keeper)?;
        }
        Ok(was_there)
    }

    /// Removes all that is set on the world or a scope, as when an instance is over.
    pub fn clear_state(&mut self, on: On) -> Result<()> {
        self.keeper_of(on)?.map_or(Ok(()), |keeper| self.despawn(keeper))
    }

    /// Whether this state may be written here. On a lone server it always may, and on a mesh on one worker at a time.
    pub fn keeps_state(&self, on: On) -> bool {
        self.keeper_of(on).is_ok()
    }

    /// `None` if there is none yet, and it may be spawned here.
    fn keeper_of(&self, on: On) -> Result<Option<Entity>> {
        let keeper = self.find(on.keeper());
        let is_kept = keeper.is_some() || self.keepers.place_for(on).is_some();
        if is_kept { Ok(keeper) } else { Err(Error::StateKeptElsewhere(on)) }
    }
}

fn check_audience(audience: Audience) -> Result<Audience> {
    match audience {
        Audience::Everyone | Audience::Cleared(_) => Ok(audience),
        Audience::Party | Audience::Owner => Err(Error::StateAudience(audience)),
    }
}
