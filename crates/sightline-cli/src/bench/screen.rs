//! A real client's frames, as a game would run them, and the time that they take.

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use sightline::{FigureArrays, Payload, Result};

use crate::peer::Peer;

const FRAME_RATE: u32 = 60;

/// Sums over frames.
#[derive(Clone, Copy, Default)]
pub(super) struct FrameTotals {
    pub(super) frames: u64,
    pub(super) figures: u64,
    /// CPU time, of receiving too.
    pub(super) time: Duration,
}

#[derive(Default)]
pub(super) struct Screen {
    frames_drawn: u64,
    arrays: FigureArrays,
}

impl Screen {
    /// Has `peer` read a payload.
    pub(super) fn receive(
        peer: &mut Peer,
        now: Duration,
        payload: Payload,
        totals: &mut FrameTotals,
    ) -> Result<()> {
        let start = ThreadTime::now();
        peer.receive(now, payload.channel, payload.bytes)?;
        totals.time += start.elapsed();
        Ok(())
    }

    /// Has `peer` draw the frames that are due before `end`.
    pub(super) fn draw_until(&mut self, peer: &mut Peer, end: Duration, totals: &mut FrameTotals) {
        let start = ThreadTime::now();
        while self.next_frame() < end {
            peer.update(self.next_frame());
            if let Some(client) = peer.client() {
                let camera = client.pawn().map_or([0.0; 3], |pawn| pawn.pose().position);
                client.draw_figures(camera, &mut self.arrays);
            }
            totals.figures += black_box(&self.arrays).len() as u64;
            totals.frames += 1;
            self.frames_drawn += 1;
        }
        totals.time += start.elapsed();
    }

    fn next_frame(&self) -> Duration {
        Duration::from_secs(self.frames_drawn) / FRAME_RATE
    }
}
