//! One viewer's tick.

use std::ops::Range;

use super::courier::{self, Courier, Errand};
use super::delivery::Acks;
use super::inbox::Inbox;
use super::outbox::{Leave, Outbox};
use super::upcoming::Upcoming;
use crate::far::{self, Markers};
use crate::interest::{self, Frame, Interest, Verdict, View};
use crate::streaming::{self, Schedule};
use crate::wire::Welcome;
use crate::{DecodeError, Entity, Result, ViewerId, World};

/// Working space that viewers take turns with, one per thread.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    verdict: Verdict,
    interest: interest::Scratch,
    streaming: streaming::Scratch,
    far: far::Scratch,
    courier: courier::Scratch,
}

#[derive(Debug)]
pub(super) struct Viewer {
    pub(super) interest: Interest,
    pub(super) schedule: Schedule,
    pub(super) markers: Markers,
    /// `None` when the game has its own netcode.
    pub(super) courier: Option<Courier>,
    /// Its part of the outbox's lists.
    pub(super) entered: Range<usize>,
    pub(super) left: Range<usize>,
}

impl Viewer {
    pub(super) fn new(id: ViewerId, pawn: Option<Entity>, world: &World) -> Self {
        Self {
            interest: Interest::new(id, View::new(pawn), world.classes.len()),
            schedule: Schedule::default(),
            markers: Markers::default(),
            courier: world.config.payloads.then(|| Courier::new(world)),
            entered: 0..0,
            left: 0..0,
        }
    }

    #[inline]
    pub(super) fn id(&self) -> ViewerId {
        self.interest.identity.viewer
    }

    pub(super) fn tick(
        &mut self,
        frame: &Frame<'_>,
        welcome: &Welcome,
        (acks, upcoming): (Acks, Upcoming<'_>),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let (Self { interest, schedule, markers, courier, .. }, verdict) = (&mut *self, &mut scratch.verdict);
        out.prefetch();
        upcoming.fetch_sending(frame.world);
        let admitting = courier.as_mut().is_none_or(|courier| {
            courier.begin(frame, welcome, acks, interest, out);
            courier.is_admitting(frame.world, interest.backlog)
        });
        upcoming.fetch_interest(frame.world);
        interest.update(frame, admitting, &mut scratch.interest, verdict);
        if let Some(courier) = courier {
            let toll = courier.toll(frame.world, interest.identity.credentials, &mut scratch.courier);
            interest.admit(frame.world, verdict, toll);
        } else {
            interest.admit(frame.world, verdict, |_, _| true);
        }
        schedule.update(frame, interest, verdict, &mut scratch.streaming);
        markers.update(frame, interest, verdict, &mut scratch.far);
        upcoming.fetch_records(frame.world);
        if let Some(courier) = courier {
            let errand = Errand { frame, interest, verdict, far: &scratch.far };
            courier.deliver(&errand, (schedule, markers), &mut scratch.courier, out);
        }
        self.conclude(frame.world, verdict, out);
    }

    pub(super) fn inbox(&mut self) -> Result<&mut Inbox> {
        let courier = self
            .courier
            .as_mut()
            .ok_or(DecodeError::Senseless("this server sends no payloads, so it has no clients"))?;
        Ok(courier.inbox.get_or_insert_default())
    }

    /// How many held entities are not sent on every tick.
    pub(super) fn limited(&self) -> usize {
        let blocks = self.interest.held.blocks().iter().enumerate();
        blocks
            .map(|(index, block)| (block.occupied & self.schedule.limited(index)).count_ones() as usize)
            .sum()
    }

    /// Lists the enters and leaves for the host, and lets the leavers go.
    #[inline]
    fn conclude(&mut self, world: &World, verdict: &Verdict, out: &mut Outbox) {
        self.entered = out.entered.len()..out.entered.len() + verdict.entrants.len();
        self.left = out.left.len()..out.left.len() + verdict.leaves.len();
        out.entered.extend(verdict.entrants.iter().map(|entrant| world.handle(entrant.row)));
        out.left.extend(verdict.leaves.iter().map(|&(slot, reason)| {
            let row = self.interest.held.row(slot);
            Leave { entity: world.handle(row), net_id: world.net_ids[row.index()], reason }
        }));
        self.interest.release(verdict, self.courier.is_some());

        out.stats.viewers += 1;
        out.stats.passes += u64::from(verdict.had_pass);
        out.stats.held += self.interest.held.len() as u64;
        out.stats.enters += verdict.entrants.len() as u64;
        out.stats.leaves += verdict.leaves.len() as u64;
    }
}
