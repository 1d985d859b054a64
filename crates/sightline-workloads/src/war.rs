//! What [`Workload::War`] has beside movement: who is who, who fights whom, and the blows that they land.
//! Entities are named by their indices in the [`Crowd`].

mod sheet;

use fastrand::Rng;

pub use self::sheet::{Attribute, HEALTH, Sheet, sheet};
use crate::crowd::Crowd;
use crate::workload::{Population, Workload, scaled};

/// How many monsters one viewer holds.
pub const MONSTER_BUDGET: u32 = 40;
/// Within this many metres, a far entity shows as a marker.
pub const FAR_RADIUS: f64 = 2_000.0;

const SEED: u64 = 2;
const PARTY_SIZE: usize = 5;
const GUILD_SIZE: usize = 100;
/// One player in this many is stealthed.
const STEALTHED: usize = 20;
/// At scale 1, where that is a tenth of the players.
const FIGHTS: usize = 500;
/// At scale 1.
const HITS_PER_TICK: usize = 100;
/// Fighters walk on like everyone else, so a fight ends before they stop being neighbours.
const FIGHT_TICKS: usize = 90;
const ABILITIES: u64 = 400;

/// What an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A viewer's pawn.
    Player {
        /// Counted from 1.
        party: u64,
        /// Counted from 1.
        guild: u64,
        /// Only the stealthed see the stealthed.
        stealthed: bool,
    },
    /// In a class of its own, with [`MONSTER_BUDGET`].
    Monster,
    /// Has [`FAR_RADIUS`].
    Far,
}

/// One player strikes another, which changes one attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Who strikes.
    pub caster: usize,
    /// Who is struck.
    pub victim: usize,
    /// With which ability.
    pub ability: u64,
    /// Tells this cast from others.
    pub cast: u32,
    /// The victim's new [`HEALTH`].
    pub health: i32,
}

/// What happens in one tick, in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// Pairs that stop fighting.
    pub ended: Vec<[usize; 2]>,
    /// Pairs that start.
    pub begun: Vec<[usize; 2]>,
    /// Each has another victim.
    pub hits: Vec<Hit>,
}

/// The script of the war.
#[derive(Debug)]
pub struct War {
    population: Population,
    hits_per_tick: usize,
    /// `None` until the first step.
    fights: Vec<Option<[usize; 2]>>,
    /// By player.
    is_fighting: Vec<bool>,
    /// By player.
    health: Vec<i32>,
    tick: usize,
    rng: Rng,
}

impl War {
    /// The same war on every call, for a crowd of this scale.
    pub fn new(scale: f64) -> Self {
        let population = Workload::War.population(scale);
        Self {
            population,
            hits_per_tick: scaled(HITS_PER_TICK, scale),
            fights: vec![None; scaled(FIGHTS, scale)],
            is_fighting: vec![false; population.players],
            health: (0..population.players).map(|player| sheet(player)[HEALTH].value).collect(),
            tick: 0,
            rng: Rng::with_seed(SEED),
        }
    }

    /// What an entity is.
    pub fn role(&self, entity: usize) -> Role {
        let group = |size| (entity / size + 1) as u64;
        match entity.checked_sub(self.population.players) {
            None => Role::Player {
                party: group(PARTY_SIZE),
                guild: group(GUILD_SIZE),
                stealthed: entity.is_multiple_of(STEALTHED),
            },
            Some(other) if other < self.population.walkers => Role::Monster,
            Some(_) => Role::Far,
        }
    }

    /// Advances by one tick, after the crowd has.
    pub fn step(&mut self, crowd: &Crowd) -> Turn {
        let mut turn = Turn::default();
        self.end_fights(&mut turn);
        self.begin_fights(crowd, &mut turn);
        // The fights take turns.
        let (first, fights) = (self.tick * self.hits_per_tick, self.fights.len());
        turn.hits.extend((first..first + self.hits_per_tick).filter_map(|nth| self.strike(nth % fights)));
        self.tick += 1;
        turn
    }

    fn end_fights(&mut self, turn: &mut Turn) {
        let due = self.fights.iter_mut().skip(self.tick % FIGHT_TICKS).step_by(FIGHT_TICKS);
        turn.ended.extend(due.filter_map(Option::take));
        for &player in turn.ended.as_flattened() {
            self.is_fighting[player] = false;
        }
    }

    /// Pairs a random player who is not fighting with the nearest other one.
    fn begin_fights(&mut self, crowd: &Crowd, turn: &mut Turn) {
        let players = self.population.players;
        for fight in self.fights.iter_mut().filter(|fight| fight.is_none()) {
            let start = self.rng.usize(..players);
            let mut at_peace = (start..players).chain(0..start).filter(|&player| !self.is_fighting[player]);
            let pair = at_peace.next().and_then(|one| Some([one, nearest(crowd, one, at_peace)?]));
            let pair = pair.expect("most players are at peace");
            pair.iter().for_each(|&player| self.is_fighting[player] = true);
            turn.begun.push(*fight.insert(pair));
        }
    }

    fn strike(&mut self, fight: usize) -> Option<Hit> {
        let [one, other] = self.fights[fight]?;
        let (caster, victim) = if self.rng.bool() { (one, other) } else { (other, one) };
        let health = &mut self.health[victim];
        *health -= self.rng.i32(50..=600);
        // A player who would die is healed, which keeps the population steady.
        if *health <= 0 {
            *health = self.rng.i32(sheet::FULL_HEALTH);
        }
        let (ability, cast) = (self.rng.u64(1..=ABILITIES), self.rng.u32(..));
        Some(Hit { caster, victim, ability, cast, health: *health })
    }
}

fn nearest(crowd: &Crowd, to: usize, among: impl Iterator<Item = usize>) -> Option<usize> {
    let [x, _, z] = crowd.poses()[to].position;
    let with_distance = among.map(|other| {
        let [other_x, _, other_z] = crowd.poses()[other].position;
        ((other_x - x).powi(2) + (other_z - z).powi(2), other)
    });
    with_distance.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}
