//! Following one client: what it is told, in which order, and what its game hears back.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sightline::{AbilityEvent, Change, Client, LeaveReason, NetId, ViewerMut};

use crate::Outcome;
use crate::script::Id;

/// What must reach a client, in order.
#[derive(Debug, PartialEq)]
pub(crate) enum News {
    Entered(Id),
    Left(Id, LeaveReason),
    Event(Option<Id>, u32),
    Ability(AbilityEvent),
}

#[derive(Default)]
pub(crate) struct Listener {
    awaited: VecDeque<News>,
    /// The unreliable events that may come, each with its subject and which of that net id's stays it is about.
    possible: BTreeMap<u32, Option<(Id, u32)>>,
    /// How often each net id has entered, on the server and on the client.
    stays_begun: BTreeMap<Id, u32>,
    stays_heard: BTreeMap<Id, u32>,
    replicas: BTreeSet<Id>,
    markers: BTreeSet<Id>,
    pub(crate) messages: VecDeque<u32>,
    pub(crate) inputs_sent: u64,
    last_input: u64,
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
        ensure!(self.messages.is_empty(), "the client's messages {:?} never arrived", self.messages);
        ensure!(self.last_input == self.inputs_sent, "input {} never arrived", self.inputs_sent);
        Ok(())
    }

    pub(crate) fn hear_client(&mut self, client: &mut Client) -> Outcome {
        client.drain_changes().try_for_each(|change| self.hear(change))?;
        let replicas: BTreeSet<Id> = client.replicas().map(|replica| replica.net_id().get()).collect();
        let markers: BTreeSet<Id> = client.markers().map(|marker| marker.net_id().get()).collect();
        ensure!(replicas == self.replicas && markers == self.markers, "its changes don't add up to its view");
        ensure!(replicas.is_disjoint(&markers), "something is both a replica and a marker");
        ensure!(
            client.applied_input() <= self.last_input,
            "it believes in an input that the game has not had"
        );
        Ok(())
    }

    pub(crate) fn hear_server(&mut self, mut viewer: ViewerMut<'_>) -> Outcome {
        while let Some(input) = viewer.next_input() {
            let is_next = (self.last_input + 1..=self.inputs_sent).contains(&input.number());
            ensure!(
                is_next && input.bytes() == b"jump",
                "input {} follows {}",
                input.number(),
                self.last_input
            );
            self.last_input = input.number();
        }
        while let Some(message) = viewer.next_message() {
            ensure!(self.messages.pop_front() == Some(message.decode()?), "{message:?} is out of order");
        }
        Ok(())
    }

    fn hear(&mut self, change: Change) -> Outcome {
        let news = match change {
            Change::Entered { net_id, .. } => {
                ensure!(self.replicas.insert(net_id.get()), "{net_id} enters twice");
                *self.stays_heard.entry(net_id.get()).or_default() += 1;
                News::Entered(net_id.get())
            }
            Change::Left { net_id, reason } => {
                self.replicas.remove(&net_id.get());
                News::Left(net_id.get(), reason)
            }
            Change::Ability(event) => News::Ability(event),
            Change::Event(event) => {
                let number = u32::from_le_bytes(event.bytes[..].try_into()?);
                let subject = event.subject.map(NetId::get);
                let Some(meant_for) = self.possible.remove(&number) else {
                    return self.take(&News::Event(subject, number));
                };
                let reached =
                    subject.filter(|id| self.replicas.contains(id)).map(|id| (id, self.stays_heard[&id]));
                ensure!(reached == meant_for, "event {number} for {meant_for:?} reaches {reached:?}");
                return Ok(());
            }
            other => return self.hear_update(&other),
        };
        self.take(&news)
    }

    fn hear_update(&mut self, change: &Change) -> Outcome {
        let is_in_place = match *change {
            Change::MarkerAdded { net_id, .. } => self.markers.insert(net_id.get()),
            Change::MarkerRemoved { net_id, .. } => self.markers.remove(&net_id.get()),
            Change::Boarded { net_id, carrier } => {
                carrier.into_iter().chain([net_id]).all(|net_id| self.replicas.contains(&net_id.get()))
            }
            Change::FullSet { net_id }
            | Change::Attribute { net_id, .. }
            | Change::Component { net_id, .. } => self.replicas.contains(&net_id.get()),
            _ => false,
        };
        ensure!(is_in_place, "{change:?} is out of place");
        Ok(())
    }

    fn take(&mut self, news: &News) -> Outcome {
        let awaited = self.awaited.pop_front();
        ensure!(awaited.as_ref() == Some(news), "{news:?} arrives in place of {awaited:?}");
        Ok(())
    }
}
