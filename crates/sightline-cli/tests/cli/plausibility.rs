//! A file as games export it is read rightly or refused with the flag to pass, and replay says how it read it.

use std::fs;

use crate::scratch::{Scratch, replay};

/// One sample of one of four players, who walk over gentle slopes and turn as they go.
struct Sample {
    row: u32,
    t: f64,
    id: u32,
    x: f64,
    y: f64,
    z: f64,
    degrees: f64,
}

fn table(header: &str, row: impl Fn(Sample) -> String) -> String {
    let samples = (0..4 * 31).map(|row| {
        let (t, id) = (f64::from(row / 4) / 10.0, row % 4 + 1);
        let (step, lane) = (f64::from(row / 4), f64::from(id));
        Sample {
            row,
            t,
            id,
            x: lane * 4.0 + step / 4.0,
            y: step / 64.0,
            z: step * lane / 8.0,
            degrees: step * 11.25,
        }
    });
    samples.fold(format!("{header}\n"), |text, sample| text + &row(sample) + "\n")
}

fn clean() -> String {
    table("t,id,x,y,z", |Sample { t, id, x, y, z, .. }| format!("{t},{id},{x},{y},{z}"))
}

/// Checks that `trace` is refused with `phrases`, and with `flags` plays as `clean` does.
#[track_caller]
fn assert_needs(trace: &str, phrases: &[&str], flags: &str, clean: &str) {
    Scratch::with_trace(trace).assert_refused("replay trace.csv", phrases);
    assert_eq!(replay(trace, flags), replay(clean, ""));
}

fn account(trace: &str, flags: &str) -> String {
    let output =
        Scratch::with_trace(trace).command(&format!("replay trace.csv --json {flags}")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn replay_says_which_column_is_what_in_which_unit_and_what_it_dropped() {
    let trace = "tick,name,X,Y,Z,yaw (deg),class,hp\n0,a,1,2,3,0,orc,9\n0,a,1,2,4,0,,9\n64,a,1,2,3,90,,9\n";
    let expected = r#"Read trace.csv:
  time     column "tick", in frames, 64 a second
  id       column "name"
  x        column "X", in units of 0.02 metres
  y (up)   column "Z", in units of 0.02 metres
  z        column "Y", in units of 0.02 metres
  yaw      column "yaw (deg)", in degrees
  class    column "class": "orc"
  ignored  "hp"
  rows     2 kept, 1 dropped as duplicates of an id and time"#;
    assert_eq!(account(trace, "--fps 64 --unit 0.02 --up z").trim_end(), expected);

    let plain = account("0 a 1 2\n", "--columns t,id,x,y");
    for fact in ["column 1, in seconds", "y (up)   none", "z        column 4, in metres", "0 dropped"] {
        assert!(plain.contains(fact), "{plain}");
    }
}

#[test]
fn yaw_in_degrees_is_not_taken_for_radians() {
    let with_yaw = |header: &str, unit: f64| {
        table(&format!("t,id,x,y,{header}"), |it| {
            format!("{},{},{},{},{}", it.t, it.id, it.x, it.z, it.degrees * unit)
        })
    };
    let radians = with_yaw("yaw", 1f64.to_radians());
    assert_needs(
        &with_yaw("yaw", 1.0),
        &["line 6", "\"11.25\"", "degrees", "--yaw-unit"],
        "--yaw-unit deg",
        &radians,
    );
    let turns = with_yaw("yaw (turns)", 1.0 / 360.0);
    assert_needs(
        &turns,
        &["unknown unit", "--yaw-unit"],
        &format!("--yaw-unit {}", std::f64::consts::TAU),
        &radians,
    );
    assert!(account(&with_yaw("yaw", 1.0), "--yaw-unit rad").contains("in radians"));
}

#[test]
fn a_ground_of_x_and_y_is_not_stood_on_its_edge() {
    let trace = table("t,id,x,y,z", |Sample { t, id, x, y, z, .. }| format!("{t},{id},{x},{z},{y}"));
    assert_needs(&trace, &["--up z"], "--up z", &clean());
    assert!(account(&trace, "--up y").contains("y (up)   column \"y\""));
}

#[test]
fn a_jump_a_lift_and_a_bird_raise_no_doubt_about_what_is_up() {
    let [jump, lift] = ["0,a,0,0,0\n1,a,5,1.5,0\n2,a,10,0,0\n", "0,a,0,0,0\n1,a,0,30,0\n"];
    for rows in [jump, lift, "0,a,0,0,0\n0,bird,50,80,0\n"] {
        assert!(account(&format!("t,id,x,y,z\n{rows}"), "").contains("y (up)   column \"y\""));
    }
}

#[test]
fn players_who_share_a_name_stay_two() {
    let with_names = |header: &str| {
        table(&format!("t,name,{header},x,y,z"), |Sample { t, id, x, y, z, .. }| {
            format!("{t},{},{id},{x},{y},{z}", ["ann", "bob", "bob", "cy"][id as usize - 1])
        })
    };
    assert_eq!(replay(with_names("steamid"), ""), replay(clean(), ""));
    let phrases = ["\"bob\"", "two places", "--columns id=COLUMN,t=t,x=x,y=y,z=z"];
    assert_needs(&with_names("login"), &phrases, "--columns id=login", &clean());
}

#[test]
fn a_file_joined_to_itself_or_corrected_here_and_there_raises_no_doubt() {
    let trace = table("t,id,x,y,z,hp", |Sample { t, id, x, y, z, .. }| format!("{t},{id},{x},{y},{z},100"));
    let corrected = trace.replacen('\n', "\n1,2,0,0,0,50\n2,2,0,0,0,50\n2.5,2,0,0,0,50\n", 1);
    for trace in [trace.repeat(2), corrected] {
        assert_eq!(replay(trace, ""), replay(clean(), ""));
    }
}

#[test]
fn an_id_that_numbers_the_rows_is_not_taken_for_the_entity() {
    let trace = table("id,t,player,x,y,z", |Sample { row, t, id, x, y, z, .. }| {
        format!("{row},{t},{id},{x},{y},{z}")
    });
    assert_needs(&trace, &["\"id\" is different on every row", "--columns"], "--columns id=player", &clean());
}

#[test]
fn days_are_not_taken_for_seconds() {
    for first_day in [45_356.395_833_333_3, 0.395_833_333_3] {
        let trace = table("time,id,x,y,z", |Sample { t, id, x, y, z, .. }| {
            format!("{:.10},{id},{x},{y},{z}", first_day + t / 86_400.0)
        });
        assert_needs(&trace, &["serial dates", "--time-unit days"], "--time-unit days", &clean());
    }
    let seconds_of_the_day = |Sample { t, id, x, y, z, .. }| format!("{},{id},{x},{y},{z}", 45_356.0 + t);
    assert_eq!(replay(table("time,id,x,y,z", seconds_of_the_day), ""), replay(clean(), ""));
}

#[test]
fn a_crowd_that_is_far_too_fast_or_too_slow_is_in_another_unit() {
    let scaled = |time: f64, length: f64| {
        table("t,id,x,y,z", |Sample { t, id, x, y, z, .. }| {
            format!("{},{id},{},{},{}", t * time, x * length, y * length, z * length)
        })
    };
    assert_needs(&scaled(1.0, 64.0), &["m/s", "--unit"], "--unit 0.015625", &clean());
    assert_needs(&scaled(1000.0, 1.0), &["m/s", "--time-unit"], "--time-unit ms", &clean());
    assert!(account(&scaled(1.0, 64.0), "--unit m").contains("in metres"));
    assert!(account(&scaled(1000.0, 1.0), "--unit m --time-unit s").contains("in seconds"));
}

#[test]
fn a_class_that_is_nearly_another_is_not_given_the_default_settings() {
    for class in ["Élan", "élan.", "éｌａｎ"] {
        let scratch = Scratch::with_trace(format!("t,id,x,y,class\n0,a,0,0,{class}\n"));
        scratch.assert_refused("replay trace.csv --set classes.élan.radius=5", &[class, "\"élan\""]);
        fs::write(scratch.path("both.toml"), format!("[classes.'élan']\n[classes.'{class}']\n")).unwrap();
        scratch.succeed("replay trace.csv --config both.toml");
    }
}

#[test]
fn a_class_is_the_same_however_its_accents_are_stored() {
    let played = |first: &str, second: &str, declared: &str| {
        let trace = format!("t,id,x,y,class\n0,me,0,0,\n1,me,0,0,\n0,a,900,0,{first}\n1,a,900,0,{second}\n");
        replay(trace, &format!("--set classes.{declared}.radius=1000")).times("me", "a")
    };
    let [composed, decomposed] = ["élan", "e\u{301}lan"];
    assert_eq!(played(composed, decomposed, composed), [0.0, 0.5, 1.0]);
    assert_eq!(played(composed, composed, decomposed), [0.0, 0.5, 1.0]);
}
