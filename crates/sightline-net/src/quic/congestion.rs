//! Congestion control that lets a close through.
//!
//! quinn holds a close back while other data waits for the congestion window, and a closed connection reads no
//! more acks, so the window never opens. Whoever was behind at that moment would never learn the reason.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory, Cubic, CubicConfig};

/// Large enough to turn pacing off too.
const OPEN_WINDOW: u64 = 1 << 40;

thread_local! {
    /// A connection gives no way to reach its controller, and a flag shared with each would be a cache miss for each packet.
    static IS_LIFTED: Cell<bool> = const { Cell::new(false) };
}

/// Lifts the window while `send` runs, for a connection that has closed and so sends nothing but its close.
pub(super) fn without_window<T>(send: impl FnOnce() -> T) -> T {
    IS_LIFTED.set(true);
    let sent = send();
    IS_LIFTED.set(false);
    sent
}

#[derive(Default)]
pub(crate) struct WindowFactory(Arc<CubicConfig>);

impl ControllerFactory for WindowFactory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(Window { cubic: Cubic::new(self.0.clone(), now, mtu) })
    }
}

#[derive(Clone)]
struct Window {
    cubic: Cubic,
}

impl Controller for Window {
    fn window(&self) -> u64 {
        if IS_LIFTED.get() { OPEN_WINDOW } else { self.cubic.window() }
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, last_packet: u64) {
        self.cubic.on_sent(now, bytes, last_packet);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        self.cubic.on_ack(now, sent, bytes, app_limited, rtt);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, app_limited: bool, largest_acked: Option<u64>) {
        self.cubic.on_end_acks(now, in_flight, app_limited, largest_acked);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_persistent: bool, lost_bytes: u64) {
        self.cubic.on_congestion_event(now, sent, is_persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
