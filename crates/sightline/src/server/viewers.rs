//! The table of viewers, and serving them in parallel.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::prefetcher::Prefetcher;
use super::viewer::{Scratch, Shared, Viewer};
use crate::error::{Error, Result};
use crate::ids::ViewerId;
use crate::interest::Profile;
use crate::send::{Acks, CHUNK, Outbox};
use crate::simd::prefetch;
use crate::world::World;

/// What taking in an ack touches. That happens on one thread, so it is kept apart and small.
#[derive(Debug, Default)]
struct AckCell {
    generation: u32,
    is_taken: bool,
    acks: Acks,
}

#[derive(Debug, Default)]
pub(super) struct Viewers {
    viewers: Vec<Option<Viewer>>,
    cells: Vec<AckCell>,
    free: Vec<u32>,
    /// One for each chunk of viewers.
    outboxes: Vec<Outbox>,
    /// As many as threads have ever worked at once.
    #[expect(clippy::vec_box, reason = "each is moved out and back for every chunk")]
    scratches: Mutex<Vec<Box<Scratch>>>,
}

impl Viewers {
    pub(super) fn insert(&mut self, profile: Profile, world: &World) -> ViewerId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.viewers.push(None);
            self.cells.push(AckCell::default());
            self.outboxes.resize_with(self.viewers.len().div_ceil(CHUNK), Outbox::default);
            self.cells.len() as u32 - 1
        });
        let cell = &mut self.cells[index as usize];
        *cell = AckCell { generation: cell.generation + 1, is_taken: true, acks: Acks::default() };
        let id = ViewerId { index, generation: cell.generation };
        self.viewers[index as usize] = Some(Viewer::new(id, profile, world));
        id
    }

    pub(super) fn remove(&mut self, id: ViewerId) -> Result<Viewer> {
        self.acks_mut(id)?;
        self.cells[id.index as usize].is_taken = false;
        self.outboxes[id.index as usize / CHUNK].discard(id);
        // An index out of generations is abandoned, so that no handle ever comes back to life.
        self.free.extend((id.generation < u32::MAX).then_some(id.index));
        self.viewers[id.index as usize].take().ok_or(Error::StaleViewer(id))
    }

    #[inline]
    pub(super) fn acks_mut(&mut self, id: ViewerId) -> Result<&mut Acks> {
        match self.cells.get_mut(id.index as usize) {
            Some(cell) if cell.is_taken && cell.generation == id.generation => Ok(&mut cell.acks),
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

    pub(super) fn outboxes(&self) -> &[Outbox] {
        &self.outboxes
    }

    pub(super) fn outbox_of(&self, id: ViewerId) -> &Outbox {
        &self.outboxes[id.index as usize / CHUNK]
    }

    /// Runs every viewer's tick. The bytes are the same on any number of threads.
    pub(super) fn serve(&mut self, shared: &Shared<'_>, counts_class_bytes: bool) {
        let scratches = || self.scratches.lock().unwrap_or_else(PoisonError::into_inner);
        let serve = |((viewers, cells), outbox): ((&mut [Option<Viewer>], &mut [AckCell]), &mut Outbox)| {
            let mut scratch = scratches().pop().unwrap_or_default();
            Prefetcher(viewers).fetch_first(&shared.frame);
            outbox.begin(&shared.frame, counts_class_bytes);

            for index in 0..cells.len() {
                cells.get(index + 2).into_iter().for_each(prefetch);
                if let [Some(viewer), rest @ ..] = &mut viewers[index..] {
                    let acks = std::mem::take(&mut cells[index].acks);
                    viewer.tick(shared, acks, Prefetcher(rest), &mut scratch, outbox);
                }
                outbox.journal.end_part(index);
            }
            scratches().push(scratch);
        };

        let (viewers, cells, outboxes) = (&mut self.viewers, &mut self.cells, &mut self.outboxes);
        if shared.frame.world.config.parallel && outboxes.len() > 1 && rayon::current_num_threads() > 1 {
            let chunks = viewers.par_chunks_mut(CHUNK).zip(cells.par_chunks_mut(CHUNK));
            chunks.zip(outboxes).with_max_len(1).for_each(serve);
        } else {
            viewers.chunks_mut(CHUNK).zip(cells.chunks_mut(CHUNK)).zip(outboxes).for_each(serve);
        }
    }
}
