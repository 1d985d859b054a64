//! The plugin's behaviour, through its public API.

mod carriers;
mod components;
mod crowd;
mod entities;
mod events;
mod inputs;
mod last_events;
mod markers;
mod parents;
mod prediction;
mod properties;
mod protocol;
mod quic;
mod random_play;
mod random_secrets;
mod scene;
mod secrets;
mod spawns;
mod spectating;
mod state;
mod stranded;
mod stripping;
mod suspension;
mod timestep;
mod walls;
