//! Reads a level's triangles, from OBJ or glTF, as walls.

mod gltf;
mod obj;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use glam::DMat3;
use sightline::{WallMesh, Walls};

use crate::failure::Failure;
use crate::file_error::FileError;
use crate::terminal;

/// Every triangle may have corners of its own.
const MAX_VERTICES: usize = 3 * Walls::MAX_TRIANGLES;
const MAX_MESHES: usize = 1 << 20;
/// In characters. Every instance of a mesh has a copy of its name.
const MAX_NAME: usize = 80;

#[derive(Default)]
struct Mesh {
    name: String,
    vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
}

/// Counts what a file holds before room is made for it.
#[derive(Default)]
struct Tally {
    meshes: usize,
    vertices: usize,
    triangles: usize,
}

impl Tally {
    fn add(&mut self, more: Self) -> Result<(), String> {
        for (count, more, limit, what) in [
            (&mut self.meshes, more.meshes, MAX_MESHES, "objects"),
            (&mut self.vertices, more.vertices, MAX_VERTICES, "vertices"),
            (&mut self.triangles, more.triangles, Walls::MAX_TRIANGLES, "triangles"),
        ] {
            *count = count.saturating_add(more);
            if *count > limit {
                return Err(format!("the level is past the limit of {limit} {what}"));
            }
        }
        Ok(())
    }
}

/// `to_world` turns the file's coordinates into metres with y up.
pub(crate) fn read(path: &Path, to_world: DMat3) -> Result<Walls, Failure> {
    let name = path.display().to_string();
    let walls = read_walls(path, to_world).map_err(|error| Failure::Input(error.describe(&name)))?;
    terminal::note(&format!("Read {name}: {} triangles", walls.triangles()));
    Ok(walls)
}

fn read_walls(path: &Path, to_world: DMat3) -> Result<Walls, FileError> {
    let mut file = BufReader::new(File::open(path)?);
    let is_named = |it: &std::ffi::OsStr| it.eq_ignore_ascii_case("gltf") || it.eq_ignore_ascii_case("glb");
    let is_gltf = path.extension().is_some_and(is_named)
        || matches!(file.fill_buf()?, [b'g', b'l', b'T', b'F', ..] | [b'{', ..]);
    let mut meshes = if is_gltf { gltf::read(file, path)? } else { obj::read(file)? };
    if meshes.iter().all(|mesh| mesh.triangles.is_empty()) {
        return Err(FileError::of_file("it has no faces; a level is a mesh in OBJ, glTF or GLB"));
    }
    for vertex in meshes.iter_mut().flat_map(|mesh| &mut mesh.vertices) {
        *vertex = (to_world * glam::DVec3::from(*vertex)).into();
    }
    let lent = meshes.iter().map(|Mesh { name, vertices, triangles }| WallMesh { name, vertices, triangles });
    Walls::new(&Vec::from_iter(lent)).map_err(|error| FileError::of_file(error.to_string()))
}

/// A name as it may be shown in a message.
fn plain(name: &str) -> String {
    name.chars().filter(|it| !it.is_control()).take(MAX_NAME).collect()
}
