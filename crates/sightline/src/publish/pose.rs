//! One entity's pose as clients get it.
//!
//! A rounded rotation would swing a passenger far from the pivot by metres. So a carrier's full rotation is
//! kept too, for the viewers that hold one of its passengers.

use super::{EPOCHS, Epochs};
use crate::ids::{ClassId, Entity};
use crate::pose::{Rotation, RotationForm};
use crate::time::Tick;
use crate::wire::{WirePose, encode_quat};

/// An entity's rounded pose, and the carrier that it is relative to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PoseState {
    pose: WirePose,
    /// The code of its full rotation, which is never 0, or 0 if it has never carried anything.
    full_rotation: u64,
    /// The bits of its carrier's handle, or 0.
    carrier: u64,
}

impl PoseState {
    /// `form` is its class's.
    #[inline]
    pub(super) fn sent_as(&self, form: RotationForm, is_carrier: bool) -> (RotationForm, WirePose) {
        if is_carrier && self.full_rotation != 0 {
            return (RotationForm::Full, WirePose { rotation: self.full_rotation, ..self.pose });
        }
        (form, self.pose)
    }

    pub(super) fn carrier(&self) -> Option<Entity> {
        (self.carrier != 0).then(|| Entity::from_bits(self.carrier))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PublishedPose {
    state: PoseState,
    class: ClassId,
    /// How much of the short form's window it has used up since each epoch began, newest first, as of `epoch`.
    drift: [u8; EPOCHS],
    epoch: u32,
    /// When its full rotation last changed.
    turned_at: Tick,
    /// The number of its newest entry in the history.
    pub(super) newest_entry: u64,
}

impl PublishedPose {
    pub(crate) fn rounded(&self) -> &WirePose {
        &self.state.pose
    }

    pub(crate) fn class(&self) -> ClassId {
        self.class
    }

    pub(crate) fn turned_at(&self) -> Tick {
        self.turned_at
    }

    pub(super) fn state(&self) -> &PoseState {
        &self.state
    }

    /// A bit for each epoch, newest first, since whose start it has stayed within the short form's window.
    #[inline]
    pub(super) fn in_window(&self) -> u8 {
        let by_age = self.drift.into_iter().enumerate();
        by_age.fold(0, |bits, (age, drift)| bits | u8::from(drift < u8::MAX) << age)
    }

    /// Forgets the row's last entity. A new one that `has_carried` has been given its full rotation already.
    pub(super) fn spawn(&mut self, class: ClassId, has_carried: bool) {
        let full_rotation = if has_carried { self.state.full_rotation } else { 0 };
        *self = Self { state: PoseState { full_rotation, ..PoseState::default() }, class, ..Self::default() };
    }

    pub(super) fn start(&mut self, pose: WirePose) {
        self.state.pose = pose;
    }

    pub(super) fn start_carrying(&mut self, rotation: Rotation) {
        self.state.full_rotation = encode_quat(rotation.to_quat());
    }

    pub(super) fn set_carrier(&mut self, carrier: Option<Entity>) {
        self.state.carrier = carrier.map_or(0, Entity::to_bits);
    }

    /// Brings a carrier's full rotation up to date, and says whether it has changed.
    #[inline]
    pub(super) fn turn(&mut self, rotation: Rotation, tick: Tick) -> bool {
        let former = self.state.full_rotation;
        if former != 0 {
            self.start_carrying(rotation);
            self.turned_at = if self.state.full_rotation == former { self.turned_at } else { tick };
        }
        self.state.full_rotation != former
    }

    /// Says whether it has moved, as far as clients can tell. After a jump no short form is safe.
    #[inline]
    pub(super) fn advance(&mut self, next: WirePose, jumped: bool, epochs: &Epochs) -> bool {
        if next == self.state.pose && !jumped {
            return false;
        }
        let (step, present) =
            (if jumped { u8::MAX } else { self.state.pose.drift(&next) }, epochs.present as u32);
        let elapsed = present.wrapping_sub(self.epoch).min(EPOCHS as u32);
        let aged = (u64::from(u32::from_le_bytes(self.drift)) << (8 * elapsed)) as u32;
        self.drift = aged.to_le_bytes().map(|drift| drift.saturating_add(step));
        (self.state.pose, self.epoch) = (next, present);
        true
    }
}
