//! What was hidden is seen on the tick that it is revealed, and so its first event is heard.

use sightline::{Audience, Channel, Entity, PlayerId, Spawn};

use crate::scene::{Outcome, PASS, Scene, east, id};

const RED: u64 = 1;
const BLUE: u64 = 2;
const ADA: PlayerId = PlayerId(1);
const PARTY: u64 = 4;

type Reveal = fn(&mut Scene, Entity) -> Outcome;

/// Each audience hides an entity from the viewer of [`prepare`], until what stands beside it is done.
const REVEALS: [(Audience, Reveal); 7] = [
    (Audience::Cleared(RED), |scene, foe| scene.world_mut().set_audience(foe, Audience::Everyone)),
    (Audience::Owner, |scene, foe| scene.world_mut().set_audience(foe, Audience::Cleared(BLUE))),
    (Audience::Cleared(RED), |scene, foe| scene.world_mut().set_audience(foe, Audience::Cleared(RED | BLUE))),
    (Audience::Owner, |scene, foe| scene.world_mut().set_owner(foe, Some(ADA))),
    (Audience::Party, |scene, foe| scene.world_mut().set_party(foe, PARTY)),
    (Audience::Cleared(RED), |scene, _| {
        scene.settings().set_clearance(RED | BLUE);
        Ok(())
    }),
    (Audience::Cleared(RED), |scene, foe| {
        scene.world_mut().set_audience(foe, Audience::Everyone)?;
        scene.world_mut().set_party(foe, 9)
    }),
];

fn prepare(budget: u32) -> Scene {
    let mut scene = Scene::with(|config| config.interest.budget = budget);
    let hero = scene.hero;
    scene.world_mut().set_party(hero, PARTY).unwrap();
    scene.settings().set_player(Some(ADA));
    scene.settings().set_clearance(BLUE);
    scene
}

/// Reveals `hidden` at every phase between two passes, and expects to hear `shouter` in that tick.
fn assert_heard(stage: impl Fn(Audience) -> (Scene, Entity, Entity)) -> Outcome {
    for (audience, reveal) in REVEALS {
        for phase in 1..=PASS {
            let (mut scene, hidden, shouter) = stage(audience);
            scene.ticks(phase);
            assert!(!scene.sees(shouter));
            reveal(&mut scene, hidden)?;
            scene.raise(shouter, 1, Channel::Reliable);
            scene.tick();
            assert_eq!(scene.story(shouter), ["entered", "event"], "from {audience:?}, after {phase} ticks");
        }
    }
    Ok(())
}

#[test]
fn an_ambushers_first_event_is_heard() -> Outcome {
    assert_heard(|audience| {
        let mut scene = prepare(200);
        let foe = scene.spawn(Spawn::at(east(5.0)).audience(audience));
        (scene, foe, foe)
    })
}

#[test]
fn those_aboard_a_revealed_carrier_are_heard() -> Outcome {
    assert_heard(|audience| {
        let mut scene = prepare(200);
        let ship = scene.spawn(Spawn::at(east(5.0)).audience(audience));
        let sailor = scene.spawn(Spawn::at(east(1.0)).aboard(ship));
        let parrot = scene.spawn(Spawn::at(east(1.0)).aboard(sailor));
        (scene, ship, parrot)
    })
}

#[test]
fn an_ambusher_is_heard_in_a_full_budget_if_it_deserves_a_place() -> Outcome {
    assert_heard(|audience| {
        let mut scene = prepare(10);
        scene.row(30, 20.0, 1.0);
        let foe = scene.spawn(Spawn::at(east(5.0)).audience(audience));
        (scene, foe, foe)
    })
}

#[test]
fn an_ambusher_in_the_always_set_is_heard_at_any_distance() -> Outcome {
    assert_heard(|audience| {
        let mut scene = prepare(200);
        let foe = scene.spawn(Spawn::at(east(5000.0)).audience(audience));
        scene.settings().add_always(foe).unwrap();
        (scene, foe, foe)
    })
}

#[test]
fn a_reveal_costs_no_pass_where_there_is_room_or_it_would_win_no_place() -> Outcome {
    for (budget, is_seen) in [(200, true), (10, false)] {
        let mut scene = prepare(budget);
        scene.row(30, 20.0, 1.0);
        let foe = scene.spawn(Spawn::at(east(90.0)).audience(Audience::Cleared(RED)));
        scene.tick();
        scene.finish_pass();
        scene.world_mut().set_audience(foe, Audience::Everyone)?;
        scene.raise(foe, 1, Channel::Reliable);
        scene.tick();
        assert_eq!((scene.sees(foe), scene.server().stats().passes), (is_seen, 0));
    }
    Ok(())
}

#[test]
fn an_ambush_on_another_team_leaves_no_trace() {
    let traffic = |has_ambush: bool| {
        let mut scene = prepare(10);
        let crowd = scene.row(30, 20.0, 1.0);
        let lurker = Spawn::at(east(5.0)).net_id(id(9)).audience(Audience::Cleared(0));
        let foe = has_ambush.then(|| scene.spawn(lurker));
        for tick in 0..60 {
            // A pass that came early would show in when this one enters and leaves.
            scene.put(crowd[29], [10.0, 90.0][tick / 3 % 2]);
            if let Some(foe) = foe {
                scene.world_mut().set_audience(foe, Audience::Cleared([0, RED][tick % 2])).unwrap();
                scene.raise(foe, 1, Channel::Reliable);
            }
            scene.tick();
        }
        scene.sent().to_vec()
    };
    assert!(traffic(true) == traffic(false));
}

#[test]
fn an_ambusher_is_heard_while_nearer_ones_wait_to_enter() -> Outcome {
    assert_heard(|audience| {
        let mut scene = prepare(2000);
        (0..1000).for_each(|n| _ = scene.spawn(Spawn::at(east(f64::from(n) / 20.0))));
        let foe = scene.spawn(Spawn::at(east(100.0)).audience(audience));
        (scene, foe, foe)
    })
}
