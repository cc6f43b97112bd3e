//! Collects the mesh instances that pass frustum culling, each with its transforms and its material.

use std::sync::Arc;

use glam::{Affine3A, DMat3, DMat4, DVec4, Mat3A, Mat4};

use super::{clip::screen_from_world, derived_cache::DerivedCache, rasterize::RasterMode, texture::Texture};
use crate::{
    math::compute_cofactor_matrix,
    render::{RenderRequest, compute_points_per_image_height, view::View},
    scene::{
        AlphaMode, Image, Material, Mesh, MeshShape, SceneInstance, TextureContent, TextureMap, TextureSlot, Topology,
        VisibleMesh,
    },
};

/// Keyed by the image and by whether it is decoded as sRGB.
pub type TextureCache = DerivedCache<Image, bool, Texture>;

pub struct DrawItem<'a> {
    pub mesh: &'a Mesh,
    pub shape: &'a MeshShape,
    pub material: Arc<PreparedMaterial<'a>>,
    pub raster_mode: RasterMode,
    /// See [`screen_from_world`].
    pub screen_from_mesh: Mat4,
    pub world_from_mesh: Affine3A,
    /// Transforms normals from mesh space to world space.
    pub normal_matrix: Mat3A,
    pub is_mirrored: bool,
    pub is_double_sided: bool,
}

/// A material whose texture maps are ready to be sampled.
pub struct PreparedMaterial<'a> {
    pub source: &'a Material,
    /// Indexed by [`TextureSlot`].
    pub textures: [Option<(&'a TextureMap, Arc<Texture>)>; TextureSlot::ALL.len()],
    pub has_textures: bool,
}

impl DrawItem<'_> {
    #[inline]
    pub fn has_untextured_triangles(&self) -> bool {
        !self.material.has_textures && self.mesh.topology == Topology::Triangles
    }
}

impl<'a> PreparedMaterial<'a> {
    fn new(object: &'a SceneInstance, source: &'a Material, textures_enabled: bool, cache: &mut TextureCache) -> Self {
        let textures = TextureSlot::ALL.map(|slot| {
            let map = source.maps.get(&slot).filter(|_| textures_enabled && source.uses_slot(slot))?;
            let (image, is_srgb) = (&object.appearance.images[map.image], slot.content() == TextureContent::Color);
            Some((map, cache.get_or_insert_with(image, is_srgb, || Texture::new(image.clone(), is_srgb))))
        });
        Self { source, has_textures: textures.iter().any(Option::is_some), textures }
    }

    /// Whether it is alpha blended or transmissive. This renderer blends both.
    pub fn is_transparent(&self) -> bool {
        self.source.alpha_mode == AlphaMode::Blend || self.source.transmission > 0.0
    }
}

pub fn collect_draw_items<'a>(
    request: &RenderRequest<'a>,
    view: &View,
    textures: &mut TextureCache,
) -> Vec<DrawItem<'a>> {
    let (settings, screen_from_world, mut items) = (request.settings, screen_from_world(view), Vec::new());
    for object in request.objects {
        let prepare = |material| Arc::new(PreparedMaterial::new(object, material, settings.shading.textures, textures));
        let materials: Vec<_> = object.appearance.materials.iter().map(prepare).collect();
        let material_ids = object.resolve_mesh_materials();
        for VisibleMesh { mesh_id, mesh, posed, shape, .. } in object.iter_visible_meshes() {
            let world_from_mesh = object.world_from_file * posed.file_from_mesh;
            let screen_from_mesh = screen_from_world * DMat4::from(world_from_mesh);
            let (raster_mode, cull_margin) = match mesh.topology {
                Topology::Triangles if !settings.cpu.wireframe => (RasterMode::Triangles, 1.0),
                Topology::Triangles | Topology::Lines => (RasterMode::Lines, 1.0),
                Topology::Points => {
                    let diameter =
                        view.image_size.y as f32 / compute_points_per_image_height(mesh.indices.len()) as f32;
                    let radius = (diameter / 2.0).max(1.0);
                    (RasterMode::Points { radius }, 1.0 + f64::from(radius))
                }
            };
            let corners = posed.bounds.corners().map(|corner| screen_from_mesh * corner.extend(1.0));
            if is_outside_viewport(corners, view, cull_margin) {
                continue;
            }
            let is_mirrored = world_from_mesh.matrix3.determinant() < 0.0;
            let material = materials[material_ids[mesh_id.index()].index()].clone();
            items.push(DrawItem {
                // A section exposes the back faces of closed meshes.
                is_double_sided: material.source.double_sided || settings.section.enabled,
                mesh,
                shape,
                material,
                raster_mode,
                screen_from_mesh: screen_from_mesh.as_mat4(),
                world_from_mesh: world_from_mesh.as_affine3a(),
                normal_matrix: compute_normal_matrix(world_from_mesh.matrix3) * if is_mirrored { -1.0 } else { 1.0 },
                is_mirrored,
            });
        }
    }
    textures.evict_unused();
    items
}

/// Whether all `corners`, in homogeneous screen space, are more than `margin` pixels beyond one side of `view`.
fn is_outside_viewport(corners: [DVec4; 8], view: &View, margin: f64) -> bool {
    let max = view.size.as_dvec2() + margin;
    let is_outside = |axis: usize| {
        corners.iter().all(|corner| corner[axis] < -margin * corner.w)
            || corners.iter().all(|corner| corner[axis] > max[axis] * corner.w)
    };
    is_outside(0) || is_outside(1)
}

/// Returns the cofactors of `matrix`, scaled to about 1 so that they fit in `f32` whatever the model's units.
fn compute_normal_matrix(matrix: DMat3) -> Mat3A {
    let norm_squared = matrix.x_axis.length_squared() + matrix.y_axis.length_squared() + matrix.z_axis.length_squared();
    (compute_cofactor_matrix(matrix) / norm_squared).as_mat3().into()
}
