//! The records that put passengers on their carriers.

use super::courier::{Courier, Errand};
use super::journal::Entry;
use super::outbox::Outbox;
use super::poses::long_pose;
use super::records::carrier_slot;
use crate::slots::{Slot, slots};
use crate::streaming::Traffic;
use crate::wire::datagram::LongPose;
use crate::wire::message::{Board, Record};

impl Courier {
    /// Also sees to it that carriers are sent in full for as long as the viewer holds a passenger of theirs.
    pub(super) fn write_boardings(&mut self, errand: &Errand<'_>, out: &mut Outbox) {
        let (world, held, verdict) = (errand.frame.world, &errand.interest.held, errand.verdict);
        for block in (0..held.blocks().len()).filter(|_| verdict.had_pass) {
            for slot in slots(block, self.told.carriers.block(block)) {
                let mut aboard =
                    world.passengers.members(held.row(slot)).iter().filter_map(|&row| held.slot_of(row));
                self.told.set_carrier(
                    slot,
                    aboard.any(|slot| !verdict.leaving.contains(slot)),
                    &mut out.journal,
                );
            }
        }
        let mut last_carrier = None;
        for &slot in &verdict.boarded {
            let (row, carrier) = (held.row(slot), carrier_slot(world, held, held.row(slot)));
            // The client has to know where the carrier is on this very tick.
            if let Some(carrier) = carrier.filter(|&it| last_carrier.replace(it) != Some(it)) {
                self.write_carrier(errand, carrier, out);
            }
            let teleport_age = long_pose(errand, &self.delivery, &self.told, slot).teleport_age;
            let (form, pose) = world.wire_pose(row, false);
            let board = Record::Board(Board { slot, carrier, form, pose, teleport_age });
            self.write_urgent(Traffic::Enters, board, &mut out.bytes);
            self.delivery.unsettle(slot, world.tick);
            self.told.board(world);
            if self.told.carriers.contains(slot) {
                self.write_carrier(errand, slot, out);
                last_carrier = Some(slot);
            }
        }
        for carrier in verdict.entrants.iter().filter_map(|entrant| carrier_slot(world, held, entrant.row)) {
            if !self.told.carriers.contains(carrier) {
                self.write_carrier(errand, carrier, out);
            }
        }
    }

    pub(super) fn write_pose(&mut self, pose: LongPose, out: &mut Outbox) {
        self.write_urgent(
            Traffic::Enters,
            Record::Pose(LongPose { boarding_age: None, ..pose }),
            &mut out.bytes,
        );
        out.journal.note(Entry::Pose(pose.slot));
    }

    fn write_carrier(&mut self, errand: &Errand<'_>, slot: Slot, out: &mut Outbox) {
        self.told.set_carrier(slot, true, &mut out.journal);
        self.write_pose(long_pose(errand, &self.delivery, &self.told, slot), out);
    }
}
