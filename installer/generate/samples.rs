//! The sample files in a package's `Assets` directory.

use std::{f32::consts::TAU, io::Cursor, path::Path};

use anyhow::Result;
use glam::{Vec2, Vec3, vec2, vec3};
use image::{ImageFormat, Rgb, RgbImage, codecs::hdr::HdrEncoder};
use micro3d::{ibl::presets, settings::EnvironmentPreset};

use crate::{revolved_mesh::RevolvedMesh, write_file};

#[rustfmt::skip]
const VASE_PROFILE: &[[u8; 2]] = &[
    [0, 0], [40, 0], [44, 0], [42, 12], [84, 90], [80, 160], [26, 196], [26, 226], [46, 250], [38, 252], [20, 226], [20, 196], [0, 190],
];
#[rustfmt::skip]
const GOBLET_PROFILE: &[[u8; 2]] = &[
    [0, 0], [36, 0], [38, 0], [38, 5], [8, 10], [4, 36], [14, 45], [4, 54], [6, 76], [42, 92], [42, 150], [44, 158], [40, 158],
    [39, 150], [39, 95], [0, 84],
];
#[rustfmt::skip]
const PAWN_PROFILE: &[[u8; 2]] = &[
    [0, 0], [29, 0], [31, 0], [31, 10], [24, 13], [26, 20], [13, 27], [9, 58], [21, 61], [21, 66], [6, 68], [17, 75], [18, 92], [8, 100],
    [0, 100],
];
#[rustfmt::skip]
const SPINNING_TOP_PROFILE: &[[u8; 2]] = &[[0, 0], [4, 10], [36, 26], [40, 34], [34, 40], [5, 44], [4, 66], [7, 72], [4, 76], [0, 76]];

/// The file names are distinctive, so that texture matching never assigns these to another model.
const SAMPLE_MTL: &str = "newmtl Tiles\nKd 1 1 1\nPr 0.2\nPm 0\n\
    map_Kd ../Textures/micro3d_tiles_color.png\nnorm ../Textures/micro3d_tiles_normal.png\n";
const TILES_PER_ROW: f32 = 24.0;
const TEXTURE_SIZE: u32 = 768;

pub fn write_sample_assets(assets: &Path) -> Result<()> {
    let [models, materials, textures, environment_maps] =
        ["Models", "Materials", "Textures", "HDRI"].map(|it| assets.join(it));
    write_file(
        &models.join("Vase.obj"),
        RevolvedMesh::new(VASE_PROFILE).to_obj("../Materials/micro3d_samples.mtl", "Tiles"),
    )?;
    write_file(&models.join("Goblet.glb"), RevolvedMesh::new(GOBLET_PROFILE).to_glb(vec3(0.95, 0.5, 0.28)))?;
    write_file(&models.join("Pawn.fbx"), RevolvedMesh::new(PAWN_PROFILE).to_fbx(vec3(0.03, 0.25, 0.1)))?;
    write_file(&models.join("Top.dae"), RevolvedMesh::new(SPINNING_TOP_PROFILE).to_collada(vec3(0.5, 0.03, 0.02)))?;
    write_file(&materials.join("micro3d_samples.mtl"), SAMPLE_MTL)?;
    write_texture(&textures.join("micro3d_tiles_color.png"), compute_tile_color)?;
    write_texture(&textures.join("micro3d_tiles_normal.png"), compute_tile_normal)?;
    EnvironmentPreset::ALL.iter().try_for_each(|&preset| {
        write_environment_map(&environment_maps.join(format!("{}.hdr", preset.label())), preset)
    })
}

/// `evaluate` receives a position in tiles, with y down.
fn write_texture(path: &Path, evaluate: fn(Vec2) -> Vec3) -> Result<()> {
    let image = RgbImage::from_fn(TEXTURE_SIZE, TEXTURE_SIZE, |x, y| {
        let position = (vec2(x as f32, y as f32) + 0.5) / TEXTURE_SIZE as f32 * TILES_PER_ROW;
        Rgb((evaluate(position) * 255.0).round().as_u8vec3().to_array())
    });
    let mut encoded = Cursor::new(Vec::new());
    image.write_to(&mut encoded, ImageFormat::Png)?;
    write_file(path, encoded.get_ref())
}

/// Returns the signed slope of a tile's bevelled edge along each axis: from -1 to 1, and 0 on the flat part.
fn compute_bevel_slope(position: Vec2) -> Vec2 {
    let from_center = position.fract() - 0.5;
    from_center.signum() * ((from_center.abs() - 0.36) / 0.14).max(Vec2::ZERO)
}

fn compute_tile_color(position: Vec2) -> Vec3 {
    let tile = position.floor();
    let wave = (TAU * (tile.y + 1.5 * (TAU * tile.x / 8.0).sin()) / 8.0).sin();
    let glaze = vec3(0.16, 0.18, 0.6).lerp(vec3(0.35, 0.75, 0.8), 0.5 + 0.5 * wave);
    if compute_bevel_slope(position).abs().max_element() > 0.7 { vec3(0.85, 0.83, 0.78) } else { glaze }
}

fn compute_tile_normal(position: Vec2) -> Vec3 {
    (compute_bevel_slope(position) * vec2(0.7, -0.7)).extend(1.0).normalize() * 0.5 + 0.5
}

fn write_environment_map(path: &Path, preset: EnvironmentPreset) -> Result<()> {
    let environment_map = presets::generate_map(preset);
    let pixels: Vec<_> = environment_map.pixels().iter().map(|pixel| Rgb(pixel.to_array())).collect();
    let mut encoded = Vec::new();
    HdrEncoder::new(&mut encoded).encode(
        &pixels,
        environment_map.size().x as usize,
        environment_map.size().y as usize,
    )?;
    write_file(path, encoded)
}
