//! The rig that every test starts from: a hero at the origin, its viewer, and a record of what happens.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use sightline::sim::{Conditions, Rig};
use sightline::{
    AttributeId, Change, Channel, ClassConfig, ClassId, Client, ComponentSpec, Config, Entity, Figure,
    LeaveReason, Marker, NetId, Pace, Pose, Replica, Spawn, To, ViewerId, ViewerMut, ViewerRef,
};

pub(crate) type Outcome = sightline::Result<()>;

/// Half of the default precision, along all three axes at once.
pub(crate) const ROUNDING: f64 = 0.014;
/// The most ticks from one pass to the next.
pub(crate) const PASS: u32 = 8;

pub(crate) const HEALTH: AttributeId = AttributeId(1);
pub(crate) const GOLD: AttributeId = AttributeId(2);
pub(crate) const NAME: ComponentSpec = ComponentSpec::new(1);
pub(crate) const ANIMATION: ComponentSpec = ComponentSpec::new(2).latest_only();

pub(crate) const fn east(metres: f64) -> [f64; 3] {
    [metres, 0.0, 0.0]
}

pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    glam::DVec3::from(a).distance(b.into())
}

pub(crate) fn id(number: u64) -> NetId {
    NetId::new(number).unwrap()
}

pub(crate) fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    change(&mut config);
    config
}

pub(crate) fn class<'a>(config: &'a mut Config, name: &str) -> &'a mut ClassConfig {
    config.classes.entry(name.to_owned()).or_default()
}

/// A link that loses, delays, doubles and reorders.
pub(crate) fn bad_link() -> Conditions {
    Conditions::default().loss(0.2).duplication(0.1).latency_ms(60).jitter_ms(80)
}

#[track_caller]
pub(crate) fn assert_near(actual: [f64; 3], expected: [f64; 3], tolerance: f64) {
    assert!(
        distance(actual, expected) <= tolerance,
        "{actual:?} is not within {tolerance} m of {expected:?}"
    );
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sent {
    pub(crate) tick: u64,
    pub(crate) channel: Channel,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) struct Scene {
    rig: Rig,
    conditions: Conditions,
    pub(crate) hero: Entity,
    /// The viewer that the methods below speak of. It starts as the hero's.
    pub(crate) viewer: ViewerId,
    net_ids: BTreeMap<Entity, NetId>,
    spinning: Vec<Entity>,
    changes: BTreeMap<ViewerId, Vec<Change>>,
    sent: BTreeMap<ViewerId, Vec<Sent>>,
}

/// Setting the scene.
impl Scene {
    pub(crate) fn new() -> Self {
        Self::with(|_| ())
    }

    pub(crate) fn with(change: impl FnOnce(&mut Config)) -> Self {
        Self::on(Rig::new(config(change), Conditions::default(), 1).unwrap())
    }

    pub(crate) fn on(mut rig: Rig) -> Self {
        let hero = rig.world_mut().spawn(Spawn::at(east(0.0))).unwrap();
        Self {
            hero,
            viewer: rig.join(hero).unwrap(),
            net_ids: [(hero, rig.world().net_id(hero).unwrap())].into(),
            rig,
            conditions: Conditions::default(),
            spinning: Vec::new(),
            changes: BTreeMap::new(),
            sent: BTreeMap::new(),
        }
    }

    pub(crate) fn over(mut self, conditions: Conditions) -> Self {
        self.conditions = conditions;
        self.rig.set_conditions(conditions).unwrap();
        self
    }

    /// Spawns an entity of a named class this far east of the origin.
    pub(crate) fn one(&mut self, class: &str, metres: f64) -> Entity {
        self.spawn(Spawn::at(east(metres)).class(self.class(class)))
    }

    pub(crate) fn class(&self, name: &str) -> ClassId {
        self.world().class(name).unwrap()
    }

    pub(crate) fn spawn(&mut self, spawn: Spawn) -> Entity {
        let entity = self.world_mut().spawn(spawn).unwrap();
        self.net_ids.insert(entity, self.world().net_id(entity).unwrap());
        entity
    }

    /// Spawns an entity this far east of the origin.
    pub(crate) fn at(&mut self, metres: f64) -> Entity {
        self.spawn(Spawn::at(east(metres)))
    }

    /// Spawns entities along the x axis, nearest first.
    pub(crate) fn row(&mut self, count: u32, first: f64, spacing: f64) -> Vec<Entity> {
        self.row_of(count, first, spacing, |spawn| spawn)
    }

    pub(crate) fn row_of(
        &mut self,
        count: u32,
        first: f64,
        spacing: f64,
        dress: impl Fn(Spawn) -> Spawn,
    ) -> Vec<Entity> {
        (0..count).map(|n| self.spawn(dress(Spawn::at(east(first + f64::from(n) * spacing))))).collect()
    }

    /// Adds another player, and returns its pawn and viewer.
    pub(crate) fn player(&mut self, spawn: Spawn) -> (Entity, ViewerId) {
        let pawn = self.spawn(spawn);
        (pawn, self.join(pawn).unwrap())
    }

    pub(crate) fn put(&mut self, entity: Entity, metres: f64) {
        self.world_mut().set_pose(entity, east(metres)).unwrap();
    }

    pub(crate) fn write(&mut self, entity: Entity, spec: ComponentSpec, bytes: &[u8]) {
        self.world_mut().set_component_bytes(entity, spec, bytes).unwrap();
    }

    /// Emits an event with an empty body to an entity's observers.
    pub(crate) fn raise(&mut self, entity: Entity, kind: u16, channel: Channel) {
        self.world_mut().emit_bytes(To::Observers(entity), kind, channel, &[]).unwrap();
    }

    pub(crate) fn own_client(&mut self) -> &mut Client {
        self.rig.client_mut(self.viewer)
    }

    /// Turns these on the spot from now on, so that each has a new pose on every tick.
    pub(crate) fn spin(&mut self, entities: &[Entity]) {
        self.spinning.extend(entities);
    }

    pub(crate) fn stop_spinning(&mut self) {
        self.spinning.clear();
    }

    pub(crate) fn settings(&mut self) -> ViewerMut<'_> {
        self.rig.server_mut().viewer_mut(self.viewer).unwrap()
    }
}

/// Letting time pass.
impl Scene {
    pub(crate) fn tick(&mut self) {
        let world = self.rig.world_mut();
        for &entity in &self.spinning {
            if let Ok(pose) = world.pose(entity) {
                world.set_pose(entity, pose.with_yaw((pose.rotation.yaw() + 0.1) % 6.0)).unwrap();
            }
        }
        self.rig.step().unwrap();
        let tick = self.world().tick();
        for payload in self.rig.server().payloads() {
            let sent = Sent { tick, channel: payload.channel, bytes: payload.bytes.to_vec() };
            self.sent.entry(payload.viewer).or_default().push(sent);
        }
        for (viewer, client) in self.rig.clients_mut() {
            // So a test can tell on which tick a change was sent. The `frames` tests judge when a game sees it.
            client.catch_up();
            self.changes.entry(viewer).or_default().extend(client.drain_changes());
        }
    }

    pub(crate) fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| self.tick());
    }

    pub(crate) fn seconds(&mut self, seconds: u32) {
        self.ticks(seconds * self.server().config().tick_rate);
    }

    /// Ticks until the viewer has just had a pass, so that the next few ticks have none.
    pub(crate) fn finish_pass(&mut self) {
        self.until(PASS, |scene| scene.server().stats().passes > 0);
    }

    /// Ticks until `done`, at least once and at most `limit` times, and returns how many it took.
    #[track_caller]
    pub(crate) fn until(&mut self, limit: u32, done: impl Fn(&Self) -> bool) -> u32 {
        let took = (1..=limit).find(|_| {
            self.tick();
            done(self)
        });
        let Some(took) = took else { panic!("it had not happened after {limit} ticks") };
        took
    }

    /// A tick in which nothing reaches the client. Reliable messages wait for the next ordinary tick, and
    /// the datagrams are returned, to be dropped or [`deliver`](Self::deliver)ed late.
    pub(crate) fn intercept(&mut self) -> Vec<Sent> {
        self.rig.downlink(self.viewer).set_conditions(self.conditions.outage(true)).unwrap();
        self.tick();
        self.rig.downlink(self.viewer).set_conditions(self.conditions).unwrap();
        self.just_sent().filter(|sent| sent.channel == Channel::Unreliable).cloned().collect()
    }

    #[track_caller]
    pub(crate) fn deliver(&mut self, payloads: &[Sent]) {
        assert!(!payloads.is_empty(), "there is nothing to deliver");
        let now = self.now();
        for sent in payloads {
            self.rig.client_mut(self.viewer).receive(now, sent.channel, &sent.bytes).unwrap();
        }
        self.own_client().catch_up();
    }

    /// How many poses of each entity reach the client in this many ticks.
    pub(crate) fn count_poses(&mut self, entities: &[Entity], ticks: u32) -> Vec<u32> {
        let mut counts = vec![0; entities.len()];
        for _ in 0..ticks {
            self.tick();
            for (count, &entity) in counts.iter_mut().zip(entities) {
                *count += u32::from(self.seen(entity).latest_tick() == self.world().tick());
            }
        }
        counts
    }
}

/// Looking at the result.
impl Scene {
    /// Also for an entity that has been despawned.
    pub(crate) fn id(&self, entity: Entity) -> NetId {
        self.net_ids[&entity]
    }

    pub(crate) fn view(&self) -> ViewerRef<'_> {
        self.server().viewer(self.viewer).unwrap()
    }

    pub(crate) fn pace(&self, entity: Entity) -> Pace {
        self.view().pace(entity).expect("it is held")
    }

    pub(crate) fn interval(&self, entity: Entity) -> u8 {
        self.pace(entity).effective_interval()
    }

    pub(crate) fn sees(&self, entity: Entity) -> bool {
        self.client(self.viewer).replica(self.id(entity)).is_some_and(|replica| !replica.is_covered())
    }

    pub(crate) fn count_seen(&self, entities: &[Entity]) -> usize {
        entities.iter().filter(|&&entity| self.sees(entity)).count()
    }

    pub(crate) fn replica_ids(&self) -> BTreeSet<NetId> {
        self.client(self.viewer).replicas().map(Replica::net_id).collect()
    }

    #[track_caller]
    pub(crate) fn seen(&self, entity: Entity) -> Replica<'_> {
        self.client(self.viewer).replica(self.id(entity)).expect("the client has a replica")
    }

    #[track_caller]
    pub(crate) fn latest(&self, entity: Entity) -> [f64; 3] {
        self.seen(entity).latest_pose().position
    }

    #[track_caller]
    pub(crate) fn drawn(&self, entity: Entity) -> Pose {
        self.seen(entity).pose()
    }

    #[track_caller]
    pub(crate) fn attribute(&self, entity: Entity, id: AttributeId) -> Option<i32> {
        self.seen(entity).attribute(id).map(|attribute| attribute.value)
    }

    #[track_caller]
    pub(crate) fn component(&self, entity: Entity, spec: ComponentSpec) -> Option<&[u8]> {
        self.seen(entity).component_bytes(spec.key)
    }

    pub(crate) fn figure(&self, entity: Entity) -> Option<Figure<'_>> {
        self.client(self.viewer).figure(self.id(entity))
    }

    pub(crate) fn count_figures(&self) -> usize {
        self.client(self.viewer).figures().count()
    }

    pub(crate) fn marker(&self, entity: Entity) -> Option<Marker<'_>> {
        self.client(self.viewer).marker(self.id(entity))
    }

    /// The kinds of the game's events that have reached the client.
    pub(crate) fn events(&self) -> Vec<u16> {
        let kind = |change: &Change| if let Change::Event(event) = change { Some(event.kind) } else { None };
        self.changes().iter().filter_map(kind).collect()
    }

    /// Everything that the client has told its game.
    pub(crate) fn changes(&self) -> &[Change] {
        self.changes.get(&self.viewer).map_or(&[], Vec::as_slice)
    }

    /// What the client has told its game about one net id, in a word each.
    pub(crate) fn story(&self, entity: Entity) -> Vec<&'static str> {
        let words = self.changes().iter().filter_map(summarise);
        words.filter(|&(net_id, _)| net_id == self.id(entity)).map(|(_, word)| word).collect()
    }

    /// Every payload that the viewer has been sent.
    pub(crate) fn sent(&self) -> &[Sent] {
        self.sent.get(&self.viewer).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn just_sent(&self) -> impl Iterator<Item = &Sent> {
        self.sent()[self.sent().partition_point(|sent| sent.tick < self.world().tick())..].iter()
    }

    /// Ticks, and returns how many bytes the viewer was sent on each tick.
    pub(crate) fn bytes_per_tick(&mut self, ticks: u32) -> Vec<usize> {
        let measure = |_| {
            self.tick();
            self.just_sent().map(|sent| sent.bytes.len()).sum()
        };
        (0..ticks).map(measure).collect()
    }
}

fn summarise(change: &Change) -> Option<(NetId, &'static str)> {
    Some(match *change {
        Change::Entered { net_id, .. } => (net_id, "entered"),
        Change::Left { net_id, reason: LeaveReason::Despawned } => (net_id, "despawned"),
        Change::Left { net_id, .. } => (net_id, "left"),
        Change::Boarded { net_id, carrier } => {
            (net_id, if carrier.is_some() { "boarded" } else { "alighted" })
        }
        Change::Covered { net_id } => (net_id, "covered"),
        Change::Uncovered { net_id } => (net_id, "uncovered"),
        Change::FullSet { net_id } => (net_id, "full set"),
        Change::Attribute { net_id, .. } => (net_id, "attribute"),
        Change::Component { net_id, .. } => (net_id, "component"),
        Change::Event(ref event) => (event.subject?, "event"),
        Change::MarkerAdded { net_id, .. } => (net_id, "marked"),
        Change::MarkerRemoved { net_id, .. } => (net_id, "unmarked"),
        _ => return None,
    })
}

impl Deref for Scene {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}
