//! What the engine does, rule by rule, as a game sees it: through the public API, in virtual time.

mod always_set;
mod authorization;
mod bad_bytes;
mod bad_calls;
mod byte_budget;
mod density;
mod foci;
mod host;
mod intervals;
mod lifecycle;
mod passes;
mod precision;
mod races;
mod range;
mod relevance;
mod scene;
mod scopes;
mod smoothing;
