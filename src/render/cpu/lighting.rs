//! The Phong reflection model, evaluated for eight pixels at a time. It matches
//! `shaders/lighting/{classic*,lights}.glsl`.

use std::f32::consts::PI;

use glam::{Mat3A, Vec3, Vec3A, Vec4};
use wide::f32x8;

use super::simd::{LANE_COUNT, Vec3x8, fast_pow, saturate, splat};
use crate::{
    ibl::BakedEnvironment,
    render::{
        RenderRequest,
        lights::{self, PunctualLight},
        view::View,
    },
    scene::Material,
    settings::{ShadingModel, ShadingSettings},
};

/// The reflectance of a dielectric at normal incidence.
const DIELECTRIC_F0: f32 = 0.04;
/// Limits the specular exponent, because the size of a light sets a minimum size for its highlight.
const MAX_SHININESS: f32 = 300.0;

/// The shading inputs at one pixel of a mesh or an atom, in world space.
pub struct Surface {
    pub position: Vec3A,
    /// Not normalized. It faces the viewer.
    pub normal: Vec3A,
    pub base_color: Vec3A,
    pub opacity: f32,
    pub emissive: Vec3A,
    pub metallic: f32,
    pub roughness: f32,
    pub occlusion: f32,
    pub shading_mode: ShadingMode,
}

pub enum ShadingMode {
    /// The base colour alone, for unlit materials and channel views.
    Unlit,
    /// The base colour plus the emission, for lines and points that have no normals.
    UnlitWithEmission,
    PerPixel,
    /// Gouraud shading, with the lighting interpolated from the vertices.
    PerVertex {
        diffuse: Vec3A,
        specular: Vec3A,
    },
}

impl Surface {
    /// An opaque surface with the factors of `material`, whose base colour is multiplied by `tint`.
    pub fn new(material: &Material, position: Vec3A, normal: Vec3A, tint: Vec3A) -> Self {
        Self {
            position,
            normal,
            base_color: Vec3A::from(material.base_color) * tint,
            opacity: 1.0,
            emissive: Vec3A::from(material.emissive) * material.emissive_strength,
            metallic: material.metallic,
            roughness: material.roughness,
            occlusion: 1.0,
            shading_mode: if material.unlit { ShadingMode::Unlit } else { ShadingMode::PerPixel },
        }
    }
}

/// The inputs of [`Lighting::shade_batch`], with one surface per lane.
#[derive(Default)]
pub struct ShadingBatch {
    positions: [Vec4; LANE_COUNT],
    normals: [Vec4; LANE_COUNT],
    diffuse_factors: [Vec4; LANE_COUNT],
    /// With the specular exponent in w.
    specular_factors: [Vec4; LANE_COUNT],
    /// The radiance that needs no loop over the lights, with the opacity in w.
    base_radiances: [Vec4; LANE_COUNT],
    needs_direct_lighting: bool,
}

pub struct Lighting<'a> {
    pub model: ShadingModel,
    pub world_from_view: Mat3A,
    lights: Vec<PunctualLight>,
    settings: &'a ShadingSettings,
    ambient_radiance: Vec3A,
    /// Homogeneous: a position in a perspective view, and a direction in an orthographic one.
    eye: Vec4,
    environment: &'a BakedEnvironment,
    environment_intensity: f32,
    environment_from_world: Mat3A,
    is_shaded: bool,
}

impl<'a> Lighting<'a> {
    pub fn new(request: &RenderRequest<'a>, view: &View) -> Self {
        let settings = request.settings;
        Self {
            model: if request.is_shaded() { settings.shading.model } else { ShadingModel::Phong },
            world_from_view: Mat3A::from_quat(view.orientation),
            lights: lights::gather_lights(request),
            settings: &settings.shading,
            ambient_radiance: lights::compute_ambient_radiance(settings).into(),
            eye: if request.camera.orthographic {
                (view.orientation * Vec3::Z).extend(0.0)
            } else {
                view.eye.extend(1.0)
            },
            environment: request.environment,
            environment_intensity: settings.environment.intensity,
            environment_from_world: Mat3A::from_quat(request.world_from_environment().inverse()),
            is_shaded: request.is_shaded(),
        }
    }

    /// The vector from `position` toward the eye, not normalized.
    #[inline(always)]
    pub fn compute_view_vector(&self, position: Vec3A) -> Vec3A {
        Vec3A::from_vec4(self.eye) - position * self.eye.w
    }

    pub fn uses_metallic_roughness(&self) -> bool {
        self.model == ShadingModel::Pbr || !self.is_shaded
    }

    /// Stores `surface` in `lane` of `batch`, and evaluates every term except per-pixel direct lighting.
    #[inline(always)]
    pub fn prepare_lane(&self, batch: &mut ShadingBatch, lane: usize, surface: &Surface) {
        let (settings, mut diffuse_factor, mut specular_factor) = (self.settings, Vec3A::ZERO, Vec4::W);
        let ambient = || surface.base_color * (self.ambient_radiance + settings.ambient) * surface.occlusion;
        let base_radiance = match surface.shading_mode {
            ShadingMode::Unlit => surface.base_color,
            ShadingMode::UnlitWithEmission => surface.base_color + surface.emissive,
            _ if self.model == ShadingModel::Unlit => surface.base_color,
            ShadingMode::PerVertex { diffuse, specular } => {
                surface.emissive
                    + ambient()
                    + surface.base_color * diffuse * settings.diffuse
                    + specular * settings.specular
            }
            ShadingMode::PerPixel if self.model == ShadingModel::Pbr => {
                batch.needs_direct_lighting = true;
                let indirect;
                (diffuse_factor, specular_factor, indirect) = self.approximate_pbr(surface);
                surface.emissive + indirect * surface.occlusion
            }
            ShadingMode::PerPixel => {
                batch.needs_direct_lighting = true;
                diffuse_factor = surface.base_color * settings.diffuse;
                specular_factor = Vec3A::splat(settings.specular).extend(settings.shininess);
                surface.emissive + ambient()
            }
        };
        (batch.positions[lane], batch.normals[lane]) = (surface.position.extend(0.0), surface.normal.extend(0.0));
        (batch.diffuse_factors[lane], batch.specular_factors[lane]) = (diffuse_factor.extend(0.0), specular_factor);
        batch.base_radiances[lane] = base_radiance.extend(surface.opacity);
    }

    /// Converts a metallic-roughness surface to Phong. Returns the diffuse factor, the specular factor and exponent, and
    /// the image-based lighting, which replaces the ambient term.
    #[inline(always)]
    fn approximate_pbr(&self, surface: &Surface) -> (Vec3A, Vec4, Vec3A) {
        let normal = surface.normal.normalize_or(Vec3A::Y);
        let view_direction = self.compute_view_vector(surface.position).normalize_or(normal);
        let f0 = Vec3A::splat(DIELECTRIC_F0).lerp(surface.base_color, surface.metallic);
        let schlick_weight = (1.0 - normal.dot(view_direction).abs()).powi(5);
        let fresnel = f0.lerp(f0.max(Vec3A::splat(1.0 - surface.roughness)), schlick_weight);
        let diffuse_factor = surface.base_color * (1.0 - surface.metallic) * (1.0 - fresnel);

        let to_environment = |direction: Vec3A| Vec3::from(self.environment_from_world * direction);
        let diffuse_ibl = self.environment.diffuse.sample_level(0, to_environment(normal));
        let specular_ibl =
            self.environment.sample_specular(to_environment((-view_direction).reflect(normal)), surface.roughness);
        let to_radiance = |sample: Vec3| Vec3A::from(sample) * self.environment_intensity + self.ambient_radiance;
        // The Phong lobe with the width of the microfacet lobe, normalized to conserve energy.
        let shininess = (0.5 / surface.roughness.powi(4)).clamp(1.0, MAX_SHININESS);
        let specular_factor = (f0 * (shininess + 2.0) / 2.0).extend(shininess);
        (
            diffuse_factor,
            specular_factor,
            diffuse_factor * to_radiance(diffuse_ibl) + fresnel * to_radiance(specular_ibl),
        )
    }

    /// Returns the outgoing radiance and the opacity of each lane, with premultiplied alpha.
    #[inline]
    pub fn shade_batch(&self, batch: &mut ShadingBatch) -> [Vec4; LANE_COUNT] {
        let (mut radiance, opacity) = Vec3x8::deinterleave(&batch.base_radiances);
        if std::mem::take(&mut batch.needs_direct_lighting) {
            let (specular_factor, shininess) = Vec3x8::deinterleave(&batch.specular_factors);
            let [diffuse, specular] = self.evaluate_direct_lighting(&batch.positions, &batch.normals, shininess);
            radiance = radiance + Vec3x8::deinterleave(&batch.diffuse_factors).0 * diffuse + specular_factor * specular;
        }
        (radiance * opacity).interleave(opacity)
    }

    /// Returns the diffuse and specular lighting at the three vertices of a triangle, for Gouraud shading.
    pub fn light_vertices(&self, positions: &Mat3A, normals: &Mat3A) -> [Mat3A; 2] {
        let to_lanes = |vertices: &Mat3A| std::array::from_fn(|lane| vertices.col(lane.min(2)).extend(0.0));
        let shininess = splat(self.settings.shininess);
        self.evaluate_direct_lighting(&to_lanes(positions), &to_lanes(normals), shininess).map(|radiance| {
            let [a, b, c, ..] = radiance.interleave(f32x8::ZERO).map(Vec3A::from_vec4);
            Mat3A::from_cols(a, b, c)
        })
    }

    /// Returns the diffuse and specular radiance that a white surface reflects from the punctual lights.
    fn evaluate_direct_lighting(
        &self,
        positions: &[Vec4; LANE_COUNT],
        normals: &[Vec4; LANE_COUNT],
        shininess: f32x8,
    ) -> [Vec3x8; 2] {
        let (position, normal) = (Vec3x8::deinterleave(positions).0, Vec3x8::deinterleave(normals).0.normalize());
        let view_direction = (Vec3x8::splat(self.eye.truncate()) - position * splat(self.eye.w)).normalize();
        let reflection = normal * (normal.dot(view_direction) * 2.0) - view_direction;
        let [mut diffuse, mut specular] = [Vec3x8::splat(Vec3::ZERO); 2];
        for light in &self.lights {
            let (light_direction, attenuation) = sample_light(light, position);
            let n_dot_l = normal.dot(light_direction);
            let incident =
                Vec3x8::splat(light.intensity / PI) * n_dot_l.simd_gt(f32x8::ZERO).select(attenuation, f32x8::ZERO);
            diffuse = diffuse + incident * n_dot_l;
            // Most pixels skip the power: since ln x ≤ x − 1, it is below e⁻¹² wherever this test fails.
            let r_dot_l = reflection.dot(light_direction);
            if ((r_dot_l - 1.0) * shininess).simd_gt(splat(-12.0)).any() {
                specular = specular + incident * fast_pow(r_dot_l, shininess);
            }
        }
        [diffuse, specular]
    }
}

/// Returns the direction from `position` to `light`, and the product of its distance, range and cone attenuation.
#[inline(always)]
fn sample_light(light: &PunctualLight, position: Vec3x8) -> (Vec3x8, f32x8) {
    if light.is_directional {
        return (Vec3x8::splat(light.position), f32x8::ONE);
    }
    let offset = Vec3x8::splat(light.position) - position;
    let distance = offset.dot(offset).sqrt().fast_max(splat(1e-4));
    let inverse_distance = f32x8::ONE / distance;
    let (direction, range_ratio) = (offset * inverse_distance, distance * light.range.recip());
    let falloff = if light.falloff == 2.0 {
        inverse_distance * inverse_distance
    } else {
        fast_pow(inverse_distance, splat(light.falloff))
    };
    let range_window = saturate(f32x8::ONE - (range_ratio * range_ratio) * (range_ratio * range_ratio));
    let cone = saturate(direction.dot(Vec3x8::splat(-light.spot_axis)) * light.spot_ramp.x + light.spot_ramp.y);
    (direction, falloff * range_window * cone * cone)
}
