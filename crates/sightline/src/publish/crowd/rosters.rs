//! The table of rosters.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Index;

use super::key::{Order, Readers, RosterKey};
use super::page::{Buffers, Page, Stance};
use super::roster::Roster;
use crate::config::Region;
use crate::ids::{ClassId, Row, Scope};
use crate::time::Tick;
use crate::wire::crowd::WireFigure;

/// It goes stale when its roster closes. It never reaches a client, since it counts hidden rosters too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RosterId {
    index: u32,
    generation: u32,
}

/// Where a figure is listed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listing {
    pub(crate) roster: RosterId,
    pub(crate) page: u32,
    pub(super) lane: u8,
}

#[derive(Debug, Default)]
pub(crate) struct Rosters {
    /// Each with its generation.
    rosters: Vec<(u32, Roster)>,
    free: Vec<u32>,
    by_key: BTreeMap<Order, RosterId>,
    /// In this tick, in the order of their keys.
    opened: Vec<RosterId>,
    with_news: Vec<RosterId>,
    has_closed_some: bool,
    /// Each with the tick on which it lost its last figure, oldest first.
    emptied: VecDeque<(Tick, RosterId)>,
    /// The pages that are changing.
    changing: Vec<(RosterId, u32)>,
    buffers: Buffers,
}

impl Index<RosterId> for Rosters {
    type Output = Roster;

    fn index(&self, id: RosterId) -> &Roster {
        debug_assert!(self.is_open(id));
        &self.rosters[id.index as usize].1
    }
}

impl Rosters {
    pub(crate) fn is_open(&self, id: RosterId) -> bool {
        self.rosters[id.index as usize].0 == id.generation
    }

    /// Whether any roster has opened or closed in this tick, or has departures or arrivals.
    pub(crate) fn has_news(&self) -> bool {
        self.has_closed_some || !self.with_news.is_empty()
    }

    /// Those of a scope that have opened in this tick.
    pub(crate) fn opened_in(&self, scope: Scope) -> impl Iterator<Item = RosterId> {
        let first = self.opened.partition_point(|&id| self[id].key().scope < scope);
        self.opened[first..].iter().copied().take_while(move |&id| self[id].key().scope == scope)
    }

    /// A page for a client that has it as of `known`, which is before its version, or not at all.
    #[inline]
    pub(crate) fn encoded<'a>(&self, page: &'a Page, known: Option<Tick>) -> &'a [u8] {
        page.encoded(known, &self.buffers)
    }

    /// Visits the rosters of one scope, party and class from one corner of the ground plane to another.
    pub(crate) fn between(
        &self,
        (scope, party, class): (Scope, u64, ClassId),
        [Region([mut x, south, _]), Region([east, north, _])]: [Region; 2],
        mut visit: impl FnMut(RosterId),
    ) {
        let start = |x, z| (scope, party, class, Region([x, z, i32::MIN]), Readers::default());
        // It skips from column to column, so neither a wide box nor a wide world makes it slower.
        while x <= east {
            let mut next = None;
            for (&(.., Region([column, row, _]), _), &id) in
                self.by_key.range(start(x, south)..start(east + 1, i32::MIN))
            {
                if !(south..=north).contains(&row) {
                    next = Some(column + i32::from(row > north));
                    break;
                }
                visit(id);
            }
            x = next.unwrap_or(i32::MAX);
        }
    }

    fn find(&self, key: &RosterKey) -> Option<RosterId> {
        self.by_key.get(&key.order()).copied()
    }

    /// A figure, and from when it is at rest.
    pub(super) fn figure(&self, listing: Listing) -> (WireFigure, Tick) {
        self.page(listing).figure(listing.lane.into())
    }

    #[inline]
    pub(super) fn page(&self, listing: Listing) -> &Page {
        &self[listing.roster].pages()[listing.page as usize]
    }

    /// Begins a tick, and closes the rosters that have been empty since `horizon`.
    pub(super) fn begin(&mut self, horizon: Tick) {
        self.with_news.drain(..).for_each(|id| self.rosters[id.index as usize].1.clear_news());
        self.opened.clear();
        self.has_closed_some = false;
        while let Some((tick, id)) = self.emptied.pop_front_if(|(tick, _)| *tick <= horizon) {
            if !self.is_open(id) || self[id].emptied_at() != Some(tick) {
                continue;
            }
            self.by_key.remove(&self[id].key().order());
            self.rosters[id.index as usize] = (id.generation.wrapping_add(1), Roster::default());
            self.free.push(id.index);
            self.has_closed_some = true;
        }
    }

    /// Call it in the order of keys.
    pub(super) fn open(&mut self, key: RosterKey) -> RosterId {
        self.find(&key).unwrap_or_else(|| {
            let index = self.free.pop().unwrap_or_else(|| {
                self.rosters.push(Default::default());
                self.rosters.len() as u32 - 1
            });
            let (generation, roster) = &mut self.rosters[index as usize];
            let id = RosterId { index, generation: *generation };
            *roster = Roster::new(key);
            self.by_key.insert(key.order(), id);
            self.opened.push(id);
            self.with_news.push(id);
            id
        })
    }

    pub(super) fn insert(
        &mut self,
        id: RosterId,
        row: Row,
        stance: Stance,
        tick: Tick,
        rests_at: Tick,
    ) -> Listing {
        let (page, lane, has_woken) = self.rosters[id.index as usize].1.insert(row, stance, tick, rests_at);
        self.changing.extend(has_woken.then_some((id, page)));
        Listing { roster: id, page, lane }
    }

    pub(super) fn remove(&mut self, Listing { roster: id, page, lane }: Listing, tick: Tick) {
        let roster = &mut self.rosters[id.index as usize].1;
        self.changing.extend(roster.remove(page, lane, tick).then_some((id, page)));
        self.emptied.extend(roster.emptied_at().map(|tick| (tick, id)));
    }

    #[inline(always)]
    pub(super) fn update(&mut self, listing: Listing, stance: &Stance, tick: Tick, rests_at: Tick) {
        let Listing { roster: id, page, lane } = listing;
        if self.rosters[id.index as usize].1.edit(page, |it| it.update(lane.into(), stance, tick, rests_at)) {
            self.changing.push((id, page));
        }
    }

    /// A roster, to add to its news.
    pub(super) fn announce(&mut self, id: RosterId) -> &mut Roster {
        self.with_news.push(id);
        &mut self.rosters[id.index as usize].1
    }

    /// Ends a tick's writes.
    pub(super) fn commit(&mut self, tick: Tick) {
        self.changing.retain(|&(id, page)| {
            let (roster, mut goes_on) = (&mut self.rosters[id.index as usize].1, false);

            roster.edit(page, |page| {
                page.commit(tick, &mut self.buffers);
                goes_on = page.is_changing();
            });
            goes_on
        });
    }
}
