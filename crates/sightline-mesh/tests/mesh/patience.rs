//! Time-outs for tests in real time, which no machine is slow enough to reach.

use std::time::{Duration, Instant};

use sightline_net::{Admission, Certificate, Limits, Listener, ListenerOptions};

/// It only keeps a broken mesh from hanging the tests.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

/// A listener that admits anyone, and gives up on nobody.
pub(crate) fn patient_listener() -> Listener {
    patient_listener_with(Admission::open())
}

pub(crate) fn patient_listener_with(admission: Admission) -> Listener {
    let mut limits = Limits::default();
    (limits.handshake_time, limits.idle_time, limits.max_stall) = (PATIENCE, PATIENCE, PATIENCE);
    Listener::bind(ListenerOptions::new(Certificate::generate().unwrap(), admission).limits(limits)).unwrap()
}

/// Calls until the control plane answers. A call to etcd gives up after a few seconds, which a busy disk can take.
pub(crate) fn patiently<T>(mut call: impl FnMut() -> sightline_mesh::Result<T>) -> T {
    let start = Instant::now();
    loop {
        match call() {
            Ok(answer) => return answer,
            Err(error) => assert!(start.elapsed() < PATIENCE, "{error}"),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
