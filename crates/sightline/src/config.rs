//! Every setting, with its default. Distances are in metres and times in seconds.

mod class;
mod reach;
mod validate;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::class::{Band, ClassConfig};
pub(crate) use self::class::{
    Class, ClassSight, UNLIMITED_RANGE, check_far_radius, check_range, far_period, range_for_host,
};
pub(crate) use self::reach::{Reach, Region};
pub(crate) use self::validate::{BYTES_PER_SECOND, DATAGRAM_SIZE, FAR_RATE};
use crate::pose::RotationForm;
use crate::simd::Simd;

/// Declares a table of settings, with each default beside its field.
macro_rules! settings {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

settings! {
    /// The settings of a [`Server`](crate::Server). Start from the default and change fields.
    Config {
        /// Ticks per second.
        tick_rate: u32 = 30,
        /// How far back a rewind can reach. 0 keeps no history.
        rewind_history: f64 = 1.0,
        /// Whether the game gets one of each client's inputs a tick, from a buffer that hides the link's jitter.
        pace_inputs: bool = false,
        /// Whether ticks produce payloads. A game with its own netcode turns this off, and reads decisions.
        payloads: bool = true,
        /// Whether viewers are served in parallel, on the caller's rayon pool. The output is the same.
        parallel: bool = true,
        /// The instruction set of the vector loops. The output is the same.
        simd: Simd = Simd::Auto,
        /// Makes assigned net ids repeatable, for tests. With 0 their order is secret, and new on every run.
        net_id_seed: u32 = 0,
        /// Who holds what.
        interest: InterestConfig = InterestConfig::default(),
        /// Who wins a place when a budget is full.
        relevance: RelevanceConfig = RelevanceConfig::default(),
        /// How often, and in how many bytes.
        streaming: StreamingConfig = StreamingConfig::default(),
        /// Shorter ranges in crowds.
        density: DensityConfig = DensityConfig::default(),
        /// Figures for everyone whom a viewer doesn't hold.
        crowd: CrowdConfig = CrowdConfig::default(),
        /// Markers for what is too far away to hold.
        far: FarConfig = FarConfig::default(),
        /// What walls cover, where a scope has any.
        sight: SightConfig = SightConfig::default(),
        /// Up to 255 classes, by name.
        classes: BTreeMap<String, ClassConfig> = BTreeMap::new(),
    }
}

settings! {
    /// Who holds what.
    InterestConfig {
        /// The range of entities without a class. Infinity is unlimited.
        radius: f64 = 120.0,
        /// How far beyond its range a held entity stays.
        exit_margin: f64 = 16.0,
        /// How long a held entity stays once it is beyond the exit margin.
        linger: f64 = 1.0,
        /// How many entities without a class one viewer holds. 0 is unlimited.
        budget: u32 = 200,
        /// Passes per viewer per second, and at most one per tick.
        pass_rate: u32 = 4,
        /// How far a camera hint may be from the pawn, or a spectator's from its first focus. 0 ignores hints.
        camera_reach: f64 = 60.0,
    }
}

settings! {
    /// Who wins a place when a budget is full.
    RelevanceConfig {
        /// For an entity that is fighting the viewer's pawn.
        fighting: f64 = 120.0,
        /// For an entity in the pawn's party.
        party: f64 = 60.0,
        /// For an entity in the pawn's guild.
        guild: f64 = 30.0,
        /// For an entity at distance zero, falling linearly to 0 at its range.
        nearness: f64 = 50.0,
        /// The share of its distance that counts against an entity that is already held.
        incumbent_distance: f64 = 0.9,
        /// Within this distance the viewer's target and party members are held whatever the budget.
        pin_radius: f64 = 100.0,
    }
}

settings! {
    /// How often, and in how many bytes.
    StreamingConfig {
        /// How many of a viewer's most relevant entities escape the cap interval. 0 is unlimited.
        full_rate_cap: u32 = 24,
        /// The interval of the rest, in ticks.
        cap_interval: u8 = 2,
        /// How many of a viewer's engaged entities stream at full rate. 0 is unlimited.
        engaged_full_rate_cap: u32 = 12,
        /// The interval of the other engaged entities, in ticks.
        overflow_interval: u8 = 2,
        /// The least radius within which entities are engaged.
        engagement_radius: f64 = 40.0,
        /// How far beyond a viewer's longest ability range entities are engaged.
        engagement_margin: f64 = 10.0,
        /// The greatest radius within which entities are engaged.
        max_engagement_radius: f64 = 100.0,
        /// The byte budget of each viewer, kept over any one second. 0 is unlimited.
        bytes_per_second: u32 = 0,
        /// The most enters that one viewer is sent in a tick. 0 is unlimited.
        enters_per_tick: u32 = 50,
        /// The largest datagram, in bytes.
        max_datagram_size: u32 = 1100,
        /// The step to which positions of entities without a class are rounded.
        precision: f64 = 1.0 / 64.0,
        /// How much of their rotation is replicated.
        rotation: RotationForm = RotationForm::Yaw,
        /// Their distance bands, nearest first.
        bands: Vec<Band> = Vec::new(),
    }
}

settings! {
    /// Shorter ranges in crowds.
    DensityConfig {
        /// Whether ranges shrink at all.
        enabled: bool = false,
        /// The distance within which an entity's neighbours are counted.
        radius: f64 = 40.0,
        /// With this many neighbours or fewer, an entity has its base range.
        sparse: u32 = 8,
        /// With this many or more, it has its shortest range.
        crowded: u32 = 40,
        /// The shortest range, as a share of the base range.
        min_share: f64 = 0.5,
        /// No range shrinks below this.
        min_range: f64 = 50.0,
        /// A new range is applied only when it differs from the present one by this much.
        min_change: f64 = 2.0,
    }
}

settings! {
    /// Figures for everyone whom a viewer doesn't hold.
    CrowdConfig {
        /// The crowd radius of entities without a class, up to 20,000. 0 is off.
        radius: f64 = 0.0,
        /// The most times a second that a figure is refreshed, from 0.1 to 30. A large crowd gets fewer.
        rate: f64 = 5.0,
        /// The step to which the positions of figures are rounded, from 0.0625 to 16.
        precision: f64 = 0.25,
    }
}

settings! {
    /// Markers for what is too far away to hold.
    FarConfig {
        /// The far radius of entities without a class. 0 is off.
        radius: f64 = 0.0,
        /// How many times a second their markers are refreshed, from 0.1 to 30.
        rate: f64 = 1.0,
        /// How many markers one viewer gets, nearest first.
        max_markers: u32 = 64,
    }
}

settings! {
    /// What walls cover, where a scope has any. Heights are above an entity's position.
    SightConfig {
        /// The height of a pawn's eye.
        eye: f64 = 1.6,
        /// How far from there the player's camera can be, as when it leans or is behind the shoulder.
        eye_radius: f64 = 0.0,
        /// The radius of a body, which is an upright cylinder.
        body_radius: f64 = 0.5,
        /// The height of its bottom.
        body_bottom: f64 = 0.0,
        /// The height of its top.
        body_top: f64 = 1.8,
        /// How fast an entity may set off, in metres a second. One that is seen to be faster gets up to three times this.
        speed: f64 = 8.0,
        /// The longest round trip that is looked ahead for. A cheat gains no more than this by feigning lag.
        max_latency: f64 = 0.4,
        /// Nothing within this distance of the eye is covered.
        hearing_radius: f64 = 0.0,
        /// Whether all of a team see what one of them does.
        team_vision: bool = false,
        /// For how long a client keeps a covered replica.
        memory: f64 = 30.0,
    }
}

impl Config {
    /// For a simulation: unless `net_id_seed` is set, it comes from the simulation's own seed.
    #[must_use]
    pub fn seeded(mut self, seed: u64) -> Self {
        if self.net_id_seed == 0 {
            self.net_id_seed = fastrand::Rng::with_seed(seed).u32(1..);
        }
        self
    }

    /// How many ticks back a rewind may ask.
    pub fn rewindable_ticks(&self) -> u64 {
        (self.rewind_history * f64::from(self.tick_rate)).ceil() as u64
    }
}

impl StreamingConfig {
    /// The engagement radius of a viewer whose longest ability has this range.
    pub(crate) fn engagement_radius_for(&self, ability_range: f64) -> f64 {
        self.engagement_radius.max(ability_range + self.engagement_margin).min(self.max_engagement_radius)
    }
}
