//! Patches, references and the world's state. Each line has what arrives on a tick, the changes, and all components.

use serde_json::{Value, json};
use sightline::{Audience, ComponentSpec, Config, NetId, On, Result, Scope, Server, Spawn, World};

use super::cued;
use super::downlink::Downlink;
use super::view::hex;

const LIST: ComponentSpec = ComponentSpec::new(7);
const ORC: u64 = 2;
const ROGUE: u64 = u64::MAX;

fn at(net_id: u64) -> Spawn {
    Spawn::at([1.0, 0.0, 0.0]).net_id(NetId::new(net_id).unwrap())
}

/// A counter, some text that moves what follows, and references.
fn list(tick: u64) -> (Vec<u8>, Vec<usize>) {
    let mut bytes =
        [&[tick as u8 / 8], &b"those whom the orc has sworn to fight"[tick as usize / 16..]].concat();
    let targets = [1, ROGUE, 1 << 40, 1 << 41, 1 << 42, 1 << 43, 1 << 44, if tick < 20 { 0 } else { ORC }];
    let offsets = (0..targets.len()).map(|at| bytes.len() + 8 * at).collect();
    bytes.extend(targets.into_iter().flat_map(u64::to_le_bytes));
    (bytes, offsets)
}

fn cue(world: &mut World, tick: u64) -> Result<()> {
    let [orc, rogue] = [ORC, ROGUE].map(|it| world.find(NetId::new(it).unwrap()).unwrap());
    let (bytes, offsets) = list(tick);
    // The message of tick 35 is delayed, so a datagram overtakes it.
    if (35..39).contains(&tick) {
        world.set_component_bytes(orc, LIST.latest_only(), &[tick as u8; 70])?;
    } else {
        world.set_component_with_references(orc, LIST, &bytes, &offsets)?;
    }
    if tick < 56 {
        world.set_state_bytes(On::World, LIST, &bytes, &offsets)?;
    }
    match tick {
        4 | 28 => world.set_audience(rogue, Audience::Everyone),
        12 => world.set_audience(rogue, Audience::Owner),
        22 => world.set_state_bytes(On::Scope(Scope::PUBLIC), LIST, b"closed", &[]),
        26 => world.clear_state(On::Scope(Scope::PUBLIC)),
        44 => world.despawn(world.find(NetId::new(1 << 41).unwrap()).unwrap()),
        48 => world.set_component_audience(orc, LIST.key, Audience::Owner),
        52 => world.set_component_audience(orc, LIST.key, Audience::Everyone),
        56 => world.clear_state(On::World),
        _ => Ok(()),
    }
}

pub(super) fn record() -> Result<Vec<Value>> {
    let mut server = Server::new(Config::default())?;
    let world = server.world_mut();
    let hero = world.spawn(at(1))?;
    world.spawn(at(ROGUE).audience(Audience::Owner))?;
    (40..45).map(|bit| 1 << bit).chain([ORC]).try_for_each(|net_id| world.spawn(at(net_id)).map(drop))?;
    cued::record((server, Downlink::default()), hero, 62, cue, "lists", |client| {
        let orc = client.replica(NetId::new(ORC).unwrap()).and_then(|orc| orc.component_bytes(LIST.key));
        json!([orc, client.state_bytes(LIST.key)].map(|bytes| bytes.map(hex)))
    })
}
