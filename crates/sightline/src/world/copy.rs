//! Copying entities and events from one world into another, as the workers and gateways of a mesh do.
//!
//! A [`Source`] is a world whose writes can be read back. What it yields are plain values with serde
//! encodings: a [`Snapshot`] of an entity, a [`RecordedEvent`], and the [`Access`] that decides who may hear of
//! an entity's end. Any world with the same classes takes them in.

mod access;
mod catchment;
mod component;
mod event;
mod pose_log;
mod snapshot;
mod source;
mod view_log;

pub use self::access::{ChainAccess, Standing, set_last_access};
pub use self::catchment::crowd_catchment;
pub use self::event::{EmittedEvent, Recipients, RecordedEvent};
pub use self::pose_log::{Continuity, PoseLog};
pub use self::snapshot::{Snapshot, restore_marker};
pub use self::source::{Ending, Source, Written};
pub(crate) use self::view_log::Holding;
pub use self::view_log::{ViewChanges, ViewLog};
pub use super::driving::{as_driven, simulate};
pub use super::properties::Access;
pub use crate::input_pacer::InputPacer;
