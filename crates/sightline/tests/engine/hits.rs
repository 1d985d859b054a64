//! Who hears of an ability event, and how much of it.

use sightline::{
    AbilityEvent, AbilityHead, Audience, Change, Direction, Entity, Hit, HitShape, Spawn, Victim,
};

use crate::scene::{Outcome, Scene, east, id};

const HEADING: Direction = Direction::from_bits(0x1234_5678);
const NEAR: f64 = 5.0;
const FAR: f64 = 900.0;

fn head(scene: &Scene, caster: Entity) -> AbilityHead {
    AbilityHead { caster: Some(scene.id(caster)), ability: 6, container: 7, object: 8 }
}

fn impact(head: AbilityHead, victim: Victim) -> AbilityEvent {
    let shape = HitShape::Impact { point: [1.0, 2.0, 3.0], normal: HEADING, direct: true, victim };
    AbilityEvent::Hit(Hit { head, shape, blocked: true, ended: true })
}

fn deflection(head: AbilityHead, heading: Direction) -> Hit {
    Hit { head, shape: HitShape::Deflected { heading }, blocked: false, ended: false }
}

fn heard(scene: &mut Scene) -> Vec<AbilityEvent> {
    scene.ticks(3);
    let ability = |change: &Change| if let Change::Ability(event) = change { Some(*event) } else { None };
    scene.changes().iter().filter_map(ability).collect()
}

/// Emits a hit between two entities at these distances, and returns its head and victim.
fn strike(scene: &mut Scene, caster: f64, victim: f64) -> (AbilityHead, Victim) {
    let (caster, victim) = (scene.at(caster), scene.at(victim));
    scene.tick();
    let (head, victim) = (head(scene, caster), Victim::Known(scene.id(victim)));
    scene.world_mut().emit_ability(&impact(head, victim)).unwrap();
    (head, victim)
}

#[test]
fn a_viewer_that_holds_both_gets_the_whole_hit_once() {
    let mut scene = Scene::new();
    let (head, victim) = strike(&mut scene, NEAR, NEAR);
    assert_eq!(heard(&mut scene), [impact(head, victim)]);
}

#[test]
fn a_victim_that_is_not_held_reads_as_unknown() {
    let mut scene = Scene::new();
    let (head, _) = strike(&mut scene, NEAR, FAR);
    assert_eq!(heard(&mut scene), [impact(head, Victim::Unknown)]);
}

#[test]
fn a_caster_that_is_not_held_leaves_a_head_of_zeros() {
    let mut scene = Scene::new();
    let (_, victim) = strike(&mut scene, FAR, NEAR);
    assert_eq!(heard(&mut scene), [impact(AbilityHead::default(), victim)]);
}

#[test]
fn a_viewer_that_holds_neither_hears_nothing() {
    let mut scene = Scene::new();
    strike(&mut scene, FAR, FAR);
    assert_eq!(heard(&mut scene), []);
}

#[test]
fn a_caster_that_hits_itself_is_heard_once() -> Outcome {
    let mut scene = Scene::new();
    let hit = impact(head(&scene, scene.hero), Victim::Known(scene.id(scene.hero)));
    scene.world_mut().emit_ability(&hit)?;
    assert_eq!(heard(&mut scene), [hit]);
    Ok(())
}

#[test]
fn a_fatal_hit_names_its_victim_and_comes_before_the_leave() -> Outcome {
    let mut scene = Scene::new();
    let (head, victim) = strike(&mut scene, NEAR, NEAR);
    let Victim::Known(net_id) = victim else { unreachable!() };
    let dead = scene.world().find(net_id).unwrap();
    scene.world_mut().despawn(dead)?;
    assert_eq!(heard(&mut scene), [impact(head, victim)]);
    assert!(matches!(scene.changes(), [.., Change::Ability(_), Change::Left { .. }]));
    Ok(())
}

#[test]
fn a_deflection_of_an_unseen_casters_bolt_has_no_heading() -> Outcome {
    for metres in [NEAR, FAR] {
        let mut scene = Scene::new();
        let (hero, caster) = (scene.hero, scene.at(metres));
        let whole = deflection(head(&scene, caster), HEADING);
        scene.world_mut().emit_deflection(&whole, hero)?;
        let blank = deflection(AbilityHead::default(), Direction::from_bits(0));
        assert_eq!(heard(&mut scene), [AbilityEvent::Hit(if metres == NEAR { whole } else { blank })]);
    }
    Ok(())
}

#[test]
fn other_ability_events_reach_only_the_casters_observers() -> Outcome {
    for metres in [NEAR, FAR] {
        let mut scene = Scene::new();
        let caster = scene.at(metres);
        let head = head(&scene, caster);
        let redirect = AbilityEvent::Redirect { head, heading: HEADING, tick: 9 };
        let events = [redirect, impact(head, Victim::None), AbilityEvent::Destroyed(head)];
        events.iter().try_for_each(|event| scene.world_mut().emit_ability(event))?;
        assert_eq!(heard(&mut scene), if metres == NEAR { &events[..] } else { &[] });
    }
    Ok(())
}

#[test]
fn the_bytes_of_a_hit_say_nothing_of_a_hidden_caster_even_on_the_tick_that_it_hides() {
    let traffic = |net_id, metres, ability| {
        let mut scene = Scene::new();
        let rogue = scene.spawn(Spawn::at(east(metres)).net_id(id(net_id)));
        scene.seconds(1);
        scene.world_mut().set_audience(rogue, Audience::Cleared(1)).unwrap();
        let hit = impact(AbilityHead { ability, ..head(&scene, rogue) }, Victim::Known(scene.id(scene.hero)));
        scene.world_mut().emit_ability(&hit).unwrap();
        scene.tick();
        scene.just_sent().cloned().collect::<Vec<_>>()
    };
    assert_eq!(traffic(50, 3.0, 1), traffic(u64::MAX, -9.0, u64::MAX));
}
