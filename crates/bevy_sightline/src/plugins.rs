//! The two plugins, each of which joins one end to the built-in network.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, TimePlugin};
use sightline::Config;

use crate::client::{self, ClientSystems};
use crate::server::{self, Server, ServerSystems, timestep};
use crate::{fault, net};

/// A client repeats its inputs in every datagram, so a game at a thousand frames a second would be
/// disconnected for flooding.
const MIN_SEND_GAP: Duration = Duration::from_millis(8);

/// Runs a [`Server`] in Bevy's fixed steps. It needs Bevy's `TimePlugin`.
///
/// It sets `Time<Fixed>` to the config's tick rate, so that `FixedUpdate` runs once before each tick.
/// The game may shorten the step afterwards, and the server then ticks on the steps when it is due.
/// Ticks keep to real time: for those of a game that is paused or slowed, it runs only `FixedFirst` and `FixedLast`.
#[derive(Debug, Default)]
pub struct ServerPlugin {
    config: Config,
}

impl ServerPlugin {
    /// A plugin with these settings, unless one is senseless.
    pub fn new(config: Config) -> sightline::Result<Self> {
        config.validate().map(|()| Self { config })
    }
}

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Server::new(self.config.clone()).expect("the config has been validated"))
            .insert_resource(Time::<Fixed>::from_duration(timestep::period(&self.config)))
            .add_systems(FixedLast, timestep::now.pipe(tick).in_set(ServerSystems::Tick))
            .add_plugins((server::plugin, net::listener::plugin));
        fault::install(app);
    }

    fn finish(&self, app: &mut App) {
        assert!(app.is_plugin_added::<TimePlugin>(), "ServerPlugin needs TimePlugin, as in MinimalPlugins");
    }
}

fn tick(In(now): In<Duration>, mut server: ResMut<Server>, listener: Option<ResMut<net::Listener>>) {
    match listener {
        Some(mut listener) => listener.tick(&mut server, now),
        None => server.tick(now),
    }
}

/// Keeps an entity for each [`Replica`](client::Replica) and [`Marker`](client::Marker) of a
/// [`Client`](client::Client). It needs Bevy's `TimePlugin`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ClientPlugin {}

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        app.configure_sets(PostUpdate, ClientSystems::Send.run_if(may_send))
            .add_plugins((client::plugin, net::connection::plugin));
        fault::install(app);
    }
}

/// Limits the rate of a game's own transport, since a connection paces itself. The app's last frame always sends,
/// or its messages would be lost.
fn may_send(
    time: Res<Time<Real>>,
    connection: Option<Res<net::Connection>>,
    exits: Res<Messages<AppExit>>,
    mut next: Local<Duration>,
) -> bool {
    let may = time.elapsed() >= *next || connection.is_some() || !exits.is_empty();
    if may {
        *next = time.elapsed() + MIN_SEND_GAP;
    }
    may
}
