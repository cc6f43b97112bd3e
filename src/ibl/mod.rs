//! Image-based lighting (IBL): bakes an environment map into the textures that renderers sample. It needs no OpenGL.

mod brdf_lut;
mod cache;
mod cubemap;
mod diffuse_irradiance;
mod equirectangular;
pub mod presets;
mod specular_prefilter;
mod sun_extraction;

use std::{fs, iter::successors, path::Path};

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use self::cubemap::Cubemap;
pub use self::{
    brdf_lut::BrdfLut, cubemap::PackedCubemap, equirectangular::EquirectangularMap,
    presets::generate_map as generate_preset_map, sun_extraction::SunLight,
};
use crate::settings::EnvironmentSource;

const MAX_FILE_BYTES: u64 = 2 << 30;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BakedEnvironment {
    /// The unfiltered environment map, including the sun.
    pub sky: PackedCubemap,
    /// Extracted from the other maps, to be rendered as a shadow-casting directional light.
    pub sun: Option<SunLight>,
    /// Irradiance divided by π, indexed by normal.
    pub diffuse: PackedCubemap,
    /// GGX-prefiltered radiance. Roughness increases with the mip level.
    pub specular: PackedCubemap,
    pub brdf: BrdfLut,
    /// Each represents an equal fraction of the total power, excluding the sun.
    pub importance_directions: Vec<Vec3>,
}

impl BakedEnvironment {
    /// Returns the bake of `source` from the disk cache, or bakes and caches it.
    pub fn load_source(source: &EnvironmentSource) -> Result<Self> {
        match source {
            EnvironmentSource::Preset(preset) => {
                cache::get_or_bake(preset.key().as_bytes(), || Ok(presets::generate_map(*preset)))
            }
            EnvironmentSource::File(path) => read_environment_file(path)
                .and_then(|bytes| cache::get_or_bake(&bytes, || EquirectangularMap::decode_image(&bytes)))
                .with_context(|| format!("cannot load the environment map {}", path.display())),
        }
    }

    /// Samples the prefiltered radiance at the mip level nearest to `roughness`.
    #[inline]
    pub fn sample_specular(&self, direction: Vec3, roughness: f32) -> Vec3 {
        self.specular.sample_level(specular_prefilter::select_mip_level(roughness), direction)
    }

    pub fn bake_map(mut map: EquirectangularMap) -> Self {
        // A face spans a quarter of the map's width, but its texels subtend the largest angle at its center.
        let skybox_size = (map.size().x / 3).next_power_of_two().clamp(64, 2048);
        let sky = PackedCubemap::new([&Cubemap::from_equirectangular(&map, skybox_size)]);
        let sun = SunLight::extract_from_map(&mut map);
        let radiance = Cubemap::from_equirectangular(&map, specular_prefilter::SIZE);
        let mips: Vec<_> =
            successors(Some(radiance), |last| (last.size > 4).then(|| last.generate_next_mip())).collect();
        Self {
            sky,
            sun,
            diffuse: PackedCubemap::new([&diffuse_irradiance::convolve_irradiance(&mips[3])]),
            specular: PackedCubemap::new(mips[..1].iter().chain(&specular_prefilter::prefilter_specular_levels(&mips))),
            brdf: BrdfLut::integrate_brdf(),
            importance_directions: diffuse_irradiance::generate_importance_directions(&mips[1]),
        }
    }
}

fn read_environment_file(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "not a regular file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "the file size exceeds the limit of {} GiB", MAX_FILE_BYTES >> 30);
    Ok(fs::read(path)?)
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use glam::UVec2;

    use super::*;

    #[test]
    fn sun_extraction_conserves_energy() {
        let (sun_direction, radius, radiance) = (Vec3::new(0.0, 0.6, 0.8), 0.02f32, 4000.0);
        let evaluate_radiance =
            |direction: Vec3| Vec3::splat(if direction.dot(sun_direction) > radius.cos() { radiance } else { 0.5 });
        let baked = BakedEnvironment::bake_map(EquirectangularMap::from_fn(UVec2::new(2048, 1024), evaluate_radiance));
        let sun = baked.sun.unwrap();
        assert!(sun.direction.abs_diff_eq(sun_direction, 1e-3));
        assert!((sun.illuminance.x / (radiance * PI * radius * radius) - 1.0).abs() < 0.03, "{sun:?}");
        assert!((sun.angular_radius / radius - 1.0).abs() < 0.1, "{sun:?}");
        let uniform = BakedEnvironment::bake_map(EquirectangularMap::from_fn(UVec2::new(64, 32), |_| Vec3::splat(0.5)));
        assert!(baked.diffuse == uniform.diffuse);
    }
}
