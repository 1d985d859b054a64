//! A way to a listener that swallows UDP, and passes TCP on.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

/// Bytes per second towards the client, beyond which they queue in the kernel. With zero, nothing passes either way.
type Capacity = Mutex<Option<f64>>;

const PAUSE: Duration = Duration::from_millis(5);

/// Its threads end when it is dropped and its connections have closed.
pub(crate) struct Firewall {
    pub(crate) address: SocketAddr,
    capacity: Arc<Capacity>,
    _black_hole: UdpSocket,
}

impl Firewall {
    pub(crate) fn to(server: SocketAddr) -> Self {
        let bind = || {
            let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
            UdpSocket::bind(tcp.local_addr().unwrap()).ok().map(|udp| (tcp, udp))
        };
        let (listener, _black_hole) = (0..100).find_map(|_| bind()).unwrap();
        listener.set_nonblocking(true).unwrap();
        let firewall =
            Self { address: listener.local_addr().unwrap(), capacity: Arc::default(), _black_hole };
        let capacity = Arc::downgrade(&firewall.capacity);
        thread::spawn(move || {
            while capacity.strong_count() > 0 {
                thread::sleep(PAUSE);
                let Ok((near, _)) = listener.accept() else { continue };
                let far = TcpStream::connect(server).unwrap();
                pass(&near, &far, capacity.clone(), false);
                pass(&far, &near, capacity.clone(), true);
            }
        });
        firewall
    }

    pub(crate) fn set_capacity(&self, capacity: Option<f64>) {
        *self.capacity.lock().unwrap() = capacity;
    }
}

fn pass(from: &TcpStream, to: &TcpStream, capacity: Weak<Capacity>, is_limited: bool) {
    let (mut from, mut to, mut bytes) = (from.try_clone().unwrap(), to.try_clone().unwrap(), [0; 512]);
    from.set_nonblocking(false).and(to.set_nodelay(true)).unwrap();
    thread::spawn(move || {
        let capacity = || *capacity.upgrade()?.lock().unwrap();
        while let Ok(size @ 1..) = from.read(&mut bytes) {
            while capacity() == Some(0.0) {
                thread::sleep(PAUSE);
            }
            if let Some(capacity) = capacity().filter(|&capacity| is_limited && capacity > 0.0) {
                thread::sleep(Duration::from_secs_f64(size as f64 / capacity));
            }
            to.write_all(&bytes[..size]).ok();
        }
        to.shutdown(Shutdown::Write).ok();
    });
}
