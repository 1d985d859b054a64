//! A trace as people save it gives the result of its clean form.

use std::fs::File;
use std::sync::LazyLock;

use crate::scratch::{Replay, Scratch, gzip, replay};

/// Three walkers for two seconds, ten samples a second: frame, id, x and z.
fn samples() -> impl Iterator<Item = (u32, u32, f64, f64)> {
    (0..=20).flat_map(|frame| {
        let time = f64::from(frame) / 8.0;
        [(frame, 2, time, 0.5), (frame, 9, 10.0 - time, time * 2.0), (frame, 10, -4.5, 3.0 - time)]
    })
}

fn table(header: &str, row: impl Fn(u32, u32, f64, f64) -> String) -> String {
    samples().fold(header.to_owned(), |text, (frame, id, x, z)| text + &row(frame, id, x, z) + "\n")
}

fn seconds(frame: u32) -> f64 {
    f64::from(frame) / 10.0
}

fn clean() -> String {
    table("t,id,x,y,z\n", |frame, id, x, z| format!("{},{id},{x},0,{z}", seconds(frame)))
}

fn with_times(header: &str, time: impl Fn(u32) -> String) -> String {
    table(&format!("{header},id,x,z\n"), |frame, id, x, z| format!("{},{id},{x},{z}", time(frame)))
}

fn with_header(header: &str) -> String {
    clean().replace("t,id,x,y,z", header)
}

#[track_caller]
fn assert_reads_as_clean(trace: impl AsRef<[u8]>, flags: &str) {
    static CLEAN: LazyLock<Replay> = LazyLock::new(|| replay(clean(), ""));
    assert_eq!(CLEAN.number("ticks"), 61.0);
    assert_eq!(replay(trace, flags), *CLEAN);
}

#[test]
fn fields_may_be_separated_by_semicolons_tabs_bars_or_spaces() {
    for delimiter in [";", "\t", "|", " ", "   ", " \t", ", "] {
        assert_reads_as_clean(clean().replace(',', delimiter), "");
    }
}

#[test]
fn decimal_commas_are_read_wherever_commas_do_not_separate() {
    for delimiter in [";", "\t", " "] {
        assert_reads_as_clean(clean().replace(',', delimiter).replace('.', ","), "");
    }
}

#[test]
fn any_usual_encoding_and_line_ending_is_read() {
    let marked = format!("\u{feff}{}", clean().replace('\n', "\r\n"));
    assert_reads_as_clean(&marked, "");
    assert_reads_as_clean(clean().replace('\n', "\r").trim_end(), "");
    for text in [marked, clean()] {
        assert_reads_as_clean(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "");
        assert_reads_as_clean(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), "");
    }
}

#[test]
fn ids_in_a_windows_code_page_stay_distinct() {
    let played = replay(b"t,id,x,y\n0,Ren\xe9,0,0\n0,Ren\xe8,1,0\n", "");
    assert_eq!(played.times("René", "Renè"), [0.0]);
}

#[test]
fn gzip_is_known_by_its_content_and_may_have_several_members() {
    let text = clean();
    let (first, second) = text.split_at(100);
    assert_reads_as_clean([gzip(first), gzip(second)].concat(), "");
}

#[test]
fn a_dash_reads_standard_input() {
    let scratch = Scratch::with_trace(gzip(clean()));
    let trace = File::open(scratch.path("trace.csv")).unwrap();
    let output = scratch.command("replay - --json").stdin(trace).output().unwrap();
    let results: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(results["bytes"], replay(clean(), "").results["bytes"]);
}

#[test]
fn titles_comments_empty_lines_and_repeated_headers_are_passed_over() {
    let titled = format!("sep=,\nThe 12\" walk, day 3\n,,,,\n# t, id, x, y are below\n\n{}", clean());
    assert_reads_as_clean(format!("{titled}  \n// \"again\n\u{feff}{titled},,,,\n"), "");
}

#[test]
fn a_header_may_be_a_comment_and_give_units() {
    let row = |frame, id, x, z| format!("{id} {frame} {} {}", x * 100.0, z * 100.0);
    assert_reads_as_clean(table("# camera 2\n# id frame x/cm y/cm\n", row), "--fps 10");
    assert_reads_as_clean(table("id frame x [cm] y (cm)\n", row), "--fps 10");
    assert_reads_as_clean(table("id frame x y\n- frames cm cm\n", row), "--fps 10");
}

#[test]
fn usual_column_names_are_known_in_any_case() {
    for header in ["T,ID,X,Y,Z", "Time (s),Agent_ID,pos_x,pos_y,pos_z", "timestamp,player,PosX,PosY,PosZ"] {
        assert_reads_as_clean(with_header(header), "");
    }
}

#[test]
fn other_columns_are_ignored_whatever_they_hold() {
    let row = |frame, id, x, z| format!("{z},\"a, \"\"b\"\"\nc\",{id},ann,\"{x}\",{},", seconds(frame));
    assert_reads_as_clean(
        table("t, note, id, x, z\n", |frame, id, x, z| {
            format!("{}, \"a, b\", \"{id}\", {x}, {z}", seconds(frame))
        }),
        "",
    );
    assert_reads_as_clean(table("z,note,id,name,x,t,\n", row), "");
}

#[test]
fn columns_are_named_by_position_with_or_without_a_header() {
    let row = |frame, id, x, z| format!("{id}\t?\t{}.0\t{x}\t{z}\t1.8", frame + 70);
    for header in ["", "A title\n", "a\tb\tc\td\te\tf\n"] {
        assert_reads_as_clean(table(header, row), "--columns id,_,frame,x,y --fps 10");
    }
}

#[test]
fn columns_named_by_header_leave_out_the_others() {
    let trace =
        table("When,Car,E,N,z,class\n", |frame, id, x, z| format!("{},{id},{x},{z},99,bus", seconds(frame)));
    assert_reads_as_clean(trace, "--columns t=When,id=car,x=E,y=N");
}

#[test]
fn the_unit_scales_positions_and_up_z_swaps_the_axes() {
    let trace =
        table("t,id,x,y,z\n", |frame, id, x, z| format!("{},{id},{},{},0", seconds(frame), x * 4.0, z * 4.0));
    assert_reads_as_clean(trace, "--unit 0.25 --up z");
    assert_reads_as_clean(with_times("t", |frame| seconds(frame).to_string()), "--up z");
    let in_yards = replay("t,id,x,y,z\n0,a,100,200,300\n", "--unit yd --up z");
    assert!((in_yards.seen[0].y - 274.32).abs() < 0.01 && (in_yards.seen[0].z - 182.88).abs() < 0.01);
}

#[test]
fn an_offset_to_the_times_changes_nothing_even_with_rounding_error() {
    for offset in [0.7, -1000.1, 1_700_000_000.123] {
        assert_reads_as_clean(with_times("t", |frame| (offset + seconds(frame)).to_string()), "");
        assert_reads_as_clean(with_times("t", |frame| format!("{:.18e}", offset + seconds(frame))), "");
    }
    let millis = |frame| (1_700_000_000_000 + u64::from(frame) * 100).to_string();
    assert_reads_as_clean(with_times("time_ms", millis), "");
    assert_reads_as_clean(with_times("time", millis), "--time-unit ms");
    let nanos = |frame| (1_700_000_000_123_456_789 + u64::from(frame) * 100_000_000).to_string();
    assert_reads_as_clean(with_times("time_ns", nanos), "");
}

#[test]
fn times_may_be_date_times_or_clock_times() {
    let after_midnight = |frame: u32| format!("00:00:0{:.1}", seconds(frame - 10));
    let stamp = |frame| match frame {
        0..10 => format!("2023-12-31T23:59:59.{frame}"),
        _ => format!("2024-01-01 {}", after_midnight(frame)),
    };
    assert_reads_as_clean(with_times("time", stamp), "");
    assert_reads_as_clean(with_times("time", stamp).replace(',', " "), "");
    let zoned = |frame: u32| format!("2024-01-01T1{0}:00:0{1:.1}+0{0}:00", frame % 2, seconds(frame));
    assert_reads_as_clean(with_times("time", zoned), "");
    for header in ["time", "date"] {
        assert_reads_as_clean(with_times(header, |frame| format!("7:39:1{:.1}", seconds(frame))), "");
    }
}

#[test]
fn a_date_column_gives_clock_times_their_day() {
    let stamp = |frame| match frame {
        0..10 => format!("2023-12-31,23:59:59.{frame}"),
        _ => format!("2024/01/01,00:00:0{:.1}", seconds(frame - 10)),
    };
    assert_reads_as_clean(with_times("Date,Time", stamp), "");
    assert_reads_as_clean(with_times("Date,Time", stamp), "--columns t=time");
    let on_one_day = |frame| format!("01/02/2024,7:39:1{:.1}", seconds(frame));
    assert_reads_as_clean(with_times("date,time", on_one_day), "");
}

#[test]
fn the_order_of_rows_changes_nothing() {
    let text = clean();
    let mut lines: Vec<&str> = text.lines().collect();
    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut lines);
        assert_reads_as_clean(lines.join("\n"), "");
    }
}

#[test]
fn of_two_rows_for_one_entity_and_time_the_last_counts() {
    assert_reads_as_clean(with_header("t,id,x,y,z\n0.50,9,70,70,70\n0,2,1,1,1"), "");
}

#[test]
fn a_sample_that_falls_on_a_tick_counts_on_it() {
    let rows = (0..100).map(|frame| format!("{frame},n{frame},0,0\n")).collect::<String>();
    let played = replay(format!("frame,id,x,y\n{rows}"), "--fps 30 --seen-every 1");
    assert_eq!(played.number("ticks"), 100.0);
    assert!(played.seen.iter().map(|row| row.id.clone()).eq((0..100).map(|frame| format!("n{frame}"))));
}

#[test]
fn an_id_in_the_first_column_may_start_like_a_comment() {
    let played = replay("id,t,x,y\n#7,0,0,0\n# 8,0,0,0\n#note\n", "");
    assert_eq!((played.number("entities"), played.times("#7", "#7")), (1.0, vec![0.0]));
}
