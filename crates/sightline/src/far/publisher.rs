//! Which subscribers hold each far entity, and when they hear of it.

use std::collections::BTreeMap;

use super::FarFocus;
use super::subscribers::Subscribers;
use crate::config::{Config, far_period};
use crate::error::{Error, Result};
use crate::far_entry::{FarEntry, FarState};
use crate::ids::{NetId, Scope, Subscriber};
use crate::wire::Writer;

const MATCHINGS_PER_SECOND: u64 = 4;

#[derive(Debug)]
struct Tracked {
    holders: u64,
    scope: Scope,
    period: u64,
    refreshed_at: u64,
    offered_at: u64,
    mentioned_at: u64,
}

/// Schedules the far tier between processes, such as from a worker to its gateways. It does no I/O.
/// A lone [`Server`](crate::Server) needs none, since its markers read its own world.
///
/// ```
/// use sightline::{Config, FarEntry, FarFocus, FarPublisher, FarState, NetId, Scope};
///
/// let mut publisher = FarPublisher::new(&Config::default())?;
/// let gateway = publisher.add_subscriber()?;
/// publisher.set_foci(gateway, &[FarFocus::point(Scope::PUBLIC, [0.0; 3])])?;
/// let titan = FarState::new(NetId::new(7).unwrap(), [900.0, 0.0, 0.0], 2000.0);
///
/// publisher.begin();
/// if publisher.is_due(titan.net_id) {
///     publisher.offer(titan)?;
/// } else {
///     publisher.keep(titan.net_id);
/// }
/// publisher.end();
/// publisher.flush(|mask, message| {
///     assert_eq!(mask, gateway.bit());
///     assert_eq!(FarEntry::decode(message), Ok(vec![FarEntry::State(titan)]));
/// });
/// # Ok::<(), sightline::Error>(())
/// ```
#[derive(Debug)]
pub struct FarPublisher {
    tick_rate: u32,
    exit_margin: f64,
    subscribers: Subscribers,
    /// Ordered, so that a sweep decides alike on every run.
    tracked: BTreeMap<NetId, Tracked>,
    tick: u64,
    in_tick: bool,
    matching: bool,
    foci_changed: bool,
    /// No two about one entity share a subscriber, so messages can be applied in any order within a tick.
    decisions: Vec<(u64, FarEntry)>,
    /// Each decision's mask and place.
    by_mask: Vec<(u64, usize)>,
    message: Writer,
}

impl FarPublisher {
    /// A publisher without subscribers or entities. It uses the config's tick rate and exit margin.
    pub fn new(config: &Config) -> Result<Self> {
        config.validate()?;
        Ok(Self {
            tick_rate: config.tick_rate,
            exit_margin: config.interest.exit_margin,
            subscribers: Subscribers::default(),
            tracked: BTreeMap::new(),
            tick: 0,
            in_tick: false,
            matching: false,
            foci_changed: false,
            decisions: Vec::new(),
            by_mask: Vec::new(),
            message: Writer::default(),
        })
    }

    /// Adds a subscriber without foci. There can be [`MAX_SUBSCRIBERS`](crate::MAX_SUBSCRIBERS).
    pub fn add_subscriber(&mut self) -> Result<Subscriber> {
        self.subscribers.add()
    }

    /// Removes a subscriber, and clears its bit everywhere. It is told nothing.
    pub fn remove_subscriber(&mut self, subscriber: Subscriber) -> Result<()> {
        self.subscribers.remove(subscriber)?;
        self.tracked.values_mut().for_each(|tracked| tracked.holders &= !subscriber.bit());
        self.decisions.retain_mut(|(mask, _)| {
            *mask &= !subscriber.bit();
            *mask != 0
        });
        Ok(())
    }

    /// Replaces a subscriber's foci. If they have changed, the next tick is a matching tick.
    pub fn set_foci(&mut self, subscriber: Subscriber, foci: &[FarFocus]) -> Result<()> {
        self.foci_changed |= self.subscribers.set_foci(subscriber, foci)?;
        Ok(())
    }

    /// Begins a tick. It replaces the last tick's decisions, so those must have been sent.
    pub fn begin(&mut self) {
        let matchings = |tick: u64| tick * MATCHINGS_PER_SECOND / u64::from(self.tick_rate);
        let scheduled = matchings(self.tick + 1) != matchings(self.tick);
        self.matching = std::mem::take(&mut self.foci_changed) || scheduled;
        self.tick += 1;
        self.in_tick = true;
        self.decisions.clear();
    }

    /// Whether this tick needs the entity's pose: it is new, its period has passed, or this is a
    /// matching tick.
    pub fn is_due(&self, net_id: NetId) -> bool {
        let lapsed = |tracked: &Tracked| self.tick >= tracked.refreshed_at + tracked.period;
        self.matching || self.tracked.get(&net_id).is_none_or(lapsed)
    }

    /// Gives a due entity's state. Of several offers of one entity in a tick, the first counts.
    pub fn offer(&mut self, state: FarState) -> Result<()> {
        self.offer_inherited(state, 0)
    }

    /// Like [`offer`](Self::offer), for an entity that these subscribers have held until now, from a
    /// publisher that [forgot](Self::forget) it. They keep it as far out as any holder does.
    pub fn offer_inherited(&mut self, state: FarState, former_holders: u64) -> Result<()> {
        state.check()?;
        if !self.in_tick {
            return Err(Error::OfferOutsideTick);
        }
        let (tick, scope) = (self.tick, state.scope);
        let new =
            Tracked { holders: 0, scope, period: 0, refreshed_at: tick, offered_at: 0, mentioned_at: 0 };
        let tracked = self.tracked.entry(state.net_id).or_insert(new);
        if tracked.offered_at == tick {
            return Ok(());
        }
        let before = tracked.holders;
        if self.matching || tracked.offered_at == 0 || tracked.scope != scope {
            tracked.holders = self.subscribers.matching(&state, before | former_holders, self.exit_margin);
        }
        tracked.period = far_period(state.rate, self.tick_rate).into();
        (tracked.scope, tracked.offered_at, tracked.mentioned_at) = (scope, tick, tick);

        let mut told = tracked.holders & !before;
        if tick >= tracked.refreshed_at + tracked.period {
            (told, tracked.refreshed_at) = (tracked.holders, tick);
        }
        let lost = before & !tracked.holders;
        let decided = [(lost, FarEntry::Gone(state.net_id)), (told, FarEntry::State(state))];
        self.decisions.extend(decided.into_iter().filter(|&(mask, _)| mask != 0));
        Ok(())
    }

    /// Says that an entity which is not due is still in the far tier.
    pub fn keep(&mut self, net_id: NetId) {
        if let Some(tracked) = self.tracked.get_mut(&net_id) {
            tracked.mentioned_at = self.tick;
        }
    }

    /// Ends a tick. Whatever was neither offered nor kept is dropped, and its holders get *gone*.
    pub fn end(&mut self) {
        self.in_tick = false;
        self.tracked.retain(|&net_id, tracked| {
            let stays = tracked.mentioned_at == self.tick;
            if !stays && tracked.holders != 0 {
                self.decisions.push((tracked.holders, FarEntry::Gone(net_id)));
            }
            stays
        });
    }

    /// Drops an entity without a word, for when the news travels another way. Returns the mask of those
    /// who are yet to hear that it is gone.
    pub fn forget(&mut self, net_id: NetId) -> u64 {
        let Some(tracked) = self.tracked.remove(&net_id) else { return 0 };
        let unsent = self.decisions.extract_if(.., |(_, entry)| entry.net_id() == net_id);
        unsent.fold(tracked.holders, |holders, (mask, _)| holders | mask)
    }

    /// What this tick has decided so far, in order: each entry with the mask of those who are to get it.
    pub fn decisions(&self) -> &[(u64, FarEntry)] {
        &self.decisions
    }

    /// Takes the decisions, and calls `send` with one message for each distinct mask. Send them reliably
    /// and in order, and read them with [`FarEntry::decode`].
    pub fn flush(&mut self, mut send: impl FnMut(u64, &[u8])) {
        self.by_mask.clear();
        self.by_mask.extend(self.decisions.iter().enumerate().map(|(at, &(mask, _))| (mask, at)));
        self.by_mask.sort_unstable();
        for run in self.by_mask.chunk_by(|a, b| a.0 == b.0) {
            self.message.truncate(0);
            self.message.varint(run.len() as u64);
            run.iter().for_each(|&(_, at)| self.decisions[at].1.write(&mut self.message));
            send(run[0].0, self.message.written());
        }
        self.decisions.clear();
    }

    /// How many entities it tracks.
    pub fn len(&self) -> usize {
        self.tracked.len()
    }

    /// Whether it tracks no entity.
    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty()
    }

    /// The mask of an entity's holders.
    pub fn mask(&self, net_id: NetId) -> u64 {
        self.tracked.get(&net_id).map_or(0, |tracked| tracked.holders)
    }

    /// Drops every entity, subscriber and decision without a word.
    pub fn reset(&mut self) {
        self.subscribers = Subscribers::default();
        self.tracked.clear();
        self.decisions.clear();
    }
}
