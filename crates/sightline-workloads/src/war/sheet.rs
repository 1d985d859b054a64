//! Attribute sheets, with values of the sizes that role-playing games have.

use std::ops::RangeInclusive;

use fastrand::Rng;

/// The index of health in a [`Sheet`].
pub const HEALTH: usize = 0;
pub(super) const FULL_HEALTH: RangeInclusive<i32> = 2_000..=12_000;

/// Each attribute's values, and the most that gear and spells add to it.
const TEMPLATES: [(RangeInclusive<i32>, i32); 16] = [
    (FULL_HEALTH, 0),   // health
    (500..=5_000, 0),   // mana
    (0..=100, 0),       // stamina
    (40..=60, 0),       // level
    (20..=300, 60),     // strength
    (20..=300, 60),     // agility
    (20..=300, 60),     // intellect
    (20..=300, 60),     // constitution
    (100..=4_000, 500), // armour
    (0..=75, 0),        // fire resistance
    (0..=75, 0),        // frost resistance
    (100..=2_000, 300), // attack power
    (5..=40, 0),        // critical chance
    (0..=30, 0),        // haste
    (5..=50, 0),        // regeneration
    (100..=100, 0),     // speed, in percent
];

/// One entry of a [`Sheet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// Its own value.
    pub value: i32,
    /// What gear and spells add.
    pub modifier: i32,
}

/// An entity's attributes, all of which every observer sees. An index is a template id.
pub type Sheet = [Attribute; TEMPLATES.len()];

/// The sheet that an entity starts with.
pub fn sheet(entity: usize) -> Sheet {
    let mut rng = Rng::with_seed(entity as u64);
    TEMPLATES.map(|(values, most)| Attribute { value: rng.i32(values), modifier: rng.i32(0..=most) })
}
