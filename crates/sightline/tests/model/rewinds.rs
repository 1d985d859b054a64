//! A rewind answers just when its viewer held the entity, with a place where that has been. That it is the very
//! place that was drawn takes a link that loses nothing, and is judged by the `frames` tests.

use std::collections::{BTreeMap, VecDeque};

use sightline::{Entity, Error, ServerTime};

use crate::Outcome;
use crate::model::Model;
use crate::network::Network;
use crate::past::Past;
use crate::script::{Id, SUBJECT, id_of};

/// How many ticks after its render time a client has news of.
const DELAY: usize = 2;

/// What the subject held on each tick, newest first.
#[derive(Default)]
pub(crate) struct Trail(VecDeque<BTreeMap<Entity, Id>>);

impl Trail {
    pub(crate) fn follow(&mut self, model: &Model<'_>, past: &Past, network: &Network) -> Outcome {
        let (world, subject, second) =
            (network.world(), network.view(SUBJECT), model.setup.config.tick_rate as usize);
        self.0.truncate(2 * second);
        self.0.push_front(subject.held().map(|it| (it, id_of(world.net_id(it).unwrap()))).collect());

        let (tick, ago) = (world.tick() as usize, (world.tick() % 97) as usize % (second + 3) + 1);
        let among = &self.0[tick % 7 * tick % self.0.len()];
        let Some((&quarry, &id)) = among.iter().nth(tick % among.len().max(1)) else { return Ok(()) };
        let answer = network.server.rewind(
            subject.id(),
            quarry,
            ServerTime::from_ticks((tick as f64 - ago as f64) + 0.3),
        );
        let was_held = self.0.get(ago.saturating_sub(DELAY)).is_some_and(|held| held.contains_key(&quarry));
        let is_right = match &answer {
            Ok(pose) => {
                was_held && ago <= second && (past.has_ridden(id) || past.reaches(model, id, pose.position))
            }
            Err(Error::NotHeld { .. } | Error::StaleEntity(_)) => !was_held,
            // A tiny budget can have the client draw from further back than is kept.
            Err(Error::OutsideHistory { time, .. }) => {
                ago > second || *time < tick as f64 - 4.0 * second as f64
            }
            Err(_) => false,
        };
        ensure!(is_right, "rewinding {id} by {ago} ticks gives {answer:?}");
        Ok(())
    }
}
