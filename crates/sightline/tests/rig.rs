//! The rig's own clocks, frames and pauses.

use std::time::Duration;

use sightline::sim::{ClientClock, Conditions, MissedTicks, Rig, Turn};
use sightline::{Config, Result, Spawn, ViewerId};

/// Ticks are 100 ms apart.
fn rig_with(clock: ClientClock, latency_ms: u64) -> Result<(Rig, ViewerId)> {
    let mut config = Config::default();
    config.tick_rate = 10;
    let mut rig = Rig::new(config, Conditions::default().latency_ms(latency_ms), 1)?;
    let pawn = rig.world_mut().spawn(Spawn::at([0.0; 3]))?;
    let viewer = rig.join_with(pawn, clock)?;
    Ok((rig, viewer))
}

/// Ticks and frames, each with its time in milliseconds.
fn turns(rig: &mut Rig, seconds: f64) -> Result<String> {
    let mut turns = Vec::new();
    rig.play(seconds, |rig, turn| {
        let letter = if turn == Turn::Tick { 'T' } else { 'f' };
        turns.push(format!("{letter}{:.0}", rig.now().as_secs_f64() * 1000.0));
        Ok(())
    })?;
    Ok(turns.join(" "))
}

#[test]
fn a_client_in_lock_step_has_a_frame_after_each_tick_on_the_servers_clock() -> Result<()> {
    let (rig, viewer) = rig_with(ClientClock::default(), 0)?;
    let mut rig = rig.starting_at(Duration::from_secs(5));
    assert_eq!(turns(&mut rig, 0.3)?, "T5000 f5000 T5100 f5100 T5200 f5200");
    assert_eq!(rig.client_now(viewer), rig.now());
    Ok(())
}

#[test]
fn frames_fall_between_ticks() -> Result<()> {
    let (mut rig, _) = rig_with(ClientClock::default().frame_rate(25.0).phase(0.25), 0)?;
    assert_eq!(turns(&mut rig, 0.3)?, "T0 f10 f50 f90 T100 f130 f170 T200");
    Ok(())
}

#[test]
fn a_clock_starts_where_it_is_told_and_its_frames_drift_with_it() -> Result<()> {
    for (drift, reading, frames) in [(0.01, 171, 5050), (-0.01, 169, 4950)] {
        let clock = ClientClock::default().starting_at(Duration::from_secs(70)).drift(drift).frame_rate(50.0);
        let (mut rig, viewer) = rig_with(clock, 0)?;
        assert_eq!(turns(&mut rig, 100.1)?.matches('f').count(), frames);
        assert_eq!(rig.client_now(viewer), Duration::from_secs(reading));
    }
    Ok(())
}

#[test]
fn a_paused_server_catches_up_or_stays_late() -> Result<()> {
    for (missed, expected) in [
        (MissedTicks::CatchUp, "f100 f200 f300 T350 T350 T350 T400 f400 T500 f500"),
        (MissedTicks::Skip, "f100 f200 f300 T350 f400 T450 f500"),
    ] {
        let (mut rig, _) = rig_with(ClientClock::default(), 0)?;
        rig.step()?;
        rig.pause_server(0.25, missed)?;
        assert_eq!(turns(&mut rig, 0.5)?, expected);
    }
    Ok(())
}

#[test]
fn a_frozen_client_has_no_frames_and_then_reads_what_has_waited() -> Result<()> {
    let (mut rig, viewer) = rig_with(ClientClock::default().frame_rate(20.0), 0)?;
    rig.step()?;
    rig.freeze_client(viewer, 0.25)?;
    assert_eq!(turns(&mut rig, 0.2)?, "T100 T200");
    assert!(rig.client(viewer).pawn().is_none());
    assert_eq!(turns(&mut rig, 0.1)?, "f275 T300");
    assert!(rig.client(viewer).pawn().is_some());
    Ok(())
}

#[test]
fn an_input_leaves_with_its_frame_and_is_read_at_the_first_tick_after_it_arrives() -> Result<()> {
    let (mut rig, viewer) = rig_with(ClientClock::default().frame_rate(20.0), 70)?;
    let (mut sent, mut read) = (None, None);
    rig.play(1.0, |rig, turn| {
        if turn == Turn::Tick && rig.server_mut().viewer_mut(viewer)?.next_input().is_some() {
            read = Some(rig.now().as_millis());
        } else if turn == Turn::Frame(viewer) && sent.is_none() && rig.now().as_millis() > 500 {
            rig.client_mut(viewer).send_input(&1_u8)?;
            sent = Some(rig.now().as_millis());
        }
        Ok(())
    })?;
    assert_eq!((sent, read), (Some(525), Some(600)));
    Ok(())
}

#[test]
fn a_client_can_be_disconnected_in_its_own_frame() -> Result<()> {
    let (mut rig, viewer) = rig_with(ClientClock::default().frame_rate(60.0), 0)?;
    rig.play(0.5, |rig, turn| if turn == Turn::Tick { Ok(()) } else { rig.disconnect(viewer).map(drop) })?;
    assert_eq!(turns(&mut rig, 0.1)?, "T500");
    Ok(())
}

#[test]
fn senseless_clocks_and_pauses_are_refused() -> Result<()> {
    let (mut rig, viewer) = rig_with(ClientClock::default(), 0)?;
    let clock = ClientClock::default();
    for clock in [clock.frame_rate(0.0), clock.drift(f64::NAN), clock.phase(-1.0)] {
        assert!(rig.join_with(None, clock).is_err());
    }
    assert_eq!(rig.server().viewers().count(), 1);
    assert!(rig.pause_server(-1.0, MissedTicks::Skip).is_err());
    let error = rig.freeze_client(viewer, f64::INFINITY).unwrap_err();
    assert_eq!(error.to_string(), "the pause, in seconds, is inf, but must be from 0 to 86400");
    Ok(())
}
