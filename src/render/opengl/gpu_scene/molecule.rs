//! One molecule in the world: an instance for each copy of each unit, and its material.

use std::{rc::Rc, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Vec2, Vec3, Vec4};

use super::{
    draw_set::{ClusteredGeometry, DrawSet, InstanceRecord, to_matrix_rows},
    material_table::MaterialTable,
    molecule_data::{MoleculeData, MoleculeDescriptor, cluster_atoms},
    textures::TextureCache,
};
use crate::{
    geometry::atoms::{AtomColorMode, compute_copy_color},
    gl::{Gl, Primitive, VertexArray},
    math::BoundingBox,
    render::{
        RenderRequest, View,
        atoms::ViewSpaceAtomBatch,
        opengl::{bindings::*, context::RenderContext, shaders::Defines},
    },
    scene::{AlphaMode, Atom, Material, MaterialId, MaterialLibrary, SceneInstance},
    settings::{AtomRenderMode, MoleculeSettings},
};

/// The radius of the ambient occlusion volume, in multiples of the SSAO radius.
const OCCLUSION_RADIUS_SCALE: f32 = 1.5;
/// More atoms than this would take minutes to draw as triangles.
const MAX_TESSELLATED_ATOM_COUNT: u64 = 200_000;
/// Each band of a sphere is a strip, with one vertex repeated at either end.
const SPHERE_VERTEX_COUNT: usize = (SPHERE_BANDS * (2 * SPHERE_BANDS + 4)) as usize;

pub struct GpuMolecule {
    object: SceneInstance,
    descriptor: MoleculeDescriptor,
    pub data: MoleculeData,
    materials: MaterialTable,
    pub spheres: DrawSet,
    pub bonds: Option<DrawSet>,
    /// The spheres as meshes, to compare impostors with.
    pub tessellated_spheres: DrawSet,
    /// Includes the atoms' radii.
    pub world_bounds: BoundingBox,
    block: MoleculeBlock,
    shading_defines: Defines,
}

/// The `Molecule` block of `shaders/atoms/molecule.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MoleculeBlock {
    volume_from_world_rows: [Vec4; 3],
    center: Vec3,
    id: u32,
    ramp_distances: Vec2,
    cell_size: f32,
    max_atom_radius: f32,
    radius_step: f32,
    bond_radius: f32,
    padding: Vec2,
}

impl MoleculeDescriptor {
    pub fn new(object: &SceneInstance, request: &RenderRequest) -> Option<Self> {
        let settings = request.settings;
        let has_occlusion = settings.occlusion.enabled && request.is_shaded();
        Some(Self {
            molecule: object.scene.molecule.clone()?,
            // Only the camera's pass depends on how the atoms are drawn.
            settings: MoleculeSettings { drawing: AtomRenderMode::Impostors, ..settings.molecule },
            section: settings.section.plane().and_then(|plane| plane.transform_by_inverse(&object.world_from_file)),
            occlusion_radius: has_occlusion
                .then(|| OCCLUSION_RADIUS_SCALE * settings.occlusion.radius / object.scale()),
        })
    }
}

impl GpuMolecule {
    /// `id` identifies it in the visibility buffer, and is not zero.
    pub fn new(
        gl: &Gl,
        textures: &TextureCache,
        object: &SceneInstance,
        (descriptor, data): (MoleculeDescriptor, MoleculeData),
        id: u32,
    ) -> Result<Self> {
        let (molecule, look, scale) = (&descriptor.molecule, descriptor.to_representation(), object.scale());
        let (shade, volume) = (data.atoms.paint.color_mode, data.occlusion_volume.as_ref());
        let volume_from_file = volume.map_or(DAffine3::IDENTITY, |volume| volume.volume_from_file);
        let largest_radius = molecule.units.iter().map(|unit| unit.max_atom_radius).fold(0.0, f32::max);
        let block = MoleculeBlock {
            volume_from_world_rows: to_matrix_rows(volume_from_file * object.world_from_file.inverse()),
            center: object.world_bounds().center().as_vec3(),
            id,
            ramp_distances: if let AtomColorMode::ByDistance(range) = shade {
                Vec2::from(range) * scale
            } else {
                Vec2::Y
            },
            cell_size: volume.map_or(0.0, |volume| volume.cell_size * scale),
            max_atom_radius: largest_radius * look.radius_scale() * scale,
            radius_step: Atom::RADIUS_STEP * look.radius_scale() * scale,
            bond_radius: look.bond_radius().unwrap_or(0.0) * scale,
            padding: Vec2::ZERO,
        };

        let copies =
            (0..).zip(&molecule.units).flat_map(|(index, unit)| unit.copies.iter().map(move |copy| (index, copy)));
        let build_record = |(index, (mesh_index, file_from_unit)): (usize, (u32, &DAffine3))| {
            let tint = if shade == AtomColorMode::ByCopy { compute_copy_color(index) & 0xff_ffff } else { 0 };
            InstanceRecord {
                world_from_mesh_rows: to_matrix_rows(object.world_from_file * *file_from_unit),
                // As `shaders/atoms/atom.glsl` reads them.
                shader_parameters: [look.compute_clip_plane(file_from_unit), Vec4::X * tint as f32],
                // A draw without indices takes this as its base instance.
                base_vertex: index as u32,
                mesh_index,
                world_padding: block.max_atom_radius,
                ..InstanceRecord::default()
            }
        };
        let records: Vec<_> = copies.enumerate().map(build_record).collect();
        let build_set = |geometry: &Rc<ClusteredGeometry>| {
            let batches = std::iter::once(0..records.len() as u32).collect();
            DrawSet::new(gl, geometry.clone(), VertexArray::new(gl)?, records.clone(), batches)
        };
        let is_tessellated = molecule.atom_count() <= MAX_TESSELLATED_ATOM_COUNT;
        let tessellated =
            cluster_atoms(molecule, Primitive::TriangleStrip, usize::from(is_tessellated) * SPHERE_VERTEX_COUNT);

        let materials = upload_opaque_material(gl, textures, &object.appearance.materials[molecule.material])?;
        let (BoundingBox { min, max }, margin) = (object.world_bounds(), f64::from(block.max_atom_radius));
        Ok(Self {
            object: object.clone(),
            spheres: build_set(&data.atoms.geometry)?,
            bonds: data.bonds.as_ref().map(|bonds| build_set(&bonds.geometry)).transpose()?,
            tessellated_spheres: build_set(&Rc::new(tessellated))?,
            world_bounds: BoundingBox { min: min - margin, max: max + margin },
            shading_defines: build_shading_defines(&materials, shade, volume.is_some()),
            descriptor,
            data,
            materials,
            block,
        })
    }

    pub fn is_built_from(&self, object: &SceneInstance, descriptor: &MoleculeDescriptor) -> bool {
        let key = |it: &MoleculeDescriptor| (it.settings.clone(), it.section, it.occlusion_radius);
        self.object == *object && key(&self.descriptor) == key(descriptor)
    }

    /// Unless `has_full_detail`, bonds that are less than half a pixel wide are culled.
    pub fn set_full_detail(&mut self, has_full_detail: bool) {
        if let Some((bonds, radius)) = self.bonds.as_mut().zip(self.descriptor.to_representation().bond_radius()) {
            bonds.fixed_lod_tolerance = Some(if has_full_detail { 0.0 } else { 0.25 / radius });
        }
    }

    pub fn can_be_tessellated(&self) -> bool {
        self.descriptor.molecule.atom_count() <= MAX_TESSELLATED_ATOM_COUNT
    }

    /// The copies that may be in `view`, for casting rays on the CPU.
    pub fn build_view_space_batches(&self, view: &View) -> Vec<ViewSpaceAtomBatch<'_>> {
        ViewSpaceAtomBatch::collect_visible(
            &self.object,
            self.descriptor.to_representation(),
            &self.data.atoms.paint,
            self.block.id,
            view,
        )
    }

    pub fn bind_geometry(&self, context: &mut RenderContext) -> Result<()> {
        context.uniforms.bind(PASS_BLOCK, &self.block);
        self.data.bonds.as_ref().inspect(|bonds| bonds.texture.bind(BONDS_UNIT));
        self.data.atoms.get_or_upload_texture(&context.gl).map(|texture| texture.bind(ATOMS_UNIT))
    }

    /// Returns the macros that turn a mesh shader into one that shades these atoms.
    pub fn bind_material(&self, context: &mut RenderContext) -> Defines {
        context.uniforms.bind(PASS_BLOCK, &self.block);
        self.materials.bind(&context.profile, MaterialId::new(0));
        self.data.occlusion_volume.as_ref().inspect(|volume| volume.texture.bind(OCCLUSION_VOLUME_UNIT));
        MaterialTable::build_binding_defines(&context.profile).and(&self.shading_defines)
    }
}

/// The visibility buffer holds only the nearest atom, so none can be transparent.
fn upload_opaque_material(gl: &Gl, textures: &TextureCache, material: &Material) -> Result<MaterialTable> {
    let (mut appearance, mut table) = (MaterialLibrary::default(), MaterialTable::new(gl)?);
    let id =
        appearance.materials.push(Material { alpha_mode: AlphaMode::Opaque, transmission: 0.0, ..material.clone() });
    table.update(gl, textures, &Arc::new(appearance), &[id], false)?;
    Ok(table)
}

fn build_shading_defines(materials: &MaterialTable, shade: AtomColorMode, has_occlusion_volume: bool) -> Defines {
    let color_function = match shade {
        AtomColorMode::Direct | AtomColorMode::ByCopy => "get_stored_color",
        AtomColorMode::Ramp => "get_ramp_color",
        AtomColorMode::ByDistance(_) => "get_distance_color",
    };
    let material_defines = materials.state(MaterialId::new(0)).variant.build_defines();
    (["IS_ATOMS", "HAS_NORMALS", "HAS_TANGENTS", "HAS_COLORS"].into_iter())
        .fold(material_defines, |defines, name| defines.with(name, true))
        .with("IS_TRIANGLES", false)
        .with_switch("IS_POINTS", false)
        .with_switch("HAS_OCCLUSION_VOLUME", has_occlusion_volume)
        .with("ATOM_COLOR", color_function)
}
