//! A client's inputs and messages, from its viewer on the gateway until the game has taken them.

use sightline::{ClientMessage, ServerTime, ViewerMut};

use super::timeline::Timeline;
use crate::message::{RawInput, Receipt};
use crate::window::{Batch, SendWindow};

#[derive(Debug, Default)]
pub(super) struct Inputs {
    inputs: SendWindow<RawInput>,
    messages: SendWindow<ClientMessage>,
    /// The numbers of the newest input taken from the viewer, and of the newest that the game is done with.
    forwarded: u64,
    applied: u64,
    pace: Option<i8>,
    /// When the player was lost with its worker. Inputs made before the client saw that were for the dead pawn.
    void_until: Option<ServerTime>,
}

impl Inputs {
    pub(super) fn has_unread_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(super) fn confirm(&mut self, receipt: Receipt) {
        self.inputs.confirm(receipt.inputs);
        self.messages.confirm(receipt.messages);
        self.applied = self.applied.max(receipt.applied_input);
        self.pace = receipt.pace;
    }

    pub(super) fn resend_all(&mut self) {
        self.inputs.resend_all();
        self.messages.resend_all();
    }

    /// Nobody knows which of them a dead worker's game took, and losing some is better than doubling any.
    pub(super) fn discard(&mut self, tick: u64) {
        let (forwarded, void_until) = (self.forwarded, Some(ServerTime::from_ticks(tick as f64)));
        *self = Self { forwarded, applied: forwarded, void_until, ..Self::default() };
    }

    /// What the player's worker has not been sent.
    pub(super) fn unsent(
        &mut self,
        mut viewer: Option<ViewerMut<'_>>,
        timeline: &Timeline,
    ) -> (Batch<RawInput>, Batch<ClientMessage>) {
        let inputs = self.inputs.send(|| {
            while let Some(input) = viewer.as_mut()?.next_input() {
                self.forwarded = input.number();
                self.void_until.take_if(|until| input.render_time() > *until);
                if self.void_until.is_none() {
                    let (number, render_time) = (input.number(), timeline.on_worker(input.render_time()));
                    return Some(RawInput { number, render_time, bytes: input.bytes().to_vec() });
                }
                self.applied = self.forwarded;
            }
            None
        });
        let messages = self.messages.send(|| viewer.as_mut()?.next_message());
        if let Some(viewer) = &mut viewer {
            viewer.set_applied_input(self.applied);
            self.pace.into_iter().for_each(|pace| viewer.set_input_pace(pace));
        }
        (inputs, messages)
    }
}
