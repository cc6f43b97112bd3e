//! The skybox and the ground grid. They match `shaders/background/{skybox,grid}.frag`.

use glam::{Vec2, Vec3A, Vec3Swizzles};
use wide::f32x8;

use super::{
    context::RasterContext,
    simd::{LANE_COUNT, LANE_INDICES, Vec3x8, saturate, splat},
    tile_buffer::TileBuffer,
};
use crate::render::{GRID_EXTENT, GROUND_HEIGHT, MAX_SKYBOX_ROUGHNESS};

/// The ratio between the cell sizes of consecutive grid levels.
const GRID_LEVEL_RATIO: f32 = 5.0;

/// Draws behind the opaque geometry of `tile`, whose depth must be complete.
pub fn draw_background(context: &RasterContext, tile: &mut TileBuffer) {
    let request = context.request;
    if request.is_shaded() && request.settings.environment.skybox && !request.transparent {
        tile.rows().for_each(|y| draw_skybox_row(context, tile, y));
    }
    if request.settings.grid.enabled {
        tile.rows().for_each(|y| draw_grid_row(context, tile, y));
    }
}

fn draw_skybox_row(context: &RasterContext, tile: &mut TileBuffer, y: i32) {
    let (request, view, settings) = (context.request, context.view, &context.request.settings.environment);
    let environment_from_view = request.world_from_environment().inverse() * view.orientation;
    for x in tile.columns() {
        let index = tile.pixel_index(x, y);
        if tile.depths[index] <= 0.0 {
            let slope = view.window[0] + (Vec2::new(x as f32, y as f32) + 0.5) * view.pixel_slope();
            let direction = environment_from_view * slope.extend(-1.0);
            let radiance = match settings.blur * MAX_SKYBOX_ROUGHNESS {
                0.0 => request.environment.sky.sample_level(0, direction),
                roughness => request.environment.sample_specular(direction, roughness),
            };
            tile.colors[index] = (radiance * settings.intensity).extend(1.0);
        }
    }
}

/// Returns the world x and z, and the view distance, at which the ray through `pixel` hits the ground plane.
fn intersect_ground(context: &RasterContext, pixel: Vec2) -> (Vec2, f32) {
    let (origin, direction) = context.view.generate_ray(pixel);
    let origin = Vec3A::from(context.view.eye) + context.rotate_to_world(origin);
    let direction = context.rotate_to_world(direction);
    let distance = (GROUND_HEIGHT - origin.y) / direction.y;
    ((origin + direction * distance).xz(), distance)
}

/// The camera has no roll, so along a row the ground position is linear in x and the depth is constant.
fn draw_grid_row(context: &RasterContext, tile: &mut TileBuffer, y: i32) {
    let (camera, width) = (&context.request.camera, tile.stride as f32);
    let [(start, distance), (end, _), (next_start, _), (next_end, _)] =
        [(0.0, y), (width, y), (0.0, y + 1), (width, y + 1)]
            .map(|(x, y)| intersect_ground(context, Vec2::new(x, y as f32)));
    let depth = context.view.depth_from_distance(distance);
    if !(depth > 0.0 && depth <= 1.0) {
        return;
    }
    // The screen-space derivatives of the ground position. The one in y varies linearly along the row.
    let ddx = (end - start) / width;
    let (ddy_at_start, ddy_step) = (next_start - start, (next_end - end - next_start + start) / width);
    let [x_axis_color, z_axis_color] = context.request.select_grid_axis_colors();
    let camera_distance = camera.distance.max(camera.eye().y.abs());
    // As `camera_distance` grows, the finest level fades out and the next one replaces it.
    let lod = (camera_distance / 20.0).log(GRID_LEVEL_RATIO);
    let (finest_cell_size, finest_weight) = (GRID_LEVEL_RATIO.powf(lod.floor()), 1.0 - (lod - lod.floor()));
    let levels = [
        (finest_cell_size, 0.07 * finest_weight * finest_weight),
        (finest_cell_size * GRID_LEVEL_RATIO, 0.07 + 0.09 * finest_weight),
        (finest_cell_size * GRID_LEVEL_RATIO * GRID_LEVEL_RATIO, 0.16),
    ];
    let (line_width, inverse_exposure) = (context.view.line_scale(), context.request.exposure().recip());

    let indices = tile.pixel_index(0, y)..tile.pixel_index(0, y + 1);
    let packets =
        tile.colors[indices.clone()].as_chunks_mut::<LANE_COUNT>().0.iter_mut().zip(tile.depths[indices].as_chunks().0);
    for ((colors, depths), first_column) in packets.zip((0..).step_by(LANE_COUNT)) {
        let columns = LANE_INDICES + first_column as f32;
        let (x, z) = (columns * ddx.x + start.x, columns * ddx.y + start.y);
        let (offset_x, offset_z) = (x - camera.focus.x, z - camera.focus.z);
        let focus_distance = (offset_x * offset_x + offset_z * offset_z).sqrt();
        let fade = saturate(f32x8::ONE - focus_distance * (GRID_EXTENT * camera_distance).recip());
        let fade = f32x8::from_array(*depths).simd_lt(splat(depth)).select(fade * fade, f32x8::ZERO);
        if fade.simd_gt(f32x8::ZERO).none() {
            continue;
        }
        let compute_footprint = |axis: usize| {
            let ddy = columns * ddy_step[axis] + ddy_at_start[axis];
            (ddy * ddy + ddx[axis] * ddx[axis]).sqrt() + 1e-9
        };
        let (footprint_x, footprint_z) = (compute_footprint(0), compute_footprint(1));
        let (pixels_per_x, pixels_per_z) = (f32x8::ONE / footprint_x, f32x8::ONE / footprint_z);
        let line_coverage =
            |offset: f32x8, pixels_per_unit: f32x8| saturate(splat(line_width) - offset.abs() * pixels_per_unit);
        let mut opacity = f32x8::ZERO;
        for (cell_size, level_opacity) in levels {
            let offset_from_line =
                |position: f32x8| position - (position * cell_size.recip()).fast_round_int().round_float() * cell_size;
            // A smoothstep fades the level out as its cells shrink from 25 pixels to 4, before they alias.
            let t = saturate((footprint_x.fast_max(footprint_z) * cell_size.recip() - 0.04) * (1.0 / 0.21));
            let faded_opacity = (f32x8::ONE - t * t * (splat(3.0) - t * 2.0)) * level_opacity;
            let coverage = line_coverage(offset_from_line(x), pixels_per_x)
                .fast_max(line_coverage(offset_from_line(z), pixels_per_z));
            opacity = opacity.fast_max(coverage * faded_opacity);
        }
        let mut grid_color = Vec3x8([opacity * 0.5; 3]);
        for (coverage, axis_color) in
            [(line_coverage(x, pixels_per_x), z_axis_color), (line_coverage(z, pixels_per_z), x_axis_color)]
        {
            grid_color = grid_color.lerp(Vec3x8::splat(axis_color), coverage * 0.4);
            opacity += (f32x8::ONE - opacity) * coverage * 0.4;
        }
        if opacity.simd_gt(f32x8::ZERO).any() {
            let sources = (grid_color * (fade * inverse_exposure)).interleave(opacity * fade);
            colors.iter_mut().zip(sources).for_each(|(color, source)| *color = source + *color * (1.0 - source.w));
        }
    }
}
