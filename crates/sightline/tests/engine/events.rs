//! The game's own events: who gets them, and in what order.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde::{Deserialize, Serialize, Serializer};
use sightline::Channel::{Reliable, Unreliable};
use sightline::{Audience, Change, Channel, Event, PlayerId, Scope, Spawn, To};

use crate::scene::{Outcome, Scene, bad_link, east};

const CHANNELS: [Channel; 2] = [Reliable, Unreliable];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Shout(String);

impl Event for Shout {
    const KIND: u16 = u16::MAX;
}

#[test]
fn a_typed_event_arrives_with_its_subject_and_tick() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(5.0);
    scene.ticks(5);
    scene.world_mut().emit(To::Observers(orc), &Shout("Waaagh".into()))?;
    scene.tick();
    let Some(Change::Event(event)) = scene.changes().last() else { panic!("no event came") };
    assert_eq!((event.subject, event.tick), (Some(scene.id(orc)), scene.world().tick()));
    assert_eq!(event.decode()?, Some(Shout("Waaagh".into())));
    Ok(())
}

#[test]
fn an_event_reaches_those_who_hold_its_subject_on_that_tick_and_no_later_arrival() {
    for channel in CHANNELS {
        let mut scene = Scene::new();
        let (orc, near) = (scene.at(5.0), scene.viewer);
        let (latecomer, far) = scene.player(Spawn::at(east(900.0)));
        scene.seconds(1);
        scene.raise(orc, 1, channel);
        scene.tick();
        scene.put(latecomer, 6.0);
        scene.seconds(1);
        for (viewer, story) in [(near, &["entered", "event"][..]), (far, &["entered"])] {
            scene.viewer = viewer;
            assert_eq!(scene.story(orc), story);
        }
    }
}

#[test]
fn events_on_an_entitys_first_and_last_tick_come_after_its_enter_and_before_its_leave() -> Outcome {
    for channel in CHANNELS {
        let mut scene = Scene::new();
        scene.finish_pass();
        let bomb = scene.at(10.0);
        scene.raise(bomb, 1, channel);
        scene.seconds(1);
        scene.raise(bomb, 2, channel);
        scene.world_mut().despawn(bomb)?;
        scene.seconds(1);
        assert_eq!(scene.story(bomb), ["entered", "event", "event", "despawned"]);
    }
    Ok(())
}

#[test]
fn the_first_events_of_a_net_ids_heir_and_of_its_crew_follow_their_enters() -> Outcome {
    for channel in CHANNELS {
        let mut scene = Scene::new();
        let old = scene.at(10.0);
        scene.finish_pass();
        scene.raise(old, 1, channel);
        scene.world_mut().despawn(old)?;
        let heir = scene.spawn(Spawn::at(east(20.0)).net_id(scene.id(old)));
        let sailor = scene.spawn(Spawn::at(east(1.0)).aboard(heir));
        scene.raise(sailor, 2, channel);
        scene.raise(heir, 3, channel);
        scene.tick();
        scene.raise(heir, 4, channel);
        scene.seconds(1);
        assert_eq!(scene.story(heir), ["entered", "event", "despawned", "entered", "event", "event"]);
        assert_eq!((scene.story(sailor), scene.events()), (vec!["entered", "event"], vec![1, 2, 3, 4]));
    }
    Ok(())
}

#[test]
fn no_event_overtakes_a_delayed_enter() {
    for channel in CHANNELS {
        let mut scene = Scene::new();
        scene.spin(&[scene.hero]);
        scene.seconds(1);
        let orc = scene.at(10.0);
        for kind in 0..6 {
            scene.raise(orc, kind, channel);
            let early = scene.intercept();
            scene.deliver(&early);
        }
        scene.tick();
        assert_eq!((scene.story(orc)[0], scene.events()), ("entered", vec![0, 1, 2, 3, 4, 5]));
    }
}

#[test]
fn a_late_event_reaches_neither_the_departed_nor_the_next_tenant_of_its_slot() -> Outcome {
    let mut scene = Scene::new();
    let old = scene.at(5.0);
    scene.seconds(1);
    scene.raise(old, 1, Unreliable);
    let late = scene.intercept();
    scene.world_mut().despawn(old)?;
    scene.ticks(3);
    scene.at(5.0);
    scene.tick();
    scene.deliver(&late);
    scene.tick();
    assert_eq!(scene.events(), []);
    Ok(())
}

#[test]
fn on_a_bad_link_reliable_events_come_once_in_order_and_unreliable_ones_at_most_once() {
    for channel in CHANNELS {
        let mut scene = Scene::new().over(bad_link());
        let orcs = scene.row(3, 5.0, 1.0);
        scene.seconds(2);
        for kind in 0..300 {
            scene.raise(orcs[usize::from(2 - kind % 3)], kind, channel);
            scene.ticks((kind % 4 == 0).into());
        }
        scene.seconds(2);
        let mut events = scene.events();
        if channel == Reliable {
            assert!(events.into_iter().eq(0..300));
        } else {
            events.sort_unstable();
            assert!(events.is_sorted_by(|a, b| a < b) && (200..300).contains(&events.len()));
        }
    }
}

#[test]
fn events_about_a_thinned_entity_are_not_thinned() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    scene.settings().set_interval(orc, 10)?;
    scene.seconds(1);
    for kind in 0..20 {
        scene.raise(orc, kind, CHANNELS[usize::from(kind % 2)]);
        scene.tick();
    }
    assert!(scene.events().into_iter().eq(0..20));
    Ok(())
}

#[test]
fn an_event_can_go_to_one_viewer_one_player_or_one_scope() -> Outcome {
    for channel in CHANNELS {
        let mut scene = Scene::new();
        let (first, second) = (scene.viewer, scene.player(Spawn::at(east(9000.0))).1);
        let delver = scene.player(Spawn::at(east(0.0)).scope(Scope(3))).1;
        scene.server_mut().viewer_mut(second)?.set_player(Some(PlayerId(7)));
        scene.settings().emit_bytes(1, channel, &[])?;
        for (kind, to) in
            [(2, To::Player(PlayerId(7))), (3, To::Scope(Scope::PUBLIC)), (4, To::Scope(Scope(3)))]
        {
            scene.world_mut().emit_bytes(to, kind, channel, &[])?;
        }
        scene.ticks(3);
        for (viewer, kinds) in [(first, &[1, 3][..]), (second, &[2, 3]), (delver, &[4])] {
            scene.viewer = viewer;
            assert_eq!(scene.events(), kinds);
        }
    }
    Ok(())
}

#[test]
fn an_event_for_a_removed_viewer_does_not_reach_its_successor() -> Outcome {
    let mut scene = Scene::new();
    let (hero, gone) = (scene.hero, scene.viewer);
    scene.settings().emit_bytes(1, Reliable, &[])?;
    scene.disconnect(gone)?;
    scene.viewer = scene.join(hero)?;
    scene.tick();
    assert_eq!(scene.events(), []);
    Ok(())
}

#[test]
fn a_hidden_entitys_events_leave_no_trace_from_the_tick_on_which_it_hides() -> Outcome {
    let mut scene = Scene::new();
    let spy = scene.at(3.0);
    scene.seconds(1);
    scene.world_mut().set_audience(spy, Audience::Cleared(1))?;
    for kind in 0..10 {
        CHANNELS.into_iter().for_each(|channel| scene.raise(spy, kind, channel));
        assert_eq!(scene.bytes_per_tick(1)[0] > 0, kind == 0);
    }
    assert_eq!((scene.story(spy), scene.events()), (vec!["entered", "left"], vec![]));
    Ok(())
}

#[test]
fn an_unreliable_event_too_large_for_a_datagram_still_arrives_whole() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    for size in (1070..1110).chain([16 << 10]) {
        scene.settings().emit_bytes(u16::MAX, Unreliable, &vec![7; size])?;
        scene.tick();
        assert!(matches!(scene.changes().last(), Some(Change::Event(event)) if event.bytes.len() == size));
        assert!(scene.just_sent().all(|sent| sent.channel == Reliable || sent.bytes.len() <= 1100));
    }
    Ok(())
}

#[test]
fn an_events_body_is_encoded_once_however_many_receive_it() -> Outcome {
    static ENCODINGS: AtomicU32 = AtomicU32::new(0);
    #[derive(Deserialize)]
    struct Counted;
    impl Serialize for Counted {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            ENCODINGS.fetch_add(1, Relaxed);
            serializer.serialize_unit()
        }
    }
    impl Event for Counted {
        const KIND: u16 = 5;
    }

    let mut scene = Scene::new();
    let hero = scene.hero;
    scene.viewer = (0..20).map(|_| scene.player(Spawn::at(east(1.0))).1).max().unwrap();
    scene.world_mut().emit(To::Observers(hero), &Counted)?;
    scene.tick();
    assert_eq!((scene.events(), ENCODINGS.load(Relaxed)), (vec![5], 1));
    Ok(())
}
