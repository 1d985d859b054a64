//! A page of figures, as bits.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use crate::error::DecodeError;
use crate::ids::NetId;
use crate::slots::lanes;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::{Decoded, Reader, nearest};

/// The figures on a page. With more, the largest page would not fit the smallest datagram.
pub(crate) const LANES: usize = 16;
pub(crate) const ALL_LANES: u64 = (1 << LANES) - 1;
/// The most bytes that a server's page takes.
pub(crate) const MAX_PAGE_SIZE: usize = 480;
pub(crate) const PRECISION: RangeInclusive<f64> = 0.0625..=16.0;
pub(crate) const FACING_BITS: u32 = 4;
/// Counts of teleports go round from this to 1.
pub(crate) const MAX_TELEPORTS: u8 = 3;
const WIDTH_BITS: u32 = 5;
/// The axes that each of a page's two widths is for: the ground plane, and height.
const AXES: [&[usize]; 2] = [&[0, 2], &[1]];

/// All that is sent of one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WireFigure {
    pub(crate) net_id: NetId,
    /// The root carrier that it moves with. `steps` are then from that, along the world's axes.
    pub(crate) carrier: Option<NetId>,
    pub(crate) steps: [i32; 3],
    pub(crate) look: u16,
    pub(crate) facing: u8,
    /// A change to anything but 0 is a teleport.
    pub(crate) teleports: u8,
}

impl WireFigure {
    const BLANK: Self =
        Self { net_id: NetId::FIRST, carrier: None, steps: [0; 3], look: 0, facing: 0, teleports: 0 };

    pub(crate) fn yaw(&self) -> f32 {
        nearest(0, self.facing.into(), FACING_BITS) as f32 * (TAU / (1 << FACING_BITS) as f32)
    }

    /// Its columns, for a page that has the whole of it. The carrier's comes last, since only riders have it.
    fn columns(&self) -> [i64; 8] {
        let ([x, y, z], carrier) = (self.steps.map(i64::from), self.carrier.map_or(0, NetId::get));
        let [look, facing, teleports] = [self.look, self.facing.into(), self.teleports.into()].map(i64::from);
        [self.net_id.get() as i64, x, y, z, look, facing, teleports, carrier as i64]
    }

    fn from_columns([net_id, x, y, z, look, facing, teleports, carrier]: [i64; 8]) -> Decoded<Self> {
        Ok(Self {
            net_id: NetId::new(net_id as u64).ok_or(DecodeError::Senseless("a net id of 0"))?,
            carrier: NetId::new(carrier as u64),
            steps: [narrow(x)?, narrow(y)?, narrow(z)?],
            look: narrow(look)?,
            facing: narrow(facing)?,
            teleports: narrow(teleports)?,
        })
    }
}

fn narrow<T: TryFrom<i64>>(number: i64) -> Decoded<T> {
    T::try_from(number).map_err(|_| DecodeError::Senseless("a number too large for its field"))
}

/// What has changed on a page since some tick. It is right for a client that has the page as of then or any
/// later tick, so it doesn't matter which others were lost. The sets are bitmaps of lanes.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    pub(crate) occupied: u64,
    /// Those that are not at rest.
    pub(crate) moving: u64,
    /// Those that are sent whole. The sets below are of the others.
    pub(crate) whole: u64,
    /// Those with the low bits of a new position: in the ground plane, and in height.
    pub(crate) moved: [u64; 2],
    pub(crate) widths: [u32; 2],
    pub(crate) turned: u64,
    pub(crate) restyled: u64,
    pub(crate) figures: [WireFigure; LANES],
}

impl Default for Page {
    fn default() -> Self {
        let (occupied, moving, whole, moved, widths, turned, restyled) = Default::default();
        Self { occupied, moving, whole, moved, widths, turned, restyled, figures: [WireFigure::BLANK; LANES] }
    }
}

impl Page {
    /// A page of up to [`LANES`] whole figures, each with whether it is moving.
    pub(crate) fn of(figures: impl IntoIterator<Item = (WireFigure, bool)>) -> Self {
        let mut page = Self::default();
        for (lane, (figure, is_moving)) in figures.into_iter().enumerate() {
            page.figures[lane] = figure;
            page.occupied |= 1 << lane;
            page.moving |= u64::from(is_moving) << lane;
        }
        Self { whole: page.occupied, ..page }
    }

    /// A lane's figure, given what the client had there.
    pub(crate) fn figure(&self, lane: usize, former: Option<WireFigure>) -> Option<WireFigure> {
        let (has, sent) = (|set: u64| set >> lane & 1 == 1, self.figures[lane]);
        if has(self.whole) {
            return Some(sent);
        }
        let mut figure = former.filter(|_| has(self.occupied))?;
        for part in (0..AXES.len()).filter(|&part| has(self.moved[part])) {
            for &axis in AXES[part] {
                let steps = &mut figure.steps[axis];
                *steps = nearest((*steps).into(), sent.steps[axis] as u64, self.widths[part]) as i32;
            }
        }
        figure.facing = if has(self.turned) { sent.facing } else { figure.facing };
        figure.look = if has(self.restyled) { sent.look } else { figure.look };
        Some(figure)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let (mut out, figures, others) = (BitWriter::new(out), &self.figures, self.occupied & !self.whole);
        out.subset(self.occupied, ALL_LANES, LANES as u32);
        out.subset(self.moving, self.occupied, LANES as u32);
        out.subset(self.whole, self.occupied, LANES as u32);
        if self.whole != 0 {
            // Riders' positions are near zero wherever the page is, so they have columns of their own.
            let riders =
                lanes(self.whole).map(|lane| u64::from(figures[lane].carrier.is_some()) << lane).sum();
            out.subset(riders, self.whole, LANES as u32);
            let rows = figures.map(|figure| figure.columns());
            for (group, columns) in [(self.whole & !riders, 7), (riders, 8)] {
                (0..columns).for_each(|column| out.column(lanes(group).map(|lane| rows[lane][column])));
            }
        }
        for (part, axes) in AXES.into_iter().enumerate() {
            out.subset(self.moved[part], others, LANES as u32);
            if self.moved[part] != 0 {
                out.bits((self.widths[part] - 1).into(), WIDTH_BITS);
            }
            for lane in lanes(self.moved[part]) {
                axes.iter().for_each(|&axis| out.bits(figures[lane].steps[axis] as u64, self.widths[part]));
            }
        }
        out.subset(self.turned, others, LANES as u32);
        lanes(self.turned).for_each(|lane| out.bits(figures[lane].facing.into(), FACING_BITS));
        out.subset(self.restyled, others, LANES as u32);
        out.column(lanes(self.restyled).map(|lane| figures[lane].look.into()));
        out.finish();
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let (mut bits, mut page) = (BitReader::new(reader), Self::default());
        page.occupied = bits.subset(ALL_LANES, LANES as u32)?;
        page.moving = bits.subset(page.occupied, LANES as u32)?;
        page.whole = bits.subset(page.occupied, LANES as u32)?;
        if page.whole != 0 {
            let (riders, mut rows) = (bits.subset(page.whole, LANES as u32)?, [[0; 8]; LANES]);
            for (group, columns) in [(page.whole & !riders, 7), (riders, 8)] {
                (0..columns)
                    .try_for_each(|column| bits.column(lanes(group), |lane, it| rows[lane][column] = it))?;
            }
            for lane in lanes(page.whole) {
                page.figures[lane] = WireFigure::from_columns(rows[lane])?;
            }
        }
        let others = page.occupied & !page.whole;
        for (part, axes) in AXES.into_iter().enumerate() {
            page.moved[part] = bits.subset(others, LANES as u32)?;
            if page.moved[part] != 0 {
                page.widths[part] = bits.bits(WIDTH_BITS)? as u32 + 1;
            }
            for lane in lanes(page.moved[part]) {
                for &axis in axes {
                    page.figures[lane].steps[axis] = bits.bits(page.widths[part])? as i32;
                }
            }
        }
        page.turned = bits.subset(others, LANES as u32)?;
        for lane in lanes(page.turned) {
            page.figures[lane].facing = bits.bits(FACING_BITS)? as u8;
        }
        page.restyled = bits.subset(others, LANES as u32)?;
        bits.column(lanes(page.restyled), |lane, look| page.figures[lane].look = look as u16)?;
        Ok(page)
    }
}
