//! How much a run of games has exercised, so that thin games can't pass for a thorough test.

use std::fmt;

use sightline::{Channel, Figure};

use crate::network::Network;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) games: u64,
    ticks: u64,
    /// Ticks of one viewer: all, and those on which it had what the field's name says.
    views: u64,
    held: u64,
    over_three_blocks_of_slots: u64,
    sixty_four_markers: u64,
    over_three_pages_of_figures: u64,
    figures_and_markers: u64,
    figures_on_a_budget: u64,
    riding_figure: u64,
    three_datagrams: u64,
    byte_budget: u64,
    stall: u64,
}

impl Tally {
    pub(crate) fn count(&mut self, network: &Network) {
        self.ticks += 1;
        for &seat in network.players.keys() {
            let (view, payloads) = (network.view(seat), network.payloads(seat));
            self.views += 1;
            self.held += view.held_count() as u64;
            self.over_three_blocks_of_slots += u64::from(view.held_count() > 192);
            self.sixty_four_markers += u64::from(view.markers().count() == 64);
            let figures = Vec::from_iter(network.players[&seat].client.figures());
            let rides = |figure: &Figure<'_>| {
                network
                    .world()
                    .find(figure.net_id())
                    .is_some_and(|it| network.world().carrier(it).unwrap().is_some())
            };
            self.over_three_pages_of_figures += u64::from(figures.len() > 48);
            self.figures_and_markers += u64::from(!figures.is_empty() && view.markers().next().is_some());
            self.figures_on_a_budget += u64::from(!figures.is_empty() && view.byte_budget() != 0);
            self.riding_figure += u64::from(figures.iter().any(rides));
            self.three_datagrams +=
                u64::from(payloads.iter().filter(|it| it.channel == Channel::Unreliable).count() >= 3);
            self.byte_budget += u64::from(view.byte_budget() != 0);
            self.stall += u64::from(view.stalled_for().as_secs() >= 5);
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            games: self.games + other.games,
            ticks: self.ticks + other.ticks,
            views: self.views + other.views,
            held: self.held + other.held,
            over_three_blocks_of_slots: self.over_three_blocks_of_slots + other.over_three_blocks_of_slots,
            sixty_four_markers: self.sixty_four_markers + other.sixty_four_markers,
            over_three_pages_of_figures: self.over_three_pages_of_figures + other.over_three_pages_of_figures,
            figures_and_markers: self.figures_and_markers + other.figures_and_markers,
            figures_on_a_budget: self.figures_on_a_budget + other.figures_on_a_budget,
            riding_figure: self.riding_figure + other.riding_figure,
            three_datagrams: self.three_datagrams + other.three_datagrams,
            byte_budget: self.byte_budget + other.byte_budget,
            stall: self.stall + other.stall,
        }
    }

    pub(crate) fn is_thorough(&self) -> bool {
        self.extremes().iter().all(|&(views, _)| views >= 100)
    }

    fn extremes(&self) -> [(u64, &'static str); 9] {
        [
            (self.over_three_blocks_of_slots, "over 192 entities"),
            (self.sixty_four_markers, "64 markers"),
            (self.over_three_pages_of_figures, "over 48 figures"),
            (self.figures_and_markers, "figures and markers"),
            (self.figures_on_a_budget, "figures on a byte budget"),
            (self.riding_figure, "a passenger's figure"),
            (self.three_datagrams, "3 or more datagrams"),
            (self.byte_budget, "a byte budget"),
            (self.stall, "a stalled client"),
        ]
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { games, ticks, views, held, .. } = self;
        write!(
            f,
            "{games} games, {ticks} ticks and {views} views of {} entities on average",
            held / views.max(&1)
        )?;
        self.extremes().iter().try_for_each(|(views, what)| write!(f, "; {views} with {what}"))
    }
}
