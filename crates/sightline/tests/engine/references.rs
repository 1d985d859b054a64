//! Components that name other entities.

use serde::{Deserialize, Serialize};
use sightline::{
    Audience, Channel, Component, ComponentSpec, Entity, Error, Event, NetId, Reference, Spawn, To,
};

use crate::scene::{ANIMATION, HEALTH, NAME, Outcome, Scene, Sent, bad_link, east, id};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Target(Reference);

impl Component for Target {
    const SPEC: ComponentSpec = ComponentSpec::new(9);
}

impl Event for Target {
    const KIND: u16 = 1;
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Threats(Vec<(String, Option<Reference>)>);

impl Component for Threats {
    const SPEC: ComponentSpec = ComponentSpec::new(10);
}

fn aim(scene: &mut Scene, hunter: Entity, prey: Entity) {
    let target = Target(Reference::to(scene.id(prey)));
    scene.world_mut().set_component(hunter, &target).unwrap();
}

#[track_caller]
fn target(scene: &Scene, hunter: Entity) -> Option<NetId> {
    scene.seen(hunter).component::<Target>().unwrap().unwrap().0.net_id()
}

#[test]
fn a_reference_resolves_when_its_target_enters_and_is_unknown_again_when_it_leaves() -> Outcome {
    let mut scene = Scene::new();
    let (wolf, deer) = (scene.at(5.0), scene.at(500.0));
    aim(&mut scene, wolf, deer);
    scene.seconds(1);
    assert_eq!((target(&scene, wolf), scene.story(wolf)), (None, vec!["entered"]));
    assert_eq!(scene.world().component(wolf)?, Some(Target(Reference::to(scene.id(deer)))));

    for (changes, audience) in [(2, Audience::Everyone), (3, Audience::Owner), (4, Audience::Everyone)] {
        scene.world_mut().teleport(deer, east(9.0))?;
        scene.world_mut().set_audience(deer, audience)?;
        scene.tick();
        let expected = (audience == Audience::Everyone).then_some(scene.id(deer));
        assert_eq!((target(&scene, wolf), scene.story(wolf).len()), (expected, changes));
    }
    scene.world_mut().despawn(deer)?;
    scene.tick();
    assert_eq!((target(&scene, wolf), &scene.story(wolf)[1..]), (None, &["component"; 4][..]));
    assert_eq!(scene.bytes_per_tick(30)[5..], [0; 25]);
    Ok(())
}

#[test]
fn entities_that_enter_together_know_each_other_at_once() {
    let mut scene = Scene::new();
    let (one, other) = (scene.at(5.0), scene.at(9.0));
    aim(&mut scene, one, other);
    aim(&mut scene, other, one);
    scene.tick();
    assert_eq!([target(&scene, one), target(&scene, other)], [Some(scene.id(other)), Some(scene.id(one))]);
    assert_eq!(scene.story(one), ["entered"]);
}

/// What the viewer is sent while a guard aims at these net ids in turn, of which 10 is in view and 11 is a rogue's.
fn bytes_while_aiming(targets: [u64; 6], byte_budget: u32) -> Vec<Sent> {
    let mut scene = Scene::with(|config| config.net_id_seed = 1).over(bad_link());
    let guard = scene.at(5.0);
    scene.spawn(Spawn::at(east(6.0)).net_id(id(10)));
    scene.spawn(Spawn::at(east(7.0)).net_id(id(11)).audience(Audience::Cleared(1)));
    scene.spawn(Spawn::at(east(900.0)).net_id(id(u64::MAX)));
    scene.settings().set_byte_budget(byte_budget).unwrap();
    for target in targets {
        let target = Target(NetId::new(target).map_or(Reference::UNKNOWN, Reference::to));
        scene.world_mut().set_component(guard, &target).unwrap();
        scene.seconds(1);
    }
    scene.sent().to_vec()
}

#[test]
fn which_unseen_entity_is_named_and_when_that_changes_leaves_no_trace() {
    for budget in [0, 100] {
        let innocent = bytes_while_aiming([0, 0, 10, 0, 0, 0], budget);
        assert_eq!(bytes_while_aiming([11, u64::MAX, 10, 11, 12, 11], budget), innocent);
        assert_ne!(bytes_while_aiming([0, 0, 10, 10, 0, 0], budget), innocent);
    }
}

#[test]
fn references_work_at_any_depth_and_one_of_many_changes_for_a_few_bytes() -> Outcome {
    let mut scene = Scene::new();
    let (boss, raiders) = (scene.at(5.0), scene.row(100, 6.0, 0.1));
    let rogue = scene.spawn(Spawn::at(east(7.0)).audience(Audience::Cleared(1)));
    let threat = |scene: &Scene, entity| ("raider".to_owned(), Some(Reference::to(scene.id(entity))));
    let mut threats = Threats(raiders.iter().map(|&raider| threat(&scene, raider)).collect());
    threats.0.push(("nobody".into(), None));
    scene.world_mut().set_component(boss, &threats)?;
    scene.seconds(1);
    assert_eq!(scene.seen(boss).component()?.as_ref(), Some(&threats));

    threats.0.insert(40, threat(&scene, rogue));
    scene.world_mut().set_component(boss, &threats)?;
    assert!(scene.bytes_per_tick(1)[0] <= 60);
    threats.0[40].1 = Some(Reference::UNKNOWN);
    assert_eq!(scene.seen(boss).component()?, Some(threats));
    Ok(())
}

#[test]
fn under_a_short_budget_a_reference_never_names_what_has_left() -> Outcome {
    let mut scene = Scene::new();
    let (boss, raiders) = (scene.at(5.0), scene.row(50, 6.0, 0.1));
    raiders.iter().for_each(|&raider| aim(&mut scene, raider, boss));
    scene.seconds(1);
    scene.settings().set_byte_budget(100)?;
    scene.world_mut().set_audience(boss, Audience::Owner)?;
    assert!(scene.bytes_per_tick(1)[0] <= 100);
    assert!(raiders.iter().all(|&raider| target(&scene, raider).is_none() && scene.story(raider).len() == 2));

    scene.seconds(1);
    scene.world_mut().set_audience(boss, Audience::Everyone)?;
    scene.until(900, |scene| raiders.iter().all(|&raider| target(scene, raider) == Some(scene.id(boss))));
    Ok(())
}

#[test]
fn a_component_that_is_hidden_and_shown_again_has_its_references() -> Outcome {
    let mut scene = Scene::new();
    let (wolf, deer) = (scene.at(5.0), scene.at(9.0));
    aim(&mut scene, wolf, deer);
    for audience in [Audience::Everyone, Audience::Owner, Audience::Everyone] {
        scene.world_mut().set_component_audience(wolf, Target::SPEC.key, audience)?;
        scene.tick();
    }
    assert_eq!(target(&scene, wolf), Some(scene.id(deer)));
    scene.write(wolf, Target::SPEC, &[1; 8]);
    scene.tick();
    assert_eq!(scene.component(wolf, Target::SPEC), Some(&[1; 8][..]));
    Ok(())
}

#[test]
fn a_component_that_is_revealed_as_its_entity_despawns_has_no_targets_for_a_client_that_lacks_it() -> Outcome
{
    let mut scene = Scene::new();
    let (hero, orcs) = (scene.hero, scene.row_of(40, 5.0, 1.0, |orc| orc.attribute(HEALTH, 100)));
    for &orc in &orcs {
        aim(&mut scene, orc, hero);
        scene.world_mut().set_component_audience(orc, Target::SPEC.key, Audience::Owner)?;
    }
    scene.seconds(1);
    scene.settings().set_byte_budget(100)?;
    orcs.iter().try_for_each(|&orc| scene.world_mut().set_attribute(orc, HEALTH, 1))?;
    scene.tick();
    let orc = *orcs.iter().find(|&&orc| scene.attribute(orc, HEALTH) == Some(100)).expect("a change waits");

    scene.world_mut().set_component_audience(orc, Target::SPEC.key, Audience::Everyone)?;
    scene.raise(orc, 1, Channel::Reliable);
    scene.world_mut().despawn(orc)?;
    scene.tick();
    assert!(scene.story(orc).ends_with(&["event", "despawned"]) && scene.sees(hero));
    Ok(())
}

#[test]
fn a_reference_is_refused_where_it_could_not_be_hidden() {
    let mut scene = Scene::new();
    let (hero, world) = (scene.hero, scene.world_mut());
    let event = world.emit(To::Observers(hero), &Target(Reference::to(id(5))));
    assert_eq!(event, Err(Error::MisplacedReference("an event")));
    let latest_only = world.set_component_with_references(hero, ANIMATION, &[0; 8], &[0]);
    assert!(matches!(latest_only, Err(Error::MisplacedReference(_))));
    for offsets in [&[9][..], &[0, 7], &[8, 0], &[usize::MAX]] {
        let refusal = world.set_component_with_references(hero, NAME, &[1; 16], offsets).unwrap_err();
        assert!(refusal.to_string().starts_with("a reference's offset is"), "{refusal}");
    }
    let many = Vec::from_iter((0..1025).map(|at| 8 * at));
    let too_many = world.set_component_with_references(hero, NAME, &[1; 9000], &many);
    assert!(matches!(too_many, Err(Error::OverLimit { limit: 1024, .. })));
    scene.tick();
    assert_eq!((scene.seen(hero).components().count(), scene.events()), (0, vec![]));
}

#[test]
fn a_step_cannot_put_a_reference_into_a_predicted_component() -> Outcome {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Lock(Option<Reference>);

    impl Component for Lock {
        const SPEC: ComponentSpec = ComponentSpec::new(11).predicted();
    }

    let mut scene = Scene::new();
    let (hero, rogue) = (scene.hero, scene.spawn(Spawn::at(east(7.0)).audience(Audience::Cleared(1))));
    scene.world_mut().set_component(hero, &Lock(None))?;
    let lock = Lock(Some(Reference::to(scene.id(rogue))));
    let outcome = scene.settings().simulate(|state| state.pawn.set(&lock));
    scene.seconds(1);
    assert_eq!(scene.seen(hero).component()?, Some(Lock(None)));
    assert!(matches!(outcome, Err(Error::MisplacedReference(_))));
    Ok(())
}
