//! What a client sends to the server.

use super::list::{InputEntry, List};
use super::{Decoded, Reader, Writer, ensure};
use crate::error::DecodeError;

/// Everything that a client has received, as far as the server still cares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ack {
    /// The low bits of the tick of the newest reliable message.
    pub(crate) message_tick: u32,
    pub(crate) datagrams: Option<Received>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Received {
    pub(crate) newest: u16,
    /// Whether the newest has come with a pose that the client can't read. Such a datagram counts as missing.
    pub(crate) is_unread: bool,
    /// Bit `n` is set if the datagram `n + 1` before the newest has not arrived.
    pub(crate) missing: u64,
}

impl Received {
    /// Whether the datagram `age` before the newest is known to have arrived.
    pub(crate) fn has(&self, age: u64) -> bool {
        if age == 0 { !self.is_unread } else { age <= u64::BITS.into() && self.missing >> (age - 1) & 1 == 0 }
    }
}

const HAS_DATAGRAMS: u8 = 1;
const HAS_INPUTS: u8 = 1 << 1;
const UNREAD: u8 = 1 << 2;
/// Far past any that a client reaches, and leaves room to count on without overflow.
const MAX_INPUT_NUMBER: u64 = 1 << 52;

/// Consecutive inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Inputs<'a> {
    pub(crate) first: u64,
    pub(crate) entries: List<'a, InputEntry<'a>>,
}

/// A client's datagram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Report<'a> {
    pub(crate) ack: Ack,
    pub(crate) inputs: Option<Inputs<'a>>,
}

impl<'a> Report<'a> {
    pub(crate) fn write(&self, out: &mut Writer) {
        let datagrams =
            self.ack.datagrams.map_or(0, |it| HAS_DATAGRAMS | if it.is_unread { UNREAD } else { 0 });
        out.u8(datagrams | self.inputs.map_or(0, |_| HAS_INPUTS));
        out.array(self.ack.message_tick.to_le_bytes());
        if let Some(Received { newest, missing, .. }) = self.ack.datagrams {
            out.array(newest.to_le_bytes());
            out.varint(missing);
        }
        if let Some(Inputs { first, entries }) = self.inputs {
            out.varint(first);
            entries.write(out);
        }
    }

    #[inline]
    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        let flags = reader.u8()?;
        ensure(flags <= HAS_DATAGRAMS | HAS_INPUTS | UNREAD, "an unknown report flag")?;
        let message_tick = u32::from_le_bytes(reader.array()?);
        let datagrams = reader.when(flags & HAS_DATAGRAMS != 0, |reader| {
            let (newest, is_unread) = (u16::from_le_bytes(reader.array()?), flags & UNREAD != 0);
            Ok(Received { newest, is_unread, missing: reader.varint()? })
        })?;
        let inputs = reader.when(flags & HAS_INPUTS != 0, |reader| {
            let first = reader.varint()?;
            ensure((1..=MAX_INPUT_NUMBER).contains(&first), "an impossible input number")?;
            Ok(Inputs { first, entries: List::read(reader)? })
        })?;
        reader.finish().map(|()| Self { ack: Ack { message_tick, datagrams }, inputs })
    }
}

/// A client's reliable message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request<'a> {
    CameraHint(Option<[f64; 3]>),
    Message(&'a [u8]),
    /// It has predicted spawns with this input.
    AwaitSpawns(u64),
}

const NO_CAMERA_HINT: u8 = 0;
const CAMERA_HINT: u8 = 1;
const MESSAGE: u8 = 2;
const AWAIT_SPAWNS: u8 = 3;

impl<'a> Request<'a> {
    pub(crate) fn write(&self, out: &mut Writer) {
        match *self {
            Self::Message(bytes) => {
                out.u8(MESSAGE);
                out.blob(bytes);
            }
            Self::AwaitSpawns(input) => {
                out.u8(AWAIT_SPAWNS);
                out.varint(input);
            }
            Self::CameraHint(None) => out.u8(NO_CAMERA_HINT),
            Self::CameraHint(Some(position)) => {
                out.u8(CAMERA_HINT);
                position.into_iter().for_each(|axis| out.array(axis.to_le_bytes()));
            }
        }
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        let request = match reader.u8()? {
            MESSAGE => Self::Message(reader.body()?),
            AWAIT_SPAWNS => Self::AwaitSpawns(reader.varint()?),
            NO_CAMERA_HINT => Self::CameraHint(None),
            CAMERA_HINT => Self::CameraHint(Some(
                [reader.array()?, reader.array()?, reader.array()?].map(f64::from_le_bytes),
            )),
            _ => return Err(DecodeError::Senseless("an unknown request")),
        };
        reader.finish().map(|()| request)
    }
}
