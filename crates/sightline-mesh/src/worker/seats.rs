//! The players whose pawns a worker speaks for. A player has one seat in the whole mesh, and it travels
//! with the pawn.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::{ClientMessage, Input, NetId, PlayerId, Scope, World};

use super::feed::Feed;
use crate::lane::Incoming;
use crate::message::{Entry, Outlook, RawInput, SeatNews, Uplink, Visit};
use crate::view::View;
use crate::{Assignment, NodeId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Seat {
    pub(super) gateway: NodeId,
    pub(super) visit: Visit,
    pub(super) epoch: u64,
    pub(super) pawn: Option<NetId>,
    pub(super) view: View,
    inputs: Incoming<RawInput>,
    pub(super) messages: Incoming<ClientMessage>,
    pub(super) applied: u64,
    /// Since when its gateway has been gone.
    stranded_at: Option<Duration>,
    /// What this worker has told the gateway.
    #[serde(skip)]
    told: Option<(Outlook, [u64; 3])>,
}

impl Seat {
    pub(super) fn new(gateway: NodeId, visit: Visit, pawn: Option<NetId>) -> Self {
        // A gateway may have the viewer in the scope of a seat that was lost.
        let view = View { scope: Some(Scope::PUBLIC), ..View::default() };
        let (inputs, messages) = Default::default();
        Self {
            gateway,
            visit,
            epoch: 0,
            pawn,
            view,
            inputs,
            messages,
            applied: 0,
            stranded_at: None,
            told: None,
        }
    }

    /// Gives the seat to another visit, whose inputs count from the start.
    pub(super) fn rebind(&mut self, gateway: NodeId, visit: Visit) {
        *self = Self { view: std::mem::take(&mut self.view), ..Self::new(gateway, visit, self.pawn) };
    }

    pub(super) fn next_input(&mut self) -> Option<Input> {
        let RawInput { number, render_time, bytes } = self.inputs.take()?;
        self.applied = number;
        Input::new(number, render_time, &bytes).ok()
    }

    fn report(&mut self, world: &World, feed: &mut Feed) {
        let opponents = self.pawn.and_then(|pawn| world.opponents(world.find(pawn)?).ok());
        let mut outlook = Outlook { pawn: self.pawn, view: self.view.clone() };
        // The seat keeps its pawn's scope for when the pawn is gone. Until then the gateway goes by the pawn.
        if let Some(pawn) = self.pawn.and_then(|pawn| world.find(pawn)) {
            (self.view.scope, outlook.view.scope) = (world.scope(pawn).ok(), None);
        }
        outlook
            .view
            .opponents
            .extend(opponents.into_iter().flatten().filter_map(|one| world.net_id(one).ok()));
        let taken @ [inputs, messages, applied] = [self.inputs.taken(), self.messages.taken(), self.applied];
        if self.told.as_ref().is_none_or(|told| told.0 != outlook) {
            let news = SeatNews::Here { epoch: self.epoch, outlook: Box::new(outlook.clone()) };
            feed.tell(self.gateway, &Entry::Seat(self.visit, news));
        }
        if self.told.as_ref().is_none_or(|told| told.1 != taken) {
            let news = SeatNews::Receipt { inputs, messages, applied };
            feed.tell(self.gateway, &Entry::Seat(self.visit, news));
        }
        self.told = Some((outlook, taken));
    }
}

#[derive(Debug, Default)]
pub(super) struct Seats(BTreeMap<PlayerId, Seat>);

impl Seats {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.0.keys().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Seat> {
        self.0.values()
    }

    pub(super) fn get(&self, player: PlayerId) -> Option<&Seat> {
        self.0.get(&player)
    }

    pub(super) fn get_mut(&mut self, player: PlayerId) -> Option<&mut Seat> {
        self.0.get_mut(&player)
    }

    /// The seat, if it is this visit's.
    pub(super) fn of_visit(&mut self, gateway: NodeId, visit: Visit) -> Option<&mut Seat> {
        self.get_mut(visit.player).filter(|seat| (seat.gateway, seat.visit) == (gateway, visit))
    }

    pub(super) fn insert(&mut self, seat: Seat) {
        self.0.insert(seat.visit.player, Seat { told: None, ..seat });
    }

    pub(super) fn remove(&mut self, player: PlayerId) -> Option<Seat> {
        self.0.remove(&player)
    }

    pub(super) fn receive(&mut self, gateway: NodeId, uplink: Uplink) {
        if let Some(seat) = self.of_visit(gateway, uplink.visit) {
            seat.inputs.receive(uplink.inputs);
            seat.messages.receive(uplink.messages);
        }
    }

    pub(super) fn forget(&mut self, is_despawned: impl Fn(NetId) -> bool) {
        self.0.values_mut().for_each(|seat| seat.view.forget(&is_despawned));
    }

    /// A gateway has subscribed afresh, and may have missed anything.
    pub(super) fn retell(&mut self, gateway: NodeId) {
        self.0.values_mut().filter(|seat| seat.gateway == gateway).for_each(|seat| seat.told = None);
    }

    /// The players whose gateways have been gone for the grace time.
    pub(super) fn overdue(
        &mut self,
        now: Duration,
        grace: Duration,
        assignment: &Assignment,
    ) -> Vec<PlayerId> {
        let stranded = self.0.iter_mut().filter(|(_, seat)| assignment.is_gone(seat.gateway));
        let overdue = |(&player, seat): (&PlayerId, &mut Seat)| {
            (now.saturating_sub(*seat.stranded_at.get_or_insert(now)) >= grace).then_some(player)
        };
        stranded.filter_map(overdue).collect()
    }

    /// Tells each gateway what has changed for its players.
    pub(super) fn report(&mut self, world: &World, feed: &mut Feed) {
        for seat in self.0.values_mut() {
            seat.pawn = seat.pawn.filter(|&pawn| world.find(pawn).is_some());
            seat.report(world, feed);
        }
    }
}
