//! The numbers on an entity's sheet.

use serde::{Deserialize, Serialize};

/// The template id of an attribute, such as health.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttributeId(pub u32);

/// One entry of an attribute sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attribute {
    /// The entity's own value.
    pub value: i32,
    /// What gear, buffs and the like add to it.
    pub modifier: i32,
}

impl From<i32> for Attribute {
    fn from(value: i32) -> Self {
        Self { value, modifier: 0 }
    }
}
