//! A server and a client in virtual time, joined by the simulated link as a game's own transport would be.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_time::{Real, Time, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use sightline::sim::{Conditions, Link};
use sightline::{Config, PlayerId, ViewerId};

use crate::protocol::{self, take};

pub(crate) const PLAYER: PlayerId = PlayerId(7);
pub(crate) const FRAME: Duration = Duration::from_nanos(16_666_667);

/// The link that leads away from an app.
#[derive(Resource)]
struct Outgoing(Link);

/// The pawn stands at the origin. A fault that a test doesn't take fails it.
pub(crate) struct Scene {
    pub(crate) server: App,
    pub(crate) client: App,
    pub(crate) viewer: ViewerId,
    pub(crate) pawn: Entity,
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self::with(Config::default(), Conditions::default())
    }

    pub(crate) fn with(config: Config, conditions: Conditions) -> Self {
        let mut server = protocol::app(ServerPlugin::new(config).unwrap());
        let send = |server: Res<Server>, time: Res<Time<Real>>, mut link: ResMut<Outgoing>| {
            // Other viewers have no client.
            let first = server.viewers().next().map(|viewer| viewer.id());
            server
                .payloads()
                .filter(|payload| Some(payload.viewer) == first)
                .for_each(|payload| link.0.send(time.elapsed(), payload.channel, payload.bytes));
        };
        server.insert_resource(Outgoing(Link::new(conditions, 1).unwrap()));
        server.add_systems(FixedLast, send.in_set(ServerSystems::Send));

        let mut client = protocol::app(ClientPlugin::default());
        let send = |mut client: ResMut<Client>, time: Res<Time<Real>>, mut link: ResMut<Outgoing>| {
            client.flush().for_each(|(channel, bytes)| link.0.send(time.elapsed(), channel, bytes));
        };
        client.insert_resource(Outgoing(Link::new(conditions, 2).unwrap()));
        client.add_systems(PostUpdate, send.in_set(ClientSystems::Send));

        let mut engine = server.world_mut().resource_mut::<Server>();
        let viewer = engine.add_viewer(None).unwrap();
        engine.viewer_mut(viewer).unwrap().set_player(Some(PLAYER));
        let pawn = server.world_mut().spawn((Replicated, PawnOf(viewer))).id();
        let mut scene = Self { server, client, viewer, pawn };
        scene.settle();
        scene
    }

    pub(crate) fn spawn(&mut self, at: [f32; 3], bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn((Replicated, Transform::from_translation(at.into()), bundle)).id()
    }

    pub(crate) fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    pub(crate) fn move_to(&mut self, entity: Entity, to: [f32; 3]) {
        self.edit(entity).get_mut::<Transform>().unwrap().translation = to.into();
    }

    pub(crate) fn engine(&mut self) -> Mut<'_, Server> {
        self.server.world_mut().resource_mut()
    }

    pub(crate) fn client_engine(&mut self) -> Mut<'_, Client> {
        self.client.world_mut().resource_mut()
    }

    /// One frame at both ends.
    pub(crate) fn frame(&mut self, length: Duration) {
        self.server_frame(length);
        self.client_frame(length);
    }

    pub(crate) fn server_frame(&mut self, length: Duration) {
        let now = self.server.world().resource::<Time<Real>>().elapsed() + length;
        let (mut link, mut server) = (
            self.client.world_mut().resource_mut::<Outgoing>(),
            self.server.world_mut().resource_mut::<Server>(),
        );
        while let Some((channel, bytes)) = link.0.receive(now) {
            server.receive(self.viewer, channel, bytes).unwrap();
        }
        self.server.insert_resource(TimeUpdateStrategy::ManualDuration(length)).update();
    }

    pub(crate) fn client_frame(&mut self, length: Duration) {
        let now = self.client.world().resource::<Time<Real>>().elapsed() + length;
        let (mut link, mut client) = (
            self.server.world_mut().resource_mut::<Outgoing>(),
            self.client.world_mut().resource_mut::<Client>(),
        );
        while let Some((channel, bytes)) = link.0.receive(now) {
            client.receive(now, channel, bytes).unwrap();
        }
        self.client.insert_resource(TimeUpdateStrategy::ManualDuration(length)).update();
    }

    pub(crate) fn frames(&mut self, count: u32) {
        (0..count).for_each(|_| self.frame(FRAME));
    }

    /// Two seconds, which outlasts the linger and any smoothing.
    pub(crate) fn settle(&mut self) {
        self.frames(120);
    }

    pub(crate) fn net_id(&self, entity: Entity) -> sightline::NetId {
        self.server.world().get::<NetId>(entity).unwrap().0
    }

    /// The client's entity for one of the server's.
    pub(crate) fn seen(&self, entity: Entity) -> Option<Entity> {
        self.client.world().resource::<Client>().find(self.server.world().get::<NetId>(entity)?.0)
    }

    pub(crate) fn seen_as<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.client.world().get(self.seen(entity).expect("the client should see the entity"))
    }

    pub(crate) fn seen_carrier(&self, entity: Entity) -> Option<Entity> {
        self.seen_as(entity).map(ChildOf::parent)
    }

    /// Where the client's scene graph puts it.
    pub(crate) fn seen_at(&self, entity: Entity) -> [f32; 3] {
        position(self.client.world(), self.seen(entity).expect("the client should see the entity"))
    }

    #[track_caller]
    pub(crate) fn assert_seen_at(&self, entity: Entity, expected: [f32; 3]) {
        let seen = self.seen_at(entity);
        assert!((0..3).all(|axis| (seen[axis] - expected[axis]).abs() < 0.05), "{seen:?}, not {expected:?}");
    }

    #[track_caller]
    pub(crate) fn assert_only_the_pawn_is_ever_seen(&mut self) {
        for frame in 0..30 {
            self.frames(1);
            assert_eq!(self.seen_count(), 1, "on frame {frame}");
        }
    }

    /// Edits the entity's counterpart in the engine.
    pub(crate) fn overrule(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut sightline::World, sightline::Entity) -> sightline::Result<()>,
    ) {
        let handle = self.engine().handle(entity).unwrap();
        edit(self.engine().world_mut(), handle).unwrap();
    }

    /// How many of the client's entities have a net id.
    pub(crate) fn seen_count(&mut self) -> usize {
        self.client.world_mut().query::<&NetId>().iter(self.client.world()).count()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!((take::<Fault>(&mut self.server), take::<Fault>(&mut self.client)), (vec![], vec![]));
        }
    }
}

pub(crate) fn position(world: &World, entity: Entity) -> [f32; 3] {
    let chain = std::iter::successors(Some(entity), |&entity| world.get(entity).map(ChildOf::parent));
    let transforms = chain.filter_map(|entity| world.get::<Transform>(entity));
    transforms.fold(Transform::IDENTITY, |inner, outer| *outer * inner).translation.into()
}
