//! The reliable message of one tick: the ticks since the last one, records, and an end mark.

use super::{DecodeError, Decoded, LeaveReason, PoseChain, Reader, WirePose, Writer, ensure};
use crate::slots::Slot;
use crate::{ClassId, NetId, RotationForm};

/// Ticks stay exact in a double, with room for a fraction.
pub(crate) const MAX_TICK: u64 = 1 << 44;

/// A record's first byte has its kind in the low four bits, and that kind's flags above them.
mod kind {
    pub(super) const END: u8 = 0;
    pub(super) const ENTER: u8 = 1;
    pub(super) const LEAVE: u8 = 2;
    pub(super) const INTERVAL: u8 = 3;
    pub(super) const PAWN: u8 = 4;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Record {
    Enter(Enter),
    Leave { slot: Slot, reason: LeaveReason },
    Interval { slot: Slot, interval: u8 },
    Pawn(Option<Slot>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Enter {
    pub(crate) slot: Slot,
    pub(crate) net_id: NetId,
    pub(crate) class: ClassId,
    pub(crate) interval: u8,
    pub(crate) form: RotationForm,
    pub(crate) pose: WirePose,
}

pub(crate) fn write_start(out: &mut Writer, ticks_since_last: u64) {
    out.varint(ticks_since_last);
}

pub(crate) fn write_end(out: &mut Writer) {
    out.u8(kind::END);
}

impl Record {
    #[inline]
    pub(crate) fn write(&self, out: &mut Writer, chain: &mut PoseChain) {
        let mut tag = |kind: u8, flags: u8| out.u8(kind | flags << 4);
        match *self {
            Self::Enter(Enter { slot, net_id, class, interval, form, pose }) => {
                tag(kind::ENTER, form.code());
                out.slot(slot);
                out.varint(net_id.get());
                out.array([class.0, interval]);
                chain.write(out, &pose, form);
            }
            Self::Leave { slot, reason } => {
                tag(kind::LEAVE, (reason == LeaveReason::Despawned).into());
                out.slot(slot);
            }
            Self::Interval { slot, interval } => {
                tag(kind::INTERVAL, 0);
                out.slot(slot);
                out.u8(interval);
            }
            Self::Pawn(slot) => {
                tag(kind::PAWN, slot.is_some().into());
                slot.into_iter().for_each(|slot| out.slot(slot));
            }
        }
    }

    /// `None` is the end mark.
    fn read(reader: &mut Reader<'_>, chain: &mut PoseChain) -> Decoded<Option<Self>> {
        let tag = reader.u8()?;
        Ok(Some(match (tag & 15, tag >> 4) {
            (kind::END, 0) => return Ok(None),
            (kind::ENTER, flags @ 0..4) => {
                let form = RotationForm::from_code(flags);
                Self::Enter(Enter {
                    slot: reader.slot()?,
                    net_id: reader.net_id()?,
                    class: ClassId(reader.u8()?),
                    interval: read_interval(reader)?,
                    form,
                    pose: chain.read(reader, form)?,
                })
            }
            (kind::LEAVE, 0) => Self::Leave { slot: reader.slot()?, reason: LeaveReason::OutOfView },
            (kind::LEAVE, 1) => Self::Leave { slot: reader.slot()?, reason: LeaveReason::Despawned },
            (kind::INTERVAL, 0) => Self::Interval { slot: reader.slot()?, interval: read_interval(reader)? },
            (kind::PAWN, 0) => Self::Pawn(None),
            (kind::PAWN, 1) => Self::Pawn(Some(reader.slot()?)),
            _ => return Err(DecodeError::Senseless("an unknown record")),
        }))
    }
}

fn read_interval(reader: &mut Reader<'_>) -> Decoded<u8> {
    let interval = reader.u8()?;
    ensure(interval > 0, "an interval of 0").map(|()| interval)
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
    pub(crate) fn next_record(&mut self, chain: &mut PoseChain) -> Option<Record> {
        Record::read(&mut self.records, chain).ok().flatten()
    }
}
