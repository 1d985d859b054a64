//! Performing a script on the engine.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::copy::Snapshot;
use sightline::sim::Conditions;
use sightline::{
    AttributeId, Authorizer, Channel, ClassId, Client, Component, ComponentSpec, Entity, Error, Flight,
    Focus, InputKey, Origin, PlayerId, Pose, Scope, Server, Spawn, World,
};

use crate::network::{Network, Player};
use crate::script::{
    ANIMATION, Birth, Deed, Edit, Id, Lookout, Op, SHOT, SUBJECT, Seat, Setting, Setup, id_of, net_id, sum,
};
use crate::weighed::Weighed;
use crate::{Outcome, events, ledgers, secrets};

pub(crate) struct Stage<'a> {
    pub(crate) network: Network,
    setup: &'a Setup,
    /// What the installed callback's answers depend on.
    salt: Option<Arc<AtomicU64>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Animation(pub(crate) [u8; 2]);

impl Component for Animation {
    const SPEC: ComponentSpec = ComponentSpec::new(ANIMATION).latest_only();
}

pub(crate) fn find(world: &World, id: Id) -> sightline::Result<Entity> {
    world.find(net_id(id)).ok_or(Error::UnknownNetId(net_id(id)))
}

impl<'a> Stage<'a> {
    pub(crate) fn new(setup: &'a Setup) -> Outcome<Self> {
        let mut network = Network::new(&setup.config, setup.seed, setup.start);
        network.join(SUBJECT, None, Weighed::new(Client::new))?;
        Ok(Self { network, setup, salt: None })
    }

    pub(crate) fn entity(&self, id: Id) -> sightline::Result<Entity> {
        find(self.network.world(), id)
    }

    /// An error is a refusal. Time passes only by stepping the network.
    pub(crate) fn perform(&mut self, op: &Op) -> Outcome {
        let (network, setup) = (&mut self.network, self.setup);
        match *op {
            Op::Tick | Op::March(_) => {}
            Op::Rest | Op::Stampede => network.set_conditions(Conditions::default())?,
            Op::Links(conditions) => network.set_conditions(conditions)?,
            Op::Callback(salt) => {
                self.salt = salt.map(|salt| Arc::new(salt.into()));
                self.install_callback();
            }
            Op::Reconsider { salt, one_by_one } => self.reconsider(salt, one_by_one)?,
            Op::CountBytes(on) => network.server.change(|server| server.count_class_bytes(on)),
            Op::Restart(start) => self.restart(start)?,
            Op::Spawn(id, ref birth) => {
                // Half of all entities, secret ones too, have the key of the subject's newest input.
                let Player { viewer, client, .. } = &network.players[&SUBJECT];
                let newest = client.applied_input() + client.unapplied_inputs().count() as u64;
                let key = id.is_multiple_of(2).then(|| InputKey::new(*viewer, newest));
                network.server.change(|server| spawn(server.world_mut(), setup, id, birth, key))?;
            }
            Op::Entity(id, ref edit) => network.server.change(|server| apply(server, setup, id, edit))?,
            Op::Ledger(holder, key, ref ledger) => {
                network
                    .server
                    .change(|server| ledgers::write(server.world_mut(), holder, key, ledger.as_ref()))?;
            }
            Op::Emit(audible) => events::emit(network, audible)?,
            Op::Join(seat, pawn) => {
                ensure!(!network.players.contains_key(&seat), "the seat is taken");
                let pawn = pawn.and_then(|id| find(network.world(), id).ok());
                network.join(seat, pawn, Weighed::new(Client::new))?;
            }
            Op::Quit(seat) => drop(network.quit(seat)?),
            Op::Reconnect(seat) => {
                network.player(seat)?;
                let (pawn, client) = (network.view(seat).pawn(), network.quit(seat)?);
                network.join(seat, pawn, client)?;
            }
            Op::Resume(seat) => network.resume(seat)?,
            Op::Viewer(seat, ref setting) => self.set(seat, setting)?,
            Op::Client(seat, deed) => self.act(seat, deed)?,
        }
        Ok(())
    }

    fn install_callback(&mut self) {
        self.network.server.change(|server| server.set_authorizer(self.salt.clone().map(authorizer)));
    }

    fn reconsider(&mut self, salt: u64, one_by_one: bool) -> Outcome {
        self.salt.as_ref().ok_or("there is no callback")?.store(salt, Ordering::Relaxed);
        self.network.server.change(|server| {
            if !one_by_one {
                server.revalidate();
            }
            for player in self.network.players.values().filter(|_| one_by_one) {
                server.viewer_mut(player.viewer)?.revalidate();
            }
            Ok(())
        })
    }

    /// The new server's world is restored from snapshots, and the same clients connect to it.
    fn restart(&mut self, start: Duration) -> Outcome {
        let old = self.network.replace_server(start);
        let (world, mut entities) = (old.world(), Vec::from_iter(old.world().entities()));
        entities.sort_by_key(|&it| std::iter::successors(Some(it), |&it| world.carrier(it).unwrap()).count());
        entities.extend(ledgers::PLACES.iter().filter_map(|on| world.find(on.keeper())));
        for entity in entities {
            let snapshot = Snapshot::of(world, entity)?;
            self.network.server.change(|server| snapshot.restore(server.world_mut()))?;
        }
        self.install_callback();
        for (seat, player) in std::mem::take(&mut self.network.players) {
            let pawn = old.viewer(player.viewer)?.pawn().map(|pawn| world.net_id(pawn)).transpose()?;
            self.network.join(seat, pawn.and_then(|pawn| self.network.world().find(pawn)), player.client)?;
        }
        Ok(())
    }

    fn set(&mut self, seat: Seat, setting: &Setting) -> Outcome {
        let named = match setting {
            Setting::Pawn(id) | Setting::Target(id) => id.as_slice(),
            Setting::Interval(id, ..) | Setting::Extra(id, _) => std::slice::from_ref(id),
            Setting::Always(ids) => ids,
            _ => &[],
        };
        let named = named.iter().map(|&id| self.entity(id)).collect::<Result<Vec<_>, _>>()?;
        if let Setting::BuffersInputs(on) = *setting {
            self.network.player(seat)?.buffers_inputs = on;
        }
        self.network.change_viewer(seat, |mut viewer| {
            match *setting {
                Setting::Pawn(_) => viewer.set_pawn(named.first().copied())?,
                Setting::Player(player) => viewer.set_player(player.map(PlayerId)),
                Setting::Scope(scope) => viewer.set_scope(Scope(scope)),
                Setting::Clearance(mask) => viewer.set_clearance(mask),
                Setting::Foci(ref foci) => viewer.set_foci(&foci.iter().map(focus).collect::<Vec<_>>())?,
                Setting::CameraHint(hint) => viewer.set_camera_hint(hint)?,
                Setting::Target(_) => viewer.set_target(named.first().copied())?,
                Setting::AbilityRange(metres) => viewer.set_ability_range(metres)?,
                Setting::Always(_) => viewer.set_always(&named)?,
                Setting::Extra(_, true) => viewer.add_always(named[0])?,
                Setting::Extra(_, false) => viewer.remove_always(named[0]),
                Setting::Interval(_, ticks, Origin::RelevanceCap) => viewer.set_interval(named[0], ticks)?,
                Setting::Interval(_, ticks, origin) => {
                    viewer.set_interval_with_origin(named[0], ticks, origin)?
                }
                Setting::ByteBudget(bytes) => viewer.set_byte_budget(bytes)?,
                Setting::DatagramSize(bytes) => viewer.set_max_datagram_size(bytes)?,
                Setting::BuffersInputs(_) => {}
            }
            Ok(())
        })
    }

    fn act(&mut self, seat: Seat, deed: Deed) -> Outcome {
        let player = self.network.player(seat)?;
        let (viewer, client) = (player.viewer, &mut player.client);
        match deed {
            Deed::Input(len) => {
                let input = client.change(|client| client.send_input(&vec![len; len.into()]))?;
                if len == SHOT && client.tick_rate().is_some() {
                    let flight = Flight::at(self.setup.origin).velocity([9.0, 0.0, 0.0]);
                    // Too many may be waiting.
                    _ = client.change(|client| client.predict_spawn(input, flight));
                }
                player.predictor.iter_mut().try_for_each(|it| it.send_input(&()).map(drop))?;
            }
            Deed::Message(number) => client.change(|client| client.send_message(&number))?,
            // The hint skips the link, so that the model knows on which tick it takes effect.
            Deed::CameraHint(hint) => {
                let mut messenger = Client::new();
                messenger.set_camera_hint(hint)?;
                for (channel, bytes) in messenger.flush() {
                    self.network.server.change(|server| server.receive(viewer, channel, bytes))?;
                }
            }
            Deed::SendRubbish(channel) => {
                self.network.server.change(|server| server.receive(viewer, channel, &[0xff]))?;
            }
            Deed::ReceiveRubbish => {
                ensure!(client.tick_rate().is_some(), "it would not even look at a datagram yet");
                client.change(|client| client.receive(Duration::ZERO, Channel::Unreliable, &[0xff; 3]))?;
            }
            Deed::Downlink(conditions) => player.down.set_conditions(conditions)?,
            Deed::Uplink(conditions) => player.up.set_conditions(conditions)?,
        }
        Ok(())
    }
}

fn spawn(
    world: &mut World,
    setup: &Setup,
    id: Id,
    birth: &Birth,
    key: Option<InputKey>,
) -> sightline::Result<Entity> {
    let mut spawn = Spawn::at(setup.place(birth.offset, birth.carrier.is_some()))
        .net_id(net_id(id))
        .class(ClassId(birth.class))
        .scope(Scope(birth.scope))
        .audience(birth.audience)
        .party(birth.party)
        .guild(birth.guild)
        .look(birth.look);
    if let Some(key) = key {
        spawn = spawn.key(key);
    }
    if let Some(carrier) = birth.carrier {
        spawn = spawn.aboard(find(world, carrier)?);
    }
    spawn = birth.owner.map(PlayerId).into_iter().fold(spawn, Spawn::owner);
    spawn = birth.range.into_iter().fold(spawn, Spawn::range);
    for (key, &audience) in (0..).zip(&birth.sheet) {
        spawn = spawn.attribute_for(audience, AttributeId(key), id as i32);
    }
    world.spawn(spawn)
}

fn apply(server: &mut Server, setup: &Setup, id: Id, edit: &Edit) -> sightline::Result<()> {
    let (entity, world) = (find(server.world(), id)?, server.world_mut());
    match *edit {
        Edit::Despawn => world.despawn(entity),
        Edit::Step(by, yaw) => {
            world.set_pose(entity, Pose::at(sum(world.pose(entity)?.position, by)).with_yaw(yaw))
        }
        Edit::Teleport(to) => world.teleport(entity, setup.place(to, world.carrier(entity)?.is_some())),
        Edit::Misplace(height) => world.set_pose(entity, [0.0, height, 0.0]),
        Edit::Scope(scope) => world.set_scope(entity, Scope(scope)),
        Edit::Range(metres) => world.set_range(entity, metres),
        Edit::FarRadius(metres) => world.set_far_radius(entity, metres),
        Edit::FarRate(rate) => world.set_far_rate(entity, rate),
        Edit::Audience(audience) => world.set_audience(entity, audience),
        Edit::Owner(player) => world.set_owner(entity, player.map(PlayerId)),
        Edit::Party(party) => world.set_party(entity, party),
        Edit::Guild(guild) => world.set_guild(entity, guild),
        Edit::Look(look) => world.set_look(entity, look),
        Edit::Fight(other, fighting) => world.set_fighting(entity, find(world, other)?, fighting),
        Edit::Board(carrier) => world.board(entity, find(world, carrier)?),
        Edit::Alight => world.alight(entity),
        Edit::Attribute(key, to) => world
            .set_attribute(entity, AttributeId(key), to.value)
            .and(world.set_modifier(entity, AttributeId(key), to.modifier)),
        Edit::AttributeAudience(key, to) => world.set_attribute_audience(entity, AttributeId(key), to),
        Edit::Respec(key, to) => world.replace_attributes(entity, &[(AttributeId(key), to)]),
        Edit::Component(spec, len, byte) => world
            .set_component_bytes(entity, spec, &vec![byte; len])
            .and_then(|()| world.set_component_audience(entity, spec.key, spec.audience)),
        Edit::Animate(frame) => world.set_component(entity, &Animation([frame; 2])),
        Edit::ComponentAudience(key, to) => world.set_component_audience(entity, key, to),
        Edit::RemoveComponent(key) => world.remove_component(entity, key).map(drop),
        Edit::ClearIntervals => server.clear_intervals(entity),
    }
}

pub(crate) fn focus(lookout: &Lookout) -> Focus {
    let focus = match lookout.corners {
        Some((low, high)) if low == high => Focus::point(low),
        Some((low, high)) => Focus::cuboid(high, low),
        None => Focus::PAWN,
    };
    focus.scaled(lookout.scale)
}

fn authorizer(salt: Arc<AtomicU64>) -> Authorizer {
    Authorizer::new(move |sight| {
        let player = sight.player.map(|player| player.0);
        Ok(secrets::callback(salt.load(Ordering::Relaxed), player, id_of(sight.net_id))?)
    })
    .with_public(|net_id| secrets::is_public(id_of(net_id)))
}
