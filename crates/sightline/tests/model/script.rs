//! A game as data. Any part of a script is a script too: what names a missing entity is just refused.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Attribute, Audience, Channel, ComponentSpec, Config, Origin};

/// An entity's net id.
pub(crate) type Id = u64;
pub(crate) type Point = [f64; 3];
/// Which of the script's viewers.
pub(crate) type Seat = usize;

/// The viewer that is there from the start, and that the secrets are kept from.
pub(crate) const SUBJECT: Seat = 0;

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
    /// Net ids run from 1 to this.
    pub(crate) ids: Id,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Tick,
    /// This many ticks, in which most entities move. A negative count marches them back.
    March(i32),
    /// Nothing happens on perfect links, until every client has converged.
    Rest,
    Links(Conditions),
    /// Installs the callback with this salt, or removes it.
    Callback(Option<u64>),
    Spawn(Id, Birth),
    Entity(Id, Edit),
    Emit(Audible),
    Join(Seat, Option<Id>),
    Quit(Seat),
    Viewer(Seat, Setting),
}

#[derive(Clone, Debug)]
pub(crate) struct Birth {
    pub(crate) offset: Point,
    pub(crate) class: u8,
    pub(crate) scope: u64,
    pub(crate) audience: Audience,
    pub(crate) carrier: Option<Id>,
    /// The audience of each attribute, by id.
    pub(crate) sheet: Vec<Audience>,
}

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Despawn,
    /// Moves by this much, and turns to this yaw.
    Step(Point, f32),
    Teleport(Point),
    Scope(u64),
    Range(Option<f64>),
    FarRadius(Option<f64>),
    FarRate(f64),
    Audience(Audience),
    Owner(Option<u64>),
    Party(u64),
    Guild(u64),
    Fight(Id, bool),
    Board(Id),
    Alight,
    Attribute(u32, Attribute),
    AttributeAudience(u32, Audience),
    Respec(u32, Attribute),
    /// This many copies of this byte.
    Component(ComponentSpec, usize, u8),
    RemoveComponent(u8),
    ClearIntervals,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Audible {
    /// The number tells it from every other event of the script.
    Event(Address, Channel, u32),
    Hit {
        caster: Option<Id>,
        victim: Option<Id>,
        ability: u64,
    },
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
    Interval(Id, u8, Origin),
    ByteBudget(u32),
    DatagramSize(u32),
    Input,
    Message(u32),
}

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
            (0..ticks.abs())
                .flat_map(|tick| movers.clone().map(move |id| stride(id, tick)).chain([Op::Tick]))
                .collect()
        })
    }
}

impl Setup {
    /// Where an offset puts an entity. A passenger's pose is local, and stays close to its carrier.
    pub(crate) fn place(&self, offset: Point, is_passenger: bool) -> Point {
        if is_passenger { offset.map(|axis| (axis / 16.0).round()) } else { sum(self.origin, offset) }
    }
}

pub(crate) fn sum(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}
