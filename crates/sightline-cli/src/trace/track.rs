//! A trace ready to play: when each entity exists, and where it is at any time.

use std::cmp::Ordering;
use std::f32::consts::{PI, TAU};
use std::ops::Range;

use glam::{DMat3, DVec3};
use sightline::Pose;

use super::options::{TraceOptions, Up};
use super::table::{Row, Table, quantile};
use crate::excerpt::quoted;

const SHORTEST_DEFAULT_GAP_SECONDS: f64 = 2.0;
/// Times are rounded to microseconds, so a sample this near to a tick is on it.
const ROUNDING_SECONDS: f64 = 1e-6;

pub(crate) struct Trace {
    /// One for each id, in order of first appearance, and never empty.
    pub(crate) tracks: Vec<Track>,
    pub(crate) classes: Vec<String>,
    /// Seconds from the earliest sample to the latest.
    pub(crate) duration: f64,
    /// From the file's coordinates to metres with y up.
    pub(crate) to_world: DMat3,
}

/// All that was recorded of one entity.
pub(crate) struct Track {
    pub(crate) id: String,
    /// In order of time, and never empty.
    pub(crate) lives: Vec<Life>,
}

/// A stretch of a track without a gap.
pub(crate) struct Life {
    /// In order of time, and never empty.
    samples: Vec<Sample>,
    /// The times of the first sample and the last, which are read too often to be fetched from those.
    start: f64,
    end: f64,
}

struct Sample {
    time: f64,
    position: DVec3,
    /// The yaw here, and how far it turns on the way to the next sample.
    yaw: f32,
    turn: f32,
    class: Option<u8>,
    team: u16,
}

impl Trace {
    /// Makes tracks of `table`, which are split where samples are more than `--gap` seconds apart.
    pub(super) fn assemble(table: Table, options: &TraceOptions) -> Self {
        let four_periods = || 4.0 * quantile(table.steps(), 0.5).unwrap_or(0.0);
        // Four rounded periods can fall short of the rounded sum of four.
        let gap = options.gap.unwrap_or_else(|| four_periods().max(SHORTEST_DEFAULT_GAP_SECONDS))
            + 4.0 * ROUNDING_SECONDS;
        let lives = |rows: &[Row]| rows.chunk_by(|a, b| b.time - a.time <= gap).map(Life::new).collect();
        let tracks =
            table.entities().zip(&table.ids).map(|(rows, id)| Track { id: id.clone(), lives: lives(rows) });
        let mut tracks: Vec<Track> = tracks.collect();
        tracks.sort_by(|a, b| {
            a.lives[0].start.total_cmp(&b.lives[0].start).then_with(|| id_order(&a.id, &b.id))
        });
        let duration = table.rows.iter().map(Row::micros).max().unwrap_or(0) as f64 / 1e6;
        let [y, z] = if options.up == Some(Up::Z) { [DVec3::Z, DVec3::Y] } else { [DVec3::Y, DVec3::Z] };
        let to_world =
            DMat3::from_cols(DVec3::X, y, z) * table.scales.axes[0].and_then(|x| x.metres).unwrap_or(1.0);
        Self { tracks, classes: table.classes.into_iter().collect(), duration, to_world }
    }

    /// The number of ticks from time 0 to the latest sample, both included.
    pub(crate) fn ticks(&self, tick_rate: u32) -> u64 {
        ticks_between(0.0, self.duration, tick_rate).end
    }

    /// The longest side of the box that holds every sample, in metres.
    pub(crate) fn extent(&self) -> f64 {
        let samples = self.tracks.iter().flat_map(|track| &track.lives).flat_map(|life| &life.samples);
        let (low, high) = samples.fold((DVec3::MAX, DVec3::MIN), |(low, high), sample| {
            (low.min(sample.position), high.max(sample.position))
        });
        (high - low).max_element()
    }

    /// The index of the track with this id.
    pub(crate) fn find(&self, id: &str) -> Result<usize, String> {
        let index = self.tracks.iter().position(|track| track.id == id);
        index.ok_or_else(|| {
            format!("the trace has no id {}; its first is {}", quoted(id), quoted(&self.tracks[0].id))
        })
    }
}

impl Track {
    /// The life that `time` falls in, or else the last one before it.
    pub(crate) fn life_at(&self, time: f64) -> &Life {
        let later = self.lives.partition_point(|life| life.start <= time + ROUNDING_SECONDS);
        &self.lives[later.saturating_sub(1)]
    }
}

impl Life {
    fn new(rows: &[Row]) -> Self {
        let heading = |pair: &[Row]| {
            let step = pair[1].position - pair[0].position;
            (step.x != 0.0 || step.z != 0.0).then(|| step.x.atan2(step.z) as f32)
        };
        // An entity at rest faces the way that it last went, or at the start the way that it will go.
        let mut facing = rows.windows(2).find_map(heading).unwrap_or(0.0);
        let mut class = rows.iter().find_map(|row| row.class);
        let mut team = rows.iter().find_map(|row| row.team).unwrap_or(0);
        let samples = rows.iter().enumerate().map(|(index, row)| {
            (class, team) = (row.class.or(class), row.team.unwrap_or(team));
            let pair = rows.get(index..index + 2);
            facing = row.yaw.or_else(|| heading(pair?)).unwrap_or(facing);
            let next_yaw = row.yaw.and(pair).and_then(|pair| pair[1].yaw);
            let turn = next_yaw.map_or(0.0, |next| (next - facing + PI).rem_euclid(TAU) - PI);
            Sample { time: row.micros() as f64 / 1e6, position: row.position, yaw: facing, turn, class, team }
        });
        let samples: Vec<Sample> = samples.collect();
        Self { start: samples[0].time, end: samples[samples.len() - 1].time, samples }
    }

    /// The ticks on which the entity exists. There are none if it comes and goes between two.
    pub(crate) fn ticks(&self, tick_rate: u32) -> Range<u64> {
        ticks_between(self.start, self.end, tick_rate)
    }

    /// An index into [`Trace::classes`]: the last that is named up to `time`, or else the first.
    pub(crate) fn class_at(&self, time: f64) -> Option<usize> {
        self.samples[self.sample_after(time).saturating_sub(1)].class.map(usize::from)
    }

    /// As for the class. 0 is none.
    pub(crate) fn team_at(&self, time: f64) -> u16 {
        self.samples[self.sample_after(time).saturating_sub(1)].team
    }

    fn sample_after(&self, time: f64) -> usize {
        let is_past = |sample: &Sample| sample.time <= time + ROUNDING_SECONDS;
        // Most recordings are evenly spaced, and in a large one every step of a search misses the cache.
        let share = (time + 2.0 * ROUNDING_SECONDS - self.start) / (self.end - self.start);
        let guess = (share * (self.samples.len() - 1) as f64) as usize;
        match self.samples.get(guess..) {
            Some([from, to, ..]) if is_past(from) && !is_past(to) => guess + 1,
            _ => self.samples.partition_point(is_past),
        }
    }

    /// The pose at `time`, which outside the life is that of its nearer end.
    pub(crate) fn pose_at(&self, time: f64) -> Pose {
        let next = self.sample_after(time);
        let from = &self.samples[next.saturating_sub(1)];
        let (position, yaw) = match self.samples.get(next) {
            Some(to) if time > from.time + ROUNDING_SECONDS => {
                let share = (time - from.time) / (to.time - from.time);
                (from.position + (to.position - from.position) * share, from.yaw + from.turn * share as f32)
            }
            _ => (from.position, from.yaw),
        };
        Pose::at(position.into()).with_yaw(yaw)
    }
}

fn ticks_between(start: f64, end: f64, tick_rate: u32) -> Range<u64> {
    let tick_rate = f64::from(tick_rate);
    let first = ((start - ROUNDING_SECONDS) * tick_rate).ceil() as u64;
    let last = ((end + ROUNDING_SECONDS) * tick_rate).floor() as u64;
    first..last + 1
}

/// Orders ids as people count, so that 9, 9.0 and car9 come before 10, 10.0 and car10.
fn id_order(a: &str, b: &str) -> Ordering {
    fn parts(id: &str) -> (&str, f64) {
        let stem = id.trim_end_matches(|letter: char| letter.is_ascii_digit());
        id.parse().map_or_else(|_| (stem, id[stem.len()..].parse().unwrap_or(0.0)), |number| ("", number))
    }
    let ((a_stem, a_number), (b_stem, b_number)) = (parts(a), parts(b));
    a_stem.cmp(b_stem).then(a_number.total_cmp(&b_number)).then(a.cmp(b))
}
