//! Copying a source's entities and events into a server's world.

use sightline::copy::{Snapshot, Source, restore_marker};
use sightline::sim::{Conditions, Rig};
use sightline::{AbilityEvent, AbilityHead, AttributeId, Audience, Change, Channel, ComponentSpec, Config};
use sightline::{Direction, Focus, Hit, HitShape, NearestPlayer, NetId, PlayerId, Scope, Spawn, To};
use sightline::{Victim, ViewerId};

const HEALTH: AttributeId = AttributeId(1);

fn source() -> Source {
    let mut source = Source::new(Config::default()).unwrap();
    source.assign_net_ids_from(NetId::new(1 << 36).unwrap());
    source
}

fn watched() -> (Rig, ViewerId) {
    let mut rig = Rig::new(Config::default(), Conditions::default(), 1).unwrap();
    let pawn = rig.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
    let viewer = rig.join(pawn).unwrap();
    rig.server_mut().viewer_mut(viewer).unwrap().set_player(Some(PlayerId(1)));
    (rig, viewer)
}

#[test]
fn a_source_lists_what_was_written_until_it_ticks() {
    let mut source = source();
    let [walker, jumper, doomed, _still] =
        [0; 4].map(|_| source.world_mut().spawn(Spawn::at([0.0; 3])).unwrap());
    source.tick(0);
    assert_eq!(source.written().count(), 0);
    source.world_mut().set_pose(walker, [1.0; 3]).unwrap();
    source.world_mut().teleport(jumper, [9.0; 3]).unwrap();
    source.world_mut().despawn(doomed).unwrap();
    let written: Vec<_> =
        source.written().map(|one| (one.net_id, one.moved, one.teleported, one.changed)).collect();
    let [walker, jumper] = [walker, jumper].map(|entity| source.world().net_id(entity).unwrap());
    assert_eq!(written, [(walker, true, false, false), (jumper, false, true, false)]);
    assert_eq!(source.endings().map(|one| one.entity).collect::<Vec<_>>(), [doomed]);
}

#[test]
fn a_copy_follows_its_original_by_snapshots_of_changes() {
    let (mut original, mut copy) = (source(), source());
    let world = original.world_mut();
    let ship = world.spawn(Spawn::at([5.0; 3]).scope(Scope(3)).range(f64::INFINITY)).unwrap();
    let sailor = Spawn::at([1.0; 3]).aboard(ship).owner(PlayerId(2)).party(3).guild(4).attribute(HEALTH, 9);
    let sailor = world.spawn(sailor).unwrap();
    world.set_component_bytes(sailor, ComponentSpec::new(1), b"hat").unwrap();
    assert!(
        Snapshot::of(world, sailor).unwrap().restore(copy.world_mut()).is_err(),
        "its carrier comes first"
    );
    let [_, double] =
        [ship, sailor].map(|one| Snapshot::of(world, one).unwrap().restore(copy.world_mut()).unwrap());
    original.tick(0);

    let world = original.world_mut();
    world.alight(sailor).unwrap();
    world.set_modifier(sailor, HEALTH, -2).unwrap();
    world.remove_component(sailor, 1).unwrap();
    world.set_component_bytes(sailor, ComponentSpec::new(2).latest_only(), b"run").unwrap();
    Snapshot::of_changes(world, sailor).unwrap().restore(copy.world_mut()).unwrap();
    original.tick(0);
    copy.tick(0);
    assert_eq!(Snapshot::of(copy.world(), double), Snapshot::of(original.world(), sailor));
}

#[test]
fn a_snapshot_without_secrets_has_no_component_that_admits_nobody() {
    let (mut original, mut copy) = (source(), source());
    let orc = original.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
    let brain = ComponentSpec::new(1).audience(Audience::Cleared(0));
    original.world_mut().set_component_bytes(orc, brain, b"plan").unwrap();
    let double =
        Snapshot::of(original.world(), orc).unwrap().without_secrets().restore(copy.world_mut()).unwrap();
    assert_eq!(copy.world().components(double).unwrap().count(), 0);
}

#[test]
fn a_copy_of_a_component_keeps_the_audience_that_it_was_given_through_its_next_write() {
    let (mut original, mut copy) = (source(), source());
    let (world, orders) = (original.world_mut(), ComponentSpec::new(1).audience(Audience::Party));
    let orc = world.spawn(Spawn::at([0.0; 3])).unwrap();
    world.set_component_bytes(orc, orders, b"wait").unwrap();
    world.set_component_audience(orc, orders.key, Audience::Cleared(2)).unwrap();
    let double = Snapshot::of(world, orc).unwrap().restore(copy.world_mut()).unwrap();
    copy.world_mut().set_component_bytes(double, orders, b"flee").unwrap();
    assert_eq!(copy.world().components(double).unwrap().next().unwrap().0.audience, Audience::Cleared(2));
}

#[test]
fn a_marker_only_entity_enters_no_view_until_it_is_restored() {
    let (mut source, (mut rig, viewer)) = (source(), watched());
    let world = source.world_mut();
    let titan = world.spawn(Spawn::at([5.0, 0.0, 0.0]).owner(PlayerId(1)).attribute(HEALTH, 9)).unwrap();
    world.set_audience(titan, Audience::Owner).unwrap();
    world.set_far_radius(titan, Some(900.0)).unwrap();
    let (net_id, far) = (world.net_id(titan).unwrap(), world.far_state(titan).unwrap().unwrap());
    for _ in 0..2 {
        for _ in 0..2 {
            restore_marker(rig.world_mut(), &far).unwrap();
            rig.run_for(2.0).unwrap();
            assert!(
                rig.client(viewer).marker(net_id).is_some() && rig.client(viewer).replica(net_id).is_none()
            );
        }
        Snapshot::of(world, titan).unwrap().restore(rig.world_mut()).unwrap();
        rig.run_for(0.5).unwrap();
        assert_eq!(rig.client(viewer).replica(net_id).unwrap().attribute(HEALTH), Some(9.into()));
    }
}

#[test]
fn recorded_events_are_emitted_again_without_the_entities_that_a_world_lacks() {
    let (mut source, (mut rig, viewer)) = (source(), watched());
    let world = source.world_mut();
    let [archer, deer] = [0; 2].map(|_| world.spawn(Spawn::at([1.0; 3])).unwrap());
    let double = Snapshot::of(world, deer).unwrap().restore(rig.world_mut()).unwrap();
    rig.run_for(0.5).unwrap();
    rig.client_mut(viewer).drain_changes().for_each(drop);

    let (victim, normal) = (Victim::Known(world.net_id(deer).unwrap()), Direction::new([0.0, 1.0, 0.0]));
    let shape = HitShape::Impact { point: [1.0; 3], normal, victim, direct: true };
    let head = AbilityHead { caster: world.net_id(archer).ok(), ability: 7, container: 1, object: 1 };
    world.emit_ability(&AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: false })).unwrap();
    for to in [To::Observers(archer), To::Observers(deer), To::Player(PlayerId(1)), To::Scope(Scope(8))] {
        world.emit_bytes(to, 1, Channel::Reliable, b"cry").unwrap();
    }
    for (_, event) in source.events() {
        event.emit(rig.world_mut(), 0, |entity| (entity == deer).then_some(double)).unwrap();
    }
    rig.run_for(0.2).unwrap();
    let changes: Vec<_> = rig.client_mut(viewer).drain_changes().collect();
    let [Change::Event(_), Change::Ability(hit), Change::Event(_)] = &changes[..] else {
        panic!("{changes:?}")
    };
    assert_eq!((hit.head().caster, hit.head().ability), (None, 0));
}

#[test]
fn a_source_measures_the_nearest_player_among_those_that_it_is_told_of() {
    let mut source = source();
    let orc = source.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
    source.set_players([(Scope::PUBLIC, [3.0, 0.0, 4.0]), (Scope(1), [0.0; 3])]);
    source.tick(0);
    assert_eq!(source.world().nearest_player(orc), Ok(NearestPlayer::At(5.0)));
}

#[test]
fn a_viewers_vantages_are_its_foci_and_camera_hint_as_they_stand() {
    let (mut rig, viewer) = watched();
    let mut settings = rig.server_mut().viewer_mut(viewer).unwrap();
    settings.set_foci(&[Focus::PAWN.scaled(2.0)]).unwrap();
    settings.set_camera_hint(Some([600.0, 0.0, 0.0])).unwrap();
    rig.step().unwrap();
    let vantages = rig.server().viewer(viewer).unwrap().vantages();
    assert_eq!(vantages.map(|one| (one.min[0], one.scale)).collect::<Vec<_>>(), [(0.0, 2.0), (60.0, 1.0)]);
}
