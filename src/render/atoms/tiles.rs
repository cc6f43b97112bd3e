//! Ray casts atoms on the CPU, four pixels at a time. The results match the impostors in `shaders/atoms/`.
//!
//! Each tile traverses the BVHs front to back, and culls every node that its depth buffer already occludes. The image
//! is exact, although only the outer few layers of atoms are visited.

use glam::{BVec4A, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::view_space::ViewSpaceAtomBatch;
use crate::{
    geometry::atoms::PackedAtom,
    render::view::{Projection, View},
    scene::AtomBvhNode,
};

const LANE_COUNT: usize = 4;
/// In pixels. The depth buffer of a tile fits in the L1 cache.
const TILE_SIZE: usize = 64;
/// A packet is [`LANE_COUNT`] adjacent pixels of a row.
const PACKETS_PER_ROW: usize = TILE_SIZE / LANE_COUNT;
/// Fills an unused lane. Every comparison with it is false.
const NULL_SPHERE: Vec4 = Vec4::NAN;
/// Adding this to a small float rounds it to an integer, which is then in the low bits of the mantissa.
const ROUNDING_BIAS: f32 = (3 << 22) as f32;

/// The output for a tile in which at least one atom is visible. Rows are stored bottom first.
pub struct Tile {
    /// The lower left pixel, in the coordinates of the view.
    pub origin: UVec2,
    pub size: UVec2,
    pub depths: Vec<f32>,
    /// The G-buffer, or empty if it was not requested. From x to w: the bits of the view distance; the normal's x and y
    /// as 16-bit snorm; its z, and the molecule's ID in the high half; the packed colour. Zero where there is no atom.
    pub gbuffer: Vec<UVec4>,
}

/// Ray casts `batches`, which must be sorted front to back, and returns the non-empty tiles of `view`.
pub fn cast_atoms(batches: &[&ViewSpaceAtomBatch], view: &View, writes_gbuffer: bool) -> Vec<Tile> {
    let bounding_spheres: Vec<_> = batches
        .chunks(LANE_COUNT)
        .map(|chunk| SpherePacket::new(chunk.iter().map(|batch| batch.compute_bounding_sphere())))
        .collect();
    let tile_offsets = |extent: u32| (0..extent).step_by(TILE_SIZE);
    let origins: Vec<_> =
        tile_offsets(view.size.y).flat_map(|y| tile_offsets(view.size.x).map(move |x| UVec2::new(x, y))).collect();
    let cast_tile = |origin| {
        let mut caster = TileRayCaster::new(view, origin);
        for (chunk, spheres) in batches.chunks(LANE_COUNT).zip(&bounding_spheres) {
            let bounds = caster.frustum.project_spheres(spheres);
            bounds.compute_active_lanes().for_each(|lane| caster.draw_batch(chunk[lane], bounds.extract(lane)));
        }
        (!caster.hit_atoms.is_empty()).then(|| caster.resolve(writes_gbuffer))
    };
    origins.into_par_iter().with_max_len(1).filter_map(cast_tile).collect()
}

/// An atom that passed the depth test at one or more pixels.
struct HitAtom {
    sphere: Vec4,
    packed_color: u32,
    molecule_id: u32,
}

struct TileRayCaster<'a> {
    view: &'a View,
    origin: UVec2,
    frustum: TileFrustum,
    /// The depth buffer, which stores linear view distance.
    distances: [[Vec4; PACKETS_PER_ROW]; TILE_SIZE],
    /// Indices into `hit_atoms`, stored as floats so that the same mask selects them and `distances`.
    hit_indices: [[Vec4; PACKETS_PER_ROW]; TILE_SIZE],
    hit_atoms: Vec<HitAtom>,
    traversal_stack: Vec<(AtomBvhNode, ScreenBounds)>,
}

impl<'a> TileRayCaster<'a> {
    fn new(view: &'a View, origin: UVec2) -> Self {
        let frustum = TileFrustum::new(view, origin, (view.size - origin).min(UVec2::splat(TILE_SIZE as u32)));
        Self {
            view,
            origin,
            distances: [[Vec4::splat(frustum.far); PACKETS_PER_ROW]; TILE_SIZE],
            frustum,
            hit_indices: [[Vec4::ZERO; PACKETS_PER_ROW]; TILE_SIZE],
            hit_atoms: Vec::new(),
            traversal_stack: Vec::new(),
        }
    }

    fn draw_batch(&mut self, batch: &ViewSpaceAtomBatch, root_bounds: ScreenBounds) {
        let bvh = &batch.unit.bvh;
        self.traversal_stack.push((bvh.root(), root_bounds));
        while let Some((node, bounds)) = self.traversal_stack.pop() {
            if self.is_occluded(bounds) {
                continue;
            }
            if node.is_leaf() {
                batch.atoms[node.atom_range()].chunks(LANE_COUNT).for_each(|atoms| self.draw_atoms(batch, atoms));
                continue;
            }
            let children = node.children();
            let cull_clipped = |sphere: Vec4| {
                if batch.clip_plane.dot(sphere.with_w(1.0)) > 1.1 * sphere.w { NULL_SPHERE } else { sphere }
            };
            let spheres = SpherePacket::new(
                children.into_iter().map(|child| batch.transform_node_sphere(cull_clipped(bvh.bounding_sphere(child)))),
            );
            let child_bounds = self.frustum.project_spheres(&spheres);
            let far_child = usize::from(spheres.z.x < spheres.z.y);
            for child_index in [far_child, 1 - far_child] {
                if child_bounds.active_mask >> child_index & 1 == 1 {
                    self.traversal_stack.push((children[child_index], child_bounds.extract(child_index)));
                }
            }
        }
    }

    /// Draws at most [`LANE_COUNT`] `atoms`.
    #[inline]
    fn draw_atoms(&mut self, batch: &ViewSpaceAtomBatch, atoms: &[PackedAtom]) {
        let local = SpherePacket::new(atoms.iter().map(|atom| atom.center.extend((atom.size_and_color >> 24) as f32)));
        let dot = |row: Vec4| local.x * row.x + local.y * row.y + local.z * row.z + row.w;
        let rows = Mat4::from(batch.view_from_unit).transpose();
        let radius = local.radius * batch.radius_step;
        let spheres = SpherePacket { x: dot(rows.x_axis), y: dot(rows.y_axis), z: dot(rows.z_axis), radius };
        let mut packet_bounds = self.frustum.project_spheres(&spheres);
        packet_bounds.active_mask &= (dot(batch.clip_plane).cmple(Vec4::ZERO) & radius.cmpgt(Vec4::ZERO)).bitmask();
        for lane in packet_bounds.compute_active_lanes() {
            let bounds = packet_bounds.extract(lane);
            if !self.is_occluded(bounds) && self.draw_sphere(spheres.extract(lane), bounds) {
                let packed_color = batch.compute_atom_color(atoms[lane]);
                self.hit_atoms.push(HitAtom {
                    sphere: spheres.extract(lane),
                    packed_color,
                    molecule_id: batch.molecule_id,
                });
            }
        }
    }

    #[inline]
    fn is_occluded(&self, ScreenBounds { packets, rows, min_distance }: ScreenBounds) -> bool {
        let rows = &self.distances[usize::from(rows[0])..usize::from(rows[1]) + 1];
        let min_distance = Vec4::splat(min_distance);
        (usize::from(packets[0])..usize::from(packets[1]) + 1).all(|packet| {
            rows.iter().fold(min_distance, |max, row| max.max(row[packet % PACKETS_PER_ROW])).cmple(min_distance).all()
        })
    }

    /// Returns whether `sphere` passed the depth test at any pixel.
    #[inline]
    fn draw_sphere(&mut self, sphere: Vec4, ScreenBounds { packets, rows, .. }: ScreenBounds) -> bool {
        let (position_scale, direction_scale) = self.frustum.compute_ray_scales(sphere.z);
        let (hit_index, near) = (Vec4::splat(self.hit_atoms.len() as f32), Vec4::splat(self.frustum.near));
        let mut any_passed = BVec4A::FALSE;
        for packet in usize::from(packets[0])..usize::from(packets[1]) + 1 {
            let slope_x = (Vec4::new(0.0, 1.0, 2.0, 3.0) + (packet * LANE_COUNT) as f32) * self.frustum.pixel_slope.x
                + self.frustum.origin_slope.x;
            // Starting the ray at the depth of the sphere's centre keeps the squared terms small, and so precise.
            let (offset_x, direction_x) = (slope_x * position_scale - sphere.x, slope_x * direction_scale);
            let (a_x, b_x) = (direction_x * direction_x + 1.0, offset_x * direction_x);
            let c_x = offset_x * offset_x - sphere.w * sphere.w;
            for row in rows[0]..rows[1] + 1 {
                let slope_y = f32::from(row) * self.frustum.pixel_slope.y + self.frustum.origin_slope.y;
                let (offset_y, direction_y) = (slope_y * position_scale - sphere.y, slope_y * direction_scale);
                let (a, b, c) =
                    (a_x + direction_y * direction_y, b_x + offset_y * direction_y, c_x + offset_y * offset_y);
                // A miss gives NaN, which fails the depth test.
                let distance = sphere.z - (b + (b * b - a * c).sqrt()) / a;
                let (row, packet) = (usize::from(row) % TILE_SIZE, packet % PACKETS_PER_ROW);
                let passed = distance.cmplt(self.distances[row][packet]) & distance.cmpge(near);
                self.distances[row][packet] = Vec4::select(passed, distance, self.distances[row][packet]);
                self.hit_indices[row][packet] = Vec4::select(passed, hit_index, self.hit_indices[row][packet]);
                any_passed |= passed;
            }
        }
        any_passed.any()
    }

    fn resolve(&self, writes_gbuffer: bool) -> Tile {
        let (width, height) = (self.frustum.size.x as usize, self.frustum.size.y as usize);
        let (mut depths, mut gbuffer) = (Vec::with_capacity(width * height), Vec::new());
        for y in 0..height {
            let [distances, hit_indices] =
                [&self.distances, &self.hit_indices].map(|buffer| &bytemuck::cast_slice(&buffer[y])[..width]);
            depths.extend(distances.iter().map(|&distance| self.view.depth_from_distance(distance)));
            if writes_gbuffer {
                gbuffer.extend((0..width).map(|x| self.pack_gbuffer_texel([x, y], distances[x], hit_indices[x])));
            }
        }
        Tile { origin: self.origin, size: self.frustum.size, depths, gbuffer }
    }

    #[inline]
    fn pack_gbuffer_texel(&self, [x, y]: [usize; 2], distance: f32, hit_index: f32) -> UVec4 {
        if distance == self.frustum.far {
            return UVec4::ZERO;
        }
        let HitAtom { sphere, packed_color, molecule_id } = self.hit_atoms[hit_index as u32 as usize];
        let slope = self.frustum.origin_slope + Vec2::new(x as f32, y as f32) * self.frustum.pixel_slope;
        let offset: Vec3 = (slope * self.frustum.compute_ray_scales(distance).0).extend(distance) - sphere.truncate();
        let normal = (offset * (32767.0 / sphere.w)).clamp(Vec3::splat(-32767.0), Vec3::splat(32767.0)) + ROUNDING_BIAS;
        let [normal_x, normal_y, normal_z] = normal.to_array().map(|component| component.to_bits() & 0xffff);
        UVec4::new(distance.to_bits(), normal_x | normal_y << 16, normal_z | molecule_id << 16, packed_color)
    }
}

/// The primary rays of one tile.
struct TileFrustum {
    size: UVec2,
    /// The slope of the ray through the centre of the lower left pixel.
    origin_slope: Vec2,
    /// The change in slope per pixel.
    pixel_slope: Vec2,
    /// The offset of an orthographic ray from the view axis per unit of slope, or zero in a perspective view.
    orthographic_scale: f32,
    near: f32,
    far: f32,
}

impl TileFrustum {
    fn new(view: &View, origin: UVec2, size: UVec2) -> Self {
        let (orthographic_scale, near, far) = match view.projection {
            Projection::Perspective { near } => (0.0, near, f32::INFINITY),
            Projection::Orthographic { distance, near, far } => (distance, near, far),
        };
        Self {
            size,
            origin_slope: view.window[0] + (origin.as_vec2() + 0.5) * view.pixel_slope(),
            pixel_slope: view.pixel_slope(),
            orthographic_scale,
            near,
            far,
        }
    }

    #[inline(always)]
    fn project_spheres(&self, spheres: &SpherePacket) -> ScreenBoundsPacket {
        let &SpherePacket { x, y, z, radius } = spheres;
        let (columns, overlaps_x) = self.project_axis(0, x, z, radius);
        let (rows, overlaps_y) = self.project_axis(1, y, z, radius);
        let is_beyond_near = (z + radius).cmpgt(Vec4::splat(self.near));
        let active_mask = (overlaps_x & overlaps_y & is_beyond_near).bitmask();
        ScreenBoundsPacket { columns, rows, min_distance: z - radius, active_mask }
    }

    /// Returns the first and last pixel along `axis` whose centre is inside the projection of each sphere, and whether
    /// that range is non-empty.
    #[inline(always)]
    fn project_axis(&self, axis: usize, center: Vec4, z: Vec4, radius: Vec4) -> ([Vec4; 2], BVec4A) {
        let (origin_slope, pixel_slope) = (self.origin_slope[axis], self.pixel_slope[axis]);
        let last_pixel = (self.size[axis] - 1) as f32;
        let (center_slope, half_extent) = if self.orthographic_scale > 0.0 {
            (center * self.orthographic_scale.recip(), radius * self.orthographic_scale.recip())
        } else {
            // The two tangents from the eye (Mara and McGuire, "2D Polyhedral Bounds of a Clipped, Perspective-Projected
            // 3D Sphere", 2013).
            let denominator = z * z - radius * radius;
            let scale = denominator.recip();
            (center * z * scale, radius * (center * center + denominator).sqrt() * scale)
        };
        let mut min = (center_slope - half_extent - origin_slope) * pixel_slope.recip();
        let mut max = (center_slope + half_extent - origin_slope) * pixel_slope.recip();
        let crosses_eye_plane = z.cmplt(radius * 1.01);
        if self.orthographic_scale == 0.0 && crosses_eye_plane.any() {
            // The projection is unbounded, so the sphere covers the tile unless it is outside a side plane.
            let plane_distance = |slope: f32| (center - z * slope) / slope.hypot(1.0);
            let is_outside = plane_distance(origin_slope + last_pixel * pixel_slope)
                .max(-plane_distance(origin_slope))
                .cmpgt(radius);
            min = Vec4::select(crosses_eye_plane, Vec4::ZERO, min);
            max =
                Vec4::select(crosses_eye_plane, Vec4::select(is_outside, Vec4::NEG_ONE, Vec4::splat(last_pixel)), max);
        }
        let round = |value: Vec4| value + ROUNDING_BIAS - ROUNDING_BIAS;
        let (min, max) = (round(min.max(Vec4::ZERO) + 0.499), round(max.min(Vec4::splat(last_pixel)) - 0.499));
        ([min, max], min.cmple(max))
    }

    /// The factors that convert the slope of a ray to its xy position at `distance`, and to its xy direction.
    #[inline]
    fn compute_ray_scales(&self, distance: f32) -> (f32, f32) {
        if self.orthographic_scale > 0.0 { (self.orthographic_scale, 0.0) } else { (distance, 1.0) }
    }
}

/// Four spheres, as a structure of arrays.
struct SpherePacket {
    x: Vec4,
    y: Vec4,
    z: Vec4,
    radius: Vec4,
}

impl SpherePacket {
    #[inline]
    fn new(mut spheres: impl Iterator<Item = Vec4>) -> Self {
        let mut next = || spheres.next().unwrap_or(NULL_SPHERE);
        let Mat4 { x_axis: x, y_axis: y, z_axis: z, w_axis: radius } =
            Mat4::from_cols(next(), next(), next(), next()).transpose();
        Self { x, y, z, radius }
    }

    #[inline]
    fn extract(&self, lane: usize) -> Vec4 {
        Vec4::new(self.x[lane], self.y[lane], self.z[lane], self.radius[lane])
    }
}

/// The inclusive ranges of the packets and rows of a tile that a sphere may cover, and its minimum view distance.
#[derive(Clone, Copy)]
struct ScreenBounds {
    packets: [u8; 2],
    rows: [u8; 2],
    min_distance: f32,
}

/// The screen bounds of a [`SpherePacket`].
struct ScreenBoundsPacket {
    columns: [Vec4; 2],
    rows: [Vec4; 2],
    min_distance: Vec4,
    /// The lanes whose bounds contain at least one pixel.
    active_mask: u32,
}

impl ScreenBoundsPacket {
    #[inline]
    fn compute_active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let mut mask = self.active_mask;
        std::iter::from_fn(move || {
            let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(lane)
        })
    }

    #[inline]
    fn extract(&self, lane: usize) -> ScreenBounds {
        let to_u8 = |values: Vec4| (values + ROUNDING_BIAS).to_array()[lane].to_bits() as u8;
        ScreenBounds {
            packets: [to_u8(self.columns[0]) / LANE_COUNT as u8, to_u8(self.columns[1]) / LANE_COUNT as u8],
            rows: [to_u8(self.rows[0]), to_u8(self.rows[1])],
            min_distance: self.min_distance.to_array()[lane],
        }
    }
}
