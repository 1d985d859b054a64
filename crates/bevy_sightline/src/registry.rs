//! Registering the game's own types at both ends.

use std::any::{TypeId, type_name};
use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{client, server};

/// Registers the game's types. Make the same calls on the server and on the client, before or after
/// adding the plugins.
///
/// # Panics
///
/// If two types claim one key or kind, or both want to be the input or the client message.
pub trait SightlineAppExt: sealed::Sealed {
    /// Replicates this component of every [`Replicated`](crate::Replicated) entity when it is added,
    /// changed or removed. Its [`SPEC`](sightline::Component::SPEC) has its key and its audience, and
    /// says whether it is latest-only.
    fn add_replicated_component<C: Component + sightline::Component>(&mut self) -> &mut Self;

    /// Replicates this resource, as [the world's state](sightline::World::set_state), when it is inserted, changed or
    /// removed. A client also gets a value of this type that is set on its scope as the resource.
    fn add_replicated_resource<R: Resource + sightline::Component>(&mut self) -> &mut Self;

    /// Makes an [`Emit`](crate::Emit) of an `E` on the server a [`Received<E>`](crate::Received) on clients.
    fn add_replicated_event<E: sightline::Event + Send + Sync + 'static>(&mut self) -> &mut Self;

    /// Makes what clients pass to [`send_input`](sightline::Client::send_input) an
    /// [`Input<I>`](crate::Input) on the server. A game has one such type.
    fn add_client_input<I: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self;

    /// On a client, predicts the pawn and its vehicle. The system `controls` runs for each input that is
    /// [due](sightline::Client::inputs_due), and returns it. `step` does what the server does with one.
    ///
    /// Both run in [`ClientSystems::Apply`](crate::ClientSystems::Apply), so from then on the frame's `Transform` and
    /// [predicted](sightline::ComponentSpec::predicted) components show the outcome.
    fn add_prediction<I: Serialize + DeserializeOwned + 'static, M>(
        &mut self,
        controls: impl IntoSystem<(), I, M> + 'static,
        step: fn(&mut sightline::Prediction, I) -> sightline::Result<()>,
    ) -> &mut Self;

    /// On the server, runs `step` for each [`Input<I>`](crate::Input), in `FixedPreUpdate`. The pawn's and its vehicle's
    /// `Transform` and predicted components then have the outcome. It adds the client input too.
    fn add_simulation<I: Clone + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        step: fn(&mut sightline::Prediction, I) -> sightline::Result<()>,
    ) -> &mut Self;

    /// Makes what clients pass to [`send_message`](sightline::Client::send_message) a
    /// [`ClientMessage<M>`](crate::ClientMessage) on the server. A game has one such type: use an enum.
    fn add_client_message<M: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self;
}

impl SightlineAppExt for App {
    fn add_replicated_component<C: Component + sightline::Component>(&mut self) -> &mut Self {
        if register::<C>(self, format!("component key {}", C::SPEC.key)) {
            server::components::add_component::<C>(self);
            if C::SPEC.predicted {
                server::simulation::add_component::<C>(self);
            }
            client::state::add_component::<C>(self);
        }
        self
    }

    fn add_replicated_resource<R: Resource + sightline::Component>(&mut self) -> &mut Self {
        if register::<R>(self, format!("component key {}", R::SPEC.key)) {
            server::resources::add_resource::<R>(self);
            client::resources::add_resource::<R>(self);
        }
        self
    }

    fn add_replicated_event<E: sightline::Event + Send + Sync + 'static>(&mut self) -> &mut Self {
        if register::<E>(self, format!("event kind {}", E::KIND)) {
            server::events::add_event::<E>(self);
            client::events::add_event::<E>(self);
        }
        self
    }

    fn add_client_input<I: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self {
        if register::<I>(self, "the client input".into()) {
            server::inbox::add_input::<I>(self);
        }
        self
    }

    fn add_prediction<I: Serialize + DeserializeOwned + 'static, M>(
        &mut self,
        controls: impl IntoSystem<(), I, M> + 'static,
        step: fn(&mut sightline::Prediction, I) -> sightline::Result<()>,
    ) -> &mut Self {
        client::prediction::add(self, controls, step);
        self
    }

    fn add_simulation<I: Clone + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        step: fn(&mut sightline::Prediction, I) -> sightline::Result<()>,
    ) -> &mut Self {
        server::simulation::add(self.add_client_input::<I>(), step);
        self
    }

    fn add_client_message<M: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self {
        if register::<M>(self, "the client message".into()) {
            server::inbox::add_message::<M>(self);
        }
        self
    }
}

/// The type that is registered for each component key, each event kind, the input and the client message.
#[derive(Resource, Default)]
struct Registry(HashMap<String, (TypeId, &'static str)>);

/// Returns `false` if `T` is registered in this role already.
fn register<T: 'static>(app: &mut App, role: String) -> bool {
    let (id, name) = (TypeId::of::<T>(), type_name::<T>());
    let former = app.world_mut().get_resource_or_init::<Registry>().0.insert(role.clone(), (id, name));
    if let Some((former_id, former)) = former {
        assert!(former_id == id, "{former} and {name} are both registered as {role}");
    }
    former.is_none()
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy_app::App {}
}
