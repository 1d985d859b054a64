//! What a replay shows and measures of the crowd.

use serde_json::Value;

use crate::scratch::{Scratch, replay};

const CROWD: &str = "--set crowd.radius=700 --set interest.budget=10";

/// Entities in rows of 50, 4 m apart, that walk east at 2 m/s.
fn march(count: u32, seconds: u32) -> String {
    let rows = (0..count).map(|id| {
        let (x, z) = (id % 50 * 4, id / 50 * 4);
        format!("0,{id},{x},{z}\n{seconds},{id},{},{z}\n", x + 2 * seconds)
    });
    format!("t,id,x,y\n{}", rows.collect::<String>())
}

#[test]
fn the_crowds_keys_follow_the_others() {
    let results = replay(march(2, 1), "--set classes.orc.crowd_radius=50").results;
    let keys = "mean_figures crowd_drawn_share crowd_bytes_per_client_second crowd_join_seconds \
                crowd_unfinished_joins crowd_error_p50_deg crowd_error_p95_deg crowd_error_p50_m crowd_error_p95_m";
    let results = results.as_object().unwrap();
    assert!(results.keys().skip_while(|key| *key != "mean_figures").eq(keys.split(' ')), "{results:?}");
    assert!(results.values().all(Value::is_number), "{results:?}");
    let summary = Scratch::with_trace(march(2, 1)).succeed(&format!("replay trace.csv {CROWD}"));
    assert!(summary.contains("Crowd drawn") && summary.contains("100.00%"), "{summary}");
}

#[test]
fn everyone_past_the_budget_is_seen_once_as_a_figure() {
    let played = replay(march(300, 6), &format!("{CROWD} --viewers 2 --loss 0.02"));
    let view: Vec<_> = played.seen.iter().filter(|row| row.t == 5.0 && row.viewer == "1").collect();
    assert!(view.iter().map(|row| row.id.parse::<u32>().unwrap()).eq(0..300));
    assert_eq!(view.iter().filter(|row| row.tier == "crowd").count(), 289);
    for (id, row) in (0..).zip(view) {
        let behind = f64::from(id % 50 * 4 + 10) - row.x;
        assert!((-0.5..3.0).contains(&behind), "{row:?}");
    }
    assert_eq!(["crowd_drawn_share", "crowd_unfinished_joins"].map(|key| played.number(key)), [1.0, 0.0]);
    assert!((260.0..=290.0).contains(&played.number("mean_figures")), "{}", played.results);
}

#[test]
fn the_crowds_bytes_are_what_it_adds_and_the_replicas_results_stay() {
    let [plain, crowded] = ["--set interest.budget=10", CROWD]
        .map(|flags| replay(march(300, 6), &format!("{flags} --viewers 2")));
    let added = crowded.number("bytes_per_client_second") - plain.number("bytes_per_client_second");
    assert!(
        (0.9..1.1).contains(&(added / crowded.number("crowd_bytes_per_client_second"))),
        "{}",
        crowded.results
    );
    for key in ["updates", "mean_held", "enters_per_client_second"] {
        assert_eq!(crowded.number(key), plain.number(key), "{key}");
    }
}

#[test]
fn the_join_takes_longer_on_a_slow_link_and_may_never_end() {
    let join = |flags| {
        let played = replay(march(1000, 6), &format!("{CROWD} --viewers 1 {flags}"));
        ["crowd_join_seconds", "crowd_unfinished_joins", "crowd_drawn_share"].map(|key| played.number(key))
    };
    let [quick, late, starved] = ["", "--latency-ms 1000", "--set streaming.bytes_per_second=1000"].map(join);
    assert!(quick[0] < 2.0 && late[0] >= quick[0] + 1.0, "{quick:?} {late:?}");
    assert_eq!([&quick[1..], &late[1..]], [[0.0, 1.0]; 2]);
    assert!(starved[..2] == [6.0, 1.0] && starved[2] < 0.9, "{starved:?}");
}

#[test]
fn a_newcomer_counts_as_missing_once_it_has_had_a_second() {
    let trace = "t,id,x,y\n0,a,0,0\n8,a,0,0\n0,beyond,5000,0\n8,beyond,5000,0\n4,b,300,0\n8,b,300,0\n";
    let share = |latency| {
        replay(trace, &format!("{CROWD} --viewers 1 --latency-ms {latency}")).number("crowd_drawn_share")
    };
    assert_eq!([200, 1500].map(share), [1.0, 0.5]);
}

#[test]
fn a_figures_error_is_the_angle_that_the_viewer_sees() {
    // Between ticks `b` darts 20 m, either across the line of sight or along it.
    let error = |axes: &str| {
        let rows = (0..=100)
            .map(|step| format!("{},b,{}\n", f64::from(step) / 10.0, ["400,0", axes][step as usize % 2]));
        let trace = format!("t,id,x,y\n0,a,0,0\n10,a,0,0\n{}", rows.collect::<String>());
        let played = replay(trace, &format!("{CROWD} --viewers 1 --gap 10 --set tick_rate=5"));
        ["crowd_error_p50_m", "crowd_error_p95_m", "crowd_error_p50_deg", "crowd_error_p95_deg"]
            .map(|key| played.number(key))
    };
    let (across, along) = (error("400,20"), error("420,0"));
    let is_near =
        |found: &[f64], expected: &[f64]| found.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 0.15);
    assert!(is_near(&across, &[10.0, 19.0, 1.43, 2.72]), "{across:?}");
    assert!(is_near(&along, &[10.0, 19.0]) && along[3] < 0.1, "{along:?}");
}

#[test]
fn of_very_many_viewers_all_are_served_and_some_are_measured() {
    let scratch = Scratch::with_trace(march(1000, 1));
    let run = |flags| -> Value {
        let mut results: Value =
            serde_json::from_str(&scratch.succeed(&format!("replay trace.csv --json {CROWD} {flags}")))
                .unwrap();
        results["server_ms_per_tick"].take();
        results
    };
    let sampled = run("");
    assert_eq!([&sampled["viewers"], &sampled["measured_viewers"]], [1000, 500]);
    assert_eq!(run("--seen seen.csv --seen-every 100 --report report.html --report-viewer 1"), sampled);
    assert!(scratch.read("seen.csv").contains("\n0.0,999,999,near,"));

    Scratch::with_trace(march(5001, 1)).assert_refused(
        &format!("replay trace.csv {CROWD} --seen seen.csv"),
        &["limit of 25000000", "--viewers"],
    );
}
