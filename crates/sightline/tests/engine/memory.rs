//! Nothing grows with uptime, churn or a client's slowness.

use std::time::Duration;

use sightline::sim::{Conditions, Rig};
use sightline::{Change, Channel, Client, Config, Entity, PlayerId, Scope, Server, Spawn, To};

use crate::scene::{ANIMATION, HEALTH, Outcome, bad_link, config, east};

/// Runs `round` until buffers have found their size, and checks that many more rounds then keep no more memory.
#[track_caller]
fn assert_flat(warm_up: u32, total: u32, mut round: impl FnMut(u32) -> Outcome) {
    /// A buffer may still double once, when chance brings it a new largest load.
    const SLACK: i64 = 8 << 10;
    (0..warm_up).try_for_each(&mut round).unwrap();
    let kept =
        allocation_counter::measure(|| (warm_up..total).try_for_each(&mut round).unwrap()).bytes_current;
    assert!(kept <= SLACK, "{kept} more bytes are kept");
}

fn crowded(config: Config, conditions: Conditions, count: u32) -> (Rig, Vec<Entity>) {
    let mut rig = Rig::new(config, conditions, 1).unwrap();
    let spawn = |n| rig.world_mut().spawn(Spawn::at(east(f64::from(n) * 0.1)).attribute(HEALTH, 0)).unwrap();
    let crowd = (0..count).map(spawn).collect();
    (rig, crowd)
}

#[test]
fn a_client_that_never_answers_costs_no_more_after_ten_minutes_and_is_reported_as_stalled() -> Outcome {
    let (mut rig, crowd) = crowded(Config::default(), Conditions::default(), 1000);
    let deaf = rig.server_mut().add_viewer(crowd[0])?;
    assert_flat(2100, 18_000, |tick| {
        for (n, &orc) in (0..).zip(&crowd).skip(tick as usize % 10).step_by(10) {
            rig.world_mut().set_pose(orc, east(f64::from((n + tick) % 1000) * 0.1))?;
            rig.world_mut().set_attribute(orc, HEALTH, tick as i32)?;
        }
        rig.step()
    });
    assert!(rig.server().viewer(deaf)?.stalled_for() > Duration::from_secs(599));
    Ok(())
}

#[test]
fn a_client_that_stops_drawing_keeps_no_more_and_is_told_of_everything_a_second_late() -> Outcome {
    let mut server = Server::new(Config::default())?;
    let hero = server.world_mut().spawn(Spawn::at(east(0.0)))?;
    let (viewer, mut client, mut arrow, mut leaves) = (server.add_viewer(hero)?, Client::new(), None, 0);
    assert_flat(300, 3000, |tick| {
        let (now, world) = (Duration::from_secs(tick.into()) / 30, server.world_mut());
        let next = world.spawn(Spawn::at(east(5.0)).attribute(HEALTH, 0))?;
        world.emit_bytes(To::Observers(next), 1, Channel::Reliable, &[0; 100])?;
        arrow.replace(next).map_or(Ok(()), |arrow| world.despawn(arrow))?;
        server.tick(now);
        server.payloads().try_for_each(|payload| client.receive(now, payload.channel, payload.bytes))?;
        if tick == 0 {
            client.update(now);
        }
        leaves += client.drain_changes().filter(|change| matches!(change, Change::Left { .. })).count();
        client.flush().try_for_each(|(channel, bytes)| server.receive(viewer, channel, bytes))
    });
    assert_eq!(leaves, 2999 - 30);
    Ok(())
}

#[test]
fn ten_thousand_viewers_that_come_and_go_leave_nothing_behind() {
    let (mut rig, crowd) = crowded(Config::default(), Conditions::default(), 200);
    assert_flat(100, 10_000, |n| {
        let (player, group) = (PlayerId(n.into()), u64::from(n) + 1);
        let pawn = rig.world_mut().spawn(Spawn::at(east(5.0)).owner(player).party(group).guild(group))?;
        let viewer = rig.join(pawn)?;
        rig.world_mut().set_fighting(pawn, crowd[0], true)?;
        rig.server_mut().viewer_mut(viewer)?.set_interval(crowd[1], 3)?;
        rig.step()?;
        rig.disconnect(viewer)?;
        rig.world_mut().despawn(pawn)
    });
}

#[test]
fn an_unseen_entitys_writes_and_events_are_not_saved_up_for_its_first_viewer() -> Outcome {
    let (mut rig, crowd) = crowded(Config::default(), Conditions::default(), 1);
    assert_flat(100, 100_000, |tick| {
        rig.world_mut().set_attribute(crowd[0], HEALTH, tick as i32)?;
        rig.world_mut().emit_bytes(To::Observers(crowd[0]), 1, Channel::Reliable, b"grunt")?;
        rig.step()
    });
    let viewer = rig.join(crowd[0])?;
    rig.run_for(1.0)?;
    assert!(matches!(
        rig.client_mut(viewer).drain_changes().collect::<Vec<_>>()[..],
        [Change::Entered { .. }]
    ));
    assert_eq!(rig.replica(viewer, crowd[0]).unwrap().attribute(HEALTH), Some(99_999.into()));
    Ok(())
}

#[test]
fn an_endless_journey_through_churning_entities_and_scopes_keeps_both_ends_flat() -> Outcome {
    let (mut rig, mut crowd) = crowded(config(|config| config.far.radius = 500.0), bad_link(), 60);
    let hero = rig.world_mut().spawn(Spawn::at(east(0.0)))?;
    let viewer = rig.join(hero)?;
    assert_flat(6000, 24_000, |tick| {
        let (world, scope, at) = (rig.world_mut(), Scope((tick / 500).into()), f64::from(tick) * 3.0);
        world.set_pose(hero, east(at))?;
        world.set_scope(hero, scope)?;
        let newborn = world.spawn(Spawn::at(east(at + 150.0)).scope(scope).attribute(HEALTH, 1))?;
        world.set_component_bytes(newborn, ANIMATION, b"walk")?;
        world.despawn(std::mem::replace(&mut crowd[tick as usize % 60], newborn))?;
        let mut settings = rig.server_mut().viewer_mut(viewer)?;
        settings.set_interval(newborn, 3)?;
        if tick % 7 == 0 {
            settings.add_always(newborn)?;
        }
        rig.client_mut(viewer).send_input(&tick)?;
        rig.client_mut(viewer).drain_changes().for_each(drop);
        rig.step()
    });
    Ok(())
}
