//! What a player sees and hits, frame by frame, with a client on its own clock.
//!
//! | invariant | what checks it |
//! |---|---|
//! | steady movers are drawn steadily | `steadiness`, on every frame |
//! | rewind equals what was drawn | `shots`, for every entity on every frame |
//! | a frame shows one moment | `moments` |

mod actor;
mod arrows;
mod budgets;
mod carriers;
mod clocks;
mod crowd;
mod game;
mod moments;
mod motion;
mod paced_inputs;
mod prediction;
mod random_games;
mod rewind;
mod runner;
mod scene;
#[path = "../model/seeds.rs"]
mod seeds;
mod shots;
mod steadiness;
mod verdict;
