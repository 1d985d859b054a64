//! The few handshakes that an overloaded thread still makes, since only a hello shows who is resuming.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

/// 40 handshakes a second take a few hundredths of a thread's time.
const PERIOD: Duration = Duration::from_millis(25);
const BURST: u32 = 8;

/// Where players have lately lost their connections, and when.
#[derive(Default)]
pub(super) struct LostAddresses(HashMap<IpAddr, Instant>);

impl LostAddresses {
    pub(super) fn insert(&mut self, address: IpAddr, grace_time: Duration, now: Instant) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, &mut lost| now - lost < grace_time);
        }
        self.0.insert(address.to_canonical(), now);
    }

    pub(super) fn contains(&self, address: IpAddr, grace_time: Duration, now: Instant) -> bool {
        self.0.get(&address.to_canonical()).is_some_and(|&lost| now - lost < grace_time)
    }
}

/// One handshake in each period, of which a burst can be saved up.
#[derive(Default)]
pub(super) struct Allowance {
    /// When it has a whole burst again.
    full_at: Option<Instant>,
}

impl Allowance {
    pub(super) fn has_room(&self, now: Instant) -> bool {
        self.full_at.is_none_or(|full_at| full_at + PERIOD <= now + BURST * PERIOD)
    }

    pub(super) fn spend(&mut self, now: Instant) {
        self.full_at = Some(self.full_at.unwrap_or(now).max(now) + PERIOD);
    }
}
