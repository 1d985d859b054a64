//! What the game adds to the map.

use serde::Serialize;
use sightline::{Entity, Scope, ViewerId, ViewerRef};

const MAX_LABEL_SIZE: usize = 80;

/// Names and outlines for the map. They are asked for only while a page is open, and show as plain text of up to
/// 80 bytes.
pub trait Annotations {
    /// An entity's name. Without one it goes by its class and net id.
    fn entity_label(&self, _entity: Entity) -> Option<String> {
        None
    }

    /// A viewer's name. Without one it goes by its pawn's.
    fn viewer_label(&self, _viewer: ViewerId) -> Option<String> {
        None
    }

    /// Whether a viewer is a bot. People are listed first, and the page opens on one of them.
    fn is_bot(&self, _viewer: ViewerRef<'_>) -> bool {
        false
    }

    /// Areas to draw under a scope's entities, such as a mesh's zones.
    /// The first 1,024 that are in sight are drawn.
    fn outlines(&self, _scope: Scope) -> Vec<Outline> {
        Vec::new()
    }
}

/// No annotations.
impl Annotations for () {}

/// A rectangle on the map. Those of one owner have one colour.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outline {
    pub(super) min: [f64; 2],
    pub(super) max: [f64; 2],
    owner: String,
}

impl Outline {
    /// The area from the lowest x and z to the highest.
    pub fn new(min: [f64; 2], max: [f64; 2], owner: impl Into<String>) -> Self {
        Self { min, max, owner: shorten(owner.into()) }
    }
}

pub(super) fn shorten(mut label: String) -> String {
    label.truncate(label.floor_char_boundary(MAX_LABEL_SIZE));
    label
}
