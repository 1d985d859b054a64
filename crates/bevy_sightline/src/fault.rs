//! What goes wrong while there is no caller to tell.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::ViewerId;

/// Something that could not be replicated. Everything else goes on. Each is also logged as a warning.
#[derive(Message, Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The engine refused an entity's pose or component, or a client can't decode one. The last good
    /// value stands.
    #[error("can't replicate {entity}: {error}")]
    Entity {
        /// Whose it is.
        entity: Entity,
        /// What is wrong with it.
        error: sightline::Error,
    },
    /// The engine refused a resource, or a client can't decode it. The last good value stands.
    #[error("can't replicate a resource: {0}")]
    Resource(sightline::Error),
    /// The engine refused an event, or a client can't decode it.
    #[error("an event is dropped: {0}")]
    Event(sightline::Error),
    /// An event of the named type was emitted, but never
    /// [registered](crate::SightlineAppExt::add_replicated_event).
    #[error("an event is dropped: call add_replicated_event::<{0}>() at both ends")]
    Unregistered(&'static str),
    /// A client's input or message is not of the registered type.
    #[error("what {viewer:?} sent is dropped: {error}")]
    Client {
        /// Who sent it.
        viewer: ViewerId,
        /// What is wrong with it.
        error: sightline::Error,
    },
    /// A client's input was refused, or the [step](crate::SightlineAppExt::add_prediction) failed.
    #[error("can't predict the pawn: {0}")]
    Prediction(sightline::Error),
    /// The entity lacks [`Replicated`](crate::Replicated), or has yet to be written into the engine.
    #[error("{0} is not replicated")]
    NotReplicated(Entity),
    /// The entity's [`Class`](crate::Class) was changed after it began to replicate.
    #[error("{0} can't change its class while it is replicated")]
    ClassChanged(Entity),
    /// The entity's parents form a cycle, or are absurdly many.
    #[error("the ancestors of {0} form a cycle, or are more than 1,024")]
    Ancestry(Entity),
    /// The entity has a parent that is not replicated, and no one audience admits just those whom both do: one
    /// is not [within](sightline::Audience::is_within) the other, or they have different owners or parties.
    /// Nobody outside either sees it, and some inside both may not.
    #[error(
        "{0} may be hidden from too many, since its audience doesn't combine with that of a parent which is not \
         replicated; replicate the parent, or give both the same audience, owner and party"
    )]
    Audiences(Entity),
    /// A client's game despawned a replica or a marker. If that is still in view, it is spawned again.
    #[error("{0} was despawned while the server had it in view; hide it instead")]
    Despawned(Entity),
}

impl Fault {
    /// For `map_err`.
    pub(crate) fn of(entity: Entity) -> impl Fn(sightline::Error) -> Self {
        move |error| Self::Entity { entity, error }
    }
}

/// Makes `Fault` a message, once for both plugins.
pub(crate) fn install(app: &mut App) {
    if !app.world().contains_resource::<Messages<Fault>>() {
        app.add_message::<Fault>().add_systems(Last, log);
    }
}

fn log(mut faults: MessageReader<Fault>) {
    faults.read().for_each(|fault| tracing::warn!("{fault}"));
}

pub(crate) fn report(faults: &mut MessageWriter<Fault>, result: Result<(), Fault>) {
    if let Err(fault) = result {
        faults.write(fault);
    }
}
