//! The game's other state: reliable components, and those of which only the latest value matters.

use serde::{Deserialize, Serialize};
use sightline::{Channel, Component, ComponentSpec, Entity, Error, NetId};

use crate::scene::{ANIMATION, NAME, Outcome, Scene, bad_link, east};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Bag(Vec<String>);

impl Component for Bag {
    const SPEC: ComponentSpec = ComponentSpec::new(255);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Leader(NetId);

impl Component for Leader {
    const SPEC: ComponentSpec = ComponentSpec::new(0);
}

/// A dancer that the client has held for a while, too far away to be engaged.
fn dancing() -> (Scene, Entity) {
    let mut scene = Scene::new();
    let dancer = scene.at(60.0);
    scene.write(dancer, ANIMATION, &[0]);
    scene.seconds(1);
    (scene, dancer)
}

#[test]
fn a_component_is_added_changed_and_removed() -> Outcome {
    let (mut scene, orc) = dancing();
    for name in [&b"Grom"[..], b"", b"Thrall"] {
        scene.write(orc, NAME, name);
        scene.tick();
        assert_eq!(scene.component(orc, NAME), Some(name));
    }
    assert!(scene.world_mut().remove_component(orc, NAME.key)?);
    scene.tick();
    assert_eq!((scene.component(orc, NAME), scene.story(orc).len()), (None, 5));
    Ok(())
}

#[test]
fn only_a_component_that_really_changed_is_sent() -> Outcome {
    let (mut scene, orc) = dancing();
    scene.write(orc, Bag::SPEC, &[1; 500]);
    scene.seconds(1);
    scene.write(orc, Bag::SPEC, &[1; 500]);
    scene.write(orc, ANIMATION, &[0]);
    scene.write(orc, NAME, b"Grom");
    scene.world_mut().remove_component(orc, NAME.key)?;
    assert_eq!(scene.bytes_per_tick(5), [0; 5]);
    scene.write(orc, NAME, b"Grom");
    assert!((1..20).contains(&scene.bytes_per_tick(1)[0]));
    Ok(())
}

#[test]
fn an_item_added_on_the_tick_of_the_enter_is_there_once_and_is_not_a_change() -> Outcome {
    let mut scene = Scene::new();
    let mule = scene.at(900.0);
    scene.world_mut().set_component(mule, &Bag(vec!["rope".into()]))?;
    scene.tick();
    let bag = Bag(vec!["rope".into(), "lamp".into()]);
    scene.world_mut().set_component(mule, &bag)?;
    scene.world_mut().teleport(mule, east(5.0))?;
    scene.seconds(1);
    assert_eq!((scene.seen(mule).component()?, scene.story(mule)), (Some(bag), vec!["entered"]));
    Ok(())
}

#[test]
fn a_component_lost_while_out_of_view_is_gone_from_the_first_frame_back() -> Outcome {
    let (mut scene, dancer) = dancing();
    scene.put(dancer, 900.0);
    scene.ticks(100);
    scene.world_mut().remove_component(dancer, ANIMATION.key)?;
    scene.ticks(100);
    scene.put(dancer, 5.0);
    scene.until(10, |scene| scene.sees(dancer));
    assert_eq!(scene.component(dancer, ANIMATION), None);
    Ok(())
}

#[test]
fn a_reference_resolves_whenever_its_entity_is_in_view_without_another_write() -> Outcome {
    let mut scene = Scene::new();
    let (follower, chief) = (scene.at(5.0), scene.at(900.0));
    let leader = Leader(scene.id(chief));
    scene.world_mut().set_component(follower, &leader)?;
    for (metres, resolves) in [(900.0, false), (9.0, true), (900.0, false), (9.0, true)] {
        scene.put(chief, metres);
        scene.seconds(2);
        let Leader(net_id) = scene.seen(follower).component()?.unwrap();
        assert_eq!(scene.client(scene.viewer).replica(net_id).is_some(), resolves);
    }
    assert_eq!(scene.story(follower), ["entered"]);
    Ok(())
}

#[test]
fn bytes_that_are_not_of_the_type_asked_for_are_an_error() {
    let (mut scene, orc) = dancing();
    scene.write(orc, Bag::SPEC, &[0xff, 0xff, 0xff, 0xff, 0x0f]);
    scene.tick();
    assert!(matches!(scene.seen(orc).component::<Bag>(), Err(Error::Serde { .. })));
}

#[test]
fn a_latest_only_component_follows_the_entitys_interval_and_ends_on_its_last_value() -> Outcome {
    for (interval, changes) in [(1, 40), (4, 10)] {
        let (mut scene, dancer) = dancing();
        scene.settings().set_interval(dancer, interval)?;
        scene.tick();
        for frame in 1..=40 {
            scene.write(dancer, ANIMATION, &[frame]);
            scene.tick();
        }
        assert_eq!(scene.story(dancer).len() - 1, changes);
        scene.ticks(3);
        assert_eq!(scene.component(dancer, ANIMATION), Some(&[40][..]));
    }
    Ok(())
}

#[test]
fn a_latest_only_value_never_goes_back_and_its_last_arrives_over_a_bad_link() {
    let (scene, dancer) = dancing();
    let (mut scene, mut shown) = (scene.over(bad_link()), 0);
    for frame in 1..=250 {
        scene.write(dancer, ANIMATION, &[frame.min(200)]);
        scene.tick();
        let now = scene.component(dancer, ANIMATION).unwrap()[0];
        assert!(now >= std::mem::replace(&mut shown, now));
    }
    assert_eq!(shown, 200);
}

#[test]
fn a_lost_latest_only_value_comes_again_although_a_later_datagram_about_the_entity_arrived() {
    const STANCE: ComponentSpec = ComponentSpec::new(3).latest_only();
    for lost in [1, 30, 200] {
        let (mut scene, dancer) = dancing();
        scene.write(dancer, STANCE, &[0]);
        scene.seconds(1);
        scene.spin(&[dancer]);
        scene.write(dancer, ANIMATION, &[1]);
        (0..lost).for_each(|_| drop(scene.intercept()));
        scene.write(dancer, STANCE, &[1]);
        scene.until(30, |scene| {
            [ANIMATION, STANCE].map(|spec| scene.component(dancer, spec)) == [Some(&[1][..]); 2]
        });
    }
}

#[test]
fn a_latest_only_value_that_overtakes_its_adding_is_not_lost() {
    let mut scene = Scene::new();
    let dancer = scene.at(5.0);
    scene.seconds(1);
    scene.write(dancer, ANIMATION, &[1]);
    scene.intercept();
    scene.write(dancer, ANIMATION, &[2]);
    let early = scene.intercept();
    scene.deliver(&early);
    scene.until(10, |scene| scene.component(dancer, ANIMATION) == Some(&[2]));
}

#[test]
fn a_late_latest_only_value_neither_revives_a_removed_component_nor_sets_back_its_successor() -> Outcome {
    for successor in [None, Some(&[9][..])] {
        let (mut scene, dancer) = dancing();
        scene.write(dancer, ANIMATION, &[1]);
        let late = scene.intercept();
        scene.world_mut().remove_component(dancer, ANIMATION.key)?;
        scene.tick();
        successor.into_iter().for_each(|bytes| scene.write(dancer, ANIMATION, bytes));
        scene.tick();
        scene.deliver(&late);
        assert_eq!(scene.component(dancer, ANIMATION), successor);
    }
    Ok(())
}

#[test]
fn a_latest_only_value_is_not_set_back_by_the_removal_and_the_adding_that_it_overtook() -> Outcome {
    let (mut scene, dancer) = dancing();
    scene.world_mut().remove_component(dancer, ANIMATION.key)?;
    scene.intercept();
    scene.write(dancer, ANIMATION, &[1]);
    scene.intercept();
    scene.write(dancer, ANIMATION, &[2]);
    let early = scene.intercept();
    scene.deliver(&early);
    let messages = scene.sent().iter().rev().filter(|sent| sent.channel == Channel::Reliable).take(2);
    let mut overtaken: Vec<_> = messages.cloned().collect();
    overtaken.reverse();
    scene.deliver(&overtaken);
    assert_eq!(scene.component(dancer, ANIMATION), Some(&[2][..]));
    Ok(())
}

#[test]
fn the_largest_latest_only_components_fit_the_smallest_datagram_and_a_tiny_budget() -> Outcome {
    let mut scene = Scene::with(|config| {
        (config.streaming.max_datagram_size, config.streaming.bytes_per_second) = (512, 1000)
    });
    let dancers = scene.row(3, 5.0, 1.0);
    for frame in 0..2 {
        dancers.iter().for_each(|&dancer| scene.write(dancer, ANIMATION, &[frame; 397]));
        scene.seconds(5);
        assert!(dancers.iter().all(|&dancer| scene.component(dancer, ANIMATION) == Some(&[frame; 397])));
    }
    assert!(scene.sent().iter().all(|sent| sent.bytes.len() <= 512));
    Ok(())
}
