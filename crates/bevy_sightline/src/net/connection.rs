//! The connection as a resource.

use bevy_app::prelude::*;
use bevy_derive::{Deref, DerefMut};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use sightline_net::{Credential, Status, Target};

use crate::client::{Client, ClientSystems};

/// Connects the [`Client`] to a server. It dereferences to the network's
/// [`Connection`](sightline_net::Connection), on which the plugin calls `receive` and `send`.
///
/// When it closes, or is removed or replaced, every replica and marker is despawned. Its goodbye follows
/// every message that the client has been given. Removing an open one waits for that to arrive, and
/// [`close`](sightline_net::Connection::close) doesn't.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Connection {
    #[deref]
    inner: sightline_net::Connection,
    /// The last [`StatusChanged`]. `None` until the plugin has seen this connection.
    reported: Option<Status>,
}

impl Connection {
    /// Starts to connect, and returns at once. [`StatusChanged`] tells the outcome.
    pub fn open(target: &Target, credential: Credential) -> sightline_net::Result<Self> {
        Ok(Self { inner: sightline_net::Connection::open(target, credential)?, reported: None })
    }
}

/// Triggered on a client when its [`Connection`] starts to connect, joins or closes.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct StatusChanged {
    /// What it is now.
    pub status: Status,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, receive.in_set(ClientSystems::Receive))
        .add_systems(PostUpdate, send.in_set(ClientSystems::Send))
        .add_observer(send_last_messages);
}

fn receive(
    connection: Option<ResMut<Connection>>,
    mut client: ResMut<Client>,
    time: Res<Time<Real>>,
    mut had_connection: Local<bool>,
    mut commands: Commands,
) {
    let is_same = connection.as_ref().is_some_and(|connection| connection.reported.is_some());
    if std::mem::replace(&mut *had_connection, connection.is_some()) && !is_same {
        client.reset();
    }
    let Some(mut connection) = connection else { return };
    // An attempt to reconnect may end as the last one did, before the next frame.
    let is_stale = |connection: &Connection| connection.reported.as_ref() != Some(connection.status());
    let has_reconnected = is_stale(&connection);
    connection.receive(time.elapsed(), &mut client);
    if has_reconnected || is_stale(&connection) {
        let status = connection.status().clone();
        connection.reported = Some(status.clone());
        commands.trigger(StatusChanged { status });
    }
}

fn send(mut connection: If<ResMut<Connection>>, mut client: ResMut<Client>) {
    connection.send(&mut client);
}

fn send_last_messages(_: On<Discard, Connection>, mut link: ResMut<Connection>, mut client: ResMut<Client>) {
    link.send(&mut client);
}
