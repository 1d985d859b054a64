//! glTF, as text or as GLB.
//!
//! Only geometry is looked at, so a file is not refused for its materials. The parser's own checks would do that, and
//! its accessors panic on some bad files, so indices and ranges are checked here.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use glam::{DMat4, DQuat, DVec3, Mat4, Quat, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::root::Get;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Buffer, Index, Node, Root};

use super::{Mesh, Tally, plain};
use crate::excerpt::quoted;
use crate::file_error::FileError;

/// Of the file, and of its buffers together.
const MAX_BYTES: u64 = 1 << 30;
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization"];

pub(super) fn read(file: impl Read, path: &Path) -> Result<Vec<Mesh>, FileError> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Asset::new(&bytes, path.parent().unwrap_or(path))
        .and_then(|asset| asset.meshes())
        .map_err(FileError::of_file)
}

struct Asset {
    root: Root,
    buffers: Vec<Vec<u8>>,
}

impl Asset {
    fn new(bytes: &[u8], folder: &Path) -> Result<Self, String> {
        check_size(bytes.len() as u64)?;
        // The parser subtracts the header from the length that a GLB states.
        if matches!(bytes, [b'g', b'l', b'T', b'F', _, _, _, _, ..12, 0, 0, 0, ..]) {
            return Err("the GLB header is damaged".into());
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let gltf::Gltf { document, mut blob } = gltf::Gltf::from_slice_without_validation(bytes)
            .map_err(|error| format!("it is not glTF 2: {error}"))?;
        let root = document.into_json();
        if let Some(name) = root.extensions_required.iter().find(|name| COMPRESSIONS.contains(&name.as_str()))
        {
            return Err(format!("its meshes are packed with {name}; export it without compression"));
        }
        check_size(root.buffers.iter().fold(0, |sum: u64, buffer| sum.saturating_add(buffer.byte_length.0)))?;
        let buffers =
            root.buffers.iter().map(|buffer| load(buffer, folder, &mut blob)).collect::<Result<_, _>>()?;
        Ok(Self { root, buffers })
    }

    /// Each primitive of each node of the scene, where that node stands.
    fn meshes(&self) -> Result<Vec<Mesh>, String> {
        let scene = self.get(self.root.scene.unwrap_or(Index::new(0)), "scene")?;
        let mut stack = Vec::from_iter(scene.nodes.iter().map(|&node| (node, DMat4::IDENTITY)));
        let (mut meshes, mut visited, mut tally) = (Vec::new(), HashSet::new(), Tally::default());
        while let Some((index, parent)) = stack.pop() {
            let node = self.get(index, "node")?;
            if !visited.insert(index.value()) {
                return Err(format!("node {index} has two parents, or is its own"));
            }
            let to_level = parent * transform(node);
            stack.extend(node.children.iter().flatten().map(|&child| (child, to_level)));
            let Some(mesh) = node.mesh.map(|mesh| self.get(mesh, "mesh")).transpose()? else { continue };
            let name = plain(node.name.as_ref().or(mesh.name.as_ref()).map_or("", |name| name));
            for primitive in &mesh.primitives {
                let mesh = self
                    .mesh(primitive, to_level, &mut tally)
                    .map_err(|cause| format!("in node {index}, {}: {cause}", quoted(&name)))?;
                meshes.push(Mesh { name: name.clone(), ..mesh });
            }
        }
        Ok(meshes)
    }

    /// It has no name yet.
    fn mesh(&self, primitive: &Primitive, to_level: DMat4, tally: &mut Tally) -> Result<Mesh, String> {
        tally.add(Tally { meshes: 1, ..Tally::default() })?;
        let (Some(&positions), Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))) =
            (primitive.attributes.get(&Valid(Semantic::Positions)), primitive.mode)
        else {
            return Ok(Default::default());
        };
        let positions = self.get(positions, "accessor")?;
        let indices = primitive.indices.map(|indices| self.get(indices, "accessor")).transpose()?;
        let corners = indices.unwrap_or(positions).count.0 as usize;
        let triangles = if mode == Mode::Triangles { corners / 3 } else { corners.saturating_sub(2) };
        tally.add(Tally { meshes: 0, vertices: positions.count.0 as usize, triangles })?;

        let vertex = |bytes: &[u8]| {
            let axes =
                Vec3::from_array(std::array::from_fn(|at| f32::from_le_bytes(bytes.as_chunks().0[at])));
            to_level.transform_point3(axes.as_dvec3()).to_array()
        };
        let vertices = self.items(positions, Type::Vec3, &[ComponentType::F32])?.map(vertex).collect();
        let index = |bytes: &[u8]| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
        let indices: Vec<u32> = match indices {
            Some(it) => self
                .items(it, Type::Scalar, &[ComponentType::U8, ComponentType::U16, ComponentType::U32])?
                .map(index)
                .collect(),
            None => (0..corners as u32).collect(),
        };
        let corners_of = |nth: usize| match mode {
            Mode::Triangles => [3 * nth, 3 * nth + 1, 3 * nth + 2],
            Mode::TriangleStrip => [nth, nth + 1 + nth % 2, nth + 2 - nth % 2],
            _ => [0, nth + 1, nth + 2],
        };
        let triangles = (0..triangles).map(|nth| corners_of(nth).map(|at| indices[at])).collect();
        Ok(Mesh { name: String::new(), vertices, triangles })
    }

    /// The bytes of each of an accessor's items.
    fn items(
        &self,
        accessor: &Accessor,
        shape: Type,
        numbers: &[ComponentType],
    ) -> Result<impl Iterator<Item = &[u8]>, String> {
        let (size, view) = match (accessor.component_type, accessor.buffer_view, &accessor.sparse) {
            (Valid(GenericComponentType(number)), Some(view), None)
                if accessor.type_ == Valid(shape) && numbers.contains(&number) =>
            {
                (number.size() * shape.multiplicity(), self.get(view, "buffer view")?)
            }
            _ => return Err("its positions or indices are sparse, compressed or of the wrong type".into()),
        };
        let (count, stride) = (accessor.count.0 as usize, view.byte_stride.map_or(size, |it| it.0.max(size)));
        let bytes = self.buffers.get(view.buffer.value()).and_then(|buffer| {
            let view = buffer
                .get(view.byte_offset.unwrap_or_default().0 as usize..)?
                .get(..view.byte_length.0 as usize)?;
            let length =
                count.checked_sub(1).map_or(Some(0), |last| last.checked_mul(stride)?.checked_add(size))?;
            view.get(accessor.byte_offset.unwrap_or_default().0 as usize..)?.get(..length)
        });
        Ok(bytes
            .ok_or("its data runs past the end of its buffer")?
            .chunks(stride)
            .map(move |item| &item[..size]))
    }

    fn get<T>(&self, index: Index<T>, what: &str) -> Result<&T, String>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("there is no {what} {index}"))
    }
}

fn check_size(bytes: u64) -> Result<(), String> {
    if bytes > MAX_BYTES {
        Err(format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30))
    } else {
        Ok(())
    }
}

fn load(buffer: &Buffer, folder: &Path, blob: &mut Option<Vec<u8>>) -> Result<Vec<u8>, String> {
    let Some(uri) = &buffer.uri else { return blob.take().ok_or("a buffer has no data".into()) };
    if let Some((_, data)) = uri.strip_prefix("data:").and_then(|uri| uri.split_once(";base64,")) {
        return base64::prelude::BASE64_STANDARD
            .decode(data)
            .map_err(|error| format!("a buffer is damaged: {error}"));
    }
    let (name, mut bytes) = (percent_encoding::percent_decode_str(uri).decode_utf8_lossy(), Vec::new());
    File::open(folder.join(&*name))
        .and_then(|file| file.take(buffer.byte_length.0).read_to_end(&mut bytes))
        .map_err(|error| format!("its buffer {} cannot be read: {error}", quoted(&name)))?;
    Ok(bytes)
}

fn transform(node: &Node) -> DMat4 {
    let vector = |axes: [f32; 3]| Vec3::from(axes).as_dvec3();
    let from_parts = || {
        DMat4::from_scale_rotation_translation(
            node.scale.map_or(DVec3::ONE, vector),
            node.rotation.map_or(DQuat::IDENTITY, |it| Quat::from_array(it.0).as_dquat().normalize()),
            node.translation.map_or(DVec3::ZERO, vector),
        )
    };
    node.matrix.map_or_else(from_parts, |matrix| Mat4::from_cols_array(&matrix).as_dmat4())
}
