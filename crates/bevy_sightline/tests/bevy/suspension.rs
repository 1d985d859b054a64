//! An entity that is disabled or unmarked comes back as if it had stayed.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::{AttributeId, Audience, Component as _, ComponentSpec, Scope};

use crate::protocol::{Level, Napping, Title};
use crate::scene::Scene;

type Edit = fn(&mut EntityWorldMut<'_>);

/// Each way to go, and to come back.
pub(crate) const ABSENCES: [[Edit; 2]; 3] = [
    [|it| _ = it.remove::<Replicated>(), |it| _ = it.insert(Replicated)],
    [|it| _ = it.insert(Disabled), |it| _ = it.remove::<Disabled>()],
    [|it| _ = it.insert(Napping), |it| _ = it.remove::<Napping>()],
];

fn be_away(scene: &mut Scene, entity: Entity, [go, come]: [Edit; 2], meanwhile: impl FnOnce(&mut Scene)) {
    go(&mut scene.edit(entity));
    scene.frames(30);
    assert_eq!(scene.seen(entity), None);
    meanwhile(scene);
    scene.frames(4);
    come(&mut scene.edit(entity));
}

#[test]
fn an_audience_that_was_set_in_the_engine_stands_until_the_component_changes() {
    for absence in ABSENCES {
        let mut scene = Scene::new();
        let rogue = scene.spawn([1.0; 3], ForAudience(Audience::Everyone));
        scene.frames(4);
        scene.overrule(rogue, |world, it| world.set_audience(it, Audience::Owner));
        be_away(&mut scene, rogue, absence, |_| {});
        scene.assert_only_the_pawn_is_ever_seen();

        be_away(&mut scene, rogue, absence, |scene| _ = scene.edit(rogue).remove::<ForAudience>());
        scene.frames(30);
        assert!(scene.seen(rogue).is_some());
    }
}

#[test]
fn its_values_keep_their_audiences_and_what_it_lost_meanwhile_is_gone() {
    let (gold, crest) = (AttributeId(2), ComponentSpec::new(9));
    for absence in ABSENCES {
        let mut scene = Scene::new();
        let sheet = Attributes::default().attribute(gold, 50);
        let trader = scene.spawn([1.0; 3], (sheet, Level(3), Title("Grub".into())));
        scene.frames(4);
        scene.overrule(trader, |world, it| {
            world.set_attribute_audience(it, gold, Audience::Owner)?;
            world.set_component_audience(it, Level::SPEC.key, Audience::Owner)?;
            world.set_component_bytes(it, crest, b"lion")
        });
        scene.edit(trader).remove::<Level>().insert(Level(4));
        be_away(&mut scene, trader, absence, |scene| _ = scene.edit(trader).remove::<Title>());
        scene.frames(30);

        let (net_id, client) = (scene.net_id(trader), scene.client_engine());
        let replica = client.replica(net_id).unwrap();
        assert_eq!(
            (replica.attribute(gold), Vec::from_iter(replica.components())),
            (None, vec![(9, &b"lion"[..])])
        );
    }
}

#[test]
fn a_pawn_and_a_precise_pose_that_were_set_in_the_engine_are_kept() {
    for absence in ABSENCES {
        let (mut scene, beyond_f32) = (Scene::new(), [9_000_000.25, 0.0, 0.0]);
        let (wolf, viewer) = (scene.spawn([1.0; 3], ()), scene.viewer);
        scene.frames(4);
        scene.overrule(wolf, |world, it| world.teleport(it, beyond_f32));
        let handle = scene.engine().handle(wolf).unwrap();
        scene.engine().viewer_mut(viewer).unwrap().set_pawn(Some(handle)).unwrap();
        be_away(&mut scene, wolf, absence, |_| {});
        scene.frames(30);
        assert_eq!(scene.client_engine().pawn().unwrap().pose().position, beyond_f32);
    }
}

#[test]
fn a_passenger_that_boarded_in_the_engine_is_still_aboard() {
    let mut scene = Scene::new();
    let (ship, passenger) = (scene.spawn([5.0; 3], ForAudience(Audience::Owner)), scene.spawn([1.0; 3], ()));
    scene.frames(4);
    let ship = scene.engine().handle(ship).unwrap();
    scene.overrule(passenger, |world, it| world.board(it, ship));
    be_away(&mut scene, passenger, ABSENCES[1], |_| {});
    scene.assert_only_the_pawn_is_ever_seen();
}

#[test]
fn a_sword_that_is_carried_into_a_dungeon_while_it_is_away_is_dropped_there() {
    for absence in ABSENCES {
        let mut scene = Scene::new();
        let knight = scene.spawn([5.0; 3], ());
        let sword = scene.spawn([1.0; 3], ChildOf(knight));
        scene.frames(4);
        be_away(&mut scene, sword, absence, |scene| {
            scene.edit(knight).insert(InScope(Scope(3)));
            scene.frames(30);
        });
        scene.edit(sword).remove::<ChildOf>();
        scene.assert_only_the_pawn_is_ever_seen();
        assert_eq!(scene.engine().world().len(), 3);
    }
}
