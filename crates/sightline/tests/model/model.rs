//! What a script has made of the world and its viewers, in plain maps.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::{Attribute, Audience, ClassConfig, Origin, Pose};

use crate::ledgers::{Holder, Ledger};
use crate::rules::Rules;
use crate::script::{
    ANIMATION, Address, Audible, Birth, Deed, Edit, Id, Lookout, Op, Point, SUBJECT, Seat, Setting, Setup,
    sum,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Thing {
    pub(crate) pose: Pose,
    /// As of the last tick.
    pub(crate) world_pose: Pose,
    pub(crate) class: u8,
    pub(crate) scope: u64,
    pub(crate) base_range: f64,
    /// After density scaling.
    pub(crate) range: f64,
    pub(crate) far_radius: f64,
    pub(crate) far_rate: f64,
    pub(crate) audience: Audience,
    pub(crate) owner: Option<u64>,
    pub(crate) party: u64,
    pub(crate) guild: u64,
    pub(crate) look: u16,
    pub(crate) opponents: BTreeSet<Id>,
    pub(crate) carrier: Option<Id>,
    pub(crate) attributes: Vec<(Audience, Attribute)>,
    pub(crate) components: BTreeMap<u8, (Audience, Vec<u8>)>,
}

/// What pacing owes a viewer.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    /// Those that the last pass chose, and that have been fit to enter ever since.
    pub(crate) waiting: BTreeSet<Id>,
    /// For how many more ticks the pace may still be picking up, after a byte budget or a stall.
    pub(crate) recovery: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Viewer {
    pub(crate) pawn: Option<Id>,
    pub(crate) player: Option<u64>,
    pub(crate) scope: u64,
    pub(crate) clearance: u64,
    pub(crate) foci: Vec<Lookout>,
    pub(crate) camera_hint: Option<Point>,
    pub(crate) target: Option<Id>,
    pub(crate) ability_range: f64,
    pub(crate) always: Vec<Id>,
    pub(crate) intervals: BTreeMap<Id, (u8, Origin)>,
    pub(crate) byte_budget: u32,
    pub(crate) datagram_size: u32,
    pub(crate) held: BTreeSet<Id>,
    pub(crate) figures: BTreeSet<Id>,
    pub(crate) markers: BTreeSet<Id>,
    /// When passes first found each held entity beyond its margin.
    pub(crate) beyond_since: BTreeMap<Id, Duration>,
    /// What it held that was despawned in this tick, as it was then.
    pub(crate) lost: BTreeMap<Id, Thing>,
    /// Its clearance in the last tick, and the entities whose audiences admitted it then.
    pub(crate) former_clearance: u64,
    pub(crate) admitted: BTreeSet<Id>,
    pub(crate) queue: RefCell<Queue>,
}

impl Viewer {
    /// Keeps what the game has set, and forgets what the last connection was shown.
    fn resume(&mut self) {
        (self.held, self.figures, self.markers, self.admitted) = Default::default();
        (self.beyond_since, self.lost, self.queue, self.former_clearance) = Default::default();
    }
}

pub(crate) struct Model<'a> {
    pub(crate) setup: &'a Setup,
    /// With every setting filled in.
    pub(crate) classes: Vec<ClassConfig>,
    pub(crate) things: BTreeMap<Id, Thing>,
    pub(crate) viewers: BTreeMap<Seat, Viewer>,
    pub(crate) ledgers: BTreeMap<(Holder, u8), Ledger>,
    /// All that there have been.
    pub(crate) written_ledgers: Vec<(Holder, u8, Ledger)>,
    pub(crate) callback: Option<u64>,
    /// Spawned or teleported in this tick.
    pub(crate) arrivals: BTreeSet<Id>,
    /// The same, with the passengers that a teleport took along.
    pub(crate) displaced: BTreeSet<Id>,
    /// Those whose carrier the last operation changed, and whose pose is still in the old frame.
    pub(crate) reframed: Vec<Id>,
    pub(crate) animated: BTreeSet<Id>,
    /// Whether this tick has had any operation but moves and animations.
    pub(crate) is_eventful: bool,
}

impl<'a> Model<'a> {
    pub(crate) fn new(setup: &'a Setup) -> Self {
        let (config, mut classless) = (&setup.config, ClassConfig::default());
        classless.radius = Some(config.interest.radius);
        classless.budget = Some(config.interest.budget);
        classless.precision = Some(config.streaming.precision);
        classless.rotation = Some(config.streaming.rotation);
        classless.bands = Some(config.streaming.bands.clone());
        classless.far_radius = Some(config.far.radius);
        let mut classes = Vec::from_iter([classless].into_iter().chain(config.classes.values().cloned()));
        classes.iter_mut().for_each(|class| _ = class.crowd_radius.get_or_insert(config.crowd.radius));
        let mut model = Self {
            setup,
            classes,
            things: BTreeMap::new(),
            viewers: BTreeMap::new(),
            ledgers: BTreeMap::new(),
            written_ledgers: Vec::new(),
            callback: None,
            arrivals: BTreeSet::new(),
            displaced: BTreeSet::new(),
            reframed: Vec::new(),
            animated: BTreeSet::new(),
            is_eventful: true,
        };
        model.join(SUBJECT, None);
        model
    }

    /// The entity, and then its carriers up to the root.
    pub(crate) fn chain(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| self.things[id].carrier)
    }

    /// `None` is a refusal, which changes nothing.
    pub(crate) fn apply(&mut self, op: &Op) -> Option<()> {
        self.is_eventful |= !matches!(op, Op::Tick | Op::Entity(_, Edit::Step(..) | Edit::Animate(_)));
        match op {
            Op::Callback(salt) => self.callback = *salt,
            Op::Reconsider { salt, .. } => *self.callback.as_mut()? = *salt,
            Op::Restart(_) => {
                // A snapshot is of one entity, and a fight is between two.
                self.things.values_mut().for_each(|thing| thing.opponents.clear());
                std::mem::take(&mut self.viewers)
                    .into_iter()
                    .for_each(|(seat, old)| self.join(seat, old.pawn));
            }
            Op::Spawn(id, birth) => self.spawn(*id, birth)?,
            Op::Entity(id, edit) => self.edit(*id, edit)?,
            Op::Ledger(Holder::Entity(id), ..) if self.exists(*id).is_none() => return None,
            Op::Ledger(holder, key, None) => drop(self.ledgers.remove(&(*holder, *key))),
            Op::Ledger(holder, key, Some(ledger)) => {
                self.ledgers.insert((*holder, *key), ledger.clone());
                self.written_ledgers.push((*holder, *key, ledger.clone()));
            }
            Op::Emit(
                Audible::Ability { caster: Some(id), .. } | Audible::Event(Address::Observers(id), ..),
            ) => {
                self.exists(*id)?;
            }
            Op::Emit(Audible::Event(Address::Viewer(seat), ..)) => self.viewers.get(seat).map(drop)?,
            Op::Join(seat, _) if self.viewers.contains_key(seat) => return None,
            Op::Join(seat, pawn) => self.join(*seat, pawn.and_then(|id| self.exists(id))),
            Op::Quit(seat) => self.viewers.remove(seat).map(drop)?,
            Op::Viewer(seat, setting) => self.set(*seat, setting)?,
            Op::Reconnect(seat) => self.join(*seat, self.viewers.get(seat)?.pawn),
            Op::Resume(seat) => self.viewers.get_mut(seat)?.resume(),
            Op::Client(seat, Deed::CameraHint(hint)) => self.set(*seat, &Setting::CameraHint(*hint))?,
            Op::Client(_, Deed::SendRubbish(_) | Deed::ReceiveRubbish) => return None,
            Op::Client(seat, _) => self.viewers.get(seat).map(drop)?,
            Op::Tick | Op::March(_) | Op::Rest | Op::Stampede => {}
            Op::Links(_) | Op::CountBytes(_) | Op::Emit(_) => {}
        }
        Some(())
    }

    /// Starts or stops the linger clocks, as a pass does.
    pub(crate) fn time_lingering(&mut self, seat: Seat, now: Duration) {
        let viewer = &self.viewers[&seat];
        let rules = Rules::new(self, viewer);
        let beyond = viewer.held.iter().copied().filter(|&id| rules.is_beyond(id));
        let clocks = beyond.map(|id| (id, viewer.beyond_since.get(&id).copied().unwrap_or(now))).collect();
        self.viewers.get_mut(&seat).unwrap().beyond_since = clocks;
    }

    pub(crate) fn end_tick(&mut self) {
        if self.is_eventful {
            let rules = Rules::new(self, &self.viewers[&SUBJECT]);
            let admitted = self.things.keys().copied().filter(|&id| rules.is_in_audience(id)).collect();
            let subject = self.viewers.get_mut(&SUBJECT).unwrap();
            (subject.admitted, subject.former_clearance) = (admitted, subject.clearance);
        }
        self.arrivals.clear();
        self.displaced.clear();
        self.animated.clear();
        self.is_eventful = false;
    }

    fn with_passengers(&self, id: Id) -> Vec<Id> {
        self.things.keys().copied().filter(|&other| self.chain(other).any(|above| above == id)).collect()
    }

    fn exists(&self, id: Id) -> Option<Id> {
        self.things.contains_key(&id).then_some(id)
    }

    fn join(&mut self, seat: Seat, pawn: Option<Id>) {
        let viewer = Viewer {
            pawn,
            foci: vec![Lookout { corners: None, scale: 1.0 }],
            byte_budget: self.setup.config.streaming.bytes_per_second,
            datagram_size: self.setup.config.streaming.max_datagram_size,
            ..Viewer::default()
        };
        self.viewers.insert(seat, viewer);
    }

    fn spawn(&mut self, id: Id, birth: &Birth) -> Option<()> {
        let &Birth { offset, class, scope, audience, carrier, range, owner, party, guild, look, ref sheet } =
            birth;
        if self.things.contains_key(&id) {
            return None;
        }
        let thing = Thing {
            pose: Pose::at(self.setup.place(offset, carrier.is_some())),
            scope: carrier.map_or(Some(scope), |carrier| Some(self.things.get(&carrier)?.scope))?,
            base_range: range.or(self.classes[usize::from(class)].radius)?,
            far_rate: self.setup.config.far.rate,
            far_radius: self.classes[usize::from(class)].far_radius?,
            attributes: sheet.iter().map(|&audience| (audience, Attribute::from(id as i32))).collect(),
            class,
            audience,
            carrier,
            owner,
            party,
            guild,
            look,
            ..Thing::default()
        };
        self.things.insert(id, thing);
        self.arrivals.insert(id);
        self.displaced.insert(id);
        Some(())
    }

    fn despawn(&mut self, id: Id) -> Option<()> {
        let corpse = self.things.remove(&id)?;
        self.arrivals.remove(&id);
        self.ledgers.retain(|&(holder, _), _| holder != Holder::Entity(id));
        for (&other, thing) in &mut self.things {
            thing.opponents.remove(&id);
            self.reframed.extend(thing.carrier.take_if(|carrier| *carrier == id).map(|_| other));
        }
        for viewer in self.viewers.values_mut() {
            viewer.pawn.take_if(|pawn| *pawn == id);
            viewer.target.take_if(|target| *target == id);
            viewer.always.retain(|&extra| extra != id);
            viewer.intervals.remove(&id);
            viewer.figures.remove(&id);
            viewer.markers.remove(&id);
            viewer.queue.get_mut().waiting.remove(&id);
            if viewer.held.remove(&id) {
                viewer.lost.insert(id, corpse.clone());
            }
        }
        Some(())
    }

    fn set_carrier(&mut self, id: Id, carrier: Option<Id>) -> Option<()> {
        if let Some(carrier) = carrier
            && (self.things.get(&carrier)?.scope != self.things[&id].scope
                || self.chain(carrier).any(|above| above == id))
        {
            return None;
        }
        if std::mem::replace(&mut self.things.get_mut(&id)?.carrier, carrier) != carrier {
            self.reframed.push(id);
        }
        Some(())
    }

    fn edit(&mut self, id: Id, edit: &Edit) -> Option<()> {
        let thing = self.things.get_mut(&id)?;
        let class = &self.classes[usize::from(thing.class)];
        match *edit {
            Edit::Despawn => self.despawn(id)?,
            Edit::Step(by, yaw) => thing.pose = Pose::at(sum(thing.pose.position, by)).with_yaw(yaw),
            Edit::Teleport(to) => {
                thing.pose = Pose::at(self.setup.place(to, thing.carrier.is_some()));
                self.arrivals.insert(id);
                self.displaced.extend(self.with_passengers(id));
            }
            Edit::Scope(scope) if scope != thing.scope => {
                self.set_carrier(id, None)?;
                for member in self.with_passengers(id) {
                    self.things.get_mut(&member)?.scope = scope;
                }
            }
            Edit::Scope(_) => {}
            Edit::Misplace(_) => return None,
            Edit::FarRate(rate) => thing.far_rate = rate.unwrap_or(self.setup.config.far.rate),
            Edit::Range(metres) => thing.base_range = metres.or(class.radius)?,
            Edit::FarRadius(metres) => thing.far_radius = metres.or(class.far_radius)?,
            Edit::Audience(audience) => thing.audience = audience,
            Edit::Owner(player) => thing.owner = player,
            Edit::Party(party) => thing.party = party,
            Edit::Guild(guild) => thing.guild = guild,
            Edit::Look(look) => thing.look = look,
            Edit::Fight(other, fighting) => {
                for (one, other) in [(self.exists(other)?, id), (id, other)] {
                    let opponents = &mut self.things.get_mut(&one)?.opponents;
                    opponents.remove(&other);
                    opponents.extend((fighting && one != other).then_some(other));
                }
            }
            Edit::Board(carrier) => self.set_carrier(id, Some(carrier))?,
            Edit::Alight => self.set_carrier(id, None)?,
            Edit::Attribute(key, to) | Edit::Respec(key, to) => {
                thing.attributes.get_mut(key as usize)?.1 = to
            }
            Edit::AttributeAudience(key, to) => thing.attributes.get_mut(key as usize)?.0 = to,
            Edit::Component(spec, len, byte) => {
                thing.components.insert(spec.key, (spec.audience, vec![byte; len]));
            }
            Edit::Animate(frame) => {
                thing.components.entry(ANIMATION).or_default().1 = vec![frame; 2];
                self.animated.insert(id);
            }
            Edit::ComponentAudience(key, to) => thing.components.get_mut(&key)?.0 = to,
            Edit::RemoveComponent(key) => drop(thing.components.remove(&key)),
            Edit::ClearIntervals => {
                self.viewers.values_mut().for_each(|viewer| viewer.intervals.retain(|&other, _| other != id));
            }
        }
        Some(())
    }

    fn set(&mut self, seat: Seat, setting: &Setting) -> Option<()> {
        let viewer = self.viewers.get_mut(&seat)?;
        let exist = |ids: &[Id]| ids.iter().all(|id| self.things.contains_key(id));
        match *setting {
            Setting::Pawn(id) => viewer.pawn = exist(id.as_slice()).then_some(id)?,
            Setting::Player(player) => viewer.player = player,
            Setting::Scope(scope) => viewer.scope = scope,
            Setting::Clearance(mask) => viewer.clearance = mask,
            Setting::Foci(ref foci) => viewer.foci.clone_from(foci),
            Setting::CameraHint(hint) => viewer.camera_hint = hint,
            Setting::Target(id) => viewer.target = exist(id.as_slice()).then_some(id)?,
            Setting::AbilityRange(metres) => viewer.ability_range = metres,
            Setting::Always(ref ids) => viewer.always = exist(ids).then(|| ids.clone())?,
            Setting::Extra(id, is_added) => {
                exist(&[id]).then(|| viewer.always.retain(|&extra| extra != id))?;
                viewer.always.extend(is_added.then_some(id));
            }
            Setting::Interval(id, ticks, origin) => {
                viewer.intervals.remove(&exist(&[id]).then_some(id)?);
                viewer
                    .intervals
                    .extend((ticks > 1 && origin != Origin::None).then_some((id, (ticks, origin))));
            }
            Setting::ByteBudget(bytes) => viewer.byte_budget = bytes,
            Setting::DatagramSize(bytes) => viewer.datagram_size = bytes,
            Setting::BuffersInputs(_) => {}
        }
        Some(())
    }
}
