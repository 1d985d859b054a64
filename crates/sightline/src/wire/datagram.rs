//! A datagram: a header, then the sections that its flags announce. Every width is given by the
//! datagram itself, so it parses whatever the client has or hasn't been told.

use super::crowd::{Page, PageId, Run};
use super::list::{ComponentEntry, List};
use super::message::GameEvent;
use super::prediction::EncodedState;
use super::short::ShortPose;
use super::{Decoded, PoseChain, Reader, Remainder, WirePose, Writer, ensure};
use crate::error::DecodeError;
use crate::ids::ClassId;
use crate::pose::RotationForm;
use crate::simd::{FILL_BITS, FILLS};
use crate::slots::{BLOCK, MAX_SLOTS, Slot, slots};

/// The sections, in the order in which they come. Each has the flag bit of its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    ShortPoses,
    /// Everything else.
    Items,
}

impl Section {
    pub(crate) fn flag(self) -> u8 {
        1 << self as u8
    }
}

/// The short poses begin with another block than the first.
pub(crate) const HAS_FIRST_BLOCK: u8 = 1 << 2;
const UNUSED: u8 = 1 << 3;
const HAS_NEXT: u8 = 1 << 4;
const HAS_HOLDBACK: u8 = 1 << 5;
/// The tick has more datagrams than this one.
pub(crate) const SPLIT: u8 = 1 << 6;
/// Pages of the crowd follow the sections, to the end.
pub(crate) const CROWD: u8 = 1 << 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    /// The sections, [`HAS_FIRST_BLOCK`], [`SPLIT`] and [`CROWD`].
    pub(crate) flags: u8,
    pub(crate) sequence: u16,
    /// Its low [`TICK_BITS`](Self::TICK_BITS).
    pub(crate) tick: u32,
    /// Within how many ticks another datagram is sent, or 0 for no promise.
    pub(crate) next_in: u8,
    /// How many ticks after its turn the byte budget may send a pose.
    pub(crate) holdback: u8,
}

impl Header {
    /// At 1,000 ticks a second, these are unambiguous for two hours.
    pub(crate) const TICK_BITS: u32 = 24;
    const FIXED_SIZE: usize = 6;
    pub(crate) const MAX_SIZE: usize = Self::FIXED_SIZE + 2;

    #[inline]
    pub(crate) fn write(self, out: &mut Writer) {
        let (has_next, has_holdback) = (self.next_in != 1, self.holdback != 0);
        let flags = self.flags | (u8::from(has_next) * HAS_NEXT) | (u8::from(has_holdback) * HAS_HOLDBACK);
        out.low_bytes(
            u64::from(flags) | u64::from(self.sequence) << 8 | u64::from(self.tick) << 24,
            Self::FIXED_SIZE,
        );
        if has_next {
            out.u8(self.next_in);
        }
        if has_holdback {
            out.u8(self.holdback);
        }
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let word = reader.low_bytes(Self::FIXED_SIZE)?;
        let flags = word as u8;
        ensure(flags & UNUSED == 0, "an unknown datagram flag")?;

        Ok(Self {
            flags: flags & !(HAS_NEXT | HAS_HOLDBACK),
            sequence: (word >> 8) as u16,
            tick: (word >> 24) as u32,
            next_in: reader.when(flags & HAS_NEXT != 0, Reader::u8)?.unwrap_or(1),
            holdback: reader.when(flags & HAS_HOLDBACK != 0, Reader::u8)?.unwrap_or(0),
        })
    }
}

/// The most that a block takes beside its poses.
pub(crate) const MAX_BLOCK_OVERHEAD: usize = 10;

/// Writes a byte that says which of the bitmap's eight bytes aren't zero, and then those.
#[inline]
pub(super) fn write_bitmap(out: &mut Writer, bitmap: u64) {
    let room = out.room::<10>();
    let (mut present, mut len) = (0, 1);
    for (index, byte) in bitmap.to_le_bytes().into_iter().enumerate() {
        room[len] = byte;
        present |= u8::from(byte != 0) << index;
        len += usize::from(byte != 0);
    }
    room[0] = present;
    out.claim(len);
}

/// Returns the bytes that are sent, and a mask of the others.
pub(super) fn read_bitmap(reader: &mut Reader<'_>) -> Decoded<(u64, u64)> {
    let present = reader.u8()?;
    let mut shifts = (0..8).filter(|index| present >> index & 1 == 1).map(|index| index * 8);
    shifts.try_fold((0, u64::MAX), |(sent, others), shift| {
        Ok((sent | u64::from(reader.u8()?) << shift, others & !(0xff << shift)))
    })
}

/// Reads what [`Kernels::pack`](crate::simd::Kernels::pack) writes.
fn read_block(reader: &mut Reader<'_>, block: usize, mut visit: impl FnMut(Slot, ShortPose)) -> Decoded<()> {
    let (sent, others) = read_bitmap(reader)?;
    let (string, mut at) = (reader.rest(), FILL_BITS as usize);
    let fill = FILLS[usize::from(*string.first().ok_or(DecodeError::Truncated)?) % FILLS.len()];
    for slot in slots(block, sent | fill & others) {
        visit(slot, ShortPose::read(string, &mut at)?);
    }
    reader.bytes(at.div_ceil(8)).map(drop)
}

/// An item's first byte has its kind in the low two bits.
mod kind {
    pub(super) const LONG_POSE: u8 = 0;
    pub(super) const COMPONENTS: u8 = 1;
    pub(super) const EVENT: u8 = 2;
    pub(super) const INPUT_RECEIPT: u8 = 3;
}

const FORM_SHIFT: u8 = 2;
const TELEPORTED: u8 = 1 << 4;
const BOARDED: u8 = 1 << 5;
const HAS_INPUT: u8 = 1 << 6;
const HAS_REMAINDER: u8 = 1 << 7;
const HAS_SUBJECT: u8 = 1 << 2;
const PREDICTED: u8 = 1 << 2;
const HAS_PACE: u8 = 1 << 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Item<'a> {
    LongPose(LongPose),
    /// New values of latest-only components.
    Components(Slot, List<'a, ComponentEntry<'a>>),
    Event(GameEvent<'a>),
    /// The pawn's pose, with all else that prediction starts from.
    Prediction(EncodedState<'a>),
    /// The number of the newest input that the server has taken in, and by how many 256ths to send them faster.
    InputReceipt(u64, i8),
}

/// A pose that needs nothing from the client to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LongPose {
    pub(crate) slot: Slot,
    pub(crate) form: RotationForm,
    pub(crate) pose: WirePose,
    /// How many ticks ago the entity last teleported, if the client may not know.
    pub(crate) teleport_age: Option<u64>,
    /// How many ticks ago it last changed carrier, if the client may not know.
    pub(crate) boarding_age: Option<u64>,
    /// For the pawn: the number of the newest input that this pose includes.
    pub(crate) applied_input: Option<u64>,
    /// For the pawn.
    pub(crate) remainder: Option<Remainder>,
}

impl LongPose {
    #[inline(always)]
    pub(super) fn write(&self, out: &mut Writer, chain: &mut PoseChain) {
        let always =
            [(self.teleport_age, TELEPORTED), (self.boarding_age, BOARDED), (self.applied_input, HAS_INPUT)];
        let flags = always.iter().fold(0, |flags, (value, bit)| flags | value.map_or(0, |_| *bit));
        out.u8(kind::LONG_POSE
            | self.form.code() << FORM_SHIFT
            | flags
            | self.remainder.map_or(0, |_| HAS_REMAINDER));
        out.slot(self.slot);
        chain.write(out, &self.pose, self.form);
        always.into_iter().filter_map(|(value, _)| value).for_each(|value| out.varint(value));
        self.remainder.iter().for_each(|remainder| remainder.write(out));
    }

    pub(super) fn read(tag: u8, reader: &mut Reader<'_>, chain: &mut PoseChain) -> Decoded<Self> {
        let (form, has) = (RotationForm::from_code(tag >> FORM_SHIFT), |bit: u8| tag & bit != 0);
        ensure(tag & 3 == kind::LONG_POSE, "a pose record without a pose")?;
        Ok(Self {
            slot: reader.slot()?,
            form,
            pose: chain.read(reader, form)?,
            teleport_age: reader.when(has(TELEPORTED), Reader::varint)?,
            boarding_age: reader.when(has(BOARDED), Reader::varint)?,
            applied_input: reader.when(has(HAS_INPUT), Reader::varint)?,
            remainder: reader.when(has(HAS_REMAINDER), Remainder::read)?,
        })
    }
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub(crate) fn write(&self, out: &mut Writer, chain: &mut PoseChain) {
        match *self {
            Self::LongPose(ref pose) => pose.write(out, chain),
            Self::Components(slot, components) => {
                out.u8(kind::COMPONENTS);
                out.slot(slot);
                components.write(out);
            }
            Self::Event(event) => {
                out.u8(kind::EVENT | event.subject.map_or(0, |_| HAS_SUBJECT));
                event.write(out);
            }
            Self::Prediction(state) => {
                out.u8(kind::COMPONENTS | PREDICTED);
                state.write(out);
            }
            Self::InputReceipt(number, pace) => {
                out.u8(kind::INPUT_RECEIPT | if pace == 0 { 0 } else { HAS_PACE });
                out.varint(number);
                if pace != 0 {
                    out.u8(pace.cast_unsigned());
                }
            }
        }
    }

    fn read(reader: &mut Reader<'a>, chain: &mut PoseChain) -> Decoded<Self> {
        let tag = reader.u8()?;
        Ok(match (tag & 3, tag >> 2) {
            (kind::LONG_POSE, _) => Self::LongPose(LongPose::read(tag, reader, chain)?),
            (kind::COMPONENTS, 0) => Self::Components(reader.slot()?, List::read(reader)?),
            (kind::EVENT, 0..2) => Self::Event(GameEvent::read(reader, tag & HAS_SUBJECT != 0)?),
            (kind::COMPONENTS, 1) => Self::Prediction(EncodedState::read(reader)?),
            (kind::INPUT_RECEIPT, 0) => Self::InputReceipt(reader.varint()?, 0),
            (kind::INPUT_RECEIPT, 1) => Self::InputReceipt(reader.varint()?, reader.u8()?.cast_signed()),
            _ => return Err(DecodeError::Senseless("an unknown datagram item")),
        })
    }
}

/// What a datagram holds.
pub(crate) enum Content<'a> {
    ShortPose(Slot, ShortPose),
    Item(Item<'a>),
}

/// A datagram that is known to parse from end to end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Datagram<'a> {
    pub(crate) header: Header,
    /// Of its pages, if it has any.
    pub(crate) highest_class: Option<ClassId>,
    sections: Reader<'a>,
    crowd: Reader<'a>,
}

impl<'a> Datagram<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        let datagram =
            Self { header: Header::read(&mut reader)?, sections: reader, crowd: reader, highest_class: None };
        let crowd = datagram.walk(|_| ())?;
        let mut highest_class = None;
        match datagram.header.flags & CROWD {
            0 => crowd.finish()?,
            _ => Run::walk(crowd, |_, class, _| highest_class = highest_class.max(Some(class)))?,
        }
        Ok(Self { crowd, highest_class, ..datagram })
    }

    pub(crate) fn for_each(&self, visit: impl FnMut(Content<'a>)) {
        self.walk(visit).expect("it parsed once");
    }

    pub(crate) fn for_each_page(&self, visit: impl FnMut(PageId, ClassId, &Page)) {
        Run::walk(self.crowd, visit).expect("it parsed once");
    }

    /// Returns what follows the sections.
    fn walk(&self, mut visit: impl FnMut(Content<'a>)) -> Decoded<Reader<'a>> {
        let mut reader = self.sections;
        let has = |section: Section| self.header.flags & section.flag() != 0;
        if has(Section::ShortPoses) {
            let count = usize::from(reader.u8()?);
            let first = reader
                .when(self.header.flags & HAS_FIRST_BLOCK != 0, Reader::number::<u16>)?
                .map_or(0, usize::from);
            ensure((first + count) * BLOCK <= MAX_SLOTS, "a slot past the last")?;
            for block in first..first + count {
                read_block(&mut reader, block, |slot, pose| visit(Content::ShortPose(slot, pose)))?;
            }
        }
        if has(Section::Items) {
            let mut chain = PoseChain::default();
            for _ in 0..reader.u8()? {
                visit(Content::Item(Item::read(&mut reader, &mut chain)?));
            }
        }
        Ok(reader)
    }
}
