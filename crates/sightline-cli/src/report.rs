//! The HTML report: one page that holds its own style, script and data.
//!
//! The types here are the page's data, and `report/data.d.ts` describes them to the script.

use std::io::Write;

use serde::Serialize;

use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::terminal::Headline;

const PAGE: &str = include_str!("report/page.html");
const STYLE: &str = include_str!("report/page.css");
/// These share one scope, in this order.
const SCRIPTS: [&str; 6] = [
    include_str!("report/draw.js"),
    include_str!("report/axis.js"),
    include_str!("report/chart.js"),
    include_str!("report/pane.js"),
    include_str!("report/map.js"),
    include_str!("report/page.js"),
];

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    pub(crate) trace: &'a str,
    /// What was played and over what link, in a sentence.
    pub(crate) conditions: &'a str,
    pub(crate) headlines: Vec<Headline>,
    pub(crate) periods: Vec<Period>,
    /// Absent if no viewer exists on any tick.
    pub(crate) map: Option<Map>,
    /// The configuration, as TOML.
    pub(crate) settings: String,
}

/// One point on every chart. Each pair is the usual value and the bad case, or nothing if there was no
/// client to measure.
#[derive(Serialize)]
pub(crate) struct Period {
    /// The middle of the period.
    pub(crate) time: f32,
    pub(crate) bytes: Option<[f32; 2]>,
    pub(crate) held: Option<[f32; 2]>,
    pub(crate) error: Option<[f32; 2]>,
    pub(crate) yaw_error: Option<[f32; 2]>,
    pub(crate) tick: Option<[f32; 2]>,
    /// Absent if the crowd is off.
    #[serde(flatten)]
    pub(crate) crowd: Option<CrowdPeriod>,
}

#[derive(Serialize)]
pub(crate) struct CrowdPeriod {
    /// The crowd's bytes, and then all bytes.
    pub(crate) crowd_bytes: Option<[f32; 2]>,
    pub(crate) figures: Option<[f32; 2]>,
    /// In degrees.
    pub(crate) crowd_error: Option<[f32; 2]>,
}

/// One viewer's surroundings over time, seen from above.
#[derive(Serialize)]
pub(crate) struct Map {
    /// The ids of the entities that the frames number.
    pub(crate) ids: Vec<String>,
    pub(crate) viewer: usize,
    /// The range of entities without a class, in metres.
    pub(crate) range: f64,
    /// The longest of any class, or 0.
    pub(crate) crowd_radius: f64,
    /// The metres in one unit of a dot's coordinates.
    pub(crate) quantum: f64,
    /// Seconds between frames. A longer step is a time when the viewer did not exist.
    pub(crate) step: f64,
    pub(crate) frames: Vec<Frame>,
    /// In metres: the x and z of each one's two ends, then its lowest and its highest y.
    pub(crate) walls: Vec<[f64; 6]>,
}

#[derive(Serialize)]
pub(crate) struct Frame {
    pub(crate) time: f64,
    /// The viewer's true x and z in metres, from which the dots are measured.
    pub(crate) origin: [f64; 2],
    /// The y of its eye.
    pub(crate) eye: f32,
    /// The entities that exist, and how many of them the client has as replicas, markers and figures. The
    /// lists below hold only the nearest when there are very many.
    pub(crate) counts: [usize; 4],
    pub(crate) truth: Vec<Dot>,
    pub(crate) full_rate: Vec<Dot>,
    pub(crate) thinned: Vec<Dot>,
    pub(crate) figures: Vec<Dot>,
    pub(crate) markers: Vec<Dot>,
    /// Where each was last seen.
    pub(crate) covered: Vec<Dot>,
}

/// An index into [`Map::ids`], then x and z.
#[derive(Serialize)]
pub(crate) struct Dot(pub(crate) usize, pub(crate) i64, pub(crate) i64);

impl Report<'_> {
    pub(crate) fn save(&self, mut file: OutputFile) -> Result<(), Failure> {
        file.write_all(self.to_html().as_bytes()).map_err(|error| file.failure(&error))?;
        file.commit()
    }

    fn to_html(&self) -> String {
        // Without a `<`, no id can close the element that holds the data. The script only ever sets text.
        let data = serde_json::to_string(self).expect("the report has no map keys").replace('<', "\\u003c");
        PAGE.replacen("/* style */", STYLE, 1).replacen("/* script */", &SCRIPTS.concat(), 1).replacen(
            "/* data */",
            &data,
            1,
        )
    }
}
