//! Sending a viewer the state that its prediction starts from, once its pawn or vehicle has a predicted component.
//!
//! The state takes the place of the pawn's pose in datagrams, and so is repeated if that is lost. A message has it
//! when its frames change, and at a slower rate under a byte budget that can't afford it on every tick.

use super::block_acks::Carried;
use super::input_acks::InputAcks;
use super::journal::Entry;
use super::message::MessageWriter;
use super::pose_chooser::DATAGRAM_OVERHEAD;
use super::traffic::Traffic;
use crate::pose::Pose;
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::Writer;
use crate::wire::datagram::LongPose;
use crate::wire::list::ListBuffer;
use crate::wire::message::Record;
use crate::wire::prediction::{BodyState, EncodedState, PredictedState};
use crate::world::vehicle_of;

/// States in messages take no more than one part in this many of the budget.
const SLOW_SHARE: usize = 4;
/// The item's first byte, and a receipt with a pace.
const DATAGRAM_EXTRAS: usize = 6;

/// One entity's part of the state.
#[derive(Debug, Default)]
struct Part {
    slot: Option<Slot>,
    pose: Pose,
    components: ListBuffer,
}

impl Part {
    /// Says whether anything that the viewer may know has changed.
    fn update(&mut self, slot: Option<Slot>, message: &MessageWriter<'_>, spare: &mut ListBuffer) -> bool {
        let (outgoing, mut pose) = (message.outgoing, Pose::default());
        spare.clear();
        if let Some(row) = slot.map(|slot| outgoing.held.row(slot)) {
            pose = outgoing.world.transforms.pose(row);
            for (spec, bytes) in outgoing.world.states.components(row) {
                if spec.predicted && outgoing.viewer.may_read(row, Some(spec.audience)) {
                    spare.push(&(spec.key, bytes));
                }
            }
        }
        let has_changed = (slot, pose, spare.bytes()) != (self.slot, self.pose, self.components.bytes());
        std::mem::swap(&mut self.components, spare);
        (self.slot, self.pose) = (slot, pose);
        has_changed
    }

    fn state(&self, message: &MessageWriter<'_>, applied_input: Option<u64>) -> Option<BodyState<'_>> {
        let (slot, outgoing) = (self.slot?, message.outgoing);
        let remainder = Some(outgoing.frame.remainder(outgoing.held.row(slot)));
        let pose = LongPose { remainder, applied_input, ..message.long_pose(slot) };
        Some(BodyState { pose, components: self.components.list() })
    }
}

#[derive(Debug, Default)]
pub(super) struct StateFeed {
    pawn: Part,
    vehicle: Part,
    applied: Option<u64>,
    /// This tick's state.
    encoded: Writer,
    /// Whether the budget is too short for datagrams to have it.
    is_slow: bool,
    /// Whether a message has had the present state, and whether one must as soon as it can.
    is_told: bool,
    is_urgent: bool,
    /// The earliest tick for another that is not urgent.
    turn: Tick,
}

impl StateFeed {
    /// What goes in place of the pawn's pose in this tick's datagrams.
    pub(super) fn for_datagrams(&self) -> Option<EncodedState<'_>> {
        (!self.is_slow).then(|| EncodedState::written(&self.encoded))
    }

    /// The size of a datagram with the state alone.
    pub(super) fn datagram_size(&self) -> usize {
        DATAGRAM_OVERHEAD + DATAGRAM_EXTRAS + self.encoded.len()
    }

    /// Follows the tick's changes, after its boardings have been written.
    #[inline(never)]
    pub(super) fn send(inputs: &mut InputAcks, message: &mut MessageWriter<'_>, is_new_pawn: bool) {
        let (outgoing, applied) = (message.outgoing, inputs.applied());
        let Some(pawn) = message.client.pawn() else { return };
        let (row, viewer) = (outgoing.held.row(pawn), outgoing.viewer);
        let may_read = |row, audience| viewer.may_read(row, Some(audience));
        let vehicle = vehicle_of(outgoing.world, row, viewer.profile.player, may_read);
        let vehicle = vehicle.and_then(|row| outgoing.held.slot_of(row));
        let mut own = outgoing.world.states.components(row);
        if inputs.feed.is_some()
            || vehicle.is_some()
            || own.any(|(it, _)| it.predicted && may_read(row, it.audience))
        {
            inputs.feed.get_or_insert_default().follow(message, pawn, vehicle, applied, is_new_pawn);
        }
    }

    fn follow(
        &mut self,
        message: &mut MessageWriter<'_>,
        pawn: Slot,
        vehicle: Option<Slot>,
        applied: Option<u64>,
        is_new_pawn: bool,
    ) {
        let (frame, boarded) = (message.outgoing.frame, &message.outgoing.diff.boarded);
        self.is_urgent |= (self.pawn.slot, self.vehicle.slot) != (Some(pawn), vehicle)
            || boarded.iter().any(|&slot| slot == pawn || Some(slot) == vehicle);
        let mut spare = std::mem::take(&mut message.lists.attributes);
        let has_changed = self.pawn.update(Some(pawn), message, &mut spare)
            | self.vehicle.update(vehicle, message, &mut spare)
            | (std::mem::replace(&mut self.applied, applied) != applied);
        message.lists.attributes = spare;
        self.is_told &= !has_changed;

        let Some(body) = self.pawn.state(message, applied) else { return };
        PredictedState { pawn: body, vehicle: self.vehicle.state(message, None) }.encode(&mut self.encoded);
        let short = message.budget.limited().filter(|it| !it.bytes.affords_floor(self.datagram_size()));
        let per_second = short.map(|it| it.bytes.per_second());
        let was_slow = std::mem::replace(&mut self.is_slow, short.is_some());
        if !self.is_slow && (has_changed || was_slow) {
            message.acks.owe(Carried::Poses, pawn);
        }
        if !(self.is_urgent || (self.is_slow && !self.is_told && frame.tick >= self.turn)) {
            return;
        }

        let record = Record::Prediction(EncodedState::written(&self.encoded));
        if is_new_pawn {
            message.write(Traffic::Enters, record);
        } else if !message.try_write(Traffic::State, record) {
            return;
        }
        message.out.journal.note(Entry::Pose(pawn));
        // A client drops a state that overtakes this one and has other frames, so its ack proves nothing.
        if std::mem::take(&mut self.is_urgent) {
            message.acks.unsettle(pawn, frame.tick);
        }
        let cost = SLOW_SHARE * self.encoded.len() * frame.second() as usize;
        (self.is_told, self.turn) = (true, frame.tick + per_second.map_or(0, |it| cost.div_ceil(it)) as u64);
    }
}
