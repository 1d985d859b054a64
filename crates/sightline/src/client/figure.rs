//! What a client shows of the crowd.

use std::fmt;

use glam::DVec3;

use super::crowd::{Entry, Scene};
use crate::ids::{ClassId, NetId};
use crate::pose::Pose;
use crate::time::ServerTime;

/// An entity of the crowd, which the client doesn't hold. It has the same net id as its replica would.
#[derive(Clone, Copy)]
pub struct Figure<'a> {
    scene: Scene<'a>,
    entry: &'a Entry,
    pose: Pose,
}

impl<'a> Figure<'a> {
    pub(super) fn new(scene: Scene<'a>, (entry, position, yaw): (&'a Entry, DVec3, f32)) -> Self {
        Self { scene, entry, pose: Pose::at(position.into()).with_yaw(yaw) }
    }

    /// Its net id.
    pub fn net_id(self) -> NetId {
        self.entry.net_id()
    }

    /// Its class.
    pub fn class(self) -> ClassId {
        self.entry.class()
    }

    /// What the game has given to [`World::set_look`](crate::World::set_look).
    pub fn look(self) -> u16 {
        self.entry.look()
    }

    /// Where to draw it: a smooth estimate of where it is in the world at its [`render_time`](Self::render_time),
    /// with a yaw and no other rotation.
    pub fn pose(self) -> Pose {
        self.pose
    }

    /// The moment that its pose stands for: the newest that the client can have heard of.
    pub fn render_time(self) -> ServerTime {
        self.scene.time()
    }

    /// The newest pose that has arrived, in the world, without smoothing.
    pub fn latest_pose(self) -> Pose {
        self.scene.latest(self.entry).0
    }

    /// The tick of [`latest_pose`](Self::latest_pose).
    pub fn latest_tick(self) -> u64 {
        self.scene.latest(self.entry).1.0
    }
}

impl fmt::Debug for Figure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Figure")
            .field("net_id", &self.net_id())
            .field("pose", &self.pose)
            .finish_non_exhaustive()
    }
}

/// Every figure of one frame, as arrays of equal length for instanced drawing. Keep one, and give it to
/// [`Client::draw_figures`](crate::Client::draw_figures) on each frame. A figure's index may change between frames.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FigureArrays {
    /// Their net ids.
    pub net_ids: Vec<NetId>,
    /// Their classes.
    pub classes: Vec<ClassId>,
    /// Where to draw them, from the origin that was asked for.
    pub positions: Vec<[f32; 3]>,
    /// Their turns about the y axis, in radians.
    pub yaws: Vec<f32>,
    /// Their looks.
    pub looks: Vec<u16>,
}

impl FigureArrays {
    /// How many figures there are.
    pub fn len(&self) -> usize {
        self.net_ids.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.net_ids.is_empty()
    }

    pub(super) fn fill(&mut self, scene: Option<Scene<'_>>, origin: DVec3) {
        let Self { net_ids, classes, positions, yaws, looks } = self;
        net_ids.clear();
        classes.clear();
        positions.clear();
        yaws.clear();
        looks.clear();
        scene.into_iter().flat_map(Scene::figures).for_each(|(entry, position, yaw)| {
            net_ids.push(entry.net_id());
            classes.push(entry.class());
            positions.push((position - origin).as_vec3().into());
            yaws.push(yaw);
            looks.push(entry.look());
        });
    }
}
