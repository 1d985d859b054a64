//! The client's end. On each frame, the engine's changes are applied to Bevy's world.

mod changes;
pub(crate) mod events;
mod figures;
pub(crate) mod prediction;
mod resource;
pub(crate) mod resources;
mod spawns;
mod spectating;
pub(crate) mod state;
mod transforms;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

pub use self::events::{Leave, Received};
pub use self::figures::Figures;
pub use self::resource::Client;
pub use self::spectating::ClipPlayer;
pub use self::state::{Covered, Followed, InClip, Marker, Pawn, Replica};

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Client::new())
        .init_resource::<Figures>()
        .init_resource::<state::Decoders>()
        .init_resource::<events::Triggers>()
        .configure_sets(PreUpdate, (ClientSystems::Receive, ClientSystems::Apply).chain())
        .add_systems(PreUpdate, (changes::apply, spectating::update).chain().in_set(ClientSystems::Apply));
}

/// What the client does in a frame, in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClientSystems {
    /// In `PreUpdate`. A transport passes what has arrived to [`receive`](sightline::Client::receive),
    /// with the elapsed time of `Time<Real>`.
    Receive,
    /// In `PreUpdate`. [`Figures`] is refilled, entities enter, change and move, then events are triggered, and
    /// then entities leave. No system runs in between, so none sees a tick half applied.
    Apply,
    /// In `PostUpdate`. A transport sends what [`flush`](sightline::Client::flush) returns. For a game's own,
    /// this runs at most 125 times a second, and once more as the app exits.
    Send,
}
