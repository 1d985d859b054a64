//! Which worker should own which zone.
//!
//! Any worker may place a zone that has no living owner, and the control plane lets the first win. Only an owner gives
//! away, divides or releases any other.

use std::collections::BTreeMap;

use crate::assignment::{Deed, Tenure};
use crate::control::Request;
use crate::division::Division;
use crate::id::{NodeId, Zone};
use crate::message::{Heritage, Vitals};
use crate::peers::Peers;

/// One review's requests to the control plane.
pub(super) struct Placement<'a> {
    peers: &'a Peers,
    /// Each worker that takes zones, as if the requests so far were granted: its load if that is worth speaking of, and
    /// how many parts of zones it has.
    burdens: BTreeMap<NodeId, (u32, usize)>,
    zones: BTreeMap<Zone, Option<Deed>>,
}

impl<'a> Placement<'a> {
    /// A load below `cool` counts as none.
    pub(super) fn new(peers: &'a Peers, own: Vitals, cool: u32) -> Self {
        let mesh = peers.assignment();
        let load = |id| {
            Some(if id == peers.id() { own } else { peers.beat(id)?.vitals }.load).filter(|&it| it >= cool)
        };
        let mut burdens: BTreeMap<_, _> =
            mesh.willing_workers().map(|id| (id, (load(id).unwrap_or(0), 0))).collect();
        for owner in mesh.zones.keys().flat_map(|&zone| mesh.owners(zone)) {
            burdens.entry(owner).and_modify(|(_, parts)| *parts += 1);
        }
        burdens.retain(|&id, _| id != peers.id() || !peers.is_draining());
        Self { peers, burdens, zones: BTreeMap::new() }
    }

    pub(super) fn requests(self) -> Vec<Request> {
        let (mesh, id) = (self.peers.assignment(), self.peers.id());
        let is_drain_unknown =
            self.peers.is_draining() && mesh.members.get(&id).is_some_and(|own| !own.draining);
        let place = |(zone, to)| Request::Place { zone, from: mesh.zones.get(&zone).copied(), to };
        is_drain_unknown
            .then_some(Request::Drain)
            .into_iter()
            .chain(self.zones.into_iter().map(place))
            .collect()
    }

    /// Places those of `wanted` that have no owner.
    pub(super) fn place_new(&mut self, wanted: impl Iterator<Item = Zone>) {
        for zone in wanted.filter(|zone| !self.peers.assignment().zones.contains_key(zone)) {
            if !self.zones.contains_key(&zone) {
                self.place(zone);
            }
        }
    }

    /// Takes the place of the dead workers that this one has restored. Once nobody will restore any other, their parts go
    /// to the zone's other owners, or else the zone is populated anew.
    pub(super) fn succeed(&mut self, heritage: &Heritage, is_real: impl Fn(Zone) -> bool) {
        let (peers, mesh) = (self.peers, self.peers.assignment());
        for (&zone, tenure) in &mesh.zones {
            let Some(division) =
                mesh.division(zone).filter(|it| it.owners().iter().any(|&id| mesh.is_gone(id)))
            else {
                continue;
            };
            let is_restored = |owner| heritage.restored.contains(&owner);
            if division.owners().into_iter().any(is_restored) {
                let own = self.burdens.contains_key(&peers.id()).then(|| peers.id());
                let Some(heir) = own.or_else(|| self.lightest(|_| true)) else { continue };
                let next = division
                    .replace(|_, owner| Some(Division::Part(if is_restored(owner) { heir } else { owner })));
                let is_populated = tenure.inherited || heritage.populated.contains(&(zone, *tenure));
                next.into_iter().for_each(|next| self.assign(zone, next, is_populated));
            } else if peers.is_settled() {
                match division.replace(|_, owner| (!mesh.is_gone(owner)).then_some(Division::Part(owner))) {
                    Some(rest) => self.assign(zone, rest, true),
                    None if !is_real(zone) => self.release(zone),
                    None => self.place(zone),
                }
            }
        }
    }

    /// Gives away all of its parts in a drain. Otherwise, among workers without much load, the one with the most zones gives
    /// one away, if it has two more than another and nothing else is being placed.
    pub(super) fn spread(&mut self, owned: impl DoubleEndedIterator<Item = Zone>) {
        let (peers, id, mut owned) = (self.peers, self.peers.id(), owned.rev());
        if peers.is_draining() {
            return owned.for_each(|zone| self.give(zone));
        }
        self.burdens
            .retain(|&worker, &mut (load, _)| load == 0 && (worker == id || can_take_over(peers, worker)));
        let fullest =
            self.burdens.iter().max_by_key(|&(_, burden)| burden).filter(|&(&worker, _)| worker == id);
        let has_spare =
            fullest.is_some_and(|(_, &(_, own))| self.burdens.values().any(|&(_, parts)| parts + 1 < own));
        if let Some(zone) =
            owned.find(|&zone| has_spare && self.zones.is_empty() && peers.assignment().owners(zone) == [id])
        {
            self.give(zone);
        }
    }

    /// The first change to a zone in a review stands.
    pub(super) fn assign(&mut self, zone: Zone, division: Division, is_populated: bool) {
        let (owner, since) = (division.owners()[0], self.peers.assignment().revision);
        let deed = Deed::from(Tenure { owner, inherited: is_populated, since }).divided(division);
        self.zones.entry(zone).or_insert(Some(deed));
    }

    pub(super) fn release(&mut self, zone: Zone) {
        self.zones.entry(zone).or_insert(None);
    }

    /// Has a worker populate it. One that has fallen silent may be dead.
    fn place(&mut self, zone: Zone) {
        let peers = self.peers;
        if let Some(owner) = self.lightest(|it| peers.beat(it).is_none() || peers.is_responsive(it)) {
            self.assign(zone, Division::Part(owner), false);
        }
    }

    /// Gives its parts of a zone to the worker that has least.
    fn give(&mut self, zone: Zone) {
        let (peers, id) = (self.peers, self.peers.id());
        let Some((division, heir)) =
            peers.assignment().division(zone).zip(self.lightest(|it| can_take_over(peers, it)))
        else {
            return;
        };
        let next = division.replace(|_, owner| Some(Division::Part(if owner == id { heir } else { owner })));
        next.into_iter().for_each(|next| self.assign(zone, next, true));
    }

    /// Counts one more part for it.
    fn lightest(&mut self, fits: impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let (&worker, (_, parts)) =
            self.burdens.iter_mut().filter(|(id, _)| fits(**id)).min_by_key(|(_, it)| **it)?;
        *parts += 1;
        Some(worker)
    }
}

/// A zone that went to a silent worker, or to one that then died without a checkpoint, would be populated again beside its
/// entities.
pub(super) fn can_take_over(peers: &Peers, worker: NodeId) -> bool {
    peers.takes_handovers(worker) && peers.beat(worker).is_some_and(|beat| beat.vitals.is_insured)
}
