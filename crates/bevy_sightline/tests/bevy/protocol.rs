//! The types of the tests' game, and an app that records what it is told.

use bevy_app::Plugins;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::{Fault, SightlineAppExt};
use bevy_time::TimePlugin;
use serde::{Deserialize, Serialize};
use sightline::{Audience, ComponentSpec, Reference};

macro_rules! component {
    ($name:ident($value:ty), $spec:expr) => {
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub(crate) struct $name(pub(crate) $value);

        impl sightline::Component for $name {
            const SPEC: ComponentSpec = $spec;
        }
    };
}

component!(Title(String), ComponentSpec::new(0));
component!(Level(u32), ComponentSpec::new(1));
component!(Purse(u64), ComponentSpec::new(2).audience(Audience::Owner));
component!(Aim(u32), ComponentSpec::new(3).latest_only());
component!(Target(Reference), ComponentSpec::new(20));

#[derive(Resource, Serialize, Deserialize)]
pub(crate) struct Score(pub(crate) u32);

impl sightline::Component for Score {
    const SPEC: ComponentSpec = ComponentSpec::new(21);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shout(pub(crate) String);

impl sightline::Event for Shout {
    const KIND: u16 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Walk(pub(crate) u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chat(pub(crate) String);

/// Disables an entity, as Bevy's own `Disabled` does.
#[derive(Component)]
pub(crate) struct Napping;

pub(crate) fn app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.world_mut().register_disabling_component::<Napping>();
    app.add_replicated_component::<Title>()
        .add_replicated_component::<Level>()
        .add_client_input::<Walk>()
        .add_plugins((TimePlugin, plugins))
        .add_replicated_component::<Purse>()
        .add_replicated_component::<Aim>()
        .add_replicated_component::<Target>()
        .add_replicated_resource::<Score>()
        .add_replicated_event::<Shout>()
        .add_client_message::<Chat>();
    record_messages::<Fault>(&mut app);
    app.finish();
    app
}

#[derive(Resource)]
pub(crate) struct Log<T: Send + Sync + 'static>(pub(crate) Vec<T>);

pub(crate) fn record_messages<M: Message + Clone>(app: &mut App) {
    let record =
        |mut messages: MessageReader<M>, mut log: ResMut<Log<M>>| log.0.extend(messages.read().cloned());
    app.insert_resource(Log::<M>(Vec::new())).add_systems(Last, record);
}

pub(crate) fn record_events<E: Event + Clone>(app: &mut App) {
    let record = |event: On<E>, mut log: ResMut<Log<E>>| log.0.push(event.event().clone());
    app.insert_resource(Log::<E>(Vec::new())).add_observer(record);
}

/// What has been recorded since the last call.
pub(crate) fn take<T: Send + Sync + 'static>(app: &mut App) -> Vec<T> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log<T>>().0)
}
