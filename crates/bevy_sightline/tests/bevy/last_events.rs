//! Whoever would hear an entity that stays hears one that departs, and nobody else does.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::{Audience, PlayerId, Scope};

use crate::protocol::{Shout, record_events, take};
use crate::scene::{PLAYER, Scene};

const HIDDEN: ForAudience = ForAudience(Audience::Cleared(2));
const CLEARED: ForAudience = ForAudience(Audience::Cleared(1));
const OWNED: (ForAudience, Owner) = (ForAudience(Audience::Owner), Owner(PLAYER));
const DUNGEON: InScope = InScope(Scope(3));

type Act = fn(&mut Scene, Entity);

/// Each is given the top of a family.
const ENDS: [(&str, Act); 5] = [
    ("stays", |_, _| {}),
    ("is despawned", |scene, top| scene.edit(top).despawn()),
    ("is disabled", |scene, top| _ = scene.edit(top).insert_recursive::<Children>(Disabled)),
    ("is unmarked", |scene, top| _ = scene.edit(top).remove_recursive::<Children, Replicated>()),
    ("is cleared", |scene, top| {
        family(scene, top).into_iter().rev().for_each(|it| _ = scene.edit(it).clear())
    }),
];

/// Parents come before their children.
fn family(scene: &Scene, top: Entity) -> Vec<Entity> {
    let children = scene.server.world().get::<Children>(top).into_iter().flatten();
    std::iter::once(top).chain(children.flat_map(|&child| family(scene, child))).collect()
}

/// An orc that the client sees is changed, shouts and meets each of the ends, all in one step. Its parrot,
/// which rides it on a perch that is not replicated, shouts too.
#[track_caller]
fn assert_heard(expected: bool, before: impl Bundle + Clone, change: Act) {
    for (name, end) in ENDS {
        let mut scene = Scene::new();
        record_events::<Received<Shout>>(&mut scene.client);
        let (viewer, pawn) = (scene.viewer, scene.pawn);
        scene.engine().viewer_mut(viewer).unwrap().set_clearance(1);
        scene.edit(pawn).insert(Party(5));
        let orc = scene.spawn([1.0; 3], before.clone());
        let perch = scene.server.world_mut().spawn((Transform::IDENTITY, ChildOf(orc))).id();
        let parrot = scene.spawn([1.0; 3], ChildOf(perch));
        scene.frames(30);
        assert!(scene.seen(parrot).is_some());

        change(&mut scene, orc);
        for speaker in [orc, parrot] {
            scene.server.world_mut().trigger(Emit::to_observers(speaker, Shout("Argh".into())));
        }
        end(&mut scene, orc);
        scene.frames(30);
        let heard = take::<Received<Shout>>(&mut scene.client).len();
        assert_eq!(heard, if expected { 2 } else { 0 }, "when it {name}");
    }
}

fn board(scene: &mut Scene, orc: Entity, ship: impl Bundle) -> Entity {
    let ship = scene.spawn([2.0; 3], ship);
    scene.edit(orc).insert(ChildOf(ship));
    ship
}

#[test]
fn a_change_that_leaves_the_viewer_in_the_audience_silences_nothing() {
    assert_heard(true, OWNED, |_, _| {});
    assert_heard(true, (), |scene, orc| _ = scene.edit(orc).insert(OWNED));
    assert_heard(true, (), |scene, orc| _ = scene.edit(orc).insert((ForAudience(Audience::Party), Party(5))));
    assert_heard(true, (), |scene, orc| {
        _ = scene.edit(orc).insert((HIDDEN, DUNGEON)).remove::<(ForAudience, InScope)>()
    });
    assert_heard(true, (), |scene, orc| _ = board(scene, orc, CLEARED));
}

#[test]
fn a_tighter_audience_applies_however_it_is_written() {
    assert_heard(false, (), |scene, orc| _ = scene.edit(orc).insert(HIDDEN));
    assert_heard(false, CLEARED, |scene, orc| *scene.edit(orc).get_mut().unwrap() = HIDDEN);
    assert_heard(false, CLEARED, |scene, orc| _ = scene.edit(orc).remove::<ForAudience>().insert(HIDDEN));
    assert_heard(false, CLEARED, |scene, orc| {
        let handle = scene.engine().handle(orc).unwrap();
        scene.engine().world_mut().set_audience(handle, HIDDEN.0).unwrap();
    });
}

#[test]
fn so_does_a_change_of_owner_party_or_clearance() {
    let in_party = (ForAudience(Audience::Party), Party(5));
    assert_heard(false, OWNED, |scene, orc| _ = scene.edit(orc).insert(Owner(PlayerId(8))));
    assert_heard(false, OWNED, |scene, orc| _ = scene.edit(orc).remove::<Owner>());
    assert_heard(false, in_party, |scene, orc| _ = scene.edit(orc).insert(Party(6)));
    assert_heard(false, in_party, |scene, _| {
        _ = scene.server.world_mut().entity_mut(scene.pawn).insert(Party(6))
    });
    assert_heard(false, CLEARED, |scene, _| {
        let viewer = scene.viewer;
        scene.engine().viewer_mut(viewer).unwrap().set_clearance(0);
    });
}

#[test]
fn so_does_a_change_of_scope_or_carrier() {
    assert_heard(false, (), |scene, orc| _ = scene.edit(orc).insert(DUNGEON));
    assert_heard(false, InScope(Scope::PUBLIC), |scene, orc| {
        _ = scene.edit(orc).remove::<InScope>().insert(DUNGEON)
    });
    assert_heard(false, (), |scene, orc| _ = board(scene, orc, HIDDEN));
    assert_heard(false, (), |scene, orc| _ = board(scene, orc, DUNGEON));
}

#[test]
fn an_entity_that_leaves_the_viewers_dungeon_as_it_despawns_is_not_heard_there() {
    let mut scene = Scene::new();
    record_events::<Received<Shout>>(&mut scene.client);
    let (pawn, orc) = (scene.pawn, scene.spawn([1.0; 3], DUNGEON));
    scene.edit(pawn).insert(DUNGEON);
    scene.settle();
    assert!(scene.seen(orc).is_some());
    scene.server.world_mut().trigger(Emit::to_observers(orc, Shout("Argh".into())));
    scene.edit(orc).remove::<InScope>();
    scene.edit(orc).despawn();
    scene.settle();
    assert!(take::<Received<Shout>>(&mut scene.client).is_empty());
}

#[test]
fn nobody_hears_the_passenger_of_a_carrier_that_never_reaches_the_engine() {
    for is_refused in [true, false] {
        let mut scene = Scene::new();
        record_events::<Received<Shout>>(&mut scene.client);
        let orc = scene.spawn([1.0; 3], ());
        scene.settle();
        let ship = board(&mut scene, orc, (HIDDEN, Class::new("galeon")));
        scene.server.world_mut().trigger(Emit::to_observers(orc, Shout("Argh".into())));
        if !is_refused {
            scene.edit(ship).despawn();
        }
        scene.settle();
        assert!(take::<Received<Shout>>(&mut scene.client).is_empty());
        assert_eq!((take::<Fault>(&mut scene.server).len(), scene.seen_count()), (is_refused.into(), 1));
    }
}
