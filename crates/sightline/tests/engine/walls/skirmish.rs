//! Seeded games among walls, judged by brute force: nothing in plain sight is missing, and nothing well covered is sent.
//! `SEEDS=1000` plays more.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::{DVec2, Vec3Swizzles};
use sightline::sim::{ClientClock, Conditions, Rig, Turn};
use sightline::{Audience, Barrier, Change, Entity, NetId, On, Result, Spawn, ViewerId, World};

use super::level;
use crate::scene::*;

const PLAYERS: usize = 9;
const HALF_WIDTH: f64 = 30.0;
const BODY: f64 = 0.5;
/// Ticks for which one that was in sight is still sent.
const HOLD: usize = 10;
const VAULT: f64 = 5.0;

type Line = [DVec2; 2];

fn crosses([a, b]: Line, [c, d]: Line) -> bool {
    let splits = |from: DVec2, to: DVec2, one: DVec2, other: DVec2| {
        (to - from).perp_dot(one - from) * (to - from).perp_dot(other - from) <= 0.0
    };
    splits(a, b, c, d) && splits(c, d, a, b)
}

fn gap(point: DVec2, [a, b]: Line) -> f64 {
    point.distance(a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
}

struct Player {
    entity: Entity,
    viewer: ViewerId,
    team: u16,
    velocity: DVec2,
    /// By tick.
    path: Vec<DVec2>,
    teleported_at: usize,
}

/// Loose walls, and in the middle a vault whose east side is a door.
struct Skirmish {
    random: Rng,
    origin: DVec2,
    /// The last is the door, while that is shut.
    lines: Vec<Line>,
    door: (Entity, Line),
    switched_at: usize,
    players: Vec<Player>,
    tick: usize,
    is_lossless: bool,
    /// How far a player could get within the longest look-ahead on this link, with room to spare.
    reach: f64,
    /// For how many ticks each viewer has had each player well covered.
    covered_for: [[usize; PLAYERS]; PLAYERS],
    /// What each client's changes say: whether a replica is covered.
    told: [BTreeMap<NetId, bool>; PLAYERS],
    /// How many verdicts there have been: in sight, drawn in sight, and well covered.
    verdicts: [u32; 3],
}

impl Skirmish {
    fn new(seed: u64) -> Result<(Self, Rig)> {
        let mut random = Rng::with_seed(seed);
        let (latency, loss) = (random.u64(..120), [0.0, 0.0, 0.15][random.usize(..3)]);
        let conditions = Conditions::default().latency_ms(latency).jitter_ms(random.u64(..20)).loss(loss);
        let memory = [1.0, 30.0][random.usize(..2)];
        let mut rig = Rig::new(config(|config| config.sight.memory = memory), conditions, seed)?;
        let origin = DVec2::new(-3e6, 5e6) * f64::from(random.u8(..2));
        let corner =
            |at: usize| DVec2::from([[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]][at % 4]) * VAULT;
        let mut lines = Vec::from_iter((0..3).map(|at| [corner(at), corner(at + 1)]));
        for _ in 0..random.usize(2..10) {
            let (middle, half) = (point(&mut random), point(&mut random) / 2.0);
            lines.push([middle - half, middle + half]);
        }
        let placed = Vec::from_iter(lines.iter().map(|line| line.map(|end| (end + origin).to_array())));
        rig.world_mut().set_walls(On::World, Some(level(&placed)));
        let door =
            (rig.world_mut().spawn(Spawn::at([origin.x + VAULT, 0.0, origin.y]))?, [corner(3), corner(4)]);
        let mut players = Vec::new();
        for team in (0..3).cycle().take(PLAYERS) {
            let entity = rig
                .world_mut()
                .spawn(Spawn::at([origin.x, 0.0, origin.y]).team(team).attribute(HEALTH, 0))?;
            let viewer =
                rig.join_with(entity, ClientClock::default().frame_rate(45.0 + 30.0 * random.f64()))?;
            players.push(Player {
                entity,
                viewer,
                team,
                velocity: DVec2::ZERO,
                path: vec![DVec2::ZERO],
                teleported_at: 0,
            });
        }
        let (covered_for, told, verdicts) = Default::default();
        let (is_lossless, reach) = (loss == 0.0, 8.0 * 0.5 + BODY + 2.6);
        Ok((
            Self {
                random,
                origin,
                lines,
                door,
                switched_at: 0,
                players,
                tick: 0,
                is_lossless,
                reach,
                covered_for,
                told,
                verdicts,
            },
            rig,
        ))
    }

    fn is_shut(&self) -> bool {
        self.lines.contains(&self.door.1)
    }

    fn play(&mut self, world: &mut World, is_at_rest: bool) -> Result<()> {
        self.tick += 1;
        let is_clear = self.players.iter().all(|it| gap(it.path[self.tick - 1], self.door.1) > BODY);
        if !is_at_rest && is_clear && self.random.u32(..if self.is_shut() { 150 } else { 30 }) == 0 {
            if self.is_shut() {
                _ = self.lines.pop()
            } else {
                self.lines.push(self.door.1)
            };
            let door = Barrier::door([0.0, -2.0, -VAULT], [0.0, 8.0, VAULT]);
            world.set_barrier(self.door.0, self.is_shut().then_some(door))?;
            self.switched_at = self.tick;
        }
        let Self { random, lines, .. } = self;
        let is_free =
            |at: DVec2| at.abs().max_element() < HALF_WIDTH && lines.iter().all(|&it| gap(at, it) > BODY);
        for player in &mut self.players {
            let (entity, from) = (player.entity, player.path[self.tick - 1]);
            let (step, far) = (from + player.velocity / 30.0, point(random) / f64::from(random.u8(1..6)));
            let jumps = !is_at_rest && is_free(far) && (random.u32(..200) == 0 || !is_free(from));
            let to = if jumps {
                far
            } else if is_free(step) && !is_at_rest {
                step
            } else {
                from
            };
            if to == from || random.u32(..30) == 0 {
                player.velocity = DVec2::from_angle(7.0 * random.f64()) * (3.0 + 5.0 * random.f64());
            }
            player.path.push(to);
            let position = [to.x + self.origin.x, 0.0, to.y + self.origin.y];
            if jumps {
                player.teleported_at = self.tick;
                world.teleport(entity, position)?;
            }
            world.set_pose(entity, position)?;
            let audience = [Audience::Everyone, Audience::Everyone, Audience::Owner][random.usize(..3)];
            match if is_at_rest { u8::MAX } else { random.u8(..60) } {
                0..3 => world.set_attribute(entity, HEALTH, random.i32(..))?,
                3..5 => world.set_component_bytes(
                    entity,
                    NAME,
                    &[[random.u8(..3); 4], [0; 4]].repeat(10).concat(),
                )?,
                5..12 => world.set_component_bytes(entity, ANIMATION, &[random.u8(..)])?,
                12 => _ = world.remove_component(entity, random.u8(1..3))?,
                13 => world.set_attribute_audience(entity, HEALTH, audience)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a good part of a body can be seen. Through a slit of a hand's width it need not be.
    fn is_in_plain_sight(&self, eye: DVec2, body: DVec2) -> bool {
        let across = (body - eye).normalize_or_zero().perp() * BODY;
        let is_clear = |share: i32| {
            !self.lines.iter().any(|&it| crosses(it, [eye, body + across * f64::from(share) / 4.0]))
        };
        (-4..=0).any(|first| (first..=first + 4).all(is_clear))
    }

    /// Whether one wall parts them wherever they could run, or the shut vault does however near they are.
    fn is_well_covered(&self, eye: DVec2, body: DVec2) -> bool {
        let is_inside = |at: DVec2| at.abs().max_element() < VAULT;
        let parts = |&line: &Line| {
            crosses(line, [eye, body]) && line.iter().all(|&end| gap(end, [eye, body]) > self.reach)
        };
        (self.is_shut() && is_inside(eye) != is_inside(body)) || self.lines.iter().any(parts)
    }

    fn judge_server(&mut self, rig: &Rig) -> Result<()> {
        for (one, other) in (0..PLAYERS * PLAYERS).map(|at| (at / PLAYERS, at % PLAYERS)) {
            let [viewer, player] = [one, other].map(|at| &self.players[at]);
            let ([eye, body], tick) = ([viewer, player].map(|it| it.path[self.tick]), self.tick);
            let is_held = rig.server().viewer(viewer.viewer)?.holds(player.entity);
            let is_ally = one == other || (viewer.team != 0 && viewer.team == player.team);
            let why = || rig.server().explain(viewer.viewer, player.entity).unwrap();
            if is_ally || self.is_in_plain_sight(eye, body) {
                self.verdicts[0] += 1;
                assert!(is_held, "on tick {tick}, {body} is in sight of {eye}: {}", why());
            }
            let is_covered = !is_ally && self.is_well_covered(eye, body);
            self.covered_for[one][other] = if is_covered { self.covered_for[one][other] + 1 } else { 0 };
            if self.covered_for[one][other] > HOLD {
                self.verdicts[2] += 1;
                assert!(!is_held, "on tick {tick}, {body} is well covered from {eye}: {}", why());
            }
        }
        Ok(())
    }

    /// The eye is where the server has it now, and the bodies are where they were at the render time.
    fn judge_frame(&mut self, rig: &mut Rig, viewer: ViewerId) -> Result<()> {
        let index = self.players.iter().position(|it| it.viewer == viewer).unwrap();
        let told = &mut self.told[index];
        for change in rig.client_mut(viewer).drain_changes() {
            match change {
                Change::Entered { net_id, .. } => assert_eq!(told.insert(net_id, false), None),
                Change::Covered { net_id } => assert_eq!(told.insert(net_id, true), Some(false)),
                Change::Uncovered { net_id } => assert_eq!(told.insert(net_id, false), Some(true)),
                Change::Left { net_id, .. } => assert!(told.remove(&net_id).is_some()),
                Change::Attribute { net_id, .. } | Change::Component { net_id, .. } => {
                    assert!(!told[&net_id])
                }
                _ => {}
            }
        }
        let (client, me) = (rig.client(viewer), &self.players[index]);
        let replicas = client.replicas().chain(client.covered_replicas());
        assert_eq!(BTreeMap::from_iter(replicas.map(|it| (it.net_id(), it.is_covered()))), *told);
        let Some(time) = client.render_time().filter(|_| self.is_lossless) else { return Ok(()) };
        let then = (self.tick as f64 - (rig.world().tick() as f64 - time.ticks())).round() as usize;
        for player in self.players.iter().filter(|it| it.viewer != viewer) {
            if self.tick < 20 + me.teleported_at.max(player.teleported_at).max(self.switched_at) {
                continue;
            }
            let (replica, body) =
                (rig.replica(viewer, player.entity).filter(|it| !it.is_covered()), player.path[then]);
            if self.is_in_plain_sight(me.path[self.tick], body) {
                self.verdicts[1] += 1;
                assert!(
                    replica.is_some(),
                    "on tick {}, {body} is not drawn from {}",
                    self.tick,
                    me.path[self.tick]
                );
            }
            let drawn = replica.map(|it| glam::DVec3::from(it.pose().position).xz() - self.origin);
            assert!(drawn.is_none_or(|it| it.distance(body) < 0.6), "{body} is drawn at {drawn:?}");
        }
        Ok(())
    }

    fn judge_values(&self, rig: &Rig) -> Result<()> {
        let pairs =
            self.players.iter().flat_map(|one| self.players.iter().map(move |other| (one, other.entity)));
        for (viewer, entity) in pairs.filter(|(viewer, entity)| viewer.entity != *entity) {
            let Some(replica) = rig.replica(viewer.viewer, entity).filter(|it| !it.is_covered()) else {
                continue;
            };
            let public = rig.world().attributes(entity)?.filter(|it| it.2 == Audience::Everyone);
            assert!(replica.attributes().eq(public.map(|(id, attribute, _)| (id, attribute))));
            for key in [NAME.key, ANIMATION.key] {
                assert_eq!(replica.component_bytes(key), rig.world().component_bytes(entity, key)?);
            }
        }
        Ok(())
    }
}

fn point(random: &mut Rng) -> DVec2 {
    DVec2::new(random.f64() - 0.5, random.f64() - 0.5) * 2.0 * HALF_WIDTH
}

#[test]
fn nothing_in_plain_sight_is_missing_and_nothing_well_covered_is_sent() -> Outcome {
    let mut verdicts = [0; 3];
    for seed in 0..std::env::var("SEEDS").map_or(24, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let (mut game, mut rig) = Skirmish::new(seed)?;
        for tick in 0..600 {
            rig.play(1.0 / 30.0, |rig, turn| match turn {
                Turn::Tick => game.play(rig.world_mut(), tick % 200 >= 140),
                Turn::Frame(viewer) => game.judge_frame(rig, viewer),
            })?;
            game.judge_server(&rig)?;
            if tick % 200 == 199 {
                game.judge_values(&rig)?;
            }
        }
        verdicts = [0, 1, 2].map(|kind| verdicts[kind] + game.verdicts[kind]);
    }
    assert!(verdicts.iter().all(|&count| count > 20_000), "{verdicts:?}");
    Ok(())
}
