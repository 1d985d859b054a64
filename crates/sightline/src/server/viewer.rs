//! One viewer's tick.

use std::ops::Range;

use super::inbox::Inbox;
use super::prefetcher::Prefetcher;
use crate::crowd::{self, Feed};
use crate::error::{DecodeError, Result};
use crate::far::{self, Markers};
use crate::ids::ViewerId;
use crate::interest::{self, Authorizer, ChainMemos, Identity, Interest, InterestDiff, Profile, Viewpoint};
use crate::publish::Frame;
use crate::send::{self, Acks, Leave, Outbox, Outgoing, Sender};
use crate::sight::{Lookout, Watch};
use crate::streaming::{self, Schedule};
use crate::wire::uplink::Inputs;
use crate::world::World;

/// What all viewers share in one tick.
pub(super) struct Shared<'a> {
    pub(super) frame: Frame<'a>,
    pub(super) authorizer: Option<&'a Authorizer>,
    /// Whether every viewer re-tests all that it holds.
    pub(super) revalidate: bool,
}

/// Working space that viewers take turns with, one per thread.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    memos: ChainMemos,
    interest: interest::Scratch,
    streaming: streaming::Scratch,
    crowd: crowd::Scratch,
    far: far::Scratch,
    send: send::Scratch,
}

/// The state of each stage, for one viewer.
#[derive(Debug)]
pub(super) struct Viewer {
    pub(super) profile: Profile,
    /// As of the last tick.
    pub(super) identity: Identity,
    /// `None` without walls.
    pub(super) lookout: Option<Box<Lookout>>,
    pub(super) interest: Interest,
    pub(super) schedule: Schedule,
    /// `None` without a crowd.
    pub(super) crowd: Option<Box<Feed>>,
    pub(super) markers: Markers,
    /// `None` when the game has its own netcode.
    pub(super) sender: Option<Sender>,
    /// `None` until the client sends an input or a message.
    pub(super) inbox: Option<Box<Inbox>>,
    /// Its part of the outbox's lists.
    pub(super) entered: Range<usize>,
    pub(super) left: Range<usize>,
}

impl Viewer {
    pub(super) fn new(id: ViewerId, mut profile: Profile, world: &World) -> Self {
        (profile.requests.identify, profile.requests.pass) = (true, true);
        let (identity, interest) = (Identity::nobody(id), Interest::new(world.classes.len()));
        let (schedule, markers, inbox, entered, left) = Default::default();
        let sender = world.config.payloads.then(Sender::default);
        let crowd = world.has_crowd().then(Box::default);
        Self {
            profile,
            identity,
            lookout: None,
            interest,
            schedule,
            crowd,
            markers,
            sender,
            inbox,
            entered,
            left,
        }
    }

    pub(super) fn id(&self) -> ViewerId {
        self.identity.viewer
    }

    pub(super) fn tick(
        &mut self,
        shared: &Shared<'_>,
        acks: Acks,
        next: Prefetcher<'_>,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let Self { profile, identity, lookout, interest, schedule, crowd, markers, sender, .. } = self;
        let frame = &shared.frame;
        out.prefetch();
        next.fetch_sending(frame);
        let former = *identity;
        let mut requests = profile.refresh(frame, identity);
        requests.revalidate |= shared.revalidate;
        // Without walls, nothing of a watch's size is made or moved.
        let mut watched = None;
        if !frame.world.walls.is_empty() || lookout.is_some() {
            let had_walls = lookout.is_some();
            watched = watch(frame, profile, identity, sender.as_ref(), lookout.take());
            requests.pass |= had_walls != watched.is_some();
        }
        let viewer = &Viewpoint::new(
            frame,
            profile,
            identity,
            shared.authorizer,
            watched.as_ref(),
            &mut scratch.memos,
        );
        let admitting = sender.as_mut().is_none_or(|sender| sender.begin(viewer, acks, interest, crowd, out));
        next.fetch_interest(frame);

        scratch.interest.diff.begin(frame, &interest.held, &former, requests);
        interest.update(viewer, admitting, &mut scratch.interest);
        match sender.as_mut().map(|sender| sender.pay_for_enters(viewer, schedule, &mut scratch.send)) {
            Some(pay) => interest.admit(viewer, &mut scratch.interest, pay),
            None => interest.admit(viewer, &mut scratch.interest, |_, _| true),
        }
        let (held, diff) = (&interest.held, &scratch.interest.diff);
        schedule.update(viewer, held, diff, &mut scratch.streaming);
        if let Some((crowd, sender)) = crowd.as_mut().zip(sender.as_ref()) {
            out.prefetch_rest_of_packet();
            crowd.update(viewer, held, diff, sender.is_stalled(frame), &mut scratch.crowd);
        }
        markers.update(viewer, held, crowd.as_deref(), diff, &mut scratch.far);
        next.fetch_records(frame);
        if let Some(sender) = sender {
            let (world, far) = (frame.world, &scratch.far.diff);
            let max_datagram_size = sender.max_datagram_size(&profile.settings, &world.config) as usize;
            let outgoing = Outgoing { frame, world, viewer, held, diff, markers: far, max_datagram_size };
            sender.send(&outgoing, schedule, crowd.as_deref_mut(), markers, &mut scratch.send, out);
        }
        if let Some(watch) = viewer.watch {
            let (kept, [pairs, rays]) = watch.finish(diff.had_pass);
            *lookout = Some(kept);
            out.stats.sight_pairs += pairs;
            out.stats.sight_rays += rays;
        }
        self.conclude(frame.world, diff, out);
    }

    pub(super) fn add_inputs(&mut self, inputs: &Inputs<'_>, world: &World) -> Result<()> {
        let sender = self.sender.as_mut().ok_or(NO_CLIENTS)?;
        sender.inputs.note_received(self.inbox.get_or_insert_default().add_inputs(inputs, world));
        Ok(())
    }

    pub(super) fn await_spawns(&mut self, input: u64) -> Result<()> {
        self.sender.as_mut().ok_or(NO_CLIENTS)?.awaited_spawns.add(input);
        Ok(())
    }

    pub(super) fn add_message(&mut self, bytes: &[u8]) -> Result<()> {
        self.sender.as_ref().ok_or(NO_CLIENTS)?;
        self.inbox.get_or_insert_default().add_message(bytes)
    }

    /// How many held entities are not sent on every tick.
    pub(super) fn limited(&self) -> usize {
        let blocks = self.interest.held.blocks().iter().enumerate();
        blocks.map(|(at, block)| (block.occupied & self.schedule.limited(at)).count_ones() as usize).sum()
    }

    /// Lists the enters and leaves for the host, and lets the leavers go.
    fn conclude(&mut self, world: &World, diff: &InterestDiff, out: &mut Outbox) {
        self.entered = out.entered.len()..out.entered.len() + diff.entrants.len();
        self.left = out.left.len()..out.left.len() + diff.leaves.len();
        out.entered.extend(diff.entrants.iter().map(|entrant| world.handle(entrant.row)));
        out.left.extend(diff.leaves.iter().map(|&(slot, reason)| {
            let row = self.interest.held.row(slot);
            Leave { entity: world.handle(row), net_id: world.net_id_at(row), reason }
        }));
        self.interest.finish(diff, self.sender.is_some());

        out.stats.viewers += 1;
        out.stats.passes += u64::from(diff.had_pass);
        out.stats.held += self.interest.held.len() as u64;
        out.stats.enters += diff.entrants.len() as u64;
        out.stats.leaves += diff.leaves.len() as u64;
    }
}

/// Lends a viewer's lookout out, if walls concern it.
pub(super) fn watch<'a>(
    frame: &Frame<'a>,
    profile: &'a Profile,
    identity: &Identity,
    sender: Option<&Sender>,
    lookout: Option<Box<Lookout>>,
) -> Option<Watch<'a>> {
    let eyes = profile.eyes_for_walls(identity, || sender.map_or(f64::INFINITY, Sender::latency))?;
    Watch::new(frame.world, frame.survey(), eyes, lookout)
}

const NO_CLIENTS: DecodeError = DecodeError::Senseless("this server sends no payloads, so it has no clients");
