//! The crowd's bytes are shared, and tell nobody of what they may not see.

use sightline::{Audience, Authorizer, FigureStatus, Spawn};

use crate::crowd::crowded;
use crate::scene::{Outcome, Scene, Sent, east, id};

#[test]
fn an_audience_mask_makes_figures_for_those_who_are_cleared() -> Outcome {
    let mut scene = crowded(|_| ());
    let spy = scene.spawn(Spawn::at(east(300.0)).audience(Audience::Cleared(0b110)));
    scene.seconds(1);
    assert!(scene.figure(spy).is_none());
    scene.settings().set_clearance(0b100);
    scene.tick();
    assert!(scene.figure(spy).is_some());
    scene.settings().set_clearance(0b001);
    scene.tick();
    assert!(scene.figure(spy).is_none());
    Ok(())
}

#[test]
fn a_figure_that_hides_goes_at_once_but_stays_for_its_own_side() -> Outcome {
    for clearance in [0, 1] {
        let mut scene = crowded(|_| ());
        let rogue = scene.at(300.0);
        scene.settings().set_clearance(clearance);
        scene.seconds(1);
        scene.world_mut().set_audience(rogue, Audience::Cleared(1))?;
        for _ in 0..30 {
            scene.tick();
            assert_eq!(scene.figure(rogue).is_some(), clearance == 1);
        }
    }
    Ok(())
}

#[test]
fn a_party_sees_its_own_in_the_crowd() -> Outcome {
    let mut scene = crowded(|_| ());
    let hero = scene.hero;
    let [ours, theirs] =
        [1, 2].map(|party| scene.spawn(Spawn::at(east(300.0)).party(party).audience(Audience::Party)));
    scene.world_mut().set_party(hero, 1)?;
    scene.seconds(1);
    assert!(scene.figure(ours).is_some() && scene.figure(theirs).is_none());
    Ok(())
}

#[test]
fn a_passenger_is_a_figure_only_to_those_who_may_see_its_carrier_too() {
    for (clearance, is_seen) in [(0b01, false), (0b10, false), (0b11, true)] {
        let mut scene = crowded(|_| ());
        let ship = scene.spawn(Spawn::at(east(300.0)).audience(Audience::Cleared(0b01)));
        let spy = scene.spawn(Spawn::at(east(1.0)).audience(Audience::Cleared(0b10)).aboard(ship));
        scene.settings().set_clearance(clearance);
        scene.seconds(1);
        assert_eq!(scene.figure(spy).is_some(), is_seen);
    }
}

#[test]
fn under_a_callback_only_the_public_are_figures() -> Outcome {
    let mut scene = crowded(|_| ());
    let [public, private] = [1, 2].map(|number| scene.spawn(Spawn::at(east(300.0)).net_id(id(number))));
    scene.seconds(1);
    scene.server_mut().set_authorizer(Authorizer::new(|_| Ok(true)).with_public(|net_id| net_id == id(1)));
    scene.tick();
    assert!(scene.figure(public).is_some() && scene.figure(private).is_none());
    assert_eq!(scene.server().explain(scene.viewer, private)?.figure, FigureStatus::NotShared);
    Ok(())
}

/// All that a viewer is sent of a hundred walkers, while `meddle` plays on each tick.
fn sent_while(mut meddle: impl FnMut(&mut Scene, u32)) -> Vec<Sent> {
    let mut scene = crowded(|config| config.net_id_seed = 1);
    let walkers = scene.row(100, 100.0, 3.0);
    for tick in 0..120 {
        for (n, &walker) in walkers.iter().enumerate() {
            scene.put(walker, 100.0 + 3.0 * n as f64 + f64::from(tick) * 0.2);
        }
        meddle(&mut scene, tick);
        scene.tick();
    }
    scene.sent().to_vec()
}

#[test]
fn an_entity_that_comes_out_of_hiding_is_sent_like_one_that_spawns() {
    let spawned = sent_while(|scene, tick| {
        if tick == 60 {
            scene.spawn(Spawn::at(east(250.0)).net_id(id(1)));
        }
    });
    let revealed = sent_while(|scene, tick| match scene.world().find(id(1)) {
        None => _ = scene.spawn(Spawn::at(east(0.0)).net_id(id(1)).audience(Audience::Cleared(1))),
        Some(rogue) if tick <= 60 => {
            scene.world_mut().teleport(rogue, east(10.0 + 4.0 * f64::from(tick))).unwrap();
            let audience = if tick == 60 { Audience::Everyone } else { Audience::Cleared(1) };
            scene.world_mut().set_audience(rogue, audience).unwrap();
        }
        Some(_) => {}
    });
    assert!(spawned == revealed);
}

#[test]
fn what_an_entity_does_from_the_tick_that_it_hides_leaves_no_trace() {
    let story = |is_busy: bool| {
        sent_while(|scene, tick| match scene.world().find(id(1)) {
            None => _ = scene.spawn(Spawn::at(east(250.0)).net_id(id(1))),
            Some(rogue) if tick >= 60 => {
                scene.world_mut().set_audience(rogue, Audience::Cleared(1)).unwrap();
                if is_busy {
                    scene.world_mut().teleport(rogue, east(f64::from(tick) * 7.0)).unwrap();
                    scene.world_mut().set_look(rogue, tick as u16).unwrap();
                }
            }
            Some(_) => {}
        })
    };
    assert!(story(true) == story(false));
}
