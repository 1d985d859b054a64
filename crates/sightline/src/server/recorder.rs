//! The tapes of the viewers that are recorded, and the clips that are to be cut from them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::tape::{Studio, Tape};
use super::viewer::Shared;
use super::viewers::Viewers;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::ids::ViewerId;
use crate::wire::clip::Clip;

/// Tapes are recorded in chunks of this many, each by one thread.
const CHUNK: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Recorder {
    /// In order of subject.
    tapes: Vec<Tape>,
    /// By recipient, the subject and the ticks of each clip that the next tick cuts.
    orders: BTreeMap<ViewerId, Vec<(ViewerId, u64)>>,
    #[expect(clippy::vec_box, reason = "each is moved out and back for every chunk")]
    studios: Mutex<Vec<Box<Studio>>>,
}

impl Recorder {
    /// A length of 0 ends the recording. What was recorded with private values never gets into a clip without them.
    pub(super) fn set(
        &mut self,
        subject: ViewerId,
        seconds: f64,
        with_private: bool,
        config: &Config,
    ) -> Result<()> {
        let length = ticks_in(seconds, config)?;
        match (self.search(subject), length) {
            (Ok(at), 0) => _ = self.tapes.remove(at),
            (Err(_), 0) => {}
            (Ok(at), _) if self.tapes[at].has_private() == with_private => self.tapes[at].length = length,
            (Ok(at), _) => self.tapes[at] = Tape::new(subject, length, with_private),
            (Err(at), _) => self.tapes.insert(at, Tape::new(subject, length, with_private)),
        }
        Ok(())
    }

    /// A suspended viewer has come back under a new handle. Its recording starts afresh.
    pub(super) fn rename(&mut self, former: ViewerId, new: ViewerId) {
        if let Ok(at) = self.search(former) {
            let tape = self.tapes.remove(at);
            let at = self.tapes.partition_point(|tape| tape.subject < new);
            self.tapes.insert(at, Tape::new(new, tape.length, tape.has_private()));
        }
    }

    pub(super) fn cut(&self, subject: ViewerId, seconds: f64, config: &Config) -> Result<Clip> {
        self.cut_ticks(subject, ticks_in(seconds, config)?, config).ok_or(Error::NotRecorded(subject))
    }

    pub(super) fn order(
        &mut self,
        to: ViewerId,
        subject: ViewerId,
        seconds: f64,
        config: &Config,
    ) -> Result<()> {
        let ticks = ticks_in(seconds, config)?;
        self.search(subject).map_err(|_| Error::NotRecorded(subject))?;
        self.orders.entry(to).or_default().push((subject, ticks));
        Ok(())
    }

    /// How many clips the next tick cuts for a viewer.
    pub(super) fn ordered_for(&self, viewer: ViewerId) -> usize {
        self.orders.get(&viewer).map_or(0, Vec::len)
    }

    /// Before the viewers' turns: records this tick, queues the clips that end with it, and forgets those who are gone.
    pub(super) fn tick(
        &mut self,
        shared: &Shared<'_>,
        viewers: &mut Viewers,
        is_suspended: impl Fn(ViewerId) -> bool,
    ) {
        self.record(shared, viewers);
        let (config, mut cut) = (&shared.frame.world.config, BTreeMap::new());
        for (to, orders) in std::mem::take(&mut self.orders) {
            let Some(sender) = viewers.get_mut(to).ok().and_then(|it| it.sender.as_mut()) else { continue };
            for order @ (subject, ticks) in orders {
                let clip = cut.entry(order).or_insert_with(|| self.cut_ticks(subject, ticks, config));
                clip.iter().for_each(|clip| sender.clips.push(clip.clone()));
            }
        }
        self.tapes.retain_mut(|tape| {
            let is_here = viewers.get(tape.subject).is_ok();
            if !is_here {
                tape.erase();
            }
            is_here || is_suspended(tape.subject)
        });
    }

    fn record(&mut self, shared: &Shared<'_>, viewers: &Viewers) {
        let studios = || self.studios.lock().unwrap_or_else(PoisonError::into_inner);
        let record = |tapes: &mut [Tape]| {
            let mut studio = studios().pop().unwrap_or_default();
            for tape in tapes {
                if let Ok(subject) = viewers.get(tape.subject) {
                    tape.record(&subject.profile, shared, &mut studio);
                }
            }
            studios().push(studio);
        };
        if shared.frame.world.config.parallel && self.tapes.len() > CHUNK {
            self.tapes.par_chunks_mut(CHUNK).for_each(record);
        } else {
            self.tapes.chunks_mut(CHUNK).for_each(record);
        }
    }

    fn cut_ticks(&self, subject: ViewerId, ticks: u64, config: &Config) -> Option<Clip> {
        self.tapes[self.search(subject).ok()?].cut(ticks, config.tick_rate.into())
    }

    fn search(&self, subject: ViewerId) -> Result<usize, usize> {
        self.tapes.binary_search_by_key(&subject, |tape| tape.subject)
    }
}

fn ticks_in(seconds: f64, config: &Config) -> Result<u64> {
    Clip::check_seconds(seconds)?;
    Ok((seconds * f64::from(config.tick_rate)).ceil() as u64)
}
