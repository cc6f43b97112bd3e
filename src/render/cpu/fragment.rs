//! Attribute interpolation and material evaluation: from a primitive and a pixel to a [`Surface`].

use glam::{Mat3A, Vec2, Vec3, Vec3A, Vec4};

use super::{
    draw_item::DrawItem,
    lighting::{Lighting, ShadingMode, Surface},
    rasterize::{PrimitiveId, RasterMode},
};
use crate::{
    scene::{AlphaMode, TextureMap, TextureSlot, Topology},
    settings::ShadingModel,
};

/// The transparency of a fully transmissive material. There is no refraction, so it would be invisible at 1.
const MAX_TRANSMITTANCE: f32 = 0.8;

/// The vertex attributes of one primitive, which all its fragments share. Each matrix has one column per vertex.
#[derive(Clone, Copy)]
pub struct Interpolator<'a> {
    pub id: PrimitiveId,
    pub item: &'a DrawItem<'a>,
    vertex_indices: [usize; 3],
    /// The x, y and w of the three vertices in homogeneous screen space.
    screen_xyw: [Vec3A; 3],
    /// In world space.
    positions: Mat3A,
    /// In world space, and flipped on a back face.
    normals: Mat3A,
    /// 1 for a front face, and −1 for a back face.
    face_sign: f32,
    /// The diffuse and specular lighting, for Gouraud shading.
    vertex_lighting: Option<[Mat3A; 2]>,
}

pub struct Fragment<'a> {
    interpolator: &'a Interpolator<'a>,
    pixel: Vec2,
    barycentrics: Vec3A,
    /// The change in `barycentrics` over the texture filter's width in x and y. Zero for an untextured material.
    derivatives: [Vec3A; 2],
}

impl<'a> Interpolator<'a> {
    #[inline]
    pub fn new(item: &'a DrawItem<'a>, id: PrimitiveId, lighting: &Lighting) -> Self {
        let (vertex_count, shape) = (item.mesh.topology.vertices_per_primitive(), item.shape);
        let is_triangle = vertex_count == 3;
        let fetch_index = |corner: usize| {
            item.mesh.indices[id.primitive_index as usize * vertex_count + corner.min(vertex_count - 1)] as usize
        };
        let vertex_indices @ [a, b, c] = [fetch_index(0), fetch_index(1), fetch_index(2)];
        let gather = |values: &[Vec3]| Mat3A::from_cols(values[a].into(), values[b].into(), values[c].into());
        let local = gather(&shape.positions);
        let to_world = |position| item.world_from_mesh.transform_point3a(position);
        let positions = Mat3A::from_cols(to_world(local.x_axis), to_world(local.y_axis), to_world(local.z_axis));

        let view_vector = lighting.compute_view_vector(positions.x_axis);
        let edges =
            [local.y_axis - local.x_axis, local.z_axis - local.x_axis].map(|edge| item.world_from_mesh.matrix3 * edge);
        let face_normal = if is_triangle {
            edges[0].cross(edges[1]) * if item.is_mirrored { -1.0 } else { 1.0 }
        } else {
            view_vector
        };
        let uses_vertex_normals = !shape.normals.is_empty() && (lighting.model != ShadingModel::Flat || !is_triangle);
        let normals = if uses_vertex_normals {
            item.normal_matrix * gather(&shape.normals)
        } else {
            Mat3A::from_cols(face_normal, face_normal, face_normal)
        };
        let face_sign = (if is_triangle { face_normal } else { normals.x_axis }).dot(view_vector).signum();
        let normals = normals * face_sign;
        let is_gouraud = lighting.model == ShadingModel::Gouraud && uses_vertex_normals && is_triangle;
        let vertex_lighting = is_gouraud.then(|| lighting.light_vertices(&positions, &normals));

        let matrix_rows = item.screen_from_mesh.transpose();
        let project = |row: Vec4| local.transpose_mul_vec3a(Vec3A::from_vec4(row)) + row.w;
        let screen_xyw = [project(matrix_rows.x_axis), project(matrix_rows.y_axis), project(matrix_rows.w_axis)];
        Self { id, item, vertex_indices, screen_xyw, positions, normals, face_sign, vertex_lighting }
    }

    /// Perspective-correct, and valid even if a vertex is behind the eye, so clipping need not interpolate attributes.
    #[inline(always)]
    fn compute_barycentrics(&self, pixel: Vec2) -> Vec3A {
        let [x, y, w] = self.screen_xyw;
        let (x, y) = (x - w * pixel.x, y - w * pixel.y);
        if self.item.mesh.topology == Topology::Triangles {
            let areas = x.cross(y);
            return areas / areas.element_sum();
        }
        let (start, end) = (Vec2::new(x.x, y.x), Vec2::new(x.y, y.y));
        let t = start.dot(start - end) / start.distance_squared(end).max(1e-20);
        Vec3A::new(1.0 - t, t, 0.0)
    }

    /// The distance in pixels from `pixel` to the nearest edge of a triangle.
    pub fn compute_edge_distance(&self, pixel: Vec2) -> f32 {
        let [x, y, w] = self.screen_xyw;
        let (x, y) = (x - w * pixel.x, y - w * pixel.y);
        let (gradient_x, gradient_y) = (w.cross(y), x.cross(w));
        (x.cross(y).abs() / (gradient_x * gradient_x + gradient_y * gradient_y).sqrt()).min_element()
    }

    /// `filter_width` is the width in pixels over which textures are filtered.
    #[inline(always)]
    pub fn build_fragment(&'a self, pixel: Vec2, filter_width: f32) -> Fragment<'a> {
        let unclamped = self.compute_barycentrics(pixel);
        let differentiate = |axis: Vec2| self.compute_barycentrics(pixel + axis * filter_width) - unclamped;
        let derivatives = if self.item.material.has_textures {
            [differentiate(Vec2::X), differentiate(Vec2::Y)]
        } else {
            [Vec3A::ZERO; 2]
        };
        // Vertex snapping can cover a pixel centre outside the exact triangle: far outside, at a grazing angle.
        let clamped = Vec3A::select(unclamped.cmpgt(Vec3A::splat(1e-9)), unclamped.min(Vec3A::ONE), Vec3A::splat(1e-9));
        Fragment { interpolator: self, pixel, barycentrics: clamped / clamped.element_sum(), derivatives }
    }
}

impl Fragment<'_> {
    /// The surface without textures or transparency. It is complete for opaque, untextured triangles.
    #[inline(always)]
    pub fn evaluate_base_surface(&self) -> Surface {
        let (Interpolator { item, positions, normals, vertex_lighting, .. }, barycentrics) =
            (self.interpolator, self.barycentrics);
        let tint = Vec3A::from_vec4(self.fetch_vertex_color());
        let mut surface = Surface::new(item.material.source, *positions * barycentrics, *normals * barycentrics, tint);
        if let (Some([diffuse, specular]), ShadingMode::PerPixel) = (vertex_lighting, &surface.shading_mode) {
            surface.shading_mode =
                ShadingMode::PerVertex { diffuse: *diffuse * barycentrics, specular: *specular * barycentrics };
        }
        surface
    }

    #[inline(never)]
    pub fn evaluate_surface(&self, lighting: &Lighting) -> Surface {
        let (item, mut surface) = (self.interpolator.item, self.evaluate_base_surface());
        let material = item.material.source;
        if item.material.is_transparent() {
            let opacity = if material.alpha_mode == AlphaMode::Blend { self.evaluate_opacity() } else { 1.0 };
            let transmittance =
                MAX_TRANSMITTANCE * material.transmission * self.sample_scalar(TextureSlot::Transmission);
            surface.opacity = opacity * (1.0 - transmittance);
        }
        if item.material.has_textures {
            self.apply_textures(&mut surface, lighting);
        }
        if item.mesh.topology != Topology::Triangles && item.shape.normals.is_empty() {
            // The vertex colours of a scan have baked lighting, but an uncoloured cloud needs shading to show its shape.
            match item.raster_mode {
                RasterMode::Points { radius } if item.mesh.colors.is_empty() => {
                    surface.normal = self.compute_impostor_normal(radius, lighting);
                }
                _ if material.unlit => {}
                _ => surface.shading_mode = ShadingMode::UnlitWithEmission,
            }
        }
        surface
    }

    fn apply_textures(&self, surface: &mut Surface, lighting: &Lighting) {
        let material = self.interpolator.item.material.source;
        surface.base_color *= self.sample_color(TextureSlot::BaseColor);
        surface.emissive *= self.sample_color(TextureSlot::Emissive);
        surface.occlusion = 1.0 + (self.sample_scalar(TextureSlot::Occlusion) - 1.0) * material.occlusion_strength;
        if lighting.uses_metallic_roughness() {
            surface.metallic *= self.sample_scalar(TextureSlot::Metallic);
            surface.roughness *= self.sample_scalar(TextureSlot::Roughness);
        }
        if lighting.model != ShadingModel::Flat {
            surface.normal = self.apply_normal_map(surface.normal).unwrap_or(surface.normal);
        }
    }

    #[inline(always)]
    pub fn fetch_vertex_color(&self) -> Vec4 {
        let colors = &self.interpolator.item.mesh.colors;
        if colors.is_empty() {
            return Vec4::ONE;
        }
        self.interpolate(|vertex| Vec4::from(colors[vertex].map(f32::from))) / 65535.0
    }

    #[inline(always)]
    fn interpolate(&self, fetch: impl Fn(usize) -> Vec4) -> Vec4 {
        let ([a, b, c], barycentrics) = (self.interpolator.vertex_indices, self.barycentrics);
        fetch(a) * barycentrics.x + fetch(b) * barycentrics.y + fetch(c) * barycentrics.z
    }

    pub fn evaluate_opacity(&self) -> f32 {
        self.interpolator.item.material.source.opacity
            * self.sample_scalar(TextureSlot::Opacity)
            * self.fetch_vertex_color().w
    }

    /// The u and the v of the three vertices. A missing `uv_set` falls back to the first set, and then to zero.
    #[inline]
    fn fetch_vertex_uvs(&self, uv_set: usize) -> [Vec3A; 2] {
        let uv_sets = &self.interpolator.item.mesh.uv_sets;
        let Some(uvs) = uv_sets.get(uv_set).or(uv_sets.first()) else { return [Vec3A::ZERO; 2] };
        let [a, b, c] = self.interpolator.vertex_indices.map(|vertex| uvs[vertex]);
        [Vec3A::new(a.x, b.x, c.x), Vec3A::new(a.y, b.y, c.y)]
    }

    pub fn interpolate_uv(&self, uv_set: usize) -> Vec2 {
        Vec2::from(self.fetch_vertex_uvs(uv_set).map(|values| values.dot(self.barycentrics)))
    }

    #[inline]
    fn sample_texture(&self, slot: TextureSlot) -> Option<(&TextureMap, Vec4)> {
        let (map, texture) = self.interpolator.item.material.textures[slot as usize].as_ref()?;
        let [u, v] = self.fetch_vertex_uvs(map.uv_set);
        let to_uv = |barycentrics: Vec3A| Vec2::new(u.dot(barycentrics), v.dot(barycentrics));
        Some((map, texture.sample(map, to_uv(self.barycentrics), self.derivatives.map(to_uv))))
    }

    fn sample_color(&self, slot: TextureSlot) -> Vec3A {
        self.sample_texture(slot).map_or(Vec3A::ONE, |(_, texel)| Vec3A::from_vec4(texel))
    }

    fn sample_scalar(&self, slot: TextureSlot) -> f32 {
        self.sample_texture(slot)
            .map_or(1.0, |(map, texel)| map.range[0] + (map.range[1] - map.range[0]) * texel[map.channel as usize])
    }

    /// Returns `None` if there is no normal map, or the tangent frame is degenerate.
    fn apply_normal_map(&self, normal: Vec3A) -> Option<Vec3A> {
        let (map, texel) = self.sample_texture(TextureSlot::Normal)?;
        let &Interpolator { item, ref positions, face_sign, .. } = self.interpolator;
        let (tangent, handedness) = if item.shape.tangents.is_empty() {
            let [u, v] = self.fetch_vertex_uvs(map.uv_set);
            let (dp_du, dp_dv) = (*positions * v.cross(Vec3A::ONE), *positions * Vec3A::ONE.cross(u));
            // V increases down the image, whereas the green channel of a normal map points up.
            (dp_du * u.cross(v).element_sum().signum(), -(normal * face_sign).cross(dp_du).dot(dp_dv))
        } else {
            let tangent = self.interpolate(|vertex| item.shape.tangents[vertex]);
            (
                item.world_from_mesh.matrix3 * Vec3A::from_vec4(tangent),
                if item.is_mirrored { -tangent.w } else { tangent.w },
            )
        };
        let normal = normal.try_normalize()?;
        let tangent = tangent.reject_from_normalized(normal).try_normalize()? * face_sign;
        let bitangent =
            normal.cross(tangent) * handedness.signum() * face_sign * if map.flip_green { -1.0 } else { 1.0 };
        let (local, normal_scale) = (texel * 2.0 - 1.0, item.material.source.normal_scale);
        Some((tangent * local.x + bitangent * local.y) * normal_scale + normal * local.z.max(1e-3))
    }

    /// The world-space normal of a point that is shaded as a sphere of `radius` pixels.
    fn compute_impostor_normal(&self, radius: f32, lighting: &Lighting) -> Vec3A {
        let [x, y, w] = self.interpolator.screen_xyw;
        let offset = (self.pixel - Vec2::new(x.x, y.x) / w.x) / radius;
        lighting.world_from_view * Vec3A::new(offset.x, offset.y, (1.0 - offset.length_squared()).max(0.0).sqrt())
    }
}
