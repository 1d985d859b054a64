//! A client's crowd: the pages that it has, and the figures that they list.
//!
//! Pages come in datagrams and say everything, in their own time. Reliable messages say sooner what can't wait: who
//! has gone, and who has arrived. An entity that is a replica or a marker keeps its figure, which is then not shown.

mod entry;
mod motion;
mod recent;
mod scene;
mod table;
mod timing;

use std::time::Duration;

use hashbrown::HashMap;

pub(super) use self::entry::Entry;
use self::entry::{Place, Sample};
use self::recent::Recent;
use self::scene::Fade;
pub(super) use self::scene::Scene;
use self::table::Table;
use self::timing::Timing;
use super::tiers::Tiers;
use crate::ids::{ClassId, NetId};
use crate::slots::lanes;
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::wire::crowd::{CrowdRecord, Departure, LANES, Page, PageId, WireFigure};

/// For how many seconds a page can be overtaken by messages, and still be read.
const MEMORY: u64 = 2;
/// A client takes in no more than this. It is far beyond what a link can refresh.
const MAX_FIGURES: usize = 1 << 20;

#[derive(Debug, Default)]
struct KnownPage {
    tick: Tick,
    lanes: [Option<WireFigure>; LANES],
}

#[derive(Debug)]
pub(super) struct Crowd {
    timing: Timing,
    pages: HashMap<PageId, Box<KnownPage>>,
    figures: Table,
    /// For the replicas and markers that have just taken over from figures.
    fades: HashMap<NetId, Fade>,
    departed: Recent<NetId>,
    closed: Recent<u64>,
    /// What ended before this tick is forgotten.
    memory_from: Tick,
    message_tick: Tick,
}

impl Crowd {
    pub(super) fn new(precision: f64, tick_rate: u32, now: Duration) -> Self {
        let (pages, figures, fades, departed, closed, memory_from) = Default::default();
        Self {
            timing: Timing::new(precision, tick_rate, now),
            pages,
            figures,
            fades,
            departed,
            closed,
            memory_from,
            message_tick: Tick::ZERO,
        }
    }

    pub(super) fn scene<'a>(&'a self, tiers: Tiers<'a>) -> Scene<'a> {
        Scene { timing: &self.timing, figures: &self.figures, fades: &self.fades, tiers }
    }

    pub(super) fn update(&mut self, now: Duration) {
        self.timing.begin_frame(now);
        self.fades.retain(|_, fade| !fade.is_over(self.timing.now));
    }

    /// Whether pages of `tick` are too old to tell which of their figures have gone.
    pub(super) fn has_forgotten(&self, tick: Tick) -> bool {
        tick < self.memory_from
    }

    /// `arriving` is the tick whose payloads would be arriving at `now`.
    pub(super) fn begin_payload(&mut self, now: Duration, arriving: f64) {
        self.timing.begin_payload(now, arriving);
    }

    /// The same for the message of `tick`.
    pub(super) fn begin_message(&mut self, now: Duration, arriving: f64, tick: Tick) {
        self.begin_payload(now, arriving);
        self.message_tick = tick;
        let second = self.timing.tick_rate() as u64;
        if tick.back(MEMORY * second) >= self.memory_from + second {
            self.memory_from = tick.back(MEMORY * second);
            self.departed.forget_before(self.memory_from);
            self.closed.forget_before(self.memory_from);
            let departed = &self.departed;
            self.figures.remove_where(|it| it.is_gone() && departed.ended_at(&it.net_id()) == Tick::ZERO);
        }
    }

    pub(super) fn apply_page(
        &mut self,
        id: PageId,
        class: ClassId,
        page: &Page,
        tick: Tick,
        tiers: Tiers<'_>,
    ) {
        let has_room = self.pages.len() < MAX_FIGURES / LANES || self.pages.contains_key(&id);
        if !has_room || self.closed.ended_at(&id.subscription) != Tick::ZERO {
            return;
        }
        let known = self.pages.entry(id).or_default();
        if tick <= known.tick {
            return;
        }
        let next = std::array::from_fn(|lane| page.figure(lane, known.lanes[lane]));
        let former = std::mem::replace(&mut **known, KnownPage { tick, lanes: next }).lanes;
        for (lane, (former, next)) in former.into_iter().zip(next).enumerate() {
            let left = former.map(|it| it.net_id).filter(|&it| next.is_none_or(|next| next.net_id != it));
            left.and_then(|it| self.figures.get_mut(it))
                .into_iter()
                .for_each(|it| it.unlist((id, lane as u8), tick));
        }
        for (lane, figure) in next.into_iter().enumerate().filter_map(|(lane, it)| Some((lane, it?))) {
            let is_moving = page.moving >> lane & 1 == 1;
            let sample = Sample { figure, class, is_moving, tick, subscription: id.subscription };
            self.follow(sample, Some((id, lane as u8)), tiers);
        }
    }

    pub(super) fn apply_record(&mut self, record: CrowdRecord<'_>, tiers: Tiers<'_>) {
        let tick = self.message_tick;
        match record {
            CrowdRecord::Close { subscription } => {
                self.closed.note(subscription, tick);
                self.pages.retain(|id, _| id.subscription != subscription);
                self.figures.remove_where(|entry| entry.subscription() == subscription);
                self.figures
                    .entries_mut()
                    .iter_mut()
                    .for_each(|it| it.outlive(subscription, tick, &self.timing));
            }
            // What is on no page by now has walked out of reach.
            CrowdRecord::Horizon { age } => {
                self.figures.remove_where(|entry| entry.is_missing_at(tick.back(age)))
            }
            CrowdRecord::Arrivals { subscription, class, pages } => {
                for page in pages.iter() {
                    for lane in lanes(page.whole) {
                        let (figure, is_moving) = (page.figures[lane], page.moving >> lane & 1 == 1);
                        self.follow(Sample { figure, class, is_moving, tick, subscription }, None, tiers);
                    }
                }
            }
            CrowdRecord::Departure(Departure { net_id, is_jump }) => {
                self.departed.note(net_id, tick);
                self.fades.remove(&net_id);
                self.figures
                    .get_mut(net_id)
                    .into_iter()
                    .for_each(|it| it.depart(tick, is_jump, &self.timing));
            }
            CrowdRecord::Jump { net_id } => {
                self.figures.get_mut(net_id).into_iter().for_each(|it| it.jump(tick, &self.timing));
            }
        }
    }

    /// Whether an entity's figure is on the screen.
    pub(super) fn is_drawing(&self, net_id: NetId) -> bool {
        self.figures.get(net_id).is_some_and(|entry| entry.is_on_screen(&self.timing))
    }

    /// Whether an entity has a figure that can take over from its replica.
    pub(super) fn has_figure(&self, net_id: NetId) -> bool {
        self.figures.get(net_id).is_some_and(|entry| !entry.is_gone())
    }

    /// Follows the coming of an entity's replica or marker.
    pub(super) fn eclipse(&mut self, net_id: NetId, tiers: Tiers<'_>) {
        let fade = self.scene(tiers).fade_from_figure(net_id, self.message_tick);
        self.fades.extend(fade.map(|fade| (net_id, fade)));
        self.figures.get_mut(net_id).into_iter().for_each(|entry| entry.is_eclipsed = true);
    }

    /// Precedes the going of an entity's replica or marker. After a despawn, any figure is of the net id's next user.
    pub(super) fn expose(&mut self, net_id: NetId, reason: LeaveReason, tiers: Tiers<'_>) {
        let handover =
            self.scene(tiers).handover_to_figure(net_id).filter(|_| reason == LeaveReason::OutOfView);
        self.fades.remove(&net_id);
        if let Some(entry) = self.figures.get_mut(net_id) {
            entry.is_eclipsed = false;
            // Anything may have happened between a late message and the pages that overtook it.
            let handover = handover.filter(|_| entry.known_since() <= self.message_tick);
            handover.into_iter().for_each(|handover| entry.take_over(handover, &self.timing));
        }
    }

    #[inline]
    fn follow(&mut self, sample: Sample, place: Option<Place>, tiers: Tiers<'_>) {
        let WireFigure { net_id, carrier, .. } = sample.figure;
        let departed_at = self.departed.ended_at(&net_id);
        if sample.tick < departed_at {
            return;
        }
        let former = self.figures.get(net_id).filter(|entry| entry.carrier() != carrier);
        let reframed = former.and_then(|entry| self.scene(tiers).reframed(entry, carrier));
        let has_room = self.figures.entries().len() < MAX_FIGURES;
        let entry = match self.figures.get_mut(net_id) {
            Some(entry) => {
                if entry.is_gone() && sample.tick > departed_at {
                    entry.come_back(sample.tick, &self.timing);
                }
                entry.follow(sample, &self.timing, reframed);
                entry
            }
            None if has_room => {
                self.figures.insert(Entry::new(sample, tiers.chain(net_id).is_some(), &self.timing))
            }
            None => return,
        };
        place.into_iter().for_each(|place| entry.list(place, sample.tick));
    }
}
