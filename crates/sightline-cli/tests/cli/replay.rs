//! What a replay plays, and what it measures.

use crate::scratch::{SAMPLE, Scratch, replay};

/// `b` walks past `a` at 10 m/s, from 200 m before it to 200 m beyond, far from the origin.
const PASSER_BY: &str = "t,id,x,y,z\n0,a,9000000,0,-5000\n40,a,9000000,0,-5000\n\
                         0,b,8999800,1,-5000\n40,b,9000200,1,-5000\n";

/// A hundred entities that pace side by side for ten seconds.
fn parade() -> String {
    let rows = (0..100).map(|id| format!("0,{id},0,{0}\n10,{id},30,{0}\n", f64::from(id) / 2.0));
    format!("t,id,x,y\n{}", rows.collect::<String>())
}

#[test]
fn json_is_one_object_with_the_documented_keys() {
    let scratch = Scratch::with_trace("t,id,x,y\n5,alone,1,2\n");
    let output = scratch.command("replay trace.csv --json").output().unwrap();
    let results: serde_json::Map<_, _> = serde_json::from_slice(&output.stdout).unwrap();
    let keys = "entities viewers measured_viewers ticks updates bytes bytes_per_update bytes_per_client_second \
                peak_bytes_per_client_second enters_per_client_second mean_held error_p50_m error_p99_m \
                yaw_error_p50_deg yaw_error_p99_deg server_ms_per_tick";
    assert!(results.keys().eq(keys.split(' ')), "{results:?}");
    assert!(results.values().all(|value| value.is_number()), "{results:?}");
}

#[test]
fn a_passer_by_is_seen_from_its_range_until_it_has_lingered_beyond_the_margin() {
    let played = replay(PASSER_BY, "");
    let times = played.times("a", "b");
    assert!((8.0..=8.5).contains(&times[0]) && (34.5..=35.5).contains(times.last().unwrap()), "{times:?}");
    for row in played.sightings("a", "b") {
        let error = [row.x - (8_999_800.0 + 10.0 * row.t), row.y - 1.0, row.z + 5000.0];
        assert!(error.iter().all(|axis| axis.abs() < 0.008) && row.tier == "near", "{row:?}");
    }
    assert_eq!(played.times("a", "a").len(), 81);
}

#[test]
fn with_a_far_radius_a_passer_by_is_a_marker_whenever_it_is_not_held() {
    let played = replay(PASSER_BY, "--set far.radius=500");
    let rows: Vec<_> = played.sightings("a", "b").filter(|row| row.t > 0.0).collect();
    assert!(rows.iter().map(|row| row.t).eq((1..=80).map(|half| f64::from(half) / 2.0)));
    let tiers: Vec<&str> = rows.chunk_by(|a, b| a.tier == b.tier).map(|run| run[0].tier.as_str()).collect();
    assert_eq!(tiers, ["far", "near", "far"]);
    assert!(rows.iter().all(|row| (-0.5..11.0).contains(&(8_999_800.0 + 10.0 * row.t - row.x))), "{rows:?}");
}

#[test]
fn the_results_agree_with_each_other_and_with_the_trace() {
    let played = replay(PASSER_BY, "");
    assert_eq!(["entities", "viewers", "ticks"].map(|key| played.number(key)), [2.0, 2.0, 1201.0]);
    let (bytes, client_seconds) = (played.number("bytes"), 2.0 * 1201.0 / 30.0);
    assert!((played.number("bytes_per_client_second") - bytes / client_seconds).abs() < 1e-6);
    assert!((played.number("bytes_per_update") - bytes / played.number("updates")).abs() < 1e-6);
    assert!((played.number("enters_per_client_second") * client_seconds - 4.0).abs() < 1e-6);
    assert!((played.number("mean_held") - 1.67).abs() < 0.02);
    assert!(played.number("peak_bytes_per_client_second") > played.number("bytes_per_client_second"));
    assert!(played.number("error_p99_m") < 0.05);
}

#[test]
fn a_dodge_between_two_ticks_counts_as_error() {
    let rows = (0..=100).map(|step| format!("{},a,{},0\n", f64::from(step) / 10.0, step % 2 * 2));
    let played = replay(format!("t,id,x,y\n{}", rows.collect::<String>()), "--set tick_rate=5");
    let [median, worst] = ["error_p50_m", "error_p99_m"].map(|key| played.number(key));
    assert!((0.8..1.2).contains(&median) && (1.9..2.01).contains(&worst), "{}", played.results);
}

#[test]
fn a_glance_between_two_ticks_counts_as_yaw_error_and_crossing_the_seam_does_not() {
    let yaw_error = |yaw: fn(u32) -> f64| {
        let rows = (0..=100).map(|step| format!("{},a,0,0,{}\n", f64::from(step) / 10.0, yaw(step)));
        replay(format!("t,id,x,y,yaw\n{}", rows.collect::<String>()), "--set tick_rate=5")
            .number("yaw_error_p99_deg")
    };
    let glancing = yaw_error(|step| f64::from(step % 2));
    assert!((55.0..59.0).contains(&glancing), "{glancing}");
    let turning = yaw_error(|step| f64::from(step) / 10.0 - 5.0);
    assert!(turning < 3.0, "{turning}");
}

#[test]
fn the_peak_is_never_below_the_mean_however_briefly_clients_stay() {
    for seconds in [0.0, 0.3, 1.0, 1.5] {
        let played = replay(format!("t,id,x,y\n0,a,0,0\n{seconds},a,1,0\n5,b,0,0\n"), "");
        let [peak, mean] =
            ["peak_bytes_per_client_second", "bytes_per_client_second"].map(|it| played.number(it));
        assert!(peak >= mean, "{peak} and {mean}, after {seconds} s");
    }
}

#[test]
fn latency_delays_what_clients_decode() {
    let played = replay(PASSER_BY, "--latency-ms 190");
    let row = played.sightings("a", "b").find(|row| row.t == 20.0).unwrap();
    assert!((row.x - 8_999_998.0).abs() < 0.008, "{row:?}");
}

#[test]
fn a_seed_decides_everything_but_the_timing() {
    let flags = |seed| format!("--viewers 4 --loss 0.2 --latency-ms 50 --jitter-ms 20 --seed {seed}");
    let first = replay(parade(), &flags(1));
    assert_eq!(replay(parade(), &flags(1)), first);
    assert_ne!(replay(parade(), &flags(2)), first);
}

#[test]
fn an_entity_and_its_viewer_are_absent_during_a_gap() {
    let rows = [0, 1, 2, 8, 9, 10].map(|t| format!("{t},b,{t},0\n")).concat();
    let trace = format!("t,id,x,y\n{rows}{}", (0..=10).map(|t| format!("{t},a,0,0\n")).collect::<String>());
    let played = replay(&trace, "--seen-every 30");
    assert_eq!(played.times("a", "b"), [0.0, 1.0, 2.0, 8.0, 9.0, 10.0]);
    assert_eq!(played.times("b", "a"), played.times("a", "b"));
    assert_eq!((played.number("entities"), played.number("viewers")), (2.0, 2.0));
    assert_eq!(replay(&trace, "--seen-every 30 --gap 6").times("a", "b").len(), 11);
}

#[test]
fn the_default_gap_is_four_sample_periods_when_those_are_long() {
    let rows = [0, 3, 6, 9, 21, 34].map(|t| format!("{t},a,0,0\n")).concat();
    let times = replay(format!("t,id,x,y\n{rows}"), "--seen-every 30").times("a", "a");
    assert_eq!(times[20..], [20.0, 21.0, 34.0]);
}

#[test]
fn viewers_are_the_first_to_appear_with_ties_in_counting_order() {
    let played = replay("t,id,x,y\n1,1,0,0\n0,10,0,0\n0,9,0,0\n0,11,0,0\n1,11,0,0\n", "--viewers 2");
    let mut viewers: Vec<&str> = played.seen.iter().map(|row| row.viewer.as_str()).collect();
    viewers.dedup();
    assert_eq!((viewers, played.number("viewers")), (vec!["9", "10"], 2.0));
    assert_eq!(replay(PASSER_BY, "--viewers 50").number("viewers"), 2.0);
}

#[test]
fn a_class_has_its_configured_settings_or_else_the_default_ones() {
    let trace = "t,id,x,y,class\n0,me,0,0,\n0,titan,900,0,giant\n0,near,40,0,orc\n0,beyond,60,0,orc\n";
    let played = replay(trace, "--viewers all --set classes.giant.radius=1000 --set interest.radius=50");
    assert_eq!(["titan", "near", "beyond"].map(|id| played.times("me", id).len()), [1, 1, 0]);
}

#[test]
fn an_entity_changes_class_when_its_rows_do_and_its_viewer_stays() {
    let trace = "t,id,x,y,class\n0,me,0,0,\n6,me,0,0,\n\
                 0,druid,900,0,elf\n1.8,druid,900,0,giant\n3,druid,900,0,\n3.8,druid,900,0,elf\n6,druid,900,0,\n";
    let played = replay(trace, "--set classes.giant.radius=1000 --gap 10");
    assert_eq!(played.times("me", "druid"), [2.0, 2.5, 3.0, 3.5]);
    assert_eq!(played.times("druid", "druid").len(), 13);
}

#[test]
fn turning_on_the_spot_costs_updates_and_standing_still_does_not() {
    let updates = |yaw| replay(format!("t,id,x,y,yaw\n0,a,0,0,0.1\n1,a,0,0,{yaw}\n"), "").number("updates");
    let [still, across_the_seam, half_turn] = [0.1, 6.2, 3.1].map(updates);
    assert!(
        still <= 1.0 && across_the_seam < 10.0 && half_turn > 25.0,
        "{still} {across_the_seam} {half_turn}"
    );
}

#[test]
fn a_byte_budget_is_kept_in_every_second_and_starves_nobody() {
    let played = replay(parade(), "--viewers 2 --set streaming.bytes_per_second=2000");
    assert!((1500.0..=2000.0).contains(&played.number("peak_bytes_per_client_second")), "{}", played.results);
    let settled: Vec<_> = played.seen.iter().filter(|row| row.t >= 4.0).collect();
    assert_eq!(settled.len(), 2 * 100 * 13);
    assert!(settled.iter().all(|row| row.t - row.x / 3.0 < 2.0));
}

#[test]
fn the_summary_reads_as_text() {
    let summary = Scratch::with_trace(SAMPLE).succeed("replay trace.csv --viewers 1");
    assert!(summary.contains("247 entities") && summary.contains("1,801 ticks"), "{summary}");
}
