//! The net ids that a world assigns.

use std::collections::BTreeSet;

use sightline::copy::Source;
use sightline::sim::{Conditions, Rig};
use sightline::{Server, Spawn, World};

use crate::scene::{Outcome, config, east, id};

/// Each entity is despawned at once, so that being in use keeps no id from coming again.
fn assign(world: &mut World, count: usize) -> Vec<u64> {
    let live = |_| {
        let entity = world.spawn(Spawn::at(east(0.0))).unwrap();
        let net_id = world.net_id(entity).unwrap();
        world.despawn(entity).unwrap();
        net_id.get()
    };
    (0..count).map(live).collect()
}

fn assigned(seed: u32, count: usize) -> Vec<u64> {
    assign(Server::new(config(|it| it.net_id_seed = seed)).unwrap().world_mut(), count)
}

#[test]
fn assigned_ids_never_repeat_and_take_five_bytes() {
    // As many random draws would have about five pairs in common.
    let ids = BTreeSet::from_iter(assigned(1, 400_000));
    assert_eq!(ids.len(), 400_000);
    assert_eq!(ids.range(1 << 34..1 << 35).count(), ids.len());
}

#[test]
fn two_ids_say_nothing_of_how_many_were_assigned_between_them() {
    let ids = assigned(1, 4100);
    for apart in [1, 2, 100] {
        let pairs = || ids.iter().zip(&ids[apart..]).take(4000);
        let gaps: BTreeSet<u64> = pairs().map(|(early, late)| late.wrapping_sub(*early)).collect();
        assert!(gaps.len() > 3990);
        for bit in 0..34 {
            let flips = pairs().filter(|&(early, late)| (early ^ late) >> bit & 1 == 1).count();
            assert!((1850..2150).contains(&flips), "bit {bit} flips {flips} times in 4,000");
        }
    }
}

#[test]
fn the_order_is_new_on_every_run_unless_it_is_seeded() {
    assert_ne!(assigned(0, 4), assigned(0, 4));
    assert_eq!(assigned(7, 4), assigned(7, 4));
    assert_ne!(assigned(7, 4), assigned(8, 4));
}

#[test]
fn a_rig_repeats_its_ids_from_its_own_seed() {
    let ids = |seed| assign(Rig::new(config(|_| ()), Conditions::default(), seed).unwrap().world_mut(), 4);
    assert_eq!(ids(0), ids(0));
    assert_ne!(ids(0), ids(1));
}

#[test]
fn an_id_that_the_game_uses_is_passed_over() -> Outcome {
    let (ids, mut server) = (assigned(7, 2), Server::new(config(|it| it.net_id_seed = 7))?);
    server.world_mut().spawn(Spawn::at(east(0.0)).net_id(id(ids[0])))?;
    assert_eq!(assign(server.world_mut(), 1), [ids[1]]);
    Ok(())
}

#[test]
fn a_source_keeps_to_its_own_range_and_does_not_count() -> Outcome {
    let (mut source, first) = (Source::new(config(|_| ()))?, 3 << 36);
    source.assign_net_ids_from(id(first));
    let ids = assign(source.world_mut(), 100);
    assert!(ids.iter().all(|id| (first..first + (1 << 34)).contains(id)) && !ids.is_sorted());
    Ok(())
}
