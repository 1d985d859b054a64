//! Whatever is inserted, removed, disabled or re-parented, in any order: on no tick does a viewer hold, hear or
//! draw as a figure what the model hides from it, at rest it has all the rest, and no setting is lost.
//!
//! `SIGHTLINE_HISTORIES` says how many seeds to play.

mod model;
mod moves;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_time::{Fixed, Time, TimeUpdateStrategy};
use fastrand::Rng;
use sightline::{Change, Component as _, Config, FigureStatus, PlayerId, Scope, Spawn, ViewerId};

use self::model::{GOLD, Model, Watcher};
use crate::protocol::{self, Level, Shout, take};

/// Viewers look from among the entities, and from where those are out of range and in the crowd.
const PLACES: [f64; 2] = [0.0, 300.0];

struct Trial {
    app: App,
    model: Model,
    rng: Rng,
    viewers: Vec<(ViewerId, Watcher, sightline::Client)>,
    /// Each shout, with a viewer that may hear it.
    audible: BTreeSet<(String, ViewerId)>,
    /// Those of which the server has said that they may be hidden from too many.
    reported: BTreeSet<Entity>,
    tally: BTreeMap<&'static str, u32>,
    seed: u64,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut config = Config::default();
        (config.crowd.radius, config.crowd.rate) = (700.0, 30.0);
        let mut app = protocol::app(ServerPlugin::new(config).unwrap());
        let period = app.world().resource::<Time<Fixed>>().timestep();
        app.insert_resource(TimeUpdateStrategy::ManualDuration(period)).update();
        let mut server = app.world_mut().resource_mut::<Server>();
        let join = |(x, number): (f64, u64)| {
            let (player, scope) = (PlayerId(number), Scope(number / 4));
            let watcher = Watcher { player, scope, clearance: number % 4, party: number % 3 };
            let pawn =
                server.world_mut().spawn(Spawn::at([x, 0.0, 0.0]).scope(scope).party(watcher.party)).unwrap();
            let id = server.add_viewer(pawn).unwrap();
            server.viewer_mut(id).unwrap().set_player(Some(player));
            server.viewer_mut(id).unwrap().set_clearance(watcher.clearance);
            (id, watcher, sightline::Client::new())
        };
        let viewers =
            PLACES.into_iter().flat_map(|x| (0..8).map(move |number| (x, number))).map(join).collect();
        let (model, audible, reported, tally) = Default::default();
        Self { app, model, rng: Rng::with_seed(seed), viewers, audible, reported, tally, seed }
    }

    fn play_step(&mut self) {
        let (world, rng) = (self.app.world_mut(), &mut self.rng);
        (0..rng.u8(..2)).for_each(|_| moves::overrule(world, &mut self.model, rng));
        (0..rng.u8(..8)).for_each(|_| moves::edit(world, &mut self.model, rng));
        let speakers: Vec<_> = self.model.live().collect();
        self.model.write(world);
        for speaker in speakers {
            let words = format!("{speaker} at {}", world.resource::<Server>().world().tick());
            let hearers = self.viewers.iter().filter(|it| self.model.admits(world, speaker, &it.1));
            self.audible.extend(hearers.map(|it| (words.clone(), it.0)));
            world.trigger(Emit::to_observers(speaker, Shout(words)));
        }
        if let Some(doomed) = rng.choice(self.model.things.keys()).filter(|_| rng.u8(..6) == 0) {
            world.despawn(*doomed);
            self.model.things.retain(|&entity, _| world.get_entity(entity).is_ok());
        }
        self.tick();
    }

    fn tick(&mut self) {
        self.app.update();
        for fault in take::<Fault>(&mut self.app) {
            match fault {
                Fault::Audiences(entity) => _ = self.reported.insert(entity),
                Fault::ClassChanged(_)
                | Fault::Entity { error: sightline::Error::UnknownClassName(_), .. } => {}
                _ => panic!("seed {}: {fault}", self.seed),
            }
        }
        self.check_events();
        self.check_settings();
        self.check_figures();
        self.check_views(false);
    }

    fn check_events(&mut self) {
        let now: Duration = self.app.world().resource::<Time<Fixed>>().elapsed();
        let mut server = self.app.world_mut().resource_mut::<Server>();
        for (id, _, client) in &mut self.viewers {
            for payload in server.payloads().filter(|payload| payload.viewer == *id) {
                client.receive(now, payload.channel, payload.bytes).unwrap();
            }
            client.update(now);
            client.catch_up();
            client.flush().for_each(|(channel, bytes)| server.receive(*id, channel, bytes).unwrap());
            for change in client.drain_changes() {
                let Change::Event(event) = change else { continue };
                let heard = (event.decode::<Shout>().unwrap().unwrap().0, *id);
                assert!(self.audible.contains(&heard), "seed {}: {heard:?} is overheard", self.seed);
                *self.tally.entry("heard").or_default() += 1;
            }
        }
    }

    fn check_settings(&self) {
        let (server, seed) = (self.app.world().resource::<Server>(), self.seed);
        let world = server.world();
        assert_eq!(world.len(), self.model.live().count() + self.viewers.len(), "seed {seed}");
        for entity in self.model.live() {
            let (it, thing) = (server.handle(entity).unwrap(), &self.model.things[&entity]);
            let level = world.components(it).unwrap().find(|(spec, _)| spec.key == Level::SPEC.key);
            let gold = world.attributes(it).unwrap().find(|entry| entry.0 == GOLD);
            assert_eq!(
                (world.scope(it), world.owner(it), world.party(it), world.far_radius(it)),
                (Ok(thing.scope), Ok(thing.owner), Ok(thing.party), Ok(thing.far_radius)),
                "seed {seed}: {entity}"
            );
            assert_eq!(world.look(it), Ok(thing.look), "seed {seed}: {entity}");
            let audiences = (level.map(|it| it.0.audience), gold.map(|it| it.2));
            assert_eq!(audiences, (thing.level, thing.gold), "seed {seed}: {entity}");
        }
    }

    /// It asks the clients, and so would find the figure of an entity that has left the engine.
    fn check_figures(&self) {
        let (world, seed) = (self.app.world(), self.seed);
        let server = world.resource::<Server>();
        for (_, watcher, client) in &self.viewers {
            for net_id in client.figures().map(|figure| figure.net_id()) {
                assert!(server.world().find(net_id).is_some(), "seed {seed}: {watcher:?} draws the departed");
                // The pawns are only in the engine.
                let Some(entity) = server.find(net_id) else { continue };
                assert!(self.model.admits(world, entity, watcher), "seed {seed}: {watcher:?} draws {entity}");
            }
        }
    }

    /// What a viewer rightly has of an entity that it may see and doesn't hold.
    fn sight_from_afar(
        &self,
        entity: Entity,
        viewer: ViewerId,
        client: &sightline::Client,
    ) -> Option<&'static str> {
        let server = self.app.world().resource::<Server>();
        let handle = server.handle(entity).unwrap();
        let why = server.explain(viewer, handle).ok().filter(|why| why.distance > Some(why.range))?;
        match client.figure(server.world().net_id(handle).unwrap()) {
            Some(figure) => (figure.look() == self.model.things[&entity].look).then_some("a figure"),
            None => (why.figure == FigureStatus::NotShared).then_some("not shared"),
        }
    }

    fn check_views(&mut self, is_at_rest: bool) {
        let world = self.app.world();
        let server = world.resource::<Server>();
        for entity in self.model.live() {
            let is_excused = model::chain(world, entity).any(|it| self.reported.contains(&it));
            for (id, watcher, client) in &self.viewers {
                let holds = server.viewer(*id).unwrap().holds(server.handle(entity).unwrap());
                let admits = self.model.admits(world, entity, watcher);
                assert!(admits || !holds, "seed {}: {watcher:?} holds {entity}", self.seed);
                if !is_at_rest || is_excused {
                    continue;
                }
                let sight = match (admits, holds) {
                    (false, _) => Some("hidden"),
                    (true, true) => Some("held"),
                    (true, false) => self.sight_from_afar(entity, *id, client),
                };
                let sight = sight.unwrap_or_else(|| panic!("seed {}: {watcher:?} lacks {entity}", self.seed));
                if self.model.has_unreplicated_guard(world, entity) {
                    *self.tally.entry(sight).or_default() += 1;
                }
            }
        }
    }
}

#[test]
fn the_hidden_stays_hidden_and_the_rest_is_shown_after_any_history() {
    let seeds = std::env::var("SIGHTLINE_HISTORIES").map_or(60, |seeds| seeds.parse().unwrap());
    let mut tally = BTreeMap::new();
    for seed in 0..seeds {
        let mut trial = Trial { tally, ..Trial::new(seed) };
        for _ in 0..5 {
            (0..25).for_each(|_| trial.play_step());
            (0..10).for_each(|_| trial.tick());
            trial.check_views(true);
        }
        tally = trial.tally;
    }
    let is_common = |outcome| tally.get(outcome) > Some(&20);
    assert!(["heard", "held", "a figure", "hidden"].into_iter().all(is_common), "{tally:?}");
}
