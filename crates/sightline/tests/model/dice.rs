//! Making up scripts. Positions lie on a lattice of 1/8 m, where distances are exact and ties happen.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{
    Attribute, Audience, Band, Channel, ClassConfig, ComponentSpec, Config, Origin, RotationForm,
};

use crate::script::{
    Address, Audible, Birth, Edit, Id, Lookout, Op, Point, SUBJECT, Script, Seat, Setting, Setup, sum,
};
use crate::secrets::{CLASSIFIED, CLASSIFIED_BIT, PURSE, SUBJECT_PLAYER, is_foreign, is_secret};

const CLASSES: [&str; 3] = ["boat", "monster", "titan"];

struct Dice {
    random: fastrand::Rng,
    ids: Id,
    seats: usize,
    origin: Point,
    /// How far from the origin things are put.
    spread: i32,
    /// In a plain game most entities have nothing special about them, and take the vector loops.
    plain: bool,
    events: u32,
}

impl Script {
    pub(crate) fn random(seed: u64, seats: usize) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let mut dice = Dice { random, ids: 0, seats, origin: [0.0; 3], spread: 0, plain: false, events: 0 };
        dice.ids = dice.pick([6, 6, 16, 16, 40, 40, 40, 180]);
        dice.origin = dice.pick([[0.0; 3], [9_990_000.0, 5000.0, -9_990_000.0], [-4096.0, 0.0, 65_536.0]]);
        dice.spread = if dice.is_crowd() { dice.pick([24, 80]) } else { dice.pick([24, 80, 160, 320]) };
        dice.plain = dice.one_in(2);
        let first_tick = dice.pick([200, 1 << 16, 1 << 31, 1 << 32, 1 << 40]) - dice.random.u64(1..200);
        let start = Duration::from_secs(first_tick) / 30;
        let setup = Setup { seed, config: dice.config(), start, origin: dice.origin, ids: dice.ids };

        let mut ops = vec![Op::Links(dice.conditions())];
        ops.extend((1..=dice.ids).map(|id| dice.spawn(id)));
        ops.push(Op::Viewer(SUBJECT, Setting::Pawn(Some(1))));
        ops.push(Op::Viewer(SUBJECT, Setting::Player(Some(SUBJECT_PLAYER))));
        ops.extend((1..seats).map(|seat| Op::Join(seat, Some(dice.id()))));
        for _ in 0..120 {
            if dice.one_in(20) { dice.straggler(&mut ops) } else { dice.scene(&mut ops) }
        }
        Self { setup, ops }
    }
}

impl Dice {
    fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.random.usize(..N)]
    }

    /// Whether there are enough entities for a viewer to hold more than one block of 64 slots.
    fn is_crowd(&self) -> bool {
        self.ids > 128
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(..n) == 0
    }

    fn rarely(&mut self) -> bool {
        self.one_in(if self.plain { 20 } else { 5 })
    }

    fn maybe<T>(&mut self, roll: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (!self.one_in(4)).then(|| roll(self))
    }

    /// A few entities get much of the attention, so that things happen to them in close succession.
    fn id(&mut self) -> Id {
        let last = self.pick([5, self.ids]);
        self.random.u64(1..=last)
    }

    fn id_where(&mut self, suits: impl Fn(Id) -> bool) -> Id {
        std::iter::repeat_with(|| self.id()).find(|&id| suits(id)).unwrap()
    }

    fn seat(&mut self) -> Seat {
        if self.one_in(2) { SUBJECT } else { self.random.usize(..self.seats) }
    }

    fn offset(&mut self, reach: i32) -> Point {
        let grain = self.pick([1, 1, 64]);
        [reach, reach / 8, reach]
            .map(|reach| f64::from(self.random.i32(-8 * reach..=8 * reach) / grain * grain) / 8.0)
    }

    fn spot(&mut self) -> Point {
        sum(self.origin, self.offset(self.spread))
    }

    fn scope(&mut self) -> u64 {
        u64::from(self.rarely())
    }

    fn audience(&mut self) -> Audience {
        let cleared = Audience::Cleared(self.random.u64(..4));
        self.pick([Audience::Everyone, Audience::Everyone, cleared, Audience::Party, Audience::Owner])
    }

    /// A secret entity would hide its passengers, so only secret ones ride it.
    fn carrier_for(&mut self, id: Id) -> Id {
        self.id_where(|carrier| is_secret(id) || !is_secret(carrier))
    }

    fn config(&mut self) -> Config {
        let mut config = Config::default();
        config.interest.radius = self.pick([40.0, 120.0, 120.0]);
        config.interest.budget =
            if self.is_crowd() { self.pick([0, 10, 70, 70]) } else { self.pick([0, 3, 10, 200]) };
        config.interest.linger = self.pick([0.0, 0.5, 1.0]);
        config.interest.pass_rate = self.pick([4, 4, 30]);
        config.streaming.full_rate_cap = self.pick([0, 4, 24]);
        config.streaming.engaged_full_rate_cap = self.pick([0, 2, 12]);
        config.streaming.cap_interval = self.pick([2, 3]);
        config.streaming.enters_per_tick = self.pick([0, 2, 50, 50]);
        config.streaming.bytes_per_second = self.pick([0, 0, 0, 2000]);
        config.density.enabled = self.one_in(4);
        (config.density.sparse, config.density.crowded) = self.pick([(1, 6), (8, 40)]);
        config.far.radius = self.pick([0.0, 0.0, 200.0]);
        config.far.max_markers = self.pick([3, 64]);
        config.classes.extend(CLASSES.map(|name| (name.to_owned(), self.class())));
        config
    }

    fn class(&mut self) -> ClassConfig {
        use RotationForm::{Full, Yaw, YawPitch};
        let bands =
            [(40.0, 2), (80.0, self.pick([4, 5]))].map(|(beyond, interval)| Band { beyond, interval });
        let mut class = ClassConfig::default();
        class.radius = Some(self.pick([24.0, 64.0, 120.0, 300.0]));
        class.budget = Some(self.pick([0, 1, 2, 6]));
        class.precision = Some(self.pick([1.0 / 64.0, 0.01, 0.5]));
        class.rotation = Some(self.pick([RotationForm::None, Yaw, YawPitch, Full]));
        class.bands = Some(bands[..self.random.usize(..=2)].to_vec());
        class.far_radius = Some(self.pick([0.0, 160.0, 2000.0]));
        class
    }

    fn conditions(&mut self) -> Conditions {
        Conditions::default()
            .loss(self.pick([0.0, 0.1, 0.4]))
            .duplication(self.pick([0.0, 0.3]))
            .latency_ms(self.pick([0, 30, 100, 300]))
            .jitter_ms(self.pick([0, 50, 400]))
            .outage(self.one_in(8))
    }

    /// A few operations within one tick, and then some time.
    fn scene(&mut self, ops: &mut Vec<Op>) {
        // Without this, viewers would spend half the game without a pawn, looking at nothing.
        if self.one_in(3) {
            let (seat, pawn) = (self.seat(), self.pick([1, 2, 6, 6, 6]));
            ops.extend([self.spawn(pawn), Op::Viewer(seat, Setting::Pawn(Some(pawn)))]);
        }
        for _ in 0..self.random.u32(1..9) {
            let (id, seat) = (self.id(), self.seat());
            match self.random.u32(..100) {
                0..45 => ops.push(Op::Entity(id, self.edit(id))),
                45..48 => ops.push(Op::Entity(id, Edit::Despawn)),
                48..51 => ops.extend([Op::Entity(id, Edit::Despawn), self.spawn(id)]),
                51..61 => ops.push(self.spawn(id)),
                61..74 => ops.push(Op::Emit(self.audible())),
                74..93 => ops.push(Op::Viewer(seat, self.setting(seat))),
                93..96 => ops.push(Op::Links(self.conditions())),
                96..98 if seat != SUBJECT => {
                    ops.extend([Op::Quit(seat), Op::Join(seat, self.maybe(Self::id))])
                }
                98 if !self.plain => ops.push(Op::Callback(self.maybe(|dice| dice.random.u64(..4)))),
                _ => {}
            }
        }
        match self.random.u32(..200) {
            0..100 => ops.push(Op::Tick),
            100..140 => ops.extend(vec![Op::Tick; self.random.usize(2..8)]),
            140..196 => ops.push(Op::March(self.random.i32(-12..10))),
            196 => ops.push(Op::March(self.pick([40, -40, 170, -170]))),
            _ => ops.extend([Op::Rest, Op::Links(self.conditions())]),
        }
    }

    /// One tick's datagrams are so late that the slots they name have other tenants by then.
    fn straggler(&mut self, ops: &mut Vec<Op>) {
        let (ids, perfect) = ([self.id(), self.id(), self.id()], Conditions::default());
        ops.extend([Op::Links(perfect), Op::March(8), Op::Links(perfect.latency_ms(self.pick([400, 3000])))]);
        for id in ids {
            self.events += 1;
            ops.push(Op::Emit(Audible::Event(Address::Observers(id), Channel::Unreliable, self.events)));
        }
        ops.extend([Op::March(1), Op::Links(perfect)]);
        ops.extend(ids.map(|id| Op::Entity(id, Edit::Despawn)));
        ops.push(Op::March(2));
        ops.extend(ids.map(|id| self.spawn(id)));
        ops.extend([Op::Tick, Op::Links(self.conditions())]);
    }

    fn spawn(&mut self, id: Id) -> Op {
        let audience = if self.rarely() { self.audience() } else { Audience::Everyone };
        let sheet = [Audience::Everyone, self.audience(), self.audience(), Audience::Owner];
        let birth = Birth {
            offset: self.offset(self.spread),
            class: self.pick([0, 0, 0, 0, 1, 2, 3]),
            scope: self.scope(),
            audience: if is_secret(id) { CLASSIFIED } else { audience },
            carrier: self.rarely().then(|| self.carrier_for(id)),
            sheet: sheet[..self.pick([0, 1, 4, 4])].to_vec(),
        };
        Op::Spawn(id, birth)
    }

    fn edit(&mut self, id: Id) -> Edit {
        let key = self.random.u8(..=PURSE);
        let value = Attribute { value: self.pick([0, 1, 2, i32::MIN]), modifier: self.pick([0, 0, -70_000]) };
        match self.random.u32(..32) {
            0..2 => Edit::Teleport(self.offset(self.spread)),
            2 => Edit::Scope(self.scope()),
            3 => Edit::Range(self.maybe(|dice| dice.pick([8.0, 48.0, 200.0, 5000.0, f64::INFINITY]))),
            4 => Edit::FarRadius(self.maybe(|dice| dice.pick([0.0, 100.0, 600.0]))),
            5 => Edit::FarRate(self.pick([0.5, 1.0, 10.0])),
            6..8 if !is_secret(id) => Edit::Audience(self.audience()),
            8 => Edit::Owner(self.maybe(|dice| dice.random.u64(u64::from(is_foreign(id))..3))),
            9..11 => Edit::Party(self.random.u64(..3)),
            11 => Edit::Guild(self.random.u64(..3)),
            12 => Edit::Fight(self.id(), !self.one_in(4)),
            13..15 => Edit::Board(self.carrier_for(id)),
            15 => Edit::Alight,
            16..19 => Edit::Attribute(key.into(), value),
            19 if key != PURSE => Edit::AttributeAudience(key.into(), self.audience()),
            20 => Edit::Respec(0, value),
            21..26 => {
                let audience = self.pick([
                    Audience::Everyone,
                    Audience::Everyone,
                    Audience::Cleared(1),
                    Audience::Party,
                ]);
                let spec =
                    ComponentSpec::new(key).audience(if key == PURSE { Audience::Owner } else { audience });
                if (key % 2 == 1) != self.one_in(8) {
                    Edit::Component(spec.latest_only(), self.pick([0, 2, 2, 90]), self.random.u8(..3))
                } else {
                    Edit::Component(spec, self.pick([0, 2, 2, 2, 2, 20, 20, 1500]), self.random.u8(..3))
                }
            }
            26 => Edit::RemoveComponent(key),
            27 => Edit::ClearIntervals,
            _ => {
                let reach = self.pick([1, 4, 8, 40]);
                Edit::Step(self.offset(reach), self.random.f32() * 6.0)
            }
        }
    }

    fn audible(&mut self) -> Audible {
        self.events += 1;
        let address = match self.random.u32(..12) {
            0..4 => {
                let (caster, victim) = (self.maybe(Self::id), self.maybe(Self::id));
                return Audible::Hit { caster, victim, ability: self.events.into() };
            }
            4 => Address::Viewer(self.seat()),
            5 => Address::Player(self.random.u64(..3)),
            6 => Address::Scope(self.scope()),
            _ => Address::Observers(self.id()),
        };
        Audible::Event(address, self.pick([Channel::Reliable, Channel::Unreliable]), self.events)
    }

    fn lookout(&mut self) -> Lookout {
        let (corner, size) = (self.spot(), self.pick([[0.0; 3], [30.0, 4.0, 50.0]]));
        let corners = self.one_in(2).then_some((corner, sum(corner, size)));
        Lookout { corners, scale: self.pick([0.5, 1.0, 1.0, 2.0]) }
    }

    fn setting(&mut self, seat: Seat) -> Setting {
        let is_subject = seat == SUBJECT;
        let known = |id| !is_subject || !is_secret(id);
        match self.random.u32(..22) {
            0..3 => {
                let pawn = self.id_where(|id| !is_subject || !(is_secret(id) || is_foreign(id)));
                Setting::Pawn((!self.one_in(8)).then_some(pawn))
            }
            3 => Setting::Player(
                self.maybe(|dice| if is_subject { SUBJECT_PLAYER } else { dice.random.u64(1..3) }),
            ),
            4 => Setting::Scope(self.scope()),
            5..7 => Setting::Clearance(self.random.u64(..4) | if is_subject { 0 } else { CLASSIFIED_BIT }),
            7 if !self.plain => {
                Setting::Foci((0..self.pick([0, 1, 2, 3, 8])).map(|_| self.lookout()).collect())
            }
            8 if !self.plain => Setting::CameraHint(self.maybe(Self::spot)),
            9 => Setting::Target(self.maybe(|dice| dice.id_where(known))),
            10 => Setting::AbilityRange(self.pick([0.0, 54.0, 500.0])),
            11 => Setting::Always((0..self.random.u32(..3)).map(|_| self.id()).collect()),
            12 => {
                let origin = self.pick([Origin::None, Origin::RelevanceCap, Origin::EngagedOverflow]);
                Setting::Interval(self.id(), self.pick([1, 3, 4, 9]), origin)
            }
            13..15 => Setting::ByteBudget(self.pick([0, 0, 0, 600, 2000, 20_000])),
            15 => Setting::DatagramSize(self.pick([512, 1100, 9000])),
            16 => Setting::Message(self.random.u32(..)),
            _ => Setting::Input,
        }
    }
}
