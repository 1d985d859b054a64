//! A mesh's settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use sightline::{Config, On, Pose, Scope, Walls, World};

use crate::error::{Error, Result};
use crate::id::Zone;

/// The version of the messages between nodes. A mesh refuses a node with any other.
const MESH_VERSION: u32 = 2;

/// A class with a longer range than this doesn't widen every subscription.
const LONG_RANGE: f64 = 256.0;

/// The settings of a worker or a gateway, with distances in metres. Start from [`new`](Self::new) and change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshConfig {
    /// The settings that a lone server would have.
    pub engine: Config,
    /// The levels, as for [`World::set_walls`] (none). Gateways must all have the same. A worker needs none, and one that
    /// has some refuses nodes with others.
    pub walls: BTreeMap<On, Walls>,
    /// The side of a zone's tile (512).
    pub zone_size: f64,
    /// The x and z at which four tiles meet (0, 0).
    pub zone_origin: [f64; 2],
    /// The scopes that are cut into tiles (the public one). Any other scope is one zone.
    pub tiled_scopes: Vec<Scope>,
    /// Zones that workers keep placed although nobody is there (none).
    pub standing_zones: Vec<Zone>,
    /// How far an entity goes past its worker's border before it is handed over (8).
    pub handover_margin: f64,
    /// How far past its border a worker sees ghosts (64).
    pub ghost_reach: f64,
    /// How far past what its viewers scan a gateway subscribes (32).
    pub subscription_margin: f64,
    /// How long a gateway keeps a subscription that it no longer needs (3 s).
    pub subscription_linger: Duration,
    /// How long a worker keeps a player whose gateway has gone (10 s).
    pub grace_time: Duration,
    /// How long a gateway lets a joining player wait for the workers, before it refuses it (9 s).
    pub join_time: Duration,
    /// Whether the game relies on an authorization callback, which every gateway must then have (no).
    pub needs_authorizer: bool,
    /// Whether a worker keeps a checkpoint on another, from which it is restored if it dies (yes).
    pub checkpoints: bool,
    /// The share of its time that a worker must spend before it gives work to others, and divides zones for that
    /// (0.25). With infinity, it never does.
    pub hot_load: f64,
}

impl MeshConfig {
    /// The defaults, around a game's engine settings.
    pub fn new(engine: Config) -> Self {
        Self {
            engine,
            walls: BTreeMap::new(),
            zone_size: 512.0,
            zone_origin: [0.0; 2],
            tiled_scopes: vec![Scope::PUBLIC],
            standing_zones: Vec::new(),
            handover_margin: 8.0,
            ghost_reach: 64.0,
            subscription_margin: 32.0,
            subscription_linger: Duration::from_secs(3),
            grace_time: Duration::from_secs(10),
            join_time: Duration::from_secs(9),
            needs_authorizer: false,
            checkpoints: true,
            hot_load: 0.25,
        }
    }

    /// The zone that a position is in.
    pub fn zone_at(&self, scope: Scope, [x, _, z]: [f64; 3]) -> Zone {
        let offsets = [x - self.zone_origin[0], z - self.zone_origin[1]];
        let tile = offsets.map(|axis| (axis / self.zone_size).floor() as i32);
        Zone { scope, tile: self.tiled_scopes.contains(&scope).then_some(tile) }
    }

    /// The lowest and the highest x and z of a tile, or `None` for a whole scope.
    pub fn bounds(&self, zone: Zone) -> Option<[[f64; 2]; 2]> {
        let corner = |tile: [i32; 2], step: f64| {
            [0, 1].map(|axis| self.zone_origin[axis] + (f64::from(tile[axis]) + step) * self.zone_size)
        };
        zone.tile.map(|tile| [corner(tile, 0.0), corner(tile, 1.0)])
    }

    /// Refuses a senseless value, and names it.
    pub fn validate(&self) -> Result<()> {
        self.engine.validate()?;
        let check = |key, value: f64, allowed: RangeInclusive<f64>, expected| {
            let refusal = || Error::Setting { key, value: value.to_string(), expected };
            allowed.contains(&value).then_some(()).ok_or_else(refusal)
        };
        let (half_zone, linger) = (self.zone_size / 2.0, self.subscription_linger.as_secs_f64());
        check("zone_size", self.zone_size, 16.0..=1e7, "from 16 to 10,000,000")?;
        check("handover_margin", self.handover_margin, 0.0..=half_zone, "from 0 to half a zone")?;
        check("ghost_reach", self.ghost_reach, 0.0..=1000.0, "from 0 to 1,000")?;
        check("subscription_margin", self.subscription_margin, 0.0..=1000.0, "from 0 to 1,000")?;
        check("subscription_linger", linger, 0.0..=3600.0, "from 0 to 3,600 seconds")?;
        check("grace_time", self.grace_time.as_secs_f64(), 0.0..=3600.0, "from 0 to 3,600 seconds")?;
        check("join_time", self.join_time.as_secs_f64(), 1.0..=3600.0, "from 1 to 3,600 seconds")?;
        check("hot_load", self.hot_load, 0.01..=f64::INFINITY, "0.01 or more")?;
        for axis in self.zone_origin {
            check("zone_origin", axis, -1e7..=1e7, "within 10,000,000 of 0")?;
        }
        self.standing_zones.iter().find(|&&zone| !self.has_zone(zone)).map_or(Ok(()), |zone| {
            let expected = "tiles of the tiled scopes, or the whole of others";
            Err(Error::Setting { key: "standing_zones", value: format!("{zone:?}"), expected })
        })
    }

    pub(crate) fn set_walls_in(&self, world: &mut World) {
        self.walls.iter().for_each(|(&on, walls)| world.set_walls(on, Some(walls.clone())));
    }

    /// Walls that only a worker's world had would hide nothing.
    pub(crate) fn check_walls_of(&self, world: &World) -> Result<()> {
        world.levels().find(|&(on, walls)| self.walls.get(&on) != Some(walls)).map_or(Ok(()), |(on, _)| {
            let expected = "given in the mesh's settings, from which the gateways take them";
            Err(Error::Setting {
                key: "walls",
                value: format!("set on {on:?} in a worker's world"),
                expected,
            })
        })
    }

    /// The levels, in the words of a refusal.
    pub(crate) fn walls_term(&self) -> String {
        let digests = Vec::from_iter(self.walls.iter().map(|(on, walls)| (on, walls.digest())));
        let triangles: usize = self.walls.values().map(Walls::triangles).sum();
        format!("{triangles} triangles ({})", fingerprint(format!("{digests:?}").as_bytes()))
    }

    /// Whether a position can be in it.
    pub(crate) fn has_zone(&self, zone: Zone) -> bool {
        zone.tile.is_some() == self.tiled_scopes.contains(&zone.scope)
    }

    /// The state that begins when this zone is populated, and where its keepers stand. That of a tiled scope, and the
    /// world's, is with the tile that has the origin. They stand in its middle, so that they keep it from being released.
    pub(crate) fn keepers_of(&self, zone: Zone) -> impl Iterator<Item = (On, Pose)> {
        let middle = |[low, high]: [[f64; 2]; 2]| [(low[0] + high[0]) / 2.0, 0.0, (low[1] + high[1]) / 2.0];
        let pose = Pose::at(self.bounds(zone).map_or([0.0; 3], middle));
        let is_here = move |on: &On| self.zone_at(on.scope(), [0.0; 3]) == zone;
        [On::World, On::Scope(zone.scope)].into_iter().filter(is_here).map(move |on| (on, pose))
    }

    /// Entities of this range or less reach a gateway through the regions that it subscribes to.
    pub(crate) fn regional_range(&self) -> f64 {
        let ranges = self.engine.classes.values().filter_map(|class| class.radius);
        let least = self.engine.interest.radius.max(self.engine.relevance.pin_radius);
        ranges.filter(|&range| range <= LONG_RANGE).fold(least, f64::max)
    }

    /// The number of the tick that `now` falls in, which is the same on every node.
    pub(crate) fn tick_at(&self, now: Duration) -> u64 {
        (now.as_secs_f64() * f64::from(self.engine.tick_rate) + 0.01) as u64
    }

    /// What every node of a mesh must agree on, by name.
    pub(crate) fn terms(&self) -> BTreeMap<String, String> {
        let Config { tick_rate, interest, classes, relevance, streaming, far, crowd, sight, .. } =
            &self.engine;
        let names: Vec<_> = classes.keys().map(String::as_str).collect();
        let unnamed = (interest.radius, streaming.precision, streaming.rotation, far.radius, far.rate);
        let table = postcard::to_allocvec(&(classes, unnamed)).unwrap_or_default();
        // The table's encoding skips what is unset, so it can't tell one of a class's radii from another.
        let shapes = format!("{:?}", Vec::from_iter(classes.values()));
        let own_radii =
            classes.iter().filter_map(|(name, class)| Some(format!(" ({name}: {})", class.crowd_radius?)));
        let terms = [
            ("version", MESH_VERSION.to_string()),
            ("class table", format!("[{}] ({})", names.join(", "), fingerprint(&table))),
            ("crowd radius", crowd.radius.to_string() + &own_radii.collect::<String>()),
            ("shape of the classes", fingerprint(shapes.as_bytes())),
            ("crowd rate", crowd.rate.to_string()),
            ("crowd precision", crowd.precision.to_string()),
            ("table of sight settings", format!("{sight:?}")),
            ("tick rate", tick_rate.to_string()),
            ("exit margin", interest.exit_margin.to_string()),
            ("linger time", interest.linger.to_string()),
            ("pin radius", relevance.pin_radius.to_string()),
            ("zone size", self.zone_size.to_string()),
            ("zone origin", format!("{:?}", self.zone_origin)),
            ("list of tiled scopes", format!("{:?}", self.tiled_scopes)),
        ];
        terms.into_iter().map(|(what, value)| (what.to_owned(), value)).collect()
    }
}

/// Enough of a hash to tell two things apart in a message.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, bytes);
    hash.as_ref()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
