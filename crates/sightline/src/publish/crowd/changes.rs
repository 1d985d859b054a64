//! The figures that leave their places in one tick, and those that take new ones. One that changes places does both.
//!
//! The readers of either place learn of the other only what all of them may know.

use super::Member;
use super::key::RosterKey;
use super::page::Stance;
use super::roster::Exit;
use super::rosters::{RosterId, Rosters};
use crate::config::Region;
use crate::ids::{NetId, Row};
use crate::time::Tick;
use crate::wire::crowd::{MAX_TELEPORTS, WireFigure};

#[derive(Debug)]
struct Leaver {
    key: RosterKey,
    trail: [Region; 2],
    placed_at: Tick,
    figure: WireFigure,
    rests_at: Tick,
    /// Whether the next place of its net id, if there is one, doesn't follow from this.
    has_jumped: bool,
}

/// It begins without a past, in case that was hidden.
#[derive(Debug)]
struct Newcomer {
    row: Row,
    key: RosterKey,
    trail: [Region; 2],
    stance: Stance,
    rests_at: Tick,
    /// Whether readers are told without waiting for its page.
    is_announced: bool,
}

impl Newcomer {
    fn net_id(&self) -> NetId {
        self.stance.figure.net_id
    }

    /// Takes over what it may from the place that it has left. Returns what that place's readers are told, which is
    /// nothing if it has only walked into another region or changed carrier.
    fn succeed(&mut self, left: &Leaver, tick: Tick, lately: Tick) -> Option<Exit> {
        if self.key.is_within(&left.key) {
            let teleports = left.figure.teleports;
            self.stance.figure.teleports =
                if left.has_jumped { teleports % MAX_TELEPORTS + 1 } else { teleports };
            self.rests_at = if left.rests_at > tick { left.rests_at } else { Tick::ZERO };
        }
        if left.has_jumped || left.key != (RosterKey { region: left.key.region, ..self.key }) {
            return Some(Exit { net_id: self.net_id(), jumped_to: left.has_jumped.then_some(self.key) });
        }
        let [first, last] = if left.placed_at >= lately { left.trail } else { [left.key.region; 2] };
        let widen = |Region(end), pick: fn(i32, i32) -> i32| {
            Region([0, 1, 2].map(|axis| pick(end[axis], self.key.region.0[axis])))
        };
        self.trail = [widen(first, i32::min), widen(last, i32::max)];
        self.is_announced = self.stance.figure.carrier != left.figure.carrier;
        None
    }
}

#[derive(Debug, Default)]
pub(super) struct Changes {
    leavers: Vec<Leaver>,
    newcomers: Vec<Newcomer>,
    on_trail: Vec<RosterId>,
}

impl Changes {
    pub(super) fn leave(&mut self, member: Member, has_jumped: bool, rosters: &mut Rosters, tick: Tick) {
        let Member { listing, trail, placed_at, .. } = member;
        let (key, (figure, rests_at)) = (*rosters[listing.roster].key(), rosters.figure(listing));
        self.leavers.push(Leaver { key, trail, placed_at, figure, rests_at, has_jumped });
        rosters.remove(listing, tick);
    }

    pub(super) fn arrive(&mut self, row: Row, key: RosterKey, stance: Stance) {
        let (trail, rests_at, is_announced) = ([key.region; 2], Tick::ZERO, true);
        self.newcomers.push(Newcomer { row, key, trail, stance, rests_at, is_announced });
    }

    /// Writes the rosters' news, and lists the newcomers in `members`. Everything goes by net id, since the order of
    /// the game's writes could tell of hidden entities. Borders that were crossed before `lately` are forgotten.
    pub(super) fn commit(
        &mut self,
        rosters: &mut Rosters,
        members: &mut [Option<Member>],
        tick: Tick,
        lately: Tick,
    ) {
        self.leavers.sort_unstable_by_key(|left| left.figure.net_id);
        self.newcomers.sort_unstable_by_key(Newcomer::net_id);
        for left in self.leavers.drain(..) {
            let net_id = left.figure.net_id;
            let departure = match self.newcomers.binary_search_by_key(&net_id, Newcomer::net_id) {
                Ok(at) => self.newcomers[at].succeed(&left, tick, lately),
                Err(_) => Some(Exit { net_id, jumped_to: None }),
            };
            let Some(departure) = departure else { continue };
            let RosterKey { scope, class, readers, .. } = left.key;
            rosters.between((scope, readers.party, class), left.trail, |id| {
                self.on_trail.extend((rosters[id].key().readers == readers).then_some(id));
            });
            self.on_trail.drain(..).for_each(|id| rosters.announce(id).announce_departure(departure));
        }
        self.newcomers.sort_unstable_by_key(|it| (it.key.order(), it.net_id()));
        for group in self.newcomers.chunk_by(|one, other| one.key == other.key) {
            let (roster, RosterKey { class, region, .. }) = (rosters.open(group[0].key), group[0].key);
            for &Newcomer { row, stance, rests_at, trail, .. } in group {
                let listing = rosters.insert(roster, row, stance, tick, rests_at);
                members[row.index()] = Some(Member { listing, class, region, trail, placed_at: tick });
            }
            let announced = group.iter().filter(|it| it.is_announced);
            rosters
                .announce(roster)
                .announce_arrivals(announced.map(|it| (it.stance.figure, it.rests_at > tick)));
        }
        self.newcomers.clear();
    }
}
