//! What a client has: replicas and markers.

use sightline::{AttributeId, Audience};

use crate::boundary::{Count, Failure, Handle, Out, SizePrefixed, Stride, guard, server_time};
use crate::client::Client;
use crate::state::AttributeEntry;
use crate::status::Status;
use crate::values::{Buffer, Pose};

/// What it takes to draw a client's copy of an entity.
#[repr(C)]
pub struct Replica {
    /// Its net id.
    pub net_id: u64,
    /// Its smooth pose in the world.
    pub pose: Pose,
    /// Its class.
    pub class_id: u8,
}

/// An entity that is too far away to hold. It has the same net id as its replica would.
#[repr(C)]
pub struct Marker {
    /// Its net id.
    pub net_id: u64,
    /// Where to draw it. To be smooth, this trails by about one of its periods.
    pub pose: Pose,
    /// The newest pose that has arrived.
    pub latest_pose: Pose,
    /// Its class.
    pub class_id: u8,
}

/// All of a replica but its attributes and components.
#[repr(C)]
pub struct ReplicaInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// Its class.
    pub class_id: u8,
    /// While it moves, it is sent once in this many ticks.
    pub interval: u8,
    /// The net id of what it rides, or 0.
    pub carrier: u64,
    /// Its smooth pose in the world.
    pub pose: Pose,
    /// Its smooth pose relative to its carrier, for a scene graph.
    pub local_pose: Pose,
    /// The newest pose that has arrived, in the world.
    pub latest_pose: Pose,
    /// The newest pose that has arrived, relative to its carrier.
    pub latest_local_pose: Pose,
    /// The tick of the newest pose.
    pub latest_tick: u64,
    /// The moment at which it is drawn, in ticks.
    pub render_time: f64,
    /// Whether walls cover it. Then it is not to be drawn, and all of this is as it was last seen.
    pub is_covered: bool,
}

impl SizePrefixed for ReplicaInfo {}

impl From<sightline::Replica<'_>> for ReplicaInfo {
    fn from(replica: sightline::Replica<'_>) -> Self {
        Self {
            size: 0,
            class_id: replica.class().0,
            interval: replica.interval(),
            carrier: replica.carrier().map_or(0, |carrier| carrier.net_id().get()),
            pose: replica.pose().into(),
            local_pose: replica.local_pose().into(),
            latest_pose: replica.latest_pose().into(),
            latest_local_pose: replica.latest_local_pose().into(),
            latest_tick: replica.latest_tick(),
            render_time: replica.render_time().ticks(),
            is_covered: replica.is_covered(),
        }
    }
}

impl From<sightline::Replica<'_>> for Replica {
    fn from(replica: sightline::Replica<'_>) -> Self {
        Self { net_id: replica.net_id().get(), pose: replica.pose().into(), class_id: replica.class().0 }
    }
}

/// Lists every replica that is to be drawn, which leaves out the covered ones.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_replicas(
    client: Handle<Client>,
    replicas: Out<Replica>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        client.engine(|client| {
            replicas.records(stride, capacity, count)?.fill(client.replicas().map(Replica::from))
        })
    })
}

/// Lists the replicas that walls cover, each where it was last seen.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_covered_replicas(
    client: Handle<Client>,
    replicas: Out<Replica>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        client.engine(|client| {
            replicas.records(stride, capacity, count)?.fill(client.covered_replicas().map(Replica::from))
        })
    })
}

/// Lists every marker, in order of net id.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_markers(
    client: Handle<Client>,
    markers: Out<Marker>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    let record = |marker: sightline::Marker| Marker {
        net_id: marker.net_id().get(),
        pose: marker.pose().into(),
        latest_pose: marker.latest_pose().into(),
        class_id: marker.class().0,
    };
    guard(|| {
        client.engine(|client| markers.records(stride, capacity, count)?.fill(client.markers().map(record)))
    })
}

/// Reads one replica.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_replica(
    client: Handle<Client>,
    net_id: u64,
    info: Out<ReplicaInfo>,
) -> Status {
    guard(|| client.replica(net_id, |replica| info.fill("info", replica.into())))
}

/// Reads a replica's smooth pose at any time in ticks, back to a quarter of a second before its render time.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_pose_at(
    client: Handle<Client>,
    net_id: u64,
    ticks: f64,
    pose: Out<Pose>,
) -> Status {
    guard(|| {
        let time = server_time(ticks)?;
        client.replica(net_id, |replica| pose.set("pose", replica.pose_at(time).into()))
    })
}

/// Reads one of a replica's attributes. One that this client may not know is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_attribute(
    client: Handle<Client>,
    net_id: u64,
    id: u32,
    attribute: Out<AttributeEntry>,
) -> Status {
    guard(|| {
        let found = client.replica(net_id, |replica| Ok(replica.attribute(AttributeId(id))))?;
        let found =
            found.ok_or_else(|| Failure::not_found(format!("replica {net_id} has no attribute {id}")))?;
        attribute.set("attribute", AttributeEntry::new(AttributeId(id), found, Audience::Everyone))
    })
}

/// Lists a replica's attribute sheet, in order of id.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_attributes(
    client: Handle<Client>,
    net_id: u64,
    attributes: Out<AttributeEntry>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    let entry = |(id, attribute)| AttributeEntry::new(id, attribute, Audience::Everyone);
    guard(|| {
        client.replica(net_id, |replica| {
            attributes.list(capacity, count)?.fill(replica.attributes().map(entry))
        })
    })
}

/// Copies out one of a replica's components. One that this client may not know is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_component(
    client: Handle<Client>,
    net_id: u64,
    key: u8,
    bytes: Out<Buffer>,
) -> Status {
    let missing = || Failure::not_found(format!("replica {net_id} has no component under key {key}"));
    guard(|| {
        client.replica(net_id, |replica| {
            bytes.bytes("bytes")?.fill(replica.component_bytes(key).ok_or_else(missing)?)
        })
    })
}

/// Copies out the name that a class has in the server's settings. That of class 0 is empty.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_class_name(
    client: Handle<Client>,
    class_id: u8,
    name: Out<Buffer>,
) -> Status {
    guard(|| {
        client.engine(|client| {
            let class = client.classes().get(usize::from(class_id));
            let class = class
                .ok_or_else(|| Failure::not_found(format!("the server has sent no class {class_id}")))?;
            name.bytes("name")?.fill_text(class.name())
        })
    })
}
