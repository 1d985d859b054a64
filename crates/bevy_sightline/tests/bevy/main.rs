//! The plugin's behaviour, through its public API.

mod carriers;
mod comebacks;
mod components;
mod entities;
mod events;
mod inputs;
mod last_words;
mod markers;
mod pace;
mod parents;
mod properties;
mod protocol;
mod quic;
mod random_play;
mod random_secrets;
mod scene;
mod secrets;
mod stowaways;
mod stripping;
