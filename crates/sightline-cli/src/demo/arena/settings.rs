//! The arena's classes, and the engine's settings for it.

use serde_json::{Value, json};
use sightline::{Band, ClassConfig, Config};

use super::ground::Island;
use super::{bolt, fighter, ground, keep, vigour};

pub(in crate::demo) const TICK_RATE: u32 = 30;
/// A little farther than the page shows.
const PLAYER_RANGE: f64 = 55.0;
/// A little farther than a bolt flies.
const SOLDIER_RANGE: f64 = 30.0;

pub(in crate::demo) const PLAYER: &str = "player";
pub(super) const SOLDIER: &str = "soldier";
pub(super) const MISSILE: &str = "missile";
pub(super) const BANKER: &str = "banker";
pub(super) const ROGUE: &str = "rogue";
pub(super) const SHIP: &str = "ship";
pub(super) const SAILOR: &str = "sailor";
pub(super) const GATE: &str = "gate";
pub(super) const TITAN: &str = "titan";

pub(in crate::demo) fn config(island: Island) -> Config {
    let mut player = class(PLAYER_RANGE, 80, 0.0);
    player.bands = Some(vec![Band { beyond: 45.0, interval: 4 }]);
    let across = (2.0 * island.radius()).max(300.0);
    // Each class has its own budget, so no crowd of players pushes out the banker.
    let classes = [
        (PLAYER, player),
        (MISSILE, class(PLAYER_RANGE, 0, 0.0)),
        (BANKER, class(55.0, 0, across)),
        (ROGUE, class(55.0, 0, 0.0)),
        (SHIP, class(70.0, 0, across)),
        (SAILOR, class(60.0, 0, 0.0)),
        (TITAN, class(75.0, 0, 2_000.0)),
        (GATE, class(70.0, 0, across)),
    ];
    let mut config = Config::default();
    config.tick_rate = TICK_RATE;
    // Each input is a tick's walk, so more than one a tick would be a speed hack.
    config.pace_inputs = true;
    config.interest.radius = 55.0;
    config.interest.exit_margin = 8.0;
    config.classes = classes.into_iter().map(|(name, class)| (name.into(), class)).collect();
    for (name, class) in &mut config.classes {
        class.walls = Some([PLAYER, MISSILE, ROGUE].contains(&name.as_str()));
        class.speed = (name == MISSILE).then_some(bolt::BOLT_SPEED);
    }
    // The page marks where each covered player was last seen, for this long.
    config.sight.memory = 5.0;
    // The bots and the network need the other cores, and a tick shouldn't wait for a thread that they delay.
    config.parallel = false;
    if island.crowd() > 0 {
        add_crowd(&mut config, across);
    }
    config
}

/// Every soldier and player that a viewer doesn't hold is a figure.
fn add_crowd(config: &mut Config, radius: f64) {
    config.classes.insert(SOLDIER.into(), class(SOLDIER_RANGE, 100, 0.0));
    for (name, class) in &mut config.classes {
        class.crowd_radius = [SOLDIER, PLAYER].contains(&name.as_str()).then_some(radius);
    }
    // Ranks look ragged if positions are much coarser.
    config.crowd.precision = 0.125;
}

/// The numbers that a client needs to predict and to draw.
pub(in crate::demo) fn rules_for_clients(island: Island) -> Value {
    json!({
        "tickRate": TICK_RATE,
        "playerRange": PLAYER_RANGE,
        "crowd": island.crowd(),
        "islandRadius": island.radius(),
        "walkSpeed": ground::WALK_SPEED,
        "shieldedSpeed": ground::SHIELDED_SPEED,
        "bankRadius": ground::BANK_RADIUS,
        "lantern": ground::LANTERN,
        "lanternRadius": ground::LANTERN_RADIUS,
        "walls": Vec::from_iter(keep::WALLS.iter().filter(|_| island.has_keep()).map(|(_, block)| block)),
        "wallClearance": keep::CLEARANCE,
        "gateWidth": keep::GATE_WIDTH,
        "boltSpeed": bolt::BOLT_SPEED,
        "boltRange": bolt::BOLT_RANGE,
        "cooldown": vigour::COOLDOWN,
        "dashSpeed": ground::DASH_SPEED,
        "dashCost": vigour::DASH_COST,
        "dashLength": vigour::DASH_LENGTH,
        "fullStamina": vigour::FULL_STAMINA,
        "damage": fighter::DAMAGE,
        "fullHealth": fighter::FULL_HEALTH,
    })
}

fn class(range: f64, budget: u32, far_radius: f64) -> ClassConfig {
    let mut class = ClassConfig::default();
    class.radius = Some(range);
    class.budget = Some(budget);
    class.far_radius = Some(far_radius);
    class
}
