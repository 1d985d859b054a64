//! The crowd, as a client draws it.

use sightline::NetId;

use crate::boundary::{Count, Failure, Handle, In, Out, SizePrefixed, guard};
use crate::client::Client;
use crate::status::Status;
use crate::values::{Pose, Position, Vector};

/// An entity in the crowd. It has the same net id as its replica would.
#[repr(C)]
pub struct FigureInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// What the server says that it looks like.
    pub look: u16,
    /// Its class.
    pub class_id: u8,
    /// Its smooth pose in the world.
    pub pose: Pose,
    /// The newest pose that has arrived.
    pub latest_pose: Pose,
    /// The tick of the newest pose.
    pub latest_tick: u64,
    /// The moment at which it is drawn, in ticks. That is about now, while replicas are drawn in the past.
    pub render_time: f64,
}

impl SizePrefixed for FigureInfo {}

impl From<sightline::Figure<'_>> for FigureInfo {
    fn from(figure: sightline::Figure<'_>) -> Self {
        Self {
            size: 0,
            look: figure.look(),
            class_id: figure.class().0,
            pose: figure.pose().into(),
            latest_pose: figure.latest_pose().into(),
            latest_tick: figure.latest_tick(),
            render_time: figure.render_time().ticks(),
        }
    }
}

/// Lists every figure for instanced drawing, at the same index in each array. An array that isn't wanted may
/// be null, and the others have room for `capacity` items. If that is too few, they have the first so many.
///
/// Positions are relative to `origin`, or with null to the world's. Yaws are in radians, from +z towards +x.
/// The order may differ from one frame to the next.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_draw_figures(
    client: Handle<Client>,
    origin: In<Position>,
    net_ids: Out<u64>,
    classes: Out<u8>,
    positions: Out<Vector>,
    yaws: Out<f32>,
    looks: Out<u16>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let origin = origin.optional().map_or([0.0; 3], Into::into);
        if !origin.into_iter().all(f64::is_finite) {
            return Err(Failure::bad_argument(format!("`origin` is {origin:?}, but must be finite")));
        }
        client.figures(origin, |drawn| {
            net_ids.column("net_ids", capacity, drawn.net_ids.iter().map(|net_id| net_id.get()))?;
            classes.column("classes", capacity, drawn.classes.iter().map(|class| class.0))?;
            positions.column("positions", capacity, drawn.positions.iter().copied().map(Vector::from))?;
            yaws.column("yaws", capacity, drawn.yaws.iter().copied())?;
            looks.column("looks", capacity, drawn.looks.iter().copied())?;
            count.count_rows(capacity, drawn.len())
        })
    })
}

/// Reads one figure. An entity that is a replica or a marker is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_figure(
    client: Handle<Client>,
    net_id: u64,
    info: Out<FigureInfo>,
) -> Status {
    let missing = || Failure::not_found(format!("no figure has net id {net_id}"));
    guard(|| {
        client.engine(|client| {
            let figure = NetId::new(net_id).and_then(|net_id| client.figure(net_id));
            info.fill("info", figure.ok_or_else(missing)?.into())
        })
    })
}
