//! The part of the crowd that all viewers share.
//!
//! Entities of one scope, class, audience and large region form a *roster*, whose figures are listed on *pages*. All
//! that is in a roster's bytes may be seen by all who read it, and nothing in them depends on any other roster.

mod changes;
mod key;
mod page;
mod roster;
mod rosters;

use glam::DVec3;

use self::changes::Changes;
use self::key::{Readers, RosterKey};
use self::page::{FINE_BITS, Stance};
pub(crate) use self::roster::Roster;
use self::rosters::Listing;
pub(crate) use self::rosters::{RosterId, Rosters};
use crate::config::{Config, Region, far_period};
use crate::ids::{ClassId, NetId, Row};
use crate::pose::{Pose, RotationForm};
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::crowd::{FACING_BITS, WireFigure};
use crate::wire::{encode_angle, round};
use crate::world::{World, Writes};

/// A figure is at rest once it has not moved for this share of a second.
const RESTS_PER_SECOND: u32 = 8;
/// This long after a figure has walked out of a region, even the slowest of that region's readers has found out. A
/// roster stays open for as long after its last has gone, or they would drop that before they find it in the next.
const TRAIL_SECONDS: u64 = 30;
/// A passenger that is more steps than this from its root carrier is placed in the world, which bounds a page's size.
const MAX_OFFSET: f64 = 32_000.0;

/// How many writes ahead memory is asked for.
const LOOKAHEAD: usize = 8;

/// An entity that is in the crowd.
#[derive(Clone, Copy, Debug)]
struct Member {
    listing: Listing,
    class: ClassId,
    region: Region,
    /// The first and the last of a box of the regions that it has walked through lately, whose readers may still be drawing it.
    trail: [Region; 2],
    placed_at: Tick,
}

/// What a passenger takes from the carriers above it.
#[derive(Clone, Copy, Debug)]
struct Inherited {
    /// In the world.
    pose: Pose,
    /// `None` if each viewer has to be asked.
    readers: Option<Readers>,
    has_teleported: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    is_on: bool,
    /// Parts of a step in a metre.
    scale: f64,
    /// The fewest ticks between refreshes of a figure.
    period: u64,
    rosters: Rosters,
    /// By row.
    members: Vec<Option<Member>>,
    /// By row: when its family was last gone through.
    reviewed_at: Vec<Tick>,
    family: Vec<(Row, Option<Inherited>)>,
    changes: Changes,
}

impl Crowd {
    pub(super) fn new(world: &World) -> Self {
        let Config { ref crowd, tick_rate, .. } = world.config;
        let period = far_period(crowd.rate, tick_rate).into();
        Self {
            is_on: world.has_crowd(),
            scale: f64::from(1 << FINE_BITS) / crowd.precision,
            period,
            ..Self::default()
        }
    }

    pub(crate) fn rosters(&self) -> &Rosters {
        &self.rosters
    }

    pub(crate) fn period(&self) -> u64 {
        self.period
    }

    /// Where an entity is listed, and since when.
    #[inline]
    pub(crate) fn listing(&self, row: Row) -> Option<(Listing, Tick)> {
        self.members.get(row.index())?.as_ref().map(|member| (member.listing, member.placed_at))
    }

    pub(super) fn prefetch(&self, row: Row) {
        self.members.get(row.index()).into_iter().for_each(prefetch);
    }

    /// A listed figure, and whether it is moving on `tick`.
    pub(crate) fn figure(&self, listing: Listing, tick: Tick) -> (WireFigure, bool) {
        let (figure, rests_at) = self.rosters.figure(listing);
        (figure, rests_at > tick)
    }

    /// Follows this tick's writes. With `revalidate`, what `is_public` says of any entity may have changed.
    pub(super) fn publish(&mut self, world: &World, is_public: &impl Fn(NetId) -> bool, revalidate: bool) {
        if !self.is_on {
            return;
        }
        let lately = world.tick.back(TRAIL_SECONDS * u64::from(world.config.tick_rate));
        self.rosters.begin(lately);
        self.members.resize(world.entities.rows(), None);
        self.reviewed_at.resize(world.entities.rows(), Tick::ZERO);
        let (mut later, mut soon) =
            (world.dirty.iter().skip(2 * LOOKAHEAD), world.dirty.iter().skip(LOOKAHEAD));
        for (row, writes) in world.dirty.iter() {
            // Figures are listed in another order than they are written, and the viewers have pushed them out of the cache.
            let listing = |next: Option<(Row, Writes)>| Some(self.listing(next?.0)?.0);
            listing(later.next()).into_iter().for_each(|it| self.rosters.page(it).prefetch());
            listing(soon.next())
                .into_iter()
                .for_each(|it| self.rosters.page(it).prefetch_lane(it.lane.into()));
            if !world.entities.is_alive(row) {
                self.unlist(world, row, true);
            } else if revalidate {
                continue;
            } else if writes != Writes::MOVED || world.transforms.has_family(row) || !self.shift(world, row) {
                self.review_family(world, row, is_public);
            }
        }
        if revalidate {
            world.entities.living().for_each(|row| self.review_family(world, row, is_public));
        }
        self.changes.commit(&mut self.rosters, &mut self.members, world.tick, lately);
        self.rosters.commit(world.tick);
    }

    /// Follows a plain move, and says whether that is all there is to do.
    #[inline]
    fn shift(&mut self, world: &World, row: Row) -> bool {
        let Some(Member { listing, class, region, .. }) = self.members[row.index()] else { return true };
        let pose = &world.transforms.pose(row);
        let stays = world.classes[class.index()].crowd.keeps(region, pose.position);
        if stays {
            self.rosters.update(listing, &self.stance(world, row, pose, None), world.tick, rests_at(world));
        }
        stays
    }

    /// Works out afresh where the entity belongs, and all that share its root carrier.
    fn review_family(&mut self, world: &World, row: Row, is_public: &impl Fn(NetId) -> bool) {
        if self.reviewed_at[row.index()] == world.tick {
            return;
        }
        let root = world.transforms.carriers_of(row).last().unwrap_or(row);
        self.family.push((root, None));
        while let Some((row, carrier)) = self.family.pop() {
            self.reviewed_at[row.index()] = world.tick;
            let (pose, teleported_at) = (&world.transforms.pose(row), &world.transforms[row].teleported_at);
            let properties = &world.properties[row];
            let readers = carrier.map_or(Some(Readers::default()), |carrier| carrier.readers);
            let own = Inherited {
                pose: carrier.map_or(*pose, |carrier| carrier.pose.then(pose)),
                readers: readers.and_then(|readers| readers.and(properties)).filter(|_| {
                    !properties.marker_only
                        && !world.is_subject_to_walls(row)
                        && is_public(world.net_id_at(row))
                }),
                has_teleported: *teleported_at == world.tick || carrier.is_some_and(|it| it.has_teleported),
            };
            self.review(world, row, root, &own);
            self.family.extend(world.transforms.passengers(row).iter().map(|&row| (row, Some(own))));
        }
    }

    fn review(&mut self, world: &World, row: Row, root: Row, own: &Inherited) {
        let (scope, class) = (world.properties[row].scope, world.properties[row].class);
        let reach = world.class_at(row).crowd;
        let Some(readers) = own.readers.filter(|_| reach.radius > 0.0) else {
            return self.unlist(world, row, false);
        };
        // A passenger is placed by its root carrier, if all who draw the passenger draw that too.
        let anchor = world.transforms.pose(root).position;
        let offset = DVec3::from(own.pose.position) - DVec3::from(anchor);
        let rides = root != row
            && world.class_at(root).crowd.radius >= reach.radius
            && offset.abs().max_element() <= MAX_OFFSET * world.config.crowd.precision;
        let (stance, position) = if rides {
            let pose = Pose { position: offset.into(), ..own.pose };
            (self.stance(world, row, &pose, Some(world.net_id_at(root))), anchor)
        } else {
            (self.stance(world, row, &own.pose, None), own.pose.position)
        };
        let member = self.members[row.index()];
        let region = member.map(|member| member.region).filter(|&region| reach.keeps(region, position));
        let key =
            RosterKey { scope, class, readers, region: region.unwrap_or_else(|| reach.region_at(position)) };
        if let Some(Member { listing, .. }) = member
            && *self.rosters[listing.roster].key() == key
            && self.rosters.figure(listing).0.carrier == stance.figure.carrier
            && !own.has_teleported
        {
            return self.rosters.update(listing, &stance, world.tick, rests_at(world));
        }
        self.unlist(world, row, own.has_teleported);
        self.changes.arrive(row, RosterKey { region: reach.region_at(position), ..key }, stance);
    }

    #[inline(always)]
    fn stance(&self, world: &World, row: Row, pose: &Pose, carrier: Option<NetId>) -> Stance {
        let (properties, fine) =
            (&world.properties[row], pose.position.map(|metres| round(metres * self.scale)));
        let steps = fine.map(|fine| ((fine + (1 << (FINE_BITS - 1))) >> FINE_BITS) as i32);
        let has_facing = world.classes[properties.class.index()].format.form != RotationForm::None;
        let facing = if has_facing { encode_angle(pose.rotation.yaw(), FACING_BITS) as u8 } else { 0 };
        let (net_id, look) = (world.net_id_at(row), properties.look);
        Stance { figure: WireFigure { net_id, carrier, steps, look, facing, teleports: 0 }, fine }
    }

    fn unlist(&mut self, world: &World, row: Row, has_jumped: bool) {
        if let Some(member) = self.members[row.index()].take() {
            self.changes.leave(member, has_jumped, &mut self.rosters, world.tick);
        }
    }
}

/// From when a figure that moves in this tick is at rest, unless it moves again.
fn rests_at(world: &World) -> Tick {
    world.tick + u64::from(world.config.tick_rate.div_ceil(RESTS_PER_SECOND).max(2))
}
