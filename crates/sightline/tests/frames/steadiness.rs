//! On every frame, a steady mover is drawn at between half and one and a half times its speed.

use sightline::Config;
use sightline::sim::Rig;

use crate::actor::{Actor, Sighting, TICK_RATE, Tier};
use crate::verdict::Verdict;

/// The seconds that a client has to find its pace, after a pause or when a replica first appears.
const GRACE: f64 = 1.0;

pub(crate) struct Steadiness {
    pub(crate) verdict: Verdict,
    /// By how many metres a second rounding can change a speed on the ground.
    rounding: f64,
    /// A marker can't move before its second pose.
    marker_grace: f64,
    excused_until: f64,
    last_frame: f64,
    /// For each actor that the last frame drew, also the time from which it is judged.
    drawn: Vec<Option<(Sighting, f64)>>,
}

impl Steadiness {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            verdict: Verdict::default(),
            rounding: config.streaming.precision * 2.0_f64.sqrt() * TICK_RATE,
            marker_grace: GRACE + 1.0 / config.far.rate,
            excused_until: 0.0,
            last_frame: 0.0,
            drawn: Vec::new(),
        }
    }

    pub(crate) fn excuse_pause(&mut self, rig: &Rig, seconds: f64) {
        self.excused_until = self.excused_until.max(rig.now().as_secs_f64() + seconds + GRACE);
    }

    /// An actor that was hidden so briefly that it may never miss a frame appears anew all the same.
    pub(crate) fn excuse_return(&mut self, rig: &Rig, actor: usize) {
        if let Some(Some((_, judged_from))) = self.drawn.get_mut(actor) {
            *judged_from = rig.now().as_secs_f64().max(self.excused_until) + self.marker_grace;
        }
    }

    pub(crate) fn judge(&mut self, rig: &Rig, actors: &[Actor], sightings: &[Option<Sighting>]) {
        let (now, tick, verdict) = (rig.now().as_secs_f64(), rig.world().tick(), &mut self.verdict);
        let elapsed = now - std::mem::replace(&mut self.last_frame, now);
        let has_budget = rig.server().viewers().any(|view| view.byte_budget() != 0);
        self.drawn.resize(actors.len(), None);
        for ((actor, &sighting), drawn) in actors.iter().zip(sightings).zip(&mut self.drawn) {
            let (Some(is), Some((was, judged_from))) = (sighting, *drawn) else {
                let grace = |it: Sighting| if it.tier == Tier::Marker { self.marker_grace } else { GRACE };
                verdict.count("disappearances", drawn.is_some());
                *drawn = sighting.map(|it| (it, now + grace(it)));
                continue;
            };
            *drawn = Some((is, judged_from));
            if !actor.path.is_steady || now < judged_from.max(self.excused_until) || is_at_its_end(rig, actor)
            {
                continue;
            }
            count_step(verdict, was.tier, is.tier);
            verdict.count("steps under a budget", has_budget);
            let (truth, seen) =
                (actor.path.velocity(tick as f64 / TICK_RATE), (is.position - was.position) / elapsed);
            let ratio = (seen.length() / truth.length()).copysign(seen.dot(truth));
            if (ratio - 1.0).abs() > (self.rounding / truth.length()).max(0.5) {
                let (name, metres) = (&actor.name, is.position.distance(was.position));
                verdict.fault(if ratio < 1.0 { "steps too slow" } else { "steps too fast" }, (ratio - 1.0).abs(), || {
                    format!(
                        "at {now:.3} s, tick {tick}, {name} moves {metres:.3} m, {ratio:.2} times its speed, \
                         from {was:.3?} to {is:.3?}"
                    )
                });
            }
        }
    }
}

/// Whether it has left the view, and is drawn at its last pose until the tick on which it did.
fn is_at_its_end(rig: &Rig, actor: &Actor) -> bool {
    let mut former_holders = rig.server().viewers().filter(|view| !view.holds(actor.entity));
    former_holders.any(|view| {
        let replica = rig.client(view.id()).replica(actor.net_id);
        replica.is_some_and(|it| it.render_time().ticks() > it.latest_tick() as f64)
    })
}

fn count_step(verdict: &mut Verdict, was: Tier, is: Tier) {
    verdict.count("steps", true);
    match (was, is) {
        (
            Tier::Replica { interval: before, is_aboard: was_aboard, .. },
            Tier::Replica { interval, is_aboard, .. },
        ) => {
            verdict.count("changes of interval", interval != before);
            verdict.count("changes of carrier", is_aboard != was_aboard);
        }
        (Tier::Marker, Tier::Marker) => verdict.count("steps of markers", true),
        (Tier::Marker, _) => verdict.count("changes to a replica", true),
        (_, Tier::Marker) => verdict.count("changes to a marker", true),
    }
}
