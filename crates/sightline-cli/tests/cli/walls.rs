//! `--walls`: levels as they are exported, and teams.

use std::fs;

use base64::Engine;
use serde_json::{Value, json};

use crate::scratch::{Scratch, gzip, replay};

/// From `a`, `b` is behind a wall at x = 10, and `c` is past its end. `d` is with `b`, on the side of `a`.
const TRACE: &str = "t,id,x,y,z,team\n0,a,0,0,0,red\n0,b,20,0,0,blue\n0,c,20,0,90,blue\n0,d,20,0,1,Red\n\
    1,a,0,0,0,\n1,b,20,0,0,\n1,c,20,0,90,\n1,d,20,0,1,\n";
const OBJ: &str = "o Rampart\nv 10 -2 -20\nv 10 -2 20\nv 10 8 20\nv 10 8 -20\nf 1 2 3 4\n";

fn with_level(name: &str, level: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::with_trace(TRACE);
    fs::write(scratch.path(name), level).unwrap();
    scratch
}

fn seen_by_a(trace: &str, scratch: &Scratch, name: &str, flags: &str) -> String {
    let replay = replay(trace, &format!("--viewers 1 --walls {} {flags}", scratch.path(name).display()));
    ["a", "b", "c", "d"].into_iter().filter(|id| !replay.times("a", id).is_empty()).collect()
}

fn seen(name: &str, level: impl AsRef<[u8]>) -> String {
    seen_by_a(TRACE, &with_level(name, level), name, "")
}

/// A unit square, which a child node stretches and its parent turns and moves to be the wall.
fn gltf(uri: Option<&str>) -> (Value, Vec<u8>) {
    let corners = [[-1.0f32, -0.2, 0.0], [1.0, -0.2, 0.0], [1.0, 0.8, 0.0], [-1.0, 0.8, 0.0]];
    let mut bytes = Vec::from_iter(corners.as_flattened().iter().flat_map(|axis| axis.to_le_bytes()));
    bytes.extend([0u16, 1, 2, 0, 2, 3].into_iter().flat_map(u16::to_le_bytes));
    let half = 0.5f64.sqrt();
    let document = json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_lights_punctual"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [
            { "translation": [10, 0, 0], "rotation": [0, half, 0, half], "children": [1] },
            { "name": "Rampart", "mesh": 0, "matrix": [20, 0, 0, 0, 0, 10, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1] },
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 6, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60 }],
        "buffers": [{ "byteLength": 60, "uri": uri }],
    });
    (document, bytes)
}

fn embedded() -> Value {
    let data = base64::prelude::BASE64_STANDARD.encode(gltf(None).1);
    gltf(Some(&format!("data:application/octet-stream;base64,{data}"))).0
}

#[test]
fn a_wall_covers_an_enemy_and_neither_an_ally_nor_an_exempt_class() {
    let scratch = with_level("level.obj", OBJ);
    assert_eq!(seen_by_a(TRACE, &scratch, "level.obj", ""), "acd");
    let towers = TRACE.replace("team", "team,class").replace("0,0,blue", "0,0,blue,tower");
    let towers = towers.replace("90,blue", "90,blue,man").replace("red", "red,man").replace("Red", "Red,man");
    assert_eq!(seen_by_a(&towers, &scratch, "level.obj", "--set classes.tower.walls=false"), "abcd");
    let teamless = TRACE.replace("red", "0").replace("Red", "0.0");
    assert_eq!(seen_by_a(&teamless, &scratch, "level.obj", ""), "ac");
    let text = scratch.succeed("replay trace.csv --walls level.obj --explain a,b,1 --report report.html");
    assert!(text.contains("covered by the wall \"Rampart\" at (10, 1.3, 0)"), "{text}");
    assert!(scratch.read("report.html").contains("\"walls\":[[10.0,"));
}

#[test]
fn obj_is_read_as_exporters_write_it() {
    let blender = "\u{feff}# Blender\r\nmtllib gone.mtl\r\no Floor\r\nv 0 -5 0\r\nv 1 -5 0\r\nv 1 -5 1\r\nf 1 2 3\r\nf 1 1 2\r\n\
        l 1 2\r\n  g Wall # east\r\nv 10,0 -2,0 -20,0 1 1 1\r\nv 10 -2 20\r\nv\t10 8 2e1\r\nv 10 8 -20\r\nvt 0\r\nvn 1 0 0\r\n\
        usemtl\r\ns off\r\nf -4/1/1 -3//1 \\\r\n -2/1 -1 # a quad";
    assert_eq!(seen("level.OBJ", blender), "acd");
    assert_eq!(seen("level.obj.gz", gzip(OBJ)), "acd");
    let arch = "v 10 -2 -20\nv 10 -2 -1\nv 10 3 -1\nv 10 3 1\nv 10 -2 1\nv 10 -2 20\nv 10 8 20\nv 10 8 -20\nf 1 2 3 4 5 6 7 8\n";
    assert_eq!(seen("arch.obj", arch), "abcd");
}

#[test]
fn the_level_has_the_traces_unit_and_axes() {
    let scratch = with_level("level.obj", "v 5 -10 -1\nv 5 10 -1\nv 5 10 4\nv 5 -10 4\nf 1 2 3 4\n");
    let trace = "t,id,x,y,z\n0,a,0,0,0\n0,b,10,0,0\n0,c,10,45,0\n1,a,0,0,0\n1,b,10,0,0\n1,c,10,45,0\n";
    assert_eq!(seen_by_a(trace, &scratch, "level.obj", "--unit 2 --up z"), "ac");
}

#[test]
fn gltf_is_read_embedded_beside_its_buffer_and_as_glb() {
    assert_eq!(seen("level.gltf", embedded().to_string()), "acd");

    let (document, bytes) = gltf(Some("my%20level.bin"));
    let scratch = with_level("level.gltf", document.to_string());
    scratch.assert_refused("replay trace.csv --walls level.gltf", &["level.gltf", "my level.bin"]);
    fs::write(scratch.path("my level.bin"), &bytes).unwrap();
    assert_eq!(seen_by_a(TRACE, &scratch, "level.gltf", ""), "acd");

    let text = format!("{:1000}", gltf(None).0.to_string());
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", text.as_bytes()), chunk(b"BIN\0", &bytes)].concat();
    let glb = [&b"glTF\x02\0\0\0"[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat();
    assert_eq!(seen("level.glb", &glb), "acd");
    for broken in [&glb[..500], b"glTF\x02\0\0\0\x03\0\0\0"] {
        with_level("level.glb", broken).assert_refused("replay trace.csv --walls level.glb", &["level.glb"]);
    }
}

#[test]
fn a_broken_level_is_refused_with_its_cause() {
    for (level, phrases) in [
        (OBJ.replace("8 20", "nan 20"), ["line 4", "\"nan\""]),
        (OBJ.replace("3 4\n", "3 5\n"), ["line 6", "\"5\""]),
        (OBJ.replace("f 1", "f 0"), ["line 6", "\"0\""]),
        (OBJ.replace(" 8 -20", ""), ["line 5", "three numbers"]),
        (OBJ.replace("8 20", "8 2e6"), ["level.obj", "100,000"]),
        (TRACE.to_owned(), ["level.obj", "no faces"]),
        ("Kaydara FBX Binary  \0".to_owned(), ["line 1", "OBJ, glTF or GLB"]),
    ] {
        with_level("level.obj", level).assert_refused("replay trace.csv --walls level.obj", &phrases);
    }
    for (pointer, value, phrase) in [
        ("/nodes/0/children/0", json!(0), "is its own"),
        ("/nodes/1/mesh", json!(7), "no mesh 7"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(7), "no accessor 7"),
        ("/accessors/0/count", json!(40), "past the end"),
        ("/accessors/0/count", json!(3), "vertex 3"),
        ("/accessors/1/count", json!(u64::MAX), "limit of 8388608 triangles"),
        ("/buffers/0/byteLength", json!(1u64 << 40), "limit of 1 GiB"),
        ("/extensionsRequired/0", json!("KHR_draco_mesh_compression"), "without compression"),
    ] {
        let mut document = embedded();
        *document.pointer_mut(pointer).unwrap() = value;
        with_level("level.gltf", document.to_string())
            .assert_refused("replay trace.csv --walls level.gltf", &[phrase]);
    }
    with_level("level.obj", OBJ)
        .assert_refused("replay trace.csv --walls level.obj --seen level.obj", &["overwrite"]);
}

#[test]
fn the_keep_workload_compares_itself_with_no_walls() {
    let json = Scratch::with_trace("").succeed("bench keep --scale 0.06 --ticks 16 --json");
    let results: Value = serde_json::from_str(&json).unwrap();
    let number = |key: &str| results[key].as_f64().unwrap();
    assert_eq!([number("clients"), number("verified_clients")], [60.0, 16.0]);
    assert!(number("triangles") > 6_000.0 && number("mean_held") < 50.0, "{json}");
    assert!(number("rays_per_pair_tick") < 0.5 && number("times_without_walls") > 0.0, "{json}");
}
