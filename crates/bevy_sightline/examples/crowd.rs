//! A headless server and a client in one process, joined over real QUIC. The client walks its pawn
//! 10 m through a crowd: `cargo run -p bevy_sightline --example crowd`

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::net::{Connection, Joining, Left, Listener};
use bevy_sightline::*;
use bevy_time::{Fixed, Time, TimePlugin};
use bevy_transform::prelude::*;
use serde::{Deserialize, Serialize};
use sightline_net::{Admission, Certificate, Credential, ListenerOptions, Target, Trust};

#[derive(Component, Serialize, Deserialize)]
struct Title(String);

impl sightline::Component for Title {
    const SPEC: sightline::ComponentSpec = sightline::ComponentSpec::new(0);
}

#[derive(Serialize, Deserialize)]
struct Walk(i8);

fn protocol(app: &mut App) {
    app.add_plugins(TimePlugin).add_replicated_component::<Title>().add_client_input::<Walk>();
}

fn main() -> Result {
    let listener = Listener::bind(ListenerOptions::new(Certificate::generate()?, Admission::open()))?;
    let target = Target::new(&listener.address().to_string(), &Trust::pinned(listener.certificate_hash()))?;

    let mut server = App::new();
    server.add_plugins((protocol, ServerPlugin::default())).insert_resource(listener);
    server.add_observer(admit).add_observer(dismiss).add_systems(FixedUpdate, walk);
    server.world_mut().spawn_batch(
        (1..=100)
            .map(|n| (Replicated, Transform::from_xyz(n as f32 * 4.0, 0.0, 3.0), Title(format!("Orc {n}")))),
    );

    let mut client = App::new();
    client.add_plugins((protocol, ClientPlugin::default())).insert_resource(Time::<Fixed>::from_hz(30.0));
    client.insert_resource(Connection::open(&target, Credential::Name("Ada".into()))?);
    client.add_systems(FixedUpdate, steer).add_systems(Update, watch);

    for _ in 0..6000 {
        server.update();
        client.update();
        if client.should_exit().is_some() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Err("the pawn never arrived".into())
}

fn admit(
    join: On<Joining>,
    mut listener: ResMut<Listener>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    if let Ok(viewer) = listener.accept(&mut server, join.player, None) {
        commands.spawn((Replicated, PawnOf(viewer), Title(join.name.clone())));
    }
}

fn dismiss(left: On<Left>, mut commands: Commands) {
    left.pawn.into_iter().for_each(|pawn| commands.entity(pawn).despawn());
}

fn walk(mut inputs: MessageReader<Input<Walk>>, mut transforms: Query<&mut Transform>, time: Res<Time>) {
    for input in inputs.read() {
        if let Some(mut transform) = input.pawn.and_then(|pawn| transforms.get_mut(pawn).ok()) {
            transform.translation.x += f32::from(input.value.0.signum()) * 5.0 * time.delta_secs();
        }
    }
}

fn steer(mut client: ResMut<Client>) -> Result {
    client.send_input(&Walk(1))?;
    Ok(())
}

fn watch(
    pawn: Single<(&Title, &Transform), With<Pawn>>,
    arrivals: Query<(&Title, &Transform), Added<Replica>>,
    mut exit: MessageWriter<AppExit>,
) {
    let (Title(name), here) = *pawn;
    for (Title(title), there) in &arrivals {
        println!("{name} sees {title}, {:.0} m away", here.translation.distance(there.translation));
    }
    if here.translation.x > 10.0 {
        println!("{name} has walked 10 m");
        exit.write(AppExit::Success);
    }
}
