//! What has to happen in the end: views converge when the world rests, and nothing starves when it doesn't.

use std::collections::BTreeSet;

use sightline::{FigureStatus, Tier};

use super::{Trial, blame};
use crate::decisions::Decisions;
use crate::model::Viewer;
use crate::rules::Rules;
use crate::script::{Edit, Id, Op, Seat, id_of};
use crate::{Outcome, crowd, figures, rest};

/// In seconds: long enough for lingering to end, and for a pass after it.
const SHORTEST_REST: u32 = 2;
/// Long enough to repay any overdraft that a script runs up.
const LONGEST_REST: u32 = 300;
/// Without a byte budget, the crowd is whole this many seconds after the rest of the view.
const LONGEST_JOIN: u32 = 5;
/// On a working link, each replica, figure and marker gets a pose within this many seconds, and the time that the byte
/// budget takes to pay [`BYTES_PER_TURN`] for every one of them.
const LONGEST_WAIT: u64 = 3;
const BYTES_PER_TURN: u64 = 150;
/// Markers may take three quarters of what the pawn leaves, and then the wait is this many times as long.
const SLOWING_BY_MARKERS: u64 = 4;

impl Trial<'_> {
    pub(super) fn rest(&mut self) -> Outcome {
        let second = self.model.setup.config.tick_rate;
        (0..SHORTEST_REST * second).try_for_each(|_| self.tick())?;
        let mut waited = 0;
        for _ in 0..2 * LONGEST_REST {
            let is_converged = self.check_converged().is_ok();
            if is_converged && self.check_crowds(|_| true).is_ok() {
                return self.question(&Vec::from_iter(1..=self.model.setup.ids), true);
            }
            waited = if is_converged { waited + 1 } else { 0 };
            self.check_crowds(|viewer| viewer.byte_budget == 0 && waited > 2 * LONGEST_JOIN)?;
            (0..second / 2).try_for_each(|_| self.tick())?;
        }
        self.check_converged().and_then(|()| self.check_crowds(|_| true))
    }

    /// Another pass would change nothing, and every client has what its viewer holds.
    fn check_converged(&self) -> Outcome {
        rest::check_ranges(&self.model)?;
        let network = &self.stage.network;
        for (&seat, player) in &network.players {
            let rules = Rules::new(&self.model, &self.model.viewers[&seat]);
            let decisions = Decisions::read(network.world(), network.view(seat));
            blame(seat, decisions.check_settled(&rules))?;
            blame(seat, self.watchers[&seat].check_all_arrived(&player.client))?;
            blame(seat, self.watchers[&seat].predictions.check_at_rest(player))?;
            blame(seat, rest::check_view(&rules, &decisions, network.world(), &player.client))?;
        }
        Ok(())
    }

    /// The same for the figures of the viewers that are `due`.
    fn check_crowds(&self, is_due: impl Fn(&Viewer) -> bool) -> Outcome {
        let network = &self.stage.network;
        for (&seat, viewer) in self.model.viewers.iter().filter(|(_, viewer)| is_due(viewer)) {
            let (rules, view) = (Rules::new(&self.model, viewer), network.view(seat));
            blame(seat, crowd::check_settled(&rules, &Decisions::read(network.world(), view)))?;
            blame(seat, figures::check_view(&rules, &network.players[&seat].client))?;
            for entity in view.figures().chain(view.markers()).take_while(|_| self.model.has_crowd()) {
                let explanation = network.server.explain(view.id(), entity)?;
                let is_waiting = match explanation.figure {
                    FigureStatus::Shown { .. } => explanation.tier != Tier::Crowd,
                    status => matches!(status, FigureStatus::OnItsWay { .. }),
                };
                ensure!(!is_waiting, "viewer {seat}: a figure never arrives: {explanation:?}");
            }
        }
        Ok(())
    }

    pub(super) fn stampede(&mut self) -> Outcome {
        self.rest()?;
        let second = u64::from(self.model.setup.config.tick_rate);
        // A large enter can complete a view long before it has been paid for.
        for _ in 0..u64::from(LONGEST_REST) * second {
            if !self.watchers.values().any(|watcher| watcher.meter.is_overdrawn()) {
                break;
            }
            self.tick()?;
        }
        // Only poses count that had to compete with a second's backlog.
        let crowded_at = self.stage.network.world().tick() + second;
        let mut fed = BTreeSet::new();
        for stride in [1.0, -1.0].into_iter().cycle() {
            for id in Vec::from_iter(self.model.things.keys().copied()) {
                self.perform(&Op::Entity(id, Edit::Step([stride, 0.0, 0.0], 0.0)))?;
            }
            self.tick()?;
            let (waited, mut is_over) = (self.stage.network.world().tick().saturating_sub(crowded_at), true);
            for (&seat, viewer) in &self.model.viewers {
                fed.extend(self.shown_since(seat, crowded_at).map(|id| (seat, id)));
                let all = viewer.held.iter().chain(&viewer.figures).chain(&viewer.markers);
                let Some(id) = all.clone().find(|&&id| !fed.contains(&(seat, id))) else { continue };
                let slowing = if viewer.markers.is_empty() { 1 } else { SLOWING_BY_MARKERS };
                let round = slowing * BYTES_PER_TURN * all.count() as u64;
                let limit = LONGEST_WAIT + round.checked_div(viewer.byte_budget.into()).unwrap_or(0);
                ensure!(waited <= limit * second, "viewer {seat}: {id} has had no pose for {limit} s");
                is_over = false;
            }
            if is_over {
                break;
            }
        }
        Ok(())
    }

    /// The replicas, figures and markers that have a pose of this tick or a later one.
    fn shown_since(&self, seat: Seat, since: u64) -> impl Iterator<Item = Id> {
        let client = &self.stage.network.players[&seat].client;
        let replicas = client.replicas().map(|it| (it.net_id(), it.latest_tick()));
        let shown = replicas.chain(client.markers().map(|it| (it.net_id(), it.latest_tick())));
        let shown = shown.chain(client.figures().map(|it| (it.net_id(), it.latest_tick())));
        shown.filter(move |&(_, tick)| tick >= since).map(|(net_id, _)| id_of(net_id))
    }
}
