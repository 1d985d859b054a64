//! A bad link between one client and a listener.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// What the link does to packets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    /// The share that is lost, each way.
    pub(crate) loss: f64,
    /// The share that arrives twice.
    pub(crate) duplication: f64,
    /// One way.
    pub(crate) latency: Duration,
    /// The most that a packet takes longer, which lets others overtake it.
    pub(crate) jitter: Duration,
    /// Bytes per second towards the client, beyond which they are dropped.
    pub(crate) capacity: Option<f64>,
    /// Larger packets are dropped.
    pub(crate) mtu: Option<usize>,
    /// The next packet that is larger than this by under 100 bytes is lost.
    pub(crate) victim_size: Option<usize>,
}

/// Its thread ends when it is dropped.
pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    conditions: Arc<Mutex<Conditions>>,
    from_server: Arc<AtomicU32>,
}

impl Relay {
    pub(crate) fn to(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let (address, from_server) = (socket.local_addr().unwrap(), Arc::<AtomicU32>::default());
        let relay = Self { address, conditions: Arc::default(), from_server: from_server.clone() };
        let conditions = Arc::downgrade(&relay.conditions);
        thread::spawn(move || {
            let (mut random, mut packet, mut client) = (fastrand::Rng::with_seed(1), [0; 2048], None);
            let (mut busy_until, mut underway) = (Instant::now(), Underway::default());
            while let Some(conditions) = conditions.upgrade() {
                socket.set_read_timeout(Some(underway.deliver(&socket))).unwrap();
                let Ok((size, from)) = socket.recv_from(&mut packet) else { continue };
                from_server.fetch_add((from == server).into(), Ordering::Relaxed);
                let mut conditions = conditions.lock().unwrap();
                if conditions.victim_size.take_if(|least| (*least..*least + 100).contains(&size)).is_some() {
                    continue;
                }
                let Conditions { loss, duplication, latency, jitter, capacity, mtu, .. } = *conditions;
                if let Some(capacity) = capacity.filter(|_| from == server) {
                    if busy_until > Instant::now() + Duration::from_millis(100) {
                        continue;
                    }
                    busy_until =
                        busy_until.max(Instant::now()) + Duration::from_secs_f64(size as f64 / capacity);
                }
                let to = if from == server { client } else { Some(server).inspect(|_| client = Some(from)) };
                if let Some(to) = to.filter(|_| random.f64() >= loss && mtu.is_none_or(|mtu| size <= mtu)) {
                    for _ in 0..=u8::from(random.f64() < duplication) {
                        underway.add(latency + jitter.mul_f64(random.f64()), to, &packet[..size]);
                    }
                }
            }
        });
        relay
    }

    /// How many UDP packets the listener has sent it, lost ones included.
    pub(crate) fn packets_from_server(&self) -> u32 {
        self.from_server.load(Ordering::Relaxed)
    }

    pub(crate) fn set(&self, conditions: Conditions) {
        *self.conditions.lock().unwrap() = conditions;
    }
}

#[derive(Default)]
struct Underway {
    /// By the time of arrival, and then in the order sent.
    packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    sent: u64,
}

impl Underway {
    fn add(&mut self, delay: Duration, to: SocketAddr, packet: &[u8]) {
        self.sent += 1;
        self.packets.insert((Instant::now() + delay, self.sent), (to, packet.to_vec()));
    }

    /// Sends what is due, and returns how long the rest can wait.
    fn deliver(&mut self, socket: &UdpSocket) -> Duration {
        while let Some(next) = self.packets.first_entry() {
            let wait = next.key().0.saturating_duration_since(Instant::now());
            if !wait.is_zero() {
                return wait;
            }
            let (to, packet) = next.remove();
            socket.send_to(&packet, to).ok();
        }
        Duration::from_millis(100)
    }
}
