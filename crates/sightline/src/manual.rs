//! Compiles and runs the Rust in the README and the manual, as doctests.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/interest.md")]
mod interest {}

#[doc = include_str!("../../../docs/walls.md")]
mod walls {}

#[doc = include_str!("../../../docs/crowd.md")]
mod crowd {}

#[doc = include_str!("../../../docs/gameplay.md")]
mod gameplay {}

#[doc = include_str!("../../../docs/spectating.md")]
mod spectating {}

#[doc = include_str!("../../../docs/prediction.md")]
mod prediction {}

#[doc = include_str!("../../../docs/projectiles.md")]
mod projectiles {}

#[doc = include_str!("../../../docs/state.md")]
mod state {}

#[doc = include_str!("../../../docs/settings.md")]
mod settings {}
