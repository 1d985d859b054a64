//! The Rust side of `scripts/bench-csharp`. For each line on stdin it plays one tick of `field`, timed as
//! `sightline bench` does, and then writes all that C# needs to play the same tick and check its result.
//!
//! Numbers are little-endian, and a list starts with its length as a `u32`. It writes the settings, the
//! number of players and everyone's pose. For each tick it writes the movers' poses, the acks that arrived,
//! the time, the CPU milliseconds, the updates and a checksum of the payloads.

use std::collections::HashMap;
use std::error::Error;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::Duration;

use cpu_time::ThreadTime;
use sightline::sim::Acknowledger;
use sightline::{Channel, Entity, Pose, Result, Rotation, Server, Spawn, ViewerId};
use sightline_workloads::{Crowd, EXIT_MARGIN, RANGE, TICK_RATE, Workload};

/// What answers the payloads of one tick is read this many ticks later.
const ACK_DELAY: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let settings = format!(
        "parallel = false
        interest = {{ radius = {RANGE}, exit_margin = {EXIT_MARGIN}, linger = 0, budget = 0 }}
        streaming = {{ full_rate_cap = 0, engaged_full_rate_cap = 0 }}"
    );
    let as_quaternions = std::env::args().any(|argument| argument == "--quaternions");
    let mut field = Field::new(Server::new(toml::from_str(&settings)?)?, as_quaternions)?;

    let mut report = Report::default();
    report.bytes(settings.as_bytes());
    report.count(field.crowd.players());
    report.poses(field.crowd.poses());
    report.send()?;
    for (tick, line) in (0..).zip(io::stdin().lines()) {
        line?;
        field.play(f64::from(tick) / f64::from(TICK_RATE), &mut report)?;
        report.send()?;
    }
    Ok(())
}

struct Field {
    server: Server,
    crowd: Crowd,
    entities: Vec<Entity>,
    /// The movers' rotations, for a game that keeps quaternions and not yaws.
    quaternions: Option<Vec<[f32; 4]>>,
    viewers: Vec<ViewerId>,
    clients: HashMap<ViewerId, Acknowledger>,
    /// Oldest first.
    in_flight: [Acks; ACK_DELAY],
}

#[derive(Default)]
struct Acks {
    /// Each with its length in `bytes`.
    senders: Vec<(ViewerId, usize)>,
    bytes: Vec<u8>,
}

impl Field {
    fn new(mut server: Server, as_quaternions: bool) -> Result<Self> {
        let crowd = Crowd::new(Workload::Field, 1.0, TICK_RATE);
        let spawn = |pose: &sightline_workloads::Pose| {
            let pose = Pose::at(pose.position).with_rotation(Rotation::from_quat(quaternion(pose)));
            server.world_mut().spawn(Spawn::at(pose))
        };
        let entities = crowd.poses().iter().map(spawn).collect::<Result<Vec<_>>>()?;
        let pawns = entities.iter().take(crowd.players());
        let viewers = pawns.map(|&pawn| server.add_viewer(pawn)).collect::<Result<_>>()?;
        let (quaternions, (clients, in_flight)) = (as_quaternions.then(Vec::new), Default::default());
        Ok(Self { server, crowd, entities, quaternions, viewers, clients, in_flight })
    }

    fn play(&mut self, now: f64, report: &mut Report) -> Result<()> {
        self.crowd.step();
        if let Some(quaternions) = &mut self.quaternions {
            *quaternions = self.crowd.movers().iter().map(quaternion).collect();
        }
        let start = ThreadTime::now();
        self.serve(Duration::from_secs_f64(now))?;
        let elapsed = start.elapsed();

        let bodies = || self.server.payloads().map(|payload| payload.bytes);
        let sent = bodies().map(|body| body.len() as u64).sum::<u64>();
        let checksum =
            bodies().flatten().fold(sent, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        report.poses(self.crowd.movers());
        report.acks(&self.in_flight[0]);
        report.0.extend([now, elapsed.as_secs_f64() * 1e3].map(f64::to_le_bytes).as_flattened());
        report.0.extend([self.server.stats().updates, checksum].map(u64::to_le_bytes).as_flattened());
        self.acknowledge()
    }

    /// All that a server spends on a tick.
    fn serve(&mut self, now: Duration) -> Result<()> {
        let world = self.server.world_mut();
        for (index, (&entity, mover)) in self.entities.iter().zip(self.crowd.movers()).enumerate() {
            let rotation = match &self.quaternions {
                Some(quaternions) => Rotation::from_quat(quaternions[index]),
                None => Rotation::from_yaw(mover.yaw),
            };
            world.set_pose(entity, Pose::at(mover.position).with_rotation(rotation))?;
        }
        let mut rest = self.in_flight[0].bytes.as_slice();
        for &(viewer, length) in &self.in_flight[0].senders {
            let ack;
            (ack, rest) = rest.split_at(length);
            self.server.receive(viewer, Channel::Unreliable, ack)?;
        }
        self.server.tick(now);
        self.server.payloads().for_each(|payload| _ = black_box(payload));
        Ok(())
    }

    fn acknowledge(&mut self) -> Result<()> {
        for payload in self.server.payloads() {
            self.clients.entry(payload.viewer).or_default().receive(payload.channel, payload.bytes)?;
        }
        let mut acks = Acks::default();
        for &viewer in &self.viewers {
            if let Some(ack) = self.clients.entry(viewer).or_default().flush() {
                acks.senders.push((viewer, ack.len()));
                acks.bytes.extend(ack);
            }
        }
        self.in_flight[0] = acks;
        self.in_flight.rotate_left(1);
        Ok(())
    }
}

fn quaternion(pose: &sightline_workloads::Pose) -> [f32; 4] {
    Rotation::from_yaw(pose.yaw).to_quat()
}

/// What goes to C#. It is sent whole once the tick is over, so that the two sides never run at once.
#[derive(Default)]
struct Report(Vec<u8>);

impl Report {
    fn count(&mut self, count: usize) {
        self.0.extend((count as u32).to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend(bytes);
    }

    fn poses(&mut self, poses: &[sightline_workloads::Pose]) {
        self.count(poses.len());
        for pose in poses {
            self.0.extend(pose.position.map(f64::to_le_bytes).as_flattened());
            self.0.extend(pose.yaw.to_le_bytes());
            self.0.extend(quaternion(pose).map(f32::to_le_bytes).as_flattened());
        }
    }

    fn acks(&mut self, acks: &Acks) {
        self.count(acks.senders.len());
        for &(viewer, length) in &acks.senders {
            self.0.extend(viewer.to_bits().to_le_bytes());
            self.count(length);
        }
        self.bytes(&acks.bytes);
    }

    fn send(&mut self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(&self.0)?;
        self.0.clear();
        out.flush()
    }
}
