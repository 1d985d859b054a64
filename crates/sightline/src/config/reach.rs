//! How far a class is seen in the crowd, and the regions that the crowd is read by.

use crate::focus::Vantage;
use crate::pose::WORLD_EXTENT;

/// In smaller regions, walkers who cross borders would cost as much as their poses.
const SMALLEST_REGION: f64 = 128.0;
/// A figure stays in its region until it is this share of a side outside, so pacing along a border is free.
const SLACK: f64 = 0.125;

/// A cube, by the multiple of its side that it is centred on: x, z and then y, the order in which they are searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Region(pub(crate) [i32; 3]);

/// One class's crowd radius, and the regions that follow from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(crate) radius: f64,
    side: f64,
}

impl Reach {
    pub(crate) fn new(radius: f64) -> Self {
        Self { radius, side: ((radius / 2.0).max(SMALLEST_REGION).ceil() as u64).next_power_of_two() as f64 }
    }

    /// How far away a region that a viewer reads already may be.
    pub(crate) fn exit_radius(&self) -> f64 {
        self.radius + SLACK * self.side
    }

    /// Whether a figure of the region can be within `metres` of one of `vantages`.
    pub(crate) fn is_within(&self, region: Region, vantages: &[Vantage], metres: f64) -> bool {
        let (centre, half) = (self.centre(region), self.half());
        let squared = |vantage: &Vantage| {
            let nearest = vantage.nearest_to(centre);
            (0..3).map(|axis| ((nearest[axis] - centre[axis]).abs() - half).max(0.0).powi(2)).sum::<f64>()
        };
        vantages.iter().any(|vantage| squared(vantage) <= metres * metres)
    }

    pub(crate) fn region_at(&self, [x, y, z]: [f64; 3]) -> Region {
        Region([x, z, y].map(|metres| (metres / self.side).round() as i32))
    }

    #[inline]
    pub(crate) fn keeps(&self, region: Region, position: [f64; 3]) -> bool {
        let centre = self.centre(region);
        (0..3).all(|axis| (position[axis] - centre[axis]).abs() <= self.half())
    }

    /// The first and the last of the regions that may have figures within `metres` of the box from `min` to `max`.
    pub(crate) fn around(&self, [min, max]: [[f64; 3]; 2], metres: f64) -> [Region; 2] {
        let metres = metres.min(2.0 * WORLD_EXTENT) + SLACK * self.side;
        [min.map(|it| it - metres), max.map(|it| it + metres)].map(|it| self.region_at(it))
    }

    /// The lowest and the highest corner of where a region's figures can be.
    pub(crate) fn bounds(&self, region: Region) -> [[f64; 3]; 2] {
        [-self.half(), self.half()].map(|offset| self.centre(region).map(|it| it + offset))
    }

    fn centre(&self, Region([x, z, y]): Region) -> [f64; 3] {
        [x, y, z].map(|multiple| f64::from(multiple) * self.side)
    }

    fn half(&self) -> f64 {
        (0.5 + SLACK) * self.side
    }
}
