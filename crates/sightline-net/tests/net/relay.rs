//! A bad link between one client and a listener.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// What the link does to packets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    /// The share that is lost, each way.
    pub(crate) loss: f64,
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
}

impl Relay {
    pub(crate) fn to(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        let relay = Self { address: socket.local_addr().unwrap(), conditions: Arc::default() };
        let conditions = Arc::downgrade(&relay.conditions);
        thread::spawn(move || {
            let (mut random, mut packet, mut client) = (fastrand::Rng::with_seed(1), [0; 2048], None);
            let mut busy_until = Instant::now();
            while let Some(conditions) = conditions.upgrade() {
                let Ok((size, from)) = socket.recv_from(&mut packet) else { continue };
                let mut conditions = conditions.lock().unwrap();
                if conditions.victim_size.take_if(|least| (*least..*least + 100).contains(&size)).is_some() {
                    continue;
                }
                let Conditions { loss, capacity, mtu, .. } = *conditions;
                if let Some(capacity) = capacity.filter(|_| from == server) {
                    if busy_until > Instant::now() + Duration::from_millis(100) {
                        continue;
                    }
                    busy_until =
                        busy_until.max(Instant::now()) + Duration::from_secs_f64(size as f64 / capacity);
                }
                let to = if from == server { client } else { Some(server).inspect(|_| client = Some(from)) };
                if let Some(to) = to.filter(|_| random.f64() >= loss && mtu.is_none_or(|mtu| size <= mtu)) {
                    socket.send_to(&packet[..size], to).ok();
                }
            }
        });
        relay
    }

    pub(crate) fn set(&self, conditions: Conditions) {
        *self.conditions.lock().unwrap() = conditions;
    }
}
