//! Playing a script three times in step: on the engine, in the model, and as its twin without the secrets.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sightline::{AbilityHead, Channel, Entity, LeaveReason, Payload, Pose, Victim, ViewerRef};

use crate::decisions::Decisions;
use crate::listener::{Listener, News};
use crate::meter::Meter;
use crate::model::{Model, Viewer};
use crate::rules::{Rules, distance};
use crate::script::{Address, Audible, Edit, Id, Op, SUBJECT, Script, Seat, Setting};
use crate::stage::{Stage, head, hit, net_id};
use crate::{Outcome, rest, secrets};

/// Long enough for lingering to end, and for a pass after it.
const SHORTEST_REST: u32 = 60;
/// Long enough to repay any overdraft that a script runs up.
const LONGEST_REST: u32 = 30 * 120;

struct Trial<'a> {
    stage: Stage<'a>,
    /// The subject is its only viewer, so its count of passes tells when the subject has one.
    twin: Stage<'a>,
    model: Model<'a>,
    watchers: BTreeMap<Seat, (Listener, Meter)>,
    /// This tick's events, with the entities that their subject or caster, and their victim, then were.
    emitted: Vec<(Audible, [Option<Entity>; 2])>,
    /// Each net id's class and local pose, from each tick on which they changed.
    history: BTreeMap<Id, BTreeMap<u64, (u8, Pose)>>,
    /// Whether this tick has had any operation but a move.
    eventful: bool,
    ticks_without_pass: u32,
}

pub(crate) fn play(script: &Script) -> Outcome {
    let mut trial = Trial {
        stage: Stage::new(&script.setup)?,
        twin: Stage::new(&script.setup)?,
        model: Model::new(&script.setup),
        watchers: [(SUBJECT, Default::default())].into(),
        emitted: Vec::new(),
        history: BTreeMap::new(),
        eventful: true,
        ticks_without_pass: 0,
    };
    let play = || script.steps().chain([Op::Rest]).try_for_each(|op| trial.perform(&op));
    let outcome = catch_unwind(AssertUnwindSafe(play)).unwrap_or_else(|_| Err("it panics".into()));
    outcome.map_err(|complaint| format!("tick {}: {complaint}", trial.stage.rig.world().tick()).into())
}

fn payloads<'a>(stage: &'a Stage<'_>, seat: Seat) -> Vec<Payload<'a>> {
    stage.rig.server().payloads().filter(|payload| payload.viewer == stage.viewers[&seat]).collect()
}

fn blame(seat: Seat, outcome: Outcome) -> Outcome {
    outcome.map_err(|complaint| format!("viewer {seat}: {complaint}").into())
}

impl Trial<'_> {
    fn perform(&mut self, op: &Op) -> Outcome {
        let accepted = self.model.apply(op).is_some();
        let world_pose =
            |stage: &Stage<'_>, id| Outcome::Ok(stage.rig.world().world_pose(stage.entity(id)?)?);
        let reframed = self.model.reframed.drain(..).map(|id| Ok((id, world_pose(&self.stage, id)?)));
        let reframed = reframed.collect::<Outcome<Vec<_>>>()?;
        let answer = self.stage.perform(op);
        ensure!(answer.is_ok() == accepted, "{op:?} gives {answer:?}");
        if !accepted {
            return Ok(());
        }
        // The twin refuses whatever involves an entity or a value that it lacks.
        secrets::in_twin(op).map(|op| self.twin.perform(&op));
        for (id, before) in reframed {
            let jump = distance(before.position, world_pose(&self.stage, id)?.position);
            ensure!(jump < 1e-3, "{op:?} moves {id} by {jump} m");
            self.model.things.get_mut(&id).unwrap().pose =
                self.stage.rig.world().pose(self.stage.entity(id)?)?;
        }

        self.eventful |= !matches!(op, Op::Tick | Op::Entity(_, Edit::Step(..)));
        match *op {
            Op::Tick => self.tick()?,
            Op::Rest => self.rest()?,
            Op::Join(seat, _) => drop(self.watchers.insert(seat, Default::default())),
            Op::Quit(seat) => drop(self.watchers.remove(&seat)),
            Op::Viewer(seat, Setting::Input) => self.listener(seat).inputs_sent += 1,
            Op::Viewer(seat, Setting::Message(number)) => self.listener(seat).messages.push_back(number),
            Op::Emit(audible) => self.note(audible),
            _ => {}
        }
        // An event for one viewer is not for the next in its seat.
        if let Op::Quit(seat) = *op {
            self.emitted.retain(|it| !matches!(it.0, Audible::Event(Address::Viewer(to), ..) if to == seat));
        }
        Ok(())
    }

    fn listener(&mut self, seat: Seat) -> &mut Listener {
        &mut self.watchers.get_mut(&seat).unwrap().0
    }

    fn note(&mut self, audible: Audible) {
        let ids = match audible {
            Audible::Hit { caster, victim, .. } => [caster, victim],
            Audible::Event(Address::Observers(id), ..) => [Some(id), None],
            Audible::Event(..) => [None, None],
        };
        self.emitted.push((audible, ids.map(|id| self.stage.entity(id?).ok())));
    }

    fn tick(&mut self) -> Outcome {
        self.stage.rig.step()?;
        self.twin.rig.step()?;
        let (sent, twins) = (payloads(&self.stage, SUBJECT), payloads(&self.twin, SUBJECT));
        ensure!(sent == twins, "secrets leave a trace: {sent:?} with them, and {twins:?} without");
        while self.twin.rig.server_mut().viewer_mut(self.twin.viewers[&SUBJECT])?.next_input().is_some() {}

        let world = self.stage.rig.world();
        for (&id, thing) in &mut self.model.things {
            thing.range = world.applied_range(self.stage.entity(id)?)?;
            let past = self.history.entry(id).or_default();
            if past.values().next_back() != Some(&(thing.class, thing.pose)) {
                past.insert(world.tick(), (thing.class, thing.pose));
            }
        }
        for viewer in self.model.viewers.values_mut() {
            viewer.scope = viewer.pawn.map_or(viewer.scope, |pawn| self.model.things[&pawn].scope);
        }
        for seat in Vec::from_iter(self.watchers.keys().copied()) {
            blame(seat, self.judge(seat).and_then(|()| self.listen(seat)))?;
        }
        self.model.arrivals.clear();
        self.emitted.clear();
        self.eventful = false;
        Ok(())
    }

    fn judge(&mut self, seat: Seat) -> Outcome {
        let (rig, config) = (&self.stage.rig, &self.model.setup.config);
        let (host_view, now) = (rig.server().viewer(self.stage.viewers[&seat])?, rig.now());
        let decisions = Decisions::read(rig.world(), host_view);
        let passes_always = config.interest.pass_rate == config.tick_rate;
        let had_pass = passes_always || (seat == SUBJECT && self.twin.rig.server().stats().passes == 1);
        if had_pass {
            self.time_lingering(seat);
        }

        let (rig, viewer) = (&self.stage.rig, &self.model.viewers[&seat]);
        let rules = Rules::new(&self.model, viewer);
        decisions.check(&rules)?;
        if had_pass {
            decisions.check_pass(&rules, now)?;
        } else if seat == SUBJECT {
            decisions.check_between_passes(&rules)?;
            let has_arrived = viewer.pawn.is_some_and(|pawn| self.model.arrivals.contains(&pawn));
            let is_due = (self.ticks_without_pass + 1) * config.interest.pass_rate >= config.tick_rate;
            ensure!(!has_arrived && !is_due, "its pass is late");
        }
        if seat == SUBJECT {
            self.ticks_without_pass = if had_pass { 0 } else { self.ticks_without_pass + 1 };
        }

        let (listener, meter) = self.watchers.get_mut(&seat).unwrap();
        let host_view = rig.server().viewer(self.stage.viewers[&seat])?;
        decisions.entered.iter().for_each(|&id| listener.expect(News::Entered(id)));
        self.emitted.iter().for_each(|&emitted| announce(emitted, (seat, viewer, host_view), listener));
        decisions.left.iter().for_each(|&(id, reason)| listener.expect(News::Left(id, reason)));

        // An enter that could never fit the budget is an overdraft too.
        let is_small =
            |id| self.model.things[id].components.values().map(|it| it.1.len()).sum::<usize>() < 200;
        let only_enters = !self.eventful
            && decisions.left.is_empty()
            && !decisions.entered.is_empty()
            && decisions.entered.iter().all(is_small);
        meter.check(viewer, now, &payloads(&self.stage, seat), (!self.emitted.is_empty(), only_enters))?;

        let viewer = self.model.viewers.get_mut(&seat).unwrap();
        viewer.beyond_since.retain(|id, _| decisions.held.contains(id) && viewer.held.contains(id));
        (viewer.held, viewer.markers) = (decisions.held, decisions.markers);
        viewer.lost.clear();
        Ok(())
    }

    fn time_lingering(&mut self, seat: Seat) {
        let (viewer, now) = (&self.model.viewers[&seat], self.stage.rig.now());
        let rules = Rules::new(&self.model, viewer);
        let beyond = viewer.held.iter().copied().filter(|&id| rules.is_beyond(id));
        let clocks = beyond.map(|id| (id, viewer.beyond_since.get(&id).copied().unwrap_or(now))).collect();
        self.model.viewers.get_mut(&seat).unwrap().beyond_since = clocks;
    }

    /// However far behind a client is, each pose that it has was true on the tick that it says.
    fn listen(&mut self, seat: Seat) -> Outcome {
        let (viewer, (listener, _)) = (self.stage.viewers[&seat], self.watchers.get_mut(&seat).unwrap());
        listener.hear_client(self.stage.rig.client_mut(viewer))?;
        listener.hear_server(self.stage.rig.server_mut().viewer_mut(viewer)?)?;

        let client = self.stage.rig.client(viewer);
        let replicas = client.replicas().map(|it| (it.net_id(), it.latest_tick(), it.latest_local_pose()));
        let markers = client.markers().map(|it| (it.net_id(), it.latest_tick(), it.latest_pose()));
        for (net_id, tick, shown) in replicas.chain(markers) {
            let past = self.history[&net_id.get()].range(..=tick).next_back();
            let (_, &(class, truth)) = past.ok_or("a pose is older than its entity")?;
            let is_faithful = rest::is_faithful(shown, truth, &self.model.classes[usize::from(class)]);
            ensure!(is_faithful, "{net_id} was at {truth:?} on tick {tick}, and not at {shown:?}");
        }
        Ok(())
    }

    fn rest(&mut self) -> Outcome {
        (0..SHORTEST_REST).try_for_each(|_| self.tick())?;
        for _ in (SHORTEST_REST..LONGEST_REST).step_by(15) {
            if self.check_converged().is_ok() {
                return Ok(());
            }
            (0..15).try_for_each(|_| self.tick())?;
        }
        self.check_converged()
    }

    /// Another pass would change nothing, and every client has what its viewer holds.
    fn check_converged(&self) -> Outcome {
        rest::check_ranges(&self.model)?;
        let rig = &self.stage.rig;
        for (&seat, &id) in &self.stage.viewers {
            let rules = Rules::new(&self.model, &self.model.viewers[&seat]);
            let decisions = Decisions::read(rig.world(), rig.server().viewer(id)?);
            blame(seat, decisions.check_settled(&rules))?;
            blame(seat, self.watchers[&seat].0.check_all_arrived())?;
            blame(seat, rest::check_view(&rules, &decisions, rig.world(), rig.client(id)))?;
        }
        Ok(())
    }
}

/// Tells the listener of an event, if it is for its viewer, in the form in which that viewer may know it.
fn announce(
    (audible, entities): (Audible, [Option<Entity>; 2]),
    (seat, viewer, host_view): (Seat, &Viewer, ViewerRef<'_>),
    listener: &mut Listener,
) {
    let saw_its_end =
        |entity| host_view.left().iter().any(|it| it.entity == entity && it.reason == LeaveReason::Despawned);
    let [hears_first, hears_second] =
        entities.map(|it| it.is_some_and(|it| host_view.holds(it) || saw_its_end(it)));
    match audible {
        Audible::Hit { caster, victim, ability } if hears_first || hears_second => {
            let head = if hears_first { head(caster, ability) } else { AbilityHead::default() };
            let named = |id| if hears_second { Victim::Known(net_id(id)) } else { Victim::Unknown };
            listener.expect(News::Ability(hit(head, victim.map_or(Victim::None, named))));
        }
        Audible::Hit { .. } => {}
        Audible::Event(address, channel, number) => {
            let (is_for_it, subject) = match address {
                Address::Observers(id) => (hears_first, Some(id)),
                Address::Viewer(to) => (to == seat, None),
                Address::Player(player) => (viewer.player == Some(player), None),
                Address::Scope(scope) => (viewer.scope == scope, None),
            };
            match channel {
                _ if !is_for_it => {}
                Channel::Reliable => listener.expect(News::Event(subject, number)),
                Channel::Unreliable => listener.allow(subject, number),
            }
        }
    }
}
