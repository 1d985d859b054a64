//! Making up single operations.

use sightline::{Attribute, Audience, Channel, ComponentSpec, Origin};

use super::Dice;
use crate::script::{
    ANIMATION, Address, Audible, Birth, Deed, Edit, Id, Lookout, Move, Op, SUBJECT, Seat, Setting, THRONG,
    sum,
};
use crate::secrets::{CLASSIFIED, CLASSIFIED_BIT, PURSE, SUBJECT_PLAYER, is_foreign, is_secret};

impl Dice {
    pub(super) fn spawn(&mut self, id: Id) -> Op {
        let audience = if self.rarely() { self.audience() } else { Audience::Everyone };
        let sheet = [Audience::Everyone, self.audience(), self.audience(), Audience::Owner];
        let birth = Birth {
            offset: self.offset(self.spread),
            class: if self.ids == THRONG && !self.one_in(4) { 0 } else { self.pick([0, 0, 0, 0, 1, 2, 3]) },
            scope: self.scope(),
            audience: if is_secret(id) { CLASSIFIED } else { audience },
            carrier: self.rarely().then(|| self.carrier_for(id)),
            range: self.rarely().then(|| self.pick([48.0, 200.0])),
            owner: (self.rarely() && self.one_in(3)).then(|| self.player_for(id)),
            party: if self.rarely() { self.random.u64(..3) } else { 0 },
            guild: if self.rarely() { self.random.u64(..3) } else { 0 },
            look: self.look(),
            sheet: sheet[..self.pick([0, 1, 4, 4])].to_vec(),
        };
        Op::Spawn(id, birth)
    }

    fn look(&mut self) -> u16 {
        self.pick([0, 0, 1, 200, u16::MAX])
    }

    fn player_for(&mut self, id: Id) -> u64 {
        self.random.u64(u64::from(is_foreign(id))..3)
    }

    pub(super) fn edit(&mut self, id: Id) -> Edit {
        let key = self.random.u8(..=PURSE);
        let value = Attribute { value: self.pick([0, 1, 2, i32::MIN]), modifier: self.pick([0, 0, -70_000]) };
        match self.random.u32(..41) {
            0..2 => Edit::Teleport(self.offset(self.spread)),
            2 => Edit::Scope(self.scope()),
            3 => Edit::Range(self.maybe(|dice| dice.pick([8.0, 48.0, 200.0, 5000.0, f64::INFINITY]))),
            4 => Edit::FarRadius(self.maybe(|dice| dice.pick([0.0, 100.0, 600.0]))),
            5 => Edit::FarRate(self.maybe(|dice| dice.pick([0.5, 1.0, 10.0]))),
            6..8 if !is_secret(id) => Edit::Audience(self.audience()),
            8 => Edit::Owner(self.maybe(|dice| dice.player_for(id))),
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
                    let (len, fill) = (self.pick([0, 2, 2, 90]), self.random.u8(..3));
                    let is_predicted = self.predicts && fill > 0 && (len < 90 || key == 1);
                    Edit::Component(
                        if is_predicted { spec.predicted() } else { spec.latest_only() },
                        len,
                        fill,
                    )
                } else {
                    Edit::Component(spec, self.pick([0, 2, 2, 2, 2, 20, 20, 1500]), self.random.u8(..3))
                }
            }
            26..28 => Edit::RemoveComponent(self.pick([key, key, ANIMATION])),
            28 => Edit::ClearIntervals,
            29 => Edit::Animate(self.random.u8(..)),
            30 if key != PURSE => Edit::ComponentAudience(self.pick([key, ANIMATION]), self.audience()),
            31 => Edit::Misplace(self.pick([f64::NAN, f64::NEG_INFINITY, -1e26, 10_000_001.0])),
            32..35 => Edit::Look(self.look()),
            35 if self.has_crowd => Edit::Teleport(self.offset(4000)),
            _ => {
                let reach = self.pick([1, 4, 8, 40]);
                Edit::Step(self.offset(reach), self.random.f32() * 6.0)
            }
        }
    }

    pub(super) fn audible(&mut self) -> Audible {
        self.events += 1;
        let address = match self.random.u32(..12) {
            0..4 => {
                let kind = self.pick([
                    Move::Impact,
                    Move::Impact,
                    Move::Deflection,
                    Move::Redirect,
                    Move::Destroyed,
                ]);
                let is_hit = matches!(kind, Move::Impact | Move::Deflection);
                let (caster, victim) = (self.maybe(Self::id), self.maybe(Self::id).filter(|_| is_hit));
                return Audible::Ability { kind, caster, victim, ability: self.events.into() };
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

    pub(super) fn setting(&mut self, seat: Seat) -> Setting {
        let is_subject = seat == SUBJECT;
        let known = |id| !is_subject || !is_secret(id);
        match self.random.u32(..20) {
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
            13..15 => Setting::ByteBudget(if self.one_in(3) {
                self.tight_byte_budget()
            } else {
                self.pick([0, 0, 20_000])
            }),
            15 => Setting::DatagramSize(self.pick([512, 1100, 9000])),
            16 => Setting::BuffersInputs(self.one_in(2)),
            _ => Setting::Extra(self.id_where(known), self.one_in(2)),
        }
    }

    pub(super) fn deed(&mut self) -> Deed {
        match self.random.u32(..16) {
            0..2 => Deed::Message(self.random.u32(..)),
            2 if !self.plain => Deed::CameraHint(self.maybe(Self::spot)),
            3 => Deed::SendRubbish(self.pick([Channel::Reliable, Channel::Unreliable])),
            4 => Deed::ReceiveRubbish,
            5 => Deed::Downlink(self.conditions()),
            6 => Deed::Uplink(self.conditions()),
            _ => Deed::Input(self.pick([0, 3, 3, 40])),
        }
    }
}
