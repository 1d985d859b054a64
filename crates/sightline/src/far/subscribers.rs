//! Those whom a far publisher serves, and where they look from.

use super::exit_radius;
use crate::error::{Error, Result};
use crate::far_entry::FarState;
use crate::focus::Vantage;
use crate::ids::{Scope, Subscriber};
use crate::pose::check_position;

/// The most subscribers that one [`FarPublisher`](crate::FarPublisher) serves: one for each bit of a mask.
pub const MAX_SUBSCRIBERS: usize = u64::BITS as usize;

/// A place that a subscriber looks from, in a scope's absolute coordinates. For a viewer aboard a carrier
/// that is its pawn's [`world_pose`](crate::World::world_pose).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FarFocus {
    scope: Scope,
    vantage: Vantage,
}

impl FarFocus {
    /// A point.
    pub fn point(scope: Scope, position: [f64; 3]) -> Self {
        Self::cuboid(scope, position, position)
    }

    /// An axis-aligned box, given by two opposite corners. One can stand for a whole crowd of viewers.
    pub fn cuboid(scope: Scope, corner: [f64; 3], opposite: [f64; 3]) -> Self {
        let (mut min, mut max) = (corner, opposite);
        for (low, high) in min.iter_mut().zip(&mut max).filter(|(low, high)| low > high) {
            std::mem::swap(low, high);
        }
        Self { scope, vantage: Vantage { min, max, scale: 1.0 } }
    }
}

#[derive(Debug, Default)]
pub(super) struct Subscribers {
    taken: u64,
    /// By bit, each sorted by scope.
    foci: Vec<Vec<FarFocus>>,
}

impl Subscribers {
    pub(super) fn add(&mut self) -> Result<Subscriber> {
        let free = self.taken.trailing_ones() as usize;
        Error::check_limit("subscribers of one far publisher", free + 1, MAX_SUBSCRIBERS)?;
        self.foci.resize_with(self.foci.len().max(free + 1), Vec::new);
        self.taken |= 1 << free;
        Ok(Subscriber(free as u8))
    }

    pub(super) fn remove(&mut self, subscriber: Subscriber) -> Result<()> {
        self.foci_of(subscriber)?.clear();
        self.taken &= !subscriber.bit();
        Ok(())
    }

    /// Says whether they differ from those that it had.
    pub(super) fn set_foci(&mut self, subscriber: Subscriber, foci: &[FarFocus]) -> Result<bool> {
        foci.iter()
            .try_for_each(|focus| check_position(focus.vantage.min).and(check_position(focus.vantage.max)))?;
        let mut sorted = foci.to_vec();
        sorted.sort_by_key(|focus| focus.scope);
        let kept = self.foci_of(subscriber)?;
        Ok(std::mem::replace(kept, sorted) != *kept)
    }

    /// The mask of those who should hold an entity that `holders` hold now.
    pub(super) fn matching(&self, state: &FarState, holders: u64, exit_margin: f64) -> u64 {
        let wants = |bit: u64, foci: &[FarFocus]| {
            let held = holders & bit != 0;
            let radius = if held { exit_radius(state.radius, exit_margin) } else { state.radius };
            foci[foci.partition_point(|focus| focus.scope < state.scope)..]
                .iter()
                .take_while(|focus| focus.scope == state.scope)
                .any(|focus| focus.vantage.distance_squared(state.pose.position) <= (radius * radius) as f32)
        };
        let bits = self.foci.iter().enumerate().map(|(index, foci)| (1 << index, foci));
        bits.filter(|(bit, foci)| wants(*bit, foci)).fold(0, |mask, (bit, _)| mask | bit)
    }

    fn foci_of(&mut self, subscriber: Subscriber) -> Result<&mut Vec<FarFocus>> {
        let foci = self.foci.get_mut(usize::from(subscriber.0));
        foci.filter(|_| self.taken & subscriber.bit() != 0).ok_or(Error::StaleSubscriber(subscriber))
    }
}
