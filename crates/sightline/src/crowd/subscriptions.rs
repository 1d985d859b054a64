//! Which rosters one viewer reads.

use super::subscription::Subscription;
use crate::focus::Vantage;
use crate::interest::Viewpoint;
use crate::publish::{Frame, Reach, Roster, RosterId};
use crate::simd::prefetch;

#[derive(Debug, Default)]
pub(super) struct Subscriptions {
    /// In the order of their numbers.
    open: Vec<Subscription>,
    /// Those that the client has yet to be told have ended.
    closed: Vec<u64>,
    next_number: u64,
}

impl Subscriptions {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn of(&self, roster: RosterId) -> Option<&Subscription> {
        self.open.iter().find(|it| it.roster() == roster)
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

    /// How many pages have never been sent.
    pub(super) fn backlog(&self, frame: &Frame<'_>) -> usize {
        self.open.iter().map(|it| it.backlog(frame.crowd().rosters())).sum()
    }

    pub(super) fn prefetch(&self) {
        prefetch(self.open.as_slice());
    }

    /// Follows the rosters that have opened and closed, and on a `pass` the viewer, whose every change of scope or
    /// credentials brings one. Says whether any subscription is new.
    pub(super) fn update(&mut self, viewer: &Viewpoint<'_>, pass: bool, vantages: &mut Vec<Vantage>) -> bool {
        let (crowd, identity, tick) = (viewer.frame.crowd(), viewer.identity, viewer.frame.tick);
        let (rosters, first_new) = (crowd.rosters(), self.next_number);
        if pass || rosters.opened_in(identity.scope).next().is_some() {
            viewer.look(vantages);
        }
        let may_read = |id| {
            let key = rosters[id].key();
            key.scope == identity.scope && key.readers.admit(&identity.credentials)
        };
        let is_within = |id, radius: fn(&Reach) -> f64| {
            let key = rosters[id].key();
            crowd.reach(key.class).is_within(key.region, vantages, radius(crowd.reach(key.class)))
        };
        let has_ended = |it: &mut Subscription| {
            let id = it.roster();
            !rosters.is_open(id)
                || pass && !(may_read(id) && it.renew(is_within(id, Reach::exit_radius), tick))
        };
        self.closed.extend(self.open.extract_if(.., has_ended).map(|it| it.number()));
        let consider = |id| {
            if self.of(id).is_none() && may_read(id) && is_within(id, |reach| reach.radius) {
                self.open.push(Subscription::new(self.next_number, id, tick));
                self.next_number += 1;
            }
        };
        if pass {
            crowd.around(identity.scope, identity.credentials.party, vantages, consider);
        } else {
            rosters.opened_in(identity.scope).for_each(consider);
        }
        self.next_number != first_new
    }

    pub(super) fn close_all(&mut self) {
        self.closed.extend(self.open.drain(..).map(|it| it.number()));
    }

    pub(super) fn take_closed(&mut self) -> impl Iterator<Item = u64> {
        self.closed.drain(..)
    }

    fn position(&self, number: u64) -> usize {
        self.open.partition_point(|it| it.number() < number)
    }
}
