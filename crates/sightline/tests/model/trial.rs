//! Playing a script three times in step: on the engine, in the model, and as its twin without the secrets.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sightline::Entity;

use crate::decisions::Decisions;
use crate::events::Emitted;
use crate::model::Model;
use crate::past::Past;
use crate::rewinds::Trail;
use crate::rules::{Rules, distance};
use crate::script::{Edit, Id, Op, SUBJECT, Script, Seat};
use crate::stage::Stage;
use crate::tally::Tally;
use crate::watcher::Watcher;
use crate::{Outcome, explanations, heap, readings, secrets};

mod settling;

struct Trial<'a> {
    stage: Stage<'a>,
    /// The subject is its only viewer, so its count of passes tells when the subject has one.
    twin: Stage<'a>,
    model: Model<'a>,
    watchers: BTreeMap<Seat, Watcher>,
    emitted: Vec<Emitted>,
    past: Past,
    trail: Trail,
    /// The handles of the last few entities that despawned.
    dead: Vec<Entity>,
    ticks_without_pass: u32,
    tally: &'a mut Tally,
}

pub(crate) fn play(script: &Script, tally: &mut Tally) -> Outcome {
    let mut trial = Trial {
        stage: Stage::new(&script.setup)?,
        twin: Stage::new(&script.setup)?,
        model: Model::new(&script.setup),
        watchers: [(SUBJECT, Watcher::default())].into(),
        emitted: Vec::new(),
        past: Past::default(),
        trail: Trail::default(),
        dead: Vec::new(),
        ticks_without_pass: 0,
        tally,
    };
    let play = || script.steps().chain([Op::Rest]).try_for_each(|op| trial.perform(&op));
    let outcome = catch_unwind(AssertUnwindSafe(play)).unwrap_or_else(|_| Err("it panics".into()));
    outcome.map_err(|complaint| format!("tick {}: {complaint}", trial.stage.network.world().tick()).into())
}

fn blame(seat: Seat, outcome: Outcome) -> Outcome {
    outcome.map_err(|complaint| format!("viewer {seat}: {complaint}").into())
}

impl Trial<'_> {
    fn perform(&mut self, op: &Op) -> Outcome {
        let accepted = self.model.apply(op).is_some();
        let world_pose = |stage: &Stage<'_>, id| stage.network.world().world_pose(stage.entity(id)?);
        let reframed = self.model.reframed.drain(..).map(|id| Ok((id, world_pose(&self.stage, id)?)));
        let reframed = reframed.collect::<Outcome<Vec<_>>>()?;
        if let Op::Entity(id, Edit::Despawn) = *op {
            self.dead.truncate(3);
            self.dead.splice(..0, self.stage.entity(id));
        }
        let answer = self.stage.perform(op);
        ensure!(answer.is_ok() == accepted, "{op:?} gives {answer:?}");
        // The twin is spared what is refused, so its bytes show that a refusal has no effect.
        if !accepted {
            return Ok(());
        }
        // It also refuses whatever involves an entity or a value that it lacks.
        secrets::in_twin(op).map(|op| self.twin.perform(&op));
        for (id, before) in reframed {
            let jump = distance(before.position, world_pose(&self.stage, id)?.position);
            ensure!(jump < 1e-3, "{op:?} moves {id} by {jump} m");
            self.model.things.get_mut(&id).unwrap().pose =
                self.stage.network.world().pose(self.stage.entity(id)?)?;
        }
        self.follow(op)
    }

    fn follow(&mut self, op: &Op) -> Outcome {
        match *op {
            Op::Tick => self.tick()?,
            Op::Rest => self.rest()?,
            Op::Stampede => self.stampede()?,
            Op::Join(seat, _) | Op::Quit(seat) | Op::Reconnect(seat) | Op::Resume(seat) => {
                self.reseat(seat)?
            }
            Op::Restart(_) => {
                self.seats().into_iter().try_for_each(|seat| self.reseat(seat))?;
                (self.emitted, self.past, self.trail, self.dead) = Default::default();
            }
            Op::Client(seat, deed) => {
                self.watchers
                    .get_mut(&seat)
                    .unwrap()
                    .uplink
                    .note(deed, &self.stage.network.players[&seat].client);
            }
            Op::Emit(audible) => self.emitted.push(Emitted::new(audible, self.stage.network.world())),
            _ => {}
        }
        Ok(())
    }

    fn seats(&self) -> Vec<Seat> {
        self.watchers.keys().copied().collect()
    }

    /// A connection has ended or begun, or both. Nothing that was meant for the old one is for the new.
    fn reseat(&mut self, seat: Seat) -> Outcome {
        self.emitted.retain(|event| !event.is_only_for(seat));
        if seat == SUBJECT {
            self.trail = Trail::default();
        }
        let old = self.watchers.remove(&seat).unwrap_or_default();
        let Some(player) = self.stage.network.players.get(&seat) else { return Ok(()) };
        self.watchers.insert(seat, Watcher::default());
        blame(seat, old.listener.hear_reset(&player.client, &player.changes))
    }

    fn tick(&mut self) -> Outcome {
        self.stage.network.step()?;
        self.twin.network.step()?;
        let (sent, twins) = (self.stage.network.payloads(SUBJECT), self.twin.network.payloads(SUBJECT));
        ensure!(sent == twins, "secrets leave a trace: {sent:?} with them, and {twins:?} without");
        heap::check(&self.model, &self.stage.network)?;

        let (world, tick) = (self.stage.network.world(), self.stage.network.world().tick());
        for (&id, thing) in &mut self.model.things {
            let entity = self.stage.entity(id)?;
            (thing.range, thing.world_pose) = (world.applied_range(entity)?, world.world_pose(entity)?);
        }
        for viewer in self.model.viewers.values_mut() {
            viewer.scope = viewer.pawn.map_or(viewer.scope, |pawn| self.model.things[&pawn].scope);
        }
        self.past.record(&self.model, tick);
        for seat in self.seats() {
            blame(seat, self.judge(seat))?;
            let (watcher, player) =
                (self.watchers.get_mut(&seat).unwrap(), &self.stage.network.players[&seat]);
            blame(seat, watcher.watch_client(&self.model, &self.past, player, tick))?;
        }

        readings::check_server(&self.model, &self.stage.network, &self.dead)?;
        self.trail.follow(&self.model, &self.past, &self.stage.network)?;
        self.question(&[tick % 5 + 1, tick % self.model.setup.ids + 1], false)?;
        self.tally.count(&self.stage.network);
        self.model.end_tick();
        self.emitted.clear();
        Ok(())
    }

    /// Asks the host all that it can tell of these entities, and of the viewers.
    fn question(&mut self, ids: &[Id], is_settled: bool) -> Outcome {
        let ids = || ids.iter().copied().filter(|id| self.model.things.contains_key(id));
        ids().try_for_each(|id| readings::check_entity(&self.model, &mut self.stage.network, id))?;
        for (&seat, viewer) in &self.model.viewers {
            let (network, rules) = (&self.stage.network, Rules::new(&self.model, viewer));
            blame(seat, readings::check_viewer(&rules, network.world(), network.view(seat)))?;
            for id in ids() {
                let explanation = network.server.explain(network.view(seat).id(), self.stage.entity(id)?)?;
                blame(seat, explanations::check(&rules, id, &explanation, is_settled))?;
            }
        }
        Ok(())
    }

    fn judge(&mut self, seat: Seat) -> Outcome {
        let (network, config) = (&self.stage.network, &self.model.setup.config);
        let decisions = Decisions::read(network.world(), network.view(seat));
        let passes_always = config.interest.pass_rate == config.tick_rate;
        let had_pass = passes_always || (seat == SUBJECT && self.twin.network.server.stats().passes == 1);
        if had_pass {
            self.model.time_lingering(seat, network.now());
        }

        let viewer = &self.model.viewers[&seat];
        let rules = Rules::new(&self.model, viewer);
        decisions.check(&rules)?;
        if had_pass {
            decisions.check_pass(&rules, network.now())?;
        } else if seat == SUBJECT {
            decisions.check_between_passes(&rules)?;
            let has_arrived = viewer.pawn.is_some_and(|pawn| self.model.arrivals.contains(&pawn));
            let is_due = (self.ticks_without_pass + 1) * config.interest.pass_rate >= config.tick_rate;
            ensure!(!has_arrived && !is_due, "its pass is late");
        }
        if seat == SUBJECT {
            self.ticks_without_pass = if had_pass { 0 } else { self.ticks_without_pass + 1 };
        }
        self.watchers.get_mut(&seat).unwrap().watch_server(
            (network, seat),
            &rules,
            &decisions,
            &self.emitted,
        )?;

        let viewer = self.model.viewers.get_mut(&seat).unwrap();
        viewer.beyond_since.retain(|id, _| decisions.held.contains(id) && viewer.held.contains(id));
        (viewer.held, viewer.figures, viewer.markers) =
            (decisions.held, decisions.figures, decisions.markers);
        viewer.lost.clear();
        Ok(())
    }
}
