//! The crowd's bytes: the runs of pages in a datagram, and the records in a message.

mod page;

pub(crate) use self::page::{
    ALL_LANES, FACING_BITS, LANES, MAX_PAGE_SIZE, MAX_TELEPORTS, PRECISION, Page, WireFigure,
};
use super::{Decoded, Reader, Writer, ensure};
use crate::error::DecodeError;
use crate::ids::{ClassId, NetId};

/// Pages in a row that are known to parse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pages<'a>(pub(crate) &'a [u8]);

impl<'a> Pages<'a> {
    fn parse(bytes: &'a [u8]) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        while reader.remaining() > 0 {
            Page::read(&mut reader)?;
        }
        Ok(Self(bytes))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Page> + 'a {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || Page::read(&mut reader).ok())
    }
}

/// What a reliable message says of the crowd.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CrowdRecord<'a> {
    /// The viewer no longer reads a roster.
    Close {
        subscription: u64,
    },
    /// The client has every page as of so many ticks ago.
    Horizon {
        age: u64,
    },
    Arrivals {
        subscription: u64,
        class: ClassId,
        pages: Pages<'a>,
    },
    Departure(Departure),
    /// The replica or marker that this message removes has missed a teleport, so its figure doesn't go on from it.
    Jump {
        net_id: NetId,
    },
}

/// A figure that clients must stop drawing where they have it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Departure {
    pub(crate) net_id: NetId,
    /// Whether it goes on somewhere else, which they snap to.
    pub(crate) is_jump: bool,
}

impl<'a> CrowdRecord<'a> {
    pub(super) fn flags(&self) -> u8 {
        match self {
            Self::Close { .. } => 0,
            Self::Horizon { .. } => 1,
            Self::Arrivals { .. } => 2,
            Self::Departure(departure) => 3 + u8::from(departure.is_jump),
            Self::Jump { .. } => 5,
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        match *self {
            Self::Close { subscription } => out.varint(subscription),
            Self::Horizon { age } => out.varint(age),
            Self::Arrivals { subscription, class, pages } => {
                out.varint(subscription);
                out.u8(class.0);
                out.blob(pages.0);
            }
            Self::Departure(Departure { net_id, .. }) | Self::Jump { net_id } => out.varint(net_id.get()),
        }
    }

    pub(super) fn read(flags: u8, reader: &mut Reader<'a>) -> Decoded<Self> {
        Ok(match flags {
            0 => Self::Close { subscription: reader.varint()? },
            1 => Self::Horizon { age: reader.varint()? },
            2 => Self::Arrivals {
                subscription: reader.varint()?,
                class: ClassId(reader.u8()?),
                pages: Pages::parse(reader.blob()?)?,
            },
            3 | 4 => Self::Departure(Departure { net_id: reader.net_id()?, is_jump: flags == 4 }),
            5 => Self::Jump { net_id: reader.net_id()? },
            _ => return Err(DecodeError::Senseless("an unknown record")),
        })
    }
}

/// Which page of the crowd, in one viewer's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PageId {
    /// Counts the rosters that the viewer has read. None is used twice.
    pub(crate) subscription: u64,
    pub(crate) index: u32,
}

/// What comes before consecutive pages of one roster. Their count is its last byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) first: PageId,
    pub(crate) class: ClassId,
}

impl Run {
    #[inline]
    pub(crate) fn write(self, out: &mut Writer) {
        out.varint(self.first.subscription);
        out.varint(self.first.index.into());
        out.array([self.class.0, 0]);
    }

    /// Reads runs to the end of `reader`.
    pub(super) fn walk(mut reader: Reader<'_>, mut visit: impl FnMut(PageId, ClassId, &Page)) -> Decoded<()> {
        while reader.remaining() > 0 {
            let (subscription, first) = (reader.varint()?, reader.number::<u32>()?);
            let [class, count] = reader.array()?;
            ensure(first.checked_add(count.into()).is_some(), "a page past the last")?;
            for index in first..first + u32::from(count) {
                visit(PageId { subscription, index }, ClassId(class), &Page::read(&mut reader)?);
            }
        }
        Ok(())
    }
}
