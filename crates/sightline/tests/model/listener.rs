//! Lifecycle order: what one client tells its game, and in which order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sightline::{AbilityEvent, Change, Client, Hit, HitShape, LeaveReason, SpawnId, Victim};

use crate::script::{Id, id_of};
use crate::{Outcome, events};

/// What must reach a client.
#[derive(Debug, PartialEq)]
pub(crate) enum News {
    Entered(Id),
    Left(Id, LeaveReason),
    Event(Option<Id>, u32),
    Ability(AbilityEvent),
}

impl News {
    fn subject(&self) -> Option<Id> {
        match *self {
            Self::Entered(id) | Self::Left(id, _) => Some(id),
            Self::Event(subject, _) => subject,
            Self::Ability(_) => None,
        }
    }

    fn names(event: &AbilityEvent, id: Option<Id>) -> bool {
        let victim = match *event {
            AbilityEvent::Hit(Hit { shape: HitShape::Impact { victim: Victim::Known(it), .. }, .. }) => {
                Some(it)
            }
            _ => None,
        };
        id.is_some() && [event.head().caster, victim].map(|it| it.map(id_of)).contains(&id)
    }

    /// Entities are drawn at different times, so the order holds for each of them, for each caster's ability
    /// events, and among the events that have no subject.
    fn must_follow(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Ability(event), Self::Ability(other)) => event.head().caster == other.head().caster,
            (Self::Ability(event), _) => Self::names(event, earlier.subject()),
            (_, Self::Ability(event)) => matches!(self, Self::Left(..)) && Self::names(event, self.subject()),
            _ => self.subject() == earlier.subject(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Listener {
    awaited: VecDeque<News>,
    /// Events whose subject had to wait for its net id. They come if it enters on the next tick.
    pub(crate) held_over: Vec<News>,
    /// The unreliable events that may come, each with its subject and which of that net id's stays it is about.
    possible: BTreeMap<u32, Option<(Id, u32)>>,
    /// How often each net id has entered, on the server and on the client.
    stays_begun: BTreeMap<Id, u32>,
    stays_heard: BTreeMap<Id, u32>,
    replicas: BTreeSet<Id>,
    markers: BTreeSet<Id>,
    /// Those that have changed carrier since they came into view, or have taken over from a predicted spawn.
    boarded: BTreeSet<Id>,
    /// The predicted spawns that have been confirmed or withdrawn, and the entity that has to enter next.
    decided: BTreeSet<SpawnId>,
    confirmed: Option<Id>,
}

impl Listener {
    pub(crate) fn expect(&mut self, news: News) {
        if let News::Entered(id) = news {
            *self.stays_begun.entry(id).or_default() += 1;
        }
        self.awaited.push_back(news);
    }

    pub(crate) fn allow(&mut self, subject: Option<Id>, number: u32) {
        self.possible.insert(number, subject.map(|id| (id, self.stays_begun[&id])));
    }

    pub(crate) fn check_all_arrived(&self) -> Outcome {
        ensure!(self.awaited.is_empty(), "{:?} never arrived", self.awaited);
        Ok(())
    }

    pub(crate) fn has_boarded(&self, id: Id) -> bool {
        self.boarded.contains(&id)
    }

    pub(crate) fn hear(&mut self, client: &Client, changes: &[Change]) -> Outcome {
        changes.iter().try_for_each(|change| self.hear_change(change))?;
        let replicas: BTreeSet<Id> = client.replicas().map(|replica| id_of(replica.net_id())).collect();
        let markers: BTreeSet<Id> = client.markers().map(|marker| id_of(marker.net_id())).collect();
        ensure!(replicas == self.replicas && markers == self.markers, "its changes don't add up to its view");
        self.boarded.retain(|id| replicas.contains(id) || markers.contains(id));
        ensure!(
            client.predicted_spawns().all(|it| !self.decided.contains(&it.id)),
            "a spawn outlives its end"
        );
        ensure!(replicas.is_disjoint(&markers), "something is both a replica and a marker");
        Ok(())
    }

    /// A client that is reset tells its game what had arrived, then that everything has left, and nothing else.
    pub(crate) fn hear_reset(mut self, client: &Client, changes: &[Change]) -> Outcome {
        let is_end = |change: &&Change| {
            matches!(
                change,
                Change::Left { reason: LeaveReason::OutOfView, .. }
                    | Change::MarkerRemoved { .. }
                    | Change::State { removed: true, .. }
            )
        };
        let (arrived, changes) =
            changes.split_at(changes.len() - changes.iter().rev().take_while(is_end).count());
        arrived.iter().try_for_each(|change| self.hear_change(change))?;
        let leave = |change: &Change| match *change {
            Change::Left { net_id, .. } => Some(News::Left(id_of(net_id), LeaveReason::OutOfView)),
            _ => None,
        };
        (self.awaited, self.possible) = (changes.iter().filter_map(leave).collect(), BTreeMap::new());
        self.hear(client, changes)?;
        ensure!(self.replicas.is_empty() && self.markers.is_empty(), "something outlives a reset");
        Ok(())
    }

    fn hear_change(&mut self, change: &Change) -> Outcome {
        if let Some(id) = self.confirmed.take() {
            let is_its_enter = matches!(*change, Change::Entered { net_id, .. } if id_of(net_id) == id);
            ensure!(is_its_enter, "{change:?} follows the confirmation of {id}");
        }
        let news = match *change {
            Change::Entered { net_id, .. } => {
                ensure!(self.replicas.insert(id_of(net_id)), "{net_id} enters twice");
                *self.stays_heard.entry(id_of(net_id)).or_default() += 1;
                News::Entered(id_of(net_id))
            }
            Change::Left { net_id, reason } => {
                ensure!(self.replicas.remove(&id_of(net_id)), "{net_id} leaves twice");
                News::Left(id_of(net_id), reason)
            }
            Change::Ability(event) => News::Ability(event),
            Change::Event(ref event) => {
                let number = events::number_of(event)?;
                let subject = event.subject.map(id_of);
                let Some(meant_for) = self.possible.remove(&number) else {
                    return self.take(&News::Event(subject, number));
                };
                let reached =
                    subject.filter(|id| self.replicas.contains(id)).map(|id| (id, self.stays_heard[&id]));
                ensure!(reached == meant_for, "event {number} for {meant_for:?} reaches {reached:?}");
                return Ok(());
            }
            _ => return self.hear_update(change),
        };
        self.take(&news)
    }

    fn hear_update(&mut self, change: &Change) -> Outcome {
        let is_in_place = match *change {
            Change::MarkerAdded { net_id, .. } => self.markers.insert(id_of(net_id)),
            Change::MarkerRemoved { net_id, .. } => self.markers.remove(&id_of(net_id)),
            Change::Boarded { net_id, carrier } => {
                self.boarded.insert(id_of(net_id));
                carrier.into_iter().chain([net_id]).all(|net_id| self.replicas.contains(&id_of(net_id)))
            }
            Change::SpawnConfirmed { spawn, net_id } => {
                self.confirmed = Some(id_of(net_id));
                self.boarded.insert(id_of(net_id));
                self.decided.insert(spawn) && id_of(net_id).is_multiple_of(2)
            }
            Change::SpawnWithdrawn { spawn } => self.decided.insert(spawn),
            Change::FullSet { net_id }
            | Change::Attribute { net_id, .. }
            | Change::Component { net_id, .. } => self.replicas.contains(&id_of(net_id)),
            Change::State { .. } => true,
            _ => false,
        };
        ensure!(is_in_place, "{change:?} is out of place");
        Ok(())
    }

    fn take(&mut self, news: &News) -> Outcome {
        if let Some(at) = self.held_over.iter().position(|it| it == news && !self.awaited.contains(news)) {
            self.held_over.swap_remove(at);
            return Ok(());
        }
        let first = self.awaited.iter().position(|it| it == news || news.must_follow(it));
        let awaited = first.and_then(|at| self.awaited.remove(at));
        ensure!(awaited.as_ref() == Some(news), "{news:?} arrives in place of {awaited:?}");
        Ok(())
    }
}
