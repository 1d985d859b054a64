//! Cutting a failing script down to what makes it fail.

use std::time::{Duration, Instant};

use crate::script::{Op, Script};
use crate::tally::Tally;
use crate::trial;

/// A throng is slow to replay, and a longish script soon is worth more than the shortest much later.
const PATIENCE: Duration = Duration::from_secs(180);

struct Search {
    script: Script,
    complaint: String,
    began: Instant,
}

/// Returns the shortest failing script that it finds, and how that one fails.
pub(crate) fn shrink(script: Script, complaint: String) -> (Script, String) {
    let mut search = Search { script, complaint, began: Instant::now() };
    search.cut();
    // A march moves every entity, so it is spelled out only once few of them are left.
    let is_spawned =
        |id| search.script.ops.iter().any(|op| matches!(op, Op::Spawn(other, _) if *other == id));
    let ops =
        search.script.steps().filter(|op| !matches!(*op, Op::Entity(id, _) if !is_spawned(id))).collect();
    let marching = (search.script.clone(), search.complaint.clone());
    search.script.ops = ops;
    search.cut();
    if marching.0.ops.len() < search.script.ops.len() { marching } else { (search.script, search.complaint) }
}

impl Search {
    /// Drops ever shorter runs of operations, until no single one can go.
    fn cut(&mut self) {
        let mut run = self.script.ops.len().div_ceil(2).max(1);
        while self.began.elapsed() < PATIENCE {
            let before = self.script.ops.len();
            (0..before).step_by(run).rev().for_each(|start| self.try_without(start, run));
            if run == 1 && self.script.ops.len() == before {
                return;
            }
            run = run.div_ceil(2);
        }
    }

    fn try_without(&mut self, start: usize, run: usize) {
        let Script { setup, ops } = &self.script;
        let ops = ops[..start].iter().chain(ops.iter().skip(start + run)).cloned().collect();
        let shorter = Script { setup: setup.clone(), ops };
        if self.began.elapsed() < PATIENCE
            && let Err(failure) = trial::play(&shorter, &mut Tally::default())
        {
            (self.script, self.complaint) = (shorter, failure.to_string());
        }
    }
}
