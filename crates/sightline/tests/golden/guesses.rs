//! Short poses of every stride, width and form, over a link that is good but for a few bursts.

use serde_json::Value;
use sightline::{
    Band, Channel, ClassId, Config, NetId, Pose, Result, Rotation, RotationForm, Server, Spawn, World,
};

use super::cued;
use super::downlink::Downlink;
use super::view::pose;

const FORMS: [RotationForm; 4] =
    [RotationForm::Yaw, RotationForm::YawPitch, RotationForm::Full, RotationForm::None];

/// The later ones move more wildly, and so do all of them as time goes on.
fn cue(world: &mut World, tick: u64) -> Result<()> {
    for entity in Vec::from_iter(world.entities().skip(1)) {
        let number = world.net_id(entity)?.get();
        let wildness = 2f64.powf(tick as f64 / 9.0 - 11.0 + number as f64 / 2.0);
        let sway = |phase: f64| (tick as f64 / 2.0 + phase).sin() * wildness;
        let position = [500.0 + sway(0.0) * 3.0, sway(1.0), tick as f64 / 5.0 - sway(2.0)];
        let rotation = Rotation::from_yaw_pitch(sway(3.0) as f32 * 4.0, sway(4.0).sin() as f32);
        if !(tick + number).is_multiple_of(31) {
            world.set_pose(entity, Pose::at(position).with_rotation(rotation))?;
        }
    }
    Ok(())
}

/// One, two and three losses in a row, and a datagram that overtakes three.
fn arrivals(tick: u64, channel: Channel) -> Vec<u64> {
    match (channel, tick) {
        (Channel::Unreliable, 26 | 42..44 | 84..87) => vec![],
        (Channel::Unreliable, 62..65) => vec![66],
        _ => vec![tick],
    }
}

pub(super) fn record() -> Result<Vec<Value>> {
    let mut config = Config::default();
    config.interest.radius = 1000.0;
    for (index, form) in (0..).zip(FORMS.repeat(2)) {
        let class = config.classes.entry(index.to_string()).or_default();
        (class.rotation, class.bands) =
            (Some(form), Some(vec![Band { beyond: 200.0, interval: [1, 1, 1, 2, 2, 3, 4, 1][index] }]));
    }
    let mut server = Server::new(config)?;
    let mut spawn = |number: u8, x| {
        let net_id = NetId::new(u64::from(number) + 1).unwrap();
        server.world_mut().spawn(Spawn::at([x, 0.0, 0.0]).class(ClassId(number)).net_id(net_id))
    };
    let hero = spawn(0, 0.0)?;
    (1..=8).try_for_each(|number| spawn(number, 500.0).map(drop))?;
    cued::record((server, Downlink::new(arrivals)), hero, 100, cue, "poses", |client| {
        client.replicas().map(|it| (it.net_id().get().to_string(), pose(it.latest_pose()))).collect()
    })
}
