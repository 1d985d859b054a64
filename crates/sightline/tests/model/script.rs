//! A game as data. Any part of a script is a script too: what names a missing entity is just refused.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Attribute, Audience, Channel, ComponentSpec, Config, NetId, Origin};

use crate::ledgers::{Holder, Ledger};
pub(crate) use crate::network::Seat;

/// An entity's number in the script, which is in the order of its [`net_id`].
pub(crate) type Id = u64;
pub(crate) type Point = [f64; 3];

/// The viewer that is there from the start, and that the secrets are kept from.
pub(crate) const SUBJECT: Seat = 0;
/// The highest key of a component. That one is typed and latest-only.
pub(crate) const ANIMATION: u8 = 4;
/// From each of these ids on, this much is added for a net id. So some cross 32 bits, and the last has all 64 set.
const NET_ID_OFFSETS: [(Id, u64); 3] = [(1, 0), (12, (1 << 32) - 14), (THRONG - 20, u64::MAX - THRONG)];
/// The most entities in a game.
pub(crate) const THRONG: Id = 400;

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub(crate) setup: Setup,
    pub(crate) ops: Vec<Op>,
}

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) seed: u64,
    pub(crate) config: Config,
    pub(crate) start: Duration,
    /// The middle of the action.
    pub(crate) origin: Point,
    /// Ids run from 1 to this.
    pub(crate) ids: Id,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Tick,
    /// This many ticks, in which most entities move. A negative count marches them back, and in an odd
    /// one some are animated too.
    March(i32),
    /// Nothing happens on perfect links, until every client has converged.
    Rest,
    /// After a rest everything moves on every tick, until every client has had a new pose of all that it shows.
    Stampede,
    Links(Conditions),
    /// Installs the callback with this salt, or removes it.
    Callback(Option<u64>),
    /// The callback's answers change, and the host has all viewers revalidated: together, or one by one.
    Reconsider {
        salt: u64,
        one_by_one: bool,
    },
    CountBytes(bool),
    /// A new server takes over the world and the clients, with its clock at this time.
    Restart(Duration),
    Spawn(Id, Birth),
    Entity(Id, Edit),
    /// Writes the ledger under this key, or removes it.
    Ledger(Holder, u8, Option<Ledger>),
    Emit(Audible),
    Join(Seat, Option<Id>),
    Quit(Seat),
    /// The same client gets a new viewer, with the same pawn and no other setting.
    Reconnect(Seat),
    /// The viewer is suspended, and the same client resumes it with all its settings.
    Resume(Seat),
    Viewer(Seat, Setting),
    Client(Seat, Deed),
}

#[derive(Clone, Debug)]
pub(crate) struct Birth {
    pub(crate) offset: Point,
    pub(crate) class: u8,
    pub(crate) scope: u64,
    pub(crate) audience: Audience,
    pub(crate) carrier: Option<Id>,
    pub(crate) range: Option<f64>,
    pub(crate) owner: Option<u64>,
    pub(crate) party: u64,
    pub(crate) guild: u64,
    pub(crate) look: u16,
    /// The audience of each attribute, by id.
    pub(crate) sheet: Vec<Audience>,
}

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Despawn,
    /// Moves by this much, and turns to this yaw.
    Step(Point, f32),
    Teleport(Point),
    /// Asks for a height that is out of the world.
    Misplace(f64),
    Scope(u64),
    Range(Option<f64>),
    FarRadius(Option<f64>),
    FarRate(Option<f64>),
    Audience(Audience),
    Owner(Option<u64>),
    Party(u64),
    Guild(u64),
    Look(u16),
    Fight(Id, bool),
    Board(Id),
    Alight,
    Attribute(u32, Attribute),
    AttributeAudience(u32, Audience),
    Respec(u32, Attribute),
    /// This many copies of this byte.
    Component(ComponentSpec, usize, u8),
    Animate(u8),
    ComponentAudience(u8, Audience),
    RemoveComponent(u8),
    ClearIntervals,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Audible {
    /// The number tells it from every other event of the script.
    Event(Address, Channel, u32),
    /// The victim of a deflection is the deflector.
    Ability { kind: Move, caster: Option<Id>, victim: Option<Id>, ability: u64 },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    Impact,
    Deflection,
    Redirect,
    Destroyed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Observers(Id),
    Viewer(Seat),
    Player(u64),
    Scope(u64),
}

#[derive(Clone, Debug)]
pub(crate) enum Setting {
    Pawn(Option<Id>),
    Player(Option<u64>),
    Scope(u64),
    Clearance(u64),
    Foci(Vec<Lookout>),
    CameraHint(Option<Point>),
    Target(Option<Id>),
    AbilityRange(f64),
    Always(Vec<Id>),
    /// Adds one to the always set, or removes it.
    Extra(Id, bool),
    Interval(Id, u8, Origin),
    ByteBudget(u32),
    DatagramSize(u32),
    BuffersInputs(bool),
}

/// What happens at a client's end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    /// Of this length.
    Input(u8),
    Message(u32),
    CameraHint(Option<Point>),
    SendRubbish(Channel),
    ReceiveRubbish,
    Downlink(Conditions),
    Uplink(Conditions),
}

/// An input of this length comes with a predicted spawn.
pub(crate) const SHOT: u8 = 3;

/// A focus: a box from its lowest corner to its highest, or without one the pawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookout {
    pub(crate) corners: Option<(Point, Point)>,
    pub(crate) scale: f64,
}

impl Script {
    /// The operations, with each march spelled out.
    pub(crate) fn steps(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().flat_map(|op| {
            let &Op::March(ticks) = op else { return vec![op.clone()] };
            let stride = |id: Id, tick: i32| {
                let velocity = [id % 7, 3 + id % 2, id % 11]
                    .map(|eighths| (eighths as f64 - 3.0) / 8f64.copysign(ticks.into()));
                Op::Entity(id, Edit::Step(velocity, (id as f32 + tick as f32) / 10.0))
            };
            let movers = (1..=self.setup.ids).filter(|id| id % 8 != 0);
            let dancers = (1..=self.setup.ids).step_by(7).filter(|_| ticks % 2 != 0);
            let tick = |tick: i32| {
                let dances =
                    dancers.clone().map(move |id| Op::Entity(id, Edit::Animate((ticks + tick) as u8)));
                movers.clone().map(move |id| stride(id, tick)).chain(dances).chain([Op::Tick])
            };
            (0..ticks.abs()).flat_map(tick).collect()
        })
    }
}

impl Setup {
    /// Where an offset puts an entity. A passenger's pose is local, and stays close to its carrier.
    pub(crate) fn place(&self, offset: Point, is_passenger: bool) -> Point {
        if is_passenger { offset.map(|axis| (axis / 16.0).round()) } else { sum(self.origin, offset) }
    }
}

pub(crate) fn net_id(id: Id) -> NetId {
    let (_, offset) = NET_ID_OFFSETS.iter().rfind(|&&(first, _)| first <= id).unwrap();
    NetId::new(id + offset).unwrap()
}

pub(crate) fn id_of(net_id: NetId) -> Id {
    let (_, offset) =
        NET_ID_OFFSETS.iter().rfind(|&&(first, offset)| first + offset <= net_id.get()).unwrap();
    net_id.get() - offset
}

pub(crate) fn sum(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}
