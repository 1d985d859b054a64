//! What nodes exchange so that a player can follow another, or get a clip of it, wherever the two are.

use serde::{Deserialize, Serialize};
use sightline::PlayerId;

use super::player::ViewerSetup;

/// How a player looks at the world, for the gateways of those who follow it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outlook {
    pub(crate) setup: ViewerSetup,
    pub(crate) camera_hint: Option<[f64; 3]>,
}

/// Asks the subject's gateway, which has the recording, for a clip.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ClipOrder {
    pub(crate) to: PlayerId,
    pub(crate) subject: PlayerId,
    pub(crate) seconds: f64,
}

/// A clip on its way between two gateways. Those have no link, so it goes by way of a worker.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Parcel {
    pub(crate) to: Vec<PlayerId>,
    pub(crate) clip: Vec<u8>,
}
