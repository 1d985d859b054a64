//! A trace file, and the flags that it is read with. It is refused with a printable message, or can be played.

#![no_main]

#[path = "../../crates/sightline-cli/src"]
#[allow(dead_code, unused_imports, reason = "the rest of the command uses them")]
mod cli {
    pub(crate) mod excerpt;
    pub(crate) mod file_error;
    pub(crate) mod lines;
    pub(crate) mod trace;
}

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use clap::Parser;
use sightline_fuzz::{assert_drawable, sow};

use self::cli::trace::{self, TraceOptions};
use self::cli::{excerpt, file_error, lines};

/// An input's first byte picks one.
const FLAGS: [&str; 8] = [
    "",
    "--fps 25",
    "--columns t,id,x,y",
    "--columns frame,id,_,x,y,z,yaw,class --fps 1e-300",
    "--columns t=When,id=Who,x=E,y=N",
    "--unit ft --up z --time-unit days --yaw-unit deg",
    "--unit 1e300 --yaw-unit 1e300 --gap 1e-9",
    "--fps 1e300 --gap 1e300",
];

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: TraceOptions,
}

static COMMANDS: LazyLock<[Command; 8]> = LazyLock::new(|| {
    FLAGS.map(|flags| Command::parse_from(["replay"].into_iter().chain(flags.split_whitespace())))
});

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let Some((&choice, file)) = input.split_first() else { return };
    let options = &COMMANDS[usize::from(choice) % FLAGS.len()].options;
    match trace::read_from(Box::new(Cursor::new(file.to_vec())), options) {
        Ok((trace, summary)) => {
            assert_printable(&summary);
            assert!(trace.extent().is_finite() && trace.ticks(30) <= 7 * 86_400 * 30 + 1);
            for track in &trace.tracks {
                for time in [0.0, trace.duration / 3.0, trace.duration] {
                    assert_drawable(track.life_at(time).pose_at(time));
                }
            }
        }
        Err(error) => assert_printable(&error.describe("trace")),
    }
});

fn assert_printable(message: &str) {
    assert!(!message.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{message:?}");
}

fn seeds() -> Vec<Vec<u8>> {
    let clean =
        "t,id,x,y,z,yaw,class\n0,a,1,2,3,0.5,orc\n1.5,a,2,2,3,,\n0,\"b\nc\",1e3,0,-4,3,elf\n9,a,0,0,0,1,\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(clean.as_bytes()).unwrap();
    let files = [
        clean.into(),
        gzip.finish().unwrap(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "Title\r\n\r\nTime (s);Id;X [cm];Y [cm];Heading (deg)\r\n0,5;7;1,25;2;90\r\n1;7;2;2,5;180\r\n".into(),
        "# frame id x y\n10 1 8.5 3.25\n20\t1\t9\t3.5\n".into(),
        "When|Who|E|N\n2024-01-31T09:30:00Z|#7|1|2\n2024-01-31 10:30:01.5+01:00|#7|2|2\n".into(),
        "time\tname\tpos_x\tpos_z\ns\t-\tft\tft\n09:30:00.25\tcar9\t1\t2\n09:30:01\tcar10\t1\t2\n".into(),
        "date,time,name,x,y,team\n2024-01-31,9:00:00,a,1,2,red\n2024-01-31,9:00:00,a,5,2,blue\n".into(),
        "0,1,_,1,2,3,4,orc\n0,2,_,1,2,3,4,orc\n".into(),
    ];
    let with_flags =
        |file: Vec<u8>| (0..FLAGS.len() as u8).map(move |choice| [&[choice], &file[..]].concat());
    files.into_iter().flat_map(with_flags).collect()
}
