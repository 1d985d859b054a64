//! Walls with every other feature at once, at random.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use sightline::sim::{Conditions, Rig};
use sightline::{
    AbilityEvent, AbilityHead, Audience, Barrier, Change, Channel, Client, Clip, ComponentSpec, Direction,
    Entity, Focus, Hit, HitShape, NetId, On, PlayerId, Reason, Scope, Spawn, To, Victim, ViewerId, Walls,
    World,
};

use super::{Line, level};
use crate::scene::*;

const LARGE: ComponentSpec = ComponentSpec::new(3);
const TARGET: ComponentSpec = ComponentSpec::new(4);
const STAMINA: ComponentSpec = ComponentSpec::new(5).predicted();
const CLASSES: [&str; 4] = ["orc", "orc", "flag", "cart"];

/// Nobody outside ever sees into it.
const CELL: [Line; 4] = [
    [[-70.0, -10.0], [-70.0, 10.0]],
    [[-50.0, -10.0], [-50.0, 10.0]],
    [[-70.0, -10.0], [-50.0, -10.0]],
    [[-70.0, 10.0], [-50.0, 10.0]],
];

fn maze(rng: &mut Rng) -> Walls {
    let mut point = || [(); 2].map(|()| rng.f64() * 80.0 - 40.0);
    level(&Vec::from_iter((0..5).map(|_| [point(), point()]).chain(CELL)))
}

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

/// Entities that do things to each other.
struct Troupe {
    rng: Rng,
    members: Vec<Entity>,
    is_jailed: bool,
}

impl Troupe {
    fn new(world: &mut World, seed: u64, is_jailed: bool) -> Self {
        let mut troupe = Self { rng: Rng::with_seed(seed), members: Vec::new(), is_jailed };
        troupe.members = (0..24).map(|at| troupe.spawn(world, at)).collect();
        troupe
    }

    fn place(&mut self) -> [f64; 3] {
        let [x, z] = [(); 2].map(|()| self.rng.f64() - 0.5);
        if self.is_jailed { [x * 12.0 - 60.0, 0.0, z * 12.0] } else { [x * 80.0, 0.0, z * 80.0] }
    }

    /// A member's successor has its net id.
    fn spawn(&mut self, world: &mut World, at: usize) -> Entity {
        let class = if self.is_jailed { "orc" } else { pick(&mut self.rng, &CLASSES) };
        let spawn = Spawn::at(self.place())
            .net_id(id(at as u64 + if self.is_jailed { 100 } else { 1 }))
            .class(world.class(class).unwrap())
            .team(if self.is_jailed { 0 } else { self.rng.u16(..3) });
        world.spawn(spawn.attribute(HEALTH, 1).attribute(GOLD, 1)).unwrap()
    }

    fn act(&mut self, world: &mut World) -> Outcome {
        let (place, is_free, rng) = (self.place(), !self.is_jailed, &mut self.rng);
        let at = rng.usize(..self.members.len());
        let (it, other) = (self.members[at], pick(rng, &self.members));
        let audience = pick(rng, &[Audience::Everyone, Audience::Everyone, Audience::Cleared(1)]);
        let spec = pick(rng, &[NAME, NAME.latest_only(), ANIMATION, STAMINA]);
        match rng.u32(..28) {
            0..4 => world.alight(it).and_then(|()| world.set_pose(it, place))?,
            4 => world.alight(it).and_then(|()| world.teleport(it, place))?,
            5 | 6 if world.board(it, other).is_ok() => {
                world.set_pose(it, [0.0, 0.0, if is_free { place[2] / 4.0 } else { 0.0 }])?
            }
            7 => {
                world.despawn(it)?;
                self.members[at] = self.spawn(world, at);
            }
            8 | 9 => world.set_attribute(it, pick(rng, &[HEALTH, GOLD]), rng.i32(..))?,
            10 => world.set_attribute_audience(it, GOLD, audience)?,
            11..15 => world.set_component_bytes(it, spec, &[rng.u8(..3)])?,
            15 => {
                let mut bytes = [7; 300];
                bytes[rng.usize(..300)] = 0;
                world.set_component_bytes(it, LARGE, &bytes)?;
            }
            16 => _ = world.remove_component(it, rng.u8(1..6))?,
            17 => _ = world.set_component_audience(it, rng.u8(1..6), audience),
            18 | 19 => {
                let bytes = world.net_id(other)?.get().to_le_bytes();
                world.set_component_with_references(it, TARGET, &bytes, &[0])?;
            }
            20 | 21 => {
                let channel = pick(rng, &[Channel::Reliable, Channel::Unreliable]);
                world.emit_bytes(To::Observers(it), 1, channel, &[])?;
            }
            22 => world.set_audience(it, audience)?,
            23 => world.set_scope(it, if rng.u8(..4) == 0 { Scope(1) } else { Scope::PUBLIC })?,
            24 if is_free => world.set_team(it, rng.u16(..3))?,
            25 if is_free => {
                let (min, max) = ([-1.0, -2.0, -6.0], [1.0, 8.0, 6.0]);
                let barriers = [Some(Barrier::door(min, max)), Some(Barrier::smoke(min, max)), None, None];
                world.set_barrier(it, pick(rng, &barriers))?;
            }
            26 if is_free => world.set_owner(it, Some(PlayerId(rng.u64(..8))))?,
            27 => {
                let head = AbilityHead { caster: world.net_id(it).ok(), ability: 1, container: 1, object: 1 };
                let (victim, normal) = (Victim::Known(world.net_id(other)?), Direction::from_bits(1));
                let shape = HitShape::Impact { point: [0.0; 3], normal, direct: true, victim };
                world.emit_ability(&AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true }))?;
            }
            _ => {}
        }
        Ok(())
    }
}

struct Chaos {
    rig: Rig,
    troupe: Troupe,
    viewers: Vec<ViewerId>,
    /// What each client has told its game that it has, and whether that is covered.
    told: BTreeMap<ViewerId, BTreeMap<NetId, bool>>,
    clips: Vec<Clip>,
}

impl Chaos {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let config = config(|config| {
            config.interest.radius = pick(&mut rng, &[40.0, 200.0]);
            config.interest.budget = pick(&mut rng, &[2, 200]);
            config.streaming.enters_per_tick = pick(&mut rng, &[1, 50]);
            config.far.radius = pick(&mut rng, &[0.0, 300.0]);
            config.crowd.radius = pick(&mut rng, &[0.0, 300.0]);
            config.sight.hearing_radius = pick(&mut rng, &[0.0, 5.0]);
            config.sight.memory = pick(&mut rng, &[1.0, 30.0]);
            (config.sight.team_vision, config.density.enabled) = (rng.bool(), rng.bool());
            (config.density.sparse, config.density.min_range, config.parallel) = (2, 10.0, false);
            CLASSES.iter().for_each(|&name| class(config, name).walls = Some(name != "flag"));
        });
        let mut rig = Rig::new(config, pick(&mut rng, &[bad_link(), Conditions::default()]), seed).unwrap();
        rig.world_mut().set_walls(On::World, Some(maze(&mut rng)));
        let troupe = Troupe::new(rig.world_mut(), rng.u64(..), false);
        let viewers = Vec::from_iter(troupe.members[..3].iter().map(|&pawn| rig.join(pawn).unwrap()));
        rig.server_mut().record(viewers[0], 2.0).unwrap();
        // It has no sender, like every viewer of a game with its own netcode.
        let stand_in = rig.server_mut().add_stand_in().unwrap();
        rig.server_mut().follow(stand_in, viewers[1]).unwrap();
        Self { rig, troupe, viewers, told: BTreeMap::new(), clips: Vec::new() }
    }

    /// With `opens`, also what would show the cell.
    fn meddle(&mut self, opens: bool) -> Outcome {
        let (place, Self { rig, troupe: Troupe { rng, members, .. }, viewers, .. }) =
            (self.troupe.place(), &mut *self);
        let (viewer, entity, server) = (pick(rng, viewers), pick(rng, members), rig.server_mut());
        let on = pick(rng, &[On::World, On::Scope(Scope::PUBLIC)]);
        match rng.u32(..60) {
            0..4 => server.viewer_mut(viewer)?.set_pawn(Some(entity))?,
            4 => server.viewer_mut(viewer)?.set_clearance(rng.u64(..2)),
            5 => server.viewer_mut(viewer)?.set_byte_budget(pick(rng, &[0, 2_000]))?,
            6 => server.viewer_mut(viewer)?.set_always(&[entity][..rng.usize(..2)])?,
            7 => server.viewer_mut(viewer)?.set_target(Some(entity))?,
            8 => {
                server.viewer_mut(viewer)?.set_foci(&[Focus::PAWN, Focus::point(place)][..rng.usize(1..3)])?
            }
            9 => server.viewer_mut(viewer)?.set_player(Some(PlayerId(rng.u64(..8)))),
            10 => server.follow(viewers[2], rng.bool().then_some(viewer))?,
            11 => _ = server.send_clip(viewers[1], viewers[0], 1.0),
            12 => server.world_mut().set_walls(on, Some(maze(rng))),
            13 if opens => server.world_mut().set_walls(on, None),
            14 if opens => server.viewer_mut(viewer)?.set_sees_through_walls(rng.u8(..3) == 0),
            _ => {}
        }
        if let Some(time) = rig.client(viewer).render_time() {
            _ = rig.server().rewind(viewer, entity, time);
        }
        (0..4).try_for_each(|_| self.troupe.act(self.rig.world_mut()))?;
        self.troupe.members.iter().try_for_each(|&it| self.rig.server().explain(viewer, it).map(drop))
    }

    fn step(&mut self) -> Outcome {
        self.rig.step()?;
        for (viewer, client) in self.rig.clients_mut() {
            follow_story(client, self.told.entry(viewer).or_default(), &mut self.clips);
        }
        Ok(())
    }

    fn check_at_rest(&self, viewer: ViewerId) -> Outcome {
        let (world, view, client) =
            (self.rig.world(), self.rig.server().viewer(viewer)?, self.rig.client(viewer));
        let ids = |all: &mut dyn Iterator<Item = Entity>| {
            BTreeSet::from_iter(all.map(|it| world.net_id(it).unwrap()))
        };
        assert_eq!(ids(&mut view.held()), client.replicas().map(|it| it.net_id()).collect());
        assert_eq!(ids(&mut view.markers()), client.markers().map(|it| it.net_id()).collect(), "markers");
        assert_eq!(ids(&mut view.figures()), client.figures().map(|it| it.net_id()).collect(), "figures");
        assert_eq!(view.covered().count(), client.covered_replicas().count());
        let may_read = |audience| audience == Audience::Everyone || view.clearance() == 1;
        for entity in view.held() {
            let replica = self.rig.replica(viewer, entity).unwrap();
            assert_near(replica.latest_pose().position, world.world_pose(entity)?.position, 0.1);
            let attributes = world.attributes(entity)?.filter(|it| may_read(it.2)).map(|it| (it.0, it.1));
            assert_eq!(Vec::from_iter(replica.attributes()), Vec::from_iter(attributes));
            let is_known = |bytes: &[u8]| {
                world.find(id(u64::from_le_bytes(bytes.try_into().unwrap()))).is_some_and(|it| view.holds(it))
            };
            let components = world.components(entity)?.filter(|(spec, _)| may_read(spec.audience));
            let components = components.map(|(ComponentSpec { key, .. }, bytes)| {
                (key, if key == TARGET.key && !is_known(bytes) { &[0; 8] } else { bytes })
            });
            assert_eq!(Vec::from_iter(replica.components()), Vec::from_iter(components));
        }
        for entity in world.entities() {
            let why = self.rig.server().explain(viewer, entity)?;
            assert!(!matches!(why.reason, Reason::AwaitingPass { .. } | Reason::AwaitingEnter), "{why}");
        }
        Ok(())
    }
}

/// Each change must follow from those before it, and all of them add up to what the client has.
fn follow_story(client: &mut Client, told: &mut BTreeMap<NetId, bool>, clips: &mut Vec<Clip>) {
    for change in client.drain_changes() {
        match change {
            Change::Entered { net_id, .. } => assert_eq!(told.insert(net_id, false), None),
            Change::Covered { net_id } => assert_eq!(told.insert(net_id, true), Some(false)),
            Change::Uncovered { net_id } => assert_eq!(told.insert(net_id, false), Some(true)),
            Change::Left { net_id, .. } => assert!(told.remove(&net_id).is_some()),
            // A covered replica's reference still ends when its target leaves.
            Change::Component { key, .. } if key == TARGET.key => {}
            Change::Attribute { net_id, .. } | Change::Component { net_id, .. } => {
                assert_eq!(told.get(&net_id), Some(&false), "{change:?}");
            }
            Change::Clip(clip) => clips.push(clip),
            _ => {}
        }
    }
    let all = client.replicas().chain(client.covered_replicas()).inspect(|it| _ = it.pose());
    assert_eq!(*told, all.map(|it| (it.net_id(), it.is_covered())).collect());
}

fn converge(seed: u64) -> Outcome {
    let mut chaos = Chaos::new(seed);
    for _ in 0..3 {
        (0..100).try_for_each(|_| chaos.meddle(true).and_then(|()| chaos.step()))?;
        for &viewer in &chaos.viewers {
            chaos.rig.server_mut().viewer_mut(viewer)?.set_byte_budget(0)?;
        }
        (0..120).try_for_each(|_| chaos.step())?;
        chaos.viewers.iter().try_for_each(|&viewer| chaos.check_at_rest(viewer))?;
    }
    for clip in &chaos.clips {
        let (mut client, mut told) = (Client::playing(clip)?, BTreeMap::new());
        for frame in 0..60 {
            client.update(std::time::Duration::from_millis(30 * frame));
            follow_story(&mut client, &mut told, &mut Vec::new());
        }
    }
    for (viewer, client) in chaos.rig.clients_mut() {
        let told = chaos.told.entry(viewer).or_default();
        client.reset();
        follow_story(client, told, &mut Vec::new());
        assert!(told.is_empty());
    }
    Ok(())
}

fn keep_secrets(seed: u64) -> Outcome {
    let mut twins = [Chaos::new(seed), Chaos::new(seed)];
    let mut prisoners = Troupe::new(twins[1].rig.world_mut(), seed, true);
    for tick in 0..200 {
        (0..4).try_for_each(|_| prisoners.act(twins[1].rig.world_mut()))?;
        twins.iter_mut().try_for_each(|it| it.meddle(false).and_then(|()| it.step()))?;
        let [alone, beside] = twins.each_ref().map(|it| Vec::from_iter(it.rig.server().payloads()));
        assert_eq!(alone, beside, "tick {tick}");
    }
    Ok(())
}

fn for_seeds(seeds: impl Iterator<Item = u64>, run: fn(u64) -> Outcome) {
    let fails = |&seed: &u64| std::panic::catch_unwind(|| run(seed).unwrap()).is_err();
    assert_eq!(Vec::from_iter(seeds.filter(fails)), [0; 0], "these seeds fail");
}

#[test]
fn whatever_happens_among_walls_each_client_ends_with_what_its_viewer_holds() {
    // In the last, a leaver rides the coming replica of its own passenger.
    for_seeds((0..12).chain([1129]), converge);
}

#[test]
fn whatever_happens_in_a_sealed_cell_changes_no_byte() {
    for_seeds(220..232, keep_secrets);
}
