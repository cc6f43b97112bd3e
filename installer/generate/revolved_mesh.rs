//! A surface of revolution, with minimal writers for OBJ, COLLADA, FBX and GLB.

use std::{f32::consts::TAU, fmt::Display};

use glam::{Mat3, Vec2, Vec3, vec2};
use serde_json::json;

const SEGMENT_COUNT: u32 = 64;

/// In metres, with +Y up.
pub struct RevolvedMesh {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

impl RevolvedMesh {
    /// Revolves `profile`: radii and heights in millimetres, from the bottom up along the outside.
    pub fn new(profile: &[[u8; 2]]) -> Self {
        let mut profile: Vec<_> = profile.iter().map(|point| Vec2::from(point.map(f32::from)) / 1000.0).collect();
        for _ in 0..3 {
            profile = smooth_profile(&profile);
        }
        let mut mesh = Self { positions: Vec::new(), normals: Vec::new(), uvs: Vec::new(), triangles: Vec::new() };
        let circumference = TAU * profile.iter().map(|point| point.x).fold(0.0, f32::max);
        let mut distance = 0.0;
        for (row, &point) in profile.iter().enumerate() {
            let (previous, next) = (profile[row.saturating_sub(1)], *profile.get(row + 1).unwrap_or(&point));
            distance += point.distance(previous);
            for u in (0..=SEGMENT_COUNT).map(|segment| segment as f32 / SEGMENT_COUNT as f32) {
                let rotation = Mat3::from_rotation_y(u * TAU);
                mesh.positions.push(rotation * point.extend(0.0));
                mesh.normals.push(rotation * (previous - next).perp().normalize().extend(0.0));
                mesh.uvs.push(vec2(u, distance / circumference));
            }
        }
        let quads = (0..profile.len() as u32 - 1)
            .flat_map(|row| (0..SEGMENT_COUNT).map(move |segment| row * (SEGMENT_COUNT + 1) + segment));
        let quad_triangles = [[0, 1, SEGMENT_COUNT + 2], [0, SEGMENT_COUNT + 2, SEGMENT_COUNT + 1]];
        mesh.triangles = quads
            .flat_map(|first_index| quad_triangles.map(|triangle| triangle.map(|offset| first_index + offset)))
            .collect();
        mesh
    }

    pub fn to_obj(&self, library: &str, material: &str) -> String {
        let mut text = format!("mtllib {library}\nusemtl {material}\n");
        for ((position, normal), uv) in self.positions.iter().zip(&self.normals).zip(&self.uvs) {
            let [position, normal, uv] =
                [&position.to_array()[..], normal.as_ref(), uv.as_ref()].map(|it| join_numbers(it, " "));
            text += &format!("v {position}\nvn {normal}\nvt {uv}\n");
        }
        for triangle in &self.triangles {
            text += &format!("f {}\n", triangle.map(|index| format!("{0}/{0}/{0}", index + 1)).join(" "));
        }
        text
    }

    pub fn to_collada(&self, color: Vec3) -> String {
        let format_source = |id: &str, vectors: &[Vec3]| {
            let (count, numbers) = (vectors.len(), join_numbers::<f32>(bytemuck::cast_slice(vectors), " "));
            let parts = ["X", "Y", "Z"].map(|name| format!(r#"<param name="{name}" type="float"/>"#)).concat();
            format!(
                r##"<source id="{id}"><float_array id="{id}-array" count="{}">{numbers}</float_array>
<technique_common><accessor format_source="#{id}-array" count="{count}" stride="3">{parts}</accessor></technique_common></format_source>"##,
                3 * count
            )
        };
        format!(
            include_str!("model.dae.in"),
            color = join_numbers(color.as_ref(), " "),
            positions = format_source("positions", &self.positions),
            normals = format_source("normals", &self.normals),
            count = self.triangles.len(),
            indices = join_numbers(self.triangles.as_flattened(), " "),
        )
    }

    pub fn to_fbx(&self, color: Vec3) -> String {
        let array = |vectors: &[Vec3]| {
            format!("*{} {{ a: {} }}", 3 * vectors.len(), join_numbers::<f32>(bytemuck::cast_slice(vectors), ","))
        };
        // The complement of an index ends its polygon.
        let indices: Vec<_> = self.triangles.iter().flat_map(|&[a, b, c]| [a as i32, b as i32, !c as i32]).collect();
        format!(
            include_str!("model.fbx.in"),
            color = join_numbers(color.as_ref(), ","),
            positions = array(&self.positions),
            normals = array(&self.normals),
            count = indices.len(),
            indices = join_numbers(&indices, ","),
        )
    }

    /// The material is a polished metal.
    pub fn to_glb(&self, color: Vec3) -> Vec<u8> {
        const FLOAT: u32 = 5126;
        const UNSIGNED_INT: u32 = 5125;
        let parts: [&[u8]; 3] = [
            bytemuck::cast_slice(&self.positions),
            bytemuck::cast_slice(&self.normals),
            bytemuck::cast_slice(&self.triangles),
        ];
        let (binary, count) = (parts.concat(), self.positions.len());
        let view =
            |index: usize| json!({"buffer": 0, "byteOffset": index * parts[0].len(), "byteLength": parts[index].len()});
        let [min, max] = [Vec3::min, Vec3::max].map(|select| self.positions.iter().copied().reduce(select));
        let mut text = json!({
            "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}]}],
            "materials": [{
                "name": "Metal", "pbrMetallicRoughness": {"baseColorFactor": color.extend(1.0), "roughnessFactor": 0.2}
            }],
            "accessors": [
                {"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": count, "min": min, "max": max},
                {"bufferView": 1, "componentType": FLOAT, "type": "VEC3", "count": count},
                {"bufferView": 2, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": 3 * self.triangles.len()},
            ],
            "bufferViews": [view(0), view(1), view(2)], "buffers": [{"byteLength": binary.len()}],
        })
        .to_string()
        .into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let to_bytes = |number: usize| (number as u32).to_le_bytes();
        let chunks = [&to_bytes(text.len())[..], b"JSON", &text, &to_bytes(binary.len()), b"BIN\0", &binary].concat();
        [&b"glTF"[..], &to_bytes(2), &to_bytes(12 + chunks.len()), &chunks].concat()
    }
}

/// Applies one round of Chaikin's corner cutting, and keeps the end points.
fn smooth_profile(profile: &[Vec2]) -> Vec<Vec2> {
    let cuts = profile.windows(2).flat_map(|edge| [0.25, 0.75].map(|fraction| edge[0].lerp(edge[1], fraction)));
    profile.first().copied().into_iter().chain(cuts).chain(profile.last().copied()).collect()
}

fn join_numbers<T: Display>(numbers: &[T], separator: &str) -> String {
    numbers.iter().map(|number| format!("{number:.5}")).collect::<Vec<_>>().join(separator)
}
