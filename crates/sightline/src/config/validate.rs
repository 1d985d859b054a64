//! The range of every setting.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Band, ClassConfig, Config, SightConfig};
use crate::error::{Error, Number, Result};
use crate::pose::WORLD_EXTENT;
use crate::wire::{self, MAX_CLASS_NAME, MAX_DATAGRAM_SIZE, MAX_MARKERS, MAX_TICK_RATE, PRECISION};

/// Below 100 bytes a second, not even one pose fits beside the headers.
pub(crate) const BYTES_PER_SECOND: RangeInclusive<u32> = 100..=u32::MAX;
pub(crate) const DATAGRAM_SIZE: RangeInclusive<u32> = 512..=MAX_DATAGRAM_SIZE as u32;
const DISTANCE: RangeInclusive<f64> = 0.0..=WORLD_EXTENT;
/// Regions grow with the radius, and a page has to hold any two places in one.
const CROWD_RADIUS: RangeInclusive<f64> = 0.0..=20_000.0;
const HEIGHT: RangeInclusive<f64> = -1_000.0..=1_000.0;
const WEIGHT: RangeInclusive<f64> = 0.0..=1e6;
pub(crate) const FAR_RATE: RangeInclusive<f64> = 0.1..=30.0;
const INTERVAL: RangeInclusive<u8> = 1..=u8::MAX;

impl Config {
    /// Checks every setting, and names the first key whose value is senseless.
    pub fn validate(&self) -> Result<()> {
        let Self { interest, relevance, streaming, density, crowd, far, sight, .. } = self;
        within("tick_rate", self.tick_rate, 1..=MAX_TICK_RATE)?;
        within("rewind_history", self.rewind_history, 0.0..=10.0)?;
        require("simd", self.simd, self.simd.is_available(), "an instruction set that this processor has")?;

        range("interest.radius", interest.radius)?;
        within("interest.exit_margin", interest.exit_margin, DISTANCE)?;
        within("interest.linger", interest.linger, 0.0..=86_400.0)?;
        within("interest.pass_rate", interest.pass_rate, 1..=MAX_TICK_RATE)?;
        within("interest.camera_reach", interest.camera_reach, DISTANCE)?;

        within("relevance.fighting", relevance.fighting, WEIGHT)?;
        within("relevance.party", relevance.party, WEIGHT)?;
        within("relevance.guild", relevance.guild, WEIGHT)?;
        within("relevance.nearness", relevance.nearness, 0.001..=*WEIGHT.end())?;
        within("relevance.incumbent_distance", relevance.incumbent_distance, 0.1..=1.0)?;
        within("relevance.pin_radius", relevance.pin_radius, DISTANCE)?;

        within("streaming.cap_interval", streaming.cap_interval, INTERVAL)?;
        within("streaming.overflow_interval", streaming.overflow_interval, INTERVAL)?;
        within("streaming.engagement_radius", streaming.engagement_radius, DISTANCE)?;
        within("streaming.engagement_margin", streaming.engagement_margin, DISTANCE)?;
        within("streaming.max_engagement_radius", streaming.max_engagement_radius, DISTANCE)?;
        let bytes = streaming.bytes_per_second;
        let workable = bytes == 0 || BYTES_PER_SECOND.contains(&bytes);
        require("streaming.bytes_per_second", bytes, workable, "0 (unlimited) or at least 100")?;
        within("streaming.max_datagram_size", streaming.max_datagram_size, DATAGRAM_SIZE)?;
        within("streaming.precision", streaming.precision, PRECISION)?;
        bands("streaming.bands", &streaming.bands)?;

        within("density.radius", density.radius, DISTANCE)?;
        let ordered = density.crowded > density.sparse;
        require("density.crowded", density.crowded, ordered, "more than \"density.sparse\"")?;
        within("density.min_share", density.min_share, 0.01..=1.0)?;
        within("density.min_range", density.min_range, DISTANCE)?;
        within("density.min_change", density.min_change, DISTANCE)?;

        within("crowd.radius", crowd.radius, CROWD_RADIUS)?;
        within("crowd.rate", crowd.rate, FAR_RATE)?;
        within("crowd.precision", crowd.precision, wire::crowd::PRECISION)?;

        far_radius("far.radius", far.radius)?;
        within("far.rate", far.rate, FAR_RATE)?;
        within("far.max_markers", far.max_markers, 1..=MAX_MARKERS)?;

        body("sight", &ClassConfig::default(), sight)?;
        within("sight.eye_radius", sight.eye_radius, 0.0..=*HEIGHT.end())?;
        within("sight.max_latency", sight.max_latency, 0.0..=10.0)?;
        within("sight.hearing_radius", sight.hearing_radius, DISTANCE)?;
        within("sight.memory", sight.memory, 0.0..=86_400.0)?;

        let count = self.classes.len();
        require("classes", format_args!("{count} classes"), count <= u8::MAX.into(), "at most 255")?;
        self.classes.iter().try_for_each(|(name, settings)| {
            class(name, settings).and_then(|()| body(&format!("classes.{name}"), settings, sight))
        })
    }
}

fn body(table: &str, class: &ClassConfig, usual: &SightConfig) -> Result<()> {
    let key = |field: &str| format!("{table}.{field}");
    let (bottom, top) =
        (class.body_bottom.unwrap_or(usual.body_bottom), class.body_top.unwrap_or(usual.body_top));
    within(&key("eye"), class.eye.unwrap_or(usual.eye), HEIGHT)?;
    within(&key("body_radius"), class.body_radius.unwrap_or(usual.body_radius), 0.0..=*HEIGHT.end())?;
    within(&key("body_bottom"), bottom, HEIGHT)?;
    within(&key("body_top"), top, HEIGHT)?;
    require(
        &key("body_top"),
        Number(top),
        top >= bottom,
        format_args!("no lower than the body's bottom, {bottom}"),
    )?;
    within(&key("speed"), class.speed.unwrap_or(usual.speed), 0.0..=10_000.0)
}

fn class(name: &str, class: &ClassConfig) -> Result<()> {
    let fits = (1..=MAX_CLASS_NAME).contains(&name.len());
    require("classes", format_args!("given the name \"{name:.80}\""), fits, "given names of 1 to 64 bytes")?;
    let key = |field: &str| format!("classes.{name}.{field}");
    class.radius.map_or(Ok(()), |value| range(&key("radius"), value))?;
    class.precision.map_or(Ok(()), |value| within(&key("precision"), value, PRECISION))?;
    class.bands.as_ref().map_or(Ok(()), |value| bands(&key("bands"), value))?;
    class.crowd_radius.map_or(Ok(()), |value| within(&key("crowd_radius"), value, CROWD_RADIUS))?;
    class.far_radius.map_or(Ok(()), |value| far_radius(&key("far_radius"), value))?;
    class.far_rate.map_or(Ok(()), |value| within(&key("far_rate"), value, FAR_RATE))
}

fn range(key: &str, metres: f64) -> Result<()> {
    require(key, Number(metres), metres >= 0.001, "at least 0.001, or inf for unlimited")
}

fn far_radius(key: &str, metres: f64) -> Result<()> {
    require(key, Number(metres), metres >= 0.0, "0 (off) or more")
}

fn bands(key: &str, bands: &[Band]) -> Result<()> {
    for band in bands {
        within(&format!("{key}.beyond"), band.beyond, DISTANCE)?;
        within(&format!("{key}.interval"), band.interval, INTERVAL)?;
    }
    let ordered = bands.is_sorted_by(|near, far| near.beyond < far.beyond);
    require(key, "out of order", ordered, "listed nearest first")
}

fn within<T: Copy + Into<f64>>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    let [value, least, most] = [value, *range.start(), *range.end()].map(T::into);
    require(key, Number(value), (least..=most).contains(&value), format_args!("from {least} to {most}"))
}

fn require(key: &str, value: impl Display, ok: bool, expected: impl Display) -> Result<()> {
    if ok {
        return Ok(());
    }
    Err(Error::Setting { key: key.to_owned(), value: value.to_string(), expected: expected.to_string() })
}
