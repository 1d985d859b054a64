//! `sightline bench`, on crowds small enough for a test.

use serde_json::Value;
use sightline::Simd;

use crate::scratch::Scratch;

const KEYS: &str = "workload scale threads simd clients entities ticks server_ms_per_tick server_ms_p99 \
    updates_per_tick ns_per_update bytes_per_update bytes_per_client_second enters_per_client_second \
    mean_held mean_figures crowd_bytes_per_client_second datagrams_per_client_tick oversized_tick_share \
    client_ms_per_frame peak_rss_mb verified_clients checksum";

fn scratch() -> Scratch {
    Scratch::with_trace("")
}

fn bench(arguments: &str) -> Value {
    serde_json::from_str(&scratch().succeed(&format!("bench {arguments} --ticks 16 --json"))).unwrap()
}

fn number(results: &Value, key: &str) -> f64 {
    results[key].as_f64().unwrap_or_else(|| panic!("{key} is not a number"))
}

#[test]
fn every_workload_reports_every_result_and_verifies_sixteen_clients() {
    let cases =
        [("field", 80, 800), ("town", 20, 24), ("siege", 400, 400), ("ball", 400, 400), ("war", 400, 481)];
    for (workload, clients, entities) in cases {
        let results = bench(&format!("{workload} --scale 0.04"));
        assert!(results.as_object().unwrap().keys().eq(KEYS.split_whitespace()), "{results}");
        assert_eq!(results["workload"], workload);
        let counts = ["clients", "entities", "ticks", "verified_clients"].map(|key| number(&results, key));
        assert_eq!(counts, [clients, entities, 16, 16].map(f64::from));
    }
}

#[test]
fn the_smallest_scale_of_every_workload_runs_with_real_clients_alone() {
    for workload in ["field", "town", "siege", "ball", "war"] {
        let results = bench(&format!("{workload} --scale 0.001"));
        assert_eq!(results["verified_clients"], results["clients"]);
    }
}

#[test]
fn a_siege_fills_the_budget_and_sends_most_of_it_on_every_second_tick() {
    let results = bench("siege --scale 0.04");
    assert_eq!(number(&results, "mean_held"), 201.0);
    let updates_per_client = number(&results, "updates_per_tick") / 400.0;
    assert!((105.0..110.0).contains(&updates_per_client), "{updates_per_client}");
}

#[test]
fn with_the_crowd_on_everyone_who_is_not_held_is_a_figure_in_the_ticks_one_packet() {
    let [plain, crowded] =
        ["", "--set crowd.radius=700"].map(|flags| bench(&format!("siege --scale 0.04 {flags}")));
    assert_eq!(["mean_figures", "crowd_bytes_per_client_second"].map(|key| number(&plain, key)), [0.0; 2]);
    assert!((198.0..=200.0).contains(&number(&crowded, "mean_figures")), "{crowded}");
    let added = number(&crowded, "bytes_per_client_second") - number(&plain, "bytes_per_client_second");
    assert!((0.9..1.1).contains(&(added / number(&crowded, "crowd_bytes_per_client_second"))), "{crowded}");
    assert_eq!(
        ["datagrams_per_client_tick", "oversized_tick_share"].map(|key| number(&crowded, key)),
        [1.0, 0.0]
    );
}

#[test]
fn ticks_that_need_a_second_packet_are_counted() {
    let results = bench("town --scale 0.8 --set streaming.max_datagram_size=512");
    assert_eq!(
        ["datagrams_per_client_tick", "oversized_tick_share"].map(|key| number(&results, key)),
        [2.0, 1.0]
    );
}

#[test]
fn the_warm_up_is_not_counted() {
    let enters = |flags| number(&bench(&format!("town --scale 0.1 {flags}")), "enters_per_client_second");
    assert!(enters("--warm-up 0") > 10.0 * enters(""));
}

#[test]
fn crowds_with_stealth_classes_markers_and_a_byte_budget_pass_the_check() {
    for flags in ["", "--set classes.monster.crowd_radius=0", "--set streaming.bytes_per_second=8000"] {
        let results = bench(&format!("war --scale 0.04 --set crowd.radius=60 {flags}"));
        assert!(number(&results, "mean_figures") > 10.0, "{flags}: {results}");
    }
}

#[test]
fn the_plain_workloads_take_at_most_five_bytes_an_update() {
    for arguments in ["field --scale 0.1", "town --scale 0.2", "siege --scale 0.04"] {
        let bytes = number(&bench(arguments), "bytes_per_update");
        assert!(bytes <= 5.0, "{arguments}: {bytes}");
    }
}

#[test]
fn the_bytes_depend_on_the_world_and_not_on_threads_or_the_instruction_set() {
    let checksum = |flags: &str| bench(&format!("war --scale 0.03 {flags}"))["checksum"].clone();
    let expected = checksum("--threads 1");
    for simd in Simd::available() {
        assert_eq!(checksum(&format!("--threads 3 --set simd={simd}")), expected, "{simd}");
    }
    assert_ne!(checksum("--set interest.budget=199"), expected);
}

#[test]
fn still_entities_that_nobody_is_near_change_no_byte() {
    let [without, with] = ["", "--still 5000"].map(|flags| bench(&format!("field --scale 0.02 {flags}")));
    assert_eq!(number(&with, "entities"), number(&without, "entities") + 5000.0);
    assert_eq!(with["checksum"], without["checksum"]);
}

#[test]
fn the_results_are_printed_for_people_too() {
    let text = scratch().succeed("bench town --scale 0.1 --ticks 1");
    assert!(text.starts_with("town at scale 0.1") && text.contains("Time per update"), "{text}");
}

#[test]
fn a_bad_flag_is_refused_with_its_cause() {
    let scratch = scratch();
    scratch.assert_refused("bench meadow", &["meadow", "field, town"]);
    for scale in ["0", "-1", "NaN", "inf", "1e300", "21"] {
        scratch.assert_refused(&format!("bench town --scale {scale}"), &["--scale", "0.001 to 20"]);
    }
    for flag in ["--ticks", "--warm-up", "--threads", "--still", "--scale"] {
        for value in ["-1", "many", "99999999"] {
            scratch.assert_refused(&format!("bench town {flag} {value}"), &[flag, value]);
        }
    }
    scratch.assert_refused("bench town --ticks 0", &["--ticks", "1..=1000000"]);
    scratch.assert_refused("bench town --threads 0", &["--threads", "1..=1024"]);
    scratch.assert_refused("bench town --set interest.radious=5", &["interest.radious"]);
    scratch.assert_refused("bench town --set payloads=false", &["payloads"]);
}
