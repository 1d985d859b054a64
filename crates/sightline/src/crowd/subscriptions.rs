//! Which rosters one viewer reads.

use super::subscription::Subscription;
use crate::config::{Class, Reach};
use crate::focus::Vantage;
use crate::ids::ClassId;
use crate::interest::Viewpoint;
use crate::publish::{Frame, Roster, RosterId};
use crate::simd::prefetch;

#[derive(Debug, Default)]
pub(super) struct Subscriptions {
    /// In the order of their numbers.
    open: Vec<Subscription>,
    /// The number of each, sorted by roster.
    numbers: Vec<(RosterId, u64)>,
    /// Those that the client has yet to be told have ended.
    closed: Vec<u64>,
    /// Ended ones, so that a viewer who walks from region to region allocates nothing.
    spare: Vec<Subscription>,
    next_number: u64,
}

impl Subscriptions {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn of(&self, roster: RosterId) -> Option<&Subscription> {
        self.get(self.numbers[self.search(roster).ok()?].1)
    }

    pub(super) fn get(&self, number: u64) -> Option<&Subscription> {
        self.open.get(self.position(number)).filter(|it| it.number() == number)
    }

    pub(super) fn get_mut(&mut self, number: u64) -> Option<&mut Subscription> {
        self.starting_at(number).first_mut().filter(|it| it.number() == number)
    }

    /// Those with this number or a higher one.
    pub(super) fn starting_at(&mut self, number: u64) -> &mut [Subscription] {
        let first = self.position(number);
        &mut self.open[first..]
    }

    pub(super) fn rosters<'a>(
        &self,
        frame: &Frame<'a>,
    ) -> impl Iterator<Item = (u64, &'a Roster)> + use<'a, '_> {
        let rosters = frame.crowd().rosters();
        self.open.iter().map(move |it| (it.number(), &rosters[it.roster()]))
    }

    pub(super) fn backlog(&self, frame: &Frame<'_>) -> usize {
        self.open.iter().map(|it| it.backlog(frame.crowd().rosters())).sum()
    }

    pub(super) fn prefetch(&self) {
        prefetch(self.open.as_slice());
    }

    /// Follows the rosters that have opened and closed, and on a `pass` the viewer, whose every change of scope or
    /// credentials brings one. Says whether any subscription is new.
    pub(super) fn update(&mut self, viewer: &Viewpoint<'_>, pass: bool, vantages: &mut Vec<Vantage>) -> bool {
        let (rosters, identity, tick) = (viewer.frame.crowd().rosters(), viewer.identity, viewer.frame.tick);
        let first_new = self.next_number;
        if pass || rosters.opened_in(identity.scope).next().is_some() {
            viewer.look(vantages);
        }
        let may_read = |id| rosters[id].key().admits(identity.scope, &identity.sight);
        let is_within = |id, radius: fn(&Reach) -> f64| {
            let key = rosters[id].key();
            let reach = &viewer.world.classes[key.class.index()].crowd;
            reach.is_within(key.region, vantages, radius(reach))
        };
        let has_ended = |it: &mut Subscription| {
            let id = it.roster();
            !rosters.is_open(id)
                || pass && !(may_read(id) && it.renew(is_within(id, Reach::exit_radius), tick))
        };
        for ended in self.open.extract_if(.., has_ended) {
            self.closed.push(ended.number());
            self.numbers.retain(|&(_, number)| number != ended.number());
            self.spare.push(ended);
        }
        let mut consider = |id| {
            if let Err(at) = self.search(id)
                && may_read(id)
                && is_within(id, |reach| reach.radius)
            {
                self.numbers.insert(at, (id, self.next_number));
                self.open.push(Subscription::new(self.next_number, id, tick, self.spare.pop()));
                self.next_number += 1;
            }
        };
        if pass {
            let (classes, party) = ((0..=u8::MAX).zip(&viewer.world.classes), identity.sight.party);
            for (class, Class { crowd: reach, .. }) in classes.filter(|(_, class)| class.crowd.radius > 0.0) {
                for corners in vantages.iter().map(|it| reach.around([it.min, it.max], reach.radius)) {
                    for party in [Some(0), (party != 0).then_some(party)].into_iter().flatten() {
                        rosters.between((identity.scope, party, ClassId(class)), corners, &mut consider);
                    }
                }
            }
        } else {
            rosters.opened_in(identity.scope).for_each(consider);
        }
        self.next_number != first_new
    }

    pub(super) fn close_all(&mut self) {
        self.closed.extend(self.open.drain(..).map(|it| it.number()));
        self.numbers.clear();
    }

    pub(super) fn take_closed(&mut self) -> impl Iterator<Item = u64> {
        self.closed.drain(..)
    }

    fn search(&self, roster: RosterId) -> Result<usize, usize> {
        self.numbers.binary_search_by_key(&roster, |&(roster, _)| roster)
    }

    fn position(&self, number: u64) -> usize {
        self.open.partition_point(|it| it.number() < number)
    }
}
