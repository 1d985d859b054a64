//! Turning what was decided for one viewer into payloads, within its byte budget.

mod acks;
mod block_acks;
mod budget;
mod byte_budget;
mod class_bytes;
mod client_model;
mod clips;
mod covered;
mod crowd;
mod crowd_news;
mod datagrams;
mod events;
mod heartbeat;
mod input_acks;
pub(crate) mod journal;
mod lists;
mod loss;
mod message;
mod outbox;
mod packer;
mod pose_chooser;
mod prediction;
mod rationing;
mod recovery;
mod room;
mod round_trip;
mod spawns;
mod state_queue;
mod targets;
mod traffic;
mod world_state;

use self::acks::AckTracker;
pub(crate) use self::acks::Acks;
use self::block_acks::Plan;
use self::budget::{Budget, Limited};
pub(crate) use self::client_model::{ClientModel, MAX_SPACING_SECONDS, history_depth};
use self::clips::ClipQueue;
use self::covered::CoveredReplicas;
use self::crowd_news::CrowdNews;
use self::datagrams::DatagramWriter;
use self::events::{HeldOver, ViewerEvents};
use self::heartbeat::Heartbeat;
use self::input_acks::InputAcks;
use self::journal::Excerpt;
use self::lists::Lists;
use self::message::MessageWriter;
pub(crate) use self::outbox::{CHUNK, Outbox};
pub use self::outbox::{Leave, Payload, TickStats};
use self::round_trip::RoundTrip;
use self::spawns::AwaitedSpawns;
use self::state_queue::StateQueue;
use self::traffic::Traffic;
use self::world_state::WorldState;
use crate::config::Config;
use crate::crowd::Feed;
use crate::far::{MarkerDiff, Markers};
use crate::first_view::FirstView;
use crate::ids::{Entity, ViewerId};
use crate::interest::{Afford, Entrant, Held, Interest, InterestDiff, Selector, Viewpoint};
use crate::publish::Frame;
use crate::simd::prefetch;
use crate::streaming::Schedule;
use crate::time::Tick;
use crate::viewer_settings::ViewerSettings;
use crate::wire::{Channel, PoseChain, Writer};
use crate::world::World;

/// After this long without an ack for a reliable message, enters stop. That bounds the slots that wait
/// to be reused, and what piles up in the transport.
const STALL_SECONDS: u64 = 5;

/// The bytes of the records that must follow the pawn's enter: which slot it is, and its exact pose.
const PAWN_RECORDS: usize = 24;

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    plan: Vec<Plan>,
    selector: Selector,
    lists: Lists,
    events: ViewerEvents,
    draft: Writer,
}

/// What there is to say to one viewer in one tick.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) world: &'a World,
    pub(crate) viewer: &'a Viewpoint<'a>,
    pub(crate) held: &'a Held,
    pub(crate) diff: &'a InterestDiff,
    pub(crate) markers: &'a MarkerDiff,
    pub(crate) max_datagram_size: usize,
}

/// What the transport says that a viewer's link can carry. The game's own limits stand where they are lower.
#[derive(Debug, Default)]
pub(crate) struct LinkLimits {
    /// 0 is unlimited.
    pub(crate) bytes_per_second: u32,
    pub(crate) datagram_size: Option<u32>,
}

/// The sending end of one viewer's connection.
#[derive(Debug, Default)]
pub(crate) struct Sender {
    acks: AckTracker,
    pub(crate) client: ClientModel,
    pub(crate) inputs: InputAcks,
    pub(crate) awaited_spawns: AwaitedSpawns,
    heartbeat: Heartbeat,
    pub(crate) link: LinkLimits,
    budget: Budget,
    /// The tick of its welcome.
    joined_at: Option<Tick>,
    /// The delta coding of long poses, which runs on from one reliable message to the next.
    chain: PoseChain,
    states: StateQueue,
    world_state: WorldState,
    held_over: HeldOver,
    covered: CoveredReplicas,
    /// Timed only where there are walls.
    round_trip: RoundTrip,
    pub(crate) clips: ClipQueue,
}

impl Sender {
    /// This viewer's part of its outbox's journal.
    pub(crate) fn journal<'a>(&self, viewer: ViewerId, out: &'a Outbox) -> Excerpt<'a> {
        out.journal.of(viewer, self.joined_at.unwrap_or(Tick::MAX))
    }

    /// The lower of the game's limit and the link's. 0 is unlimited.
    #[inline]
    pub(crate) fn byte_budget(&self, settings: &ViewerSettings, config: &Config) -> u32 {
        let limits = [settings.byte_budget(config), self.link.bytes_per_second];
        limits.into_iter().filter(|&it| it != 0).min().unwrap_or(0)
    }

    pub(crate) fn max_datagram_size(&self, settings: &ViewerSettings, config: &Config) -> u32 {
        settings.max_datagram_size(config).min(self.link.datagram_size.unwrap_or(u32::MAX))
    }

    /// For how many ticks the client has left a reliable message unacked.
    pub(crate) fn stalled_for(&self, tick: Tick) -> u64 {
        self.joined_at.map_or(0, |_| tick - self.acks.caught_up_at())
    }

    /// By how many ticks the client's own pawn is ahead of what it is sent. Infinity until that has been timed.
    pub(crate) fn latency(&self) -> f64 {
        self.round_trip.ticks().map_or(f64::INFINITY, |ticks| ticks + self.inputs.unapplied() as f64)
    }

    /// The entities of which the client keeps covered replicas.
    pub(crate) fn covered(&self) -> impl Iterator<Item = Entity> {
        self.covered.entities()
    }

    /// What a client would say that had got everything.
    pub(crate) fn acks_of_everything(&self) -> Acks {
        self.acks.of_everything()
    }

    /// Begins a tick: reads the client's acks or, on the first, welcomes it. Says whether anyone could enter.
    #[inline]
    pub(crate) fn begin(
        &mut self,
        viewer: &Viewpoint<'_>,
        acks: Acks,
        interest: &mut Interest,
        crowd: &mut Option<Box<Feed>>,
        out: &mut Outbox,
    ) -> bool {
        let frame = viewer.frame;
        let per_second = self.byte_budget(&viewer.profile.settings, &frame.world.config);
        self.budget.begin(frame, per_second, self.client.pawn().and(self.inputs.pawn_datagram_size()));
        if self.joined_at.is_some() {
            self.acks.update(frame, acks, |block, bits| interest.held.release(block, bits));
            crowd.iter_mut().for_each(|crowd| crowd.ack(|sequence| self.acks.has_arrived(sequence)));
        } else {
            self.welcome(frame, viewer.identity.viewer, out);
        }
        !self.is_stalled(frame)
            && (!interest.has_backlog
                || self.budget.limited_mut().is_none_or(|it| it.bytes.has_turn_for_batch(Traffic::Enters)))
    }

    /// Returns a function that pays for one enter after another, and says when one can't be afforded.
    pub(crate) fn pay_for_enters<'a>(
        &'a mut self,
        viewer: &'a Viewpoint<'a>,
        schedule: &'a Schedule,
        Scratch { draft, lists, .. }: &'a mut Scratch,
    ) -> impl Afford + use<'a> {
        let (mut chain, is_stalled) = (self.chain, self.is_stalled(viewer.frame));
        draft.truncate(0);

        move |entrant: &Entrant, held: &Held| {
            let Some(Limited { bytes: budget, .. }) = self.budget.limited_mut().filter(|_| !is_stalled)
            else {
                return !is_stalled;
            };
            let (before, is_pawn) = (draft.len(), viewer.identity.credentials.pawn == Some(entrant.row));
            // Its interval is not known yet, and a long one takes a byte more.
            let interval = schedule.longest_interval(viewer.world, entrant);
            self.covered.enter(lists, viewer, held, entrant, interval).write(draft, &mut chain);
            if !viewer.world.spawn_keys.is_empty() {
                spawns::confirmation(viewer, entrant).iter().for_each(|(_, it)| it.write(draft, &mut chain));
            }
            let size = draft.len() - before + if is_pawn { PAWN_RECORDS } else { 0 };
            // An urgent enter is for the sake of an event, so it may go on the events' share.
            (entrant.is_urgent && budget.take_now(Traffic::Events, size))
                || budget.take(Traffic::Enters, size)
        }
    }

    /// Writes the tick's reliable message, and then its datagrams.
    #[inline(always)]
    pub(crate) fn send(
        &mut self,
        outgoing: &Outgoing<'_>,
        schedule: &mut Schedule,
        mut crowd: Option<&mut Feed>,
        markers: &mut Markers,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let (is_stalled, start) = (self.is_stalled(outgoing.frame), out.bytes.len());
        let Self {
            acks,
            client,
            inputs,
            awaited_spawns,
            heartbeat,
            budget,
            chain,
            states,
            held_over,
            covered,
            clips,
            ..
        } = self;
        // A follower plays nothing.
        let (pawn, followed) = if outgoing.viewer.identity.subject.is_none() {
            (schedule.pawn(), None)
        } else {
            (None, schedule.pawn())
        };
        let Scratch { lists, events, .. } = scratch;
        // In this order a client can apply each record as it comes: whatever one names has entered, and has not left.
        MessageWriter { outgoing, acks, client, budget, chain, lists, out }.message(|message| {
            crowd.iter_mut().for_each(|feed| CrowdNews { message, feed }.write());
            message.unmarks();
            if !covered.is_empty() {
                covered.expire(message, markers, crowd.as_deref());
            }
            spawns::confirm(message);
            message.enters(schedule, covered);
            awaited_spawns.settle(message, inputs.applied());
            message.pawn_and_boardings(pawn, inputs);
            message.followed(followed);
            message.intervals(schedule);
            if outgoing.viewer.has_walls() {
                covered.keep(message, states);
            }
            self.world_state.send(message);
            states.send(message);
            events.send(message, states, held_over);
            message.leaves(states);
            message.markers(markers, is_stalled);
            clips.send(message, is_stalled);
        });
        let middle = out.bytes.len();
        out.class_bytes.commit();

        let datagrams = DatagramWriter { outgoing, acks, client, inputs, heartbeat, scratch, out };
        datagrams.write(schedule, markers, crowd, start, budget.limited_mut());
        out.class_bytes.commit();
        if outgoing.viewer.has_walls() {
            self.round_trip.update(acks, outgoing.frame.tick);
        }
        out.stats.reliable_bytes += (middle - start) as u64;
        out.stats.unreliable_bytes += (out.bytes.len() - middle) as u64;

        // A replica that takes over from a marker is at first drawn from the marker's poses.
        let of_markers =
            if markers.is_empty() || is_stalled { 0 } else { markers.longest_period() + client.held_back() };
        out.spacing = out.spacing.max(of_markers).max(client.spacing(outgoing.frame));
    }

    /// A guess, before its tick, at whether the budget will let waiters enter.
    pub(crate) fn expects_enters(&self) -> bool {
        self.budget.limited().is_none_or(|it| it.bytes.expects_batch())
    }

    /// Called one viewer ahead of the other prefetches, which follow this pointer.
    pub(crate) fn prefetch_budget(&self) {
        self.budget.limited().into_iter().for_each(prefetch);
    }

    #[inline]
    pub(crate) fn prefetch(&self, has_records: bool) {
        self.acks.prefetch();
        if has_records {
            self.client.prefetch();
        }
        if let Some(Limited { bytes, rationing, .. }) = self.budget.limited() {
            bytes.prefetch();
            rationing.prefetch();
        }
    }

    pub(crate) fn prefetch_long_poses(&self, frame: &Frame<'_>, held: &Held) {
        if let Some(Limited { rationing, .. }) = self.budget.limited() {
            rationing.next_long_poses(held).for_each(|slot| frame.prefetch_long_pose(held.row(slot)));
        }
    }

    #[cold]
    fn welcome(&mut self, frame: &Frame<'_>, viewer: ViewerId, out: &mut Outbox) {
        self.joined_at = Some(frame.tick);
        self.heartbeat.start(frame);
        self.client.first_view = FirstView::new(frame.tick.back(1), frame.world.config.tick_rate);
        self.acks.start(frame.tick.back(1));
        let start = out.bytes.len();
        frame.welcome().write(&mut out.bytes, frame.tick.back(1));
        out.seal(viewer, Channel::Reliable, start);
        self.budget.spend(Traffic::Enters, out.bytes.len() - start);
        out.stats.reliable_bytes += (out.bytes.len() - start) as u64;
    }

    pub(crate) fn is_stalled(&self, frame: &Frame<'_>) -> bool {
        self.stalled_for(frame.tick) > STALL_SECONDS * frame.second()
    }
}
