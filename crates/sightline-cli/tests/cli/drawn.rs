//! `--drawn`: what clients draw.

use serde::Deserialize;

use crate::scratch::{Scratch, replay};

/// `b` runs east at 5 m/s, 10 m from `a`, and turns by 0.2 rad a second.
const RUNNER: &str = "t,id,x,y,z,yaw\n0,a,0,0,0,0\n6,a,0,0,0,0\n0,b,0,1,10,0\n6,b,30,1,10,1.2\n";

#[derive(Debug, Deserialize)]
struct Drawn {
    t: f64,
    viewer: String,
    id: String,
    tier: String,
    x: f64,
    y: f64,
    z: f64,
    yaw: f64,
    render_time: f64,
}

/// The frames on which `a` draws the runner.
fn runner(flags: &str) -> Vec<Drawn> {
    let scratch = Scratch::with_trace(RUNNER);
    scratch.succeed(&format!("replay trace.csv --drawn drawn.csv {flags}"));
    assert!(scratch.read("drawn.csv").starts_with("t,viewer,id,tier,x,y,z,yaw,render_time\n"));
    let rows = csv::Reader::from_path(scratch.path("drawn.csv")).unwrap().into_deserialize();
    rows.map(Result::unwrap).filter(|row: &Drawn| row.viewer == "a" && row.id == "b").collect()
}

#[test]
fn frames_come_ten_times_a_second_or_at_any_rate_from_any_time() {
    let times = |flags| runner(flags).into_iter().map(|row| row.t).collect::<Vec<_>>();
    assert_eq!(times(""), (0..=60).map(|frame| f64::from(frame) / 10.0).collect::<Vec<_>>());
    assert_eq!(times("--drawn-rate 0.8 --drawn-from 2.01"), [2.01, 3.26, 4.51, 5.76]);
    assert_eq!(times("--drawn-rate 1e-300 --drawn-from 1"), [1.0]);
    Scratch::with_trace(RUNNER).assert_refused(
        "replay trace.csv --drawn drawn.csv --drawn-from 7",
        &["--drawn-from", "ends at 6 s"],
    );
}

#[test]
fn a_runner_is_drawn_between_ticks_where_it_was_at_the_render_time() {
    let rows = runner("--drawn-rate 144 --drawn-from 2 --latency-ms 50");
    assert_eq!(rows.len(), 4 * 144 + 1);
    for row in &rows {
        let error = [row.x - 5.0 * row.render_time, row.y - 1.0, row.z - 10.0];
        assert!(error.iter().all(|axis| axis.abs() < 0.02) && row.tier == "near", "{row:?}");
        assert!((row.yaw - 0.2 * row.render_time).abs() < 0.03, "{row:?}");
        assert!((0.05..0.25).contains(&(row.t - row.render_time)), "{row:?}");
    }
    assert!(rows.windows(2).all(|pair| pair[1].x > pair[0].x));
}

#[test]
fn markers_are_drawn_too() {
    let rows = runner("--drawn-from 4 --set interest.radius=2 --set far.radius=100");
    assert_eq!(rows.len(), 21);
    assert!(rows.iter().all(|row| row.tier == "far") && rows[20].x > rows[0].x + 5.0, "{rows:?}");
}

#[test]
fn a_figure_is_drawn_about_where_it_is_now() {
    let rows = runner("--drawn-from 3 --latency-ms 50 --set interest.radius=2 --set crowd.radius=100");
    assert_eq!(rows.len(), 31);
    for row in &rows {
        assert!(row.tier == "crowd" && (row.t - row.render_time).abs() < 0.1, "{row:?}");
        assert!((row.x - 5.0 * row.render_time).abs() < 0.75 && (row.z - 10.0).abs() < 0.5, "{row:?}");
    }
}

#[test]
fn drawing_changes_nothing_that_is_sent() {
    let link = "--latency-ms 40 --jitter-ms 30 --loss 0.1";
    let [plain, drawing] =
        ["", "--drawn drawn.csv --drawn-rate 97"].map(|flags| replay(RUNNER, &format!("{link} {flags}")));
    assert_eq!((plain.number("bytes"), &plain.seen), (drawing.number("bytes"), &drawing.seen));
}
