//! Cutting a failing script down to what makes it fail.

use crate::script::{Op, Script};
use crate::trial;

/// Returns the shortest failing script that it finds, and how that one fails.
pub(crate) fn shrink(mut script: Script, mut complaint: String) -> (Script, String) {
    cut(&mut script, &mut complaint);
    script.ops = script.steps().collect();
    cut(&mut script, &mut complaint);
    (script, complaint)
}

/// Drops ever shorter runs of operations, until no single one can go.
fn cut(script: &mut Script, complaint: &mut String) {
    let mut run = script.ops.len().div_ceil(2).max(1);
    loop {
        let before = script.ops.len();
        for start in (0..before).step_by(run).rev() {
            let rest = script.ops.iter().skip(start + run);
            let ops: Vec<Op> = script.ops[..start].iter().chain(rest).cloned().collect();
            let shorter = Script { setup: script.setup.clone(), ops };
            if let Err(failure) = trial::play(&shorter) {
                (*script, *complaint) = (shorter, failure.to_string());
            }
        }
        if run == 1 && script.ops.len() == before {
            return;
        }
        run = run.div_ceil(2);
    }
}
