//! Turns a visibility buffer into the G-buffer that `shaders/software_driver/gbuffer.frag` would have written.

use glam::{IVec2, Mat3A, U16Vec4, UVec2, UVec4, Vec2, Vec3A, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    cluster_geometry::{ClusterGeometry, compute_cofactors},
    visibility_buffer::{FaceId, VisibilityBuffer},
};
use crate::{render::opengl::gpu_scene::encode_octahedral, scene::Material};

const STRIP_HEIGHT: usize = 16;

/// The covered columns of a few rows.
pub struct GBufferStrip {
    pub origin: UVec2,
    pub size: UVec2,
    pub depths: Vec<f32>,
    pub texels: Vec<UVec4>,
}

/// `clusters` are those that the buffer's faces index, with their untextured materials. `filter_width` is the view's.
pub fn resolve_gbuffer(
    visibility: &VisibilityBuffer,
    clusters: &[(ClusterGeometry, &Material)],
    filter_width: f32,
) -> Vec<GBufferStrip> {
    let [min, end] = visibility.rect;
    let resolve_strip = |first_row: i32| {
        let rows = first_row..end.y.min(first_row + STRIP_HEIGHT as i32);
        let first = rows.clone().filter_map(|y| visibility.read_row(y).position(|texel| texel.is_some())).min()?;
        let last = rows.clone().filter_map(|y| visibility.read_row(y).rposition(|texel| texel.is_some())).max()?;
        let (origin, width) = (IVec2::new(min.x + first as i32, first_row), last + 1 - first);
        let (mut depths, mut texels) = (vec![0.0; width * rows.len()], vec![UVec4::ZERO; width * rows.len()]);
        let mut face: Option<Face> = None;
        for ((y, depths), texels) in rows.clone().zip(depths.chunks_mut(width)).zip(texels.chunks_mut(width)) {
            for (column, texel) in visibility.read_row(y).skip(first).take(width).enumerate() {
                let Some((id, depth)) = texel else { continue };
                let pixel = IVec2::new(origin.x + column as i32, y).as_vec2();
                let face = match &mut face {
                    Some(face) if face.id == id => face,
                    stale => stale.insert(Face::new(id, &clusters[id.cluster_index()], pixel)),
                };
                (depths[column], texels[column]) = (depth, face.pack_surface(pixel, depth, filter_width));
            }
        }
        let size = UVec2::new(width as u32, rows.len() as u32);
        Some(GBufferStrip { origin: origin.as_uvec2(), size, depths, texels })
    };
    (min.y..end.y).into_par_iter().step_by(STRIP_HEIGHT).filter_map(resolve_strip).collect()
}

/// The attributes of one face, as linear functions of `(pixel - origin, 1)`. Their common scale is that of the weights.
struct Face<'a> {
    id: FaceId,
    material: &'a Material,
    origin: Vec2,
    weights: Mat3A,
    normal: Mat3A,
    /// At the vertices.
    colors: Option<Mat3A>,
}

impl<'a> Face<'a> {
    /// `origin` is near the face, which keeps the weights of a small triangle precise.
    #[inline]
    fn new(id: FaceId, (geometry, material): &(ClusterGeometry, &'a Material), origin: Vec2) -> Self {
        let [i, j, k] = geometry.triangles[id.triangle_index()].map(|index| index as usize);
        let (positions, normals) = (&geometry.shape.positions, &geometry.shape.normals);
        let project = |vertex: usize| {
            let clip = geometry.pixel_from_mesh * positions[vertex].extend(1.0);
            Vec3A::new(clip.x - origin.x * clip.w, clip.y - origin.y * clip.w, clip.w)
        };
        // The adjugate of the homogeneous vertices gives perspective-correct barycentric weights.
        let adjugate = compute_cofactors(Mat3A::from_cols(project(i), project(j), project(k))).transpose();
        let weights = adjugate * adjugate.z_axis.element_sum().signum();
        let mesh_normal = if normals.is_empty() {
            let face_normal = (positions[j] - positions[i]).cross(positions[k] - positions[i]);
            Mat3A::from_cols(Vec3A::ZERO, Vec3A::ZERO, face_normal.into())
        } else {
            Mat3A::from_cols(normals[i].into(), normals[j].into(), normals[k].into()) * weights
        };
        // Cofactors follow the winding, through a mirroring too, so its sign turns the normal toward the viewer.
        let face_sign = if id.is_clockwise() { -1.0 } else { 1.0 };
        let normal = geometry.normal_transform * mesh_normal * face_sign;
        let colors = &geometry.mesh.colors;
        let fetch_color = |vertex: usize| Vec3A::from_vec4(U16Vec4::from(colors[vertex]).as_vec4() / 65535.0);
        Self {
            id,
            material,
            origin,
            weights,
            normal,
            colors: (!colors.is_empty()).then(|| Mat3A::from_cols(fetch_color(i), fetch_color(j), fetch_color(k))),
        }
    }

    /// `pack_surface` of `shaders/software_driver/gbuffer.glsl`.
    #[inline]
    fn pack_surface(&self, pixel: Vec2, depth: f32, filter_width: f32) -> UVec4 {
        let offset = Vec3A::from((pixel - self.origin).extend(1.0));
        let scaled_normal = self.normal * offset;
        // The scale of the weights can underflow when it is squared.
        let scale = scaled_normal.abs().max_element().max(f32::MIN_POSITIVE).recip();
        let normalize = |normal: Vec3A| (normal * scale).normalize_or(Vec3A::Y);
        let normal = normalize(scaled_normal);

        // `antialias_roughness` of `shaders/material/inputs.glsl`.
        let squared_gradient = normalize(scaled_normal + self.normal.x_axis).distance_squared(normal)
            + normalize(scaled_normal + self.normal.y_axis).distance_squared(normal);
        let variance = (filter_width * filter_width / 20.0 * squared_gradient).min(0.18);
        let roughness = (self.material.roughness.powi(4) + variance).min(1.0).sqrt().sqrt();

        let mut base_color = Vec3A::from(self.material.base_color);
        if let Some(colors) = self.colors {
            let weights = (self.weights * offset).max(Vec3A::splat(f32::MIN_POSITIVE));
            base_color *= colors * (weights / weights.element_sum());
        }
        let unit_color = base_color.max(Vec3A::ZERO).sqrt().xyz().extend(self.material.metallic).saturate();
        UVec4::new(
            depth.to_bits(),
            bytemuck::cast(encode_octahedral(normal.into())),
            bytemuck::cast((unit_color * 255.0 + 0.5).as_u8vec4()),
            bytemuck::cast([(roughness * 65535.0 + 0.5) as u16, u16::MAX]),
        )
    }
}
