//! A bad pose, handle or setting is a typed error, and changes nothing.

use std::time::Duration;

use sightline::{
    AbilityEvent, AbilityHead, AttributeId, Audience, Band, Channel, ClassId, ComponentSpec, Config, Entity,
    Error, Focus, Pose, Rotation, Scope, Server, Spawn, To, WORLD_EXTENT,
};

use crate::scene::{ANIMATION, GOLD, HEALTH, NAME, Outcome, Scene, class, config, east, id};

const BAD_POSITIONS: [[f64; 3]; 5] = [
    [f64::NAN, 0.0, 0.0],
    [0.0, 0.0, f64::INFINITY],
    [0.0, -1e26, 0.0],
    [WORLD_EXTENT + 1.0, 0.0, 0.0],
    [0.0, 0.0, -WORLD_EXTENT - 0.001],
];

/// Makes refused calls in a scene with an orc, and checks that it then plays out as if they had not been made.
#[track_caller]
pub(crate) fn assert_harmless(calls: impl FnOnce(&mut Scene, Entity)) {
    let [mut abused, mut control] = [Scene::new(), Scene::new()];
    let [orc, _] = [&mut abused, &mut control].map(|scene| {
        let orc = scene.spawn(Spawn::at(east(60.0)).attribute(HEALTH, 100));
        scene.write(orc, NAME, b"Grom");
        scene.seconds(1);
        orc
    });
    calls(&mut abused, orc);
    for scene in [&mut abused, &mut control] {
        scene.seconds(2);
        scene.spin(&[orc]);
        scene.at(70.0);
        scene.seconds(1);
    }
    assert!(abused.sent() == control.sent(), "a refused call changed what is sent");
}

#[test]
fn a_position_that_is_not_finite_or_is_out_of_the_world_is_refused_everywhere() {
    assert_harmless(|scene, orc| {
        let hero = scene.hero;
        for position in BAD_POSITIONS {
            let refusals = [
                scene.world_mut().spawn(Spawn::at(position)).map(drop),
                scene.world_mut().set_pose(orc, position),
                scene.world_mut().set_pose(hero, position),
                scene.world_mut().teleport(hero, position),
                scene.settings().set_foci(&[Focus::point(east(900.0)), Focus::point(position)]),
                scene.settings().set_foci(&[Focus::cuboid(east(900.0), position)]),
                scene.settings().set_camera_hint(Some(position)),
                scene.own_client().set_camera_hint(Some(position)),
            ];
            assert!(refusals.iter().all(|it| matches!(it, Err(Error::BadPosition(_)))), "{refusals:?}");
        }
    });
}

#[test]
fn a_bad_rotation_is_refused_with_the_position_that_came_with_it() {
    assert_harmless(|scene, orc| {
        for rotation in [
            Rotation::from_yaw(f32::NAN),
            Rotation::from_yaw_pitch(0.0, f32::INFINITY),
            Rotation::from_quat([0.0; 4]),
            Rotation::from_quat([0.0, f32::NAN, 0.0, 1.0]),
        ] {
            let pose = Pose::at(east(1.0)).with_rotation(rotation);
            assert_eq!(scene.world_mut().set_pose(orc, pose), Err(Error::BadRotation));
        }
    });
}

#[test]
fn a_refused_pose_leaves_the_good_one_written_earlier_in_the_tick() {
    let mut scene = Scene::new();
    let hero = scene.hero;
    scene.put(hero, 3.0);
    assert!(scene.world_mut().set_pose(hero, BAD_POSITIONS[0]).is_err());
    scene.tick();
    assert_eq!(scene.latest(hero), east(3.0));
}

#[test]
fn a_spawn_is_refused_for_a_net_id_in_use_or_an_unknown_class() {
    assert_harmless(|scene, orc| {
        let (taken, spawn) = (scene.id(orc), Spawn::at(east(1.0)));
        let world = scene.world_mut();
        assert_eq!(world.spawn(spawn.clone().net_id(taken)), Err(Error::NetIdInUse(taken)));
        assert_eq!(world.spawn(spawn.net_id(id(99)).class(ClassId(1))), Err(Error::UnknownClass(ClassId(1))));
        assert_eq!(world.class("ogre"), Err(Error::UnknownClassName("ogre".to_owned())));
        assert_eq!((world.len(), world.find(id(99))), (2, None));
    });
}

#[test]
fn a_stale_entity_is_refused_by_every_call() {
    assert_harmless(|scene, orc| {
        let dead = scene.spawn(Spawn::at(east(1.0)).net_id(id(99)));
        scene.world_mut().despawn(dead).unwrap();
        let refusals = [
            scene.world().pose(dead).map(drop),
            scene.world().nearest_player(dead).map(drop),
            scene.world_mut().teleport(dead, east(2.0)),
            scene.world_mut().set_scope(dead, Scope(1)),
            scene.world_mut().set_range(dead, None),
            scene.world_mut().set_party(dead, 1),
            scene.world_mut().set_fighting(orc, dead, true),
            scene.world_mut().spawn(Spawn::at(east(1.0)).aboard(dead)).map(drop),
            scene.world_mut().board(orc, dead),
            scene.world_mut().set_attribute(dead, HEALTH, 1),
            scene.world_mut().set_component_bytes(dead, NAME, b"x"),
            scene.world_mut().emit_bytes(To::Observers(dead), 1, Channel::Reliable, b"x"),
            scene.server().explain(scene.viewer, dead).map(drop),
            scene.server().observers(dead).map(drop),
            scene.server_mut().add_viewer(dead).map(drop),
            scene.server_mut().clear_intervals(dead),
            scene.settings().set_pawn(Some(dead)),
            scene.settings().set_target(Some(dead)),
            scene.settings().set_always(&[orc, dead]),
            scene.settings().add_always(dead),
            scene.settings().set_interval(dead, 2),
        ];
        assert!(refusals.iter().all(|it| *it == Err(Error::StaleEntity(dead))), "{refusals:?}");
    });
}

#[test]
fn a_number_out_of_its_range_is_refused() {
    assert_harmless(|scene, orc| {
        let refusals = [
            scene.world_mut().spawn(Spawn::at(east(1.0)).range(-1.0)).map(drop),
            scene.world_mut().set_range(orc, Some(0.0)),
            scene.world_mut().set_range(orc, Some(f64::NAN)),
            scene.settings().set_foci(&[Focus::PAWN.scaled(0.0)]),
            scene.settings().set_foci(&[Focus::PAWN.scaled(f64::NAN)]),
            scene.world_mut().set_far_radius(orc, Some(f64::NAN)),
            scene.world_mut().set_far_rate(orc, Some(0.09)),
            scene.world_mut().set_far_rate(orc, Some(31.0)),
            scene.settings().set_ability_range(f64::NAN),
            scene.settings().set_interval(orc, 0),
            scene.settings().set_byte_budget(1),
            scene.settings().set_max_datagram_size(10),
            scene.settings().set_max_datagram_size(u32::MAX),
        ];
        assert!(refusals.iter().all(|it| matches!(it, Err(Error::BadValue { .. }))), "{refusals:?}");
    });
}

#[test]
fn a_ninth_focus_is_refused() {
    assert_harmless(|scene, _| {
        let refusal = scene.settings().set_foci(&[Focus::point(east(900.0)); 9]);
        assert!(matches!(refusal, Err(Error::OverLimit { size: 9, limit: 8, .. })));
    });
}

#[test]
fn anything_oversized_is_refused() {
    assert_harmless(|scene, orc| {
        let huge = vec![0; (16 << 10) + 1];
        let sheet = (0..=1024).fold(Spawn::at(east(1.0)), |spawn, id| spawn.attribute(AttributeId(id), 1));
        let refusals = [
            scene.world_mut().spawn(sheet).map(drop),
            scene.world_mut().set_component_bytes(orc, NAME, &huge),
            scene.world_mut().set_component_bytes(orc, ANIMATION, &huge[..400]),
            scene.world_mut().emit_bytes(To::Observers(orc), 1, Channel::Reliable, &huge),
            scene.settings().emit_bytes(1, Channel::Unreliable, &huge),
            scene.own_client().send_message_bytes(&huge),
            scene.own_client().send_input_bytes(&huge[..256]).map(drop),
        ];
        assert!(refusals.iter().all(|it| matches!(it, Err(Error::OverLimit { .. }))), "{refusals:?}");
    });
}

#[test]
fn what_an_entity_does_not_have_can_not_be_set() {
    assert_harmless(|scene, orc| {
        let (world, unknown) = (scene.world_mut(), Err(Error::UnknownAttribute(GOLD)));
        assert_eq!(world.set_attribute(orc, GOLD, 1), unknown);
        assert_eq!(world.set_modifier(orc, GOLD, 1), unknown);
        assert_eq!(world.replace_attributes(orc, &[(HEALTH, 1.into()), (GOLD, 1.into())]), unknown);
        let ComponentSpec { key, .. } = ANIMATION;
        assert_eq!(
            world.set_component_audience(orc, key, Audience::Owner),
            Err(Error::UnknownComponent(key))
        );
        assert_eq!(world.remove_component(orc, key), Ok(false));
    });
}

#[test]
fn an_ability_event_of_an_unknown_caster_is_refused() {
    assert_harmless(|scene, _| {
        let event = AbilityEvent::Destroyed(AbilityHead { caster: Some(id(99)), ..AbilityHead::default() });
        assert_eq!(scene.world_mut().emit_ability(&event), Err(Error::UnknownNetId(id(99))));
    });
}

#[test]
fn a_senseless_setting_is_refused_by_its_key() {
    let backwards = vec![Band { beyond: 80.0, interval: 4 }, Band { beyond: 40.0, interval: 2 }];
    let configs: [(&str, Config); 10] = [
        ("tick_rate", config(|it| it.tick_rate = 0)),
        ("interest.radius", config(|it| it.interest.radius = f64::NAN)),
        ("interest.linger", config(|it| it.interest.linger = -1.0)),
        ("interest.pass_rate", config(|it| it.interest.pass_rate = 0)),
        ("streaming.cap_interval", config(|it| it.streaming.cap_interval = 0)),
        ("streaming.precision", config(|it| it.streaming.precision = 0.0)),
        ("streaming.bands", config(|it| it.streaming.bands = backwards)),
        ("density.crowded", config(|it| it.density.crowded = it.density.sparse)),
        ("far.rate", config(|it| it.far.rate = 31.0)),
        ("classes.ship.radius", config(|it| class(it, "ship").radius = Some(-5.0))),
    ];
    for (expected, config) in configs {
        let error = Server::new(config).unwrap_err();
        assert!(matches!(&error, Error::Setting { key, .. } if key == expected), "{error}");
    }
}

#[test]
fn an_extreme_value_is_quoted_in_a_few_characters() -> Outcome {
    let refusal = |config: Config| config.validate().unwrap_err().to_string();
    assert!(refusal(config(|it| it.interest.radius = -1e300)).contains(" is -1e300, "));
    assert!(refusal(config(|it| it.streaming.precision = 1e-300)).contains(" is 1e-300, "));
    assert!(refusal(config(|it| it.tick_rate = u32::MAX)).contains(" is 4294967295, "));

    let mut server = Server::new(Config::default())?;
    let error = server.world_mut().spawn(Spawn::at(east(0.0)).range(-1e300)).unwrap_err();
    assert_eq!(error.to_string(), "the range is -1e300, but must be at least 0.001");
    Ok(())
}

#[test]
fn a_clock_that_stands_still_leaps_or_runs_backwards_does_no_harm() -> Outcome {
    for start in [Duration::ZERO, Duration::MAX] {
        let mut server = Server::new(config(|it| it.streaming.bytes_per_second = 1000))?;
        let hero = server.world_mut().spawn(Spawn::at(east(0.0)))?;
        let (viewer, mut client) = (server.add_viewer(hero)?, sightline::Client::new());
        for (step, now) in (0..).zip([start, start, Duration::from_secs(9), Duration::ZERO, Duration::MAX]) {
            server.world_mut().set_pose(hero, east(step.into()))?;
            server.tick(now);
            server.payloads().try_for_each(|payload| client.receive(now, payload.channel, payload.bytes))?;
            client.update(now);
            assert!(
                server.viewer(viewer)?.holds(hero) && client.pawn().unwrap().pose().position[0].is_finite()
            );
        }
    }
    Ok(())
}
