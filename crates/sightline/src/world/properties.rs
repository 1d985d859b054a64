//! What decides who sees each entity and how it ranks, and the groups that follow from that.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::dirty::{Dirty, Writes};
use super::groups::Groups;
use super::interner::Interner;
use crate::audience::{Audience, Credentials, Ties};
use crate::ids::{ClassId, PlayerId, Row, Scope};

/// What seldom changes about an entity. It stays readable after a despawn, since it decides who may hear of that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    pub(crate) scope: Scope,
    pub(crate) class: ClassId,
    /// After density scaling.
    pub(crate) range: f64,
    pub(crate) audience: Audience,
    pub(crate) ties: Ties,
    pub(crate) guild: u64,
    pub(crate) base_range: f64,
    pub(crate) far_radius: f64,
    /// Ticks between refreshes of its markers.
    pub(crate) far_period: u16,
    pub(crate) team: u16,
    pub(crate) look: u16,
    /// It is kept out of the grid, and so out of every view.
    pub(crate) marker_only: bool,
}

impl PartialEq for Properties {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Properties {}

impl Hash for Properties {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.bits().hash(hasher);
    }
}

impl Properties {
    fn bits(&self) -> impl Hash + Eq {
        let Self {
            scope,
            class,
            range,
            audience,
            ties,
            guild,
            base_range,
            far_radius,
            far_period,
            team,
            look,
            marker_only,
        } = *self;
        let lengths = [range, base_range, far_radius].map(f64::to_bits);
        (scope, class, lengths, audience, ties, guild, [far_period, team, look], marker_only)
    }

    pub(super) fn access(&self) -> Access {
        Access { scope: self.scope, audience: self.audience, owner: self.ties.owner, party: self.ties.party }
    }

    pub(crate) fn admits(&self, viewer: &Credentials, row: Row) -> bool {
        self.audience.admits(viewer, row, &self.ties)
    }
}

/// Who may see an entity, its carriers and the callback aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub(crate) scope: Scope,
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
}

impl Access {
    /// Admits nobody.
    pub const CLOSED: Self =
        Self { scope: Scope::PUBLIC, audience: Audience::Cleared(0), owner: None, party: 0 };

    pub(super) fn admits(&self, viewer: &Credentials, row: Row) -> bool {
        self.audience.admits(viewer, row, &self.ties())
    }

    /// Whether it may admit a viewer whom `former` doesn't, scopes aside.
    pub(super) fn is_wider_than(&self, former: &Self) -> bool {
        let has_new_owner = self.owner.is_some() && self.owner != former.owner;
        match (former.audience, self.audience) {
            (Audience::Everyone, _) | (_, Audience::Cleared(0)) => false,
            (Audience::Cleared(before), Audience::Cleared(now)) => now & !before != 0,
            (Audience::Owner | Audience::Party, Audience::Owner) => has_new_owner,
            (Audience::Party, Audience::Party) => has_new_owner || ![0, former.party].contains(&self.party),
            _ => true,
        }
    }

    pub(super) fn ties(&self) -> Ties {
        Ties { owner: self.owner, party: self.party }
    }
}

#[derive(Debug, Default)]
pub(crate) struct PropertyTable {
    rows: Interner<Properties>,
    owned: Groups<PlayerId>,
    parties: Groups<u64>,
    guilds: Groups<u64>,
    opponents: Groups<Row>,
    /// The entities that got a new owner in this tick. Sorted by the commit.
    new_owners: Vec<(PlayerId, Row)>,
    /// As of the last tick, for each entity whose access has been written since.
    former_access: Vec<(Row, Access)>,
}

impl Index<Row> for PropertyTable {
    type Output = Properties;

    #[inline]
    fn index(&self, row: Row) -> &Properties {
        &self.rows[row]
    }
}

impl PropertyTable {
    pub(crate) fn owned_by(&self, player: PlayerId) -> &[Row] {
        self.owned.members(player)
    }

    pub(crate) fn in_party(&self, party: u64) -> &[Row] {
        self.parties.members(party)
    }

    pub(crate) fn in_guild(&self, guild: u64) -> &[Row] {
        self.guilds.members(guild)
    }

    pub(crate) fn opponents(&self, row: Row) -> &[Row] {
        self.opponents.members(row)
    }

    /// What a player has come to own in this tick.
    #[inline]
    pub(crate) fn acquired_by(&self, player: PlayerId) -> impl Iterator<Item = Row> {
        let from_first = &self.new_owners[self.new_owners.partition_point(|&(owner, _)| owner < player)..];
        from_first.iter().take_while(move |&&(owner, _)| owner == player).map(|&(_, row)| row)
    }

    /// The entities whose audience may have gained a viewer since the last tick.
    pub(super) fn widened(&self) -> impl Iterator<Item = Row> {
        let widened =
            self.former_access.iter().filter(|(row, former)| self[*row].access().is_wider_than(former));
        widened.map(|&(row, _)| row)
    }

    /// `properties` must name no owner, party or guild: [`set_groups`](Self::set_groups) sets those.
    pub(super) fn spawn(&mut self, row: Row, properties: Properties) {
        debug_assert!(properties.ties == Ties::default() && properties.guild == 0);
        self.rows.set(row, properties);
    }

    pub(super) fn despawn(&mut self, row: Row) {
        self.regroup(row, Ties::default(), 0);
        for opponent in self.opponents.dissolve(row) {
            self.opponents.remove(opponent, row);
        }
    }

    pub(super) fn set_scope(&mut self, row: Row, scope: Scope, dirty: &mut Dirty) {
        self.edit(row, dirty, |it| it.scope = scope);
    }

    pub(super) fn set_range(&mut self, row: Row, range: f64, dirty: &mut Dirty) {
        if self[row].base_range != range {
            self.edit(row, dirty, |it| (it.base_range, it.range) = (range, range));
        }
    }

    /// The entity has to be filed in the grid again.
    pub(super) fn scale_range(&mut self, row: Row, range: f64) {
        self.rows.set(row, Properties { range, ..self[row] });
    }

    pub(super) fn set_far(&mut self, row: Row, radius: f64, period: u16, dirty: &mut Dirty) {
        self.edit(row, dirty, |it| (it.far_radius, it.far_period) = (radius, period));
    }

    pub(super) fn set_team(&mut self, row: Row, team: u16, dirty: &mut Dirty) {
        if self[row].team != team {
            self.edit(row, dirty, |it| it.team = team);
        }
    }

    pub(super) fn set_look(&mut self, row: Row, look: u16, dirty: &mut Dirty) {
        if self[row].look != look {
            self.rows.set(row, Properties { look, ..self[row] });
            dirty.mark(row, Writes::RESTYLED);
        }
    }

    pub(super) fn set_audience(&mut self, row: Row, audience: Audience, dirty: &mut Dirty) {
        if self[row].audience != audience {
            self.edit_access(row, dirty, |it| it.audience = audience);
        }
    }

    pub(super) fn set_groups(&mut self, row: Row, ties: Ties, guild: u64, dirty: &mut Dirty) {
        if (self[row].ties, self[row].guild) != (ties, guild) {
            self.regroup(row, ties, guild);
            let has_new_owner = self[row].ties.owner != ties.owner;
            self.edit_access(row, dirty, |it| (it.ties, it.guild) = (ties, guild));
            self.new_owners.extend(ties.owner.filter(|_| has_new_owner).map(|owner| (owner, row)));
        }
    }

    /// `Some` makes an entity marker-only, and `None` makes it ordinary again. A marker-only entity's ties count for
    /// its audience alone: it joins no group, or its owner and party would hold it.
    pub(super) fn set_marker_only(&mut self, row: Row, ties: Option<Ties>, dirty: &mut Dirty) {
        if ties.is_some() || self[row].marker_only {
            self.set_groups(row, Ties::default(), 0, dirty);
        }
        self.edit_access(row, dirty, |it| {
            (it.marker_only, it.ties) = (ties.is_some(), ties.unwrap_or(it.ties))
        });
    }

    /// For an entity that has been despawned, and so is in no group.
    pub(super) fn set_last_access(&mut self, row: Row, access: Access) {
        let Access { scope, audience, .. } = access;
        self.rows.set(row, Properties { scope, audience, ties: access.ties(), ..self[row] });
    }

    pub(super) fn set_fighting(&mut self, one: Row, other: Row, fighting: bool) {
        for (group, member) in [(one, other), (other, one)] {
            if fighting && one != other {
                self.opponents.insert(group, member);
            } else {
                self.opponents.remove(group, member);
            }
        }
    }

    pub(super) fn commit(&mut self) {
        self.new_owners.sort_unstable();
    }

    pub(super) fn finish(&mut self) {
        self.new_owners.clear();
        self.former_access.clear();
    }

    /// Moves the entity from the groups that its properties name to these.
    fn regroup(&mut self, row: Row, ties: Ties, guild: u64) {
        let (former, some) = (&self.rows[row], |group: u64| (group != 0).then_some(group));
        self.owned.transfer(row, former.ties.owner, ties.owner);
        self.parties.transfer(row, some(former.ties.party), some(ties.party));
        self.guilds.transfer(row, some(former.guild), some(guild));
    }

    fn edit(&mut self, row: Row, dirty: &mut Dirty, change: impl FnOnce(&mut Properties)) {
        dirty.mark(row, Writes::CHANGED);
        let mut properties = self[row].clone();
        change(&mut properties);
        self.rows.set(row, properties);
    }

    fn edit_access(&mut self, row: Row, dirty: &mut Dirty, change: impl FnOnce(&mut Properties)) {
        if !dirty.of(row).has(Writes::ACCESS) && !dirty.of(row).has(Writes::SPAWNED) {
            self.former_access.push((row, self[row].access()));
            dirty.mark(row, Writes::ACCESS);
        }
        self.edit(row, dirty, change);
    }
}
