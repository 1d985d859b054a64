//! The table of viewers, and the handles into it.

use super::delivery::Acks;
use super::viewer::Viewer;
use crate::{Error, Result, ViewerId};

/// Viewers are served in shards of this many, each by one thread into one buffer.
pub(super) const SHARD: usize = 64;

/// What taking in an ack touches. That happens on one thread, so it is kept apart and small.
#[derive(Debug, Default)]
pub(super) struct Seat {
    generation: u32,
    taken: bool,
    pub(super) acks: Acks,
}

#[derive(Debug, Default)]
pub(super) struct Viewers {
    viewers: Vec<Option<Viewer>>,
    seats: Vec<Seat>,
    free: Vec<u32>,
}

impl Viewers {
    pub(super) fn insert(&mut self, create: impl FnOnce(ViewerId) -> Viewer) -> ViewerId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.viewers.push(None);
            self.seats.push(Seat::default());
            self.seats.len() as u32 - 1
        });
        let seat = &mut self.seats[index as usize];
        *seat = Seat { generation: seat.generation + 1, taken: true, acks: Acks::default() };
        let id = ViewerId { index, generation: seat.generation };
        self.viewers[index as usize] = Some(create(id));
        id
    }

    pub(super) fn remove(&mut self, id: ViewerId) -> Result<Viewer> {
        self.seat_mut(id)?.taken = false;
        // A seat out of generations is abandoned, so that no handle ever comes back to life.
        if id.generation < u32::MAX {
            self.free.push(id.index);
        }
        self.viewers[id.index as usize].take().ok_or(Error::StaleViewer(id))
    }

    #[inline]
    pub(super) fn seat_mut(&mut self, id: ViewerId) -> Result<&mut Seat> {
        match self.seats.get_mut(id.index as usize) {
            Some(seat) if seat.taken && seat.generation == id.generation => Ok(seat),
            _ => Err(Error::StaleViewer(id)),
        }
    }

    pub(super) fn get(&self, id: ViewerId) -> Result<&Viewer> {
        let viewer = self.viewers.get(id.index as usize).and_then(Option::as_ref);
        viewer.filter(|viewer| viewer.id() == id).ok_or(Error::StaleViewer(id))
    }

    pub(super) fn get_mut(&mut self, id: ViewerId) -> Result<&mut Viewer> {
        let viewer = self.viewers.get_mut(id.index as usize).and_then(Option::as_mut);
        viewer.filter(|viewer| viewer.id() == id).ok_or(Error::StaleViewer(id))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Viewer> {
        self.viewers.iter().flatten()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Viewer> {
        self.viewers.iter_mut().flatten()
    }

    pub(super) fn shards(&self) -> usize {
        self.viewers.len().div_ceil(SHARD)
    }

    pub(super) fn columns_mut(&mut self) -> (&mut [Option<Viewer>], &mut [Seat]) {
        (&mut self.viewers, &mut self.seats)
    }
}
