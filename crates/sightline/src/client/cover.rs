//! Replicas that go behind walls, and come back.
//!
//! A cover is a leave after which the game keeps the entry. A return is an enter, whose new entry takes the place of that.
//! So it starts where it is, with no glide from where it was last seen.

use super::Change;
use super::replica::Replica;
use super::session::Session;
use super::store::Key;
use super::values::Values;
use crate::ids::{ClassId, NetId};
use crate::path::{Rate, Sample, Step, Track};
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::message::Who;
use crate::wire::{Decoded, LeaveReason, ensure};

/// Who enters, with what values beside those of the record, and whether it was covered.
pub(super) struct Entrant {
    pub(super) net_id: NetId,
    pub(super) class: ClassId,
    pub(super) values: Values,
    pub(super) returns: bool,
}

impl Session {
    pub(super) fn cover(&mut self, slot: Slot) -> Decoded<()> {
        ensure(self.pawn != Some(slot), "a cover of the pawn")?;
        let (key, tick) = (self.store.key(slot)?, self.message_tick);
        self.store.cover(key, tick)?;
        self.spawns.leave(&self.store[key], &self.playback);
        self.plan(Change::Covered { net_id: self.store[key].net_id }, key, tick);
        Ok(())
    }

    pub(super) fn forget(&mut self, place: u8) -> Decoded<()> {
        let key = self.store.take_covered(place)?;
        let net_id = self.store[key].net_id;
        self.plan(Change::Left { net_id, reason: LeaveReason::OutOfView }, key, Tick::ZERO);
        Ok(())
    }

    /// Takes an entrant out of its place, if it is covered.
    pub(super) fn entrant(&mut self, who: Who) -> Decoded<Entrant> {
        Ok(match who {
            Who::New(net_id, class) => {
                let covered =
                    self.store.place_of(net_id).map(|place| self.store.take_covered(place)).transpose()?;
                Entrant { net_id, class, values: Values::default(), returns: covered.is_some() }
            }
            Who::Covered(place) => {
                let key = self.store.take_covered(place)?;
                let entry = &self.store[key];
                Entrant {
                    net_id: entry.net_id,
                    class: entry.class,
                    values: entry.heard.without_targets(),
                    returns: true,
                }
            }
        })
    }

    /// A passenger is set down where it was last seen, since its carrier goes on.
    pub(super) fn show_cover(&mut self, key: Key) {
        let entry = &self.store[key];
        let in_world = self.store.carrier_of(entry).map(|_| {
            let (format, tick) = (self.format(entry.class), entry.track.newest().tick);
            let pose = format.encode(&Replica::new(self, entry).latest_pose());
            let sample = Sample { tick, pose, form: format.form, teleported_at: Tick::ZERO };
            Track::new(sample, Step::first(tick, Rate::Replica(1)), format.precision)
        });
        self.store.show_covered(key, in_world);
    }

    /// Follows the change that says so with one for each value that differs.
    pub(super) fn show_return(&mut self, key: Key, changes: &mut Vec<Change>) {
        let (net_id, former) = (self.store[key].net_id, self.store.show_returned(key));
        let mut shown = std::mem::take(&mut self.store[key].shown);
        shown.resolve(|target| self.store.find(target).is_some(), |_| ());
        self.resolver.follow(Some(net_id), &shown);
        changes.push(Change::Uncovered { net_id });
        for (id, value) in shown.attributes_unlike(&former) {
            changes.push(Change::Attribute { net_id, id, value });
        }
        changes.extend(shown.components_unlike(&former).map(|(key, removed)| Change::Component {
            net_id,
            key,
            removed,
        }));
        self.store[key].shown = shown;
    }
}
