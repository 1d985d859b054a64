//! How much a run of games has exercised, so that thin games can't pass for a thorough test.

use std::fmt;

use sightline::Channel;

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
            three_datagrams: self.three_datagrams + other.three_datagrams,
            byte_budget: self.byte_budget + other.byte_budget,
            stall: self.stall + other.stall,
        }
    }

    pub(crate) fn is_thorough(&self) -> bool {
        self.extremes().iter().all(|&(views, _)| views >= 100)
    }

    fn extremes(&self) -> [(u64, &'static str); 5] {
        [
            (self.over_three_blocks_of_slots, "over 192 entities"),
            (self.sixty_four_markers, "64 markers"),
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
