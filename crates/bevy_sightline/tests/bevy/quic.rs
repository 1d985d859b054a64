//! Over real QUIC on loopback. Each step waits for its outcome, however long a busy machine takes.

use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::net::*;
use bevy_sightline::*;
use bevy_time::{Time, Virtual};
use bevy_transform::prelude::*;
use sightline_net::{
    Admission, Certificate, CloseReason, Credential, ListenerOptions, Status, Target, Trust,
};

use crate::protocol::{self, Chat, Log, Shout, Title, Walk, record_events, record_messages, take};

struct Game {
    server: App,
    client: App,
}

impl Game {
    /// Ada has joined, and sees her pawn.
    fn start() -> Self {
        let mut server = protocol::app(ServerPlugin::default());
        server.insert_resource(listen()).add_observer(admit).add_systems(FixedUpdate, walk);
        record_events::<Disconnected>(&mut server);
        record_events::<Resumed>(&mut server);
        record_events::<Left>(&mut server);

        let mut client = protocol::app(ClientPlugin::default());
        record_events::<StatusChanged>(&mut client);
        record_events::<Received<Shout>>(&mut client);
        let mut game = Self { server, client };
        game.connect("Ada");
        game.until("the pawn enters", |game| game.pawn().is_some());
        game
    }

    fn connect(&mut self, name: &str) {
        self.client.insert_resource(open(self.server.world().resource(), name));
    }

    fn until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
            self.server.update();
            self.client.update();
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Its title and its x, as the client has them.
    fn pawn(&mut self) -> Option<(String, f32)> {
        let mut pawns = self.client.world_mut().query_filtered::<(&Title, &Transform), With<Pawn>>();
        pawns
            .single(self.client.world())
            .ok()
            .map(|(title, transform)| (title.0.clone(), transform.translation.x))
    }

    fn replicas(&mut self) -> usize {
        self.client.world_mut().query::<&NetId>().iter(self.client.world()).count()
    }

    fn has<E: Event>(app: &App) -> bool {
        !app.world().resource::<Log<E>>().0.is_empty()
    }
}

fn listen() -> Listener {
    Listener::bind(ListenerOptions::new(Certificate::generate().unwrap(), Admission::open())).unwrap()
}

fn open(listener: &Listener, name: &str) -> Connection {
    let target = Target::new(&listener.address().to_string(), &Trust::pinned(listener.certificate_hash()));
    Connection::open(&target.unwrap(), Credential::Name(name.into())).unwrap()
}

fn admit(
    join: On<Joining>,
    mut listener: ResMut<Listener>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    let viewer = listener.accept(&mut server, join.player, None).unwrap();
    commands.spawn((Replicated, PawnOf(viewer), Title(join.name.clone())));
}

fn walk(
    mut inputs: MessageReader<Input<Walk>>,
    mut transforms: Query<&mut Transform>,
    mut commands: Commands,
) {
    for input in inputs.read() {
        let pawn = input.pawn.unwrap();
        transforms.get_mut(pawn).unwrap().translation.x += input.value.0 as f32;
        commands.trigger(Emit::to_observers(pawn, Shout("Onward".into())));
    }
}

#[test]
fn a_player_joins_walks_resumes_and_leaves() {
    let mut game = Game::start();
    game.server.world_mut().spawn((Replicated, Transform::from_xyz(5.0, 0.0, 0.0)));
    game.client.world_mut().resource_mut::<Client>().send_input(&Walk(3)).unwrap();
    game.until("the pawn has walked", |game| {
        game.pawn() == Some(("Ada".into(), 3.0)) && game.replicas() == 2
    });
    game.until("the shout arrives", |game| Game::has::<Received<Shout>>(&game.client));

    game.client.world_mut().resource_mut::<Connection>().reconnect().unwrap();
    game.until("the player resumes", |game| Game::has::<Resumed>(&game.server));
    game.until("the view is back", |game| game.pawn() == Some(("Ada".into(), 3.0)) && game.replicas() == 2);
    let resumed = take::<Resumed>(&mut game.server).remove(0);
    assert_eq!(take::<Disconnected>(&mut game.server)[0].pawn, resumed.pawn);
    assert_eq!(game.server.world().get(resumed.pawn.unwrap()), Some(&PawnOf(resumed.viewer)));

    game.client.world_mut().remove_resource::<Connection>();
    game.until("the player has left", |game| Game::has::<Left>(&game.server));
    assert_eq!((take::<Left>(&mut game.server)[0].pawn, game.replicas()), (resumed.pawn, 0));
    assert_eq!((take::<Fault>(&mut game.server), take::<Fault>(&mut game.client)), (vec![], vec![]));
}

#[test]
fn a_pawn_that_respawns_while_its_player_is_away_is_the_one_resumed_and_left() {
    let mut game = Game::start();
    game.server.add_observer(|gone: On<Disconnected>, mut commands: Commands| {
        commands.entity(gone.pawn.unwrap()).despawn();
        commands.spawn((Replicated, PawnOf(gone.viewer), Title("Ada again".into())));
    });
    game.client.world_mut().resource_mut::<Connection>().reconnect().unwrap();
    game.until("the player resumes", |game| Game::has::<Resumed>(&game.server));
    assert!(take::<Resumed>(&mut game.server)[0].pawn.is_some());
    game.until("the new pawn enters", |game| game.pawn() == Some(("Ada again".into(), 0.0)));

    game.client.world_mut().remove_resource::<Connection>();
    game.until("the player has left", |game| Game::has::<Left>(&game.server));
    assert!(take::<Left>(&mut game.server)[0].pawn.is_some());
}

#[test]
fn a_pawn_that_is_given_to_another_while_its_player_is_away_stays_the_others() {
    let mut game = Game::start();
    let other = game.server.world_mut().resource_mut::<Server>().add_viewer(None).unwrap();
    game.server.add_observer(move |gone: On<Disconnected>, mut commands: Commands| {
        commands.entity(gone.pawn.unwrap()).insert(PawnOf(other));
    });
    game.client.world_mut().resource_mut::<Connection>().reconnect().unwrap();
    game.until("the player resumes", |game| Game::has::<Resumed>(&game.server));
    let resumed = take::<Resumed>(&mut game.server).remove(0);
    let server = game.server.world().resource::<Server>();
    assert_eq!((resumed.pawn, server.viewer(resumed.viewer).unwrap().pawn()), (None, None));
    assert!(server.viewer(other).unwrap().pawn().is_some());
}

#[test]
fn a_client_is_told_of_a_shutdown_and_loses_its_replicas() {
    let mut game = Game::start();
    game.server.world_mut().remove_resource::<Listener>().unwrap().shutdown("maintenance");
    game.until("the view is empty", |game| game.replicas() == 0);
    let told = take::<StatusChanged>(&mut game.client);
    let [.., joined, closed] = &told[..] else { panic!("{told:?}") };
    assert!(joined.status.is_joined());
    assert!(matches!(&closed.status, Status::Closed(closed) if closed.reason == CloseReason::Shutdown));
}

#[test]
fn a_message_arrives_before_a_goodbye_in_the_same_frame() {
    let ways: [fn(&mut World); 3] = [
        |world| world.resource_mut::<Connection>().close(),
        |world| drop(world.remove_resource::<Connection>()),
        |world| _ = world.write_message(AppExit::Success),
    ];
    for (way, say_goodbye) in ways.into_iter().enumerate() {
        let mut game = Game::start();
        record_messages::<ClientMessage<Chat>>(&mut game.server);
        game.client.add_systems(Update, move |world: &mut World| {
            world.resource_mut::<Client>().send_message(&Chat("Farewell".into())).unwrap();
            say_goodbye(world);
        });
        game.client.update();
        game.client = App::new();
        game.until("the player has left", |game| Game::has::<Left>(&game.server));
        let heard = take::<ClientMessage<Chat>>(&mut game.server);
        let heard: Vec<_> = heard.iter().map(|one| (one.value.0.as_str(), one.pawn.is_some())).collect();
        assert_eq!(heard, [("Farewell", true)], "way {way}");
    }
}

#[test]
fn an_event_arrives_before_a_kick_or_a_shutdown_in_the_same_frame() {
    for reason in [CloseReason::Kicked, CloseReason::Shutdown] {
        let mut game = Game::start();
        let world = game.server.world_mut();
        let session = world.resource::<Listener>().sessions().next().unwrap();
        let (player, viewer) = (session.player(), session.viewer());
        world.trigger(Emit::to_viewer(viewer, Shout("Game over".into())));
        world.resource_scope(|world, mut server: Mut<Server>| match world.resource_mut::<Listener>() {
            mut listener if reason == CloseReason::Kicked => {
                assert!(listener.kick(&mut server, player, "out"))
            }
            mut listener => listener.shutdown_after_tick("out"),
        });
        game.until("the view is empty", |game| game.replicas() == 0);
        assert_eq!(game.client.world().resource::<Connection>().status().closed().unwrap().reason, reason);
        assert_eq!(take::<Received<Shout>>(&mut game.client).len(), 1);
        assert_eq!(take::<Fault>(&mut game.server), []);
    }
}

#[test]
fn a_connection_that_replaces_another_starts_from_an_empty_view() {
    let mut game = Game::start();
    game.connect("Bo");
    game.client.update();
    assert_eq!(game.replicas(), 0);
    game.until("the new pawn enters", |game| game.pawn() == Some(("Bo".into(), 0.0)));
}

#[test]
fn one_app_can_be_the_server_and_a_client_at_once() {
    let (mut host, listener) = (protocol::app((ServerPlugin::default(), ClientPlugin::default())), listen());
    host.insert_resource(open(&listener, "Ada")).insert_resource(listener).add_observer(admit);
    let mut game = Game { server: App::new(), client: host };
    game.until("the pawn enters", |game| game.pawn() == Some(("Ada".into(), 0.0)));
    assert_eq!(game.client.world().resource::<Server>().world().len(), 1);
    assert_eq!(take::<Fault>(&mut game.client), []);
}

#[test]
fn a_player_joins_a_paused_game() {
    let mut game = Game::start();
    game.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.connect("Bo");
    game.until("the new pawn enters", |game| game.pawn() == Some(("Bo".into(), 0.0)));
}
