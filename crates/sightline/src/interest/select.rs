//! Choosing the best few of many keys, without sorting them.

use crate::simd::Kernels;
use crate::slots::{BLOCK, lanes};

/// Counting stops once this few keys are in doubt, and those are compared one by one.
const FEW: usize = 6;
/// Ties and clumps can defeat the guesses, and then everything left in doubt is compared.
const MAX_GUESSES: usize = 6;

#[derive(Debug, Default)]
pub(crate) struct Selector {
    /// The chosen positions, block by block.
    pub(crate) chosen: Vec<u64>,
    possible: Vec<u64>,
    /// Each is a key, as an integer of the same order, above its position.
    doubtful: Vec<i64>,
}

impl Selector {
    /// Chooses the `wanted` lowest finite keys, breaking ties by the lower `tiebreak`. If there were that many,
    /// returns a bound on the highest chosen.
    ///
    /// Keys are squared distances, which in a crowd are spread evenly. So interpolating guesses the
    /// cut-off well, and each guess is checked by a vector count.
    pub(crate) fn select<T: Ord>(
        &mut self,
        kernels: Kernels,
        keys: &[f32],
        wanted: usize,
        tiebreak: impl Fn(usize) -> T,
    ) -> Option<f32> {
        let total = kernels.count(keys, f32::MAX);
        if total <= wanted {
            kernels.at_most(keys, f32::MAX, &mut self.chosen);
            return (total == wanted).then(|| kernels.greatest(keys));
        }

        // Every key up to `low` is chosen, and none above `high`. Each comes with its count.
        let (mut low, mut high) = ((f32::NEG_INFINITY, 0), (kernels.greatest(keys), total));
        let mut guess = 0.0;
        for _ in 0..MAX_GUESSES {
            let count = kernels.count(keys, guess);
            *(if count <= wanted { &mut low } else { &mut high }) = (guess, count);
            if low.1 == wanted || high.1 - low.1 <= FEW || low.0 < 0.0 {
                break;
            }
            // Aiming a little past the cut-off closes in on it from the side that is still far.
            let past = if high.1 - wanted > wanted - low.1 { 2.0 } else { -2.0 };
            let share = ((wanted - low.1) as f32 + past) / (high.1 - low.1) as f32;
            guess = low.0 + (high.0 - low.0) * share.clamp(0.0, 1.0);
        }
        kernels.at_most(keys, low.0, &mut self.chosen);
        if low.1 == wanted {
            return Some(low.0);
        }

        kernels.at_most(keys, high.0, &mut self.possible);
        Some(self.settle_doubts(keys, wanted - low.1, tiebreak))
    }

    /// Chooses `left` more of the possible, and returns the highest key chosen.
    fn settle_doubts<T: Ord>(&mut self, keys: &[f32], left: usize, tiebreak: impl Fn(usize) -> T) -> f32 {
        self.doubtful.clear();
        // Room for the worst case, or a rare tie would allocate in a steady tick.
        self.doubtful.reserve(keys.len());
        for (block, (possible, chosen)) in self.possible.iter().zip(&self.chosen).enumerate() {
            for at in lanes(possible & !chosen).map(|lane| block * BLOCK + lane) {
                let bits = (keys[at] + 0.0).to_bits().cast_signed();
                self.doubtful.push(i64::from(bits ^ (bits >> 31 & i32::MAX)) << 32 | at as i64);
            }
        }
        let (key_of, position_of) = (|packed: i64| packed >> 32, |packed: i64| packed as u32 as usize);
        let (_, &mut last, others) = self.doubtful.select_nth_unstable(left - 1);
        // That is looked up only if a tie straddles the cut.
        if others.iter().any(|&other| key_of(other) == key_of(last)) {
            self.doubtful.select_nth_unstable_by_key(left - 1, |&it| (key_of(it), tiebreak(position_of(it))));
        }
        for at in self.doubtful[..left].iter().map(|&packed| position_of(packed)) {
            self.chosen[at / BLOCK] |= 1 << (at % BLOCK);
        }
        keys[position_of(last)]
    }
}
