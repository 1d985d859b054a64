//! A change to a large component costs about what changed.

use sightline::copy::{Snapshot, Source};
use sightline::{Audience, Channel, ComponentSpec, Config, Entity, Spawn};

use crate::scene::{HEALTH, Outcome, Scene, bad_link, east};

const BAG: ComponentSpec = ComponentSpec::new(7);
const SIZE: usize = 3000;

/// Values that mislead a search for what has stayed in different ways.
fn kinds_of_value() -> [Vec<u8>; 5] {
    let mut random = fastrand::Rng::with_seed(1);
    let slot = |at: usize| [(at % 7) as u8, 0, 0, 0, 1, 0, 0, 0, 100, 0, 0, 0, 0, 0, (at % 3) as u8];
    [
        (0..SIZE).map(|_| random.u8(..)).collect(),
        (0..SIZE).map(|_| random.u8(..2)).collect(),
        (0..SIZE).map(|_| if random.u8(..50) == 0 { random.u8(..) } else { 0 }).collect(),
        (0..SIZE / 15).flat_map(slot).collect(),
        vec![0; SIZE],
    ]
}

/// Edits, inserts or removes up to 8 bytes.
fn alter(value: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let count = random.usize(1..=8);
    let (removed, inserted) = [(count, count), (0, count), (count, 0)][random.usize(..3)];
    let last = value.len() - removed;
    let at = [0, last, random.usize(..=last), random.usize(..=last)][random.usize(..4)];
    value.splice(at..at + removed, (0..inserted).map(|_| random.u8(..)));
}

fn chest_of(value: &[u8]) -> (Scene, Entity) {
    let mut scene = Scene::new();
    let chest = scene.at(5.0);
    scene.write(chest, BAG, value);
    scene.seconds(1);
    (scene, chest)
}

/// The size of the whole message that brings a value.
#[track_caller]
fn cost(scene: &mut Scene, chest: Entity, value: &[u8]) -> usize {
    scene.write(chest, BAG, value);
    scene.tick();
    assert!(scene.component(chest, BAG) == Some(value), "the client has another value");
    scene.just_sent().filter(|sent| sent.channel == Channel::Reliable).map(|sent| sent.bytes.len()).sum()
}

#[test]
fn editing_inserting_or_removing_a_few_bytes_of_3000_costs_at_most_40() {
    let (mut random, mut costs) = (fastrand::Rng::with_seed(2), Vec::new());
    for mut value in kinds_of_value() {
        let (mut scene, chest) = chest_of(&value);
        for _ in 0..200 {
            alter(&mut value, &mut random);
            costs.push(cost(&mut scene, chest, &value));
        }
    }
    costs.sort_unstable();
    println!("the median is {} bytes, and the most {}", costs[500], costs[999]);
    assert!(costs[999] <= 40, "{} bytes", costs[999]);
}

#[test]
fn changes_far_apart_cost_their_sum() {
    let mut random = fastrand::Rng::with_seed(3);
    for mut value in kinds_of_value() {
        let (mut scene, chest) = chest_of(&value);
        for _ in 0..40 {
            (0..5).for_each(|_| alter(&mut value, &mut random));
            let cost = cost(&mut scene, chest, &value);
            assert!(cost <= 5 * 30, "{cost} bytes");
        }
    }
}

#[test]
fn moving_or_removing_whole_stretches_is_cheap_and_a_rewrite_costs_no_more_than_the_value() {
    let [mut value, ..] = kinds_of_value();
    let (mut scene, chest) = chest_of(&value);
    value.rotate_left(1000);
    assert!(cost(&mut scene, chest, &value) <= 20);
    value.drain(2000..2400);
    value.drain(100..600);
    assert!(cost(&mut scene, chest, &value) <= 25);
    value.reverse();
    assert!(cost(&mut scene, chest, &value) <= value.len() + 7);
    for len in [31, 32, 0, 16 << 10, 40] {
        value.resize(len, 9);
        assert!(cost(&mut scene, chest, &value) <= len + 8);
    }
}

#[test]
fn changes_that_wait_for_a_byte_budget_merge_into_one_small_patch() -> Outcome {
    let ([mut value, ..], mut scene) = (kinds_of_value(), Scene::new());
    let chests = scene.row(20, 5.0, 1.0);
    chests.iter().for_each(|&chest| scene.write(chest, BAG, &value));
    scene.seconds(1);
    scene.settings().set_byte_budget(100)?;
    for tick in 0..600_u16 {
        value[1500..1502].copy_from_slice(&tick.to_le_bytes());
        if tick % 100 == 0 {
            value.insert(2500, 7);
        }
        chests.iter().for_each(|&chest| scene.write(chest, BAG, &value));
        scene.tick();
    }
    // One whole value would take half a minute.
    scene.until(300, |scene| chests.iter().all(|&chest| scene.component(chest, BAG) == Some(&value)));
    Ok(())
}

#[test]
fn each_viewer_gets_only_values_that_were_written_whatever_it_has_missed() -> Outcome {
    let ([mut value, ..], mut random) = (kinds_of_value(), fastrand::Rng::with_seed(4));
    let mut scene = Scene::new().over(bad_link());
    let (chest, mut viewers, mut written) = (scene.at(5.0), Vec::new(), Vec::new());
    value.truncate(200);
    for tick in 0..900 {
        if tick % 100 == 0 {
            scene.viewer = scene.player(Spawn::at(east(1.0))).1;
            scene.settings().set_byte_budget([0, 100, 300][viewers.len() % 3])?;
            viewers.push(scene.viewer);
        }
        alter(&mut value, &mut random);
        value.resize(value.len().max(100), 0);
        written.push(value[..if random.u8(..30) == 0 { 10 } else { value.len() }].to_vec());
        let spec = if random.u8(..40) == 0 && value.len() < 390 { BAG.latest_only() } else { BAG };
        scene.write(chest, spec, &written[tick]);
        let audience = if random.u8(..40) == 0 { Audience::Owner } else { Audience::Everyone };
        scene.world_mut().set_component_audience(chest, BAG.key, audience)?;
        scene.tick();
        for bytes in viewers.iter().filter_map(|&it| scene.replica(it, chest)?.component_bytes(BAG.key)) {
            assert!(written.iter().rev().any(|it| it == bytes), "on tick {tick}");
        }
    }
    scene.world_mut().set_component_audience(chest, BAG.key, Audience::Everyone)?;
    let has_last = |scene: &Scene, viewer| {
        scene.replica(viewer, chest)?.component_bytes(BAG.key).map(|it| it == written[899])
    };
    scene.until(600, |scene| viewers.iter().all(|&viewer| has_last(scene, viewer) == Some(true)));
    Ok(())
}

#[test]
fn a_snapshot_of_changes_has_a_patch_which_an_outdated_copy_refuses() -> Outcome {
    let ([mut value, ..], source) = (kinds_of_value(), || Source::new(Config::default()));
    let (mut original, mut copy, mut outdated) = (source()?, source()?, source()?);
    let chest = original.world_mut().spawn(Spawn::at(east(0.0)))?;
    original.world_mut().set_component_bytes(chest, BAG, &value)?;
    let copied = Snapshot::of(original.world(), chest)?.restore(copy.world_mut())?;
    Snapshot::of(original.world(), chest)?.restore(outdated.world_mut())?;
    let mut snapshots = Vec::new();
    for at in [100, 2000] {
        original.tick(0);
        value[at] ^= 1;
        original.world_mut().set_component_bytes(chest, BAG, &value)?;
        snapshots.push(Snapshot::of_changes(original.world(), chest)?);
    }
    for snapshot in [&snapshots[0], &snapshots[1], &snapshots[1]] {
        assert!(postcard::to_allocvec(snapshot).unwrap().len() < 120);
        snapshot.restore(copy.world_mut())?;
    }
    assert_eq!(copy.world().component_bytes(copied, BAG.key)?, Some(&value[..]));
    let refusal = snapshots[1].restore(outdated.world_mut()).unwrap_err();
    assert!(refusal.to_string().contains("a patch for another value"), "{refusal}");
    Ok(())
}

#[test]
fn a_value_that_is_revealed_as_its_entity_despawns_is_no_patch_for_a_client_that_lacks_it() -> Outcome {
    let ([mut value, ..], mut scene) = (kinds_of_value(), Scene::new());
    let orcs = scene.row_of(40, 5.0, 1.0, |orc| orc.attribute(HEALTH, 100));
    orcs.iter().for_each(|&orc| scene.write(orc, BAG.audience(Audience::Owner), &value[..100]));
    scene.seconds(1);
    scene.settings().set_byte_budget(100)?;
    orcs.iter().try_for_each(|&orc| scene.world_mut().set_attribute(orc, HEALTH, 1))?;
    scene.tick();
    let orc = *orcs.iter().find(|&&orc| scene.attribute(orc, HEALTH) == Some(100)).expect("a change waits");

    value[50] ^= 1;
    scene.write(orc, BAG, &value[..100]);
    scene.world_mut().set_component_audience(orc, BAG.key, Audience::Everyone)?;
    scene.raise(orc, 1, Channel::Reliable);
    scene.world_mut().despawn(orc)?;
    scene.tick();
    assert!(scene.story(orc).ends_with(&["event", "despawned"]) && scene.sees(scene.hero));
    Ok(())
}
