//! Covers and returns. Each line has what arrives on a tick, the changes, and all replicas, covered or not.

use serde_json::{Value, json};
use sightline::{
    AttributeId, Audience, Barrier, ComponentSpec, Config, NetId, Replica, Result, Server, Spawn, World,
};

use super::cued;
use super::downlink::Downlink;
use super::view::{hex, rounded};

const HEALTH: AttributeId = AttributeId(1);
const GOLD: AttributeId = AttributeId(2);
const NAME: ComponentSpec = ComponentSpec::new(1);
const QUARRY: ComponentSpec = ComponentSpec::new(2);
const SMOKE: Barrier = Barrier::smoke([-1.0, -50.0, -50.0], [1.0, 50.0, 50.0]);

fn at(net_id: u64, x: f64) -> Spawn {
    Spawn::at([x, 0.0, 0.0]).net_id(NetId::new(net_id).unwrap())
}

fn cue(world: &mut World, tick: u64) -> Result<()> {
    let [hero, orc, rider, smoke] = [1, 2, 4, 5].map(|it| world.find(NetId::new(it).unwrap()).unwrap());
    world.set_barrier(smoke, matches!(tick, 4..15 | 22..33 | 40..).then_some(SMOKE))?;
    world.set_pose(orc, [40.0, 0.0, tick as f64 / 10.0])?;
    match tick {
        0 => {
            world.set_component_bytes(orc, NAME, b"Grub")?;
            world.set_component_with_references(orc, QUARRY, &1_u64.to_le_bytes(), &[0])?;
            world.set_component_with_references(hero, QUARRY, &2_u64.to_le_bytes(), &[0])
        }
        8 => world.set_attribute(orc, HEALTH, 40),
        9 => world.set_component_bytes(rider, NAME, b"Snag"),
        27 => world.remove_component(orc, NAME.key).map(drop),
        28 => world.set_attribute_audience(orc, GOLD, Audience::Owner),
        29 => world.alight(rider),
        _ => Ok(()),
    }
}

fn describe(it: Replica<'_>) -> (String, Value) {
    let value = json!([
        it.is_covered(),
        it.carrier().map(|carrier| carrier.net_id().get().to_string()),
        rounded(it.latest_pose().position),
        it.attributes().map(|(_, attribute)| attribute.value).collect::<Value>(),
        it.components().map(|(key, bytes)| json!([key, hex(bytes)])).collect::<Value>(),
    ]);
    (it.net_id().get().to_string(), value)
}

pub(super) fn record() -> Result<Vec<Value>> {
    let mut config = Config::default();
    config.sight.memory = 0.6;
    let mut server = Server::new(config)?;
    let world = server.world_mut();
    let hero = world.spawn(at(1, 0.0))?;
    world.spawn(at(2, 40.0).attribute(HEALTH, 100).attribute(GOLD, 7))?;
    let horse = world.spawn(at(3, 45.0))?;
    world.spawn(at(4, 0.5).aboard(horse))?;
    world.spawn(at(5, 20.0))?;
    cued::record((server, Downlink::default()), hero, 75, cue, "replicas", |client| {
        client.replicas().chain(client.covered_replicas()).map(describe).collect()
    })
}
