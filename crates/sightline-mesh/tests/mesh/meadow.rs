//! A small game for the tests. Some entities drift, and an input walks a pawn along x and z.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use sightline::{AttributeId, Audience, Channel, Config, Entity, NetId, PlayerId, Scope, Spawn, To, World};
use sightline_mesh::{Game, MeshConfig, Reception, Result, Shard, Undelivered, Zone};
use sightline_net::Account;

/// Counts the ticks that a drifter has been run for.
pub(crate) const AGE: AttributeId = AttributeId(1);
/// Counts a pawn's inputs. Only its player may know it.
pub(crate) const STEPS: AttributeId = AttributeId(2);
pub(crate) const BANNED: PlayerId = PlayerId(666);
/// The side of the meadow, which is two zones each way.
pub(crate) const SIDE: f64 = 256.0;

pub(crate) fn config() -> MeshConfig {
    let mut engine = Config::default();
    (engine.interest.radius, engine.relevance.pin_radius, engine.parallel) = (60.0, 60.0, false);
    let mut config = MeshConfig::new(engine);
    config.zone_size = SIDE / 2.0;
    config.standing_zones = [[0, 0], [1, 0], [0, 1], [1, 1]].map(tile).into();
    config
}

pub(crate) fn tile(tile: [i32; 2]) -> Zone {
    Zone { scope: Scope::PUBLIC, tile: Some(tile) }
}

/// What the game has been told, on all workers.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub(crate) populated: Vec<Zone>,
    pub(crate) joined: Vec<PlayerId>,
    pub(crate) left: Vec<PlayerId>,
    /// Each applied input's number, by pawn.
    pub(crate) inputs: BTreeMap<NetId, Vec<u64>>,
    pub(crate) messages: Vec<u32>,
    pub(crate) received: Vec<(NetId, Vec<u8>)>,
    pub(crate) returned: Vec<(NetId, Vec<u8>, Undelivered)>,
    pub(crate) accounts: Vec<Account>,
    pub(crate) restored: Vec<NetId>,
    /// What each worker that saved had then.
    pub(crate) saved: Vec<Vec<NetId>>,
    /// Who has dropped (false) and come back (true).
    pub(crate) connections: Vec<(PlayerId, bool)>,
    /// Like a game that knows nothing of checkpoints.
    pub(crate) omits_checkpoints: bool,
    /// Has every drifter cry out reliably on every tick. A cry is its number among all `cries`, from 1.
    pub(crate) chatters: bool,
    pub(crate) cries: Vec<NetId>,
    /// For drifters that a test has spawned.
    pub(crate) new_strides: Vec<(NetId, [f64; 2])>,
    pub(crate) resting: bool,
    /// Leaves inputs and messages for the test to take.
    pub(crate) ignores_inputs: bool,
    /// Takes every player's pawn from it, and leaves that in the world.
    pub(crate) unseats: bool,
    pub(crate) admits_spectators: bool,
    /// Sends every player an event, and puts it out in the same tick.
    pub(crate) kicks: bool,
    /// Gives every player this clearance.
    pub(crate) clearance: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Meadow {
    pub(crate) log: Arc<Mutex<Log>>,
    /// How many drifters each zone is populated with.
    pub(crate) drifters: u32,
    /// Each drifter's stride along x and z. The world doesn't know of it, so it has to be packed.
    pub(crate) strides: BTreeMap<NetId, [f64; 2]>,
}

impl Game for Meadow {
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()> {
        self.log.lock().unwrap().populated.push(zone);
        let Some([low, _]) = config().bounds(zone) else { return Ok(()) };
        let mut random = fastrand::Rng::with_seed((low[0] + 7.0 * low[1]) as u64);
        for index in 0..self.drifters {
            let [x, z] = low.map(|edge| edge + random.f64() * SIDE / 2.0);
            let drifter = world.spawn(Spawn::at([x, 0.0, z]).attribute(AGE, 0).look(index as u16))?;
            self.strides.insert(world.net_id(drifter)?, [0; 2].map(|_| random.f64() * 2.0 - 1.0));
            if index % 3 == 0 {
                world.set_far_radius(drifter, Some(5000.0))?;
            }
            if index % 4 == 1 {
                let deck = world.spawn(Spawn::at([1.0, 2.0, 0.0]).aboard(drifter))?;
                world.spawn(Spawn::at([0.0, 1.0, 1.0]).aboard(deck))?;
            }
            if index % 6 == 3 {
                world.set_audience(drifter, Audience::Cleared(1))?;
            }
        }
        Ok(())
    }

    fn join_with_account(
        &mut self,
        world: &mut World,
        player: PlayerId,
        name: &str,
        account: &Account,
    ) -> Result<Reception> {
        self.log.lock().unwrap().accounts.push(account.clone());
        self.join(world, player, name)
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        if player == BANNED {
            return Ok(Reception::Refused("banned".into()));
        }
        self.log.lock().unwrap().joined.push(player);
        if self.log.lock().unwrap().admits_spectators {
            return Ok(Reception::Spectator);
        }
        let pawn = Spawn::at([100.0, 0.0, 64.0]).owner(player).attribute_for(Audience::Owner, STEPS, 0);
        Ok(Reception::Pawn(world.spawn(pawn)?))
    }

    fn leave(&mut self, world: &mut World, player: PlayerId, pawn: Option<Entity>) -> Result<()> {
        self.log.lock().unwrap().left.push(player);
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        let mut log = self.log.lock().unwrap();
        let players = if log.ignores_inputs { Vec::new() } else { shard.players() };
        for player in players {
            if log.kicks {
                shard.viewer_mut(player)?.emit_bytes(100, Channel::Reliable, b"game over")?;
                shard.kick(player, "out")?;
            }
            if let Some(clearance) = log.clearance {
                shard.viewer_mut(player)?.set_clearance(clearance);
            }
            if log.unseats {
                shard.viewer_mut(player)?.set_pawn(None)?;
            }
            while let (Some(pawn), Some(input)) = (shard.pawn(player), shard.viewer_mut(player)?.next_input())
            {
                log.inputs.entry(shard.world().net_id(pawn)?).or_default().push(input.number());
                advance(shard.world_mut(), pawn, &mut input.decode()?, STEPS)?;
            }
            while let Some(message) = shard.viewer_mut(player)?.next_message() {
                log.messages.push(message.decode()?);
            }
        }
        let world = shard.world_mut();
        self.strides.extend(log.new_strides.extract_if(.., |(net_id, _)| world.find(*net_id).is_some()));
        let is_resting = log.resting;
        for (&net_id, stride) in self.strides.iter_mut().filter(|_| !is_resting) {
            let Some(drifter) = world.find(net_id) else { continue };
            advance(world, drifter, stride, AGE)?;
            if log.chatters {
                log.cries.push(net_id);
                let number = log.cries.len() as i32;
                world.emit_bytes(To::Observers(drifter), 1, Channel::Reliable, &number.to_le_bytes())?;
            }
        }
        Ok(())
    }

    fn pack(&mut self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        Ok(postcard::to_allocvec(&self.strides.remove(&world.net_id(entity)?)).unwrap())
    }

    fn checkpoint(&self, world: &World, entity: Entity) -> Result<Option<Vec<u8>>> {
        let packed = postcard::to_allocvec(&self.strides.get(&world.net_id(entity)?)).unwrap();
        Ok((!self.log.lock().unwrap().omits_checkpoints).then_some(packed))
    }

    fn restored(&mut self, shard: &mut Shard, entities: &[Entity]) -> Result<()> {
        self.log
            .lock()
            .unwrap()
            .restored
            .extend(entities.iter().map(|&it| shard.world().net_id(it).unwrap()));
        Ok(())
    }

    fn save(&mut self, shard: &mut Shard) -> Result<()> {
        let world = shard.world();
        self.log.lock().unwrap().saved.push(world.entities().map(|it| world.net_id(it).unwrap()).collect());
        Ok(())
    }

    fn disconnected(&mut self, _: &mut Shard, player: PlayerId) -> Result<()> {
        self.log.lock().unwrap().connections.push((player, false));
        Ok(())
    }

    fn resumed(&mut self, _: &mut Shard, player: PlayerId) -> Result<()> {
        self.log.lock().unwrap().connections.push((player, true));
        Ok(())
    }

    fn unpack(&mut self, world: &mut World, entity: Entity, packed: &[u8]) -> Result<()> {
        let (net_id, stride) =
            (world.net_id(entity)?, postcard::from_bytes::<Option<[f64; 2]>>(packed).unwrap_or_default());
        self.strides.extend(stride.map(|stride| (net_id, stride)));
        Ok(())
    }

    fn receive(&mut self, shard: &mut Shard, entity: Entity, message: &[u8]) -> Result<()> {
        self.log.lock().unwrap().received.push((shard.world().net_id(entity)?, message.to_vec()));
        Ok(())
    }

    fn returned(&mut self, _: &mut Shard, to: NetId, message: &[u8], cause: Undelivered) -> Result<()> {
        self.log.lock().unwrap().returned.push((to, message.to_vec(), cause));
        Ok(())
    }
}

/// Takes one stride and counts it. At the meadow's edge the stride turns round.
fn advance(world: &mut World, entity: Entity, stride: &mut [f64; 2], count: AttributeId) -> Result<()> {
    let mut pose = world.pose(entity)?;
    for (axis, stride) in [0, 2].into_iter().zip(stride) {
        if !(0.0..SIDE).contains(&(pose.position[axis] + *stride)) {
            *stride = -*stride;
        }
        pose.position[axis] += *stride;
    }
    world.set_pose(entity, pose)?;
    Ok(world.set_attribute(entity, count, world.attribute(entity, count)?.value.wrapping_add(1))?)
}
