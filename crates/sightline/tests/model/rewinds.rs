//! A rewind answers just when its client showed the entity, with a place where that has been. That it is the very
//! place that was drawn takes a link that loses nothing, and is judged by the `frames` tests.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sightline::{Entity, Error, ServerTime};

use crate::Outcome;
use crate::model::Model;
use crate::network::Network;
use crate::past::Past;
use crate::script::{Id, SUBJECT, id_of};

/// How many ticks after its render time a client has news of.
const DELAY: usize = 2;

#[derive(Default)]
pub(crate) struct Trail {
    /// What the subject held on each tick, newest first.
    held: VecDeque<BTreeMap<Entity, Id>>,
    /// Those that may have been shown at another time than the render time: at once, or behind it.
    off_time: BTreeSet<Entity>,
    has_had_budget: bool,
}

impl Trail {
    pub(crate) fn follow(&mut self, model: &Model<'_>, past: &Past, network: &Network) -> Outcome {
        let (world, subject, second) =
            (network.world(), network.view(SUBJECT), model.setup.config.tick_rate as usize);
        self.held.truncate(2 * second);
        self.held.push_front(subject.held().map(|it| (it, id_of(world.net_id(it).unwrap()))).collect());
        let is_slow = |&it: &Entity| subject.pace(it).is_some_and(|pace| pace.effective_interval() > 2);
        self.off_time.extend(subject.held().filter(is_slow).chain(subject.markers()).chain(subject.pawn()));
        self.has_had_budget |= subject.byte_budget() != 0;

        let (tick, ago) = (world.tick() as usize, (world.tick() % 97) as usize % (second + 3) + 1);
        let among = &self.held[tick % 7 * tick % self.held.len()];
        let Some((&quarry, &id)) = among.iter().nth(tick % among.len().max(1)) else { return Ok(()) };
        let answer = network.server.rewind(
            subject.id(),
            quarry,
            ServerTime::from_ticks((tick as f64 - ago as f64) + 0.3),
        );
        let was_held = |ago: usize| self.held.get(ago).is_some_and(|held| held.contains_key(&quarry));
        let was_heard_of = (ago.saturating_sub(DELAY)..self.held.len()).any(was_held);
        let is_off_time = self.has_had_budget || self.off_time.contains(&quarry) || past.has_ridden(id);
        let may_be_first_view = self.held.len() <= second + ago;
        let is_right = match &answer {
            Ok(pose) => {
                (was_held(ago) || (was_heard_of && (is_off_time || may_be_first_view)))
                    && ago <= second
                    && (past.has_ridden(id) || past.reaches(model, id, pose.position))
            }
            Err(Error::NotHeld { .. } | Error::StaleEntity(_)) => !was_held(ago) || is_off_time,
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
