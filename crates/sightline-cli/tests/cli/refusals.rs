//! A bad trace or flag is exit 2, with its cause.

use crate::scratch::{Scratch, gzip};

#[track_caller]
fn assert_refused(trace: impl AsRef<[u8]>, flags: &str, phrases: &[&str]) {
    Scratch::with_trace(trace).assert_refused(&format!("replay trace.csv --json {flags}"), phrases);
}

/// A trace whose fourth line is `row`.
fn ending_in(row: &str) -> String {
    format!("t,id,x,y,z\r\n0,a,1.5,2,3\r\n\r\n{row}\r\n")
}

#[test]
fn a_bad_cell_is_quoted_with_its_line_and_column() {
    for cell in ["n/a", "NaN", "inf", "1e999", "12 m"] {
        let cause = format!("trace.csv, line 4: column \"x\" holds \"{cell}\", which is not a number");
        assert_refused(ending_in(&format!("1,a,{cell},2,3")), "", &[&cause]);
    }
    assert_refused(ending_in("12:30,a,1,2,3"), "", &["line 4", "\"12:30\"", "not a time"]);
    assert_refused(ending_in("#DIV/0!,a,1,2,3"), "", &["line 4", "\"#DIV/0!\""]);
    assert_refused(ending_in("1,,1,2,3"), "", &["line 4", "\"id\" is empty"]);
    assert_refused(
        ending_in("1,a,1,,3"),
        "",
        &["line 4", "\"y\" is empty", "two coordinates with --columns"],
    );
    let days = "date,time,id,x,y\n01/02/24,9:00:00,a,0,0\n02/02/24,9:00:00,a,0,0\n";
    assert_refused(days, "", &["line 3", "\"02/02/24\"", "ISO"]);
}

#[test]
fn offending_text_is_shortened_and_cannot_drive_the_terminal() {
    let row = format!("1,a,\u{1b}[2J{},2,3", "é".repeat(5000));
    assert_refused(ending_in(&row), "", &["line 4", "\\u{1b}[2Jéé", "…"]);
}

#[test]
fn a_row_whose_fields_may_have_slid_is_refused() {
    assert_refused(ending_in("1,a,1,5,2,3"), "", &["line 4", "6 fields", "1,a,1,5,2,3"]);
    assert_refused(ending_in("1,a,1,2"), "", &["line 4", "ends before column \"z\""]);
    assert_refused(ending_in("1,\"a,1,2,3"), "", &["line 4", "not closed"]);
    assert_refused("t id x y speed\n0 a 2 3\n", "", &["line 2", "4 fields"]);
}

#[test]
fn a_bad_first_row_is_not_mistaken_for_a_title() {
    assert_refused("0 1 n/a 3\n1 1 2 3\n", "--columns t,id,x,y", &["line 1", "n/a"]);
}

#[test]
fn a_file_without_rows_is_refused() {
    assert_refused("", "", &["trace.csv", "empty"]);
    assert_refused("t,id,x,y,z\n", "", &["line 1", "no rows"]);
    Scratch::with_trace("").assert_refused("replay absent.csv", &["absent.csv"]);
}

#[test]
fn what_is_not_a_table_is_named() {
    assert_refused(b"PK\x03\x04\x14\0\0\0", "", &["zip"]);
    assert_refused(b"\x7fELF\x02\x01\x01\0\0\0", "", &["line 1", "binary"]);
    assert_refused(&gzip(ending_in(""))[..30], "", &["gzip", "cut short"]);
}

#[test]
fn unknown_or_doubtful_columns_ask_for_the_columns_flag() {
    assert_refused("0\t1\t2.5\t3.5\n", "", &["line 1", "--columns"]);
    assert_refused("Title\nt,who,x,y\n0,a,1,2\n", "", &["line 2", "for id", "--columns"]);
    assert_refused("t,car_id,track_id,x,y\n0,1,1,1,2\n", "", &["\"car_id\"", "\"track_id\"", "--columns"]);
    assert_refused(ending_in(""), "--columns x=East,y=y", &["line 1", "no column \"East\""]);
}

#[test]
fn times_of_doubtful_meaning_are_not_guessed_at() {
    assert_refused("frame,id,x,y\n0,a,1,2\n", "", &["--fps"]);
    assert_refused("0,a,1,2\n", "--columns frame,id,x,y", &["--fps"]);
    assert_refused("t,id,x,y\n1700000000000,a,1,2\n", "", &["line 2", "--fps 1000"]);
    assert_refused("t,id,x,y\n2024-01-01T00:00:00,a,1,2\n", "--fps 10", &["date-time", "--fps"]);
    assert_refused("t,id,x,y\n23:59:59,a,1,2\n00:00:01,a,1,2\n", "", &["line 2", "midnight"]);
    assert_refused(ending_in("2024-01-01T00:00:00Z,a,1,2,3"), "", &["line 4", "line 2 has a number"]);
}

#[test]
fn a_thousands_separator_is_not_taken_for_a_decimal_mark() {
    assert_refused(ending_in("1,a,\"1,234\",2,3"), "", &["line 4", "\"1,234\" is ambiguous"]);
    assert_refused("t;id;x;y\n0,5;a;1.234;2\n", "", &["line 2", "\"1.234\" is ambiguous"]);
    assert_refused("t;id;x;y\n0;a;1.234,5;2\n", "", &["line 2", "thousands"]);
}

#[test]
fn latitude_and_longitude_are_refused_however_they_are_named() {
    let trace = "time,id,LON,LAT\n0,1,-74.07,40.64\n";
    for flags in ["", "--columns x=LON,y=LAT", "--columns t,id,x,y", "--columns t,id,lon,lat"] {
        assert_refused(trace, flags, &["latitude and longitude"]);
    }
}

#[test]
fn input_past_a_limit_is_refused_with_the_limit() {
    assert_refused(ending_in("1,a,1,2,-10000000.1"), "", &["line 4", "10,000 km"]);
    assert_refused(ending_in("1700000000,a,1,2,3"), "", &["line 4", "limit of 7 days"]);
    assert_refused(ending_in("1e300,a,1,2,3"), "--fps 30", &["line 4", "limit of 7 days"]);
    assert_refused(ending_in(&"9".repeat(2 << 20)), "", &["line 4", "limit of 1048576 bytes"]);
    let crowd: String = (0..200_000).map(|id| format!("0,{id},0,0,0\n")).collect();
    assert_refused(ending_in(&crowd), "", &["line 200003", "limit of 200000 entities"]);
    assert_refused(
        ending_in(&crowd[..=crowd.find("\n0,25000,").unwrap()]),
        "",
        &["limit of 25000", "--viewers"],
    );
}

#[test]
fn names_and_titles_past_a_limit_are_refused_with_the_limit() {
    assert_refused(
        ending_in(&format!("1,{},1,2,3", "a".repeat(1025))),
        "",
        &["line 4", "limit of 1024 bytes"],
    );
    let with_classes = |rows: String| format!("t,id,x,y,class\n{rows}");
    assert_refused(with_classes(format!("0,a,1,2,{}", "c".repeat(65))), "", &["line 2", "limit of 64 bytes"]);
    let classes = (0..256).map(|number| format!("0,{number},1,2,c{number}\n")).collect();
    assert_refused(with_classes(classes), "", &["line 257", "limit of 255 classes"]);
    assert_refused(ending_in(&format!("1,\"a{}\",1,2,3", "\nb".repeat(101))), "", &["limit of 100 lines"]);
    for titles in ["Title\n".repeat(1001), format!("{}\n", "T".repeat(900_000)).repeat(5)] {
        assert_refused(titles + &ending_in(""), "", &["no header", "limit of 1000 lines or 4 MiB"]);
    }
}

#[test]
fn a_gzip_bomb_is_refused_before_it_is_unpacked() {
    let megabyte = gzip(format!("#{}\n", " ".repeat(1000)).repeat(1000));
    assert_refused(
        [gzip(ending_in("")), megabyte.repeat(2000)].concat(),
        "",
        &["gzip", "limit of 200 times"],
    );
}

#[test]
fn a_senseless_flag_is_named() {
    let flags = "--loss=1.5 --loss=nan --latency-ms=-1 --jitter-ms=1e30 --fps=0 --unit=furlong --time-unit=m --yaw-unit=s --up=x --gap=-1 \
                 --viewers=0 --viewers=some --seen-every=0 --drawn-rate=0 --drawn-rate=inf --drawn-from=-1 \
                 --columns=t,id,x --columns=t,id,x,x --columns=t,id=a";
    for flag in flags.split(' ') {
        assert_refused(ending_in(""), flag, &[flag.split_once('=').unwrap().0]);
    }
}
