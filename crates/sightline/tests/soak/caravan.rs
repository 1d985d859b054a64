//! A small world in which everything but the hero is replaced all the time, and no number or place is used twice.
//!
//! The hero walks on for ever. Strangers appear ahead as markers or figures, come into view, and despawn behind.

use std::collections::VecDeque;
use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{
    AbilityEvent, AbilityHead, AttributeId, Audience, Channel, ClassConfig, ClassId, Client, ComponentSpec,
    Config, Entity, NetId, PlayerId, Pose, Scope, Spawn, To, World,
};

use crate::Outcome;
use crate::network::{Network, Seat};
use crate::weighed::Weighed;

pub(crate) const HERO: Seat = 0;
/// How many strangers there are, and the ticks between new ones: without a crowd, and with one.
const STRANGERS: [(usize, u64); 2] = [(40, 12), (60, 8)];
/// Only this class is drawn as a crowd.
const VILLAGER: ClassId = ClassId(1);
const VISITORS: usize = 2;
const HEALTH: AttributeId = AttributeId(1);
const GOLD: AttributeId = AttributeId(2);
const ANIMATION: ComponentSpec = ComponentSpec::new(0).latest_only();

pub(crate) struct Caravan {
    pub(crate) has_crowd: bool,
    pub(crate) network: Network,
    hero: Entity,
    /// Oldest first.
    strangers: VecDeque<Entity>,
    random: fastrand::Rng,
    /// Also the source of new net ids, players, parties, guilds and scopes.
    tick: u64,
}

fn link() -> Conditions {
    Conditions::default().loss(0.2).duplication(0.05).latency_ms(60).jitter_ms(60)
}

impl Caravan {
    pub(crate) fn new(has_crowd: bool) -> Outcome<Self> {
        let mut config = Config::default();
        (config.far.radius, config.far.max_markers, config.interest.budget) = (400.0, 16, 16);
        (config.streaming.full_rate_cap, config.density.enabled) = (6, true);
        let mut villager = ClassConfig::default();
        (villager.budget, villager.crowd_radius) = (Some(4), Some(300.0));
        config.classes.extend(has_crowd.then(|| ("villager".into(), villager)));
        let mut network = Network::new(&config, 1, Duration::ZERO);
        let hero = network.server.change(|server| server.world_mut().spawn(Spawn::at([0.0; 3])))?;
        network.set_conditions(link())?;
        network.join(HERO, Some(hero), Weighed::new(Client::new))?;
        let (strangers, random) = (VecDeque::new(), fastrand::Rng::with_seed(1));
        Ok(Self { has_crowd, network, hero, strangers, random, tick: 0 })
    }

    pub(crate) fn tick(&mut self) -> Outcome {
        self.tick += 1;
        if self.tick % STRANGERS[usize::from(self.has_crowd)].1 == 1 {
            self.replace_stranger()?;
        }
        if self.tick.is_multiple_of(200) {
            self.replace_visitor()?;
        }
        self.walk()?;
        self.meddle()?;
        self.play_hero()?;
        self.network.step()
    }

    fn write<R>(&mut self, write: impl FnOnce(&mut World) -> sightline::Result<R>) -> Outcome<R> {
        Ok(self.network.server.change(|server| write(server.world_mut()))?)
    }

    fn stranger(&mut self) -> Entity {
        self.strangers[self.random.usize(..self.strangers.len())]
    }

    /// The whole world moves on to a new scope every two minutes.
    fn scope(&self) -> Scope {
        Scope(self.tick / 3600)
    }

    fn ahead(&self, metres: f64, aside: f64) -> [f64; 3] {
        let along = self.tick as f64 + metres;
        [0.8 * along - 0.6 * aside, 0.0, 0.6 * along + 0.8 * aside]
    }

    fn replace_stranger(&mut self) -> Outcome {
        let (aside, tick, scope) = (self.random.f64() * 80.0 - 40.0, self.tick, self.scope());
        let at = self.ahead(240.0, aside);
        let is_villager = self.has_crowd && tick % 40 < 16;
        let newcomer = self.write(|world| {
            let spawn = Spawn::at(at).net_id(NetId::new(tick << 20).unwrap()).scope(scope).party(tick / 50);
            let spawn = if is_villager { spawn.class(VILLAGER) } else { spawn };
            world.spawn(spawn.guild(tick / 200).attribute(HEALTH, 100).attribute_for(
                Audience::Party,
                GOLD,
                0,
            ))
        })?;
        self.strangers.push_back(newcomer);
        if self.strangers.len() > STRANGERS[usize::from(self.has_crowd)].0 {
            let oldest = self.strangers.pop_front().unwrap();
            self.write(|world| world.despawn(oldest))?;
        }
        Ok(())
    }

    /// Every other visitor plays a stranger until that despawns, and the rest watch an empty scope of their own.
    fn replace_visitor(&mut self) -> Outcome {
        let (turn, pawn) = (self.tick / 200, self.stranger());
        let (seat, player) = (1 + turn as usize % VISITORS, PlayerId(turn));
        if self.network.players.contains_key(&seat) {
            self.network.quit(seat)?;
        }
        self.write(|world| world.set_owner(pawn, Some(player)))?;
        self.network.join(seat, turn.is_multiple_of(2).then_some(pawn), Weighed::new(Client::new))?;
        self.network.change_viewer(seat, |mut viewer| {
            viewer.set_player(Some(player));
            viewer.set_scope(Scope(!turn));
            viewer.set_byte_budget(1500)
        })
    }

    fn walk(&mut self) -> Outcome {
        let (hero, at, scope, yaw) =
            (self.hero, self.ahead(0.0, 0.0), self.scope(), (self.tick % 60) as f32 / 10.0);
        let (strangers, is_leaving) = (&self.strangers, self.tick.is_multiple_of(3600));
        Ok(self.network.server.change(|server| {
            let world = server.world_mut();
            for &entity in strangers.iter().chain([&hero]).filter(|_| is_leaving) {
                world.set_scope(entity, scope)?;
            }
            for &dancer in strangers.iter().step_by(5) {
                world.set_pose(dancer, world.pose(dancer)?.with_yaw(yaw))?;
            }
            world.set_pose(hero, Pose::at(at))
        })?)
    }

    /// One of everything else that a game does to its entities.
    fn meddle(&mut self) -> Outcome {
        let (one, other, hero, tick, scope) =
            (self.stranger(), self.stranger(), self.hero, self.tick, self.scope());
        let (has_crowd, rolls) = (self.has_crowd, if self.has_crowd { 34 } else { 32 });
        let (roll, key, bytes) =
            (self.random.u32(..rolls), self.random.u8(1..4), &[tick as u8; 64][..self.random.usize(..64)]);
        let channel = if self.random.bool() { Channel::Reliable } else { Channel::Unreliable };
        let neighbour = self.strangers.iter().skip_while(|&&it| it != one).nth(1).copied();
        self.write(|world| match roll {
            0..4 => world.set_attribute(one, HEALTH, tick as i32),
            4 => world.set_attribute(one, GOLD, tick as i32),
            5..8 => world.set_component_bytes(one, ComponentSpec::new(key), bytes),
            8 => world.remove_component(one, key).map(drop),
            9..15 => world.set_component_bytes(one, ANIMATION, bytes),
            15..18 => world.emit_bytes(To::Observers(one), tick as u16, channel, bytes),
            18 => world.emit_bytes(To::Scope(scope), tick as u16, channel, bytes),
            19 => {
                let head =
                    AbilityHead { caster: Some(world.net_id(one)?), ability: tick, ..Default::default() };
                world.emit_ability(&AbilityEvent::Destroyed(head))
            }
            20 => neighbour.map_or(Ok(()), |carrier| world.board(one, carrier)),
            21 | 22 => world.alight(one),
            23 => world.set_fighting(one, other, true),
            24 => world.set_fighting(hero, one, true),
            25 => world.set_party(hero, world.party(one)?),
            26 => world
                .set_audience(one, if tick.is_multiple_of(3) { Audience::Party } else { Audience::Everyone }),
            27 => world.set_range(one, Some(60.0 + bytes.len() as f64 * 2.0)),
            28 => world.teleport(one, world.pose(one)?),
            29 if has_crowd => world.set_look(one, tick as u16),
            30 if has_crowd && tick.is_multiple_of(4) => world.set_audience(one, Audience::Cleared(tick)),
            _ => world.nearest_player(one).map(drop),
        })
    }

    fn play_hero(&mut self) -> Outcome {
        let (tick, stranger, roll) = (self.tick, self.stranger(), self.random.u32(..100));
        let has_crowd = self.has_crowd;
        self.network.change_viewer(HERO, |mut viewer| match roll {
            0 => viewer.add_always(stranger),
            1 => viewer.set_interval(stranger, 3),
            2 => viewer.set_target(Some(stranger)),
            3 => viewer.set_byte_budget(if tick.is_multiple_of(4) { 2300 } else { 0 }),
            4 if has_crowd => {
                viewer.set_clearance(tick);
                Ok(())
            }
            _ => Ok(()),
        })?;
        let player = self.network.player(HERO)?;
        player.client.change(|client| {
            client.send_input(&tick)?;
            if roll < 5 { client.send_message(&roll) } else { Ok(()) }
        })?;
        // Two seconds in every minute, nothing gets through.
        self.network.set_conditions(link().outage(tick % 1800 < 60))
    }
}
