//! One direction of a lossy link.

use std::collections::VecDeque;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::wire::Channel;

/// A transport notices a loss after about a round trip, and never sooner than this.
const MIN_RETRANSMISSION: Duration = Duration::from_millis(20);
/// Keeps a reliable message's delay finite however bad the loss. Use an outage for a dead link.
const MAX_RETRANSMISSIONS: usize = 16;

/// How bad a link is, in one direction. The default is perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Conditions {
    loss: f64,
    duplication: f64,
    latency: Duration,
    jitter: Duration,
    outage: bool,
}

impl Conditions {
    /// The share of transmissions that are lost, from 0 to 1. A reliable message is sent again a round
    /// trip later, and holds up those behind it.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// The share of datagrams that arrive twice, from 0 to 1.
    pub fn duplication(self, duplication: f64) -> Self {
        Self { duplication, ..self }
    }

    /// How long each transmission takes at least.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// [`latency`](Self::latency) in milliseconds.
    pub fn latency_ms(self, milliseconds: u64) -> Self {
        self.latency(Duration::from_millis(milliseconds))
    }

    /// Each transmission takes up to this much longer, so datagrams overtake each other.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// [`jitter`](Self::jitter) in milliseconds.
    pub fn jitter_ms(self, milliseconds: u64) -> Self {
        self.jitter(Duration::from_millis(milliseconds))
    }

    /// During an outage, datagrams that are sent are lost, and reliable messages wait for it to end.
    pub fn outage(self, outage: bool) -> Self {
        Self { outage, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let share =
            |name, value| Error::check_value(name, value, (0.0..=1.0).contains(&value), "from 0 to 1");
        share("the loss", self.loss).and(share("the duplication", self.duplication))?;
        let delay = self.latency.saturating_add(self.jitter).as_secs_f64();
        Error::check_value("the latency plus jitter, in seconds,", delay, delay <= 3600.0, "at most 3600")
    }
}

/// One direction of a connection, with both channels.
#[derive(Debug)]
pub struct Link {
    conditions: Conditions,
    random: fastrand::Rng,
    /// Both are in order of arrival.
    messages: VecDeque<(Duration, Vec<u8>)>,
    datagrams: VecDeque<(Duration, Vec<u8>)>,
    delivered: Vec<u8>,
    spare: Vec<Vec<u8>>,
}

impl Link {
    /// A link whose losses and delays follow from `seed`.
    pub fn new(conditions: Conditions, seed: u64) -> Result<Self> {
        conditions.check()?;
        Ok(Self {
            conditions,
            random: fastrand::Rng::with_seed(seed),
            messages: VecDeque::new(),
            datagrams: VecDeque::new(),
            delivered: Vec::new(),
            spare: Vec::new(),
        })
    }

    /// Changes the conditions for what is sent from now on.
    pub fn set_conditions(&mut self, conditions: Conditions) -> Result<()> {
        conditions.check()?;
        self.conditions = conditions;
        Ok(())
    }

    /// Sends a payload at `now`.
    pub fn send(&mut self, now: Duration, channel: Channel, bytes: &[u8]) {
        let Conditions { loss, duplication, latency, outage, .. } = self.conditions;
        if channel == Channel::Reliable {
            let retries = (0..MAX_RETRANSMISSIONS).take_while(|_| self.random.f64() < loss).count() as u32;
            let arrival = now + (2 * latency).max(MIN_RETRANSMISSION) * retries + self.delay();
            let arrival = self.messages.back().map_or(arrival, |&(last, _)| arrival.max(last));
            let copy = self.copy(bytes);
            self.messages.push_back((arrival, copy));
        } else if !outage && self.random.f64() >= loss {
            for _ in 0..1 + usize::from(self.random.f64() < duplication) {
                let (arrival, copy) = (now + self.delay(), self.copy(bytes));
                self.datagrams
                    .insert(self.datagrams.partition_point(|&(other, _)| other <= arrival), (arrival, copy));
            }
        }
    }

    /// The next payload that has arrived by `now`.
    pub fn receive(&mut self, now: Duration) -> Option<(Channel, &[u8])> {
        // Ticks fall between nanoseconds, so a latency of whole ticks can come out one over.
        let now = now + Duration::from_nanos(1);
        let arrived =
            |queue: &VecDeque<(Duration, _)>| queue.front().map(|(at, _)| *at).filter(|&at| at <= now);
        let message = arrived(&self.messages).filter(|_| !self.conditions.outage);
        let (channel, queue) = match (message, arrived(&self.datagrams)) {
            (Some(message), datagram) if datagram.is_none_or(|datagram| message <= datagram) => {
                (Channel::Reliable, &mut self.messages)
            }
            (_, Some(_)) => (Channel::Unreliable, &mut self.datagrams),
            _ => return None,
        };
        self.spare.push(std::mem::replace(&mut self.delivered, queue.pop_front()?.1));
        Some((channel, &self.delivered))
    }

    /// Whether nothing is on its way.
    pub fn is_idle(&self) -> bool {
        self.messages.is_empty() && self.datagrams.is_empty()
    }

    fn delay(&mut self) -> Duration {
        let Conditions { latency, jitter, .. } = self.conditions;
        if jitter.is_zero() { latency } else { latency + jitter.mul_f64(self.random.f64()) }
    }

    fn copy(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut copy = self.spare.pop().unwrap_or_default();
        bytes.clone_into(&mut copy);
        copy
    }
}
