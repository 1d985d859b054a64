//! Whatever is written reads back as it was, and no part of it reads at all.

use std::fmt::Debug;

use proptest::collection::vec;
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::component::{self, ComponentRecord, Update};
use super::datagram::{self, Content, Datagram, Header, Item, LongPose, Section};
use super::list::{ComponentEntry, Element, InputEntry, List, ListBuffer, SheetEntry, ViewTime};
use super::message::{self, Board, Confirmation, Enter, GameEvent, MAX_TICK, Marker, Message, Record, Who};
use super::prediction::{BodyState, EncodedState, PredictedState};
use super::uplink::{Ack, Inputs, Received, Report, Request};
use super::{
    AbilityEvent, AbilityHead, ClassInfo, Decoded, LeaveReason, MAX_TICK_RATE, PRECISION, PoseChain,
    PoseFormat, Remainder, Welcome, WirePose, Writer, short,
};
use crate::attribute::{Attribute, AttributeId};
use crate::ids::{ClassId, NetId, Row};
use crate::pose::{Pose, Rotation, RotationForm, WORLD_EXTENT};
use crate::simd::{Codes, FILLS, Gathered, Kernels, Kinds, Simd};
use crate::slots::{BLOCK, MAX_SLOTS, Slot, slots};
use crate::time::{ServerTime, Tick};

const FORMS: [RotationForm; 4] =
    [RotationForm::None, RotationForm::Yaw, RotationForm::YawPitch, RotationForm::Full];

/// A value for every field that any record or item has. It owns the bytes that they borrow.
#[derive(Debug)]
struct Fields {
    kind: usize,
    slot: Slot,
    other_slot: Option<Slot>,
    net_id: NetId,
    number: u64,
    ages: [Option<u64>; 3],
    flag: bool,
    form: RotationForm,
    pose: WirePose,
    body: Vec<u8>,
    ability: (AbilityEvent, Vec<u8>),
    attributes: Vec<SheetEntry>,
    components: Vec<(u8, Vec<u8>)>,
    lists: [ListBuffer; 2],
    predicted: Writer,
}

impl Fields {
    fn record(&self) -> Record<'_> {
        let &Self { slot, other_slot, net_id, number, flag, form, pose, .. } = self;
        let (class, interval) = (ClassId(number as u8), (number as u8).max(1));
        let (attributes, components) = (self.lists[0].list(), self.lists[1].list());
        let reason = if flag { LeaveReason::Despawned } else { LeaveReason::OutOfView };
        let records = [
            Record::Forget { place: class.0 },
            Record::Leave { slot, reason: LeaveReason::Covered },
            Record::Enter(Enter {
                slot,
                who: if flag { Who::New(net_id, class) } else { Who::Covered(class.0) },
                interval,
                carrier: other_slot,
                form,
                pose,
                attributes,
                components,
            }),
            Record::Leave { slot, reason },
            Record::Interval { slot, interval },
            Record::SpawnConfirmed(Confirmation { net_id, input: number, age: number }),
            Record::SpawnsSettled { input: number },
            Record::Pawn(other_slot),
            Record::Followed(flag.then_some(net_id)),
            Record::ClipPart { bytes: &self.body, is_last: flag },
            Record::Leaves { block: slot.block(), bits: number, reason },
            Record::Pose(self.long_pose()),
            Record::Prediction(EncodedState::written(&self.predicted)),
            Record::LastPose(self.long_pose()),
            Record::Board(Board { slot, carrier: other_slot, form, pose, teleport_age: self.ages[0] }),
            Record::Attributes { slot, full_set: flag, entries: attributes },
            Record::AttributeRemoved { slot, id: AttributeId(number as u32) },
            Record::Component(ComponentRecord {
                slot: Some(slot),
                key: number as u8,
                update: Update::Removed,
            }),
            Record::Component(ComponentRecord {
                slot: flag.then_some(slot),
                key: 0,
                update: Update::Value(component::Content::Whole(&self.body)),
            }),
            Record::Component(ComponentRecord {
                slot: flag.then_some(slot),
                key: 1,
                update: Update::Value(component::Content::Patch(&self.body)),
            }),
            Record::Component(ComponentRecord {
                slot: flag.then_some(slot),
                key: 2,
                update: Update::Targets(component::Content::Whole(&self.body)),
            }),
            Record::Component(ComponentRecord {
                slot: flag.then_some(slot),
                key: 3,
                update: Update::Targets(component::Content::Patch(&self.body)),
            }),
            Record::Event(self.event()),
            Record::Ability(self.ability.0.kind(), &self.ability.1),
            Record::Marker(Marker {
                net_id,
                class,
                period: (number as u16).max(1),
                takes_over: flag,
                teleport_age: self.ages[1],
                form,
                pose,
            }),
            Record::Unmark { net_id, reason },
        ];
        records[self.kind % records.len()]
    }

    fn long_pose(&self) -> LongPose {
        let &Self { slot, form, pose, ages: [teleport_age, boarding_age, applied_input], .. } = self;
        let exact =
            Pose::at([0.3, -0.2, 0.1]).with_rotation(Rotation::from_yaw_pitch(1.0, (self.number % 2) as f32));
        let remainder = self.flag.then(|| Remainder::new(&exact, &WirePose::default(), 1.0));
        LongPose { slot, form, pose, teleport_age, boarding_age, applied_input, remainder }
    }

    fn item(&self) -> Item<'_> {
        let items = [
            Item::LongPose(self.long_pose()),
            Item::Components(self.slot, self.lists[1].list()),
            Item::Event(self.event()),
            Item::Prediction(EncodedState::written(&self.predicted)),
            Item::InputReceipt(self.number, self.number as i8),
        ];
        items[self.kind % items.len()]
    }

    fn event(&self) -> GameEvent<'_> {
        GameEvent { subject: self.other_slot, kind: self.number as u16, bytes: &self.body }
    }
}

/// Of every width, so that varints of every length come up.
fn number() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift)
}

fn slot() -> impl Strategy<Value = Slot> {
    number().prop_map(|number| Slot((number % MAX_SLOTS as u64) as u16))
}

fn bytes(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..=most)
}

fn position() -> impl Strategy<Value = [f64; 3]> {
    proptest::array::uniform3(-WORLD_EXTENT..=WORLD_EXTENT)
}

fn format() -> impl Strategy<Value = PoseFormat> {
    (PRECISION, select(&FORMS[..])).prop_map(|(precision, form)| PoseFormat::new(precision, form))
}

fn sheet_entry() -> impl Strategy<Value = SheetEntry> {
    (number(), number(), maybe(any::<i32>())).prop_map(|(id, value, modifier)| {
        (AttributeId(id as u32), Attribute { value: value as i32, modifier: modifier.unwrap_or(0) })
    })
}

fn list_of<'a>(elements: impl IntoIterator<Item = impl Element<'a>>) -> ListBuffer {
    let mut list = ListBuffer::default();
    elements.into_iter().for_each(|element| list.push(&element));
    list
}

fn borrowed<K: Copy>(entries: &[(K, Vec<u8>)]) -> Vec<(K, &[u8])> {
    entries.iter().map(|(key, bytes)| (*key, bytes.as_slice())).collect()
}

prop_compose! {
    fn fields()(
        (kind, flag, number, net_id) in (any::<usize>(), any::<bool>(), number(), number()),
        (slot, other_slot) in (slot(), maybe(slot())),
        ages in proptest::array::uniform3(maybe(self::number())),
        (format, position, quat) in (format(), position(), proptest::array::uniform4(-1f32..1.0)),
        body in bytes(150),
        attributes in vec(sheet_entry(), 0..4),
        components in vec((any::<u8>(), bytes(8)), 0..3),
    ) -> Fields {
        let pose = format.encode(&Pose::at(position).with_rotation(Rotation::from_quat(quat)));
        let net_id = NetId::new(net_id).unwrap_or(NetId::FIRST);
        let event = AbilityEvent::Destroyed(AbilityHead { caster: Some(net_id), ability: number, ..AbilityHead::default() });
        let ability = (event, written(|out| event.write(out)));
        let lists = [list_of(attributes.iter().copied()), list_of(borrowed(&components))];
        let form = format.form;
        let ([teleport_age, boarding_age, applied_input], mut predicted) = (ages, Writer::default());
        let remainder = Some(Remainder::new(&Pose::default(), &WirePose::default(), 1.0));
        let exact = LongPose { slot, form, pose, teleport_age, boarding_age, applied_input, remainder };
        let pawn = BodyState { pose: exact, components: lists[1].list() };
        let state = PredictedState { pawn, vehicle: flag.then_some(pawn) };
        state.encode(&mut predicted);
        assert_eq!((EncodedState::written(&predicted).decode(), EncodedState::written(&predicted).pawn_slot()), (state, slot));
        Fields { kind, slot, other_slot, net_id, number, ages, flag, form, pose, body, ability, attributes, components, lists, predicted }
    }
}

fn written(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut out = Writer::default();
    write(&mut out);
    out.written().to_vec()
}

#[track_caller]
fn assert_reads_only_whole<'a, T: Debug + PartialEq>(
    bytes: &'a [u8],
    expected: T,
    read: impl Fn(&'a [u8]) -> Decoded<T>,
) {
    assert_eq!(read(bytes), Ok(expected));
    for len in 0..bytes.len() {
        assert!(read(&bytes[..len]).is_err(), "the first {len} bytes of {bytes:?} read as something");
    }
}

const GUESS: WirePose = WirePose { steps: [-70_000, 3, 1 << 36], rotation: 0 };

/// A datagram's header, short poses and items.
type Parts<'a> = (Header, Vec<(Slot, WirePose)>, Vec<Item<'a>>);

/// Each short pose is read against the pose of [`GUESS`].
fn read_datagram(bytes: &[u8]) -> Decoded<Parts<'_>> {
    let (datagram, mut poses, mut items) = (Datagram::parse(bytes)?, Vec::new(), Vec::new());
    datagram.for_each(|content| match content {
        Content::ShortPose(slot, short) => poses.push((slot, short.resolve(&GUESS))),
        Content::Item(item) => items.push(item),
    });
    Ok((datagram.header, poses, items))
}

/// A pose that is some way off [`GUESS`], with its stride and form.
fn short_pose() -> impl Strategy<Value = (usize, RotationForm, WirePose)> {
    let off = || (0..14u32, any::<i16>()).prop_map(|(width, bits)| i64::from(bits) >> (15 - width));
    let rotation = (0..=38u32, any::<u64>()).prop_map(|(width, bits)| bits & ((1 << width) - 1));
    (0..=short::MAX_STRIDE, 0..4usize, [off(), off(), off()], rotation).prop_map(
        |(stride, form, off, rotation)| {
            let steps = [0, 1, 2].map(|axis| GUESS.steps[axis] + off[axis]);
            (stride, FORMS[form], WirePose { steps, rotation: rotation & ((1 << [0, 7, 15, 38][form]) - 1) })
        },
    )
}

/// Writes a block that has `poses` in the lanes of `bitmap`.
fn write_block(out: &mut Writer, kernels: Kernels, bitmap: u64, poses: &[(usize, RotationForm, WirePose)]) {
    let (mut codes, mut strides, mut gathered) = (Codes::default(), [0; 5], Gathered::default());
    codes.begin(BLOCK);
    for (lane, &(stride, form, pose)) in poses.iter().enumerate() {
        let [x, y, z] =
            [0, 1, 2].map(|axis| super::bytes::zigzag(pose.steps[axis] - GUESS.steps[axis]) as u16);
        let errors = [x, y, z, short::turn_between(form, GUESS.rotation, pose.rotation).saturating_mul(2)];
        let parts =
            short::Encoder::new(stride).encode(errors, pose.steps.map(|it| it as i16), form, pose.rotation);
        codes.set(stride, lane + 1, parts.unwrap());
        strides[stride] |= 1 << lane;
    }
    let numbers = Vec::from_iter((1..=BLOCK as u32).map(|number| number << 8));
    kernels.gather(&std::array::from_fn(|lane| Row(lane as u32)), u64::MAX, &numbers, &mut gathered);
    let size =
        kernels.pack(&gathered, bitmap, &Kinds::new(*strides.last_chunk().unwrap()), &codes, out.room());
    out.claim(size);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn a_welcome_round_trips_and_every_truncation_is_an_error(
        (tick_rate, tick) in (1..=MAX_TICK_RATE, 0..=MAX_TICK),
        classes in vec((vec(any::<char>(), 0..=16), format()), 1..5),
    ) {
        let classes = classes.into_iter().map(|(name, format)| ClassInfo { name: String::from_iter(name), format });
        let welcome = Welcome { tick_rate, classes: classes.collect(), crowd_precision: None };
        assert_reads_only_whole(&written(|out| welcome.write(out, Tick(tick))), (welcome, Tick(tick)), Welcome::read);
    }

    #[test]
    fn a_message_round_trips_and_every_truncation_is_an_error(ticks in 1..=MAX_TICK, fields in vec(fields(), 0..10)) {
        let records: Vec<_> = fields.iter().map(Fields::record).collect();
        let bytes = written(|out| {
            let mut chain = PoseChain::default();
            message::write_start(out, ticks);
            records.iter().for_each(|record| record.write(out, &mut chain));
            message::write_end(out);
        });
        assert_reads_only_whole(&bytes, (ticks, records), |bytes| {
            let (mut message, mut chain) = (Message::parse(bytes)?, PoseChain::default());
            Ok((message.ticks_since_last, std::iter::from_fn(|| message.next_record(&mut chain)).collect()))
        });
    }

    #[test]
    fn a_list_gives_back_its_elements(fields in fields()) {
        let (attributes, components): (List<'_, SheetEntry>, List<'_, ComponentEntry<'_>>) = (fields.lists[0].list(), fields.lists[1].list());
        prop_assert!(attributes.iter().eq(fields.attributes.iter().copied()));
        prop_assert!(components.iter().eq(borrowed(&fields.components)));
    }

    #[test]
    fn a_datagram_round_trips_and_every_truncation_is_an_error(
        (flags, sequence, tick) in any::<(u8, u16, u32)>(),
        (next_in, holdback) in (0..4u8, select(&[0, 1, u8::MAX][..])),
        first in 0..MAX_SLOTS / BLOCK - 2,
        bitmaps in vec((number(), select(&FILLS[..])).prop_map(|(bits, fill)| bits ^ fill), 1..=2),
        (shorts, simd) in (vec(short_pose(), BLOCK), select(Vec::from_iter(Simd::available()))),
        fields in vec(fields(), 0..5),
    ) {
        let header = Header { flags: flags & 0b0100_0111, sequence, tick: tick >> 8, next_in, holdback };
        let has = |section: Section| header.flags & section.flag() != 0;
        let items: Vec<_> = fields.iter().map(Fields::item).filter(|_| has(Section::Items)).collect();
        let (mut poses, mut chain) = (Vec::new(), PoseChain::default());
        let bytes = written(|out| {
            header.write(out);
            if has(Section::ShortPoses) {
                out.u8(bitmaps.len() as u8);
                let first = (header.flags & datagram::HAS_FIRST_BLOCK != 0).then_some(first);
                first.into_iter().for_each(|first| out.varint(first as u64));
                for (block, &bitmap) in (first.unwrap_or(0)..).zip(&bitmaps) {
                    write_block(out, Kernels::new(simd), bitmap, &shorts);
                    poses.extend(slots(block, bitmap).map(|slot| (slot, shorts[slot.lane()].2)));
                }
            }
            if has(Section::Items) {
                out.u8(items.len() as u8);
                items.iter().for_each(|item| item.write(out, &mut chain));
            }
        });
        assert_reads_only_whole(&bytes, (header, poses, items), read_datagram);
    }

    #[test]
    fn a_report_round_trips_and_every_truncation_is_an_error(
        (message_tick, datagrams) in (any::<u32>(), maybe((any::<(u16, bool)>(), number()))),
        first in maybe(1..1u64 << 52),
        inputs in vec(((any::<i64>(), number()).prop_map(|(time, tick)| ViewTime { render_time: ServerTime(time), message_tick: Tick(tick) }), bytes(255)), 0..4),
    ) {
        let ack = Ack { message_tick, datagrams: datagrams.map(|((newest, is_unread), missing)| Received { newest, is_unread, missing }) };
        let list = list_of(borrowed(&inputs));
        prop_assert!(list.list::<InputEntry<'_>>().iter().eq(borrowed(&inputs)));
        let report = Report { ack, inputs: first.map(|first| Inputs { first, entries: list.list() }) };
        assert_reads_only_whole(&written(|out| report.write(out)), report, Report::read);
    }

    #[test]
    fn a_patch_gives_the_new_value_and_any_bytes_give_an_error_or_no_more_than_they_and_the_old_value_have(
        [old, new, rubbish] in [vec(0..3u8, 0..200), vec(0..3u8, 0..200), vec(0..40u8, 0..12)],
    ) {
        let patch = written(|out| _ = super::patch::write(&old, &new, out));
        prop_assert_eq!(super::patch::apply(&old, &patch), Ok(new));
        prop_assert!(super::patch::apply(&old, &rubbish).map_or(0, |it| it.len()) <= old.len() + rubbish.len());
    }

    #[test]
    fn a_request_round_trips_and_every_truncation_is_an_error(hint in maybe(position()), body in bytes(200)) {
        for request in [Request::CameraHint(hint), Request::Message(&body), Request::AwaitSpawns(body.len() as u64)] {
            assert_reads_only_whole(&written(|out| request.write(out)), request, Request::read);
        }
    }
}
