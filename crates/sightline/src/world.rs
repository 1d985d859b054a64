//! The entities, as the game writes them.
//!
//! [`World`] checks each call, and hands it to the table that it concerns. Tables keep their fields private, and
//! only this module can write to them. A write marks its entity dirty; [`World::commit`] does the work, once per
//! entity per tick.

mod arrivals;
mod chain_memo;
pub mod copy;
mod density;
mod dirty;
mod driving;
mod entities;
mod events;
mod grid;
mod groups;
mod interner;
mod keepers;
mod net_ids;
mod players;
mod properties;
mod references;
mod sheet;
mod space;
mod spawn;
mod spawn_keys;
mod states;
mod transforms;
mod urgent;
mod walls;

pub(crate) use self::arrivals::Arrivals;
pub(crate) use self::chain_memo::ChainMemo;
pub(crate) use self::density::DensityScaler;
use self::dirty::Dirty;
pub(crate) use self::dirty::Writes;
pub(crate) use self::driving::{as_driven, vehicle_of};
use self::entities::Entities;
pub use self::events::To;
pub(crate) use self::events::{Address, Emitted, Events};
use self::grid::LayerKey;
pub use self::grid::ScannedRegions;
pub(crate) use self::grid::{Layer, Probe};
use self::keepers::Keepers;
pub use self::players::NearestPlayer;
use self::players::Players;
pub(crate) use self::properties::Properties;
use self::properties::{Access, PropertyTable};
use self::references::References;
pub(crate) use self::sheet::Entry;
use self::sheet::Version;
use self::space::Space;
pub use self::spawn::Spawn;
pub(crate) use self::spawn_keys::SpawnKey;
use self::spawn_keys::SpawnKeys;
pub(crate) use self::states::{State, Stored};
use self::states::{StateWriter, States};
use self::transforms::Transforms;
use self::urgent::UrgentEnters;
use self::walls::WallTable;
use crate::attribute::{Attribute, AttributeId};
use crate::audience::{Audience, Ties};
use crate::config::{Class, Config, FAR_RATE, check_far_radius, check_range, far_period, range_for_host};
use crate::error::{Error, Result};
use crate::far_entry::FarState;
use crate::ids::{ClassId, Entity, NetId, PlayerId, Row, Scope};
use crate::on::On;
use crate::pose::Pose;
use crate::time::Tick;
use crate::typed::{self, Component, ComponentSpec, Encodes, Event, TypeRegistry};
use crate::wire::list::MAX_ATTRIBUTES;
use crate::wire::{AbilityEvent, AbilityHead, Channel, Hit, HitShape, Victim, targets};

/// The entities of a [`Server`](crate::Server), in all scopes.
///
/// Reads give what was last written. Viewers see the end state of all writes at the next tick.
#[derive(Debug)]
pub struct World {
    pub(crate) config: Config,
    pub(crate) classes: Vec<Class>,
    pub(crate) tick: Tick,

    pub(crate) entities: Entities,
    pub(crate) transforms: Transforms,
    pub(crate) properties: PropertyTable,
    pub(crate) states: States,
    pub(crate) keepers: Keepers,
    pub(crate) walls: WallTable,
    pub(crate) events: Events,
    /// The last tick's events, for viewers that had to postpone a subject's enter.
    pub(crate) former_events: Events,
    players: Players,
    pub(crate) spawn_keys: SpawnKeys,
    pub(crate) dirty: Dirty,

    // What the commit works out from the above.
    pub(crate) space: Space,
    pub(crate) urgent: UrgentEnters,

    types: TypeRegistry,
    /// Where typed values are encoded.
    encoding: Vec<u8>,
}

impl World {
    /// The number of the last tick. The first is taken from its time, and each later one adds 1.
    pub fn tick(&self) -> u64 {
        self.tick.0
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.entities.len() - self.keepers.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities.living().filter(|&row| self.keepers.get(row).is_none()).map(|row| self.handle(row))
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_ok()
    }

    /// The entity with this net id.
    pub fn find(&self, net_id: NetId) -> Option<Entity> {
        self.entities.find(net_id).ok().map(|row| self.handle(row))
    }

    /// The class that the config declares under this name.
    pub fn class(&self, name: &str) -> Result<ClassId> {
        let index = self.classes.iter().position(|class| class.name == name);
        index.map(|index| ClassId(index as u8)).ok_or_else(|| Error::UnknownClassName(name.to_owned()))
    }

    /// A class's name, which is empty for [`ClassId::NONE`].
    pub fn class_name(&self, class: ClassId) -> Result<&str> {
        Ok(&self.settings_of(class)?.name)
    }

    /// How many entities of this class one viewer holds, or `None` for any number.
    pub fn budget(&self, class: ClassId) -> Result<Option<usize>> {
        Ok(self.settings_of(class)?.budget)
    }

    /// Within what distance entities of this class show as figures, where 0 is nowhere.
    pub fn crowd_radius(&self, class: ClassId) -> Result<f64> {
        Ok(self.settings_of(class)?.crowd.radius)
    }

    /// Adds an entity. Viewers in range get it on the next tick.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<Entity> {
        let Spawn {
            pose,
            net_id,
            scope,
            class,
            range,
            audience,
            owner,
            party,
            guild,
            team,
            look,
            carrier,
            attributes,
            key,
        } = spawn;
        pose.check()?;
        Error::check_limit("attributes on a sheet", attributes.len(), MAX_ATTRIBUTES)?;
        let carrier = carrier.map(|carrier| self.row(carrier)).transpose()?;
        let scope = carrier.map_or(scope, |carrier| self.properties[carrier].scope);
        let &Class { range: usual, far_radius, far_rate, .. } = self.settings_of(class)?;
        let (range, far_period) =
            (range.map_or(Ok(usual), check_range)?, far_period(far_rate, self.config.tick_rate));
        let usual = Properties { base_range: range, far_radius, far_period, ..Properties::default() };

        let row = self.entities.spawn(net_id)?;
        self.dirty.spawn(row);
        self.keepers.spawn(row, net_id.and_then(|net_id| On::kept_by(net_id, scope)));
        self.transforms.spawn(row, pose);
        self.properties.spawn(row, Properties { scope, class, range, audience, team, look, ..usual });
        self.properties.set_groups(row, Ties { owner, party }, guild, &mut self.dirty);
        if carrier.is_some() {
            self.transforms.attach(row, carrier, &mut self.dirty);
        }
        self.space.spawn(row, pose.position);

        self.states.writer(row, &mut self.dirty).add_attributes(&attributes, false);
        if let Some(key) = key.map(|key| self.spawn_keys.next(key)) {
            self.spawn_keys.insert(key, self.handle(row), self.tick + 1);
        }
        Ok(self.handle(row))
    }

    /// Removes an entity. Every viewer loses it on the next tick, and its net id is free at once.
    /// Its passengers are set down where they are.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        let row = self.row(entity)?;
        self.transforms.despawn(row, &mut self.dirty);
        self.properties.despawn(row);
        self.players.despawn(row);
        self.keepers.despawn(row);
        self.walls.despawn(row);
        self.entities.despawn(row);
        self.dirty.mark(row, Writes::CHANGED);
        Ok(())
    }

    /// The entity's net id.
    pub fn net_id(&self, entity: Entity) -> Result<NetId> {
        Ok(self.net_id_at(self.row(entity)?))
    }

    /// The entity's class, which is also the bucket whose budget it counts against.
    pub fn class_of(&self, entity: Entity) -> Result<ClassId> {
        Ok(self.properties_of(entity)?.class)
    }

    // Poses and carriers.

    /// The entity's pose, exactly as it was written. A passenger's is local to its carrier.
    pub fn pose(&self, entity: Entity) -> Result<Pose> {
        Ok(self.transforms.pose(self.row(entity)?))
    }

    /// The entity's pose in its scope, whatever it rides.
    pub fn world_pose(&self, entity: Entity) -> Result<Pose> {
        Ok(self.transforms.pose_in_scope(self.row(entity)?))
    }

    /// Moves the entity. Clients glide to the new pose.
    #[inline]
    pub fn set_pose(&mut self, entity: Entity, pose: impl Into<Pose>) -> Result<()> {
        self.place(entity, pose.into(), Writes::MOVED)
    }

    /// Moves the entity. Clients snap to the new pose.
    pub fn teleport(&mut self, entity: Entity, pose: impl Into<Pose>) -> Result<()> {
        self.place(entity, pose.into(), Writes::TELEPORTED)
    }

    /// What the entity rides.
    pub fn carrier(&self, entity: Entity) -> Result<Option<Entity>> {
        Ok(self.transforms[self.row(entity)?].carrier.map(|carrier| self.handle(carrier)))
    }

    /// Those that ride the entity directly.
    pub fn passengers(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.transforms.passengers(self.row(entity)?).iter().map(|&row| self.handle(row)))
    }

    /// Puts `passenger` on `carrier`, where it stands. From now on its pose is local to the carrier.
    pub fn board(&mut self, passenger: Entity, carrier: Entity) -> Result<()> {
        let (row, carrier_row) = (self.row(passenger)?, self.row(carrier)?);
        if self.transforms.is_or_carries(row, carrier_row) {
            return Err(Error::CarrierCycle { passenger, carrier });
        }
        if self.properties[row].scope != self.properties[carrier_row].scope {
            return Err(Error::DifferentScopes { passenger, carrier });
        }
        self.transforms.reframe(row, Some(carrier_row), &mut self.dirty);
        Ok(())
    }

    /// Sets the entity down where it is, off all carriers.
    pub fn alight(&mut self, entity: Entity) -> Result<()> {
        self.row(entity).map(|row| self.transforms.reframe(row, None, &mut self.dirty))
    }

    /// How far the entity was from the nearest viewer's pawn at the last tick, whatever the ranges,
    /// budgets and audiences. Game AI can sleep on this.
    pub fn nearest_player(&self, entity: Entity) -> Result<NearestPlayer> {
        Ok(self.players.nearest(self, self.row(entity)?))
    }

    /// Whether it is some viewer's pawn.
    pub fn is_played(&self, entity: Entity) -> bool {
        self.row(entity).is_ok_and(|row| self.players.contains(row))
    }

    // Who sees an entity, and from how far.

    /// The entity's scope.
    pub fn scope(&self, entity: Entity) -> Result<Scope> {
        Ok(self.properties_of(entity)?.scope)
    }

    /// Moves the entity to another scope, which is a teleport. It takes its passengers along, and a pawn
    /// its viewer. A passenger alights first.
    pub fn set_scope(&mut self, entity: Entity, scope: Scope) -> Result<()> {
        if self.scope(entity)? != scope {
            self.alight(entity)?;
            let mut family = vec![entity.row()];
            while let Some(row) = family.pop() {
                self.properties.set_scope(row, scope, &mut self.dirty);
                family.extend(self.transforms.passengers(row));
            }
        }
        Ok(())
    }

    /// The entity's range before density scaling: its own, or else its class's.
    pub fn base_range(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.properties_of(entity)?.base_range))
    }

    /// The entity's range after density scaling.
    pub fn applied_range(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.properties_of(entity)?.range))
    }

    /// Gives the entity a range of its own, which may be infinite, or with `None` its class's.
    pub fn set_range(&mut self, entity: Entity, metres: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let range = metres.map_or(Ok(self.class_at(row).range), check_range)?;
        self.properties.set_range(row, range, &mut self.dirty);
        Ok(())
    }

    /// The entity's look, which starts as 0.
    pub fn look(&self, entity: Entity) -> Result<u16> {
        Ok(self.properties_of(entity)?.look)
    }

    /// Sets the 16 bits that its figure is drawn by, such as a team colour, a mount and an animation.
    pub fn set_look(&mut self, entity: Entity, look: u16) -> Result<()> {
        self.row(entity).map(|row| self.properties.set_look(row, look, &mut self.dirty))
    }

    /// Within what distance the entity shows as a marker, where 0 is nowhere.
    pub fn far_radius(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.properties_of(entity)?.far_radius))
    }

    /// Gives the entity a far radius of its own, or with `None` its class's.
    pub fn set_far_radius(&mut self, entity: Entity, metres: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let radius = check_far_radius(metres.unwrap_or(self.class_at(row).far_radius))?;
        self.properties.set_far(row, radius, self.properties[row].far_period, &mut self.dirty);
        Ok(())
    }

    /// How many times a second the entity's markers are refreshed, once rounded to whole ticks.
    pub fn far_rate(&self, entity: Entity) -> Result<f64> {
        Ok(f64::from(self.config.tick_rate) / f64::from(self.properties_of(entity)?.far_period))
    }

    /// Gives the entity a far rate of its own, from 0.1 to 30, or with `None` its class's.
    pub fn set_far_rate(&mut self, entity: Entity, per_second: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let rate = per_second.unwrap_or(self.class_at(row).far_rate);
        Error::check_value("the far rate", rate, FAR_RATE.contains(&rate), "from 0.1 to 30")?;
        let period = far_period(rate, self.config.tick_rate);
        self.properties.set_far(row, self.properties[row].far_radius, period, &mut self.dirty);
        Ok(())
    }

    /// What a [`FarPublisher`](crate::FarPublisher) is offered for the entity, or `None` if it shows as no
    /// marker.
    pub fn far_state(&self, entity: Entity) -> Result<Option<FarState>> {
        let row = self.row(entity)?;
        let Properties { class, scope, far_radius, audience, team, ties: Ties { owner, party }, .. } =
            self.properties[row];
        let (net_id, pose) = (self.net_id_at(row), self.transforms.pose(row));
        let (radius, rate) = (range_for_host(far_radius), self.far_rate(entity)?.clamp(0.1, 30.0));
        let state = FarState { net_id, class, scope, pose, radius, rate, audience, owner, party, team };
        Ok(self.is_far(row).then_some(state))
    }

    /// Who may see the entity.
    pub fn audience(&self, entity: Entity) -> Result<Audience> {
        Ok(self.properties_of(entity)?.audience)
    }

    /// Sets who may see the entity. Those who no longer may lose it on the next tick, without linger,
    /// and to those who now may it is a newcomer.
    pub fn set_audience(&mut self, entity: Entity, audience: Audience) -> Result<()> {
        self.row(entity).map(|row| self.properties.set_audience(row, audience, &mut self.dirty))
    }

    /// The player who owns the entity.
    pub fn owner(&self, entity: Entity) -> Result<Option<PlayerId>> {
        Ok(self.properties_of(entity)?.ties.owner)
    }

    /// Sets who owns the entity. A player's viewer holds what the player owns at any distance.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) -> Result<()> {
        self.regroup(entity, |ties, _| ties.owner = owner)
    }

    /// The entity's party, or 0.
    pub fn party(&self, entity: Entity) -> Result<u64> {
        Ok(self.properties_of(entity)?.ties.party)
    }

    /// Puts the entity in a party. Party 0 is none, and matches nobody.
    pub fn set_party(&mut self, entity: Entity, party: u64) -> Result<()> {
        self.regroup(entity, |ties, _| ties.party = party)
    }

    /// The entity's guild, or 0.
    pub fn guild(&self, entity: Entity) -> Result<u64> {
        Ok(self.properties_of(entity)?.guild)
    }

    /// Puts the entity in a guild. Guild 0 is none, and matches nobody.
    pub fn set_guild(&mut self, entity: Entity, guild: u64) -> Result<()> {
        self.regroup(entity, |_, its_guild| *its_guild = guild)
    }

    /// The entity's team, or 0.
    pub fn team(&self, entity: Entity) -> Result<u16> {
        Ok(self.properties_of(entity)?.team)
    }

    /// Puts the entity in a team, whose members no wall covers from each other. Team 0 is none, and for a passenger its carrier's.
    pub fn set_team(&mut self, entity: Entity, team: u16) -> Result<()> {
        self.row(entity).map(|row| self.properties.set_team(row, team, &mut self.dirty))
    }

    /// The entities that this one is fighting.
    pub fn opponents(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.properties.opponents(self.row(entity)?).iter().map(|&row| self.handle(row)))
    }

    /// Records whether two entities are fighting each other, until the game says otherwise.
    pub fn set_fighting(&mut self, one: Entity, other: Entity, fighting: bool) -> Result<()> {
        self.properties.set_fighting(self.row(one)?, self.row(other)?, fighting);
        Ok(())
    }

    // Attributes and components.

    /// An entry of the entity's attribute sheet.
    pub fn attribute(&self, entity: Entity, id: AttributeId) -> Result<Attribute> {
        Ok(self.states.attribute(self.row(entity)?, id)?.value)
    }

    /// The entity's whole attribute sheet, in order of id.
    pub fn attributes(
        &self,
        entity: Entity,
    ) -> Result<impl Iterator<Item = (AttributeId, Attribute, Audience)>> {
        let entries =
            self.states.get(self.row(entity)?).into_iter().flat_map(|state| state.attributes.entries());
        Ok(entries.filter_map(|entry| Some((AttributeId(entry.key), entry.now.value, entry.now.audience?))))
    }

    /// Sets an attribute's value, and leaves its modifier alone.
    pub fn set_attribute(&mut self, entity: Entity, id: AttributeId, value: i32) -> Result<()> {
        self.state_writer(entity)?.attribute(id).map(|entry| entry.value.value = value)
    }

    /// Sets an attribute's external modifier.
    pub fn set_modifier(&mut self, entity: Entity, id: AttributeId, modifier: i32) -> Result<()> {
        self.state_writer(entity)?.attribute(id).map(|entry| entry.value.modifier = modifier)
    }

    /// Sets which observers get an attribute. Those who gain get its value, and those who lose drop it.
    pub fn set_attribute_audience(
        &mut self,
        entity: Entity,
        id: AttributeId,
        audience: Audience,
    ) -> Result<()> {
        self.state_writer(entity)?.attribute(id).map(|entry| entry.audience = Some(audience))
    }

    /// Replaces values in bulk, as after a respec or a load. Observers are sent the whole sheet.
    pub fn replace_attributes(&mut self, entity: Entity, values: &[(AttributeId, Attribute)]) -> Result<()> {
        self.state_writer(entity)?.replace_attributes(values)
    }

    /// The entity's component of this type, if it has one.
    pub fn component<T: Component>(&self, entity: Entity) -> Result<Option<T>> {
        self.types.component::<T>()?;
        self.component_bytes(entity, T::SPEC.key)?.map(typed::decode).transpose()
    }

    /// The bytes of the entity's component under this key, if it has one.
    pub fn component_bytes(&self, entity: Entity, key: u8) -> Result<Option<&[u8]>> {
        Ok(self.stored(entity, key)?.map(|stored| stored.value.filled()))
    }

    /// All of the entity's components, in order of key.
    pub fn components(&self, entity: Entity) -> Result<impl Iterator<Item = (ComponentSpec, &[u8])>> {
        Ok(self.states.components(self.row(entity)?))
    }

    /// The offsets of the references in a component that name an entity. A copy of its bytes is written with these.
    pub fn references(&self, entity: Entity, key: u8) -> Result<impl Iterator<Item = usize>> {
        let stored = self.stored(entity, key)?.ok_or(Error::UnknownComponent(key))?;
        Ok(targets::read(stored.value.targets()).map(|(offset, _)| offset))
    }

    /// The audience in the spec that a component was last written with. A copy of the component is written
    /// with that, and then given the audience that it has.
    pub fn spec_audience(&self, entity: Entity, key: u8) -> Result<Audience> {
        Ok(self.stored(entity, key)?.ok_or(Error::UnknownComponent(key))?.value.spec_audience)
    }

    /// Adds or changes a component. One that is there already keeps the audience that it has.
    pub fn set_component<T: Component>(&mut self, entity: Entity, component: &T) -> Result<()> {
        self.types.component::<T>()?;
        let audience = self.stored(entity, T::SPEC.key)?.and_then(|stored| stored.audience);
        let spec = T::SPEC.audience(audience.unwrap_or(T::SPEC.audience));
        self.with_references(component, |world, bytes, offsets| {
            world.set_component_with_references(entity, spec, bytes, offsets)
        })
    }

    /// Adds or changes a component of up to 16 KiB. An entity's components share 256 KiB, and its
    /// latest-only ones 400 bytes.
    ///
    /// A write can hide a component, but only [`set_component_audience`](Self::set_component_audience) widens
    /// its audience. So of the audience that it has and the spec's, the narrower stands. If neither is
    /// [within](Audience::is_within) the other, the spec's stands if the last write's spec had another.
    pub fn set_component_bytes(&mut self, entity: Entity, spec: ComponentSpec, bytes: &[u8]) -> Result<()> {
        self.state_writer(entity)?.set_component(spec, bytes, &[])
    }

    /// Like [`set_component_bytes`](Self::set_component_bytes), for bytes that have up to 1,024
    /// [references](crate::Reference), each a little-endian `u64` at one of these ascending offsets.
    pub fn set_component_with_references(
        &mut self,
        entity: Entity,
        spec: ComponentSpec,
        bytes: &[u8],
        references: &[usize],
    ) -> Result<()> {
        if (spec.latest_only || spec.predicted) && !references.is_empty() {
            return Err(Error::MisplacedReference("a latest-only or predicted component"));
        }
        self.state_writer(entity)?.set_component(spec, bytes, References::list(bytes, references)?.written())
    }

    /// Sets which observers get a component. Those who gain get its value, and those who lose drop it.
    pub fn set_component_audience(&mut self, entity: Entity, key: u8, audience: Audience) -> Result<()> {
        let exists = self.state_writer(entity)?.set_component_audience(key, Some(audience));
        if exists { Ok(()) } else { Err(Error::UnknownComponent(key)) }
    }

    /// Removes the component under this key, and says whether there was one.
    pub fn remove_component(&mut self, entity: Entity, key: u8) -> Result<bool> {
        Ok(self.state_writer(entity)?.set_component_audience(key, None))
    }

    // Events.

    /// Sends one of the game's own events with the next tick.
    pub fn emit<T: Event>(&mut self, to: To, event: &T) -> Result<()> {
        self.emit_to(self.address(to)?, event)
    }

    /// Like [`emit`](Self::emit), for up to 16 KiB in the game's own encoding.
    pub fn emit_bytes(&mut self, to: To, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        self.emit_raw(self.address(to)?, kind, channel, bytes)
    }

    /// Sends an ability event, reliably, to the observers of its caster and of a known victim.
    ///
    /// Each gets it once, and learns nothing of whichever of the two it doesn't hold. Both must exist
    /// now, so emit a fatal hit before the despawn. For a caster that is gone, give `None`.
    pub fn emit_ability(&mut self, event: &AbilityEvent) -> Result<()> {
        let victim = match event {
            AbilityEvent::Hit(Hit {
                shape: HitShape::Impact { victim: Victim::Known(net_id), .. }, ..
            }) => Some(self.entities.find(*net_id)?),
            _ => None,
        };
        self.emit_between(event, self.caster_of(event.head())?, victim)
    }

    /// Like [`emit_ability`](Self::emit_ability), for a hit that `deflector` turned aside. A deflection
    /// names no victim, but this way the deflector's observers get it too.
    pub fn emit_deflection(&mut self, hit: &Hit, deflector: Entity) -> Result<()> {
        let deflector = Some(self.row(deflector)?);
        let HitShape::Deflected { .. } = hit.shape else { return Err(Error::NotADeflection) };
        self.emit_between(&AbilityEvent::Hit(*hit), self.caster_of(hit.head)?, deflector)
    }

    // For the rest of the engine.

    /// `config` is valid.
    pub(crate) fn new(config: Config) -> Self {
        Self {
            classes: Class::table(&config),
            entities: Entities::new(config.net_id_seed),
            config,
            tick: Tick::ZERO,
            transforms: Transforms::default(),
            properties: PropertyTable::default(),
            states: States::default(),
            keepers: Keepers::default(),
            walls: WallTable::default(),
            events: Events::default(),
            former_events: Events::default(),
            players: Players::default(),
            dirty: Dirty::default(),
            space: Space::default(),
            urgent: UrgentEnters::default(),
            spawn_keys: SpawnKeys::default(),
            types: TypeRegistry::default(),
            encoding: Vec::new(),
        }
    }

    /// Begins a tick: brings all that follows from the game's writes up to date.
    pub(crate) fn commit(&mut self, tick: Tick) {
        self.tick = tick;
        self.mark_changes_of_scope();
        self.commit_walls();
        self.states.commit(tick, &self.dirty);
        self.transforms.commit(tick, &self.entities, &mut self.dirty);
        self.properties.commit();
        self.events.commit();
        self.spawn_keys.commit(tick, self.config.tick_rate);
        self.players.invalidate();

        let (mut space, mut urgent) = (std::mem::take(&mut self.space), std::mem::take(&mut self.urgent));
        space.commit(self, urgent.find_revealed(self));
        urgent.find(self, space.arrivals());
        (self.space, self.urgent) = (space, urgent);
    }

    /// Ends a tick, once every viewer has read it.
    pub(crate) fn finish(&mut self) {
        std::mem::swap(&mut self.events, &mut self.former_events);
        self.events.clear();
        self.states.finish(&self.properties, self.entities.despawned());
        self.transforms.finish();
        self.properties.finish();
        self.walls.finish();
        self.entities.finish();
        self.dirty.clear();
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Result<Row> {
        self.entities.row(entity)
    }

    pub(crate) fn handle(&self, row: Row) -> Entity {
        self.entities.handle(row)
    }

    pub(crate) fn net_id_at(&self, row: Row) -> NetId {
        self.entities.net_id(row)
    }

    /// The position that interest management uses: the entity's own, or its root carrier's.
    pub(crate) fn anchor(&self, row: Row) -> [f64; 3] {
        *self.space.anchor(row)
    }

    pub(crate) fn class_at(&self, row: Row) -> &Class {
        &self.classes[self.properties[row].class.index()]
    }

    /// Whether it or a carrier of it has spawned, teleported or boarded in this tick, which has yet to end.
    pub(crate) fn is_displaced(&self, row: Row) -> bool {
        self.transforms.is_displaced(row, self.tick, &self.dirty)
    }

    /// Whether the game has ever used carriers. Until then, nobody looks for them.
    pub(crate) fn has_carriers(&self) -> bool {
        self.transforms.has_carriers()
    }

    /// Whether any class shows as figures.
    pub(crate) fn has_crowd(&self) -> bool {
        self.config.payloads && self.classes.iter().any(|class| class.crowd.radius > 0.0)
    }

    /// Whether the entity shows as a marker. A passenger doesn't: its carrier stands for it.
    pub(crate) fn is_far(&self, row: Row) -> bool {
        self.properties[row].far_radius > 0.0
            && self.transforms.carrier(row).is_none()
            && self.entities.is_alive(row)
    }

    /// Follows a viewer's change of pawn. The former one may have been despawned.
    pub(crate) fn replace_player(&mut self, former: Option<Entity>, pawn: Option<Entity>) -> Result<()> {
        if let Some(pawn) = pawn {
            self.players.add(self.row(pawn)?);
        }
        if let Some(Ok(former)) = former.map(|former| self.row(former)) {
            self.players.remove(former);
        }
        Ok(())
    }

    pub(crate) fn emit_to<T: Event>(&mut self, to: Address, event: &T) -> Result<()> {
        self.types.event::<T>()?;
        self.with_references(event, |world, bytes, references| match references {
            [] => world.emit_raw(to, T::KIND, T::CHANNEL, bytes),
            _ => Err(Error::MisplacedReference("an event")),
        })
    }

    pub(crate) fn emit_raw(&mut self, to: Address, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        self.events.emit(to, kind, channel, bytes)?;
        if let Address::Observers(row) = to {
            self.dirty.mark(row, Writes::MENTIONED);
        }
        Ok(())
    }

    fn emit_between(&mut self, event: &AbilityEvent, caster: Option<Row>, victim: Option<Row>) -> Result<()> {
        self.events.emit_ability(event, [caster, victim])?;
        [caster, victim].into_iter().flatten().for_each(|row| self.dirty.mark(row, Writes::MENTIONED));
        Ok(())
    }

    /// An entity that ends the tick in another scope counts as teleported.
    fn mark_changes_of_scope(&mut self) {
        for at in 0..self.dirty.rows().len() {
            let row = self.dirty.rows()[at];
            let has_left = |layer: LayerKey| layer.scope != self.properties[row].scope;
            let is_changed = self.dirty.of(row).has(Writes::CHANGED);
            if is_changed && self.space.grid().layer_of(row).is_some_and(has_left) {
                self.dirty.mark(row, Writes::TELEPORTED);
            }
        }
    }

    #[inline]
    fn place(&mut self, entity: Entity, pose: Pose, writes: Writes) -> Result<()> {
        let row = self.row(entity)?;
        pose.check()?;
        self.transforms.set_pose(row, pose);
        self.dirty.mark(row, writes);
        Ok(())
    }

    fn regroup(&mut self, entity: Entity, change: impl FnOnce(&mut Ties, &mut u64)) -> Result<()> {
        let &Properties { mut ties, mut guild, .. } = self.properties_of(entity)?;
        change(&mut ties, &mut guild);
        self.properties.set_groups(entity.row(), ties, guild, &mut self.dirty);
        Ok(())
    }

    fn properties_of(&self, entity: Entity) -> Result<&Properties> {
        Ok(&self.properties[self.row(entity)?])
    }

    fn settings_of(&self, class: ClassId) -> Result<&Class> {
        self.classes.get(class.index()).ok_or(Error::UnknownClass(class))
    }

    fn stored(&self, entity: Entity, key: u8) -> Result<Option<&Version<Stored>>> {
        Ok(self.states.component(self.row(entity)?, key))
    }

    fn state_writer(&mut self, entity: Entity) -> Result<StateWriter<'_>> {
        Ok(self.states.writer(self.row(entity)?, &mut self.dirty))
    }

    fn address(&self, to: To) -> Result<Address> {
        Ok(match to {
            To::Observers(entity) => Address::Observers(self.row(entity)?),
            To::Player(player) => Address::Player(player),
            To::Scope(scope) => Address::Scope(scope),
        })
    }

    fn caster_of(&self, head: AbilityHead) -> Result<Option<Row>> {
        head.caster.map(|net_id| self.entities.find(net_id)).transpose()
    }
}

impl Encodes for World {
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.encoding
    }
}
