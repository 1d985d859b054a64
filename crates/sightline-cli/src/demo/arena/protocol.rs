//! What the arena and its clients say to each other. The page has the other end, in `protocol.js`.

use std::f64::consts::TAU;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{AttributeId, Component, ComponentSpec, Entity, Result, World};

pub(super) const HEALTH: AttributeId = AttributeId(1);
/// 1 while the shield is up.
pub(super) const SHIELD: AttributeId = AttributeId(2);
/// How many others the player has knocked out. Only its own client is told, unless it is among the best.
pub(in crate::demo) const KNOCKOUTS: AttributeId = AttributeId(3);
/// A soldier's [`Look`], for its replicas.
pub(super) const LOOK: AttributeId = AttributeId(4);

// A bolt's impact is told as one of these abilities, which says what it has done.
pub(in crate::demo) const BOLT: u64 = 1;
pub(in crate::demo) const KNOCKOUT: u64 = 2;
pub(super) const FELLING: u64 = 3;

const AIM_STEPS: f64 = 65_536.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Name(pub(super) String);

impl Component for Name {
    const SPEC: ComponentSpec = ComponentSpec::new(1);
}

pub(in crate::demo) fn name_of(world: &World, entity: Entity) -> Option<String> {
    world.component(entity).ok()?.map(|Name(name)| name)
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Team {
    Red,
    Blue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stance {
    Marching,
    Fighting,
    Fallen,
}

/// All that a client needs to draw a soldier. From the lowest bit: its stance (2), its team, whether it bears a
/// banner, and its regiment's shade (3).
#[derive(Clone, Copy)]
pub(super) struct Look(u16);

impl Look {
    pub(super) fn new(team: Team, regiment: u32, bears_banner: bool) -> Self {
        Self((team as u16) << 2 | u16::from(bears_banner) << 3 | ((regiment * 3 % 8) as u16) << 4)
    }

    pub(super) fn of(world: &World, soldier: Entity) -> Result<Self> {
        world.look(soldier).map(Self)
    }

    pub(super) fn bits(self) -> u16 {
        self.0
    }

    pub(super) fn team(self) -> Team {
        if self.0 & 4 == 0 { Team::Red } else { Team::Blue }
    }

    pub(super) fn stance(self) -> Stance {
        match self.0 & 3 {
            0 => Stance::Marching,
            1 => Stance::Fighting,
            _ => Stance::Fallen,
        }
    }

    pub(super) fn with_stance(self, stance: Stance) -> Self {
        Self(self.0 & !3 | stance as u16)
    }
}

/// What a player does for one tick. All of it is integers, so no value is senseless.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::demo) struct Intent {
    /// Along x and z, where 127 is full speed.
    walk: [i8; 2],
    pub(in crate::demo) cast: bool,
    pub(in crate::demo) shield: bool,
    pub(in crate::demo) dash: bool,
    /// A yaw, in 65,536ths of a turn.
    aim: u16,
}

impl Intent {
    /// Walking at a share of full speed, and facing along `yaw`.
    pub(in crate::demo) fn new(walk: DVec2, yaw: f64) -> Self {
        let aim = (yaw.rem_euclid(TAU) / TAU * AIM_STEPS) as u16;
        Self { walk: (walk * 127.0).round().to_array().map(|part| part as i8), aim, ..Self::default() }
    }

    pub(super) fn walk(self) -> DVec2 {
        (DVec2::from_array(self.walk.map(f64::from)) / 127.0).clamp_length_max(1.0)
    }

    pub(super) fn is_walking(self) -> bool {
        self.walk != [0; 2]
    }

    pub(super) fn yaw(self) -> f64 {
        f64::from(self.aim) / AIM_STEPS * TAU
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("the arena has only plain data")
}
