//! The host can read which classes its bytes go to.

use sightline::sim::{Conditions, Rig};
use sightline::{ClassConfig, Config, Pose, Spawn};

/// Over two seconds of 90 orcs and 30 others walking: the bytes of the others, of the orcs, and in all.
fn tally(counting: bool, bytes_per_second: u32) -> [u64; 3] {
    let mut config = Config::default();
    config.classes.insert("orc".into(), ClassConfig::default());
    (config.streaming.bytes_per_second, config.streaming.full_rate_cap) = (bytes_per_second, 0);
    config.streaming.engaged_full_rate_cap = 0;
    let mut rig = Rig::new(config, Conditions::default(), 1).unwrap();
    rig.server_mut().count_class_bytes(counting);
    let (orc, plain) = (rig.world().class("orc").unwrap(), || Spawn::at([0.0; 3]));
    let spawns = (0..120).map(|index| if index % 4 == 0 { plain() } else { plain().class(orc) });
    let walkers: Vec<_> = spawns.map(|spawn| rig.world_mut().spawn(spawn).unwrap()).collect();
    rig.join(walkers[0]).unwrap();

    let mut totals = [0; 3];
    for tick in 0..60 {
        for &walker in &walkers {
            rig.world_mut().set_pose(walker, Pose::at([f64::from(tick) / 10.0, 0.0, 0.0])).unwrap();
        }
        rig.step().unwrap();
        rig.server().class_bytes().for_each(|(class, bytes)| totals[usize::from(class.0)] += bytes);
        totals[2] += rig.server().stats().reliable_bytes + rig.server().stats().unreliable_bytes;
    }
    totals
}

#[test]
fn classes_account_for_most_bytes_in_proportion_and_never_for_more_than_were_sent() {
    for budget in [0, 6000] {
        let [others, orcs, all] = tally(true, budget);
        assert!((2 * others..4 * others).contains(&orcs), "{orcs} against {others}");
        assert!((all * 3 / 4..all).contains(&(others + orcs)), "{others} and {orcs} of {all}");
    }
}

#[test]
fn counting_is_off_until_asked_for_and_changes_no_size() {
    assert_eq!(tally(false, 0), [0, 0, tally(true, 0)[2]]);
}
