//! The files that a replay writes, and its standard output.

use std::fs;

use serde_json::Value;

use crate::scratch::{SAMPLE, Scratch, replay};

const PAIR: &str = "t,id,x,y\n0,a,0,0\n1,a,1,0\n0,b,0,5\n1,b,0,6\n";

/// The page, and the data in it.
fn report(trace: &str, flags: &str) -> (String, Value) {
    let scratch = Scratch::with_trace(trace);
    scratch.succeed(&format!("replay trace.csv --report report.html {flags}"));
    let page = scratch.read("report.html");
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data = serde_json::from_str(data).unwrap();
    (page, data)
}

#[test]
fn seen_keeps_ids_as_they_were_written() {
    let played = replay("t,id,x,y\n0,007,0,0\n0,7,0,0\n0,1e3,0,0\n0,-4,0,0\n0,\"Zoë, \"\"Z\"\"\",0,0\n", "");
    for id in ["007", "7", "1e3", "-4", "Zoë, \"Z\""] {
        assert_eq!(played.times(id, id), [0.0], "{id}");
    }
}

#[test]
fn seen_holds_nothing_that_a_spreadsheet_would_run() {
    let played = replay("t,id,x,y\n0,=A1,0,0\n0,@SUM(1),0,0\n0,-2+3,0,0\n", "");
    for id in ["'=A1", "'@SUM(1)", "'-2+3"] {
        assert_eq!(played.times(id, id), [0.0], "{id}");
    }
}

#[test]
fn a_refused_run_leaves_earlier_files_alone_and_adds_none() {
    let scratch = Scratch::with_trace(format!("{PAIR}2,a,oops,0\n"));
    fs::write(scratch.path("seen.csv"), "earlier").unwrap();
    scratch.assert_refused("replay trace.csv --seen seen.csv --report report.html", &["oops"]);
    assert_eq!(scratch.read("seen.csv"), "earlier");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 2);
}

#[test]
fn an_output_path_that_cannot_work_is_refused_before_the_run() {
    let scratch = Scratch::with_trace(PAIR);
    scratch.assert_refused(
        "replay trace.csv --seen seen.csv --report absent/report.html",
        &["absent/report.html"],
    );
    scratch.assert_refused("replay trace.csv --seen -", &["standard output"]);
    scratch.assert_refused("replay trace.csv --seen .", &["directory"]);
    scratch.assert_refused("replay trace.csv --seen ./trace.csv", &["--seen", "overwrite"]);
    scratch.assert_refused("replay trace.csv --seen out --report out", &["--report", "overwrite"]);
    scratch.assert_refused("replay trace.csv --seen out --drawn out", &["--drawn", "overwrite"]);
    assert_eq!(scratch.read("trace.csv"), PAIR);
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn output_to_a_link_goes_to_its_target() {
    let scratch = Scratch::with_trace(PAIR);
    fs::write(scratch.path("target.csv"), "").unwrap();
    std::os::unix::fs::symlink("target.csv", scratch.path("link.csv")).unwrap();
    scratch.succeed("replay trace.csv --seen link.csv");
    assert!(scratch.read("target.csv").starts_with("t,viewer,id,tier,x,y,z\n"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for arguments in ["config", "replay trace.csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Scratch::with_trace(PAIR).command(arguments).stdout(writer).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && !complaint.contains("error"), "{complaint}");
    }
}

#[test]
fn the_report_stands_alone_and_shows_entities_coming_and_going() {
    let (page, data) = report(SAMPLE, "--viewers 3");
    assert!(!["http:", "https:", " src=", " href="].iter().any(|link| page.contains(link)));
    let map = &data["map"];
    assert_eq!(map["ids"][map["viewer"].as_u64().unwrap() as usize], "courier");
    let held: Vec<u64> =
        map["frames"].as_array().unwrap().iter().map(|at| at["counts"][1].as_u64().unwrap()).collect();
    let [at_the_gate, in_the_market, leaving] = [5, held.len() / 2, held.len() - 1].map(|frame| held[frame]);
    assert!(in_the_market > 3 * at_the_gate.max(leaving), "{at_the_gate}, {in_the_market}, {leaving}");
    assert!(data["periods"][20]["bytes"][0].as_f64().unwrap() > 0.0);
}

#[test]
fn the_bytes_chart_gives_the_rate_from_a_clients_first_tick_however_briefly_it_stays() {
    for seconds in [0.5, 5.0] {
        let (_, data) = report(&format!("t,id,x,y\n0,a,0,0\n{seconds},a,{},0\n", seconds * 5.0), "");
        let means: Vec<f64> =
            data["periods"].as_array().unwrap().iter().map(|at| at["bytes"][0].as_f64().unwrap()).collect();
        let steady = *means.last().unwrap();
        assert!(steady > 0.0 && means.iter().all(|mean| (0.9..1.5).contains(&(mean / steady))), "{means:?}");
    }
}

#[test]
fn the_report_maps_the_viewer_that_is_asked_for() {
    let (_, data) = report(PAIR, "--report-viewer b");
    assert_eq!(data["map"]["frames"][0]["origin"], serde_json::json!([0.0, 5.0]));
    let scratch = Scratch::with_trace(PAIR);
    scratch.assert_refused("replay trace.csv --report r.html --report-viewer c", &["\"c\""]);
    scratch
        .assert_refused("replay trace.csv --report r.html --report-viewer b --viewers 1", &["not a viewer"]);
}

#[test]
fn the_report_shows_markers_where_the_client_has_them() {
    let (_, data) = report(PAIR, "--set interest.radius=2 --set far.radius=100");
    let frame = &data["map"]["frames"][5];
    assert_eq!(frame["counts"], serde_json::json!([2, 1, 1, 0]));
    let metres_north = frame["markers"][0][2].as_f64().unwrap() * data["map"]["quantum"].as_f64().unwrap();
    assert!((4.9..5.6).contains(&metres_north), "{frame}");
}

#[test]
fn the_report_maps_and_charts_the_crowd_if_there_is_one() {
    let (_, data) = report(PAIR, "--set interest.radius=2 --set crowd.radius=100");
    let (frame, period) = (&data["map"]["frames"][9], &data["periods"][29]);
    assert_eq!(frame["counts"], serde_json::json!([2, 1, 0, 1]));
    let metres_north = frame["figures"][0][2].as_f64().unwrap() * data["map"]["quantum"].as_f64().unwrap();
    assert!((4.5..6.5).contains(&metres_north), "{frame}");
    let pair = |measure: &str| [0, 1].map(|series| period[measure][series].as_f64().unwrap());
    let [crowd_bytes, all_bytes] = pair("crowd_bytes");
    assert!(0.0 < crowd_bytes && crowd_bytes < all_bytes && pair("crowd_error")[1] < 20.0, "{period}");
    assert_eq!(pair("figures"), [1.0, 1.0]);
    assert!(report(PAIR, "").1["periods"][29].get("figures").is_none());
}

#[test]
fn an_id_cannot_become_markup_in_the_report() {
    let id = "</script><img onerror=alert(1)><!--/* data */";
    let (page, data) = report(&PAIR.replace(",a,", &format!(",{id},")), "");
    assert!(!page.contains("<img"));
    assert!(data["map"]["ids"].as_array().unwrap().contains(&id.into()));
}

#[test]
fn the_report_of_a_long_trace_is_no_larger_than_that_of_a_short_one() {
    let size = |seconds: u32| report(&PAIR.replace("\n1,", &format!("\n{seconds},")), "").0.len();
    assert!(size(3600) < size(120) * 5 / 4);
}
