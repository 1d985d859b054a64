//! The figures of one scope, class, audience and region, and this tick's news of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::key::RosterKey;
use super::page::{Page, Stance};
use crate::ids::{NetId, Row};
use crate::time::Tick;
use crate::wire::crowd::{self, LANES, WireFigure};

/// A figure that has left a roster, other than by walking.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit {
    pub(crate) net_id: NetId,
    /// Where it has teleported or respawned. Only those who may read that learn of it.
    pub(crate) jumped_to: Option<RosterKey>,
}

#[derive(Debug, Default)]
pub(crate) struct Roster {
    key: RosterKey,
    pages: Vec<Page>,

    /// The pages that aren't full. The lowest is filled first, which keeps them dense.
    with_room: BinaryHeap<Reverse<u32>>,
    len: usize,
    /// When it last lost a figure.
    left_at: Tick,
    departures: Vec<Exit>,
    /// Pages of whole figures.
    arrivals: Vec<u8>,
}

impl Roster {
    pub(super) fn new(key: RosterKey) -> Self {
        Self { key, ..Self::default() }
    }

    pub(crate) fn key(&self) -> &RosterKey {
        &self.key
    }

    pub(crate) fn pages(&self) -> &[Page] {
        &self.pages
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> {
        self.pages.iter().flat_map(Page::rows)
    }

    pub(crate) fn departures(&self) -> &[Exit] {
        &self.departures
    }

    pub(crate) fn arrivals(&self) -> &[u8] {
        &self.arrivals
    }

    /// When it lost its last figure, if it has none.
    pub(super) fn emptied_at(&self) -> Option<Tick> {
        (self.len == 0).then_some(self.left_at)
    }

    /// Lets `change` write to a page, and says whether that has set it changing.
    #[inline(always)]
    pub(super) fn edit(&mut self, page: u32, change: impl FnOnce(&mut Page)) -> bool {
        let page = &mut self.pages[page as usize];
        let was_changing = page.is_changing();
        change(page);
        !was_changing && page.is_changing()
    }

    /// Returns its page and lane, and whether that has set the page changing.
    pub(super) fn insert(&mut self, row: Row, stance: Stance, tick: Tick, rests_at: Tick) -> (u32, u8, bool) {
        let Reverse(page) = self.with_room.pop().unwrap_or_else(|| {
            self.pages.reserve_exact(usize::from(self.pages.is_empty()));
            self.pages.push(Page::default());
            Reverse(self.pages.len() as u32 - 1)
        });
        let mut lane = 0;
        let has_woken = self.edit(page, |page| lane = page.insert(row, stance, tick, rests_at));
        self.with_room.extend((!self.pages[page as usize].is_full()).then_some(Reverse(page)));
        self.len += 1;
        (page, lane as u8, has_woken)
    }

    /// Says whether that has set the page changing.
    pub(super) fn remove(&mut self, page: u32, lane: u8, tick: Tick) -> bool {
        self.with_room.extend(self.pages[page as usize].is_full().then_some(Reverse(page)));
        (self.len, self.left_at) = (self.len - 1, tick);
        self.edit(page, |page| page.remove(lane.into(), tick))
    }

    pub(super) fn announce_departure(&mut self, departure: Exit) {
        self.departures.push(departure);
    }

    /// Each figure comes with whether it is moving.
    pub(super) fn announce_arrivals(&mut self, figures: impl Iterator<Item = (WireFigure, bool)>) {
        let mut figures = figures.peekable();
        while figures.peek().is_some() {
            crowd::Page::of(figures.by_ref().take(LANES)).write(&mut self.arrivals);
        }
    }

    pub(super) fn clear_news(&mut self) {
        self.departures.clear();
        self.arrivals.clear();
    }
}
