//! One worker's part of the world, as the game sees it.

mod fights;
mod players;
mod viewer;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::copy::{ChainAccess, PoseLog, RecordedEvent, Snapshot, Source, Standing};
use sightline::{
    AbilityEvent, Clip, Component, Entity, Hit, HitShape, NetId, On, PlayerId, Pose, Scope, ServerTime,
    Victim, World,
};

use self::fights::Fights;
use self::players::Players;
pub use self::viewer::ViewerMut;
use crate::config::MeshConfig;
use crate::error::{Error, Result};
use crate::id::NodeId;
use crate::message::{
    Boarding, Body, ClipOrder, EntityMessage, EntityState, FeedState, Frame, PackedEntity, Uplink,
};
use crate::mirror::Mirror;
use crate::peers::Peers;

/// Each worker assigns net ids from a range of its own, of this many bits.
const NET_ID_BITS: u32 = 36;
/// For how many seconds a passenger follows its carrier from worker to worker.
const BOARDING_TIME: u32 = 2;
const MAX_MESSAGE_SIZE: usize = 64 << 10;
pub(crate) const MAX_WAITING: usize = 16_384;

/// An entity that an event is about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    /// By handle, since it may be despawned within the tick and its net id be used again.
    Own(Entity),
    Ghost(NetId),
}

/// The entities and players that one worker speaks for, and the ghosts around them.
#[derive(Debug)]
pub struct Shard {
    worker: NodeId,
    tick_rate: u32,
    paces_inputs: bool,
    pub(crate) own: Source,
    ghosts: Source,
    /// Writes `ghosts`.
    pub(crate) mirror: Mirror,
    pub(crate) players: Players,
    /// The players whom the game has kicked in this tick, with its reasons.
    pub(crate) kicks: Vec<(PlayerId, String)>,
    /// Messages to entities that wait on this worker: the game's own, and those that pass through.
    pub(crate) outbox: Vec<EntityMessage>,
    /// The clips that the game has asked for in this tick.
    pub(crate) clip_orders: Vec<ClipOrder>,
    /// Events that may name a ghost, which `own` would refuse. Each has how many `own` was given before it.
    border_events: Vec<(usize, RecordedEvent<Subject>)>,
    /// By passenger. Each is handed to its carrier's worker, and boards there.
    pub(crate) boardings: BTreeMap<NetId, Boarding>,
    pub(crate) history: PoseLog,
    pub(crate) fights: Fights,
    /// Where some of the players beyond the ghosts were lately.
    pub(crate) far_pawns: Vec<(Scope, [f64; 3])>,
}

impl Shard {
    /// The entities that this worker speaks for. Its [`tick`](World::tick) is the same on every worker.
    pub fn world(&self) -> &World {
        self.own.world()
    }

    /// The same, to write. A handle goes stale when its entity is handed over, so keep net ids.
    pub fn world_mut(&mut self) -> &mut World {
        self.own.world_mut()
    }

    /// Other workers' entities in and near this one's zones, as last heard of.
    pub fn ghosts(&self) -> &World {
        self.ghosts.world()
    }

    /// The value that is set on the world, or on a scope that this worker has a part of. If another worker
    /// [keeps](World::keeps_state) it, that is as last heard of.
    pub fn state<T: Component>(&self, on: On) -> Result<Option<T>> {
        Ok(if self.world().keeps_state(on) { self.world() } else { self.ghosts() }.state(on)?)
    }

    /// The players whose pawns are here, and some spectators, in order of id.
    pub fn players(&self) -> Vec<PlayerId> {
        self.players.iter().map(|state| state.session.player).collect()
    }

    /// The entity that a player plays.
    pub fn pawn(&self, player: PlayerId) -> Option<Entity> {
        self.players.get(player)?.pawn_in(self.world())
    }

    /// A player's inputs and settings, if it is one of the [`players`](Self::players).
    pub fn viewer_mut(&mut self, player: PlayerId) -> Result<ViewerMut<'_>> {
        let state = self.players.get_mut(player).ok_or(Error::NotSeated(player))?;
        let paced_at = self.paces_inputs.then_some(self.tick_rate);
        Ok(ViewerMut { world: self.own.world_mut(), state, fights: &mut self.fights, paced_at })
    }

    /// Puts one of the [`players`](Self::players) out at the end of this tick, and tells it why. For any other,
    /// [send](Self::send_to) its pawn a message.
    pub fn kick(&mut self, player: PlayerId, reason: &str) -> Result<()> {
        self.players.get(player).ok_or(Error::NotSeated(player))?;
        self.kicks.push((player, reason.to_owned()));
        Ok(())
    }

    /// Sends up to 64 KiB to whichever worker speaks for an entity, where
    /// [`Game::receive`](crate::Game::receive) gets it once. One that can't be delivered comes back to
    /// [`Game::returned`](crate::Game::returned) on this worker.
    pub fn send_to(&mut self, to: NetId, message: &[u8]) -> Result<()> {
        Error::check_limit("bytes in a message to an entity", message.len(), MAX_MESSAGE_SIZE)?;
        Error::check_limit("waiting messages to entities", self.outbox.len() + 1, MAX_WAITING)?;
        self.outbox.push(EntityMessage {
            from: self.worker,
            to,
            hops: 0,
            body: Body::Game(message.to_vec()),
        });
        Ok(())
    }

    /// Like [`Server::send_clip`](sightline::Server::send_clip), for players on any worker and gateway. The clip ends with
    /// this tick. None comes if the subject is not connected and [recorded](ViewerMut::record).
    pub fn send_clip(&mut self, to: PlayerId, subject: PlayerId, seconds: f64) -> Result<()> {
        Clip::check_seconds(seconds)?;
        Error::check_limit("clips that are sent in one tick", self.clip_orders.len() + 1, MAX_WAITING)?;
        self.clip_orders.push(ClipOrder { to, subject, seconds });
        Ok(())
    }

    /// Like [`World::board`](sightline::World::board), but the carrier may be a ghost. The passenger is then
    /// set down and handed to the carrier's worker, where it boards a few ticks later. It stays on foot if it
    /// doesn't find the carrier in its scope within 2 s.
    pub fn board(&mut self, passenger: Entity, carrier: NetId) -> Result<()> {
        let net_id = self.world().net_id(passenger)?;
        if let Some(carrier) = self.world().find(carrier) {
            self.boardings.remove(&net_id);
            return Ok(self.world_mut().board(passenger, carrier)?);
        }
        self.ghosts().find(carrier).ok_or(sightline::Error::UnknownNetId(carrier))?;
        self.world_mut().alight(passenger)?;
        self.boardings.insert(net_id, Boarding { carrier, ticks_left: BOARDING_TIME * self.tick_rate });
        Ok(())
    }

    /// Like [`World::set_fighting`](sightline::World::set_fighting), but the opponent may be on any worker. A fight that was
    /// begun either way goes on across borders, until it is ended here or one of the two is despawned.
    pub fn set_fighting(&mut self, entity: Entity, opponent: NetId, fighting: bool) -> Result<()> {
        let net_id = self.world().net_id(entity)?;
        self.fights.set(self.own.world_mut(), net_id, opponent, fighting)
    }

    /// Like [`World::emit_ability`](sightline::World::emit_ability), but the caster or the victim may be a ghost.
    pub fn emit_ability(&mut self, event: &AbilityEvent) -> Result<()> {
        let mut struck = None;
        if let AbilityEvent::Hit(Hit { shape: HitShape::Impact { point, victim, .. }, .. }) = *event {
            Pose::at(point.map(f64::from)).check()?;
            if let Victim::Known(victim) = victim {
                struck = Some(victim);
            }
        }
        self.emit_border_event(event, struck)
    }

    /// Like [`World::emit_deflection`](sightline::World::emit_deflection), but the caster or the deflector may be
    /// a ghost.
    pub fn emit_deflection(&mut self, hit: &Hit, deflector: NetId) -> Result<()> {
        if let HitShape::Impact { .. } = hit.shape {
            return Err(sightline::Error::NotADeflection.into());
        }
        self.emit_border_event(&AbilityEvent::Hit(*hit), Some(deflector))
    }

    /// Whether one of the [`players`](Self::players) holds an entity, by its gateway's last word. What has been hidden
    /// from it here since doesn't count.
    pub fn may_see(&self, player: PlayerId, entity: NetId) -> bool {
        let Some((state, view)) = self.players.get(player).zip(self.players.view(player)) else {
            return false;
        };
        let party = self.pawn(player).and_then(|pawn| self.world().party(pawn).ok()).unwrap_or(0);
        let (scope, pawn, clearance) = (state.scope(self.world()), state.pawn, state.settings.own.clearance);
        let access = self.locate(entity).and_then(|(world, entity)| ChainAccess::of(world, entity).ok());
        let standing = Standing { player, scope, pawn, party, clearance };
        // A follower sees by its subject's standing, which only the gateway knows.
        let is_follower = state.settings.follows.is_some();
        (is_follower || access.is_none_or(|access| access.admits(&standing))) && view.holds(entity)
    }

    /// The pose in its scope at which a player's client drew an entity or a ghost, given the render time of one
    /// of its inputs. That must be within the last `rewind_history` seconds.
    ///
    /// As with [`Server::rewind`](sightline::Server::rewind), the entity may have been hidden or despawned since, and it is an
    /// error if the client was not drawing a replica of it.
    pub fn rewind(&self, player: PlayerId, entity: NetId, time: ServerTime) -> Result<Pose> {
        let world = self.world();
        let Some((pawn, own)) = self.pawn(player).zip(world.find(entity)) else {
            return self.rewind_unpredicted(player, entity, time);
        };
        sightline::copy::as_driven(world, pawn, Some(player), own, |it| {
            self.rewind_unpredicted(player, world.net_id(it)?, time)
        })
    }

    fn rewind_unpredicted(&self, player: PlayerId, entity: NetId, time: ServerTime) -> Result<Pose> {
        let view = self.players.view(player).ok_or(Error::NotSeated(player))?;
        let drawn = self.history.rewind(view, entity, time, self.world().tick())?;
        let is_known = self.history.contains(entity) || self.locate(entity).is_some();
        drawn.ok_or(if is_known {
            Error::Hidden { player, entity }
        } else {
            sightline::Error::UnknownNetId(entity).into()
        })
    }
}

/// The worker's side.
impl Shard {
    pub(crate) fn new(worker: NodeId, config: &MeshConfig) -> Result<Self> {
        let mut own = Source::new(config.engine.clone())?;
        own.permit_new_state([]);
        config.set_walls_in(own.world_mut());
        if let Some(first) = NetId::new(worker.0 << NET_ID_BITS) {
            own.assign_net_ids_from(first);
        }
        Ok(Self {
            worker,
            tick_rate: config.engine.tick_rate,
            paces_inputs: config.engine.pace_inputs,
            own,
            ghosts: Source::new(config.engine.clone())?,
            mirror: Mirror::default(),
            players: Players::default(),
            kicks: Vec::new(),
            outbox: Vec::new(),
            clip_orders: Vec::new(),
            border_events: Vec::new(),
            boardings: BTreeMap::new(),
            history: PoseLog::new(&config.engine),
            fights: Fights::default(),
            far_pawns: Vec::new(),
        })
    }

    /// Whether the worker could stop without losing an entity, a player or a message.
    pub(crate) fn is_empty(&self) -> bool {
        self.own.entities_and_keepers().next().is_none() && self.players.len() + self.outbox.len() == 0
    }

    pub(crate) fn footprint(&self) -> usize {
        let entities = self.world().len() + self.ghosts().len() + self.mirror.len() + self.history.entities();
        entities + self.players.len() + self.outbox.len() + self.boardings.len() + self.fights.len()
    }

    /// Whether it is no keeper, of which the game's hooks know nothing.
    pub(crate) fn is_games(&self, entity: Entity) -> bool {
        self.own.kept_by(entity).is_none()
    }

    /// An entity or a ghost, and the world that it is in.
    pub(crate) fn locate(&self, net_id: NetId) -> Option<(&World, Entity)> {
        [self.world(), self.ghosts()].into_iter().find_map(|world| Some((world, world.find(net_id)?)))
    }

    /// Updates the ghosts from another worker's frame. It fails as [`Mirror::apply`] does.
    pub(crate) fn apply_frame(&mut self, now: Duration, from: NodeId, frame: &Frame) -> Result<()> {
        let outcome = self.mirror.apply(self.ghosts.world_mut(), now, from, frame, |_, _, _| Ok(()));
        for (ghost, continuity) in frame.entries.iter().filter_map(|one| self.mirror.posed_by(from, one)) {
            self.history.note(frame.tick, self.ghosts.world(), ghost, continuity);
        }
        Ok(outcome?)
    }

    /// Returns the player if this is the first news that its connection has dropped.
    pub(crate) fn receive_uplink(&mut self, gateway: NodeId, uplink: Uplink) -> Option<PlayerId> {
        self.players.receive(gateway, uplink, &mut self.history)
    }

    /// All that another worker needs to take an entity over.
    pub(crate) fn pack(
        &self,
        entity: Entity,
        feed: FeedState,
        game_state: Option<Vec<u8>>,
    ) -> Result<PackedEntity> {
        let (world, snapshot) = (self.world(), Snapshot::of(self.world(), entity)?);
        let here = world.opponents(entity)?.filter_map(|one| world.net_id(one).ok());
        let opponents = here.chain(self.fights.opponents(snapshot.net_id())).collect();
        let boarding = self.boardings.get(&snapshot.net_id()).copied();
        Ok(PackedEntity { snapshot, feed, game_state, opponents, boarding })
    }

    /// Takes out entities that have been packed for `to`, carriers first. They are ghosts at once, so the game never
    /// misses them.
    pub(crate) fn give_up(&mut self, now: Duration, to: NodeId, entities: &[PackedEntity]) -> Result<()> {
        let world = self.own.world_mut();
        for packed in entities.iter().rev() {
            world.find(packed.snapshot.net_id()).map_or(Ok(()), |entity| world.despawn(entity))?;
        }
        for PackedEntity { snapshot, feed: FeedState { stamp, teleports, .. }, opponents, .. } in entities {
            self.boardings.remove(&snapshot.net_id());
            self.fights.depart(world, snapshot.net_id(), opponents);
            let (snapshot, stamp, teleports) = (snapshot.clone().without_secrets(), *stamp, *teleports);
            let state = EntityState { stamp, teleports, is_pawn: false, is_reconsidered: false, snapshot };
            // It fails only if another worker has an entity under one of these ids.
            let _ = self.mirror.keep_ghost(self.ghosts.world_mut(), now, [self.worker, to], &state);
        }
        Ok(())
    }

    /// Replaces ghosts with the entities that have been put in the world, and resumes their fights and boardings.
    pub(crate) fn adopt(&mut self, now: Duration, arrivals: &[PackedEntity]) -> Result<()> {
        for PackedEntity { snapshot, feed, opponents, boarding, .. } in arrivals {
            let net_id = snapshot.net_id();
            self.mirror.supersede(self.ghosts.world_mut(), now, net_id, self.worker, feed.stamp);
            self.boardings.extend(boarding.map(|boarding| (net_id, boarding)));
            let has_come_along = |opponent| arrivals.iter().any(|other| other.snapshot.net_id() == opponent);
            self.fights.arrive(self.own.world_mut(), net_id, opponents, has_come_along)?;
        }
        Ok(())
    }

    /// Ends the fights of the despawned, and gives `watch` each opponent that it needs the ghost of for that.
    pub(crate) fn review_fights(&mut self, now: Duration, watch: impl FnMut(NetId)) {
        self.fights.review(now, [self.own.world(), self.ghosts.world()], watch);
    }

    /// Where its players are.
    pub(crate) fn pawns(&self) -> impl Iterator<Item = (Scope, [f64; 3])> {
        self.players.iter().filter_map(|state| place(self.world(), state.pawn_in(self.world())?))
    }

    /// Returns the number of the tick that is to run, given the one that the clock shows.
    pub(crate) fn next_tick(&mut self, clock: u64) -> u64 {
        // A new worker catches up at once, so that its first step has the others' tick number.
        if self.world().tick() == 0 && self.world().is_empty() && clock > 1 {
            self.own.tick(clock - 1);
        }
        clock.max(self.world().tick() + 1)
    }

    /// Before the game's step, brings the ghosts up to date and boards those who have reached their carrier.
    pub(crate) fn prepare(&mut self, now: Duration, tick: u64, peers: &mut Peers) {
        self.mirror.sweep(self.ghosts.world_mut(), now, peers.is_settled(), peers);
        self.ghosts.tick(tick);
        let world = self.own.world_mut();
        self.boardings.retain(|&passenger, boarding| {
            boarding.ticks_left = boarding.ticks_left.saturating_sub(1);
            let Some(passenger) = world.find(passenger) else { return false };
            let Some(carrier) = world.find(boarding.carrier) else { return boarding.ticks_left > 0 };
            if let Err(error) = world.board(passenger, carrier) {
                tracing::debug!(%error, "a passenger stays on foot");
            }
            false
        });
    }

    /// This tick's events, in the order in which the game emitted them.
    pub(crate) fn take_events(&mut self) -> Vec<RecordedEvent<Subject>> {
        let mut events = std::mem::take(&mut self.border_events);
        for (index, event) in self.own.events() {
            events.extend(event.rename(|entity| Some(Subject::Own(entity))).map(|event| (index, event)));
        }
        // The sort is stable, so a border event stays before the one that the world was given next.
        events.sort_by_key(|&(index, _)| index);
        events.into_iter().map(|(_, event)| event).collect()
    }

    /// Ends the tick, and forgets its writes and events.
    pub(crate) fn commit(&mut self, tick: u64) {
        let ghosts = self.ghosts.world();
        let near = self.mirror.pawns().filter_map(|pawn| place(ghosts, pawn));
        let pawns: Vec<_> = self.pawns().chain(near).chain(self.far_pawns.iter().copied()).collect();
        self.own.set_players(pawns);
        self.own.tick(tick);
        let world = self.own.world();
        self.history.sweep(world.tick(), |net_id| world.find(net_id).or(ghosts.find(net_id)).is_some());
    }

    fn emit_border_event(&mut self, event: &AbilityEvent, victim: Option<NetId>) -> Result<()> {
        let subject = |id| {
            let ghost = self.ghosts().find(id).map(|_| Subject::Ghost(id));
            self.world().find(id).map(Subject::Own).or(ghost).ok_or(sightline::Error::UnknownNetId(id))
        };
        let caster = event.head().caster.map(subject).transpose()?;
        let victim = victim.map(subject).transpose()?;
        self.border_events.push((self.own.events_emitted(), RecordedEvent::ability(event, caster, victim)));
        Ok(())
    }
}

fn place(world: &World, entity: Entity) -> Option<(Scope, [f64; 3])> {
    Some((world.scope(entity).ok()?, world.world_pose(entity).ok()?.position))
}

/// The entity and all that ride it, carriers first.
pub(crate) fn with_passengers(world: &World, root: Entity) -> Result<Vec<Entity>> {
    let (mut entities, mut visited) = (vec![root], 0);
    while let Some(&carrier) = entities.get(visited) {
        entities.extend(world.passengers(carrier)?);
        visited += 1;
    }
    Ok(entities)
}
