//! The settings that differ from one kind of entity to another.

use serde::{Deserialize, Serialize};

use super::{Config, Reach};
use crate::error::{Error, Result};
use crate::pose::RotationForm;
use crate::wire::PoseFormat;

/// Stands in for an infinite range. It is longer than the world's diagonal, and being finite it lets
/// entities of unlimited range rank by distance like any others.
pub(crate) const UNLIMITED_RANGE: f64 = 1e9;

/// A class's settings. What is left as `None` is as for entities without a class.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ClassConfig {
    /// The range. Infinity is unlimited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// How many of this class one viewer holds, whatever else it holds. 0 is unlimited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<u32>,
    /// The step to which positions are rounded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    /// How much of the rotation is replicated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<RotationForm>,
    /// The distance bands, nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bands: Option<Vec<Band>>,
    /// The crowd radius. 0 is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crowd_radius: Option<f64>,
    /// The far radius. 0 is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub far_radius: Option<f64>,
    /// How many times a second markers are refreshed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub far_rate: Option<f64>,
    /// Whether walls can cover it. They can unless this is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walls: Option<bool>,
    /// The height of a pawn's eye.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<f64>,
    /// The radius of the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_radius: Option<f64>,
    /// The height of its bottom.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_bottom: Option<f64>,
    /// The height of its top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_top: Option<f64>,
    /// How fast it may set off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<f64>,
}

/// Entities farther away than `beyond` are sent once in every `interval` ticks, unless they are engaged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Band {
    /// Where the band begins, in metres.
    pub beyond: f64,
    /// Its distance interval, in ticks.
    pub interval: u8,
}

/// A class with every setting filled in.
#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) range: f64,
    pub(crate) budget: Option<usize>,
    pub(crate) format: PoseFormat,
    pub(crate) bands: Vec<Band>,
    pub(crate) crowd: Reach,
    pub(crate) far_radius: f64,
    pub(crate) far_rate: f64,
    pub(crate) sight: ClassSight,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClassSight {
    pub(crate) is_subject: bool,
    pub(crate) eye: f32,
    pub(crate) body_radius: f32,
    pub(crate) body_bottom: f32,
    pub(crate) body_top: f32,
    pub(crate) speed: f32,
}

impl Class {
    /// The classes of a valid config, by id.
    pub(crate) fn table(config: &Config) -> Vec<Self> {
        let named = config.classes.iter().map(|(name, class)| Self::resolve(name, class, config));
        [Self::resolve("", &ClassConfig::default(), config)].into_iter().chain(named).collect()
    }

    fn resolve(name: &str, class: &ClassConfig, config: &Config) -> Self {
        let budget = class.budget.unwrap_or(config.interest.budget);
        Self {
            name: name.to_owned(),
            range: class.radius.unwrap_or(config.interest.radius).min(UNLIMITED_RANGE),
            budget: (budget > 0).then_some(budget as usize),
            format: PoseFormat::new(
                class.precision.unwrap_or(config.streaming.precision),
                class.rotation.unwrap_or(config.streaming.rotation),
            ),
            bands: class.bands.as_ref().unwrap_or(&config.streaming.bands).clone(),
            crowd: Reach::new(class.crowd_radius.unwrap_or(config.crowd.radius)),
            far_radius: class.far_radius.unwrap_or(config.far.radius).min(UNLIMITED_RANGE),
            far_rate: class.far_rate.unwrap_or(config.far.rate),
            sight: ClassSight {
                is_subject: class.walls.unwrap_or(true),
                eye: class.eye.unwrap_or(config.sight.eye) as f32,
                body_radius: class.body_radius.unwrap_or(config.sight.body_radius) as f32,
                body_bottom: class.body_bottom.unwrap_or(config.sight.body_bottom) as f32,
                body_top: class.body_top.unwrap_or(config.sight.body_top) as f32,
                speed: class.speed.unwrap_or(config.sight.speed) as f32,
            },
        }
    }

    pub(crate) fn distance_interval(&self, distance_squared: f32) -> u8 {
        let passed = |band: &&Band| distance_squared > (band.beyond * band.beyond) as f32;
        self.bands.iter().take_while(passed).last().map_or(1, |band| band.interval)
    }
}

/// The ticks between refreshes of a marker.
pub(crate) fn far_period(rate: f64, tick_rate: u32) -> u16 {
    ((f64::from(tick_rate) / rate).round() as u16).max(1)
}

pub(crate) fn check_range(metres: f64) -> Result<f64> {
    Error::check_value("the range", metres, metres >= 0.001, "at least 0.001")?;
    Ok(metres.min(UNLIMITED_RANGE))
}

pub(crate) fn check_far_radius(metres: f64) -> Result<f64> {
    Error::check_value("the far radius", metres, metres >= 0.0, "0 (off) or more")?;
    Ok(metres.min(UNLIMITED_RANGE))
}

pub(crate) fn range_for_host(metres: f64) -> f64 {
    if metres >= UNLIMITED_RANGE { f64::INFINITY } else { metres }
}
