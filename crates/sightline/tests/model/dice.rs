//! Making up scripts. Positions lie on a lattice of 1/8 m, where distances are exact and ties happen.

mod config;
mod ledgers;
mod ops;

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Audience, Channel};

use crate::script::{
    Address, Audible, Deed, Edit, Id, Op, Point, SUBJECT, Script, Seat, Setting, Setup, THRONG, sum,
};
use crate::secrets::{SUBJECT_PLAYER, is_secret};

struct Dice {
    random: fastrand::Rng,
    ids: Id,
    seats: usize,
    origin: Point,
    /// How far from the origin things are put.
    spread: i32,
    /// In a plain game most entities have nothing special about them, and take the vector loops.
    plain: bool,
    has_crowd: bool,
    /// Whether inputs are paced, and some components predicted.
    predicts: bool,
    events: u32,
}

impl Script {
    pub(crate) fn random(seed: u64, seats: usize) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let has_crowd = seed % 2 == 1;
        let mut dice = Dice {
            random,
            ids: 0,
            seats,
            origin: [0.0; 3],
            spread: 0,
            plain: false,
            has_crowd,
            predicts: seed % 6 >= 4,
            events: 0,
        };
        dice.ids = dice.pick([6, 6, 6, 16, 16, 16, 16, 40, 40, 40, 180, THRONG, 180, THRONG]);
        dice.origin = dice.pick([[0.0; 3], [9_990_000.0, 5000.0, -9_990_000.0], [-4096.0, 0.0, 65_536.0]]);
        dice.spread = if dice.is_large() { dice.pick([24, 80]) } else { dice.pick([24, 80, 160, 320]) };
        dice.spread *= if has_crowd { dice.pick([1, 1, 3, 10]) } else { 1 };
        dice.plain = dice.one_in(2);
        let mut config = dice.config();
        config.pace_inputs = dice.predicts;
        let (tick_rate, start) = (config.tick_rate, dice.start(config.tick_rate));
        let setup = Setup { seed, config, start, origin: dice.origin, ids: dice.ids };

        let mut ops = vec![Op::Links(dice.conditions())];
        ops.extend((1..=dice.ids).map(|id| dice.spawn(id)));
        ops.push(Op::Viewer(SUBJECT, Setting::Pawn(Some(1))));
        ops.push(Op::Viewer(SUBJECT, Setting::Player(Some(SUBJECT_PLAYER))));
        ops.extend((1..seats).map(|seat| Op::Join(seat, Some(dice.id()))));
        for _ in 0..if dice.ids == THRONG { 50 } else { 120 } {
            match dice.random.u32(..200) {
                0..10 => dice.straggler(&mut ops),
                10..16 => dice.upheaval(&mut ops),
                16..18 => dice.squeeze(&mut ops),
                18 => ops.extend([Op::Restart(dice.start(tick_rate)), Op::Tick]),
                19..27 if has_crowd => dice.journey(&mut ops),
                _ => dice.scene(&mut ops),
            }
        }
        Self { setup, ops: dice.with_ledgers(ops) }
    }
}

impl Dice {
    fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.random.usize(..N)]
    }

    /// Whether there are enough entities for a viewer to hold more than one block of 64 slots.
    fn is_large(&self) -> bool {
        self.ids > 128
    }

    /// A time shortly before the limit of some counter.
    fn start(&mut self, tick_rate: u32) -> Duration {
        let limit = self.pick([200, 1 << 16, 1 << 31, 1 << 32, 1 << 40]);
        Duration::from_secs(limit - self.random.u64(1..200)) / tick_rate
    }

    /// A tighter one would take too long to converge.
    fn tight_byte_budget(&mut self) -> u32 {
        let least = if self.ids < 10 {
            100
        } else if self.is_large() {
            1000
        } else {
            600
        };
        self.pick([least, 2000, 2000, 8000])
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
            match self.random.u32(..114) {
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
                99 => ops.push(Op::Reconsider { salt: self.random.u64(..4), one_by_one: self.one_in(2) }),
                100 => ops.extend([Op::Reconnect(seat), Op::CountBytes(self.one_in(2))]),
                112..114 => ops.push(Op::Resume(seat)),
                101 => ops.extend(vec![
                    Op::Client(seat, Deed::Input(self.pick([0, 3, 250])));
                    self.pick([5, 5, 70])
                ]),
                102.. => ops.push(Op::Client(seat, self.deed())),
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

    /// Something happens to many entities in one tick.
    fn upheaval(&mut self, ops: &mut Vec<Op>) {
        let (first, kind) = (self.random.u64(1..8), self.random.u32(..5));
        for id in (first..=self.ids).step_by(self.pick([2, 3, 7])) {
            match kind {
                0 => ops.extend([Op::Entity(id, Edit::Despawn), self.spawn(id)]),
                1 => ops.push(Op::Entity(id, Edit::Teleport(self.offset(self.spread)))),
                2 => ops.push(self.spawn(id)),
                3 if !is_secret(id) => ops.push(Op::Entity(id, Edit::Audience(self.audience()))),
                _ => ops.push(Op::Entity(id, self.edit(id))),
            }
        }
        ops.push(Op::March(self.random.i32(1..6)));
    }

    /// One entity, which is often a pawn, crosses the crowd's regions without a teleport. It may come back.
    fn journey(&mut self, ops: &mut Vec<Op>) {
        let (id, reach, ticks) = (self.id(), self.pick([12, 60, 200]), self.random.u32(4..16));
        let out = self.offset(reach);
        for stride in [out, out.map(|axis| -axis)].into_iter().take(self.pick([1, 2, 2])) {
            (0..ticks).for_each(|_| ops.extend([Op::Entity(id, Edit::Step(stride, 1.0)), Op::Tick]));
        }
    }

    /// A viewer has too few bytes for all that moves, first on the link as it is and then on a perfect one.
    fn squeeze(&mut self, ops: &mut Vec<Op>) {
        ops.push(Op::Viewer(self.seat(), Setting::ByteBudget(self.tight_byte_budget())));
        ops.extend([Op::March(self.pick([20, -21, 44])), Op::Stampede, Op::Links(self.conditions())]);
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
        ops.extend(ids.map(|id| Op::Entity(id, self.disappearance(id))));
        ops.push(Op::March(2));
        ops.extend(ids.map(|id| self.spawn(id)));
        ops.extend([Op::Tick, Op::Links(self.conditions())]);
    }

    /// One of the ways in which an entity stops being where a late datagram says.
    fn disappearance(&mut self, id: Id) -> Edit {
        match self.random.u32(..6) {
            0 => Edit::Teleport(self.offset(self.spread)),
            1 if !is_secret(id) => Edit::Audience(Audience::Cleared(2)),
            _ => Edit::Despawn,
        }
    }
}
