//! The reliable message of one tick: the ticks since the last one, records, and an end mark.

use super::component::ComponentRecord;
use super::crowd::CrowdRecord;
use super::datagram::{LongPose, read_bitmap, write_bitmap};
use super::list::{ComponentEntry, List, SheetEntry};
use super::prediction::EncodedState;
use super::{AbilityEvent, AbilityKind, Decoded, LeaveReason, PoseChain, Reader, WirePose, Writer, ensure};
use crate::attribute::AttributeId;
use crate::error::DecodeError;
use crate::ids::{ClassId, NetId};
use crate::pose::RotationForm;
use crate::slots::{BLOCK, MAX_SLOTS, Slot};

/// Ticks stay exact in a double, with room for a fraction.
pub(crate) const MAX_TICK: u64 = 1 << 44;

/// How many covered replicas a client keeps.
pub(crate) const MAX_COVERED: usize = 256;

/// A record's first byte has its kind in the low four bits, and that kind's flags above them.
mod kind {
    pub(super) const END: u8 = 0;
    pub(super) const ENTER: u8 = 1;
    pub(super) const LEAVE: u8 = 2;
    pub(super) const INTERVAL: u8 = 3;
    pub(super) const PAWN: u8 = 4;
    pub(super) const BOARD: u8 = 5;
    pub(super) const ATTRIBUTES: u8 = 6;
    pub(super) const ATTRIBUTE_REMOVED: u8 = 7;
    pub(super) const COMPONENT: u8 = 8;
    pub(super) const EVENT: u8 = 9;
    pub(super) const ABILITY: u8 = 10;
    pub(super) const MARKER: u8 = 11;
    pub(super) const UNMARK: u8 = 12;
    pub(super) const POSE: u8 = 13;
    pub(super) const LEAVES: u8 = 14;
    pub(super) const CROWD: u8 = 15;
}

// Flags of the records that hold a pose, above its rotation form.
const ABOARD: u8 = 1 << 2;
const TAKES_OVER: u8 = 1 << 2;
const HAS_STATE: u8 = 1 << 3;
const TELEPORTED: u8 = 1 << 3;

// Flags that make another record of a kind. The lowest bit is left to that record.
const FOLLOWED: u8 = 2;
const COVER: u8 = 2;
const FORGET: u8 = 3;
const CLIP_PART: u8 = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Record<'a> {
    Enter(Enter<'a>),
    Leave {
        slot: Slot,
        reason: LeaveReason,
    },
    /// The end of a covered replica.
    Forget {
        place: u8,
    },
    /// Leaves from one block of slots, lowest first.
    Leaves {
        block: usize,
        bits: u64,
        reason: LeaveReason,
    },
    Interval {
        slot: Slot,
        interval: u8,
    },
    SpawnConfirmed(Confirmation),
    /// The client's inputs up to this one will have no more spawns.
    SpawnsSettled {
        input: u64,
    },
    Pawn(Option<Slot>),
    /// A pose that has to come with what else the message says: a new pawn's, or a boarded carrier's.
    Pose(LongPose),
    /// What prediction starts from, when its frames have changed or datagrams can't afford it.
    Prediction(EncodedState<'a>),
    /// Where an entity that despawns was on the tick before.
    LastPose(LongPose),
    Board(Board),
    Attributes {
        slot: Slot,
        full_set: bool,
        entries: List<'a, SheetEntry>,
    },
    AttributeRemoved {
        slot: Slot,
        id: AttributeId,
    },
    Component(ComponentRecord<'a>),
    Event(GameEvent<'a>),
    /// Already encoded, since all who get it get the same bytes.
    Ability(AbilityKind, &'a [u8]),
    Marker(Marker),
    Unmark {
        net_id: NetId,
        reason: LeaveReason,
    },
    Crowd(CrowdRecord<'a>),
    /// The pawn of the viewer that this one follows.
    Followed(Option<NetId>),
    ClipPart {
        bytes: &'a [u8],
        is_last: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Enter<'a> {
    pub(crate) slot: Slot,
    pub(crate) who: Who,
    pub(crate) interval: u8,
    pub(crate) carrier: Option<Slot>,
    pub(crate) form: RotationForm,
    pub(crate) pose: WirePose,
    pub(crate) attributes: List<'a, SheetEntry>,
    pub(crate) components: List<'a, ComponentEntry<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Who {
    New(NetId, ClassId),
    /// The covered replica in this place. The enter has only the values that have changed.
    Covered(u8),
}

/// The entity that is about to enter was spawned with the key of one of the client's inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Confirmation {
    pub(crate) net_id: NetId,
    pub(crate) input: u64,
    pub(crate) age: u64,
}

/// A change of carrier, with the pose in the new frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Board {
    pub(crate) slot: Slot,
    pub(crate) carrier: Option<Slot>,
    pub(crate) form: RotationForm,
    pub(crate) pose: WirePose,
    pub(crate) teleport_age: Option<u64>,
}

/// A marker's whole state, which both adds and refreshes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Marker {
    pub(crate) net_id: NetId,
    pub(crate) class: ClassId,
    /// Ticks between refreshes.
    pub(crate) period: u16,
    /// Whether it goes on from the replica that left earlier in the message.
    pub(crate) takes_over: bool,
    pub(crate) teleport_age: Option<u64>,
    pub(crate) form: RotationForm,
    pub(crate) pose: WirePose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GameEvent<'a> {
    pub(crate) subject: Option<Slot>,
    pub(crate) kind: u16,
    pub(crate) bytes: &'a [u8],
}

impl<'a> GameEvent<'a> {
    /// What follows the tag, which says whether there is a subject.
    pub(super) fn write(&self, out: &mut Writer) {
        self.subject.into_iter().for_each(|slot| out.slot(slot));
        out.varint(self.kind.into());
        out.blob(self.bytes);
    }

    pub(super) fn read(reader: &mut Reader<'a>, has_subject: bool) -> Decoded<Self> {
        Ok(Self {
            subject: reader.when(has_subject, Reader::slot)?,
            kind: reader.number()?,
            bytes: reader.body()?,
        })
    }
}

pub(crate) fn write_start(out: &mut Writer, ticks_since_last: u64) {
    out.varint(ticks_since_last);
}

pub(crate) fn write_end(out: &mut Writer) {
    out.u8(kind::END);
}

impl<'a> Record<'a> {
    /// Always inlined, since each caller writes one kind and the match then folds away.
    #[inline(always)]
    pub(crate) fn write(&self, out: &mut Writer, chain: &mut PoseChain) {
        let mut tag = |kind: u8, flags: u8| out.u8(kind | flags << 4);
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        match *self {
            Self::Enter(Enter { slot, who, interval, carrier, form, pose, attributes, components }) => {
                let has_state = !attributes.is_empty() || !components.is_empty();
                tag(kind::ENTER, form.code() | flag(carrier.is_some(), ABOARD) | flag(has_state, HAS_STATE));
                out.slot(slot);
                let (net_id, class_or_place) = match who {
                    Who::New(net_id, class) => (net_id.get(), class.0),
                    Who::Covered(place) => (0, place),
                };
                out.varint(net_id);
                write_class_and_interval(out, class_or_place, interval);
                carrier.into_iter().for_each(|slot| out.slot(slot));
                chain.write(out, &pose, form);
                if has_state {
                    attributes.write(out);
                    components.write(out);
                }
            }
            Self::Leave { slot, reason: LeaveReason::Covered } => {
                tag(kind::LEAVE, COVER);
                out.slot(slot);
            }
            Self::Forget { place } => {
                tag(kind::LEAVE, FORGET);
                out.u8(place);
            }
            Self::Leave { slot, reason } => {
                tag(kind::LEAVE, (reason == LeaveReason::Despawned).into());
                out.slot(slot);
            }
            Self::Leaves { block, bits, reason } => {
                tag(kind::LEAVES, (reason == LeaveReason::Despawned).into());
                out.varint(block as u64);
                write_bitmap(out, bits);
            }
            Self::Interval { slot, interval } => {
                tag(kind::INTERVAL, 0);
                out.slot(slot);
                out.u8(interval);
            }
            Self::SpawnConfirmed(Confirmation { net_id, input, age }) => {
                tag(kind::INTERVAL, 1);
                out.varint(net_id.get());
                out.varint(input);
                out.varint(age);
            }
            Self::SpawnsSettled { input } => {
                tag(kind::INTERVAL, 2);
                out.varint(input);
            }
            Self::Pawn(slot) => {
                tag(kind::PAWN, slot.is_some().into());
                slot.into_iter().for_each(|slot| out.slot(slot));
            }
            Self::Pose(ref pose) => {
                tag(kind::POSE, 0);
                pose.write(out, chain);
            }
            Self::Prediction(state) => {
                tag(kind::POSE, 1);
                state.write(out);
            }
            Self::LastPose(ref pose) => {
                tag(kind::POSE, 2);
                pose.write(out, chain);
            }
            Self::Board(Board { slot, carrier, form, pose, teleport_age }) => {
                let flags = flag(carrier.is_some(), ABOARD) | flag(teleport_age.is_some(), TELEPORTED);
                tag(kind::BOARD, form.code() | flags);
                out.slot(slot);
                carrier.into_iter().for_each(|slot| out.slot(slot));
                chain.write(out, &pose, form);
                teleport_age.into_iter().for_each(|age| out.varint(age));
            }
            Self::Attributes { slot, full_set, entries } => {
                tag(kind::ATTRIBUTES, full_set.into());
                out.slot(slot);
                entries.write(out);
            }
            Self::AttributeRemoved { slot, id } => {
                tag(kind::ATTRIBUTE_REMOVED, 0);
                out.slot(slot);
                out.varint(id.0.into());
            }
            Self::Component(record) => {
                tag(kind::COMPONENT, record.flags());
                record.write(out);
            }
            Self::Event(event) => {
                tag(kind::EVENT, event.subject.is_some().into());
                event.write(out);
            }
            Self::Ability(ability, bytes) => {
                tag(kind::ABILITY, ability as u8);
                out.bytes(bytes);
            }
            Self::Marker(Marker { net_id, class, period, takes_over, teleport_age, form, pose }) => {
                let flags = flag(takes_over, TAKES_OVER) | flag(teleport_age.is_some(), TELEPORTED);
                tag(kind::MARKER, form.code() | flags);
                out.varint(net_id.get());
                out.u8(class.0);
                out.varint(period.into());
                chain.write(out, &pose, form);
                teleport_age.into_iter().for_each(|age| out.varint(age));
            }
            Self::Unmark { net_id, reason } => {
                tag(kind::UNMARK, (reason == LeaveReason::Despawned).into());
                out.varint(net_id.get());
            }
            Self::Crowd(record) => {
                tag(kind::CROWD, record.flags());
                record.write(out);
            }
            Self::Followed(net_id) => {
                tag(kind::PAWN, FOLLOWED | u8::from(net_id.is_some()));
                net_id.into_iter().for_each(|net_id| out.varint(net_id.get()));
            }
            Self::ClipPart { bytes, is_last } => {
                tag(kind::END, CLIP_PART | u8::from(is_last));
                out.blob(bytes);
            }
        }
    }

    /// `None` is the end mark.
    fn read(reader: &mut Reader<'a>, chain: &mut PoseChain) -> Decoded<Option<Self>> {
        let tag = reader.u8()?;
        let flags = tag >> 4;
        let (form, has) = (RotationForm::from_code(flags), |bit: u8| flags & bit != 0);
        let reason = if has(1) { LeaveReason::Despawned } else { LeaveReason::OutOfView };
        Ok(Some(match (tag & 15, flags) {
            (kind::END, 0) => return Ok(None),
            (kind::ENTER, _) => {
                let (slot, net_id) = (reader.slot()?, NetId::new(reader.varint()?));
                let (class, interval) = read_class_and_interval(reader)?;
                Self::Enter(Enter {
                    slot,
                    who: net_id.map_or(Who::Covered(class), |net_id| Who::New(net_id, ClassId(class))),
                    interval,
                    carrier: reader.when(has(ABOARD), Reader::slot)?,
                    form,
                    pose: chain.read(reader, form)?,
                    attributes: reader.when(has(HAS_STATE), List::read)?.unwrap_or(List::EMPTY),
                    components: reader.when(has(HAS_STATE), List::read)?.unwrap_or(List::EMPTY),
                })
            }
            (kind::LEAVE, 0..2) => Self::Leave { slot: reader.slot()?, reason },
            (kind::LEAVE, COVER) => Self::Leave { slot: reader.slot()?, reason: LeaveReason::Covered },
            (kind::LEAVE, FORGET) => Self::Forget { place: reader.u8()? },
            (kind::LEAVES, 0..2) => {
                let block = reader.number()?;
                ensure(block < MAX_SLOTS / BLOCK, "a slot past the last")?;
                Self::Leaves { block, bits: read_bitmap(reader)?.0, reason }
            }
            (kind::INTERVAL, 0) => Self::Interval { slot: reader.slot()?, interval: positive(reader.u8()?)? },
            (kind::INTERVAL, 1) => Self::SpawnConfirmed(Confirmation {
                net_id: reader.net_id()?,
                input: reader.varint()?,
                age: reader.varint()?,
            }),
            (kind::INTERVAL, 2) => Self::SpawnsSettled { input: reader.varint()? },
            (kind::PAWN, 0..2) => Self::Pawn(reader.when(has(1), Reader::slot)?),
            (kind::POSE, 0) => Self::Pose(LongPose::read(reader.u8()?, reader, chain)?),
            (kind::POSE, 1) => Self::Prediction(EncodedState::read(reader)?),
            (kind::POSE, 2) => Self::LastPose(LongPose::read(reader.u8()?, reader, chain)?),
            (kind::BOARD, _) => Self::Board(Board {
                slot: reader.slot()?,
                carrier: reader.when(has(ABOARD), Reader::slot)?,
                form,
                pose: chain.read(reader, form)?,
                teleport_age: reader.when(has(TELEPORTED), Reader::varint)?,
            }),
            (kind::ATTRIBUTES, 0..2) => {
                Self::Attributes { slot: reader.slot()?, full_set: has(1), entries: List::read(reader)? }
            }
            (kind::ATTRIBUTE_REMOVED, 0) => {
                Self::AttributeRemoved { slot: reader.slot()?, id: AttributeId(reader.number()?) }
            }
            (kind::COMPONENT, _) => Self::Component(ComponentRecord::read(flags, reader)?),
            (kind::EVENT, 0..2) => Self::Event(GameEvent::read(reader, has(1))?),
            (kind::ABILITY, 0..3) => {
                let ability =
                    [AbilityKind::Destroyed, AbilityKind::Redirect, AbilityKind::Hit][usize::from(flags)];
                let mut start = *reader;
                AbilityEvent::read(ability, reader)?;
                Self::Ability(ability, start.bytes(start.remaining() - reader.remaining())?)
            }
            (kind::MARKER, _) => Self::Marker(Marker {
                net_id: reader.net_id()?,
                class: ClassId(reader.u8()?),
                period: positive(reader.number()?)?,
                takes_over: has(TAKES_OVER),
                form,
                pose: chain.read(reader, form)?,
                teleport_age: reader.when(has(TELEPORTED), Reader::varint)?,
            }),
            (kind::UNMARK, 0..2) => Self::Unmark { net_id: reader.net_id()?, reason },
            (kind::CROWD, _) => Self::Crowd(CrowdRecord::read(flags, reader)?),
            (kind::PAWN, _) if flags & !1 == FOLLOWED => Self::Followed(reader.when(has(1), Reader::net_id)?),
            (kind::END, _) if flags & !1 == CLIP_PART => {
                Self::ClipPart { bytes: reader.body()?, is_last: has(1) }
            }
            _ => return Err(DecodeError::Senseless("an unknown record")),
        }))
    }
}

/// An interval below this shares a byte with a class below 16.
const LONG_INTERVAL: u8 = 8;

#[inline(always)]
fn write_class_and_interval(out: &mut Writer, class: u8, interval: u8) {
    let is_long = interval >= LONG_INTERVAL;
    out.varint(u64::from(class) * u64::from(LONG_INTERVAL) + if is_long { 0 } else { u64::from(interval) });
    if is_long {
        out.u8(interval);
    }
}

fn read_class_and_interval(reader: &mut Reader<'_>) -> Decoded<(u8, u8)> {
    let both: u16 = reader.number()?;
    let class = u8::try_from(both / u16::from(LONG_INTERVAL))
        .map_err(|_| DecodeError::Senseless("a class past the last"))?;
    match both as u8 % LONG_INTERVAL {
        0 => Ok((class, positive(reader.u8()?)?)),
        interval => Ok((class, interval)),
    }
}

fn positive<T: Default + PartialEq>(ticks: T) -> Decoded<T> {
    ensure(ticks != T::default(), "an interval of 0").map(|()| ticks)
}

/// A message that is known to parse from end to end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub(crate) ticks_since_last: u64,
    records: Reader<'a>,
}

impl<'a> Message<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        let message = Self { ticks_since_last: reader.varint()?, records: reader };
        ensure((1..=MAX_TICK).contains(&message.ticks_since_last), "an impossible tick")?;
        while Record::read(&mut reader, &mut PoseChain::default())?.is_some() {}
        reader.finish().map(|()| message)
    }

    /// The chain of long poses runs on from one message to the next.
    pub(crate) fn next_record(&mut self, chain: &mut PoseChain) -> Option<Record<'a>> {
        Record::read(&mut self.records, chain).ok().flatten()
    }
}
