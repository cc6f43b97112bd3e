//! The alpha test that lets picking rays pass through the invisible parts of masked and blended materials.

use glam::{DVec3, IVec2, Vec2, Vec3};

use crate::scene::{AlphaMode, Image, MaterialId, MaterialLibrary, Mesh, TextureMap, TextureSlot, WrapMode};

/// A blended surface with less opacity changes no 8-bit pixel value.
const MIN_BLENDED_OPACITY: f32 = 0.5 / 255.0;

/// Whether a primitive is visible at the barycentric `weights` of its `vertices`. The opacity is computed as in
/// `shaders/material/inputs.glsl`, at mip level 0.
pub fn passes_alpha_test(
    library: &MaterialLibrary,
    material: MaterialId,
    mesh: &Mesh,
    vertices: [usize; 3],
    weights: Vec3,
) -> bool {
    let material = &library.materials[material];
    let min_opacity = match material.alpha_mode {
        AlphaMode::Opaque => return true,
        AlphaMode::Mask { cutoff } => cutoff,
        AlphaMode::Blend => MIN_BLENDED_OPACITY,
    };
    let read_vertex_alpha = |vertex: usize| mesh.colors.get(vertex).map_or(1.0, |color| f32::from(color[3]) / 65535.0);
    let [a, b, c] = vertices.map(read_vertex_alpha);
    // Interpolating differences keeps a constant alpha exact, for a material whose opacity equals its cutoff.
    let vertex_alpha = a + (b - a) * weights.y + (c - a) * weights.z;
    let map_alpha = material.maps.get(&TextureSlot::Opacity).map_or(1.0, |map| {
        let [a, b, c] = mesh.uv_sets.get(map.uv_set).map_or([Vec2::ZERO; 3], |uvs| vertices.map(|vertex| uvs[vertex]));
        sample_scalar_map(map, &library.images[map.image], a * weights.x + b * weights.y + c * weights.z)
    });
    material.opacity * vertex_alpha * map_alpha >= min_opacity
}

/// `point` is on the primitive. A line repeats its second corner, and a point has three equal corners.
pub fn compute_barycentric_weights([a, b, c]: [DVec3; 3], point: DVec3) -> Vec3 {
    let normal = (b - a).cross(c - a);
    let weights = if normal == DVec3::ZERO {
        let fraction = if a == b { 0.0 } else { a.distance(point) / a.distance(b) };
        DVec3::new(1.0 - fraction, fraction, 0.0)
    } else {
        let areas = [[b, c], [c, a], [a, b]].map(|[from, to]| (from - point).cross(to - point).dot(normal));
        DVec3::from(areas) / normal.length_squared()
    };
    weights.as_vec3()
}

fn sample_scalar_map(map: &TextureMap, image: &Image, uv: Vec2) -> f32 {
    let size = IVec2::new(image.width as i32, image.height as i32);
    let read_texel = |texel: Vec2| {
        let [x, y] = [0, 1].map(|axis| wrap_texel_index(texel[axis] as i32, size[axis], map.sampler.wrap[axis]));
        f32::from(image.pixel(x, y)[map.channel as usize]) / 255.0
    };
    let interpolate = |from: f32, to: f32, fraction: f32| from + (to - from) * fraction;
    let position = map.uv_transform.transform_point2(uv) * size.as_vec2();
    let value = if map.sampler.nearest {
        read_texel(position.floor())
    } else {
        let (first_texel, fraction) = ((position - 0.5).floor(), (position - 0.5).fract_gl());
        let sample_row = |texel: Vec2| interpolate(read_texel(texel), read_texel(texel + Vec2::X), fraction.x);
        interpolate(sample_row(first_texel), sample_row(first_texel + Vec2::Y), fraction.y)
    };
    interpolate(map.range[0], map.range[1], value)
}

fn wrap_texel_index(index: i32, texel_count: i32, mode: WrapMode) -> u32 {
    let wrapped = match mode {
        WrapMode::Repeat => index.rem_euclid(texel_count),
        WrapMode::Mirror => {
            let offset = index.rem_euclid(2 * texel_count);
            offset.min(2 * texel_count - 1 - offset)
        }
        WrapMode::Clamp => index.clamp(0, texel_count - 1),
    };
    wrapped as u32
}
