//! The spawns that a client predicts.

use bytemuck::CheckedBitPattern;
use sightline::ClassId;

use crate::boundary::{Count, Handle, In, Out, SizePrefixed, Stride, guard};
use crate::client::Client;
use crate::status::Status;
use crate::values::{Pose, Position};

/// How a client expects an entity to move from its spawn on. It is in the world, and in metres and seconds.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Flight {
    /// Set it to the struct's size.
    pub size: u32,
    /// The class that the server will give it.
    pub class_id: u8,
    /// Where it starts.
    pub pose: Pose,
    /// How fast it sets off.
    pub velocity: Position,
    /// What bends its path, such as gravity.
    pub acceleration: Position,
    /// After how long it stops, at what the client expects it to hit, or 0 to fly on.
    pub seconds: f64,
}

impl SizePrefixed for Flight {}

/// An entity that the client has predicted, and that the server has yet to confirm.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PredictedSpawn {
    /// Which. It is never 0.
    pub id: u64,
    /// Where to draw it.
    pub pose: Pose,
    /// Its flight's class.
    pub class_id: u8,
}

/// Shows an entity at once that the server is expected to spawn for the input that has just been sent. A change
/// later confirms or withdraws it. `id` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_predict_spawn(
    client: Handle<Client>,
    input: u64,
    flight: In<Flight>,
    id: Out<u64>,
) -> Status {
    guard(|| {
        let Flight { class_id, pose, velocity, acceleration, seconds, .. } = flight.sized("flight")?;
        let flight = sightline::Flight::at(pose)
            .class(ClassId(class_id))
            .velocity(velocity.into())
            .acceleration(acceleration.into())
            .lasting(if seconds == 0.0 { f64::INFINITY } else { seconds });
        let spawn = client.engine(|client| Ok(client.predict_spawn(input, flight)?))?;
        if id.is_null() { Ok(()) } else { id.set("id", spawn.to_bits()) }
    })
}

/// Lists the predicted spawns that the server has yet to confirm or withdraw. Draw them beside the replicas.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_predicted_spawns(
    client: Handle<Client>,
    spawns: Out<PredictedSpawn>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    let record = |spawn: sightline::PredictedSpawn| PredictedSpawn {
        id: spawn.id.to_bits(),
        pose: spawn.pose.into(),
        class_id: spawn.class.0,
    };
    guard(|| {
        client.engine(|client| {
            spawns.records(stride, capacity, count)?.fill(client.predicted_spawns().map(record))
        })
    })
}
