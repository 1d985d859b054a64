//! Wavefront OBJ.

use std::io::{self, BufReader, Read};

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use sightline::WORLD_EXTENT;

use super::{Mesh, Tally, plain};
use crate::excerpt::quoted;
use crate::file_error::FileError;
use crate::lines::{Line, Lines};

/// Cutting a face into triangles can take the square of this.
const MAX_CORNERS: usize = 10_000;

pub(super) fn read(file: impl Read + 'static) -> Result<Vec<Mesh>, FileError> {
    let lines = Lines::new(Box::new(file), "export the level as OBJ, glTF or GLB")?;
    let mut geometry = Geometry { lines, tally: Tally::default(), unread: Vec::new(), refusal: None };
    let no_materials = |_: &_| Ok(Default::default());
    let loaded = tobj::load_obj_buf(&mut BufReader::new(&mut geometry), &Default::default(), no_materials);
    let (models, _) =
        loaded.map_err(|error| geometry.refusal.unwrap_or_else(|| FileError::of_file(error.to_string())))?;
    let mesh = |tobj::Model { name, mesh }| {
        let vertices = mesh.positions.as_chunks().0.to_vec();
        let triangles = triangulate(&vertices, &mesh.indices, &mesh.face_arities);
        Mesh { name: if name == "unnamed_object" { String::new() } else { name }, vertices, triangles }
    };
    Ok(models.into_iter().map(mesh).collect())
}

/// A fan would close the doorway of a concave face. Without `arities`, all faces are triangles.
fn triangulate(vertices: &[[f64; 3]], mut indices: &[u32], arities: &[u32]) -> Vec<[u32; 3]> {
    let (mut triangles, mut earcut, mut flat, mut cut) =
        (Vec::new(), Earcut::new(), Vec::new(), Vec::<u32>::new());
    for face in arities.iter().map_while(|&arity| indices.split_off(..arity as usize)) {
        let corners = Vec::from_iter(face.iter().map(|&index| vertices[index as usize]));
        if project3d_to_2d(&corners, corners.len(), &mut flat) {
            earcut.earcut_slice(&flat, &[], &mut cut);
            triangles.extend(cut.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(|at| face[at as usize])));
        }
    }
    triangles.extend(indices.as_chunks().0);
    triangles
}

/// The statements of a file that shape the level, checked, since the parser knows neither limits nor line numbers.
struct Geometry {
    lines: Lines,
    tally: Tally,
    unread: Vec<u8>,
    refusal: Option<FileError>,
}

impl Geometry {
    /// Empty at the end of the file.
    fn next_statement(&mut self) -> Result<String, FileError> {
        let (mut line, mut more) = (Line::default(), Line::default());
        while self.lines.read(&mut line)? {
            while line.text.starts_with(['f', 'v'])
                && line.text.len() < 32 * MAX_CORNERS
                && line.text.trim_end().ends_with('\\')
                && self.lines.read(&mut more)?
            {
                line.text = format!("{} {}", line.text.trim_end().trim_end_matches('\\'), more.text);
            }
            if let Some(statement) = self.check(&line.text).map_err(|cause| FileError::at(&line, cause))? {
                return Ok(statement + "\n");
            }
        }
        Ok(String::new())
    }

    fn check(&mut self, line: &str) -> Result<Option<String>, String> {
        let (keyword, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        let words = Vec::from_iter(rest.split_whitespace().take_while(|word| !word.starts_with('#')));
        let (more, statement) = match keyword {
            "v" => (Tally { vertices: 1, ..Tally::default() }, vertex(&words)?),
            "f" => (
                Tally { triangles: words.len().saturating_sub(2), ..Tally::default() },
                face(&words, self.tally.vertices)?,
            ),
            "o" | "g" => (Tally { meshes: 1, ..Tally::default() }, format!("o {}", plain(rest))),
            "surf" => return Err("curved surfaces are not supported; export them as a mesh".into()),
            _ => return Ok(None),
        };
        self.tally.add(more).map(|()| Some(statement))
    }
}

/// Exporters that format numbers in the user's language write decimal commas.
fn vertex(words: &[&str]) -> Result<String, String> {
    let axes =
        words.first_chunk::<3>().ok_or("a vertex needs three numbers")?.map(|word| word.replace(',', "."));
    match axes.iter().position(|axis| !axis.parse().is_ok_and(|axis: f64| axis.abs() <= 1e3 * WORLD_EXTENT)) {
        Some(at) => Err(format!("{} is not a number within the world", quoted(words[at]))),
        None => Ok(format!("v {}", axes.join(" "))),
    }
}

fn face(words: &[&str], vertices: usize) -> Result<String, String> {
    if !(3..=MAX_CORNERS).contains(&words.len()) {
        return Err(format!("a face needs from 3 to the limit of {MAX_CORNERS} corners"));
    }
    words.iter().try_fold("f".to_owned(), |face, word| {
        let index = word.split('/').next().unwrap_or_default();
        match index.parse() {
            Ok(number) if (1..=vertices).contains(&isize::unsigned_abs(number)) => Ok(face + " " + index),
            _ => Err(format!("{} names none of the {vertices} vertices above it", quoted(word))),
        }
    })
}

impl Read for Geometry {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let statement = self.next_statement().map_err(|error| self.refusal = Some(error));
            self.unread = statement.map_err(|()| io::ErrorKind::InvalidData)?.into_bytes();
        }
        let length = self.unread.as_slice().read(buffer)?;
        self.unread.drain(..length);
        Ok(length)
    }
}
