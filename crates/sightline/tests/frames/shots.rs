//! A rewind gives what the shooter drew, within 10 cm, and refuses what it did not draw.

use std::collections::BTreeMap;

use glam::DVec3;
use sightline::ViewerId;
use sightline::sim::Rig;

use crate::actor::{Actor, Sighting, TICK_RATE, Tier};
use crate::verdict::Verdict;

const TOLERANCE: f64 = 0.1;

/// Each shot is an input, and is judged against every actor, living or not.
#[derive(Default)]
pub(crate) struct Shots {
    pub(crate) verdict: Verdict,
    /// What was on screen, by input number.
    on_their_way: BTreeMap<u64, Vec<Option<Sighting>>>,
}

impl Shots {
    pub(crate) fn fire(&mut self, rig: &mut Rig, viewer: ViewerId, sightings: Vec<Option<Sighting>>) {
        if rig.client(viewer).render_time().is_some() {
            self.on_their_way.insert(rig.client_mut(viewer).send_input(&()).unwrap(), sightings);
        }
    }

    pub(crate) fn are_judged(&self) -> bool {
        self.on_their_way.is_empty()
    }

    pub(crate) fn judge(&mut self, rig: &mut Rig, viewer: ViewerId, actors: &[Actor]) {
        while !self.are_judged()
            && let Some(input) = rig.server_mut().viewer_mut(viewer).unwrap().next_input()
        {
            let sightings = self.on_their_way.remove(&input.number()).expect("each input comes once");
            let (server, tick, verdict) = (rig.server(), rig.world().tick(), &mut self.verdict);
            let oldest = tick as f64 - server.config().rewind_history * TICK_RATE;
            let view = server.viewer(viewer).unwrap();
            for (index, actor) in actors.iter().enumerate() {
                let sighting = sightings.get(index).copied().flatten();
                let rewound = server.rewind(viewer, actor.entity, input.render_time());
                let rewound = rewound.map(|pose| DVec3::from(pose.position));
                let describe = || {
                    let (name, time) = (&actor.name, input.render_time().ticks());
                    format!(
                        "after tick {tick}, {name} at render time {time:.2} is \
                         drawn as {sighting:.3?}, rewound to {rewound:.3?}"
                    )
                };
                let Some(Sighting { position, tier }) = sighting else {
                    verdict.count("shots at the undrawn", true);
                    verdict.count("shots at the undrawn but held", view.holds(actor.entity));
                    if rewound.is_ok() {
                        verdict.fault("hits on the undrawn", 0.0, describe);
                    }
                    continue;
                };
                let Tier::Replica { drawn_tick, interval, is_aboard } = tier else { continue };
                if drawn_tick < oldest && rewound.is_err() {
                    verdict.count("shots from before the history", true);
                    continue;
                }
                let is_alive = server.world().contains(actor.entity);
                verdict.count("shots", true);
                verdict.count("shots at the thinned", interval > 2);
                verdict.count("shots at passengers", is_aboard);
                verdict.count("shots at the despawned", !is_alive);
                verdict.count("shots at the hidden or departed", is_alive && !view.holds(actor.entity));
                verdict.count("shots under a budget", view.byte_budget() != 0);
                match rewound.as_ref().map(|it| it.distance(position)) {
                    Err(_) => verdict.fault("shots refused", 0.0, describe),
                    Ok(error) if error > TOLERANCE => {
                        verdict.fault("shots off", error, || format!("by {error:.2} m {}", describe()))
                    }
                    Ok(_) => {}
                }
            }
        }
    }
}
