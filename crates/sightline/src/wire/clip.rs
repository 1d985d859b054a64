//! A clip: the payloads of one viewer from its welcome on, each with its tick.

use std::fmt;
use std::sync::Arc;

use super::{Channel, Decoded, Reader, Writer, ensure, ensure_size};
use crate::error::{Error, Result};

pub(crate) const MAX_CLIP_SIZE: usize = 2 << 20;
/// More than a recording has at any tick rate.
const MAX_CLIP_TICKS: u64 = 1 << 17;

/// Some seconds of what one viewer saw, for [`Client::playing`](crate::Client::playing). Clones share its bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Clip(Arc<[u8]>);

impl Clip {
    /// A clip from its [`bytes`](Self::bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::checked(bytes)?)
    }

    /// Its bytes. They are payloads, so only a client of the same [`PROTOCOL_VERSION`](crate::PROTOCOL_VERSION) plays them.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Refuses a length that no recording or clip can have: one that is not from 0 to 30 s.
    pub fn check_seconds(seconds: f64) -> Result<()> {
        Error::check_value("the length of a clip", seconds, (0.0..=30.0).contains(&seconds), "from 0 to 30 s")
    }

    /// `entries` were written by [`Entry::write`], and none is later than `span.last`.
    pub(crate) fn new(span: Span, entries: &[u8]) -> Self {
        let mut header = Writer::default();
        header.varint(span.first);
        header.varint(span.last);
        Self(header.written().iter().chain(entries).copied().collect())
    }

    pub(crate) fn checked(bytes: &[u8]) -> Decoded<Self> {
        ensure_size(bytes, MAX_CLIP_SIZE)?;
        let (mut reader, mut tick) = (Reader::new(bytes), 0);
        let span = Span::read(&mut reader)?;
        while reader.remaining() > 0 {
            tick += Entry::read(&mut reader)?.ticks_since_last;
            ensure(tick <= span.last, "a payload from after its clip's end")?;
        }
        Ok(Self(bytes.into()))
    }

    /// The ticks that it shows, and where its first entry starts.
    pub(crate) fn header(&self) -> (Span, usize) {
        let mut reader = Reader::new(&self.0);
        (Span::read(&mut reader).unwrap_or_default(), self.0.len() - reader.remaining())
    }

    /// The entry that starts `at`, unless that is the end, and where the next one does.
    pub(crate) fn entry(&self, at: usize) -> Option<(Entry<'_>, usize)> {
        let mut reader = Reader::new(&self.0[at..]);
        Some((Entry::read(&mut reader).ok()?, self.0.len() - reader.remaining()))
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clip({} bytes)", self.0.len())
    }
}

/// The ticks that a clip shows, counted from that of its first payload. Earlier payloads only set the scene.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl Span {
    pub(crate) const MAX_SIZE: usize = 6;

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let (first, last) = (reader.varint()?, reader.varint()?);
        ensure(first <= last && last <= MAX_CLIP_TICKS, "a clip of an impossible length")?;
        Ok(Self { first, last })
    }
}

/// One payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    pub(crate) ticks_since_last: u64,
    pub(crate) channel: Channel,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The most that it adds to its payload.
    pub(crate) const MAX_OVERHEAD: usize = 8;

    pub(crate) fn write(&self, out: &mut Writer) {
        out.varint(2 * self.ticks_since_last + u64::from(self.channel == Channel::Unreliable));
        out.blob(self.bytes);
    }

    fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let head = reader.varint()?;
        let channel = if head % 2 == 1 { Channel::Unreliable } else { Channel::Reliable };
        Ok(Self { ticks_since_last: head / 2, channel, bytes: reader.blob()? })
    }
}
