//! The plugin's behaviour, through its public API.

mod carriers;
mod components;
mod entities;
mod events;
mod inputs;
mod last_words;
mod markers;
mod pace;
mod properties;
mod protocol;
mod quic;
mod random_play;
mod scene;
mod secrets;
