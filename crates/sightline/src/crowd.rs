//! One viewer's part of the crowd: which rosters it reads, and which of their pages go next.
//!
//! It goes *round* the pages that its client has, and sends those that have changed since the copy that the client
//! acked. The less room there is, the longer a round takes, for all figures alike. The other pages are *introduced*
//! beside that. Nothing here is done per figure.

mod flights;
mod round;
mod subscription;
mod subscriptions;

use std::collections::VecDeque;

use self::flights::Flights;
use self::round::Round;
use self::subscriptions::Subscriptions;
use crate::focus::Vantage;
use crate::ids::{ClassId, Row};
use crate::interest::{Held, Identity, InterestDiff, Viewpoint};
use crate::publish::{Frame, Roster};
use crate::time::Tick;
use crate::wire::crowd::{Departure, PageId, WireFigure};

/// About as many as fit beside a crowded viewer's replicas.
const USUAL_PAGES: usize = 20;

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    vantages: Vec<Vantage>,
}

/// Where pages go.
pub(crate) trait PageSink {
    /// Puts as many consecutive pages as there is room for in one datagram.
    fn take<'a>(&mut self, first: PageId, class: ClassId, pages: impl Iterator<Item = &'a [u8]>) -> Taken;
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Taken {
    pub(crate) count: u8,
    /// Of the datagram, if the count is not 0.
    pub(crate) sequence: u32,
    /// Whether it has refused a page.
    pub(crate) is_full: bool,
}

/// How far an entity is from being a figure for one viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is on no roster that the viewer goes on reading.
    Outside,
    /// The client may not have it yet.
    OnItsWay,
    Delivered,
}

#[derive(Debug, Default)]
pub(crate) struct Feed {
    subscriptions: Subscriptions,
    round: Round,
    flights: Flights,
    /// Those that the client has yet to be told of, each with its tick. Pages wait for them.
    departures: VecDeque<(Tick, Departure)>,
    /// The last tick on which figures were sent, and the last horizon that the client was told.
    sent_at: Tick,
    told_horizon: Tick,
}

impl Feed {
    /// Follows the viewer and the rosters. A viewer that `is_stalled` reads none, so nothing piles up for it.
    #[inline]
    pub(crate) fn update(
        &mut self,
        viewer: &Viewpoint<'_>,
        held: &Held,
        diff: &InterestDiff,
        is_stalled: bool,
        scratch: &mut Scratch,
    ) {
        let has_news = viewer.frame.crowd().rosters().has_news();
        diff.leaves.iter().for_each(|&(slot, _)| viewer.frame.prefetch_figure(held.row(slot)));
        if is_stalled {
            return self.start_over();
        }
        if diff.had_pass || has_news {
            if self.subscriptions.update(viewer, diff.had_pass, &mut scratch.vantages) {
                self.round.forget_horizon();
            }
            for (_, roster) in self.subscriptions.rosters(viewer.frame).filter(|_| has_news) {
                let Identity { scope, sight, .. } = viewer.identity;
                self.departures.extend(roster.departures().iter().map(|exit| {
                    let is_jump = exit.jumped_to.is_some_and(|key| key.admits(*scope, sight));
                    (viewer.frame.tick, Departure { net_id: exit.net_id, is_jump })
                }));
            }
        }
    }

    /// Stops reading every roster. The next pass begins again.
    pub(crate) fn start_over(&mut self) {
        self.subscriptions.close_all();
        self.departures = VecDeque::new();
    }

    /// The subscriptions that have ended, for the client to be told.
    pub(crate) fn take_closed(&mut self) -> impl Iterator<Item = u64> {
        self.subscriptions.take_closed()
    }

    /// Offers `send` the departures in order, each with its tick, until it refuses one. Returns how many are left.
    #[inline]
    pub(crate) fn send_departures(&mut self, mut send: impl FnMut(Tick, Departure) -> bool) -> usize {
        while self.departures.pop_front_if(|&mut (tick, departure)| send(tick, departure)).is_some() {}
        self.departures.len()
    }

    /// The rosters that it reads, each with its subscription's number.
    pub(crate) fn rosters<'a>(
        &self,
        frame: &Frame<'a>,
    ) -> impl Iterator<Item = (u64, &'a Roster)> + use<'a, '_> {
        self.subscriptions.rosters(frame)
    }

    /// Notes that figures were sent outside their pages.
    pub(crate) fn note_arrivals(&mut self, tick: Tick) {
        self.sent_at = tick;
    }

    /// Offers `send` a tick as of which the client has every page, if that is news that it may need.
    pub(crate) fn send_horizon(&mut self, send: impl FnOnce(Tick) -> bool) {
        let horizon = self.round.horizon();
        if horizon > self.told_horizon && self.told_horizon < self.sent_at && send(horizon) {
            self.told_horizon = horizon;
        }
    }

    /// Whether an entity is on a roster that the viewer reads.
    pub(crate) fn reads(&self, frame: &Frame<'_>, row: Row) -> bool {
        frame.crowd().listing(row).is_some_and(|(listing, _)| self.subscriptions.of(listing.roster).is_some())
    }

    pub(crate) fn standing(&self, frame: &Frame<'_>, row: Row) -> Standing {
        let Some((listing, placed_at)) = frame.crowd().listing(row) else { return Standing::Outside };
        match self.subscriptions.of(listing.roster).filter(|it| !it.is_ending()) {
            None => Standing::Outside,
            Some(it) if it.known(listing.page as usize).is_some_and(|known| known >= placed_at) => {
                Standing::Delivered
            }
            Some(_) => Standing::OnItsWay,
        }
    }

    /// Visits the bounds of each region within about `metres` of a vantage that has figures of a class, but that the viewer doesn't go on reading.
    pub(crate) fn unread_regions(
        &self,
        viewer: &Viewpoint<'_>,
        class: ClassId,
        vantage: &Vantage,
        metres: f64,
        mut visit: impl FnMut([[f64; 3]; 2]),
    ) {
        let (rosters, reach) = (viewer.frame.crowd().rosters(), &viewer.world.classes[class.index()].crowd);
        rosters.between(
            (viewer.identity.scope, 0, class),
            reach.around([vantage.min, vantage.max], metres),
            |id| {
                let key = rosters[id].key();
                if key.is_for_everyone() && self.subscriptions.of(id).is_none_or(|it| it.is_ending()) {
                    visit(reach.bounds(key.region));
                }
            },
        );
    }

    /// If an entity's page may not have reached the client: its subscription, its figure, and whether that is moving.
    #[inline]
    pub(crate) fn undelivered(&self, frame: &Frame<'_>, row: Row) -> Option<(u64, (WireFigure, bool))> {
        let (listing, _) =
            frame.crowd().listing(row).filter(|&(_, placed_at)| placed_at > self.round.horizon())?;
        let number = self.subscriptions.of(listing.roster)?.number();
        (self.standing(frame, row) == Standing::OnItsWay)
            .then(|| (number, frame.crowd().figure(listing, frame.tick)))
    }

    /// Follows the client's acks. `has_arrived` says what became of a datagram, once that is known.
    #[inline]
    pub(crate) fn ack(&mut self, has_arrived: impl Fn(u32) -> Option<bool>) {
        self.flights.land(has_arrived, |number, pages, tick| {
            self.subscriptions
                .get_mut(number)
                .into_iter()
                .for_each(|it| it.note_outcome(pages.clone(), tick));
        });
    }

    /// Whether pages are neither acked nor known to be lost.
    pub(crate) fn is_waiting(&self) -> bool {
        self.flights.oldest().is_some()
    }

    /// How many pages the client neither has nor is being sent.
    #[inline]
    pub(crate) fn backlog(&self, frame: &Frame<'_>) -> usize {
        self.subscriptions.backlog(frame)
    }

    /// Whether pages may go in this tick.
    pub(crate) fn is_ready(&self) -> bool {
        self.departures.is_empty() && !self.subscriptions.is_empty()
    }

    /// How many ticks lay between the starts of the last two rounds.
    pub(crate) fn period(&self) -> Option<u64> {
        self.round.period()
    }

    /// Goes on with the round, or begins another once `period` ticks have passed since the last began.
    #[inline]
    pub(crate) fn refresh(&mut self, frame: &Frame<'_>, period: u64, sink: &mut impl PageSink) {
        // Until the last round's first pages are acked, the next would have to reach further back.
        while self.round.is_under_way() || self.round.begin(frame.tick, period, self.flights.oldest()) {
            let sink = &mut self.flights.recording(frame.tick, &mut self.sent_at, sink);
            self.round.advance(frame, &mut self.subscriptions, sink);
            if self.round.is_under_way() {
                break;
            }
        }
    }

    /// Sends from the [`backlog`](Self::backlog).
    pub(crate) fn introduce(&mut self, frame: &Frame<'_>, sink: &mut impl PageSink) {
        let sink = &mut self.flights.recording(frame.tick, &mut self.sent_at, sink);
        self.subscriptions.starting_at(0).iter_mut().all(|it| it.introduce(frame.crowd().rosters(), sink));
    }

    pub(crate) fn prefetch(&self) {
        self.subscriptions.prefetch();
        self.flights.prefetch();
    }

    /// Follows [`prefetch`](Self::prefetch).
    pub(crate) fn prefetch_pages(&self) {
        let (number, page) = self.round.cursor();
        for (number, pages) in
            [(number, page..page + USUAL_PAGES)].into_iter().chain(self.flights.next_to_land())
        {
            self.subscriptions.get(number).into_iter().for_each(|it| it.prefetch(pages.clone()));
        }
    }
}
