//! A steady tick allocates nothing on the server, and a steady crowd nothing on the client.

use std::f64::consts::TAU;
use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{
    AbilityEvent, AbilityHead, AttributeId, Audience, Channel, Client, ComponentSpec, Config, Direction,
    Entity, FigureArrays, Focus, Hit, HitShape, Pose, Result, Server, Spawn, TickStats, To, Victim, ViewerId,
};

const HEALTH: AttributeId = AttributeId(1);
const MANA: AttributeId = AttributeId(2);
const ANIMATION: ComponentSpec = ComponentSpec::new(0).latest_only();
/// The battle repeats itself after this many ticks, so that every buffer comes to meet its largest load.
const LAP: u64 = 120;

struct Battle {
    server: Server,
    fighters: Vec<Entity>,
    clients: Vec<(ViewerId, Acknowledger)>,
    ticks: u64,
}

/// Each fighter runs round a circle of its own, in and out of the others' range.
fn pose(fighter: usize, tick: u64) -> Pose {
    let angle = TAU * ((tick + 7 * fighter as u64) % LAP) as f64 / LAP as f64;
    let (x, z) = ((fighter % 20) as f64 * 15.0, (fighter / 20) as f64 * 15.0);
    Pose::at([x + 40.0 * angle.cos(), 0.0, z + 40.0 * angle.sin()]).with_yaw(angle as f32)
}

impl Battle {
    fn new(mut config: Config) -> Result<Self> {
        // Allocations are counted on this thread alone.
        config.parallel = false;
        let mut server = Server::new(config.seeded(1))?;
        let fighter = |n| {
            let spawn = Spawn::at(pose(n, 0)).party(n as u64 / 5).attribute(HEALTH, 100);
            server.world_mut().spawn(spawn.attribute_for(Audience::Party, MANA, 50))
        };
        let fighters = (0..300).map(fighter).collect::<Result<Vec<_>>>()?;
        let client = |&pawn| Ok((server.add_viewer(pawn)?, Acknowledger::default()));
        let clients = fighters.iter().step_by(15).map(client).collect::<Result<_>>()?;
        Ok(Self { server, fighters, clients, ticks: 0 })
    }

    fn write(&mut self) -> Result<()> {
        let (world, phase) = (self.server.world_mut(), (self.ticks % LAP) as usize);
        for (n, &fighter) in self.fighters.iter().enumerate() {
            world.set_pose(fighter, pose(n, self.ticks))?;
        }
        for pair in self.fighters.windows(2).skip(phase % 20).step_by(20) {
            let (caster, victim) = (pair[0], pair[1]);
            world.set_attribute(victim, HEALTH, phase as i32)?;
            world.set_attribute(caster, MANA, phase as i32)?;
            world.set_look(victim, phase as u16)?;
            world.set_component_bytes(caster, ANIMATION, &[phase as u8; 4])?;
            world.emit_bytes(To::Observers(victim), 1, Channel::Unreliable, b"ouch")?;
            let head = AbilityHead { caster: Some(world.net_id(caster)?), ..AbilityHead::default() };
            let victim = Victim::Known(world.net_id(victim)?);
            let shape =
                HitShape::Impact { point: [0.0; 3], normal: Direction::FORWARD, direct: true, victim };
            world.emit_ability(&AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true }))?;
        }
        Ok(())
    }

    /// Plays a tick, and returns how often the server allocated in it: for writes, the tick itself or acks.
    fn tick(&mut self) -> Result<(u64, TickStats)> {
        self.ticks += 1;
        let mut allocations = count(|| self.write());
        allocations += count(|| {
            self.server.tick(Duration::from_secs(self.ticks) / 30);
            Ok(())
        });
        for (viewer, client) in &mut self.clients {
            let is_lost = |channel| channel == Channel::Unreliable && self.ticks.is_multiple_of(10);
            for payload in self.server.payloads().filter(|it| it.viewer == *viewer && !is_lost(it.channel)) {
                client.receive(payload.channel, payload.bytes)?;
            }
            if let Some(ack) = client.flush() {
                allocations += count(|| self.server.receive(*viewer, Channel::Unreliable, ack));
            }
        }
        Ok((allocations, self.server.stats()))
    }
}

fn count(work: impl FnOnce() -> Result<()>) -> u64 {
    allocation_counter::measure(|| work().unwrap()).count_total
}

fn assert_steady_ticks_allocate_nothing(config: Config) -> Result<()> {
    let has_crowd = config.crowd.radius > 0.0;
    let mut battle = Battle::new(config)?;
    assert!(battle.tick()?.0 > 0, "allocations are not being counted");
    // The history takes up to 37 seconds to fill.
    (0..12 * LAP).try_for_each(|_| battle.tick().map(drop))?;

    let (mut enters, mut leaves, mut updates, mut crowd_bytes) = (0, 0, 0, 0);
    for _ in 0..4 * LAP {
        let (allocations, stats) = battle.tick()?;
        assert_eq!(allocations, 0, "on tick {}", battle.ticks);
        (enters, leaves, updates) = (enters + stats.enters, leaves + stats.leaves, updates + stats.updates);
        crowd_bytes += stats.crowd_bytes;
    }
    assert!(enters > 1000 && leaves > 1000 && updates > 10_000, "{enters}, {leaves} and {updates} are few");
    assert_eq!(crowd_bytes > 10_000, has_crowd, "{crowd_bytes} bytes are the crowd's");
    Ok(())
}

#[test]
fn a_steady_battle_allocates_nothing() -> Result<()> {
    assert_steady_ticks_allocate_nothing(Config::default())
}

#[test]
fn budgets_markers_and_density_scaling_allocate_nothing_either() -> Result<()> {
    let mut config = Config::default();
    config.interest.budget = 40;
    config.streaming.bytes_per_second = 5000;
    config.far.radius = 250.0;
    config.density.enabled = true;
    assert_steady_ticks_allocate_nothing(config)
}

fn crowded(radius: f64, bytes_per_second: u32) -> Config {
    let mut config = Config::default();
    (config.interest.budget, config.far.radius) = (40, 400.0);
    (config.crowd.radius, config.streaming.bytes_per_second) = (radius, bytes_per_second);
    config
}

#[test]
fn a_crowd_allocates_nothing_either() -> Result<()> {
    assert_steady_ticks_allocate_nothing(crowded(700.0, 0))
}

#[test]
fn nor_do_regions_that_come_into_reach_under_a_byte_budget() -> Result<()> {
    assert_steady_ticks_allocate_nothing(crowded(60.0, 5000))
}

#[test]
fn a_client_takes_in_and_draws_a_steady_crowd_without_allocating() -> Result<()> {
    let mut battle = Battle::new(crowded(700.0, 0))?;
    // From up there, nobody is in range of a replica.
    let viewer = battle.server.add_viewer(None)?;
    battle.server.viewer_mut(viewer)?.set_foci(&[Focus::point([150.0, 200.0, 100.0])])?;
    let (mut client, mut arrays) = (Client::new(), FigureArrays::default());
    for tick in 1..=8 * LAP {
        battle.tick()?;
        let now = Duration::from_secs(tick) / 30;
        let allocations = count(|| {
            for payload in battle.server.payloads().filter(|it| it.viewer == viewer) {
                client.receive(now, payload.channel, payload.bytes)?;
            }
            client.update(now);
            client.draw_figures([0.0; 3], &mut arrays);
            Ok(())
        });
        client.flush().try_for_each(|(channel, bytes)| battle.server.receive(viewer, channel, bytes))?;
        if tick > 4 * LAP {
            assert_eq!((allocations, arrays.len()), (0, battle.fighters.len()), "on tick {tick}");
        }
    }
    Ok(())
}
