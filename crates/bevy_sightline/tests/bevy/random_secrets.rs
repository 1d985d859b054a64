//! Whatever is inserted, removed, disabled or re-parented, in any order: on no tick does a viewer hold or hear
//! what the model hides from it, at rest it holds all the rest, and no setting is lost.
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
use sightline::{Change, Component as _, PlayerId, Scope, Spawn, ViewerId};

use self::model::{GOLD, Model, Watcher};
use crate::protocol::{self, Level, Shout, take};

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
        let mut app = protocol::app(ServerPlugin::default());
        let period = app.world().resource::<Time<Fixed>>().timestep();
        app.insert_resource(TimeUpdateStrategy::ManualDuration(period)).update();
        let mut server = app.world_mut().resource_mut::<Server>();
        let join = |number: u64| {
            let (player, scope) = (PlayerId(number), Scope(number / 4));
            let watcher = Watcher { player, scope, clearance: number % 4, party: number % 3 };
            let pawn =
                server.world_mut().spawn(Spawn::at([0.0; 3]).scope(scope).party(watcher.party)).unwrap();
            let id = server.add_viewer(pawn).unwrap();
            server.viewer_mut(id).unwrap().set_player(Some(player));
            server.viewer_mut(id).unwrap().set_clearance(watcher.clearance);
            (id, watcher, sightline::Client::new())
        };
        let viewers = (0..8).map(join).collect();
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
            let audiences = (level.map(|it| it.0.audience), gold.map(|it| it.2));
            assert_eq!(audiences, (thing.level, thing.gold), "seed {seed}: {entity}");
        }
    }

    fn check_views(&mut self, is_at_rest: bool) {
        let world = self.app.world();
        let server = world.resource::<Server>();
        for entity in self.model.live() {
            let is_excused = model::chain(world, entity).any(|it| self.reported.contains(&it));
            for (id, watcher, _) in &self.viewers {
                let holds = server.viewer(*id).unwrap().holds(server.handle(entity).unwrap());
                let admits = self.model.admits(world, entity, watcher);
                let is_right = holds == admits || (admits && (!is_at_rest || is_excused));
                assert!(is_right, "seed {}: {watcher:?} holds {entity}: {holds}", self.seed);
                if is_at_rest && !is_excused && self.model.has_unreplicated_guard(world, entity) {
                    *self.tally.entry(if holds { "shown by a parent" } else { "hidden" }).or_default() += 1;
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
    assert!(tally.len() == 3 && tally.values().all(|&count| count > 20), "{tally:?}");
}
