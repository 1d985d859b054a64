//! Counted lists that stay in their encoded form, so that the server can copy them and the client can
//! check them without allocating.

use std::marker::PhantomData;

use super::{Decoded, Reader, Writer, ensure};
use crate::attribute::{Attribute, AttributeId};
use crate::time::{ServerTime, Tick};

pub(crate) const MAX_ATTRIBUTES: usize = 1024;
/// Of a component, an event or a client's message.
pub(crate) const MAX_BODY_SIZE: usize = 16 << 10;
pub(crate) const MAX_INPUT_SIZE: usize = 255;

pub(crate) trait Element<'a>: Sized {
    const MAX_COUNT: usize;

    fn write(&self, out: &mut Writer);
    fn read(reader: &mut Reader<'a>) -> Decoded<Self>;
}

#[derive(Debug, PartialEq)]
pub(crate) struct List<'a, T> {
    count: usize,
    bytes: &'a [u8],
    element: PhantomData<T>,
}

impl<T> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<'_, T> {}

impl<'a, T: Element<'a>> List<'a, T> {
    pub(crate) const EMPTY: Self = Self { count: 0, bytes: &[], element: PhantomData };

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The bytes of its elements.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut reader = Reader::new(self.bytes);
        (0..self.count).map_while(move |_| T::read(&mut reader).ok())
    }

    #[inline]
    pub(crate) fn write(&self, out: &mut Writer) {
        out.varint(self.count as u64);
        out.bytes(self.bytes);
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let count = reader.number()?;
        ensure(count <= T::MAX_COUNT, "a list that is too long")?;
        let mut start = *reader;
        (0..count).try_for_each(|_| T::read(reader).map(drop))?;
        Ok(Self { count, bytes: start.bytes(start.remaining() - reader.remaining())?, element: PhantomData })
    }
}

/// A place between two elements of a [`ListBuffer`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct ListMark {
    count: usize,
    len: usize,
}

/// Where a list is put together.
#[derive(Debug, Default)]
pub(crate) struct ListBuffer {
    count: usize,
    bytes: Writer,
}

impl ListBuffer {
    pub(crate) fn clear(&mut self) {
        self.count = 0;
        self.bytes.truncate(0);
    }

    pub(crate) fn push<'e>(&mut self, element: &impl Element<'e>) {
        self.count += 1;
        element.write(&mut self.bytes);
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.written()
    }

    pub(crate) fn mark(&self) -> ListMark {
        ListMark { count: self.count, len: self.bytes.len() }
    }

    pub(crate) fn between<T>(&self, start: ListMark, end: ListMark) -> List<'_, T> {
        List {
            count: end.count - start.count,
            bytes: &self.bytes()[start.len..end.len],
            element: PhantomData,
        }
    }

    pub(crate) fn list<T>(&self) -> List<'_, T> {
        List { count: self.count, bytes: self.bytes(), element: PhantomData }
    }
}

pub(crate) type SheetEntry = (AttributeId, Attribute);

impl Element<'_> for SheetEntry {
    const MAX_COUNT: usize = MAX_ATTRIBUTES;

    #[inline]
    fn write(&self, out: &mut Writer) {
        let (AttributeId(id), Attribute { value, modifier }) = *self;
        out.varint(u64::from(id) << 1 | u64::from(modifier != 0));
        out.zigzag(value.into());
        if modifier != 0 {
            out.zigzag(modifier.into());
        }
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let head = reader.varint()?;
        let (value, modifier) = (reader.zigzag()?, if head & 1 == 1 { reader.zigzag()? } else { 0 });
        let fits = u32::try_from(head >> 1).is_ok()
            && i32::try_from(value).is_ok()
            && i32::try_from(modifier).is_ok();
        ensure(fits, "an attribute of more than 32 bits")?;
        Ok((AttributeId((head >> 1) as u32), Attribute { value: value as i32, modifier: modifier as i32 }))
    }
}

pub(crate) type ComponentEntry<'a> = (u8, &'a [u8]);

impl<'a> Element<'a> for ComponentEntry<'a> {
    const MAX_COUNT: usize = 256;

    fn write(&self, out: &mut Writer) {
        out.u8(self.0);
        out.blob(self.1);
    }

    fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        Ok((reader.u8()?, reader.body()?))
    }
}

/// What a client was showing when its player gave an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewTime {
    pub(crate) render_time: ServerTime,
    /// The tick of the newest message that it had, which says what had entered and what had left.
    pub(crate) message_tick: Tick,
}

pub(crate) type InputEntry<'a> = (ViewTime, &'a [u8]);

impl<'a> Element<'a> for InputEntry<'a> {
    const MAX_COUNT: usize = 32;

    fn write(&self, out: &mut Writer) {
        let ViewTime { render_time, message_tick } = self.0;
        out.zigzag(render_time.0);
        out.zigzag((message_tick.0 as i64).wrapping_sub(render_time.whole_ticks()));
        out.blob(self.1);
    }

    fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let render_time = ServerTime(reader.zigzag()?);
        let message_tick = Tick(reader.zigzag()?.wrapping_add(render_time.whole_ticks()) as u64);
        let bytes = reader.blob()?;
        ensure(bytes.len() <= MAX_INPUT_SIZE, "an input that is too large")?;
        Ok((ViewTime { render_time, message_tick }, bytes))
    }
}
