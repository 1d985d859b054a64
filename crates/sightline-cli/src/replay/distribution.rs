//! Quantiles and averages, in memory that doesn't grow with the number of values.

use hdrhistogram::Histogram;

/// Values from 0 up, kept to three digits.
pub(super) struct Distribution {
    steps: Histogram<u64>,
    steps_per_unit: f64,
}

impl Distribution {
    /// Values are rounded to one part in `steps_per_unit`.
    pub(super) fn new(steps_per_unit: f64) -> Self {
        let steps = Histogram::new(3).expect("three digits are within the histogram's range");
        Self { steps, steps_per_unit }
    }

    pub(super) fn add(&mut self, value: f64) {
        self.steps.record((value * self.steps_per_unit).round() as u64).expect("the histogram grows to fit");
    }

    /// 0 if there are no values.
    pub(super) fn quantile(&self, share: f64) -> f64 {
        self.steps.value_at_quantile(share) as f64 / self.steps_per_unit
    }

    /// A chart's point: the median, and the quantile at `share`.
    pub(super) fn median_and(&self, share: f64) -> Option<[f32; 2]> {
        (!self.steps.is_empty()).then(|| [0.5, share].map(|share| self.quantile(share) as f32))
    }
}

/// Counts, such as one for each client on each tick.
#[derive(Default)]
pub(super) struct Counts {
    number: u64,
    sum: u64,
    /// The least and the most.
    range: Option<[u64; 2]>,
}

impl Counts {
    pub(super) fn add(&mut self, count: usize) {
        let count = count as u64;
        let [least, most] = self.range.unwrap_or([count; 2]);
        let range = Some([least.min(count), most.max(count)]);
        *self = Self { number: self.number + 1, sum: self.sum + count, range };
    }

    pub(super) fn mean(&self) -> f64 {
        ratio(self.sum, self.number)
    }

    pub(super) fn mean_and_least(&self) -> Option<[f32; 2]> {
        self.range.map(|[least, _]| [self.mean() as f32, least as f32])
    }

    pub(super) fn mean_and_most(&self) -> Option<[f32; 2]> {
        self.range.map(|[_, most]| [self.mean() as f32, most as f32])
    }
}

/// 0 where there is nothing to divide by, so that every result is a number.
pub(super) fn ratio(sum: u64, count: u64) -> f64 {
    if count == 0 { 0.0 } else { sum as f64 / count as f64 }
}
