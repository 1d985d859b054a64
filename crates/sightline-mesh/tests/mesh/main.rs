//! What a mesh does, as a game and its players see it.

mod arrows;
mod balance;
mod chaos;
mod checkpoints;
mod control;
mod crowd;
mod drain;
#[cfg(all(unix, feature = "etcd"))]
mod etcd;
mod events;
mod failures;
mod fights;
mod ghosts;
mod handover;
mod hosts;
mod jitter;
mod likeness;
mod limits;
mod markers;
mod meadow;
mod patience;
mod players;
#[cfg(all(unix, feature = "etcd"))]
mod port;
mod prediction;
#[cfg(all(unix, feature = "etcd"))]
mod processes;
mod reliability;
mod rewind;
mod scene;
mod spectating;
mod state;
mod subscriptions;
mod viewers;
mod walls;
