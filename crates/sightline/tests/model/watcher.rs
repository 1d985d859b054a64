//! Everything that follows one connection, from the server's decisions to its client's view.

use sightline::Client;

use crate::Outcome;
use crate::authority::Authority;
use crate::decisions::Decisions;
use crate::events::Emitted;
use crate::figures::Figures;
use crate::ledgers::Reader;
use crate::listener::{Listener, News};
use crate::meter::Meter;
use crate::model::Model;
use crate::network::{Network, Player};
use crate::past::Past;
use crate::predictions::Predictions;
use crate::rules::Rules;
use crate::script::{Id, Seat};
use crate::uplink::Uplink;

#[derive(Default)]
pub(crate) struct Watcher {
    pub(crate) listener: Listener,
    pub(crate) uplink: Uplink,
    authority: Authority,
    figures: Figures,
    pub(crate) predictions: Predictions,
    ledgers: Reader,
    pub(crate) meter: Meter,
    /// As of the last tick: its pawn, and each held passenger with its carrier.
    pawn: Option<Id>,
    rides: Vec<(Id, Id)>,
}

impl Watcher {
    /// Notes what this tick's decisions oblige the client to hear, and checks the bytes that say it.
    pub(crate) fn watch_server(
        &mut self,
        (network, seat): (&Network, Seat),
        rules: &Rules<'_>,
        decisions: &Decisions,
        emitted: &[Emitted],
    ) -> Outcome {
        let (Rules { model, viewer, .. }, listener) = (rules, &mut self.listener);
        decisions.entered.iter().for_each(|&id| listener.expect(News::Entered(id)));
        emitted.iter().for_each(|event| event.announce(seat, rules, network.view(seat), listener));
        decisions.left.iter().for_each(|&(id, reason)| listener.expect(News::Left(id, reason)));
        let restated = decisions.held.iter().filter(|id| model.is_eventful || model.animated.contains(id));
        restated.chain(&decisions.entered).for_each(|&id| self.authority.show(rules, id));
        self.figures.follow(rules, network.world().tick());

        // What can't wait: events, leaves of any tier, a new pawn, and what puts passengers in their places.
        let pawn = viewer.pawn.filter(|pawn| decisions.held.contains(pawn));
        let player = &network.players[&seat];
        if let Some(pawn) = pawn.filter(|_| player.predictor.is_some()) {
            self.predictions.record(rules, network.world(), pawn, player);
        }
        let rides: Vec<_> =
            decisions.held.iter().filter_map(|id| Some((*id, model.things[id].carrier?))).collect();
        let is_urgent = !emitted.is_empty()
            || !decisions.left.is_empty()
            || !viewer.markers.is_subset(&decisions.markers)
            || self.figures.is_departure_due(model, network.world().tick())
            || (pawn, &rides) != (self.pawn, &self.rides);
        (self.pawn, self.rides) = (pawn, rides);
        let time = (network.now(), model.setup.config.tick_rate);
        self.meter.check(viewer, time, &network.payloads(seat), (is_urgent, !emitted.is_empty()))
    }

    pub(crate) fn watch_client(
        &mut self,
        model: &Model<'_>,
        past: &Past,
        player: &Player,
        tick: u64,
    ) -> Outcome {
        self.listener.hear(&player.client, &player.changes)?;
        self.uplink.hear(player)?;
        self.predictions.check(player)?;
        self.authority.check(&player.client, &player.changes)?;
        self.ledgers.check(model, &player.client, &player.changes)?;
        self.figures.check(model, past, player, tick)?;
        past.check(
            model,
            &player.client,
            |id| self.listener.has_boarded(id),
            |id, point| self.figures.may_fade(model, past, id, point),
        )
    }

    pub(crate) fn check_all_arrived(&self, client: &Client) -> Outcome {
        self.listener.check_all_arrived().and_then(|()| self.uplink.check_all_arrived(client))
    }
}
